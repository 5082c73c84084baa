//! Estimates the cycles of every way to tile a nest, and takes the least.
//!
//! A step of a register tile takes as long as the slowest of its arithmetic, its loads, the latency of a sum and the
//! stream of its panels. Other traffic runs beside all that, at the speed of the cache that holds what is used again.

use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;

use super::nest::{Access, Axes, DenseNest, Formula, Id, Node, set_of};
use super::panels::{Layout, Parts};
use crate::lanes::MAX_TRANSPOSED_LANES;
use crate::target::{CACHE_LINE_BYTES, TargetMachine};

/// The most rows that a panel may have.
pub(super) const MAX_PANEL_ROWS: i64 = 1 << 18;
const MAX_VECTORS: usize = 7;
/// Without sums, a tile only saves the overhead of loops and shares loads.
const MAX_PLAIN_TILE: usize = 8;
/// The most nodes in a tile, counting each copy.
const MAX_TILE_NODES: f64 = 1200.0;

const OPS_PER_CYCLE: f64 = 2.0;
const SUM_LATENCY: f64 = 4.0;
const LOOP_CYCLES: f64 = 0.5;
const ALLOCATION_CYCLES: f64 = 200.0;
/// In ops, for a division and for each lane of a call.
const DIVISION_OPS: f64 = 10.0;
const CALL_OPS: f64 = 40.0;
/// In ops, for each lane of a store that goes lane by lane.
const SCATTER_OPS: f64 = 4.0;
/// In ops, for each round of joining the lanes of a sum.
const JOINING_OPS: f64 = 3.0;
/// Bytes for each cycle: from the second cache, from beyond it, and the first time.
const BANDWIDTHS: [f64; 3] = [32.0, 12.0, 8.0];
/// Rows that are a multiple of so many bytes apart evict one another, if there are more than a cache has ways.
const CONFLICT_BYTES: i64 = 1024;
const WAYS: usize = 8;
const PAGE_BYTES: f64 = 4096.0;
/// The first TLB holds so many pages. Reaching another takes so many cycles.
const NEAR_PAGES: f64 = 64.0;
const PAGE_CYCLES: f64 = 5.0;
/// So many streams at once halve the speed of memory.
const STREAMS: f64 = 32.0;

#[derive(Clone)]
pub(super) struct Tiling {
    /// The axis that runs across the lanes, and the vectors side by side in a tile. If it is an inner axis, each lane has
    /// a part of the sums.
    pub(super) across: usize,
    pub(super) lanes: usize,
    pub(super) vectors: usize,
    /// The vectors in a tile whose width is not known.
    pub(super) open_columns: usize,
    /// The axis that is unrolled, and how often.
    pub(super) down: Option<usize>,
    pub(super) rows: usize,
    pub(super) layout: Layout,
    /// The loops, outermost first.
    pub(super) order: Vec<usize>,
    pub(super) cycles: f64,
}

/// How the lanes of a load get their elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fetch {
    Broadcast,
    Row,
    EveryOther,
    /// A block is loaded by its rows, which run down the tile, and shuffled.
    Transposed,
    Gathered,
}

impl Tiling {
    pub(super) fn width(&self) -> usize {
        self.vectors * self.lanes
    }

    pub(super) fn tile_size(&self, axis: usize) -> usize {
        match axis {
            _ if axis == self.across => self.width(),
            _ if Some(axis) == self.down => self.rows,
            _ => 1,
        }
    }

    pub(super) fn fetch(&self, access: &Access) -> Fetch {
        let is_down = self.down.is_some_and(|axis| access.at.steps[axis] == Constant(1));
        match access.at.steps[self.across] {
            Constant(0) => Fetch::Broadcast,
            Constant(1) => Fetch::Row,
            Constant(2) => Fetch::EveryOther,
            _ if is_down && self.rows <= self.lanes && self.lanes <= MAX_TRANSPOSED_LANES => {
                Fetch::Transposed
            }
            _ => Fetch::Gathered,
        }
    }
}

pub(super) fn points(nest: &DenseNest, axes: &[usize]) -> f64 {
    axes.iter().map(|&axis| nest.length(axis)).product()
}

/// The inner axes along which an access leaves the vector that it is at.
fn far_axes(nest: &DenseNest, tiling: &Tiling, access: &Access) -> Vec<usize> {
    let is_far = |&axis: &usize| !matches!(access.at.steps[axis], Constant(step) if step.unsigned_abs() < tiling.lanes as u64);
    nest.inner.iter().copied().filter(is_far).collect()
}

/// How many rows an access reaches in the inner loops of a tile.
pub(super) fn far_rows(nest: &DenseNest, tiling: &Tiling, access: &Access) -> f64 {
    points(nest, &far_axes(nest, tiling, access))
}

fn bytes(ty: Type) -> usize {
    ty.number_bytes().unwrap_or(8)
}

/// How many tiles of each size an axis is cut into. What is left of an unknown size goes by `unit`.
fn cuts(nest: &DenseNest, axis: usize, tile: usize, unit: usize) -> [(f64, usize); 2] {
    match nest.sizes[axis] {
        Constant(size) => {
            let rest = size as usize % tile;
            [((size as usize / tile) as f64, tile), (f64::from(rest > 0), rest)]
        }
        Mixed::Value(_) => [
            ((nest.length(axis) / tile as f64 - 0.5).max(0.0), tile),
            ((tile / unit) as f64 / 2.0, unit),
        ],
    }
}

/// What some nodes cost, by whether they vary across the tile (1) and down it (2).
#[derive(Default)]
struct Work {
    ops: [f64; 4],
    loads: [f64; 4],
    nodes: [f64; 4],
    /// The ops of transposed blocks, for each column.
    shuffles: f64,
    /// The cycles that nothing hides.
    stalls: f64,
}

fn copies(each: &[f64; 4], vectors: usize, rows: usize) -> f64 {
    let [vectors, rows] = [vectors as f64, rows as f64];
    each[0] + each[1] * vectors + each[2] * rows + each[3] * vectors * rows
}

impl Work {
    fn cycles(&self, vectors: usize, rows: usize, floor: f64) -> f64 {
        let ops = copies(&self.ops, vectors, rows) + self.shuffles * vectors as f64;
        let loads = copies(&self.loads, vectors, rows);
        (ops.max(loads) / OPS_PER_CYCLE).max(floor)
            + 0.05 * (ops + loads)
            + LOOP_CYCLES
            + self.stalls
    }
}

pub(super) struct Planner<'a> {
    pub(super) ir: &'a Ir,
    pub(super) target: &'a TargetMachine,
}

impl Planner<'_> {
    fn weight(&self, formula: Formula, lanes: usize) -> f64 {
        let ir = self.ir;
        let op = match formula {
            Formula::Op(op) => op,
            Formula::Pair(_) => return 3.0,
            Formula::Dot => return 2.0,
        };
        let contracts = |op: Op| ir.arith_flags(op).contains(ArithFlags::CONTRACT);
        let takes_it_in = |user: Op| {
            contracts(user) && matches!(ir.operator(user), Some(Operator::FAdd | Operator::FSub))
        };
        match ir.operator(op) {
            _ if ir.has_trait(op, Trait::ConstantLike) => 0.0,
            Some(Operator::FMul)
                if contracts(op) && ir.users(ir.result(op, 0)).all(takes_it_in) =>
            {
                0.0
            }
            Some(Operator::Math(_)) => CALL_OPS * lanes as f64,
            Some(Operator::FDiv | Operator::Sqrt) | None => DIVISION_OPS,
            _ => 1.0,
        }
    }

    /// The cycles of the loops as they are.
    pub(super) fn scalar_cycles(&self, nest: &DenseNest) -> f64 {
        let cycles = |ids: Vec<Id>| {
            let weight = |id: Id| match nest.nodes[id].0 {
                Node::Compute(op, _) => self.weight(op, 1),
                Node::Load(_) => 1.0,
                _ => 0.0,
            };
            ids.into_iter().map(weight).sum::<f64>() / OPS_PER_CYCLE + LOOP_CYCLES
        };
        let step =
            if nest.sums.is_empty() { 0.0 } else { cycles(nest.in_loops()).max(SUM_LATENCY / 2.0) };
        let stores = Vec::from_iter(nest.stores.iter().map(|it| &it.0));
        let loads = [nest.in_loops(), nest.around_loops()].concat();
        let accesses = loads.iter().filter_map(|&id| nest.load(id)).chain(stores);
        let all = [&nest.outer[..], &nest.inner].concat();
        let traffic = accesses.map(|it| footprint(nest, it, &all)).sum::<f64>() / BANDWIDTHS[2];
        overlap(
            points(nest, &nest.outer)
                * (step * points(nest, &nest.inner) + cycles(nest.around_loops())),
            traffic,
        )
    }

    pub(super) fn best(&self, nest: &DenseNest) -> Option<Tiling> {
        let needed = [nest.in_loops(), nest.around_loops()].concat();
        let is_held = |&id: &Id| matches!(nest.nodes[id].0, Node::Load(_) | Node::Sum(_));
        let held = needed.into_iter().filter(is_held).chain(nest.stores.iter().map(|it| it.1));
        let lanes = self.target.vector_bytes / held.map(|id| bytes(nest.nodes[id].1)).max()?;
        let mut best: Option<Tiling> = None;
        if lanes < 2 {
            return None;
        }
        let may_split_sums = nest.guard.is_none() && nest.combiners(self.ir).is_some();
        let summed = if may_split_sums { nest.inner.last() } else { None };
        for &across in nest.outer.iter().rev().chain(summed) {
            let is_scattered = |it: &Access| !matches!(it.at.steps[across], Constant(1 | 2));
            let mut layouts = vec![Layout::default()];
            if summed != Some(&across) {
                layouts = vec![
                    Layout::new(nest, across, is_scattered),
                    Layout::new(nest, across, |_| true),
                ];
                layouts.dedup_by(|a, b| a.packed == b.packed);
            }
            for layout in layouts {
                let is_small = |rows: &Vec<usize>| points(nest, rows) <= MAX_PANEL_ROWS as f64;
                let is_scattered = !layout.is_drained
                    && nest.stores.iter().any(|it| it.0.at.steps[across] != Constant(1));
                if layout.is_drained && nest.sums.is_empty()
                    || is_scattered && nest.guard.is_some()
                    || !layout.rows_of_panels(nest, across).iter().all(is_small)
                {
                    continue;
                }
                let most = (nest.length(across) / lanes as f64).ceil() as usize;
                for vectors in 1..=most.min(MAX_VECTORS) {
                    let layout = layout.clone();
                    let tiling = Tiling {
                        across,
                        lanes,
                        vectors,
                        open_columns: 1,
                        down: None,
                        rows: 1,
                        layout,
                        order: Vec::new(),
                        cycles: 0.0,
                    };
                    best = best
                        .into_iter()
                        .chain(self.best_rows(nest, tiling))
                        .min_by(|a, b| a.cycles.total_cmp(&b.cycles));
                }
            }
        }
        best
    }

    /// Whether a tiling reads narrow strips of a large operand, and each just once.
    pub(super) fn walks_down_columns(&self, nest: &DenseNest, tiling: &Tiling) -> bool {
        let all = [&nest.outer[..], &nest.inner].concat();
        let is_strip = |access: &Access| {
            tiling.fetch(access) == Fetch::Row
                && access.at.axes() & set_of(&all) == set_of(&all)
                && nest.outer.contains(&tiling.across)
                && far_rows(nest, tiling, access) > STREAMS
                && footprint(nest, access, &all) > 4.0 * self.target.l2_bytes as f64
        };
        nest.in_loops().into_iter().filter_map(|id| nest.load(id)).any(is_strip)
    }

    /// Completes a tiling whose columns have been chosen.
    fn best_rows(&self, nest: &DenseNest, mut tiling: Tiling) -> Option<Tiling> {
        let (across, width) = (tiling.across, tiling.width());
        let mut main = nest.clone();
        let mut fixed = 0.0;
        let around = points(nest, &tiling.layout.around);
        if tiling.layout.has_panels() {
            let size = nest.length(across);
            main.sizes[across] = Constant((size as i64).min(width as i64));
            let parts: Parts = tiling.layout.split(&main, across, &mut |_, rows| {
                let step = |row: usize| {
                    Constant(
                        width as i64
                            * rows[row + 1..]
                                .iter()
                                .map(|&it| nest.length(it) as i64)
                                .product::<i64>(),
                    )
                };
                (nest.stores[0].0.buffer, (0..rows.len()).map(step).collect())
            });
            for part in parts.packs.iter().chain(&parts.drain) {
                fixed += self.best(part)?.cycles * (size / width as f64).max(1.0)
                    + ALLOCATION_CYCLES * (size / width as f64).ceil();
            }
            main = parts.main;
            main.sizes[across] = nest.sizes[across];
        }
        let splits_sums = main.inner.contains(&across);
        let mut varies = main.dependences();
        let [in_loops, around_loops] = [main.in_loops(), main.around_loops()];
        main.sums.iter().for_each(|sum| varies[sum.next] |= 1 << across);
        let mut best: Option<Tiling> = None;
        let downs = main.outer.iter().rev().map(|&axis| (axis != across).then_some(axis));
        for down in downs.chain(splits_sums.then_some(None)) {
            (tiling.down, tiling.rows) = (down, 1);
            let is_fixed_gather = |&id: &Id| {
                varies[id] & set_of(&main.inner) == 0
                    && main.load(id).is_some_and(|it| tiling.fetch(it) == Fetch::Gathered)
            };
            let (fixed_gathers, moving): (Vec<Id>, Vec<Id>) =
                in_loops.iter().copied().partition(is_fixed_gather);
            let [mut step, mut rest] = [moving, [&around_loops[..], &fixed_gathers].concat()]
                .map(|ids| self.work(&main, &ids, &varies, &tiling));
            for (store, _) in &main.stores {
                let is_scattered = !splits_sums && store.at.steps[across] != Constant(1);
                rest.loads[3] += if is_scattered { SCATTER_OPS * tiling.lanes as f64 } else { 2.0 };
            }
            if splits_sums {
                rest.ops[2] += main.sums.len() as f64 * JOINING_OPS * (tiling.lanes as f64).log2();
                rest.ops[3] += main.sums.len() as f64;
            }
            tiling.order = order(&main, &tiling, &in_loops, rest.shuffles > 0.0);
            let stream =
                if splits_sums { 0.0 } else { self.stream_cycles(&main, &tiling, &in_loops) };
            let most = match (step.shuffles + rest.shuffles > 0.0, main.sums.len()) {
                (true, 0) if tiling.vectors == 1 => tiling.lanes,
                (true, 0) => 0,
                (_, 0) => MAX_PLAIN_TILE / tiling.vectors,
                (is_transposed, sums) => {
                    let shared =
                        if down.is_some() { step.nodes[1] as usize * tiling.vectors } else { 0 };
                    let fitting = self.target.vector_registers().saturating_sub(2 + shared)
                        / (sums * tiling.vectors);
                    if is_transposed { fitting.min(tiling.lanes) } else { fitting }
                }
            };
            for rows in 1..=most.min(down.map_or(1, |axis| main.length(axis) as usize)) {
                tiling.rows = rows;
                if rows * tiling.vectors > 1
                    && copies(&step.nodes, tiling.vectors, rows)
                        + copies(&rest.nodes, tiling.vectors, rows)
                        > MAX_TILE_NODES
                {
                    break;
                }
                step.stalls = self.column_cycles(&main, &tiling, &in_loops);
                let compute = tile_cycles(&main, &tiling, [&step, &rest], stream);
                let accesses = in_loops
                    .iter()
                    .chain(&around_loops)
                    .filter_map(|&id| main.load(id))
                    .chain(main.stores.iter().map(|it| &it.0));
                let traffic = accesses.map(|it| self.traffic(&main, &tiling, it)).sum();
                tiling.cycles = around * (fixed + overlap(compute, traffic));
                if self.target.is_parallel
                    && let Some(&first) = tiling.layout.around.first().or(tiling.order.first())
                {
                    // Few shares leave threads idle.
                    let shares = (nest.length(first) / tiling.tile_size(first) as f64).ceil();
                    tiling.cycles *= 1.0 + 0.8 / (shares * shares) + 0.2 / shares;
                }
                if best.as_ref().is_none_or(|it| tiling.cycles < it.cycles) {
                    best = Some(tiling.clone());
                }
            }
        }
        best.map(|it| Tiling { order: [&it.layout.around[..], &it.order].concat(), ..it })
    }

    fn work(&self, nest: &DenseNest, ids: &[Id], varies: &[Axes], tiling: &Tiling) -> Work {
        let mut work = Work::default();
        let lanes = tiling.lanes as f64;
        for &id in ids {
            let has = |axis: usize| (varies[id] >> axis & 1) as usize;
            let mut class = has(tiling.across) + 2 * tiling.down.map_or(0, has);
            let (ops, loads) = match &nest.nodes[id].0 {
                Node::Invariant(_) | Node::Sum(_) => continue,
                Node::Index(_) => (2.0, 0.0),
                Node::Compute(op, _) => {
                    (self.weight(*op, if class & 1 == 1 { tiling.lanes } else { 1 }), 0.0)
                }
                Node::Load(access) => {
                    // The next row has the same load, as in a stencil.
                    let is_shared = |other: &Access| {
                        let gap = Constant(other.at.offset.wrapping_sub(access.at.offset));
                        (other.buffer, other.at.base) == (access.buffer, access.at.base)
                            && tiling.down.is_some_and(|axis| access.at.steps[axis] == gap)
                    };
                    if class == 3 && ids.iter().filter_map(|&it| nest.load(it)).any(is_shared) {
                        class = 1;
                    }
                    match tiling.fetch(access) {
                        Fetch::Broadcast => (0.0, 1.0),
                        // One that is not aligned takes two lines.
                        Fetch::Row => (0.0, if access.is_panel { 1.0 } else { 1.6 }),
                        Fetch::EveryOther => (1.0, 3.2),
                        Fetch::Gathered => (2.0 * lanes, lanes),
                        Fetch::Transposed => {
                            work.shuffles += lanes * (1.0 + lanes.log2());
                            (0.0, 0.0)
                        }
                    }
                }
            };
            work.ops[class] += ops;
            work.loads[class] += loads;
            work.nodes[class] += 1.0;
        }
        work
    }

    /// For each vector of a step: the cycles to bring in what the first cache cannot keep from tile to tile.
    fn stream_cycles(&self, nest: &DenseNest, tiling: &Tiling, in_loops: &[Id]) -> f64 {
        let cycles = |access: &Access| {
            let size = bytes(access.element) as i64;
            let far = far_axes(nest, tiling, access);
            let rows = points(nest, &far);
            let held = rows
                * (tiling.width() * size as usize
                    + if access.is_panel { 0 } else { CACHE_LINE_BYTES }) as f64;
            let conflicts = |&axis: &usize| {
                matches!(access.at.steps[axis], Constant(step) if step.wrapping_mul(size) % CONFLICT_BYTES == 0)
                    && nest.length(axis) > 4.0 * WAYS as f64
            };
            let is_in_order = far
                .last()
                .is_none_or(|&axis| access.at.steps[axis] == Constant(tiling.width() as i64));
            if held <= 0.67 * self.target.l1_bytes as f64
                && (is_in_order || !far.iter().any(conflicts))
            {
                return 0.0;
            }
            // Pages lie anywhere, so some sets of the second cache overflow well before it is full.
            let crowding = 3.0 * (held / self.target.l2_bytes as f64).powi(2);
            let bandwidth = (BANDWIDTHS[0] / (1.0 + crowding)).max(BANDWIDTHS[1]);
            let share = rows / points(nest, &nest.inner);
            share * (tiling.lanes * size as usize) as f64 / bandwidth
                * if is_in_order { 1.0 } else { 2.5 }
        };
        let loads = in_loops.iter().filter_map(|&id| nest.load(id));
        let is_reused = |it: &&Access| {
            it.is_panel
                || nest.outer.iter().any(|&axis| it.at.steps[axis] == Constant(0))
                || nest.outer.len() > 1
        };
        loads.filter(is_reused).filter(|it| tiling.fetch(it) != Fetch::Broadcast).map(cycles).sum()
    }

    /// For a step: the cycles lost on what is broadcast from a long column. Each step needs a new line, and soon a new
    /// page, of which the rows of a tile may use little.
    fn column_cycles(&self, nest: &DenseNest, tiling: &Tiling, in_loops: &[Id]) -> f64 {
        let Some(&axis) = nest.inner.last() else { return 0.0 };
        let cycles = |access: &Access| {
            let step = match access.at.steps[axis] {
                Constant(step) => (step as f64).abs() * bytes(access.element) as f64,
                Mixed::Value(_) => PAGE_BYTES,
            };
            let pages = (step / PAGE_BYTES).min(1.0);
            let used = (tiling.rows * bytes(access.element)) as f64 / CACHE_LINE_BYTES as f64;
            // Hardware follows shorter steps.
            let is_long = pages >= 0.5 && pages * nest.length(axis) > NEAR_PAGES;
            if is_long { PAGE_CYCLES * pages * (1.0 - used).max(0.0) } else { 0.0 }
        };
        let loads = in_loops.iter().filter_map(|&id| nest.load(id));
        loads.filter(|it| tiling.fetch(it) == Fetch::Broadcast).map(cycles).sum()
    }

    /// The cycles to bring in the elements of an access: once, and again for each loop that it does not move with.
    fn traffic(&self, nest: &DenseNest, tiling: &Tiling, access: &Access) -> f64 {
        let all = [&tiling.order[..], &nest.inner].concat();
        let total = footprint(nest, access, &all);
        let half_l2 = self.target.l2_bytes as f64 / 2.0;
        if access.is_panel {
            let within = Vec::from_iter(all.iter().copied().filter(|&axis| axis != tiling.across));
            let panel = footprint(nest, access, &within) * tiling.width() as f64;
            // One that is far larger also pushes out all else.
            return total / BANDWIDTHS[usize::from(panel > half_l2)]
                * (panel / half_l2 / 3.0).max(1.0);
        }
        let mut cycles = total / BANDWIDTHS[2];
        // The rows of a tile make as many streams, and few are foreseen, unless each is read whole and in turn.
        let is_strip = access.at.steps[tiling.across] != Constant(0)
            && (nest.length(tiling.across) > tiling.width() as f64
                || access.at.axes() & set_of(&nest.inner) != 0);
        if is_strip && tiling.down.is_some_and(|axis| access.at.steps[axis] != Constant(0)) {
            cycles *=
                1.0 + tiling.rows as f64 / if total > half_l2 { STREAMS } else { 8.0 * STREAMS };
        }
        let mut passes = 1.0;
        for (depth, &axis) in
            tiling.order.iter().enumerate().filter(|it| access.at.steps[*it.1] == Constant(0))
        {
            let is_tiled = |it: &&usize| access.at.steps[**it] != Constant(0);
            let tile: usize =
                all[..depth].iter().filter(is_tiled).map(|&it| tiling.tile_size(it)).product();
            let reused = footprint(nest, access, &all[depth..]) * tile as f64;
            let again = passes * ((nest.length(axis) / tiling.tile_size(axis) as f64).ceil() - 1.0);
            passes += again;
            if reused > self.target.l1_bytes as f64 {
                cycles += again * total / BANDWIDTHS[usize::from(reused > half_l2)];
            }
        }
        cycles
    }
}

/// Neither hides the other wholly.
fn overlap(compute: f64, traffic: f64) -> f64 {
    compute.max(traffic) + 0.3 * compute.min(traffic)
}

/// The bytes that an access reaches along some axes.
fn footprint(nest: &DenseNest, access: &Access, axes: &[usize]) -> f64 {
    let (mut count, mut span) = (1.0, 1.0);
    for &axis in axes.iter().filter(|&&axis| access.at.steps[axis] != Constant(0)) {
        let size = nest.length(axis);
        count *= size;
        span += (size - 1.0)
            * if let Constant(step) = access.at.steps[axis] {
                (step as f64).abs()
            } else {
                f64::INFINITY
            };
    }
    f64::min(count, span) * bytes(access.element) as f64
}

/// The loops within any panels, or else all of them.
fn order(nest: &DenseNest, tiling: &Tiling, in_loops: &[Id], is_transposed: bool) -> Vec<usize> {
    let across = tiling.across;
    let tiled = Vec::from_iter(
        tiling.down.into_iter().chain([across]).filter(|it| nest.outer.contains(it)),
    );
    let others = Vec::from_iter(nest.outer.iter().copied().filter(|axis| !tiled.contains(axis)));
    if tiling.layout.has_panels() {
        return [&[across], &others[..], tiling.down.as_slice()].concat();
    }
    let serves_all_rows = |it: &Access| it.at.axes() & set_of(&tiled) == 1 << across;
    let goes_down_first = match tiling.down {
        Some(down) if is_transposed => nest.length(down) > nest.length(across),
        _ => in_loops.iter().filter_map(|&id| nest.load(id)).any(serves_all_rows),
    };
    let tiled = if goes_down_first { tiled.into_iter().rev().collect() } else { tiled };
    [others, tiled].concat()
}

/// The cycles of all the tiles, if their other operands are at hand.
fn tile_cycles(nest: &DenseNest, tiling: &Tiling, [step, rest]: [&Work; 2], stream: f64) -> f64 {
    let is_tiled = |axis: &usize| *axis == tiling.across || Some(*axis) == tiling.down;
    let others =
        points(nest, &Vec::from_iter(nest.outer.iter().copied().filter(|it| !is_tiled(it))));
    let steps = if nest.sums.is_empty() { 0.0 } else { points(nest, &nest.inner) };
    // With the sums in the lanes, the columns are steps of one tile.
    let [steps, tails] = if nest.inner.contains(&tiling.across) {
        let length = nest.length(tiling.across);
        [steps / length, 1.0 / (length / tiling.width() as f64).ceil()]
    } else {
        [steps, 1.0]
    };
    let mut cycles = 0.0;
    for (columns, width) in cuts(nest, tiling.across, tiling.width(), tiling.lanes) {
        let vectors = width.div_ceil(tiling.lanes);
        for (count, rows) in
            tiling.down.map_or([(1.0, 1), (0.0, 1)], |axis| cuts(nest, axis, tiling.rows, 1))
        {
            let floor = SUM_LATENCY.max(stream * vectors as f64);
            let tile =
                steps * step.cycles(vectors, rows, floor) + tails * rest.cycles(vectors, rows, 0.0);
            // Code costs too: to compile, and to fetch.
            let code = copies(&step.nodes, vectors, rows) + copies(&rest.nodes, vectors, rows);
            cycles += columns * count * others * tile * (1.0 + code * 2e-5)
                + (columns * count).min(1.0) * code;
        }
    }
    cycles
}
