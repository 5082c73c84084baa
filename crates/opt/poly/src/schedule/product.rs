//! Tiling for nests that reuse all their operands, laid out as in Goto's matrix multiplication.
//!
//! For `c[i][j] += a[i][k] * b[k][j]`, the kernel keeps a few rows of `c`, two vectors wide, in
//! registers while `k` runs. A packed panel of `b` stays in the first cache, and a packed block of `a`
//! streams from the second.
//!
//! Invariant: the loops of a sum are never reordered or split across lanes, so its bits stay the same.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_loops::Attempt;

use super::cost::CHAINS;
use super::nest::without;
use super::{Group, Kernel, LoopOver, Pack, Plan, Scheduler, Tile};
use crate::polyhedra::inequalities;
use crate::statement::{Access, Stride, fills_bytes, is_vectorizable};

/// The vectors in each row of a register tile that has several, and the most rows.
const VECTORS_PER_ROW: usize = 2;
const MAX_ROWS: usize = 12;
/// The register tiles along each side of one thread's share.
const PANELS_PER_THREAD: usize = 8;

impl Scheduler<'_> {
    /// Plans a nest in which every element is used again and again, such as a product of matrices.
    pub(super) fn plan_product(
        &mut self,
        group: &Group,
        dims: &Range<usize>,
    ) -> Attempt<Option<Plan>> {
        let Some(statements) = self.kernel_statements(group)? else { return Ok(None) };
        let main = &self.scheduled[statements[0]];
        let var = |dim: usize| self.space.var(dim);
        let vars = var(dims.start)..var(dims.end);
        let rank = |of: &Access| of.subscripts.iter().filter(|it| it.has_any(vars.clone())).count();
        if dims.len() < 2 || main.accesses.iter().any(|it| rank(it) >= dims.len()) {
            return Ok(None);
        }
        let summed =
            |store: &Access| Vec::from_iter(dims.clone().filter(|&dim| !store.has(var(dim))));
        let mut sums = Vec::from_iter(main.stores().map(summed).filter(|inner| !inner.is_empty()));
        sums.sort_by_key(|inner| Reverse(inner[0]));
        let is_strided = |dim| main.stores().any(|it| it.stride(self.ir, var(dim)) != Stride::Unit);
        for inner in sums {
            let mut others = without(dims, &inner);
            others.sort_by_key(|&dim| (is_strided(dim), Reverse(dim)));
            for column in others {
                if let Some(kernel) = self.product_kernel(&statements, dims, &inner, column)
                    && self.obstacles(group, &kernel)?.is_some_and(|it| it.is_empty())
                {
                    return self.tile_product(group, kernel).map(Some);
                }
            }
        }
        Ok(None)
    }

    /// A kernel with vectors along `column`, as large as the registers allow.
    fn product_kernel(
        &self,
        statements: &[usize],
        dims: &Range<usize>,
        inner: &[usize],
        column: usize,
    ) -> Option<Kernel> {
        let main = &self.scheduled[statements[0]];
        let trip_count = |dim: usize| self.trip_count(statements[0], dim);
        let lanes = self.max_lanes(statements[0]);
        if lanes < 2 || main.work(self.ir).scalarized > 0 || trip_count(column) < lanes {
            return None;
        }
        // How many accesses vary with just the row, with just the column, and with both.
        let accesses = main.distinct_accesses();
        let count = |row: usize| {
            let varies = |it: &&&Access| [row, column].map(|dim| it.has(self.space.var(dim)));
            let ways = [[true, false], [false, true], [true, true]];
            ways.map(|way| accesses.iter().filter(|it| varies(it) == way).count())
        };
        let mut outer = without(dims, &[inner, &[column]].concat());
        let rows = outer.iter().copied().filter(|&dim| trip_count(dim) >= 2 && count(dim)[1] > 0);
        let row = rows.max_by_key(|&dim| count(dim)[1]);
        // Without rows to share it, a gathered operand costs more than the vectors save.
        if row.is_none() && main.strided_accesses(self.ir, self.space.var(column)) > 0 {
            return None;
        }
        outer.retain(|&dim| Some(dim) != row);
        let vectors = if row.is_some() { VECTORS_PER_ROW } else { CHAINS / 2 };
        let vectors = vectors.min(trip_count(column) / lanes);
        let unrolled = row.map(|row| {
            let [broadcasts, shared, sums] = count(row);
            let spare =
                self.target.vector_registers().saturating_sub(1 + broadcasts + vectors * shared);
            let rows = (spare / (vectors * sums.max(1))).clamp(2, MAX_ROWS);
            Tile::register(row, rows.min(trip_count(row)))
        });
        let vectorized = Some(Tile::register(column, vectors * lanes));
        let [statements, inner] = [statements, inner].map(Vec::from);
        Some(Kernel { statements, outer, inner, unrolled, vectorized, lanes, ..Kernel::default() })
    }

    fn tile_product(&mut self, group: &Group, kernel: Kernel) -> Attempt<Plan> {
        let columns = kernel.vectorized.expect("a product is vectorized");
        let shape = format!("{}x{}", kernel.unrolled.map_or(1, |it| it.size), columns.size);
        let (Some(rows), &[sum]) = (kernel.unrolled, &kernel.inner[..]) else {
            self.remark(group, format!("in register tiles of {shape}"));
            return self.plan_register_tiles(group, kernel);
        };
        let [left, right] = self.packs(group, &kernel, [rows, columns], sum);
        let is_packed = !left.values.is_empty() || !right.values.is_empty();
        let packing = if is_packed { ", with packed operands" } else { "" };
        self.remark(
            group,
            format!("tiled for the cache, and in register tiles of {shape}{packing}"),
        );

        let depth = kernel.order().len();
        let outer = kernel.outer.iter().copied().map(LoopOver::Points);
        let (mut blocks, group) = self.enter(group, outer, kernel.outer.len() + depth)?;
        let mut tiles = Vec::new();
        if group.may_parallelize
            && !self.is_parallel(&group, rows.dim)?
            && self.is_forward(&group, columns.dim)?
        {
            tiles.push(Tile::cache(columns.dim, PANELS_PER_THREAD * columns.size));
        }
        tiles.extend(left.block.into_iter().chain([left.depth]));
        let (more, group) = self.enter_tiles(&group, &tiles, depth)?;
        blocks.extend(more);
        let (tiles, group) = self.enter(&group, [columns, rows].map(LoopOver::Tiles), 0)?;
        let panel = self.plan_kernel(group, kernel)?.inside(&tiles[1..]).after_packing(right);
        Ok(panel.inside(&tiles[..1]).after_packing(left).inside(&blocks))
    }

    /// How the operand along the rows is packed, and the one along the columns. A panel of the second
    /// takes half of the first cache, and a block of the first half of the second cache.
    fn packs(
        &self,
        group: &Group,
        kernel: &Kernel,
        [rows, columns]: [Tile; 2],
        sum: usize,
    ) -> [Pack; 2] {
        let left = self.packable(group, kernel, [rows.dim, columns.dim, sum]);
        let right = self.packable(group, kernel, [columns.dim, rows.dim, sum]);
        let streams = if right.is_empty() { 2 } else { right.len() };
        let bytes = streams * (self.target.vector_bytes / kernel.lanes);
        let depth = Tile::cache(sum, self.target.l1_bytes / 2 / (columns.size * bytes));
        let tiles = (self.target.l2_bytes / 2 / (depth.size * bytes) / rows.size).max(1);
        let tiles = if group.may_parallelize { tiles.min(PANELS_PER_THREAD) } else { tiles };
        let block = Some(Tile::cache(rows.dim, tiles * rows.size));
        let statement = kernel.statements[0];
        [
            Pack { statement, values: left, along: rows, across: columns.dim, depth, block },
            Pack { statement, values: right, along: columns, across: rows.dim, depth, block: None },
        ]
    }

    /// The largest parts of a statement that vary with the first and the last of `dims` and not the second.
    fn packable(&self, group: &Group, kernel: &Kernel, dims: [usize; 3]) -> Vec<Value> {
        let ir = self.ir;
        let statement = &self.scheduled[kernel.statements[0]];
        let vars @ [_, across, depth] = dims.map(|dim| self.space.var(dim));
        let ([_], [domain]) = (&kernel.statements[..], &statement.disjuncts[..]) else {
            return Vec::new();
        };
        // The projection along `across` must be exact.
        if inequalities(domain).iter().any(|it| it.has(across) && !it.coefficient(across).is_unit())
        {
            return Vec::new();
        }
        let ahead = self.computable_ahead(group, kernel.statements[0], vars);
        let is_ahead = |op: Op| ir.results(op).next().is_some_and(|it| ahead.contains_key(&it));
        // A row that is read in order, one number at a time, is as good as packed.
        let is_broadcast = statement.stores().any(|it| it.stride(ir, across) == Stride::Unit);
        let is_in_order =
            |op| statement.access(op).is_some_and(|it| it.stride(ir, depth) == Stride::Unit);
        let ops = statement.ops.iter().filter(|&&op| !(is_broadcast && is_in_order(op)));
        let values = ops.flat_map(|&op| ir.results(op)).filter(|it| ahead.get(it) == Some(&true));
        values.filter(|&it| !ir.users(it).all(is_ahead) && fills_bytes(ir.ty(it))).collect()
    }

    /// The values that are the same along `across`, and read only what the nest has not written. For
    /// each, whether it varies with both other variables.
    fn computable_ahead(
        &self,
        group: &Group,
        statement: usize,
        [along, across, depth]: [usize; 3],
    ) -> FxHashMap<Value, bool> {
        let ir = self.ir;
        let statement = &self.scheduled[statement];
        let mut written = Vec::new();
        for other in group.statements.iter().map(|&it| &self.scheduled[it]) {
            written.extend(other.stores().map(|it| it.buffer).chain(other.other_buffers.clone()));
        }
        let sees_store = |load: &Access| {
            let may_alias = |&buffer: &Value| self.model.may_alias(ir, buffer, load.buffer);
            self.model.flow_sinks.contains(&load.op) && written.iter().any(may_alias)
        };
        let is_local = |&value: &Value| {
            statement.ivs.iter().any(|it| it.0 == value)
                || ir.defining_op(value).is_some_and(|op| statement.ops.contains(&op))
        };
        let mut ahead = FxHashMap::default();
        for &op in statement.ops.iter().filter(|&&op| ir.results(op).len() == 1) {
            let local = || ir.operands(op).filter(is_local);
            if let Some(load) = statement.access(op) {
                if !load.has(across) && !sees_store(load) {
                    ahead.insert(ir.result(op, 0), load.has(along) && load.has(depth));
                }
            } else if (is_vectorizable(ir, op) || ir.has_trait(op, Trait::ConstantLike))
                && local().all(|it| ahead.contains_key(&it))
            {
                ahead.insert(ir.result(op, 0), local().any(|it| ahead[&it]));
            }
        }
        ahead
    }
}
