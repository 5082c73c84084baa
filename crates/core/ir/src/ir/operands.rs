//! An op's operands and successors.

use std::ops::Range;

use super::storage::Origin;
use super::{Block, Ir, Op, Types, Value, Values, assert_same_unit, no_such, short_list};
use crate::define::{group_range, segment_range};
use crate::{Attr, Type};

impl Ir {
    /// The operands of an op, those passed to successors included.
    #[inline]
    #[track_caller]
    pub fn operands(
        &self,
        op: impl Into<Op>,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        let op = op.into();
        let (unit, data) = self.locate(op);
        unit.operands
            .get(data.operands)
            .iter()
            .map(move |slot| Value { unit: op.unit, index: slot.target })
    }

    /// One operand of an op.
    #[inline]
    #[track_caller]
    pub fn operand(&self, op: impl Into<Op>, index: usize) -> Value {
        let op = op.into();
        let (unit, data) = self.locate(op);
        if index >= data.operands.len as usize {
            no_such(data, "operand", index);
        }
        Value {
            unit: op.unit,
            index: unit.operands.slots[data.operands.start as usize + index].target,
        }
    }

    /// A run of an op's operands.
    #[track_caller]
    pub fn operand_slice(&self, op: impl Into<Op>, range: Range<usize>) -> Values {
        let op = op.into();
        let (unit, data) = self.locate(op);
        let slots = &unit.operands.get(data.operands)[range];
        let value =
            |at: usize| Value { unit: op.unit, index: slots.get(at).map_or(0, |slot| slot.target) };
        // Filling all of the list at once is what lets it be copied without a stall.
        match slots.len() {
            count @ ..=4 => Values::from_buf_and_len(std::array::from_fn(value), count),
            count => (0..count).map(value).collect(),
        }
    }

    /// The types of an op's operands.
    #[track_caller]
    pub fn operand_types(&self, op: impl Into<Op>) -> Types {
        short_list(self.operands(op.into()).map(|operand| self.ty(operand)))
    }

    /// Which operands the op's definition gives to its operand field number `group`.
    #[track_caller]
    pub fn operand_group(&self, op: impl Into<Op>, group: usize) -> Range<usize> {
        self.group_of(op.into(), group)
    }

    #[inline]
    #[track_caller]
    fn group_of(&self, op: Op, group: usize) -> Range<usize> {
        let data = self.data(op);
        match data.name.def().segments_slot().and_then(|_| self.segments(op)) {
            Some(sizes) => segment_range(sizes, group),
            None => group_range(data.name.def().operands, group, data.operands.len as usize),
        }
    }

    /// The size of each operand group, if the op has several that vary.
    pub(crate) fn segments(&self, op: Op) -> Option<&'static [i64]> {
        self.prop(op, self.name(op).def().segments_slot()?)?.as_segment_sizes()
    }

    /// Replaces one operand.
    #[track_caller]
    pub fn set_operand(&mut self, op: impl Into<Op>, index: usize, value: Value) {
        let op = op.into();
        self.check_operands(op.unit, &[value]);
        self.touch_definition(self.operand(op, index));
        let unit = self.unit_mut(op.unit);
        let slot = unit.ops[op.key].operands.start + index as u32;
        unit.operands.set(slot, value.index, &mut unit.values);
        self.touch(op);
    }

    /// Replaces all operands, by a list of any length.
    ///
    /// This and its kin leave `operandSegmentSizes` alone. To resize one of several variable
    /// groups, use the op's `set_` method or [`Ir::set_operand_group`].
    #[track_caller]
    pub fn set_operands(&mut self, op: impl Into<Op>, values: &[Value]) {
        let op = op.into();
        self.splice(op, 0..self.data(op).operands.len as usize, values);
    }

    /// Inserts an operand, which becomes number `index`.
    #[track_caller]
    pub fn insert_operand(&mut self, op: impl Into<Op>, index: usize, value: Value) {
        self.splice(op.into(), index..index, &[value]);
    }

    /// Removes an operand.
    #[track_caller]
    pub fn erase_operand(&mut self, op: impl Into<Op>, index: usize) {
        self.splice(op.into(), index..index + 1, &[]);
    }

    /// Replaces the operands of operand field number `group`, and records its new size.
    #[track_caller]
    pub fn set_operand_group(&mut self, op: impl Into<Op>, group: usize, values: &[Value]) {
        self.set_group(op.into(), group, values);
    }

    /// Replaces each operand by a list of any length, in the field that it is in.
    #[track_caller]
    #[doc(hidden)]
    pub fn expand_operands(&mut self, op: impl Into<Op>, lists: &[Values]) {
        let op = op.into();
        assert_eq!(lists.len(), self.operands(op).len(), "one list for each operand");
        if let Some((slot, sizes)) = self.name(op).def().segments_slot().zip(self.segments(op)) {
            let mut lengths = lists.iter().map(|list| list.len() as i64);
            let sizes = sizes.iter().map(|&size| lengths.by_ref().take(size as usize).sum());
            self.set_prop(op, slot, Some(Attr::dense_array(Type::I32, &Vec::from_iter(sizes))));
        }
        self.splice(op, 0..lists.len(), &Values::from_iter(lists.iter().flatten().copied()));
    }

    #[track_caller]
    fn set_group(&mut self, op: Op, group: usize, values: &[Value]) {
        self.splice(op, self.group_of(op, group), values);
        if let Some((slot, sizes)) = self.name(op).def().segments_slot().zip(self.segments(op)) {
            let mut sizes = sizes.to_vec();
            sizes[group] = values.len() as i64;
            self.set_prop(op, slot, Some(Attr::dense_array(Type::I32, &sizes)));
        }
    }

    #[track_caller]
    fn splice(&mut self, op: Op, range: Range<usize>, values: &[Value]) {
        let data = self.data(op);
        let span = data.operands;
        assert!(range.end <= span.len as usize, "'{}' has only {} operands", data.name, span.len);
        self.check_operands(op.unit, values);
        range.clone().for_each(|index| self.touch_definition(self.operand(op, index)));
        let unit = self.unit_mut(op.unit);
        let new = values.iter().map(|value| value.index);
        unit.ops[op.key].operands =
            unit.operands.splice(span, op.key, range, new, &mut unit.values);
        self.touch(op);
    }

    #[inline]
    #[track_caller]
    pub(super) fn check_operands(&self, unit: super::UnitId, values: &[Value]) {
        for &value in values {
            assert_same_unit(unit, value.unit, "an operand");
            self.value_data(value);
        }
    }

    /// Notes that a value is losing a use.
    #[inline]
    pub(super) fn touch_definition(&mut self, value: Value) {
        if self.touched.is_some()
            && let Origin::Result(key) = self.unit(value.unit).values[value.index as usize].origin
        {
            self.touch(Op { unit: value.unit, key });
        }
    }

    /// The blocks that an op may branch to.
    #[inline]
    #[track_caller]
    pub fn successors(
        &self,
        op: impl Into<Op>,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone {
        let op = op.into();
        let slots = self.unit(op.unit).successors.get(self.data(op).successors());
        slots.iter().map(move |slot| Block { unit: op.unit, key: slot.target })
    }

    /// One successor of an op.
    #[track_caller]
    pub fn successor(&self, op: impl Into<Op>, index: usize) -> Block {
        let op = op.into();
        let slot = self.successor_slot(op, index);
        Block { unit: op.unit, key: self.unit(op.unit).successors.slots[slot as usize].target }
    }

    #[track_caller]
    fn successor_slot(&self, op: Op, index: usize) -> u32 {
        let data = self.data(op);
        assert!(index < data.successors().len as usize, "'{}' has no successor {index}", data.name);
        data.successors().start + index as u32
    }

    /// Redirects one successor. For its operands, see [`Branch`](crate::Branch).
    #[track_caller]
    pub fn set_successor(&mut self, op: impl Into<Op>, index: usize, block: Block) {
        let op = op.into();
        let slot = self.successor_slot(op, index);
        assert_same_unit(op.unit, block.unit, "a branch");
        self.block_data(block);
        let unit = self.unit_mut(op.unit);
        unit.successors.set(slot, block.key, &mut unit.blocks);
        self.touch(op);
    }
}
