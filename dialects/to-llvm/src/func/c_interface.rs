//! `_mlir_ciface_NAME`, the face that a function shows to C. It takes each memref as the address of its
//! descriptor, and writes a result that is a struct through a first argument.
//!
//! For a function with a body it is a wrapper. For one without, C defines it, and the function calls it.

use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_pass::prelude::*;

use super::convention::{Convention, parameter_attrs, set_parameter_attrs};
use crate::builder::Builder;

pub(crate) const C_INTERFACE: &str = "llvm.emit_c_interface";
pub(crate) const C_PREFIX: &str = "_mlir_ciface_";

/// Asks for a C interface to every function.
#[pass(name = "llvm-request-c-wrappers", title = "LLVMRequestCWrappersPass")]
fn request_c_wrappers(function: Func, ir: &mut Ir, _: &mut PassCx) -> Result {
    ir.set_attr(function, C_INTERFACE, Attr::UNIT);
    Ok(())
}

fn c_name(op: Func, ir: &Ir) -> Ident {
    Ident::new([C_PREFIX.as_bytes(), op.sym_name(ir).as_bytes()].concat())
}

pub(super) fn check(op: Func, ty: llvm::FuncType, ir: &Ir) -> Result<(), String> {
    let name = c_name(op, ir);
    if ty.variadic() {
        Err("a variadic function can have no C interface".into())
    } else if ir.lookup_symbol(op, name).is_some() {
        Err(format!("its C interface needs the name @{name}, which is taken"))
    } else {
        Ok(())
    }
}

/// Adds the C interface of `op`, which has become `inner`.
pub(super) fn add(op: Func, inner: llvm::Func, b: &mut Builder) {
    let inputs = op.signature(b).0;
    let inner_type = inner.function_type(b);
    let stored = inner_type.result().filter(|&ty| llvm::StructType::of(ty).is_some());
    let param = |&ty: &Type| if ty.is_memref() { llvm::ptr() } else { b.lowered_type(ty) };
    let params = stored.map(|_| llvm::ptr()).into_iter().chain(inputs.iter().map(param)).collect();
    let returned = if stored.is_some() { llvm::void() } else { inner_type.returned() };
    b.focus(op);
    let name = c_name(op, b);
    let outer = llvm::Func::build(b, name, llvm::FuncType::new(returned, params, false));
    super::copy_attrs(op, outer, b);
    let mut attrs = parameter_attrs(b, op.into(), "arg_attrs");
    if stored.is_some() {
        attrs.insert(0, Attr::dictionary([]));
    } else {
        let results = parameter_attrs(b, op.into(), "res_attrs");
        set_parameter_attrs(b, outer.into(), "res_attrs", &results);
    }
    set_parameter_attrs(b, outer.into(), "arg_attrs", &attrs);
    if b.function_body(inner).is_some() {
        called_by_c(outer, inner, inputs, stored, b);
    } else {
        inner.set_linkage(b, llvm::Linkage::Private);
        calls_c(inner, outer, inputs, stored, b);
    }
}

/// Gives a function a block, puts the cursor there, and returns its arguments.
fn enter(function: llvm::Func, ir: &mut Ir) -> Values {
    let entry = ir.append_block(function.body(ir), &function.function_type(ir).params());
    ir.set_cursor(Point::End(entry));
    ir.args(entry).into()
}

fn called_by_c(
    outer: llvm::Func,
    inner: llvm::Func,
    inputs: &[Type],
    stored: Option<Type>,
    b: &mut Builder,
) {
    let args = enter(outer, b);
    let (slot, args) = args.split_at(usize::from(stored.is_some()));
    let read = |(&ty, &arg): (&Type, &Value)| {
        if ty.is_memref() { b.load(arg, b.lowered_type(ty)) } else { arg }
    };
    let values = Values::from_iter(inputs.iter().zip(args).map(read));
    let arguments = Convention::DESCRIPTORS.spread(b, inputs, &values);
    let mut returned = llvm::Call::build(b, inner, &arguments).result(b);
    if let (&[slot], Some(result)) = (slot, returned) {
        llvm::Store::build(b, result, slot);
        returned = None;
    }
    llvm::Return::build(b, returned);
}

fn calls_c(
    inner: llvm::Func,
    outer: llvm::Func,
    inputs: &[Type],
    stored: Option<Type>,
    b: &mut Builder,
) {
    let args = enter(inner, b);
    let mut arguments = Values::from_iter(stored.map(|ty| b.slot(ty)));
    for (&ty, value) in inputs.iter().zip(Convention::DESCRIPTORS.gather(b, inputs, &args)) {
        arguments.push(if ty.is_memref() { b.spill(value) } else { value });
    }
    let call = llvm::Call::build(b, outer, &arguments);
    let returned = stored.map(|ty| b.load(arguments[0], ty)).or(call.result(b));
    llvm::Return::build(b, returned);
}
