//! Integer arithmetic.

use xopt_ir::Speculation;
use xopt_ir::prelude::*;

use crate::Overflow;
use crate::eval::{quotient, remainder, shift_count};
use Quotient::{Ceiling, Floor, Truncated};
use Sign::{Signed, Unsigned};

/// Ops of two integers that share a format, and perhaps one attribute.
macro_rules! binary_ops {
    ($format:literal $attribute:tt
     $($(#[$doc:meta])* $op:ident = $name:literal, $traits:tt, $eval:expr;)*) => {
        $(binary_ops!(@one $(#[$doc])* $op $name $traits $format $attribute $eval);)*
    };
    (@one $(#[$doc:meta])* $op:ident $name:literal [$($trait:ident),*] $format:literal
     { $($attribute:tt)* } $eval:expr) => {
        $(#[$doc])*
        #[op(
            name = $name,
            traits(SameOperandsAndResultType, Elementwise, $($trait),*),
            format = $format,
            eval = $eval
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
    AddI = "arith.addi", [Pure, Commutative], |op: AddI, ir: &Ir, a: &Int, b: &Int| {
        unless_wrapped(a.wrapping_add(b), op.overflow(ir), |sign| a.checked_add(b, sign).is_some())
    };
    /// Integer subtraction.
    SubI = "arith.subi", [Pure], |op: SubI, ir: &Ir, a: &Int, b: &Int| {
        unless_wrapped(a.wrapping_sub(b), op.overflow(ir), |sign| a.checked_sub(b, sign).is_some())
    };
    /// Integer multiplication.
    MulI = "arith.muli", [Pure, Commutative], |op: MulI, ir: &Ir, a: &Int, b: &Int| {
        unless_wrapped(a.wrapping_mul(b), op.overflow(ir), |sign| a.checked_mul(b, sign).is_some())
    };
    /// A shift to the left. A count of the width or more gives poison.
    ShLI = "arith.shli", [Pure], |op: ShLI, ir: &Ir, a: &Int, b: &Int| {
        let count = shift_count(b)?;
        unless_wrapped(a.shl(count), op.overflow(ir), |sign| a.shl(count).shr(count, sign) == *a)
    };
}

binary_ops! {
    "$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)" {
        /// Whether a remainder, or a set bit that is shifted out, makes the result poison.
        #[name = "isExact"]
        exact: Flag,
    }

    /// Signed division, toward zero. Division by zero and overflow are undefined.
    DivSI = "arith.divsi", [NoMemoryEffect],
        |op: DivSI, ir: &Ir, a: &Scalar, b: &Scalar| divide(a, b, Signed, op.exact(ir));
    /// Unsigned division. Division by zero is undefined.
    DivUI = "arith.divui", [NoMemoryEffect],
        |op: DivUI, ir: &Ir, a: &Scalar, b: &Scalar| divide(a, b, Unsigned, op.exact(ir));
    /// A shift to the right that copies the sign. A count of the width or more gives poison.
    ShRSI = "arith.shrsi", [Pure],
        |op: ShRSI, ir: &Ir, a: &Int, b: &Int| shift_right(a, b, Signed, op.exact(ir));
    /// A shift to the right that fills with zeros. A count of the width or more gives poison.
    ShRUI = "arith.shrui", [Pure],
        |op: ShRUI, ir: &Ir, a: &Int, b: &Int| shift_right(a, b, Unsigned, op.exact(ir));
}

binary_ops! {
    "$lhs `,` $rhs attr-dict `:` type($result)" {}

    /// Signed division, rounded up. Division by zero and overflow are undefined.
    CeilDivSI = "arith.ceildivsi", [NoMemoryEffect],
        |a: &Scalar, b: &Scalar| quotient(a, b, Signed, Ceiling);
    /// Unsigned division, rounded up. Division by zero is undefined.
    CeilDivUI = "arith.ceildivui", [NoMemoryEffect],
        |a: &Scalar, b: &Scalar| quotient(a, b, Unsigned, Ceiling);
    /// Signed division, rounded down. Division by zero and overflow are undefined.
    FloorDivSI = "arith.floordivsi", [NoMemoryEffect],
        |a: &Scalar, b: &Scalar| quotient(a, b, Signed, Floor);
    /// The signed remainder, which has the sign of `lhs`. Division by zero is undefined.
    RemSI = "arith.remsi", [NoMemoryEffect], |a: &Scalar, b: &Scalar| remainder(a, b, Signed);
    /// The unsigned remainder. Division by zero is undefined.
    RemUI = "arith.remui", [NoMemoryEffect], |a: &Scalar, b: &Scalar| remainder(a, b, Unsigned);
    /// Bitwise and.
    AndI = "arith.andi", [Pure, Commutative], Int::and;
    /// Bitwise or.
    OrI = "arith.ori", [Pure, Commutative], Int::or;
    /// Bitwise exclusive or.
    XOrI = "arith.xori", [Pure, Commutative], Int::xor;
    /// The lesser of two signed integers.
    MinSI = "arith.minsi", [Pure, Commutative], |a: &Int, b: &Int| Int::min(a, b, Signed);
    /// The greater of two signed integers.
    MaxSI = "arith.maxsi", [Pure, Commutative], |a: &Int, b: &Int| Int::max(a, b, Signed);
    /// The lesser of two unsigned integers.
    MinUI = "arith.minui", [Pure, Commutative], |a: &Int, b: &Int| Int::min(a, b, Unsigned);
    /// The greater of two unsigned integers.
    MaxUI = "arith.maxui", [Pure, Commutative], |a: &Int, b: &Int| Int::max(a, b, Unsigned);
}

/// `result`, unless a flag promises a reading in which it does not fit.
pub(crate) fn unless_wrapped(
    result: Int,
    flags: Flags<Overflow>,
    fits: impl Fn(Sign) -> bool,
) -> Option<Int> {
    let holds = |sign| !flags.contains(Overflow::of(sign)) || fits(sign);
    (holds(Signed) && holds(Unsigned)).then_some(result)
}

fn divide(a: &Scalar, b: &Scalar, sign: Sign, exact: bool) -> Result<Option<Int>, Undefined> {
    let result = quotient(a, b, sign, Truncated)?;
    let is_inexact = exact && remainder(a, b, sign)?.is_some_and(|rest| !rest.is_zero());
    Ok(result.filter(|_| !is_inexact))
}

fn shift_right(a: &Int, count: &Int, sign: Sign, exact: bool) -> Option<Int> {
    let count = shift_count(count)?;
    (!exact || a.trailing_zeros() >= count).then(|| a.shr(count, sign))
}

// Hardware traps on the signed remainder of the least value by -1, as it does on the quotient.
#[interface(ops(DivSI, CeilDivSI, FloorDivSI, RemSI))]
impl Speculation for _ {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        ir.const_int(self.rhs(ir)).is_some_and(|rhs| !rhs.is_zero() && !rhs.is_all_ones())
    }
}

#[interface(ops(DivUI, CeilDivUI, RemUI))]
impl Speculation for _ {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        ir.const_int(self.rhs(ir)).is_some_and(|rhs| !rhs.is_zero())
    }
}

/// A sum and its carry: `%sum, %carry = arith.addui_extended %a, %b : i32, i1`.
#[op(
    name = "arith.addui_extended",
    traits(Pure, Commutative, Elementwise),
    same_type(lhs, rhs, sum),
    format = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)",
    eval = |a: &Int, b: &Int| (a.wrapping_add(b), a.checked_add(b, Unsigned).is_none()),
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
            eval = |a: &Int, b: &Int| (a.wrapping_mul(b), high_half(a, b, $sign)),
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

fn high_half(a: &Int, b: &Int, sign: Sign) -> Int {
    let width = a.width();
    let product = a.resize(2 * width, sign).wrapping_mul(&b.resize(2 * width, sign));
    product.shr(width, sign).resize(width, sign)
}
