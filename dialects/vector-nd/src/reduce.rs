//! Reductions along some dimensions of a vector.

use xopt_ir::prelude::*;
use xopt_vector::CombiningKind;
use xopt_vector::support::{VectorWithDims, verify_same_element};

use crate::shapes::{extents, picked, vector_of};

/// Combines `acc` with the lanes along some dimensions, in row-major order:
/// `%r = vector.multi_reduction <add>, %v, %acc [1] : vector<2x4xf32> to vector<2xf32>`.
#[op(
    name = "vector.multi_reduction",
    traits(Pure),
    same_type(result, acc),
    format = "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)",
    verify = verify_reduction
)]
pub struct MultiReduction {
    kind: CombiningKind,
    source: Operand<VectorWithDims>,
    acc: Operand<AnyType>,
    reduction_dims: I64Array,
    #[name = "dest"]
    result: Output<AnyType>,
}

impl MultiReduction {
    /// The dimensions that the result has, and those that are reduced.
    pub(crate) fn split_dims(self, ir: &Ir) -> (Vec<usize>, Vec<usize>) {
        let reduced = self.reduction_dims(ir);
        (0..ir.ty(self.source(ir)).dims().len()).partition(|&dim| !reduced.contains(&(dim as i64)))
    }

    /// A row that is not reduced is its own result, whatever `acc` is, as in MLIR.
    pub(crate) fn is_identity(self, ir: &Ir) -> bool {
        let source = ir.ty(self.source(ir));
        source.rank() == Some(1) && source == ir.ty(self.result(ir))
    }
}

fn verify_reduction(op: MultiReduction, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.source(ir), "source operand")?;
    let source = ir.ty(op.source(ir));
    let kept = picked(&extents(source), &op.split_dims(ir).0);
    let element = source.element();
    let expected = if kept.is_empty() { element } else { vector_of(&kept, element) };
    let ty = ir.ty(op.result(ir));
    ensure!(
        ir,
        op,
        ty == expected,
        "destination type '{ty}' is incompatible with source type '{source}'"
    );
    Ok(())
}

/// The running totals along one dimension, and the last of them. An inclusive scan starts from the
/// first lane. An exclusive one starts from `initial_value`, and leaves out the last lane.
///
/// ```mlir
/// %all, %last = vector.scan <add>, %v, %zero {inclusive = false, reduction_dim = 0 : i64}
///     : vector<4x2xf32>, vector<2xf32>
/// ```
#[op(
    name = "vector.scan",
    traits(Pure),
    same_type(source, dest),
    same_type(initial_value, accumulated_value),
    format = "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)",
    verify = verify_scan,
    result_name = |_: Scan, _, index: usize| Some(["dest", "accumulated_value"][index].into())
)]
pub struct Scan {
    kind: CombiningKind,
    source: Operand<VectorWithDims>,
    initial_value: Operand<AnyVector>,
    reduction_dim: i64,
    inclusive: bool,
    dest: Output<VectorWithDims>,
    accumulated_value: Output<AnyVector>,
}

fn verify_scan(op: Scan, ir: &Ir) -> Result {
    let source = ir.ty(op.source(ir));
    let initial = ir.ty(op.initial_value(ir));
    let dim = op.reduction_dim(ir);
    let mut shape = source.dims().to_vec();
    let rank = shape.len();
    let is_dim = (0..rank as i64).contains(&dim);
    ensure!(ir, op, is_dim, "reduction dimension {dim} has to be less than {rank}");
    shape.remove(dim as usize);
    ensure!(
        ir,
        op,
        initial.dims().len() == shape.len(),
        "initial value rank {} has to be equal to {}",
        initial.dims().len(),
        shape.len()
    );
    ensure!(ir, op, initial.dims() == shape, "incompatible input/initial value shapes");
    let element = source.element();
    let word = op.kind(ir).keyword();
    let suits = op.kind(ir).operator(element).is_some();
    ensure!(ir, op, suits, "unsupported reduction type ''{element}'' for kind '{word}'");
    Ok(())
}
