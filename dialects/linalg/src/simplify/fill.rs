//! A tensor that has one value throughout still does when it is reshaped, moved or padded with that value.

use xopt_affine::folded_apply;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_tensor::{
    CollapseShape, Concat, Empty, ExpandShape, Extract, InsertSlice, Pad, ResultSizes, cast_to,
    producer,
};

use crate::layout_ops::Transpose;
use crate::named::{CopyOp, Fill, Named};
use crate::relayout::Pack;

/// The value and the init of the fill that gives a tensor.
pub(crate) fn filled(ir: &Ir, tensor: Value) -> Option<(Value, Value)> {
    let fill = producer::<Fill>(ir, tensor)?;
    Some((ir.operand(fill, 0), ir.operand(fill, 1)))
}

/// Whether two numbers are seen to have the same bits.
fn is_same(ir: &Ir, a: Value, b: Value) -> bool {
    a == b || ir.constant(a).is_some_and(|it| Some(it) == ir.constant(b))
}

fn replace_by_fill(ir: &mut Ir, op: impl Into<Op>, value: Value, init: Value) -> Option<Rewritten> {
    let fill = Fill::build_named(ir, &[value], init).ok()?;
    Some(ir.replace_op(op, fill))
}

#[fold]
fn element_of_fill(op: Extract, f: &Folder) -> Option<Fold> {
    Some(filled(f, op.tensor(f))?.0.into())
}

#[pattern(canonicalize, ops(ExpandShape, CollapseShape, Concat))]
fn rearranged_fill(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let count = if ir.is::<Concat>(op) { ir.operands(op).len() } else { 1 };
    let fills: Vec<_> =
        ir.operands(op).take(count).map(|it| filled(ir, it)).collect::<Option<_>>()?;
    if !fills.iter().all(|it| is_same(ir, it.0, fills[0].0)) {
        return None;
    }
    let init = ir.rebuild(op, &ir.result_types(op));
    fills.iter().enumerate().for_each(|(index, fill)| ir.set_operand(init, index, fill.1));
    replace_by_fill(ir, op, fills[0].0, ir.result(init, 0))
}

#[pattern(canonicalize, ops(CopyOp, Transpose, Pack))]
fn moved_fill(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let (value, _) = filled(ir, ir.operand(op, 0))?;
    let init = ir.operand(op, 1);
    let padding = ir.cast::<Pack>(op).and_then(|it| it.padding_value(ir));
    let is_uniform =
        ir.ty(value) == ir.ty(init).element() && padding.is_none_or(|it| is_same(ir, it, value));
    if is_uniform { replace_by_fill(ir, op, value, init) } else { None }
}

#[pattern(canonicalize)]
fn copy_into_fill(op: CopyOp, ir: &mut Ir) -> Option<Rewritten> {
    ir.set_operand(op, 1, filled(ir, ir.operand(op, 1))?.1);
    Some(Rewritten)
}

#[pattern(canonicalize)]
fn padded_fill(op: Pad, ir: &mut Ir) -> Option<Rewritten> {
    let (value, _) = filled(ir, op.source(ir))?;
    op.uniform_value(ir).filter(|&it| is_same(ir, it, value))?;
    let ty = ir.ty(op.result(ir));
    let size = |(dim, &size): (usize, &i64)| {
        if size == DYNAMIC { op.build_size(ir, 0, dim) } else { Some(size.into()) }
    };
    let sizes: Vec<Mixed> = ty.dims().iter().enumerate().map(size).collect::<Option<_>>()?;
    let init = Empty::of_sizes(ir, &sizes, ty.element()).result(ir);
    let fill = Fill::build_named(ir, &[value], init).ok()?;
    let result = cast_to(ir, ir.result(fill, 0), ty);
    Some(ir.replace_op(op, result))
}

/// Padding need not be written where the destination has that value already.
#[pattern(canonicalize)]
fn padding_into_fill(op: InsertSlice, ir: &mut Ir) -> Option<Rewritten> {
    let pad = producer::<Pad>(ir, op.source(ir))?;
    let mut slice = op.slice(ir);
    let is_apart = |it: &InsertSlice| it.slice(ir).is_apart_from(&slice);
    let earlier =
        |&dest: &Value| Some(producer::<InsertSlice>(ir, dest).filter(is_apart)?.dest(ir));
    let (value, _) =
        filled(ir, std::iter::successors(Some(op.dest(ir)), earlier).take(64).last()?)?;
    let is_plain = op.kept_dims(ir).len() == slice.sizes.len()
        && pad.static_low(ir).iter().all(|&it| it >= 0 || it == DYNAMIC);
    pad.uniform_value(ir).filter(|&it| is_plain && is_same(ir, it, value))?;
    let [a, b, c] = [0, 1, 2].map(AffineExpr::symbol);
    for (dim, &low) in pad.amounts(ir)[0].iter().enumerate() {
        slice.offsets[dim] =
            folded_apply(ir, a + b * c, &[slice.offsets[dim], low, slice.strides[dim]]);
    }
    slice.sizes = xopt_tensor::sizes(ir, pad.source(ir));
    if slice.overrun(ir.ty(op.dest(ir)).dims()).is_some() {
        slice.offsets =
            slice.offsets.iter().map(|&it| xopt_arith::index_value(ir, it).into()).collect();
    }
    let new = InsertSlice::of_slice(ir, pad.source(ir), op.dest(ir), &slice);
    Some(ir.replace_op(op, new))
}
