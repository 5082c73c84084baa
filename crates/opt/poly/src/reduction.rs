//! Sums whose terms may be taken in any order: those of integers, and those of floats that have `reassoc`.

use xopt_arith::{Builder, IntPredicate};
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

/// Writes each choice between two integers by their own order, in a loop, as a minimum or a maximum.
pub(crate) fn form_extrema(ir: &mut Ir, function: Op) {
    use IntPredicate::*;
    let selects = ir.walk(function).skip_isolated().of_kind::<xopt_arith::Select>();
    for select in Vec::from_iter(selects) {
        let [condition, yes, no] = [0, 1, 2].map(|index| ir.operand(select, index));
        let Some(test) = ir.defining_op(condition) else { continue };
        let Some(Operator::Compare(predicate)) = ir.operator(test) else { continue };
        let compared = [0, 1].map(|index| ir.operand(test, index));
        let is_swapped = compared == [no, yes];
        if matches!(predicate, Eq | Ne)
            || compared != [yes, no] && !is_swapped
            || ir.ty(yes).int_width().is_none()
            || ir.enclosing::<xopt_affine::For>(select).is_none()
        {
            continue;
        }
        ir.focus(select);
        let b = Builder::new(ir);
        let extremum = if matches!(predicate, Sgt | Sge | Ugt | Uge) != is_swapped {
            b.max(yes, no, predicate.sign())
        } else {
            b.min(yes, no, predicate.sign())
        };
        ir.replace_op(select, extremum);
        if ir.is_dead(test) {
            ir.erase_op(test);
        }
    }
}
