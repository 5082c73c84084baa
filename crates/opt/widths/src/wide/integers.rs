//! Arithmetic on pairs of halves.

use xopt_arith::{AddUIExtended, MulUIExtended};
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;

use super::halves::{Halves, Pair};
use crate::narrow::as_unsigned;
use Operator::{Add, And, Compare, Max, Min, Mul, Or, Select, Shl, Shr, Sub, Xor};

pub(super) fn has_rule(operator: Operator) -> bool {
    matches!(
        operator,
        Add | Sub | Mul | And | Or | Xor | Shl | Shr(_) | Min(_) | Max(_) | Compare(_) | Select
    )
}

pub(super) fn emulate(h: &Halves, operator: Operator, operands: &[Value]) -> Value {
    if let [condition, yes, no] = *operands {
        let [yes, no] = [yes, no].map(|it| h.split(it));
        return h.join(&select(h, h.column(condition), yes, no));
    }
    let a = h.split(operands[0]);
    if let Shl | Shr(_) = operator {
        return h.join(&shift(h, operator, a, h.half(operands[1], 0)));
    }
    let b = h.split(operands[1]);
    let signed_or_not =
        |sign, signed| if sign == Sign::Signed { signed } else { as_unsigned(signed) };
    h.join(&match operator {
        Add => add(h, a, b),
        Sub => subtract(h, a, b),
        Mul => multiply(h, a, b),
        Min(sign) => select(h, compare(h, signed_or_not(sign, IntPredicate::Slt), a, b), a, b),
        Max(sign) => select(h, compare(h, signed_or_not(sign, IntPredicate::Sgt), a, b), a, b),
        Compare(predicate) => return h.flat(compare(h, predicate, a, b)),
        _ => [0, 1].map(|it| h.apply(operator, &[a[it], b[it]], h.ty(a[0]))),
    })
}

pub(super) fn select(h: &Halves, condition: Value, yes: Pair, no: Pair) -> Pair {
    [0, 1].map(|it| h.select(condition, yes[it], no[it]))
}

fn add(h: &Halves, a: Pair, b: Pair) -> Pair {
    let low = h.with_ir(|ir| {
        AddUIExtended::build(ir, a[0], b[0], ir.ty(a[0]).with_element(Type::I1)).into_values(ir)
    });
    let carry = h.cast(low[1], h.lane(), Sign::Unsigned);
    [low[0], h.add(h.add(carry, a[1]), b[1])]
}

pub(super) fn subtract(h: &Halves, a: Pair, b: Pair) -> Pair {
    let low = h.sub(a[0], b[0]);
    let borrow = h.cast(h.cmp(IntPredicate::Ult, a[0], b[0]), h.lane(), Sign::Unsigned);
    [low, h.sub(h.sub(a[1], borrow), b[1])]
}

fn multiply(h: &Halves, a: Pair, b: Pair) -> Pair {
    let low = h.with_ir(|ir| MulUIExtended::build(ir, a[0], b[0]).into_values(ir));
    let crossed = [h.mul(a[0], b[1]), h.mul(a[1], b[0])];
    [low[0], h.add(h.add(low[1], crossed[0]), crossed[1])]
}

fn compare(h: &Halves, predicate: IntPredicate, a: Pair, b: Pair) -> Value {
    let low = h.cmp(as_unsigned(predicate), a[0], b[0]);
    let high = h.cmp(predicate, a[1], b[1]);
    match predicate {
        IntPredicate::Eq => h.and(low, high),
        IntPredicate::Ne => h.or(low, high),
        _ => h.select(h.cmp(IntPredicate::Eq, a[1], b[1]), low, high),
    }
}

/// No half is shifted by its whole width, which would give poison: the bits that cross take two steps.
fn shift(h: &Halves, operator: Operator, [low, high]: Pair, amount: Value) -> Pair {
    let last = h.value(i64::from(h.width) - 1, h.ty(low));
    let is_far = h.cmp(IntPredicate::Ugt, amount, last);
    let near = h.and(amount, last);
    let back = h.sub(last, near);
    let Shr(sign) = operator else {
        let moved = h.shl(low, near);
        let crossing = h.shr(h.shr(low, 1, Sign::Unsigned), back, Sign::Unsigned);
        return [
            h.select(is_far, 0, moved),
            h.select(is_far, moved, h.or(h.shl(high, near), crossing)),
        ];
    };
    let moved = h.shr(high, near, sign);
    let crossing = h.shl(h.shl(high, 1), back);
    let fill = if sign == Sign::Signed { h.shr(high, last, sign) } else { h.value(0, h.ty(low)) };
    [
        h.select(is_far, moved, h.or(h.shr(low, near, Sign::Unsigned), crossing)),
        h.select(is_far, fill, moved),
    ]
}
