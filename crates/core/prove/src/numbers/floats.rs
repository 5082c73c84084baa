//! The operators on floats, as terms.

use std::cmp::Ordering;

use xopt_ir::prelude::*;
use xopt_ir::{Computation, Rounding};
use xopt_smt::{FloatOp, Floats, Term};

use super::{Latitude, Number, Numbers, Sort};

impl Numbers {
    /// `None` for a format or an operator that has no terms.
    pub(super) fn on_floats(
        &self,
        computation: Computation,
        operands: &[Number],
        to: Sort,
    ) -> Option<Number> {
        use Operator::*;
        let t = &self.terms;
        let Computation { operator, flags } = computation;
        let [first, last] = [operands[0], operands[operands.len() - 1]];
        let (Sort::Float(format), Some(f)) = (first.sort, self.floats(first.sort)) else {
            return None;
        };
        if self.blurs_inexact_ops && flags.intersects(ArithFlags::INEXACT) {
            return None;
        }
        let [a, b] = [first.value, last.value];
        let is_barred = |f: Floats<'_>, x: Term| {
            let nan = flags.contains(ArithFlags::NNAN).then(|| f.is_nan(x));
            t.any(nan.into_iter().chain(flags.contains(ArithFlags::NINF).then(|| f.is_infinite(x))))
        };
        let poison = t.any(operands.iter().map(|it| t.or(it.poison, is_barred(f, it.value))));
        // IEEE 754 grants these identities, but for the bits of a NaN.
        let with_identity = |op, identity: f64, a: Term, b: Term| {
            if b == f.number(identity) {
                a
            } else if a == f.number(identity) && op != FloatOp::Div {
                b
            } else {
                f.apply(op, &[a, b])
            }
        };
        let value = match operator {
            FAdd => with_identity(FloatOp::Add, -0.0, a, b),
            FSub => with_identity(FloatOp::Add, -0.0, a, f.negated(b)),
            FMul => with_identity(FloatOp::Mul, 1.0, a, b),
            FDiv => with_identity(FloatOp::Div, 1.0, a, b),
            Fma => f.apply(FloatOp::Fma, &[a, operands[1].value, b]),
            Sqrt => f.apply(FloatOp::Sqrt, &[a]),
            Round(rounding) => f.apply(FloatOp::Round(rounding), &[a]),
            Minimum => f.apply(FloatOp::Minimum, &[a, b]),
            Maximum => f.apply(FloatOp::Maximum, &[a, b]),
            MinNum | MaxNum => {
                let op = if operator == MinNum { FloatOp::Minimum } else { FloatOp::Maximum };
                let zero = f.with_sign(
                    f.number(0.0),
                    self.choice(Latitude::Zero(operator, [a.min(b), a.max(b)]), 1),
                );
                let is_tie = t.all([f.is_zero(a), f.is_zero(b), t.ne(a, b)]);
                let number = t.ite(is_tie, zero, f.apply(op, &[a, b]));
                t.ite(f.is_nan(a.min(b)), a.max(b), t.ite(f.is_nan(a.max(b)), a.min(b), number))
            }
            Convert(rounding) => self
                .floats(to)?
                .apply(FloatOp::Convert(format, rounding.unwrap_or(Rounding::NearestEven)), &[a]),
            FRem | Math(_) => self.unknown_function(operator, operands),
            FNeg => return Some(Number { value: f.negated(a), poison, ..first }),
            FAbs => return Some(Number { value: f.abs(a), poison, ..first }),
            CopySign => {
                return Some(Number {
                    value: f.with_sign(a, t.is_negative(self.bits(last))),
                    poison,
                    ..first
                });
            }
            FCompare(predicate) => {
                let accepts = |order| t.bool(predicate.accepts(order));
                let not_less = t.ite(
                    f.less(b, a),
                    accepts(Some(Ordering::Greater)),
                    accepts(Some(Ordering::Equal)),
                );
                let ordered = t.ite(f.less(a, b), accepts(Some(Ordering::Less)), not_less);
                let holds = t.ite(f.are_unordered(a, b), accepts(None), ordered);
                return Some(Number { poison, ..self.exact(Sort::Int(1), holds) });
            }
            FloatToInt(sign) => {
                let (value, fits) = f.to_int(a, to.width(), sign);
                return Some(Number { poison: t.or(poison, t.not(fits)), ..self.exact(to, value) });
            }
            _ => return None,
        };
        let poison = t.or(poison, is_barred(self.floats(to)?, value));
        Some(Number { sort: to, value, poison, is_computed: t.bool(true) })
    }
}
