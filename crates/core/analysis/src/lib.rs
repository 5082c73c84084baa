//! Analyses that passes and dialects share. They ask ops through interfaces, and name no dialect.
//!
//! ```
//! use xopt_analysis::IntRange;
//! use xopt_ir::prelude::*;
//!
//! let digit = IntRange::new(Int::new(8, 0), Int::new(8, 9), Sign::Signed);
//! let sum = IntRange::of(Operator::Add.into(), &[&digit, &digit], 8);
//! assert_eq!(sum.max(Sign::Signed), &Int::new(8, 18));
//! ```

mod alias;
mod bounds;
mod components;
mod dataflow;
mod dead_symbols;
mod linear;
mod natural_loops;
mod ranges;

pub use alias::{Base, MemoryUse, Origin, Provenance, SideEffect};
pub use bounds::Bounds;
pub use components::strongly_connected_components;
pub use dataflow::{Dataflow, Domain};
pub use dead_symbols::erase_dead_symbols;
pub use linear::{Coefficient, LinearExpr};
pub use natural_loops::{NaturalLoops, post_order};
pub use ranges::{InferRanges, IntRange, IntRanges};
