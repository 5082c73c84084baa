//! Ops that read a descriptor, or make one from another, and touch no element.

use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, Mixed, Mixed::Constant};
use xopt_llvm_dialect as llvm;
use xopt_memref as memref;
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};
use crate::descriptor::{MemRef, View};

pub(super) fn rules(conversion: Conversion) -> Conversion {
    conversion
        .rule(rule(|_: memref::DistinctObjects, b| Ok(b.lowered_operands())))
        .rule(rule(|_: memref::Rank, b| {
            let rank = source(b).rank(b);
            Ok(b.index_value(rank))
        }))
        .rule(rule(|_: memref::ExtractAlignedPointerAsIndex, b| {
            let aligned = source(b).aligned(b);
            Ok(b.emit::<llvm::PtrToInt>(&[aligned], b.index))
        }))
        .rule(rule(dim))
        .rule(rule(metadata))
        .rule(rule(cast))
        .rule(rule(reinterpret))
        .rule(rule(view_bytes))
        .rule(rule(transpose))
        .rule(rule(subview))
        .rule(rule(expand))
        .rule(rule(collapse))
}

/// The op's first operand.
pub(super) fn source(b: &mut Builder) -> MemRef {
    b.memref(b.operand(b.op, 0))
}

/// The descriptor of the op's first result.
pub(super) fn pack(view: &View, b: &mut Builder) -> Value {
    view.pack(b, b.ty(b.result(b.op, 0)))
}

fn dim(op: memref::Dim, b: &mut Builder) -> Result<Value, String> {
    let source = source(b);
    let index = b.lowered(op.index(b));
    let Some(rank) = source.ty.rank() else {
        let address = source.number_address(b, Mixed::Value(index));
        return Ok(b.load(address, b.index));
    };
    if let Some(dim) = b.const_i64(index).or(b.const_i64(op.index(b)))
        && (0..rank as i64).contains(&dim)
    {
        let size = source.size(b, dim as usize);
        return Ok(b.index_value(size));
    }
    let mut chosen = None;
    for dim in 0..rank {
        let size = source.size(b, dim);
        let mut size = b.index_value(size);
        if let Some(earlier) = chosen {
            let number = b.index_value(Constant(dim as i64));
            let is_this = b.compare(IntPredicate::Eq, index, number);
            size = b.select(is_this, size, earlier);
        }
        chosen = Some(size);
    }
    chosen.ok_or_else(|| "it has no dimension".into())
}

fn metadata(_: memref::ExtractStridedMetadata, b: &mut Builder) -> Result<Values, String> {
    let view = source(b).view(b);
    let mut results: Values = smallvec![pack(&view, b)];
    let numbers = [&[view.offset], &view.sizes[..], &view.strides].concat();
    results.extend(numbers.into_iter().map(|it| b.index_value(it)));
    Ok(results)
}

fn cast(op: memref::Cast, b: &mut Builder) -> Result<Value, String> {
    let source = source(b);
    if b.ty(op.dest(b)).rank().is_none() {
        return Ok(source.unranked(b));
    }
    if source.ty.rank().is_some() {
        return Ok(source.descriptor);
    }
    let ranked = b.extract(source.descriptor, &[1]);
    Ok(b.load(ranked, b.result_type()))
}

fn reinterpret(op: memref::ReinterpretCast, b: &mut Builder) -> Result<Value, String> {
    let source = source(b);
    let slice = op.slice(b);
    let view = View {
        allocated: source.allocated(b),
        aligned: source.aligned(b),
        offset: b.lowered_mixed(&slice.offsets)[0],
        sizes: b.lowered_mixed(&slice.sizes),
        strides: b.lowered_mixed(&slice.strides),
    };
    Ok(pack(&view, b))
}

fn view_bytes(op: memref::View, b: &mut Builder) -> Result<Value, String> {
    let source = source(b);
    let shift = b.lowered_indices(&[op.byte_shift(b)]);
    let sizes = Mixed::join(b.ty(op.result(b)).dims(), &op.sizes(b));
    let sizes = b.lowered_mixed(&sizes);
    let strides = b.dense_strides(&sizes);
    let view = View {
        allocated: source.allocated(b),
        aligned: source.address(b, &shift),
        offset: Constant(0),
        sizes,
        strides,
    };
    Ok(pack(&view, b))
}

fn picked(list: &[Mixed], dims: &[usize]) -> Vec<Mixed> {
    dims.iter().map(|&dim| list[dim]).collect()
}

fn transpose(op: memref::Transpose, b: &mut Builder) -> Result<Value, String> {
    let order = op.permutation(b).as_permutation().ok_or("its map is not a permutation")?;
    let view = source(b).view(b);
    Ok(pack(
        &View {
            sizes: picked(&view.sizes, &order),
            strides: picked(&view.strides, &order),
            ..view
        },
        b,
    ))
}

fn subview(op: memref::SubView, b: &mut Builder) -> Result<Value, String> {
    let kept = op.kept_dims(b).ok_or("the dimensions that it drops are unclear")?;
    let source = source(b);
    let slice = op.slice(b);
    let starts = b.lowered_mixed(&slice.offsets);
    let mut strides = b.lowered_mixed(&slice.strides);
    let mut offset = source.offset(b);
    for (dim, start) in starts.into_iter().enumerate() {
        let stride = source.stride(b, dim);
        let skipped = b.product(start, stride);
        offset = b.sum(offset, skipped);
        strides[dim] = b.product(strides[dim], stride);
    }
    let sizes = b.lowered_mixed(&picked(&slice.sizes, &kept));
    let view = View {
        allocated: source.allocated(b),
        aligned: source.aligned(b),
        offset,
        sizes,
        strides: picked(&strides, &kept),
    };
    Ok(pack(&view, b))
}

fn expand(op: memref::ExpandShape, b: &mut Builder) -> Result<Value, String> {
    let view = source(b).view(b);
    let sizes = b.lowered_mixed(&op.sizes(b));
    let mut strides = vec![Constant(1); sizes.len()];
    for (group, &stride) in xopt_shapes::groups_of(b, op).into_iter().zip(&view.strides) {
        for (dim, inner) in group.clone().zip(b.dense_strides(&sizes[group])) {
            strides[dim] = b.product(inner, stride);
        }
    }
    Ok(pack(&View { sizes, strides, ..view }, b))
}

fn collapse(op: memref::CollapseShape, b: &mut Builder) -> Result<Value, String> {
    let view = source(b).view(b);
    let groups = xopt_shapes::groups_of(b, op);
    let sizes = Vec::from_iter(groups.iter().map(|group| b.product_of(&view.sizes[group.clone()])));
    if b.ty(op.result(b)).layout().is_none() {
        let strides = b.dense_strides(&sizes);
        return Ok(pack(&View { sizes, strides, ..view }, b));
    }
    // A group has the stride of its innermost dimension of more than one element. That of another may be anything.
    let mut strides = Vec::new();
    for group in groups {
        let mut stride = view.strides[group.start];
        for dim in group.skip(1) {
            stride = match view.sizes[dim] {
                Constant(1) => stride,
                Constant(_) => view.strides[dim],
                Mixed::Value(size) => {
                    let [one, outer, own] =
                        [Constant(1), stride, view.strides[dim]].map(|it| b.index_value(it));
                    let is_single = b.compare(IntPredicate::Eq, size, one);
                    Mixed::Value(b.select(is_single, outer, own))
                }
            };
        }
        strides.push(stride);
    }
    Ok(pack(&View { sizes, strides, ..view }, b))
}
