//! Loops and accesses as integer sets.

mod dependence;
mod describe;
mod facts;
mod nest;
mod print;
mod size;
mod space;

pub use dependence::{Dependence, DependenceKind, Direction};
pub(crate) use describe::position;
pub(crate) use facts::Facts;
pub use nest::{Nest, Reference, Usage};
pub(crate) use nest::{accessed_type, address};
pub(crate) use size::element_bytes;
pub use size::{footprint, trip_count_range};
pub(crate) use space::is_linear;
