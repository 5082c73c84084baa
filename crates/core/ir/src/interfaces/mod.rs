//! The questions that generic passes ask of ops, so that they need not name a dialect.

mod call;
mod constant;
mod control;
mod effects;
mod loops;
mod repair;

pub(crate) use call::verify_function;
pub use call::{Call, Callee, Function, Jump, Linkage};
pub use constant::ConstantValue;
pub use control::{Branch, Conditional, Edge, Guard, Guarded, RegionFlow};
pub use effects::{Effect, EffectKind, Effects, MemoryEffects, Speculation};
pub use loops::{CarriedValue, Loop, LoopBounds, trip_count};
pub use repair::Repair;
