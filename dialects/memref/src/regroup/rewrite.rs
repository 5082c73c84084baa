//! Merging one regrouping with the view before it.

use xopt_arith::{MulI, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use super::{
    CollapseShape, ExpandShape, Groups, collapsed_type, consecutive, expanded_type, groups_of,
    merged_shape, merged_size,
};
use crate::cast::{chain_start, more_static, replace_through_cast};
use crate::layout::{is_plain, product};

fn to_reassociation(groups: &Groups) -> Vec<Vec<i64>> {
    groups.iter().map(|group| group.clone().map(|dim| dim as i64).collect()).collect()
}

fn collapse(ir: &mut Ir, op: Op, source: Value, groups: &Groups) -> Option<Rewritten> {
    let ty = collapsed_type(ir.ty(source), groups)?;
    replace_through_cast(ir, op, ty, |ir| {
        CollapseShape::build(ir, source, to_reassociation(groups), ty).result(ir)
    })
}

/// Each size of the result is the product of one of the lists in `factors`.
fn expand<'a>(
    ir: &mut Ir,
    op: Op,
    source: Value,
    groups: &Groups,
    shape: &[i64],
    factors: impl Iterator<Item = &'a [Mixed]>,
) -> Option<Rewritten> {
    if merged_shape(shape, groups)? != ir.ty(source).dims() {
        return None;
    }
    let ty = expanded_type(ir.ty(source), shape, groups)?;
    replace_through_cast(ir, op, ty, |ir| {
        let size = |(factors, &size): (&[Mixed], &i64)| match (factors, size) {
            ([only], _) => *only,
            (_, DYNAMIC) => {
                let values: Values = factors.iter().map(|&it| index_value(ir, it)).collect();
                let total = values.into_iter().reduce(|a, b| MulI::build(ir, a, b).into_value(ir));
                total.map_or(Mixed::Constant(1), Mixed::Value)
            }
            _ => Mixed::Constant(size),
        };
        let (constants, values) = Mixed::split(&Vec::from_iter(factors.zip(shape).map(size)));
        ExpandShape::build(ir, source, to_reassociation(groups), &values, &constants, ty).result(ir)
    })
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

/// The regrouping that gives the source of `op`, unless it may be part of a cycle.
fn inner_regrouping(ir: &Ir, op: Op) -> Option<Op> {
    let regrouping = |memref| {
        ir.defining_op(memref).filter(|&it| ir.is::<ExpandShape>(it) || ir.is::<CollapseShape>(it))
    };
    chain_start(ir.operand(op, 0), |memref| Some(ir.operand(regrouping(memref)?, 0)))?;
    regrouping(ir.operand(op, 0))
}

#[fold(ops(ExpandShape, CollapseShape))]
fn regrouping_undone(op: Op, f: &Folder) -> Option<Fold> {
    let source = f.operand(op, 0);
    let ty = f.ty(f.result(op, 0));
    if f.ty(source) == ty {
        return Some(source.into());
    }
    let inner = inner_regrouping(f, op).filter(|&it| f.ty(f.operand(it, 0)) == ty)?;
    let shape = ty.shape()?;
    let groups = groups_of(f, op);
    // A dynamic size follows from the others, unless one of them is zero.
    let is_fixed = |sizes: &[i64]| match Mixed::count_dynamic(sizes) {
        0 => true,
        count => count == 1 && !sizes.contains(&0),
    };
    let is_inverse = groups == groups_of(f, inner)
        && (f.is::<CollapseShape>(op) || groups.iter().all(|it| is_fixed(&shape[it.clone()])));
    (is_inverse || is_plain(ty) && is_fixed(shape)).then(|| f.operand(inner, 0).into())
}

/// Two regroupings of contiguous elements are often one.
#[pattern(canonicalize, ops(ExpandShape, CollapseShape))]
fn regrouping_of_regrouping(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let inner = inner_regrouping(ir, op)?;
    let source = Some(ir.operand(inner, 0)).filter(|&it| is_plain(ir.ty(it)))?;
    let from = ir.ty(source).dims();
    let to = ir.ty(ir.result(op, 0)).dims();
    let (first, second) = (groups_of(ir, inner), groups_of(ir, op));
    if first.iter().chain(&second).any(|group| group.is_empty()) {
        return None;
    }
    let nested = |outer: &Groups, inner: &Groups| {
        outer.iter().map(|it| inner[it.start].start..inner[it.end - 1].end).collect()
    };
    match (ir.cast::<ExpandShape>(inner), ir.cast::<ExpandShape>(op)) {
        (None, None) => collapse(ir, op, source, &nested(&second, &first)),
        (Some(_), Some(last)) => {
            expand(ir, op, source, &nested(&first, &second), to, last.sizes(ir).chunks(1))
        }
        (Some(_), None) if from.len() >= to.len() => {
            collapse(ir, op, source, &coarsen(&first, &second)?)
        }
        (Some(inner), None) => {
            let sizes = inner.sizes(ir);
            let factors = second.iter().map(|group| &sizes[group.clone()]);
            expand(ir, op, source, &coarsen(&second, &first)?, to, factors)
        }
        (None, Some(_)) if from.len() >= to.len() => {
            collapse(ir, op, source, &bridge((from, &first), (to, &second))?)
        }
        (None, Some(last)) => {
            let groups = bridge((to, &second), (from, &first))?;
            expand(ir, op, source, &groups, to, last.sizes(ir).chunks(1))
        }
    }
}

/// What a cast of the source forgot makes the type more precise.
#[pattern(canonicalize)]
fn collapse_of_cast(op: CollapseShape, ir: &mut Ir) -> Option<Rewritten> {
    let source = more_static(ir, op.src(ir))?;
    collapse(ir, op.into(), source, &groups_of(ir, op))
}

/// What a cast of the source forgot makes the type more precise, if the sizes are constant too.
#[pattern(canonicalize)]
fn expansion_of_cast(op: ExpandShape, ir: &mut Ir) -> Option<Rewritten> {
    let source = more_static(ir, op.src(ir))?;
    let groups = groups_of(ir, op);
    let sizes = Mixed::resolve_all(ir, &op.sizes(ir), 0);
    let mut shape = ir.ty(op.result(ir)).dims().to_vec();
    for (group, &total) in groups.iter().zip(ir.ty(source).dims()) {
        let known = Mixed::split(&sizes[group.clone()]).0;
        if merged_size(&known)? == total && known.iter().all(|&it| it >= 0 || it == DYNAMIC) {
            shape[group.clone()].copy_from_slice(&known);
        }
    }
    expand(ir, op.into(), source, &groups, &shape, sizes.chunks(1))
}
