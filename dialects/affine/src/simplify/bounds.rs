//! What the bounds and steps of loops say about expressions of their induction variables.
//!
//! With `i` from 0 to 64 in steps of 8, and `j` below 8, `(i + j) floordiv 8` is `i floordiv 8`.

use num_integer::Integer;
use xopt_ir::prelude::*;
use xopt_pass::Bounds;

use crate::{For, ValueMap};

use AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};

/// How many results of a minimum or a maximum are compared, in pairs.
const MAX_RESULTS: usize = 256;

/// Which of a map's results counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MinMax {
    Min,
    Max,
}

/// The values of an expression, given those of its dimensions and symbols. An end that 64 bits do
/// not hold, here or in any part, is open.
pub(crate) fn bounds_with(
    expr: AffineExpr,
    input: &impl Fn(AffineExpr) -> Option<Bounds>,
) -> Bounds {
    let (op, lhs, rhs) = match expr.kind() {
        AffineKind::Constant(value) => return Bounds::point(value.into()),
        AffineKind::Binary(op, lhs, rhs) => (op, bounds_with(lhs, input), bounds_with(rhs, input)),
        _ => return input(expr).unwrap_or(Bounds::ANY),
    };
    let exact = match op {
        Add => lhs.plus(rhs),
        Mul => lhs.times(rhs),
        _ if rhs.min() <= 0 => Bounds::ANY,
        FloorDiv => lhs.divided_by(rhs),
        CeilDiv => lhs.negated().divided_by(rhs).negated(),
        Mod if let (0, by) = rhs.alignment()
            && let Some(whole) = only_quotient(lhs, FloorDiv, by) =>
        {
            lhs.plus(Bounds::point(-i128::from(whole) * i128::from(by)))
        }
        Mod => lhs.modulo(rhs),
    };
    let held = match exact.ends::<i64>() {
        [Some(_), Some(_)] => exact,
        [min, max] => {
            let (modulus, remainder) = exact.alignment();
            let [min, max] = [min.map_or(i128::MIN, i128::from), max.map_or(i128::MAX, i128::from)];
            Bounds::between(min, max).aligned(modulus, remainder)
        }
    };
    if held.alignment().0 == 1 {
        held.aligned(expr.known_divisor().try_into().unwrap_or(1), 0)
    } else {
        held
    }
}

fn iv_bounds(ir: &Ir, value: Value) -> Option<Bounds> {
    let op = For::of_induction_var(ir, value)?;
    let constants = |map: AffineMap| map.results().iter().filter_map(|expr| expr.as_constant());
    let min = constants(op.lower_bound_map(ir)).max().map_or(i128::MIN, i128::from);
    let max = constants(op.upper_bound_map(ir)).min().map_or(i128::MAX, |end| i128::from(end) - 1);
    // The body of a loop that never runs is left alone.
    let interval = if min <= max { Bounds::between(min, max) } else { Bounds::ANY };
    if let Some(first) = op.constant_lower_bound(ir) {
        return Some(interval.aligned(op.step(ir), first));
    }
    let starts = op.lower_bound_map(ir).results().iter().map(|it| it.known_divisor());
    let divisor = starts.fold(op.step(ir).unsigned_abs(), |a, b| a.gcd(&b));
    Some(interval.aligned(divisor.try_into().ok()?, 0))
}

/// The values that an expression of these operands may have.
pub(crate) fn bounds(given: &ValueMap, ir: &Ir, expr: AffineExpr) -> Bounds {
    bounds_with(expr, &|input| iv_bounds(ir, given.operand_of(input)?))
}

/// The one result of dividing any of these values, if there is only one.
fn only_quotient(dividend: Bounds, op: AffineOp, divisor: i64) -> Option<i64> {
    let [min, max] = dividend.ends().map(|end| op.apply(end?, divisor));
    if min == max { min } else { None }
}

/// Drops the divisions, and the parts of their dividends, that loop bounds make pointless.
pub(super) fn bounded(given: &ValueMap, ir: &Ir, expr: AffineExpr) -> AffineExpr {
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return expr };
    let [lhs, rhs] = [lhs, rhs].map(|it| bounded(given, ir, it));
    let by = rhs.as_constant().filter(|&by| by > 0 && !matches!(op, Add | Mul));
    by.and_then(|by| divided(op, lhs, by, |it| bounds(given, ir, it)))
        .unwrap_or_else(|| AffineExpr::binary(op, lhs, rhs))
}

fn divided(
    op: AffineOp,
    lhs: AffineExpr,
    by: i64,
    bounds: impl Fn(AffineExpr) -> Bounds,
) -> Option<AffineExpr> {
    let dividend = bounds(lhs);
    if op == CeilDiv {
        return only_quotient(dividend, op, by).map(AffineExpr::constant);
    } else if op == Mod && dividend.remainders(by) == (0, by) {
        return Some(0.into());
    } else if let Some(quotient) = only_quotient(dividend, FloorDiv, by) {
        return Some(if op == Mod { lhs + quotient.checked_mul(-by)? } else { quotient.into() });
    }
    let (a, b) = lhs.as_binary(Add)?;
    [(a, b), (b, a)].into_iter().find_map(|(coarse, fine)| {
        let (offset, step) = bounds(coarse).remainders(by);
        let grain = offset.gcd(&step);
        match op {
            Mod => (grain == by).then(|| fine % by),
            _ => (only_quotient(bounds(fine), op, grain)? == 0).then(|| coarse.floor_div(by)),
        }
    })
}

/// The map of a minimum or a maximum, without the results that never decide it.
pub(super) fn pruned(given: &ValueMap, ir: &Ir, which: MinMax) -> AffineMap {
    let results = given.map.results();
    if !(2..=MAX_RESULTS).contains(&results.len()) {
        return given.map;
    }
    let mut kept: SmallVec<[(AffineExpr, Bounds); 4]> = SmallVec::new();
    let is_at_most = |a: &(AffineExpr, Bounds), b: &(AffineExpr, Bounds)| {
        let [left, right] = [a.0, b.0].map(|it| it.with_constant(Add).unwrap_or((it, 0)));
        left.0 == right.0 && left.1 <= right.1 || a.1.max() <= b.1.min()
    };
    let beats =
        |a: &_, b: &_| if which == MinMax::Min { is_at_most(a, b) } else { is_at_most(b, a) };
    for &expr in results {
        let bounds = bounds(given, ir, expr);
        let constant = bounds.as_constant().and_then(|it| i64::try_from(it).ok());
        let new = (constant.map_or(expr, AffineExpr::constant), bounds);
        if !kept.iter().any(|old| beats(old, &new)) {
            kept.retain(|old| !beats(&new, old));
            kept.push(new);
        }
    }
    let kept = kept.iter().map(|it| it.0);
    if kept.clone().eq(results.iter().copied()) { given.map } else { given.map.with_results(kept) }
}
