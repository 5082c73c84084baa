//! The constructors of casts, divisions, minima, maxima, conditions and bit operators.

use Sign::{Signed, Unsigned};
use xopt_ir::IntPredicate::{self, *};
use xopt_ir::prelude::*;

use super::{BitOp, Expr, ExprKind, Exprs, List, MinMax};

impl Exprs {
    /// `x` truncated, or extended as `sign` says, to a width.
    pub fn resize(&self, x: Expr, width: u32, sign: Sign) -> Expr {
        if width == self.width(x) || x == Expr::COULD_NOT_COMPUTE {
            return x;
        }
        if let Some(&known) = self.casts.borrow().get(&(x, width, sign)) {
            return known;
        }
        let cast = if width < self.width(x) {
            self.truncate(x, width)
        } else {
            self.extend(x, width, sign)
        };
        self.casts.borrow_mut().insert((x, width, sign), cast);
        cast
    }

    pub(crate) fn resize_operands(&self, x: Expr, width: u32, sign: Sign) -> Expr {
        self.build(self.kind(x), &self.map_operands(x, |it| self.resize(it, width, sign)), width)
    }

    fn truncate(&self, x: Expr, width: u32) -> Expr {
        match *self.kind(x) {
            ExprKind::Truncate => self.resize(self.operands(x)[0], width, Unsigned),
            ExprKind::Extend(sign) => self.resize(self.operands(x)[0], width, sign),
            ExprKind::Choose(k) => self.choose(self.operands(x)[0], k, width),
            ExprKind::Add | ExprKind::Mul | ExprKind::Recurrence(_) => {
                self.resize_operands(x, width, Unsigned)
            }
            _ => self.make(ExprKind::Truncate, &[x], width),
        }
    }

    fn extend(&self, x: Expr, width: u32, sign: Sign) -> Expr {
        let is_exact = self.no_wrap(x).holds(sign);
        match *self.kind(x) {
            ExprKind::Extend(inner) if inner == sign || inner == Unsigned => {
                self.resize(self.operands(x)[0], width, inner)
            }
            ExprKind::Add | ExprKind::Mul if is_exact => self.resize_operands(x, width, sign),
            ExprKind::MinMax(which) if which.sign() == sign => self.resize_operands(x, width, sign),
            ExprKind::Recurrence(_) if is_exact => {
                let wide = self.resize_operands(x, width, sign);
                self.assume_no_wrap(wide, sign);
                wide
            }
            _ => self.make(ExprKind::Extend(sign), &[x], width),
        }
    }

    /// The divisor, if it is a positive constant.
    pub(crate) fn positive(&self, divisor: Expr, sign: Sign) -> Option<&Int> {
        self.as_constant(divisor)
            .filter(|it| !it.is_zero() && (sign == Unsigned || !it.is_negative()))
    }

    /// `a / b`, rounded down. If it is signed, `b` must be a positive constant.
    pub fn div(&self, a: Expr, b: Expr, sign: Sign) -> Expr {
        let Some(width) = self.common_width(&[a, b]) else { return Expr::COULD_NOT_COMPUTE };
        match self.positive(b, sign) {
            Some(divisor) if divisor.is_one() => a,
            None if sign == Signed => Expr::COULD_NOT_COMPUTE,
            _ if self.is_zero(a) => a,
            _ => self.make(ExprKind::Div(sign), &[a, b], width),
        }
    }

    /// What [`Exprs::div`] leaves.
    pub fn rem(&self, a: Expr, b: Expr, sign: Sign) -> Expr {
        let Some(width) = self.common_width(&[a, b]) else { return Expr::COULD_NOT_COMPUTE };
        let Some(divisor) = self.positive(b, sign) else {
            return self.sub(a, self.mul(&[self.div(a, b, sign), b]));
        };
        match divisor.count_ones() {
            1 if divisor.trailing_zeros() <= self.trailing_zeros(a) => self.int(width, 0),
            1 => self.make(ExprKind::Rem(Unsigned), &[a, b], width),
            _ => self.make(ExprKind::Rem(sign), &[a, b], width),
        }
    }

    /// Unsigned `a / b`, rounded up, with no overflow.
    pub(crate) fn ceil_div(&self, a: Expr, b: Expr) -> Expr {
        let any = self.min_max(MinMax::Min(Unsigned), &[a, self.int_like(a, 1)]);
        self.add(&[self.div(self.sub(a, any), b, Unsigned), any])
    }

    /// The least or the greatest of one or more expressions of one width.
    pub fn min_max(&self, which: MinMax, operands: &[Expr]) -> Expr {
        let Some(width) = self.common_width(operands) else { return Expr::COULD_NOT_COMPUTE };
        let kind = ExprKind::MinMax(which);
        let mut kept = List::new();
        let beats = |a, b| self.order_by_range(which.prefers(), a, b) == Some(true);
        for new in operands.iter().flat_map(|&it| self.parts(it, &kind)) {
            if !kept.iter().any(|&old| beats(old, new)) {
                kept.retain(|old| !beats(new, *old));
                kept.push(new);
            }
        }
        self.sort(&mut kept);
        if let [only] = kept[..] { only } else { self.make(kind, &kept, width) }
    }

    /// Whether `a` and `b` compare so, as an expression of width 1.
    pub fn compare(&self, predicate: IntPredicate, a: Expr, b: Expr) -> Expr {
        if self.common_width(&[a, b]).is_none() {
            return Expr::COULD_NOT_COMPUTE;
        }
        if let Some(holds) = self.order_by_range(predicate, a, b) {
            return self.constant(holds.into());
        }
        match predicate {
            Sgt | Sge | Ugt | Uge => self.make(ExprKind::Compare(predicate.swapped()), &[b, a], 1),
            Eq | Ne => {
                if let Some(difference) = self.as_constant(self.sub(a, b)) {
                    return self.constant((difference.is_zero() == (predicate == Eq)).into());
                }
                self.make(ExprKind::Compare(predicate), &self.simplest_last(a, b), 1)
            }
            _ => self.make(ExprKind::Compare(predicate), &[a, b], 1),
        }
    }

    fn simplest_last(&self, a: Expr, b: Expr) -> [Expr; 2] {
        let mut sides = [a, b];
        self.sort(&mut sides);
        [sides[1], sides[0]]
    }

    /// `~x`
    pub fn not(&self, x: Expr) -> Expr {
        if let ExprKind::Compare(predicate) = *self.kind(x) {
            return self.compare(predicate.inverse(), self.operands(x)[0], self.operands(x)[1]);
        }
        self.offset(self.neg(x), -1)
    }

    /// `yes` if a condition of width 1 is true, and else `no`.
    pub fn select(&self, condition: Expr, yes: Expr, no: Expr) -> Expr {
        let (Some(width), Some(_)) = (self.common_width(&[yes, no]), condition.computed()) else {
            return Expr::COULD_NOT_COMPUTE;
        };
        match (self.kind(condition), self.operands(condition)) {
            _ if yes == no => yes,
            (ExprKind::Constant(holds), _) => [yes, no][usize::from(holds.is_zero())],
            (&ExprKind::Compare(predicate), &[a, b])
                if [a, b] == [yes, no] || [b, a] == [yes, no] =>
            {
                match predicate {
                    Eq => no,
                    Ne => yes,
                    _ if a == yes => self.min_max(MinMax::Min(predicate.sign()), &[a, b]),
                    _ => self.min_max(MinMax::Max(predicate.sign()), &[a, b]),
                }
            }
            _ => self.make(ExprKind::Select, &[condition, yes, no], width),
        }
    }

    /// An operator on the bits of two expressions of one width.
    pub fn bits(&self, op: BitOp, a: Expr, b: Expr) -> Expr {
        let Some(width) = self.common_width(&[a, b]) else { return Expr::COULD_NOT_COMPUTE };
        if let Some(folded) = self.folded(&ExprKind::Bits(op), &[a, b], width) {
            return folded;
        }
        let is_shift = matches!(op, BitOp::Shl | BitOp::Shr(_));
        let [a, b] = if is_shift { [a, b] } else { self.simplest_last(a, b) };
        let one = Int::new(width, 1);
        let mask = self.as_constant(b);
        let count = mask.map(|count| super::evaluate::shift_count(count, width));
        match (op, mask, count) {
            (BitOp::And | BitOp::Or, ..) if a == b => a,
            (BitOp::Xor, ..) if a == b => self.int(width, 0),
            (_, Some(mask), _) if mask.is_zero() => [a, b][usize::from(op == BitOp::And)],
            (BitOp::And, Some(mask), _) if mask.is_all_ones() => a,
            (BitOp::Or, Some(mask), _) if mask.is_all_ones() => b,
            (BitOp::Xor, Some(mask), _) if mask.is_all_ones() => self.not(a),
            (BitOp::And, Some(mask), _) if mask.wrapping_add(&one).count_ones() == 1 => {
                self.rem(a, self.constant(mask.wrapping_add(&one)), Unsigned)
            }
            (BitOp::Or | BitOp::Xor, Some(mask), _)
                if width - mask.leading_zeros() <= self.trailing_zeros(a) =>
            {
                self.add(&[a, b])
            }
            (BitOp::Shl, _, Some(count)) => self.mul(&[a, self.constant(one.shl(count))]),
            (BitOp::Shr(sign), _, Some(count)) if count + u32::from(sign == Signed) < width => {
                self.div(a, self.constant(one.shl(count)), sign)
            }
            _ => self.make(ExprKind::Bits(op), &[a, b], width),
        }
    }

    /// The binomial coefficient of an unsigned `n` over `k`, modulo a width.
    pub fn choose(&self, n: Expr, k: u32, width: u32) -> Expr {
        match k {
            0 if n.computed().is_some() => self.int(width, 1),
            1 => self.resize(n, width, Unsigned),
            _ => self.make(ExprKind::Choose(k), &[n], width),
        }
    }

    /// `1 + ratio + ratio² + ...`, with an unsigned number of terms.
    pub fn series(&self, ratio: Expr, terms: Expr) -> Expr {
        let width = self.width(ratio);
        match self.as_constant(ratio) {
            Some(value) if value.is_one() => self.resize(terms, width, Unsigned),
            Some(value) if value.is_all_ones() => {
                self.resize(self.resize(terms, 1, Unsigned), width, Unsigned)
            }
            _ => self.make(ExprKind::Series, &[ratio, terms], width),
        }
    }

    /// Whether an unsigned expression is greater than a number.
    pub(crate) fn exceeds(&self, x: Expr, number: usize) -> Expr {
        match Int::try_from_bigint(self.width(x), &number.into(), Unsigned) {
            Some(number) => self.compare(Ugt, x, self.constant(number)),
            None => self.int(1, 0),
        }
    }

    /// Two unsigned expressions, at the greater of their widths.
    pub(crate) fn widen(&self, a: Expr, b: Expr) -> [Expr; 2] {
        let width = self.width(a).max(self.width(b));
        [a, b].map(|it| self.resize(it, width, Unsigned))
    }
}
