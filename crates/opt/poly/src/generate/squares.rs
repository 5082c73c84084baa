//! Where each lane of a vector walks along a row of its own, whole squares of elements are moved by
//! their rows and transposed in registers. Gathering them one by one is several times slower.

use xopt_ir::prelude::*;
use xopt_vector as vector;

use super::Generator;
use super::statement::{Cells, Instance, Memory};
use crate::Attempt;
use crate::model::{Access, Statement};
use crate::schedule::Stride;

/// What an access reaches in as many steps as there are lanes.
pub(super) struct Square {
    /// The cells of each step, leftmost first.
    columns: Vec<Cells>,
    is_written: bool,
}

impl Square {
    pub(super) fn side(&self) -> usize {
        self.columns.len()
    }

    /// The subscripts at which the row of a lane starts.
    fn row(&self, ir: &mut Ir, instance: &Instance<'_>, lane: usize) -> Attempt<Values> {
        instance.indices(ir, &self.columns[0], lane)
    }

    /// Has `memory` know the columns, or hold them if they will be written.
    pub(super) fn load(
        &self,
        ir: &mut Ir,
        instance: &Instance<'_>,
        memory: &mut Memory,
    ) -> Attempt {
        let buffer = self.columns[0].buffer;
        let side = self.side();
        let ty = Type::vector(&[side as i64], ir.ty(buffer).element());
        let load = |lane: usize| {
            let indices = self.row(ir, instance, lane)?;
            Ok(vector::Load::build(ir, buffer, &indices, ty).result(ir))
        };
        let rows = (0..side).map(load).collect::<Attempt<Values>>()?;
        let table = if self.is_written { &mut memory.held } else { &mut memory.known };
        for (cells, column) in self.columns.iter().zip(transpose(ir, rows)) {
            table.entry(cells.clone()).or_insert(column);
        }
        Ok(())
    }

    /// Writes back the columns that `memory` holds.
    pub(super) fn store(&self, ir: &mut Ir, instance: &Instance<'_>, memory: &Memory) -> Attempt {
        if !self.is_written {
            return Ok(());
        }
        let columns = self.columns.iter().map(|cells| memory.held[cells]).collect();
        for (lane, row) in transpose(ir, columns).into_iter().enumerate() {
            let indices = self.row(ir, instance, lane)?;
            vector::Store::build(ir, row, self.columns[0].buffer, &indices);
        }
        Ok(())
    }
}

/// Swaps the corners of ever larger blocks, which takes one machine shuffle for each vector and round.
fn transpose(ir: &mut Ir, mut rows: Values) -> Values {
    let side = rows.len();
    for block in (0..side.ilog2()).map(|round| 1 << round) {
        for upper in (0..side).filter(|row| row & block == 0) {
            let a = rows[upper];
            let b = rows[upper + block];
            for offset in [0, block] {
                let pick =
                    |lane| offset + if lane & block == 0 { lane } else { side + lane - block };
                let picks = Vec::from_iter((0..side).map(|lane| pick(lane) as i64));
                rows[upper + offset] =
                    vector::Shuffle::build(ir, a, b, &picks, ir.ty(a)).result(ir);
            }
        }
    }
    rows
}

impl Generator<'_> {
    /// The squares of the instances of one step, whose lanes go along `across`, and steps along `along`.
    pub(super) fn squares(
        &self,
        ir: &Ir,
        statement: &Statement,
        instances: &[Instance<'_>],
        [across, along]: [usize; 2],
        side: usize,
    ) -> Vec<Square> {
        let steps = |instance: &Instance<'_>, access: &Access| {
            let all =
                std::iter::successors(Some(instance.cells(access)), |it| Some(it.next(along)));
            Vec::from_iter(all.take(side))
        };
        // Registers can stand in for cells only if every access either names them exactly or misses them.
        let can_hold = |columns: &[Cells]| {
            let buffer = columns[0].buffer;
            let overlaps = |other: Value| self.model.may_overlap(ir, other, buffer);
            let is_plain = |it: &Cells| {
                it.buffer == buffer && columns.iter().all(|own| own == it || own.misses(ir, it))
            };
            let others = || statement.accesses.iter().filter(|it| overlaps(it.buffer));
            !statement.other_buffers.iter().any(|&it| overlaps(it))
                && instances.iter().all(|at| others().all(|it| steps(at, it).iter().all(is_plain)))
        };
        let mut squares: Vec<Square> = Vec::new();
        let writes = statement.accesses.iter().filter(|it| it.is_write);
        let accesses = writes.chain(statement.accesses.iter().filter(|it| !it.is_write));
        for access in accesses.filter(|it| it.walks_rows(ir, across, along)) {
            for instance in instances {
                let mut columns = steps(instance, access);
                if access.stride(ir, along) == Stride::Backward {
                    columns.reverse();
                }
                let is_new = |cells: &Cells| squares.iter().all(|it| !it.columns.contains(cells));
                let suits = if access.is_write {
                    columns.iter().all(is_new) && can_hold(&columns)
                } else {
                    columns.iter().any(is_new)
                };
                if suits {
                    squares.push(Square { columns, is_written: access.is_write });
                }
            }
        }
        squares
    }
}
