//! The range of an induction variable, from the bounds of its loop.

use xopt_ir::prelude::*;
use xopt_ir::{Loop, Mixed, ValueMap};

use super::IntRange;

/// The range of `iv`, if `op` is a loop that steps it. `operands` has the ranges of the op's.
pub(super) fn induction_var_range(
    ir: &Ir,
    op: Op,
    iv: Value,
    operands: &[Option<IntRange>],
) -> Option<IntRange> {
    let bounds = ir.interface::<dyn Loop>(op)?.bounds(ir).into_iter().find(|it| it.iv == iv)?;
    let sign = bounds.sign;
    let width = ir.ty(iv).int_width()?;
    let of_value = |value| operands[ir.operands(op).position(|it| it == value)?].clone();
    let of_constant = |number: i64| IntRange::constant(Int::new(width, number));
    let step = match bounds.step {
        Mixed::Constant(step) => of_constant(step),
        Mixed::Value(step) => of_value(step)?,
    };
    let of_bound = |bound: &ValueMap, pick: Operator| {
        let of_result = |&expr: &AffineExpr| match expr.as_constant() {
            Some(number) => of_constant(number),
            None => bound.operand_of(expr).and_then(of_value).unwrap_or(IntRange::full(width)),
        };
        let results = bound.map.results().iter().map(of_result);
        results.reduce(|a, b| IntRange::of(pick.into(), &[&a, &b], width))
    };
    let lower = of_bound(&bounds.lower, Operator::Max(sign))?;
    let upper = of_bound(&bounds.upper, Operator::Min(sign))?;

    let one = Int::new(width, 1);
    if step.min(sign).compare(&one, sign).is_lt() {
        return None;
    }
    let first = lower.min(sign);
    let mut last = upper.max(sign).checked_sub(&one, sign)?;
    if let Some(step) = step.as_constant()
        && lower.as_constant().is_some()
        && first.compare(&last, sign).is_le()
    {
        last = last.wrapping_sub(&last.wrapping_sub(first).checked_rem(step, Sign::Unsigned)?);
    }
    Some(IntRange::new(first.clone(), last, sign))
}
