//! The syntax and the verifier that named ops share.

use xopt_ir::prelude::*;

use super::row::{Formula, MEMOIZED_MAPS, Row, steps};
use crate::bodies::imply_body;
use crate::structured::{StructuredOp, element_of, is_array};
use crate::syntax::{Operands, parse_results, print_operands, print_results};
use crate::verify::verify_structured;

/// Reads `{attributes} ins(...) outs(...) -> results`, and builds the body.
pub(super) fn parse_rest(
    p: &mut Parser,
    op: &mut OpState,
    formula: Formula,
    count: usize,
) -> Result<Operands> {
    if p.eat("<") {
        p.attr_dict(op)?;
        p.expect(">")?;
    }
    p.attr_dict(op)?;
    let operands = Operands::parse(p)?;
    operands.add_to(p, op)?;
    p.attr_dict(op)?;
    parse_results(p, op)?;
    let elements = operands.elements();
    if elements.len() != count {
        let given = elements.len();
        return Err(p.error(format_args!("[parseNamedStructuredOpRegion] ods-gen generated region expects {count} args, got {given}")));
    }
    let cast = op.get("cast");
    p.implied_region(op, &elements, |ir, args| formula.build(ir, args, cast))?;
    Ok(operands)
}

pub(super) fn parse_named(p: &mut Parser, op: &mut OpState, row: &Row, name: OpName) -> Result {
    parse_rest(p, op, row.formula, row.operand_count())?;
    if row.is_memoized(name) && op.get(MEMOIZED_MAPS).is_none() {
        op.attr(
            MEMOIZED_MAPS,
            Vec::<AffineMap>::to_attr(row.maps(&[], &steps(|name| op.get(name)))),
        );
    }
    Ok(())
}

pub(super) fn print_named(op: Op, ir: &Ir, p: &mut Printer, formula: Formula) {
    imply_body(p, ir, op, |scratch, args| formula.build(scratch, args, ir.attr(op, "cast")));
    let [inputs, inits] = [0, 1].map(|group| ir.operand_slice(op, ir.operand_group(op, group)));
    p.attr_dict(op, &[MEMOIZED_MAPS, "indexing_maps", "kind"]);
    print_operands(p, &inputs, &inits);
    print_results(p, op);
}

pub(super) fn verify_named(op: Op, ir: &Ir, row: &Row) -> Result {
    let rank = row.windows().len();
    for name in ["dilations", "strides"]
        .into_iter()
        .filter(|&name| ir.name(op).def().props.iter().any(|it| it.name == name))
    {
        let is_list =
            |list: Dense| list.ty().element() == Type::I64 && list.ty().dims() == [rank as i64];
        let is_valid = ir.attr(op, name).is_none_or(|it| it.as_dense().is_some_and(is_list));
        ensure!(
            ir,
            op,
            is_valid,
            "attribute '{name}' failed to satisfy constraint: 64-bit signless int elements attribute of shape [{rank}]"
        );
    }
    let types = ir.operand_types(op);
    let has_operands = types.len() == row.operand_count() && ir.operand_group(op, 1).len() == 1;
    ensure!(
        ir,
        op,
        has_operands,
        "expected op with {} inputs and 1 output",
        row.operand_count() - 1
    );
    if row.formula == Formula::Fill {
        let element = element_of(types[1]);
        ensure!(ir, op, !is_array(types[0]), "expected op with scalar input");
        ensure!(
            ir,
            op,
            types[0] == element,
            "expected fill value type ('{}') to match output element type ('{element}')",
            types[0]
        );
    }
    verify_structured(op, ir)?;
    let maps = StructuredOp::of(ir, op).map(|it| Vec::<AffineMap>::to_attr(it.maps));
    let is_current = ir.attr(op, MEMOIZED_MAPS).is_none_or(|stated| Some(stated) == maps);
    ensure!(ir, op, is_current, "has '{MEMOIZED_MAPS}' that are not its maps");
    Ok(())
}
