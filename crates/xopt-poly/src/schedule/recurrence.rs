//! Register tiles for nests that would wait on one result after another.

use std::ops::Range;

use super::kernel::{CHAINS, Roles, register_tile};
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
        if stream.is_some_and(|dim| {
            self.strided_accesses(group, dim) <= self.strided_accesses(group, best)
        }) {
            return Ok(None);
        }
        let (placed, mut candidates) = (&self.placed[main[0]], Vec::new());
        // A back end vectorizes a delay line along its row, which jamming rows would keep it from.
        if placed.only_delays(self.ir, self.space.coordinate(best)) {
            return Ok(None);
        }
        // Vectors will do, if they can step around the few points that depend on one another.
        if let Some(lanes) = self.lanes(main[0], best) {
            let vectorized = Some((register_tile(best, 4 * lanes), lanes));
            candidates.push(Roles {
                outer: without(dims, &[best]),
                inner: Vec::new(),
                unrolled: None,
                vectorized,
            });
        }
        let ((wide, narrow), lanes) =
            (placed.work(self.ir), self.target.vector_bytes / placed.element_bytes(self.ir));
        for row in without(dims, &[best])
            .into_iter()
            .rev()
            .filter(|&dim| self.extent(main[0], dim) >= CHAINS)
        {
            let (outer, inner, strided) =
                (without(dims, &[best, row]), vec![best], self.strided_accesses(group, row));
            if narrow == 0 && lanes > 1 && wide > strided + 1 {
                let vectorized = Some((register_tile(row, CHAINS.next_multiple_of(lanes)), lanes));
                candidates.push(Roles {
                    outer: outer.clone(),
                    inner: inner.clone(),
                    unrolled: None,
                    vectorized,
                });
            }
            let unrolled =
                Some(register_tile(row, if strided > 1 || wide > 2 { CHAINS / 2 } else { CHAINS }));
            candidates.extend((narrow == 0).then_some(Roles {
                outer,
                inner,
                unrolled,
                vectorized: None,
            }));
        }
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
}
