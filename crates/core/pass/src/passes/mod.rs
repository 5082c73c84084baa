//! The passes that work on any dialect.

mod canonicalize;
mod cleanups;
mod cse;
mod inline;
mod licm;
mod mem2reg;
mod propagate;
mod sroa;

pub use mem2reg::{SlotAccess, SlotUse, StackSlot};
