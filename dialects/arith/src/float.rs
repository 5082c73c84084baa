//! Float arithmetic, rounded to nearest with ties to even.

use xopt_ir::prelude::*;

use crate::FastMath;
use crate::eval::{ignoring_nan, keeps_promises, maximum, minimum};

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, [$($trait:ident)?], $function:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise, $($trait)?),
            format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
            eval = |op: $op, ir: &Ir, a: &Float, b: &Float| apply($function, op.fastmath(ir), *a, *b)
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
    /// Float addition: `%s = arith.addf %a, %b fastmath<nnan> : f32`.
    AddF = "arith.addf", [Commutative], Float::plus;
    /// Float subtraction.
    SubF = "arith.subf", [], Float::minus;
    /// Float multiplication.
    MulF = "arith.mulf", [Commutative], Float::times;
    /// Float division.
    DivF = "arith.divf", [], Float::divided_by;
    /// The remainder of truncated division, as C's `fmod`.
    RemF = "arith.remf", [], Float::remainder;
    /// The lesser of two floats, or NaN if either is.
    MinimumF = "arith.minimumf", [Commutative], minimum;
    /// The greater of two floats, or NaN if either is.
    MaximumF = "arith.maximumf", [Commutative], maximum;
    /// The lesser of two floats. If one is NaN, the other.
    MinNumF = "arith.minnumf", [Commutative], |a, b| ignoring_nan(a, b, minimum);
    /// The greater of two floats. If one is NaN, the other.
    MaxNumF = "arith.maxnumf", [Commutative], |a, b| ignoring_nan(a, b, maximum);
}

fn apply(
    function: fn(Float, Float) -> Float,
    flags: Flags<FastMath>,
    a: Float,
    b: Float,
) -> Option<Float> {
    Some(function(a, b)).filter(|&result| keeps_promises(flags, &[a, b, result]))
}

/// A float with its sign flipped: `%n = arith.negf %x : f32`.
#[op(
    name = "arith.negf",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
    eval = |op: NegF, ir: &Ir, x: &Float| keeps_promises(op.fastmath(ir), &[*x]).then(|| x.negated())
)]
pub struct NegF {
    operand: Operand<FloatLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<FloatLike>,
}
