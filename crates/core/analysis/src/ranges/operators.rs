//! The range of an operator's result, from those of its operands.

use xopt_ir::prelude::*;
use xopt_ir::{BigInt, Computation, IntPredicate};

use super::IntRange;
use Sign::{Signed, Unsigned};

impl IntRange {
    /// A range for each result of a computation, which has `width` bits. Results that are poison
    /// or undefined need not be in it.
    pub fn of(computation: Computation, operands: &[&IntRange], width: u32) -> IntRange {
        let Computation { operator, flags } = computation;
        let ring = |a, b, exact: fn(&BigInt, &BigInt) -> BigInt| {
            wrapping(width, flags, |sign| corners(&span(a, sign), &span(b, sign), exact))
        };
        match (operator, operands) {
            (Operator::Add, [a, b]) => ring(a, b, |x, y| x + y),
            (Operator::Sub, [a, b]) => ring(a, b, |x, y| x - y),
            (Operator::Mul, [a, b]) => ring(a, b, |x, y| x * y),
            (Operator::Shl, [a, b]) => shl(a, b, flags),
            (Operator::Shr(sign), [a, b]) => shr(a, b, sign),
            (Operator::Div(sign, rounding), [a, b]) => div(a, b, sign, rounding),
            (Operator::Rem(sign), [a, b]) => rem(a, b, sign),
            (Operator::And, [a, b]) => and(a, b),
            (Operator::Or, [a, b]) => or(a, b),
            (Operator::Xor, [a, b]) => xor(a, b),
            (Operator::Min(sign), [a, b]) => min_max(a, b, sign, Int::min),
            (Operator::Max(sign), [a, b]) => min_max(a, b, sign, Int::max),
            (Operator::Compare(predicate), [a, b]) => compare(predicate, a, b),
            (Operator::Resize(sign), [a]) => a.resize(width, sign),
            (Operator::Select, &[condition, yes, no]) => match condition.as_constant() {
                Some(bit) if bit.is_zero() => no.clone(),
                Some(_) => yes.clone(),
                None => yes.union(no),
            },
            _ => IntRange::full(width),
        }
    }

    /// The range of a sum under a signedness, unless it may wrap.
    pub fn checked_add(&self, other: &IntRange, sign: Sign) -> Option<IntRange> {
        let min = self.min(sign).checked_add(other.min(sign), sign)?;
        Some(IntRange::new(min, self.max(sign).checked_add(other.max(sign), sign)?, sign))
    }

    /// The range of a product under a signedness, unless it may wrap.
    pub fn checked_mul(&self, other: &IntRange, sign: Sign) -> Option<IntRange> {
        let by = |it| {
            Some([self.min(sign).checked_mul(it, sign)?, self.max(sign).checked_mul(it, sign)?])
        };
        let [[a, b], [c, d]] = [by(other.min(sign))?, by(other.max(sign))?];
        let min = a.min(&b, sign).min(&c.min(&d, sign), sign);
        Some(IntRange::new(min, a.max(&b, sign).max(&c.max(&d, sign), sign), sign))
    }

    /// The range after a truncation, or an extension according to `sign`.
    pub fn resize(&self, width: u32, sign: Sign) -> IntRange {
        if width > self.width() {
            return wrapped(span(self, sign), width);
        }
        wrapping(width, ArithFlags::empty(), |sign| span(self, sign))
    }
}

/// The least and the greatest of some numbers, which no width confines.
type Span = [BigInt; 2];

fn span(range: &IntRange, sign: Sign) -> Span {
    [range.min(sign), range.max(sign)].map(|bound| bound.to_bigint(sign))
}

/// The span of a function that is monotone in each operand.
fn corners<T>(a: &Span, b: &[T; 2], function: impl Fn(&BigInt, &T) -> BigInt) -> Span {
    let mut all = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| function(&a[i], &b[j]));
    all.sort();
    let [least, _, _, greatest] = all;
    [least, greatest]
}

/// The numbers of a span, modulo a width.
fn wrapped([low, high]: Span, width: u32) -> IntRange {
    if (&high - &low).bits() > width.into() {
        return IntRange::full(width);
    }
    let [low, high] = [low, high].map(|bound| Int::from_bigint(width, &bound));
    IntRange::new(low.clone(), high.clone(), Signed)
        .intersection(&IntRange::new(low, high, Unsigned))
}

/// The numbers of a span that a width can hold.
fn clamped([low, high]: Span, width: u32, sign: Sign) -> IntRange {
    let [least, greatest] = span(&IntRange::full(width), sign);
    if high < least || low > greatest {
        return IntRange::full(width);
    }
    wrapped([low.max(least), high.min(greatest)], width)
}

/// The range of an op that may wrap, from the span of its exact results in each reading.
fn wrapping(width: u32, flags: ArithFlags, exact: impl Fn(Sign) -> Span) -> IntRange {
    let [signed, unsigned] = [Signed, Unsigned].map(|sign| {
        if flags.contains(ArithFlags::no_wrap(sign)) {
            clamped(exact(sign), width, sign)
        } else {
            wrapped(exact(sign), width)
        }
    });
    signed.intersection(&unsigned)
}

/// The least and the greatest count that leave a shift defined.
fn shift_counts(count: &IntRange) -> [u32; 2] {
    let last = count.width() - 1;
    [count.min(Unsigned), count.max(Unsigned)].map(|it| it.as_shift_count().unwrap_or(last))
}

fn shl(a: &IntRange, count: &IntRange, flags: ArithFlags) -> IntRange {
    let counts = shift_counts(count);
    wrapping(a.width(), flags, |sign| corners(&span(a, sign), &counts, |x, bits| x << bits))
}

fn shr(a: &IntRange, count: &IntRange, sign: Sign) -> IntRange {
    wrapped(corners(&span(a, sign), &shift_counts(count), |x, bits| x >> bits), a.width())
}

fn div(a: &IntRange, b: &IntRange, sign: Sign, rounding: Quotient) -> IntRange {
    let width = a.width();
    // Two more bits hold either reading, and the quotient that overflows.
    let divide = |x: &BigInt, y: &BigInt| {
        let [x, y] = [x, y].map(|it| Int::from_bigint(width + 2, it));
        x.checked_div(&y, Signed, rounding).unwrap_or(x).to_bigint(Signed)
    };
    let [low, high] = span(b, sign);
    let sides = [[low.clone(), high.clone().min((-1).into())], [low.max(1.into()), high]];
    let quotients = sides
        .iter()
        .filter(|[low, high]| low <= high)
        .map(|side| clamped(corners(&span(a, sign), side, divide), width, sign));
    quotients.reduce(|all, more| all.union(&more)).unwrap_or_else(|| IntRange::full(width))
}

fn rem(a: &IntRange, b: &IntRange, sign: Sign) -> IntRange {
    let ([low, high], [least, greatest]) = (span(a, sign), span(b, sign));
    let largest = greatest.clone().max(-&least) - 1u8;
    if largest < BigInt::ZERO {
        return IntRange::full(a.width());
    }
    if least == greatest && &low / &least == &high / &least {
        return wrapped([low % &least, high % &least], a.width());
    }
    wrapped([low.clamp(-&largest, BigInt::ZERO), high.clamp(BigInt::ZERO, largest)], a.width())
}

/// Whether a remainder is always its dividend.
pub(super) fn is_below_divisor(a: &IntRange, b: &IntRange, sign: Sign) -> bool {
    let ([low, high], [least, _]) = (span(a, sign), span(b, sign));
    low >= BigInt::ZERO && high < least
}

/// The bits that are set in every value, and those that are set in some.
fn bits(range: &IntRange) -> (Int, Int) {
    let low = range.min(Unsigned);
    let width = range.width();
    let shared = low.xor(range.max(Unsigned)).leading_zeros();
    let varying = Int::new(width, -1).shr(shared, Unsigned);
    (low.and(&varying.not()), low.or(&varying))
}

fn and(a: &IntRange, b: &IntRange) -> IntRange {
    let ((a_all, a_some), (b_all, b_some)) = (bits(a), bits(b));
    let high = Int::min(a.max(Unsigned), b.max(Unsigned), Unsigned);
    IntRange::new(a_all.and(&b_all), Int::min(&a_some.and(&b_some), &high, Unsigned), Unsigned)
}

fn or(a: &IntRange, b: &IntRange) -> IntRange {
    let ((a_all, a_some), (b_all, b_some)) = (bits(a), bits(b));
    let low = Int::max(a.min(Unsigned), b.min(Unsigned), Unsigned);
    IntRange::new(Int::max(&a_all.or(&b_all), &low, Unsigned), a_some.or(&b_some), Unsigned)
}

fn xor(a: &IntRange, b: &IntRange) -> IntRange {
    let ((a_all, a_some), (b_all, b_some)) = (bits(a), bits(b));
    let known = a_all.xor(&b_all);
    let varying = a_all.xor(&a_some).or(&b_all.xor(&b_some));
    IntRange::new(known.and(&varying.not()), known.or(&varying), Unsigned)
}

fn min_max(a: &IntRange, b: &IntRange, sign: Sign, pick: fn(&Int, &Int, Sign) -> Int) -> IntRange {
    let low = pick(a.min(sign), b.min(sign), sign);
    let high = pick(a.max(sign), b.max(sign), sign);
    IntRange::new(low, high, sign).intersection(&a.union(b))
}

fn compare(predicate: IntPredicate, a: &IntRange, b: &IntRange) -> IntRange {
    let settled = |sign| {
        let first = a.min(sign).compare(b.max(sign), sign);
        let last = a.max(sign).compare(b.min(sign), sign);
        let mut orders = (first as i8..=last as i8).map(|order| order.cmp(&0));
        let holds = predicate.accepts(first);
        orders.all(|order| predicate.accepts(order) == holds).then_some(holds)
    };
    let holds = match predicate {
        IntPredicate::Eq | IntPredicate::Ne => settled(Signed).or_else(|| settled(Unsigned)),
        _ => settled(predicate.sign()),
    };
    holds.map_or_else(|| IntRange::full(1), |holds| IntRange::constant(holds.into()))
}
