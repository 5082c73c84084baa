//! Affine expressions, maps and sets.

use super::Printer;
use crate::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet, Value};

/// The values that stand for dimensions and for symbols, if any do.
type Inputs<'v> = Option<(&'v [Value], &'v [Value])>;

impl Printer<'_> {
    /// Writes the results of a map with its operands in them: `%i + 1, symbol(%n)`.
    pub fn affine_subscripts(&mut self, map: AffineMap, operands: &[Value]) -> &mut Self {
        let (dims, symbols) = operands.split_at(map.dims());
        self.separated(map.results(), |p, &expr| _ = p.affine_expr(expr, dims, symbols))
    }

    /// Writes an expression with values for its dimensions and symbols.
    pub fn affine_expr(
        &mut self,
        expr: AffineExpr,
        dims: &[Value],
        symbols: &[Value],
    ) -> &mut Self {
        self.loose(expr, Some((dims, symbols)))
    }

    pub(super) fn bare_affine_expr(&mut self, expr: AffineExpr) -> &mut Self {
        self.loose(expr, None)
    }

    pub(super) fn affine_map(&mut self, map: AffineMap) -> &mut Self {
        self.declarations(map)
            .text(" -> (")
            .separated(map.results(), |p, &expr| _ = p.loose(expr, None))
            .text(")")
    }

    pub(super) fn integer_set(&mut self, set: IntegerSet) -> &mut Self {
        self.declarations(set.expressions()).text(" : (").separated(
            set.constraints(),
            |p, (expr, is_equality)| {
                p.loose(expr, None).text(if is_equality { " == 0" } else { " >= 0" });
            },
        );
        self.text(")")
    }

    fn declarations(&mut self, map: AffineMap) -> &mut Self {
        self.text("(")
            .separated(0..map.dims(), |p, dim| _ = p.text("d").integer(dim as i64))
            .text(")");
        if map.symbols() > 0 {
            self.text("[")
                .separated(0..map.symbols(), |p, symbol| _ = p.text("s").integer(symbol as i64))
                .text("]");
        }
        self
    }

    /// Writes an operand of an operator that binds tightly.
    fn tight(&mut self, expr: AffineExpr, inputs: Inputs<'_>) -> &mut Self {
        match expr.kind() {
            AffineKind::Binary(..) => self.text("(").loose(expr, inputs).text(")"),
            _ => self.loose(expr, inputs),
        }
    }

    fn loose(&mut self, expr: AffineExpr, inputs: Inputs<'_>) -> &mut Self {
        let (op, lhs, rhs) = match (expr.kind(), inputs) {
            // MLIR reads the magnitude first, and this one's is too large.
            (AffineKind::Constant(i64::MIN), _) => return self.text("(-9223372036854775807 - 1)"),
            (AffineKind::Constant(value), _) => return self.integer(value),
            (AffineKind::Dim(index), None) => return self.text("d").integer(index.into()),
            (AffineKind::Symbol(index), None) => return self.text("s").integer(index.into()),
            (AffineKind::Dim(index), Some((dims, _))) => return self.value(dims[index as usize]),
            (AffineKind::Symbol(index), Some((_, symbols))) => {
                return self.text("symbol(").value(symbols[index as usize]).text(")");
            }
            (AffineKind::Binary(op, lhs, rhs), _) => (op, lhs, rhs),
        };
        let operator = match op {
            AffineOp::Add => return self.loose(lhs, inputs).addend(rhs, inputs),
            AffineOp::Mul if rhs.as_constant() == Some(-1) => {
                return self.text("-").tight(lhs, inputs);
            }
            AffineOp::Mul => " * ",
            AffineOp::FloorDiv => " floordiv ",
            AffineOp::CeilDiv => " ceildiv ",
            AffineOp::Mod => " mod ",
        };
        self.tight(lhs, inputs).text(operator).tight(rhs, inputs)
    }

    /// Writes `+ term`, or a subtraction if the term is negated.
    fn addend(&mut self, term: AffineExpr, inputs: Inputs<'_>) -> &mut Self {
        let magnitude =
            |expr: AffineExpr| expr.as_constant().filter(|&value| value < 0)?.checked_neg();
        match term
            .as_binary(AffineOp::Mul)
            .and_then(|(rest, factor)| Some((rest, magnitude(factor)?)))
        {
            Some((rest, 1)) if rest.as_binary(AffineOp::Add).is_none() => {
                self.text(" - ").loose(rest, inputs)
            }
            Some((rest, 1)) => self.text(" - ").tight(rest, inputs),
            Some((rest, factor)) => {
                self.text(" - ").tight(rest, inputs).text(" * ").integer(factor)
            }
            None if let Some(value) = magnitude(term) => self.text(" - ").integer(value),
            None => self.text(" + ").loose(term, inputs),
        }
    }
}
