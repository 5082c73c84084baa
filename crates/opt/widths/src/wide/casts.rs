//! Casts to and from pairs of halves.

use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, IntPredicate};

use super::halves::{Halves, Pair};
use super::integers::{select, subtract};

/// The bits of a 64-bit integer that an `f64` may have no room for.
const EXTRA_BITS: i64 = 11;

pub(super) fn has_rule(operator: Operator, from: Type, to: Type, half: u32) -> bool {
    let is_narrow = |ty: Type| ty.lane() == Type::INDEX || ty.lane().width() <= Some(half);
    let is_in_double = |ty: Type| {
        half <= 32 && ty.lane().float_format().is_some_and(|it| FloatFormat::F64.contains(it))
    };
    match operator {
        Operator::Resize(_) => is_narrow(from) || is_narrow(to),
        Operator::IntToFloat(_) => is_in_double(to),
        Operator::FloatToInt(_) => is_in_double(from),
        _ => false,
    }
}

pub(super) fn emulate(
    h: &Halves,
    operator: Operator,
    operand: Value,
    [from, to]: [Type; 2],
    index_width: u32,
) -> Value {
    let is_long_index = |ty: Type| ty.lane() == Type::INDEX && index_width > h.width;
    match operator {
        Operator::Resize(sign) if is_long_index(to) => h.whole(operand, to, sign),
        Operator::Resize(sign) if is_long_index(from) => h.paired(operand, sign),
        Operator::Resize(sign) if from.lane() == Type::int(2 * h.width) => {
            h.cast(h.flat(h.half(operand, 0)), to, sign)
        }
        Operator::Resize(sign) => extend(h, operand, sign),
        Operator::IntToFloat(Sign::Unsigned) => to_float(h, h.split(operand), to),
        Operator::IntToFloat(Sign::Signed) => {
            let pair = h.split(operand);
            let is_negative = h.cmp(IntPredicate::Slt, pair[1], 0);
            let size = to_float(h, negated_if(h, is_negative, pair), to);
            h.select(h.flat(is_negative), h.apply(Operator::FNeg, &[size], to), size)
        }
        Operator::FloatToInt(sign) => {
            h.join(&from_float(h, h.cast(operand, Type::F64, sign), sign))
        }
        _ => unreachable!("{operator:?} has no rule"),
    }
}

fn extend(h: &Halves, narrow: Value, sign: Sign) -> Value {
    let low = if h.ty(narrow).lane() == Type::INDEX {
        h.column(h.cast(narrow, h.lane(), sign))
    } else {
        h.cast(h.column(narrow), h.lane(), sign)
    };
    if sign == Sign::Unsigned {
        return h.join(&[low]);
    }
    h.join(&[low, h.cast(h.cmp(IntPredicate::Slt, low, 0), h.lane(), sign)])
}

fn negated_if(h: &Halves, condition: Value, pair: Pair) -> Pair {
    let zero = h.value(0, h.ty(pair[0]));
    select(h, condition, subtract(h, [zero; 2], pair), pair)
}

fn weight_of_high(h: &Halves) -> f64 {
    (1u64 << h.width) as f64
}

/// Both halves are exact in an `f64`, so only their sum is rounded.
fn to_float(h: &Halves, pair: Pair, to: Type) -> Value {
    let [mut low, high] = pair.map(|it| h.flat(it));
    if h.width == 32 && to.lane() != Type::F64 {
        // That sum must be exact if another rounding follows. One sticky bit stands for those it would lose.
        let mask = (1 << EXTRA_BITS) - 1;
        let sticky = h.and(h.or(low, h.add(h.and(low, mask), mask)), !mask);
        low = h.select(h.cmp(IntPredicate::Uge, high, 1 << (32 - EXTRA_BITS)), sticky, low);
    }
    let is_small = h.cmp(IntPredicate::Eq, high, 0);
    let [low, high] = [low, high].map(|it| h.cast(it, Type::F64, Sign::Unsigned));
    let sum = h.add(low, h.mul(high, weight_of_high(h)));
    h.cast(h.select(is_small, low, sum), to, Sign::Unsigned)
}

fn from_float(h: &Halves, double: Value, sign: Sign) -> Pair {
    if sign == Sign::Signed {
        let is_negative = h.fcmp(FloatPredicate::Olt, double, 0.0);
        let size = h.select(is_negative, h.apply(Operator::FNeg, &[double], h.ty(double)), double);
        return negated_if(h, h.column(is_negative), from_float(h, size, Sign::Unsigned));
    }
    let weight = h.value(weight_of_high(h), h.ty(double));
    let high = h.cast(h.div(double, weight, sign), h.lane(), sign);
    let low = h.cast(h.rem(double, weight, sign), h.lane(), sign);
    [low, high].map(|it| h.column(it))
}
