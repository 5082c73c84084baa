//! Loops, their induction variables and the values that they carry.

use crate::prelude::*;
use crate::{AsOp, Mixed, RegionFlow, ValueMap};

/// An op that runs some regions any number of times.
pub trait Loop: AsOp {
    /// The regions that repeat. By default that is all of them.
    fn loop_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        ir.regions(self.as_op()).into()
    }

    /// The bounds of all its induction variables, outermost first, or else none. The body runs once
    /// for each combination of their values.
    fn bounds(&self, _ir: &Ir) -> SmallVec<[LoopBounds; 1]> {
        SmallVec::new()
    }

    /// Whether the iterations may run in any order, or at once.
    fn is_parallel(&self, _ir: &Ir) -> bool {
        false
    }

    /// The values that each iteration hands to the next, one for each result, unless the loop has
    /// another shape. By default they follow from [`RegionFlow`], for a body of one block.
    fn carried_values(&self, ir: &Ir) -> Option<SmallVec<[CarriedValue; 2]>> {
        let op = self.as_op();
        let &[region] = ir.regions(op) else { return None };
        if ir.is_graph(region) {
            return None;
        }
        let body = ir.only_block(region)?;
        let end = ir.terminator(body).filter(|&end| ir.successors(end).len() == 0)?;
        let count = ir.results(op).len();
        let args = &ir.args(body)[ir.args(body).len().checked_sub(count)?..];
        let flow = ir.interface::<dyn RegionFlow>(op)?;
        let passed = |from| {
            let edges = flow.edges(ir, from, &|_| None);
            let operands = &edges.first()?.operands;
            let agree = operands.len() == count && edges.iter().all(|it| it.operands == *operands);
            agree.then(|| ir.operand_slice(from, operands.clone()))
        };
        let inits = passed(op)?;
        let yielded = passed(end)?;
        let carried = |index: usize| CarriedValue {
            init: inits[index],
            arg: args[index],
            yielded: yielded[index],
            result: ir.result(op, index),
        };
        Some((0..count).map(carried).collect())
    }

    /// The values that the op itself steps. By default, those that have [bounds](Loop::bounds).
    fn induction_vars(&self, ir: &Ir) -> Values {
        self.bounds(ir).iter().map(|bounds| bounds.iv).collect()
    }

    /// How often the body runs, if that is a known constant. By default the bounds tell.
    fn trip_count(&self, ir: &Ir) -> Option<u64> {
        let counts = self.bounds(ir).into_iter().map(|bounds| bounds.trip_count(ir));
        counts.reduce(|product, count| product?.checked_mul(count?))?
    }
}

/// A value that a [`Loop`] hands from each iteration to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CarriedValue {
    /// What it is in the first iteration.
    pub init: Value,
    /// The argument of the body that holds it.
    pub arg: Value,
    /// What it is in the next iteration.
    pub yielded: Value,
    /// What it is after the loop.
    pub result: Value,
}

/// `for (iv = max(lower); iv < min(upper); iv += step)`, where `iv` never wraps.
///
/// A bound or a step that is just one value has the type of `iv`, which may be any integer type. All
/// else is a signed `index`. The values are operands of the loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopBounds {
    /// The induction variable.
    pub iv: Value,
    /// It starts at the greatest result of this.
    pub lower: ValueMap,
    /// It stays below the least result of this.
    pub upper: ValueMap,
    /// Unless this is positive or the loop is empty, the program is undefined.
    pub step: Mixed,
    /// How all of them are read.
    pub sign: Sign,
}

impl LoopBounds {
    /// Signed bounds.
    pub fn new(
        iv: Value,
        lower: impl Into<ValueMap>,
        upper: impl Into<ValueMap>,
        step: impl Into<Mixed>,
    ) -> LoopBounds {
        let sign = Sign::Signed;
        LoopBounds { iv, lower: lower.into(), upper: upper.into(), step: step.into(), sign }
    }

    /// How many values `iv` takes, if the bounds are constants, or one is the other plus a constant.
    pub fn trip_count(&self, ir: &Ir) -> Option<u64> {
        self.trip_count_with(ir, &|value| ir.constant(value))
    }

    /// As [`LoopBounds::trip_count`], with the constants that `constant` knows.
    pub fn trip_count_with(
        &self,
        ir: &Ir,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> Option<u64> {
        self.constant_trip_count(constant).or_else(|| {
            let lower = self.lower.as_value()?;
            let upper = self.upper.as_value()?;
            if lower == upper {
                return Some(0);
            }
            // A constant distance counts only if adding it cannot have wrapped.
            let sum = ir.defining_op(upper)?;
            let is_exact_sum = ir.operator(sum)? == Operator::Add
                && ir.arith_flags(sum).contains(ArithFlags::no_wrap(self.sign))
                && ir.operand(sum, 0) == lower;
            if !is_exact_sum {
                return None;
            }
            let span = constant(ir.operand(sum, 1))?.as_int()?;
            self.steps_between(&Int::new(span.width(), 0), &span, constant)
        })
    }

    /// How many values `iv` takes, if `constant` knows all that the bounds depend on.
    pub fn constant_trip_count(&self, constant: &dyn Fn(Value) -> Option<Attr>) -> Option<u64> {
        let evaluate = |bound: &ValueMap, pick: fn(i64, i64) -> i64| match bound.as_value() {
            Some(value) => constant(value)?.as_int(),
            None => {
                let results = bound.evaluate(|value| constant(value)?.as_i64())?;
                Some(Int::new(64, results.into_iter().reduce(pick)?))
            }
        };
        let upper = evaluate(&self.upper, i64::min)?;
        self.steps_between(&evaluate(&self.lower, i64::max)?, &upper, constant)
    }

    fn steps_between(
        &self,
        lower: &Int,
        upper: &Int,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> Option<u64> {
        let step = match self.step {
            Mixed::Constant(step) => Some(Int::new(lower.width(), step)),
            Mixed::Value(step) => constant(step).and_then(Attr::as_int),
        };
        // A loop that is empty is so for any step.
        trip_count(lower, upper, &step.unwrap_or_else(|| Int::new(lower.width(), 0)), self.sign)
    }
}

/// How often `for (i = lower; i < upper; i += step)` runs, where `i` never wraps.
///
/// `None` if the loop runs and its step is not positive, or if the count does not fit.
pub fn trip_count(lower: &Int, upper: &Int, step: &Int, sign: Sign) -> Option<u64> {
    if lower.compare(upper, sign).is_ge() {
        return Some(0);
    }
    if sign == Sign::Signed && step.is_negative() {
        return None;
    }
    // The span is positive and below 2^width, so it is exact when read as unsigned.
    upper.wrapping_sub(lower).checked_div(step, Sign::Unsigned, Quotient::Ceiling)?.to_u64()
}
