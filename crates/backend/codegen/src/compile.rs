//! Sends each function to a back end.

use rayon::prelude::*;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, DataLayout, Func, Global};
use xopt_native::refusal;
use xopt_x86::Reference;

use crate::compiled::{Compiled, Relocation};
use crate::target::Target;
use crate::{cranelift, expand, unwind};

fn check_symbols(ir: &Ir) -> Result {
    let root = ir.root();
    let layout = DataLayout::at(ir, root);
    if layout.is_big_endian() || layout.size_of(llvm::ptr()) != Some(8) {
        return Err(refusal(ir, root, "its data layout is not that of this machine"));
    }
    for op in ir.ops(xopt_ir::Module::from_op_unchecked(root).body(ir)) {
        let is_remark = ir.is::<llvm::ModuleFlags>(op)
            || ir.is::<llvm::LinkerOptions>(op)
            || ir.is::<llvm::Comdat>(op);
        match ir.cast::<Global>(op) {
            Some(global) if global.thread_local(ir) => {
                return Err(refusal(ir, op, "it is thread-local"));
            }
            None if !ir.is::<Func>(op) && !is_remark && !ir.is_dead(op) => {
                return Err(refusal(ir, op, "it is neither a function nor a global"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Compiles each function that a module of the `llvm` dialect defines.
pub fn compile(ir: &mut Ir, target: &Target) -> Result<Vec<Compiled>> {
    check_symbols(ir)?;
    expand::module(ir, target)?;
    let is_defined = |&op: &Op| ir.is::<Func>(op) && ir.function_body(op).is_some();
    let functions = Vec::from_iter(ir.isolated_children(ir.root()).into_iter().filter(is_defined));
    if let Some(level) = target.level {
        ir.for_each_isolated(&functions, |ir, _| xopt_x86::split_vectors(ir, level));
    }
    let ir = &*ir;
    let outcomes: Vec<_> =
        functions.par_iter().map(|&op| function(ir, Func::from_op_unchecked(op), target)).collect();
    let mut compiled = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    compiled.extend(cranelift::variadic_stubs(&compiled, target));
    Ok(compiled)
}

fn function(ir: &Ir, func: Func, target: &Target) -> Result<Compiled> {
    let Some(level) = target.level else { return cranelift::compile(ir, func, target) };
    let code = match xopt_x86::compile(ir, func, level, &|name| target.reach(ir, name)) {
        Ok(code) => code,
        Err(op) => {
            tracing::info!("@{} goes to Cranelift, for a '{}'", func.sym_name(ir), ir.name(op));
            return Ok(Compiled { uncovered: Some(op), ..cranelift::compile(ir, func, target)? });
        }
    };
    let relocation = |&(offset, symbol, reference): &(u32, Ident, Reference)| {
        let addend = if reference == Reference::Absolute { 0 } else { -4 };
        Relocation { offset: offset.into(), symbol, reference, addend }
    };
    Ok(Compiled {
        relocations: code.references.iter().map(relocation).collect(),
        positions: code.positions,
        instruction_bytes: code.instruction_bytes,
        frame: unwind::pushed_frame(&code.saved),
        ..Compiled::new(func.sym_name(ir), code.bytes)
    })
}
