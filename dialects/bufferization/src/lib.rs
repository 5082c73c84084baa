//! From tensors to buffers: the `bufferization` dialect, `one-shot-bufferize`, and the passes that
//! place and free the buffers. An op takes part by implementing [`Bufferize`].
//!
//! ```
//! use xopt_bufferization as _;
//! use xopt_ir::prelude::*;
//!
//! let mut ir: Ir = "func.func @set(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
//!     %u = tensor.insert %x into %t[%i] : tensor<4xf32>
//!     return %u : tensor<4xf32>
//! }".parse()?;
//! "one-shot-bufferize{bufferize-function-boundaries}".parse::<xopt_pass::Pipeline>()?.run(&mut ir)?;
//! assert!(ir.to_string().contains("memref.store %arg1, %arg0[%arg2]"));
//! # Ok::<(), Diagnostic>(())
//! ```

mod arena;
mod boundary;
mod buffers;
mod dealloc;
mod empty;
mod execute;
mod flow;
mod interface;
mod models;
mod one_shot;
mod ops;
mod placement;
mod results;

pub use boundary::{ToBuffer, ToTensor};
pub use buffers::Buffers;
pub use dealloc::Dealloc;
pub use flow::MANUAL_DEALLOCATION;
pub use interface::{Access, Bufferize, Source};
pub use ops::{AllocTensor, CloneOp, DeallocTensor, MaterializeInDestination};
use xopt_ir::prelude::*;

dialect!(name = "bufferization", constant = xopt_arith::materialize);
