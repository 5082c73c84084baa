//! MLIR's bytecode, of every version up to that of MLIR 22. Linking this crate gives a tool
//! `--emit-bytecode`, and has it read any file that begins with the magic number.
//!
//! ```
//! use xopt_ir::{Ir, ParseOptions, Source};
//!
//! let ir: Ir = "module @kept attributes {a.b = [1, 2]} {}".parse()?;
//! let mut bytes = Vec::new();
//! xopt_bytecode::encode(&ir, xopt_bytecode::VERSION)?.write_to(&mut bytes).unwrap();
//! let again = xopt_bytecode::read(&Source::new("kept.mlirbc", bytes), &ParseOptions::default())?;
//! assert_eq!(again.to_string(), ir.to_string());
//! # Ok::<(), xopt_ir::Diagnostic>(())
//! ```

mod format;
mod input;
mod output;
mod properties;
mod read;
mod use_order;
mod write;

pub use format::VERSION;
pub use output::Output;
pub use read::read;
pub use write::encode;
use xopt_ir::{Emitter, Reader, register};

register!(Reader::binary("bytecode", format::MAGIC, read));
register!(Emitter::binary("bytecode", |ir, options, out| {
    Ok(encode(ir, options.bytecode_version.unwrap_or(VERSION))?.write_to(out))
}));
