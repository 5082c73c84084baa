//! How often a loop runs, and how much memory it touches.

use indexmap::IndexMap;
use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_presburger::{Integer, Interval, Linear, Relation, Set};

use super::{Facts, Nest};
use crate::transform::terms::Terms;

/// Bounds on how often the body of a loop runs each time, over all turns of the loops around it.
pub fn trip_count_range(ir: &Ir, of: For) -> Interval {
    let mut terms = Terms::new(of);
    let lower = terms.import(ir, &of.lower_bound(ir));
    let upper = terms.import(ir, &of.upper_bound(ir));
    let facts = Facts::at(ir, of, terms.inputs());
    let spans = lower.iter().flat_map(|&low| upper.iter().map(move |&high| (low, high)));
    let narrower = |a: Interval, b: Interval| Interval {
        min: a.min.min(b.min),
        max: a.max.into_iter().chain(b.max).min(),
    };
    let span = spans.map(|(low, high)| facts.range(low, high)).reduce(narrower).unwrap_or_default();
    let turns = |span: Integer| span.div_ceil(&of.step(ir).into()).max(Integer::ZERO);
    Interval { min: Some(span.min.map_or(Integer::ZERO, turns)), max: span.max.map(turns) }
}

/// The size of a memref's elements, with 8 bytes for a lane of no known width.
pub(crate) fn element_bytes(memref: Type) -> u64 {
    let lanes = memref.element().element_count().unwrap_or(1) as u64;
    lanes.saturating_mul(memref.element().lane().number_bytes().unwrap_or(8) as u64)
}

/// The most bytes that one run of an op touches, counting a box around what it touches of each
/// buffer. `None` if that has no constant bound.
pub fn footprint(ir: &Ir, op: impl Into<Op>) -> Option<u64> {
    let nest = Nest::new(ir, op).ok()?;
    let params = nest.params().len();
    let budget = nest.budget();
    let mut touched: IndexMap<Value, Set> = IndexMap::new();
    for reference in nest.references().iter().filter(|it| it.usage != super::Usage::Carry) {
        let buffer = reference.place?.buffer;
        let cells = match &reference.cells {
            Some(cells) => cells.range(budget).ok()?,
            None => Set::universe(params, ir.ty(buffer).rank()?),
        };
        touched.entry(buffer).and_modify(|all| *all = all.union(&cells)).or_insert(cells);
    }
    touched.iter().try_fold(0u64, |total, (&buffer, cells)| {
        let ty = ir.ty(buffer);
        let rank = cells.dims();
        let both = cells
            .embed(2 * rank, |dim| dim)
            .intersection(&cells.embed(2 * rank, |dim| rank + dim), budget)
            .ok()?;
        let offsets = Relation::new(rank, both).deltas(budget).ok()?;
        let bytes =
            ty.shape()?.iter().enumerate().try_fold(element_bytes(ty), |bytes, (dim, &size)| {
                let widest = offsets.range(&(Linear::var(params + dim) + 1), budget).ok()?;
                let extent = widest.map_or(Some(0), |it| it.max?.to_i64());
                let extent =
                    extent.into_iter().chain(Some(size).filter(|&it| it != DYNAMIC)).min()?;
                bytes.checked_mul(extent.try_into().ok()?)
            })?;
        total.checked_add(bytes)
    })
}
