//! An interval and a congruence.

use xopt_ir::prelude::*;
use xopt_pass::IntRange;

use crate::{Class, Kind};

/// An end beyond this is open.
const LIMIT: i128 = 1 << 70;
const OPEN: i128 = 1 << 120;

/// What is known of an integer, in every lane: an interval, and a remainder by some modulus.
///
/// Unlike an [`IntRange`] it is not tied to a width, so that sums which are only steps of a proof
/// do not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    min: i128,
    max: i128,
    modulus: i64,
    remainder: i64,
}

#[inline]
pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    if a == 1 || b == 1 {
        return 1;
    }
    while b != 0 {
        (a, b) = (b, a % b);
    }
    i64::try_from(a).unwrap_or(1 << 62)
}

/// The product, or a number past [`LIMIT`]. Most ends are short, and take one instruction.
#[inline]
fn product(a: i128, b: i128) -> i128 {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => i128::from(a) * i128::from(b),
        _ => a.saturating_mul(b),
    }
}

/// An end divided by a positive number, rounded down. One that is open stays so.
fn quotient(end: i128, divisor: i128) -> i128 {
    match (i64::try_from(end), i64::try_from(divisor)) {
        (Ok(end), Ok(divisor)) => end.div_euclid(divisor).into(),
        _ if end.abs() > LIMIT => end,
        _ => end.div_euclid(divisor),
    }
}

/// The remainder by a positive modulus.
#[inline]
fn residue(value: i128, modulus: i64) -> i128 {
    match i64::try_from(value) {
        Ok(value) => value.rem_euclid(modulus).into(),
        Err(_) => value.rem_euclid(modulus.into()),
    }
}

/// An interval with its far ends opened, so that a hundred of them can be added with no overflow.
#[inline]
pub(crate) fn ends(min: i128, max: i128) -> (i128, i128) {
    (
        if min < -LIMIT { -OPEN } else { min.min(LIMIT) },
        if max > LIMIT { OPEN } else { max.max(-LIMIT) },
    )
}

impl Bounds {
    /// Any integer.
    pub const ANY: Bounds = Bounds { min: -OPEN, max: OPEN, modulus: 1, remainder: 0 };

    /// The integers from `min` to `max`, both included.
    #[inline]
    pub fn between(min: i128, max: i128) -> Bounds {
        let (min, max) = ends(min, max);
        match i64::try_from(min) {
            Ok(remainder) if min == max => Bounds { min, max, modulus: 0, remainder },
            _ => Bounds { min, max, modulus: 1, remainder: 0 },
        }
    }

    #[inline]
    pub(crate) fn point(value: i128) -> Bounds {
        Bounds::between(value, value)
    }

    /// All values of an integer type.
    pub fn of_type(ty: Type) -> Bounds {
        let (min, max) = Class::limits(ty);
        Bounds::between(min, max)
    }

    /// The signed reading of a range.
    pub(crate) fn from_range(range: &IntRange) -> Bounds {
        let end = |int: &Int, open| int.to_i128(Sign::Signed).unwrap_or(open);
        Bounds::between(end(range.min(Sign::Signed), -OPEN), end(range.max(Sign::Signed), OPEN))
    }

    /// The part that a signed integer can hold. Panics unless the width is from 1 to 64.
    #[track_caller]
    pub(crate) fn to_range(self, width: u32) -> IntRange {
        assert!((1..=64).contains(&width), "bounds have no range of {width} bits");
        let half = 1 << (width - 1);
        let end = |it: i128| Int::from_i128(width, it.clamp(-half, half - 1));
        IntRange::new(end(self.min), end(self.max), Sign::Signed)
    }

    /// The least value. If there is none, it is far below any 64-bit number.
    #[inline]
    pub fn min(self) -> i128 {
        self.min
    }

    /// The greatest value. If there is none, it is far above any 64-bit number.
    #[inline]
    pub fn max(self) -> i128 {
        self.max
    }

    /// The modulus and the remainder. A modulus of 1 says nothing, and one of 0 is a constant.
    #[inline]
    pub fn alignment(self) -> (i64, i64) {
        (self.modulus, self.remainder)
    }

    /// The value, if there is only one.
    #[inline]
    pub fn as_constant(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether the interval lies in that of `other`.
    pub fn is_within(self, other: Bounds) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    /// The part of the interval that leaves this remainder. A negative modulus says nothing.
    #[inline]
    #[must_use]
    pub fn aligned(self, modulus: i64, remainder: i64) -> Bounds {
        if modulus == 1 || modulus < 0 || self.min == self.max {
            self
        } else {
            self.stepped(modulus, remainder)
        }
    }

    fn stepped(self, modulus: i64, remainder: i64) -> Bounds {
        if modulus == 0 {
            return Bounds::point(remainder.into());
        }
        let remainder = remainder.rem_euclid(modulus);
        let min = self.min + residue(i128::from(remainder) - self.min, modulus);
        let max = self.max - residue(self.max - i128::from(remainder), modulus);
        match Bounds::between(min, max) {
            _ if min > max => self,
            point if min == max => point,
            interval => Bounds { modulus, remainder, ..interval },
        }
    }

    /// The least remainder that a division by `divisor` can leave, and the step between them.
    pub(crate) fn remainders(self, divisor: i64) -> (i64, i64) {
        let step = gcd(self.modulus, divisor).max(1);
        (self.remainder.rem_euclid(step), step)
    }

    /// What both say. If they contradict each other it is `self`.
    #[must_use]
    pub fn intersection(self, other: Bounds) -> Bounds {
        let min = self.min.max(other.min);
        let max = self.max.min(other.max);
        let finer = if other.modulus > self.modulus { other } else { self };
        if min > max {
            self
        } else {
            Bounds::between(min, max).aligned(finer.modulus, finer.remainder)
        }
    }

    /// An interval whose values come from either of two sources.
    fn of_either(min: i128, max: i128, a: Bounds, b: Bounds) -> Bounds {
        let distance = a.remainder.checked_sub(b.remainder).unwrap_or(1);
        Bounds::between(min, max).aligned(gcd(gcd(a.modulus, b.modulus), distance), a.remainder)
    }

    pub(crate) fn union(self, other: Bounds) -> Bounds {
        Bounds::of_either(self.min.min(other.min), self.max.max(other.max), self, other)
    }

    #[inline]
    pub(crate) fn plus(self, other: Bounds) -> Bounds {
        let sum = Bounds::between(self.min + other.min, self.max + other.max);
        if self.modulus == 1 || other.modulus == 1 {
            return sum;
        }
        let remainder = self.remainder.checked_add(other.remainder);
        remainder.map_or(sum, |it| sum.aligned(gcd(self.modulus, other.modulus), it))
    }

    #[inline]
    pub(crate) fn negated(self) -> Bounds {
        let interval = Bounds::between(-self.max, -self.min);
        self.remainder.checked_neg().map_or(interval, |it| interval.aligned(self.modulus, it))
    }

    pub(crate) fn times(self, other: Bounds) -> Bounds {
        let (a, b) = (product(self.min, other.min), product(self.max, other.min));
        let (mut min, mut max) = (a.min(b), a.max(b));
        if other.min != other.max {
            let (c, d) = (product(self.min, other.max), product(self.max, other.max));
            (min, max) = (min.min(c).min(d), max.max(c).max(d));
        }
        let product = Bounds::between(min, max);
        let aligned = || {
            let ((m, r), (n, s)) = (self.alignment(), other.alignment());
            let modulus = gcd(gcd(m.checked_mul(n)?, m.checked_mul(s)?), n.checked_mul(r)?);
            Some(product.aligned(modulus, r.checked_mul(s)?))
        };
        aligned().unwrap_or(product)
    }

    fn divided_by(self, other: Bounds) -> Bounds {
        if other.max < 0 {
            return self.divided_by(other.negated()).negated();
        } else if other.min <= 0 {
            let reach = self.max.max(-self.min);
            let is_natural = self.min >= 0 && other.min == 0;
            return Bounds::between(if is_natural { 0 } else { -reach }, reach);
        }
        let min = quotient(self.min, if self.min < 0 { other.min } else { other.max });
        let max = quotient(self.max, if self.max < 0 { other.max } else { other.min });
        match other.alignment() {
            (0, k) if self.modulus % k == 0 => {
                Bounds::between(min, max).aligned(self.modulus / k, self.remainder.div_euclid(k))
            }
            _ => Bounds::between(min, max),
        }
    }

    fn modulo(self, other: Bounds) -> Bounds {
        let greatest = (other.max.max(-other.min) - 1).max(0);
        let interval =
            Bounds::between(0, if self.min >= 0 { greatest.min(self.max) } else { greatest });
        match other.alignment() {
            (0, k) if k != 0 => {
                let (least, step) = self.remainders(k);
                interval.aligned(step, least)
            }
            _ => interval,
        }
    }

    /// What is left after wrapping to a type.
    pub(crate) fn wrapped(self, ty: Type) -> Bounds {
        let all = Bounds::of_type(ty);
        if self.is_within(all) {
            return self;
        }
        let (least, step) = self.remainders(1 << ty.lane().int_width().unwrap_or(0).min(62));
        all.aligned(step, least)
    }

    /// The bounds of an operator on two integers, before any wrapping.
    pub(crate) fn apply(kind: &Kind, &a: &Bounds, &b: &Bounds) -> Bounds {
        let truth = |always: bool, never: bool| Bounds::between(always.into(), (!never).into());
        match kind {
            Kind::Add => a.plus(b),
            Kind::Sub => a.plus(b.negated()),
            Kind::Mul => a.times(b),
            Kind::Div => a.divided_by(b),
            Kind::Mod => a.modulo(b),
            Kind::Min | Kind::And => Bounds::of_either(a.min.min(b.min), a.max.min(b.max), a, b),
            Kind::Max | Kind::Or => Bounds::of_either(a.min.max(b.min), a.max.max(b.max), a, b),
            Kind::Lt => truth(a.max < b.min, a.min >= b.max),
            Kind::Le => truth(a.max <= b.min, a.min > b.max),
            Kind::Eq | Kind::Ne => {
                let gap = a.plus(b.negated());
                let is_same = gap.as_constant() == Some(0);
                let differs = gap.min > 0 || gap.max < 0 || gap.remainder != 0;
                if *kind == Kind::Eq { truth(is_same, differs) } else { truth(differs, is_same) }
            }
            _ => Bounds::ANY,
        }
    }
}
