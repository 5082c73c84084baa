//! The rules for arithmetic. It wraps in every type, so sums and products of integers survive any
//! regrouping.

use xopt_arith::{Builder, FloatPredicate, IntPredicate};
use xopt_facts::{Class, TermKind, bools_like};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {xopt_math as math, xopt_memref as memref, xopt_vector as vector};

use super::zero;
use crate::vocabulary::{REINTERPRET, describe};
use crate::*;
use Sign::{Signed, Unsigned};

pub(super) fn rules(conversion: Conversion) -> Conversion {
    let arithmetic =
        [Add::name(), Sub::name(), Mul::name(), Div::name(), Mod::name(), Min::name(), Max::name()];
    let comparisons = [Eq::name(), Ne::name(), Lt::name(), Le::name()];
    let others =
        [Not::name(), Cast::name(), Reinterpret::name(), Shuffle::name(), Intrinsic::name()];
    conversion
        .rule_for(&[&arithmetic[..], &comparisons, &others].concat(), operator)
        .rule_for(&[Undef::name(), Unreachable::name()], |op, ir, cx| {
            let ty = Some(cx.ty(ir.ty(ir.result(op, 0)))).filter(|it| !it.is_memref());
            Ok(zero(ir, ty.ok_or("it stands for a buffer")?))
        })
        .rule(|op: Constant, ir, cx| {
            let value = op.value(ir);
            let ty = cx.ty(ir.ty(op.result(ir)));
            let each = || Some(Dense::from_bytes(ty, value.as_dense()?.bytes().clone())?.into());
            let value = value.as_splat().map(|lane| Attr::splat(ty, lane)).or_else(each);
            Ok(xopt_arith::Constant::build(ir, value.ok_or("its value is not dense")?))
        })
        .rule(|op: vector::Broadcast, ir, cx| {
            let ty = ir.ty(ir.result(op, 0));
            if cx.ty(ty) == ty {
                return Err("it has no sign".into());
            }
            let args = cx.operands::<1>(ir);
            Ok(emit::<vector::Broadcast>(&Builder::new(ir), &args, cx.ty(ty)))
        })
}

/// Builds an op of another dialect than `arith`, which has only operands and one result.
fn emit<T: OpKind>(b: &Builder, args: &[Value], ty: Type) -> Value {
    b.with_ir(|ir| ir.build(OpState::new(T::name()).operands(args).results(&[ty])).into_value(ir))
}

fn operator(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let kind = describe(ir, op).ok_or("it is malformed")?;
    let types = ir.operand_types(op);
    let original = ir.ty(ir.result(op, 0));
    let from = *types.first().ok_or("it has no operands")?;
    let ty = cx.ty(original);
    let sign = Class::sign(from);
    let mut args = cx.values(ir, &Values::from_iter(ir.operands(op)));
    let is_by_positive = ir.const_i64(args[args.len() - 1]) > Some(0);
    let b = &Builder::new(ir);
    for arg in args.iter_mut().filter(|arg| b.ty(**arg).is_memref()) {
        let address = emit::<memref::ExtractAlignedPointerAsIndex>(b, &[*arg], Type::INDEX);
        *arg = b.cast(address, Type::I64, Signed);
    }
    let [x, y] = [args[0], args[args.len() - 1]];
    Ok(match kind {
        TermKind::Add => b.add(x, y),
        TermKind::Sub => b.sub(x, y),
        TermKind::Mul => b.mul(x, y),
        TermKind::Min => b.min(x, y, sign),
        TermKind::Max => b.max(x, y, sign),
        TermKind::Mod if ty.lane().is_float() => {
            b.sub(x, b.mul(y, emit::<math::Floor>(b, &[b.div(x, y, sign)], ty)))
        }
        TermKind::Div if sign == Signed && is_by_positive => b.floor_div(x, y),
        TermKind::Mod if sign == Signed && is_by_positive => b.sub(x, b.mul(b.floor_div(x, y), y)),
        TermKind::Div | TermKind::Mod => euclid(b, kind, sign, x, y),
        TermKind::Not => b.xor(x, -1),
        TermKind::Cast if !from.lane().is_float() => b.cast(x, ty, sign),
        // No op goes between two formats of one width.
        TermKind::Cast
            if ty.lane().is_float() && ty != from && ty.lane().width() == from.lane().width() =>
        {
            b.cast(b.cast(x, Type::F32, sign), ty, sign)
        }
        TermKind::Cast => b.cast(x, ty, Class::sign(original)),
        TermKind::Shuffle(indices) => shuffle(b, &args, indices, ty),
        TermKind::Apply(REINTERPRET, _) if from.lane_count() == ty.lane_count() => {
            b.apply(Operator::Bitcast, &args, ty)
        }
        TermKind::Apply(REINTERPRET, _) => regroup(b, x, ty),
        TermKind::Apply(_, name) => bitwise(b, &name.to_string(), &types, &args, ty),
        _ => compare(b, kind, sign, x, y),
    })
}

fn compare(b: &Builder, kind: TermKind, sign: Sign, x: Value, y: Value) -> Value {
    let (real, signed, unsigned) = match kind {
        TermKind::Eq => (FloatPredicate::Oeq, IntPredicate::Eq, IntPredicate::Eq),
        TermKind::Ne => (FloatPredicate::Une, IntPredicate::Ne, IntPredicate::Ne),
        TermKind::Lt => (FloatPredicate::Olt, IntPredicate::Slt, IntPredicate::Ult),
        _ => (FloatPredicate::Ole, IntPredicate::Sle, IntPredicate::Ule),
    };
    if b.ty(x).lane().is_float() {
        return b.fcmp(real, x, y);
    }
    b.cmp(if sign == Signed { signed } else { unsigned }, x, y)
}

fn magnitude(b: &Builder, value: Value, sign: Sign) -> Value {
    if sign == Signed { emit::<math::AbsI>(b, &[value], b.ty(value)) } else { value }
}

fn last_bit(ty: Type) -> i64 {
    i64::from(ty.lane().width().unwrap_or(1)) - 1
}

/// Divides by the magnitude of the divisor, or by 1 in place of 0, so that nothing traps.
fn euclid(b: &Builder, kind: TermKind, sign: Sign, x: Value, y: Value) -> Value {
    let zero = b.value(0, b.ty(x));
    let divisor = b.max(magnitude(b, y, sign), 1, Unsigned);
    // The floor of a negative quotient is the complement of the quotient of the complement.
    let flip = if sign == Signed { b.shr(x, last_bit(b.ty(x)), Signed) } else { zero };
    let floor = b.xor(b.div(b.xor(x, flip), divisor, Unsigned), flip);
    if kind == TermKind::Mod {
        return b.sub(x, b.mul(floor, divisor));
    }
    let is_negative = compare(b, TermKind::Lt, sign, y, zero);
    b.select(
        b.cmp(IntPredicate::Eq, y, zero),
        zero,
        b.select(is_negative, b.sub(zero, floor), floor),
    )
}

fn element(b: &Builder, value: Value, lane: usize) -> Value {
    let ty = b.ty(value);
    if !ty.is_vector() {
        return value;
    }
    b.with_ir(|ir| vector::Extract::build(ir, value, &[], &[lane as i64], ty.lane()).into_value(ir))
}

fn of_elements(b: &Builder, elements: &[Value], ty: Type) -> Value {
    if ty.is_vector() { emit::<vector::FromElements>(b, elements, ty) } else { elements[0] }
}

fn shuffle(b: &Builder, sources: &[Value], indices: &[i64], ty: Type) -> Value {
    let first = sources[0];
    let last = sources[sources.len() - 1];
    if sources.len() <= 2 && [ty, b.ty(first), b.ty(last)].iter().all(|it| it.is_vector()) {
        return b.with_ir(|ir| vector::Shuffle::build(ir, first, last, indices).into_value(ir));
    }
    let mut starts = vec![0];
    for (at, &source) in sources.iter().enumerate() {
        starts.push(starts[at] + b.ty(source).lane_count());
    }
    let pick = |&index: &i64| {
        let at = starts.partition_point(|&start| start <= index as usize) - 1;
        element(b, sources[at], index as usize - starts[at])
    };
    of_elements(b, &Vec::from_iter(indices.iter().map(pick)), ty)
}

/// The same bits in lanes of another width, with the first lane lowest.
fn regroup(b: &Builder, value: Value, ty: Type) -> Value {
    let [old, new] = [b.ty(value), ty].map(|it| it.lane().width().unwrap_or(64) as usize);
    let [old_int, new_int, wide] = [old, new, old.max(new)].map(|it| Type::int(it as u32));
    let mut results = vec![b.value(0, wide); ty.lane_count()];
    for lane in 0..b.ty(value).lane_count() {
        let bits = b.apply(Operator::Bitcast, &[element(b, value, lane)], old_int);
        let bits = b.cast(bits, wide, Unsigned);
        for at in (lane * old..(lane + 1) * old).step_by(old.min(new)) {
            let placed = b.shl(b.shr(bits, (at % old) as i64, Unsigned), (at % new) as i64);
            results[at / new] = b.or(results[at / new], placed);
        }
    }
    for result in &mut results {
        *result = b.apply(Operator::Bitcast, &[b.cast(*result, new_int, Unsigned)], ty.lane());
    }
    of_elements(b, &results, ty)
}

/// Whether [`bitwise`] takes a call.
pub(super) fn is_native(name: &str, types: &[Type], ty: Type) -> bool {
    let is_int = Class::of(ty).is_int();
    let is_real = Class::of(ty) == Class::Real;
    match (intrinsics::stem(name), types) {
        ("bitwise_and" | "bitwise_or" | "bitwise_xor", &[a, b]) => is_int && a == ty && b == ty,
        ("shift_left" | "shift_right", &[a, b]) => {
            is_int && a == ty && Class::of(b).is_int() && b.lane_count() == a.lane_count()
        }
        ("bitwise_not" | "popcount" | "count_leading_zeros" | "count_trailing_zeros", &[a]) => {
            is_int && a == ty
        }
        ("round", &[a]) => is_real && a == ty,
        ("is_nan" | "is_inf" | "is_finite", &[a]) => {
            Class::of(a) == Class::Real && ty == bools_like(a)
        }
        _ => false,
    }
}

/// `types` are those that the operands had, with their signs.
fn bitwise(b: &Builder, name: &str, types: &[Type], args: &[Value], ty: Type) -> Value {
    match intrinsics::stem(name) {
        "bitwise_and" => b.and(args[0], args[1]),
        "bitwise_or" => b.or(args[0], args[1]),
        "bitwise_xor" => b.xor(args[0], args[1]),
        "bitwise_not" => b.xor(args[0], -1),
        "popcount" => emit::<math::CtPop>(b, args, ty),
        "count_leading_zeros" => emit::<math::CountLeadingZeros>(b, args, ty),
        "count_trailing_zeros" => emit::<math::CountTrailingZeros>(b, args, ty),
        "round" => emit::<math::RoundEven>(b, args, ty),
        "is_nan" => emit::<math::IsNaN>(b, args, ty),
        "is_inf" => emit::<math::IsInf>(b, args, ty),
        "is_finite" => emit::<math::IsFinite>(b, args, ty),
        _ => shift(b, name, types, args[0], args[1]),
    }
}

/// A negative count shifts the other way, and one past the width shifts everything out.
fn shift(b: &Builder, name: &str, types: &[Type], value: Value, count: Value) -> Value {
    let ty = b.ty(value);
    let [sign, count_sign] = [types[0], types[1]].map(Class::sign);
    let is_reversed = compare(b, TermKind::Lt, count_sign, count, b.value(0, b.ty(count)));
    let distance = b.cast(magnitude(b, count, count_sign), Type::I64, Unsigned);
    let fits = b.cmp(IntPredicate::Ule, distance, last_bit(ty));
    let capped = b.cast(b.min(distance, last_bit(ty), Unsigned), ty, Unsigned);
    let left = b.select(fits, b.shl(value, capped), 0);
    let right = b.shr(value, capped, sign);
    let right = if sign == Signed { right } else { b.select(fits, right, 0) };
    let [ahead, back] = if name == "shift_left" { [left, right] } else { [right, left] };
    b.select(is_reversed, back, ahead)
}
