//! Groups of neighbouring dimensions.

use std::ops::Range;

use xopt_ir::prelude::*;

use crate::sizes::product;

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
pub type Groups = Vec<Range<usize>>;

/// Those of an op, whose `reassociation` is valid.
pub fn groups_of(ir: &Ir, op: impl Into<Op>) -> Groups {
    let groups = ir.attr(op, "reassociation").and_then(Attr::as_array).unwrap_or_default();
    consecutive(groups.iter().map(|group| group.as_array().map_or(0, <[Attr]>::len)))
}

/// The groups of these lengths.
pub fn consecutive(lengths: impl IntoIterator<Item = usize>) -> Groups {
    let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
    lengths.into_iter().scan(0, next).collect()
}

/// The size of a group of dimensions, unless it overflows. Dynamic if any of them is.
pub fn merged_size(sizes: &[i64]) -> Option<i64> {
    if sizes.contains(&DYNAMIC) {
        return Some(DYNAMIC);
    }
    Some(sizes.iter().copied().fold(1, product)).filter(|&size| size != DYNAMIC)
}

/// The size of each group, unless one overflows.
pub fn merged_shape(shape: &[i64], groups: &Groups) -> Option<Vec<i64>> {
    groups.iter().map(|group| merged_size(&shape[group.clone()])).collect()
}

/// What an op stores for them.
pub fn to_reassociation(groups: &Groups) -> Vec<Vec<i64>> {
    groups.iter().map(|group| group.clone().map(|dim| dim as i64).collect()).collect()
}

/// Checks that `groups` of the shape `split` make the shape `merged`.
pub fn verify_groups(
    op: Op,
    ir: &Ir,
    groups: &[Vec<i64>],
    merged: &[i64],
    split: &[i64],
) -> Result {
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
        let kind = if ir.ty(ir.operand(op, 0)).is_memref() { "memref" } else { "tensor" };
        let all_ones = split.iter().all(|&size| size == 1);
        ensure!(ir, op, all_ones, "rank 0 {kind}s can only be extended/collapsed with/from ones");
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
