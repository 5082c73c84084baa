//! The `linalg` dialect: loop nests as ops, on tensors or on buffers.
//!
//! A *structured* op is a box of loops, a map from each point of it into each operand, and a body that
//! computes on one element of each. An op of any dialect that implements [`Structured`] runs, and is
//! bufferized, fused, tiled and lowered as these are.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_linalg::{Matmul, StructuredOp};
//!
//! let ir: Ir = "func.func @f(%a: memref<2x3xf32>, %b: memref<3x4xf32>, %c: memref<2x4xf32>) {
//!     linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<3x4xf32>) outs(%c : memref<2x4xf32>)
//!     return
//! }".parse()?;
//! let product: Matmul = ir.walk(ir.root()).of_kind().next().unwrap();
//! assert_eq!(StructuredOp::of(&ir, product).unwrap().static_sizes(&ir), [2, 4, 3]);
//! # Ok::<(), Diagnostic>(())
//! ```

mod bodies;
mod bufferize;
mod execute;
mod generic;
mod layout_ops;
mod map_reduce;
mod named;
mod relayout;
mod scalar;
mod simplify;
mod softmax;
mod structured;
mod syntax;
mod transform;
mod verify;
mod winograd;

pub use generic::{Generic, IndexOp, Yield};
pub use layout_ops::{Broadcast, Transpose};
pub use map_reduce::{Map, Reduce};
pub use named::*;
pub use relayout::{Pack, Unpack};
pub use scalar::{ElementwiseKind, TypeFn};
pub use softmax::Softmax;
pub use structured::{IteratorType, Structured, StructuredOp};
pub use transform::{Tiled, Tiling};
pub use verify::verify_structured;
use xopt_ir::prelude::*;

dialect!(name = "linalg", constant = xopt_arith::materialize);
