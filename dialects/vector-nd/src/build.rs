//! Small pieces of code, built at the cursor. Each builds nothing where it would change nothing.

use xopt_arith::{AndI, AtomicRmwKind, Select};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, UnrealizedCast};
use xopt_vector::support::subscripted;
use xopt_vector::{Broadcast, CombiningKind, Extract, Insert, ShapeCast, Shuffle};

use crate::Transpose;
use crate::shapes::{Extents, extents, picked, vector_of};
use crate::transfer::Transfer;

/// The same lanes as a vector of another shape, or as a scalar if there is just one.
pub(crate) fn reshape(ir: &mut Ir, value: Value, ty: Type) -> Value {
    let from = ir.ty(value);
    if from == ty {
        value
    } else if !from.is_vector() {
        Broadcast::build(ir, value, ty).result(ir)
    } else if !ty.is_vector() {
        Extract::build(ir, value, &[], &vec![0; from.dims().len()], ty).result(ir)
    } else {
        ShapeCast::build(ir, value, ty).result(ir)
    }
}

pub(crate) fn row(lanes: usize, element: Type) -> Type {
    Type::vector(&[lanes as i64], element)
}

pub(crate) fn flatten(ir: &mut Ir, value: Value) -> Value {
    let ty = ir.ty(value);
    reshape(ir, value, row(ty.lane_count(), ty.element()))
}

/// Some lanes of two flat vectors, numbered on from the first into the second.
pub(crate) fn shuffle(
    ir: &mut Ir,
    [a, b]: [Value; 2],
    lanes: impl IntoIterator<Item = usize>,
) -> Value {
    let lanes = Vec::from_iter(lanes.into_iter().map(|lane| lane as i64));
    if lanes.iter().copied().eq(0..ir.ty(a).lane_count() as i64) {
        return a;
    }
    Shuffle::build(ir, a, b, &lanes).result(ir)
}

/// Some lanes of a flat vector.
pub(crate) fn pick(ir: &mut Ir, flat: Value, lanes: impl IntoIterator<Item = usize>) -> Value {
    shuffle(ir, [flat; 2], lanes)
}

pub(crate) fn broadcast(ir: &mut Ir, value: Value, ty: Type) -> Value {
    if ir.ty(value) == ty { value } else { Broadcast::build(ir, value, ty).result(ir) }
}

/// The vector whose leading dimensions are these of `value`. The others stay last.
pub(crate) fn transpose(ir: &mut Ir, value: Value, order: &[usize]) -> Value {
    if order.is_sorted() {
        return value;
    }
    let all = order.iter().copied().chain(order.len()..ir.ty(value).dims().len());
    Transpose::build(ir, value, &Vec::from_iter(all.map(|dim| dim as i64))).result(ir)
}

/// Gives `value` the shape of a transfer's vector. It has the `dims` of that which do not repeat.
pub(crate) fn spread(ir: &mut Ir, value: Value, dims: &[usize], transfer: &Transfer) -> Value {
    let rank = transfer.axes.len();
    let repeated = (0..rank).filter(|&dim| transfer.axes[dim].is_none());
    let order = Vec::from_iter(repeated.chain(dims.iter().copied()));
    let shape = extents(transfer.vector);
    let shape: Extents =
        picked(&shape, &order).into_iter().chain(shape[rank..].iter().copied()).collect();
    let ty = vector_of(&shape, ir.ty(value).element());
    let full = if shape.is_empty() { reshape(ir, value, ty) } else { broadcast(ir, value, ty) };
    let mut back = vec![0; rank];
    for (place, &dim) in order.iter().enumerate() {
        back[dim] = place;
    }
    transpose(ir, full, &back)
}

/// A row or an element, by its first subscript.
pub(crate) fn extract(ir: &mut Ir, vector: Value, index: Mixed) -> Value {
    let (constants, values) = Mixed::split(&[index]);
    Extract::build(ir, vector, &values, &constants, subscripted(ir.ty(vector), 1)).result(ir)
}

pub(crate) fn insert(ir: &mut Ir, part: Value, vector: Value, index: Mixed) -> Value {
    let (constants, values) = Mixed::split(&[index]);
    Insert::build(ir, part, vector, &values, &constants).result(ir)
}

/// The size of a dimension of a memref or a tensor.
pub(crate) fn size_along(ir: &mut Ir, base: Value, dim: usize) -> Value {
    match ir.ty(base).dims()[dim] {
        DYNAMIC => {
            let dim = xopt_arith::index(ir, dim as i64);
            if ir.ty(base).is_tensor() {
                xopt_tensor::Dim::build(ir, base, dim).result(ir)
            } else {
                xopt_memref::Dim::build(ir, base, dim).result(ir)
            }
        }
        size => xopt_arith::index(ir, size),
    }
}

/// `on` in the lanes of a mask, if there is one, and `off` in the others.
pub(crate) fn select(ir: &mut Ir, mask: Option<Value>, on: Value, off: Value) -> Value {
    mask.map_or(on, |mask| Select::build(ir, mask, on, off).result(ir))
}

/// Whether a mask is set, if it is the same in every lane.
pub(crate) fn uniform(ir: &Ir, mask: Value) -> Option<bool> {
    ir.const_int(mask).map(|bit| bit.is_one())
}

/// The lanes that are set in `mask`, and in `other` if there is one.
pub(crate) fn both(ir: &mut Ir, mask: Value, other: Option<Value>) -> Value {
    match other {
        Some(other) if uniform(ir, other) != Some(true) => AndI::build(ir, mask, other).result(ir),
        _ => mask,
    }
}

/// The same bits as another type. arith takes no `si32` or `ui32`, so those pass through `i32`.
pub(crate) fn retype(ir: &mut Ir, value: Value, ty: Type) -> Value {
    if ir.ty(value) == ty {
        value
    } else {
        UnrealizedCast::build(ir, &[value], &[ty]).into_value(ir)
    }
}

pub(crate) fn signless(ir: &mut Ir, value: Value) -> Value {
    let ty = ir.ty(value);
    match ty.element().int_width() {
        Some(width) if ty.element().is_int() => {
            retype(ir, value, ty.with_element(Type::int(width)))
        }
        _ => value,
    }
}

/// The arithmetic of a kind on the lanes of a type.
pub(crate) fn arithmetic(kind: CombiningKind, ty: Type) -> Result<AtomicRmwKind, String> {
    let element = ty.element();
    kind.operator(element)
        .and_then(AtomicRmwKind::of)
        .ok_or_else(|| format!("'{}' does not combine '{element}'", kind.keyword()))
}

/// `kind` must come from [`arithmetic`].
pub(crate) fn combine(ir: &mut Ir, kind: AtomicRmwKind, lhs: Value, rhs: Value) -> Value {
    let ty = ir.ty(lhs);
    let [lhs, rhs] = [lhs, rhs].map(|value| signless(ir, value));
    let result = kind.combine(ir, lhs, rhs).expect("the kind suits the elements");
    retype(ir, result, ty)
}
