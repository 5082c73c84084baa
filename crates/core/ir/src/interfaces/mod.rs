//! The questions that generic passes ask of ops, so that they need not name a dialect.

mod call;
mod control;
mod effects;
mod repair;

pub(crate) use call::verify_function;
pub use call::{Call, Callee, Function, Jump};
pub use control::{Branch, Edge, Loop, RegionFlow, trip_count};
pub use effects::{Effect, EffectKind, Effects, MemoryEffects, Speculation};
pub use repair::Repair;
