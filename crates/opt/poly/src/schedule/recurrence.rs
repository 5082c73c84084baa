//! Register tiles for nests that would wait on one result after another, or cut across rows.

use std::ops::Range;

use super::kernel::{CHAINS, MAX_SQUARE, Roles, register_tile};
use super::nest::{Step, without};
use super::{Plan, Scheduler};
use crate::Attempt;
use crate::model::Dependence;

impl Scheduler<'_> {
    /// Plans a nest whose best innermost loop carries a dependence. `stream` is the best that does not.
    pub(super) fn plan_recurrence(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        dims: &Range<usize>,
        stream: Option<usize>,
    ) -> Attempt<Option<Plan>> {
        let Some(main) = self.kernel_statements(group)? else { return Ok(None) };
        let long = dims.clone().rev().filter(|&dim| self.extent(main[0], dim) >= CHAINS);
        let Some(best) = long.min_by_key(|&dim| self.strided_accesses(group, dim)) else {
            return Ok(None);
        };
        // A back end vectorizes a delay line along its row, which jamming rows would keep it from.
        if self.placed[main[0]].only_delays(self.ir, self.space.coordinate(best)) {
            return Ok(None);
        }
        let streams_as_well =
            |&dim: &usize| self.strided_accesses(group, dim) <= self.strided_accesses(group, best);
        let candidates = match stream.filter(streams_as_well) {
            None => self.recurrence_roles(group, main[0], dims, best),
            // It is a transposition, which gains only if that can be done in registers.
            Some(_) if dims.len() == 2 => {
                let row = without(dims, &[best])[0];
                let roles = self.rows_in_lanes(group, main[0], dims, [row, best]);
                Vec::from_iter(roles.filter(|it| it.1 == 0).map(|it| it.0))
            }
            Some(_) => Vec::new(),
        };
        for roles in candidates {
            let Some(obstacles) = self.obstacles(&main, active, &roles)? else { continue };
            let tile = roles.tiles().next().expect("each candidate has one tile");
            let how = if roles.vectorized.is_some() { "in vectors" } else { "unrolled and jammed" };
            self.note(group, format!("{} iterations at a time, {how}", tile.size));
            let mut steps = Vec::from_iter(roles.outer.iter().copied().map(Step::Points));
            steps.push(Step::Tiles(tile));
            return self
                .plan_steps(group, active, &steps, dims.len(), &mut |it, rest| {
                    it.plan_kernel(group, rest, &main, &roles, obstacles.clone())
                })
                .map(Some);
        }
        Ok(None)
    }

    /// The ways to run several steps of a recurrence along `along` at once, the best first.
    fn recurrence_roles(
        &self,
        group: &[usize],
        statement: usize,
        dims: &Range<usize>,
        along: usize,
    ) -> Vec<Roles> {
        // Vectors will do, if they can step around the few points that depend on one another.
        let mut candidates = Vec::from_iter(self.lanes(statement, along).map(|lanes| Roles {
            outer: without(dims, &[along]),
            inner: Vec::new(),
            unrolled: None,
            vectorized: Some((register_tile(along, 4 * lanes), lanes)),
        }));
        let (wide, narrow) = self.placed[statement].work(self.ir);
        let rows = without(dims, &[along]).into_iter().rev();
        for row in rows.filter(|&dim| narrow == 0 && self.extent(statement, dim) >= CHAINS) {
            let in_lanes = self.rows_in_lanes(group, statement, dims, [row, along]);
            let pays = |&(_, gathered): &(Roles, usize)| gathered == 0 || wide > gathered + 1;
            candidates.extend(in_lanes.filter(pays).map(|it| it.0));
            let is_crowded = self.strided_accesses(group, row) > 1 || wide > 2;
            candidates.push(Roles {
                outer: without(dims, &[along, row]),
                inner: vec![along],
                unrolled: Some(register_tile(row, if is_crowded { CHAINS / 2 } else { CHAINS })),
                vectorized: None,
            });
        }
        candidates
    }

    /// A row in each lane of a vector, and how many accesses that leaves to go lane by lane.
    fn rows_in_lanes(
        &self,
        group: &[usize],
        statement: usize,
        dims: &Range<usize>,
        [row, along]: [usize; 2],
    ) -> Option<(Roles, usize)> {
        let placed = &self.placed[statement];
        let lanes = placed.max_lanes(self.ir, self.target);
        if lanes < 2 || placed.work(self.ir).1 > 0 || self.extent(statement, row) < CHAINS {
            return None;
        }
        let [across, step] = [row, along].map(|dim| self.space.coordinate(dim));
        let transposed = placed.distinct_accesses().into_iter();
        let transposed =
            transposed.filter(|it| lanes <= MAX_SQUARE && it.walks_rows(self.ir, across, step));
        let roles = Roles {
            outer: without(dims, &[along, row]),
            inner: vec![along],
            unrolled: None,
            vectorized: Some((register_tile(row, CHAINS.next_multiple_of(lanes)), lanes)),
        };
        Some((roles, self.strided_accesses(group, row) - transposed.count()))
    }
}
