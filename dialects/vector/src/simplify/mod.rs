//! Folds and canonicalization patterns.

mod build;
mod extract;
mod insert;
mod masks;
mod memory;

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};

use crate::types::subscripted;
use crate::{Broadcast, Extract, Insert, POISON_INDEX};

/// The longest chain of inserts that is searched. It also ends the search in a cycle.
const MAX_CHAIN: usize = 1024;

/// Where an extract reads, unless that is poison or its type only resembles what is there.
fn read_at(op: Extract, ir: &Ir) -> Option<MixedList> {
    let fixed = op.static_position(ir);
    let is_plain = subscripted(ir.ty(op.source(ir)), fixed.len()) == ir.ty(op.result(ir));
    (is_plain && !fixed.contains(&POISON_INDEX))
        .then(|| Mixed::join(fixed, &op.dynamic_position(ir)))
}

/// Where an insert writes, unless that is poison or its value does not fit there.
fn written_at(op: Insert, ir: &Ir) -> Option<MixedList> {
    let fixed = op.static_position(ir);
    let is_plain = subscripted(ir.ty(op.dest(ir)), fixed.len()) == ir.ty(op.value(ir));
    (is_plain && !fixed.contains(&POISON_INDEX))
        .then(|| Mixed::join(fixed, &op.dynamic_position(ir)))
}

/// Gives an extract or an insert these leading operands, and this position.
fn moved_to(leading: &[Value], position: &[Mixed]) -> Fold {
    let (fixed, values) = Mixed::split(position);
    let update = Update::new().operands(&[leading, &values].concat());
    update.attr("static_position", I64Array::to_attr(&fixed)).into()
}

/// Moves constant subscripts into the attribute, where the verifier allows them.
fn fix_subscripts(f: &Folder, leading: &[Value], vector: Type, old: &[Mixed]) -> Option<Fold> {
    let fix = |(&subscript, &size): (&Mixed, &i64)| match subscript.resolved(f, POISON_INDEX) {
        Mixed::Constant(index) if index >= size => subscript,
        resolved => resolved,
    };
    let new: MixedList = old.iter().zip(vector.dims()).map(fix).collect();
    (*new != *old).then(|| moved_to(leading, &new))
}

/// The elements, counted row by row, that a constant position covers in a vector of fixed size.
fn covered(vector: Type, position: &[Mixed]) -> Option<std::ops::Range<usize>> {
    let mut start = 0;
    if vector.is_scalable() {
        return None;
    }
    let mut len = vector.element_count()?;
    for (&subscript, &size) in position.iter().zip(vector.dims()) {
        let Mixed::Constant(index) = subscript else { return None };
        len /= size as usize;
        start += index as usize * len;
    }
    Some(start..start + len)
}

/// The scalar that a value is, or is a broadcast of.
pub fn repeated(ir: &Ir, value: Value) -> Option<Value> {
    let source = ir.defined_by::<Broadcast>(value).map_or(value, |it| it.source(ir));
    (!ir.ty(source).is_vector()).then_some(source)
}

/// One element of a constant scalar or vector.
fn element(constant: Attr, index: usize) -> Option<Scalar> {
    constant.as_splat().or_else(|| constant.as_dense()?.get(index))
}

/// The constant of a scalar or vector type that has these elements, if all are known.
fn from_scalars(ir: &Ir, ty: Type, elements: impl Iterator<Item = Option<Scalar>>) -> Option<Fold> {
    let mut elements: Vec<Scalar> = elements.collect::<Option<_>>()?;
    let attr = if ty.is_vector() {
        ir.dense_attr(Dense::new(ty, elements))
    } else {
        Attr::splat(ty, elements.pop()?)
    };
    Some(attr.into())
}

fn poison() -> Option<Fold> {
    Attr::poison().map(Fold::from)
}
