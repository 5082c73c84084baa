//! `select(a < b, a, b)` is a minimum, which may be regrouped where a choice may not.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;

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
