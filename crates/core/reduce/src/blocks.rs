//! Cuts of the control-flow graph: taking one way out of a branch, and removing a block.

use xopt_ir::prelude::*;
use xopt_ir::{Branch, DominatorTree};

use crate::cut::{Editor, Place, places};

pub(crate) fn branches(ir: &Ir) -> Vec<Place> {
    places(ir, |op| usize::from(ir.successors(op).len() > 1))
}

pub(crate) fn take_first(editor: &mut Editor<'_>, place: Place) -> Option<()> {
    take(editor.ir, place.op, 0)
}

pub(crate) fn take_last(editor: &mut Editor<'_>, place: Place) -> Option<()> {
    let last = editor.ir.successors(place.op).len() - 1;
    take(editor.ir, place.op, last)
}

/// Replaces a branch by its dialect's plain jump, and drops the blocks that are then out of reach.
fn take(ir: &mut Ir, op: Op, successor: usize) -> Option<()> {
    let is_jump = |name: &OpName| {
        name.dialect_name() == ir.name(op).dialect_name()
            && name.implements::<dyn Branch>()
            && name.def().successors.len() == 1
            && name.def().operands.len() == 1
    };
    let mut jump = OpState::new(ir.dialects().ops().into_iter().find(is_jump)?);
    jump.operands(&ir.successor_operands(op, successor)?)
        .successors(&[ir.successor(op, successor)]);
    let region = ir.parent_region(op)?;
    ir.focus(op);
    ir.build(&mut jump);
    ir.erase_op(op);
    ir.erase_unreachable_blocks(region);
    Some(())
}

/// The last op of each block but the entries.
pub(crate) fn inner_blocks(ir: &Ir) -> Vec<Place> {
    places(ir, |op| {
        usize::from(
            ir.parent_block(op).is_some_and(|it| !ir.is_entry(it) && ir.last_op(it) == Some(op)),
        )
    })
}

/// Removes a block with its ops. The branches to it go on to its successor, or to another exit.
pub(crate) fn bypass(editor: &mut Editor<'_>, Place { op: end, .. }: Place) -> Option<()> {
    let ir = &*editor.ir;
    let block = ir.parent_block(end).filter(|&it| !ir.is_entry(it))?;
    let is_exit = |&it: &Block| ir.last_op(it).is_some_and(|last| ir.successors(last).len() == 0);
    let exits = ir.blocks(ir.block_region(block)).skip(1).filter(is_exit);
    let next = ir.successors(end).chain(exits).find(|&it| it != block);
    let entries = Vec::from_iter(ir.block_uses(block).filter(|it| it.op != end));
    if next.is_none() && !entries.is_empty() {
        return None;
    }
    let values = Vec::from_iter(
        ir.args(block).iter().copied().chain(ir.ops(block).flat_map(|it| ir.results(it))),
    );
    let top = ir.last_op(ir.entry_block(ir.block_region(block))?)?;
    for value in values {
        if editor.ir.users(value).any(|it| editor.ir.parent_block(it) != Some(block)) {
            editor.replace(value, top)?;
        }
    }
    for Use { op, index } in entries {
        let mut passed = Values::new();
        for ty in editor.ir.types_of(editor.ir.args(next?)) {
            passed.push(editor.stand_in(ty, top)?);
        }
        editor.ir.set_successor(op, index, next?);
        if let Some(branch) = editor.ir.interface::<dyn Branch>(op) {
            branch.set_forwarded(editor.ir, &[(index, passed)]);
        }
    }
    editor.ir.erase_blocks(&[block]);
    Some(())
}

/// Removes a block, but keeps its ops at the end of the block that dominates it.
pub(crate) fn merge(editor: &mut Editor<'_>, place: Place) -> Option<()> {
    let ir = &mut *editor.ir;
    let block = ir.parent_block(place.op).filter(|&it| !ir.is_entry(it))?;
    if let Some(Use { op: jump, .. }) = ir.only_block_use(block)
        && ir.successors(jump).len() == 1
        && jump != place.op
    {
        let passed = ir.successor_operands(jump, 0)?;
        let before = ir.parent_block(jump)?;
        ir.erase_op(jump);
        ir.inline_block(block, Point::End(before), &passed);
        return Some(());
    }
    let region = ir.block_region(block);
    let dominator = DominatorTree::new(ir, region).parent(block).or(ir.entry_block(region))?;
    let end = ir.last_op(dominator)?;
    for arg in editor.ir.args(block).to_vec() {
        editor.replace(arg, end)?;
    }
    for op in Vec::from_iter(editor.ir.ops(block).filter(|&it| it != place.op)) {
        editor.ir.move_op(op, Point::Before(end));
    }
    bypass(editor, place)
}
