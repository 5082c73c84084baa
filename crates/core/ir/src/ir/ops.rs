//! What an op is, and where it sits.

use super::{Block, Ir, Op, Point, Region, Types, Value, no_such, short_list};
use crate::{Loc, OpKind, OpName, Trait};

impl Ir {
    /// Whether an op exists: it has not been erased.
    #[inline]
    pub fn contains(&self, op: impl Into<Op>) -> bool {
        let op = op.into();
        self.find_unit(op.unit).is_some_and(|unit| unit.ops.get(op.key).is_some())
    }

    /// The name of an op.
    #[inline]
    #[track_caller]
    pub fn name(&self, op: impl Into<Op>) -> OpName {
        self.data(op.into()).name
    }

    /// The typed handle of an op, if it is of that kind.
    #[inline]
    #[track_caller]
    pub fn cast<T: OpKind>(&self, op: impl Into<Op>) -> Option<T> {
        let op = op.into();
        (self.name(op) == T::name()).then(|| T::from_op_unchecked(op))
    }

    /// Whether an op is of a kind.
    #[inline]
    #[track_caller]
    pub fn is<T: OpKind>(&self, op: impl Into<Op>) -> bool {
        self.name(op) == T::name()
    }

    /// Whether an op is declared with a trait.
    #[inline]
    #[track_caller]
    pub fn has_trait(&self, op: impl Into<Op>, wanted: Trait) -> bool {
        self.name(op).has_trait(wanted)
    }

    /// The location of an op.
    #[inline]
    #[track_caller]
    pub fn loc(&self, op: impl Into<Op>) -> Loc {
        self.data(op.into()).loc
    }

    /// Sets the location of an op.
    #[track_caller]
    pub fn set_loc(&mut self, op: impl Into<Op>, loc: Loc) {
        self.data_mut(op.into()).loc = loc;
    }

    /// The results of an op.
    #[inline]
    #[track_caller]
    pub fn results<O: Into<Op>>(
        &self,
        op: O,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<O> {
        let op = op.into();
        let data = self.data(op);
        let indices = data.first_result..data.first_result + data.result_count;
        indices.map(move |index| Value { unit: op.unit, index })
    }

    /// One result of an op.
    #[inline]
    #[track_caller]
    pub fn result(&self, op: impl Into<Op>, index: usize) -> Value {
        let op = op.into();
        let data = self.data(op);
        if index >= data.result_count as usize {
            no_such(data, "result", index);
        }
        Value { unit: op.unit, index: data.first_result + index as u32 }
    }

    /// The types of an op's results.
    #[track_caller]
    pub fn result_types(&self, op: impl Into<Op>) -> Types {
        short_list(self.results(op.into()).map(|result| self.ty(result)))
    }

    /// The regions of an op.
    #[inline]
    #[track_caller]
    pub fn regions(&self, op: impl Into<Op>) -> &[Region] {
        self.data(op.into()).regions()
    }

    /// One region of an op.
    #[inline]
    #[track_caller]
    pub fn region(&self, op: impl Into<Op>, index: usize) -> Region {
        let data = self.data(op.into());
        match data.regions().get(index) {
            Some(region) => *region,
            None => no_such(data, "region", index),
        }
    }

    /// The block that an op is in. Only the outermost op has none.
    #[inline]
    #[track_caller]
    pub fn parent_block(&self, op: impl Into<Op>) -> Option<Block> {
        let op = op.into();
        self.data(op).block.map(|key| Block { unit: op.unit, key })
    }

    /// The region that an op is in.
    #[inline]
    #[track_caller]
    pub fn parent_region(&self, op: impl Into<Op>) -> Option<Region> {
        self.parent_block(op).map(|block| self.block_region(block))
    }

    /// The op whose region an op is in.
    #[inline]
    #[track_caller]
    pub fn parent_op(&self, op: impl Into<Op>) -> Option<Op> {
        self.region_data(self.parent_region(op)?).parent
    }

    /// The ops around an op, from its parent outward.
    #[track_caller]
    pub fn ancestors(&self, op: impl Into<Op>) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent_op(op), |&op| self.parent_op(op))
    }

    /// The nearest op of a kind around an op.
    #[track_caller]
    pub fn enclosing<T: OpKind>(&self, op: impl Into<Op>) -> Option<T> {
        self.ancestors(op).find_map(|op| self.cast(op))
    }

    /// Whether `inner` is `outer`, or is nested in it.
    #[track_caller]
    pub fn encloses(&self, outer: impl Into<Op>, inner: impl Into<Op>) -> bool {
        let (outer, inner) = (outer.into(), inner.into());
        outer == inner || self.ancestors(inner).any(|op| op == outer)
    }

    /// The op directly in `region` that is `op` or holds it.
    #[track_caller]
    pub fn ancestor_in(&self, region: Region, op: impl Into<Op>) -> Option<Op> {
        let mut outward = std::iter::successors(Some(op.into()), |&op| self.parent_op(op));
        outward.find(|&op| self.parent_region(op) == Some(region))
    }

    /// The op after this one in its block.
    #[inline]
    #[track_caller]
    pub fn next_op(&self, op: impl Into<Op>) -> Option<Op> {
        let op = op.into();
        self.data(op).next.map(|key| Op { key, ..op })
    }

    /// The op before this one in its block.
    #[inline]
    #[track_caller]
    pub fn prev_op(&self, op: impl Into<Op>) -> Option<Op> {
        let op = op.into();
        self.data(op).prev.map(|key| Op { key, ..op })
    }

    /// Whether `a` comes before `b`, in constant time. Panics unless they are in one block.
    #[inline]
    #[track_caller]
    pub fn is_before(&self, a: impl Into<Op>, b: impl Into<Op>) -> bool {
        let (a, b) = (a.into(), b.into());
        let (first, second) = (self.data(a), self.data(b));
        assert!(
            a.unit == b.unit && first.block == second.block,
            "'{}' and '{}' are in different blocks, so neither is before the other",
            first.name,
            second.name
        );
        first.order < second.order
    }

    /// Moves an op, with all that is in it. Into another isolated op, it is [transferred](Ir::transfer_ops).
    #[track_caller]
    pub fn move_op(&mut self, op: impl Into<Op>, to: Point) {
        self.move_untyped(op.into(), to);
    }

    #[track_caller]
    fn move_untyped(&mut self, op: Op, to: Point) {
        let (block, next) = self.resolve(to);
        if op.unit != block.unit {
            return self.transfer_ops(&[op], to, &mut Default::default());
        }
        let data = self.data(op);
        if next == Some(op.key) || (data.block, data.next) == (Some(block.key), next) {
            return;
        }
        let into_itself = !data.regions().is_empty() && self.encloses(op, self.block_owner(block));
        assert!(!into_itself, "'{}' cannot move into itself", data.name);
        self.detach(op);
        self.unit_mut(op.unit).link(op.key, block.key, next);
        self.touch(op);
    }

    /// Takes an op out of its block. A cursor that rests on it steps to the next.
    #[inline]
    #[track_caller]
    pub(super) fn detach(&mut self, op: Op) {
        if self.cursor == Some(Point::Before(op)) {
            self.cursor =
                self.next_op(op).map(Point::Before).or(self.parent_block(op).map(Point::End));
        }
        self.unit_mut(op.unit).unlink(op.key);
    }
}
