//! Deep copies.

use rustc_hash::FxHashMap;

use super::{Block, Ir, Op, Point, Region, Value};

/// Says which values and blocks a clone uses in place of the originals, and records the copies
/// that it makes. What is not mapped stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    /// A mapping that changes nothing.
    pub fn new() -> Mapping {
        Mapping::default()
    }

    /// Puts `new` in the place of `old`.
    pub fn map_value(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Puts each of `new` in the place of the same number of `old`.
    pub fn map_values(&mut self, old: &[Value], new: &[Value]) {
        self.values.extend(old.iter().copied().zip(new.iter().copied()));
    }

    /// Puts `new` in the place of `old`.
    pub fn map_block(&mut self, old: Block, new: Block) {
        self.blocks.insert(old, new);
    }

    /// What stands for a value.
    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    /// What stands for a block.
    pub fn block(&self, old: Block) -> Block {
        self.blocks.get(&old).copied().unwrap_or(old)
    }
}

impl FromIterator<(Value, Value)> for Mapping {
    fn from_iter<I: IntoIterator<Item = (Value, Value)>>(pairs: I) -> Mapping {
        Mapping { values: pairs.into_iter().collect(), blocks: FxHashMap::default() }
    }
}

/// One deep copy. Operands come last, since a use may precede its definition in block order.
struct Copier<'a> {
    mapping: &'a mut Mapping,
    /// What holds the originals, unless that is what gets the copies.
    source: Option<&'a Ir>,
    /// Original ops with the block that their copies go to.
    unfilled: Vec<(Vec<Op>, Block)>,
    copies: Vec<(Op, Op)>,
}

impl<'a> Copier<'a> {
    fn new(mapping: &'a mut Mapping) -> Copier<'a> {
        Copier { mapping, source: None, unfilled: Vec::new(), copies: Vec::new() }
    }

    #[track_caller]
    fn blocks(&mut self, ir: &mut Ir, originals: &[Block], to: Region, keep_mapped_args: bool) {
        for &block in originals {
            let copy = ir.append_block(to, &[]);
            self.mapping.map_block(block, copy);
            for index in 0..self.source(ir).args(block).len() {
                let source = self.source(ir);
                let arg = source.args(block)[index];
                if !(keep_mapped_args
                    && source.is_entry(block)
                    && self.mapping.values.contains_key(&arg))
                {
                    let (ty, loc) = (source.ty(arg), source.value_loc(arg));
                    let new = ir.add_arg(copy, ty, loc);
                    self.mapping.map_value(arg, new);
                }
            }
            self.unfilled.push((self.source(ir).ops(block).collect(), copy));
        }
    }

    fn source<'i>(&self, ir: &'i Ir) -> &'i Ir
    where
        'a: 'i,
    {
        self.source.unwrap_or(ir)
    }

    #[track_caller]
    fn op(&mut self, ir: &mut Ir, op: Op, to: Point) -> Op {
        let mut state = self.source(ir).state_of(op);
        state.operands.clear();
        state.successors.iter_mut().for_each(|block| *block = self.mapping.block(*block));
        let copy = ir.insert_at(to, &mut state);
        self.mapping.values.extend(self.source(ir).results(op).zip(ir.results(copy)));
        for index in 0..state.regions.len() {
            let source = self.source(ir);
            let blocks: Vec<Block> = source.blocks(source.region(op, index)).collect();
            self.blocks(ir, &blocks, ir.region(copy, index), false);
        }
        self.copies.push((op, copy));
        copy
    }

    #[track_caller]
    fn ops(mut self, ir: &mut Ir, ops: &[Op], to: Point) {
        let to = ir.anchor(to);
        for &op in ops {
            self.op(ir, op, to);
        }
        self.finish(ir);
    }

    #[track_caller]
    fn finish(mut self, ir: &mut Ir) {
        while let Some((ops, block)) = self.unfilled.pop() {
            for op in ops {
                self.op(ir, op, Point::End(block));
            }
        }
        for &(op, copy) in &self.copies {
            let operands: super::Values =
                self.source(ir).operands(op).map(|it| self.mapping.value(it)).collect();
            ir.set_operands(copy, &operands);
        }
    }
}

impl Ir {
    /// Copies an op and all that is in it to the cursor, which must not be inside it.
    ///
    /// The cursor may be in another function, if `mapping` covers all that the op uses.
    #[track_caller]
    pub fn clone_op(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        let op = op.into();
        let to = self.cursor();
        self.assert_outside(op, self.point_block(to));
        let mut copier = Copier::new(mapping);
        let copy = copier.op(self, op, to);
        copier.finish(self);
        copy
    }

    /// Copies the blocks of `from` to the end of `to`. An argument of the entry block that is
    /// mapped already is left out of the copy.
    #[track_caller]
    pub fn clone_region(&mut self, from: Region, to: Region, mapping: &mut Mapping) {
        self.clone_blocks(&Vec::from_iter(self.blocks(from)), to, mapping);
    }

    /// Copies ops that may use one another in any order.
    #[track_caller]
    pub(super) fn clone_ops(&mut self, ops: &[Op], to: Point, mapping: &mut Mapping) {
        ops.iter().for_each(|&op| self.assert_outside(op, self.point_block(to)));
        Copier::new(mapping).ops(self, ops, to);
    }

    pub(super) fn clone_ops_from(&mut self, source: &Ir, ops: &[Op], to: Point) {
        Copier { source: Some(source), ..Copier::new(&mut Mapping::new()) }.ops(self, ops, to);
    }

    #[track_caller]
    pub(super) fn clone_blocks(&mut self, blocks: &[Block], to: Region, mapping: &mut Mapping) {
        let owner = self.region_owner(to);
        let nested = std::iter::once(owner)
            .chain(self.ancestors(owner))
            .any(|op| self.parent_block(op).is_some_and(|it| blocks.contains(&it)));
        assert!(!nested, "a block cannot be cloned into one of its own ops");
        let mut copier = Copier::new(mapping);
        copier.blocks(self, blocks, to, true);
        copier.finish(self);
    }

    #[track_caller]
    fn assert_outside(&self, op: Op, block: Block) {
        let inside = !self.regions(op).is_empty() && self.encloses(op, self.block_owner(block));
        assert!(!inside, "'{}' cannot be cloned into itself", self.name(op));
    }
}
