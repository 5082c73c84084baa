//! Moving ops and blocks from one isolated op into another, and outlining.
//!
//! Each isolated op has storage of its own, so such a move is a copy, after which the original is erased.
//! What has moved has new handles.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Block, Ir, Mapping, Op, Point, Region, Value};

impl Ir {
    /// Moves blocks into a region of another function, ahead of the block `next` or else to the end.
    ///
    /// `mapping` must cover what they use from around them, and is given their new handles and values. Panics
    /// if what stays behind still uses them.
    #[track_caller]
    pub fn transfer_blocks(
        &mut self,
        blocks: &[Block],
        to: Region,
        next: Option<Block>,
        mapping: &mut Mapping,
    ) {
        self.clone_blocks(blocks, to, mapping);
        if next.is_some() {
            blocks.iter().for_each(|&block| self.move_block(mapping.block(block), to, next));
        }
        self.erase_blocks(blocks);
    }

    /// Gives each of two isolated ops the regions of the other. Nothing is copied, so all in them keeps its handle.
    #[track_caller]
    pub fn swap_bodies(&mut self, a: impl Into<Op>, b: impl Into<Op>) {
        let [a, b] = [a.into(), b.into()];
        let is_isolated = |op: Op| self.regions(op).first().is_some_and(|it| it.unit != op.unit);
        assert!(
            a.unit == b.unit && is_isolated(a) && is_isolated(b),
            "only isolated ops with regions, in the same isolated op, can swap them"
        );
        for (op, regions) in [(a, b), (b, a)].map(|(op, other)| (op, self.regions(other).to_vec()))
        {
            for region in &regions {
                self.unit_mut(region.unit).regions[region.key].parent = Some(op);
            }
            self.unit_mut(op.unit).ops[op.key].control.get_or_insert_default().regions =
                regions.into();
            self.touch(op);
        }
    }

    /// As [`Ir::transfer_blocks`], for ops.
    #[track_caller]
    pub fn transfer_ops(&mut self, ops: &[Op], to: Point, mapping: &mut Mapping) {
        self.clone_ops(ops, to, mapping);
        for &op in ops {
            self.drop_all_references(op);
        }
        for &op in ops {
            self.erase_op(op);
        }
    }

    /// The values that some blocks use and do not define, in the order of their first uses.
    #[track_caller]
    pub fn captures(&self, blocks: &[Block]) -> Vec<Value> {
        let mut inside = FxHashSet::from_iter(blocks.iter().copied());
        let mut used = IndexSet::<Value, FxBuildHasher>::default();
        for top in blocks.iter().flat_map(|&block| self.ops(block)) {
            for op in self.walk(top).filter(|op| op.unit == top.unit) {
                inside.extend(self.regions(op).iter().flat_map(|&region| self.blocks(region)));
                used.extend(self.operands(op));
            }
        }
        used.into_iter()
            .filter(|&it| self.value_block(it).is_none_or(|it| !inside.contains(&it)))
            .collect()
    }

    /// Moves blocks to `to`, the empty body of an isolated op. The first gets a further argument for each
    /// of their [captures](Ir::captures), which are returned.
    #[track_caller]
    pub fn outline(&mut self, blocks: &[Block], to: Region) -> Vec<Value> {
        assert!(self.entry_block(to).is_none(), "the new body must be empty");
        let captures = self.captures(blocks);
        let Some(&first) = blocks.first() else { return captures };
        let entry = self.append_block(to, &[]);
        let mut mapping = Mapping::new();
        for value in [self.args(first), &captures].concat() {
            mapping.map_value(value, self.add_arg(entry, self.ty(value), self.value_loc(value)));
        }
        self.transfer_blocks(blocks, to, None, &mut mapping);
        self.inline_block(mapping.block(first), Point::End(entry), &[]);
        captures
    }
}
