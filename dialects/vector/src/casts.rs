//! Casts that give the same lanes another shape.

use xopt_ir::prelude::*;
use xopt_pass::{Origin, Provenance};

constraint! {
    StaticMemRef = "statically shaped memref of any type values",
        |ty| ty.is_memref() && ty.has_static_shape();
}

/// The same lanes, row by row: `%r = vector.shape_cast %v : vector<2x3xf32> to vector<6xf32>`.
#[op(
    name = "vector.shape_cast",
    traits(Pure),
    format = "$source attr-dict `:` type($source) `to` type($result)",
    verify = verify_shape_cast
)]
pub struct ShapeCast {
    source: Operand<AnyVector>,
    result: Output<AnyVector>,
}

fn verify_shape_cast(op: ShapeCast, ir: &Ir) -> Result {
    let types = [op.source(ir), op.result(ir)].map(|it| ir.ty(it));
    let [from, to] = types.map(Type::element);
    ensure!(ir, op, from == to, "has different source and result element types");
    let [from, to] = types.map(Type::lane_count);
    ensure!(
        ir,
        op,
        from == to,
        "has different number of elements at source ({from}) and result ({to})"
    );
    let [from, to] = types.map(|ty| ty.scalable_dims().iter().filter(|&&it| it).count());
    ensure!(
        ir,
        op,
        from == to,
        "has different number of scalable dims at source ({from}) and result ({to})"
    );
    Ok(())
}

/// A view of the same bytes, with dimensions moved between the memref and its elements:
/// `%v = vector.type_cast %m : memref<2x4xf32> to memref<vector<2x4xf32>>`.
///
/// The rows of a vector are padded to a power of two, and those of a memref are not.
#[op(
    name = "vector.type_cast",
    traits(Pure),
    format = "$memref attr-dict `:` type($memref) `to` type($result)",
    verify = verify_type_cast
)]
pub struct TypeCast {
    memref: Operand<StaticMemRef>,
    result: Output<AnyMemRef>,
}

fn verify_type_cast(op: TypeCast, ir: &Ir) -> Result {
    let from = ir.ty(op.memref(ir));
    let to = ir.ty(op.result(ir));
    let is_packed = from.strides() == Some(xopt_ir::Strides::row_major(from.dims()));
    ensure!(ir, op, is_packed, "expects operand to be a memref with identity layout");
    ensure!(ir, op, to.layout().is_none(), "expects result to be a memref with identity layout");
    ensure!(
        ir,
        op,
        from.memory_space() == to.memory_space(),
        "expects result in same memory space"
    );
    ensure!(
        ir,
        op,
        from.element().lane() == to.element().lane(),
        "expects result and operand with same underlying scalar type: '{to}'"
    );
    let [from_shape, to_shape] = [from, to].map(|ty| [ty.dims(), ty.element().dims()].concat());
    ensure!(
        ir,
        op,
        from_shape == to_shape,
        "expects concatenated result and operand shapes to be equal: '{to}'"
    );
    Ok(())
}

#[interface]
impl Provenance for TypeCast {
    fn origin(&self, ir: &Ir, _: usize) -> Option<Origin> {
        Some(Origin::View(self.memref(ir)))
    }
}
