//! Functions of floats.

use xopt_arith::FastMath;
use xopt_arith::eval::{keeps_promises, maximum, minimum};
use xopt_ir::prelude::*;

macro_rules! unary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal $($trait:ident)?, fold_if = $rule:expr, $function:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise $(, $trait)?),
            format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
            eval = |op: $op, ir: &Ir, x: &Float| checked(op.fastmath(ir), &[*x], ($function)(*x)),
            fold_if = $rule
        )]
        pub struct $op {
            operand: Operand<FloatLike>,
            fastmath: Defaulted<Flags<FastMath>>,
            result: Output<FloatLike>,
        }
    )*};
}

unary_ops! {
    /// The absolute value: `%a = math.absf %x : f32`.
    AbsF = "math.absf", fold_if = makes_no_nan,
        |x| Float::with_sign(x, false);
    /// Rounds up to an integer.
    Ceil = "math.ceil", fold_if = makes_no_nan,
        |x| Float::round_to_integer(x, Rounding::Up);
    /// Rounds down to an integer.
    Floor = "math.floor", fold_if = makes_no_nan,
        |x| Float::round_to_integer(x, Rounding::Down);
    /// Rounds to the nearest integer, ties away from zero.
    Round = "math.round", fold_if = makes_no_nan,
        |x| Float::round_to_integer(x, Rounding::NearestAway);
    /// Rounds to the nearest integer, ties to even.
    RoundEven = "math.roundeven", fold_if = makes_no_nan,
        |x| Float::round_to_integer(x, Rounding::NearestEven);
    /// Rounds toward zero to an integer.
    Trunc = "math.trunc", fold_if = makes_no_nan,
        |x| Float::round_to_integer(x, Rounding::TowardZero);
    /// The square root.
    Sqrt = "math.sqrt", fold_if = makes_no_nan, Float::sqrt;
    /// One over the square root.
    Rsqrt = "math.rsqrt", fold_if = never,
        |x: Float| Float::from_f64(x.format(), 1.0).divided_by(x.sqrt());
}

/// Ops that a math library computes, each with its function on `f64` and a second one on `f32`. The
/// first is the C library's, which compiled code calls too, wherever Rust offers that.
macro_rules! library_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $double:path, $single:ident;)*) => {
        unary_ops! {$(
            $(#[$doc])*
            $op = $name Approximate,
            fold_if = |op, ir, x| is_reliable(op, ir, x, |x| libm::$single(x[0])),
            |x| through_f64($double, x);
        )*}
    };
}

library_ops! {
    /// The arc cosine.
    Acos = "math.acos", f64::acos, acosf;
    /// The inverse hyperbolic cosine.
    Acosh = "math.acosh", libm::acosh, acoshf;
    /// The arc sine.
    Asin = "math.asin", f64::asin, asinf;
    /// The inverse hyperbolic sine.
    Asinh = "math.asinh", libm::asinh, asinhf;
    /// The arc tangent.
    Atan = "math.atan", f64::atan, atanf;
    /// The inverse hyperbolic tangent.
    Atanh = "math.atanh", libm::atanh, atanhf;
    /// The cube root.
    Cbrt = "math.cbrt", f64::cbrt, cbrtf;
    /// The cosine.
    Cos = "math.cos", f64::cos, cosf;
    /// The hyperbolic cosine.
    Cosh = "math.cosh", f64::cosh, coshf;
    /// The error function.
    Erf = "math.erf", libm::erf, erff;
    /// One minus the error function.
    Erfc = "math.erfc", libm::erfc, erfcf;
    /// e to the power of the operand.
    Exp = "math.exp", f64::exp, expf;
    /// 2 to the power of the operand.
    Exp2 = "math.exp2", f64::exp2, exp2f;
    /// `exp(x) - 1`, accurate near zero.
    ExpM1 = "math.expm1", f64::exp_m1, expm1f;
    /// The natural logarithm.
    Log = "math.log", f64::ln, logf;
    /// The logarithm to base 10.
    Log10 = "math.log10", f64::log10, log10f;
    /// `log(1 + x)`, accurate near zero.
    Log1p = "math.log1p", f64::ln_1p, log1pf;
    /// The logarithm to base 2.
    Log2 = "math.log2", f64::log2, log2f;
    /// The sine.
    Sin = "math.sin", f64::sin, sinf;
    /// The hyperbolic sine.
    Sinh = "math.sinh", f64::sinh, sinhf;
    /// The tangent.
    Tan = "math.tan", f64::tan, tanf;
    /// The hyperbolic tangent.
    Tanh = "math.tanh", f64::tanh, tanhf;
}

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal $($trait:ident)?, fold_if = $rule:expr, $function:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise $(, $trait)?),
            format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
            eval = |op: $op, ir: &Ir, a: &Float, b: &Float| {
                checked(op.fastmath(ir), &[*a, *b], ($function)(*a, *b))
            },
            fold_if = $rule
        )]
        pub struct $op {
            lhs: Operand<FloatLike>,
            rhs: Operand<FloatLike>,
            fastmath: Defaulted<Flags<FastMath>>,
            result: Output<FloatLike>,
        }
    )*};
}

binary_ops! {
    /// The angle of the point (`rhs`, `lhs`).
    Atan2 = "math.atan2" Approximate, fold_if = |op, ir, x| is_reliable(op, ir, x, |x| libm::atan2f(x[0], x[1])),
        |y, x: Float| through_f64(|y| y.atan2(x.to_f64()), y);
    /// The magnitude of `lhs` with the sign of `rhs`.
    CopySign = "math.copysign", fold_if = makes_no_nan,
        |x: Float, sign: Float| x.with_sign(sign.is_negative());
    /// `lhs` to the power of `rhs`.
    PowF = "math.powf" Approximate, fold_if = |op, ir, x| is_reliable(op, ir, x, |x| libm::powf(x[0], x[1])),
        |x, y: Float| through_f64(|x| x.powf(y.to_f64()), x);
}

macro_rules! classifications {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $test:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, Elementwise),
            format = "$operand attr-dict `:` type($operand)",
            eval = |op: $op, ir: &Ir, x: &Float| {
                keeps_promises(op.fastmath(ir), &[*x]).then(|| ($test)(*x))
            }
        )]
        pub struct $op {
            operand: Operand<FloatLike>,
            fastmath: Defaulted<Flags<FastMath>>,
            #[ty(bools_like(operand), "result type has i1 element type and same shape as operands")]
            result: Output<BoolLike>,
        }
    )*};
}

classifications! {
    /// Whether a float is neither NaN nor infinite: `%b = math.isfinite %x : f32`.
    IsFinite = "math.isfinite", Float::is_finite;
    /// Whether a float is an infinity.
    IsInf = "math.isinf", Float::is_infinite;
    /// Whether a float is NaN.
    IsNaN = "math.isnan", Float::is_nan;
    /// Whether a float is finite, and neither zero nor subnormal.
    IsNormal = "math.isnormal", Float::is_normal;
}

/// `a * b + c`, rounded once: `%r = math.fma %a, %b, %c : f32`.
#[op(
    name = "math.fma",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
    eval = |op: Fma, ir: &Ir, a: &Float, b: &Float, c: &Float| {
        checked(op.fastmath(ir), &[*a, *b, *c], a.mul_add(*b, *c))
    },
    fold_if = makes_no_nan
)]
pub struct Fma {
    a: Operand<FloatLike>,
    b: Operand<FloatLike>,
    c: Operand<FloatLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<FloatLike>,
}

/// Brings a value into a range: `%r = math.clampf %x to [%low, %high] : f32`.
#[op(
    name = "math.clampf",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
    eval = |op: ClampF, ir: &Ir, x: &Float, min: &Float, max: &Float| {
        checked(op.fastmath(ir), &[*x, *min, *max], maximum(minimum(*x, *max), *min))
    },
    fold_if = never
)]
pub struct ClampF {
    value: Operand<FloatLike>,
    min: Operand<FloatLike>,
    max: Operand<FloatLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<FloatLike>,
}

/// A float to the power of a signed integer: `%p = math.fpowi %x, %n : f32, i32`.
#[op(
    name = "math.fpowi",
    traits(Approximate, Pure, SameOperandsAndResultShape, Elementwise),
    same_type(lhs, result),
    format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)",
    eval = |op: FPowI, ir: &Ir, x: &Float, n: &Int| checked(op.fastmath(ir), &[*x], power(*x, n)),
    fold_if = never
)]
pub struct FPowI {
    lhs: Operand<FloatLike>,
    rhs: Operand<IntLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<FloatLike>,
}

/// The sine and the cosine: `%sin, %cos = math.sincos %x : f32`.
#[op(
    name = "math.sincos",
    traits(Approximate, Pure, SameOperandsAndResultShape, Elementwise),
    same_type(operand, sin, cos),
    format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)",
    eval = |op: Sincos, ir: &Ir, x: &Float| {
        let apply = |function: fn(f64) -> f64| checked(op.fastmath(ir), &[*x], through_f64(function, *x));
        apply(f64::sin).zip(apply(f64::cos))
    },
    fold_if = never,
    result_name = |_: Op, _, index: usize| Some(["sin", "cos"][index].into())
)]
pub struct Sincos {
    operand: Operand<FloatLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    sin: Output<FloatLike>,
    cos: Output<FloatLike>,
}

fn bools_like(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

fn checked(flags: Flags<FastMath>, operands: &[Float], result: Float) -> Option<Float> {
    (keeps_promises(flags, operands) && keeps_promises(flags, &[result])).then_some(result)
}

/// Formats wider than `f64` are neither folded nor run, since they would get only its precision.
fn through_f64(function: impl Fn(f64) -> f64, x: Float) -> Float {
    Float::from_f64(x.format(), function(x.to_f64()))
}

fn power(base: Float, exponent: &Int) -> Float {
    // A huge exponent rounds to an even float, so the sign is worked out apart.
    let is_odd = !exponent.is_zero() && exponent.trailing_zeros() == 0;
    let exponent = Float::from_int(FloatFormat::F64, exponent, Sign::Signed).to_f64();
    through_f64(|x| x.abs().powf(exponent), base).with_sign(is_odd && base.is_negative())
}

/// For ops whose result each lowering defines in its own way.
fn never(_: Op, _: &Ir, _: &[Scalar]) -> bool {
    false
}

fn all_results(op: Op, ir: &Ir, operands: &[Scalar], test: impl Fn(Float) -> bool) -> bool {
    let results = ir.evaluate(op, operands).and_then(Result::ok).unwrap_or_default();
    results.into_iter().filter_map(Scalar::into_float).all(test)
}

fn makes_no_nan(op: Op, ir: &Ir, operands: &[Scalar]) -> bool {
    operands.iter().any(|it| matches!(it, Scalar::Float(x) if x.is_nan()))
        || all_results(op, ir, operands, |result| !result.is_nan())
}

/// Whether other math libraries can be expected to give our result.
///
/// An `f32` result is rounded from an `f64`, and has to agree with `single`, a plain `f32`
/// algorithm. An `f64` result has to end in 29 zeros, which shows that it is exact.
fn is_reliable(op: Op, ir: &Ir, operands: &[Scalar], single: fn(&[f32]) -> f32) -> bool {
    let floats = operands.iter().cloned().filter_map(Scalar::into_float);
    let inputs: SmallVec<[f32; 2]> = floats.map(|x| x.to_f64() as f32).collect();
    let is_settled = |result: Float| match result.format() {
        FloatFormat::F32 => result == single(&inputs).into(),
        FloatFormat::F64 => result.convert_exactly(FloatFormat::F32).is_some(),
        _ => false,
    };
    makes_no_nan(op, ir, operands) && all_results(op, ir, operands, is_settled)
}
