//! Loops and accesses as integer sets.

mod access;
mod bounds;
mod dependence;
mod describe;
mod facts;
mod nest;
mod print;
mod size;
mod space;

pub(crate) use access::{accessed_type, element_bytes};
pub use access::{address, stored_value, used_values};
pub(crate) use bounds::*;
pub use dependence::{Dependence, DependenceKind, Direction};
pub(crate) use describe::position;
pub(crate) use facts::Facts;
pub use nest::{Nest, Reference, Usage};
pub use size::{footprint, trip_count_range};
pub(crate) use space::affine_bounds;
