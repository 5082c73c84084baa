//! The arithmetic that targets lack, in terms of what they have.

use std::cmp::Ordering;

use xopt_arith::{
    self as arith, AddI, AndI, CmpI, ExtF, ExtSI, ExtUI, IndexCast, IndexCastUI, IntPredicate,
    MulI, Select, ShRUI, TruncF, TruncI, constant,
};
use xopt_ir::prelude::*;
use xopt_math as math;
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::do_while;

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    let divisions = [arith::CeilDivSI::name(), arith::CeilDivUI::name(), arith::FloorDivSI::name()];
    conversion
        .rule_for(&divisions, |op, ir, _| {
            Ok(arith::expand_division(ir, op).ok_or("it is on a tensor")?)
        })
        .rule(|op: arith::AddUIExtended, ir, _| {
            let sum = AddI::build(ir, op.lhs(ir), op.rhs(ir)).result(ir);
            Ok([sum, CmpI::build(ir, IntPredicate::Ult, sum, op.lhs(ir)).result(ir)])
        })
        .rule_for(
            &[arith::MulSIExtended::name(), arith::MulUIExtended::name()],
            move |op, ir, _| {
                let (a, b) = (ir.operand(op, 0), ir.operand(op, 1));
                if bounds == Bounds::Checked && width(ir.ty(a)) > 64 {
                    return Err("the JIT has no integers twice as wide, and evaluates it".into());
                }
                let is_signed = ir.is::<arith::MulSIExtended>(op);
                Ok(full_product(ir, a, b, if is_signed { Sign::Signed } else { Sign::Unsigned }))
            },
        )
        .rule(|op: math::Rsqrt, ir, _| {
            let one = float_one(ir, op.operand(ir));
            let root = math::Sqrt::build(ir, op.operand(ir));
            let quotient = arith::DivF::build(ir, one, root);
            [root.into(), quotient.into()].into_iter().for_each(|new| copy_fastmath(ir, op, new));
            Ok(quotient)
        })
        .rule(|op: math::ClampF, ir, _| {
            let capped = arith::MinimumF::build(ir, op.value(ir), op.max(ir));
            let clamped = arith::MaximumF::build(ir, capped, op.min(ir));
            [capped.into(), clamped.into()].into_iter().for_each(|new| copy_fastmath(ir, op, new));
            Ok(clamped)
        })
        .rule(|op: math::Sincos, ir, _| {
            let both: [Op; 2] = [
                math::Sin::build(ir, op.operand(ir)).into(),
                math::Cos::build(ir, op.operand(ir)).into(),
            ];
            both.into_iter().for_each(|new| copy_fastmath(ir, op, new));
            Ok(both.map(|new| ir.result(new, 0)))
        })
        .rule(|op: math::FPowI, ir, _| Ok(float_power(ir, op.lhs(ir), op.rhs(ir))))
        .rule(|op: math::IPowI, ir, _| Ok(int_power(ir, op.lhs(ir), op.rhs(ir))))
}

pub(crate) fn copy_fastmath(ir: &mut Ir, from: impl Into<Op>, to: Op) {
    if let Some(flags) =
        ir.attr(from, "fastmath").filter(|_| ir.ty(ir.result(to, 0)).lane().is_float())
    {
        ir.set_attr(to, "fastmath", flags);
    }
}

fn width(ty: Type) -> u32 {
    ty.lane().width().expect("arithmetic is on numbers")
}

fn resize(ir: &mut Ir, value: Value, lane: Type, sign: Sign) -> Value {
    let from = ir.ty(value);
    let to = ir.ty(value).with_element(lane);
    let has_index = from.lane() == Type::INDEX || lane == Type::INDEX;
    match (width(from).cmp(&width(to)), sign) {
        _ if from == to => value,
        (_, Sign::Signed) if has_index => IndexCast::build(ir, value, to).result(ir),
        (_, Sign::Unsigned) if has_index => IndexCastUI::build(ir, value, to).result(ir),
        (Ordering::Less, Sign::Signed) => ExtSI::build(ir, value, to).result(ir),
        (Ordering::Less, Sign::Unsigned) => ExtUI::build(ir, value, to).result(ir),
        _ => TruncI::build(ir, value, to).result(ir),
    }
}

fn full_product(ir: &mut Ir, a: Value, b: Value, sign: Sign) -> [Value; 2] {
    let ty = ir.ty(a);
    let [a, b] = [a, b].map(|it| resize(ir, it, Type::int(2 * width(ty)), sign));
    let product = MulI::build(ir, a, b).result(ir);
    let half = constant(ir, ir.ty(a), width(ty).into());
    [product, ShRUI::build(ir, product, half).result(ir)].map(|it| resize(ir, it, ty.lane(), sign))
}

fn float_one(ir: &mut Ir, like: Value) -> Value {
    let format = ir.ty(like).lane().float_format().expect("the operand is a float");
    arith::Constant::build(ir, Attr::splat(ir.ty(like), Float::from_f64(format, 1.0))).result(ir)
}

fn convert(ir: &mut Ir, value: Value, lane: Type) -> Value {
    let to = ir.ty(value).with_element(lane);
    match width(ir.ty(value)).cmp(&width(to)) {
        Ordering::Less => ExtF::build(ir, value, to).result(ir),
        Ordering::Equal => value,
        Ordering::Greater => TruncF::build(ir, value, to).result(ir),
    }
}

/// A huge exponent rounds to an even float, so the sign is worked out apart.
fn float_power(ir: &mut Ir, base: Value, exponent: Value) -> Value {
    let size = math::AbsF::build(ir, base).result(ir);
    let size = if width(ir.ty(size)) < 64 { convert(ir, size, Type::F64) } else { size };
    let whole = resize(ir, exponent, Type::int(width(ir.ty(exponent))), Sign::Signed);
    let rounded = arith::SIToFP::build(ir, whole, ir.ty(size));
    let power = math::PowF::build(ir, size, rounded).result(ir);
    let power = convert(ir, power, ir.ty(base).lane());
    let one = float_one(ir, base);
    let is_odd = resize(ir, whole, Type::I1, Sign::Unsigned);
    let sign = Select::build(ir, is_odd, base, one);
    math::CopySign::build(ir, power, sign).result(ir)
}

/// Squares and multiplies, once for each bit of the exponent.
fn int_power(ir: &mut Ir, base: Value, exponent: Value) -> Value {
    let ty = ir.ty(base);
    let [minus_one, zero, one] = [-1, 0, 1].map(|it| constant(ir, ty, it));
    // 1 and -1 are their own reciprocals. All others round to zero.
    let reciprocal = [one, minus_one].into_iter().fold(zero, |others, unit| {
        let is_unit = CmpI::build(ir, IntPredicate::Eq, base, unit);
        Select::build(ir, is_unit, unit, others).result(ir)
    });
    let is_negative = CmpI::build(ir, IntPredicate::Slt, exponent, zero);
    let base = Select::build(ir, is_negative, reciprocal, base).result(ir);
    let results = do_while(ir, &[one, base, one], |ir, carried| {
        let (power, square, bit) = (carried[0], carried[1], carried[2]);
        let picked = AndI::build(ir, exponent, bit);
        let is_clear = CmpI::build(ir, IntPredicate::Eq, picked, zero);
        let product = MulI::build(ir, power, square);
        let power = Select::build(ir, is_clear, power, product).result(ir);
        let square = MulI::build(ir, square, square).result(ir);
        let bit = AddI::build(ir, bit, bit).result(ir);
        let is_left = CmpI::build(ir, IntPredicate::Ne, bit, zero).result(ir);
        (crate::build::split(ir, is_left)[0], smallvec![power, square, bit])
    });
    results[0]
}
