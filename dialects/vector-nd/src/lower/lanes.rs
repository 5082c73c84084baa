//! Ops that move lanes or bits, as shuffles of flat vectors.

use xopt_arith::{Builder, Constant};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref::CollapseShape;
use xopt_pass::prelude::*;

use xopt_vector::{CombiningKind, Gather, Scatter};

use super::{Lowered, MAX_LANES, require_fixed};
use crate::bitcast::widths;
use crate::build::{extract, flatten, pick, reshape, retype, row, shuffle, signless, size_along};
use crate::rearrange::lane_origins;
use crate::{
    BitCast, CompressStore, Deinterleave, ExpandLoad, ExtractStridedSlice, InsertStridedSlice,
    Interleave, Scan, ToElements, Transpose,
};

pub(super) fn add_rules(conversion: Conversion<'_>) -> Conversion<'_> {
    let moves = [
        Deinterleave::name(),
        ExtractStridedSlice::name(),
        InsertStridedSlice::name(),
        Interleave::name(),
        Transpose::name(),
    ];
    conversion
        .rule_for(&moves, rearrange)
        .rule(|op: ToElements, ir, _| {
            require_fixed(ir, op)?;
            let flat = flatten(ir, op.source(ir));
            let lanes = 0..ir.results(op).len() as i64;
            Ok(Values::from_iter(lanes.map(|lane| extract(ir, flat, Mixed::Constant(lane)))))
        })
        .rule(bitcast)
        .rule(|op: ExpandLoad, ir, _| {
            let steps = set_before(ir, op.mask(ir))?;
            let (base, start) = as_row(ir, op.base(ir), op.indices(ir));
            let others = op.pass_thru(ir);
            Ok(Gather::build(ir, base, &start, steps, op.mask(ir), others, ir.ty(others)))
        })
        .rule(|op: CompressStore, ir, _| {
            let steps = set_before(ir, op.mask(ir))?;
            let (base, start) = as_row(ir, op.base(ir), op.indices(ir));
            Ok(Scatter::build(ir, base, &start, steps, op.mask(ir), op.value(ir), None))
        })
}

/// A place in a memref with no layout, as one in a single row.
fn as_row(ir: &mut Ir, base: Value, indices: Values) -> (Value, Values) {
    let ty = ir.ty(base);
    if indices.len() < 2 || ty.layout().is_some() {
        return (base, indices);
    }
    let mut start = indices[0];
    for (dim, &index) in indices.iter().enumerate().skip(1) {
        let size = size_along(ir, base, dim);
        let b = Builder::new(ir);
        start = b.add(b.mul(start, size), index);
    }
    let length = [ty.element_count().map_or(DYNAMIC, |count| count as i64)];
    let shape = Some(&length[..]);
    let element = ty.element();
    let flat =
        Type::new(TypeKind::MemRef { shape, element, layout: None, space: ty.memory_space() });
    let all = vec![Vec::from_iter(0..indices.len() as i64)];
    (CollapseShape::build(ir, base, all, flat).result(ir), smallvec![start])
}

fn rearrange(op: Op, ir: &mut Ir, _: &mut Converter) -> Lowered<Values> {
    require_fixed(ir, op)?;
    let operands = Values::from_iter(ir.operands(op));
    let flat = Values::from_iter(operands.into_iter().map(|operand| flatten(ir, operand)));
    let first_lanes = ir.ty(flat[0]).lane_count();
    let types = ir.result_types(op);
    let result = |(number, ty): (usize, Type)| {
        let origins = (0..ty.lane_count()).map(lane_origins(ir, op, number));
        let lanes = origins.map(|(operand, lane)| operand * first_lanes + lane);
        let moved = shuffle(ir, [flat[0], flat[flat.len() - 1]], lanes);
        reshape(ir, moved, ty)
    };
    Ok(types.into_iter().enumerate().map(result).collect())
}

/// For each lane of a mask, how many before it are set.
fn set_before(ir: &mut Ir, mask: Value) -> Lowered {
    if ir.ty(mask).rank() != Some(1) {
        return Err("its vector has several dimensions".into());
    }
    let ones = Builder::new(ir).cast(mask, Type::I32, Sign::Unsigned);
    let zero = xopt_arith::constant(ir, Type::vector(&[], Type::I32), 0);
    Ok(Scan::build(ir, CombiningKind::Add, ones, zero, 0, false).dest(ir))
}

/// Cuts the lanes into the widest pieces that both element types are made of, and joins those.
fn bitcast(op: BitCast, ir: &mut Ir, _: &mut Converter) -> Lowered {
    require_fixed(ir, op)?;
    let (from, to) = widths(op, ir).ok_or("its elements are not numbers")?;
    let ty = ir.ty(op.result(ir));
    let (mut piece, mut rest) = (from, to);
    while rest > 0 {
        (piece, rest) = (rest, piece % rest);
    }
    if ty.lane_count() * (to / piece) as usize > MAX_LANES {
        return Err("it has too many pieces".into());
    }
    let flat = flatten(ir, op.source(ir));
    let flat = signless(ir, flat);
    let bits = reinterpret(ir, flat, Type::int(from));
    let pieces = cut(ir, bits, from, piece);
    let joined = join(ir, pieces, piece, to);
    let element = if ty.element().is_int() { Type::int(to) } else { ty.element() };
    let lanes = reinterpret(ir, joined, element);
    let lanes = retype(ir, lanes, row(ty.lane_count(), ty.element()));
    Ok(reshape(ir, lanes, ty))
}

/// The lanes as another type of their width.
fn reinterpret(ir: &mut Ir, flat: Value, element: Type) -> Value {
    let from = ir.ty(flat);
    if from.element().is_float() || element.is_float() {
        return xopt_arith::Bitcast::build(ir, flat, from.with_element(element)).result(ir);
    }
    Builder::new(ir).cast(flat, element, Sign::Unsigned)
}

fn cut(ir: &mut Ir, flat: Value, width: u32, piece: u32) -> Value {
    let ratio = (width / piece) as usize;
    if ratio == 1 {
        return flat;
    }
    let lanes = 0..ir.ty(flat).lane_count() * ratio;
    let repeated = pick(ir, flat, lanes.clone().map(|lane| lane / ratio));
    let shifts = lanes.map(|lane| Int::new(width, (lane % ratio) as i64 * i64::from(piece)).into());
    let shifts = ir.dense_attr(Dense::new(ir.ty(repeated), shifts));
    let shifts = Constant::build(ir, shifts).result(ir);
    let b = Builder::new(ir);
    b.cast(b.shr(repeated, shifts, Sign::Unsigned), Type::int(piece), Sign::Unsigned)
}

fn join(ir: &mut Ir, pieces: Value, piece: u32, width: u32) -> Value {
    let ratio = (width / piece) as usize;
    let count = ir.ty(pieces).lane_count();
    let widened = |ir: &mut Ir, place: usize| {
        let lanes = pick(ir, pieces, (place..count).step_by(ratio));
        Builder::new(ir).cast(lanes, Type::int(width), Sign::Unsigned)
    };
    let mut joined = widened(ir, 0);
    for place in 1..ratio {
        let next = widened(ir, place);
        let b = Builder::new(ir);
        joined = b.or(joined, b.shl(next, place as i64 * i64::from(piece)));
    }
    joined
}
