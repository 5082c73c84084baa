//! Reading and replacing one element.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Indices, Mixed, Speculation};
use xopt_shapes::Slice;

use crate::cast::Cast;
use crate::create::{FromElements, Generate, Splat, yielded};
use crate::interfaces::{DestinationStyle, Part, Subset};
use crate::types::{RankedTensor, producer};

/// One element: `%x = tensor.extract %t[%i, %j] : tensor<4x4xf32>`.
#[op(
    name = "tensor.extract",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "$tensor `[` $indices `]` attr-dict `:` type($tensor)",
    verify = |op: Extract, ir| verify_indices(ir, op.into(), op.tensor(ir), &op.indices(ir), " for extract_element"),
    result_name = |_: Extract, _, _| Some("extracted".into())
)]
pub struct Extract {
    tensor: Operand<RankedTensor>,
    indices: Operands<Index>,
    #[ty(Type::element(tensor), "result type matches element type of tensor")]
    result: Output<AnyType>,
}

/// A tensor with one element replaced: `%u = tensor.insert %x into %t[%i] : tensor<4xf32>`.
#[op(
    name = "tensor.insert",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)",
    verify = |op: Insert, ir| verify_indices(ir, op.into(), op.tensor(ir), &op.indices(ir), ""),
    result_name = |_: Insert, _, _| Some("inserted".into())
)]
pub struct Insert {
    #[ty(Type::element(tensor), "scalar type matches element type of dest")]
    scalar: Operand<AnyType>,
    #[name = "dest"]
    tensor: Operand<RankedTensor>,
    indices: Operands<Index>,
    #[ty(tensor, "result type matches type of dest")]
    result: Output<RankedTensor>,
}

fn verify_indices(ir: &Ir, op: Op, tensor: Value, indices: &[Value], suffix: &str) -> Result {
    ensure!(
        ir,
        op,
        ir.ty(tensor).rank() == Some(indices.len()),
        "incorrect number of indices{suffix}"
    );
    Ok(())
}

/// The row-major position of subscripts that are constants, and within a static shape.
fn constant_position(ir: &Ir, tensor: Value, indices: &[Value]) -> Option<usize> {
    let indices: Indices = indices.iter().map(|&it| ir.const_i64(it)).collect::<Option<_>>()?;
    let step = |position: i64, (&index, &size): (&i64, &i64)| {
        if (0..size).contains(&index) {
            position.checked_mul(size)?.checked_add(index)
        } else {
            None
        }
    };
    indices.iter().zip(ir.ty(tensor).dims()).try_fold(0, step)?.try_into().ok()
}

#[interface(ops(Extract, Insert))]
impl Speculation for _ {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        constant_position(ir, self.tensor(ir), &self.indices(ir)).is_some()
    }
}

#[interface]
impl DestinationStyle for Insert {
    fn inits(&self, _: &Ir) -> Range<usize> {
        1..2
    }
}

#[interface(ops(Extract, Insert))]
impl Subset for _ {
    fn part(&self, ir: &Ir) -> Option<Part> {
        let offsets =
            Vec::from_iter(self.indices(ir).iter().map(|&it| Mixed::from(it).resolved(ir, 0)));
        let slice = Slice::new(&offsets, &vec![1.into(); offsets.len()]);
        let inserts = ir.is::<Insert>(*self);
        Some(Part { whole: inserts.into(), inserted: inserts.then_some(0), slice, order: None })
    }
}

#[fold]
fn known_element(op: Extract, f: &Folder) -> Option<Fold> {
    let tensor = op.tensor(f);
    let indices = op.indices(f);
    let position = || constant_position(f, tensor, &indices);
    if let Some(constant) = f.constant(tensor) {
        // A resource may be swapped for another after this is compiled.
        let is_resource = matches!(constant.kind(), AttrKind::DenseResource { .. });
        let dense = if is_resource { None } else { f.elements(constant) }?;
        let element = dense.splat().or_else(|| dense.get(position()?))?;
        return Some(Attr::splat(f.ty(op.result(f)), element).into());
    }
    if let Some(list) = f.defined_by::<FromElements>(tensor) {
        return Some(f.operand(list, position()?).into());
    }
    if let Some(splat) = f.defined_by::<Splat>(tensor) {
        return Some(splat.input(f).into());
    }
    if let Some(insert) = f.defined_by::<Insert>(tensor) {
        return (insert.indices(f) == indices).then(|| insert.scalar(f).into());
    }
    let source = producer::<Cast>(f, tensor)?.source(f);
    (f.ty(source).rank() == Some(indices.len())).then(|| Update::new().operand(0, source).into())
}

#[fold]
fn insert_into_equal_splat(op: Insert, f: &Folder) -> Option<Fold> {
    let tensor = f.constant(op.tensor(f))?;
    let is_same =
        Attr::splat(tensor.ty()?.element(), tensor.as_splat()?) == f.constant(op.scalar(f))?;
    is_same.then(|| tensor.into())
}

/// An element of a generated tensor is what the body gives there.
#[pattern(canonicalize)]
fn element_of_generate(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let generate = producer::<Generate>(ir, op.tensor(ir))?;
    let body = generate.body(ir);
    let element = yielded(ir, body)?;
    if !ir.has_no_effects(generate) || ir.encloses(generate, op) {
        return None;
    }
    let mut mapping = Mapping::new();
    ir.args(body)
        .iter()
        .zip(op.indices(ir))
        .for_each(|(&arg, index)| mapping.map_value(arg, index));
    for inner in Vec::from_iter(ir.ops(body).filter(|&it| ir.next_op(it).is_some())) {
        ir.clone_op(inner, &mut mapping);
    }
    Some(ir.replace_op(op, mapping.value(element)))
}

/// An element of a cast of indices is the cast of an element.
#[pattern(canonicalize)]
fn element_of_index_cast(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let source = ir.operand(producer::<xopt_arith::IndexCast>(ir, op.tensor(ir))?, 0);
    let element = Extract::build(ir, source, &op.indices(ir));
    let cast = xopt_arith::IndexCast::build(ir, element, ir.ty(op.result(ir)));
    Some(ir.replace_op(op, cast))
}
