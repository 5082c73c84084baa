//! Canonicalization of structured ops.

mod fill;
mod layout;

pub(crate) use fill::filled;

use xopt_ir::prelude::*;
use xopt_tensor::{Cast, DestinationStyle, cast_to, forgets_sizes, with_shape};

use crate::structured::{AnyStructured, Structured, StructuredOp, as_dim, projected_dims};

#[fold(implementing = dyn Structured)]
fn operand_through_cast(op: Op, f: &Folder) -> Option<Fold> {
    let (index, source) = f
        .operands(op)
        .enumerate()
        .find_map(|(index, it)| Some((index, xopt_memref::uncast(f, it)?)))?;
    let mut types = f.operand_types(op);
    types[index] = f.ty(source);
    accepts(f, op, &types).then(|| Update::new().operand(index, source).into())
}

fn accepts(ir: &Ir, op: Op, types: &[Type]) -> bool {
    ir.interface::<dyn DestinationStyle>(op).is_some_and(|it| it.accepts(ir, types))
}

/// An op whose loops do not run leaves its buffers as they are.
#[pattern(canonicalize, implementing = dyn Structured)]
fn no_iterations(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let has_none = ir.operands(op).any(|it| ir.ty(it).is_memref() && ir.ty(it).dims().contains(&0));
    (has_none && AnyStructured(op).view(ir).static_sizes(ir).contains(&0)).then(|| ir.erase_op(op))
}

/// An op that copies each element to its own place gives its input.
#[pattern(canonicalize, implementing = dyn Structured)]
fn identity(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let body =
        ir.entry_block(ir.region(op, 0)).filter(|&body| ir.first_op(body) == ir.last_op(body))?;
    let view = StructuredOp::of(ir, op)?;
    let source = |(init, yielded): (usize, Value)| {
        let from = ir.args(body).iter().position(|&arg| arg == yielded)?;
        let (source, dest) = (view.operands[from], view.operands[init]);
        let is_direct = view.maps[from] == view.maps[init]
            && view.maps[init].as_permutation().is_some()
            && (from < view.input_count || from == init);
        let is_alike = ir.ty(source).is_tensor()
            && with_shape(ir.ty(source), ir.ty(dest).dims()) == ir.ty(dest);
        let fits = if ir.ty(dest).is_memref() {
            source == dest
        } else {
            is_alike && ir.ty(source).has_compatible_shape(ir.ty(dest))
        };
        (is_direct && fits && ir.defining_op(source) != Some(op)).then_some(source)
    };
    let sources: Values =
        (view.input_count..).zip(view.yielded(ir)).map(source).collect::<Option<_>>()?;
    // A copy on tensors is there to choose a buffer.
    if sources.is_empty() || ir.is::<crate::CopyOp>(op) && view.inputs() != view.inits() {
        return None;
    }
    let results = Values::from_iter(
        sources.into_iter().zip(ir.result_types(op)).map(|(it, ty)| cast_to(ir, it, ty)),
    );
    Some(ir.replace_op(op, results))
}

/// Gives an op operands of types that say more, and casts its results back.
fn retype(ir: &mut Ir, view: &StructuredOp, types: &[Type]) -> Rewritten {
    ir.focus(view.op);
    let operands =
        Values::from_iter(view.operands.iter().zip(types).map(|(&it, &ty)| cast_to(ir, it, ty)));
    let new = ir.rebuild(view.op, &types[view.input_count..]);
    ir.set_operands(new, &operands);
    let results = Values::from_iter(
        ir.results(new).zip(ir.result_types(view.op)).map(|(it, ty)| cast_to(ir, it, ty)),
    );
    ir.replace_op(view.op, results)
}

/// The types of the operands, with each size that a loop is known to have.
fn inferred_types(ir: &Ir, view: &StructuredOp, loops: &[i64]) -> Types {
    let infer = |(&operand, map): (&Value, &AffineMap)| {
        let ty = ir.ty(operand);
        let size = |(&expr, &size): (&AffineExpr, &i64)| {
            as_dim(expr).map_or(size, |dim| size.max(loops[dim]))
        };
        if ty.is_tensor() {
            with_shape(ty, &Vec::from_iter(map.results().iter().zip(ty.dims()).map(size)))
        } else {
            ty
        }
    };
    view.operands.iter().zip(&view.maps).map(infer).collect()
}

/// What one operand's type says of a loop holds for the others.
#[pattern(canonicalize, implementing = dyn Structured)]
fn shared_static_sizes(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    if !ir.operands(op).any(|it| ir.ty(it).is_tensor() && !ir.ty(it).has_static_shape()) {
        return None;
    }
    let view = StructuredOp::of(ir, op)
        .filter(|it| it.maps.iter().all(|&map| projected_dims(map).is_some()))?;
    let types = inferred_types(ir, &view, &view.static_sizes(ir));
    (types != ir.operand_types(op) && accepts(ir, op, &types)).then(|| retype(ir, &view, &types))
}

/// So does what a cast of a result asserts, if that runs whenever the op does.
#[pattern(canonicalize)]
fn cast_into_producer(op: Cast, ir: &mut Ir) -> Option<Rewritten> {
    let (source, ty) = (op.source(ir), ir.ty(op.dest(ir)));
    let view = StructuredOp::of(ir, ir.defining_op(source)?)?;
    let between = std::iter::successors(Some(view.op), |&it| ir.next_op(it)).take(64);
    let is_sure = between.into_iter().find(|&it| it == op.into() || !ir.has_no_effects(it))
        == Some(op.into());
    if !is_sure || ty == ir.ty(source) || !forgets_sizes(ty, ir.ty(source)) {
        return None;
    }
    let init = view.input_count + ir.results(view.op).position(|it| it == source)?;
    let mut loops = view.static_sizes(ir);
    projected_dims(view.maps[init])?
        .into_iter()
        .zip(ty.dims())
        .for_each(|(dim, &size)| loops[dim] = loops[dim].max(size));
    let types = inferred_types(ir, &view, &loops);
    (types[init] != ir.ty(source) && accepts(ir, view.op, &types))
        .then(|| retype(ir, &view, &types))
}
