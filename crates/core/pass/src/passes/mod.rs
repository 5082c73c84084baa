//! The passes that work on any dialect.

mod canonicalize;
mod cleanups;
mod cse;
mod inline;
mod licm;
mod mem2reg;
mod propagate;

pub use mem2reg::{SlotAccess, SlotUse, StackSlot};
