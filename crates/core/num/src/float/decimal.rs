//! Floats as MLIR prints them.

use std::fmt;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::encoding::{Class, Exact};
use super::{Float, FloatFormat, nearest};

const fn powers<const COUNT: usize>(base: u128) -> [u128; COUNT] {
    let mut powers = [1; COUNT];
    let mut index = 1;
    while index < COUNT {
        powers[index] = powers[index - 1] * base;
        index += 1;
    }
    powers
}

static POWERS_OF_FIVE: [u128; 56] = powers(5);
static POWERS_OF_TEN: [u128; 39] = powers(10);

fn digit_count(number: u128) -> u32 {
    // A bit is worth just over 1233/4096 of a digit, so this is right or one too few.
    let least = ((128 - number.leading_zeros()) * 1233) >> 12;
    least + u32::from(number >= POWERS_OF_TEN[least as usize])
}

/// `digits * 10^exponent`, with no trailing zero in `digits`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u128,
    exponent: i64,
}

impl Decimal {
    /// `significand * 2^exponent` in at most `precision` digits.
    ///
    /// LLVM first cuts the exact expansion down to about `precision` digits and only then rounds,
    /// so its last digit is not always the nearest. Matching its text takes the same two steps.
    fn new(significand: u128, exponent: i64, precision: u32) -> Decimal {
        let zeros = significand.trailing_zeros();
        let significand = significand >> zeros;
        let twos = exponent + i64::from(zeros);
        let base = if twos < 0 { 5u8 } else { 2 };
        let power = twos.unsigned_abs() as u32;
        let spare_digits = |bits: u64| {
            let needed = (u64::from(precision) * 196).div_ceil(59);
            (bits.saturating_sub(needed) * 59 / 196) as u32
        };
        let scale = if twos < 0 {
            POWERS_OF_FIVE.get(power as usize).copied()
        } else {
            1u128.checked_shl(power)
        };
        let narrow = scale.and_then(|it| it.checked_mul(significand));
        let (mut digits, cut) = match narrow {
            Some(all) => {
                let cut = spare_digits((all.ilog2() + 1).into());
                // Dividing by ten takes away a five and a two, which is quicker.
                let fives = power.checked_sub(cut).filter(|_| twos < 0);
                let shifted = fives.map(|it| (significand * POWERS_OF_FIVE[it as usize]) >> cut);
                (shifted.unwrap_or_else(|| all / POWERS_OF_TEN[cut as usize]), cut)
            }
            None => {
                let all = BigUint::from(base).pow(power) * significand;
                let cut = spare_digits(all.bits());
                let kept = all / BigUint::from(10u8).pow(cut);
                (kept.to_u128().expect("no format needs 38 digits"), cut)
            }
        };
        let excess = digit_count(digits).saturating_sub(precision);
        if excess > 1 {
            digits /= POWERS_OF_TEN[excess as usize - 1];
        }
        if excess > 0 {
            digits = (digits + 5) / 10;
        }
        let mut exponent = twos.min(0) + i64::from(cut + excess);
        while digits & 1 == 0 && digits.is_multiple_of(10) {
            digits /= 10;
            exponent += 1;
        }
        Decimal { digits, exponent }
    }

    fn len(self) -> i64 {
        digit_count(self.digits).into()
    }

    /// The power of ten of the first digit.
    fn magnitude(self) -> i64 {
        self.exponent + self.len() - 1
    }

    /// The nearest float to a number of at most six digits.
    fn to_float(self, format: FloatFormat) -> Float {
        let digits = self.digits as u32;
        let power = self.exponent.unsigned_abs() as u32;
        // One operation on two exact operands rounds correctly.
        let exact_powers = match format {
            FloatFormat::F32 => 11,
            FloatFormat::F64 => 20,
            _ => 0,
        };
        if power < exact_powers {
            let [digits, scale] =
                [digits.into(), 10u64.pow(power) as f64].map(|x| Float::from_f64(format, x));
            return if self.exponent < 0 { digits.divided_by(scale) } else { digits.times(scale) };
        }
        scaled(format, digits.into(), self.exponent)
    }
}

/// The nearest float to `digits * 10^exponent`.
fn scaled(format: FloatFormat, digits: BigUint, exponent: i64) -> Float {
    let natural = |significand: BigUint| Exact { negative: false, significand, exponent: 0 };
    let digits = natural(digits);
    let scale = natural(BigUint::from(10u8).pow(exponent.unsigned_abs() as u32));
    nearest(
        format,
        &if exponent < 0 { digits.divide(&scale, format) } else { digits.times(&scale) },
    )
}

/// The digits that tell any two `f64`s apart.
const F64_DIGITS: usize = 17;
/// No format has a number other than zero this many powers of ten from one.
const MAX_MAGNITUDE: i64 = 5000;

impl Float {
    /// Reads a number such as `1.5e-3`, whose sign has been read already.
    ///
    /// MLIR rounds every number through `f64`. So does this, unless `format` is wider and the text
    /// has more digits, or a greater range, than an `f64` can have been printed with.
    pub fn from_decimal(format: FloatFormat, text: &str, negative: bool) -> Option<Float> {
        let narrow: f64 = text.parse().ok()?;
        let narrow = if negative { -narrow } else { narrow };
        if format.width() <= 64 {
            return Some(Float::from_f64(format, narrow));
        }
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let significant = digits.trim_matches('0').len();
        let is_plain = significant == 0 || significant <= F64_DIGITS && narrow.is_normal();
        let length = digits.len() as i64;
        match power.parse::<i64>() {
            Ok(power) if !is_plain && power.unsigned_abs() < (MAX_MAGNITUDE + length) as u64 => {
                let exponent = power - fraction.len() as i64;
                Some(scaled(format, digits.parse().ok()?, exponent).with_sign(negative))
            }
            _ => Some(Float::from_f64(format, narrow)),
        }
    }
}

/// Six digits in exponent form if those read back exactly, else all the digits that the format
/// can need, else (for NaN, infinities and long whole numbers) the bits in hexadecimal. Since MLIR
/// reads digits as an `f64`, a number that is none is in hexadecimal too, except under `{:#}`.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Class::Finite { significand, exponent } = self.class() else {
            return write!(f, "0x{:X}", self.bits);
        };
        if self.format.width() > 64 && !f.alternate() {
            let narrow = self.to_f64();
            if narrow.is_subnormal() || Float::from_f64(self.format, narrow) != *self {
                return write!(f, "0x{:X}", self.bits);
            }
        }
        let sign = if self.is_negative() { "-" } else { "" };
        if significand == 0 {
            return write!(f, "{sign}0.000000e+00");
        }
        let short = Decimal::new(significand, exponent, 6);
        if short.to_float(self.format) == self.with_sign(false) {
            let padded = short.digits as u32 * 10u32.pow(7 - short.len() as u32);
            let magnitude = short.magnitude();
            // Weights come by the million, and this takes a third of the time of `write!`.
            let mut text = *b"-0.000000e+00";
            let digit = |number: u32, place: u32| b'0' + (number / 10u32.pow(place) % 10) as u8;
            for (at, place) in [1, 3, 4, 5, 6, 7, 8].into_iter().zip((0..7).rev()) {
                text[at] = digit(padded, place);
            }
            let power = magnitude.unsigned_abs() as u32;
            text[10..].copy_from_slice(&[
                if magnitude < 0 { b'-' } else { b'+' },
                digit(power, 1),
                digit(power, 0),
            ]);
            let text = str::from_utf8(&text[1 - sign.len()..]).map_err(|_| fmt::Error)?;
            return if power < 100 {
                f.write_str(text)
            } else {
                write!(f, "{}{power}", &text[..text.len() - 2])
            };
        }
        let precision = 2 + self.format.precision() * 59 / 196;
        let long = Decimal::new(significand, exponent, precision);
        let digits = long.digits.to_string();
        let magnitude = long.magnitude();
        if long.exponent > 3 || magnitude >= i64::from(precision) || magnitude < -3 {
            let (first, rest) = digits.split_at(1);
            write!(f, "{sign}{first}.{rest:0<1}E{magnitude:+}")
        } else if long.exponent >= 0 {
            write!(f, "0x{:X}", self.bits)
        } else if magnitude >= 0 {
            let (whole, fraction) = digits.split_at(magnitude as usize + 1);
            write!(f, "{sign}{whole}.{fraction}")
        } else {
            write!(f, "{sign}0.{}{digits}", &"00"[..(-magnitude - 1) as usize])
        }
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} : {}", self.format.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_floats_read_back_from_both_of_their_texts() {
        let mut rng = fastrand::Rng::with_seed(1);
        for format in [FloatFormat::F80, FloatFormat::F128] {
            for round in 0..400 {
                let float = match round % 2 {
                    0 => Float::from_f64(format, f64::from_bits(rng.u64(..))),
                    _ => Float::from_bits(FloatFormat::F128, rng.u128(..))
                        .convert(format, crate::Rounding::NearestEven),
                };
                let float = float.with_sign(false);
                for text in [format!("{float}"), format!("{float:#}")] {
                    let read = match text.strip_prefix("0x") {
                        Some(hex) => {
                            Float::from_bits(format, u128::from_str_radix(hex, 16).unwrap())
                        }
                        None => Float::from_decimal(format, &text, false).unwrap(),
                    };
                    assert_eq!(read, float, "{text}");
                }
            }
        }
    }

    #[test]
    fn digits_are_counted_right_at_every_edge() {
        let edges = POWERS_OF_TEN.into_iter().chain((0..128).map(|bit| 1 << bit));
        for number in edges.flat_map(|it| [it - 1, it]).chain([u128::MAX]) {
            assert_eq!(digit_count(number), number.checked_ilog10().map_or(0, |log| log + 1));
        }
    }
}
