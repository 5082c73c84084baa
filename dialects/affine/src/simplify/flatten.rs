//! Simplifies an expression by writing it as a sum of multiples of terms that cannot be split.
//!
//! `e mod k` is `e - k * (e floordiv k)`, so `i mod 4 + i floordiv 4 * 4` flattens to `i`.

use std::cmp::Ordering;

use num_integer::Integer;
use xopt_ir::prelude::*;
use xopt_pass::LinearExpr;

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
    if is_simplified_sum(expr) {
        return expr;
    }
    let Some(sum) = flatten(expr) else { return expr };
    let mut terms = sum.terms().to_vec();
    if terms.iter().any(|it| is_product_of_inputs(it.0.0)) {
        terms.sort_by_key(|it| semi_affine_rank(it.0.0));
    }
    join(&terms, sum.constant).unwrap_or(expr)
}

fn position(input: AffineExpr) -> Option<u32> {
    match input.kind() {
        AffineKind::Dim(position) | AffineKind::Symbol(position) => Some(position),
        _ => None,
    }
}

/// Whether a term multiplies or divides one input by another.
fn is_product_of_inputs(term: AffineExpr) -> bool {
    matches!(term.kind(), AffineKind::Binary(_, lhs, rhs) if position(lhs).and(position(rhs)).is_some())
}

/// Where MLIR puts a term in a sum that has such products: by the number of its first input, be that a
/// dimension or a symbol, and then by what comes with that.
fn semi_affine_rank(term: AffineExpr) -> (u32, i64) {
    const AFTER_PRODUCTS: i64 = 1 << 32;
    match term.kind() {
        AffineKind::Dim(dim) => (dim, -1),
        AffineKind::Symbol(symbol) => (symbol, AFTER_PRODUCTS),
        AffineKind::Binary(_, lhs, rhs) => match (position(lhs), position(rhs)) {
            (Some(first), Some(second)) => (first, second.into()),
            (Some(_), None) if rhs.as_constant().is_some() => semi_affine_rank(lhs),
            _ => (u32::MAX, 0),
        },
        AffineKind::Constant(_) => (u32::MAX, 0),
    }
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
pub(super) fn is_simplified_sum(mut expr: AffineExpr) -> bool {
    let mut above = (u8::MAX, 0);
    loop {
        let (rest, last) = expr.as_binary(Add).map_or((None, expr), |(a, b)| (Some(a), b));
        let rank = rank(last.with_constant(Mul).map_or(last, |(term, _)| term));
        if rank >= above || rank.0 == 2 {
            return false;
        }
        let Some(rest) = rest else { return true };
        expr = rest;
        above = rank;
    }
}

/// A term that cannot be split, ordered by [`rank`]. Quotients and products stay as they come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Atom(pub(crate) AffineExpr);

impl PartialOrd for Atom {
    fn partial_cmp(&self, other: &Atom) -> Option<Ordering> {
        let order = rank(self.0).cmp(&rank(other.0));
        (order.is_ne() || self == other).then_some(order)
    }
}

type Sum = LinearExpr<Atom, i64>;

/// An expression as a sum, unless a coefficient overflows.
pub(crate) fn flatten(expr: AffineExpr) -> Option<Sum> {
    let mut sum = Sum::constant(0);
    add(&mut sum, expr)?;
    Some(sum)
}

fn add(sum: &mut Sum, expr: AffineExpr) -> Option<()> {
    match expr.kind() {
        AffineKind::Binary(Add, lhs, rhs) => add(sum, lhs).and_then(|()| add(sum, rhs)),
        AffineKind::Binary(op, lhs, rhs) => {
            sum.add_multiple(1, &combine(op, flatten(lhs)?, flatten(rhs)?)?)
        }
        _ => sum.add_multiple(1, &opaque(expr)?),
    }
}

/// `expr`, whose operands are simplified, as one term. Its operator may have made a sum or a multiple
/// of it, which is taken apart again.
fn opaque(expr: AffineExpr) -> Option<Sum> {
    match (expr.kind(), expr.with_constant(Mul)) {
        (AffineKind::Constant(value), _) => Some(Sum::constant(value)),
        (AffineKind::Binary(Add, lhs, rhs), _) => opaque(lhs)?.plus(1, &opaque(rhs)?),
        (_, Some((rest, multiple))) => opaque(rest)?.times(multiple),
        _ => Some(Sum::atom(Atom(expr))),
    }
}

fn to_expr(sum: &Sum) -> Option<AffineExpr> {
    join(sum.terms(), sum.constant)
}

fn join(terms: &[(Atom, i64)], constant: i64) -> Option<AffineExpr> {
    let mut expr = AffineExpr::constant(0);
    for &(Atom(term), coefficient) in terms {
        expr = Some(expr + term * coefficient).filter(|it| it.is_within_limits())?;
    }
    Some(expr + constant).filter(|it| it.is_within_limits())
}

/// A sum with each atom replaced.
fn map_atoms(sum: &Sum, new: impl Fn(AffineExpr) -> Option<AffineExpr>) -> Option<Sum> {
    let mut result = Sum::constant(sum.constant);
    for &(Atom(term), coefficient) in sum.terms() {
        result.add_multiple(coefficient, &opaque(new(term)?)?)?;
    }
    Some(result)
}

fn combine(op: AffineOp, lhs: Sum, rhs: Sum) -> Option<Sum> {
    match (op, lhs.as_constant(), rhs.as_constant()) {
        (Mul, _, Some(factor)) => lhs.times(factor),
        (Mul, Some(factor), _) => rhs.times(factor),
        (Mod, _, Some(modulus @ 1..)) => lhs.plus(-modulus, &divide(&lhs, FloorDiv, modulus)?),
        (_, _, Some(divisor @ 1..)) => divide(&lhs, op, divisor),
        (Mul, _, _) => {
            let [(lhs, a), (rhs, b)] = [as_multiple(&lhs)?, as_multiple(&rhs)?];
            opaque(lhs * rhs)?.times(a.checked_mul(b)?)
        }
        (Mod, _, None) if divide_exactly(&congruent(&lhs, to_expr(&rhs)?)?, &rhs).is_some() => {
            Some(Sum::constant(0))
        }
        (FloorDiv | CeilDiv, _, None) if let Some(quotient) = divide_exactly(&lhs, &rhs) => {
            Some(quotient)
        }
        _ => opaque(AffineExpr::binary(op, to_expr(&lhs)?, to_expr(&rhs)?)),
    }
}

/// An expression and a constant whose product is a sum.
fn as_multiple(sum: &Sum) -> Option<(AffineExpr, i64)> {
    match (sum.terms(), sum.constant) {
        (&[(Atom(only), times)], 0) => Some((only, times)),
        _ => Some((to_expr(sum)?, 1)),
    }
}

/// A sum with the same remainder by `modulus`, in which each `e mod modulus` is just `e`.
fn congruent(sum: &Sum, modulus: AffineExpr) -> Option<Sum> {
    map_atoms(sum, |term| {
        Some(term.as_binary(Mod).filter(|it| it.1 == modulus).map_or(term, |it| it.0))
    })
}

fn divide(sum: &Sum, op: AffineOp, divisor: i64) -> Option<Sum> {
    let common = divisor.gcd(&sum.content()).gcd(&sum.constant);
    let reduced = sum.divided_by(common);
    if common == divisor {
        return Some(reduced);
    }
    opaque(AffineExpr::binary(op, to_expr(&reduced)?, (divisor / common).into()))
}

/// The quotient by a symbolic divisor that is a factor of every term.
fn divide_exactly(sum: &Sum, divisor: &Sum) -> Option<Sum> {
    let (&[(Atom(divisor), 1)], 0, 0) = (divisor.terms(), divisor.constant, sum.constant) else {
        return None;
    };
    map_atoms(sum, |term| without_factor(term, divisor))
}

fn without_factor(product: AffineExpr, factor: AffineExpr) -> Option<AffineExpr> {
    if product == factor {
        return Some(1.into());
    }
    let (lhs, rhs) = product.as_binary(Mul)?;
    let from_left = || Some(without_factor(lhs, factor)? * rhs);
    without_factor(rhs, factor).map(|rest| lhs * rest).or_else(from_left)
}
