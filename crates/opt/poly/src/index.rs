//! Linear expressions as `arith` ops, built at the cursor. The run-time check on the parameters keeps
//! them from overflowing.

use rustc_hash::FxHashMap;
use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, ValueMap};
use xopt_loops::Attempt;
use xopt_presburger::{Integer, Linear};

/// With parameters, constants and coefficients of no more bits than these, nothing can overflow.
pub(crate) const PARAMETER_BITS: u32 = 40;
const COEFFICIENT_BITS: u32 = 16;

/// The value of each variable that is in scope.
#[derive(Clone)]
pub(crate) struct Variables(pub(crate) FxHashMap<usize, Value>);

fn within(number: &Integer, bits: u32) -> Attempt<i64> {
    let small = number.to_i64().filter(|it| it.unsigned_abs() >> bits == 0);
    Ok(small.ok_or("a bound or a subscript has a constant that is too large")?)
}

impl Variables {
    pub(crate) fn new(params: &[Value]) -> Variables {
        Variables(params.iter().copied().enumerate().collect())
    }

    pub(crate) fn linear(&self, ir: &mut Ir, expr: &Linear) -> Attempt<Value> {
        let b = Builder::new(ir);
        let mut terms = Values::new();
        for (var, coefficient) in expr.terms() {
            let factor = within(coefficient, COEFFICIENT_BITS)?;
            terms.push(if factor == 1 { self.0[&var] } else { b.mul(self.0[&var], factor) });
        }
        if terms.is_empty() || !expr.constant().is_zero() {
            terms.push(b.value(within(expr.constant(), PARAMETER_BITS)?, Type::INDEX));
        }
        Ok(terms[1..].iter().fold(terms[0], |sum, &term| b.add(sum, term)))
    }

    /// Some expressions as a map, of the variables that they use.
    pub(crate) fn affine(&self, exprs: &[Linear]) -> Attempt<ValueMap> {
        let mut operands = Values::new();
        let mut results = Vec::new();
        for expr in exprs {
            let mut sum = AffineExpr::constant(within(expr.constant(), PARAMETER_BITS)?);
            for (var, coefficient) in expr.terms() {
                sum =
                    sum + AffineExpr::dim(operands.len()) * within(coefficient, COEFFICIENT_BITS)?;
                operands.push(self.0[&var]);
            }
            results.push(sum);
        }
        Ok(ValueMap::new(AffineMap::new(operands.len(), 0, &results), &operands))
    }

    /// The first value of `var` that an inequality allows, or the first that it no longer does.
    fn bound(&self, ir: &mut Ir, inequality: &Linear, var: usize) -> Attempt<Value> {
        let mut rest = inequality.clone();
        let factor = within(&rest.take(var), COEFFICIENT_BITS)?;
        let dividend = if factor > 0 { -rest + (factor - 1) } else { rest - factor };
        let dividend = self.linear(ir, &dividend)?;
        let b = Builder::new(ir);
        Ok(match factor.abs() {
            1 => dividend,
            power if power.count_ones() == 1 => b.shr(dividend, power.ilog2() as i64, Sign::Signed),
            divisor => b.floor_div(dividend, divisor),
        })
    }

    /// The tightest lower bound on `var`, if `sign` is 1, or the tightest upper one if it is -1.
    pub(crate) fn tightest(
        &self,
        ir: &mut Ir,
        all: &[Linear],
        var: usize,
        sign: i64,
    ) -> Attempt<Option<Value>> {
        let side = all.iter().filter(|it| it.coefficient(var).signum() == sign);
        let bounds: Values = side.map(|it| self.bound(ir, it, var)).collect::<Attempt<_>>()?;
        Ok(if sign > 0 { max(ir, bounds) } else { min(ir, bounds) })
    }

    /// The first value of `var` that satisfies some inequalities, and the first past those.
    pub(crate) fn range(&self, ir: &mut Ir, all: &[Linear], var: usize) -> Attempt<[Value; 2]> {
        let lower = self.tightest(ir, all, var, 1)?;
        let upper = self.tightest(ir, all, var, -1)?;
        Ok(lower.zip(upper).ok_or("a loop has no bound")?.into())
    }

    /// Whether all of some inequalities hold. `None` if there are none.
    pub(crate) fn satisfy(&self, ir: &mut Ir, all: &[Linear]) -> Attempt<Option<Value>> {
        let mut each = Values::new();
        for inequality in all {
            let side = self.linear(ir, inequality)?;
            each.push(Builder::new(ir).cmp(IntPredicate::Sge, side, 0));
        }
        Ok(Builder::new(ir).all(each))
    }
}

pub(crate) fn min(ir: &mut Ir, values: impl IntoIterator<Item = Value>) -> Option<Value> {
    values.into_iter().reduce(|a, b| Builder::new(ir).min(a, b, Sign::Signed))
}

pub(crate) fn max(ir: &mut Ir, values: impl IntoIterator<Item = Value>) -> Option<Value> {
    values.into_iter().reduce(|a, b| Builder::new(ir).max(a, b, Sign::Signed))
}
