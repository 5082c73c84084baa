//! MLIR's text format.

mod format;
mod lexer;
mod parse;
mod print;

pub(crate) use format::{Format, ParamFormat};
pub use parse::{AffineInputs, Argument, ParseOptions, Parser, ValueName, ValueNames};
pub use print::{PrintOptions, Printer, Show};
