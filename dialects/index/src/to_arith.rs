//! `--convert-index-to-arith`

use xopt_arith as arith;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::*;

macro_rules! binary_rules {
    ($conversion:expr; $($from:ident => $to:ident),* $(,)?) => {
        $conversion$(.rule(|op: $from, ir, _| Ok(arith::$to::build(ir, op.lhs(ir), op.rhs(ir)))))*
    };
}

/// Replaces index ops by those of arith, taking `index` to have 64 bits.
#[pass(name = "convert-index-to-arith", consumes("index"), produces("arith"))]
fn convert_index_to_arith(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let conversion = Conversion::of(&["index"])
        .rule(|op: Constant, ir, _| Ok(arith::constant(ir, Type::INDEX, op.value(ir))))
        .rule(|op: BoolConstant, ir, _| Ok(arith::constant(ir, Type::I1, op.value(ir).into())))
        .rule(|_: SizeOf, ir, _| Ok(arith::constant(ir, Type::INDEX, 64)))
        .rule(|op: Cmp, ir, _| {
            Ok(arith::CmpI::build(ir, op.predicate(ir).into(), op.lhs(ir), op.rhs(ir)))
        })
        .rule_for(&[CastS::name(), CastU::name()], cast);
    binary_rules! {
        conversion;
        Add => AddI, Sub => SubI, Mul => MulI, DivS => DivSI, DivU => DivUI, RemS => RemSI,
        RemU => RemUI, CeilDivS => CeilDivSI, CeilDivU => CeilDivUI, FloorDivS => FloorDivSI,
        MaxS => MaxSI, MaxU => MaxUI, MinS => MinSI, MinU => MinUI, Shl => ShLI, ShrS => ShRSI,
        ShrU => ShRUI, And => AndI, Or => OrI, XOr => XOrI,
    }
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
