//! Views that split dimensions into groups, or merge groups of them.

mod rewrite;

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Strides};
use xopt_shapes::{Groups, Reassociation, groups_of, merged_shape, product, to_reassociation};

use crate::layout::{is_plain, reshaped, strided};
use crate::properties::Strided;

/// Splits dimensions:
/// `%b = memref.expand_shape %a [[0, 1]] output_shape [%n, 4] : memref<?xf32> into memref<?x4xf32>`.
#[op(
    name = "memref.expand_shape",
    traits(Pure, TypeAgnostic),
    format = "$src $reassociation `output_shape`
        custom<DynamicIndexList>($output_shape, $static_output_shape)
        attr-dict `:` type($src) `into` type($result)",
    verify = verify_expansion,
    result_name = |_: ExpandShape, _, _| Some("expand_shape".into())
)]
pub struct ExpandShape {
    src: Operand<Strided>,
    reassociation: Reassociation,
    output_shape: Operands<Index>,
    static_output_shape: I64Array,
    result: Output<Strided>,
}

impl ExpandShape {
    /// The size of each dimension of the result.
    pub fn sizes(self, ir: &Ir) -> MixedList {
        Mixed::join(self.static_output_shape(ir), &self.output_shape(ir))
    }
}

/// Merges neighbouring dimensions:
/// `%b = memref.collapse_shape %a [[0, 1]] : memref<2x4xf32> into memref<8xf32>`.
#[op(
    name = "memref.collapse_shape",
    traits(Pure, TypeAgnostic),
    format = "$src $reassociation attr-dict `:` type($src) `into` type($result)",
    verify = verify_collapse,
    result_name = |_: CollapseShape, _, _| Some("collapse_shape".into())
)]
pub struct CollapseShape {
    src: Operand<Strided>,
    reassociation: Reassociation,
    result: Output<Strided>,
}

impl ExpandShape {
    /// The view whose dimensions have these sizes, if the source has a layout that allows it.
    pub fn of_groups(
        ir: &mut Ir,
        source: Value,
        groups: &Groups,
        sizes: &[Mixed],
        shape: &[i64],
    ) -> Option<ExpandShape> {
        let ty = expanded_type(ir.ty(source), shape, groups)?;
        let (constants, values) = Mixed::split(sizes);
        Some(ExpandShape::build(ir, source, to_reassociation(groups), &values, &constants, ty))
    }
}

impl CollapseShape {
    /// The view that merges these groups, if the source's type shows that each is evenly spaced.
    pub fn of_groups(ir: &mut Ir, source: Value, groups: &Groups) -> Option<CollapseShape> {
        let from = ir.ty(source);
        let strides = from.strides()?.strides;
        let is_even = |group: &Range<usize>| {
            let dims = Vec::from_iter(group.clone().filter(|&dim| from.dims()[dim] != 1));
            dims.windows(2)
                .all(|it| ![strides[it[0]], strides[it[1]], from.dims()[it[1]]].contains(&DYNAMIC))
        };
        let ty = collapsed_type(from, groups)
            .filter(|_| is_plain(from) || groups.iter().all(is_even))?;
        Some(CollapseShape::build(ir, source, to_reassociation(groups), ty))
    }
}

fn expanded_type(source: Type, shape: &[i64], groups: &Groups) -> Option<Type> {
    if is_plain(source) {
        return Some(reshaped(source, shape, None));
    }
    let Strides { offset, strides: outer } = source.strides()?;
    let mut strides = vec![1; shape.len()];
    for (group, mut stride) in groups.iter().zip(outer) {
        for dim in group.clone().rev() {
            strides[dim] = stride;
            stride = product(stride, shape[dim]);
        }
    }
    Some(strided(source, shape, &Strides { offset, strides }))
}

/// `None` if the elements of a group are known not to be evenly spaced.
fn collapsed_type(source: Type, groups: &Groups) -> Option<Type> {
    let sizes = source.shape()?;
    let shape = merged_shape(source.shape()?, groups)?;
    if is_plain(source) {
        return Some(reshaped(source, &shape, None));
    }
    let Strides { offset, strides: inner } = source.strides()?;
    let merged_stride = |group: &Range<usize>| {
        // The stride of a dimension of size one means nothing, and a dynamic size might be one.
        let last = group.clone().rfind(|&dim| sizes[dim] != 1 || dim == group.start)?;
        let stride =
            if sizes[last] == DYNAMIC && last != group.start { DYNAMIC } else { inner[last] };
        let mut span = stride;
        let is_even = (group.start..last).rev().all(|dim| {
            span = product(span, sizes[dim + 1]);
            sizes[dim] == 1 || span == DYNAMIC || inner[dim] == DYNAMIC || span == inner[dim]
        });
        is_even.then_some(stride)
    };
    let strides = groups.iter().map(merged_stride).collect::<Option<_>>()?;
    Some(strided(source, &shape, &Strides { offset, strides }))
}

fn verify_ranks_and_groups(op: Op, ir: &Ir, groups: &[Vec<i64>]) -> Result {
    let [source, result] = [ir.operand(op, 0), ir.result(op, 0)].map(|it| ir.ty(it).dims());
    let (merged, split, noun, order) = if ir.is::<ExpandShape>(op) {
        (source, result, "an expansion", '>')
    } else {
        (result, source, "a collapse", '<')
    };
    let [from, to] = [source.len(), result.len()];
    ensure!(
        ir,
        op,
        merged.len() <= split.len(),
        "has source rank {from} and result rank {to}. This is not {noun} ({from} {order} {to})."
    );
    xopt_shapes::verify_groups(op, ir, groups, merged, split)
}

fn verify_expansion(op: ExpandShape, ir: &Ir) -> Result {
    verify_ranks_and_groups(op.into(), ir, &op.reassociation(ir))?;
    let split = ir.ty(op.result(ir)).dims();
    let to = split.len();
    let Some(wanted) = expanded_type(ir.ty(op.src(ir)), split, &groups_of(ir, op)) else {
        return Err(ir.error(op, "invalid source layout map"));
    };
    let given = ir.ty(op.result(ir));
    let stated = op.static_output_shape(ir);
    ensure!(ir, op, given == wanted, "expected expanded type to be '{wanted}' but found '{given}'");
    ensure!(
        ir,
        op,
        stated.len() == to,
        "expected number of static shape bounds to be equal to the output rank ({to}) but found {} inputs instead",
        stated.len()
    );
    let dynamic = Mixed::count_dynamic(stated);
    let values = op.output_shape(ir).len();
    ensure!(
        ir,
        op,
        dynamic == values,
        "mismatch in dynamic dims in output_shape and static_output_shape: static_output_shape has {dynamic} dynamic dims while output_shape has {values} values"
    );
    for (dim, (&size, &stated)) in split.iter().zip(stated).enumerate() {
        let agrees = size == DYNAMIC || size == stated;
        ensure!(ir, op, agrees, "invalid output shape provided at pos {dim}");
    }
    Ok(())
}

fn verify_collapse(op: CollapseShape, ir: &Ir) -> Result {
    verify_ranks_and_groups(op.into(), ir, &op.reassociation(ir))?;
    let Some(wanted) = collapsed_type(ir.ty(op.src(ir)), &groups_of(ir, op)) else {
        return Err(ir.error(op, "invalid source layout map or collapsing non-contiguous dims"));
    };
    let given = ir.ty(op.result(ir));
    let agrees = given == wanted;
    ensure!(ir, op, agrees, "expected collapsed type to be '{wanted}' but found '{given}'");
    Ok(())
}
