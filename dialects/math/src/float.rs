//! Functions of floats.

use xopt_arith::FastMath;
use xopt_ir::MathFunction;
use xopt_ir::prelude::*;

use Operator::{Math, Round as ToInteger};

macro_rules! unary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $($key:ident = $value:expr),*;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise),
            format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
            $($key = $value),*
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
    AbsF = "math.absf", computes = Operator::FAbs;
    /// Rounds up to an integer.
    Ceil = "math.ceil", computes = ToInteger(Rounding::Up);
    /// Rounds down to an integer.
    Floor = "math.floor", computes = ToInteger(Rounding::Down);
    /// Rounds to the nearest integer, ties away from zero.
    Round = "math.round", computes = ToInteger(Rounding::NearestAway);
    /// Rounds to the nearest integer, ties to even.
    RoundEven = "math.roundeven", computes = ToInteger(Rounding::NearestEven);
    /// Rounds toward zero to an integer.
    Trunc = "math.trunc", computes = ToInteger(Rounding::TowardZero);
    /// The square root.
    Sqrt = "math.sqrt", computes = Operator::Sqrt, fold_if = makes_no_nan;
    /// One over the square root.
    Rsqrt = "math.rsqrt", fold_if = never, eval = |op: Rsqrt, ir: &Ir, x: &Float| {
        checked(ir, op, &[*x], Float::from_f64(x.format(), 1.0).divided_by(x.sqrt()))
    };
    /// The arc cosine.
    Acos = "math.acos", computes = Math(MathFunction::Acos);
    /// The inverse hyperbolic cosine.
    Acosh = "math.acosh", computes = Math(MathFunction::Acosh);
    /// The arc sine.
    Asin = "math.asin", computes = Math(MathFunction::Asin);
    /// The inverse hyperbolic sine.
    Asinh = "math.asinh", computes = Math(MathFunction::Asinh);
    /// The arc tangent.
    Atan = "math.atan", computes = Math(MathFunction::Atan);
    /// The inverse hyperbolic tangent.
    Atanh = "math.atanh", computes = Math(MathFunction::Atanh);
    /// The cube root.
    Cbrt = "math.cbrt", computes = Math(MathFunction::Cbrt);
    /// The cosine.
    Cos = "math.cos", computes = Math(MathFunction::Cos);
    /// The hyperbolic cosine.
    Cosh = "math.cosh", computes = Math(MathFunction::Cosh);
    /// The error function.
    Erf = "math.erf", computes = Math(MathFunction::Erf);
    /// One minus the error function.
    Erfc = "math.erfc", computes = Math(MathFunction::Erfc);
    /// e to the power of the operand.
    Exp = "math.exp", computes = Math(MathFunction::Exp);
    /// 2 to the power of the operand.
    Exp2 = "math.exp2", computes = Math(MathFunction::Exp2);
    /// `exp(x) - 1`, accurate near zero.
    ExpM1 = "math.expm1", computes = Math(MathFunction::ExpM1);
    /// The natural logarithm.
    Log = "math.log", computes = Math(MathFunction::Log);
    /// The logarithm to base 10.
    Log10 = "math.log10", computes = Math(MathFunction::Log10);
    /// `log(1 + x)`, accurate near zero.
    Log1p = "math.log1p", computes = Math(MathFunction::Log1p);
    /// The logarithm to base 2.
    Log2 = "math.log2", computes = Math(MathFunction::Log2);
    /// The sine.
    Sin = "math.sin", computes = Math(MathFunction::Sin);
    /// The hyperbolic sine.
    Sinh = "math.sinh", computes = Math(MathFunction::Sinh);
    /// The tangent.
    Tan = "math.tan", computes = Math(MathFunction::Tan);
    /// The hyperbolic tangent.
    Tanh = "math.tanh", computes = Math(MathFunction::Tanh);
}

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $($key:ident = $value:expr),*;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise),
            format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
            $($key = $value),*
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
    Atan2 = "math.atan2", computes = Math(MathFunction::Atan2);
    /// The magnitude of `lhs` with the sign of `rhs`.
    CopySign = "math.copysign", computes = Operator::CopySign;
    /// `lhs` to the power of `rhs`.
    PowF = "math.powf", computes = Math(MathFunction::Pow);
}

macro_rules! classifications {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $test:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, Elementwise),
            format = "$operand attr-dict `:` type($operand)",
            eval = |op: $op, ir: &Ir, x: &Float| ir.arith_flags(op).admits(*x).then(|| ($test)(*x))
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
    computes = Operator::Fma,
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
        checked(ir, op, &[*x, *min, *max], x.minimum(*max).maximum(*min))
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
    eval = |op: FPowI, ir: &Ir, x: &Float, n: &Int| checked(ir, op, &[*x], power(*x, n)),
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
        let apply = |function: MathFunction| checked(ir, op, &[*x], function.apply(&[*x]));
        apply(MathFunction::Sin).zip(apply(MathFunction::Cos))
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

/// `result`, unless it or an operand breaks a promise of the op's flags.
fn checked(ir: &Ir, op: impl Into<Op>, operands: &[Float], result: Float) -> Option<Float> {
    let flags = ir.arith_flags(op);
    operands.iter().chain([&result]).all(|&it| flags.admits(it)).then_some(result)
}

fn power(base: Float, exponent: &Int) -> Float {
    // A huge exponent rounds to an even float, so the sign is worked out apart.
    let is_odd = !exponent.is_zero() && exponent.trailing_zeros() == 0;
    let exponent = Float::from_int(FloatFormat::F64, exponent, Sign::Signed).to_f64();
    Float::from_f64(base.format(), base.to_f64().abs().powf(exponent))
        .with_sign(is_odd && base.is_negative())
}

/// For ops whose result each lowering defines in its own way.
fn never(_: Op, _: &Ir, _: &[Scalar]) -> bool {
    false
}

fn makes_no_nan(op: Op, ir: &Ir, operands: &[Scalar]) -> bool {
    let is_nan = |lane: &Scalar| matches!(lane, Scalar::Float(x) if x.is_nan());
    let results = ir.evaluate(op, operands).and_then(Result::ok).unwrap_or_default();
    operands.iter().any(is_nan) || !results.iter().any(is_nan)
}
