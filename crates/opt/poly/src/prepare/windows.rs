//! Unrolls the loops over a small window of constant size, as in a filter. What is left is a stencil, which
//! makes each result in one go. A register tile would pass over the output twice.

use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_loops::{address, stored_value, unroll_fully};

/// The most loads and stores that a window may unroll to.
const MAX_ACCESSES: u64 = 64;

/// The values that an op's last subscript depends on, if it is a load or a store.
pub(super) fn last_subscript(ir: &Ir, op: Op) -> Option<Values> {
    let (_, subscripts) = address(ir, op)?;
    let mut used = Values::new();
    subscripts.map.results().last()?.walk(&mut |part| used.extend(subscripts.operand_of(part)));
    Some(used)
}

/// How many loads and stores an op comes to, unless it has other control than loops of constant length.
fn unrolled_accesses(ir: &Ir, op: Op) -> Option<u64> {
    let Some(each) = ir.cast::<For>(op) else {
        return ir.regions(op).is_empty().then_some(address(ir, op).is_some().into());
    };
    let once = ir.ops(each.body(ir)).map(|op| unrolled_accesses(ir, op)).sum::<Option<u64>>()?;
    each.trip_count(ir)?.checked_mul(once.max(1)).filter(|&it| it <= MAX_ACCESSES)
}

/// Whether a loop makes one result of a row, and nothing that it reads along that row would serve other
/// rows too. A register tile would share such loads.
fn is_window(ir: &Ir, each: For) -> bool {
    let Some(row) = ir.parent_op(each).and_then(|op| ir.cast::<For>(op)) else { return false };
    if unrolled_accesses(ir, each.into()).is_none() || unrolled_accesses(ir, row.into()).is_some() {
        return false;
    }
    let along = row.induction_var(ir);
    let is_result = |&op: &Op| {
        stored_value(ir, op).is_some()
            && last_subscript(ir, op).is_some_and(|it| it.contains(&along))
    };
    let Some(result) = ir.walk(row).find(is_result) else { return false };
    let address = || ir.operands(result).skip(1);
    let has = |op: Op, value: Value| ir.operands(op).any(|it| it == value);
    let ivs = || address().filter(|&it| For::of_induction_var(ir, it).is_some());
    let mut moving = ir.walk(each).filter(|&op| last_subscript(ir, op).is_some() && has(op, along));
    !address().any(|it| ir.is_defined_inside(it, each))
        && moving.all(|op| ivs().all(|iv| has(op, iv)))
}

/// `controls` has outer ops before inner.
pub(super) fn unroll(ir: &mut Ir, controls: &[Op]) {
    for &op in controls {
        if ir.contains(op) && ir.cast::<For>(op).is_some_and(|each| is_window(ir, each)) {
            let loops = Vec::from_iter(ir.walk(op).of_kind::<For>());
            loops.into_iter().rev().for_each(|each| _ = unroll_fully(ir, each));
        }
    }
}
