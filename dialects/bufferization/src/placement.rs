//! Moving allocations out of branches and loops, and onto the stack.

use xopt_ir::prelude::*;
use xopt_ir::{Loop, RegionFlow};
use xopt_memref::{Alloc, Alloca};
use xopt_pass::prelude::*;
use xopt_pass::strongly_connected_components;

use crate::flow::BufferFlow;

/// The terminators that may hand on a buffer.
fn exits_with(ir: &Ir, flow: &BufferFlow, buffer: Value) -> Vec<Op> {
    let reached = flow.reached_from(vec![buffer]);
    let members = flow.members(flow.class(buffer)).filter(|it| reached.contains(it));
    members.flat_map(|it| ir.users(it)).filter(|&it| ir.has_trait(it, Trait::Terminator)).collect()
}

/// Whether control can come back to a block without leaving its region.
fn is_in_cycle(ir: &Ir, block: Block) -> bool {
    let blocks = Vec::from_iter(ir.blocks(ir.block_region(block)));
    if blocks.len() == 1 {
        return false;
    }
    let numbers = rustc_hash::FxHashMap::from_iter(blocks.iter().copied().zip(0..));
    let components = strongly_connected_components(blocks.len(), |index| {
        ir.predecessors(blocks[index]).map(|it| numbers[&it])
    });
    ir.predecessors(block).any(|it| it == block)
        || components.iter().any(|it| it.len() > 1 && it.contains(&numbers[&block]))
}

/// The allocations that nothing frees or keeps.
fn free_allocations(ir: &Ir, root: Op, flow: &BufferFlow) -> Vec<Op> {
    let is_allocation = |&op: &Op| ir.is::<Alloc>(op) || ir.is::<Alloca>(op);
    ir.walk(root).filter(is_allocation).filter(|&op| !flow.escapes(ir.result(op, 0))).collect()
}

/// Moves each allocation of a fixed size out of the branches that its buffer leaves.
#[pass(name = "buffer-hoisting")]
fn hoist_from_branches(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let flow = BufferFlow::new(ir, root, |_| false);
    for alloc in free_allocations(ir, root, &flow) {
        if !ir.is::<Alloc>(alloc) || ir.operands(alloc).len() > 0 {
            continue;
        }
        let exits = exits_with(ir, &flow, ir.result(alloc, 0));
        while let Some(block) = ir.parent_block(alloc).filter(|&it| !is_in_cycle(ir, it)) {
            let (region, owner) = (ir.block_region(block), ir.block_owner(block));
            let leaves = |has_successors: bool| {
                exits.iter().any(|&it| {
                    ir.parent_region(it) == Some(region)
                        && (ir.successors(it).len() > 0) == has_successors
                })
            };
            let is_choice = ir.name(owner).implements::<dyn RegionFlow>()
                && !ir.name(owner).implements::<dyn Loop>();
            let entry_end =
                ir.entry_block(region).filter(|&it| it != block).and_then(|it| ir.last_op(it));
            match entry_end {
                _ if is_choice && leaves(false) => ir.move_op(alloc, Point::Before(owner)),
                Some(end) if leaves(true) => ir.move_op(alloc, Point::Before(end)),
                _ => break,
            }
        }
    }
    Ok(())
}

/// Moves each allocation out of the loops whose iterations can share its buffer.
#[pass(name = "buffer-loop-hoisting")]
fn hoist_from_loops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let flow = BufferFlow::new(ir, root, |_| false);
    for alloc in free_allocations(ir, root, &flow) {
        let exits = exits_with(ir, &flow, ir.result(alloc, 0));
        while let Some((region, owner)) = ir.parent_region(alloc).zip(ir.parent_op(alloc)) {
            let Some(view) = ir.interface::<dyn Loop>(owner).filter(|it| !it.is_parallel(ir))
            else {
                break;
            };
            // A size may be invalid where the loop does not run.
            let is_safe =
                ir.operands(alloc).len() == 0 || view.trip_count(ir).is_some_and(|count| count > 0);
            let is_invariant = ir.operands(alloc).all(|it| !ir.is_defined_inside(it, owner));
            let is_handed_on = exits.iter().any(|&it| ir.parent_region(it) == Some(region));
            if !is_safe || !is_invariant || is_handed_on || ir.only_block(region).is_none() {
                break;
            }
            ir.move_op(alloc, Point::Before(owner));
        }
    }
    Ok(())
}

/// Puts small buffers that do not outlive their function on the stack.
#[pass(name = "promote-buffers-to-stack")]
fn promote_to_stack(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// The largest buffer that is promoted.
    #[default(1024)]
    max_alloc_size_in_bytes: usize,
    /// The most dimensions of a buffer whose sizes are all ranks of other buffers.
    #[default(1)]
    max_rank_of_allocated_memref: usize,
) -> Result {
    let flow = BufferFlow::new(ir, root, |_| false);
    for alloc in free_allocations(ir, root, &flow) {
        let Some(alloc) = ir.cast::<Alloc>(alloc) else { continue };
        let ty = ir.ty(alloc.memref(ir));
        let bytes = ty
            .element_count()
            .zip(ty.element().element_bytes())
            .and_then(|(count, each)| count.checked_mul(each));
        let is_of_ranks =
            ir.operands(alloc).all(|it| ir.defined_by::<xopt_memref::Rank>(it).is_some());
        let is_small = match bytes {
            Some(bytes) => bytes <= max_alloc_size_in_bytes && ty.layout().is_none(),
            None => {
                !ty.has_static_shape()
                    && is_of_ranks
                    && ty.dims().len() <= max_rank_of_allocated_memref
            }
        };
        // A loop would pile such buffers up.
        let runs_once = |op: Op| ir.parent_block(op).is_some_and(|it| !is_in_cycle(ir, it));
        let is_choice = |op: Op| {
            ir.name(op).implements::<dyn RegionFlow>() && !ir.name(op).implements::<dyn Loop>()
        };
        let scope = ir.ancestors(alloc).find(|&it| {
            ir.has_trait(it, Trait::AllocationScope) || !is_choice(it) || !runs_once(it)
        });
        let Some(scope) = scope.filter(|&it| {
            ir.has_trait(it, Trait::AllocationScope) && !ir.name(it).implements::<dyn Loop>()
        }) else {
            continue;
        };
        let outlives =
            |&exit: &Op| ir.parent_op(exit) == Some(scope) && ir.successors(exit).len() == 0;
        if is_small
            && runs_once(alloc.into())
            && !exits_with(ir, &flow, alloc.memref(ir)).iter().any(outlives)
        {
            ir.focus(alloc);
            let new = Alloca::build(ir, &alloc.dynamic_sizes(ir), &alloc.symbol_operands(ir), ty)
                .set_alignment(ir, alloc.alignment(ir));
            ir.replace_op(alloc, new);
        }
    }
    Ok(())
}
