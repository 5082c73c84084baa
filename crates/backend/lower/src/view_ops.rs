//! The ops that only rearrange or measure a memref.

use xopt_arith::{Builder, IntPredicate, index, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_memref::{self as memref, Slice};
use xopt_pass::prelude::*;

use crate::Bounds;
use crate::build::{self, load, load_words, mul, offset, packed_strides, position};
use crate::checks::{require, require_equal};
use crate::layout::descriptor_parts;
use crate::services::Service;
use crate::view::{View, read, unranked_parts};
use crate::words::to_index;

/// The rule for an op whose result is a changed view of its first operand.
fn reshaping<O: OpKind>(
    bounds: Bounds,
    change: impl Fn(O, &mut Ir, &mut Converter, &mut View) + Sync,
) -> impl Fn(O, &mut Ir, &mut Converter) -> Result<Values, String> + Sync {
    move |op, ir, cx| {
        let mut view = View::of_any(ir, cx, ir.operand(op, 0), bounds);
        change(op, ir, cx, &mut view);
        Ok(view.as_result(ir, cx, op.into()))
    }
}

pub(crate) fn add_rules(conversion: Conversion<'_>, bounds: Bounds) -> Conversion<'_> {
    let casts =
        [memref::Cast::name(), memref::MemorySpaceCast::name(), memref::AssumeAlignment::name()];
    conversion
        .rule_for(&casts, move |op, ir, cx| Ok(cast(op, ir, cx, bounds)))
        .rule(|op: memref::DistinctObjects, ir, _| Ok(op.operands(ir)))
        .rule(move |op: memref::SubView, ir, cx| {
            let kept = op.kept_dims(ir).ok_or("its dropped dimensions are unclear")?;
            reshaping(bounds, |op, ir, _, view| subview(op, ir, view, &kept))(op, ir, cx)
        })
        .rule(reshaping(bounds, |op: memref::ReinterpretCast, ir, _, view| {
            let Slice { offsets, sizes, strides } = op.slice(ir);
            (view.offset, view.sizes, view.strides) =
                (offsets[0], sizes.to_vec(), strides.to_vec());
        }))
        .rule(reshaping(bounds, |op: memref::View, ir, _, view| {
            let shape = ir.ty(op.result(ir)).shape().unwrap_or_default();
            view.base = offset(ir, view.base, Mixed::Value(op.byte_shift(ir)), 1, false);
            view.sizes = Mixed::join(shape, &op.sizes(ir)).to_vec();
            view.strides = packed_strides(ir, &view.sizes);
        }))
        .rule(reshaping(bounds, |op: xopt_vector::TypeCast, ir, _, view| {
            *view = View::whole(ir, ir.ty(op.result(ir)), [view.allocated, view.base]);
        }))
        .rule(reshaping(bounds, |op: memref::Transpose, ir, _, view| {
            let order = op.permutation(ir).as_permutation().unwrap_or_default();
            let permuted = |list: &[Mixed]| order.iter().map(|&dim| list[dim]).collect();
            (view.sizes, view.strides) = (permuted(&view.sizes), permuted(&view.strides));
        }))
        .rule(move |op: memref::Reshape, ir, cx| {
            let rank = ir.ty(op.shape(ir)).element_count().ok_or("its rank is not known")?;
            reshaping(bounds, |op, ir, cx, view| reshape(op, ir, cx, view, rank, bounds))(
                op, ir, cx,
            )
        })
        .rule(reshaping(bounds, expand_shape))
        .rule(reshaping(bounds, collapse_shape))
        .rule(move |op, ir, cx| Ok(dim(op, ir, cx, bounds)))
        .rule(|op: memref::Rank, ir, cx| {
            Ok(match ir.ty(op.memref(ir)).rank() {
                Some(rank) => index(ir, rank as i64),
                None => cx.values(ir, &[op.memref(ir)])[0],
            })
        })
        .rule(move |op: memref::ExtractAlignedPointerAsIndex, ir, cx| {
            let base = View::of_any(ir, cx, op.source(ir), bounds).base;
            let address = xopt_llvm_dialect::PtrToInt::build(ir, base, Type::I64).result(ir);
            Ok(to_index(ir, address))
        })
        .rule(|op: memref::ExtractStridedMetadata, ir, cx| {
            let View { allocated, base, offset, sizes, strides, .. } =
                View::of(ir, cx, op.source(ir));
            let ty = ir.ty(ir.result(op, 0));
            let mut results = View::whole(ir, ty, [allocated, base]).parts(ir, cx, ty);
            let numbers = [offset].into_iter().chain(sizes).chain(strides);
            results.extend(numbers.map(|it| index_value(ir, it)));
            Ok(results)
        })
}

fn cast(op: Op, ir: &mut Ir, cx: &mut Converter, bounds: Bounds) -> Values {
    let source = ir.operand(op, 0);
    let to = ir.ty(ir.result(op, 0));
    let is_checked =
        bounds == Bounds::Checked && ir.cast::<memref::Cast>(op).is_some_and(|it| it.may_fail(ir));
    let view = match (ir.ty(source).rank(), to.rank()) {
        (Some(_), _) => View::of(ir, cx, source),
        (None, None) => return cx.values(ir, &[source]),
        (None, Some(wanted)) => {
            let [rank, address] = unranked_parts(ir, cx, source, bounds);
            if is_checked {
                let fault = format!("the memref does not have the rank of '{to}'");
                require_equal(ir, rank.into(), Constant(wanted as i64), &fault);
            }
            let open = vec![DYNAMIC; wanted];
            let layout = xopt_ir::Strides { offset: DYNAMIC, strides: open.clone() }.to_attr();
            let shape = Some(&open[..]);
            let element = to.element();
            let any =
                Type::new(TypeKind::MemRef { shape, element, layout: Some(layout), space: None });
            View::from_parts(any, &load_words(ir, address, &descriptor_parts(to)))
        }
    };
    if is_checked {
        let fits = view.suits(ir, to);
        require(ir, fits, &format!("the memref does not have the sizes and strides of '{to}'"));
    }
    view.as_result(ir, cx, op)
}

fn subview(op: memref::SubView, ir: &mut Ir, view: &mut View, kept: &[usize]) {
    let Slice { offsets, sizes, strides } = op.slice(ir);
    view.offset = position(ir, view.offset, &offsets, &view.strides);
    view.sizes = kept.iter().map(|&dim| sizes[dim]).collect();
    view.strides = kept.iter().map(|&dim| mul(ir, view.strides[dim], strides[dim])).collect();
}

fn reshape(
    op: memref::Reshape,
    ir: &mut Ir,
    cx: &mut Converter,
    view: &mut View,
    rank: usize,
    bounds: Bounds,
) {
    let shape = View::of(ir, cx, op.shape(ir));
    let size = |dim| {
        let size = read(ir, cx, &shape, &[Constant(dim)], bounds)[0];
        Mixed::Value(to_index(ir, size))
    };
    view.sizes = (0..rank as i64).map(size).collect();
    view.strides = packed_strides(ir, &view.sizes);
}

fn expand_shape(op: memref::ExpandShape, ir: &mut Ir, _: &mut Converter, view: &mut View) {
    let sizes = op.sizes(ir).to_vec();
    let mut strides = vec![Constant(1); sizes.len()];
    for (group, &innermost) in op.reassociation(ir).iter().zip(&view.strides) {
        let mut stride = innermost;
        for &dim in group.iter().rev() {
            strides[dim as usize] = stride;
            stride = mul(ir, stride, sizes[dim as usize]);
        }
    }
    (view.sizes, view.strides) = (sizes, strides);
}

/// A group steps as its innermost dimension does, leaving aside those of size one.
fn collapse_shape(op: memref::CollapseShape, ir: &mut Ir, _: &mut Converter, view: &mut View) {
    let merge = |ir: &mut Ir,
                 (outer_size, outer_stride): (Mixed, Mixed),
                 (size, stride): (Mixed, Mixed)| {
        let stride = match size {
            Constant(1) => outer_stride,
            Constant(_) => stride,
            Mixed::Value(size) => {
                let b = Builder::new(ir);
                b.select(b.cmp(IntPredicate::Eq, size, 1), outer_stride, stride).into()
            }
        };
        (mul(ir, outer_size, size), stride)
    };
    let groups = op.reassociation(ir);
    let merged = groups.iter().filter_map(|group| {
        let dims = group.iter().map(|&dim| (view.sizes[dim as usize], view.strides[dim as usize]));
        dims.reduce(|outer, inner| merge(ir, outer, inner))
    });
    (view.sizes, view.strides) = merged.unzip();
}

fn dim(op: memref::Dim, ir: &mut Ir, cx: &mut Converter, bounds: Bounds) -> Value {
    let (source, dim) = (op.source(ir), op.index(ir));
    if ir.ty(source).rank().is_none() {
        let [rank, descriptor] = unranked_parts(ir, cx, source, bounds);
        if bounds == Bounds::Checked {
            Service::CheckIndex.call(ir, &[dim, rank]);
        }
        let word = build::add(ir, Mixed::Value(dim), Constant(3));
        let address = offset(ir, descriptor, word, 8, true);
        return load(ir, address, Type::INDEX);
    }
    let sizes = View::of(ir, cx, source).sizes;
    if let Some(size) = op.constant_index(ir).and_then(|dim| sizes.get(dim)) {
        return index_value(ir, *size);
    }
    if bounds == Bounds::Checked {
        let rank = index(ir, sizes.len() as i64);
        Service::CheckIndex.call(ir, &[dim, rank]);
    }
    let b = Builder::new(ir);
    let pick = |other, (number, size)| b.select(b.cmp(IntPredicate::Eq, dim, number), size, other);
    (0i64..).zip(sizes).fold(b.index(0), pick)
}
