//! Simplifies an expression by writing it as a sum of multiples of terms that cannot be split.

use num_integer::Integer;
use xopt_ir::prelude::*;

use AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};

/// An expression of the same value with like terms gathered, in the order dimensions, symbols,
/// quotients and products, constant. It stays as it is if a coefficient would overflow, or the
/// result would pass the limits on size.
///
/// ```
/// use xopt_ir::AffineExpr;
///
/// let (i, j) = (AffineExpr::dim(0), AffineExpr::dim(1));
/// assert_eq!(xopt_affine::simplify((i + j + 1) * 2 - i), i + j * 2 + 2);
/// ```
pub fn simplify(expr: AffineExpr) -> AffineExpr {
    if is_tidy_sum(expr) {
        return expr;
    }
    Sum::of(expr).and_then(|sum| sum.to_expr()).unwrap_or(expr)
}

/// Where a term goes in a sum.
fn rank(term: AffineExpr) -> (u8, u32) {
    match term.kind() {
        AffineKind::Dim(dim) => (0, dim),
        AffineKind::Symbol(symbol) => (1, symbol),
        AffineKind::Binary(..) => (2, 0),
        AffineKind::Constant(_) => (3, 0),
    }
}

/// Whether an expression is linear and already simplified. Builds nothing.
pub(super) fn is_tidy_sum(mut expr: AffineExpr) -> bool {
    let mut above = (u8::MAX, 0);
    loop {
        let (rest, last) = expr.as_binary(Add).map_or((None, expr), |(a, b)| (Some(a), b));
        let rank = rank(last.with_constant(Mul).map_or(last, |(term, _)| term));
        if rank >= above || rank.0 == 2 {
            return false;
        }
        let Some(rest) = rest else { return true };
        (expr, above) = (rest, rank);
    }
}

/// `constant + coefficient * term + ...`, with no coefficient zero and the terms sorted by [`rank`].
#[derive(Clone, Default)]
pub(crate) struct Sum {
    pub(crate) terms: SmallVec<[(AffineExpr, i64); 4]>,
    pub(crate) constant: i64,
}

impl Sum {
    pub(crate) fn of(expr: AffineExpr) -> Option<Sum> {
        let mut sum = Sum::default();
        sum.add(expr, 1).map(|()| sum)
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(crate) fn to_expr(&self) -> Option<AffineExpr> {
        let mut sum = AffineExpr::constant(0);
        for &(term, coefficient) in &self.terms {
            sum = Some(sum + term * coefficient).filter(|it| it.is_within_limits())?;
        }
        Some(sum + self.constant).filter(|it| it.is_within_limits())
    }

    fn add(&mut self, expr: AffineExpr, factor: i64) -> Option<()> {
        match expr.kind() {
            AffineKind::Constant(value) => {
                self.constant = self.constant.checked_add(value.checked_mul(factor)?)?;
                Some(())
            }
            AffineKind::Binary(Add, lhs, rhs) => {
                self.add(lhs, factor).and_then(|()| self.add(rhs, factor))
            }
            AffineKind::Binary(op, lhs, rhs) => {
                self.add_sum(&Sum::combine(op, Sum::of(lhs)?, Sum::of(rhs)?)?, factor)
            }
            _ => self.add_term(expr, factor),
        }
    }

    fn add_sum(&mut self, other: &Sum, factor: i64) -> Option<()> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        other.terms.iter().try_for_each(|&(term, it)| self.add_term(term, it.checked_mul(factor)?))
    }

    fn add_term(&mut self, term: AffineExpr, coefficient: i64) -> Option<()> {
        let start = self.terms.partition_point(|it| rank(it.0) < rank(term));
        let end = self.terms.partition_point(|it| rank(it.0) <= rank(term));
        match (start..end).find(|&index| self.terms[index].0 == term) {
            Some(index) => match self.terms[index].1.checked_add(coefficient)? {
                0 => _ = self.terms.remove(index),
                total => self.terms[index].1 = total,
            },
            None if coefficient == 0 => {}
            None => self.terms.insert(end, (term, coefficient)),
        }
        Some(())
    }

    /// `expr`, whose operands are simplified, as one term. Its operator may have tidied it into a
    /// sum or a multiple, which is taken apart again.
    fn add_opaque(&mut self, expr: AffineExpr, factor: i64) -> Option<()> {
        match (expr.kind(), expr.with_constant(Mul)) {
            (AffineKind::Constant(_), _) => self.add(expr, factor),
            (AffineKind::Binary(Add, lhs, rhs), _) => {
                self.add_opaque(lhs, factor).and_then(|()| self.add_opaque(rhs, factor))
            }
            (_, Some((rest, multiple))) => self.add_opaque(rest, factor.checked_mul(multiple)?),
            _ => self.add_term(expr, factor),
        }
    }

    fn combine(op: AffineOp, lhs: Sum, rhs: Sum) -> Option<Sum> {
        let mut result = Sum::default();
        match (op, lhs.as_constant(), rhs.as_constant()) {
            (Mul, _, Some(factor)) => result.add_sum(&lhs, factor)?,
            (Mul, Some(factor), _) => result.add_sum(&rhs, factor)?,
            (Mod, _, Some(modulus @ 1..)) => {
                result.add_sum(&lhs, 1)?;
                result.add_sum(&lhs.divide(FloorDiv, modulus)?, -modulus)?;
            }
            (_, _, Some(divisor @ 1..)) => return lhs.divide(op, divisor),
            (Mul, _, _) => {
                let ((lhs, a), (rhs, b)) = (lhs.as_multiple()?, rhs.as_multiple()?);
                result.add_opaque(lhs * rhs, a.checked_mul(b)?)?;
            }
            (Mod, _, None) if lhs.congruent(rhs.to_expr()?)?.divide_exactly(&rhs).is_some() => {}
            (FloorDiv | CeilDiv, _, None) if let Some(quotient) = lhs.divide_exactly(&rhs) => {
                return Some(quotient);
            }
            _ => result.add_opaque(AffineExpr::binary(op, lhs.to_expr()?, rhs.to_expr()?), 1)?,
        }
        Some(result)
    }

    /// An expression and a constant whose product this is.
    fn as_multiple(&self) -> Option<(AffineExpr, i64)> {
        match (&self.terms[..], self.constant) {
            (&[only], 0) => Some(only),
            _ => Some((self.to_expr()?, 1)),
        }
    }

    /// A sum with the same remainder by `modulus`, in which each `e mod modulus` is just `e`.
    fn congruent(&self, modulus: AffineExpr) -> Option<Sum> {
        let mut sum = Sum { terms: SmallVec::new(), constant: self.constant };
        for &(term, coefficient) in &self.terms {
            let dividend = term.as_binary(Mod).filter(|it| it.1 == modulus).map(|it| it.0);
            sum.add_opaque(dividend.unwrap_or(term), coefficient)?;
        }
        Some(sum)
    }

    fn divide(mut self, op: AffineOp, divisor: i64) -> Option<Sum> {
        let numbers = self.terms.iter().map(|it| it.1).chain([self.constant]);
        let common =
            numbers.fold(divisor.unsigned_abs(), |gcd, it| gcd.gcd(&it.unsigned_abs())) as i64;
        self.terms.iter_mut().for_each(|term| term.1 /= common);
        self.constant /= common;
        if common == divisor {
            return Some(self);
        }
        let quotient = AffineExpr::binary(op, self.to_expr()?, (divisor / common).into());
        let mut result = Sum::default();
        result.add_opaque(quotient, 1).map(|()| result)
    }

    /// The quotient by a symbolic divisor that is a factor of every term.
    fn divide_exactly(&self, divisor: &Sum) -> Option<Sum> {
        let (&[(divisor, 1)], 0, 0) = (&divisor.terms[..], divisor.constant, self.constant) else {
            return None;
        };
        let mut quotient = Sum::default();
        for &(term, coefficient) in &self.terms {
            quotient.add_opaque(without_factor(term, divisor)?, coefficient)?;
        }
        Some(quotient)
    }
}

fn without_factor(product: AffineExpr, factor: AffineExpr) -> Option<AffineExpr> {
    if product == factor {
        return Some(1.into());
    }
    let (lhs, rhs) = product.as_binary(Mul)?;
    let from_left = || Some(without_factor(lhs, factor)? * rhs);
    without_factor(rhs, factor).map(|rest| lhs * rest).or_else(from_left)
}
