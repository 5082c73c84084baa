//! Float arithmetic, rounded to nearest with ties to even.

use xopt_ir::prelude::*;

use crate::FastMath;

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, [$($trait:ident)?], $operator:ident;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise, $($trait)?),
            format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
            computes = Operator::$operator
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
    AddF = "arith.addf", [Commutative], FAdd;
    /// Float subtraction.
    SubF = "arith.subf", [], FSub;
    /// Float multiplication.
    MulF = "arith.mulf", [Commutative], FMul;
    /// Float division.
    DivF = "arith.divf", [], FDiv;
    /// The remainder of truncated division, as C's `fmod`.
    RemF = "arith.remf", [], FRem;
    /// The lesser of two floats, or NaN if either is.
    MinimumF = "arith.minimumf", [Commutative], Minimum;
    /// The greater of two floats, or NaN if either is.
    MaximumF = "arith.maximumf", [Commutative], Maximum;
    /// The lesser of two floats. If one is NaN, the other.
    MinNumF = "arith.minnumf", [Commutative], MinNum;
    /// The greater of two floats. If one is NaN, the other.
    MaxNumF = "arith.maxnumf", [Commutative], MaxNum;
}

/// A float with its sign flipped: `%n = arith.negf %x : f32`.
#[op(
    name = "arith.negf",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
    computes = Operator::FNeg
)]
pub struct NegF {
    operand: Operand<FloatLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<FloatLike>,
}
