//! `--convert-index-to-arith`

use xopt_arith as arith;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::*;

/// Replaces index ops by those of arith, taking `index` to have 64 bits.
#[pass(name = "convert-index-to-arith", consumes("index"), produces("arith"))]
fn convert_index_to_arith(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&["index"])
        .rule(|op: Constant, ir, _| Ok(arith::constant(ir, Type::INDEX, op.value(ir))))
        .rule(|op: BoolConstant, ir, _| Ok(arith::constant(ir, Type::I1, op.value(ir).into())))
        .rule(|op: SizeOf, ir, _| Ok(arith::constant(ir, Type::INDEX, ir.index_width(op).into())))
        .rule(|op: Cmp, ir, _| {
            Ok(arith::CmpI::build(ir, op.predicate(ir).into(), op.lhs(ir), op.rhs(ir)))
        })
        .rule_for(&[CastS::name(), CastU::name()], cast)
        .rename::<Add, arith::AddI>()
        .rename::<Sub, arith::SubI>()
        .rename::<Mul, arith::MulI>()
        .rename::<DivS, arith::DivSI>()
        .rename::<DivU, arith::DivUI>()
        .rename::<RemS, arith::RemSI>()
        .rename::<RemU, arith::RemUI>()
        .rename::<CeilDivS, arith::CeilDivSI>()
        .rename::<CeilDivU, arith::CeilDivUI>()
        .rename::<FloorDivS, arith::FloorDivSI>()
        .rename::<MaxS, arith::MaxSI>()
        .rename::<MaxU, arith::MaxUI>()
        .rename::<MinS, arith::MinSI>()
        .rename::<MinU, arith::MinUI>()
        .rename::<Shl, arith::ShLI>()
        .rename::<ShrS, arith::ShRSI>()
        .rename::<ShrU, arith::ShRUI>()
        .rename::<And, arith::AndI>()
        .rename::<Or, arith::OrI>()
        .rename::<XOr, arith::XOrI>()
        .full(ir)
}

/// arith has no `si32` or `ui32`, so those pass through `i32`.
fn cast(op: Op, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let signless = |ty: Type| ty.int_width().filter(|_| ty != Type::INDEX).map_or(ty, Type::int);
    let retype = |ir: &mut Ir, value: Value, ty: Type| match ir.ty(value) == ty {
        true => value,
        false => xopt_ir::UnrealizedCast::build(ir, &[value], &[ty]).into_value(ir),
    };
    let (input, to) = (ir.operand(op, 0), ir.ty(ir.result(op, 0)));
    let input = retype(ir, input, signless(ir.ty(input)));
    let output = match ir.is::<CastS>(op) {
        true => arith::IndexCast::build(ir, input, signless(to)).result(ir),
        false => arith::IndexCastUI::build(ir, input, signless(to)).result(ir),
    };
    Ok(retype(ir, output, to))
}
