//! Indices as sums of multiples of values, and their bounds within loops.

use indexmap::IndexSet;
use xopt_affine::{Apply, ValueMap};
use xopt_ir::prelude::*;
use xopt_ir::{Loop, LoopBounds, Mixed};
use xopt_pass::LinearExpr;

/// How many operators are looked at for one sum, with those of the `affine.apply` ops behind it.
const FUEL: usize = 256;

/// Its atoms are the numbers that [`Atoms`] gives to values.
pub(crate) type Sum = LinearExpr<usize, i64>;

/// Numbers the values that sums are made of.
#[derive(Default)]
pub(crate) struct Atoms {
    values: IndexSet<Value>,
    fuel: usize,
}

impl Atoms {
    pub(crate) fn number(&mut self, value: Value) -> usize {
        self.values.insert_full(value).0
    }

    pub(crate) fn value(&self, number: usize) -> Value {
        self.values[number]
    }

    pub(crate) fn of_value(&mut self, ir: &Ir, value: Value) -> Sum {
        self.fuel = FUEL;
        self.expand(ir, value)
    }

    /// One of the expressions of a map, if it is linear.
    pub(crate) fn of_expr(&mut self, ir: &Ir, inputs: &ValueMap, expr: AffineExpr) -> Option<Sum> {
        self.fuel = FUEL;
        self.flatten(ir, inputs, expr)
    }

    fn expand(&mut self, ir: &Ir, value: Value) -> Sum {
        if let Some(constant) = ir.const_i64(value) {
            return Sum::constant(constant);
        }
        let applied = ir.defined_by::<Apply>(value).map(|it| it.value_map(ir));
        let sum = applied.and_then(|it| self.flatten(ir, &it, it.map.results()[0]));
        sum.unwrap_or_else(|| Sum::atom(self.number(value)))
    }

    fn flatten(&mut self, ir: &Ir, inputs: &ValueMap, expr: AffineExpr) -> Option<Sum> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Constant(constant) => return Some(Sum::constant(constant)),
            AffineKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
            _ => return Some(self.expand(ir, inputs.operand_of(expr)?)),
        };
        let lhs = self.flatten(ir, inputs, lhs)?;
        let rhs = self.flatten(ir, inputs, rhs)?;
        match (op, lhs.as_constant(), rhs.as_constant()) {
            (AffineOp::Add, ..) => lhs.plus(1, &rhs),
            (AffineOp::Mul, _, Some(factor)) => lhs.times(factor),
            (AffineOp::Mul, Some(factor), _) => rhs.times(factor),
            _ => None,
        }
    }

    /// Whether a sum is at most 0 in all iterations of the loops around `user`. From the innermost loop
    /// out, each induction variable takes the value that makes the sum greatest.
    pub(crate) fn is_never_positive(&mut self, ir: &Ir, user: Op, mut sum: Sum) -> bool {
        for op in ir.ancestors(user).take_while(|&op| !ir.has_trait(op, Trait::Isolated)) {
            if sum.as_constant().is_some() {
                break;
            }
            for bounds in ir.interface::<dyn Loop>(op).map(|it| it.bounds(ir)).unwrap_or_default() {
                let iv = self.number(bounds.iv);
                let factor = sum.coefficient(iv);
                if factor != 0
                    && let Some(end) = self.end_of(ir, &bounds, factor > 0)
                    && let Some(worst) = sum.without(iv).plus(factor, &end)
                {
                    sum = worst;
                }
            }
        }
        sum.as_constant().is_some_and(|it| it <= 0)
    }

    /// A bound on an induction variable, which it may reach.
    fn end_of(&mut self, ir: &Ir, bounds: &LoopBounds, is_upper: bool) -> Option<Sum> {
        let (&[lower], &[upper], Sign::Signed) =
            (bounds.lower.map.results(), bounds.upper.map.results(), bounds.sign)
        else {
            return None;
        };
        let lower = self.of_expr(ir, &bounds.lower, lower)?;
        if !is_upper {
            return Some(lower);
        }
        let upper = self.of_expr(ir, &bounds.upper, upper)?;
        let span = upper.minus(&lower)?;
        match bounds.step.resolved(ir, 1) {
            Mixed::Constant(step @ 1..) if span.terms().iter().all(|it| it.1 % step == 0) => {
                upper.offset(-1 - span.constant.checked_sub(1)?.rem_euclid(step))
            }
            _ => upper.offset(-1),
        }
    }
}
