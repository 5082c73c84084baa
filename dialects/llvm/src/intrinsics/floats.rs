//! Functions of floats.

use xopt_ir::MathFunction;
use xopt_ir::prelude::*;

use crate::constraints::*;
use crate::{ExceptionBehavior, FastMath, RoundingMode};

functions! {
    [SameOperandsAndResultType, Elementwise]
    { x: Operand<Floats>, #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, result: Output<Floats> }
    FAbs = "llvm.intr.fabs" [computes = Operator::FAbs],
    Sqrt = "llvm.intr.sqrt" [computes = Operator::Sqrt],
    Ceil = "llvm.intr.ceil" [computes = Operator::Round(Rounding::Up)],
    Floor = "llvm.intr.floor" [computes = Operator::Round(Rounding::Down)],
    Trunc = "llvm.intr.trunc" [computes = Operator::Round(Rounding::TowardZero)],
    Round = "llvm.intr.round" [computes = Operator::Round(Rounding::NearestAway)],
    RoundEven = "llvm.intr.roundeven" [computes = Operator::Round(Rounding::NearestEven)],
    Rint = "llvm.intr.rint" [computes = Operator::Round(Rounding::NearestEven)],
    NearbyInt = "llvm.intr.nearbyint" [computes = Operator::Round(Rounding::NearestEven)],
    Acos = "llvm.intr.acos" [computes = Operator::Math(MathFunction::Acos)],
    Asin = "llvm.intr.asin" [computes = Operator::Math(MathFunction::Asin)],
    Atan = "llvm.intr.atan" [computes = Operator::Math(MathFunction::Atan)],
    Cos = "llvm.intr.cos" [computes = Operator::Math(MathFunction::Cos)],
    Cosh = "llvm.intr.cosh" [computes = Operator::Math(MathFunction::Cosh)],
    Sin = "llvm.intr.sin" [computes = Operator::Math(MathFunction::Sin)],
    Sinh = "llvm.intr.sinh" [computes = Operator::Math(MathFunction::Sinh)],
    Tan = "llvm.intr.tan" [computes = Operator::Math(MathFunction::Tan)],
    Tanh = "llvm.intr.tanh" [computes = Operator::Math(MathFunction::Tanh)],
    Exp = "llvm.intr.exp" [computes = Operator::Math(MathFunction::Exp)],
    Exp2 = "llvm.intr.exp2" [computes = Operator::Math(MathFunction::Exp2)],
    Exp10 = "llvm.intr.exp10",
    Log = "llvm.intr.log" [computes = Operator::Math(MathFunction::Log)],
    Log2 = "llvm.intr.log2" [computes = Operator::Math(MathFunction::Log2)],
    Log10 = "llvm.intr.log10" [computes = Operator::Math(MathFunction::Log10)],
}

functions! {
    [SameOperandsAndResultType, Elementwise]
    { a: Operand<Floats>, b: Operand<Floats>, #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, result: Output<Floats> }
    CopySign = "llvm.intr.copysign" [computes = Operator::CopySign],
    MaxNum = "llvm.intr.maxnum" [computes = Operator::MaxNum],
    MinNum = "llvm.intr.minnum" [computes = Operator::MinNum],
    Maximum = "llvm.intr.maximum" [computes = Operator::Maximum],
    Minimum = "llvm.intr.minimum" [computes = Operator::Minimum],
    Atan2 = "llvm.intr.atan2" [computes = Operator::Math(MathFunction::Atan2)],
    Pow = "llvm.intr.pow" [computes = Operator::Math(MathFunction::Pow)],
}

functions! {
    [SameOperandsAndResultType, Elementwise]
    { a: Operand<Floats>, b: Operand<Floats>, c: Operand<Floats>,
      #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, result: Output<Floats> }
    Fma = "llvm.intr.fma" [computes = Operator::Fma],
    FMulAdd = "llvm.intr.fmuladd" [eval = |a: &Float, b: &Float, c: &Float| a.times(*b).plus(*c), fold_if = fuses_alike],
}

/// A target may round once or twice.
fn fuses_alike(_: Op, _: &Ir, lane: &[Scalar]) -> bool {
    let &[Scalar::Float(a), Scalar::Float(b), Scalar::Float(c)] = lane else { return false };
    a.mul_add(b, c) == a.times(b).plus(c)
}

functions! {
    []
    { x: Operand<Floats>, power: Operand<Integer>, #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, result: Output<Compatible> }
    PowI = "llvm.intr.powi",
    Ldexp = "llvm.intr.ldexp",
}

functions! {
    []
    { x: Operand<Floats>, #[name = "fastmathFlags"] fastmath: Defaulted<Flags<FastMath>>, result: Output<Compatible> }
    Frexp = "llvm.intr.frexp",
    Sincos = "llvm.intr.sincos",
}

functions! {
    []
    { x: Operand<Floats>, result: Output<Compatible> }
    Lrint = "llvm.intr.lrint",
    Llrint = "llvm.intr.llrint",
    Lround = "llvm.intr.lround",
    Llround = "llvm.intr.llround",
}

intrinsics! {
    [traits(Pure),]
    { x: Operand<Floats>, bit: i32, result: Output<Compatible> }
    IsFpclass = "llvm.intr.is.fpclass",
}

intrinsics! {
    [format = "$x $fpExceptionBehavior attr-dict `:` type($x) `to` type($result)",]
    { x: Operand<Compatible>, #[name = "fpExceptionBehavior"] exceptions: ExceptionBehavior, result: Output<Compatible> }
    ConstrainedFpext = "llvm.intr.experimental.constrained.fpext",
}

intrinsics! {
    [format = "$x $roundingmode $fpExceptionBehavior attr-dict `:` type($x) `to` type($result)",]
    { x: Operand<Compatible>, roundingmode: RoundingMode,
      #[name = "fpExceptionBehavior"] exceptions: ExceptionBehavior, result: Output<Compatible> }
    ConstrainedFptrunc = "llvm.intr.experimental.constrained.fptrunc",
    ConstrainedSitofp = "llvm.intr.experimental.constrained.sitofp",
    ConstrainedUitofp = "llvm.intr.experimental.constrained.uitofp",
}
