//! Two's complement integers of any width.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// How the bits of an [`Int`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// As two's complement.
    Signed,
    /// As a natural number.
    Unsigned,
}

/// Which way a division rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quotient {
    /// Toward zero.
    Truncated,
    /// Toward negative infinity.
    Floor,
    /// Toward positive infinity.
    Ceiling,
}

/// A fixed number of bits with no sign of their own, like MLIR's signless integers.
///
/// Operations on two integers panic if the widths differ.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    width: u32,
    bits: Bits,
}

/// Zero-extended bits: a word exactly when the width is at most 64.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Bits {
    Word(u64),
    Wide(Arc<BigUint>),
}

#[inline]
fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

impl Int {
    /// `value`, sign-extended or truncated to `width` bits.
    #[inline]
    pub fn new(width: u32, value: i64) -> Int {
        Int::from_i128(width, value.into())
    }

    /// `value`, sign-extended or truncated to `width` bits.
    #[inline]
    pub fn from_i128(width: u32, value: i128) -> Int {
        if width <= 64 {
            return Int { width, bits: Bits::Word(value as u64 & mask(width)) };
        }
        Int::from_bigint(width, &value.into())
    }

    /// `value` modulo 2<sup>`width`</sup>.
    #[doc(hidden)]
    pub fn from_bigint(width: u32, value: &BigInt) -> Int {
        let bits = match value.to_biguint() {
            Some(natural) if natural.bits() <= width.into() => natural,
            _ => (value & ((BigInt::one() << width) - 1u8)).into_parts().1,
        };
        match bits.to_u64() {
            Some(word) if width <= 64 => Int { width, bits: Bits::Word(word) },
            _ => Int { width, bits: Bits::Wide(Arc::new(bits)) },
        }
    }

    /// `value`, if `width` bits read with `sign` can hold it.
    #[doc(hidden)]
    pub fn try_from_bigint(width: u32, value: &BigInt, sign: Sign) -> Option<Int> {
        Some(Int::from_bigint(width, value)).filter(|int| int.to_bigint(sign) == *value)
    }

    /// The low `width` bits of a little-endian number.
    #[inline]
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        if bytes.len() <= 8 {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            return Int::from_i128(width, word.into());
        }
        Int::from_bigint(width, &BigUint::from_bytes_le(bytes).into())
    }

    /// Appends the bits in little-endian order, padded with zeros to whole bytes.
    #[inline]
    pub fn append_le_bytes(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.width.div_ceil(8) as usize;
        match &self.bits {
            Bits::Word(word) => out.extend_from_slice(&word.to_le_bytes()),
            Bits::Wide(wide) => out.extend(wide.to_bytes_le()),
        }
        out.resize(end, 0);
    }

    /// The least value of a width.
    pub fn min_value(width: u32, sign: Sign) -> Int {
        match sign {
            Sign::Signed => Int::new(width, 1).shl(width.saturating_sub(1)),
            Sign::Unsigned => Int::new(width, 0),
        }
    }

    /// The greatest value of a width.
    pub fn max_value(width: u32, sign: Sign) -> Int {
        Int::min_value(width, sign).not()
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The value, if it fits.
    #[inline]
    pub fn to_i128(&self, sign: Sign) -> Option<i128> {
        match (&self.bits, sign) {
            (Bits::Word(word), Sign::Unsigned) => Some((*word).into()),
            (Bits::Word(word), Sign::Signed) => {
                let unused = (64 - self.width) % 64;
                Some(((word << unused) as i64 >> unused).into())
            }
            (Bits::Wide(_), _) => self.wide_to_i128(sign),
        }
    }

    /// Apart, so that the rest of [`Int::to_i128`] is small enough to inline.
    #[cold]
    fn wide_to_i128(&self, sign: Sign) -> Option<i128> {
        self.to_bigint(sign).to_i128()
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128(Sign::Signed)?.try_into().ok()
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        self.to_i128(Sign::Unsigned)?.try_into().ok()
    }

    /// The value.
    #[doc(hidden)]
    pub fn to_bigint(&self, sign: Sign) -> BigInt {
        let natural = match &self.bits {
            Bits::Word(word) => BigInt::from(*word),
            Bits::Wide(wide) => BigInt::from(BigUint::clone(wide)),
        };
        match sign {
            Sign::Signed if self.is_negative() => natural - (BigInt::one() << self.width),
            _ => natural,
        }
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        match &self.bits {
            Bits::Word(word) => *word == 0,
            Bits::Wide(wide) => wide.is_zero(),
        }
    }

    /// Whether only the lowest bit is set. In one bit, that is also the signed value -1.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether every bit is set.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    /// Whether the highest bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.width > 0 && self.leading_zeros() == 0
    }

    /// The number of set bits.
    #[inline]
    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.count_ones(),
            Bits::Wide(wide) => wide.count_ones() as u32,
        }
    }

    /// The number of clear bits above the highest set one.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.leading_zeros() - (64 - self.width),
            Bits::Wide(wide) => self.width - wide.bits() as u32,
        }
    }

    /// The number of clear bits below the lowest set one.
    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.trailing_zeros().min(self.width),
            Bits::Wide(wide) => wide.trailing_zeros().map_or(self.width, |zeros| zeros as u32),
        }
    }

    /// Truncates, or extends according to `sign`.
    #[inline]
    pub fn resize(&self, width: u32, sign: Sign) -> Int {
        match self.to_i128(sign) {
            Some(value) => Int::from_i128(width, value),
            None => Int::from_bigint(width, &self.to_bigint(sign)),
        }
    }

    /// Orders two values.
    #[inline]
    pub fn compare(&self, other: &Int, sign: Sign) -> Ordering {
        match self.words(other, sign) {
            Some((a, b)) => a.cmp(&b),
            None => self.to_bigint(sign).cmp(&other.to_bigint(sign)),
        }
    }

    /// The lesser of two values.
    pub fn min(&self, other: &Int, sign: Sign) -> Int {
        if self.compare(other, sign).is_le() { self } else { other }.clone()
    }

    /// The greater of two values.
    pub fn max(&self, other: &Int, sign: Sign) -> Int {
        if self.compare(other, sign).is_ge() { self } else { other }.clone()
    }

    /// The sum, modulo the width.
    #[inline]
    pub fn wrapping_add(&self, other: &Int) -> Int {
        self.wrapping(other, u64::wrapping_add, |a, b| a + b)
    }

    /// The difference, modulo the width.
    #[inline]
    pub fn wrapping_sub(&self, other: &Int) -> Int {
        self.wrapping(other, u64::wrapping_sub, |a, b| a - b)
    }

    /// The product, modulo the width.
    #[inline]
    pub fn wrapping_mul(&self, other: &Int) -> Int {
        self.wrapping(other, u64::wrapping_mul, |a, b| a * b)
    }

    /// The negation, modulo the width.
    pub fn wrapping_neg(&self) -> Int {
        Int::new(self.width, 0).wrapping_sub(self)
    }

    /// The sum, unless it overflows.
    #[inline]
    pub fn checked_add(&self, other: &Int, sign: Sign) -> Option<Int> {
        self.checked(other, sign, i128::checked_add, |a, b| a + b)
    }

    /// The difference, unless it overflows.
    #[inline]
    pub fn checked_sub(&self, other: &Int, sign: Sign) -> Option<Int> {
        self.checked(other, sign, i128::checked_sub, |a, b| a - b)
    }

    /// The product, unless it overflows.
    #[inline]
    pub fn checked_mul(&self, other: &Int, sign: Sign) -> Option<Int> {
        self.checked(other, sign, i128::checked_mul, |a, b| a * b)
    }

    /// The quotient, unless it overflows or `other` is zero.
    pub fn checked_div(&self, other: &Int, sign: Sign, rounding: Quotient) -> Option<Int> {
        fn divide<T: Integer>(a: T, b: T, rounding: Quotient) -> T {
            match rounding {
                Quotient::Truncated => a / b,
                Quotient::Floor => a.div_floor(&b),
                Quotient::Ceiling => a.div_ceil(&b),
            }
        }
        if other.is_zero() {
            return None;
        }
        self.checked(
            other,
            sign,
            |a, b| Some(divide(a, b, rounding)),
            |a, b| divide(a, b, rounding),
        )
    }

    /// The remainder of truncated division, unless `other` is zero.
    pub fn checked_rem(&self, other: &Int, sign: Sign) -> Option<Int> {
        if other.is_zero() {
            return None;
        }
        self.checked(other, sign, i128::checked_rem, |a, b| a % b)
    }

    /// Bitwise and.
    #[inline]
    pub fn and(&self, other: &Int) -> Int {
        self.wrapping(other, |a, b| a & b, |a, b| a & b)
    }

    /// Bitwise or.
    #[inline]
    pub fn or(&self, other: &Int) -> Int {
        self.wrapping(other, |a, b| a | b, |a, b| a | b)
    }

    /// Bitwise exclusive or.
    #[inline]
    pub fn xor(&self, other: &Int) -> Int {
        self.wrapping(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    /// Every bit flipped.
    pub fn not(&self) -> Int {
        self.xor(&Int::new(self.width, -1))
    }

    /// This as the count of a shift in its own width, unless it is that width or more.
    #[inline]
    pub fn as_shift_count(&self) -> Option<u32> {
        u32::try_from(self.to_u64()?).ok().filter(|&bits| bits < self.width())
    }

    /// Shifts left. A count of the width or more gives zero.
    pub fn shl(&self, count: u32) -> Int {
        let count = count.min(self.width);
        self.wrapping(self, |a, _| a.checked_shl(count).unwrap_or(0), |a, _| a << count)
    }

    /// Shifts right, filling according to `sign`. A count of the width or more leaves only fill.
    pub fn shr(&self, count: u32, sign: Sign) -> Int {
        match self.to_i128(sign) {
            Some(value) => Int::from_i128(self.width, value >> count.min(127)),
            None => Int::from_bigint(self.width, &(self.to_bigint(sign) >> count)),
        }
    }

    /// The absolute value of the signed reading, to be read as unsigned.
    pub fn unsigned_abs(&self) -> Int {
        Int::from_bigint(self.width, &self.to_bigint(Sign::Signed).abs())
    }

    /// Both values, if they are at most a word wide.
    #[inline]
    fn words(&self, other: &Int, sign: Sign) -> Option<(i128, i128)> {
        assert_eq!(self.width, other.width, "integer operands must have one width");
        if self.width > 64 {
            return None;
        }
        self.to_i128(sign).zip(other.to_i128(sign))
    }

    #[inline]
    fn wrapping(
        &self,
        other: &Int,
        word: impl Fn(u64, u64) -> u64,
        wide: impl Fn(BigInt, BigInt) -> BigInt,
    ) -> Int {
        let sign = Sign::Unsigned;
        match self.words(other, sign) {
            Some((a, b)) => Int::from_i128(self.width, word(a as u64, b as u64).into()),
            None => {
                Int::from_bigint(self.width, &wide(self.to_bigint(sign), other.to_bigint(sign)))
            }
        }
    }

    #[inline]
    fn checked(
        &self,
        other: &Int,
        sign: Sign,
        word: impl Fn(i128, i128) -> Option<i128>,
        wide: impl Fn(BigInt, BigInt) -> BigInt,
    ) -> Option<Int> {
        let Some((a, b)) = self.words(other, sign) else {
            let exact = wide(self.to_bigint(sign), other.to_bigint(sign));
            return Int::try_from_bigint(self.width, &exact, sign);
        };
        let exact = word(a, b)?;
        Some(Int::from_i128(self.width, exact)).filter(|int| int.to_i128(sign) == Some(exact))
    }
}

impl From<bool> for Int {
    #[inline]
    fn from(value: bool) -> Int {
        Int::new(1, value.into())
    }
}

/// Shows the signed value.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => value.fmt(f),
            None => self.to_bigint(Sign::Signed).fmt(f),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} : i{}", self.width)
    }
}
