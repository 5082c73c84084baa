//! How often a loop runs, and how much memory it touches.

use indexmap::IndexMap;
use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_presburger::{Budget, Integer, Interval, Linear, Relation, Set};

use super::{Bounds, MapInputs, Nest, Usage, element_bytes};

/// Bounds on the trip count of a loop, over all iterations of the loops around it.
pub fn trip_count_range(ir: &Ir, of: For) -> Interval {
    let mut inputs = MapInputs::new(of);
    let [lower, upper] = [of.lower_bound(ir), of.upper_bound(ir)].map(|it| inputs.import(ir, &it));
    let bounds = Bounds { lower, upper, step: of.step(ir) };
    let facts = inputs.facts(ir);
    let spans = Vec::from_iter(bounds.pairs().map(|(lower, upper)| facts.range(lower, upper)));
    let min = spans.iter().map(|span| span.min.as_ref()).min().flatten();
    let max = spans.iter().filter_map(|span| span.max.as_ref()).min();
    let trip_count = |span: &Integer| span.div_ceil(&bounds.step.into()).max(Integer::ZERO);
    Interval { min: Some(min.map_or(Integer::ZERO, trip_count)), max: max.map(trip_count) }
}

/// The most bytes that one run of an op touches, counting a box around what it touches of each
/// buffer. `None` if that has no constant bound.
pub fn footprint(ir: &Ir, op: impl Into<Op>) -> Option<u64> {
    let nest = Nest::new(ir, op).ok()?;
    let mut touched: IndexMap<Value, Set> = IndexMap::new();
    for reference in nest.references().iter().filter(|it| it.usage != Usage::Carry) {
        let buffer = reference.buffer()?;
        let elements = match &reference.access_relation {
            Some(relation) => relation.range(nest.budget()).ok()?,
            None => Set::universe(nest.params().len(), ir.ty(buffer).rank()?),
        };
        touched.entry(buffer).and_modify(|all| *all = all.union(&elements)).or_insert(elements);
    }
    touched.iter().try_fold(0u64, |total, (&buffer, elements)| {
        total.checked_add(box_bytes(ir.ty(buffer), elements, nest.budget())?)
    })
}

/// The size of a box that holds some elements of a memref, whatever the parameters are.
fn box_bytes(memref: Type, elements: &Set, budget: &Budget) -> Option<u64> {
    let offsets = Relation::product(elements, elements, budget).ok()?.deltas(budget).ok()?;
    let mut bytes = element_bytes(memref);
    for (dim, &size) in memref.shape()?.iter().enumerate() {
        let widest = offsets.range(&(Linear::var(elements.params() + dim) + 1), budget).ok()?;
        let reached = widest.map_or(Some(0), |it| it.max?.to_i64());
        let extent = if size == DYNAMIC { reached? } else { reached.unwrap_or(size).min(size) };
        bytes = bytes.checked_mul(extent.try_into().ok()?)?;
    }
    Some(bytes)
}
