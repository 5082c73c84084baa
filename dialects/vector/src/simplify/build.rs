//! Broadcasts, lists of elements, shuffles and reductions.

use xopt_arith::Builder;
use xopt_ir::limits;
use xopt_ir::prelude::*;

use super::{covered, element, from_scalars, poison, read_at, repeated};
use crate::masks::is_masked;
use crate::shape::row_count;
use crate::{Broadcast, Extract, FromElements, POISON_INDEX, Reduction, Shuffle};

#[fold]
fn broadcast(op: Broadcast, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    let ty = f.ty(op.result(f));
    if f.ty(source) == ty {
        return Some(source.into());
    }
    if let Some(inner) = f.defined_by::<Broadcast>(source) {
        let grows = f.ty(inner.source(f)) != f.ty(source);
        return grows.then(|| Update::new().operand(0, inner.source(f)).into());
    }
    let constant = f.constant(source)?;
    if constant.is_poison() { poison() } else { Some(Attr::splat(ty, constant.as_splat()?).into()) }
}

/// Poison elements take the value of another.
#[fold]
fn constant_elements(op: FromElements, ir: &Ir, elements: &[Attr]) -> Option<[Attr; 1]> {
    let Some(&filler) = elements.iter().find(|it| !it.is_poison()) else {
        return Some([Attr::poison()?]);
    };
    let lanes = elements.iter().map(|&it| if it.is_poison() { filler } else { it }.as_splat());
    Some([ir.dense_attr(Dense::new(ir.ty(op.result(ir)), lanes.collect::<Option<Vec<_>>>()?))])
}

/// The elements of a vector, in their order, are that vector.
#[fold]
fn reassembled(op: FromElements, f: &Folder) -> Option<Fold> {
    let ty = f.ty(op.result(f));
    let source = f.defined_by::<Extract>(f.operand(op, 0))?.source(f);
    let place = |value| {
        let extract = f.defined_by::<Extract>(value).filter(|it| it.source(f) == source)?;
        Some(covered(ty, &read_at(extract, f)?)?.start)
    };
    let in_order = |(index, value)| place(value) == Some(index);
    (f.ty(source) == ty && f.operands(op).enumerate().all(in_order)).then(|| source.into())
}

#[pattern(canonicalize)]
fn equal_elements(op: FromElements, ir: &mut Ir) -> Option<Rewritten> {
    let first = Some(ir.operand(op, 0)).filter(|&first| ir.operands(op).all(|it| it == first))?;
    let splat = Broadcast::build(ir, first, ir.ty(op.result(ir)));
    Some(ir.replace_op(op, splat))
}

#[fold]
fn shuffle(op: Shuffle, f: &Folder) -> Option<Fold> {
    let inputs = [op.v1(f), op.v2(f)];
    let mask = op.mask(f);
    let ty = f.ty(op.result(f));
    let first = row_count(f.ty(inputs[0]));
    for (input, start) in inputs.into_iter().zip([0, first]) {
        if f.ty(input) == ty && (0..).zip(mask).all(|(row, &index)| index - row == start) {
            return Some(input.into());
        }
    }
    let constants = [f.constant(inputs[0])?, f.constant(inputs[1])?];
    let Some(filler) = constants.into_iter().find(|it| !it.is_poison()) else { return poison() };
    let row = ty.element_count().filter(|&count| count <= limits::FOLDED_ELEMENTS)? / mask.len();
    let pick = |index: usize| {
        let (constant, picked) = match mask[index / row] {
            POISON_INDEX => (filler, 0),
            picked if picked < first => (constants[0], picked),
            picked => (constants[1], picked - first),
        };
        if constant.is_poison() {
            element(filler, 0)
        } else {
            element(constant, (picked as usize).saturating_mul(row).saturating_add(index % row))
        }
    };
    from_scalars(f, ty, (0..row * mask.len()).map(pick))
}

/// A shuffle that can only pick one value is a broadcast of it.
#[pattern(canonicalize)]
fn shuffle_of_one_value(op: Shuffle, ir: &mut Ir) -> Option<Rewritten> {
    let [v1, v2] = [op.v1(ir), op.v2(ir)];
    let source = match op.mask(ir) {
        [0] if ir.ty(v1).dims().is_empty() => v1,
        [_] if ir.ty(v1).dims().is_empty() => v2,
        _ => repeated(ir, v1).filter(|&scalar| repeated(ir, v2) == Some(scalar))?,
    };
    let splat = Broadcast::build(ir, source, ir.ty(op.result(ir)));
    Some(ir.replace_op(op, splat))
}

#[pattern(canonicalize)]
fn reduction_of_one(op: Reduction, ir: &mut Ir) -> Option<Rewritten> {
    if is_masked(ir, op.into()) {
        return None;
    }
    let vector = op.vector(ir);
    let ty = ir.ty(op.result(ir));
    let shape = ir.ty(vector);
    let operator = op.kind(ir).operator(ty)?;
    if shape.is_scalable() || shape.element_count() != Some(1) || ty.is_int() && !ty.is_signless() {
        return None;
    }
    let mut result = Extract::build(ir, vector, &[], &[0][..shape.dims().len()], ty).result(ir);
    if let Some(acc) = op.acc(ir) {
        result = Builder::like(ir, op).apply(operator, &[result, acc], ty);
    }
    Some(ir.replace_op(op, result))
}
