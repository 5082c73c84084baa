//! Comparisons.

use std::cmp::Ordering;

use xopt_ir::limits;
use xopt_ir::prelude::*;

use super::casts::{extended, extended_alike, integer_source};
use super::{build_int, operands, splat_like};
use crate::{CmpF, CmpI, Constant, IntPredicate};

#[fold]
fn compare_ints(op: CmpI, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    if lhs == rhs {
        let holds = op.predicate(f).accepts(Ordering::Equal);
        return splat_like(f, op.result(f), holds.into()).map(Fold::from);
    }
    let ir: &Ir = f;
    if ir.constant(lhs).is_some() && ir.constant(rhs).is_none() {
        let swapped = IntPredicate::to_attr(op.predicate(f).swapped());
        return Some(Update::new().operands(&[rhs, lhs]).attr("predicate", swapped).into());
    }
    // A bit, extended or not, is set if it is not zero.
    let rhs = f.const_int(rhs)?;
    let bit = extended(f, lhs).map_or(lhs, |(_, narrow)| narrow);
    let asks_if_set = match op.predicate(f) {
        IntPredicate::Ne => rhs.is_zero(),
        IntPredicate::Eq => rhs.width() == 1 && rhs.is_one(),
        _ => false,
    };
    (asks_if_set && f.ty(bit).lane() == Type::I1).then(|| bit.into())
}

#[pattern(canonicalize)]
fn narrow_equality(op: CmpI, ir: &mut Ir) -> Option<Rewritten> {
    let (_, [a, b]) = extended_alike(ir, operands(op, ir))?;
    let predicate =
        Some(op.predicate(ir)).filter(|it| matches!(it, IntPredicate::Eq | IntPredicate::Ne))?;
    let new = CmpI::build(ir, predicate, a, b);
    Some(ir.replace_op(op, new))
}

#[fold]
fn compare_with_nan(op: CmpF, f: &Folder) -> Option<Fold> {
    f.operands(op).find(|&it| f.const_float(it).is_some_and(Float::is_nan))?;
    splat_like(f, op.result(f), op.predicate(f).accepts(None).into()).map(Fold::from)
}

/// Comparing a converted integer with a constant needs no float.
#[pattern(canonicalize)]
fn compare_as_integers(op: CmpF, ir: &mut Ir) -> Option<Rewritten> {
    use IntPredicate::*;
    const ORDERS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let (x, sign, _) = integer_source(ir, op.lhs(ir))?;
    let c = ir.const_float(op.rhs(ir)).filter(|c| c.format().is_ieee_like() && !c.is_nan())?;
    let width = ir.ty(x).lane().width().filter(|&bits| bits <= limits::CONSTANT_WIDTH)?;
    let [below, at, above] = ORDERS.map(|order| op.predicate(ir).accepts(Some(order)));
    let order_of = |limit: Int| Float::from_int(c.format(), &limit, sign).compare(c);
    let floor = c.round_to_integer(Rounding::Down);
    // Against a fraction, an integer that equals its floor is below it.
    let at = if floor == c { at } else { below };

    let settled = if order_of(Int::max_value(width, sign))?.is_lt() {
        Some(below)
    } else if order_of(Int::min_value(width, sign))?.is_gt() {
        Some(above)
    } else {
        (below == at && at == above).then_some(at)
    };
    if let Some(holds) = settled {
        let new = Constant::build(ir, splat_like(ir, op.result(ir), holds.into())?);
        return Some(ir.replace_op(op, new));
    }
    // Further out, several integers round to one float.
    let dense_up_to = 2f64.powi(c.format().precision() as i32);
    if c.to_f64().abs() >= dense_up_to {
        return None;
    }
    let bound = floor.to_int(width, sign)?;
    // A negative fraction is put against its ceiling, so that the bound is the nearer to zero.
    let (bound, at) =
        if floor != c && c.is_negative() { (c.to_int(width, sign)?, above) } else { (bound, at) };
    let answers = |it: &IntPredicate| ORDERS.map(|order| it.accepts(order)) == [below, at, above];
    let predicates = match sign {
        Sign::Signed => [Eq, Ne, Slt, Sle, Sgt, Sge],
        Sign::Unsigned => [Eq, Ne, Ult, Ule, Ugt, Uge],
    };
    let predicate = predicates.into_iter().find(answers)?;
    splat_like(ir, x, 0)?;
    let bound = build_int(ir, x, bound);
    let new = CmpI::build(ir, predicate, x, bound);
    Some(ir.replace_op(op, new))
}
