//! Floats, as terms for their encodings.

mod real;

use xopt_num::{Float, FloatFormat, Int, Sign};

use crate::{FloatOp, Kind, Term, Terms};

/// Builds terms on floats of one format.
#[derive(Clone, Copy, Debug)]
pub struct Floats<'a> {
    t: &'a Terms,
    format: FloatFormat,
}

impl<'a> Floats<'a> {
    /// `None` unless the format is laid out as those of IEEE 754 are.
    pub fn new(terms: &'a Terms, format: FloatFormat) -> Option<Floats<'a>> {
        (format.is_ieee_like() && format != FloatFormat::F80).then_some(Floats { t: terms, format })
    }

    /// An operation whose result has this format.
    pub fn apply(self, op: FloatOp, args: &[Term]) -> Term {
        self.t.make(Kind::Float(op, self.format), self.format.width(), args)
    }

    /// The encoding of a float.
    pub fn constant(self, value: Float) -> Term {
        self.t.constant(Int::from_i128(self.format.width(), value.to_bits() as i128))
    }

    /// The float nearest to a number.
    pub fn number(self, value: f64) -> Term {
        self.constant(Float::from_f64(self.format, value))
    }

    fn nan(self) -> Term {
        self.constant(Float::nan(self.format))
    }

    /// With the sign bit flipped.
    pub fn negated(self, x: Term) -> Term {
        self.t.xor(x, self.number(-0.0))
    }

    /// With the sign bit clear.
    pub fn abs(self, x: Term) -> Term {
        self.t.and(x, self.t.not(self.number(-0.0)))
    }

    /// With the sign bit set if a condition holds, and otherwise clear.
    pub fn with_sign(self, x: Term, is_negative: Term) -> Term {
        self.t.concat(is_negative, self.t.extract(x, 0, self.format.width() - 1))
    }

    /// Whether it is not a number.
    pub fn is_nan(self, x: Term) -> Term {
        self.t.less(self.number(f64::INFINITY), self.abs(x), Sign::Unsigned)
    }

    /// Whether it is an infinity.
    pub fn is_infinite(self, x: Term) -> Term {
        self.t.eq(self.abs(x), self.number(f64::INFINITY))
    }

    /// Whether it is a zero.
    pub fn is_zero(self, x: Term) -> Term {
        self.t.is_zero(self.abs(x))
    }

    /// Whether either is NaN.
    pub fn are_unordered(self, a: Term, b: Term) -> Term {
        self.t.or(self.is_nan(a), self.is_nan(b))
    }

    /// Whether two floats have the same bits, or are both NaN.
    pub fn are_same(self, a: Term, b: Term) -> Term {
        if a == b {
            return self.t.bool(true);
        }
        self.t.or(self.t.eq(a, b), self.t.and(self.is_nan(a), self.is_nan(b)))
    }

    /// Whether `a < b`, if neither is NaN.
    pub fn less(self, a: Term, b: Term) -> Term {
        self.t.and(self.precedes(a, b), self.t.not(self.t.and(self.is_zero(a), self.is_zero(b))))
    }

    /// The same, but negative zero is less than positive zero.
    fn precedes(self, a: Term, b: Term) -> Term {
        let t = self.t;
        let key = |x| t.ite(t.is_negative(x), t.not(x), self.negated(x));
        t.less(key(a), key(b), Sign::Unsigned)
    }

    /// An operation in terms of integers only.
    pub(crate) fn expand(self, op: FloatOp, args: &[Term]) -> Term {
        let t = self.t;
        let x = args[0];
        let y = args[args.len().min(2) - 1];
        let infinity = |is_negative| self.with_sign(self.number(f64::INFINITY), is_negative);
        let signs_differ = || t.xor(t.is_negative(x), t.is_negative(y));
        let is_either_infinite = || t.or(self.is_infinite(x), self.is_infinite(y));
        let is_zero_times_infinity =
            || t.and(is_either_infinite(), t.or(self.is_zero(x), self.is_zero(y)));
        let (is_invalid, result) = match op {
            FloatOp::Add => {
                let sum = self.nearest(self.sum(self.unpack(x), self.unpack(y)));
                let cancels = t.all([self.is_infinite(x), self.is_infinite(y), signs_differ()]);
                (cancels, t.ite(self.is_infinite(x), x, t.ite(self.is_infinite(y), y, sum)))
            }
            FloatOp::Mul => {
                let product = self.nearest(self.product(x, y));
                (
                    is_zero_times_infinity(),
                    t.ite(is_either_infinite(), infinity(signs_differ()), product),
                )
            }
            FloatOp::Fma => {
                let z = args[2];
                let finite = t.ite(self.is_infinite(z), z, self.nearest(self.fused(x, y, z)));
                let opposes = t.xor(signs_differ(), t.is_negative(z));
                let cancels = t.all([is_either_infinite(), self.is_infinite(z), opposes]);
                let result = t.ite(is_either_infinite(), infinity(signs_differ()), finite);
                (t.or(is_zero_times_infinity(), cancels), result)
            }
            FloatOp::Div => {
                let zero = self.with_sign(self.number(0.0), signs_differ());
                let finite = t.ite(self.is_infinite(y), zero, self.nearest(self.quotient(x, y)));
                let is_infinite = t.or(self.is_infinite(x), self.is_zero(y));
                let are_infinite = t.and(self.is_infinite(x), self.is_infinite(y));
                let is_invalid = t.or(are_infinite, t.and(self.is_zero(x), self.is_zero(y)));
                (is_invalid, t.ite(is_infinite, infinity(signs_differ()), finite))
            }
            FloatOp::Sqrt => {
                let is_kept = t.or(self.is_zero(x), self.is_infinite(x));
                let is_invalid = t.and(t.is_negative(x), t.not(self.is_zero(x)));
                (is_invalid, t.ite(is_kept, x, self.nearest(self.root(x))))
            }
            FloatOp::Minimum => (t.bool(false), t.ite(self.precedes(x, y), x, y)),
            FloatOp::Maximum => (t.bool(false), t.ite(self.precedes(x, y), y, x)),
            FloatOp::Round(rounding) => {
                (t.bool(false), t.ite(self.is_infinite(x), x, self.whole(x, rounding)))
            }
            FloatOp::Convert(format, rounding) => {
                let from = Floats { t, format };
                let finite = self.round(from.unpack(x), rounding);
                let number = t.ite(from.is_infinite(x), infinity(t.is_negative(x)), finite);
                return t.ite(from.is_nan(x), self.nan(), number);
            }
            FloatOp::FromInt(sign) => return self.nearest(self.integer(x, sign)),
        };
        let has_nan = t.any(args.iter().map(|&arg| self.is_nan(arg)));
        t.ite(t.or(has_nan, is_invalid), self.nan(), result)
    }
}
