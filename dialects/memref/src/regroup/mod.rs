//! Views that split dimensions into groups, or merge groups of them.

mod rewrite;

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Strides};

use crate::layout::{is_plain, product, reshaped, strided};
use crate::properties::Strided;

/// For each dimension of the shape of lower rank, those of the other shape that make it up:
/// `[[0, 1], [2]]`, as a `Vec<Vec<i64>>`.
#[derive(Debug)]
pub enum Reassociation {}

impl Property for Reassociation {
    type Value<'a> = Vec<Vec<i64>>;
    const SUMMARY: &'static str = "Array of 64-bit integer array attributes";

    fn from_attr(attr: Attr) -> Option<Vec<Vec<i64>>> {
        let group = |group: &Attr| group.as_array()?.iter().map(|&it| i64::from_attr(it)).collect();
        attr.as_array()?.iter().map(group).collect()
    }

    fn to_attr(groups: Vec<Vec<i64>>) -> Attr {
        let group =
            |dims: Vec<i64>| Attr::array(&Vec::from_iter(dims.into_iter().map(i64::to_attr)));
        Attr::array(&Vec::from_iter(groups.into_iter().map(group)))
    }
}

/// A valid reassociation, whose groups follow one another.
type Groups = Vec<Range<usize>>;

fn groups_of(ir: &Ir, op: impl Into<Op>) -> Groups {
    let groups = ir.attr(op, "reassociation").and_then(Attr::as_array).unwrap_or_default();
    consecutive(groups.iter().map(|group| group.as_array().map_or(0, <[Attr]>::len)))
}

fn consecutive(lengths: impl IntoIterator<Item = usize>) -> Groups {
    let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
    lengths.into_iter().scan(0, next).collect()
}

/// Splits dimensions:
/// `%b = memref.expand_shape %a [[0, 1]] output_shape [%n, 4] : memref<?xf32> into memref<?x4xf32>`.
#[op(
    name = "memref.expand_shape",
    traits(Pure),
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
    traits(Pure),
    format = "$src $reassociation attr-dict `:` type($src) `into` type($result)",
    verify = verify_collapse,
    result_name = |_: CollapseShape, _, _| Some("collapse_shape".into())
)]
pub struct CollapseShape {
    src: Operand<Strided>,
    reassociation: Reassociation,
    result: Output<Strided>,
}

/// The size of a group of dimensions, unless it overflows. Dynamic if any of them is.
fn merged_size(sizes: &[i64]) -> Option<i64> {
    if sizes.contains(&DYNAMIC) {
        return Some(DYNAMIC);
    }
    Some(sizes.iter().copied().fold(1, product)).filter(|&size| size != DYNAMIC)
}

fn merged_shape(shape: &[i64], groups: &Groups) -> Option<Vec<i64>> {
    groups.iter().map(|group| merged_size(&shape[group.clone()])).collect()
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

fn verify_groups(op: Op, ir: &Ir, groups: &[Vec<i64>]) -> Result {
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
    let (found, wanted) = (groups.len(), merged.len());
    ensure!(
        ir,
        op,
        found == wanted,
        "invalid number of reassociation groups: found {found}, expected {wanted}"
    );
    let mut next = 0;
    for (dim, (group, &size)) in groups.iter().zip(merged).enumerate() {
        let start = next;
        for &index in group {
            ensure!(ir, op, index == next as i64, "reassociation indices must be contiguous");
            ensure!(ir, op, next < split.len(), "reassociation index {index} is out of bounds");
            next += 1;
        }
        let Some(total) = merged_size(&split[start..next]) else {
            return Err(ir.error(op, format_args!("reassociation group {dim} is too large")));
        };
        ensure!(
            ir,
            op,
            (size == DYNAMIC) == (total == DYNAMIC),
            "collapsed dim ({dim}) must be dynamic if and only if reassociation group is dynamic"
        );
        ensure!(
            ir,
            op,
            size == total,
            "collapsed dim size ({size}) must equal reassociation group size ({total})"
        );
    }
    if merged.is_empty() {
        let all_ones = split.iter().all(|&size| size == 1);
        ensure!(ir, op, all_ones, "rank 0 memrefs can only be extended/collapsed with/from ones");
    } else {
        let rank = split.len();
        ensure!(
            ir,
            op,
            next == rank,
            "expanded rank ({rank}) inconsistent with number of reassociation indices ({next})"
        );
    }
    Ok(())
}

fn verify_expansion(op: ExpandShape, ir: &Ir) -> Result {
    verify_groups(op.into(), ir, &op.reassociation(ir))?;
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
    verify_groups(op.into(), ir, &op.reassociation(ir))?;
    let Some(wanted) = collapsed_type(ir.ty(op.src(ir)), &groups_of(ir, op)) else {
        return Err(ir.error(op, "invalid source layout map or collapsing non-contiguous dims"));
    };
    let given = ir.ty(op.result(ir));
    let agrees = given == wanted;
    ensure!(ir, op, agrees, "expected collapsed type to be '{wanted}' but found '{given}'");
    Ok(())
}
