//! MLIR's text format.

mod format;
mod lexer;
mod parse;
mod print;

pub use format::OpReader;
pub(crate) use format::{OpFormat, ParamFormat};
pub use parse::{AffineInputs, Argument, ParseOptions, Parser, ValueName, ValueNames};
pub use print::{PrintOptions, Printer, Show};
