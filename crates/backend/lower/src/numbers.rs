//! The arithmetic that targets lack, in terms of what they have.

use xopt_arith::IntPredicate::{Eq, Ne, Slt, Ult};
use xopt_arith::{self as arith, Builder};
use xopt_ir::prelude::*;
use xopt_llvm_dialect as llvm;
use xopt_math as math;
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::{do_while, gather, split};
use crate::checks::require_for;
use crate::library::has_intrinsic;
use crate::services::{Service, call_system};

use Sign::{Signed, Unsigned};

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    let divisions = [arith::CeilDivSI::name(), arith::CeilDivUI::name(), arith::FloorDivSI::name()];
    let products = [arith::MulSIExtended::name(), arith::MulUIExtended::name()];
    let plain_divisions =
        [arith::DivSI::name(), arith::DivUI::name(), arith::RemSI::name(), arith::RemUI::name()];
    let lacks_intrinsic =
        |op: &OpName| matches!(op.operator(), Some(Operator::Math(it)) if !has_intrinsic(it));
    conversion
        .rule_for(
            &Vec::from_iter(OpName::all().into_iter().filter(lacks_intrinsic)),
            |op, ir, _| library_call(ir, op),
        )
        .rule_for(&plain_divisions, move |op, ir, _| divide(ir, op, bounds))
        .rule(|op: arith::TruncF, ir, _| match ir.operator(op) {
            Some(Operator::Convert(Some(Rounding::NearestEven))) => {
                let ty = ir.ty(ir.result(op, 0));
                let source = ir.operand(op, 0);
                Ok(Builder::like(ir, op).apply(Operator::Convert(None), &[source], ty))
            }
            _ => Err("it is simple enough".into()),
        })
        .rule(move |op: xopt_cf::Assert, ir, _| {
            let message = Attr::string(op.msg(ir));
            Ok(Service::Assert.call_with(ir, &[op.condition(ir)], message))
        })
        .rule_for(&divisions, |op, ir, _| {
            Ok(arith::expand_division(ir, op).ok_or("it is on a tensor")?)
        })
        .rule(|_: arith::AddUIExtended, ir, cx| {
            let [x, y] = cx.operands(ir);
            let b = Builder::new(ir);
            let sum = b.add(x, y);
            Ok([sum, b.cmp(Ult, sum, x)])
        })
        .rule_for(&products, |op, ir, cx| {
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

/// LLVM has no rounding mode that it must keep to.
pub(crate) fn check_rounding(ir: &Ir) -> Result {
    let rounds = |&op: &Op| matches!(ir.operator(op), Some(Operator::Convert(Some(it))) if it != Rounding::NearestEven);
    ir.walk(ir.root())
        .find(rounds)
        .map_or(Ok(()), |op| Err(crate::words::refusal(ir, op, "it has a rounding mode")))
}

/// The op of `llvm`, after tests for what hardware would end the process for. LLVM also leaves the
/// remainder of the least integer by -1 undefined, but any remainder by 1 is the same zero.
fn divide(ir: &mut Ir, op: Op, bounds: Bounds) -> Result<Value, String> {
    let [x, mut y] = [0, 1].map(|index| ir.operand(op, index));
    let known = ir.const_int(y);
    if known.as_ref().is_some_and(|it| !it.is_zero() && !it.is_all_ones()) {
        return Err("it is always defined".into());
    }
    let ty = ir.ty(x);
    let operator = ir.operator(op).expect("a division has one");
    if bounds == Bounds::Checked {
        let least = Attr::splat(ty, Int::min_value(width(ty), Signed));
        let least = arith::Constant::build(ir, least).result(ir);
        let b = Builder::new(ir);
        let mut tests = vec![(b.cmp(Ne, y, 0), "division by zero")];
        if matches!(operator, Operator::Div(Signed, _)) {
            tests.push((b.or(b.cmp(Ne, y, -1), b.cmp(Ne, x, least)), "signed division overflow"));
        }
        let name = format!("'{}'", ir.name(op));
        for (holds, fault) in tests {
            for lane in split(ir, holds) {
                require_for(ir, &name, lane, fault);
            }
        }
    }
    let flags = ir.arith_flags(op);
    let b = Builder::new(ir);
    let name = match operator {
        Operator::Div(Signed, _) => llvm::SDiv::name(),
        Operator::Div(..) => llvm::UDiv::name(),
        Operator::Rem(Signed) if width(ty) == 1 => return Ok(b.value(0, ty)),
        Operator::Rem(Signed) => {
            y = b.select(b.cmp(Eq, y, -1), 1, y);
            llvm::SRem::name()
        }
        _ => llvm::URem::name(),
    };
    let [x, y] = [x, y].map(|it| b.cast(it, Type::int(width(ty)), Signed));
    let types = [ir.ty(x)];
    let new = ir.build(OpState::new(name).operands(&[x]).operands(&[y]).results(&types));
    ir.set_arith_flags(new, flags & name.arith_flags());
    let result = ir.result(new, 0);
    Ok(Builder::new(ir).cast(result, ty.lane(), Signed))
}

/// Calls a function of one float for each lane.
fn library_call(ir: &mut Ir, op: Op) -> Result<Value, String> {
    let Some(Operator::Math(function)) = ir.operator(op) else {
        return Err("it is no function".into());
    };
    let ty = ir.ty(ir.operand(op, 0));
    let (real, ending) = match width(ty) {
        ..=32 => (Type::F32, "f"),
        64 => (Type::F64, ""),
        _ => return Err("the C library takes no float that wide".into()),
    };
    let name = [function.name(), ending].concat();
    let mut results = Values::new();
    for lane in split(ir, ir.operand(op, 0)) {
        let x = Builder::new(ir).cast(lane, real, Signed);
        let y = call_system(ir, &name, llvm::FuncType::new(real, vec![real], false), &[x])
            .into_value(ir);
        results.push(Builder::new(ir).cast(y, ty.lane(), Signed));
    }
    Ok(if ty.is_vector() { gather(ir, &results) } else { results[0] })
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
