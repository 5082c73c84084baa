//! The range of an integer op's result, from those of its operands. Other dialects share these.
//!
//! Results that are poison or undefined need not be in the range.

mod ops;

use xopt_ir::BigInt;
use xopt_ir::prelude::*;
use xopt_pass::IntRange;

use crate::{IntPredicate, Overflow};
use Sign::{Signed, Unsigned};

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
fn wrapping(width: u32, flags: Flags<Overflow>, exact: impl Fn(Sign) -> Span) -> IntRange {
    let [signed, unsigned] =
        [Signed, Unsigned].map(|sign| match flags.contains(Overflow::of(sign)) {
            true => clamped(exact(sign), width, sign),
            false => wrapped(exact(sign), width),
        });
    signed.intersection(&unsigned)
}

/// The range of a sum.
pub fn add(a: &IntRange, b: &IntRange, flags: Flags<Overflow>) -> IntRange {
    wrapping(a.width(), flags, |sign| corners(&span(a, sign), &span(b, sign), |x, y| x + y))
}

/// The range of a difference.
pub fn sub(a: &IntRange, b: &IntRange, flags: Flags<Overflow>) -> IntRange {
    wrapping(a.width(), flags, |sign| corners(&span(a, sign), &span(b, sign), |x, y| x - y))
}

/// The range of a product.
pub fn mul(a: &IntRange, b: &IntRange, flags: Flags<Overflow>) -> IntRange {
    wrapping(a.width(), flags, |sign| corners(&span(a, sign), &span(b, sign), |x, y| x * y))
}

/// The least and the greatest count that leave a shift defined.
fn shift_counts(count: &IntRange) -> [u32; 2] {
    let last = count.width() - 1;
    [count.min(Unsigned), count.max(Unsigned)]
        .map(|it| crate::eval::shift_count(it).unwrap_or(last))
}

/// The range of a shift to the left.
pub fn shl(a: &IntRange, count: &IntRange, flags: Flags<Overflow>) -> IntRange {
    let counts = shift_counts(count);
    wrapping(a.width(), flags, |sign| corners(&span(a, sign), &counts, |x, bits| x << bits))
}

/// The range of a shift to the right.
pub fn shr(a: &IntRange, count: &IntRange, sign: Sign) -> IntRange {
    wrapped(corners(&span(a, sign), &shift_counts(count), |x, bits| x >> bits), a.width())
}

/// The range of a quotient.
pub fn div(a: &IntRange, b: &IntRange, sign: Sign, rounding: Quotient) -> IntRange {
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

/// The range of a remainder.
pub fn rem(a: &IntRange, b: &IntRange, sign: Sign) -> IntRange {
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
fn is_below_divisor(a: &IntRange, b: &IntRange, sign: Sign) -> bool {
    let ([low, high], [least, _]) = (span(a, sign), span(b, sign));
    low >= BigInt::ZERO && high < least
}

/// The bits that are set in every value, and those that are set in some.
fn bits(range: &IntRange) -> (Int, Int) {
    let (low, width) = (range.min(Unsigned), range.width());
    let shared = low.xor(range.max(Unsigned)).leading_zeros();
    let varying = Int::new(width, -1).shr(shared, Unsigned);
    (low.and(&varying.not()), low.or(&varying))
}

/// The range of a bitwise and.
pub fn and(a: &IntRange, b: &IntRange) -> IntRange {
    let ((a_all, a_some), (b_all, b_some)) = (bits(a), bits(b));
    let high = Int::min(a.max(Unsigned), b.max(Unsigned), Unsigned);
    IntRange::new(a_all.and(&b_all), Int::min(&a_some.and(&b_some), &high, Unsigned), Unsigned)
}

/// The range of a bitwise or.
pub fn or(a: &IntRange, b: &IntRange) -> IntRange {
    let ((a_all, a_some), (b_all, b_some)) = (bits(a), bits(b));
    let low = Int::max(a.min(Unsigned), b.min(Unsigned), Unsigned);
    IntRange::new(Int::max(&a_all.or(&b_all), &low, Unsigned), a_some.or(&b_some), Unsigned)
}

/// The range of a bitwise exclusive or.
pub fn xor(a: &IntRange, b: &IntRange) -> IntRange {
    let ((a_all, a_some), (b_all, b_some)) = (bits(a), bits(b));
    let (known, varying) = (a_all.xor(&b_all), a_all.xor(&a_some).or(&b_all.xor(&b_some)));
    IntRange::new(known.and(&varying.not()), known.or(&varying), Unsigned)
}

fn extreme(a: &IntRange, b: &IntRange, sign: Sign, pick: fn(&Int, &Int, Sign) -> Int) -> IntRange {
    let (low, high) = (pick(a.min(sign), b.min(sign), sign), pick(a.max(sign), b.max(sign), sign));
    IntRange::new(low, high, sign).intersection(&a.union(b))
}

/// The range of a minimum.
pub fn min(a: &IntRange, b: &IntRange, sign: Sign) -> IntRange {
    extreme(a, b, sign, Int::min)
}

/// The range of a maximum.
pub fn max(a: &IntRange, b: &IntRange, sign: Sign) -> IntRange {
    extreme(a, b, sign, Int::max)
}

/// The range after a truncation, or an extension according to `sign`.
pub fn resize(a: &IntRange, width: u32, sign: Sign) -> IntRange {
    if width > a.width() {
        return wrapped(span(a, sign), width);
    }
    wrapping(width, Flags::default(), |sign| span(a, sign))
}

/// The range of a comparison's one bit.
pub fn compare(predicate: IntPredicate, a: &IntRange, b: &IntRange) -> IntRange {
    let settled = |sign| {
        let (first, last) =
            (a.min(sign).compare(b.max(sign), sign), a.max(sign).compare(b.min(sign), sign));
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
