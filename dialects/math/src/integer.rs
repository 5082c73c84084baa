//! Functions of integers.

use xopt_ir::prelude::*;

macro_rules! unary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $operator:ident;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise),
            format = "$operand attr-dict `:` type($result)",
            computes = Operator::$operator
        )]
        pub struct $op {
            operand: Operand<IntLike>,
            result: Output<IntLike>,
        }
    )*};
}

unary_ops! {
    /// The absolute value: `%a = math.absi %x : i32`. The least value stays as it is.
    AbsI = "math.absi", Abs;
    /// The number of clear bits above the highest set one.
    CountLeadingZeros = "math.ctlz", LeadingZeros;
    /// The number of clear bits below the lowest set one.
    CountTrailingZeros = "math.cttz", TrailingZeros;
    /// The number of set bits.
    CtPop = "math.ctpop", PopCount;
}

/// A signed power: `%p = math.ipowi %base, %exponent : i32`. A negative power of zero is undefined.
#[op(
    name = "math.ipowi",
    traits(SameOperandsAndResultType, Elementwise),
    format = "$lhs `,` $rhs attr-dict `:` type($result)",
    computes = Operator::Pow
)]
pub struct IPowI {
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    result: Output<IntLike>,
}
