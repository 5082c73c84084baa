//! Orders and tiles the loops of statements that have all their schedule dimensions.

use std::ops::Range;

use indexmap::IndexSet;
use xopt_loops::{Attempt, require};

use super::dependences::all;
use super::{Group, Loop, LoopOver, Plan, Scheduler, Tile};
use crate::statement::Stride;

/// The fewest iterations of a loop that is moved innermost, and of one that runs on threads.
const MIN_INNERMOST_TRIP_COUNT: usize = 4;
const MIN_PARALLEL_TRIP_COUNT: usize = 8;
/// The side of a tile in which an array is read across its rows.
const TRANSPOSED_TILE: usize = 32;
/// A tile of a one-dimensional stencil is this many times as long in space as in time.
const TIME_TILE_ASPECT: usize = 16;
/// A whole row of a stencil is taken to be this fraction of what fits in the first cache.
const ROWS_PER_L1: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Vectors {
    Forbidden,
    Allowed,
}

pub(super) fn without(dims: &Range<usize>, taken: &[usize]) -> Vec<usize> {
    dims.clone().filter(|dim| !taken.contains(dim)).collect()
}

impl Scheduler<'_> {
    pub(super) fn plan_nest(&mut self, group: &Group, dims: Range<usize>) -> Attempt<Plan> {
        if let Some(plan) = self.plan_product(group, &dims)? {
            return Ok(plan);
        }
        let innermost = self.best_innermost(group, dims.clone())?;
        if innermost.is_none_or(|dim| self.strided_accesses(group, dim) > 0)
            && let Some(plan) = self.plan_recurrence(group, &dims, innermost)?
        {
            return Ok(plan);
        }
        let Some(last) = innermost else {
            return self.plan_points(group, &Vec::from_iter(dims), Vectors::Allowed);
        };
        let old_innermost = |it: usize| self.scheduled[it].ivs.last().map(|iv| &iv.1);
        let stays = |it: usize| old_innermost(it).is_some_and(|iv| iv.has(self.space.var(last)));
        if !self.deepest(group).into_iter().all(stays) {
            self.remark(group, "interchanged, for a unit stride");
        }
        let order = [without(&dims, &[last]), vec![last]].concat();
        if self.gains_by_reversal(group, &order)? {
            self.remark(group, "reversed, for a unit stride");
            self.change_hyperplane(group, last, |own| -&own[last])?;
        }
        let tiles = self.cache_tiles(group, &order)?;
        let (loops, inside) = self.enter_tiles(group, &tiles, order.len())?;
        Ok(self.plan_points(&inside, &order, Vectors::Allowed)?.inside(&loops))
    }

    /// Whether the innermost loop is parallel, and most of its accesses go backward.
    fn gains_by_reversal(&self, group: &Group, order: &[usize]) -> Attempt<bool> {
        let (&last, outer) = order.split_last().expect("there is a loop");
        let count = |stride: Stride| {
            let accesses = group.statements.iter().flat_map(|&it| &self.scheduled[it].accesses);
            accesses.filter(|it| it.stride(self.ir, self.space.var(last)) == stride).count()
        };
        if count(Stride::Reverse) <= count(Stride::Unit) {
            return Ok(false);
        }
        self.unsatisfied_inside(group, outer)?
            .map_or(Ok(false), |rest| self.is_parallel(&rest, last))
    }

    /// Of the dimensions that would be parallel as the innermost loop, the one with the fewest strides.
    pub(super) fn best_innermost(
        &self,
        group: &Group,
        dims: Range<usize>,
    ) -> Attempt<Option<usize>> {
        let mut found = Vec::new();
        for dim in dims.clone().rev() {
            if let Some(rest) = self.unsatisfied_inside(group, &without(&dims, &[dim]))?
                && self.runs_at_least(group, dim, MIN_INNERMOST_TRIP_COUNT)
                && all(rest.components(), |cycle| {
                    if cycle.loads_first() {
                        self.is_forward(&cycle, dim)
                    } else {
                        self.is_parallel(&cycle, dim)
                    }
                })?
            {
                found.push(dim);
            }
        }
        Ok(found.into_iter().min_by_key(|&dim| self.strided_accesses(group, dim)))
    }

    /// Tiles for a stencil in time, or for a transposition.
    fn cache_tiles(&mut self, group: &Group, order: &[usize]) -> Attempt<Vec<Tile>> {
        if order.len() < 2 || !all(order, |&dim| self.is_forward(group, dim))? {
            return Ok(Vec::new());
        }
        let deepest = self.deepest(group);
        let accesses = || deepest.iter().flat_map(|&it| &self.scheduled[it].accesses);
        let is_revisited = accesses().all(|it| it.subscripts.len() < order.len());
        if !is_revisited || self.is_parallel(group, order[0])? {
            if order.len() != 2 || order.iter().any(|&dim| self.strided_accesses(group, dim) == 0) {
                return Ok(Vec::new());
            }
            self.remark(group, "tiled for the cache");
            return Ok(order.iter().map(|&dim| Tile::cache(dim, TRANSPOSED_TILE)).collect());
        }

        // The elements of each buffer that fit in half of each cache.
        let buffers = IndexSet::<_>::from_iter(accesses().map(|it| it.buffer)).len().max(1);
        let bytes = 2 * buffers * self.scheduled[deepest[0]].element_bytes(self.ir);
        let line = self.target.l1_bytes / bytes;
        let plane = self.target.l2_bytes / bytes;
        let sizes = match order.len() {
            2 => vec![line / TIME_TILE_ASPECT, line],
            3 => vec![plane / line.max(1), plane / line.max(1), line],
            _ => vec![(ROWS_PER_L1 * plane / line.max(1)).isqrt(); order.len() - 1],
        };
        self.remark(group, "skewed and tiled in time");
        Ok(order.iter().zip(sizes).map(|(&dim, size)| Tile::cache(dim, size)).collect())
    }

    /// Loops over points. Statements are distributed where that lets a loop of theirs run on threads.
    pub(super) fn plan_points(
        &mut self,
        group: &Group,
        order: &[usize],
        vectors: Vectors,
    ) -> Attempt<Plan> {
        let dim = match *order {
            [] => return plan_statements(group),
            [dim] => return self.plan_innermost(group, dim, vectors),
            [dim, ..] => dim,
        };
        let should_distribute = group.may_parallelize && !self.is_parallel(group, dim)?;
        let mut plans = Vec::new();
        for part in if should_distribute { group.components() } else { vec![group.clone()] } {
            let (loops, inside) = self.enter(&part, [LoopOver::Points(dim)], order.len())?;
            plans.push(self.plan_points(&inside, &order[1..], vectors)?.inside(&loops));
        }
        Ok(Plan::Sequence(plans))
    }

    /// Whether threads are wanted, and the first two tiles carry dependences, though none backward.
    pub(super) fn needs_wavefronts(&self, group: &Group, tiles: &[Tile]) -> Attempt<bool> {
        let is_serial = |tile: &Tile| {
            Ok(self.is_forward(group, tile.dim)? && !self.is_parallel(group, tile.dim)?)
        };
        Ok(group.may_parallelize && tiles.len() >= 2 && all(&tiles[..2], is_serial)?)
    }

    /// As [`Scheduler::enter`], for tiles. If threads are wanted and neither of the first two loops is parallel, they
    /// share the tiles of each diagonal: no dependence runs backward along either, so none joins two of those.
    pub(super) fn enter_tiles(
        &mut self,
        group: &Group,
        tiles: &[Tile],
        depth: usize,
    ) -> Attempt<(Vec<Loop>, Group)> {
        let mut loops = Vec::from_iter(
            tiles.iter().map(|&it| Loop { over: LoopOver::Tiles(it), is_parallel: false }),
        );
        if !self.needs_wavefronts(group, tiles)? {
            return self.enter(group, loops.iter().map(|it| it.over), depth);
        }
        self.remark(group, "runs in parallel, in wavefronts of tiles");
        loops[0].is_parallel = true;
        loops.insert(
            0,
            Loop { over: LoopOver::Wavefronts([tiles[0], tiles[1]]), is_parallel: false },
        );
        let inside =
            loops.iter().try_fold(group.clone(), |group, &outer| self.inside(&group, outer))?;
        Ok((loops, inside))
    }

    /// Puts loops around a group, and returns them with the group as it is inside them. `depth` is how
    /// many dimensions are left to scan: one is too little work for threads.
    pub(super) fn enter(
        &mut self,
        group: &Group,
        nest: impl IntoIterator<Item = LoopOver>,
        mut depth: usize,
    ) -> Attempt<(Vec<Loop>, Group)> {
        let mut group = group.clone();
        let mut loops = Vec::new();
        for over in nest {
            let (LoopOver::Points(dim)
            | LoopOver::Tiles(Tile { dim, .. })
            | LoopOver::Wavefronts([Tile { dim, .. }, _])) = over;
            let is_parallel = group.may_parallelize
                && depth >= 2
                && self.runs_at_least(&group, dim, MIN_PARALLEL_TRIP_COUNT)
                && self.is_parallel(&group, dim)?;
            if is_parallel {
                self.remark(&group, "runs in parallel");
            }
            depth -= usize::from(matches!(over, LoopOver::Points(_)));
            group = self.inside(&group, Loop { over, is_parallel })?;
            loops.push(Loop { over, is_parallel });
        }
        Ok((loops, group))
    }

    /// Gives each statement that can have one an innermost loop of its own, with no condition in it.
    fn plan_innermost(&mut self, group: &Group, dim: usize, vectors: Vectors) -> Attempt<Plan> {
        let mut plans = Vec::new();
        for part in group.components() {
            let statement = part.statements[0];
            if part.loads_first()
                && vectors == Vectors::Allowed
                && let Some(lanes) = self.lanes(statement, dim)
                && self.is_forward(&part, dim)?
                && self.at_distance_zero(&part, dim)?.unsatisfied.is_empty()
            {
                self.remark(&part, format!("vectorized, with {lanes} lanes"));
                plans.push(Plan::Vector { dim, lanes, statement });
            } else {
                let (loops, inside) = self.enter(&part, [LoopOver::Points(dim)], 1)?;
                plans.push(plan_statements(&inside)?.inside(&loops));
            }
        }
        Ok(Plan::Sequence(plans))
    }
}

/// Orders statements that have no loops left.
fn plan_statements(group: &Group) -> Attempt<Plan> {
    let parts = group.components();
    let is_acyclic = parts.iter().all(|it| it.statements.len() == 1 && it.unsatisfied.is_empty());
    require!(is_acyclic, "no order of its statements was found");
    Ok(Plan::Sequence(parts.iter().map(|it| Plan::Statement(it.statements[0])).collect()))
}
