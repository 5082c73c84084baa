//! Analyses that passes and dialects share.

mod alias;
mod dataflow;
mod ranges;
mod symbol_uses;

pub use alias::{Base, MemoryUse, Origin, Provenance, Touch};
pub use dataflow::{Dataflow, Domain};
pub use ranges::{InferRanges, IntRange, IntRanges};
pub(crate) use symbol_uses::{erase_dead_symbols, referenced_symbols};
