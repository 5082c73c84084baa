//! Chains of shape casts, transposes and bit casts.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, limits};
use xopt_vector::support::subscripted;
use xopt_vector::{Extract, ShapeCast};

use super::{fed_by, with_source};
use crate::bitcast::{recut, widths};
use crate::build::reshape;
use crate::shapes::{Extent, extents, has_at_most};
use crate::{BitCast, Transpose};

/// Whether a transpose moves only dimensions of size 1, and so no lane.
fn keeps_order(ir: &Ir, op: Transpose) -> bool {
    let from = extents(ir.ty(op.source(ir)));
    let to = extents(ir.ty(op.result(ir)));
    let moved = op.permutation(ir).iter().map(|&dim| from[dim as usize]);
    let long = op.permutation(ir).iter().filter(|&&dim| from[dim as usize] != Extent::UNIT);
    long.is_sorted() && moved.eq(to)
}

#[fold]
fn shape_cast(op: ShapeCast, f: &Folder) -> Option<Fold> {
    if f.ty(op.source(f)) == f.ty(op.result(f)) {
        return Some(op.source(f).into());
    }
    if let Some(inner) = fed_by::<ShapeCast>(f, op) {
        return Some(with_source(inner.source(f)));
    }
    let inner = fed_by::<Transpose>(f, op)?;
    keeps_order(f, inner).then(|| with_source(inner.source(f)))
}

/// Where a cast only adds or drops dimensions of size 1, any subscripts carry over.
#[fold]
fn extract_past_unit_dims(op: Extract, f: &Folder) -> Option<Fold> {
    let source = fed_by::<ShapeCast>(f, op)?.source(f);
    let ty = f.ty(op.result(f));
    let given = Mixed::join(op.static_position(f), &op.dynamic_position(f));
    let outer = extents(f.ty(op.source(f)));
    let inner = extents(f.ty(source));
    let depth = inner.len().checked_sub(ty.dims().len())?;
    let is_long = |extent: &&Extent| **extent != Extent::UNIT;
    if subscripted(f.ty(op.source(f)), given.len()) != ty
        || subscripted(f.ty(source), depth) != ty
        || !outer.iter().filter(is_long).eq(inner.iter().filter(is_long))
    {
        return None;
    }
    let mut long = given.iter().zip(&outer).filter(|it| is_long(&it.1)).map(|it| *it.0);
    let subscript = |extent| if is_long(&extent) { long.next() } else { Some(Mixed::Constant(0)) };
    let position = inner[..depth].iter().map(subscript).collect::<Option<Vec<_>>>()?;
    let (constants, values) = Mixed::split(&position);
    let update = Update::new().operands(&[&[source], &values[..]].concat());
    Some(update.attr("static_position", I64Array::to_attr(&constants)).into())
}

#[fold]
fn transpose(op: Transpose, f: &Folder) -> Option<Fold> {
    if f.ty(op.source(f)) == f.ty(op.result(f)) && keeps_order(f, op) {
        return Some(op.source(f).into());
    }
    let inner = fed_by::<Transpose>(f, op)?;
    let both = op.permutation(f).iter().map(|&dim| inner.permutation(f)[dim as usize]);
    let permutation = I64Array::to_attr(&Vec::from_iter(both));
    Some(Update::new().operand(0, inner.source(f)).attr("permutation", permutation).into())
}

#[pattern(canonicalize)]
fn transpose_of_shape_cast(op: Transpose, ir: &mut Ir) -> Option<Rewritten> {
    let inner = fed_by::<ShapeCast>(ir, op)?;
    if !keeps_order(ir, op) {
        return None;
    }
    let reshaped = reshape(ir, inner.source(ir), ir.ty(op.result(ir)));
    Some(ir.replace_op(op, reshaped))
}

#[fold]
fn bitcast(op: BitCast, f: &Folder) -> Option<Fold> {
    let ty = f.ty(op.result(f));
    if f.ty(op.source(f)) == ty {
        return Some(op.source(f).into());
    }
    if let Some(inner) = fed_by::<BitCast>(f, op) {
        return Some(with_source(inner.source(f)));
    }
    let source = f.constant(op.source(f))?.as_dense()?;
    let (from, to) = widths(op, f)?;
    if f.depends_on_index_width(op) {
        return None;
    }
    let lane = |lane| recut(from, ty.element(), lane, |lane| source.get(lane));
    if source.is_splat() && to.is_multiple_of(from) {
        return Some(Attr::splat(ty, lane(0)?).into());
    }
    if !has_at_most(ty, limits::FOLDED_ELEMENTS) {
        return None;
    }
    let lanes = (0..ty.lane_count()).map(lane).collect::<Option<Vec<_>>>()?;
    Some(f.dense_attr(Dense::new(ty, lanes)).into())
}
