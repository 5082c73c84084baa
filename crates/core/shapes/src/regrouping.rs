//! Splitting or merging dimensions, and doing two of those at once.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};

use crate::groups::{Groups, consecutive, groups_of, merged_shape};
use crate::sizes::product;

/// A change of shape that keeps the elements in row-major order.
#[derive(Clone, Debug)]
pub struct Regrouping {
    /// The shape before.
    pub from: &'static [i64],
    /// The shape after.
    pub to: &'static [i64],
    /// For each dimension of the shape of lower rank, those of the other.
    pub groups: Groups,
    /// If it splits dimensions, then for each size of the result the factors that make it.
    pub factors: Option<Vec<MixedList>>,
}

impl Regrouping {
    /// That of an op with a `reassociation`. One that expands has a `static_output_shape` too.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> Regrouping {
        let op = op.into();
        let stated = ir.attr(op, "static_output_shape").and_then(I64Array::from_attr);
        let sizes = stated.map(|it| Mixed::join(it, &Values::from_iter(ir.operands(op).skip(1))));
        Regrouping {
            from: ir.ty(ir.operand(op, 0)).dims(),
            to: ir.ty(ir.result(op, 0)).dims(),
            groups: groups_of(ir, op),
            factors: sizes.map(|sizes| sizes.iter().map(|&size| smallvec![size]).collect()),
        }
    }

    /// Whether `next`, which ends in the shape that this begins with, gives back the same sizes.
    /// A shape that `is_packed` has one way to hold its elements, however it was come by.
    pub fn is_undone_by(&self, next: &Regrouping, is_packed: bool) -> bool {
        // A dynamic size follows from the others, unless one of them is zero.
        let is_fixed = |sizes: &[i64]| match Mixed::count_dynamic(sizes) {
            0 => true,
            count => count == 1 && !sizes.contains(&0),
        };
        let is_inverse = self.groups == next.groups
            && (next.factors.is_none()
                || next.groups.iter().all(|it| is_fixed(&next.to[it.clone()])));
        is_inverse || is_packed && is_fixed(next.to)
    }

    /// The one that does this and then `next`, if there is one.
    pub fn then(&self, next: &Regrouping) -> Option<Regrouping> {
        let (from, to) = (self.from, next.to);
        let (first, second) = (&self.groups, &next.groups);
        if first.iter().chain(second).any(|group| group.is_empty()) {
            return None;
        }
        let nested = |outer: &Groups, inner: &Groups| {
            outer.iter().map(|it| inner[it.start].start..inner[it.end - 1].end).collect()
        };
        let (groups, factors) = match (&self.factors, &next.factors) {
            (None, None) => (nested(second, first), None),
            (Some(_), Some(last)) => (nested(first, second), Some(last.clone())),
            (Some(_), None) if from.len() >= to.len() => (coarsen(first, second)?, None),
            (Some(sizes), None) => {
                let factors = second
                    .iter()
                    .map(|group| sizes[group.clone()].iter().flatten().copied().collect());
                (coarsen(second, first)?, Some(factors.collect()))
            }
            (None, Some(_)) if from.len() >= to.len() => {
                (bridge((from, first), (to, second))?, None)
            }
            (None, Some(last)) => (bridge((to, second), (from, first))?, Some(last.clone())),
        };
        Some(Regrouping { from, to, groups, factors })
    }
}

/// Groups `split` into `merged`, given that the two have as many elements.
fn infer_group_lengths(split: &[i64], merged: &[i64]) -> Option<Vec<usize>> {
    /// How many of `sizes` it takes to make each of `totals`.
    fn take<'a>(
        mut sizes: impl Iterator<Item = &'a i64>,
        totals: impl Iterator<Item = &'a i64>,
    ) -> Option<Vec<usize>> {
        let length = |&total: &i64| {
            let mut so_far = 1;
            let last = sizes.position(|&size| {
                so_far = product(so_far, size);
                so_far == total
            });
            if total > 0 { Some(last? + 1) } else { None }
        };
        totals.map(length).collect()
    }
    // One dimension takes what the others leave: the dynamic one, or else the last.
    let free = merged.iter().position(|&size| size == DYNAMIC).or(merged.len().checked_sub(1))?;
    let mut lengths = take(split.iter(), merged[..free].iter())?;
    let after = take(split.iter().rev(), merged[free + 1..].iter().rev())?;
    let left = split.len().checked_sub(lengths.iter().chain(&after).sum())?;
    lengths.push(Some(left).filter(|&left| left > 0)?);
    lengths.extend(after.iter().rev());
    Some(lengths)
}

/// For two groupings of one shape: how to group the groups of `fine` into those of `coarse`.
fn coarsen(fine: &Groups, coarse: &Groups) -> Option<Groups> {
    let mut ends = fine.iter().map(|group| group.end);
    let lengths = coarse.iter().map(|group| Some(ends.position(|end| end == group.end)? + 1));
    let groups = consecutive(lengths.collect::<Option<Vec<_>>>()?);
    groups.last().is_none_or(|last| last.end == fine.len()).then_some(groups)
}

/// For two shapes that are grouped into the same one: how to group `split` into `merged`.
fn bridge(split: (&[i64], &Groups), merged: (&[i64], &Groups)) -> Option<Groups> {
    if split.1.is_empty() {
        let lengths =
            if merged.0.is_empty() { vec![] } else { infer_group_lengths(split.0, merged.0)? };
        return Some(consecutive(lengths));
    }
    let mut lengths = Vec::new();
    for (a, b) in split.1.iter().zip(merged.1) {
        lengths.extend(infer_group_lengths(&split.0[a.clone()], &merged.0[b.clone()])?);
    }
    Some(consecutive(lengths))
        .filter(|it| merged_shape(split.0, it).is_some_and(|it| it == merged.0))
}
