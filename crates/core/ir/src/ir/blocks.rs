//! Blocks and regions.

use super::storage::{BlockData, Origin, RegionData};
use super::{Block, Ir, Op, Point, Region, UnitId, Use, Value};
use crate::{Loc, Trait, Type};

impl Ir {
    /// The op that a region belongs to.
    #[inline]
    #[track_caller]
    pub fn region_owner(&self, region: Region) -> Op {
        self.region_data(region).parent.expect("the region's op is still being parsed")
    }

    /// The number of a region among those of its op.
    #[track_caller]
    pub fn region_index(&self, region: Region) -> usize {
        self.region_data(region).index as usize
    }

    /// Whether a region is known to be allowed more than one block.
    #[track_caller]
    pub fn allows_several_blocks(&self, region: Region) -> bool {
        let name = self.name(self.region_owner(region));
        if !name.is_registered() {
            return self.only_block(region).is_none();
        }
        let def = name.def();
        let field = def.regions.get(self.region_index(region)).or(def.regions.last());
        def.terminator.is_none()
            && field.is_none_or(|field| field.constraint == crate::define::Blocks::Any)
    }

    /// The first block of a region.
    #[inline]
    #[track_caller]
    pub fn entry_block(&self, region: Region) -> Option<Block> {
        self.region_data(region).first.map(|key| Block { unit: region.unit, key })
    }

    /// The block of a region that has exactly one.
    #[inline]
    #[track_caller]
    pub fn only_block(&self, region: Region) -> Option<Block> {
        let data = self.region_data(region);
        (data.first == data.last).then_some(Block { unit: region.unit, key: data.first? })
    }

    /// The blocks of a region.
    #[inline]
    #[track_caller]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.entry_block(region), |&block| self.next_block(block))
    }

    /// The block after this one in its region.
    #[inline]
    #[track_caller]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.block_data(block).next.map(|key| Block { key, ..block })
    }

    /// Whether a block exists: it has not been erased.
    pub fn contains_block(&self, block: Block) -> bool {
        self.find_unit(block.unit).is_some_and(|unit| unit.blocks.get(block.key).is_some())
    }

    /// Whether a region exists: its op has not been erased.
    pub fn contains_region(&self, region: Region) -> bool {
        self.find_unit(region.unit).is_some_and(|unit| unit.regions.get(region.key).is_some())
    }

    /// The region that a block is in.
    #[inline]
    #[track_caller]
    pub fn block_region(&self, block: Block) -> Region {
        let key = self.block_data(block).region.expect("the block is still being parsed");
        Region { unit: block.unit, key }
    }

    /// The op whose region a block is in.
    #[inline]
    #[track_caller]
    pub fn block_owner(&self, block: Block) -> Op {
        self.region_owner(self.block_region(block))
    }

    /// Whether a block is the first of its region.
    #[track_caller]
    pub fn is_entry(&self, block: Block) -> bool {
        self.block_data(block).prev.is_none()
    }

    /// The first op of a block.
    #[inline]
    #[track_caller]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.block_data(block).first.map(|key| Op { unit: block.unit, key })
    }

    /// The last op of a block.
    #[inline]
    #[track_caller]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.block_data(block).last.map(|key| Op { unit: block.unit, key })
    }

    /// The last op of a block, if it is a terminator or, being unregistered, may be one.
    #[track_caller]
    pub fn terminator(&self, block: Block) -> Option<Op> {
        self.last_op(block).filter(|&op| self.name(op).may_have_trait(Trait::Terminator))
    }

    /// The ops directly in a block.
    #[inline]
    #[track_caller]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + Clone {
        let ops = &self.unit(block.unit).ops;
        let keys = std::iter::successors(self.block_data(block).first, |&key| ops[key].next);
        keys.map(move |key| Op { unit: block.unit, key })
    }

    /// The arguments of a block.
    #[inline]
    #[track_caller]
    pub fn args(&self, block: Block) -> &[Value] {
        &self.block_data(block).args
    }

    /// The branches to a block: each op, and which of its successors the block is.
    #[track_caller]
    pub fn block_uses(&self, block: Block) -> impl Iterator<Item = Use> + Clone {
        let unit = self.unit(block.unit);
        unit.successors.list(self.block_data(block).first_use).map(move |(index, slot)| Use {
            op: Op { unit: block.unit, key: slot.owner },
            index: (index - unit.ops[slot.owner].successors().start) as usize,
        })
    }

    /// The block of each branch to a block.
    #[track_caller]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.block_uses(block).filter_map(|branch| self.parent_block(branch.op))
    }

    /// The branch to a block that has exactly one.
    #[track_caller]
    pub fn only_block_use(&self, block: Block) -> Option<Use> {
        let mut uses = self.block_uses(block);
        if let (only, None) = (uses.next(), uses.next()) { only } else { None }
    }

    pub(crate) fn detached_region(&mut self, unit: UnitId) -> Region {
        Region { unit, key: self.unit_mut(unit).regions.insert(RegionData::new) }
    }

    pub(crate) fn detached_block(&mut self, unit: UnitId) -> Block {
        Block { unit, key: self.unit_mut(unit).blocks.insert(BlockData::new) }
    }

    /// Adds a block to the end of a region.
    #[track_caller]
    pub fn append_block(&mut self, region: Region, args: &[Type]) -> Block {
        self.region_data(region);
        let block = self.detached_block(region.unit);
        self.move_block(block, region, None);
        args.iter().for_each(|&ty| _ = self.add_arg(block, ty, self.loc));
        block
    }

    /// Adds a block to the end of a region, and calls `build` with the cursor in it and its arguments.
    #[track_caller]
    pub fn build_block<T>(
        &mut self,
        region: Region,
        args: &[Type],
        build: impl FnOnce(&mut Ir, &[Value]) -> T,
    ) -> T {
        let block = self.append_block(region, args);
        self.at(Point::End(block), |ir| build(ir, &crate::Values::from(ir.args(block))))
    }

    /// Adds a block right after another.
    #[track_caller]
    pub fn insert_block_after(&mut self, prev: Block, args: &[Type]) -> Block {
        let (region, next) = (self.block_region(prev), self.next_block(prev));
        let block = self.append_block(region, args);
        self.move_block(block, region, next);
        block
    }

    /// Moves a block into `region`, ahead of the block `next` or else to the end. Into another isolated op,
    /// it is [transferred](Ir::transfer_blocks), as with the other moves here.
    #[track_caller]
    pub fn move_block(&mut self, block: Block, region: Region, next: Option<Block>) {
        if block.unit != region.unit {
            return self.transfer_blocks(&[block], region, next, &mut Default::default());
        }
        assert!(
            next.is_none_or(|next| self.block_region(next) == region),
            "`next` is in another region"
        );
        self.block_data(block);
        if next != Some(block) {
            self.revision += 1;
            let unit = self.unit_mut(block.unit);
            unit.unlink_block(block.key);
            unit.link_block(block.key, region.key, next.map(|next| next.key));
        }
    }

    /// Moves every block of `from` into `to`, ahead of the block `next` or else to the end.
    #[track_caller]
    pub fn move_blocks(&mut self, from: Region, to: Region, next: Option<Block>) {
        let blocks: Vec<Block> = self.blocks(from).collect();
        if from.unit != to.unit {
            return self.transfer_blocks(&blocks, to, next, &mut Default::default());
        }
        blocks.into_iter().for_each(|block| self.move_block(block, to, next));
    }

    /// Moves the ops of a block from a point onward into a new block after it.
    #[track_caller]
    pub fn split_block(&mut self, at: Point) -> Block {
        let (block, first) = self.resolve(at);
        let tail = self.insert_block_after(block, &[]);
        if let Some(key) = first {
            let last = self.last_op(block).expect("the block holds `first`");
            self.splice_ops(Op { unit: block.unit, key }, last, Point::End(tail));
        }
        tail
    }

    /// Moves the ops from `first` to `last` of one block, both included.
    #[track_caller]
    pub fn splice_ops(&mut self, first: Op, last: Op, to: Point) {
        assert!(!self.is_before(last, first), "`last` comes before `first`");
        let to = self.anchor(to);
        if self.point_block(to).unit != first.unit {
            let next = |&op: &Op| if op == last { None } else { self.next_op(op) };
            let ops = Vec::from_iter(std::iter::successors(Some(first), next));
            return self.transfer_ops(&ops, to, &mut Default::default());
        }
        let cursor = self.cursor;
        if let Point::Before(next) = to
            && self.parent_block(next) == self.parent_block(first)
        {
            let inside = !self.is_before(next, first) && !self.is_before(last, next);
            assert!(!inside, "ops cannot move into their own midst");
        }
        let mut next = Some(first);
        while let Some(op) = next {
            next = if op == last { None } else { self.next_op(op) };
            self.move_op(op, to);
        }
        self.cursor = cursor;
    }

    /// Moves all ops of a block to a point, puts `args` for its arguments, and erases it.
    #[track_caller]
    pub fn inline_block(&mut self, block: Block, to: Point, args: &[Value]) {
        assert_eq!(self.args(block).len(), args.len(), "one value for each block argument");
        if self.point_block(to).unit != block.unit {
            let mut mapping = self.args(block).iter().copied().zip(args.iter().copied()).collect();
            self.clone_ops(&Vec::from_iter(self.ops(block)), to, &mut mapping);
            return self.erase_blocks(&[block]);
        }
        for (index, &new) in args.iter().enumerate() {
            self.replace_all_uses(self.args(block)[index], new);
        }
        if let Some((first, last)) = self.first_op(block).zip(self.last_op(block)) {
            self.splice_ops(first, last, to);
        }
        self.erase_blocks(&[block]);
    }

    /// Adds an argument to the end of a block's list.
    #[track_caller]
    pub fn add_arg(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        self.insert_arg(block, self.args(block).len(), ty, loc)
    }

    /// Adds a block argument, which becomes number `index`.
    #[track_caller]
    pub fn insert_arg(&mut self, block: Block, index: usize, ty: Type, loc: Loc) -> Value {
        assert!(index <= self.args(block).len(), "the block has fewer than {index} arguments");
        let unit = self.unit_mut(block.unit);
        let value = unit.new_value(ty, Origin::Forward);
        unit.blocks[block.key].args.insert(index, value);
        unit.blocks[block.key].arg_locs.insert(index, loc);
        self.renumber_args(block, index);
        value
    }

    /// Removes the block arguments whose numbers `is_chosen` picks. Panics if one is still used.
    #[track_caller]
    pub fn erase_args(&mut self, block: Block, mut is_chosen: impl FnMut(usize) -> bool) {
        let data = self.block_data(block);
        let all = data.args.iter().copied().zip(data.arg_locs.iter().copied()).enumerate();
        let (gone, kept): (Vec<_>, Vec<_>) = all.partition(|&(index, _)| is_chosen(index));
        for &(index, (arg, _)) in &gone {
            if let Some(user) = self.users(arg).next() {
                panic!("cannot erase block argument {index}: '{}' still uses it", self.name(user));
            }
        }
        let Some(&(first, _)) = gone.first() else { return };
        let unit = self.unit_mut(block.unit);
        gone.iter()
            .for_each(|(_, (arg, _))| unit.values[arg.index as usize].origin = Origin::Erased);
        let data = &mut unit.blocks[block.key];
        (data.args, data.arg_locs) = kept.into_iter().map(|(_, arg)| arg).unzip();
        self.renumber_args(block, first);
    }

    fn renumber_args(&mut self, block: Block, from: usize) {
        self.revision += 1;
        let unit = self.unit_mut(block.unit);
        for (index, arg) in (from..).zip(&unit.blocks[block.key].args[from..]) {
            unit.values[arg.index as usize].origin = Origin::Argument(block.key, index as u32);
        }
    }
}
