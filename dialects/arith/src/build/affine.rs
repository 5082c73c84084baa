//! Affine expressions as ops on indices.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, ValueMap};

use super::Builder;

impl Builder<'_> {
    /// A constant of type `index`.
    pub fn index(&self, number: i64) -> Value {
        self.value(number, Type::INDEX)
    }

    /// `lhs op rhs`, as in an affine expression.
    ///
    /// Sums and products get no wrap flags of their own: simplification reorders them, so a partial
    /// result may wrap even though the whole does not.
    pub fn affine(&self, op: AffineOp, lhs: Value, rhs: Value) -> Value {
        // The short forms of division are right only for a divisor known to be positive.
        let is_positive = self.with_ir(|ir| ir.const_i64(rhs)).is_some_and(|it| it > 0);
        match op {
            AffineOp::Add => self.add(lhs, rhs),
            AffineOp::Mul => self.mul(lhs, rhs),
            AffineOp::Mod => {
                let remainder = self.rem(lhs, rhs, Sign::Signed);
                let is_negative = self.cmp(IntPredicate::Slt, remainder, 0);
                self.select(is_negative, self.add(remainder, rhs), remainder)
            }
            // For a negative `lhs`, -1 - (-1 - lhs) / rhs.
            AffineOp::FloorDiv if is_positive => {
                let [zero, minus_one] = [0, -1].map(|it| self.value(it, self.ty(lhs)));
                let is_negative = self.cmp(IntPredicate::Slt, lhs, zero);
                let dividend = self.select(is_negative, self.sub(minus_one, lhs), lhs);
                let quotient = self.div(dividend, rhs, Sign::Signed);
                self.select(is_negative, self.sub(minus_one, quotient), quotient)
            }
            // For a positive `lhs`, (lhs - 1) / rhs + 1. Truncation rounds the others up already.
            AffineOp::CeilDiv if is_positive => {
                let [zero, one] = [0, 1].map(|it| self.value(it, self.ty(lhs)));
                let rounds_up = self.cmp(IntPredicate::Sle, lhs, zero);
                let dividend = self.select(rounds_up, lhs, self.sub(lhs, one));
                let quotient = self.div(dividend, rhs, Sign::Signed);
                self.select(rounds_up, quotient, self.add(quotient, one))
            }
            AffineOp::FloorDiv => self.floor_div(lhs, rhs),
            AffineOp::CeilDiv => self.ceil_div(lhs, rhs, Sign::Signed),
        }
    }

    /// `built` has the operations so far, so that a repeated subexpression is computed once.
    fn expression(
        &self,
        inputs: &ValueMap,
        expr: AffineExpr,
        built: &mut FxHashMap<AffineExpr, Value>,
    ) -> Value {
        match expr.kind() {
            AffineKind::Constant(value) => self.index(value),
            AffineKind::Binary(..) if let Some(&value) = built.get(&expr) => value,
            AffineKind::Binary(op, lhs, rhs) => {
                let lhs = self.expression(inputs, lhs, built);
                let rhs = self.expression(inputs, rhs, built);
                let value = self.affine(op, lhs, rhs);
                built.insert(expr, value);
                value
            }
            _ => inputs.operand_of(expr).expect("a map has an operand for each input"),
        }
    }

    /// Each result of a map.
    pub fn expand(&self, inputs: &ValueMap) -> Values {
        let mut built = FxHashMap::default();
        inputs.map.results().iter().map(|&expr| self.expression(inputs, expr, &mut built)).collect()
    }

    /// The least result of a map. Panics if there is none.
    pub fn expand_min(&self, inputs: &ValueMap) -> Value {
        let min = self.expand(inputs).into_iter().reduce(|a, b| self.min(a, b, Sign::Signed));
        min.expect("a minimum needs a map with a result")
    }

    /// The greatest result of a map. Panics if there is none.
    pub fn expand_max(&self, inputs: &ValueMap) -> Value {
        let max = self.expand(inputs).into_iter().reduce(|a, b| self.max(a, b, Sign::Signed));
        max.expect("a maximum needs a map with a result")
    }

    /// Whether a point is in a set.
    pub fn is_in_set(&self, set: IntegerSet, point: &[Value]) -> Value {
        let inputs = ValueMap::new(set.expressions(), point);
        let zero = self.index(0);
        let mut built = FxHashMap::default();
        let holds = set.constraints().map(|(expr, is_equality)| {
            let predicate = if is_equality { IntPredicate::Eq } else { IntPredicate::Sge };
            self.cmp(predicate, self.expression(&inputs, expr, &mut built), zero)
        });
        self.all(holds).unwrap_or_else(|| self.value(1, Type::I1))
    }
}
