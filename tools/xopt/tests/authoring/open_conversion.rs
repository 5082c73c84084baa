//! What other crates can add to a conversion, and what it may leave.

use xopt::arith;
use xopt::prelude::*;

use crate::{assert_says, xopt};

dialect!(name = "open");

macro_rules! unary_ops {
    ($($op:ident = $name:literal;)*) => {$(
        #[op(name = $name, traits(Pure), format = "$input attr-dict `:` type($input) `to` type($result)")]
        struct $op {
            input: Operand<AnyType>,
            result: Output<AnyType>,
        }
    )*};
}

unary_ops! {
    Twice = "open.twice";
    Thrice = "open.thrice";
}

/// Widens `i8` to `i16`, except in ops that are marked to stay.
#[pass(name = "open-widen", consumes("open.twice"), produces("arith"), preference = 1)]
fn widen(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Conversion::of(&["open.twice"])
        .map_type(|ty| (ty == Type::I8).then_some(Type::I16))
        .legal_if(|ir, op| ir.attr(op, "stay").is_some())
        .cast_with(|ir, values, types| {
            Some(smallvec![arith::build(ir, Operator::Resize(Sign::Signed), values, types[0])?])
        })
        .rule(|_: Twice, ir, cx| {
            let [x] = cx.operands(ir);
            Ok(arith::AddI::build(ir, x, x))
        })
        .named("open-widen")
        .full(ir)
}

/// Comes first by name, but is not preferred.
#[pass(name = "open-other", consumes("open.twice"), produces("arith"))]
fn other(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Err(ir.error(root, "took the other route"))
}

#[conversion(name = "open-widen", consumes("open.thrice"))]
fn thrice(conversion: Conversion) -> Conversion {
    conversion.rule(|_: Thrice, ir, cx| {
        let [x] = cx.operands(ir);
        let three = arith::constant(ir, ir.ty(x), 3);
        Ok(arith::MulI::build(ir, x, three))
    })
}

#[test]
fn a_legal_op_stays_between_the_casts_that_a_hook_builds() {
    let text = "func.func @f(%x: i8) -> i8 {
      %0 = open.twice %x : i8 to i8
      %1 = open.twice %0 {stay} : i8 to i8
      return %1 : i8
    }";
    let (_, out, err) = xopt(&["--open-widen"], text);
    let wanted = [
        "%0 = arith.addi %arg0, %arg0 : i16",
        "%1 = arith.trunci %0 : i16 to i8",
        "%2 = open.twice %1 {stay}",
        "%3 = arith.extsi %2 : i8 to i16",
    ];
    assert_says(&(out + &err), &wanted);
}

#[test]
fn a_route_knows_of_attached_rules_and_follows_preferences() {
    for (op, lowered) in [("thrice", "arith.muli"), ("twice", "arith.addi")] {
        let text = format!(
            "func.func @f(%x: i32) -> i32 {{ %0 = open.{op} %x : i32 to i32 return %0 : i32 }}"
        );
        let (_, out, err) = xopt(&["--lower-to=arith,func"], &text);
        assert_says(&(out + &err), &[lowered]);
    }
}
