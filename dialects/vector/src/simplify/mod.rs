//! Folds and canonicalization patterns.

mod build;
mod extract;
mod insert;
mod masks;
mod memory;

use xopt_ir::prelude::*;

use crate::types::{dims, subscripted};
use crate::{Broadcast, Extract, Insert, POISON_INDEX};

/// The longest chain of inserts that is searched. It also ends the search in a cycle.
const CHAIN_LIMIT: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subscript {
    Fixed(i64),
    Dynamic(Value),
}

type Position = SmallVec<[Subscript; 4]>;

fn position(fixed: &[i64], dynamic: &[Value]) -> Position {
    let mut values = dynamic.iter().copied();
    let subscript = |&index| match index {
        DYNAMIC => values.next().map(Subscript::Dynamic),
        _ => Some(Subscript::Fixed(index)),
    };
    fixed.iter().filter_map(subscript).collect()
}

/// Where an extract reads, unless that is poison or its type only resembles what is there.
fn read_at(op: Extract, ir: &Ir) -> Option<Position> {
    let fixed = op.static_position(ir);
    let is_plain = subscripted(ir.ty(op.source(ir)), fixed.len()) == ir.ty(op.result(ir));
    (is_plain && !fixed.contains(&POISON_INDEX)).then(|| position(fixed, &op.dynamic_position(ir)))
}

/// Where an insert writes, unless that is poison or its value does not fit there.
fn written_at(op: Insert, ir: &Ir) -> Option<Position> {
    let fixed = op.static_position(ir);
    let is_plain = subscripted(ir.ty(op.dest(ir)), fixed.len()) == ir.ty(op.value(ir));
    (is_plain && !fixed.contains(&POISON_INDEX)).then(|| position(fixed, &op.dynamic_position(ir)))
}

/// Gives an extract or an insert these leading operands, and this position.
fn moved_to(leading: &[Value], position: &[Subscript]) -> Fold {
    let mut operands = Values::from(leading);
    let index = |subscript: &Subscript| match *subscript {
        Subscript::Fixed(index) => index,
        Subscript::Dynamic(value) => {
            operands.push(value);
            DYNAMIC
        }
    };
    let fixed: SmallVec<[i64; 4]> = position.iter().map(index).collect();
    Update::new().operands(&operands).attr("static_position", I64Array::to_attr(&fixed)).into()
}

/// Moves constant subscripts into the attribute, where the verifier allows them.
fn fix_subscripts(f: &Folder, leading: &[Value], vector: Type, old: &[Subscript]) -> Option<Fold> {
    let fix = |(&subscript, &size): (&Subscript, &i64)| match subscript {
        Subscript::Dynamic(value) => Ir::const_i64(f, value)
            .filter(|index| (POISON_INDEX..size).contains(index))
            .map_or(subscript, Subscript::Fixed),
        Subscript::Fixed(_) => subscript,
    };
    let new: Position = old.iter().zip(dims(vector)).map(fix).collect();
    (*new != *old).then(|| moved_to(leading, &new))
}

/// The elements, counted row by row, that a constant position covers in a vector of fixed size.
fn covered(vector: Type, position: &[Subscript]) -> Option<std::ops::Range<usize>> {
    let mut start = 0;
    let mut len = vector.element_count().filter(|_| !vector.is_scalable())?;
    for (&subscript, &size) in position.iter().zip(dims(vector)) {
        let Subscript::Fixed(index) = subscript else { return None };
        len /= size as usize;
        start += index as usize * len;
    }
    Some(start..start + len)
}

/// The scalar that a value is, or is a broadcast of.
fn repeated(ir: &Ir, value: Value) -> Option<Value> {
    let source = ir.defined_by::<Broadcast>(value).map_or(value, |it| it.source(ir));
    (!ir.ty(source).is_vector()).then_some(source)
}

/// One element of a constant scalar or vector.
fn element(constant: Attr, index: usize) -> Option<Scalar> {
    constant.as_splat().or_else(|| constant.as_dense()?.get(index))
}

/// The constant of a scalar or vector type that has these elements, if all are known.
fn from_scalars(ty: Type, elements: impl Iterator<Item = Option<Scalar>>) -> Option<Fold> {
    let mut elements: Vec<Scalar> = elements.collect::<Option<_>>()?;
    let attr = if ty.is_vector() {
        Dense::new(ty, elements).into()
    } else {
        Attr::splat(ty, elements.pop()?)
    };
    Some(attr.into())
}

fn poison() -> Option<Fold> {
    Attr::poison().map(Fold::from)
}
