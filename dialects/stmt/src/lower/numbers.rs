//! The rules for arithmetic. It wraps in every type, so sums and products of integers survive any
//! regrouping.

use std::cmp::Ordering;

use xopt_arith::{self as arith, FloatPredicate, IntPredicate};
use xopt_facts::{Class, Kind};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {xopt_math as math, xopt_memref as memref, xopt_vector as vector};

use super::{emit, like, zero};
use crate::vocabulary::{REINTERPRET, describe};
use crate::*;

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
            Ok(arith::Constant::build(ir, value.ok_or("its value is not dense")?))
        })
        .rule(|op: vector::Broadcast, ir, cx| {
            let ty = ir.ty(ir.result(op, 0));
            if cx.ty(ty) == ty {
                return Err("it has no sign".into());
            }
            let args = cx.operands::<1>(ir);
            Ok(emit::<vector::Broadcast>(ir, &args, cx.ty(ty)))
        })
}

fn address(ir: &mut Ir, buffer: Value) -> Value {
    let address = emit::<memref::ExtractAlignedPointerAsIndex>(ir, &[buffer], Type::INDEX);
    emit::<arith::IndexCast>(ir, &[address], Type::I64)
}

fn operator(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let kind = describe(ir, op).ok_or("it is malformed")?;
    let types = ir.operand_types(op);
    let original = ir.ty(ir.result(op, 0));
    let from = *types.first().ok_or("it has no operands")?;
    let ty = cx.ty(original);
    let is_signed = Class::sign(from) == Sign::Signed;
    let mut args = cx.values(ir, &Values::from_iter(ir.operands(op)));
    for arg in args.iter_mut() {
        *arg = if ir.ty(*arg).is_memref() { address(ir, *arg) } else { *arg };
    }
    Ok(match (kind, is_signed) {
        (Kind::Add, _) => like::<arith::AddI>(ir, &args),
        (Kind::Sub, _) => like::<arith::SubI>(ir, &args),
        (Kind::Mul, _) => like::<arith::MulI>(ir, &args),
        (Kind::Min, true) => like::<arith::MinSI>(ir, &args),
        (Kind::Min, false) => like::<arith::MinUI>(ir, &args),
        (Kind::Max, true) => like::<arith::MaxSI>(ir, &args),
        (Kind::Max, false) => like::<arith::MaxUI>(ir, &args),
        (Kind::Mod, _) if ty.lane().is_float() => {
            let ratio = like::<arith::DivF>(ir, &args);
            let laps = like::<math::Floor>(ir, &[ratio]);
            let whole = like::<arith::MulF>(ir, &[args[1], laps]);
            like::<arith::SubF>(ir, &[args[0], whole])
        }
        (Kind::Div | Kind::Mod, true) if ir.const_i64(args[1]).is_some_and(|it| it > 0) => {
            by_positive(ir, kind, args[0], args[1])
        }
        (Kind::Div | Kind::Mod, _) => euclid(ir, kind, is_signed, args[0], args[1]),
        (Kind::Not, _) => {
            let ones = arith::constant(ir, ty, -1);
            like::<arith::XOrI>(ir, &[args[0], ones])
        }
        (Kind::Cast, _) => convert(ir, args[0], Class::sign(from), ty, Class::sign(original)),
        (Kind::Shuffle(indices), _) => shuffle(ir, &args, indices, ty),
        (Kind::Apply(REINTERPRET, _), _) if from.lane_count() == ty.lane_count() => {
            emit::<arith::Bitcast>(ir, &args, ty)
        }
        (Kind::Apply(REINTERPRET, _), _) => regroup(ir, args[0], ty),
        (Kind::Apply(_, name), _) => bitwise(ir, &name.to_string(), &types, &args, ty),
        _ => compare(ir, kind, is_signed, args[0], args[1]),
    })
}

fn compare(ir: &mut Ir, kind: Kind, is_signed: bool, a: Value, b: Value) -> Value {
    let (real, signed, unsigned) = match kind {
        Kind::Eq => (FloatPredicate::Oeq, IntPredicate::Eq, IntPredicate::Eq),
        Kind::Ne => (FloatPredicate::Une, IntPredicate::Ne, IntPredicate::Ne),
        Kind::Lt => (FloatPredicate::Olt, IntPredicate::Slt, IntPredicate::Ult),
        _ => (FloatPredicate::Ole, IntPredicate::Sle, IntPredicate::Ule),
    };
    if ir.ty(a).lane().is_float() {
        arith::CmpF::build(ir, real, a, b).result(ir)
    } else {
        arith::CmpI::build(ir, if is_signed { signed } else { unsigned }, a, b).result(ir)
    }
}

/// Signed division by a positive constant rounds down.
fn by_positive(ir: &mut Ir, kind: Kind, a: Value, b: Value) -> Value {
    let floor = like::<arith::FloorDivSI>(ir, &[a, b]);
    if kind == Kind::Div {
        return floor;
    }
    let whole = like::<arith::MulI>(ir, &[floor, b]);
    like::<arith::SubI>(ir, &[a, whole])
}

/// Divides by the magnitude of the divisor, or by 1 in place of 0, so that nothing traps.
fn euclid(ir: &mut Ir, kind: Kind, is_signed: bool, a: Value, b: Value) -> Value {
    let ty = ir.ty(a);
    let nought = zero(ir, ty);
    let one = arith::constant(ir, ty, 1);
    let magnitude = if is_signed { like::<math::AbsI>(ir, &[b]) } else { b };
    let divisor = like::<arith::MaxUI>(ir, &[magnitude, one]);
    // The floor of a negative quotient is the complement of the quotient of the complement.
    let shift = arith::constant(ir, ty, i64::from(ty.lane().width().unwrap_or(1)) - 1);
    let flip = if is_signed { like::<arith::ShRSI>(ir, &[a, shift]) } else { nought };
    let natural = like::<arith::XOrI>(ir, &[a, flip]);
    let quotient = like::<arith::DivUI>(ir, &[natural, divisor]);
    let floor = like::<arith::XOrI>(ir, &[quotient, flip]);
    if kind == Kind::Mod {
        let whole = like::<arith::MulI>(ir, &[floor, divisor]);
        return like::<arith::SubI>(ir, &[a, whole]);
    }
    let is_negative = compare(ir, Kind::Lt, is_signed, b, nought);
    let is_zero = compare(ir, Kind::Eq, false, b, nought);
    let negated = like::<arith::SubI>(ir, &[nought, floor]);
    let signed = like::<arith::Select>(ir, &[is_negative, negated, floor]);
    like::<arith::Select>(ir, &[is_zero, nought, signed])
}

fn convert(ir: &mut Ir, value: Value, from: Sign, ty: Type, to: Sign) -> Value {
    let source = ir.ty(value);
    let args = &[value];
    let growth = ty.lane().width().cmp(&source.lane().width());
    match (source.lane().is_float(), ty.lane().is_float(), growth) {
        _ if source == ty => value,
        (true, true, Ordering::Less) => emit::<arith::TruncF>(ir, args, ty),
        (true, true, Ordering::Greater) => emit::<arith::ExtF>(ir, args, ty),
        (true, true, Ordering::Equal) => {
            let wide =
                emit::<arith::ExtF>(ir, args, xopt_facts::with_lanes(Type::F32, ty.lane_count()));
            emit::<arith::TruncF>(ir, &[wide], ty)
        }
        (true, false, _) if to == Sign::Signed => emit::<arith::FPToSI>(ir, args, ty),
        (true, false, _) => emit::<arith::FPToUI>(ir, args, ty),
        (false, true, _) if from == Sign::Signed => emit::<arith::SIToFP>(ir, args, ty),
        (false, true, _) => emit::<arith::UIToFP>(ir, args, ty),
        (.., Ordering::Less) => emit::<arith::TruncI>(ir, args, ty),
        _ if from == Sign::Signed => emit::<arith::ExtSI>(ir, args, ty),
        _ => emit::<arith::ExtUI>(ir, args, ty),
    }
}

fn element(ir: &mut Ir, value: Value, lane: usize) -> Value {
    match ir.ty(value) {
        ty if !ty.is_vector() => value,
        ty => vector::Extract::build(ir, value, &[], &[lane as i64], ty.lane()).into_value(ir),
    }
}

fn of_elements(ir: &mut Ir, elements: &[Value], ty: Type) -> Value {
    if ty.is_vector() { emit::<vector::FromElements>(ir, elements, ty) } else { elements[0] }
}

fn shuffle(ir: &mut Ir, sources: &[Value], indices: &[i64], ty: Type) -> Value {
    let first = sources[0];
    let last = sources[sources.len() - 1];
    if sources.len() <= 2 && [ty, ir.ty(first), ir.ty(last)].iter().all(|it| it.is_vector()) {
        return vector::Shuffle::build(ir, first, last, indices, ty).into_value(ir);
    }
    let mut ends = Vec::new();
    for &source in sources {
        ends.push(ends.last().unwrap_or(&0) + ir.ty(source).lane_count());
    }
    let pick = |&index: &i64| {
        let at = ends.partition_point(|&end| end <= index as usize);
        let start = ends[at] - ir.ty(sources[at]).lane_count();
        element(ir, sources[at], index as usize - start)
    };
    let picked = Vec::from_iter(indices.iter().map(pick));
    of_elements(ir, &picked, ty)
}

/// The same bits in lanes of another width, with the first lane lowest.
fn regroup(ir: &mut Ir, value: Value, ty: Type) -> Value {
    let [old, new] = [ir.ty(value), ty].map(|it| it.lane().width().unwrap_or(64) as usize);
    let piece = old.min(new);
    let wide = Type::int(old.max(new) as u32);
    let mut results = vec![zero(ir, wide); ty.lane_count()];
    for lane in 0..ir.ty(value).lane_count() {
        let element = element(ir, value, lane);
        let bits = emit::<arith::Bitcast>(ir, &[element], Type::int(old as u32));
        let bits = convert(ir, bits, Sign::Unsigned, wide, Sign::Unsigned);
        for at in (lane * old..(lane + 1) * old).step_by(piece) {
            let [down, up] = [at % old, at % new].map(|it| arith::constant(ir, wide, it as i64));
            let low = like::<arith::ShRUI>(ir, &[bits, down]);
            let placed = like::<arith::ShLI>(ir, &[low, up]);
            results[at / new] = like::<arith::OrI>(ir, &[results[at / new], placed]);
        }
    }
    for result in &mut results {
        let bits = convert(ir, *result, Sign::Unsigned, Type::int(new as u32), Sign::Unsigned);
        *result = emit::<arith::Bitcast>(ir, &[bits], ty.lane());
    }
    of_elements(ir, &results, ty)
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
fn bitwise(ir: &mut Ir, name: &str, types: &[Type], args: &[Value], ty: Type) -> Value {
    match intrinsics::stem(name) {
        "bitwise_and" => like::<arith::AndI>(ir, args),
        "bitwise_or" => like::<arith::OrI>(ir, args),
        "bitwise_xor" => like::<arith::XOrI>(ir, args),
        "bitwise_not" => {
            let ones = arith::constant(ir, ty, -1);
            like::<arith::XOrI>(ir, &[args[0], ones])
        }
        "popcount" => like::<math::CtPop>(ir, args),
        "count_leading_zeros" => like::<math::CountLeadingZeros>(ir, args),
        "count_trailing_zeros" => like::<math::CountTrailingZeros>(ir, args),
        "round" => like::<math::RoundEven>(ir, args),
        "is_nan" => emit::<math::IsNaN>(ir, args, ty),
        "is_inf" => emit::<math::IsInf>(ir, args, ty),
        "is_finite" => emit::<math::IsFinite>(ir, args, ty),
        _ => shift(ir, name == "shift_left", types, args[0], args[1]),
    }
}

/// A negative count shifts the other way, and one past the width shifts everything out.
fn shift(ir: &mut Ir, is_left: bool, types: &[Type], value: Value, count: Value) -> Value {
    let ty = ir.ty(value);
    let [is_signed, may_reverse] = [0, 1].map(|it| Class::sign(types[it]) == Sign::Signed);
    let none = zero(ir, ir.ty(count));
    let nought = zero(ir, ty);
    let is_reversed = compare(ir, Kind::Lt, may_reverse, count, none);
    let magnitude = if may_reverse { like::<math::AbsI>(ir, &[count]) } else { count };
    let wide = xopt_facts::with_lanes(Type::I64, ty.lane_count());
    let magnitude = convert(ir, magnitude, Sign::Unsigned, wide, Sign::Unsigned);
    let most = arith::constant(ir, wide, i64::from(ty.lane().width().unwrap_or(1)) - 1);
    let fits = compare(ir, Kind::Le, false, magnitude, most);
    let capped = like::<arith::MinUI>(ir, &[magnitude, most]);
    let args = [value, convert(ir, capped, Sign::Unsigned, ty, Sign::Unsigned)];
    let [left, right] = [like::<arith::ShLI>(ir, &args), like::<arith::ShRUI>(ir, &args)];
    let [left, right] = [left, right].map(|it| like::<arith::Select>(ir, &[fits, it, nought]));
    let right = if is_signed { like::<arith::ShRSI>(ir, &args) } else { right };
    like::<arith::Select>(
        ir,
        &if is_left { [is_reversed, right, left] } else { [is_reversed, left, right] },
    )
}
