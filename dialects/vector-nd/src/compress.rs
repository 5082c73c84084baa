//! Accesses that pack the lanes of a mask side by side in memory.

use xopt_ir::prelude::*;
use xopt_memref::Alignment;
use xopt_vector::support::{Access, BoolLanes, VectorWithDims};

constraint! {
    FixedMask = "fixed-length vector of 1-bit signless integer values",
        |ty| BoolLanes::admits(ty) && !ty.is_scalable();
}

/// Reads the next element into each lane where `mask` is set, and takes the others from `pass_thru`.
#[op(
    name = "vector.expandload",
    format = "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
    verify = verify_load
)]
pub struct ExpandLoad {
    #[reads]
    base: Operand<AnyMemRef>,
    indices: Operands<Index>,
    mask: Operand<FixedMask>,
    pass_thru: Operand<VectorWithDims>,
    alignment: Option<Alignment>,
    result: Output<VectorWithDims>,
}

fn verify_load(op: ExpandLoad, ir: &Ir) -> Result {
    let access = Access::new(op, ir, op.base(ir), op.result(ir), "result");
    access.elements(&op.indices(ir))?;
    access.lanes(op.mask(ir), "mask", "dim")?;
    access.pass_thru(op.pass_thru(ir))
}

/// Writes each lane where `mask` is set to the next element.
#[op(
    name = "vector.compressstore",
    format = "$base `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` type($base) `,` type($mask) `,` type($valueToStore)",
    verify = verify_store
)]
pub struct CompressStore {
    #[writes]
    base: Operand<AnyMemRef>,
    indices: Operands<Index>,
    mask: Operand<FixedMask>,
    #[name = "valueToStore"]
    value: Operand<VectorWithDims>,
    alignment: Option<Alignment>,
}

fn verify_store(op: CompressStore, ir: &Ir) -> Result {
    let access = Access::new(op, ir, op.base(ir), op.value(ir), "valueToStore");
    access.elements(&op.indices(ir))?;
    access.lanes(op.mask(ir), "mask", "dim")
}
