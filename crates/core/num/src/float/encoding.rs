//! Between a float's bits and the exact number that they stand for. All rounding happens here.

use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};

use super::format::Specials;
use super::{Float, FloatFormat, Rounding};

/// What a float is, apart from its sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Nan,
    Infinite,
    /// `significand * 2^exponent`
    Finite {
        significand: u128,
        exponent: i64,
    },
}

/// The real number `±significand * 2^exponent`.
pub(super) struct Exact {
    pub(super) negative: bool,
    pub(super) significand: BigUint,
    pub(super) exponent: i64,
}

fn low_bits(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

impl Float {
    pub(super) fn class(self) -> Class {
        let format = self.format;
        let leading_one = 1 << (format.precision() - 1);
        let fraction = self.bits & (leading_one - 1);
        let field = (self.bits >> format.stored_bits()) & format.top_exponent_field();
        let is_top = field == format.top_exponent_field();
        let unnormal = format == FloatFormat::F80 && field != 0 && self.bits & leading_one == 0;
        match format.layout().specials {
            _ if unnormal => return Class::Nan,
            Specials::Ieee if is_top && fraction == 0 => return Class::Infinite,
            Specials::Ieee if is_top => return Class::Nan,
            Specials::NanIsAllOnes if is_top && fraction == leading_one - 1 => return Class::Nan,
            Specials::NanIsNegativeZero if self.bits == sign_bit(format) => return Class::Nan,
            _ => {}
        }
        let least = format.least_bit_exponent();
        if field == 0 && !format.is_scale() {
            let significand = self.bits & low_bits(format.stored_bits());
            return Class::Finite { significand, exponent: least };
        }
        let exponent = least + field as i64 - i64::from(!format.is_scale());
        Class::Finite { significand: leading_one | fraction, exponent }
    }

    /// The value, if it is finite.
    pub(super) fn exact(self) -> Option<Exact> {
        let Class::Finite { significand, exponent } = self.class() else { return None };
        Some(Exact { negative: self.is_negative(), significand: significand.into(), exponent })
    }

    /// The quiet NaN. A format that has none gives zero.
    pub fn nan(format: FloatFormat) -> Float {
        let bits = match format.layout().specials {
            Specials::Ieee => Float::infinity(format, false).bits | 1 << (format.precision() - 2),
            Specials::NanIsAllOnes => low_bits(format.width()) & !sign_bit(format),
            Specials::NanIsNegativeZero => sign_bit(format),
            Specials::None => 0,
        };
        Float { format, bits }
    }

    /// An infinity. A format that has none gives NaN or, lacking that too, its largest value.
    pub fn infinity(format: FloatFormat, negative: bool) -> Float {
        let float = match format.layout().specials {
            Specials::Ieee => {
                pack(format, format.top_exponent_field(), 1 << (format.precision() - 1))
            }
            Specials::NanIsAllOnes | Specials::NanIsNegativeZero => Float::nan(format),
            Specials::None => Float::largest(format),
        };
        float.with_sign(negative)
    }

    /// The largest finite value.
    pub fn largest(format: FloatFormat) -> Float {
        let top = format.top_exponent_field();
        let ones = low_bits(format.precision());
        match format.layout().specials {
            Specials::Ieee => pack(format, top - 1, ones),
            Specials::NanIsAllOnes => Float { format, bits: Float::nan(format).bits - 1 },
            Specials::NanIsNegativeZero | Specials::None => pack(format, top, ones),
        }
    }

    /// Whether the sign bit is set.
    pub fn is_negative(self) -> bool {
        self.bits & sign_bit(self.format) != 0
    }

    /// The same magnitude with the given sign, where the format has that value.
    pub fn with_sign(self, negative: bool) -> Float {
        let sign = sign_bit(self.format);
        let magnitude = self.bits & !sign;
        if magnitude == 0 && self.format.layout().specials == Specials::NanIsNegativeZero {
            return self;
        }
        Float { bits: if negative { magnitude | sign } else { magnitude }, ..self }
    }

    /// This NaN in `format`, made quiet, with as much of its payload as fits.
    pub(super) fn quieted(self, format: FloatFormat) -> Float {
        let mut nan = Float::nan(format);
        if format.is_ieee_like() && self.format.is_ieee_like() {
            let aligned = self.bits << (129 - self.format.precision());
            nan.bits |= aligned >> (129 - format.precision());
        }
        nan.with_sign(self.is_negative())
    }
}

fn sign_bit(format: FloatFormat) -> u128 {
    u128::from(!format.is_scale()) << (format.width() - 1)
}

fn pack(format: FloatFormat, field: u128, significand: u128) -> Float {
    let stored = format.stored_bits();
    Float { format, bits: field << stored | significand & low_bits(stored) }
}

impl Exact {
    /// `self / divisor`, with enough bits, the last of them sticky, to round to `format`.
    pub(super) fn divide(self, divisor: &Exact, format: FloatFormat) -> Exact {
        let shift = divisor.significand.bits() + u64::from(format.precision()) + 2;
        let numerator = self.significand << shift;
        let quotient = &numerator / &divisor.significand;
        let inexact = &quotient * &divisor.significand != numerator;
        Exact {
            negative: self.negative != divisor.negative,
            significand: quotient << 1u8 | BigUint::from(inexact),
            exponent: self.exponent - divisor.exponent - shift as i64 - 1,
        }
    }

    /// The magnitude as a multiple of `2^unit`, and whether that lost nothing.
    pub(super) fn in_units(&self, unit: i64, rounding: Rounding) -> (BigUint, bool) {
        if self.exponent >= unit {
            return (&self.significand << (self.exponent - unit), true);
        }
        let dropped = (unit - self.exponent) as u64;
        let kept = &self.significand >> dropped;
        let half = self.significand.bit(dropped - 1);
        let below_half = self.significand.trailing_zeros().is_some_and(|zeros| zeros < dropped - 1);
        let inexact = half || below_half;
        let away = match rounding {
            Rounding::NearestEven => half && (below_half || kept.bit(0)),
            Rounding::NearestAway => half,
            Rounding::TowardZero => false,
            Rounding::Up => inexact && !self.negative,
            Rounding::Down => inexact && self.negative,
        };
        (kept + u8::from(away), !inexact)
    }

    /// The nearest float, and whether it equals this number.
    pub(super) fn round(&self, format: FloatFormat, rounding: Rounding) -> (Float, bool) {
        let (precision, least) = (format.precision(), format.least_bit_exponent());
        if self.significand.is_zero() {
            return (Float { format, bits: 0 }.with_sign(self.negative), !format.is_scale());
        }
        if format.is_scale() && self.negative {
            return (Float::nan(format), false);
        }
        let top = self.exponent + self.significand.bits() as i64;
        let mut unit = least.max(top - i64::from(precision));
        let (units, exact) = self.in_units(unit, rounding);
        let mut significand = units.to_u128().expect("at most precision + 1 bits");
        if significand >> precision != 0 {
            significand >>= 1;
            unit += 1;
        }
        let is_normal = significand >> (precision - 1) != 0 && !format.is_scale();
        let field = (unit - least) as u128 + u128::from(is_normal);
        let largest = Float::largest(format);
        if field <= format.top_exponent_field()
            && pack(format, field, significand).bits <= largest.bits
        {
            return (pack(format, field, significand).with_sign(self.negative), exact);
        }
        let saturates = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => false,
            Rounding::TowardZero => true,
            Rounding::Up => self.negative,
            Rounding::Down => !self.negative,
        };
        let float = if saturates { largest } else { Float::infinity(format, false) };
        (float.with_sign(self.negative), false)
    }
}
