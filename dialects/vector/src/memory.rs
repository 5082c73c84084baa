//! Loads and stores of vectors.

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects};
use xopt_memref::Alignment;

use crate::types::{BoolLanes, IntVector, RankedTensor, TensorOrMemRef, VectorWithDims};

/// Reads a vector: `%v = vector.load %m[%i] : memref<?xf32>, vector<4xf32>`.
#[op(
    name = "vector.load",
    format = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)",
    verify = |op: Load, ir| {
        let too_low = "destination memref has lower rank than the result vector";
        Access::new(op, ir, op.base(ir), op.result(ir), "result").whole(&op.indices(ir), too_low)
    }
)]
pub struct Load {
    #[reads]
    base: Operand<AnyMemRef>,
    indices: Operands<Index>,
    #[default(false)]
    nontemporal: Option<bool>,
    alignment: Option<Alignment>,
    result: Output<AnyVector>,
}

/// Writes a vector: `vector.store %v, %m[%i] : memref<?xf32>, vector<4xf32>`.
#[op(
    name = "vector.store",
    format = "$valueToStore `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($valueToStore)",
    verify = |op: Store, ir| {
        let too_low = "source memref has lower rank than the vector to store";
        Access::new(op, ir, op.base(ir), op.value(ir), "valueToStore").whole(&op.indices(ir), too_low)
    }
)]
pub struct Store {
    #[name = "valueToStore"]
    value: Operand<AnyVector>,
    #[writes]
    base: Operand<AnyMemRef>,
    indices: Operands<Index>,
    #[default(false)]
    nontemporal: Option<bool>,
    alignment: Option<Alignment>,
}

/// Reads the lanes where `mask` is set, and takes the others from `pass_thru`.
#[op(
    name = "vector.maskedload",
    format = "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
    verify = verify_masked_load
)]
pub struct MaskedLoad {
    #[reads]
    base: Operand<AnyMemRef>,
    indices: Operands<Index>,
    mask: Operand<BoolLanes>,
    pass_thru: Operand<VectorWithDims>,
    alignment: Option<Alignment>,
    result: Output<VectorWithDims>,
}

fn verify_masked_load(op: MaskedLoad, ir: &Ir) -> Result {
    let access = Access::new(op, ir, op.base(ir), op.result(ir), "result");
    access.elements(&op.indices(ir))?;
    access.lanes(op.mask(ir), "mask", "shape")?;
    access.pass_thru(op.pass_thru(ir))
}

/// Writes the lanes where `mask` is set.
#[op(
    name = "vector.maskedstore",
    format = "$base `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` type($base) `,` type($mask) `,` type($valueToStore)",
    verify = verify_masked_store
)]
pub struct MaskedStore {
    #[writes]
    base: Operand<AnyMemRef>,
    indices: Operands<Index>,
    mask: Operand<BoolLanes>,
    #[name = "valueToStore"]
    value: Operand<VectorWithDims>,
    alignment: Option<Alignment>,
}

fn verify_masked_store(op: MaskedStore, ir: &Ir) -> Result {
    let access = Access::new(op, ir, op.base(ir), op.value(ir), "valueToStore");
    access.elements(&op.indices(ir))?;
    access.lanes(op.mask(ir), "mask", "shape")
}

/// Reads each lane where `mask` is set from `indices` elements past `offsets`, and takes the
/// others from `pass_thru`.
#[op(
    name = "vector.gather",
    format = "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
    verify = verify_gather
)]
pub struct Gather {
    base: Operand<TensorOrMemRef>,
    offsets: Operands<Index>,
    indices: Operand<IntVector>,
    mask: Operand<BoolLanes>,
    pass_thru: Operand<VectorWithDims>,
    alignment: Option<Alignment>,
    result: Output<VectorWithDims>,
}

fn verify_gather(op: Gather, ir: &Ir) -> Result {
    let access = Access::new(op, ir, op.base(ir), op.result(ir), "result");
    access.elements(&op.offsets(ir))?;
    access.lanes(op.indices(ir), "indices", "dim")?;
    access.lanes(op.mask(ir), "mask", "dim")?;
    access.pass_thru(op.pass_thru(ir))
}

/// Writes each lane where `mask` is set to `indices` elements past `offsets`. On a tensor, it gives
/// the new tensor.
#[op(
    name = "vector.scatter",
    format = "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $valueToStore attr-dict `:` type($base) `,` type($indices) `,` type($mask) `,` type($valueToStore) (`->` type($result)^)?",
    verify = verify_scatter
)]
pub struct Scatter {
    base: Operand<TensorOrMemRef>,
    offsets: Operands<Index>,
    indices: Operand<IntVector>,
    mask: Operand<BoolLanes>,
    #[name = "valueToStore"]
    value: Operand<VectorWithDims>,
    alignment: Option<Alignment>,
    result: Option<Output<RankedTensor>>,
}

fn verify_scatter(op: Scatter, ir: &Ir) -> Result {
    let access = Access::new(op, ir, op.base(ir), op.value(ir), "valueToStore");
    access.elements(&op.offsets(ir))?;
    access.lanes(op.indices(ir), "indices", "dim")?;
    access.lanes(op.mask(ir), "mask", "dim")
}

#[interface(ops(Gather, Scatter))]
impl MemoryEffects for _ {
    fn effects(&self, ir: &Ir) -> Effects {
        let base = self.base(ir);
        if ir.ty(base).is_tensor() {
            return Effects::new();
        }
        let kind = if ir.is::<Gather>(*self) { EffectKind::Read } else { EffectKind::Write };
        smallvec![Effect::on(kind, base)]
    }
}

/// Whether the last dimension of a memref is known to have no gaps.
pub fn has_unit_stride(memref: Type) -> bool {
    memref.strides().is_some_and(|layout| layout.strides.last().is_none_or(|&step| step == 1))
}

/// Whether a plain load or store can move this vector.
pub fn is_contiguous(ir: &Ir, base: Value, vector: Value) -> bool {
    let base = ir.ty(base);
    base.is_memref() && base.rank() >= ir.ty(vector).rank() && has_unit_stride(base)
}

/// The rules that loads and stores share.
#[derive(Debug)]
pub struct Access<'a> {
    op: Op,
    ir: &'a Ir,
    base: Type,
    vector: Type,
    /// What messages call the vector.
    role: &'static str,
}

impl<'a> Access<'a> {
    /// Those of an op that moves `vector` to or from `base`.
    pub fn new(
        op: impl Into<Op>,
        ir: &'a Ir,
        base: Value,
        vector: Value,
        role: &'static str,
    ) -> Self {
        Access { op: op.into(), ir, base: ir.ty(base), vector: ir.ty(vector), role }
    }

    fn whole(&self, indices: &[Value], rank_too_low: &str) -> Result {
        let &Access { op, ir, base, vector, role } = self;
        let is_single = !vector.is_scalable() && vector.element_count() == Some(1);
        let has_no_gaps = is_single || has_unit_stride(base);
        ensure!(ir, op, has_no_gaps, "most minor memref dim must have unit stride");
        ensure!(ir, op, base.rank() >= vector.rank(), "{rank_too_low}");
        let element = base.element();
        if element.is_vector() {
            ensure!(ir, op, element == vector, "base memref and {role} vector types should match");
        } else {
            let noun = if role == "result" { "types" } else { "type" };
            let agree = element == vector.element();
            ensure!(ir, op, agree, "base and {role} element {noun} should match");
        }
        self.subscripts(indices)
    }

    /// The base has the vector's elements, and a dimension for each subscript.
    pub fn elements(&self, indices: &[Value]) -> Result {
        let &Access { op, ir, base, vector, role } = self;
        let is_ranked = base.rank().is_some();
        ensure!(ir, op, is_ranked, "requires base to be a memref or ranked tensor type");
        let agree = base.element() == vector.element();
        ensure!(ir, op, agree, "base and {role} element type should match");
        self.subscripts(indices)
    }

    fn subscripts(&self, indices: &[Value]) -> Result {
        let rank = self.base.dims().len();
        ensure!(self.ir, self.op, indices.len() == rank, "requires {rank} indices");
        Ok(())
    }

    /// Another operand has the vector's shape.
    pub fn lanes(&self, other: Value, name: &str, noun: &str) -> Result {
        let &Access { op, ir, vector, role, .. } = self;
        let agree = ir.ty(other).dims() == vector.dims();
        ensure!(ir, op, agree, "expected {role} {noun} to match {name} {noun}");
        Ok(())
    }

    /// Another operand has the vector's type.
    pub fn pass_thru(&self, value: Value) -> Result {
        let agree = self.ir.ty(value) == self.vector;
        ensure!(self.ir, self.op, agree, "expected pass_thru of same type as result type");
        Ok(())
    }
}
