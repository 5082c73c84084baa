//! Loads and stores whose mask or indices are known.

use xopt_ir::prelude::*;
use xopt_memref::uncast;

use super::element;
use crate::masks::is_masked;
use crate::memory::{has_unit_stride, is_contiguous};
use crate::{Gather, Load, MaskedLoad, MaskedStore, Scatter, Step, Store};

#[fold(ops(Load, Store, MaskedLoad, MaskedStore))]
fn access_through_cast(op: Op, f: &Folder) -> Option<Fold> {
    let index = usize::from(f.is::<Store>(op));
    let base = f.operand(op, index);
    let source = uncast(f, base)?;
    (has_unit_stride(f.ty(source)) || !has_unit_stride(f.ty(base)))
        .then(|| Update::new().operand(index, source).into())
}

/// Whether a mask is set, if it is the same in every lane.
fn uniform(ir: &Ir, mask: Value) -> Option<bool> {
    ir.const_int(mask).map(|bit| bit.is_one())
}

/// Whether a value is the row 0, 1, 2, ...
fn counts_up(ir: &Ir, indices: Value) -> bool {
    let Some(constant) = ir.constant(indices) else {
        return ir.defined_by::<Step>(indices).is_some();
    };
    let is_own_index = |index| {
        element(constant, index as usize).and_then(|it| it.into_int()?.to_i64()) == Some(index)
    };
    let ty = ir.ty(indices);
    !ty.is_scalable() && matches!(*ty.dims(), [count] if (0..count).all(is_own_index))
}

#[pattern(canonicalize)]
fn uniform_masked_load(op: MaskedLoad, ir: &mut Ir) -> Option<Rewritten> {
    if !uniform(ir, op.mask(ir))? {
        return Some(ir.replace_op(op, op.pass_thru(ir)));
    }
    let base = Some(op.base(ir)).filter(|&base| is_contiguous(ir, base, op.result(ir)))?;
    let load = Load::build(ir, base, &op.indices(ir), ir.ty(op.result(ir)));
    load.set_alignment(ir, op.alignment(ir));
    Some(ir.replace_op(op, load))
}

#[pattern(canonicalize)]
fn uniform_masked_store(op: MaskedStore, ir: &mut Ir) -> Option<Rewritten> {
    if uniform(ir, op.mask(ir))? {
        let base = Some(op.base(ir)).filter(|&base| is_contiguous(ir, base, op.value(ir)))?;
        Store::build(ir, op.value(ir), base, &op.indices(ir)).set_alignment(ir, op.alignment(ir));
    }
    Some(ir.erase_op(op))
}

#[pattern(canonicalize)]
fn simple_gather(op: Gather, ir: &mut Ir) -> Option<Rewritten> {
    if is_masked(ir, op.into()) {
        return None;
    }
    let (base, mask, pass_thru) = (op.base(ir), op.mask(ir), op.pass_thru(ir));
    if uniform(ir, mask) == Some(false) {
        return Some(ir.replace_op(op, pass_thru));
    }
    if !is_contiguous(ir, base, pass_thru) || !counts_up(ir, op.indices(ir)) {
        return None;
    }
    let load = MaskedLoad::build(ir, base, &op.offsets(ir), mask, pass_thru, ir.ty(pass_thru));
    Some(ir.replace_op(op, load))
}

#[pattern(canonicalize)]
fn simple_scatter(op: Scatter, ir: &mut Ir) -> Option<Rewritten> {
    let (base, mask, value) = (op.base(ir), op.mask(ir), op.value(ir));
    let writes_nothing = uniform(ir, mask) == Some(false);
    if let Some(result) = op.result(ir) {
        return (writes_nothing && ir.ty(result) == ir.ty(base)).then(|| ir.replace_op(op, base));
    }
    if !writes_nothing {
        if !is_contiguous(ir, base, value) || !counts_up(ir, op.indices(ir)) {
            return None;
        }
        MaskedStore::build(ir, base, &op.offsets(ir), mask, value);
    }
    Some(ir.erase_op(op))
}
