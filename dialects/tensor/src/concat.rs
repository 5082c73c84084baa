//! `tensor.concat`.

use xopt_affine::folded_apply;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Speculation};
use xopt_shapes::sum;

use crate::cast::{cast_to, replace_through_cast};
use crate::interfaces::ResultSizes;
use crate::sizes::size;
use crate::types::{RankedTensor, forgets_sizes, with_shape};

/// Joins tensors along one dimension. They agree in all others:
/// `%c = tensor.concat dim(0) %a, %b : (tensor<2x4xf32>, tensor<3x4xf32>) -> tensor<5x4xf32>`.
#[op(
    name = "tensor.concat",
    traits(NoMemoryEffect),
    format = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)",
    verify = verify,
    result_name = |_: Concat, _, _| Some("concat".into())
)]
pub struct Concat {
    dim: i64,
    inputs: Operands<RankedTensor>,
    result: Output<RankedTensor>,
}

impl Concat {
    /// All that the inputs' types say of the result's shape, or else a dimension in which they disagree.
    fn inferred_shape(self, ir: &Ir) -> Result<Vec<i64>, usize> {
        let types = ir.operand_types(self);
        let size = |dim: usize| {
            let mut sizes = types.iter().map(|ty| ty.dims()[dim]);
            if dim == self.dim(ir) as usize {
                return Ok(sizes.fold(0, sum));
            }
            let known = sizes.clone().max().unwrap_or(DYNAMIC);
            if sizes.all(|size| size == known || size == DYNAMIC) { Ok(known) } else { Err(dim) }
        };
        (0..ir.ty(self.result(ir)).dims().len()).map(size).collect()
    }
}

fn verify(op: Concat, ir: &Ir) -> Result {
    let types = ir.operand_types(op);
    let ty = ir.ty(op.result(ir));
    ensure!(ir, op, !types.is_empty(), "requires at least one input");
    ensure!(
        ir,
        op,
        types.iter().all(|it| it.rank() == ty.rank()),
        "rank of concatenated inputs must match result rank"
    );
    ensure!(
        ir,
        op,
        types.iter().all(|it| it.element() == ty.element()),
        "inputs and result element type must match"
    );
    let has_dim = (0..ty.dims().len() as i64).contains(&op.dim(ir));
    ensure!(ir, op, has_dim, "concatenation dim must be less than the tensor rank");
    let mismatch = |dim| {
        ir.error(
            op,
            format_args!(
                "static concatenation size mismatch along non-concatenated dimension {dim}"
            ),
        )
    };
    let inferred = Type::tensor(&op.inferred_shape(ir).map_err(mismatch)?, ty.element());
    ensure!(
        ir,
        op,
        ty.has_compatible_shape(inferred),
        "result type '{ty}'does not match inferred shape '{inferred}' static sizes"
    );
    Ok(())
}

#[interface]
impl Speculation for Concat {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        ir.operand_types(*self).iter().all(|ty| ty.has_static_shape())
    }
}

#[interface]
impl ResultSizes for Concat {
    fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
        let inputs = self.inputs(ir);
        match self.inferred_shape(ir).ok()?[dim] {
            DYNAMIC if dim == self.dim(ir) as usize => {
                let sizes = Vec::from_iter(inputs.iter().map(|&input| size(ir, input, dim)));
                let total = (0..sizes.len()).map(AffineExpr::symbol).reduce(|a, b| a + b)?;
                Some(folded_apply(ir, total, &sizes))
            }
            DYNAMIC => Some(size(ir, inputs[0], dim)),
            known => Some(Mixed::Constant(known)),
        }
    }
}

#[pattern(canonicalize)]
fn concat_of_one(op: Concat, ir: &mut Ir) -> Option<Rewritten> {
    let [input] = op.inputs(ir)[..] else { return None };
    (input != op.result(ir)).then(|| replace_through_cast(ir, op, input))
}

/// What one input's type says of the other dimensions holds for every input, and for the result.
#[pattern(canonicalize)]
fn more_static_concat(op: Concat, ir: &mut Ir) -> Option<Rewritten> {
    let shape = op.inferred_shape(ir).ok()?;
    let dim = op.dim(ir) as usize;
    let sharper = |ty: Type| {
        let mut shape = shape.clone();
        shape[dim] = ty.dims()[dim];
        with_shape(ty, &shape)
    };
    let old = ir.ty(op.result(ir));
    let new = Some(with_shape(old, &shape)).filter(|&new| forgets_sizes(new, old)).unwrap_or(old);
    if new == old && ir.operand_types(op).iter().all(|&ty| sharper(ty) == ty) {
        return None;
    }
    let inputs =
        Values::from_iter(op.inputs(ir).iter().map(|&it| cast_to(ir, it, sharper(ir.ty(it)))));
    let new = ir.rebuild(op, &[new]);
    ir.set_operands(new, &inputs);
    Some(replace_through_cast(ir, op, ir.result(new, 0)))
}
