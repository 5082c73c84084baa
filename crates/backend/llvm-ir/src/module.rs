//! Globals, functions, and what they refer to.

use std::fmt::Write;

use xopt_ir::Module;
use xopt_ir::prelude::*;
use xopt_native::ops::Global;

use crate::appendix::{Appendix, is_taken, unsupported};
use crate::library::is_library_name;
use crate::{function, syntax};

/// LLVM has no short way to write a constant that repeats, unless it is zero.
const MAX_REPEATED_BYTES: usize = 1 << 28;

pub(crate) fn write(ir: &Ir) -> Result<String> {
    let body = Module::from_op_unchecked(ir.root()).body(ir);
    let hides_library = ir
        .ops(body)
        .filter(|&op| is_taken(ir, op))
        .filter_map(|op| ir.symbol_name(op))
        .any(|name| is_library_name(&name.to_string()));
    let mut appendix = Appendix::new(ir, hides_library);
    let mut text = String::new();
    for op in ir.ops(body) {
        let name = ir.symbol_name(op).map_or(&[][..], Ident::as_bytes);
        if name.contains(&0)
            || name.starts_with(b"\x01")
            || name.is_empty() && ir.symbol_name(op).is_some()
        {
            return Err(unsupported(ir, op, "LLVM does not allow its name"));
        }
        if name.starts_with(b"llvm.") && (ir.is::<Global>(op) || ir.function_body(op).is_some()) {
            return Err(unsupported(ir, op, "names that begin with 'llvm.' are reserved"));
        }
        if let Some(global) = ir.cast(op) {
            text += &write_global(ir, global)?;
        } else if let Some(func) = ir.cast(op) {
            text += &function::write(ir, func, &mut appendix)?;
        } else {
            return Err(unsupported(ir, op, "it is outside any function"));
        }
        text.push('\n');
    }
    Ok(text + &appendix.into_text())
}

fn write_global(ir: &Ir, op: Global) -> Result<String> {
    let name = syntax::global(op.sym_name(ir));
    let size = op.bytes(ir) as usize;
    let kind = if op.is_constant(ir) { "constant" } else { "global" };
    let Some(contents) = op.contents(ir) else {
        return Ok(format!("{name} = external {kind} [{size} x i8]\n"));
    };
    let mut text = format!("{name} = {}{kind} [{size} x i8] ", syntax::linkage(ir, op));
    if size == 0 || contents.iter().all(|&byte| byte == 0) {
        text += "zeroinitializer";
    } else if size > contents.len().max(MAX_REPEATED_BYTES) {
        return Err(unsupported(ir, op, "a splat other than zero is past the limit of 256 MiB"));
    } else {
        _ = write!(text, "c{}", syntax::string(&contents.repeat(size / contents.len())));
    }
    Ok(format!("{text}, align {}\n", op.alignment(ir)))
}
