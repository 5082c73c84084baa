//! `--convert-index-to-arith`

use xopt_arith as arith;
use xopt_ir::UnrealizedCast;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::*;

/// Replaces index ops by those of arith, taking `index` to have 64 bits.
#[pass(name = "convert-index-to-arith", consumes("index"), produces("arith"))]
fn convert_index_to_arith(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let computes = |op: &OpName| op.dialect_name() == "index" && op.def().computes.is_some();
    Conversion::of(&["index"])
        .rule(|op: Constant, ir, _| Ok(arith::constant(ir, Type::INDEX, op.value(ir))))
        .rule(|op: BoolConstant, ir, _| Ok(arith::constant(ir, Type::I1, op.value(ir).into())))
        .rule(|op: SizeOf, ir, _| Ok(arith::constant(ir, Type::INDEX, ir.index_width(op).into())))
        .rule_for(&Vec::from_iter(ir.dialects().ops().into_iter().filter(computes)), same_operator)
        .full(ir)
}

/// arith has no `si32` or `ui32`, so those pass through `i32`.
fn same_operator(op: Op, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let signless = |ty: Type| if ty.is_int() { ty.width().map_or(ty, Type::int) } else { ty };
    let retype = |ir: &mut Ir, value: Value, ty: Type| {
        if ir.ty(value) == ty {
            value
        } else {
            UnrealizedCast::build(ir, &[value], &[ty]).into_value(ir)
        }
    };
    let operator = ir.operator(op).ok_or("it has no operator")?;
    let ty = ir.ty(ir.result(op, 0));
    let mut operands = Values::from_iter(ir.operands(op));
    operands[0] = retype(ir, operands[0], signless(ir.ty(operands[0])));
    let result =
        arith::build(ir, operator, &operands, signless(ty)).ok_or("arith has no such op")?;
    Ok(retype(ir, result, ty))
}
