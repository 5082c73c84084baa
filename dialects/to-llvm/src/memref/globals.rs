//! Global buffers.

use xopt_ir::Visibility;
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_memref::{GetGlobal, Global};
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};
use crate::descriptor::View;
use crate::types::{nested, pointer_into};

/// What stands for the allocated pointer of a global, so that freeing it fails at once.
const NOT_ALLOCATED: i64 = 0xdead_beef;

pub(super) fn rules(conversion: Conversion) -> Conversion {
    conversion.rule(rule(global)).rule(rule(address))
}

fn check_layout(ty: Type, b: &Builder) -> Result<Type, String> {
    b.check_type(ty)?;
    if ty.layout().is_some() {
        return Err("its layout is not the identity".into());
    }
    pointer_into(ty).ok_or_else(|| "its memory space is not a number".into())
}

fn global(op: Global, b: &mut Builder) -> Result<(), String> {
    let ty = op.memref_type(b);
    let space = llvm::PointerType::of(check_layout(ty, b)?).map_or(0, |it| it.address_space());
    let mut array = nested(ty.dims(), b.lowered_type(ty.element()));
    let mut value = op.initial_value(b).filter(|&it| it != Attr::UNIT);
    if let Some(elements) = value
        && ty.dims().is_empty()
    {
        match b.elements(elements).and_then(|it| it.get(0)) {
            Some(number) => value = Some(Attr::splat(ty.element(), number)),
            None => array = llvm::array(1, array),
        }
    }
    let is_public = b.visibility(op) == Visibility::Public;
    let name = op.sym_name(b);
    let new = llvm::Global::build(
        b,
        name,
        array,
        if is_public { llvm::Linkage::External } else { llvm::Linkage::Private },
    );
    let is_constant = op.constant(b);
    let alignment = op.alignment(b);
    new.set_constant(b, is_constant)
        .set_value(b, value)
        .set_alignment(b, alignment)
        .set_addr_space(b, space as i32);
    if op.initial_value(b) == Some(Attr::UNIT) {
        let region = b.region(new, 0);
        b.build_block(region, &[], |ir, _| {
            let undefined = llvm::Undef::build(ir, array).result(ir);
            llvm::Return::build(ir, Some(undefined));
        });
    }
    Ok(())
}

fn address(op: GetGlobal, b: &mut Builder) -> Result<Value, String> {
    let ty = b.ty(op.result(b));
    let pointer = check_layout(ty, b)?;
    let name = op.symbol(b);
    let aligned = llvm::AddressOf::build(b, name, pointer).result(b);
    let marker = b.index_value(xopt_ir::Mixed::Constant(NOT_ALLOCATED));
    let allocated = b.emit::<llvm::IntToPtr>(&[marker], pointer);
    Ok(View { allocated, ..View::at(aligned, ty) }.pack(b, ty))
}
