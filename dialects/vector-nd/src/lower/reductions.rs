//! `vector.multi_reduction` as a reduction of a matrix, along its rows or its columns.
//!
//! The reduced dimensions keep their order as they are flattened, and so do the terms of each sum.

use xopt_arith::Constant;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_vector::Reduction;

use super::{Lowered, MAX_LANES, Strategy};
use crate::build::{arithmetic, combine, extract, insert, reshape, select, transpose};
use crate::shapes::{Extent, extents, picked, vector_of};
use crate::{Mask, MultiReduction};

/// Several dimensions as one, unless more than one is scalable.
fn joined(extents: &[Extent]) -> Lowered<Extent> {
    let size = extents.iter().try_fold(1i64, |size, it| size.checked_mul(it.size));
    match (size, extents.iter().filter(|it| it.is_scalable).count()) {
        (Some(size), count @ (0 | 1)) => Ok(Extent { size, is_scalable: count == 1 }),
        _ => Err("its dimensions cannot be flattened".into()),
    }
}

pub(super) fn lower(
    ir: &mut Ir,
    op: MultiReduction,
    mask: Option<Value>,
    strategy: Strategy,
) -> Lowered {
    if op.is_identity(ir) {
        return Ok(op.source(ir));
    }
    let ty = ir.ty(op.result(ir));
    let element = ty.element();
    let kind = arithmetic(op.kind(ir), ty)?;
    let shape = extents(ir.ty(op.source(ir)));
    let (kept, reduced) = op.split_dims(ir);
    let lanes = joined(&picked(&shape, &kept))?;
    let terms = joined(&picked(&shape, &reduced))?;
    let by_rows = strategy == Strategy::InnerParallel && !kept.is_empty();
    let (order, [rows, columns]) = if by_rows {
        ([reduced, kept].concat(), [terms, lanes])
    } else {
        ([kept, reduced].concat(), [lanes, terms])
    };
    if rows.is_scalable || rows.size > MAX_LANES as i64 {
        return Err("its rows cannot be listed".into());
    }

    let matrix = if ty.is_vector() { &[rows, columns][..] } else { &[columns] };
    let arrange = |ir: &mut Ir, value| {
        let ordered = transpose(ir, value, &order);
        reshape(ir, ordered, vector_of(matrix, ir.ty(value).element()))
    };
    let mask = mask.map(|mask| arrange(ir, mask));
    let source = arrange(ir, op.source(ir));
    let reduce = |ir: &mut Ir, row, acc, mask: Option<Value>| {
        let total = Reduction::build(ir, op.kind(ir), row, Some(acc), element);
        mask.map_or(total.result(ir), |mask| Mask::build(ir, mask, total).into_value(ir))
    };
    if !ty.is_vector() {
        return Ok(reduce(ir, source, op.acc(ir), mask));
    }
    let acc = reshape(ir, op.acc(ir), vector_of(&[lanes], element));
    let mut total = if by_rows { acc } else { zeros(ir, acc) };
    for index in (0..rows.size).map(Mixed::Constant) {
        let row = extract(ir, source, index);
        if by_rows {
            let on = mask.map(|mask| extract(ir, mask, index));
            let next = combine(ir, kind, row, total);
            total = select(ir, on, next, total);
        } else {
            let start = extract(ir, acc, index);
            let on = mask.map(|mask| extract(ir, mask, index));
            let lane = reduce(ir, row, start, on);
            total = insert(ir, lane, total, index);
        }
    }
    Ok(reshape(ir, total, ty))
}

/// A vector to insert every lane into, of the type of `like`.
fn zeros(ir: &mut Ir, like: Value) -> Value {
    let ty = ir.ty(like);
    let zero: Scalar = match (ty.element().float_format(), ty.element().int_width()) {
        (Some(format), _) => Float::from_bits(format, 0).into(),
        (_, Some(width)) => Int::new(width, 0).into(),
        _ => return like,
    };
    Constant::build(ir, Attr::splat(ty, zero)).result(ir)
}
