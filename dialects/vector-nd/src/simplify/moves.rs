//! What holds for every op that only moves lanes: constants pass through it, and so do reads of a
//! box that it moves as a whole.

use xopt_ir::prelude::*;
use xopt_ir::{Indices, limits, points};
use xopt_vector::support::{repeated, subscripted};
use xopt_vector::{Broadcast, Extract, FromElements, ShapeCast, Shuffle};

use super::{fed_by, is_earlier};
use crate::build::{broadcast, reshape};
use crate::rearrange::{Rearrange, lane_origins};
use crate::shapes::{has_at_most, lane_at};
use crate::{
    Deinterleave, ExtractStridedSlice, InsertStridedSlice, Interleave, ToElements, Transpose,
};

/// The most lanes that are traced one by one.
const TRACED_LANES: usize = 4096;

#[fold(ops(
    Deinterleave,
    ExtractStridedSlice,
    InsertStridedSlice,
    Interleave,
    ShapeCast,
    ToElements,
    Transpose
))]
fn moved_constants(op: Op, ir: &Ir, operands: &[Attr]) -> Option<Vec<Attr>> {
    let types = ir.result_types(op);
    if operands.iter().all(|it| it.is_poison()) {
        return Some(vec![Attr::poison()?; types.len()]);
    }
    if let Some(lane) = operands[0].as_splat()
        && operands.iter().all(|it| it.as_splat().as_ref() == Some(&lane))
    {
        return Some(types.iter().map(|&ty| Attr::splat(ty, lane.clone())).collect());
    }
    let sources = operands.iter().map(|it| it.as_dense()).collect::<Option<Vec<_>>>()?;
    let all = ir.operand_types(op).into_iter().chain(types.clone());
    if !all.into_iter().all(|ty| has_at_most(ty, limits::FOLDED_ELEMENTS)) {
        return None;
    }
    let result = |(number, ty): (usize, Type)| {
        let origins = (0..ty.lane_count()).map(lane_origins(ir, op, number));
        let mut lanes = origins.map(|(operand, lane)| sources[operand].get(lane));
        if !ty.is_vector() {
            return Some(Attr::splat(ty, lanes.next()??));
        }
        Some(ir.dense_attr(Dense::new(ty, lanes.collect::<Option<Vec<_>>>()?)))
    };
    types.into_iter().enumerate().map(result).collect()
}

#[pattern(
    canonicalize,
    ops(
        Deinterleave,
        ExtractStridedSlice,
        InsertStridedSlice,
        Interleave,
        ShapeCast,
        ToElements,
        Transpose
    )
)]
fn moved_splat(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let scalar = repeated(ir, ir.operand(op, 0))?;
    if !ir.operands(op).all(|operand| repeated(ir, operand) == Some(scalar)) {
        return None;
    }
    let types = ir.result_types(op);
    let results = Values::from_iter(types.into_iter().map(|ty| broadcast(ir, scalar, ty)));
    Some(ir.replace_op(op, results))
}

#[pattern(canonicalize, ops(ShapeCast, Transpose))]
fn moved_elements(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let listed = fed_by::<FromElements>(ir, op)?;
    let ty = ir.ty(ir.result(op, 0));
    if ty.is_scalable() {
        return None;
    }
    let origins = (0..ty.lane_count()).map(lane_origins(ir, op, 0));
    let elements = Values::from_iter(origins.map(|(_, lane)| ir.operand(listed, lane)));
    let moved = FromElements::build(ir, &elements, ty);
    Some(ir.replace_op(op, moved))
}

/// Where a box of `vector` was before the op that made it, if that moved it as a whole. The box
/// lies along the last dimensions, from `start`.
fn box_origin(ir: &Ir, vector: Value, start: &[i64], part: Type) -> Option<(Value, Indices)> {
    let Definition::Result(op, result) = ir.definition(vector) else { return None };
    let origins = ir.interface::<dyn Rearrange>(op)?.origins(ir, result);
    let is_fixed = |value| has_at_most(ir.ty(value), limits::FOLDED_ELEMENTS);
    if !has_at_most(part, TRACED_LANES) || !is_fixed(vector) || !ir.operands(op).all(is_fixed) {
        return None;
    }
    let (operand, first) = origins(start);
    let shifted = |start: &[i64], step: &[i64]| {
        let mut point = Indices::from_slice(start);
        for (index, step) in point.iter_mut().rev().zip(step.iter().rev()) {
            *index += step;
        }
        point
    };
    let moves_along =
        |step: Indices| origins(&shifted(start, &step)) == (operand, shifted(&first, &step));
    let origin = ir.operand(op, operand);
    let is_whole = first.len() >= part.dims().len() && points(part.dims()).all(moves_along);
    (is_whole && is_earlier(ir, origin, op)).then_some((origin, first))
}

/// The subscripts of the first lane that an extract reads, if they are constant and plain.
fn first_read(ir: &Ir, op: Extract) -> Option<Indices> {
    let source = ir.ty(op.source(ir));
    let mut start = Indices::from_slice(op.static_position(ir));
    if start.iter().any(|&index| index < 0)
        || subscripted(source, start.len()) != ir.ty(op.result(ir))
    {
        return None;
    }
    start.resize(source.dims().len(), 0);
    Some(start)
}

#[fold]
fn extract_of_moved(op: Extract, f: &Folder) -> Option<Fold> {
    f.interface::<dyn Rearrange>(f.defining_op(op.source(f))?)?;
    let ty = f.ty(op.result(f));
    let (origin, start) = box_origin(f, op.source(f), &first_read(f, op)?, ty)?;
    let position = &start[..start.len() - ty.dims().len()];
    if subscripted(f.ty(origin), position.len()) != ty {
        return None;
    }
    Some(
        Update::new()
            .operand(0, origin)
            .attr("static_position", I64Array::to_attr(position))
            .into(),
    )
}

/// A row that is all of a reshaped vector is another shape of that.
#[pattern(canonicalize)]
fn whole_row_of_shape_cast(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let source = fed_by::<ShapeCast>(ir, op)?.source(ir);
    first_read(ir, op)?;
    let ty = ir.ty(op.result(ir));
    let from = ir.ty(source);
    if !ty.is_vector() || from.is_scalable() || ty.element_count()? != from.element_count()? {
        return None;
    }
    let reshaped = reshape(ir, source, ty);
    Some(ir.replace_op(op, reshaped))
}

#[fold]
fn slice_of_moved(op: ExtractStridedSlice, f: &Folder) -> Option<Fold> {
    let ty = f.ty(op.result(f));
    if f.ty(op.source(f)) == ty {
        return Some(op.source(f).into());
    }
    let (origin, start) = box_origin(f, op.source(f), &op.start(f), ty)?;
    if f.ty(origin) == ty {
        return Some(origin.into());
    }
    let from = f.ty(origin).dims();
    if from.len() != ty.dims().len() {
        return None;
    }
    let last_cut = (0..from.len()).rfind(|&dim| from[dim] != ty.dims()[dim])?;
    let listed = op.sizes(f).len().max(last_cut + 1);
    let list = |numbers: &[i64]| Vec::<i64>::to_attr(numbers[..listed].into());
    let update = Update::new().operand(0, origin).attr("offsets", list(&start));
    Some(update.attr("sizes", list(ty.dims())).attr("strides", list(&vec![1; listed])).into())
}

/// A slice of one whole row is that row, with dimensions of size 1 before it.
#[pattern(canonicalize)]
fn slice_of_one_row(op: ExtractStridedSlice, ir: &mut Ir) -> Option<Rewritten> {
    let from = ir.ty(op.source(ir));
    let ty = ir.ty(op.result(ir));
    let sizes = ty.dims();
    let cut = (0..sizes.len()).rfind(|&dim| sizes[dim] != from.dims()[dim])?;
    if ty.is_scalable() || cut + 1 == sizes.len() || sizes[..=cut].iter().any(|&size| size != 1) {
        return None;
    }
    let units = sizes[..op.sizes(ir).len() - 1].iter().take_while(|&&size| size == 1).count();
    let depth = units.max(cut + 1);
    let row =
        Extract::build(ir, op.source(ir), &[], &op.start(ir)[..depth], subscripted(from, depth));
    let slice = reshape(ir, row.result(ir), ty);
    Some(ir.replace_op(op, slice))
}

#[fold]
fn needless_insert(op: InsertStridedSlice, f: &Folder) -> Option<Fold> {
    let dest = op.dest(f);
    if f.ty(op.value(f)) == f.ty(dest) {
        return Some(op.value(f).into());
    }
    let slice = f.defined_by::<ExtractStridedSlice>(op.value(f))?;
    (slice.source(f) == dest && slice.start(f)[..] == op.offsets(f)[..]).then(|| dest.into())
}

#[fold]
fn elements_of_list(op: ToElements, f: &Folder) -> Option<Fold> {
    Some(f.operands(fed_by::<FromElements>(f, op)?).collect())
}

#[pattern(canonicalize)]
fn elements_of_broadcast(op: ToElements, ir: &mut Ir) -> Option<Rewritten> {
    let source = fed_by::<Broadcast>(ir, op)?.source(ir);
    let from = ir.ty(source);
    let ty = ir.ty(op.source(ir));
    if !from.is_vector() || ty.is_scalable() {
        return None;
    }
    let fewer = ToElements::build(ir, source).elements(ir);
    let element = |point: Indices| {
        let own = point[point.len() - from.dims().len()..].iter().zip(from.dims());
        fewer[lane_at(from.dims(), &Indices::from_iter(own.map(|(index, size)| index % size)))]
    };
    Some(ir.replace_op(op, Values::from_iter(points(ty.dims()).map(element))))
}

#[fold]
fn list_of_elements(op: FromElements, f: &Folder) -> Option<Fold> {
    let split = fed_by::<ToElements>(f, op)?;
    let is_same =
        f.ty(split.source(f)) == f.ty(op.result(f)) && f.results(split).eq(f.operands(op));
    is_same.then(|| split.source(f).into())
}

/// The elements of one row of a vector, in their order, are another shape of that row.
#[pattern(canonicalize)]
fn list_of_row(op: FromElements, ir: &mut Ir) -> Option<Rewritten> {
    let ty = ir.ty(op.result(ir));
    let first = fed_by::<Extract>(ir, op)?;
    let source = first.source(ir);
    let from = ir.ty(source);
    let start = first_read(ir, first)?;
    if ty.lane_count() == 1 || !has_at_most(from, limits::FOLDED_ELEMENTS) {
        return None;
    }
    let depth =
        (0..start.len()).find(|&depth| subscripted(from, depth).lane_count() == ty.lane_count())?;
    let lane_of = |value| {
        let extract = ir.defined_by::<Extract>(value).filter(|it| it.source(ir) == source)?;
        Some(lane_at(from.dims(), &first_read(ir, extract)?))
    };
    let first_lane = lane_at(from.dims(), &start);
    let in_order = (first_lane..).zip(ir.operands(op)).all(|(lane, it)| lane_of(it) == Some(lane));
    if !in_order || !first_lane.is_multiple_of(ty.lane_count()) {
        return None;
    }
    let row = match depth {
        0 => source,
        _ => Extract::build(ir, source, &[], &start[..depth], subscripted(from, depth)).result(ir),
    };
    let reshaped = reshape(ir, row, ty);
    Some(ir.replace_op(op, reshaped))
}

#[pattern(canonicalize)]
fn alternating_shuffle(op: Shuffle, ir: &mut Ir) -> Option<Rewritten> {
    let from = ir.ty(op.v1(ir));
    let lanes = from.element_count()? as i64;
    let alternating = (0..lanes).flat_map(|lane| [lane, lanes + lane]);
    if from != ir.ty(op.v2(ir))
        || from.dims().len() > 1
        || !alternating.eq(op.mask(ir).iter().copied())
    {
        return None;
    }
    let interleaved = Interleave::build(ir, op.v1(ir), op.v2(ir));
    Some(ir.replace_op(op, interleaved))
}

#[fold]
fn undo_interleave(op: Deinterleave, f: &Folder) -> Option<Fold> {
    let joined = fed_by::<Interleave>(f, op)?;
    (f.ty(joined.lhs(f)) == f.ty(op.even(f))).then(|| f.operands(joined).collect())
}

#[fold]
fn undo_deinterleave(op: Interleave, f: &Folder) -> Option<Fold> {
    let split = fed_by::<Deinterleave>(f, op)?;
    f.results(split).eq(f.operands(op)).then(|| split.source(f).into())
}
