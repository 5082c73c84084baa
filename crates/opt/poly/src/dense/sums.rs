//! The inner loops of a register tile, which carry a vector for each sum and place.
//!
//! Usually each lane has a sum of its own. If the lanes run along an inner axis instead, each has a part of one, and the
//! parts are joined after the loops: for four lanes, `x0 + x1 + .. + x7` is `(x0 + x4) + .. + (x3 + x7)`.

use xopt_arith::{Builder, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_memref as memref;
use xopt_scf as scf;
use xopt_vector::Broadcast;

use super::cost::{Fetch, Tiling};
use super::nest::{Access, DenseNest, Id, quotient};
use super::prefetch;
use super::tile::{Tile, WindowStep};
use crate::{lanes, reduction};

/// A window is unrolled up to this size, in a tile of so few sums that registers are left for its loads.
const MAX_WINDOW: i64 = 7;
const MAX_WINDOW_TILE: usize = 8;

/// Builds a nest that has been cut down to one tile. The `streamed` loads are worth fetching ahead for the next.
pub(super) fn build_tile(ir: &mut Ir, nest: &DenseNest, tiling: &Tiling, streamed: &[Id]) {
    if nest.inner.contains(&tiling.across) {
        return build_in_parts(ir, nest, tiling);
    }
    let mut before = Tile::new(nest, tiling, &[]);
    let mut sums = before.of_sums(ir, |sum| nest.sums[sum].start);
    let fixed = before.fixed_gathers(ir);
    if let Some((axis, size)) = window(nest, tiling).filter(|_| streamed.is_empty()) {
        sums =
            loops(ir, nest, &nest.inner[..nest.inner.len() - 1], &sums, &|ir, row, sums| {
                (0..size).fold(sums.into(), |sums: Values, step| {
                    let part = row.part(ir, axis, Constant(step as i64), Constant(1));
                    let mut tile = Tile::new(&part, tiling, &sums)
                        .knowing(&fixed)
                        .within(WindowStep { axis, step, size });
                    tile.of_sums(ir, |sum| part.sums[sum].next)
                })
            });
    } else if !sums.is_empty() {
        let loads = streamed.iter().filter_map(|&id| nest.load(id));
        let ahead = loads.flat_map(|load| prefetch::ahead_of(load, tiling));
        // As stores, they move along with the loops.
        let stores = ahead.map(|access| (access, nest.sums[0].next)).collect();
        sums = loops(
            ir,
            &DenseNest { stores, ..nest.clone() },
            &nest.inner,
            &sums,
            &|ir, step, sums| {
                for (ahead, _) in &step.stores {
                    let at = ahead.at.value(ir);
                    memref::Prefetch::build(ir, ahead.buffer, &[at], false, 2, true);
                }
                Tile::new(step, tiling, sums).knowing(&fixed).of_sums(ir, |sum| step.sums[sum].next)
            },
        );
    }
    Tile::new(nest, tiling, &sums).store(ir);
}

/// The innermost axis and its size, if it slides a short window over a load of every other element.
fn window(nest: &DenseNest, tiling: &Tiling) -> Option<(usize, usize)> {
    let &axis = nest.inner.last().filter(|_| !nest.sums.is_empty())?;
    let (Constant(size @ 2..=MAX_WINDOW), Constant(_)) =
        (nest.sizes[axis], nest.sizes[tiling.across])
    else {
        return None;
    };
    let slides = |load: &Access| {
        tiling.fetch(load) == Fetch::EveryOther && load.at.steps[axis] == Constant(1)
    };
    let has_room =
        tiling.rows * tiling.vectors <= MAX_WINDOW_TILE && size as usize <= 2 * tiling.lanes;
    (has_room && nest.in_loops().into_iter().filter_map(|id| nest.load(id)).any(slides))
        .then_some((axis, size as usize))
}

/// Gives the next sums, from a part of the nest and those so far.
type Step<'a> = &'a dyn Fn(&mut Ir, &DenseNest, &[Value]) -> Values;

fn counted(
    ir: &mut Ir,
    count: Mixed,
    sums: &[Value],
    body: impl FnOnce(&mut Ir, Value, &[Value]) -> Values,
) -> Values {
    let [zero, end, one] = [Constant(0), count, Constant(1)].map(|it| index_value(ir, it));
    scf::For::build(ir, zero, end, one, sums, body).results(ir)
}

fn loops(ir: &mut Ir, nest: &DenseNest, axes: &[usize], sums: &[Value], step: Step) -> Values {
    let Some((&axis, deeper)) = axes.split_first() else { return step(ir, nest, sums) };
    counted(ir, nest.sizes[axis], sums, |ir, iv, sums| {
        let part = nest.part(ir, axis, iv.into(), Constant(1));
        loops(ir, &part, deeper, sums, step)
    })
}

fn build_in_parts(ir: &mut Ir, nest: &DenseNest, tiling: &Tiling) {
    let combiners = nest.combiners(ir).expect("the planner has checked that");
    let count = combiners.len();
    let mut ends = nest.clone();
    ends.sizes[tiling.across] = Constant(1);
    let mut first = Tile::new(&ends, tiling, &[]);
    let mut starts = Values::new();
    let mut parts = Values::new();
    for row in 0..first.rows() {
        starts.extend(nest.sums.iter().map(|sum| first.value(ir, sum.start, (row, 0))));
        for sum in (0..tiling.vectors).flat_map(|_| 0..count) {
            let neutral = reduction::neutral(ir, combiners[sum], starts[row * count + sum]);
            parts.push(
                Broadcast::build(ir, neutral, Type::vector(&[tiling.lanes as i64], ir.ty(neutral)))
                    .result(ir),
            );
        }
    }

    let mut looped = nest.clone();
    looped.outer.extend(looped.inner.pop());
    let parts = loops(ir, &looped, &looped.inner, &parts, &|ir, row, parts| {
        along_lanes(ir, row, tiling, parts)
    });

    let mut totals = Values::new();
    for (number, &start) in starts.iter().enumerate() {
        let (row, operator) = (number / count, combiners[number % count]);
        let own = (0..tiling.vectors)
            .map(|column| parts[(row * tiling.vectors + column) * count + number % count]);
        let join = |ir: &mut Ir, a: Value, b: Value| {
            let ty = ir.ty(a);
            Builder::new(ir).apply(operator, &[a, b], ty)
        };
        let all = own.reduce(|a, b| join(ir, a, b)).expect("a tile has a vector");
        let total = lanes::combine(ir, all, operator);
        totals.push(join(ir, start, total));
    }
    Tile::new(&ends, tiling, &totals).store(ir);
}

/// The loop over the axis in the lanes: whole tiles, and then what is left.
fn along_lanes(ir: &mut Ir, nest: &DenseNest, tiling: &Tiling, parts: &[Value]) -> Values {
    let (width, lanes) = (tiling.width() as i64, tiling.lanes as i64);
    let size = nest.sizes[tiling.across];
    let step = |ir: &mut Ir, start: Mixed, size: Mixed, parts: &[Value]| {
        let part = nest.part(ir, tiling.across, start, size);
        advance(ir, &part, tiling, parts)
    };
    let count = quotient(ir, size, width);
    let parts = counted(ir, count, parts, |ir, number, parts| {
        let start = Builder::new(ir).product(number.into(), Constant(width));
        step(ir, start, Constant(width), parts)
    });
    let b = Builder::new(ir);
    let end = b.product(count, Constant(width));
    match b.sum(size, b.product(end, Constant(-1))) {
        Constant(0) => parts,
        rest @ Constant(_) => step(ir, end, rest, &parts),
        Mixed::Value(rest) => {
            let vectors = b.div(b.add(rest, lanes - 1), lanes, Sign::Unsigned);
            counted(ir, vectors.into(), &parts, |ir, number, parts| {
                let b = Builder::new(ir);
                let done = b.mul(number, lanes);
                let [start, left] =
                    [b.add(done, end), b.min(b.sub(rest, done), lanes, Sign::Signed)];
                step(ir, start.into(), left.into(), parts)
            })
        }
    }
}

/// Adds one step to the parts. It may have fewer columns and lanes than they do.
fn advance(ir: &mut Ir, nest: &DenseNest, tiling: &Tiling, parts: &[Value]) -> Values {
    let count = nest.sums.len();
    let places = Tile::new(nest, tiling, &[]).places();
    let slots = places.flat_map(|(row, column)| {
        (0..count).map(move |sum| ((row * tiling.vectors + column) * count + sum, column))
    });
    let slots = Vec::from_iter(slots);
    let old = Values::from_iter(slots.iter().map(|it| parts[it.0]));
    let mut tile = Tile::new(nest, tiling, &old);
    let new = tile.of_sums(ir, |sum| nest.sums[sum].next);
    let mut parts = Values::from_slice(parts);
    for ((slot, column), next) in slots.into_iter().zip(new) {
        // A part may overflow where the whole does not.
        let update = ir.defining_op(next).expect("a sum is computed");
        if ir.arith_flags(update).intersects(ArithFlags::WRAP) {
            ir.set_arith_flags(update, ArithFlags::empty());
        }
        parts[slot] = match tile.column_mask(ir, column) {
            Some(mask) => Builder::new(ir).select(mask, next, parts[slot]),
            None => next,
        };
    }
    parts
}
