//! Remembers which ops have matched their declarations.
//!
//! Apart from an op's place and the blocks in its regions, that depends only on its name, its
//! inherent attributes, its counts and its types, and programs repeat a few of those endlessly.

use std::cell::RefCell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::ir::{OpData, Unit};
use crate::{Attr, OpName, Type};

const SLOTS: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    name: OpName,
    props: Option<Attr>,
    /// Of its operands, regions and successors.
    counts: [u8; 3],
    /// Of the operands, then of the results.
    types: [Option<Type>; 5],
}

thread_local! {
    static VALID: RefCell<Box<[Option<Shape>; SLOTS]>> = RefCell::new(Box::new([None; SLOTS]));
}

impl Shape {
    /// The shape of an op, unless it is too large.
    #[inline]
    pub(super) fn of(unit: &Unit, op: &OpData) -> Option<Shape> {
        let regions = op.regions().len();
        let successors = op.successors().len;
        let counts = [op.operands.len as u8, regions.try_into().ok()?, successors.try_into().ok()?];
        let mut shape = Shape { name: op.name, props: op.props, counts, types: [None; 5] };
        if (op.operands.len + op.result_count) as usize > shape.types.len() {
            return None;
        }
        let (operands, results) = shape.types.split_at_mut(op.operands.len as usize);
        for (ty, slot) in operands.iter_mut().zip(unit.operands.get(op.operands)) {
            *ty = Some(unit.values[slot.target as usize].ty);
        }
        for (ty, index) in
            results.iter_mut().zip(op.first_result..op.first_result + op.result_count)
        {
            *ty = Some(unit.values[index as usize].ty);
        }
        Some(shape)
    }

    #[inline]
    fn slot(&self) -> usize {
        let last = self.types[usize::from(self.counts[0]).min(4)];
        FxBuildHasher.hash_one((self.name, self.props, self.types[0], last)) as usize % SLOTS
    }

    #[inline]
    pub(super) fn is_known_valid(&self) -> bool {
        VALID.with_borrow(|valid| valid[self.slot()].as_ref() == Some(self))
    }

    pub(super) fn note_valid(self) {
        VALID.with_borrow_mut(|valid| valid[self.slot()] = Some(self));
    }
}
