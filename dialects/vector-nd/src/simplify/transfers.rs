//! Transfers whose bounds or masks are known, and those on tensors that undo or repeat one another.
//!
//! A transfer in a `vector.mask` may have its operands simplified, but its result is not what its
//! own fields say, so nothing replaces it.

use xopt_ir::prelude::*;
use xopt_memref::fold_cast;
use xopt_vector::support::is_masked;

use super::CHAIN_LIMIT;
use crate::build::{spread, uniform};
use crate::shapes::{Extents, extents, picked};
use crate::transfer::Transfer;
use crate::{TransferRead, TransferWrite};

#[fold(ops(TransferRead, TransferWrite))]
fn known_transfer(op: Op, f: &Folder) -> Option<Fold> {
    let transfer = Transfer::of(f, op)?;
    let mut flags = transfer.in_bounds.clone();
    for (flag, axis) in flags.iter_mut().zip(&transfer.axes) {
        *flag |= axis.is_some_and(|axis| transfer.fits_along(f, axis));
    }
    if flags.iter().zip(&transfer.axes).all(|(&flag, axis)| flag || axis.is_none()) {
        flags.fill(true);
    }
    if flags != transfer.in_bounds {
        return Some(Update::new().attr("in_bounds", Vec::<bool>::to_attr(flags)).into());
    }
    if transfer.mask.is_some_and(|mask| uniform(f, mask) == Some(true)) {
        return Some(Update::new().group("mask", &[]).into());
    }
    if f.is::<TransferWrite>(op) {
        return fold_cast(f, op, 1);
    }
    let tensor = xopt_tensor::more_static(f, transfer.base);
    tensor.map(super::with_source).or_else(|| fold_cast(f, op, 0))
}

/// Whether constant subscripts show that two transfers share no element.
fn are_apart(ir: &Ir, a: &Transfer, b: &Transfer) -> bool {
    let ends_before = |first: &Transfer, second: &Transfer, axis: usize| {
        let extent = first.footprint()[axis];
        let starts = ir.const_i64(first.indices[axis]).zip(ir.const_i64(second.indices[axis]));
        !extent.is_scalable && starts.is_some_and(|(x, y)| x.saturating_add(extent.size) <= y)
    };
    (0..a.indices.len()).any(|axis| ends_before(a, b, axis) || ends_before(b, a, axis))
}

/// Whether two transfers put each lane at the same subscripts.
fn are_aligned(a: &Transfer, b: &Transfer) -> bool {
    a.indices == b.indices && a.axes == b.axes && a.vector == b.vector
}

/// The nearest write that made the base of a transfer, and may share an element with it.
fn last_write(ir: &Ir, transfer: &Transfer) -> Option<TransferWrite> {
    let writes = std::iter::successors(ir.defined_by(transfer.base), |write: &TransferWrite| {
        ir.defined_by(write.base(ir))
    });
    writes.take(CHAIN_LIMIT).find(|write| !are_apart(ir, &write.transfer(ir), transfer))
}

/// A read of just what a write has put in a tensor gives that, in its own order.
#[pattern(canonicalize)]
fn read_of_written(op: TransferRead, ir: &mut Ir) -> Option<Rewritten> {
    let read = op.transfer(ir);
    let write = last_write(ir, &read)?;
    let written = write.transfer(ir);
    let layout = |it: &Transfer| -> (_, Extents) {
        (picked(&it.axes, &it.memory_order()), picked(&extents(it.vector), &it.memory_order()))
    };
    let is_whole = read.mask.is_none()
        && written.mask.is_none()
        && !is_masked(ir, op.into())
        && written.is_in_bounds();
    let is_same = read.indices == written.indices && layout(&read) == layout(&written);
    if !is_whole || !is_same || !read.has_same_elements(ir) || !written.has_same_elements(ir) {
        return None;
    }
    let along = |axis| read.axes.iter().position(|it| it == axis);
    let dims = written.axes.iter().map(along).collect::<Option<Vec<_>>>()?;
    let value = spread(ir, write.value(ir), &dims, &read);
    Some(ir.replace_op(op, value))
}

/// Writing back what was read changes nothing, and writing all of one tensor over another gives it.
#[fold]
fn write_of_read(op: TransferWrite, f: &Folder) -> Option<Fold> {
    op.result(f)?;
    let read = f.defined_by::<TransferRead>(op.value(f))?.transfer(f);
    let write = op.transfer(f);
    if read.mask.is_some() || is_masked(f, op.into()) || read.axes != write.axes {
        return None;
    }
    if read.base == write.base && read.indices == write.indices {
        return Some(read.base.into());
    }
    let is_copy = write.mask.is_none()
        && f.ty(read.base) == f.ty(write.base)
        && read.has_shape_of_base(f)
        && write.has_shape_of_base(f);
    is_copy.then(|| read.base.into())
}

/// A write to a tensor is dead if a later one covers it, and nothing sees the tensors in between.
#[pattern(canonicalize)]
fn overwritten(op: TransferWrite, ir: &mut Ir) -> Option<Rewritten> {
    let last = op.transfer(ir);
    if is_masked(ir, op.into()) {
        return None;
    }
    let mut next = op;
    for _ in 0..CHAIN_LIMIT {
        let earlier = ir.defined_by::<TransferWrite>(next.base(ir)).filter(|&it| it != op)?;
        let first = earlier.transfer(ir);
        if are_aligned(&first, &last) && (last.mask.is_none() || last.mask == first.mask) {
            next.set_base(ir, first.base);
            return Some(Rewritten);
        }
        if !ir.has_one_use(next.base(ir)) {
            return None;
        }
        next = earlier;
    }
    None
}
