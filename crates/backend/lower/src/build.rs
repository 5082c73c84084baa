//! Small pieces of code, built at the cursor.

use xopt_arith::{AddI, ExtUI, MulI, Overflow, TruncI, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_scf as scf;
use xopt_vector::{Extract, Insert, Shuffle};

use crate::layout::{lane_bytes, row, storage_type};
use crate::ops::{Load, Offset, Store};

/// Positions in a buffer do not overflow, and saying so lets a back end reason about them.
pub(crate) fn add(ir: &mut Ir, a: Mixed, b: Mixed) -> Mixed {
    match (a, b) {
        (Constant(0), other) | (other, Constant(0)) => other,
        (Constant(a), Constant(b)) => Constant(a.wrapping_add(b)),
        _ => {
            let (a, b) = (index_value(ir, a), index_value(ir, b));
            Mixed::Value(AddI::build(ir, a, b).set_overflow(ir, Overflow::Nsw.into()).result(ir))
        }
    }
}

pub(crate) fn mul(ir: &mut Ir, a: Mixed, b: Mixed) -> Mixed {
    match (a, b) {
        (Constant(0), _) | (_, Constant(0)) => Constant(0),
        (Constant(1), other) | (other, Constant(1)) => other,
        (Constant(a), Constant(b)) => Constant(a.wrapping_mul(b)),
        _ => {
            let (a, b) = (index_value(ir, a), index_value(ir, b));
            Mixed::Value(MulI::build(ir, a, b).set_overflow(ir, Overflow::Nsw.into()).result(ir))
        }
    }
}

/// `start` plus each of `counts` times its stride.
pub(crate) fn position(ir: &mut Ir, start: Mixed, counts: &[Mixed], strides: &[Mixed]) -> Mixed {
    counts.iter().zip(strides).fold(start, |sum, (&count, &stride)| {
        let term = mul(ir, count, stride);
        add(ir, sum, term)
    })
}

/// The strides of a shape whose elements are packed, row after row.
pub(crate) fn packed_strides(ir: &mut Ir, sizes: &[Mixed]) -> Vec<Mixed> {
    let mut strides = vec![Constant(1); sizes.len()];
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = mul(ir, strides[dim], sizes[dim]);
    }
    strides
}

pub(crate) fn offset(
    ir: &mut Ir,
    base: Value,
    count: Mixed,
    stride: usize,
    in_bounds: bool,
) -> Value {
    if count == Constant(0) {
        return base;
    }
    let count = index_value(ir, count);
    Offset::build(ir, base, count, stride as i64).set_in_bounds(ir, in_bounds).result(ir)
}

pub(crate) fn load(ir: &mut Ir, address: Value, ty: Type) -> Value {
    let stored = Load::build(ir, address, alignment(ty), storage_type(ty)).result(ir);
    from_storage(ir, stored, ty)
}

pub(crate) fn store(ir: &mut Ir, value: Value, address: Value) {
    let stored = to_storage(ir, value);
    Store::build(ir, stored, address, alignment(ir.ty(value)));
}

/// What any buffer promises for an access of this type.
pub(crate) fn alignment(ty: Type) -> i64 {
    lane_bytes(ty).min(8) as i64
}

pub(crate) fn to_storage(ir: &mut Ir, value: Value) -> Value {
    let stored = storage_type(ir.ty(value));
    if stored == ir.ty(value) { value } else { ExtUI::build(ir, value, stored).result(ir) }
}

pub(crate) fn from_storage(ir: &mut Ir, stored: Value, ty: Type) -> Value {
    if ir.ty(stored) == ty { stored } else { TruncI::build(ir, stored, ty).result(ir) }
}

/// Reads values that lie one word apart.
pub(crate) fn load_words(ir: &mut Ir, address: Value, types: &[Type]) -> Values {
    let word = |(index, &ty)| {
        let address = offset(ir, address, Constant(index), 8, true);
        load(ir, address, ty)
    };
    (0..).zip(types).map(word).collect()
}

pub(crate) fn store_words(ir: &mut Ir, values: &[Value], address: Value) {
    for (index, &value) in (0..).zip(values) {
        let address = offset(ir, address, Constant(index), 8, true);
        store(ir, value, address);
    }
}

pub(crate) fn poison(ir: &mut Ir, ty: Type) -> Value {
    xopt_ub::Poison::build(ir, ty).result(ir)
}

pub(crate) fn extract(ir: &mut Ir, vector: Value, lane: Mixed) -> Value {
    let (constants, values) = Mixed::split(&[lane]);
    Extract::build(ir, vector, &values, &constants, ir.ty(vector).element()).result(ir)
}

pub(crate) fn insert(ir: &mut Ir, value: Value, vector: Value, lane: Mixed) -> Value {
    let (constants, values) = Mixed::split(&[lane]);
    Insert::build(ir, value, vector, &values, &constants).result(ir)
}

/// The lanes of a flat vector, or else the value itself.
pub(crate) fn split(ir: &mut Ir, value: Value) -> Values {
    if !ir.ty(value).is_vector() {
        return smallvec![value];
    }
    (0..ir.ty(value).lane_count() as i64).map(|lane| extract(ir, value, Constant(lane))).collect()
}

pub(crate) fn gather(ir: &mut Ir, lanes: &[Value]) -> Value {
    let empty = poison(ir, row(lanes.len(), ir.ty(lanes[0])));
    (0..).zip(lanes).fold(empty, |vector, (lane, &value)| insert(ir, value, vector, Constant(lane)))
}

pub(crate) fn shuffle(
    ir: &mut Ir,
    a: Value,
    b: Value,
    mask: impl IntoIterator<Item = i64>,
) -> Value {
    let mask = Vec::from_iter(mask);
    Shuffle::build(ir, a, b, &mask, row(mask.len(), ir.ty(a).element())).result(ir)
}

/// Flat vectors, one after another.
pub(crate) fn concatenate(ir: &mut Ir, mut parts: Values) -> Value {
    while parts.len() > 1 {
        let join = |pair: &[Value]| match *pair {
            [a, b] => shuffle(ir, a, b, 0..(ir.ty(a).lane_count() + ir.ty(b).lane_count()) as i64),
            _ => pair[0],
        };
        parts = parts.chunks(2).map(join).collect();
    }
    parts[0]
}

/// A loop that runs `body` at least once, and again while that returns true.
pub(crate) fn do_while(
    ir: &mut Ir,
    inits: &[Value],
    body: impl FnOnce(&mut Ir, &[Value]) -> (Value, Values),
) -> Values {
    let types = ir.types_of(inits);
    let repeat = scf::While::build(ir, inits, &types);
    let [before, after] = [0, 1].map(|region| ir.append_block(ir.region(repeat, region), &types));
    ir.at(Point::End(before), |ir| {
        let (goes_on, next) = body(ir, &Values::from_slice(ir.args(before)));
        scf::Condition::build(ir, goes_on, &next);
    });
    ir.at(Point::End(after), |ir| scf::Yield::build(ir, &Values::from_slice(ir.args(after))));
    repeat.results(ir)
}
