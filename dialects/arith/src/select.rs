//! `arith.select`.

use xopt_ir::prelude::*;

use crate::compare::bools_like;

/// One of two values, whole or lane by lane: `%m = arith.select %less, %a, %b : i32`.
///
/// Poison in the value that is not chosen does no harm.
#[op(
    name = "arith.select",
    traits(Pure, Elementwise, TypeAgnostic),
    same_type(true_value, false_value, result),
    parse = parse,
    print = print,
    verify = verify,
    computes = Operator::Select
)]
pub struct Select {
    condition: Operand<BoolLike>,
    true_value: Operand<AnyType>,
    false_value: Operand<AnyType>,
    result: Output<AnyType>,
}

fn parse(p: &mut Parser, op: &mut OpState) -> Result {
    let loc = p.loc();
    let names = p.values()?;
    if names.len() != 3 {
        return Err(p.error_at(loc, "expected 3 operands"));
    }
    p.attr_dict(op)?;
    let first = p.colon_type()?;
    let (condition, ty) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
    p.operands(op, &names[..1], condition)?;
    p.operands(op, &names[1..2], ty)?;
    p.operands(op.results(&[ty]), &names[2..], ty)
}

fn print(op: Select, ir: &Ir, p: &mut Printer) {
    let condition = op.condition(ir);
    p.text(" ").values(&[condition, op.true_value(ir), op.false_value(ir)]);
    p.attr_dict(op, &[]).text(" : ");
    if ir.ty(condition).is_shaped() {
        p.ty(ir.ty(condition)).text(", ");
    }
    p.ty(ir.ty(op.result(ir)));
}

fn verify(op: Select, ir: &Ir) -> Result {
    let (condition, ty) = (ir.ty(op.condition(ir)), ir.ty(op.result(ir)));
    if condition == Type::I1 {
        return Ok(());
    }
    ensure!(
        ir,
        op,
        condition.shape() == ty.shape(),
        "failed to verify that condition is signless i1 or has matching shape"
    );
    let wanted = bools_like(ty);
    ensure!(
        ir,
        op,
        condition == wanted,
        "expected condition type to have the same shape as the result type, expected '{wanted}', but got '{condition}'"
    );
    Ok(())
}
