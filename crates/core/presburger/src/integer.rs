//! Integers that never overflow.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_integer::Integer as _;
use num_traits::{Signed, ToPrimitive};

/// An integer of any size, which is a machine word whenever it fits in one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Integer(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64),
    /// Never a value that `Small` can hold.
    Big(Box<BigInt>),
}

use Repr::{Big, Small};

impl Integer {
    /// 0
    pub const ZERO: Integer = Integer(Small(0));
    /// 1
    pub const ONE: Integer = Integer(Small(1));

    /// The value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Small(value) => Some(value),
            Big(_) => None,
        }
    }

    /// Whether it is 0.
    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Small(0))
    }

    /// Whether it is 1 or -1.
    #[inline]
    pub fn is_unit(&self) -> bool {
        matches!(self.0, Small(1 | -1))
    }

    /// -1, 0 or 1.
    #[inline]
    pub fn signum(&self) -> i64 {
        match &self.0 {
            Small(value) => value.signum(),
            Big(value) if value.is_negative() => -1,
            Big(_) => 1,
        }
    }

    /// The magnitude.
    pub fn abs(&self) -> Integer {
        if self.signum() < 0 { -self } else { self.clone() }
    }

    /// The quotient, rounded down. Panics if `divisor` is 0.
    #[inline]
    pub fn div_floor(&self, divisor: &Integer) -> Integer {
        let small = |a: i64, b: i64| (b > 0).then(|| a.div_euclid(b));
        self.binary(divisor, small, |a, b| a.div_floor(&b))
    }

    /// The quotient, rounded up. Panics if `divisor` is 0.
    pub fn div_ceil(&self, divisor: &Integer) -> Integer {
        -(-self).div_floor(divisor)
    }

    /// What [`Integer::div_floor`] leaves over.
    pub fn mod_floor(&self, divisor: &Integer) -> Integer {
        let small = |a: i64, b: i64| (b > 0).then(|| a.rem_euclid(b));
        self.binary(divisor, small, |a, b| a.mod_floor(&b))
    }

    /// The greatest common divisor, which is not negative.
    #[inline]
    pub fn gcd(&self, other: &Integer) -> Integer {
        let small = |a: i64, b: i64| a.unsigned_abs().gcd(&b.unsigned_abs()).try_into().ok();
        self.binary(other, small, |a, b| a.gcd(&b))
    }

    /// Adds `a * b`.
    #[inline]
    pub(crate) fn add_product(&mut self, a: &Integer, b: &Integer) {
        if let (Small(sum), Small(a), Small(b)) = (&mut self.0, &a.0, &b.0)
            && let Some(total) = a.checked_mul(*b).and_then(|product| sum.checked_add(product))
        {
            *sum = total;
        } else {
            *self = &*self + &(a * b);
        }
    }

    /// What arithmetic on it takes from a budget.
    #[inline]
    pub(crate) fn cost(&self) -> usize {
        match &self.0 {
            Small(_) => 1,
            Big(value) => (value.bits() as usize / 8).saturating_pow(2),
        }
    }

    #[inline]
    fn binary(
        &self,
        other: &Integer,
        small: impl FnOnce(i64, i64) -> Option<i64>,
        big: fn(BigInt, BigInt) -> BigInt,
    ) -> Integer {
        if let (Small(a), Small(b)) = (&self.0, &other.0)
            && let Some(result) = small(*a, *b)
        {
            return Integer(Small(result));
        }
        self.widened(other, big)
    }

    #[cold]
    fn widened(&self, other: &Integer, big: fn(BigInt, BigInt) -> BigInt) -> Integer {
        Integer::from_big(big(self.to_big(), other.to_big()))
    }

    fn to_big(&self) -> BigInt {
        match &self.0 {
            Small(value) => (*value).into(),
            Big(value) => (**value).clone(),
        }
    }

    pub(crate) fn from_big(value: BigInt) -> Integer {
        Integer(value.to_i64().map_or_else(|| Big(Box::new(value)), Small))
    }
}

impl Default for Integer {
    fn default() -> Integer {
        Integer::ZERO
    }
}

impl From<i64> for Integer {
    #[inline]
    fn from(value: i64) -> Integer {
        Integer(Small(value))
    }
}

impl From<&Integer> for Integer {
    fn from(value: &Integer) -> Integer {
        value.clone()
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $checked:ident),*) => {$(
        impl $trait for &Integer {
            type Output = Integer;
            #[inline]
            fn $method(self, other: &Integer) -> Integer {
                self.binary(other, i64::$checked, BigInt::$method)
            }
        }

        impl<T: Into<Integer>> $trait<T> for Integer {
            type Output = Integer;
            #[inline]
            fn $method(self, other: T) -> Integer {
                (&self).$method(&other.into())
            }
        }
    )*};
}

arithmetic!(Add add checked_add, Sub sub checked_sub, Mul mul checked_mul);

impl Neg for &Integer {
    type Output = Integer;
    #[inline]
    fn neg(self) -> Integer {
        &Integer::ZERO - self
    }
}

impl Neg for Integer {
    type Output = Integer;
    #[inline]
    fn neg(self) -> Integer {
        -&self
    }
}

impl Ord for Integer {
    #[inline]
    fn cmp(&self, other: &Integer) -> Ordering {
        match (&self.0, &other.0) {
            (Small(a), Small(b)) => a.cmp(b),
            _ => self.to_big().cmp(&other.to_big()),
        }
    }
}

impl PartialOrd for Integer {
    #[inline]
    fn partial_cmp(&self, other: &Integer) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Small(value) => value.fmt(f),
            Big(value) => value.fmt(f),
        }
    }
}

impl fmt::Debug for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
