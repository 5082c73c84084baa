//! Orders and tiles the loops of statements that have all their coordinates.

use std::ops::Range;

use super::{Level, Plan, Scheduler, Tile, dependences};
use crate::model::Dependence;
use crate::{Attempt, require};

/// The side of a tile in which an array is read across its rows.
const TRANSPOSED_TILE: usize = 32;

/// A loop of a plan that is yet to be checked against the dependences.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Points(usize),
    Tiles(Tile),
}

pub(super) fn cache_tile(dim: usize, size: usize) -> Tile {
    Tile { dim, size: size.max(2), level: Level::Cache }
}

pub(super) fn without(dims: &Range<usize>, taken: &[usize]) -> Vec<usize> {
    dims.clone().filter(|dim| !taken.contains(dim)).collect()
}

type Inside<'a, 's> = &'a mut dyn FnMut(&mut Scheduler<'s>, &[Dependence]) -> Attempt<Plan>;

impl<'s> Scheduler<'s> {
    pub(super) fn plan_nest(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        dims: Range<usize>,
    ) -> Attempt<Plan> {
        if let Some(plan) = self.plan_products(group, active, &dims)? {
            return Ok(plan);
        }
        let stream = self.streaming_dims(group, active, dims.clone())?.first().copied();
        if stream.is_none_or(|dim| self.strided_accesses(group, dim) > 0)
            && let Some(plan) = self.plan_recurrence(group, active, &dims, stream)?
        {
            return Ok(plan);
        }
        let Some(last) = stream else {
            return self.plan_loops(group, active, &[], &Vec::from_iter(dims));
        };
        let order = [without(&dims, &[last]), vec![last]].concat();
        let is_rotated = |&it: &usize| {
            !self.placed[it]
                .counters
                .last()
                .is_some_and(|counter| counter.1.has(self.space.coordinate(last)))
        };
        if self.deepest(group).iter().any(is_rotated) {
            self.note(group, "interchanged, for a unit stride".into());
        }
        let tiles = self.stream_tiles(group, active, &order)?;
        self.plan_loops(group, active, &tiles, &order)
    }

    /// The coordinates that could be innermost and run in any order, those with unit strides first.
    pub(super) fn streaming_dims(
        &self,
        group: &[usize],
        active: &[Dependence],
        dims: Range<usize>,
    ) -> Attempt<Vec<usize>> {
        let mut found = Vec::new();
        for dim in dims.clone().rev() {
            let Some(rest) = self.inside_all(active, &without(&dims, &[dim]))? else { continue };
            let cyclic = dependences::components(group, &rest)
                .into_iter()
                .flat_map(|it| dependences::among(&it, &rest));
            let is_long = self.deepest(group).iter().all(|&it| self.extent(it, dim) >= 4);
            if is_long && self.is_free(&Vec::from_iter(cyclic), dim)? {
                found.push(dim);
            }
        }
        found.sort_by_key(|&dim| self.strided_accesses(group, dim));
        Ok(found)
    }

    /// Tiles for a stencil in time, or for a transposition.
    fn stream_tiles(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        order: &[usize],
    ) -> Attempt<Vec<Tile>> {
        let [first, .., last] = *order else { return Ok(Vec::new()) };
        for &dim in order {
            if !self.is_forward(active, dim)? {
                return Ok(Vec::new());
            }
        }
        let accesses = Vec::from_iter(
            self.deepest(group).into_iter().flat_map(|it| &self.placed[it].accesses),
        );
        let is_swept_again = accesses.iter().all(|it| it.subscripts.len() < order.len());
        if !is_swept_again || self.is_free(active, first)? {
            let is_transposed = self.strided_accesses(group, last) > 0
                && self.strided_accesses(group, order[order.len() - 2]) > 0;
            let tiles =
                order[order.len() - 2..].iter().filter(|_| is_transposed && order.len() == 2);
            let tiles = Vec::from_iter(tiles.map(|&dim| cache_tile(dim, TRANSPOSED_TILE)));
            tiles.first().into_iter().for_each(|_| self.note(group, "tiled for the cache".into()));
            return Ok(tiles);
        }
        // Threads share each sweep, which tiles in time would keep them from.
        if self.target.is_parallel && order.len() > 2 {
            return Ok(Vec::new());
        }
        let buffers =
            indexmap::IndexSet::<_>::from_iter(accesses.iter().map(|it| it.buffer)).len().max(1);
        let room = |bytes: usize| {
            bytes / 2 / buffers / self.placed[self.deepest(group)[0]].element_bytes(self.ir)
        };
        let (line, plane) = (room(self.target.l1_bytes), room(self.target.l2_bytes));
        let sizes = match order.len() {
            2 => vec![line / 16, line],
            3 => vec![plane / line.max(1), plane / line.max(1), line],
            // The rows stay whole, and are taken to be a fraction of the first cache.
            _ => vec![(8 * plane / line.max(1)).isqrt(); order.len() - 1],
        };
        self.note(group, "skewed and tiled in time".into());
        Ok(order.iter().zip(sizes).map(|(&dim, size)| cache_tile(dim, size)).collect())
    }

    /// Loops over some tiles, and then over the points in `order`.
    fn plan_loops(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        tiles: &[Tile],
        order: &[usize],
    ) -> Attempt<Plan> {
        let steps = Vec::from_iter(tiles.iter().copied().map(Step::Tiles));
        self.plan_steps(group, active, &steps, order.len(), &mut |it, rest| {
            it.plan_points(group, rest, order, true)
        })
    }

    /// Loops over points. Statements part ways where that lets a loop of theirs run on threads.
    pub(super) fn plan_points(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        order: &[usize],
        may_vectorize: bool,
    ) -> Attempt<Plan> {
        let [dim, _, ..] = *order else {
            return self.plan_innermost(group, active, order.first().copied(), may_vectorize);
        };
        let wants_threads =
            self.target.is_parallel && !self.is_in_parallel && !self.is_free(active, dim)?;
        let parts = if wants_threads {
            dependences::components(group, active)
        } else {
            vec![group.to_vec()]
        };
        let plan = |part: Vec<usize>| {
            let active = dependences::among(&part, active);
            let step = [Step::Points(dim)];
            self.plan_steps(&part, &active, &step, order.len(), &mut |it, rest| {
                it.plan_points(&part, rest, &order[1..], may_vectorize)
            })
        };
        Ok(Plan::Sequence(parts.into_iter().map(plan).collect::<Attempt<_>>()?))
    }

    /// Wraps loops around what `inside` plans. `depth` is how many coordinates are left to scan.
    pub(super) fn plan_steps(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        steps: &[Step],
        depth: usize,
        inside: Inside<'_, 's>,
    ) -> Attempt<Plan> {
        let Some((&step, steps)) = steps.split_first() else { return inside(self, active) };
        let (Step::Points(dim) | Step::Tiles(Tile { dim, .. })) = step;
        let is_long = self.deepest(group).iter().all(|&it| self.extent(it, dim) >= 8);
        let is_parallel = is_long && self.should_spread(active, dim, depth)?;
        if is_parallel {
            self.note(group, "runs in parallel".into());
        }
        let (rest, depth) = match step {
            Step::Points(dim) => (self.inside(active, dim)?, depth - 1),
            Step::Tiles(_) => {
                require!(self.is_forward(active, dim)?, "a dependence would be reversed");
                (active.to_vec(), depth)
            }
        };
        let was_in_parallel = self.is_in_parallel;
        self.is_in_parallel |= is_parallel;
        let body = self.plan_steps(group, &rest, steps, depth, inside).map(Box::new);
        self.is_in_parallel = was_in_parallel;
        Ok(match step {
            Step::Points(dim) => Plan::Points { dim, is_parallel, body: body? },
            Step::Tiles(tile) => Plan::Tiles { tile, is_parallel, body: body? },
        })
    }

    /// Gives each statement that can have one an innermost loop of its own, with no condition in it.
    fn plan_innermost(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        dim: Option<usize>,
        may_vectorize: bool,
    ) -> Attempt<Plan> {
        let mut parts = Vec::new();
        for component in dependences::components(group, active) {
            let active = dependences::among(&component, active);
            let Some(dim) = dim else {
                require!(
                    component.len() == 1 && active.is_empty(),
                    "no order of its statements was found"
                );
                parts.push(Plan::Statement(component[0]));
                continue;
            };
            let is_alone = component.len() == 1 && active.is_empty() && may_vectorize;
            if let Some(lanes) = self.lanes(component[0], dim).filter(|_| is_alone) {
                self.note(&component, format!("vectorized, with {lanes} lanes"));
                parts.push(Plan::Vector { dim, lanes, statement: component[0] });
                continue;
            }
            let body = Box::new(self.plan_innermost(
                &component,
                &self.inside(&active, dim)?,
                None,
                false,
            )?);
            parts.push(Plan::Points { dim, is_parallel: false, body });
        }
        Ok(Plan::Sequence(parts))
    }
}
