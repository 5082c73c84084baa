//! Reading and writing slices at the coordinates that another tensor holds.

use xopt_ir::prelude::*;

use crate::types::{RankedTensor, resized_splat, with_shape};

constraint! {
    Coordinates = "ranked tensor of signless integer or index values",
        |ty| RankedTensor::admits(ty) && IntOrIndex::admits(ty.element());
}

/// For each tuple of `indices`, the slice of the source that has those subscripts in `gather_dims`:
/// `%r = tensor.gather %t[%at] gather_dims([0]) : (tensor<8x4xf32>, tensor<3x1xindex>) -> tensor<3x4xf32>`.
#[op(
    name = "tensor.gather",
    traits(NoMemoryEffect),
    format = "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict
        `:` functional-type(operands, results)",
    verify = verify_gather,
    result_name = |_: Gather, _, _| Some("gather".into())
)]
pub struct Gather {
    source: Operand<RankedTensor>,
    indices: Operand<Coordinates>,
    gather_dims: I64Array,
    unique: Flag,
    result: Output<RankedTensor>,
}

/// The converse of [`Gather`]. It is undefined if two tuples are equal.
#[op(
    name = "tensor.scatter",
    traits(NoMemoryEffect),
    format = "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)?
        attr-dict `:` functional-type(operands, results)",
    verify = verify_scatter,
    result_name = |_: Scatter, _, _| Some("scatter".into())
)]
pub struct Scatter {
    source: Operand<RankedTensor>,
    dest: Operand<RankedTensor>,
    indices: Operand<Coordinates>,
    scatter_dims: I64Array,
    unique: Flag,
    result: Output<RankedTensor>,
}

/// The sizes of all slices together. Each has `dims` as ones, or not at all if `is_reduced`.
pub(crate) fn gathered_sizes(
    whole: &[i64],
    indices: &[i64],
    dims: &[i64],
    is_reduced: bool,
) -> Vec<i64> {
    let size = |(dim, &size): (usize, &i64)| match dims.contains(&(dim as i64)) {
        true if is_reduced => None,
        is_chosen => Some(if is_chosen { 1 } else { size }),
    };
    let tuples = indices[..indices.len() - 1].iter().copied();
    tuples.chain(whole.iter().enumerate().filter_map(size)).collect()
}

/// `names` are those of the op, of the whole tensor and of the slices.
fn verify_slices(
    ir: &Ir,
    op: Op,
    [whole, indices, slices]: [Value; 3],
    dims: &[i64],
    names: [&str; 3],
) -> Result {
    let [whole, indices, slices] = [whole, indices, slices].map(|it| ir.ty(it));
    let [kind, whole_name, slices_name] = names;
    let rank = whole.dims().len();
    ensure!(ir, op, !dims.is_empty(), "{kind}_dims must be non-empty");
    ensure!(ir, op, dims.len() <= rank, "{kind}_dims overflow {whole_name} rank");
    let is_tuple = indices.dims().last() == Some(&(dims.len() as i64));
    ensure!(
        ir,
        op,
        is_tuple,
        "{kind}_dims length must match the size of last dimension of indices"
    );
    for &dim in dims {
        ensure!(ir, op, dim >= 0, "{kind}_dims value must be non-negative");
        ensure!(
            ir,
            op,
            dim < rank as i64,
            "{kind}_dims value must be smaller than {whole_name} rank"
        );
    }
    ensure!(
        ir,
        op,
        dims.is_sorted_by(|a, b| a < b),
        "{kind}_dims values must be strictly increasing"
    );
    let [full, reduced] = [false, true]
        .map(|it| with_shape(whole, &gathered_sizes(whole.dims(), indices.dims(), dims, it)));
    ensure!(
        ir,
        op,
        slices == full || slices == reduced,
        "{slices_name} type mismatch: expected '{full}' or its rank-reduced variant '{reduced}' (got: '{slices}')"
    );
    Ok(())
}

fn verify_gather(op: Gather, ir: &Ir) -> Result {
    let values = [op.source(ir), op.indices(ir), op.result(ir)];
    verify_slices(ir, op.into(), values, op.gather_dims(ir), ["gather", "source", "result"])
}

fn verify_scatter(op: Scatter, ir: &Ir) -> Result {
    let values = [op.dest(ir), op.indices(ir), op.source(ir)];
    verify_slices(ir, op.into(), values, op.scatter_dims(ir), ["scatter", "dest", "source"])?;
    ensure!(ir, op, op.unique(ir), "requires 'unique' attribute to be set");
    Ok(())
}

#[fold]
fn gather_of_splat(op: Gather, f: &Folder) -> Option<Fold> {
    resized_splat(f, op.source(f), f.ty(op.result(f)))
}
