//! Bounds on integers that never wrap: an interval and a congruence.
//!
//! For `x` in `[0, 9]`, `4 * x + 1` is in `[1, 37]` and is 1 modulo 4. The congruence tightens the
//! interval: of those values, the ones that are at most 20 are in `[1, 17]`.
//!
//! Invariant: an end is within [`LIMIT`] of zero, or is open. So no arithmetic on ends overflows.

use xopt_ir::prelude::*;

use crate::{Coefficient, IntRange, LinearExpr};

/// An end beyond this is open.
const LIMIT: i128 = 1 << 70;
/// Stands for an open end.
const OPEN: i128 = 1 << 120;
/// How many ends can be added with no overflow.
const MAX_SUMMANDS: usize = 100;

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
fn gcd(a: i64, b: i64) -> i64 {
    let mut a = a.unsigned_abs();
    let mut b = b.unsigned_abs();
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

/// An interval with its far ends opened.
#[inline]
fn ends(min: i128, max: i128) -> (i128, i128) {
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

    /// One integer.
    #[inline]
    pub fn point(value: i128) -> Bounds {
        Bounds::between(value, value)
    }

    /// The integers that a range stands for, under a signedness.
    pub fn of_range(range: &IntRange, sign: Sign) -> Bounds {
        let end = |int: &Int, open| int.to_i128(sign).unwrap_or(open);
        Bounds::between(end(range.min(sign), -OPEN), end(range.max(sign), OPEN))
    }

    /// The interval of a linear expression, from the bounds of its atoms. It is quicker than
    /// arithmetic on those, as it leaves out the congruence.
    #[inline]
    pub fn of_linear<A: Copy + PartialOrd, C: Coefficient, const MAX_TERMS: usize>(
        linear: &LinearExpr<A, C, MAX_TERMS>,
        mut bounds: impl FnMut(A) -> Bounds,
    ) -> Bounds {
        if linear.terms().len() > MAX_SUMMANDS {
            return Bounds::ANY;
        }
        let (mut min, mut max) = ends(linear.constant.into(), linear.constant.into());
        for &(atom, times) in linear.terms() {
            let Bounds { min: low, max: high, .. } = bounds(atom);
            let times: i128 = times.into();
            let (low, high) = match (i64::try_from(low), i64::try_from(high), i32::try_from(times))
            {
                _ if times == 1 => (low, high),
                (Ok(low), Ok(high), Ok(times)) => {
                    let (low, high) = if times > 0 { (low, high) } else { (high, low) };
                    (i128::from(low) * i128::from(times), i128::from(high) * i128::from(times))
                }
                _ => {
                    let [a, b] = [low, high].map(|end| end.saturating_mul(times));
                    ends(a.min(b), a.max(b))
                }
            };
            min += low;
            max += high;
        }
        Bounds::between(min, max)
    }

    /// The part that a signed integer can hold. Panics unless the width is from 1 to 64.
    #[track_caller]
    pub fn to_range(self, width: u32) -> IntRange {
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

    /// The least and the greatest value, where there is one that the type holds.
    pub fn ends<T: TryFrom<i128>>(self) -> [Option<T>; 2] {
        [self.min, self.max].map(|end| if end.abs() == OPEN { None } else { end.try_into().ok() })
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

    /// As [`Bounds::aligned`], where the ends leave that remainder already.
    #[inline]
    fn congruent(self, modulus: i64, remainder: i64) -> Bounds {
        if modulus <= 1 || self.min == self.max {
            return self;
        }
        Bounds { modulus, remainder: remainder.rem_euclid(modulus), ..self }
    }

    fn stepped(self, modulus: i64, remainder: i64) -> Bounds {
        if modulus == 0 {
            return Bounds::point(remainder.into());
        }
        let remainder = remainder.rem_euclid(modulus);
        // An open end stays so, and dividing it would be slow.
        let up = |end: i128| {
            if end == -OPEN { 0 } else { residue(i128::from(remainder) - end, modulus) }
        };
        let down =
            |end: i128| if end == OPEN { 0 } else { residue(end - i128::from(remainder), modulus) };
        let min = self.min + up(self.min);
        let max = self.max - down(self.max);
        match Bounds::between(min, max) {
            _ if min > max => self,
            point if min == max => point,
            interval => Bounds { modulus, remainder, ..interval },
        }
    }

    /// The least remainder that a division by `divisor` can leave, and the step between them.
    pub fn remainders(self, divisor: i64) -> (i64, i64) {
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
        Bounds::between(min, max).congruent(gcd(gcd(a.modulus, b.modulus), distance), a.remainder)
    }

    /// The values of both.
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds::of_either(self.min.min(other.min), self.max.max(other.max), self, other)
    }

    /// The lesser of two integers.
    pub fn minimum(self, other: Bounds) -> Bounds {
        Bounds::of_either(self.min.min(other.min), self.max.min(other.max), self, other)
    }

    /// The greater of two integers.
    pub fn maximum(self, other: Bounds) -> Bounds {
        Bounds::of_either(self.min.max(other.min), self.max.max(other.max), self, other)
    }

    /// A sum.
    #[inline]
    pub fn plus(self, other: Bounds) -> Bounds {
        let sum = Bounds::between(self.min + other.min, self.max + other.max);
        if self.modulus == 1 || other.modulus == 1 {
            return sum;
        }
        let remainder = self.remainder.checked_add(other.remainder);
        remainder.map_or(sum, |it| sum.congruent(gcd(self.modulus, other.modulus), it))
    }

    /// A negation.
    #[inline]
    pub fn negated(self) -> Bounds {
        let interval = Bounds::between(-self.max, -self.min);
        self.remainder.checked_neg().map_or(interval, |it| interval.congruent(self.modulus, it))
    }

    /// A product.
    pub fn times(self, other: Bounds) -> Bounds {
        let by = |factor| {
            let [a, b] = [self.min, self.max].map(|end| product(end, factor));
            [a.min(b), a.max(b)]
        };
        let first = by(other.min);
        let last = if other.min == other.max { first } else { by(other.max) };
        let interval = Bounds::between(first[0].min(last[0]), first[1].max(last[1]));
        let aligned = || {
            let (m, r) = self.alignment();
            let (n, s) = other.alignment();
            let modulus = gcd(gcd(m.checked_mul(n)?, m.checked_mul(s)?), n.checked_mul(r)?);
            Some(interval.congruent(modulus, r.checked_mul(s)?))
        };
        aligned().unwrap_or(interval)
    }

    /// A Euclidean quotient, where `x / 0` is 0.
    pub fn divided_by(self, other: Bounds) -> Bounds {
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

    /// A Euclidean remainder, which is never negative, and where `x % 0` is 0.
    pub fn modulo(self, other: Bounds) -> Bounds {
        let max = (other.max.max(-other.min) - 1).max(0);
        let interval = Bounds::between(0, if self.min >= 0 { max.min(self.max) } else { max });
        match other.alignment() {
            (0, k) if k != 0 => {
                let (min, step) = self.remainders(k);
                interval.aligned(step, min)
            }
            _ => interval,
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn contains(bounds: Bounds, value: i128) -> bool {
        let (modulus, remainder) = bounds.alignment();
        let distance = value - i128::from(remainder);
        let [min, max] = bounds.ends::<i128>();
        min.is_none_or(|min| min <= value)
            && max.is_none_or(|max| value <= max)
            && distance.checked_rem(modulus.into()).unwrap_or(distance) == 0
    }

    /// An integer, small or at the edge of 64 bits, and bounds that hold it.
    fn random(rng: &mut Rng) -> (i128, Bounds) {
        let value = rng.i128(-20..20) + rng.choice([0, 0, 0, 1 << 62, -1 << 63]).unwrap();
        let [below, above] = [(); 2].map(|()| rng.choice([0, 0, 1, 9, 1 << 64, 1 << 90]).unwrap());
        let modulus = rng.i64(1..7);
        let bounds = Bounds::between(value - below, value + above);
        (value, bounds.aligned(modulus, value.rem_euclid(modulus.into()) as i64))
    }

    #[test]
    fn results_are_within_their_bounds() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..50_000 {
            let [(x, a), (y, b)] = [(); 2].map(|()| random(&mut rng));
            let [i, j] = [(); 2].map(|()| rng.i64(-5..5) << rng.choice([0, 30, 59]).unwrap());
            let linear = LinearExpr::<usize, i64>::constant(j).plus(i, &LinearExpr::atom(0));
            let linear = linear.unwrap().plus(j, &LinearExpr::atom(1)).unwrap();
            let [i, j] = [i, j].map(i128::from);
            let results = [
                (a.plus(b), x + y),
                (a.negated(), -x),
                (a.times(b), x * y),
                (a.divided_by(b), x.checked_div_euclid(y).unwrap_or(0)),
                (a.modulo(b), x.checked_rem_euclid(y).unwrap_or(0)),
                (a.minimum(b), x.min(y)),
                (a.maximum(b), x.max(y)),
                (a.union(b), y),
                (a.intersection(b.union(a)), x),
                (Bounds::of_linear(&linear, |atom| [a, b][atom]), i * x + j * y + j),
            ];
            for (case, (bounds, value)) in results.into_iter().enumerate() {
                assert!(contains(bounds, value), "case {case}: {x} in {a:?}, {y} in {b:?}");
            }
            if let Ok(x) = i64::try_from(x) {
                let range = a.to_range(64);
                assert!(contains(Bounds::of_range(&range, Sign::Signed), x.into()));
                assert!(contains(Bounds::of_range(&range, Sign::Unsigned), (x as u64).into()));
            }
        }
    }

    #[test]
    fn the_congruence_tightens_the_interval() {
        let odd = Bounds::between(0, 9).times(Bounds::point(4)).plus(Bounds::point(1));
        let small = odd.intersection(Bounds::between(i128::MIN, 20));
        assert_eq!((small.ends(), small.alignment()), ([Some(1), Some(17)], (4, 1)));
        assert_eq!(odd.modulo(Bounds::point(2)).as_constant(), Some(1));
    }
}
