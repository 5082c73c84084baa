//! The constructors of casts, divisions, extremes, conditions and bit operators.

use xopt_arith::IntPredicate::{self, *};
use xopt_ir::prelude::*;

use super::{BitOp, Expr, Exprs, Extreme, Kind, List, at_most};
use Sign::{Signed, Unsigned};

impl Exprs {
    /// `x` truncated, or extended as `sign` says, to a width.
    pub fn resize(&mut self, x: Expr, width: u32, sign: Sign) -> Expr {
        if width == self.width(x) || x == Expr::COULD_NOT_COMPUTE {
            return x;
        }
        if let Some(&known) = self.casts.get(&(x, width, sign)) {
            return known;
        }
        let cast = if width < self.width(x) {
            self.truncate(x, width)
        } else {
            self.extend(x, width, sign)
        };
        self.casts.insert((x, width, sign), cast);
        cast
    }

    fn resize_operands(&mut self, x: Expr, width: u32, sign: Sign) -> Expr {
        let operands: List = self.list(x).iter().map(|&it| self.resize(it, width, sign)).collect();
        self.build(&self.kind(x).clone(), &operands, width)
    }

    fn truncate(&mut self, x: Expr, width: u32) -> Expr {
        match *self.kind(x) {
            Kind::Truncate => self.resize(self.operands(x)[0], width, Unsigned),
            Kind::Extend(sign) => self.resize(self.operands(x)[0], width, sign),
            Kind::Choose(k) => self.choose(self.operands(x)[0], k, width),
            Kind::Add | Kind::Mul | Kind::Recurrence(_) => self.resize_operands(x, width, Unsigned),
            _ => self.make(Kind::Truncate, &[x], width),
        }
    }

    fn extend(&mut self, x: Expr, width: u32, sign: Sign) -> Expr {
        let is_exact = self.no_wrap(x).holds(sign);
        match *self.kind(x) {
            Kind::Extend(inner) if inner == sign || inner == Unsigned => {
                self.resize(self.operands(x)[0], width, inner)
            }
            Kind::Add | Kind::Mul if is_exact => self.resize_operands(x, width, sign),
            Kind::Extreme(which) if which.sign() == sign => self.resize_operands(x, width, sign),
            Kind::Recurrence(_) if is_exact => {
                let wide = self.resize_operands(x, width, sign);
                self.assume_no_wrap(wide, sign);
                wide
            }
            _ => self.make(Kind::Extend(sign), &[x], width),
        }
    }

    /// The divisor, if it is a positive constant.
    pub(crate) fn positive(&self, divisor: Expr, sign: Sign) -> Option<Int> {
        let value = self.as_constant(divisor)?;
        (!value.is_zero() && (sign == Unsigned || !value.is_negative())).then(|| value.clone())
    }

    /// `a / b`, rounded down. If it is signed, `b` must be a positive constant.
    pub fn div(&mut self, a: Expr, b: Expr, sign: Sign) -> Expr {
        let Some(width) = self.common_width(&[a, b]) else { return Expr::COULD_NOT_COMPUTE };
        match self.positive(b, sign) {
            Some(divisor) if divisor.is_one() => a,
            None if sign == Signed => Expr::COULD_NOT_COMPUTE,
            _ if self.is_zero(a) => a,
            _ => self.make(Kind::Div(sign), &[a, b], width),
        }
    }

    /// What [`Exprs::div`] leaves.
    pub fn rem(&mut self, a: Expr, b: Expr, sign: Sign) -> Expr {
        let Some(width) = self.common_width(&[a, b]) else { return Expr::COULD_NOT_COMPUTE };
        let Some(divisor) = self.positive(b, sign) else {
            let quotient = self.div(a, b, sign);
            let multiple = self.mul(&[quotient, b]);
            return self.sub(a, multiple);
        };
        match divisor.count_ones() {
            1 if divisor.trailing_zeros() <= self.trailing_zeros(a) => self.int(width, 0),
            1 => self.make(Kind::Rem(Unsigned), &[a, b], width),
            _ => self.make(Kind::Rem(sign), &[a, b], width),
        }
    }

    /// Unsigned `a / b`, rounded up, with no overflow.
    pub(crate) fn ceil_div(&mut self, a: Expr, b: Expr) -> Expr {
        let one = self.int_like(a, 1);
        let any = self.extreme(Extreme::Min(Unsigned), &[a, one]);
        let lowered = self.sub(a, any);
        let quotient = self.div(lowered, b, Unsigned);
        self.add(&[quotient, any])
    }

    /// The least or the greatest of one or more expressions of one width.
    pub fn extreme(&mut self, which: Extreme, operands: &[Expr]) -> Expr {
        let Some(width) = self.common_width(operands) else { return Expr::COULD_NOT_COMPUTE };
        let kind = Kind::Extreme(which);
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
    pub fn compare(&mut self, predicate: IntPredicate, a: Expr, b: Expr) -> Expr {
        if self.common_width(&[a, b]).is_none() {
            return Expr::COULD_NOT_COMPUTE;
        }
        if let Some(holds) = self.order_by_range(predicate, a, b) {
            return self.constant(holds.into());
        }
        match predicate {
            Sgt | Sge | Ugt | Uge => self.make(Kind::Compare(predicate.swapped()), &[b, a], 1),
            Eq | Ne => {
                let difference = self.sub(a, b);
                if let Some(difference) = self.as_constant(difference) {
                    return self.constant((difference.is_zero() == (predicate == Eq)).into());
                }
                let mut sides = [a, b];
                self.sort(&mut sides);
                sides.reverse();
                self.make(Kind::Compare(predicate), &sides, 1)
            }
            _ => self.make(Kind::Compare(predicate), &[a, b], 1),
        }
    }

    /// `~x`
    pub fn not(&mut self, x: Expr) -> Expr {
        if let Kind::Compare(predicate) = *self.kind(x) {
            return self.compare(predicate.inverse(), self.operands(x)[0], self.operands(x)[1]);
        }
        let negated = self.neg(x);
        self.offset(negated, -1)
    }

    /// `yes` if a condition of width 1 is true, and else `no`.
    pub fn select(&mut self, condition: Expr, yes: Expr, no: Expr) -> Expr {
        let (Some(width), Some(_)) = (self.common_width(&[yes, no]), condition.computed()) else {
            return Expr::COULD_NOT_COMPUTE;
        };
        match (self.kind(condition), self.operands(condition)) {
            _ if yes == no => yes,
            (Kind::Constant(holds), _) => [yes, no][usize::from(holds.is_zero())],
            (&Kind::Compare(predicate), &[a, b]) if [a, b] == [yes, no] || [b, a] == [yes, no] => {
                match predicate {
                    Eq => no,
                    Ne => yes,
                    _ if a == yes => self.extreme(Extreme::Min(predicate.sign()), &[a, b]),
                    _ => self.extreme(Extreme::Max(predicate.sign()), &[a, b]),
                }
            }
            _ => self.make(Kind::Select, &[condition, yes, no], width),
        }
    }

    /// An operator on the bits of two expressions of one width.
    pub fn bits(&mut self, op: BitOp, a: Expr, b: Expr) -> Expr {
        let Some(width) = self.common_width(&[a, b]) else { return Expr::COULD_NOT_COMPUTE };
        if let Some(folded) = self.folded(&Kind::Bits(op), &[a, b], width) {
            return folded;
        }
        let mut sides = [a, b];
        if matches!(op, BitOp::And | BitOp::Or | BitOp::Xor) {
            self.sort(&mut sides);
            sides.reverse();
        }
        let [a, b] = sides;
        let one = Int::new(width, 1);
        let mask = self.as_constant(b).cloned();
        let count = mask.as_ref().map(|count| super::evaluate::shift_count(count, width));
        match (op, mask, count) {
            (BitOp::And | BitOp::Or, ..) if a == b => a,
            (BitOp::Xor, ..) if a == b => self.int(width, 0),
            (_, Some(mask), _) if mask.is_zero() => [a, b][usize::from(op == BitOp::And)],
            (BitOp::And, Some(mask), _) if mask.is_all_ones() => a,
            (BitOp::Or, Some(mask), _) if mask.is_all_ones() => b,
            (BitOp::Xor, Some(mask), _) if mask.is_all_ones() => self.not(a),
            (BitOp::And, Some(mask), _) if mask.wrapping_add(&one).count_ones() == 1 => {
                let modulus = self.constant(mask.wrapping_add(&one));
                self.rem(a, modulus, Unsigned)
            }
            (BitOp::Or | BitOp::Xor, Some(mask), _)
                if width - mask.leading_zeros() <= self.trailing_zeros(a) =>
            {
                self.add(&[a, b])
            }
            (BitOp::Shl, _, Some(count)) => {
                let factor = self.constant(one.shl(count));
                self.mul(&[a, factor])
            }
            (BitOp::Shr(sign), _, Some(count)) if count + u32::from(sign == Signed) < width => {
                let divisor = self.constant(one.shl(count));
                self.div(a, divisor, sign)
            }
            _ => self.make(Kind::Bits(op), &sides, width),
        }
    }

    /// The binomial coefficient of an unsigned `n` over `k`, modulo a width.
    pub fn choose(&mut self, n: Expr, k: u32, width: u32) -> Expr {
        match k {
            0 if n.computed().is_some() => self.int(width, 1),
            1 => self.resize(n, width, Unsigned),
            _ => self.make(Kind::Choose(k), &[n], width),
        }
    }

    /// `1 + ratio + ratio² + ...`, with an unsigned number of terms.
    pub fn series(&mut self, ratio: Expr, terms: Expr) -> Expr {
        let width = self.width(ratio);
        match self.as_constant(ratio) {
            Some(value) if value.is_one() => self.resize(terms, width, Unsigned),
            Some(value) if value.is_all_ones() => {
                let parity = self.resize(terms, 1, Unsigned);
                self.resize(parity, width, Unsigned)
            }
            _ => self.make(Kind::Series, &[ratio, terms], width),
        }
    }

    /// Whether an unsigned expression is greater than a number.
    pub(crate) fn exceeds(&mut self, x: Expr, number: usize) -> Expr {
        match Int::try_from_bigint(self.width(x), &number.into(), Unsigned) {
            Some(number) => {
                let number = self.constant(number);
                self.compare(at_most(Unsigned).inverse(), x, number)
            }
            None => self.int(1, 0),
        }
    }

    /// Two unsigned expressions, at the greater of their widths.
    pub(crate) fn widen(&mut self, a: Expr, b: Expr) -> [Expr; 2] {
        let width = self.width(a).max(self.width(b));
        [a, b].map(|it| self.resize(it, width, Unsigned))
    }
}
