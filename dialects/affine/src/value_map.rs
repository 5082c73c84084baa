//! A map together with the values that it is applied to.

use xopt_ir::ValueNames;
use xopt_ir::prelude::*;

/// A map and its operands: a loop bound, the subscripts of an access, or a condition's sides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueMap {
    /// The function.
    pub map: AffineMap,
    /// A value for each dimension, then for each symbol.
    pub operands: Values,
}

impl ValueMap {
    /// `map(operands)`. Panics unless there is one operand for each input.
    #[track_caller]
    pub fn new(map: AffineMap, operands: &[Value]) -> ValueMap {
        assert_eq!(map.inputs(), operands.len(), "{map} takes one operand for each input");
        ValueMap { map, operands: operands.into() }
    }

    /// Each result, if `constant` knows every operand that it depends on.
    pub fn evaluate(&self, constant: impl Fn(Value) -> Option<i64>) -> Option<SmallVec<[i64; 4]>> {
        self.map.results().iter().map(|&expr| self.evaluate_one(expr, &constant)).collect()
    }

    pub(crate) fn evaluate_one(
        &self,
        expr: AffineExpr,
        constant: &impl Fn(Value) -> Option<i64>,
    ) -> Option<i64> {
        match expr.kind() {
            AffineKind::Constant(value) => Some(value),
            AffineKind::Binary(op, lhs, rhs) => {
                op.apply(self.evaluate_one(lhs, constant)?, self.evaluate_one(rhs, constant)?)
            }
            _ => constant(self.operand_of(expr)?),
        }
    }

    /// The value of an expression that is just a dimension or a symbol.
    pub fn operand_of(&self, expr: AffineExpr) -> Option<Value> {
        self.operands.get(input_position(self.map, expr)?).copied()
    }

    /// Writes `#map(%d)[%s]`.
    pub(crate) fn print(&self, attr: impl Into<Attr>, p: &mut Printer) {
        let (dims, symbols) = self.operands.split_at(self.map.dims());
        p.attr(attr.into()).text("(").values(dims).text(")");
        if !symbols.is_empty() {
            p.text("[").values(symbols).text("]");
        }
    }
}

/// A constant.
impl From<i64> for ValueMap {
    fn from(value: i64) -> ValueMap {
        ValueMap::new(AffineMap::constant(value), &[])
    }
}

/// A symbol.
impl From<Value> for ValueMap {
    fn from(value: Value) -> ValueMap {
        ValueMap::new(one_symbol(), &[value])
    }
}

/// `()[s0] -> (s0)`
pub(crate) fn one_symbol() -> AffineMap {
    AffineMap::new(0, 1, &[AffineExpr::symbol(0)])
}

/// Which of a map's operands a dimension or a symbol stands for.
pub(crate) fn input_position(map: AffineMap, expr: AffineExpr) -> Option<usize> {
    match expr.kind() {
        AffineKind::Dim(dim) => Some(dim as usize),
        AffineKind::Symbol(symbol) => Some(map.dims() + symbol as usize),
        _ => None,
    }
}

/// Whether every subexpression of a map's results passes `test`.
pub(crate) fn all_parts(map: AffineMap, test: impl Fn(AffineKind) -> bool) -> bool {
    let mut holds = true;
    map.results().iter().for_each(|expr| expr.walk(&mut |part| holds &= test(part.kind())));
    holds
}

/// Whether a map has a value everywhere: it divides only by positive constants.
pub(crate) fn is_total(map: AffineMap) -> bool {
    all_parts(map, |kind| match kind {
        AffineKind::Binary(AffineOp::Add | AffineOp::Mul, ..) => true,
        AffineKind::Binary(_, _, divisor) => divisor.as_constant().is_some_and(|it| it > 0),
        _ => true,
    })
}

/// Reads `(%d)[%s]`, and gives the names and how many of them are dimensions.
pub(crate) fn parse_inputs(p: &mut Parser) -> Result<(ValueNames, usize)> {
    let mut names = p.value_list("(", ")")?;
    let dims = names.len();
    if p.at("[") {
        names.extend(p.value_list("[", "]")?);
    }
    Ok((names, dims))
}

/// Reads `(%d)[%s]` as the op's next operand field. They must suit `map`, which is part of a `noun`.
pub(crate) fn parse_inputs_of(
    p: &mut Parser,
    op: &mut OpState,
    map: AffineMap,
    noun: &str,
) -> Result {
    let loc = p.loc();
    let (names, dims) = parse_inputs(p)?;
    if dims != map.dims() || names.len() != map.inputs() {
        let kind = if dims == map.dims() { "symbol" } else { "dim" };
        let text = format!("{kind} operand count and {noun} {kind} count must match");
        return Err(p.error_at(loc, text));
    }
    p.operands(op, &names, Type::INDEX)
}

/// Reads an attribute that must be a `T`.
pub(crate) fn parse_attribute<T: Property>(p: &mut Parser) -> Result<T::Value<'static>> {
    let loc = p.loc();
    let attr = p.attr()?;
    T::from_attr(attr).ok_or_else(|| p.error_at(loc, "invalid kind of attribute specified"))
}
