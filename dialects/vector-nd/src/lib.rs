//! The ops of the `vector` dialect that back ends do not take as they are: transfers, contractions,
//! masked regions, slices and transposes. Each lowers to the ops of `xopt-vector`.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let matrix = xopt_arith::constant(&mut ir, Type::vector(&[2, 3], Type::I32), 7);
//! xopt_vector_nd::Transpose::build(&mut ir, matrix, &[1, 0]);
//! assert!(ir.to_string().contains("[1, 0] : vector<2x3xi32> to vector<3x2xi32>"));
//! ```

mod bitcast;
mod build;
mod combination;
mod compress;
mod contract;
mod execute;
mod lower;
mod mask;
mod maskable;
mod permute;
mod rearrange;
mod redirect;
mod reduce;
mod scalable;
mod shapes;
mod simplify;
mod slices;
mod tensors;
mod transfer;

pub use bitcast::BitCast;
pub use compress::{CompressStore, ExpandLoad};
pub use contract::{Contract, IteratorType, OuterProduct};
pub use mask::{Mask, Maskable, Masking, Yield};
pub use permute::{Deinterleave, Interleave, ToElements, Transpose};
pub use reduce::{MultiReduction, Scan};
pub use scalable::{ScalableExtract, ScalableInsert, VScale};
pub use slices::{ExtractStridedSlice, InsertStridedSlice};
pub use transfer::{TransferRead, TransferWrite};
