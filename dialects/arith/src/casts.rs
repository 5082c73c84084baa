//! Conversions between number types.

use xopt_ir::prelude::*;

use crate::eval::keeps_promises;
use crate::integer::unless_wrapped;
use crate::{FastMath, Overflow, RoundingMode};
use Sign::{Signed, Unsigned};

constraint! {
    FixedIntLike = "signless-fixed-width-integer-like", |ty| ty.lane().is_signless();
    IndexCastable = "signless-integer-like or memref of signless-integer",
        |ty| IntOrIndex::admits(ranked_element(ty));
    Bitcastable = "signless-integer-or-float-like or memref of signless-integer or float",
        |ty| ranked_element(ty).is_signless() || ranked_element(ty).is_float();
}

/// The element type, of a memref only if that is ranked.
fn ranked_element(ty: Type) -> Type {
    if ty.rank().is_some() { ty.element() } else { ty.lane() }
}

/// Casts, each with its operand and result constraints and a test of their element types.
macro_rules! casts {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $from:ident -> $to:ident if $allowed:expr,
       $eval:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultShape, Elementwise),
            format = "$in attr-dict `:` type($in) `to` type($out)",
            verify = |op, ir| verify_cast(op, ir, $allowed),
            eval = |op: $op, ir: &Ir, x: &_| ($eval)(x, ir.ty(op.result(ir)).element())
        )]
        pub struct $op {
            #[name = "in"]
            input: Operand<$from>,
            #[name = "out"]
            result: Output<$to>,
        }
    )*};
}

casts! {
    /// Widens an integer with copies of its sign: `%w = arith.extsi %x : i8 to i32`.
    ExtSI = "arith.extsi", FixedIntLike -> FixedIntLike if widens, |x, to| resize(x, to, Signed);
    /// Widens an integer with zeros.
    ExtUI = "arith.extui", FixedIntLike -> FixedIntLike if widens, |x, to| resize(x, to, Unsigned);
    /// Converts to or from `index`, by truncation or sign extension.
    IndexCast = "arith.index_cast", IndexCastable -> IndexCastable if has_one_index,
        |x, to| resize(x, to, Signed);
    /// Converts to or from `index`, by truncation or zero extension.
    IndexCastUI = "arith.index_castui", IndexCastable -> IndexCastable if has_one_index,
        |x, to| resize(x, to, Unsigned);
    /// The float nearest to a signed integer.
    SIToFP = "arith.sitofp", FixedIntLike -> FloatLike if |_, _| true,
        |x, to| to_float(x, to, Signed);
    /// The float nearest to an unsigned integer.
    UIToFP = "arith.uitofp", FixedIntLike -> FloatLike if |_, _| true,
        |x, to| to_float(x, to, Unsigned);
    /// The integer part of a float, signed. Poison if it does not fit.
    FPToSI = "arith.fptosi", FloatLike -> FixedIntLike if |_, _| true,
        |x, to| to_int(x, to, Signed);
    /// The integer part of a float, unsigned. Poison if it does not fit.
    FPToUI = "arith.fptoui", FloatLike -> FixedIntLike if |_, _| true,
        |x, to| to_int(x, to, Unsigned);
    /// The same bits in another type of their width.
    Bitcast = "arith.bitcast", Bitcastable -> Bitcastable if |a, b| a.width() == b.width(),
        reinterpret;
}

/// Keeps the low bits of an integer: `%n = arith.trunci %x overflow<nuw> : i32 to i8`.
#[op(
    name = "arith.trunci",
    traits(Pure, SameOperandsAndResultShape, Elementwise),
    format = "$in (`overflow` `` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)",
    verify = |op, ir| verify_cast(op, ir, narrows),
    eval = |op: TruncI, ir: &Ir, x: &Int| {
        let low = resize(x, ir.ty(op.result(ir)).lane(), Unsigned)?;
        unless_wrapped(low.clone(), op.overflow(ir), |sign| low.resize(x.width(), sign) == *x)
    }
)]
pub struct TruncI {
    #[name = "in"]
    input: Operand<FixedIntLike>,
    #[name = "overflowFlags"]
    overflow: Defaulted<Flags<Overflow>>,
    #[name = "out"]
    result: Output<FixedIntLike>,
}

/// Converts a float to a wider type: `%w = arith.extf %x : f32 to f64`.
#[op(
    name = "arith.extf",
    traits(Pure, SameOperandsAndResultShape, Elementwise),
    format = "$in (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)",
    verify = |op, ir| verify_cast(op, ir, widens),
    eval = |op: ExtF, ir: &Ir, x: &Float| convert(*x, ir.ty(op.result(ir)), None, op.fastmath(ir)),
    fold_if = loses_nothing
)]
pub struct ExtF {
    #[name = "in"]
    input: Operand<FloatLike>,
    fastmath: Option<Flags<FastMath>>,
    #[name = "out"]
    result: Output<FloatLike>,
}

/// Rounds a float to a narrower type: `%n = arith.truncf %x toward_zero : f64 to f32`.
#[op(
    name = "arith.truncf",
    traits(Pure, SameOperandsAndResultShape, Elementwise),
    format = "$in ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)",
    verify = |op, ir| verify_cast(op, ir, narrows),
    eval = |op: TruncF, ir: &Ir, x: &Float| {
        convert(*x, ir.ty(op.result(ir)), op.rounding(ir), op.fastmath(ir))
    },
    fold_if = loses_nothing
)]
pub struct TruncF {
    #[name = "in"]
    input: Operand<FloatLike>,
    #[name = "roundingmode"]
    rounding: Option<RoundingMode>,
    fastmath: Option<Flags<FastMath>>,
    #[name = "out"]
    result: Output<FloatLike>,
}

/// Widens a float and multiplies it by a power of two, as in the OCP microscaling formats.
#[op(
    name = "arith.scaling_extf",
    traits(Pure, Elementwise),
    format = "$in `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` type($scale) `to` type($out)",
    verify = |op, ir| verify_cast(op, ir, widens),
    eval = |op: ScalingExtF, ir: &Ir, x: &Float, scale: &Float| {
        let wide = convert(*x, ir.ty(op.result(ir)), None, op.fastmath(ir))?;
        let result = wide.times(power_of_two(*scale, wide.format()));
        keeps_promises(op.fastmath(ir).unwrap_or_default(), &[*scale, result]).then_some(result)
    },
    fold_if = |_: Op, _, _| false
)]
pub struct ScalingExtF {
    #[name = "in"]
    input: Operand<FloatLike>,
    scale: Operand<FloatLike>,
    fastmath: Option<Flags<FastMath>>,
    #[name = "out"]
    result: Output<FloatLike>,
}

/// Divides a float by a power of two and narrows it, as in the OCP microscaling formats.
#[op(
    name = "arith.scaling_truncf",
    traits(Pure, Elementwise),
    format = "$in `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` type($scale) `to` type($out)",
    verify = |op, ir| verify_cast(op, ir, narrows),
    eval = |op: ScalingTruncF, ir: &Ir, x: &Float, scale: &Float| {
        let scaled = x.divided_by(power_of_two(*scale, x.format()));
        convert(scaled, ir.ty(op.result(ir)), op.rounding(ir), op.fastmath(ir))
    },
    fold_if = |_: Op, _, _| false
)]
pub struct ScalingTruncF {
    #[name = "in"]
    input: Operand<FloatLike>,
    scale: Operand<FloatLike>,
    #[name = "roundingmode"]
    rounding: Option<RoundingMode>,
    fastmath: Option<Flags<FastMath>>,
    #[name = "out"]
    result: Output<FloatLike>,
}

fn widens(from: Type, to: Type) -> bool {
    from.width() < to.width()
}

fn narrows(from: Type, to: Type) -> bool {
    from.width() > to.width()
}

fn has_one_index(from: Type, to: Type) -> bool {
    (from == Type::INDEX) != (to == Type::INDEX)
}

fn verify_cast(op: Op, ir: &Ir, allowed: fn(Type, Type) -> bool) -> Result {
    let (from, to) = (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)));
    let dims = |ty: Type| ty.shape().filter(|_| ty.is_tensor()).unwrap_or_default();
    ensure!(
        ir,
        op,
        dims(from) == dims(to),
        "failed to verify that input and output have the same tensor dimensions"
    );
    if allowed(from.element(), to.element()) && from.is_shaped() == to.is_shaped() {
        return Ok(());
    }
    let operands = match *ir.operand_types(op) {
        [input, scale] => format!("types '{input}', '{scale}'"),
        _ => format!("type '{from}'"),
    };
    Err(ir
        .error(op, format_args!("operand {operands} and result type '{to}' are cast incompatible")))
}

fn resize(x: &Int, to: Type, sign: Sign) -> Option<Int> {
    Some(x.resize(to.int_width()?, sign))
}

fn to_float(x: &Int, to: Type, sign: Sign) -> Option<Float> {
    Some(Float::from_int(to.float_format()?, x, sign))
}

fn to_int(x: &Float, to: Type, sign: Sign) -> Option<Int> {
    x.to_int(to.int_width()?, sign)
}

fn reinterpret(x: &Scalar, to: Type) -> Option<Scalar> {
    let bits = match x {
        Scalar::Int(int) => int.clone(),
        Scalar::Float(float) => Int::from_i128(float.format().width(), float.to_bits() as i128),
        Scalar::Poison => return None,
    };
    Some(match to.float_format() {
        Some(format) => Float::from_bits(format, bits.to_i128(Signed)? as u128).into(),
        None => bits.into(),
    })
}

fn convert(
    x: Float,
    to: Type,
    mode: Option<RoundingMode>,
    flags: Option<Flags<FastMath>>,
) -> Option<Float> {
    let rounding = mode.map_or(Rounding::NearestEven, Rounding::from);
    let result = match to.lane().float_format()? {
        FloatFormat::F8E8M0FNU if mode.is_none() => to_scale(x),
        format => x.convert(format, rounding),
    };
    keeps_promises(flags.unwrap_or_default(), &[x, result]).then_some(result)
}

/// Targets differ in how they round to the small formats, and in what they do on overflow.
fn loses_nothing(op: Op, ir: &Ir, operands: &[Scalar]) -> bool {
    match (operands, ir.ty(ir.result(op, 0)).lane().float_format()) {
        ([Scalar::Float(x)], Some(format)) => x.convert_exactly(format).is_some(),
        _ => true,
    }
}

/// A scale holds only an exponent, so conversion to it keeps that field of the value's `f32`.
fn to_scale(x: Float) -> Float {
    let single = x.convert(FloatFormat::F32, Rounding::NearestEven);
    Float::from_bits(FloatFormat::F8E8M0FNU, single.to_bits() >> 23)
}

fn power_of_two(scale: Float, format: FloatFormat) -> Float {
    to_scale(scale).convert(format, Rounding::NearestEven)
}
