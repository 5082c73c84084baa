//! Broadcasts of vectors, and the ops that move their lanes.

use xopt_ir::Indices;
use xopt_ir::prelude::*;
use xopt_vector::support::broadcast_fault;
use xopt_vector::{Broadcast, ShapeCast};

use super::{fed_by, with_source};
use crate::build::{broadcast, reshape};
use crate::shapes::{Extent, extents};
use crate::{ExtractStridedSlice, Transpose};

/// The vector that the first operand of `op` is a broadcast of.
fn broadcast_vector(ir: &Ir, op: impl Into<Op>) -> Option<Value> {
    Some(fed_by::<Broadcast>(ir, op)?.source(ir)).filter(|&source| ir.ty(source).is_vector())
}

/// How many lanes some dimensions have, and how many factors of `vscale`.
fn volume(extents: &[Extent]) -> Option<(i64, usize)> {
    let lanes = extents.iter().try_fold(1i64, |lanes, it| lanes.checked_mul(it.size))?;
    Some((lanes, extents.iter().filter(|it| it.is_scalable).count()))
}

/// The dimensions of a vector that are longer than 1, counted from the last.
fn long_dims(ty: Type) -> impl Iterator<Item = usize> {
    let from_last = extents(ty).into_iter().rev().enumerate();
    from_last.filter(|it| it.1 != Extent::UNIT).map(|it| it.0)
}

#[pattern(canonicalize)]
fn shape_cast_of_broadcast(op: ShapeCast, ir: &mut Ir) -> Option<Rewritten> {
    let source = broadcast_vector(ir, op)?;
    let ty = ir.ty(op.result(ir));
    let old = extents(ir.ty(op.source(ir)));
    let new = extents(ty);
    let keeps_stride = |back: usize| {
        let stride = volume(&old[old.len() - back..]);
        stride.is_some() && stride == volume(&new[new.len() - back..])
    };
    let from = ir.ty(source);
    let result = if volume(&extents(from))? == volume(&new)? {
        reshape(ir, source, ty)
    } else if broadcast_fault(from, ty).is_none() && long_dims(from).all(keeps_stride) {
        broadcast(ir, source, ty)
    } else {
        return None;
    };
    Some(ir.replace_op(op, result))
}

/// A broadcast adds leading dimensions of size 1 by itself.
#[fold]
fn broadcast_of_shape_cast(op: Broadcast, f: &Folder) -> Option<Fold> {
    let source = fed_by::<ShapeCast>(f, op)?.source(f);
    let trimmed = |value| extents(f.ty(value)).into_iter().skip_while(|&it| it == Extent::UNIT);
    let is_same = trimmed(source).eq(trimmed(op.source(f)));
    let fits = broadcast_fault(f.ty(source), f.ty(op.result(f))).is_none();
    (is_same && fits).then(|| with_source(source))
}

#[pattern(canonicalize)]
fn transpose_of_broadcast(op: Transpose, ir: &mut Ir) -> Option<Rewritten> {
    let source = broadcast_vector(ir, op)?;
    let ty = ir.ty(op.result(ir));
    let permutation = op.permutation(ir);
    let stays = |back: usize| {
        let dim = permutation.len() - 1 - back;
        permutation[dim] == dim as i64
    };
    if !long_dims(ir.ty(source)).all(stays) || broadcast_fault(ir.ty(source), ty).is_some() {
        return None;
    }
    let result = broadcast(ir, source, ty);
    Some(ir.replace_op(op, result))
}

#[pattern(canonicalize)]
fn slice_of_broadcast(op: ExtractStridedSlice, ir: &mut Ir) -> Option<Rewritten> {
    let mut source = broadcast_vector(ir, op)?;
    let from = ir.ty(source);
    let ty = ir.ty(op.result(ir));
    let added = ty.dims().len() - from.dims().len();
    let mut offsets = Indices::from_slice(&op.start(ir)[added..]);
    let mut sizes = Indices::from_slice(&ty.dims()[added..]);
    for dim in (0..from.dims().len()).filter(|&dim| from.dims()[dim] == 1) {
        offsets[dim] = 0;
        sizes[dim] = 1;
    }
    if sizes[..] != *from.dims() {
        source = ExtractStridedSlice::build(ir, source, &offsets, &sizes).result(ir);
    }
    let result = broadcast(ir, source, ty);
    Some(ir.replace_op(op, result))
}
