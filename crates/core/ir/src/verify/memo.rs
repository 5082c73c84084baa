//! Remembers which ops have matched their declarations.
//!
//! Apart from an op's place and the blocks in its regions, that depends only on its name, its
//! inherent attributes, its counts and its types, and programs repeat a few of those endlessly.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::ir::{OpData, Unit};
use crate::{Attr, OpName, Type};

const SLOTS: usize = 512;
const MAX_TYPES: usize = 5;

#[derive(Clone, Copy)]
struct Shape {
    name: OpName,
    props: Option<Attr>,
    counts: [u32; 4],
    /// Of the operands, then of the results.
    types: [Type; MAX_TYPES],
}

thread_local! {
    static SPARE: Cell<Vec<Option<Shape>>> = const { Cell::new(Vec::new()) };
}

/// The shapes that a thread has found valid. It passes them on to its next memo.
pub(super) struct Memo(Vec<Option<Shape>>);

#[inline]
fn counts(op: &OpData) -> [u32; 4] {
    [op.operands.len, op.result_count, op.regions().len() as u32, op.successors().len]
}

#[inline]
fn types<'a>(unit: &'a Unit, op: &OpData) -> impl Iterator<Item = Type> + 'a {
    let operands = unit.operands.get(op.operands).iter().map(|slot| slot.target);
    let results = op.first_result..op.first_result + op.result_count;
    operands.chain(results).map(|value| unit.values[value as usize].ty)
}

#[inline]
fn slot(unit: &Unit, op: &OpData) -> usize {
    let operands = unit.operands.get(op.operands).iter().take(MAX_TYPES);
    let hashes = operands.map(|slot| FxBuildHasher.hash_one(unit.values[slot.target as usize].ty));
    let result = (op.result_count > 0).then(|| unit.values[op.first_result as usize].ty);
    let hash = FxBuildHasher.hash_one((op.name, op.props, result));
    hashes.fold(hash, u64::wrapping_add) as usize % SLOTS
}

impl Memo {
    pub(super) fn new() -> Memo {
        let mut shapes = SPARE.take();
        shapes.resize(SLOTS, None);
        Memo(shapes)
    }

    #[inline]
    pub(super) fn is_valid(&self, unit: &Unit, op: &OpData) -> bool {
        self.0[slot(unit, op)].as_ref().is_some_and(|known| {
            let mut known_types = known.types.iter();
            known.name == op.name
                && known.props == op.props
                && known.counts.iter().zip(counts(op)).all(|(&a, b)| a == b)
                && types(unit, op).all(|ty| known_types.next() == Some(&ty))
        })
    }

    pub(super) fn note_valid(&mut self, unit: &Unit, op: &OpData) {
        if (op.operands.len + op.result_count) as usize <= MAX_TYPES {
            let mut shape = Shape {
                name: op.name,
                props: op.props,
                counts: counts(op),
                types: [Type::NONE; MAX_TYPES],
            };
            shape.types.iter_mut().zip(types(unit, op)).for_each(|(place, ty)| *place = ty);
            self.0[slot(unit, op)] = Some(shape);
        }
    }
}

impl Drop for Memo {
    fn drop(&mut self) {
        SPARE.set(std::mem::take(&mut self.0));
    }
}
