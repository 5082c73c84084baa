//! What each kind of node computes from numbers.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::{BitOp, Expr, ExprKind, Exprs, MinMax};
use Sign::Unsigned;

/// The inverse of an odd number, modulo its width.
pub(crate) fn inverse(odd: &Int) -> Int {
    // Each of Newton's steps doubles the number of bits that are right.
    let mut guess = odd.clone();
    let two = Int::new(odd.width(), 2);
    while !guess.wrapping_mul(odd).is_one() {
        guess = guess.wrapping_mul(&two.wrapping_sub(&guess.wrapping_mul(odd)));
    }
    guess
}

/// `k!` as a power of two, given by its exponent, and an odd part modulo a width.
pub(crate) fn split_factorial(k: u32, width: u32) -> (u32, Int) {
    (1..=k).fold((0, Int::new(width, 1)), |(twos, odd), factor| {
        let zeros = factor.trailing_zeros();
        (twos + zeros, odd.wrapping_mul(&Int::new(width, (factor >> zeros).into())))
    })
}

fn choose(n: &Int, k: u32, width: u32) -> Int {
    let (twos, odd) = split_factorial(k, width);
    let n = n.resize(width + twos, Unsigned);
    let wide = |it| Int::new(width + twos, it);
    let factors = (0..k).map(|below| n.wrapping_sub(&wide(below.into())));
    let product = factors.fold(wide(1), |product, factor| product.wrapping_mul(&factor));
    product.shr(twos, Unsigned).resize(width, Unsigned).wrapping_mul(&inverse(&odd))
}

fn series(ratio: &Int, terms: &Int) -> Int {
    let one = Int::new(ratio.width(), 1);
    let mut sum = Int::new(ratio.width(), 0);
    let mut power = ratio.clone();
    let mut block = one.clone();
    for bit in 0..terms.width() - terms.leading_zeros() {
        if terms.shr(bit, Unsigned).trailing_zeros() == 0 {
            sum = sum.wrapping_mul(&power).wrapping_add(&block);
        }
        block = block.wrapping_mul(&power.wrapping_add(&one));
        power = power.wrapping_mul(&power);
    }
    sum
}

pub(super) fn shift_count(count: &Int, width: u32) -> u32 {
    count.to_u64().map_or(width, |count| count.min(width.into()) as u32)
}

/// `None` for a division by zero, and for a kind that is not a function of its operands.
pub(super) fn apply(kind: &ExprKind, operands: &[Int], width: u32) -> Option<Int> {
    let reduce = |f: &dyn Fn(&Int, &Int) -> Int| operands.iter().cloned().reduce(|a, b| f(&a, &b));
    Some(match (kind, operands) {
        (ExprKind::Constant(value), _) => value.clone(),
        (ExprKind::Truncate, [x]) => x.resize(width, Unsigned),
        (&ExprKind::Extend(sign), [x]) => x.resize(width, sign),
        (ExprKind::Add, _) => reduce(&Int::wrapping_add)?,
        (ExprKind::Mul, _) => reduce(&Int::wrapping_mul)?,
        (&ExprKind::Div(sign), [a, b]) => a.checked_div(b, sign, Quotient::Floor)?,
        (&ExprKind::Rem(sign), [a, b]) => {
            a.wrapping_sub(&a.checked_div(b, sign, Quotient::Floor)?.wrapping_mul(b))
        }
        (&ExprKind::MinMax(MinMax::Min(sign)), _) => reduce(&|a, b| a.min(b, sign))?,
        (&ExprKind::MinMax(MinMax::Max(sign)), _) => reduce(&|a, b| a.max(b, sign))?,
        (ExprKind::Compare(predicate), [a, b]) => predicate.holds(a, b).into(),
        (&ExprKind::Bits(op), [a, b]) => match op {
            BitOp::And => a.and(b),
            BitOp::Or => a.or(b),
            BitOp::Xor => a.xor(b),
            BitOp::Shl => a.shl(shift_count(b, width)),
            BitOp::Shr(sign) => a.shr(shift_count(b, width), sign),
        },
        (&ExprKind::Choose(k), [n]) => choose(n, k, width),
        (ExprKind::Series, [ratio, terms]) => series(ratio, terms),
        _ => return None,
    })
}

impl Exprs {
    /// The value of an expression, given those of its unknowns, parameters and recurrences. `None`
    /// stands for poison. Any division by zero is an error, even in an arm that is not chosen.
    pub fn evaluate(
        &self,
        expr: Expr,
        input: impl Fn(Expr) -> Option<Int>,
    ) -> Result<Option<Int>, Undefined> {
        let mut values: FxHashMap<Expr, Option<Int>> = FxHashMap::default();
        for node in self.post_order(expr) {
            let operands: SmallVec<[_; 3]> =
                self.operands(node).iter().map(|it| values[it].clone()).collect();
            let value = match (self.kind(node), &operands[..]) {
                (ExprKind::IndexWidth, _) => Some(Int::new(64, 64)),
                (ExprKind::Unknown(_) | ExprKind::Parameter(_) | ExprKind::Recurrence(_), _) => {
                    input(node)
                }
                (ExprKind::Select, [Some(holds), yes, no]) => {
                    if holds.is_zero() { no } else { yes }.clone()
                }
                (ExprKind::Div(_), [_, divisor]) if divisor.as_ref().is_none_or(Int::is_zero) => {
                    return Err(Undefined("division by zero"));
                }
                (kind, _) => Option::<SmallVec<[Int; 3]>>::from_iter(operands.iter().cloned())
                    .and_then(|operands| apply(kind, &operands, self.width(node))),
            };
            values.insert(node, value);
        }
        Ok(values.remove(&expr).flatten())
    }
}
