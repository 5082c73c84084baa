//! Boxes in vectors. MLIR allows no stride but one.

use xopt_ir::Indices;
use xopt_ir::prelude::*;
use xopt_vector::support::{VectorWithDims, verify_same_element};

use crate::shapes::{extents, vector_of};

/// A box of a vector. It spans the whole of each dimension that the lists do not reach.
///
/// ```mlir
/// %s = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]}
///     : vector<4x8xf32> to vector<2x8xf32>
/// ```
#[op(
    name = "vector.extract_strided_slice",
    traits(Pure),
    format = "$source attr-dict `:` type($source) `to` type($result)",
    verify = verify_extract,
    custom_build
)]
pub struct ExtractStridedSlice {
    source: Operand<VectorWithDims>,
    offsets: Vec<i64>,
    sizes: Vec<i64>,
    strides: Vec<i64>,
    result: Output<VectorWithDims>,
}

impl ExtractStridedSlice {
    /// Builds one at the cursor.
    pub fn build(ir: &mut Ir, source: Value, offsets: &[i64], sizes: &[i64]) -> Self {
        let ty = slice_type(ir.ty(source), sizes);
        Self::build_bare(ir, source, offsets.into(), sizes.into(), vec![1; sizes.len()], ty)
    }

    /// Where the box begins, in every dimension.
    pub fn start(self, ir: &Ir) -> Indices {
        let mut start = Indices::from_vec(self.offsets(ir));
        start.resize(ir.ty(self.source(ir)).dims().len(), 0);
        start
    }
}

fn slice_type(source: Type, sizes: &[i64]) -> Type {
    let mut shape = extents(source);
    for (extent, &size) in shape.iter_mut().zip(sizes) {
        extent.size = size;
    }
    vector_of(&shape, source.element())
}

fn verify_extract(op: ExtractStridedSlice, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.source(ir), "operand")?;
    let source = ir.ty(op.source(ir));
    let offsets = op.offsets(ir);
    let sizes = op.sizes(ir);
    ensure!(
        ir,
        op,
        offsets.len() == sizes.len() && offsets.len() == op.strides(ir).len(),
        "expected offsets, sizes and strides attributes of same size"
    );
    ensure!(
        ir,
        op,
        offsets.len() <= source.dims().len(),
        "expected offsets attribute of rank no greater than vector rank"
    );
    verify_box(op.into(), ir, source, &offsets, &sizes, &op.strides(ir))?;
    let expected = slice_type(source, &sizes);
    ensure!(ir, op, expected == ir.ty(op.result(ir)), "expected result type to be '{expected}'");
    Ok(())
}

/// A vector with a box replaced, which lies along its last dimensions.
///
/// ```mlir
/// %w = vector.insert_strided_slice %s, %v {offsets = [1, 2], strides = [1]}
///     : vector<4xf32> into vector<4x8xf32>
/// ```
#[op(
    name = "vector.insert_strided_slice",
    traits(Pure),
    same_type(dest, result),
    format = "$valueToStore `,` $dest attr-dict `:` type($valueToStore) `into` type($dest)",
    verify = verify_insert,
    custom_build
)]
pub struct InsertStridedSlice {
    #[name = "valueToStore"]
    value: Operand<VectorWithDims>,
    dest: Operand<VectorWithDims>,
    offsets: Vec<i64>,
    strides: Vec<i64>,
    result: Output<VectorWithDims>,
}

impl InsertStridedSlice {
    /// Builds one at the cursor.
    pub fn build(ir: &mut Ir, value: Value, dest: Value, offsets: &[i64]) -> Self {
        let strides = vec![1; ir.ty(value).dims().len()];
        Self::build_bare(ir, value, dest, offsets.into(), strides)
    }
}

fn verify_insert(op: InsertStridedSlice, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.value(ir), "operand #0")?;
    let part = ir.ty(op.value(ir));
    let whole = ir.ty(op.dest(ir));
    let offsets = op.offsets(ir);
    let strides = op.strides(ir);
    ensure!(
        ir,
        op,
        offsets.len() == whole.dims().len(),
        "expected offsets of same size as destination vector rank"
    );
    ensure!(
        ir,
        op,
        strides.len() == part.dims().len(),
        "expected strides of same size as source vector rank"
    );
    let Some(added) = offsets.len().checked_sub(strides.len()) else {
        return Err(ir.error(op, "expected source rank to be no greater than destination rank"));
    };
    let flags = part.scalable_dims().iter().zip(&whole.scalable_dims()[added..]);
    for (dim, (own, other)) in flags.enumerate() {
        ensure!(ir, op, own == other, "mismatching scalable flags (at source vector idx={dim})");
    }
    let mut leading = extents(whole);
    for extent in &mut leading[..added] {
        extent.is_scalable = false;
    }
    let sizes = [&vec![1; added], part.dims()].concat();
    verify_box(op.into(), ir, vector_of(&leading, whole.element()), &offsets, &sizes, &strides)
}

fn verify_box(
    op: Op,
    ir: &Ir,
    whole: Type,
    offsets: &[i64],
    sizes: &[i64],
    strides: &[i64],
) -> Result {
    let is_dense = strides.iter().all(|&stride| stride == 1);
    ensure!(ir, op, is_dense, "expected strides to be confined to [1, 2)");
    for (dim, ((&offset, &size), extent)) in
        offsets.iter().zip(sizes).zip(extents(whole)).enumerate()
    {
        let limit = extent.size;
        let past = limit as u64 + 1;
        ensure!(
            ir,
            op,
            (0..limit).contains(&offset),
            "expected offsets dimension {dim} to be confined to [0, {limit})"
        );
        ensure!(
            ir,
            op,
            (1..=limit).contains(&size),
            "expected sizes dimension {dim} to be confined to [1, {past})"
        );
        ensure!(
            ir,
            op,
            size <= limit - offset,
            "expected sum(offsets, sizes) dimension {dim} to be confined to [1, {past})"
        );
        ensure!(
            ir,
            op,
            !extent.is_scalable || size == limit,
            "expected size at idx={dim} to match the corresponding base size from the input vector ({size} vs {limit})"
        );
    }
    Ok(())
}
