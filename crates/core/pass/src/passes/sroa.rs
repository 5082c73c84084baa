//! `--sroa`: scalar replacement of aggregates.

use xopt_ir::prelude::*;

use crate::StackSlot;
use crate::prelude::*;

/// Splits stack slots whose parts are only used one at a time, so that mem2reg can promote those.
#[pass(name = "sroa", title = "SROA", per_scope)]
fn sroa(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let is_slot = |&op: &Op| op != root && ir.name(op).implements::<dyn StackSlot>();
    let mut pending: Vec<Op> = ir.walk(root).skip_isolated().filter(is_slot).collect();
    while let Some(op) = pending.pop() {
        if ir.parent_region(op).is_some_and(|region| !ir.is_graph(region))
            && let Some(slot) = ir.interface::<dyn StackSlot>(op)
            && let Some(parts) = slot.split(ir)
        {
            cx.count("destructured slots", 1);
            pending.extend(parts);
        }
    }
    Ok(())
}
