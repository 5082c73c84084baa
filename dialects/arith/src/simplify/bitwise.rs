//! Bitwise ops, shifts, minima and maxima.

use xopt_ir::prelude::*;

use super::casts::extended_alike;
use super::{build_named, complemented, operands, other, parts, splat_like};
use crate::{AndI, CmpI, MaxSI, MaxUI, MinSI, MinUI, OrI, ShLI, ShRSI, ShRUI, XOrI};

/// Folds an op for which `x op x` is `x`, and `limits` gives, for a width, the constant that
/// changes nothing and the one that always wins.
fn fold_lattice(op: Op, f: &Folder, limits: impl Fn(u32) -> (Int, Int)) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    if lhs == rhs {
        return Some(lhs.into());
    }
    let constant = f.const_int(rhs)?;
    let (neutral, absorbing) = limits(constant.width());
    if constant == neutral { Some(lhs.into()) } else { (constant == absorbing).then(|| rhs.into()) }
}

fn are_complements(ir: &Ir, [a, b]: [Value; 2]) -> bool {
    complemented(ir, a) == Some(b) || complemented(ir, b) == Some(a)
}

#[fold]
fn and(op: AndI, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    // a & (a & b) is a & b.
    let covering = |inner, a| other(parts::<AndI>(f, inner)?, a).map(|_| Fold::from(inner));
    fold_lattice(op.into(), f, |width| (Int::new(width, -1), Int::new(width, 0)))
        .or_else(|| are_complements(f, [lhs, rhs]).then(|| splat_like(f, lhs, 0))?.map(Fold::from))
        .or_else(|| covering(lhs, rhs))
        .or_else(|| covering(rhs, lhs))
}

#[fold]
fn or(op: OrI, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    fold_lattice(op.into(), f, |width| (Int::new(width, 0), Int::new(width, -1)))
        .or_else(|| are_complements(f, [lhs, rhs]).then(|| splat_like(f, lhs, -1))?.map(Fold::from))
}

#[fold(ops(MinSI, MaxSI, MinUI, MaxUI))]
fn extreme(op: Op, f: &Folder) -> Option<Fold> {
    let operator @ (Operator::Min(sign) | Operator::Max(sign)) = f.operator(op)? else {
        return None;
    };
    fold_lattice(op, f, |width| {
        let [min, max] = [Int::min_value(width, sign), Int::max_value(width, sign)];
        if operator == Operator::Max(sign) { (min, max) } else { (max, min) }
    })
}

#[fold]
fn xor(op: XOrI, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    if lhs == rhs {
        return splat_like(f, lhs, 0).map(Fold::from);
    }
    if f.const_int(rhs).is_some_and(|it| it.is_zero()) {
        return Some(lhs.into());
    }
    // (x ^ a) ^ a is x.
    let undone = |inner, a| other(parts::<XOrI>(f, inner)?, a);
    undone(lhs, rhs).or_else(|| undone(rhs, lhs)).map(Fold::from)
}

#[fold(ops(ShLI, ShRSI, ShRUI))]
fn shift_by_zero(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    f.const_int(rhs)?.is_zero().then(|| lhs.into())
}

/// The complement of a comparison is the inverse comparison.
#[pattern(canonicalize)]
fn not_of_compare(op: XOrI, ir: &mut Ir) -> Option<Rewritten> {
    let compare = ir.defined_by::<CmpI>(op.lhs(ir))?;
    ir.const_int(op.rhs(ir)).filter(Int::is_all_ones)?;
    let inverse =
        CmpI::build(ir, compare.predicate(ir).inverse(), compare.lhs(ir), compare.rhs(ir));
    Some(ir.replace_op(op, inverse))
}

/// A bitwise op on two extended values works before the extension just as well.
#[pattern(canonicalize, ops(AndI, OrI, XOrI))]
fn narrow_bitwise(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let (extension, [a, b]) = extended_alike(ir, operands(op, ir))?;
    let narrow = build_named(ir, ir.name(op), &[a, b], ir.ty(a));
    let wide = build_named(ir, extension, &[ir.result(narrow, 0)], ir.ty(ir.result(op, 0)));
    Some(ir.replace_op(op, wide))
}
