//! Removes values that only feed one another.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xopt_ir::{Block, Branch, Definition, Ir, Op, Region, Trait, Value, Values};

/// Lets `edit` change what each branch passes to any of `blocks`. It gets the branch and the block.
pub(crate) fn edit_edges(
    ir: &mut Ir,
    blocks: &[Block],
    mut edit: impl FnMut(&mut Ir, Op, Block, &mut Values),
) {
    // Each op changes once, however many of its successors are among the blocks.
    let mut changes = IndexMap::<Op, Vec<(usize, Values)>, FxBuildHasher>::default();
    for &block in blocks {
        for edge in ir.block_uses(block).collect::<Vec<_>>() {
            let Some(mut passed) = ir.successor_operands(edge.op, edge.index) else { continue };
            edit(ir, edge.op, block, &mut passed);
            changes.entry(edge.op).or_default().push((edge.index, passed));
        }
    }
    for (op, changes) in changes {
        if let Some(branch) = ir.interface::<dyn Branch>(op) {
            branch.set_forwarded(ir, &changes);
        }
    }
}

/// What is needed, found backward from the ops that must stay.
struct Liveness<'a> {
    ir: &'a Ir,
    /// By slot.
    ops: Vec<bool>,
    args: FxHashSet<Value>,
    pending: Vec<Value>,
}

impl Liveness<'_> {
    fn keep_op(&mut self, op: Op) {
        let ir = self.ir;
        if self.ops.len() <= op.slot() {
            self.ops.resize(2 * op.slot() + 1, false);
        }
        if std::mem::replace(&mut self.ops[op.slot()], true) {
            return;
        }
        let branch =
            (ir.successors(op).len() > 0).then(|| ir.interface::<dyn Branch>(op)).flatten();
        let Some(branch) = branch else {
            self.pending.extend(ir.operands(op));
            self.pending.extend(ir.successors(op).flat_map(|block| ir.args(block)));
            return;
        };
        // What a branch passes on is needed only if the argument that receives it is.
        let mut is_passed = vec![false; ir.operands(op).len()];
        (0..ir.successors(op).len())
            .for_each(|index| is_passed[branch.forwarded(ir, index)].fill(true));
        self.pending.extend(ir.operands(op).zip(is_passed).filter(|it| !it.1).map(|it| it.0));
    }

    fn keep_value(&mut self, value: Value) {
        let ir = self.ir;
        match ir.definition(value) {
            Definition::Result(op, _) => self.keep_op(op),
            Definition::Argument(block, index)
                if !ir.is_entry(block) && self.args.insert(value) =>
            {
                for edge in ir.block_uses(block) {
                    let passed =
                        ir.interface::<dyn Branch>(edge.op).map(|it| it.forwarded(ir, edge.index));
                    self.pending
                        .extend(passed.map(|range| ir.operand(edge.op, range.start + index)));
                }
            }
            Definition::Argument(..) => {}
        }
    }
}

/// Whether [`erase_dead_cycles`] could find anything in a region that has no dead op. Without a cycle, a dead chain
/// must end in an argument that has no use.
pub(super) fn may_have_dead_values(ir: &Ir, region: Region) -> bool {
    let mut passed = FxHashSet::default();
    ir.is_graph(region)
        || ir.blocks(region).any(|block| {
            passed.insert(block);
            let mut successors = ir.last_op(block).into_iter().flat_map(|op| ir.successors(op));
            successors.any(|it| passed.contains(&it))
                || !ir.is_entry(block) && ir.args(block).iter().any(|&arg| !ir.is_used(arg))
        })
}

/// Erases the block arguments in `root` that nothing needs, and the ops that only serve them or, in a
/// graph, one another. Returns whether there were any.
pub(super) fn erase_dead_cycles(ir: &mut Ir, root: Op) -> bool {
    let mut live =
        Liveness { ir, ops: Vec::new(), args: FxHashSet::default(), pending: Vec::new() };
    let (mut removable, mut blocks) = (Vec::new(), Vec::new());
    for op in ir.walk(root).skip_isolated() {
        if op == root || !ir.has_trait(op, Trait::Isolated) {
            let inner = ir.regions(op).iter().flat_map(|&region| ir.blocks(region).skip(1));
            blocks.extend(inner.filter(|&block| !ir.args(block).is_empty()));
        }
        if op == root {
        } else if ir.regions(op).is_empty() && ir.is_removable(op) {
            removable.push(op)
        } else {
            live.keep_op(op)
        }
        while let Some(value) = live.pending.pop() {
            live.keep_value(value);
        }
    }
    let Liveness { ops: live_ops, args: live_args, .. } = live;
    blocks.retain(|&block| ir.args(block).iter().any(|arg| !live_args.contains(arg)));
    removable.retain(|op| live_ops.get(op.slot()) != Some(&true));

    removable.iter().for_each(|&op| ir.drop_all_references(op));
    let keeps: Vec<Vec<bool>> = blocks
        .iter()
        .map(|&it| ir.args(it).iter().map(|arg| live_args.contains(arg)).collect())
        .collect();
    let keep_of: FxHashMap<Block, &Vec<bool>> = blocks.iter().copied().zip(&keeps).collect();
    edit_edges(ir, &blocks, |_, _, block, passed| {
        let mut keep = keep_of[&block].iter();
        passed.retain(|_| keep.next() == Some(&true));
    });
    removable.iter().for_each(|&op| _ = ir.erase_op(op));
    blocks.iter().zip(keeps).for_each(|(&block, keep)| ir.erase_args(block, |index| !keep[index]));
    !blocks.is_empty() || !removable.is_empty()
}
