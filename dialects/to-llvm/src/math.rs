//! The ops of `math` that are more than an operator of LLVM.

use xopt_ir::prelude::*;
use xopt_ir::{MathFunction, Mixed};
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};
use xopt_math as math;
use xopt_pass::Conversion;

use crate::arithmetic::{check_floats, operator_rules};
use crate::builder::{Builder, rule};

/// The classes of floats, as bits of `llvm.intr.is.fpclass`.
const NAN: i32 = 0b00_0000_0011;
const INFINITE: i32 = 0b10_0000_0100;
const NORMAL: i32 = 0b01_0000_1000;
const FINITE: i32 = 0b01_1111_1000;

pub(crate) fn rules<'a>(
    conversion: Conversion<'a>,
    ir: &Ir,
    approximates_log1p: bool,
) -> Conversion<'a> {
    operator_rules(conversion, ir, "math")
        .rule(rule(|_: math::ExpM1, b| near_one(MathFunction::ExpM1, false, b)))
        .rule(rule(move |_: math::Log1p, b| near_one(MathFunction::Log1p, approximates_log1p, b)))
        .rule(rule(|_: math::IsNaN, b| classify(NAN, b)))
        .rule(rule(|_: math::IsInf, b| classify(INFINITE, b)))
        .rule(rule(|_: math::IsNormal, b| classify(NORMAL, b)))
        .rule(rule(|_: math::IsFinite, b| classify(FINITE, b)))
        .rule(rule(rsqrt))
        .rule(rule(clamp))
        .rule(rule(integer_power))
        .rule(rule(sincos))
}

/// `exp(x) - 1` and `log(1 + x)` lose all digits of a small `x`. Unless that is allowed, this calls the C library.
fn near_one(
    function: MathFunction,
    is_approximate: bool,
    b: &mut Builder,
) -> Result<Value, String> {
    check_floats(b)?;
    if !is_approximate && !b.arith_flags(b.op).contains(ArithFlags::AFN) {
        return call_library(function, b);
    }
    Ok(b.by_row(|b, operands, ty| {
        let one = b.float(ty, 1.0);
        if function == MathFunction::ExpM1 {
            let power = b.apply_flagged(Operator::Math(MathFunction::Exp), operands, ty);
            return b.apply_flagged(Operator::FSub, &[power, one], ty);
        }
        let sum = b.apply_flagged(Operator::FAdd, &[one, operands[0]], ty);
        b.apply_flagged(Operator::Math(MathFunction::Log), &[sum], ty)
    }))
}

fn call_library(function: MathFunction, b: &mut Builder) -> Result<Value, String> {
    let ty = b.ty(b.result(b.op, 0));
    let (name, real) = crate::libm::variant(function.name(), ty)?;
    let callee = b.callee(&name, &[real], Some(real))?;
    let of_number = |b: &mut Builder, x: Value| {
        let convert = |b: &mut Builder, x: Value, to: Type| {
            if b.ty(x) == to { x } else { b.apply(Operator::Convert(None), &[x], to) }
        };
        let x = convert(b, x, real);
        let y = b.call(callee, &[x]).into_value(b);
        convert(b, y, ty.lane())
    };
    Ok(b.by_row(|b, operands, row| {
        if !row.is_vector() {
            return of_number(b, operands[0]);
        }
        b.of_lanes(row, |b, lane| {
            let x = b.lane(operands[0], Mixed::Constant(lane));
            of_number(b, x)
        })
    }))
}

fn classify(classes: i32, b: &mut Builder) -> Result<Value, String> {
    check_floats(b)?;
    Ok(b.by_row(|b, operands, ty| {
        b.emit_with(intr::IsFpclass::name(), operands, ty, &[("bit", i32::to_attr(classes))])
    }))
}

fn rsqrt(_: math::Rsqrt, b: &mut Builder) -> Result<Value, String> {
    check_floats(b)?;
    Ok(b.by_row(|b, operands, ty| {
        let one = b.float(ty, 1.0);
        let root = b.apply(Operator::Sqrt, operands, ty);
        b.apply_flagged(Operator::FDiv, &[one, root], ty)
    }))
}

fn clamp(_: math::ClampF, b: &mut Builder) -> Result<Value, String> {
    check_floats(b)?;
    Ok(b.by_row(|b, operands, ty| {
        let below = b.apply_flagged(Operator::Minimum, &[operands[0], operands[2]], ty);
        b.apply_flagged(Operator::Maximum, &[below, operands[1]], ty)
    }))
}

fn integer_power(op: math::FPowI, b: &mut Builder) -> Result<Value, String> {
    check_floats(b)?;
    let ty = b.ty(op.lhs(b));
    if ty.is_scalable() {
        return Err("LLVM takes one exponent for all lanes".into());
    }
    let power = |b: &mut Builder, x: Value, n: Value| {
        let result = b.emit::<intr::PowI>(&[x, n], ty.lane());
        b.flagged(result)
    };
    Ok(b.by_row(|b, operands, row| {
        if !row.is_vector() {
            return power(b, operands[0], operands[1]);
        }
        b.of_lanes(row, |b, lane| {
            let [x, n] = [operands[0], operands[1]].map(|it| b.lane(it, Mixed::Constant(lane)));
            power(b, x, n)
        })
    }))
}

fn sincos(_: math::Sincos, b: &mut Builder) -> Result<Values, String> {
    check_floats(b)?;
    Ok(b.by_rows(|b, operands, types| {
        let both = b.emit::<intr::Sincos>(operands, llvm::structure(types));
        b.flagged(both);
        smallvec![b.extract(both, &[0]), b.extract(both, &[1])]
    }))
}
