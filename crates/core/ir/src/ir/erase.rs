//! Erasing and replacing.

use super::storage::Origin;
use super::uses::NO_SLOT;
use super::{Block, IntoValues, Ir, Op, Point, Region, UnitId, Value};

/// What a pattern returns to say that it changed the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rewritten;

impl Ir {
    /// Replaces every result of an op, and erases it.
    #[track_caller]
    pub fn replace_op(&mut self, op: impl Into<Op>, new: impl IntoValues) -> Rewritten {
        self.replace_untyped(op.into(), &new.into_values(self))
    }

    #[track_caller]
    fn replace_untyped(&mut self, op: Op, new: &[Value]) -> Rewritten {
        let results = self.results(op);
        let (wanted, given) = (results.len(), new.len());
        assert!(
            wanted == given,
            "'{}' has {wanted} results, but {given} replace them",
            self.name(op)
        );
        for (old, &new) in results.zip(new) {
            self.replace_all_uses(old, new);
        }
        self.erase_op(op)
    }

    /// Erases an op and all that is in it. Panics if anything else still uses them.
    #[track_caller]
    pub fn erase_op(&mut self, op: impl Into<Op>) -> Rewritten {
        self.erase_untyped(op.into());
        Rewritten
    }

    #[track_caller]
    fn erase_untyped(&mut self, op: Op) {
        assert!(op != self.root, "'{}' is the root, which cannot be erased", self.name(op));
        self.release_operands(op);
        let regions: smallvec::SmallVec<[Region; 2]> = self.regions(op).into();
        match regions.first() {
            Some(region) if region.unit != op.unit => self.drop_unit(op.unit, region.unit),
            Some(_) => {
                let blocks: Vec<Block> = regions.iter().flat_map(|&it| self.blocks(it)).collect();
                self.erase_blocks(&blocks);
            }
            None => {}
        }
        self.check_unused(op);
        self.detach(op);
        self.free_op(op);
    }

    /// Erases blocks and all that is in them. They may use each other; panics if anything else
    /// still uses them.
    #[track_caller]
    pub fn erase_blocks(&mut self, blocks: &[Block]) {
        let mut blocks = blocks.to_vec();
        let mut ops = Vec::new();
        let mut next = 0;
        while let Some(&block) = blocks.get(next) {
            next += 1;
            for op in self.ops(block) {
                ops.push(op);
                let inner = self.regions(op).iter().filter(|region| region.unit == op.unit);
                blocks.extend(inner.flat_map(|&region| self.blocks(region)));
            }
        }
        ops.iter().for_each(|&op| self.release_operands(op));
        for &op in &ops {
            self.check_unused(op);
        }
        for &block in &blocks {
            let mut users = self.args(block).iter().flat_map(|&arg| self.users(arg));
            if let Some(user) = users.next().or(self.block_uses(block).next().map(|it| it.op)) {
                panic!(
                    "cannot erase a block: '{}' still uses it or its arguments",
                    self.name(user)
                );
            }
        }
        for &block in &blocks {
            self.cursor.take_if(|cursor| *cursor == Point::End(block));
            self.block_data(block);
            let unit = self.unit_mut(block.unit);
            unit.unlink_block(block.key);
            let args = unit.blocks[block.key].args.iter();
            args.for_each(|arg| unit.values[arg.index as usize].origin = Origin::Erased);
            unit.blocks.remove(block.key);
        }
        for op in ops {
            if let Some(inner) = self.regions(op).first().filter(|region| region.unit != op.unit) {
                self.drop_unit(op.unit, inner.unit);
            }
            self.cursor.take_if(|cursor| *cursor == Point::Before(op));
            self.free_op(op);
        }
        self.revision += 1;
    }

    /// Erases the blocks of a region that its entry does not reach. Returns whether there were any.
    #[track_caller]
    pub fn erase_unreachable_blocks(&mut self, region: Region) -> bool {
        if self.only_block(region).is_some() {
            return false;
        }
        let mut pending = Vec::from_iter(self.entry_block(region));
        let mut reached = rustc_hash::FxHashSet::from_iter(pending.iter().copied());
        while let Some(block) = pending.pop() {
            let successors = self.last_op(block).into_iter().flat_map(|op| self.successors(op));
            pending.extend(successors.filter(|&next| reached.insert(next)));
        }
        let dead = Vec::from_iter(self.blocks(region).filter(|block| !reached.contains(block)));
        if !dead.is_empty() {
            self.erase_blocks(&dead);
        }
        !dead.is_empty()
    }

    /// Removes the operands and successors of an op and of all that is in it, so that ops which
    /// use each other can then be erased in any order.
    #[track_caller]
    pub fn drop_all_references(&mut self, op: impl Into<Op>) {
        let ops: Vec<Op> = self.walk(op.into()).collect();
        ops.into_iter().for_each(|op| self.release_operands(op));
    }

    #[inline]
    #[track_caller]
    fn release_operands(&mut self, op: Op) {
        if self.touched.is_some() {
            for index in 0..self.data(op).operands.len as usize {
                self.touch_definition(self.operand(op, index));
            }
        }
        self.data(op);
        self.revision += 1;
        let unit = self.unit_mut(op.unit);
        let data = &mut unit.ops[op.key];
        unit.operands.release(std::mem::take(&mut data.operands), &mut unit.values);
        if let Some(control) = &mut data.control {
            unit.successors.release(std::mem::take(&mut control.successors), &mut unit.blocks);
        }
    }

    #[inline]
    #[track_caller]
    fn check_unused(&self, op: Op) {
        for result in self.results(op) {
            if self.value_data(result).first_use != NO_SLOT {
                let user = self.users(result).next().expect("the value is used");
                panic!(
                    "cannot erase '{}': '{}' still uses its result",
                    self.name(op),
                    self.name(user)
                );
            }
        }
    }

    fn free_op(&mut self, op: Op) {
        self.unindex_symbol(op, self.symbol_name(op));
        let unit = self.unit_mut(op.unit);
        let data = &unit.ops[op.key];
        let results = &mut unit.values[data.first_result as usize..][..data.result_count as usize];
        results.iter_mut().for_each(|value| value.origin = Origin::Erased);
        for region in data.regions().iter().filter(|region| region.unit == op.unit) {
            unit.regions.remove(region.key);
        }
        unit.erased.push((op.key, data.name));
        unit.ops.remove(op.key);
    }

    fn drop_unit(&mut self, parent: UnitId, id: UnitId) {
        self.unit_mut(parent).children.swap_remove(&id);
        self.drop_units(id);
    }

    /// Frees a unit and those in it.
    pub(super) fn drop_units(&mut self, id: UnitId) {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            pending.extend(self.remove_unit(id).into_iter().flat_map(|unit| unit.children));
        }
    }
}
