//! The values of a loop's induction variable.

use xopt_ir::prelude::*;

use crate::expr::{Expr, Exprs};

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
/// It takes precedence over [`Loop::bounds`](xopt_ir::Loop::bounds), which is all that most loops
/// need. One that leaves by a test in its body needs only `Loop` and `RegionFlow`.
pub trait CountedLoop {
    /// Its span, given an expression for each of its operands. Poison in a bound is undefined.
    fn span(&self, ir: &Ir, exprs: &mut Exprs, operands: &[Expr]) -> Span;
}
