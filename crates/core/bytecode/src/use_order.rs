//! The order of a value's uses, which a pass may visit them in.
//!
//! A reader meets the uses as the ops are written, and each goes to the front of the list. Where the list is
//! to be otherwise, the file has an *order*: for each use from the last written to the first, its place in the list.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

/// The position in which each op is written, among those inside one isolated op.
pub(crate) struct Positions(Vec<u32>);

impl Positions {
    pub(crate) fn new(ir: &Ir, regions: &[Region]) -> Positions {
        let mut positions = Vec::new();
        let top =
            regions.iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block));
        let mut count = 0;
        let mut add = |op: Op| {
            positions.resize(positions.len().max(op.slot() + 1), 0);
            positions[op.slot()] = count;
            count += 1;
        };
        for op in top {
            if ir.regions(op).is_empty() || ir.has_trait(op, Trait::Isolated) {
                add(op);
            } else {
                ir.walk(op).skip_isolated().for_each(&mut add);
            }
        }
        Positions(positions)
    }

    fn key(&self, it: Use) -> Reverse<(u32, usize)> {
        Reverse((self.0[it.op.slot()], it.index))
    }

    /// The order of a value's uses, unless a reader would come to it anyway.
    pub(crate) fn order(&self, ir: &Ir, value: Value) -> Option<Vec<usize>> {
        // This is quicker, since it need not look at the users.
        let descends = ir.users(value).map(|op| self.0[op.slot()]).is_sorted_by(|a, b| a > b);
        if descends || ir.uses(value).is_sorted_by_key(|it| self.key(it)) {
            return None;
        }
        let mut uses = Vec::from_iter(ir.uses(value).enumerate());
        uses.sort_by_key(|it| self.key(it.1));
        Some(uses.into_iter().map(|it| it.0).collect())
    }

    /// Rearranges the uses of a value. `place` gives each one's place, and is the identity where it has no entry.
    /// Returns whether those places are an order of all the uses.
    pub(crate) fn arrange(
        &self,
        ir: &mut Ir,
        value: Value,
        place: &FxHashMap<u64, u64>,
        stand_in: Value,
    ) -> bool {
        let mut uses = Vec::from_iter(ir.uses(value));
        uses.sort_by_key(|&it| self.key(it));
        let mut arranged = vec![None; uses.len()];
        for (index, &it) in (0..).zip(&uses) {
            match arranged.get_mut(*place.get(&index).unwrap_or(&index) as usize) {
                Some(slot @ None) => *slot = Some(it),
                _ => return false,
            }
        }
        for it in arranged.into_iter().rev().flatten() {
            ir.set_operand(it.op, it.index, stand_in);
            ir.set_operand(it.op, it.index, value);
        }
        true
    }
}
