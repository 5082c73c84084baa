//! The ops that stand between code on tensors and code on buffers.

use xopt_ir::prelude::*;
use xopt_tensor::AnyTensor;

use crate::buffers::{Buffers, cast_to, has_layout_of};
use crate::ops::AnyBuffer;

/// The elements that a buffer has now: `%t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>`.
///
/// `restrict` promises that nothing else uses the buffer while the tensor is needed, so that it need
/// not be copied. `writable` lets it be overwritten too.
#[op(
    name = "bufferization.to_tensor",
    format = "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) `to` type($result)",
    verify = |op: ToTensor, ir| verify_match(ir, op.into(), op.result(ir), op.buffer(ir))
)]
pub struct ToTensor {
    #[reads]
    buffer: Operand<AnyBuffer>,
    restrict: Flag,
    writable: Flag,
    result: Output<AnyTensor>,
}

/// A buffer with the elements of a tensor: `%m = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>`.
#[op(
    name = "bufferization.to_buffer",
    traits(Pure),
    format = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)",
    verify = |op: ToBuffer, ir| verify_match(ir, op.into(), op.tensor(ir), op.buffer(ir))
)]
pub struct ToBuffer {
    tensor: Operand<AnyTensor>,
    read_only: Flag,
    buffer: Output<AnyBuffer>,
}

fn verify_match(ir: &Ir, op: Op, tensor: Value, buffer: Value) -> Result {
    let (tensor, buffer) = (ir.ty(tensor), ir.ty(buffer));
    ensure!(
        ir,
        op,
        tensor.has_compatible_shape(buffer),
        "requires the same shape for all operands and results"
    );
    ensure!(
        ir,
        op,
        tensor.element() == buffer.element(),
        "requires the same element type for all operands and results"
    );
    ensure!(ir, op, tensor.shape() == buffer.shape(), "shapes do not match");
    Ok(())
}

fn only_reads(ir: &Ir, op: Op) -> bool {
    ir.all_effects(op, |_, it| {
        matches!(it.kind, xopt_ir::EffectKind::Read | xopt_ir::EffectKind::Allocate)
    })
}

/// Whether nothing writes or frees memory between two ops of one block, which are not far apart.
fn is_quiet_between(ir: &Ir, first: Op, last: Op) -> bool {
    let mut between = std::iter::successors(ir.next_op(first), |&it| ir.next_op(it)).take(64);
    between.find(|&op| op == last || !only_reads(ir, op)) == Some(last)
}

#[fold]
fn tensor_of_its_buffer(op: ToTensor, f: &Folder) -> Option<Fold> {
    let back = f.defined_by::<ToBuffer>(op.buffer(f))?;
    let tensor = back.tensor(f);
    (f.ty(tensor) == f.ty(op.result(f)) && is_quiet_between(f, back.into(), op.into()))
        .then(|| tensor.into())
}

/// As in MLIR, the buffer of a tensor that was read from one is that one.
#[pattern(canonicalize)]
fn buffer_of_its_tensor(op: ToBuffer, ir: &mut Ir) -> Option<Rewritten> {
    let read = ir.defined_by::<ToTensor>(op.tensor(ir))?;
    // Without `restrict` the two are apart, which shows if either is written while the new one is in use.
    let sees_no_write = |user: Op| {
        only_reads(ir, user)
            && !ir.result_types(user).iter().any(|it| it.is_memref())
            && is_quiet_between(ir, read.into(), user)
    };
    if !read.restrict(ir) && !ir.users(op.buffer(ir)).all(sees_no_write) {
        return None;
    }
    let ty = ir.ty(op.buffer(ir));
    let new = Buffers::default()
        .convert(ir, read.buffer(ir), ty)
        .ok()
        .filter(|&it| it != op.buffer(ir))?;
    Some(ir.replace_op(op, new))
}

#[pattern(canonicalize)]
fn buffer_of_cast(op: ToBuffer, ir: &mut Ir) -> Option<Rewritten> {
    let source = ir.defined_by::<xopt_tensor::Cast>(op.tensor(ir))?.source(ir);
    let ty = ir.ty(op.buffer(ir));
    let precise = crate::buffers::memref_type(ir.ty(source), ty.layout(), ty.memory_space());
    if source == op.tensor(ir) || ir.ty(source).rank().is_none() || !has_layout_of(precise, ty) {
        return None;
    }
    let new = ir.rebuild(op, &[precise]);
    ir.set_operand(new, 0, source);
    let new = cast_to(ir, ir.result(new, 0), ty);
    Some(ir.replace_op(op, new))
}

#[pattern(canonicalize)]
fn size_of_tensor(op: xopt_tensor::Dim, ir: &mut Ir) -> Option<Rewritten> {
    let buffer = ir.defined_by::<ToTensor>(op.source(ir))?.buffer(ir);
    let new = xopt_memref::Dim::build(ir, buffer, op.index(ir));
    Some(ir.replace_op(op, new))
}

#[pattern(canonicalize)]
fn size_of_buffer(op: xopt_memref::Dim, ir: &mut Ir) -> Option<Rewritten> {
    let tensor = ir.defined_by::<ToBuffer>(op.source(ir))?.tensor(ir);
    let new = xopt_tensor::Dim::build(ir, tensor, op.index(ir));
    Some(ir.replace_op(op, new))
}

#[pattern(canonicalize)]
fn load_from_tensor(op: xopt_memref::Load, ir: &mut Ir) -> Option<Rewritten> {
    let source = ir.defined_by::<ToBuffer>(op.memref(ir))?;
    if !source.read_only(ir) && !is_quiet_between(ir, source.into(), op.into()) {
        return None;
    }
    let new = xopt_tensor::Extract::build(ir, source.tensor(ir), &op.indices(ir));
    Some(ir.replace_op(op, new))
}
