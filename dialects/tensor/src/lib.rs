//! The `tensor` dialect: arrays as values, and the interfaces that ops on them share.
//!
//! A subscript, a slice or a shape that does not fit is undefined, so such an op is moved out of a
//! branch or a loop only where its constants show that it fits.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_tensor::{Empty, ExtractSlice, Slice};
//!
//! let mut ir = Ir::new();
//! let whole = Empty::of_sizes(&mut ir, &[8.into()], Type::F32).result(&ir);
//! let half = ExtractSlice::of_slice(&mut ir, whole, &Slice::new(&[4.into()], &[4.into()]));
//! assert_eq!(ir.ty(half.result(&ir)), Type::tensor(&[4], Type::F32));
//! ```

mod cast;
mod concat;
mod create;
mod elements;
mod execute;
mod gather;
mod hoist;
mod interfaces;
mod loops;
mod pad;
mod regroup;
mod reshape;
mod resolve;
mod sizes;
mod slices;
mod subsets;
mod types;

pub use cast::{Bitcast, Cast, cast_to, more_static};
pub use concat::Concat;
pub use create::{Empty, FromElements, Generate, Splat, Yield};
pub use elements::{Extract, Insert};
pub use gather::{Gather, Scatter};
pub use interfaces::{DestinationStyle, Part, ResultSizes, Subset, tied_init};
pub use loops::size_of_carried;
pub use pad::Pad;
pub use regroup::{CollapseShape, ExpandShape};
pub use reshape::Reshape;
pub use sizes::{Dim, Rank, known_size, size, sizes};
pub use slices::{ExtractSlice, InsertSlice, ParallelInsertSlice};
pub use subsets::SubsetFolding;
pub use types::{AnyTensor, RankedTensor, forgets_sizes, producer, reshaped_constant, with_shape};
use xopt_ir::prelude::*;
pub use xopt_shapes::Slice;

dialect!(name = "tensor", constant = xopt_arith::materialize);
