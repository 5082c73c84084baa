//! Conversions to the `llvm` dialect, with MLIR's types and calling conventions, so that what they
//! make links with code that MLIR compiled. Also `--emit=c-header`.
//!
//! Another dialect joins `convert-to-llvm` by attaching types and [`rule`]s to that name:
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_pass::prelude::*;
//! use xopt_to_llvm::rule;
//!
//! dialect!(name = "my");
//!
//! /// Where the data of a memref begins.
//! #[op(name = "my.begin", traits(Pure))]
//! struct Begin {
//!     buffer: Operand<AnyMemRef>,
//!     result: Output<AnyType>,
//! }
//!
//! #[conversion(name = "convert-to-llvm", consumes("my"))]
//! fn my_rules(conversion: Conversion) -> Conversion {
//!     conversion.rule(rule(|op: Begin, b| {
//!         let buffer = b.memref(op.buffer(b));
//!         Ok(buffer.start(b))
//!     }))
//! }
//!
//! let mut ir: Ir = r#"func.func @f(%m: memref<?xf32>) -> !llvm.ptr {
//!     %p = "my.begin"(%m) : (memref<?xf32>) -> !llvm.ptr
//!     return %p : !llvm.ptr
//! }"#.parse()?;
//! "convert-to-llvm".parse::<xopt_pass::Pipeline>()?.run(&mut ir)?;
//! assert!(ir.to_string().contains("llvm.return %arg1 : !llvm.ptr"));
//! # Ok::<(), Diagnostic>(())
//! ```

mod arithmetic;
mod builder;
#[cfg(feature = "complex")]
mod complex;
mod control;
mod descriptor;
mod func;
mod header;
mod libm;
mod math;
mod memref;
mod operators;
mod passes;
mod rows;
mod types;
mod vector;

pub use builder::{Builder, Callee, rule};
pub use descriptor::{MemRef, View};
pub use header::c_header;
pub use passes::convert;
