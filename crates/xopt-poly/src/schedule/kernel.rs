//! Register tiles: for products, which reuse their operands, and for recurrences, which wait on theirs.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_presburger::{Conjunction, Linear};

use super::nest::{Step, cache_tile, without};
use super::{Kernel, Level, Pack, Plan, Scheduler, Stride, Tile, dependences};
use crate::Attempt;
use crate::model::{Access, Dependence};
use crate::polyhedra::{from_walls, project, walls};

/// The most ops in a statement that is unrolled.
const MOST_UNROLLED_OPS: usize = 96;

/// Independent chains of arithmetic that keep a core busy.
const CHAINS: usize = 8;

fn register_tile(dim: usize, size: usize) -> Tile {
    Tile { dim, size, level: Level::Register }
}

/// The roles of the coordinates in a kernel.
#[derive(Clone)]
struct Roles {
    outer: Vec<usize>,
    inner: Vec<usize>,
    unrolled: Option<Tile>,
    vectorized: Option<(Tile, usize)>,
}

impl Roles {
    fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.unrolled.into_iter().chain(self.vectorized.map(|it| it.0))
    }

    fn order(&self) -> Vec<usize> {
        self.inner.iter().copied().chain(self.tiles().map(|tile| tile.dim)).collect()
    }
}

impl Scheduler<'_> {
    /// A kernel holds one statement, so those with the most loops must not share points.
    fn kernel_statements(&self, group: &[usize]) -> Attempt<Option<Vec<usize>>> {
        let main = self.deepest(group);
        let pieces = Vec::from_iter(main.iter().flat_map(|&it| &self.placed[it].pieces));
        let is_small = |&it: &usize| {
            self.placed[it].ops.iter().flat_map(|&op| self.ir.walk(op)).count() <= MOST_UNROLLED_OPS
        };
        let mut suits = pieces.len() <= 4 && main.iter().all(is_small);
        for (index, piece) in pieces.iter().enumerate() {
            for other in &pieces[..index] {
                suits = suits && piece.intersect(other).is_empty(self.budget)?;
            }
        }
        Ok(suits.then_some(main))
    }

    /// `None` unless a kernel may have these roles. Otherwise, the points that it must stay clear of.
    fn obstacles(
        &self,
        main: &[usize],
        active: &[Dependence],
        roles: &Roles,
    ) -> Attempt<Option<Vec<Conjunction>>> {
        // Only the first inner loop can be cut to where the tile is full.
        let coordinates =
            Vec::from_iter(roles.order().into_iter().map(|dim| self.space.coordinate(dim)));
        let is_plain = |wall: &Linear| {
            let deeper =
                coordinates[..roles.inner.len()].iter().skip(1).find(|&&var| wall.has(var));
            deeper.is_none_or(|&var| {
                wall.coefficient(var).is_unit()
                    && coordinates.iter().filter(|&&it| wall.has(it)).count() == 1
            })
        };
        let pieces = main.iter().flat_map(|&it| &self.placed[it].pieces);
        let Some(rest) = self
            .inside_all(active, &roles.outer)?
            .filter(|_| pieces.flat_map(walls).all(|it| is_plain(&it)))
        else {
            return Ok(None);
        };
        for dim in
            roles.inner.first().copied().into_iter().chain(roles.tiles().map(|tile| tile.dim))
        {
            if !self.is_forward(&rest, dim)? {
                return Ok(None);
            }
        }
        let order = roles.order();
        let Some(last) = self.inside_all(&rest, &order[..order.len() - 1])? else {
            return Ok(None);
        };
        let own = last.iter().filter(|it| {
            roles.vectorized.is_some() && it.source == it.sink && main.contains(&it.source)
        });
        own.map(|dependence| self.thin_end(dependence)).collect()
    }

    /// The source or the sink of a dependence, if that is a mere slice of its statement.
    fn thin_end(&self, dependence: &Dependence) -> Attempt<Option<Conjunction>> {
        let (params, depth) =
            (self.space.params, self.model.statements[dependence.source].counters.len());
        let values = self.inverse(dependence.source)?.0;
        for first in [params, params + depth] {
            let end = project(
                &dependence.pairs,
                |var| var < params || (first..first + depth).contains(&var),
                self.budget,
            )?;
            let placed = end.iter().map(|wall| {
                wall.rename(|var| if var < params { var } else { var - first + params })
                    .compose(&values)
            });
            let placed = Vec::from_iter(placed);
            if placed.iter().any(|wall| {
                wall.has_any(params..self.space.vars()) && placed.contains(&-wall.clone())
            }) {
                return Ok(Some(from_walls(self.space.vars(), &placed)));
            }
        }
        Ok(None)
    }

    /// Plans a nest in which every element is used again and again, such as a product of matrices.
    pub(super) fn plan_products(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        dims: &Range<usize>,
    ) -> Attempt<Option<Plan>> {
        let Some(main) = self.kernel_statements(group)? else { return Ok(None) };
        let (statement, var) = (&self.placed[main[0]], |dim: usize| self.space.coordinate(dim));
        let accesses = statement.distinct_accesses();
        let moving = |access: &Access| {
            access.subscripts.iter().filter(|it| it.has_any(var(dims.start)..var(dims.end))).count()
        };
        if dims.len() < 2 || accesses.iter().any(|it| moving(it) >= dims.len()) {
            return Ok(None);
        }
        let mut sums = Vec::from_iter(
            accesses
                .iter()
                .filter(|it| it.is_write)
                .map(|it| Vec::from_iter(dims.clone().filter(|&dim| !it.has(var(dim))))),
        );
        sums.retain(|inner| !inner.is_empty());
        sums.sort_by_key(|inner| std::cmp::Reverse(inner[0]));
        for inner in sums {
            let mut across = without(dims, &inner);
            across.sort_by_key(|&dim| {
                (
                    accesses
                        .iter()
                        .any(|it| it.is_write && it.stride(self.ir, var(dim)) != Stride::Forward),
                    std::cmp::Reverse(dim),
                )
            });
            for &along in &across {
                let Some(roles) = self.product_roles(main[0], dims, &inner, along) else {
                    continue;
                };
                if self.obstacles(&main, active, &roles)?.is_some_and(|it| it.is_empty()) {
                    return self.tile_product(group, active, &main, roles).map(Some);
                }
            }
        }
        Ok(None)
    }

    /// Makes the tile as large as the registers allow.
    fn product_roles(
        &self,
        statement: usize,
        dims: &Range<usize>,
        inner: &[usize],
        along: usize,
    ) -> Option<Roles> {
        let (placed, var) = (&self.placed[statement], |dim: usize| self.space.coordinate(dim));
        let (accesses, lanes) =
            (placed.distinct_accesses(), self.target.vector_bytes / placed.element_bytes(self.ir));
        if lanes < 2 || placed.work(self.ir).1 > 0 || self.extent(statement, along) < lanes {
            return None;
        }
        let count = |dim: usize, has_dim: bool, has_along: bool| {
            accesses
                .iter()
                .filter(|it| it.has(var(dim)) == has_dim && it.has(var(along)) == has_along)
                .count()
        };
        let rows = without(dims, &[inner, &[along]].concat())
            .into_iter()
            .filter(|&dim| self.extent(statement, dim) >= 2);
        let row = rows
            .max_by_key(|&dim| count(dim, false, true))
            .filter(|&dim| count(dim, false, true) > 0);
        let vectors =
            if row.is_some() { 2 } else { CHAINS / 2 }.min(self.extent(statement, along) / lanes);
        let unrolled = row.map(|dim| {
            let spare = self
                .target
                .vector_registers()
                .saturating_sub(1 + count(dim, true, false) + vectors * count(dim, false, true));
            register_tile(
                dim,
                (spare / (vectors * count(dim, true, true).max(1)))
                    .clamp(2, 12)
                    .min(self.extent(statement, dim)),
            )
        });
        // Without rows to share it, a gathered operand costs more than the vectors save.
        if row.is_none() && self.strided_accesses(&[statement], along) > 0 {
            return None;
        }
        let outer = without(dims, &[inner, &[along], row.as_slice()].concat());
        Some(Roles {
            outer,
            inner: inner.into(),
            unrolled,
            vectorized: Some((register_tile(along, vectors * lanes), lanes)),
        })
    }

    /// A column of one operand stays in the first cache while a block of the other streams from the second.
    fn tile_product(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        main: &[usize],
        roles: Roles,
    ) -> Attempt<Plan> {
        let (columns, lanes) = roles.vectorized.expect("a product is vectorized");
        let (bytes, depth) =
            (self.target.vector_bytes / lanes, roles.outer.len() + roles.order().len());
        let outer = Vec::from_iter(roles.outer.iter().copied().map(Step::Points));
        let (Some(rows), [sum]) = (roles.unrolled, &roles.inner[..]) else {
            self.note(
                group,
                format!(
                    "in register tiles of {}x{}",
                    roles.unrolled.map_or(1, |it| it.size),
                    columns.size
                ),
            );
            let steps = [outer, roles.tiles().map(Step::Tiles).collect()].concat();
            return self.plan_steps(group, active, &steps, depth, &mut |it, rest| {
                it.plan_kernel(group, rest, main, &roles, Vec::new())
            });
        };
        let [narrow, wide] = [(rows, columns), (columns, rows)]
            .map(|(along, across)| self.packable(group, main, along.dim, across.dim, *sum));
        let streams = wide.len().max(1) * if wide.is_empty() { 2 } else { 1 };
        let sum = cache_tile(*sum, self.target.l1_bytes / 2 / (columns.size * bytes * streams));
        let block = (self.target.l2_bytes / 2 / (sum.size * bytes * streams) / rows.size).max(1);
        let block = cache_tile(rows.dim, block * rows.size);
        let pack = |values: Vec<Value>, along: Tile, across: Tile, block| {
            Some(Pack { statement: main[0], values, along, across: across.dim, depth: sum, block })
                .filter(|it| !it.values.is_empty())
        };
        let (narrow, wide) =
            (pack(narrow, rows, columns, Some(block)), pack(wide, columns, rows, None));
        let packing =
            if narrow.is_some() || wide.is_some() { ", with packed operands" } else { "" };
        self.note(
            group,
            format!(
                "tiled for the cache, and in register tiles of {}x{}{packing}",
                rows.size, columns.size
            ),
        );

        let mut steps = outer;
        if self.target.is_parallel
            && self.inside_all(active, &roles.outer)?.is_some_and(|rest| {
                self.is_free(&rest, rows.dim).is_ok_and(|it| !it)
                    && self.is_free(&rest, columns.dim).is_ok_and(|it| it)
            })
        {
            steps.push(Step::Tiles(cache_tile(columns.dim, 16 * columns.size)));
        }
        steps.extend([Step::Tiles(block), Step::Tiles(sum)]);
        let packed = |pack: &Option<Pack>, body: Plan| match pack {
            Some(pack) => Plan::Pack(pack.clone(), Box::new(body)),
            None => body,
        };
        self.plan_steps(group, active, &steps, depth, &mut |it, rest| {
            let column =
                it.plan_steps(group, rest, &[Step::Tiles(columns)], 0, &mut |it, rest| {
                    let tile =
                        it.plan_steps(group, rest, &[Step::Tiles(rows)], 0, &mut |it, rest| {
                            it.plan_kernel(group, rest, main, &roles, Vec::new())
                        })?;
                    Ok(packed(&wide, tile))
                })?;
            Ok(packed(&narrow, column))
        })
    }

    /// The largest parts of a statement that vary with `along` and `depth` alone, and read only what
    /// the nest has not written.
    fn packable(
        &self,
        group: &[usize],
        main: &[usize],
        along: usize,
        across: usize,
        depth: usize,
    ) -> Vec<Value> {
        let (ir, statement) = (self.ir, &self.placed[main[0]]);
        let [along, across, depth] = [along, across, depth].map(|dim| self.space.coordinate(dim));
        let is_unimodular = |piece| {
            walls(piece).iter().all(|wall| !wall.has(across) || wall.coefficient(across).is_unit())
        };
        if main.len() > 1 || !matches!(&statement.pieces[..], [piece] if is_unimodular(piece)) {
            return Vec::new();
        }
        let written = |&it: &usize| {
            let stores = self.placed[it].accesses.iter().filter(|it| it.is_write);
            stores.map(|it| it.buffer).chain(self.placed[it].other_buffers.iter().copied())
        };
        let is_fed = |load: &Access| {
            self.model.fed_loads.contains(&load.op)
                && group
                    .iter()
                    .flat_map(written)
                    .any(|it| self.model.may_overlap(ir, it, load.buffer))
        };
        // For each value that could be computed ahead, whether it varies with both.
        let mut ahead: FxHashMap<Value, bool> = FxHashMap::default();
        let is_local = |value: Value| {
            statement.counters.iter().any(|it| it.0 == value)
                || ir.defining_op(value).is_some_and(|op| statement.ops.contains(&op))
        };
        for &op in statement.ops.iter().filter(|&&op| ir.results(op).len() == 1) {
            let varies = match statement.access(op) {
                Some(access) if access.has(across) || is_fed(access) => None,
                Some(access) => Some(access.has(along) && access.has(depth)),
                None if crate::generate::has_vector_form(ir, op)
                    || ir.has_trait(op, Trait::ConstantLike) =>
                {
                    ir.operands(op)
                        .filter(|&it| is_local(it))
                        .try_fold(false, |any, it| Some(any | ahead.get(&it)?))
                }
                None => None,
            };
            ahead.extend(varies.map(|varies| (ir.result(op, 0), varies)));
        }
        let is_needed = |value: Value| {
            ir.users(value)
                .any(|user| ir.results(user).next().is_none_or(|it| !ahead.contains_key(&it)))
        };
        // A row that is read in order, one number at a time, is as good as packed.
        let is_in_order = |op: Op| {
            statement.access(op).is_some_and(|it| it.stride(ir, depth) == Stride::Forward)
                && statement
                    .accesses
                    .iter()
                    .any(|it| it.is_write && it.stride(ir, across) == Stride::Forward)
        };
        let fills_bytes = |value: Value| {
            ir.ty(value).width().is_some_and(|width| width >= 8 && width.is_power_of_two())
        };
        let values = statement
            .ops
            .iter()
            .filter(|&&op| !is_in_order(op))
            .filter_map(|&op| ir.results(op).next());
        values
            .filter(|&it| ahead.get(&it) == Some(&true) && is_needed(it) && fills_bytes(it))
            .collect()
    }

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

    fn plan_kernel(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        main: &[usize],
        roles: &Roles,
        obstacles: Vec<Conjunction>,
    ) -> Attempt<Plan> {
        let was_in_parallel = std::mem::replace(&mut self.is_in_parallel, true);
        let rest =
            self.plan_points(group, &dependences::among(group, active), &roles.order(), false);
        self.is_in_parallel = was_in_parallel;
        let Roles { inner, unrolled, vectorized, .. } = roles.clone();
        Ok(Plan::Kernel(Kernel {
            statements: main.into(),
            inner,
            unrolled,
            vectorized,
            obstacles,
            rest: Box::new(rest?),
        }))
    }
}
