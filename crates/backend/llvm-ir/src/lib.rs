//! The `llvm` dialect, and LLVM IR as text for `--emit=llvm`. It needs no LLVM; clang 22 compiles what it writes.
//!
//! ```
//! let ir = "func.func @same(%x: i32) -> i32 { return %x : i32 }".parse()?;
//! assert!(xopt_llvm::emit(ir)?.contains("define i32 @same(i32 %v0)"));
//! # Ok::<(), xopt_ir::Diagnostic>(())
//! ```

mod attributes;
mod constants;
mod function;
mod instructions;
mod lines;
mod metadata;
mod module;
mod symbols;
mod syntax;
mod target;
mod text;

pub use module::translate;
pub use xopt_llvm_dialect::*;

use xopt_ir::{Emitter, Ir, Result};

/// Lowers a module, which must verify, and writes it as LLVM IR.
pub fn emit(ir: Ir) -> Result<String> {
    emit_with(ir, false)
}

fn emit_with(mut ir: Ir, line_tables: bool) -> Result<String> {
    xopt_native::lower(&mut ir, &xopt_native::Options::for_llvm())?;
    translate(&ir, line_tables)
}

xopt_ir::register!(Emitter::binary("llvm", |ir, options, out| {
    Ok(out.write_all(emit_with(std::mem::take(ir), options.debug_info)?.as_bytes()))
}));
