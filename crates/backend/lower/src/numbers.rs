//! The arithmetic that targets lack, in terms of what they have.

use xopt_arith::IntPredicate::{Eq, Ne, Slt, Ult};
use xopt_arith::{self as arith, Builder};
use xopt_ir::prelude::*;
use xopt_math as math;
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::{do_while, split};

use Sign::{Signed, Unsigned};

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    let divisions = [arith::CeilDivSI::name(), arith::CeilDivUI::name(), arith::FloorDivSI::name()];
    let products = [arith::MulSIExtended::name(), arith::MulUIExtended::name()];
    conversion
        .rule_for(&divisions, |op, ir, _| {
            Ok(arith::expand_division(ir, op).ok_or("it is on a tensor")?)
        })
        .rule(|_: arith::AddUIExtended, ir, cx| {
            let [x, y] = cx.operands(ir);
            let b = Builder::new(ir);
            let sum = b.add(x, y);
            Ok([sum, b.cmp(Ult, sum, x)])
        })
        .rule_for(&products, move |op, ir, cx| {
            if bounds == Bounds::Checked && width(ir.ty(ir.result(op, 0))) > 64 {
                return Err("the JIT has no integers twice as wide, and evaluates it".into());
            }
            let sign = if ir.is::<arith::MulSIExtended>(op) { Signed } else { Unsigned };
            let factors = cx.operands(ir);
            Ok(full_product(&Builder::new(ir), factors, sign))
        })
        .rule(|op: math::Rsqrt, ir, _| {
            let root = math::Sqrt::build(ir, op.operand(ir)).set_fastmath(ir, op.fastmath(ir));
            let root = root.result(ir);
            Ok(Builder::like(ir, op).div(1.0, root, Signed))
        })
        .rule(|op: math::ClampF, ir, cx| {
            let [x, min, max] = cx.operands(ir);
            let b = Builder::like(ir, op);
            Ok(b.max(b.min(x, max, Signed), min, Signed))
        })
        .rule(|op: math::Sincos, ir, _| {
            let sin = math::Sin::build(ir, op.operand(ir)).set_fastmath(ir, op.fastmath(ir));
            let cos = math::Cos::build(ir, op.operand(ir)).set_fastmath(ir, op.fastmath(ir));
            Ok([sin.result(ir), cos.result(ir)])
        })
        .rule(|op: math::FPowI, ir, _| Ok(float_power(ir, op.lhs(ir), op.rhs(ir))))
        .rule(|op: math::IPowI, ir, _| Ok(int_power(ir, op.lhs(ir), op.rhs(ir))))
}

fn width(ty: Type) -> u32 {
    ty.lane().width().expect("arithmetic is on numbers")
}

fn full_product(b: &Builder, factors: [Value; 2], sign: Sign) -> [Value; 2] {
    let ty = b.ty(factors[0]);
    let [x, y] = factors.map(|it| b.cast(it, Type::int(2 * width(ty)), sign));
    let product = b.mul(x, y);
    [product, b.shr(product, i64::from(width(ty)), Unsigned)].map(|it| b.cast(it, ty, sign))
}

/// A huge exponent rounds to an even float, so the sign is worked out apart.
fn float_power(ir: &mut Ir, base: Value, exponent: Value) -> Value {
    let ty = ir.ty(base);
    let wide = if width(ty) < 64 { Type::F64 } else { ty };
    let size = math::AbsF::build(ir, base).result(ir);
    let b = Builder::new(ir);
    let size = b.cast(size, wide, Signed);
    let whole = b.cast(exponent, Type::int(width(b.ty(exponent))), Signed);
    let rounded = b.cast(whole, wide, Signed);
    let power = b.cast(b.with_ir(|ir| math::PowF::build(ir, size, rounded).result(ir)), ty, Signed);
    let sign = b.select(b.cast(whole, Type::I1, Unsigned), base, 1.0);
    math::CopySign::build(ir, power, sign).result(ir)
}

/// Squares and multiplies, once for each bit of the exponent.
fn int_power(ir: &mut Ir, base: Value, exponent: Value) -> Value {
    let b = Builder::new(ir);
    let [zero, one] = [0, 1].map(|it| b.value(it, b.ty(base)));
    // 1 and -1 are their own reciprocals. All others round to zero.
    let unit = |others, unit: i64| b.select(b.cmp(Eq, base, unit), unit, others);
    let reciprocal = unit(unit(zero, 1), -1);
    let base = b.select(b.cmp(Slt, exponent, 0), reciprocal, base);
    let results = do_while(ir, &[one, base, one], |ir, carried| {
        let [power, square, bit] = [0, 1, 2].map(|it| carried[it]);
        let b = Builder::new(ir);
        let power = b.select(b.cmp(Eq, b.and(exponent, bit), 0), power, b.mul(power, square));
        let next: Values = smallvec![power, b.mul(square, square), b.add(bit, bit)];
        let is_left = b.cmp(Ne, next[2], 0);
        (split(ir, is_left)[0], next)
    });
    results[0]
}
