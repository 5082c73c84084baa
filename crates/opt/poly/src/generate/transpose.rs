//! The in-register transpose. Where each lane of a vector walks along a row of its own, square blocks
//! are loaded and stored by their rows, and shuffled into columns. Gathering is several times slower.

use xopt_ir::prelude::*;
use xopt_loops::Attempt;

use super::memory::{AccessedElements, Memory};
use super::{Instance, Scope};
use crate::index::Variables;
use crate::lanes::transpose;
use crate::statement::{Access, Statement, Stride};

/// What an access reaches in as many iterations as there are lanes.
pub(super) struct TransposedBlock {
    /// The elements of each iteration, leftmost first.
    columns: Vec<AccessedElements>,
    is_written: bool,
}

impl TransposedBlock {
    /// Has `memory` know the columns, or promote them if they will be written.
    pub(super) fn load(&self, ir: &mut Ir, at: &Variables, memory: &mut Memory) -> Attempt {
        let rows = (0..self.columns.len()).map(|lane| self.columns[0].load_row(ir, at, lane, None));
        let rows = rows.collect::<Attempt<Values>>()?;
        for (elements, loaded) in self.columns.iter().zip(transpose(ir, rows)) {
            let column = memory.get(elements).unwrap_or(loaded);
            let table = if self.is_written { &mut memory.promoted } else { &mut memory.known };
            table.insert(elements.clone(), column);
        }
        Ok(())
    }

    /// Writes back the columns that were promoted.
    pub(super) fn store(&self, ir: &mut Ir, at: &Variables, memory: &Memory) -> Attempt {
        if self.is_written {
            let columns = self.columns.iter().map(|elements| memory.promoted[elements]).collect();
            for (lane, row) in transpose(ir, columns).into_iter().enumerate() {
                self.columns[0].store_row(ir, at, lane, row, None)?;
            }
        }
        Ok(())
    }
}

impl Scope<'_> {
    /// The blocks of the instances of one iteration, whose lanes go along `across`, and loop along `along`. Those that are
    /// written come first.
    pub(super) fn transposed_blocks(
        &self,
        ir: &Ir,
        statement: &Statement,
        instances: &[Instance],
        [across, along]: [usize; 2],
        side: usize,
    ) -> Vec<TransposedBlock> {
        // A shifted load takes a column, and one element from a row that no lane has.
        let columns_of = |instance: &Instance, access: &Access| {
            let first = instance.elements(access).shifted(-instance.shift(access.op));
            Vec::from_iter((0..side as i64).map(|iteration| first.advanced(along, iteration)))
        };
        // Of a window, only the columns at its end are new.
        let is_carried = |access: &Access| {
            self.windows
                .iter()
                .any(|window| window.tap(access.op).is_some_and(|it| it.lag < window.carried().end))
        };
        // Registers can stand in for elements only if every access either names them exactly or misses them.
        let can_promote = |columns: &[AccessedElements]| {
            let buffer = columns[0].buffer;
            let may_alias = |other: Value| self.model.may_alias(ir, other, buffer);
            let is_plain = |it: &AccessedElements| {
                it.buffer == buffer && columns.iter().all(|own| own == it || own.misses(ir, it))
            };
            let mut others = statement.accesses.iter().filter(|it| may_alias(it.buffer));
            !statement.other_buffers.iter().copied().any(may_alias)
                && others
                    .all(|it| instances.iter().all(|at| columns_of(at, it).iter().all(is_plain)))
        };
        let mut blocks: Vec<TransposedBlock> = Vec::new();
        let accesses = statement.stores().chain(statement.loads());
        for access in accesses.filter(|it| it.walks_rows(ir, across, along) && !is_carried(it)) {
            for instance in instances {
                let mut columns = columns_of(instance, access);
                if access.stride(ir, along) == Stride::Reverse {
                    columns.reverse();
                }
                let is_new = |column| blocks.iter().all(|it| !it.columns.contains(column));
                let suits = if access.is_write {
                    columns.iter().all(is_new) && can_promote(&columns)
                } else {
                    columns.iter().any(is_new)
                };
                if suits {
                    blocks.push(TransposedBlock { columns, is_written: access.is_write });
                }
            }
        }
        blocks
    }
}
