//! Sums whose terms may be taken in any order: those of integers, and those of floats that have `reassoc`.

use xopt_arith::Builder;
use xopt_ir::prelude::*;

/// If an op adds a term to the sum that is its operand number `position`, the operator that joins two parts of that sum.
pub(crate) fn combiner(ir: &Ir, op: Op, position: usize) -> Option<Operator> {
    use Operator::*;
    let may_regroup = ir.arith_flags(op).contains(ArithFlags::REASSOC);
    match ir.operator(op)? {
        operator @ (Add | Mul | And | Or | Xor | Min(_) | Max(_)) => Some(operator),
        operator @ (FAdd | FMul | Minimum | Maximum) if may_regroup => Some(operator),
        Sub if position == 0 => Some(Add),
        FSub if position == 0 && may_regroup => Some(FAdd),
        _ => None,
    }
}

/// What a further part of a sum starts from, so that it adds nothing to `start`.
pub(crate) fn neutral(ir: &mut Ir, combiner: Operator, start: Value) -> Value {
    let ty = ir.ty(start);
    let b = Builder::new(ir);
    match combiner {
        Operator::Add | Operator::Xor => b.value(0, ty),
        Operator::FAdd => b.value(-0.0, ty),
        Operator::Mul | Operator::FMul => b.value(1, ty),
        // The others do not mind a term that comes twice.
        _ => start,
    }
}
