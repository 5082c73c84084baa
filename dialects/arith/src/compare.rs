//! Comparisons.

use xopt_ir::prelude::*;
use xopt_ir::{FloatPredicate, IntPredicate};

use crate::FastMath;

pub(crate) fn bools_like(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

/// Compares integers: `%less = arith.cmpi slt, %a, %b : i32`.
#[op(
    name = "arith.cmpi",
    traits(Pure, SameTypeOperands, Elementwise),
    format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)",
    computes = |op, ir| Operator::Compare(op.predicate(ir))
)]
pub struct CmpI {
    predicate: IntPredicate,
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    #[ty(bools_like(lhs), "result type has i1 element type and same shape as operands")]
    result: Output<BoolLike>,
}

/// Compares floats: `%less = arith.cmpf olt, %a, %b : f32`.
#[op(
    name = "arith.cmpf",
    traits(Pure, SameTypeOperands, Elementwise),
    format = "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)",
    computes = |op, ir| Operator::FCompare(op.predicate(ir))
)]
pub struct CmpF {
    predicate: FloatPredicate,
    lhs: Operand<FloatLike>,
    rhs: Operand<FloatLike>,
    fastmath: Defaulted<Flags<FastMath>>,
    #[ty(bools_like(lhs), "result type has i1 element type and same shape as operands")]
    result: Output<BoolLike>,
}
