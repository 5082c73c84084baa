//! Merges blocks that do the same, perhaps to different values, which then become arguments.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_ir::Branch;
use xopt_ir::prelude::*;

use super::edit_edges;

/// All about a block but the values that it takes from outside.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    args: Types,
    ops: Vec<OpShape>,
}

#[derive(PartialEq, Eq, Hash)]
struct OpShape {
    name: OpName,
    attrs: Vec<(Ident, Attr)>,
    /// The type of each, and its number among the block's own values if it is one.
    operands: Vec<(Type, Option<usize>)>,
    results: Types,
    successors: Vec<Block>,
}

/// `None` for a block that cannot be merged.
fn shape(ir: &Ir, block: Block) -> Option<Shape> {
    let is_plain_edge =
        |edge: Use| ir.name(edge.op).implements::<dyn Branch>() && ir.results(edge.op).len() == 0;
    let is_plain = |op: Op| ir.regions(op).is_empty() && ir.name(op).is_registered();
    let values = ir.args(block).iter().copied().chain(ir.ops(block).flat_map(|op| ir.results(op)));
    let own: FxHashMap<Value, usize> = values.zip(0..).collect();
    let stays_inside =
        |&value: &Value| ir.users(value).all(|op| ir.parent_block(op) == Some(block));
    if !ir.block_uses(block).all(is_plain_edge)
        || !ir.ops(block).all(is_plain)
        || !own.keys().all(stays_inside)
    {
        return None;
    }
    let op_shape = |op: Op| OpShape {
        name: ir.name(op),
        attrs: ir.named_attrs(op).collect(),
        operands: ir.operands(op).map(|it| (ir.ty(it), own.get(&it).copied())).collect(),
        results: ir.result_types(op),
        successors: ir.successors(op).collect(),
    };
    Some(Shape { args: ir.types_of(ir.args(block)), ops: ir.ops(block).map(op_shape).collect() })
}

/// Returns whether any blocks were merged.
pub(super) fn merge_identical(ir: &mut Ir, region: Region) -> bool {
    let mut groups = IndexMap::<Shape, Vec<Block>, FxBuildHasher>::default();
    for block in ir.blocks(region).skip(1) {
        if let Some(shape) = shape(ir, block) {
            groups.entry(shape).or_default().push(block);
        }
    }
    let mut merged = false;
    for (common, mut blocks) in groups {
        // An earlier merge may have changed a terminator.
        let successors = common.ops.last().map_or(&[][..], |op| &op.successors);
        blocks.retain(|&it| !successors.contains(&it) && shape(ir, it).as_ref() == Some(&common));
        if blocks.len() > 1 {
            merge(ir, &blocks);
            merged = true;
        }
    }
    merged
}

fn merge(ir: &mut Ir, blocks: &[Block]) {
    let leader = blocks[0];
    let others = &blocks[1..];
    let ops: Vec<Vec<Op>> = blocks.iter().map(|&block| ir.ops(block).collect()).collect();
    // For each new argument, what it stands for in each block.
    let mut args = IndexMap::<Vec<Value>, Value, FxBuildHasher>::default();
    for (position, &op) in ops[0].iter().enumerate() {
        for (index, first) in Values::from_iter(ir.operands(op)).into_iter().enumerate() {
            let each: Vec<Value> = ops.iter().map(|it| ir.operand(it[position], index)).collect();
            if ir.value_block(first) != Some(leader) && each.iter().any(|&it| it != first) {
                let ty = ir.ty(first);
                let loc = ir.loc(op);
                let arg = *args.entry(each).or_insert_with(|| ir.add_arg(leader, ty, loc));
                ir.set_operand(op, index, arg);
            }
        }
    }
    let numbers: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    edit_edges(ir, blocks, |_, _, block, passed| {
        passed.extend(args.keys().map(|each| each[numbers[&block]]));
    });
    for edge in Vec::from_iter(others.iter().flat_map(|&block| ir.block_uses(block))) {
        ir.set_successor(edge.op, edge.index, leader);
    }
    ir.erase_blocks(others);
}
