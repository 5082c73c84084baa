//! Loops that step a counter of their own.

use xopt_ir::prelude::*;

use crate::expr::{Expr, Exprs, Extreme};

/// The values `from`, `from + step`, ... that are below `to`. They never wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// The first value.
    pub from: Expr,
    /// The bound, which is not included.
    pub to: Expr,
    /// The step. Unless it is positive or the span is empty, the program is undefined.
    pub step: Expr,
    /// How all three are read.
    pub sign: Sign,
}

impl Span {
    /// A span of these fields.
    pub fn new(from: Expr, to: Expr, step: Expr, sign: Sign) -> Span {
        Span { from, to, step, sign }
    }
}

/// A [`Loop`](xopt_ir::Loop) of one region that runs it, in order, for each value of a span. The
/// value is the region's first argument.
///
/// A loop that leaves by a test in its body needs only `Loop` and `RegionFlow`.
pub trait CountedLoop {
    /// Its span, given an expression for each of its operands. Poison in a bound is undefined.
    fn span(&self, ir: &Ir, exprs: &mut Exprs, operands: &[Expr]) -> Span;
}

#[interface]
impl CountedLoop for xopt_scf::For {
    fn span(&self, ir: &Ir, _: &mut Exprs, operands: &[Expr]) -> Span {
        Span { from: operands[0], to: operands[1], step: operands[2], sign: self.sign(ir) }
    }
}

#[interface]
impl CountedLoop for xopt_affine::For {
    fn span(&self, ir: &Ir, exprs: &mut Exprs, operands: &[Expr]) -> Span {
        let lower = self.lower_bound_map(ir);
        let sign = Sign::Signed;
        let from = exprs.of_map(lower, operands);
        let to = exprs.of_map(self.upper_bound_map(ir), &operands[lower.inputs()..]);
        Span {
            from: exprs.extreme(Extreme::Max(sign), &from),
            to: exprs.extreme(Extreme::Min(sign), &to),
            step: exprs.int(64, self.step(ir).into()),
            sign,
        }
    }
}

/// The size of the largest affine expression that is modelled.
const AFFINE_SIZE: usize = 256;

impl Exprs {
    /// Each result of a map, given expressions of width 64 for its inputs.
    pub fn of_map(&mut self, map: AffineMap, inputs: &[Expr]) -> Vec<Expr> {
        let (dims, symbols) = inputs.split_at(map.dims());
        let result = |&it: &AffineExpr| {
            if it.size() <= AFFINE_SIZE {
                self.of_affine(it, dims, symbols)
            } else {
                Expr::COULD_NOT_COMPUTE
            }
        };
        map.results().iter().map(result).collect()
    }

    fn of_affine(&mut self, expr: AffineExpr, dims: &[Expr], symbols: &[Expr]) -> Expr {
        let (op, [a, b]) = match expr.kind() {
            AffineKind::Dim(dim) => return dims[dim as usize],
            AffineKind::Symbol(symbol) => return symbols[symbol as usize],
            AffineKind::Constant(value) => return self.int(64, value.into()),
            AffineKind::Binary(op, a, b) => {
                (op, [a, b].map(|it| self.of_affine(it, dims, symbols)))
            }
        };
        match op {
            AffineOp::Add => self.add(&[a, b]),
            AffineOp::Mul => self.mul(&[a, b]),
            AffineOp::FloorDiv => self.div(a, b, Sign::Signed),
            AffineOp::Mod => self.rem(a, b, Sign::Signed),
            AffineOp::CeilDiv => self.rounded_up(a, b, Sign::Signed),
        }
    }

    /// `a / b`, rounded up.
    pub(super) fn rounded_up(&mut self, a: Expr, b: Expr, sign: Sign) -> Expr {
        let quotient = self.div(a, b, sign);
        let rest = self.rem(a, b, sign);
        let one = self.int_like(a, 1);
        let is_inexact = if self.positive(b, Sign::Signed).is_some() {
            // This form is affine.
            let raised = self.add(&[rest, b]);
            let raised = self.sub(raised, one);
            self.div(raised, b, Sign::Unsigned)
        } else {
            self.extreme(Extreme::Min(Sign::Unsigned), &[rest, one])
        };
        self.add(&[quotient, is_inexact])
    }
}
