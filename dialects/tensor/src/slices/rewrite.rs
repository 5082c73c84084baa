//! Simplifying slices.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_shapes::Slice;

use super::{ExtractSlice, InsertSlice, ParallelInsertSlice, kept_dims, part_type};
use crate::cast::{Cast, cast_to, more_static, replace_through_cast, sharpened};
use crate::sizes::is_size_of;
use crate::types::{producer, resized_splat};

fn covers(ir: &Ir, slice: &Slice, whole: Value) -> bool {
    let slice = slice.resolved(ir);
    slice.is_from_origin()
        && slice.sizes.iter().enumerate().all(|(dim, &size)| is_size_of(ir, size, whole, dim))
}

fn same_slice(ir: &Ir, a: impl Into<Op>, b: impl Into<Op>) -> bool {
    Slice::of(ir, a).resolved(ir) == Slice::of(ir, b).resolved(ir)
}

#[fold]
fn known_slice(op: ExtractSlice, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    let ty = f.ty(op.result(f));
    if f.ty(source) == ty && covers(f, &op.slice(f), source) {
        return Some(source.into());
    }
    if let Some(insert) = f.defined_by::<InsertSlice>(source) {
        let is_same = f.ty(insert.source(f)) == ty && same_slice(f, op, insert);
        return is_same.then(|| insert.source(f).into());
    }
    resized_splat(f, source, ty)
}

#[fold]
fn needless_insertion(op: InsertSlice, f: &Folder) -> Option<Fold> {
    let (source, dest) = (op.source(f), op.dest(f));
    let slice = op.slice(f);
    if f.ty(source) == f.ty(dest) && covers(f, &slice, dest) {
        return Some(source.into());
    }
    if let Some(earlier) = producer::<InsertSlice>(f, dest).filter(|&it| same_slice(f, op, it)) {
        return Some(Update::new().operand(1, earlier.dest(f)).into());
    }
    let is_put_back = |it: ExtractSlice| it.source(f) == dest && same_slice(f, op, it);
    let is_empty = slice.resolved(f).sizes.contains(&Mixed::Constant(0));
    (is_empty || f.defined_by(source).is_some_and(is_put_back)).then(|| dest.into())
}

/// Constant operands, and what a cast of the source forgot, make the type more precise.
#[pattern(canonicalize)]
fn more_static_extraction(op: ExtractSlice, ir: &mut Ir) -> Option<Rewritten> {
    let old = (op.source(ir), op.slice(ir));
    let uncast = more_static(ir, old.0).unwrap_or(old.0);
    let (source, slice) = [(old.0, old.1.resolved(ir)), (uncast, old.1.clone())]
        .into_iter()
        .find(|new| *new != old && new.1.overrun(ir.ty(new.0).dims()).is_none())?;
    let new = ir.rebuild(op, &[part_type(ir.ty(op.result(ir)), &slice, &op.kept_dims(ir))]);
    ir.set_operand(new, 0, source);
    slice.set_on(ir, new);
    Some(replace_through_cast(ir, op, ir.result(new, 0)))
}

/// The slice with the static sizes that the type of its part has, unless those do not fit in `whole`.
fn sized_like(mut slice: Slice, kept: &[usize], part: Type, whole: Type) -> Option<Slice> {
    for (&dim, &size) in kept.iter().zip(part.dims()).filter(|it| *it.1 != DYNAMIC) {
        if matches!(slice.sizes[dim], Mixed::Constant(stated) if stated != size) {
            return None;
        }
        slice.sizes[dim] = Mixed::Constant(size);
    }
    slice.overrun(whole.dims()).is_none().then_some(slice)
}

#[pattern(canonicalize)]
fn cast_of_extraction(op: Cast, ir: &mut Ir) -> Option<Rewritten> {
    let old: ExtractSlice = sharpened(ir, op)?;
    let ty = ir.ty(op.dest(ir));
    let slice = sized_like(old.slice(ir), &old.kept_dims(ir), ty, ir.ty(old.source(ir)))?;
    let new = ir.rebuild(old, &[ty]);
    slice.set_on(ir, new);
    Some(ir.replace_op(op, new))
}

/// The same for the two ops that insert. Their part is cast to what the sizes say.
#[pattern(canonicalize, ops(InsertSlice, ParallelInsertSlice))]
fn more_static_insertion(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let is_parallel = ir.is::<ParallelInsertSlice>(op);
    let (source, dest, slice) = (ir.operand(op, 0), ir.operand(op, 1), Slice::of(ir, op));
    let kept = kept_dims(&slice.shape(), ir.ty(source).dims())?;
    let new_source = more_static(ir, source).unwrap_or(source);
    let new_dest = more_static(ir, dest).filter(|_| !is_parallel).unwrap_or(dest);
    let old = (source, dest, slice.clone());
    let fitted = |source, dest, slice| {
        Some((source, dest, sized_like(slice, &kept, ir.ty(source), ir.ty(dest))?))
    };
    let choices = [fitted(source, dest, slice.resolved(ir)), fitted(new_source, new_dest, slice)];
    let (source, dest, slice) = choices.into_iter().flatten().find(|new| *new != old)?;
    let cursor = if is_parallel { ir.parent_op(op)? } else { op };
    let ty = part_type(ir.ty(source), &slice, &kept);
    let source = ir.at(Point::Before(cursor), |ir| cast_to(ir, source, ty));
    let new = if is_parallel { op } else { ir.rebuild(op, &[ir.ty(dest)]) };
    ir.set_operand(new, 0, source);
    ir.set_operand(new, 1, dest);
    slice.set_on(ir, new);
    Some(if is_parallel { Rewritten } else { replace_through_cast(ir, op, ir.result(new, 0)) })
}
