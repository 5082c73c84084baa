//! Correctly rounded floating-point arithmetic in any format.
//!
//! `f32` and `f64` use the hardware. Everything else, and every NaN, whose bits differ between
//! processors, is computed exactly and rounded once.

mod decimal;
mod encoding;
mod format;
mod functions;

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, Zero};

use crate::{Int, Sign};
use encoding::{Class, Exact};
pub use format::FloatFormat;
pub use functions::MathFunction;

/// How a number that falls between two floats is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// To the nearest, ties to even: what arithmetic uses.
    NearestEven,
    /// To the nearest, ties away from zero.
    NearestAway,
    /// Toward zero.
    TowardZero,
    /// Toward positive infinity.
    Up,
    /// Toward negative infinity.
    Down,
}

/// A floating-point value. `==` compares bits; [`Float::compare`] compares numbers.
///
/// Operations on several floats panic if the formats differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    format: FloatFormat,
    bits: u128,
}

/// Returns the hardware's answer from the enclosing function, if it has one and it is no NaN.
macro_rules! try_hardware {
    ($first:ident $(, $rest:ident)* => $body:expr) => {
        $(assert_eq!($first.format, $rest.format, "float operands must have one format");)*
        if $first.format == FloatFormat::F64 {
            let [$first $(, $rest)*] = [$first $(, $rest)*].map(|x| f64::from_bits(x.bits as u64));
            let result: f64 = $body;
            if !result.is_nan() {
                return result.into();
            }
        } else if $first.format == FloatFormat::F32 {
            let [$first $(, $rest)*] = [$first $(, $rest)*].map(|x| f32::from_bits(x.bits as u32));
            let result: f32 = $body;
            if !result.is_nan() {
                return result.into();
            }
        }
        if let Some(nan) = [$first $(, $rest)*].into_iter().find(|x| x.is_nan()) {
            return nan.quieted(nan.format);
        }
    };
}

impl Float {
    /// The float with the low bits of `bits`.
    #[inline]
    pub fn from_bits(format: FloatFormat, bits: u128) -> Float {
        Float { format, bits: bits & (u128::MAX >> (128 - format.width())) }
    }

    /// The nearest float to `value`.
    #[inline]
    pub fn from_f64(format: FloatFormat, value: f64) -> Float {
        match format {
            FloatFormat::F64 => value.into(),
            FloatFormat::F32 if !value.is_nan() => (value as f32).into(),
            _ => Float::from(value).convert(format, Rounding::NearestEven),
        }
    }

    /// The nearest float to an integer.
    pub fn from_int(format: FloatFormat, value: &Int, sign: Sign) -> Float {
        match (format, value.to_i128(sign)) {
            (FloatFormat::F64, Some(value)) => (value as f64).into(),
            (FloatFormat::F32, Some(value)) => (value as f32).into(),
            _ => nearest(format, &Exact::from_signed(value.to_bigint(sign), 0)),
        }
    }

    /// The format.
    #[inline]
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The encoding, zero-extended.
    #[inline]
    pub fn to_bits(self) -> u128 {
        self.bits
    }

    /// The nearest `f64`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.format {
            FloatFormat::F64 => f64::from_bits(self.bits as u64),
            FloatFormat::F32 => f32::from_bits(self.bits as u32).into(),
            _ => self.convert(FloatFormat::F64, Rounding::NearestEven).to_f64(),
        }
    }

    /// The integer part, if `width` bits read with `sign` can hold it.
    pub fn to_int(self, width: u32, sign: Sign) -> Option<Int> {
        let magnitude = BigInt::from(self.exact()?.in_units(0, Rounding::TowardZero).0);
        Int::try_from_bigint(width, &if self.is_negative() { -magnitude } else { magnitude }, sign)
    }

    /// This value in another format.
    pub fn convert(self, format: FloatFormat, rounding: Rounding) -> Float {
        match self.exact() {
            Some(exact) => exact.round(format, rounding).0,
            None if self.is_nan() => self.quieted(format),
            None => Float::infinity(format, self.is_negative()),
        }
    }

    /// This value in another format, if that loses nothing.
    pub fn convert_exactly(self, format: FloatFormat) -> Option<Float> {
        let converted = self.convert(format, Rounding::NearestEven);
        (converted.convert(self.format, Rounding::NearestEven) == self).then_some(converted)
    }

    /// Whether this is not a number.
    pub fn is_nan(self) -> bool {
        self.class() == Class::Nan
    }

    /// Whether this is an infinity.
    pub fn is_infinite(self) -> bool {
        self.class() == Class::Infinite
    }

    /// Whether this is neither NaN nor infinite.
    pub fn is_finite(self) -> bool {
        matches!(self.class(), Class::Finite { .. })
    }

    /// Whether this is a zero of either sign.
    pub fn is_zero(self) -> bool {
        matches!(self.class(), Class::Finite { significand: 0, .. })
    }

    /// Whether this is finite, and neither zero nor subnormal.
    pub fn is_normal(self) -> bool {
        let leading = self.format.precision() - 1;
        matches!(self.class(), Class::Finite { significand, .. } if significand >> leading != 0)
    }

    /// Orders two numbers; `None` if either is NaN. The two zeros are equal.
    pub fn compare(self, other: Float) -> Option<Ordering> {
        assert_eq!(self.format, other.format, "float operands must have one format");
        let key = |x: Float| {
            let magnitude = x.with_sign(false).bits as i128;
            (!x.is_nan()).then_some(if x.is_negative() { -magnitude } else { magnitude })
        };
        Some(key(self)?.cmp(&key(other)?))
    }

    /// The value with its sign flipped.
    pub fn negated(self) -> Float {
        self.with_sign(!self.is_negative())
    }

    /// The sum.
    #[inline]
    pub fn plus(self, other: Float) -> Float {
        let (a, b) = (self, other);
        try_hardware!(a, b => a + b);
        match (a.exact(), b.exact()) {
            (Some(x), Some(y)) => nearest(a.format, &x.plus(&y)),
            (None, None) if a != b => Float::nan(a.format),
            (None, _) => a,
            (_, None) => b,
        }
    }

    /// The difference.
    #[inline]
    pub fn minus(self, other: Float) -> Float {
        let (a, b) = (self, other);
        try_hardware!(a, b => a - b);
        match (a.exact(), b.exact()) {
            (Some(x), Some(y)) => nearest(a.format, &x.plus(&Exact { negative: !y.negative, ..y })),
            _ => a.plus(b.negated()),
        }
    }

    /// The product.
    #[inline]
    pub fn times(self, other: Float) -> Float {
        let (a, b) = (self, other);
        try_hardware!(a, b => a * b);
        match (a.exact(), b.exact()) {
            (Some(x), Some(y)) => nearest(a.format, &x.times(&y)),
            _ if a.is_zero() || b.is_zero() => Float::nan(a.format),
            _ => Float::infinity(a.format, a.is_negative() != b.is_negative()),
        }
    }

    /// The quotient.
    #[inline]
    pub fn divided_by(self, other: Float) -> Float {
        let (a, b) = (self, other);
        try_hardware!(a, b => a / b);
        let negative = a.is_negative() != b.is_negative();
        match (a.exact(), b.exact()) {
            (Some(x), Some(y)) if !b.is_zero() => nearest(a.format, &x.divide(&y, a.format)),
            (Some(_), None) => Float::from_bits(a.format, 0).with_sign(negative),
            (None, None) => Float::nan(a.format),
            _ if a.is_zero() => Float::nan(a.format),
            _ => Float::infinity(a.format, negative),
        }
    }

    /// The remainder of truncated division, as C's `fmod`.
    pub fn remainder(self, other: Float) -> Float {
        let (a, b) = (self, other);
        try_hardware!(a, b => a % b);
        match (a.exact(), b.exact()) {
            (Some(x), Some(y)) if !b.is_zero() => {
                let exponent = x.exponent.min(y.exponent);
                let significand = (x.signed(exponent) % y.signed(exponent)).into_parts().1;
                nearest(a.format, &Exact { negative: x.negative, significand, exponent })
            }
            (Some(_), None) => a,
            _ => Float::nan(a.format),
        }
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: Float, addend: Float) -> Float {
        let (a, b, c) = (self, factor, addend);
        try_hardware!(a, b, c => a.mul_add(b, c));
        match (a.exact(), b.exact(), c.exact()) {
            (Some(x), Some(y), Some(z)) => nearest(a.format, &x.times(&y).plus(&z)),
            (Some(_), Some(_), None) => c,
            _ => a.times(b).plus(c),
        }
    }

    /// The square root.
    pub fn sqrt(self) -> Float {
        let a = self;
        try_hardware!(a => a.sqrt());
        if a.is_negative() && !a.is_zero() {
            return Float::nan(a.format);
        }
        let Some(x) = a.exact() else { return a };
        let shift = 2 * i64::from(a.format.precision() + 2) + (x.exponent & 1);
        let square = &x.significand << shift;
        let root = square.sqrt();
        let inexact = &root * &root != square;
        let significand = root << 1u8 | BigUint::from(inexact);
        nearest(a.format, &Exact { significand, exponent: (x.exponent - shift) / 2 - 1, ..x })
    }

    /// The integer that `rounding` picks, as a float.
    pub fn round_to_integer(self, rounding: Rounding) -> Float {
        match self.exact() {
            Some(x) if x.exponent < 0 => {
                let significand = x.in_units(0, rounding).0;
                nearest(self.format, &Exact { significand, exponent: 0, ..x })
            }
            _ if self.is_nan() => self.quieted(self.format),
            _ => self,
        }
    }
}

fn nearest(format: FloatFormat, exact: &Exact) -> Float {
    exact.round(format, Rounding::NearestEven).0
}

impl Exact {
    fn from_signed(value: BigInt, exponent: i64) -> Exact {
        Exact { negative: value.is_negative(), significand: value.into_parts().1, exponent }
    }

    /// The value as a multiple of `2^unit`, which must be no coarser than its own.
    fn signed(&self, unit: i64) -> BigInt {
        let magnitude = BigInt::from(&self.significand << (self.exponent - unit));
        if self.negative { -magnitude } else { magnitude }
    }

    fn plus(&self, other: &Exact) -> Exact {
        let unit = self.exponent.min(other.exponent);
        let mut sum = Exact::from_signed(self.signed(unit) + other.signed(unit), unit);
        if sum.significand.is_zero() {
            sum.negative = self.negative && other.negative;
        }
        sum
    }

    fn times(&self, other: &Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: &self.significand * &other.significand,
            exponent: self.exponent + other.exponent,
        }
    }
}

impl From<f64> for Float {
    #[inline]
    fn from(value: f64) -> Float {
        Float { format: FloatFormat::F64, bits: value.to_bits().into() }
    }
}

impl From<f32> for Float {
    #[inline]
    fn from(value: f32) -> Float {
        Float { format: FloatFormat::F32, bits: value.to_bits().into() }
    }
}
