//! Loads dialects from their TableGen files, in MLIR's Operation Definition Specification (ODS).
//!
//! The records become the tables that the macros make. What the files leave to C++ is never guessed: it is
//! listed as a [`Gap`], until a [`Loader`] is given Rust for it.
//!
//! ```no_run
//! use xopt_ir::{Dialects, Ir, ParseOptions, Source, ensure};
//! use xopt_ods::Loader;
//!
//! let mut loader = Loader::new();
//! loader.file("ToyOps.td").include_dir("llvm/include");
//! loader.predicate("isToyTensor", |ty| ty.is_tensor());
//! loader.verifier("toy.transpose", |op, ir| {
//!     ensure!(ir, op, ir.ty(ir.operand(op, 0)).rank() == Some(2), "needs a matrix");
//!     Ok(())
//! });
//! let mut options = ParseOptions::default();
//! options.dialects = loader.load(&Dialects::linked())?.dialects;
//! let ir = Ir::parse(&Source::new("in.mlir", "toy.hello"), &options)?;
//! # Ok::<(), xopt_ir::Diagnostic>(())
//! ```

mod classes;
mod cpp;
mod enums;
mod gap;
mod hooks;
mod import;
mod loader;
mod translate;

pub use gap::{Gap, Missing};
pub use loader::{Extension, Loaded, Loader};
pub use xopt_format::{Argument, Slot};
