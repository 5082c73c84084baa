//! Integer arithmetic.

use xopt_ir::prelude::*;

use crate::Overflow;
use Operator::*;
use Quotient::{Ceiling, Floor, Truncated};
use Sign::{Signed, Unsigned};

/// Ops of two integers that share a format, and perhaps one attribute.
macro_rules! binary_ops {
    ($format:literal $attribute:tt
     $($(#[$doc:meta])* $op:ident = $name:literal, $traits:tt, $operator:expr $(, $namer:ident)?;)*) => {
        $(binary_ops!(@one $(#[$doc])* $op $name $traits $format $attribute $operator $(, $namer)?);)*
    };
    (@one $(#[$doc:meta])* $op:ident $name:literal [$($trait:ident),*] $format:literal
     { $($attribute:tt)* } $operator:expr $(, $namer:ident)?) => {
        $(#[$doc])*
        #[op(
            name = $name,
            traits(SameOperandsAndResultType, Elementwise, $($trait),*),
            format = $format,
            computes = $operator
            $(, result_name = |op: $op, ir, _| $namer(op, ir))?
        )]
        pub struct $op {
            lhs: Operand<IntLike>,
            rhs: Operand<IntLike>,
            $($attribute)*
            result: Output<IntLike>,
        }
    };
}

binary_ops! {
    "$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($result)" {
        #[name = "overflowFlags"]
        overflow: Defaulted<Flags<Overflow>>,
    }

    /// Integer addition: `%s = arith.addi %a, %b overflow<nsw> : i32`.
    AddI = "arith.addi", [Pure, Commutative], Add;
    /// Integer subtraction.
    SubI = "arith.subi", [Pure], Sub;
    /// Integer multiplication.
    MulI = "arith.muli", [Pure, Commutative], Mul, vscale_multiple;
    /// A shift to the left. A count of the width or more gives poison.
    ShLI = "arith.shli", [Pure], Shl;
}

/// `vscale` times 4 prints as `%c4_vscale`.
fn vscale_multiple(op: MulI, ir: &Ir) -> Option<String> {
    let name = |scale, factor| {
        let is_scale = ir.name(ir.defining_op(scale)?).as_str() == "vector.vscale";
        if is_scale { Some(format!("c{}_vscale", ir.const_i64(factor)?)) } else { None }
    };
    name(op.lhs(ir), op.rhs(ir)).or_else(|| name(op.rhs(ir), op.lhs(ir)))
}

binary_ops! {
    "$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)" {
        /// Whether a remainder, or a set bit that is shifted out, makes the result poison.
        #[name = "isExact"]
        #[arithmetic]
        exact: Flag,
    }

    /// Signed division, toward zero. Division by zero and overflow are undefined.
    DivSI = "arith.divsi", [], Div(Signed, Truncated);
    /// Unsigned division. Division by zero is undefined.
    DivUI = "arith.divui", [], Div(Unsigned, Truncated);
    /// A shift to the right that copies the sign. A count of the width or more gives poison.
    ShRSI = "arith.shrsi", [Pure], Shr(Signed);
    /// A shift to the right that fills with zeros. A count of the width or more gives poison.
    ShRUI = "arith.shrui", [Pure], Shr(Unsigned);
}

binary_ops! {
    "$lhs `,` $rhs attr-dict `:` type($result)" {}

    /// Signed division, rounded up. Division by zero and overflow are undefined.
    CeilDivSI = "arith.ceildivsi", [], Div(Signed, Ceiling);
    /// Unsigned division, rounded up. Division by zero is undefined.
    CeilDivUI = "arith.ceildivui", [], Div(Unsigned, Ceiling);
    /// Signed division, rounded down. Division by zero and overflow are undefined.
    FloorDivSI = "arith.floordivsi", [], Div(Signed, Floor);
    /// The signed remainder, which has the sign of `lhs`. Division by zero is undefined.
    RemSI = "arith.remsi", [], Rem(Signed);
    /// The unsigned remainder. Division by zero is undefined.
    RemUI = "arith.remui", [], Rem(Unsigned);
    /// Bitwise and.
    AndI = "arith.andi", [Pure, Commutative], And;
    /// Bitwise or.
    OrI = "arith.ori", [Pure, Commutative], Or;
    /// Bitwise exclusive or.
    XOrI = "arith.xori", [Pure, Commutative], Xor;
    /// The lesser of two signed integers.
    MinSI = "arith.minsi", [Pure, Commutative], Min(Signed);
    /// The greater of two signed integers.
    MaxSI = "arith.maxsi", [Pure, Commutative], Max(Signed);
    /// The lesser of two unsigned integers.
    MinUI = "arith.minui", [Pure, Commutative], Min(Unsigned);
    /// The greater of two unsigned integers.
    MaxUI = "arith.maxui", [Pure, Commutative], Max(Unsigned);
}

/// A sum and its carry: `%sum, %carry = arith.addui_extended %a, %b : i32, i1`.
#[op(
    name = "arith.addui_extended",
    traits(Pure, Commutative, Elementwise),
    same_type(lhs, rhs, sum),
    format = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)",
    computes = AddWithOverflow(Unsigned),
    result_name = |_: Op, _, index: usize| Some(["sum", "overflow"][index].into())
)]
pub struct AddUIExtended {
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    sum: Output<IntLike>,
    overflow: Output<BoolLike>,
}

macro_rules! extended_products {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $sign:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, Commutative, Elementwise),
            same_type(lhs, rhs, low, high),
            format = "$lhs `,` $rhs attr-dict `:` type($lhs)",
            computes = MulExtended($sign),
            result_name = |_: Op, _, index: usize| Some(["low", "high"][index].into())
        )]
        pub struct $op {
            lhs: Operand<IntLike>,
            rhs: Operand<IntLike>,
            low: Output<IntLike>,
            high: Output<IntLike>,
        }
    )*};
}

extended_products! {
    /// Both halves of a signed product: `%low, %high = arith.mulsi_extended %a, %b : i32`.
    MulSIExtended = "arith.mulsi_extended", Signed;
    /// Both halves of an unsigned product: `%low, %high = arith.mului_extended %a, %b : i32`.
    MulUIExtended = "arith.mului_extended", Unsigned;
}
