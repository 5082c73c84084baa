//! Outer-loop vectorization and unroll-and-jam, for nests that would wait on one result after another,
//! or cut across rows. In `s[i] += a[i][j]`, several `i` advance together while `j` runs, each in a lane
//! or in a register of its own.

use std::ops::Range;

use xopt_loops::Attempt;

use super::cost::CHAINS;
use super::nest::without;
use super::{Group, Kernel, Plan, Scheduler, Tile};
use crate::lanes::MAX_TRANSPOSED_LANES;

/// The ends of a wavefront are scalar, so its rows must be this many times as long as it has lanes.
const MIN_WAVEFRONT_ASPECT: usize = 2;
/// A thread's share of a wavefront: so many vectors of rows, for so many steps.
const SHARE_OF_WAVEFRONT: [usize; 2] = [8, 1024];
/// The vectors in a tile of a loop that carries a dependence at only a few points.
const VECTORS_PER_TILE: usize = 4;
/// With more ops than this, half as many rows are enough to keep a core busy.
const MAX_LIGHT_OPS: usize = 2;

impl Scheduler<'_> {
    /// Plans a nest whose best innermost loop carries a dependence. `parallel` is the best that does not.
    pub(super) fn plan_recurrence(
        &mut self,
        group: &Group,
        dims: &Range<usize>,
        parallel: Option<usize>,
    ) -> Attempt<Option<Plan>> {
        let Some(statements) = self.kernel_statements(group)? else { return Ok(None) };
        let main = statements[0];
        let strides = |dim: usize| self.strided_accesses(group, dim);
        let long = dims.clone().rev().filter(|&dim| self.trip_count(main, dim) >= CHAINS);
        let Some(best) = long.min_by_key(|&dim| strides(dim)) else { return Ok(None) };
        // A back end vectorizes a delay line along its row, which jamming rows would keep it from.
        if self.scheduled[main].only_delays(self.ir, self.space.var(best)) {
            return Ok(None);
        }
        let candidates = if parallel.is_none_or(|dim| strides(dim) > strides(best)) {
            self.recurrence_kernels(group, main, dims, best)
        } else if let [row] = without(dims, &[best])[..] {
            // It is a transposition, which gains only if that can be done in registers.
            Vec::from_iter(self.rows_in_lanes(group, main, [row, best], 0))
        } else {
            Vec::new()
        };
        for mut kernel in candidates {
            kernel.statements = statements.clone();
            kernel.outer = without(dims, &kernel.order());
            if let Some(rows) = kernel.unrolled
                && let Some(plan) = self.plan_wavefront(group, &kernel, [rows.dim, best])?
            {
                return Ok(Some(plan));
            }
            let Some(obstacles) = self.obstacles(group, &kernel)? else { continue };
            let tile = kernel.tiles().next().expect("each candidate has one tile");
            let how =
                if kernel.vectorized.is_some() { "in vectors" } else { "unrolled and jammed" };
            self.remark(group, format!("{} iterations at a time, {how}", tile.size));
            return self.plan_register_tiles(group, Kernel { obstacles, ..kernel }).map(Some);
        }
        Ok(None)
    }

    /// For a recurrence both along the rows and across them: skews it, so that each row runs a step behind the one
    /// before. Rows can then be lanes. It takes the place of `jammed`; or gives `None`, with nothing changed.
    fn plan_wavefront(
        &mut self,
        group: &Group,
        jammed: &Kernel,
        [row, along]: [usize; 2],
    ) -> Attempt<Option<Plan>> {
        let main = jammed.statements[0];
        let lanes = self.max_lanes(main).min(MAX_TRANSPOSED_LANES);
        if lanes < 4
            || self.trip_count(main, row) < lanes
            || self.trip_count(main, along) < MIN_WAVEFRONT_ASPECT * lanes
        {
            return Ok(None);
        }
        self.change_hyperplane(group, along, |own| &own[along] + &own[row])?;
        let vectorized = Some(Tile::register(row, lanes));
        let kernel =
            Kernel { unrolled: None, vectorized, lanes, is_wavefront: true, ..jammed.clone() };
        if self.gathers(group, main, [row, along]) > 0
            || !self.obstacles(group, &kernel)?.is_some_and(|it| it.is_empty())
        {
            self.change_hyperplane(group, along, |own| &own[along] - &own[row])?;
            return Ok(None);
        }
        self.remark(group, format!("a wavefront of {lanes} rows, in vectors"));
        let [vectors, steps] = SHARE_OF_WAVEFRONT;
        let outermost = match kernel.outer[..] {
            [] => [Tile::cache(row, vectors * lanes), Tile::cache(along, steps)],
            [first, ..] => [Tile::cache(first, vectors), Tile::cache(row, vectors * lanes)],
        };
        let is_shared = self.needs_wavefronts(group, &outermost)?;
        let (loops, inside) =
            self.enter_tiles(group, if is_shared { &outermost } else { &[] }, 0)?;
        Ok(Some(self.plan_register_tiles(&inside, kernel)?.inside(&loops)))
    }

    /// How many accesses would go lane by lane, with a row in each lane, even if blocks are transposed in registers.
    fn gathers(&self, group: &Group, main: usize, [row, along]: [usize; 2]) -> usize {
        let [across, step] = [row, along].map(|dim| self.space.var(dim));
        let accesses = self.scheduled[main].distinct_accesses();
        self.strided_accesses(group, row)
            - accesses.iter().filter(|it| it.walks_rows(self.ir, across, step)).count()
    }

    /// The ways to run several iterations of a recurrence along `along` at once, the best first.
    fn recurrence_kernels(
        &self,
        group: &Group,
        main: usize,
        dims: &Range<usize>,
        along: usize,
    ) -> Vec<Kernel> {
        let mut candidates = Vec::new();
        // Vectors will do, if they can step around the few points that depend on one another.
        if let Some(lanes) = self.lanes(main, along) {
            let vectorized = Some(Tile::register(along, VECTORS_PER_TILE * lanes));
            candidates.push(Kernel { vectorized, lanes, ..Kernel::default() });
        }
        let work = self.scheduled[main].work(self.ir);
        for row in without(dims, &[along]).into_iter().rev() {
            if work.scalarized == 0 && self.trip_count(main, row) >= CHAINS {
                let max_gathers = work.vectorizable.saturating_sub(2);
                candidates.extend(self.rows_in_lanes(group, main, [row, along], max_gathers));
                let is_heavy =
                    self.strided_accesses(group, row) > 1 || work.vectorizable > MAX_LIGHT_OPS;
                let unrolled =
                    Some(Tile::register(row, if is_heavy { CHAINS / 2 } else { CHAINS }));
                candidates.push(Kernel { inner: vec![along], unrolled, ..Kernel::default() });
            }
        }
        candidates
    }

    /// A row in each lane of a vector, if at most `max_gathers` accesses then go lane by lane.
    fn rows_in_lanes(
        &self,
        group: &Group,
        main: usize,
        [row, along]: [usize; 2],
        max_gathers: usize,
    ) -> Option<Kernel> {
        let statement = &self.scheduled[main];
        let lanes = self.max_lanes(main);
        let gathers = if lanes <= MAX_TRANSPOSED_LANES {
            self.gathers(group, main, [row, along])
        } else {
            self.strided_accesses(group, row)
        };
        let can_vectorize = lanes > 1 && statement.work(self.ir).scalarized == 0;
        if !can_vectorize || gathers > max_gathers || self.trip_count(main, row) < CHAINS {
            return None;
        }
        let vectorized = Some(Tile::register(row, CHAINS.next_multiple_of(lanes)));
        Some(Kernel { inner: vec![along], vectorized, lanes, ..Kernel::default() })
    }
}
