//! `--loop-invariant-code-motion`

use xopt_ir::Loop;
use xopt_ir::prelude::*;

use crate::prelude::*;

/// Moves out of each loop the ops that compute the same on every iteration.
///
/// Only pure ops move, since the loop may not run at all.
#[pass(name = "loop-invariant-code-motion", title = "LoopInvariantCodeMotion", per_scope)]
fn loop_invariant_code_motion(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let is_loop = |&op: &Op| {
        op != root && ir.name(op).implements::<dyn Loop>() && !ir.has_trait(op, Trait::Isolated)
    };
    let inner_first: Vec<Op> = ir.walk_post(root).skip_isolated().filter(is_loop).collect();
    for outer in inner_first {
        let regions =
            ir.interface::<dyn Loop>(outer).map(|it| it.loop_regions(ir)).unwrap_or_default();
        let ops: Vec<Op> =
            regions.iter().flat_map(|&it| ir.blocks(it)).flat_map(|block| ir.ops(block)).collect();
        for op in ops {
            if is_invariant(ir, op, outer) {
                ir.move_op(op, Point::Before(outer));
                cx.count("num-hoisted", 1);
            }
        }
    }
    Ok(())
}

fn is_invariant(ir: &Ir, op: Op, outer: Op) -> bool {
    let varies = |value| ir.is_defined_inside(value, outer) && !ir.is_defined_inside(value, op);
    !ir.name(op).may_have_trait(Trait::Terminator)
        && !ir.operands(op).any(varies)
        && ir.is_pure(op)
        && !ir.walk(op).skip_isolated().skip(1).any(|inner| ir.operands(inner).any(varies))
}
