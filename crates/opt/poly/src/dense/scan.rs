//! The loops over the tiles of a nest. An axis has whole tiles, and then what is left: in one smaller tile if its
//! size is known, or else a vector or a row at a time. A long sum has a tile for each number of vectors that may be left.

use xopt_arith::{Builder, IntPredicate, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_memref::{Alloc, Dealloc};
use xopt_scf as scf;

use super::cost::{Fetch, Planner, Tiling, far_rows, points};
use super::nest::{Access, DenseNest, Id, quotient};
use super::sums;
use crate::control::{parallel_loop, serial_loop, when};
use crate::target::{CACHE_LINE_BYTES, TargetMachine};

/// Less work than this is not worth waking threads for.
const MIN_PARALLEL_CYCLES: f64 = 20_000.0;

/// The most vectors in a tile for which each narrower one is built too.
const MAX_VERSIONS: usize = 4;

#[derive(Clone, Copy)]
struct Scan<'a> {
    target: &'a TargetMachine,
    tiling: &'a Tiling,
    /// The loop that runs on threads.
    threaded: Option<usize>,
    streamed: &'a [Id],
    /// Empty if each thread needs its own.
    panels: &'a [Value],
}

pub(super) fn threaded_axis(
    nest: &DenseNest,
    tiling: &Tiling,
    target: &TargetMachine,
) -> Option<usize> {
    let has_shares = |&axis: &usize| nest.length(axis) > tiling.tile_size(axis) as f64;
    tiling
        .order
        .iter()
        .copied()
        .find(has_shares)
        .filter(|_| target.is_parallel && tiling.cycles >= MIN_PARALLEL_CYCLES)
}

pub(super) fn build(
    ir: &mut Ir,
    nest: &DenseNest,
    tiling: &Tiling,
    target: &TargetMachine,
) -> Attempt {
    // The hardware is slow to notice the short runs of a large operand: one that is broadcast, or that has many rows.
    let is_streamed = |access: &Access| {
        let moving = nest
            .outer
            .iter()
            .chain(&nest.inner)
            .filter(|&&axis| access.at.steps[axis] != Constant(0));
        let count: f64 = moving.map(|&axis| nest.length(axis)).product();
        let is_walked = nest.inner.iter().any(|&axis| access.at.steps[axis] != Constant(0));
        let has_runs = match tiling.fetch(access) {
            Fetch::Broadcast => is_walked,
            Fetch::Row => {
                !access.is_panel
                    && nest.length(tiling.across) > tiling.width() as f64
                    && far_rows(nest, tiling, access) > 8.0
            }
            _ => false,
        };
        has_runs && 16.0 * count > target.l2_bytes as f64
    };
    let streamed = &Vec::from_iter(
        nest.in_loops().into_iter().filter(|&id| nest.load(id).is_some_and(is_streamed)),
    );
    let threaded = threaded_axis(nest, tiling, target);
    let mut around =
        tiling.order.iter().take_while(|&&axis| axis != tiling.across).chain([&tiling.across]);
    let are_shared = !around.any(|&axis| Some(axis) == threaded);
    let panels = if are_shared { allocate_panels(ir, nest, tiling) } else { Values::new() };
    Scan { target, tiling, threaded, streamed, panels: &panels }.axes(ir, nest, &tiling.order)?;
    panels.into_iter().for_each(|panel| _ = Dealloc::build(ir, panel));
    Ok(())
}

/// The size of a panel, and then the step of each of the axes that give its rows.
fn panel_steps(ir: &mut Ir, nest: &DenseNest, rows: &[usize], width: usize) -> Vec<Mixed> {
    let mut steps = vec![Constant(width as i64)];
    for &axis in rows.iter().rev() {
        steps.insert(0, Builder::new(ir).product(steps[0], nest.sizes[axis]));
    }
    steps
}

/// Buffers that will do for the panels of any tile.
fn allocate_panels(ir: &mut Ir, nest: &DenseNest, tiling: &Tiling) -> Values {
    let mut buffers = Values::new();
    tiling.layout.split(nest, tiling.across, &mut |element, rows| {
        let mut steps = panel_steps(ir, nest, rows, tiling.width());
        let (shape, open) = Mixed::split(&[steps.remove(0)]);
        let alloc = Alloc::build(ir, &open, &[], Type::memref(&shape, element));
        buffers.push(alloc.set_alignment(ir, Some(CACHE_LINE_BYTES as i64)).memref(ir));
        (alloc.memref(ir), steps)
    });
    buffers
}

impl Scan<'_> {
    fn axes(&self, ir: &mut Ir, nest: &DenseNest, order: &[usize]) -> Attempt {
        let Some(&axis) = order.first() else {
            let is_needed = nest.stores_any(ir);
            return when(ir, is_needed, |ir| {
                sums::build_tile(ir, nest, self.tiling, self.streamed);
                Ok(())
            });
        };
        let (size, tile) = (nest.sizes[axis], self.tiling.tile_size(axis) as i64);
        let part =
            |ir: &mut Ir, start: Mixed, size: Mixed| self.part(ir, nest, order, [start, size]);
        let whole = |ir: &mut Ir, number: Value| {
            let start = Builder::new(ir).product(number.into(), Constant(tile));
            part(ir, start, Constant(tile))
        };
        let count = quotient(ir, size, tile);
        let end = Builder::new(ir).product(count, Constant(tile));
        let rest = |ir: &mut Ir| match (size, end) {
            (Constant(size), Constant(end)) => part(ir, Constant(end), Constant(size - end)),
            _ if axis == self.tiling.across && self.has_versions(nest) => {
                self.narrower_tiles(ir, nest, order, end)
            }
            _ => {
                let unit = if axis == self.tiling.across { self.tiling.lanes as i64 } else { 1 };
                let [size, end] = [size, end].map(|it| index_value(ir, it));
                let b = Builder::new(ir);
                let padded = b.add(b.sub(size, end), unit - 1);
                let range =
                    [Constant(0), quotient(ir, padded.into(), unit)].map(|it| index_value(ir, it));
                serial_loop(ir, range, &|ir, number| {
                    let b = Builder::new(ir);
                    let start = b.add(end, b.mul(number, unit));
                    let width = if unit == 1 {
                        Constant(1)
                    } else {
                        b.min(b.sub(size, start), unit, Sign::Signed).into()
                    };
                    part(ir, start.into(), width)
                })
            }
        };
        let has_rest = size != end;
        if self.threaded == Some(axis) {
            let shares = Builder::new(ir).sum(count, Constant(has_rest.into()));
            let range = [Constant(0), shares].map(|it| index_value(ir, it));
            return parallel_loop(ir, range, &|ir, mut number| {
                if nest.guard.is_some() {
                    // Tiles from both ends take turns, so that each thread gets as much of a triangle.
                    let b = Builder::new(ir);
                    let half = b.shr(number, 1, Sign::Unsigned);
                    let is_odd = b.cmp(IntPredicate::Ne, b.and(number, 1), 0);
                    number = b.select(is_odd, b.sub(b.sub(range[1], 1), half), half);
                }
                if !has_rest {
                    return whole(ir, number);
                }
                let is_whole = Builder::new(ir).cmp(IntPredicate::Slt, number, count);
                let mut outcomes = [Ok(()), Ok(())];
                let [first, second] = &mut outcomes;
                let noting = |into: &mut Attempt, outcome| {
                    *into = outcome;
                    Values::new()
                };
                scf::If::build(ir, is_whole, &[], |ir| noting(first, whole(ir, number)))
                    .otherwise(ir, |ir| noting(second, rest(ir)));
                outcomes.into_iter().collect()
            });
        }
        match count {
            Constant(0) => {}
            Constant(1) => part(ir, Constant(0), Constant(tile))?,
            _ => {
                let range = [Constant(0), count].map(|it| index_value(ir, it));
                serial_loop(ir, range, &whole)?;
            }
        }
        if has_rest { rest(ir) } else { Ok(()) }
    }

    /// Builds a part of the first axis, by its start and its size.
    fn part(
        &self,
        ir: &mut Ir,
        nest: &DenseNest,
        order: &[usize],
        [start, size]: [Mixed; 2],
    ) -> Attempt {
        let part = nest.part(ir, order[0], start, size);
        if order[0] == self.tiling.across && self.tiling.layout.has_panels() {
            self.panels(ir, &part, &order[1..])
        } else {
            self.axes(ir, &part, &order[1..])
        }
    }

    /// Whether what is left across is worth a tile of its own. One vector at a time, it would pass over the operand
    /// that all columns share as often.
    fn has_versions(&self, nest: &DenseNest) -> bool {
        let Tiling { vectors, rows, .. } = *self.tiling;
        rows > 1
            && (2..=MAX_VERSIONS).contains(&vectors)
            && points(nest, &nest.inner)
                >= (self.target.l1_bytes / (MAX_VERSIONS * CACHE_LINE_BYTES)) as f64
    }

    /// Runs all from `start` on in one tile, of just enough vectors.
    fn narrower_tiles(
        &self,
        ir: &mut Ir,
        nest: &DenseNest,
        order: &[usize],
        start: Mixed,
    ) -> Attempt {
        let b = Builder::new(ir);
        let left = b.sum(nest.sizes[order[0]], b.product(start, Constant(-1)));
        let lanes = self.tiling.lanes as i64;
        let padded = b.sum(left, Constant(lanes - 1));
        let needed = quotient(ir, padded, lanes);
        (1..=self.tiling.vectors).try_for_each(|open_columns| {
            let needed = index_value(ir, needed);
            let suits = Builder::new(ir).cmp(IntPredicate::Eq, needed, open_columns as i64);
            let tiling = &Tiling { open_columns, ..self.tiling.clone() };
            when(ir, Some(suits), |ir| {
                Scan { tiling, ..*self }.part(ir, nest, order, [start, left])
            })
        })
    }

    /// Builds one tile of the axis that runs across the lanes.
    fn panels(&self, ir: &mut Ir, nest: &DenseNest, deeper: &[usize]) -> Attempt {
        let Tiling { across, lanes, .. } = *self.tiling;
        let width = if let Constant(width) = nest.sizes[across] {
            (width as usize).next_multiple_of(lanes)
        } else {
            self.tiling.open_columns * lanes
        };
        let own = if self.panels.is_empty() {
            allocate_panels(ir, nest, self.tiling)
        } else {
            Values::new()
        };
        let mut buffers = self.panels.iter().chain(&own);
        let nest = &DenseNest {
            guesses: std::array::from_fn(|axis| {
                if axis == across { width as f64 } else { nest.guesses[axis] }
            }),
            ..nest.clone()
        };
        let parts = self.tiling.layout.split(nest, across, &mut |_, rows| {
            (
                *buffers.next().expect("each has a buffer"),
                panel_steps(ir, nest, rows, width).split_off(1),
            )
        });
        let target = &TargetMachine { is_parallel: false, ..*self.target };
        let copy = |ir: &mut Ir, nest: &DenseNest| {
            let tiling = Planner { ir, target }.best(nest).ok_or("a panel cannot be filled")?;
            build(ir, nest, &tiling, target)
        };
        parts.packs.iter().try_for_each(|pack| copy(ir, pack))?;
        // Axes that were merged to plan it may have come apart in this tile, or the other way round.
        let is_planned =
            parts.main.outer.iter().all(|axis| *axis == across || deeper.contains(axis));
        xopt_loops::require!(
            is_planned && parts.main.outer.len() == deeper.len() + 1,
            "its tiles differ in layout"
        );
        self.axes(ir, &parts.main, deeper)?;
        parts.drain.iter().try_for_each(|drain| copy(ir, drain))?;
        own.into_iter().for_each(|buffer| _ = Dealloc::build(ir, buffer));
        Ok(())
    }
}
