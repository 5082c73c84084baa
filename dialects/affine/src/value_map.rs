//! The syntax of a map and its operands, and tests of maps.

use xopt_ir::prelude::*;
use xopt_ir::{ValueMap, ValueNames};

/// Writes `#map(%d)[%s]`, where `attr` is the map or holds it.
pub(crate) fn print_applied(attr: impl Into<Attr>, inputs: &ValueMap, p: &mut Printer) {
    let (dims, symbols) = inputs.operands.split_at(inputs.map.dims());
    p.attr(attr.into()).text("(").values(dims).text(")");
    if !symbols.is_empty() {
        p.text("[").values(symbols).text("]");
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
