//! Masks that are set in a leading part of each dimension.

use xopt_ir::prelude::*;

use crate::types::BoolVector;

/// A mask that is set below constant bounds: `%m = vector.constant_mask [3] : vector<4xi1>`.
#[op(
    name = "vector.constant_mask",
    traits(Pure),
    format = "$mask_dim_sizes attr-dict `:` type($result)",
    verify = verify_constant
)]
pub struct ConstantMask {
    /// For a scalable dimension, its written size means all of it.
    #[name = "mask_dim_sizes"]
    bounds: I64Array,
    result: Output<BoolVector>,
}

fn verify_constant(op: ConstantMask, ir: &Ir) -> Result {
    let ty = ir.ty(op.result(ir));
    let bounds = op.bounds(ir);
    if ty.dims().is_empty() {
        ensure!(ir, op, bounds.len() == 1, "array attr must have length 1 for 0-D vectors");
        let is_bit = matches!(bounds[0], 0 | 1);
        ensure!(ir, op, is_bit, "mask dim size must be either 0 or 1 for 0-D vectors");
        return Ok(());
    }
    let has_bounds = bounds.len() == ty.dims().len();
    ensure!(ir, op, has_bounds, "must specify array attr of size equal vector result rank");
    for ((&bound, &size), &scalable) in bounds.iter().zip(ty.dims()).zip(ty.scalable_dims()) {
        let fits = (0..=size).contains(&bound);
        ensure!(ir, op, fits, "array attr of size out of bounds of vector result dimension size");
        let is_uniform = !scalable || bound == 0 || bound == size;
        ensure!(ir, op, is_uniform, "only supports 'none set' or 'all set' scalable dimensions");
    }
    ensure!(
        ir,
        op,
        !bounds.contains(&0) || bounds.iter().all(|&bound| bound == 0),
        "expected all mask dim sizes to be zeros, as a result of conjunction with zero mask dim"
    );
    Ok(())
}

/// A mask that is set below signed bounds: `%m = vector.create_mask %n : vector<4xi1>`.
#[op(
    name = "vector.create_mask",
    traits(Pure),
    format = "$operands attr-dict `:` type($result)",
    verify = verify_create
)]
pub struct CreateMask {
    #[name = "operands"]
    bounds: Operands<Index>,
    result: Output<BoolVector>,
}

fn verify_create(op: CreateMask, ir: &Ir) -> Result {
    let rank = ir.ty(op.result(ir)).dims().len();
    let given = op.bounds(ir).len();
    let wanted = match rank {
        0 => "exactly one operand for 0-D create_mask",
        _ => "an operand for each result vector dimension",
    };
    ensure!(ir, op, given == rank.max(1), "must specify {wanted}");
    Ok(())
}

/// Whether an op stands in a `vector.mask`, where it must stay alone and keep its result.
pub fn is_masked(ir: &Ir, op: Op) -> bool {
    ir.parent_op(op).is_some_and(|parent| ir.has_trait(parent, Trait::Predicates))
}
