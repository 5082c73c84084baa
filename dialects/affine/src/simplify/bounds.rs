//! What the bounds and steps of loops say about expressions of their counters.

use num_integer::Integer;
use xopt_ir::prelude::*;

use crate::{For, ValueMap};

use AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};

/// The least and the greatest value of something, where they are known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interval {
    pub(crate) least: Option<i64>,
    pub(crate) most: Option<i64>,
}

impl Interval {
    pub(crate) fn between(least: i64, most: i64) -> Interval {
        Interval { least: Some(least), most: Some(most) }
    }

    fn as_constant(self) -> Option<i64> {
        self.least.filter(|_| self.least == self.most)
    }

    /// The values of an expression, given those of its dimensions and symbols.
    pub(crate) fn of(expr: AffineExpr, input: &impl Fn(AffineExpr) -> Interval) -> Interval {
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Constant(value) => return Interval::between(value, value),
            AffineKind::Binary(op, lhs, rhs) => {
                (op, Interval::of(lhs, input), Interval::of(rhs, input))
            }
            _ => return input(expr),
        };
        let apply = |a: Option<i64>, b: Option<i64>| op.apply(a?, b?);
        let ends =
            |least, most| Interval { least: apply(least, rhs.least), most: apply(most, rhs.most) };
        let is_positive = rhs.least.is_some_and(|it| it > 0);
        match (op, rhs.as_constant()) {
            (Add, _) | (Mul | FloorDiv | CeilDiv, Some(0..)) => ends(lhs.least, lhs.most),
            (Mul, Some(_)) => ends(lhs.most, lhs.least),
            (Mod, Some(modulus @ 1..)) if lhs.quotient(modulus).is_some() => {
                ends(lhs.least, lhs.most)
            }
            (Mod, _) if is_positive => Interval { least: Some(0), most: rhs.most.map(|it| it - 1) },
            (Mod, _) => Interval::default(),
            _ if op == Mul || is_positive => {
                let low = ends(lhs.least, lhs.most);
                let high = ends(lhs.most, lhs.least);
                let corners = [low.least, low.most, high.least, high.most];
                let least = corners.into_iter().min().flatten();
                Interval { least, most: least.and(corners.into_iter().max().flatten()) }
            }
            _ => Interval::default(),
        }
    }

    /// The one result of dividing any of these values, rounding down.
    fn quotient(self, divisor: i64) -> Option<i64> {
        let quotient = FloorDiv.apply(self.least?, divisor)?;
        (FloorDiv.apply(self.most?, divisor)? == quotient).then_some(quotient)
    }
}

fn counter_interval(ir: &Ir, value: Value) -> Option<Interval> {
    let op = For::of_induction_var(ir, value)?;
    let constants = |map: AffineMap| map.results().iter().filter_map(|expr| expr.as_constant());
    let least = constants(op.lower_bound_map(ir)).max();
    let mut most = constants(op.upper_bound_map(ir)).min().and_then(|end| end.checked_sub(1));
    if let Some((least, last)) = least.zip(most.as_mut()) {
        // The body of a loop that never runs is left alone.
        let span = last.checked_sub(least).filter(|&span| span >= 0)?;
        if op.constant_lower_bound(ir).is_some() {
            *last -= span.checked_rem(op.step(ir))?;
        }
    }
    Some(Interval { least, most })
}

/// The values that an expression of these operands may have.
pub(crate) fn interval(given: &ValueMap, ir: &Ir, expr: AffineExpr) -> Interval {
    Interval::of(expr, &|input| {
        given.operand_of(input).and_then(|it| counter_interval(ir, it)).unwrap_or_default()
    })
}

/// A number that an expression of these operands is always a multiple of.
fn divisor(given: &ValueMap, ir: &Ir, expr: AffineExpr) -> u64 {
    if let Some(op) = given.operand_of(expr).and_then(|it| For::of_induction_var(ir, it)) {
        let starts = op.lower_bound_map(ir).results().iter().map(|it| it.known_divisor());
        return starts.fold(op.step(ir).unsigned_abs(), |a, b| a.gcd(&b));
    }
    match expr.kind() {
        AffineKind::Binary(Add, lhs, rhs) => divisor(given, ir, lhs).gcd(&divisor(given, ir, rhs)),
        AffineKind::Binary(Mul, lhs, rhs) => {
            divisor(given, ir, lhs).checked_mul(divisor(given, ir, rhs)).unwrap_or(1)
        }
        _ => expr.known_divisor(),
    }
}

/// Drops the divisions, and the parts of their dividends, that loop bounds make pointless.
pub(super) fn bounded(given: &ValueMap, ir: &Ir, expr: AffineExpr) -> AffineExpr {
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return expr };
    let (lhs, rhs) = (bounded(given, ir, lhs), bounded(given, ir, rhs));
    let by = rhs.as_constant().filter(|&by| by > 0 && !matches!(op, Add | Mul));
    by.and_then(|by| bounded_division(given, ir, op, lhs, by))
        .unwrap_or_else(|| AffineExpr::binary(op, lhs, rhs))
}

fn bounded_division(
    given: &ValueMap,
    ir: &Ir,
    op: AffineOp,
    lhs: AffineExpr,
    by: i64,
) -> Option<AffineExpr> {
    let range = interval(given, ir, lhs);
    if op == CeilDiv {
        let quotient = op.apply(range.least?, by)?;
        return (op.apply(range.most?, by)? == quotient).then(|| quotient.into());
    }
    if op == Mod && divisor(given, ir, lhs).is_multiple_of(by as u64) {
        return Some(0.into());
    }
    if let Some(quotient) = range.quotient(by) {
        return Some(if op == Mod { lhs + quotient.checked_mul(-by)? } else { quotient.into() });
    }
    let (a, b) = lhs.as_binary(Add)?;
    [(a, b), (b, a)].into_iter().find_map(|(coarse, fine)| {
        let grain = divisor(given, ir, coarse).gcd(&(by as u64)) as i64;
        match op {
            Mod => (grain == by).then(|| fine % by),
            _ => (interval(given, ir, fine).quotient(grain)? == 0).then(|| coarse.floor_div(by)),
        }
    })
}

/// The map of a minimum, or else a maximum, without the results that never decide it.
pub(super) fn pruned(given: &ValueMap, ir: &Ir, is_min: bool) -> AffineMap {
    /// Results are compared in pairs.
    const MAX_RESULTS: usize = 256;
    let results = given.map.results();
    if !(2..=MAX_RESULTS).contains(&results.len()) {
        return given.map;
    }
    let mut kept: SmallVec<[(AffineExpr, Interval); 4]> = SmallVec::new();
    let is_at_most = |a: &(AffineExpr, Interval), b: &(AffineExpr, Interval)| {
        let [left, right] = [a.0, b.0].map(|it| it.with_constant(Add).unwrap_or((it, 0)));
        left.0 == right.0 && left.1 <= right.1
            || a.1.most.zip(b.1.least).is_some_and(|(a, b)| a <= b)
    };
    let beats = |a: &_, b: &_| if is_min { is_at_most(a, b) } else { is_at_most(b, a) };
    for &expr in results {
        let range = interval(given, ir, expr);
        let is_fixed = expr.as_constant().is_none() && range.as_constant().is_some();
        let new = (range.least.filter(|_| is_fixed).map_or(expr, AffineExpr::constant), range);
        if !kept.iter().any(|old| beats(old, &new)) {
            kept.retain(|old| !beats(&new, old));
            kept.push(new);
        }
    }
    let kept = kept.iter().map(|it| it.0);
    if kept.clone().eq(results.iter().copied()) { given.map } else { given.map.with_results(kept) }
}
