//! A small array language, from source text to running code.
//!
//! ```
//! use xopt::ir::Source;
//! use xopt::prelude::*;
//!
//! let source = Source::new("norm.arr", "def norm(x) = sum(x * x)  show norm([3, 4])");
//! let mut ir = xopt_array::read(&source)?;
//! "convert-array-to-loops".parse::<Pipeline>()?.run(&mut ir)?;
//! let mut shown = Vec::new();
//! xopt::interp::run(&ir, "main", &[], Default::default(), &mut shown)?;
//! assert_eq!(shown, b"25\n");
//! # Ok::<(), Diagnostic>(())
//! ```

mod lexer;
mod lower;
mod ops;
mod parser;
mod rewrites;
mod shapes;

pub use ops::*;
pub use parser::read;
pub use shapes::InferShape;
use xopt::driver::{Reader, register};
use xopt::prelude::*;

dialect!(name = "array");

register!(Reader::new("array", "arr", read));
