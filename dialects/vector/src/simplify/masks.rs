//! Masks, and comparisons that make them.

use xopt_arith::{CmpI, IntPredicate, constant};
use xopt_ir::prelude::*;

use xopt_ir::Mixed;

use super::read_at;
use crate::{ConstantMask, CreateMask, Extract, Step};

#[fold]
fn uniform_mask(op: ConstantMask, f: &Folder) -> Option<Fold> {
    let ty = f.ty(op.result(f));
    let bounds = op.bounds(f);
    let is_set = !bounds.contains(&0);
    (!is_set || ty.dims().is_empty() || bounds == ty.dims()).then(|| Attr::splat(ty, is_set).into())
}

#[pattern(canonicalize)]
fn constant_bounds(op: CreateMask, ir: &mut Ir) -> Option<Rewritten> {
    let ty = ir.ty(op.result(ir));
    let given: SmallVec<[Option<i64>; 4]> = ir.operands(op).map(|it| ir.const_i64(it)).collect();
    let bounds: Vec<i64> = if given.iter().flatten().any(|&bound| bound <= 0) {
        vec![0; given.len()]
    } else if ty.is_scalable() {
        return None;
    } else {
        let sizes = ty.dims().iter().chain(&[1]);
        let clamped = given.iter().zip(sizes).map(|(&bound, &size)| Some(bound?.min(size)));
        clamped.collect::<Option<_>>()?
    };
    let mask = ConstantMask::build(ir, &bounds, ty);
    Some(ir.replace_op(op, mask))
}

/// Whether a position is below its bounds in every dimension, if that is known.
fn is_inside(at: &[Mixed], bounds: impl Iterator<Item = Option<i64>>) -> Option<bool> {
    let mut known = true;
    for (&subscript, bound) in at.iter().zip(bounds) {
        match (subscript, bound) {
            (_, Some(i64::MAX)) => {}
            (Mixed::Constant(index), Some(bound)) if index >= bound => return Some(false),
            (Mixed::Constant(_), Some(_)) => {}
            _ => known = false,
        }
    }
    known.then_some(true)
}

/// A bound that covers its whole dimension holds any subscript.
fn effective(bound: i64, size: i64) -> i64 {
    if bound >= size { i64::MAX } else { bound }
}

#[pattern(canonicalize)]
fn row_of_created_mask(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let bounds = ir.defined_by::<CreateMask>(op.source(ir))?.bounds(ir);
    let at = read_at(op, ir)?;
    let whole = ir.ty(op.source(ir));
    let ty = Some(ir.ty(op.result(ir))).filter(|ty| ty.is_vector())?;
    let known = bounds.iter().enumerate().map(|(dim, &bound)| {
        let bound = ir.const_i64(bound)?;
        Some(if whole.scalable_dims()[dim] { bound } else { effective(bound, whole.dims()[dim]) })
    });
    let row = if is_inside(&at, known)? {
        CreateMask::build(ir, &bounds[at.len()..], ty).result(ir)
    } else {
        constant(ir, ty, 0)
    };
    Some(ir.replace_op(op, row))
}

#[pattern(canonicalize)]
fn part_of_constant_mask(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let bounds = ir.defined_by::<ConstantMask>(op.source(ir))?.bounds(ir);
    let at = read_at(op, ir).filter(|at| !at.is_empty())?;
    let ty = ir.ty(op.result(ir));
    let sizes = ir.ty(op.source(ir)).dims();
    let known = bounds.iter().zip(sizes).map(|(&bound, &size)| Some(effective(bound, size)));
    let is_set = is_inside(&at, known)?;
    let part = if is_set && ty.is_vector() {
        ConstantMask::build(ir, &bounds[at.len()..], ty).result(ir)
    } else {
        constant(ir, ty, is_set.into())
    };
    Some(ir.replace_op(op, part))
}

/// Lane numbers rise, so the first and the last lane may settle a comparison for all.
#[fold]
fn compare_lane_numbers(op: CmpI, f: &Folder) -> Option<Fold> {
    let ty =
        Some(f.ty(f.defined_by::<Step>(op.lhs(f))?.result(f))).filter(|ty| !ty.is_scalable())?;
    let predicate = op.predicate(f);
    let rhs = f.const_int(op.rhs(f))?;
    let [first, last] =
        [0, ty.dims()[0] - 1].map(|lane| Int::new(64, lane).compare(&rhs, predicate.sign()));
    let holds = predicate.accepts(first);
    let is_settled = match predicate {
        IntPredicate::Eq | IntPredicate::Ne => first == last,
        _ => predicate.accepts(last) == holds,
    };
    is_settled.then(|| Attr::splat(f.ty(op.result(f)), holds).into())
}
