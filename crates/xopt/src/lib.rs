//! MLIR's design in pure Rust: the core, the standard dialects, their passes and the command line.
//! This is the one crate that a tool or a dialect needs.
//!
//! ```
//! use xopt::prelude::*;
//!
//! let mut ir: Ir = "func.func @f(%x: i32) -> i32 {
//!     %zero = arith.constant 0 : i32
//!     %sum = arith.addi %x, %zero : i32
//!     return %sum : i32
//! }".parse()?;
//! "canonicalize".parse::<Pipeline>()?.run(&mut ir)?;
//! assert!(ir.to_string().contains("return %arg0 : i32"));
//! # Ok::<(), Diagnostic>(())
//! ```

#[cfg(feature = "poly")]
mod levels;

#[cfg(feature = "bufferization")]
pub use xopt_bufferization as bufferization;
#[cfg(feature = "bytecode")]
pub use xopt_bytecode as bytecode;
#[cfg(feature = "object")]
pub use xopt_codegen as codegen;
#[cfg(feature = "complex")]
pub use xopt_complex as complex;
pub use xopt_driver::main;
#[cfg(feature = "jit")]
pub use xopt_jit as jit;
#[cfg(feature = "linalg")]
pub use xopt_linalg as linalg;
#[cfg(feature = "tablegen")]
pub use xopt_ods as ods;
#[cfg(feature = "poly")]
use xopt_poly as _;
#[cfg(feature = "prove")]
use xopt_prove as _;
#[cfg(feature = "scev")]
pub use xopt_scev as scev;
#[cfg(feature = "structured")]
use xopt_structured as _;
#[cfg(feature = "tensor")]
pub use xopt_tensor as tensor;
#[cfg(feature = "test")]
pub use xopt_test as test;
pub use xopt_to_llvm as to_llvm;
#[cfg(feature = "views")]
use xopt_views as _;
#[cfg(feature = "widths")]
use xopt_widths as _;
pub use {
    xopt_affine as affine, xopt_arith as arith, xopt_cf as cf, xopt_driver as driver,
    xopt_func as func, xopt_index as index, xopt_ir as ir, xopt_llvm as llvm, xopt_math as math,
    xopt_memref as memref, xopt_pass as pass, xopt_scf as scf, xopt_ub as ub,
};
#[cfg(feature = "stmt")]
pub use {xopt_facts as facts, xopt_stmt as stmt};
#[cfg(feature = "loops")]
pub use {xopt_loops as loops, xopt_presburger as presburger};

/// The interpreter, and the checker that holds passes to it.
pub mod interp {
    pub use xopt_check::*;
    pub use xopt_interp::*;
}

/// The `vector` dialect. Most of its ops on several dimensions need the feature `vector-nd`.
pub mod vector {
    pub use xopt_vector::*;
    #[cfg(feature = "vector-nd")]
    pub use xopt_vector_nd::*;
}

/// All that dialects and passes usually need. The macros rely on it being imported.
pub mod prelude {
    pub use xopt_interp::{Execute, Machine, Stop};
    pub use xopt_ir::prelude::*;
    pub use xopt_pass::Pipeline;
    pub use xopt_pass::prelude::*;
}
