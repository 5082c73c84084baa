//! Merging one regrouping with the view before it.

use xopt_arith::{MulI, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_shapes::{Groups, Regrouping, groups_of, merged_shape, merged_size, to_reassociation};

use super::{CollapseShape, ExpandShape, collapsed_type, expanded_type};
use crate::cast::{chain_start, more_static, replace_through_cast};
use crate::layout::is_plain;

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
    let is_undone = Regrouping::of(f, inner).is_undone_by(&Regrouping::of(f, op), is_plain(ty));
    is_undone.then(|| f.operand(inner, 0).into())
}

/// Two regroupings of contiguous elements are often one.
#[pattern(canonicalize, ops(ExpandShape, CollapseShape))]
fn regrouping_of_regrouping(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let inner = inner_regrouping(ir, op)?;
    let source = Some(ir.operand(inner, 0)).filter(|&it| is_plain(ir.ty(it)))?;
    let both = Regrouping::of(ir, inner).then(&Regrouping::of(ir, op))?;
    match &both.factors {
        Some(factors) => {
            expand(ir, op, source, &both.groups, both.to, factors.iter().map(|it| &it[..]))
        }
        None if both.groups.len() == ir.ty(source).dims().len() => {
            replace_through_cast(ir, op, ir.ty(source), |_| source)
        }
        None => collapse(ir, op, source, &both.groups),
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
