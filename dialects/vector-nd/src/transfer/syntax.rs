//! The text of transfers, which leaves out a map of the last dimensions and flags that are all false.

use xopt_ir::prelude::*;

use super::{TransferRead, TransferWrite, mask_type};
use crate::shapes::result_dims;

/// `%base[%i, %j]`, and what follows up to the types.
struct Written {
    loc: Loc,
    base: ValueName,
    indices: ValueNames,
    padding: Option<ValueName>,
    mask: Option<ValueName>,
    attrs: Attr,
}

impl Written {
    fn parse(p: &mut Parser, has_padding: bool) -> Result<Written> {
        let base = p.value()?;
        let indices = p.value_list("[", "]")?;
        let mut padding = None;
        if has_padding {
            p.expect(",")?;
            padding = Some(p.value()?);
        }
        let mask = if p.eat(",") { Some(p.value()?) } else { None };
        let attrs = if p.at("{") { p.attr()? } else { Attr::dictionary([]) };
        Ok(Written { loc: p.loc(), base, indices, padding, mask, attrs })
    }

    fn two_types(&self, p: &mut Parser) -> Result<[Type; 2]> {
        let types = p.colon_types()?;
        types[..].try_into().map_err(|_| p.error_at(self.loc, "requires two types"))
    }

    fn resolve(self, p: &mut Parser, op: &mut OpState, base: Type, vector: Type) -> Result {
        let fail = |p: &Parser, text: &str| Err(p.error_at(self.loc, text));
        if !vector.is_vector() {
            return fail(p, "requires vector type");
        }
        let Some(rank) = base.rank().filter(|_| !base.is_vector()) else {
            return fail(p, "requires memref or ranked tensor type");
        };
        let map = match self.attrs.get("permutation_map") {
            Some(map) => AffineMap::from_attr(map),
            None => {
                let used = vector.dims().len().checked_sub(base.element().dims().len());
                used.and_then(|used| last_dims(rank, used))
            }
        };
        let Some(map) = map else {
            return fail(
                p,
                "expected a custom permutation_map when rank(source) != rank(destination)",
            );
        };
        op.attr("permutation_map", map);
        op.attr("in_bounds", Vec::<bool>::to_attr(vec![false; map.results().len()]));
        for &(name, value) in self.attrs.as_dictionary().unwrap_or_default() {
            op.attr(name.as_bytes(), value);
        }
        p.operands(op, &[self.base], base)?;
        p.operands(op, &self.indices, Type::INDEX)?;
        if let Some(padding) = self.padding {
            p.operands(op, &[padding], base.element())?;
        }
        let Some(mask) = self.mask else { return p.operands(op, &[], Type::NONE) };
        if base.element().is_vector() {
            return fail(p, "does not support masks with vector element type");
        }
        if vector.dims().len() != map.results().len() {
            let text =
                "expected the same rank for the vector and the results of the permutation map";
            return fail(p, text);
        }
        p.operands(op, &[mask], mask_type(vector, &result_dims(map)))
    }
}

/// The map that picks the last `used` of some dimensions.
fn last_dims(rank: usize, used: usize) -> Option<AffineMap> {
    let results = Vec::from_iter((rank.checked_sub(used)?..rank).map(AffineExpr::dim));
    Some(AffineMap::new(rank, 0, &results))
}

pub(super) fn parse_read(p: &mut Parser, op: &mut OpState) -> Result {
    let written = Written::parse(p, true)?;
    let [base, vector] = written.two_types(p)?;
    written.resolve(p, op.results(&[vector]), base, vector)
}

pub(super) fn parse_write(p: &mut Parser, op: &mut OpState) -> Result {
    let value = p.value()?;
    p.expect(",")?;
    let written = Written::parse(p, false)?;
    let [vector, base] = written.two_types(p)?;
    p.operands(op, &[value], vector)?;
    if base.is_tensor() {
        op.results(&[base]);
    }
    written.resolve(p, op, base, vector)
}

fn print_rest(p: &mut Printer, op: Op, mask: Option<Value>, map: AffineMap, in_bounds: &[bool]) {
    if let Some(mask) = mask {
        p.text(", ").value(mask);
    }
    let mut implied = Vec::new();
    if last_dims(map.dims(), map.results().len()) == Some(map) {
        implied.push("permutation_map");
    }
    if !in_bounds.contains(&true) {
        implied.push("in_bounds");
    }
    p.attr_dict(op, &implied).text(" : ");
}

pub(super) fn print_read(op: TransferRead, ir: &Ir, p: &mut Printer) {
    p.text(" ").value(op.base(ir)).text("[").values(&op.indices(ir)).text("], ");
    p.value(op.padding(ir));
    print_rest(p, op.into(), op.mask(ir), op.permutation_map(ir), &op.in_bounds(ir));
    p.types_of(&[op.base(ir), op.result(ir)]);
}

pub(super) fn print_write(op: TransferWrite, ir: &Ir, p: &mut Printer) {
    let operands = [op.value(ir), op.base(ir)];
    p.text(" ").values(&operands).text("[").values(&op.indices(ir)).text("]");
    print_rest(p, op.into(), op.mask(ir), op.permutation_map(ir), &op.in_bounds(ir));
    p.types_of(&operands);
}
