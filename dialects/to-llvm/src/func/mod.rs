//! `func`: functions, calls and returns.

mod c_interface;
mod convention;

use xopt_func as func;
use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};
pub(crate) use c_interface::{C_INTERFACE, C_PREFIX};
use convention::{Convention, Heap};

/// The attributes of a `func.func` that become something else.
const BARE_POINTERS: &str = "llvm.bareptr";
const LINKAGE: &str = "llvm.linkage";
const READ_NONE: &str = "llvm.readnone";
const VARIADIC: &str = "func.varargs";

pub(crate) fn rules(conversion: Conversion, usual: bool) -> Conversion {
    let convention = move |b: &Builder, function: Option<Op>| Convention {
        has_bare_pointers: usual || function.is_some_and(|it| b.attr(it, BARE_POINTERS).is_some()),
    };
    conversion
        .rule(rule(move |op: func::Func, b| function(op, convention(b, Some(op.into())), b)))
        .rule(rule(move |op: func::Return, b| leave(op, convention(b, b.parent_op(op)), b)))
        .rule(rule(move |op: func::Call, b| {
            let callee = b.lookup_symbol(op, op.callee(b));
            call(Some(op.callee(b)), convention(b, callee), b)
        }))
        .rule(rule(move |_: func::CallIndirect, b| call(None, convention(b, None), b)))
        .rule(rule(move |op: func::Constant, b| {
            let name = op.value(b);
            let (inputs, results) = b.ty(op.result(b)).signature().ok_or("it is not a function")?;
            convention(b, b.lookup_symbol(op, name)).function_type(b, inputs, results, false)?;
            Ok(llvm::AddressOf::build(b, name, llvm::ptr()))
        }))
}

fn is_variadic(ir: &Ir, function: Op) -> bool {
    match ir.cast::<llvm::Func>(function) {
        Some(function) => function.function_type(ir).variadic(),
        None => ir.attr(function, VARIADIC) == Some(bool::to_attr(true)),
    }
}

fn function(op: func::Func, convention: Convention, b: &mut Builder) -> Result<(), String> {
    let (inputs, results) = op.signature(b);
    let ty = convention.function_type(b, inputs, results, is_variadic(b, op.into()))?;
    let linkage = match b.attr(op, LINKAGE) {
        Some(given) => {
            llvm::Linkage::from_attr(given).ok_or("its 'llvm.linkage' is not a linkage")?
        }
        None => llvm::Linkage::External,
    };
    let has_c_interface = !convention.has_bare_pointers && b.attr(op, C_INTERFACE).is_some();
    if has_c_interface {
        c_interface::check(op, ty, b)?;
    }
    let name = op.sym_name(b);
    let new = llvm::Func::build(b, name, ty).set_linkage(b, linkage);
    copy_attrs(op, new, b);
    if b.attr(op, READ_NONE).is_some() {
        let none = llvm::ModRef::None;
        new.set_memory_effects(
            b,
            Some(llvm::attrs::MemoryEffectsAttr::new(none, none, none, none, none, none)),
        );
    }
    if op.no_inline(b) {
        new.set_no_inline(b, true);
    }
    convention.copy_parameter_attrs(b, op.into(), new.into(), inputs, results);
    // The driver would otherwise take the body for new ops, and convert it here and not in parallel.
    let was_tracking = b.track_changes(false);
    if b.function_body(op).is_some() {
        b.swap_bodies(op, new);
        adapt_entry(new, inputs, convention, b);
    }
    if has_c_interface {
        c_interface::add(op, new, b);
    }
    b.track_changes(was_tracking);
    Ok(())
}

fn copy_attrs(from: func::Func, to: llvm::Func, ir: &mut Ir) {
    for &(name, value) in ir.discardable_attrs(from) {
        if ![LINKAGE, READ_NONE, VARIADIC].iter().any(|&it| name == it) {
            ir.set_attr(to, name, value);
        }
    }
    let visibility = from.sym_visibility(ir);
    to.set_sym_visibility(ir, visibility);
}

/// The ops in the body still take the old types, through casts that go as they are converted.
fn adapt_entry(to: llvm::Func, inputs: &[Type], convention: Convention, b: &mut Builder) {
    let region = to.body(b);
    let old_entry = b.entry_block(region).expect("it has a body");
    let params = to.function_type(b).params();
    let entry = b.append_block(region, &params);
    b.move_block(entry, region, Some(old_entry));
    b.set_cursor(Point::End(entry));
    let args = Values::from_slice(b.args(entry));
    let mut old = convention.gather(b, inputs, &args);
    for (value, &ty) in old.iter_mut().zip(inputs) {
        if b.ty(*value) != ty {
            *value = UnrealizedCast::build(b, &[*value], &[ty]).into_value(b);
        }
    }
    b.inline_block(old_entry, Point::End(entry), &old);
}

fn leave(op: func::Return, convention: Convention, b: &mut Builder) -> Result<(), String> {
    if !b.parent_op(op).is_some_and(|it| b.is::<llvm::Func>(it)) {
        return Err("its function is not converted".into());
    }
    let types = b.operand_types(op);
    let heap = Heap::for_results(b, &types)?;
    let values = b.lowered_operands();
    let returned = convention.pack_results(b, &types, &values, heap);
    llvm::Return::build(b, returned);
    Ok(())
}

/// With no name, the first operand is the function.
fn call(name: Option<Ident>, convention: Convention, b: &mut Builder) -> Result<Values, String> {
    let first = usize::from(name.is_none());
    let inputs = &b.operand_types(b.op)[first..];
    let results = b.result_types(b.op);
    let callee = name.and_then(|name| b.lookup_symbol(b.op, name));
    let ty = convention.function_type(
        b,
        inputs,
        &results,
        callee.is_some_and(|it| is_variadic(b, it)),
    )?;
    let heap = Heap::for_results(b, &results)?;
    let operands = b.lowered_operands();
    let arguments = convention.spread(b, inputs, &operands[first..]);
    let new = match name {
        Some(name) => llvm::Call::named(b, name, ty, &arguments),
        None => llvm::Call::indirect(b, operands[0], ty, &arguments),
    };
    b.ir.copy_discardable_attrs(b.op, new);
    if b.attr(b.op, "no_inline").is_some() {
        new.set_no_inline(b, true);
    }
    convention.copy_parameter_attrs(b, b.op, new.into(), inputs, &results);
    let returned = new.result(b);
    Ok(convention.unpack_results(b, &results, returned, heap))
}
