//! Affine expressions, maps and sets.

use rustc_hash::FxHashMap;

use super::{Parser, TokenKind, ValueName, ValueNames, ascii};
use crate::{AffineExpr, AffineMap, AffineOp, Attr, AttrKind, IntegerSet, Result, limits};

/// The values that some affine expressions mention, as in `%i + symbol(%n)`.
#[derive(Default)]
pub struct AffineInputs<'a> {
    known: FxHashMap<(&'a [u8], u32), AffineExpr>,
    dims: ValueNames,
    symbols: ValueNames,
    /// Whether the inputs were declared by bare names, as in `(d0)[s0]`.
    declared: bool,
}

impl AffineInputs<'_> {
    /// The map from these inputs to `results`, and its operands: dimensions, then symbols.
    pub fn into_map(mut self, results: &[AffineExpr]) -> (AffineMap, ValueNames) {
        let map = AffineMap::new(self.dims.len(), self.symbols.len(), results);
        self.dims.extend(self.symbols);
        (map, self.dims)
    }
}

impl<'a> Parser<'a> {
    /// Reads affine expressions of values inside a pair of brackets: `[%i + 1, symbol(%n)]`.
    pub fn affine_subscripts(
        &mut self,
        open: &str,
        close: &str,
    ) -> Result<(AffineMap, ValueNames)> {
        let mut inputs = AffineInputs::default();
        let results = self.list_in(open, close, "in affine map", |p| p.affine_expr(&mut inputs))?;
        Ok(inputs.into_map(&results))
    }

    /// Reads an affine expression of values, and adds those that are new to `inputs`.
    pub fn affine_expr(&mut self, inputs: &mut AffineInputs<'a>) -> Result<AffineExpr> {
        let mut sum = self.affine_term(inputs, false)?;
        while self.at("+") || self.at("-") {
            let subtract = self.take() == b"-";
            let term = self.affine_term(inputs, true)?;
            sum = self.within_limits(if subtract { sum - term } else { sum + term })?;
        }
        Ok(sum)
    }

    fn within_limits(&self, expr: AffineExpr) -> Result<AffineExpr> {
        if expr.is_within_limits() {
            return Ok(expr);
        }
        let (depth, size) = (limits::NESTING, limits::AFFINE_SIZE);
        Err(self.missing(format_args!(
            "affine expression is past the limit of {depth} levels or {size} terms"
        )))
    }

    fn affine_term(
        &mut self,
        inputs: &mut AffineInputs<'a>,
        after_operator: bool,
    ) -> Result<AffineExpr> {
        let mut product = self.affine_operand(inputs, after_operator)?;
        loop {
            let start = self.token.start;
            let word = self.spelling();
            let op = match word {
                b"*" => AffineOp::Mul,
                b"floordiv" => AffineOp::FloorDiv,
                b"ceildiv" => AffineOp::CeilDiv,
                b"mod" => AffineOp::Mod,
                _ => return Ok(product),
            };
            self.advance();
            let rhs = self.affine_operand(inputs, true)?;
            if !(rhs.is_symbolic() || op == AffineOp::Mul && product.is_symbolic()) {
                let which = match op {
                    AffineOp::Mul => "at least one of the multiply operands".into(),
                    _ => format!("right operand of {}", ascii(word)),
                };
                let text = format!(
                    "non-affine expression: {which} has to be either a constant or symbolic"
                );
                return Err(self.fail_at(start, text));
            }
            product = self.within_limits(AffineExpr::binary(op, product, rhs))?;
        }
    }

    fn affine_operand(
        &mut self,
        inputs: &mut AffineInputs<'a>,
        after_operator: bool,
    ) -> Result<AffineExpr> {
        match (self.token.kind, self.spelling()) {
            (TokenKind::Percent, _) => self.affine_value(inputs, false),
            (TokenKind::Word, b"symbol") if !inputs.known.contains_key(&(&b"symbol"[..], 0)) => {
                self.advance();
                self.expect_in("(", "at start of SSA symbol")?;
                let symbol = self.affine_value(inputs, true)?;
                self.expect_in(")", "at end of SSA symbol").map(|()| symbol)
            }
            (TokenKind::Word, name) => {
                let known = inputs.known.get(&(name, 0)).copied();
                let known = known.ok_or_else(|| self.missing("use of undeclared identifier"))?;
                self.advance();
                Ok(known)
            }
            (TokenKind::Integer, _) => self.affine_constant(1),
            (_, b"(") => {
                self.advance();
                if self.at(")") {
                    return Err(self.fail("no expression inside parentheses"));
                }
                let inner = self.nested(|p| p.affine_expr(inputs))?;
                self.expect(")").map(|()| inner)
            }
            (_, b"-") => {
                self.advance();
                if self.token.kind == TokenKind::Integer {
                    return self.affine_constant(-1);
                }
                let negated = -self.nested(|p| p.affine_operand(inputs, after_operator))?;
                self.within_limits(negated)
            }
            _ if after_operator => Err(self.fail("missing right operand of binary operator")),
            (_, b"+" | b"*") => Err(self.fail("missing left operand of binary operator")),
            _ => Err(self.fail("expected affine expression")),
        }
    }

    fn affine_constant(&mut self, sign: i128) -> Result<AffineExpr> {
        let value = self.small_number().and_then(|it| i64::try_from(sign * i128::from(it)).ok());
        let value = value.ok_or_else(|| self.fail("constant too large for index"))?;
        self.advance();
        Ok(value.into())
    }

    fn affine_value(
        &mut self,
        inputs: &mut AffineInputs<'a>,
        is_symbol: bool,
    ) -> Result<AffineExpr> {
        if inputs.declared {
            return Err(self.missing("unexpected ssa identifier"));
        }
        let name: ValueName = self.value()?;
        Ok(*inputs.known.entry((self.name_text(name), name.number)).or_insert_with(|| {
            let names = if is_symbol { &mut inputs.symbols } else { &mut inputs.dims };
            names.push(name);
            if is_symbol {
                AffineExpr::symbol(names.len() - 1)
            } else {
                AffineExpr::dim(names.len() - 1)
            }
        }))
    }

    pub(super) fn affine_attribute(&mut self) -> Result<Attr> {
        let wants_map = self.take() == b"affine_map";
        let context = if wants_map { "in affine map" } else { "in integer set" };
        self.expect_in("<", context)?;
        let start = self.token.start;
        let attr = self.affine_map_or_set()?;
        if wants_map != matches!(attr.kind(), AttrKind::AffineMap(_)) {
            let (wanted, found) =
                if wants_map { ("AffineMap", "IntegerSet") } else { ("IntegerSet", "AffineMap") };
            return Err(self.fail_at(start, format_args!("expected {wanted}, but got {found}")));
        }
        self.expect_in(">", context).map(|()| attr)
    }

    /// Reads a bare map: `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Result<AffineMap> {
        match self.affine_map_or_set()?.kind() {
            AttrKind::AffineMap(map) => Ok(*map),
            _ => Err(self.fail("expected AffineMap, but got IntegerSet")),
        }
    }

    fn affine_map_or_set(&mut self) -> Result<Attr> {
        let mut inputs = AffineInputs { declared: true, ..AffineInputs::default() };
        let dims = self.declare(
            &mut inputs,
            ("(", ")"),
            "in dimensional identifier list",
            AffineExpr::dim,
        )?;
        let symbols = if self.at("[") {
            self.declare(&mut inputs, ("[", "]"), "in symbol list", AffineExpr::symbol)?
        } else {
            0
        };
        if self.eat("->") {
            let results =
                self.list_in("(", ")", "in affine map range", |p| p.affine_expr(&mut inputs))?;
            return Ok(AffineMap::new(dims, symbols, &results).into());
        }
        self.expect_in(":", "or '->'").map_err(|_| self.missing("expected '->' or ':'"))?;
        let mut all = self.list_in("(", ")", "in integer set constraint list", |p| {
            p.affine_constraint(&mut inputs)
        })?;
        if all.is_empty() {
            all.push((0.into(), true));
        }
        let (sides, equalities): (Vec<AffineExpr>, Vec<bool>) = all.into_iter().unzip();
        Ok(IntegerSet::new(AffineMap::new(dims, symbols, &sides), &equalities).into())
    }

    fn declare(
        &mut self,
        inputs: &mut AffineInputs<'a>,
        (open, close): (&str, &str),
        context: &str,
        input: fn(usize) -> AffineExpr,
    ) -> Result<usize> {
        let before = inputs.known.len();
        let declared = self.list_in(open, close, context, |p| {
            if p.token.kind != TokenKind::Word {
                return Err(p.missing("expected bare identifier"));
            }
            if inputs.known.insert((p.spelling(), 0), input(inputs.known.len() - before)).is_some()
            {
                return Err(
                    p.fail(format_args!("redefinition of identifier '{}'", ascii(p.spelling())))
                );
            }
            p.advance();
            Ok(())
        })?;
        Ok(declared.len())
    }

    fn affine_constraint(&mut self, inputs: &mut AffineInputs<'a>) -> Result<(AffineExpr, bool)> {
        let lhs = self.affine_expr(inputs)?;
        let Some(relation) = [">", "<", "="].into_iter().find(|it| self.eat(it) && self.eat("="))
        else {
            return Err(self.fail(
                "expected '== affine-expr' or '>= affine-expr' at end of affine constraint",
            ));
        };
        let rhs = self.affine_expr(inputs)?;
        Ok((
            self.within_limits(if relation == "<" { rhs - lhs } else { lhs - rhs })?,
            relation == "=",
        ))
    }
}
