//! Small pieces of code, built at the cursor.

use xopt_arith::{Builder, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, Gep, GepFlag};
use xopt_scf as scf;
use xopt_vector::{Extract, Insert, Shuffle};

use crate::layout::{lane_bytes, row, storage_type};
use crate::services::Service;
use crate::words::{to_word, word};

/// Positions in a buffer do not overflow, and saying so lets a back end reason about them.
pub(crate) fn add(ir: &mut Ir, a: Mixed, b: Mixed) -> Mixed {
    Builder::with_flags(ir, ArithFlags::NSW).sum(a, b)
}

pub(crate) fn mul(ir: &mut Ir, a: Mixed, b: Mixed) -> Mixed {
    Builder::with_flags(ir, ArithFlags::NSW).product(a, b)
}

/// `start` plus each of `counts` times its stride.
pub(crate) fn position(ir: &mut Ir, start: Mixed, counts: &[Mixed], strides: &[Mixed]) -> Mixed {
    let b = Builder::with_flags(ir, ArithFlags::NSW);
    counts.iter().zip(strides).fold(start, |sum, (&count, &by)| b.sum(sum, b.product(count, by)))
}

/// The address of a new buffer on the stack.
pub(crate) fn stack_buffer(ir: &mut Ir, bytes: usize, alignment: i64) -> Value {
    let args = [bytes as i64, alignment].map(|it| word(ir, it));
    let handle = Service::StackAllocate.value(ir, &args);
    Service::Start.value(ir, &[handle])
}

/// The address of a field of a structure.
pub(crate) fn field(ir: &mut Ir, base: Value, bytes: i64) -> Value {
    offset(ir, base, Constant(bytes), 1, true)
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
    let count = Mixed::Value(to_word(ir, count));
    let address = Gep::build(ir, base, llvm::array(stride, Type::I8), &[count]);
    if in_bounds {
        address.set_flags(ir, GepFlag::Inbounds.into());
    }
    address.result(ir)
}

pub(crate) fn load(ir: &mut Ir, address: Value, ty: Type) -> Value {
    let stored = llvm::Load::build(ir, address, storage_type(ty));
    let stored = stored.set_alignment(ir, Some(alignment(ty))).result(ir);
    from_storage(ir, stored, ty)
}

pub(crate) fn store(ir: &mut Ir, value: Value, address: Value) {
    let stored = to_storage(ir, value);
    let alignment = alignment(ir.ty(value));
    llvm::Store::build(ir, stored, address).set_alignment(ir, Some(alignment));
}

/// What any buffer promises for an access of this type.
pub(crate) fn alignment(ty: Type) -> i64 {
    lane_bytes(ty).min(8) as i64
}

pub(crate) fn to_storage(ir: &mut Ir, value: Value) -> Value {
    let stored = storage_type(ir.ty(value));
    from_storage(ir, value, stored)
}

pub(crate) fn from_storage(ir: &mut Ir, stored: Value, ty: Type) -> Value {
    let from = ir.ty(stored);
    if from == ty {
        return stored;
    }
    if from.signature().or(ty.signature()).is_some() {
        return xopt_ir::UnrealizedCast::build(ir, &[stored], &[ty]).into_value(ir);
    }
    let bits = |ty: Type| ty.lane().float_format().map_or(ty.lane(), |it| Type::int(it.width()));
    let b = Builder::new(ir);
    let value = if from.lane().is_float() { b.bitcast(stored, bits(from)) } else { stored };
    let value = b.cast(value, bits(ty), Sign::Unsigned);
    if ty.lane().is_float() { b.bitcast(value, ty.lane()) } else { value }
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
    Shuffle::build(ir, a, b, &mask).result(ir)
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
    ir.build_block(ir.region(repeat, 0), &types, |ir, args| {
        let (goes_on, next) = body(ir, args);
        scf::Condition::build(ir, goes_on, &next);
    });
    ir.build_block(ir.region(repeat, 1), &types, scf::Yield::build);
    repeat.results(ir)
}

pub(crate) fn mixed(indices: &[Value]) -> Vec<Mixed> {
    indices.iter().copied().map(Mixed::Value).collect()
}
