//! Outer-loop vectorization and unroll-and-jam, for nests that would wait on one result after another,
//! or cut across rows. In `s[i] += a[i][j]`, several `i` advance together while `j` runs, each in a lane
//! or in a register of its own.

use std::ops::Range;

use xopt_loops::Attempt;

use super::cost::CHAINS;
use super::nest::without;
use super::{Group, Kernel, Plan, Scheduler, Tile};

/// The most lanes for which rows are transposed in registers.
pub(crate) const MAX_TRANSPOSED_LANES: usize = 16;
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
            let Some(obstacles) = self.obstacles(group, &kernel)? else { continue };
            let tile = kernel.tiles().next().expect("each candidate has one tile");
            let how =
                if kernel.vectorized.is_some() { "in vectors" } else { "unrolled and jammed" };
            self.remark(group, format!("{} iterations at a time, {how}", tile.size));
            return self.plan_register_tiles(group, Kernel { obstacles, ..kernel }).map(Some);
        }
        Ok(None)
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
        let mut gathers = self.strided_accesses(group, row);
        if lanes <= MAX_TRANSPOSED_LANES {
            let [across, step] = [row, along].map(|dim| self.space.var(dim));
            let accesses = statement.distinct_accesses();
            gathers -= accesses.iter().filter(|it| it.walks_rows(self.ir, across, step)).count();
        }
        let can_vectorize = lanes > 1 && statement.work(self.ir).scalarized == 0;
        if !can_vectorize || gathers > max_gathers || self.trip_count(main, row) < CHAINS {
            return None;
        }
        let vectorized = Some(Tile::register(row, CHAINS.next_multiple_of(lanes)));
        Some(Kernel { inner: vec![along], vectorized, lanes, ..Kernel::default() })
    }
}
