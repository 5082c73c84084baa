//! Closed forms for a step that one rule covers: what `x` is after `n` iterations of `x = f(x)`.
//!
//! | `f(x)` | After `n > 0` iterations |
//! |---|---|
//! | `x + t(i)` | `x` plus the sum of `t` |
//! | `a * x + b` | `x + (f(x) - x) * series(a, n)` |
//! | `max(x, t(i))`, for a monotone `t` | The greatest of `x` and the two ends of `t` |
//! | `x >> k`, `x ^ k`, `(x + k) % m` | One shift, perhaps one flip, one remainder |
//!
//! Invariant: each is exact modulo the width, and is poison only where the loop's value is.

use xopt_ir::prelude::*;

use super::sums::{Iterations, Segment};
use crate::expr::{BitOp, Expr, ExprKind, List, MinMax};

use Sign::Unsigned;

impl Iterations<'_> {
    /// What `x` is after a segment, in each iteration of which it becomes `next`.
    pub(super) fn advance_evenly(&self, next: Expr, segment: Segment) -> Option<Expr> {
        let exprs = self.exprs;
        let Segment { x, start, from, to } = segment;
        let length = exprs.sub(to, from);
        let last = exprs.offset(to, -1);
        let runs = exprs.exceeds(length, 0);
        let others: List = exprs.operands(next).iter().copied().filter(|&it| it != x).collect();
        let is_direct = others.len() + 1 == exprs.operands(next).len();
        let after = match (exprs.linear_in(next, x), exprs.kind(next), &others[..]) {
            (Some([factor, rest]), ..) => match exprs.as_constant(factor) {
                Some(factor) if factor.is_zero() => self.at(rest, last),
                Some(factor) if factor.is_one() => {
                    return Some(exprs.add(&[start, self.sum(rest, from, length)?]));
                }
                _ if self.is_fixed(factor) && self.is_fixed(rest) => {
                    // Each change is `factor` times the one before.
                    let change = exprs.sub(exprs.replace(next, x, start), start);
                    exprs.add(&[start, exprs.mul(&[change, exprs.series(factor, length)])])
                }
                Some(_) if self.is_affine(rest) => self.scale_and_add(factor, rest, segment)?,
                _ => return None,
            },
            (None, ExprKind::Rem(Unsigned), &[inner, by]) => {
                self.wrap_around(next, inner, by, segment)?
            }
            (None, &ExprKind::MinMax(which), _) if is_direct => {
                let mut candidates: List = smallvec![start];
                for &term in &others {
                    if !self.is_monotone(term, which.sign()) {
                        return None;
                    }
                    candidates.extend([self.at(term, from), self.at(term, last)]);
                }
                exprs.min_max(which, &candidates)
            }
            (None, _, &[other]) if is_direct && self.is_fixed(other) => {
                self.repeat(next, start, other, length)?
            }
            _ => return None,
        };
        Some(exprs.select(runs, after, start))
    }

    /// `x` after one or more iterations of `x * factor + term`, where the term is affine.
    fn scale_and_add(&self, factor: Expr, term: Expr, segment: Segment) -> Option<Expr> {
        let exprs = self.exprs;
        let Segment { start, from, to, .. } = segment;
        let length = exprs.sub(to, from);
        let added = self.at(term, from);
        let sum = self.sum_of_series(factor, length)?;
        let second = exprs.add(&[exprs.mul(&[factor, start]), added]);
        let changes = exprs.mul(&[exprs.sub(second, start), exprs.series(factor, length)]);
        let after = exprs.add(&[start, changes, exprs.mul(&[exprs.operands(term)[1], sum])]);
        // One iteration does not read the slope, which may be poison.
        Some(exprs.select(exprs.exceeds(length, 1), after, second))
    }

    /// `x` after one or more iterations of `next`, the remainder of `inner` by a constant.
    fn wrap_around(&self, next: Expr, inner: Expr, by: Expr, segment: Segment) -> Option<Expr> {
        let exprs = self.exprs;
        let width = exprs.width(by);
        let modulus = exprs.as_number(by, Unsigned)?;
        let [factor, rest] = exprs.linear_in(inner, segment.x)?;
        if modulus.count_ones() == 1 {
            // The low bits of sums and products depend on no others.
            return Some(exprs.rem(self.advance_evenly(inner, segment)?, by, Unsigned));
        }
        // Once `x` is below the modulus, not even a whole round of steps can wrap.
        let round = (exprs.as_number(rest, Unsigned)? + 1).checked_mul(modulus)?;
        if !exprs.as_constant(factor)?.is_one() || !(1..1 << width).contains(&round) {
            return None;
        }
        let second = exprs.replace(next, segment.x, segment.start);
        let [further, period] =
            exprs.widen(exprs.offset(exprs.sub(segment.to, segment.from), -1), by);
        let steps = exprs.resize(exprs.rem(further, period, Unsigned), width, Unsigned);
        Some(exprs.rem(exprs.add(&[second, exprs.mul(&[steps, rest])]), by, Unsigned))
    }

    /// `start` after the operator of `next` has combined it with an invariant one or more times.
    fn repeat(&self, next: Expr, start: Expr, other: Expr, times: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        let width = exprs.width(start);
        let (shift, amount) = match *exprs.kind(next) {
            ExprKind::Bits(op @ (BitOp::And | BitOp::Or)) => {
                return Some(exprs.bits(op, start, other));
            }
            ExprKind::Bits(BitOp::Xor) => {
                let is_odd = exprs.resize(times, 1, Unsigned);
                return Some(exprs.select(is_odd, exprs.bits(BitOp::Xor, start, other), start));
            }
            _ if exprs.operands(next)[0] == other => return None,
            ExprKind::Rem(sign) => return Some(exprs.rem(start, other, sign)),
            ExprKind::Bits(shift) => (shift, other),
            ExprKind::Div(sign) => {
                (BitOp::Shr(sign), exprs.int(width, exprs.as_power_of_two(other)?.into()))
            }
            _ => return None,
        };
        // A shift by the width is as good as any longer one.
        let wide = width.max(exprs.width(times)).max(32);
        let limit = exprs.int(wide, width.into());
        let capped =
            |it| exprs.min_max(MinMax::Min(Unsigned), &[exprs.resize(it, wide, Unsigned), limit]);
        let total = capped(exprs.mul(&[capped(times), capped(amount)]));
        Some(exprs.bits(shift, start, exprs.resize(total, width, Unsigned)))
    }
}
