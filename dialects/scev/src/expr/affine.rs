//! Affine maps as expressions.

use xopt_ir::prelude::*;

use super::{Expr, Exprs};
use crate::MinMax;

/// The size of the largest affine expression that is modelled.
const MAX_AFFINE_SIZE: usize = 256;

impl Exprs {
    /// Each result of a map, given expressions of width 64 for its inputs.
    pub fn of_map(&self, map: AffineMap, inputs: &[Expr]) -> Vec<Expr> {
        let (dims, symbols) = inputs.split_at(map.dims());
        let result = |&expr: &AffineExpr| {
            (expr.size() <= MAX_AFFINE_SIZE).then(|| self.of_affine(expr, dims, symbols)).into()
        };
        map.results().iter().map(result).collect()
    }

    fn of_affine(&self, expr: AffineExpr, dims: &[Expr], symbols: &[Expr]) -> Expr {
        let (op, sides) = match expr.kind() {
            AffineKind::Dim(dim) => return dims[dim as usize],
            AffineKind::Symbol(symbol) => return symbols[symbol as usize],
            AffineKind::Constant(value) => return self.int(64, value.into()),
            AffineKind::Binary(op, a, b) => (op, [a, b]),
        };
        let [a, b] = sides.map(|it| self.of_affine(it, dims, symbols));
        match op {
            AffineOp::Add => self.add(&[a, b]),
            AffineOp::Mul => self.mul(&[a, b]),
            AffineOp::FloorDiv => self.div(a, b, Sign::Signed),
            AffineOp::Mod => self.rem(a, b, Sign::Signed),
            AffineOp::CeilDiv => self.rounded_up(a, b, Sign::Signed),
        }
    }

    /// `a / b`, rounded up.
    pub(crate) fn rounded_up(&self, a: Expr, b: Expr, sign: Sign) -> Expr {
        let quotient = self.div(a, b, sign);
        let rest = self.rem(a, b, sign);
        let one = self.int_like(a, 1);
        let is_inexact = if self.positive(b, Sign::Signed).is_some() {
            // This form is affine.
            self.div(self.sub(self.add(&[rest, b]), one), b, Sign::Unsigned)
        } else {
            self.min_max(MinMax::Min(Sign::Unsigned), &[rest, one])
        };
        self.add(&[quotient, is_inexact])
    }
}
