//! Floats as MLIR prints them.

use std::fmt;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::encoding::{Class, Exact};
use super::{Float, FloatFormat, nearest};

const fn powers<const COUNT: usize>(base: u128) -> [u128; COUNT] {
    let (mut powers, mut index) = ([1; COUNT], 1);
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
        let (significand, twos) = (significand >> zeros, exponent + i64::from(zeros));
        let (base, power) = (if twos < 0 { 5u8 } else { 2 }, twos.unsigned_abs() as u32);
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
                (all / POWERS_OF_TEN[cut as usize], cut)
            }
            None => {
                let all = BigUint::from(base).pow(power) * significand;
                let cut = spare_digits(all.bits());
                let kept = all / BigUint::from(10u8).pow(cut);
                (kept.to_u128().expect("no format needs 38 digits"), cut)
            }
        };
        let excess = digit_count(digits).saturating_sub(precision);
        if excess > 0 {
            digits = (digits / POWERS_OF_TEN[excess as usize - 1] + 5) / 10;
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
        let (digits, power) = (self.digits as u32, self.exponent.unsigned_abs() as u32);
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
        let natural = |significand: BigUint| Exact { negative: false, significand, exponent: 0 };
        let (digits, scale) = (natural(digits.into()), natural(BigUint::from(10u8).pow(power)));
        let exact =
            if self.exponent < 0 { digits.divide(&scale, format) } else { digits.times(&scale) };
        nearest(format, &exact)
    }
}

/// Six digits in exponent form if those read back exactly, else all the digits that the format
/// can need, else (for NaN, infinities and long whole numbers) the bits in hexadecimal.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Class::Finite { significand, exponent } = self.class() else {
            return write!(f, "0x{:X}", self.bits);
        };
        let sign = if self.is_negative() { "-" } else { "" };
        if significand == 0 {
            return write!(f, "{sign}0.000000e+00");
        }
        let short = Decimal::new(significand, exponent, 6);
        if short.to_float(self.format) == self.with_sign(false) {
            let padded = short.digits as u32 * 10u32.pow(7 - short.len() as u32);
            let (first, rest) = (padded / 1_000_000, padded % 1_000_000);
            return write!(f, "{sign}{first}.{rest:06}e{:+03}", short.magnitude());
        }
        let precision = 2 + self.format.precision() * 59 / 196;
        let long = Decimal::new(significand, exponent, precision);
        let (digits, magnitude) = (long.digits.to_string(), long.magnitude());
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
    fn digits_are_counted_right_at_every_edge() {
        let edges = POWERS_OF_TEN.into_iter().chain((0..128).map(|bit| 1 << bit));
        for number in edges.flat_map(|it| [it - 1, it]).chain([u128::MAX]) {
            assert_eq!(digit_count(number), number.checked_ilog10().map_or(0, |log| log + 1));
        }
    }
}
