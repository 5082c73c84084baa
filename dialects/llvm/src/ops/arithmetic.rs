//! Arithmetic, comparisons and `select`.

use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, IntPredicate};

use crate::constraints::*;
use crate::{FastMath, Overflow};
use Quotient::Truncated;
use Sign::{Signed, Unsigned};

/// Ops of two numbers that share a format, and perhaps one attribute.
macro_rules! binary_ops {
    ($types:ident $format:literal $attribute:tt $($(#[$doc:meta])* $op:ident = $name:literal, $traits:tt, $operator:expr;)*) => {
        $(binary_ops!(@one $(#[$doc])* $op $name $traits $types $format $attribute $operator);)*
    };
    (@one $(#[$doc:meta])* $op:ident $name:literal [$($trait:ident),*] $types:ident $format:literal
     { $($attribute:tt)* } $operator:expr) => {
        $(#[$doc])*
        #[op(name = $name, traits(SameOperandsAndResultType, Elementwise, $($trait),*), format = $format, computes = $operator)]
        pub struct $op {
            lhs: Operand<$types>,
            rhs: Operand<$types>,
            $($attribute)*
            result: Output<$types>,
        }
    };
}

binary_ops! {
    Ints "$lhs `,` $rhs (`overflow` `<` $overflowFlags^ `>`)? attr-dict `:` type($result)" {
        #[name = "overflowFlags"]
        overflow: Defaulted<Flags<Overflow>>,
    }

    /// Integer addition: `%s = llvm.add %a, %b overflow<nsw> : i32`.
    Add = "llvm.add", [Pure, Commutative], Operator::Add;
    /// Integer subtraction.
    Sub = "llvm.sub", [Pure], Operator::Sub;
    /// Integer multiplication.
    Mul = "llvm.mul", [Pure, Commutative], Operator::Mul;
    /// A shift to the left.
    Shl = "llvm.shl", [Pure], Operator::Shl;
}

binary_ops! {
    Ints "(`exact` $isExact^)? $lhs `,` $rhs attr-dict `:` type($result)" {
        /// Whether a remainder, or a set bit that is shifted out, makes the result poison.
        #[name = "isExact"]
        #[arithmetic]
        exact: Flag,
    }

    /// Signed division, toward zero.
    SDiv = "llvm.sdiv", [], Operator::Div(Signed, Truncated);
    /// Unsigned division.
    UDiv = "llvm.udiv", [], Operator::Div(Unsigned, Truncated);
    /// A shift to the right that keeps the sign.
    AShr = "llvm.ashr", [Pure], Operator::Shr(Signed);
    /// A shift to the right that brings in zeros.
    LShr = "llvm.lshr", [Pure], Operator::Shr(Unsigned);
}

binary_ops! {
    Ints "$lhs `,` $rhs attr-dict `:` type($result)" {}

    /// The remainder of signed division.
    SRem = "llvm.srem", [], Operator::Rem(Signed);
    /// The remainder of unsigned division.
    URem = "llvm.urem", [], Operator::Rem(Unsigned);
    /// Bitwise and.
    And = "llvm.and", [Pure], Operator::And;
    /// Bitwise exclusive or.
    Xor = "llvm.xor", [Pure], Operator::Xor;
}

binary_ops! {
    Ints "(`disjoint` $isDisjoint^)? $lhs `,` $rhs attr-dict `:` type($result)" {
        /// Whether a bit that is set in both operands makes the result poison.
        #[name = "isDisjoint"]
        disjoint: Flag,
    }

    /// Bitwise or.
    Or = "llvm.or", [Pure], Operator::Or;
}

binary_ops! {
    Floats "$lhs `,` $rhs attr-dict `:` type($result)" {
        #[name = "fastmathFlags"]
        fastmath: Defaulted<Flags<FastMath>>,
    }

    /// Float addition.
    FAdd = "llvm.fadd", [Pure], Operator::FAdd;
    /// Float subtraction.
    FSub = "llvm.fsub", [Pure], Operator::FSub;
    /// Float multiplication.
    FMul = "llvm.fmul", [Pure], Operator::FMul;
    /// Float division.
    FDiv = "llvm.fdiv", [Pure], Operator::FDiv;
    /// The remainder of float division, as C's `fmod`.
    FRem = "llvm.frem", [Pure], Operator::FRem;
}

/// A float with its sign flipped.
#[op(
    name = "llvm.fneg",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$operand attr-dict `:` type($result)",
    computes = Operator::FNeg
)]
pub struct FNeg {
    operand: Operand<Floats>,
    #[name = "fastmathFlags"]
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<Floats>,
}

fn bools_like(ty: Type) -> Type {
    if ty.is_vector() { ty.with_element(Type::I1) } else { Type::I1 }
}

/// Compares integers or pointers: `%less = llvm.icmp "slt" %a, %b : i32`.
#[op(
    name = "llvm.icmp",
    traits(Pure, SameTypeOperands, Elementwise),
    format = "custom<QuotedInt>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)",
    computes = |op, ir| ir.ty(op.lhs(ir)).lane().is_int().then(|| Operator::Compare(op.predicate(ir)))
)]
pub struct ICmp {
    predicate: IntPredicate,
    lhs: Operand<Comparable>,
    rhs: Operand<Comparable>,
    #[ty(bools_like(lhs), "result type has i1 element type and same shape as operands")]
    result: Output<Bools>,
}

/// Compares floats: `%less = llvm.fcmp "olt" %a, %b : f32`.
#[op(
    name = "llvm.fcmp",
    traits(Pure, SameTypeOperands, Elementwise),
    format = "custom<QuotedFloat>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)",
    computes = |op, ir| Operator::FCompare(op.predicate(ir))
)]
pub struct FCmp {
    predicate: FloatPredicate,
    lhs: Operand<Floats>,
    rhs: Operand<Floats>,
    #[name = "fastmathFlags"]
    fastmath: Defaulted<Flags<FastMath>>,
    #[ty(bools_like(lhs), "result type has i1 element type and same shape as operands")]
    result: Output<Bools>,
}

struct QuotedInt;

impl QuotedInt {
    fn parse(p: &mut Parser) -> Result<IntPredicate> {
        if p.at_string() {
            p.property::<IntPredicate>()
        } else {
            Err(p.error("expected a predicate in quotes"))
        }
    }

    fn print(p: &mut Printer, predicate: IntPredicate) {
        p.string(predicate.keyword());
    }
}

struct QuotedFloat;

impl QuotedFloat {
    fn parse(p: &mut Parser) -> Result<FloatPredicate> {
        if !p.at_string() || p.at("\"false\"") || p.at("\"true\"") {
            Err(p.error("expected a predicate in quotes, such as \"oeq\" or \"_true\""))
        } else if p.eat("\"_false\"") {
            Ok(FloatPredicate::False)
        } else if p.eat("\"_true\"") {
            Ok(FloatPredicate::True)
        } else {
            p.property::<FloatPredicate>()
        }
    }

    fn print(p: &mut Printer, predicate: FloatPredicate) {
        p.string(match predicate {
            FloatPredicate::False => "_false",
            FloatPredicate::True => "_true",
            other => other.keyword(),
        });
    }
}

/// One of two values: `%x = llvm.select %c, %a, %b : i1, f32`.
#[op(
    name = "llvm.select",
    traits(Pure),
    same_type(if_true, if_false, result),
    format = "$condition `,` $if_true `,` $if_false attr-dict `:` type($condition) `,` type($result)",
    computes = |op, ir| {
        let condition = ir.ty(op.condition(ir));
        (condition == Type::I1 || condition == bools_like(ir.ty(op.result(ir)))).then_some(Operator::Select)
    }
)]
pub struct Select {
    condition: Operand<Bools>,
    if_true: Operand<Compatible>,
    if_false: Operand<Compatible>,
    #[name = "fastmathFlags"]
    fastmath: Defaulted<Flags<FastMath>>,
    result: Output<Compatible>,
}

/// Its operand, with some fixed value in place of poison or `undef`.
#[op(
    name = "llvm.freeze",
    traits(Pure, SameOperandsAndResultType),
    format = "$value attr-dict `:` type($value)"
)]
pub struct Freeze {
    value: Operand<Compatible>,
    result: Output<Compatible>,
}
