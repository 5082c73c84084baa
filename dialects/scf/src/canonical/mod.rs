//! The canonicalization patterns, and the edits that they share.

mod choices;
mod counted;
mod while_loop;

use xopt_ir::prelude::*;

/// The items whose flag in `keep` is set.
fn kept<T: Copy>(items: &[T], keep: &[bool]) -> SmallVec<[T; 4]> {
    items.iter().zip(keep).filter(|it| *it.1).map(|it| *it.0).collect()
}

/// Drops the results whose flag is clear, which must be unused, and returns the op that is left.
fn retain_results(ir: &mut Ir, op: impl Into<Op>, keep: &[bool]) -> Op {
    let op = op.into();
    let old = kept(&op.into_values(ir), keep);
    let new = ir.rebuild(op, &kept(&ir.result_types(op), keep));
    old.into_iter().zip(ir.results(new)).for_each(|(old, new)| ir.replace_all_uses(old, new));
    ir.erase_op(op);
    new
}

/// Drops the operands whose flag is clear, of those from number `first` on.
fn retain_operands(ir: &mut Ir, op: impl Into<Op>, first: usize, keep: &[bool]) {
    let op = op.into();
    let mut operands: Values = ir.operands(op).collect();
    let tail = kept(&operands[first..], keep);
    operands.truncate(first);
    operands.extend(tail);
    ir.set_operands(op, &operands);
}

/// Whether a block holds nothing but its terminator.
fn is_bare(ir: &Ir, block: Block) -> bool {
    ir.first_op(block) == ir.last_op(block)
}

/// Whether a loop's body may take the place of the loop. Stack buffers end with an iteration, and
/// must not pile up in a loop further out that would not end them.
fn may_unwrap(ir: &Ir, op: impl Into<Op>) -> bool {
    let op = op.into();
    let mut outward =
        ir.ancestors(op).take_while(|&outer| !ir.has_trait(outer, Trait::AllocationScope));
    let repeats = outward.any(|outer| ir.name(outer).implements::<dyn xopt_ir::Loop>())
        || ir.parent_block(op).is_some_and(|block| !ir.is_entry(block));
    !repeats || !ir.walk(op).any(|inner| ir.name(inner).implements::<dyn xopt_pass::StackSlot>())
}
