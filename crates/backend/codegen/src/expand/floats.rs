//! Functions of floats. Most are calls of the C library, one for each lane.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::FloatPredicate;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{FuncType, intrinsics as intr};
use xopt_native::{call_system, function_name};

use super::by_lanes;

/// Calls the function for `float` or `double` on each lane. `None` for any other float.
fn call(ir: &mut Ir, stem: &str, x: &[Value], ty: Type) -> Option<Value> {
    let ending =
        [(Type::F32, "f"), (Type::F64, "")].into_iter().find(|it| it.0 == ir.ty(x[0]).lane())?.1;
    let name = [stem, ending].concat();
    let signature = FuncType::new(ty.lane(), x.iter().map(|&it| ir.ty(it).lane()).collect(), false);
    Some(by_lanes(ir, x, ty, |ir, lanes| call_system(ir, &name, signature, lanes).into_value(ir)))
}

pub(super) fn library_call(ir: &mut Ir, op: Op) -> Option<Values> {
    let operator = ir.operator(op)?;
    let x = Values::from_iter(ir.operands(op));
    let ty = ir.ty(ir.result(op, 0));
    let result = match operator {
        _ if ty.is_scalable() => return None,
        Operator::Math(_) | Operator::FRem | Operator::Round(Rounding::NearestAway) => {
            call(ir, function_name(operator)?, &x, ty)?
        }
        Operator::MinNum | Operator::MaxNum => {
            let has_nans = !ir.arith_flags(op).contains(ArithFlags::NNAN);
            let is_number = |value| matches!(ir.constant(value).and_then(Attr::as_splat), Some(Scalar::Float(it)) if !it.is_nan());
            let may_be_nan = [x[0], x[1]].map(|it| has_nans && !is_number(it));
            let b = Builder::new(ir);
            let number = |own: usize| match may_be_nan[own] {
                true => b.select(b.fcmp(FloatPredicate::Ord, x[own], x[own]), x[own], x[1 - own]),
                false => x[own],
            };
            b.apply(
                if operator == Operator::MinNum { Operator::Minimum } else { Operator::Maximum },
                &[number(0), number(1)],
                ty,
            )
        }
        _ => return None,
    };
    Some(smallvec![result])
}

pub(super) fn intrinsic(ir: &mut Ir, op: Op, name: &str, x: &[Value]) -> Option<Value> {
    let ty = ir.ty(ir.result(op, 0));
    let first = ir.ty(*x.first()?);
    let format = first.lane().float_format()?;
    let b = Builder::with_flags(ir, ArithFlags::CONTRACT);
    match name {
        "fmuladd" => Some(b.add(b.mul(x[0], x[1]), x[2])),
        "sincos" => {
            let both = [call(ir, "sin", x, first)?, call(ir, "cos", x, first)?];
            Some(super::structure(ir, ty, &both))
        }
        "powi" => {
            let exponent = b.cast(x[1], Type::F64, Sign::Signed);
            let base = b.cast(x[0], Type::F64, Sign::Signed);
            let wide = b.ty(base);
            let power = call(ir, "pow", &[base, exponent], wide)?;
            Some(Builder::new(ir).cast(power, ty.lane(), Sign::Signed))
        }
        "ldexp" if ir.ty(x[1]).lane() != Type::I32 => None,
        "exp10" | "ldexp" => call(ir, name, x, ty),
        "lrint" | "llrint" | "lround" | "llround" => {
            let long = call(ir, name, x, first.with_element(Type::I64))?;
            Some(Builder::new(ir).cast(long, ty.lane(), Sign::Signed))
        }
        "is.fpclass" if format.is_ieee_like() && format.width() <= 64 => {
            let classes = intr::IsFpclass::from_op_unchecked(op).bit(ir);
            Some(is_in_classes(&Builder::new(ir), x[0], format, classes, ty))
        }
        _ => None,
    }
}

/// From the lowest bit up, the classes are signaling and quiet NaN, and then each kind of number from -∞ to ∞.
fn is_in_classes(b: &Builder, x: Value, format: FloatFormat, classes: i32, ty: Type) -> Value {
    let bits = b.bitcast(x, Type::int(format.width()));
    let greatest = i64::MAX >> (64 - format.width());
    let magnitude = b.and(bits, greatest);
    let normal = 1i64 << (format.precision() - 1);
    let infinite = greatest - normal + 1;
    let quiet = infinite + normal / 2;
    let within =
        |first: i64, last: i64| b.cmp(IntPredicate::Ule, b.sub(magnitude, first), last - first);
    let kinds = [(infinite, infinite), (normal, infinite - 1), (1, normal - 1), (0, 0)];
    let mut found = b.value(0, ty);
    for class in (0..10).filter(|class| classes >> class & 1 == 1) {
        let test = match class {
            0 => within(infinite + 1, quiet - 1),
            1 => within(quiet, greatest),
            _ => {
                let (first, last) = kinds[if class < 6 { class - 2 } else { 9 - class }];
                b.and(
                    within(first, last),
                    b.cmp(if class < 6 { IntPredicate::Slt } else { IntPredicate::Sge }, bits, 0),
                )
            }
        };
        found = b.or(found, test);
    }
    found
}
