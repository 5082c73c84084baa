//! The ops that may have to fill in a descriptor whose rank is known only at run time.

use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, Mixed, Mixed::Constant};
use xopt_llvm_dialect as llvm;
use xopt_memref::{MemorySpaceCast, Reshape};
use xopt_pass::Conversion;

use super::views::{pack, source};
use crate::builder::{Builder, rule};
use crate::descriptor::{ALIGNED, ALLOCATED, MemRef, OFFSET, View, copy_bytes, stack_bytes};
use crate::types::pointer_into;

pub(super) fn rules(conversion: Conversion) -> Conversion {
    conversion.rule(rule(change_space)).rule(rule(reshape))
}

/// An unranked memref with the pointers and offset of `like`, whose sizes and strides are still to be stored.
fn unfinished(ty: Type, rank: Mixed, like: MemRef, b: &mut Builder) -> MemRef {
    let mut new = MemRef { ty, ..like };
    let bytes = new.ranked_bytes(b, rank);
    let fields = [b.index_value(rank), stack_bytes(b, bytes)];
    new.descriptor = b.structure(&fields);
    let [allocated, aligned] =
        [like.allocated(b), like.aligned(b)].map(|it| b.in_space(it, new.pointer_type()));
    let offset = like.offset(b);
    for (field, value) in
        [(ALLOCATED, allocated), (ALIGNED, aligned), (OFFSET, b.index_value(offset))]
    {
        let address = new.field_address(b, field);
        llvm::Store::build(b, value, address);
    }
    new
}

fn change_space(op: MemorySpaceCast, b: &mut Builder) -> Result<Value, String> {
    let ty = b.ty(op.dest(b));
    let pointer = pointer_into(ty).ok_or("its memory space is not a number")?;
    let source = source(b);
    if ty.rank().is_some() {
        let view = source.view(b);
        let [allocated, aligned] = [view.allocated, view.aligned].map(|it| b.in_space(it, pointer));
        return Ok(pack(&View { allocated, aligned, ..view }, b));
    }
    let rank = source.rank(b);
    let new = unfinished(ty, rank, source, b);
    let numbers = b.sum(rank, rank);
    let bytes = b.byte_offset(b.index, &[numbers]);
    let [to, from] = [new, source].map(|it| it.number_address(b, Constant(0)));
    copy_bytes(b, to, from, bytes);
    Ok(new.descriptor)
}

fn reshape(op: Reshape, b: &mut Builder) -> Result<Value, String> {
    let ty = b.ty(op.result(b));
    let source = source(b);
    let shape = b.memref(op.shape(b));
    let read_size = |b: &mut Builder, dim: Mixed| {
        let address = shape.address(b, &[dim]);
        let size = b.load(address, shape.element(b));
        b.resize(size, b.index, Sign::Signed)
    };
    if let Some(stated) = ty.shape() {
        let size = |(dim, &size)| {
            if size == DYNAMIC { Mixed::Value(read_size(b, Constant(dim))) } else { Constant(size) }
        };
        let sizes = Vec::from_iter((0..).zip(stated).map(size));
        let strides = b.dense_strides(&sizes);
        let view = View {
            allocated: source.allocated(b),
            aligned: source.aligned(b),
            offset: Constant(0),
            sizes,
            strides,
        };
        return Ok(pack(&view, b));
    }
    b.check_may_branch()?;
    let rank = shape.size(b, 0);
    let new = unfinished(ty, rank, source, b);
    let [zero, one, count] = [Constant(0), Constant(1), rank].map(|it| b.index_value(it));
    let [body, tail] = b.open_loop(&[b.index; 2]);
    let is_empty = b.compare(IntPredicate::Eq, count, zero);
    llvm::CondBr::build(b, is_empty, tail, &[], body, &[count, one]);

    // From the last dimension to the first, each stride is the product of the sizes so far.
    b.set_cursor(Point::End(body));
    let [left, stride] = [0, 1].map(|index| b.args(body)[index]);
    let dim = b.binary::<llvm::Sub>(left, one);
    let size = read_size(b, Mixed::Value(dim));
    let stride_item = b.sum(rank, Mixed::Value(dim));
    for (item, value) in [(Mixed::Value(dim), size), (stride_item, stride)] {
        let address = new.number_address(b, item);
        llvm::Store::build(b, value, address);
    }
    let next = b.binary::<llvm::Mul>(stride, size);
    let is_done = b.compare(IntPredicate::Eq, dim, zero);
    llvm::CondBr::build(b, is_done, tail, &[], body, &[dim, next]);
    Ok(new.descriptor)
}
