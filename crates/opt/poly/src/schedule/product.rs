//! Register tiles for nests that reuse all their operands.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::kernel::{CHAINS, Roles, register_tile};
use super::nest::{Step, cache_tile, without};
use super::shape::fills_bytes;
use super::{Pack, Plan, Scheduler, Stride, Tile};
use crate::Attempt;
use crate::model::{Access, Dependence};
use crate::polyhedra::walls;

impl Scheduler<'_> {
    /// Plans a nest in which every element is used again and again, such as a product of matrices.
    pub(super) fn plan_products(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        dims: &Range<usize>,
    ) -> Attempt<Option<Plan>> {
        let Some(main) = self.kernel_statements(group)? else { return Ok(None) };
        let statement = &self.placed[main[0]];
        let var = |dim: usize| self.space.coordinate(dim);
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
        let placed = &self.placed[statement];
        let var = |dim: usize| self.space.coordinate(dim);
        let accesses = placed.distinct_accesses();
        let lanes = placed.max_lanes(self.ir, self.target);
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
        let bytes = self.target.vector_bytes / lanes;
        let depth = roles.outer.len() + roles.order().len();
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
        let narrow = pack(narrow, rows, columns, Some(block));
        let wide = pack(wide, columns, rows, None);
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
        let ir = self.ir;
        let statement = &self.placed[main[0]];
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
        let values = statement
            .ops
            .iter()
            .filter(|&&op| !is_in_order(op))
            .filter_map(|&op| ir.results(op).next());
        values
            .filter(|&it| ahead.get(&it) == Some(&true) && is_needed(it) && fills_bytes(ir.ty(it)))
            .collect()
    }
}
