//! Type constraints, and helpers on vector types.

use xopt_ir::prelude::*;

constraint! {
    pub(crate) FixedVector = "fixed-length vector of any type values",
        |ty| ty.is_vector() && !ty.is_scalable();
    pub VectorWithDims = "vector of any type values", |ty| has_dims(ty);
    pub(crate) FloatVector = "vector of floating-point values",
        |ty| ty.is_vector() && ty.element().is_float();
    pub(crate) BoolVector = "vector of 1-bit signless integer values",
        |ty| ty.is_vector() && ty.element() == Type::I1;
    pub BoolLanes = "vector of 1-bit signless integer values",
        |ty| has_dims(ty) && ty.element() == Type::I1;
    pub(crate) IntVector = "vector of integer or index values",
        |ty| has_dims(ty) && ty.element().int_width().is_some();
    pub(crate) IndexRow = "vector of index values of ranks 1",
        |ty| ty.is_vector() && ty.rank() == Some(1) && ty.element() == Type::INDEX;
    pub(crate) TensorOrMemRef = "Tensor or MemRef of any type values",
        |ty| ty.is_tensor() || AnyMemRef::admits(ty);
    pub RankedTensor = "ranked tensor of any type values",
        |ty| ty.is_tensor() && ty.rank().is_some();
    pub(crate) Printable = "vector, integer, index or floating-point",
        |ty| ty.is_vector() || ty.width().is_some();
}

fn has_dims(ty: Type) -> bool {
    ty.is_vector() && !ty.dims().is_empty()
}

/// What is left of a vector after `depth` subscripts: a smaller vector, or an element.
pub fn subscripted(vector: Type, depth: usize) -> Type {
    let element = vector.element();
    match vector.dims().get(depth..) {
        Some(shape) if !shape.is_empty() => {
            let scalable = &vector.scalable_dims()[depth..];
            Type::new(TypeKind::Vector { shape, scalable, element })
        }
        _ => element,
    }
}

/// Holds an operand, which messages call `what`, to the element type of the first result.
pub fn verify_same_element(op: impl Into<Op>, ir: &Ir, operand: Value, what: &str) -> Result {
    let op = op.into();
    let agree = ir.ty(operand).element() == ir.ty(ir.result(op, 0)).element();
    ensure!(ir, op, agree, "failed to verify that {what} and result have same element type");
    Ok(())
}

/// The bits in a number, as the data layout around `op` has them.
pub fn element_bits(ir: &Ir, op: impl Into<Op>, ty: Type) -> Option<u32> {
    if ty == Type::INDEX { Some(ir.index_width(op)) } else { ty.width() }
}
