//! Soft float: arithmetic on finite numbers, as terms on integers.
//!
//! Each operation gives a [`Real`], which is then rounded once.
//!
//! Invariant: a `Real` is exact, or else it has two more significant bits than the format and its
//! lowest, the sticky bit, is set. It then rounds as the exact number does.

use xopt_num::{Rounding, Sign};

use super::Floats;
use crate::Term;

const UNSIGNED: Sign = Sign::Unsigned;

/// The width of an exponent, which holds any that a product of two `f128` has.
const EXPONENT: u32 = 18;

/// `±significand * 2^exponent`
#[derive(Clone, Copy)]
pub(super) struct Real {
    is_negative: Term,
    exponent: Term,
    significand: Term,
}

impl Floats<'_> {
    fn precision(self) -> u32 {
        self.format.precision()
    }

    fn field_width(self) -> u32 {
        self.format.width() - self.precision()
    }

    /// The exponent of the lowest bit of a subnormal.
    fn least_exponent(self) -> i64 {
        3 - (1 << (self.field_width() - 1)) - i64::from(self.precision())
    }

    fn plus(self, exponent: Term, amount: impl Into<i64>) -> Term {
        self.t.add(exponent, self.t.int(EXPONENT, amount.into()))
    }

    pub(super) fn unpack(self, x: Term) -> Real {
        let t = self.t;
        let stored = self.precision() - 1;
        let field = t.extract(x, stored, self.field_width());
        let is_subnormal = t.is_zero(field);
        let field = t.resize(t.ite(is_subnormal, t.like(field, 1), field), EXPONENT, UNSIGNED);
        Real {
            is_negative: t.is_negative(x),
            exponent: self.plus(field, self.least_exponent() - 1),
            significand: t.concat(t.not(is_subnormal), t.extract(x, 0, stored)),
        }
    }

    pub(super) fn integer(self, x: Term, sign: Sign) -> Real {
        let t = self.t;
        let is_negative = if sign == UNSIGNED { t.bool(false) } else { t.is_negative(x) };
        Real { is_negative, exponent: t.int(EXPONENT, 0), significand: t.negate_if(is_negative, x) }
    }

    /// The same number, with zeros below its significand to make that at least this wide.
    fn padded(self, x: Real, width: u32) -> Real {
        let extra = width.saturating_sub(self.t.width(x.significand));
        if extra == 0 {
            return x;
        }
        let significand = self.t.concat(x.significand, self.t.int(extra, 0));
        Real { exponent: self.plus(x.exponent, -i64::from(extra)), significand, ..x }
    }

    /// The same number, with the top bit of its significand set unless it is zero.
    fn normalized(self, x: Real) -> Real {
        let t = self.t;
        let width = t.width(x.significand);
        let mut significand = x.significand;
        let mut shift = t.bool(false);
        for step in (0..=width.ilog2()).rev().map(|bit| 1u32 << bit) {
            let is_short = t.is_zero(t.extract(significand, width - step, step));
            significand =
                t.ite(is_short, t.shl(significand, t.int(width, step.into())), significand);
            shift = t.concat(shift, is_short);
        }
        Real { exponent: t.sub(x.exponent, t.resize(shift, EXPONENT, UNSIGNED)), significand, ..x }
    }

    /// `x` without its `count` lowest bits, whose being set shows in the lowest that is left.
    fn drop_bits(self, x: Term, count: u32) -> Term {
        let t = self.t;
        let sticky = t.not(t.is_zero(t.extract(x, 0, count + 1)));
        let kept = t.width(x) - count - 1;
        if kept == 0 { sticky } else { t.concat(t.extract(x, count + 1, kept), sticky) }
    }

    /// The same for a count that is a term, and keeping the width.
    fn shift_sticky(self, mut x: Term, count: Term) -> Term {
        let t = self.t;
        let width = t.width(x);
        let stages = width.ilog2() + 1;
        let is_far = t.not(t.is_zero(t.extract(count, stages, EXPONENT - stages)));
        for stage in 0..stages {
            let shifted = t.resize(self.drop_bits(x, (1 << stage).min(width - 1)), width, UNSIGNED);
            x = t.ite(t.or(is_far, t.extract(count, stage, 1)), shifted, x);
        }
        x
    }

    /// Whether rounding away the two lowest bits adds one to the rest.
    fn rounds_up(self, x: Term, is_negative: Term, rounding: Rounding) -> Term {
        let t = self.t;
        let [sticky, half, odd] = [0, 1, 2].map(|bit| t.extract(x, bit, 1));
        match rounding {
            Rounding::NearestEven => t.and(half, t.or(sticky, odd)),
            Rounding::NearestAway => half,
            Rounding::TowardZero => t.bool(false),
            Rounding::Up => t.and(t.or(half, sticky), t.not(is_negative)),
            Rounding::Down => t.and(t.or(half, sticky), is_negative),
            _ => unreachable!("every way of rounding is listed"),
        }
    }

    pub(super) fn nearest(self, x: Real) -> Term {
        self.round(x, Rounding::NearestEven)
    }

    pub(super) fn round(self, x: Real, rounding: Rounding) -> Term {
        let t = self.t;
        let precision = self.precision();
        let normal = self.padded(self.normalized(x), precision + 2);
        let spare = t.width(normal.significand) - precision;
        // One less than the exponent field. The leading bit of a normal number adds the one.
        let field = self.plus(normal.exponent, i64::from(spare) - self.least_exponent());
        let is_subnormal = t.is_negative(field);
        let zero = t.like(field, 0);
        let short = self.drop_bits(normal.significand, spare - 2);
        let short = self.shift_sticky(short, t.ite(is_subnormal, t.sub(zero, field), zero));

        let field = t.concat(t.ite(is_subnormal, zero, field), t.int(precision - 1, 0));
        let widen = |part| t.resize(part, t.width(field), UNSIGNED);
        let truncated = t.add(field, widen(t.extract(short, 2, precision)));
        let magnitude = t.add(truncated, widen(self.rounds_up(short, x.is_negative, rounding)));
        let infinity = self.number(f64::INFINITY);
        let overflows_to_infinity = self.rounds_up(t.int(3, -1), x.is_negative, rounding);
        let most = t.ite(overflows_to_infinity, infinity, t.sub(infinity, t.like(infinity, 1)));
        let fits = t.less(magnitude, widen(infinity), UNSIGNED);
        let result = t.ite(fits, t.extract(magnitude, 0, self.format.width()), most);
        self.with_sign(t.ite(t.is_zero(x.significand), self.number(0.0), result), x.is_negative)
    }

    /// The significands must be equally wide, and the one with the greater exponent normalized.
    pub(super) fn sum(self, a: Real, b: Real) -> Real {
        let t = self.t;
        let key = |x: Real| t.concat(x.exponent, x.significand);
        let swaps = t.less(key(a), key(b), Sign::Signed);
        let width = t.width(a.significand) + 3;
        let [large, small] = [(a, b), (b, a)].map(|(this, other)| {
            let chosen = Real {
                is_negative: t.ite(swaps, other.is_negative, this.is_negative),
                exponent: t.ite(swaps, other.exponent, this.exponent),
                significand: t.ite(swaps, other.significand, this.significand),
            };
            self.padded(chosen, width)
        });
        let aligned = self.shift_sticky(small.significand, t.sub(large.exponent, small.exponent));
        let [x, y] = [large.significand, aligned].map(|it| t.resize(it, width + 1, UNSIGNED));
        let significand = t.add(x, t.negate_if(t.xor(a.is_negative, b.is_negative), y));
        let are_negative = t.and(a.is_negative, b.is_negative);
        let is_negative = t.ite(t.is_zero(significand), are_negative, large.is_negative);
        Real { is_negative, exponent: large.exponent, significand }
    }

    pub(super) fn product(self, x: Term, y: Term) -> Real {
        let t = self.t;
        let [a, b] = [x, y].map(|it| self.unpack(it));
        let wide = |it: Real| t.resize(it.significand, 2 * self.precision(), UNSIGNED);
        Real {
            is_negative: t.xor(a.is_negative, b.is_negative),
            exponent: t.add(a.exponent, b.exponent),
            significand: t.mul(wide(a), wide(b)),
        }
    }

    pub(super) fn fused(self, x: Term, y: Term, z: Term) -> Real {
        let t = self.t;
        let [product, addend] = [self.product(x, y), self.unpack(z)].map(|part| {
            let normal = self.padded(self.normalized(part), 2 * self.precision());
            // A zero must come out as the smaller.
            let least =
                t.int(EXPONENT, 3 * self.least_exponent() - 8 * i64::from(self.precision()));
            Real { exponent: t.ite(t.is_zero(part.significand), least, normal.exponent), ..normal }
        });
        self.sum(product, addend)
    }

    pub(super) fn quotient(self, x: Term, y: Term) -> Real {
        let t = self.t;
        let precision = self.precision();
        let [a, b] = [x, y].map(|it| self.normalized(self.unpack(it)));
        let a = self.padded(a, 2 * precision + 2);
        let divisor = t.resize(b.significand, 2 * precision + 2, UNSIGNED);
        let quotient = t.extract(t.div(a.significand, divisor), 0, precision + 3);
        Real {
            is_negative: t.xor(a.is_negative, b.is_negative),
            exponent: self.plus(t.sub(a.exponent, b.exponent), -1),
            significand: t.concat(quotient, t.not(t.is_zero(t.rem(a.significand, divisor)))),
        }
    }

    /// The square root, digit by digit.
    pub(super) fn root(self, x: Term) -> Real {
        let t = self.t;
        let digits = self.precision() + 2;
        let a = self.padded(self.normalized(self.unpack(x)), 2 * digits - 1);
        let is_odd = t.extract(a.exponent, 0, 1);
        let zero = t.bool(false);
        let square = t.ite(is_odd, t.concat(a.significand, zero), t.concat(zero, a.significand));
        let mut root = zero;
        let mut rest = zero;
        for digit in (0..digits).rev() {
            let trial = t.concat(root, t.int(2, 1));
            rest = t.concat(rest, t.extract(square, 2 * digit, 2));
            let trial = t.resize(trial, t.width(rest), UNSIGNED);
            let is_short = t.less(rest, trial, UNSIGNED);
            root = t.concat(root, t.not(is_short));
            rest = t.extract(t.ite(is_short, rest, t.sub(rest, trial)), 0, t.width(root) + 1);
        }
        Real {
            is_negative: zero,
            exponent: self.plus(t.shr(a.exponent, t.int(EXPONENT, 1), Sign::Signed), -1),
            significand: t.concat(root, t.not(t.is_zero(rest))),
        }
    }

    /// The magnitude of a number with a negative exponent, rounded to an integer.
    fn units(self, x: Real, rounding: Rounding) -> Term {
        let t = self.t;
        let padded = t.concat(x.significand, t.int(2, 0));
        let shifted = self.shift_sticky(padded, t.sub(t.int(EXPONENT, 0), x.exponent));
        let carry = self.rounds_up(shifted, x.is_negative, rounding);
        t.add(t.extract(shifted, 2, self.precision()), t.resize(carry, self.precision(), UNSIGNED))
    }

    /// A finite float, rounded to a whole number.
    pub(super) fn whole(self, x: Term, rounding: Rounding) -> Term {
        let t = self.t;
        let real = self.unpack(x);
        let units =
            Real { exponent: t.int(EXPONENT, 0), significand: self.units(real, rounding), ..real };
        t.ite(t.is_negative(real.exponent), self.nearest(units), x)
    }

    /// The integer part of a float, and whether that exists and fits.
    pub fn to_int(self, x: Term, width: u32, sign: Sign) -> (Term, Term) {
        let t = self.t;
        let real = self.unpack(x);
        let wide = |part| t.resize(part, (width + self.precision() + 1).max(EXPONENT), UNSIGNED);
        let small = wide(self.units(real, Rounding::TowardZero));
        let large = t.shl(wide(real.significand), wide(real.exponent));
        let value =
            t.negate_if(real.is_negative, t.ite(t.is_negative(real.exponent), small, large));
        let result = t.extract(value, 0, width);
        let fits = t.all([
            t.less(self.abs(x), self.number(f64::INFINITY), UNSIGNED),
            t.less(real.exponent, t.int(EXPONENT, width.into()), Sign::Signed),
            t.eq(t.resize(result, t.width(value), sign), value),
        ]);
        (result, fits)
    }
}
