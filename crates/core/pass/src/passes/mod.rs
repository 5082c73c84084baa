//! The passes that work on any dialect.

mod canonicalize;
mod cleanups;
mod cse;
mod dead_values;
mod inline;
mod licm;
mod mem2reg;
mod propagate;
mod sink;
mod sroa;

pub use mem2reg::{SlotAccess, SlotUse, StackSlot};
