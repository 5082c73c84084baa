//! `tensor.reshape`.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::create::FromElements;
use crate::elements::Extract;
use crate::sizes::{Dim, is_size_of};
use crate::types::{AnyTensor, producer, resized_splat};

constraint! {
    Shape = "1D tensor of signless integer or index values",
        |ty| ty.is_tensor() && ty.rank() == Some(1) && IntOrIndex::admits(ty.element());
}

/// The same elements, row after row, in the shape that another tensor holds:
/// `%b = tensor.reshape %a(%shape) : (tensor<6xf32>, tensor<2xindex>) -> tensor<?x?xf32>`.
#[op(
    name = "tensor.reshape",
    traits(NoMemoryEffect),
    format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
    verify = verify,
    result_name = |_: Reshape, _, _| Some("reshape".into())
)]
pub struct Reshape {
    source: Operand<AnyTensor>,
    shape: Operand<Shape>,
    result: Output<AnyTensor>,
}

fn verify(op: Reshape, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    ensure!(
        ir,
        op,
        from.element() == to.element(),
        "element types of source and destination tensor types should be the same"
    );
    let Some(rank) = to.rank() else { return Ok(()) };
    let counts = from.element_count().zip(to.element_count());
    ensure!(
        ir,
        op,
        counts.is_none_or(|(a, b)| a == b),
        "source and destination tensor should have the same number of elements"
    );
    let length = ir.ty(op.shape(ir)).dims()[0];
    ensure!(
        ir,
        op,
        length != DYNAMIC,
        "cannot use shape operand with dynamic length to reshape to statically-ranked tensor type"
    );
    ensure!(
        ir,
        op,
        length == rank as i64,
        "length of shape operand differs from the result's tensor rank"
    );
    Ok(())
}

#[fold]
fn needless_reshape(op: Reshape, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    let ty = f.ty(op.result(f));
    if let Some(splat) = resized_splat(f, source, ty) {
        return Some(splat);
    }
    if let Some(earlier) = producer::<Reshape>(f, source) {
        return Some(Update::new().operand(0, earlier.source(f)).into());
    }
    let keeps_sizes = |list: FromElements| {
        f.operands(list)
            .enumerate()
            .all(|(dim, size)| is_size_of(f, Mixed::Value(size), source, dim))
    };
    let is_same = ty.rank()? <= 1
        || ty.has_static_shape()
        || f.defined_by(op.shape(f)).is_some_and(keeps_sizes);
    (f.ty(source) == ty && is_same).then(|| source.into())
}

#[pattern(canonicalize)]
fn size_of_reshape(op: Dim, ir: &mut Ir) -> Option<Rewritten> {
    let shape = producer::<Reshape>(ir, op.source(ir))?.shape(ir);
    let size = Extract::build(ir, shape, &[op.index(ir)]).result(ir);
    let size = xopt_arith::Builder::new(ir).cast(size, Type::INDEX, Sign::Signed);
    Some(ir.replace_op(op, size))
}
