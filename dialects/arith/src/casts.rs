//! Conversions between number types.

use xopt_ir::Computation;
use xopt_ir::prelude::*;

use crate::{FastMath, Overflow, RoundingMode};
use Operator::{FloatToInt, IntToFloat, Resize};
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
       $operator:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultShape, Elementwise),
            format = "$in attr-dict `:` type($in) `to` type($out)",
            verify = |op, ir| verify_cast(op, ir, $allowed),
            computes = $operator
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
    ExtSI = "arith.extsi", FixedIntLike -> FixedIntLike if widens, Resize(Signed);
    /// Widens an integer with zeros.
    ExtUI = "arith.extui", FixedIntLike -> FixedIntLike if widens, Resize(Unsigned);
    /// Converts to or from `index`, by truncation or sign extension.
    IndexCast = "arith.index_cast", IndexCastable -> IndexCastable if has_one_index, Resize(Signed);
    /// Converts to or from `index`, by truncation or zero extension.
    IndexCastUI = "arith.index_castui", IndexCastable -> IndexCastable if has_one_index, Resize(Unsigned);
    /// The float nearest to a signed integer.
    SIToFP = "arith.sitofp", FixedIntLike -> FloatLike if |_, _| true, IntToFloat(Signed);
    /// The float nearest to an unsigned integer.
    UIToFP = "arith.uitofp", FixedIntLike -> FloatLike if |_, _| true, IntToFloat(Unsigned);
    /// The integer part of a float, signed. Poison if it does not fit.
    FPToSI = "arith.fptosi", FloatLike -> FixedIntLike if |_, _| true, FloatToInt(Signed);
    /// The integer part of a float, unsigned. Poison if it does not fit.
    FPToUI = "arith.fptoui", FloatLike -> FixedIntLike if |_, _| true, FloatToInt(Unsigned);
    /// The same bits in another type of their width.
    Bitcast = "arith.bitcast", Bitcastable -> Bitcastable if |a, b| a.width() == b.width(),
        Operator::Bitcast;
}

/// Keeps the low bits of an integer: `%n = arith.trunci %x overflow<nuw> : i32 to i8`.
#[op(
    name = "arith.trunci",
    traits(Pure, SameOperandsAndResultShape, Elementwise),
    format = "$in (`overflow` `` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)",
    verify = |op, ir| verify_cast(op, ir, narrows),
    computes = Resize(Signed)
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
    computes = Operator::Convert(None)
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
    computes = |op, ir| Operator::Convert(op.rounding(ir).map(Rounding::from))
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
        let wide = convert(*x, ir.ty(op.result(ir)), None, ir.arith_flags(op))?;
        let result = wide.times(power_of_two(*scale, wide.format(), ir.arith_flags(op))?);
        [*scale, result].iter().all(|&it| ir.arith_flags(op).admits(it)).then_some(result)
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
        let flags = ir.arith_flags(op);
        let scaled = x.divided_by(power_of_two(*scale, x.format(), flags)?);
        let result = convert(scaled, ir.ty(op.result(ir)), op.rounding(ir), flags)?;
        flags.admits(*x).then_some(result)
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
    let dims = |ty: Type| if ty.is_tensor() { ty.dims() } else { &[] };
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

fn convert(x: Float, to: Type, mode: Option<RoundingMode>, flags: ArithFlags) -> Option<Float> {
    let conversion = Computation { operator: Operator::Convert(mode.map(Rounding::from)), flags };
    conversion.evaluate(&[x.into()], to.lane()).ok()?.pop()?.into_float()
}

/// The flags of a scaling cast hold for each of its steps.
fn power_of_two(scale: Float, format: FloatFormat, flags: ArithFlags) -> Option<Float> {
    let exponent = convert(scale, Type::float(FloatFormat::F8E8M0FNU), None, flags)?;
    convert(exponent, Type::float(format), None, flags)
}
