//! The operators on integers, as terms.

use xopt_ir::prelude::*;
use xopt_ir::{Computation, IntPredicate, Quotient};
use xopt_smt::{FloatOp, Term, Terms};

use super::{Lanes, Number, Numbers, Sort};

impl Numbers {
    /// `None` for an operator that has no terms.
    pub(super) fn on_integers(
        &self,
        computation: Computation,
        operands: &[Number],
        to: Sort,
    ) -> Option<Lanes> {
        use Operator::*;
        let t = &self.terms;
        let Computation { operator, flags } = computation;
        let [first, last] = [operands[0], operands[operands.len() - 1]];
        let [a, b] = [first.value, last.value];
        let width = t.width(a);
        let no = t.bool(false);
        let poison = t.or(first.poison, last.poison);
        let wraps = |is_inexact: &dyn Fn(Sign) -> Term| {
            let signs = [Sign::Signed, Sign::Unsigned].into_iter();
            t.any(signs.filter(|&sign| flags.contains(ArithFlags::no_wrap(sign))).map(is_inexact))
        };
        let if_exact = |has_rest: &dyn Fn() -> Term| {
            if flags.contains(ArithFlags::EXACT) { has_rest() } else { no }
        };
        let is_long_shift = || t.not(t.less(b, t.like(b, width.into()), Sign::Unsigned));
        let wide_product = |sign| t.mul(t.resize(a, 2 * width, sign), t.resize(b, 2 * width, sign));
        let int = |value| Number { poison, ..self.exact(Sort::Int(t.width(value)), value) };
        let pair =
            |values: [Term; 2]| Some(Lanes { results: values.map(int).into(), is_undefined: no });
        let mut is_undefined = no;
        let (value, is_broken) = match operator {
            Add => (t.add(a, b), wraps(&|sign| sum_overflows(t, a, b, sign))),
            Sub => (t.sub(a, b), wraps(&|sign| difference_overflows(t, a, b, sign))),
            Mul => (
                t.mul(a, b),
                wraps(&|sign| t.ne(wide_product(sign), t.resize(t.mul(a, b), 2 * width, sign))),
            ),
            Div(sign, rounding) => {
                is_undefined = t.or(last.poison, t.is_zero(b));
                if sign == Sign::Signed {
                    let is_least = t.eq(a, t.constant(Int::min_value(width, sign)));
                    let overflows = t.and(t.or(first.poison, is_least), t.eq(b, t.like(b, -1)));
                    is_undefined = t.or(is_undefined, overflows);
                }
                let has_rest = || t.not(t.is_zero(remainder(t, a, b, sign)));
                (quotient(t, a, b, sign, rounding), if_exact(&has_rest))
            }
            Rem(sign) => {
                is_undefined = t.or(last.poison, t.is_zero(b));
                (remainder(t, a, b, sign), no)
            }
            Pow => {
                is_undefined = t.all([t.not(poison), t.is_negative(b), t.is_zero(a)]);
                (power(t, a, b), no)
            }
            And => (t.and(a, b), no),
            Or => (t.or(a, b), no),
            Xor => (t.xor(a, b), no),
            Shl => (
                t.shl(a, b),
                t.or(is_long_shift(), wraps(&|sign| t.ne(t.shr(t.shl(a, b), b, sign), a))),
            ),
            Shr(sign) => {
                let shifted = t.shr(a, b, sign);
                (shifted, t.or(is_long_shift(), if_exact(&|| t.ne(t.shl(shifted, b), a))))
            }
            Min(sign) => (t.min(a, b, sign), no),
            Max(sign) => (t.max(a, b, sign), no),
            Compare(predicate) => (compare(t, predicate, a, b), no),
            AddWithOverflow(sign) => return pair([t.add(a, b), sum_overflows(t, a, b, sign)]),
            MulExtended(sign) => {
                let high =
                    t.shr(wide_product(sign), t.int(2 * width, width.into()), Sign::Unsigned);
                return pair([t.mul(a, b), t.extract(high, 0, width)]);
            }
            Abs => (t.abs(a), wraps(&|_| t.is_negative(t.abs(a)))),
            LeadingZeros => (t.leading_zeros(a), no),
            TrailingZeros => (t.trailing_zeros(a), no),
            PopCount => (t.count_ones(a), no),
            Resize(sign) => {
                let result = t.resize(a, to.width(), sign);
                let wide = width.max(to.width());
                (result, wraps(&|sign| t.ne(t.resize(result, wide, sign), t.resize(a, wide, sign))))
            }
            IntToFloat(sign) => {
                let value = self.floats(to)?.apply(FloatOp::FromInt(sign), &[a]);
                return Some(Lanes {
                    results: smallvec![Number { sort: to, ..int(value) }],
                    is_undefined,
                });
            }
            _ => return None,
        };
        let result = Number { poison: t.or(poison, is_broken), ..int(value) };
        Some(Lanes { results: smallvec![result], is_undefined })
    }
}

fn sum_overflows(t: &Terms, a: Term, b: Term, sign: Sign) -> Term {
    let sum = t.add(a, b);
    match sign {
        // Either operand would do. The earlier gives one term for both orders.
        Sign::Unsigned => t.less(sum, a.min(b), sign),
        Sign::Signed => t.is_negative(t.and(t.xor(sum, a), t.xor(sum, b))),
    }
}

fn difference_overflows(t: &Terms, a: Term, b: Term, sign: Sign) -> Term {
    match sign {
        Sign::Unsigned => t.less(a, b, sign),
        Sign::Signed => t.is_negative(t.and(t.xor(a, b), t.xor(t.sub(a, b), a))),
    }
}

fn remainder(t: &Terms, a: Term, b: Term, sign: Sign) -> Term {
    match sign {
        Sign::Unsigned => t.rem(a, b),
        Sign::Signed => t.negate_if(t.is_negative(a), t.rem(t.abs(a), t.abs(b))),
    }
}

fn quotient(t: &Terms, a: Term, b: Term, sign: Sign, rounding: Quotient) -> Term {
    let (a, b, is_negative) = match sign {
        Sign::Unsigned => (a, b, t.bool(false)),
        Sign::Signed => (t.abs(a), t.abs(b), t.xor(t.is_negative(a), t.is_negative(b))),
    };
    let has_rest = || t.not(t.is_zero(t.rem(a, b)));
    let rounds_away = match rounding {
        Quotient::Truncated => t.bool(false),
        Quotient::Floor => t.and(is_negative, has_rest()),
        Quotient::Ceiling => t.and(t.not(is_negative), has_rest()),
    };
    t.negate_if(is_negative, t.add(t.div(a, b), t.resize(rounds_away, t.width(a), Sign::Unsigned)))
}

fn power(t: &Terms, base: Term, exponent: Term) -> Term {
    let mut result = t.like(base, 1);
    let mut square = base;
    for bit in 0..t.width(base) {
        result = t.ite(t.extract(exponent, bit, 1), t.mul(result, square), result);
        square = t.mul(square, square);
    }
    let is_unit = t.eq(t.abs(base), t.like(base, 1));
    t.ite(t.and(t.is_negative(exponent), t.not(is_unit)), t.like(base, 0), result)
}

fn compare(t: &Terms, predicate: IntPredicate, a: Term, b: Term) -> Term {
    use IntPredicate::*;
    match predicate {
        Eq => t.eq(a, b),
        Slt | Ult => t.less(a, b, predicate.sign()),
        Sgt | Ugt => t.less(b, a, predicate.sign()),
        Ne | Sle | Ule | Sge | Uge => t.not(compare(t, predicate.inverse(), a, b)),
    }
}
