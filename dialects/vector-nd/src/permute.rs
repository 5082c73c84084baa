//! Ops that put all lanes of their operands in another order.

use xopt_ir::limits;
use xopt_ir::prelude::*;
use xopt_vector::support::{VectorWithDims, verify_same_element};

use crate::shapes::{Extent, Extents, extents, vector_of};

/// Permutes dimensions: `%t = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>`.
#[op(
    name = "vector.transpose",
    traits(Pure),
    format = "$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)",
    verify = verify_transpose,
    custom_build
)]
pub struct Transpose {
    #[name = "vector"]
    source: Operand<AnyVector>,
    /// For each dimension of the result, which of the source it is.
    permutation: I64Array,
    result: Output<AnyVector>,
}

impl Transpose {
    /// Builds one at the cursor.
    pub fn build(ir: &mut Ir, source: Value, permutation: &[i64]) -> Transpose {
        let from = extents(ir.ty(source));
        let to = Extents::from_iter(permutation.iter().map(|&dim| from[dim as usize]));
        Transpose::build_bare(ir, source, permutation, vector_of(&to, ir.ty(source).element()))
    }
}

fn verify_transpose(op: Transpose, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.source(ir), "operand")?;
    let from = ir.ty(op.source(ir)).dims();
    let to = ir.ty(op.result(ir)).dims();
    let permutation = op.permutation(ir);
    let rank = to.len();
    ensure!(ir, op, from.len() == rank, "vector result rank mismatch: {rank}");
    let length = permutation.len();
    ensure!(ir, op, length == rank, "transposition length mismatch: {length}");
    let mut seen = vec![false; rank];
    for (&dim, &size) in permutation.iter().zip(to) {
        let is_dim = (0..rank as i64).contains(&dim);
        ensure!(ir, op, is_dim, "transposition index out of range: {dim}");
        let is_repeated = std::mem::replace(&mut seen[dim as usize], true);
        ensure!(ir, op, !is_repeated, "duplicate position index: {dim}");
        ensure!(ir, op, from[dim as usize] == size, "dimension size mismatch at: {dim}");
    }
    Ok(())
}

/// Takes lanes from two vectors in turn, along the last dimension:
/// `%r = vector.interleave %a, %b : vector<2xf32> -> vector<4xf32>`.
#[op(
    name = "vector.interleave",
    traits(Pure),
    same_type(lhs, rhs),
    format = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"
)]
pub struct Interleave {
    lhs: Operand<AnyVector>,
    rhs: Operand<AnyVector>,
    #[ty(doubled(lhs), "type of 'result' is double the width of the inputs")]
    result: Output<VectorWithDims>,
}

fn doubled(ty: Type) -> Option<Type> {
    let mut shape = extents(ty);
    let last = shape.pop().unwrap_or(Extent::UNIT);
    shape.push(Extent { size: last.size.checked_mul(2)?, ..last });
    ty.is_vector().then(|| vector_of(&shape, ty.element()))
}

/// The even and the odd lanes of the last dimension:
/// `%even, %odd = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>`.
#[op(
    name = "vector.deinterleave",
    traits(Pure),
    same_type(even, odd),
    format = "$source attr-dict `:` type($source) `->` type($res1)",
    verify = verify_deinterleave,
    result_name = |_: Deinterleave, _, index| Some(format!("res{}", index + 1))
)]
pub struct Deinterleave {
    source: Operand<VectorWithDims>,
    #[name = "res1"]
    even: Output<VectorWithDims>,
    #[name = "res2"]
    odd: Output<VectorWithDims>,
}

fn verify_deinterleave(op: Deinterleave, ir: &Ir) -> Result {
    let source = ir.ty(op.source(ir));
    ensure!(
        ir,
        op,
        source.dims().last().is_some_and(|size| size % 2 == 0),
        "failed to verify that the trailing dimension of the source vector has an even number of elements"
    );
    ensure!(
        ir,
        op,
        doubled(ir.ty(op.even(ir))) == Some(source),
        "failed to verify that the trailing dimension of the results is half the width of source trailing dimension"
    );
    Ok(())
}

/// Each element of a vector, row by row: `%x:2 = vector.to_elements %v : vector<2xf32>`.
#[op(
    name = "vector.to_elements",
    traits(Pure),
    format = "$source attr-dict `:` type($source)",
    infer = element_types
)]
pub struct ToElements {
    source: Operand<AnyVector>,
    elements: Outputs<AnyType>,
}

fn element_types(op: ToElements, ir: &Ir) -> Result<Types> {
    let ty = ir.ty(op.source(ir));
    let most = limits::FOLDED_ELEMENTS;
    ensure!(ir, op, ty.lane_count() <= most, "is past the limit of {most} results");
    Ok(smallvec![ty.element(); ty.lane_count()])
}
