//! Ops that move and combine the lanes of vectors.

use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, Mixed, Mixed::Constant, points};
use xopt_llvm_dialect::{self as llvm, intrinsics as intr};
use xopt_pass::Conversion;
use xopt_vector::{self as vector, POISON_INDEX};

use crate::arithmetic::check_floats;
use crate::builder::{Builder, rule};
use crate::rows::rows_of;

pub(super) fn rules(conversion: Conversion, reassociates: bool) -> Conversion {
    conversion
        .rule(rule(broadcast))
        .rule(rule(extract))
        .rule(rule(insert))
        .rule(rule(from_elements))
        .rule(rule(shuffle))
        .rule(rule(reshape))
        .rule(rule(|_: vector::Fma, b| {
            check_floats(b)?;
            Ok(b.by_row(|b, operands, ty| b.apply(Operator::Fma, operands, ty)))
        }))
        .rule(rule(move |op: vector::Reduction, b| reduce(op, reassociates, b)))
        .rule(rule(|_: vector::Step, b| Ok(step(b.result_type(), b))))
        .rule(rule(|op: vector::CreateMask, b| {
            let bounds = b.lowered_indices(&op.bounds(b));
            Ok(mask(&bounds, b))
        }))
        .rule(rule(|op: vector::ConstantMask, b| {
            // A scalable dimension is all set or all clear.
            let ty = b.ty(op.result(b));
            let mut bounds = Vec::from_iter(op.bounds(b).iter().copied().map(Constant));
            if ty.is_scalable()
                && let Some(last) = bounds.last_mut()
                && *last != Constant(0)
            {
                *last = Constant(i32::MAX.into());
            }
            Ok(mask(&bounds, b))
        }))
}

fn broadcast(op: vector::Broadcast, b: &mut Builder) -> Result<Value, String> {
    let ty = b.result_type();
    let row_type = rows_of(ty).1;
    let is_number = !b.ty(op.source(b)).is_vector();
    let source = b.lowered(op.source(b));
    if is_number {
        let row = b.splat(source, row_type);
        return Ok(b.of_rows(ty, |_, _, _| row));
    }
    let sizes = rows_of(b.ty(source)).0;
    Ok(b.of_rows(ty, |b, position, _| {
        let inner = &position[position.len() - sizes.len()..];
        let from = Vec::from_iter(inner.iter().zip(&sizes).map(|(index, size)| index % size));
        let row = b.extract(source, &from);
        if b.ty(row) == row_type {
            return row;
        }
        let only = b.lane(row, Constant(0));
        b.splat(only, row_type)
    }))
}

/// A position in a vector: of a row or of rows, and perhaps then of a lane.
struct Place {
    rows: Vec<i64>,
    lane: Option<Mixed>,
}

impl Place {
    /// Gives nothing for a position that stands for poison.
    fn new(
        vector: Value,
        part: Value,
        position: &[Mixed],
        b: &mut Builder,
    ) -> Result<Option<Place>, String> {
        if position.contains(&Constant(POISON_INDEX)) {
            return Ok(None);
        }
        let mut position = position.to_vec();
        let mut lane = None;
        if !b.ty(part).is_vector() {
            lane = Some(b.lowered_mixed(&[position.pop().unwrap_or(Constant(0))])[0]);
        } else if position.len() == b.ty(vector).dims().len() && !position.is_empty() {
            return Err("it takes a lane for a vector".into());
        }
        let constant = |index: Mixed| match index {
            Constant(index) => Ok(index),
            Mixed::Value(_) => Err("LLVM cannot choose a row at run time".to_owned()),
        };
        Ok(Some(Place {
            rows: position.into_iter().map(constant).collect::<Result<_, _>>()?,
            lane,
        }))
    }
}

fn extract(op: vector::Extract, b: &mut Builder) -> Result<Value, String> {
    let position = Mixed::join(op.static_position(b), &op.dynamic_position(b));
    let Some(place) = Place::new(op.source(b), op.result(b), &position, b)? else {
        return Ok(b.emit::<llvm::Poison>(&[], b.result_type()));
    };
    let source = b.lowered(op.source(b));
    let part = b.extract(source, &place.rows);
    Ok(place.lane.map_or(part, |lane| b.lane(part, lane)))
}

fn insert(op: vector::Insert, b: &mut Builder) -> Result<Value, String> {
    let position = Mixed::join(op.static_position(b), &op.dynamic_position(b));
    let Some(place) = Place::new(op.dest(b), op.value(b), &position, b)? else {
        return Ok(b.emit::<llvm::Poison>(&[], b.result_type()));
    };
    let dest = b.lowered(op.dest(b));
    let mut part = b.lowered(op.value(b));
    if let Some(lane) = place.lane {
        let row = b.extract(dest, &place.rows);
        part = b.set_lane(row, lane, part);
    }
    Ok(b.insert(dest, &place.rows, part))
}

fn from_elements(_: vector::FromElements, b: &mut Builder) -> Result<Value, String> {
    let mut elements = b.lowered_operands().into_iter();
    let mut next = move || elements.next().expect("there is an operand for each lane");
    Ok(b.of_rows(b.result_type(), |b, _, ty| b.of_lanes(ty, |_, _| next())))
}

fn shuffle(op: vector::Shuffle, b: &mut Builder) -> Result<Value, String> {
    let ty = b.result_type();
    let mask = op.mask(b);
    let first = b.lowered(op.v1(b));
    let second = b.lowered(op.v2(b));
    if ty.is_vector() && b.ty(first) == b.ty(second) {
        return Ok(b.shuffle(first, second, mask, ty));
    }
    let length = b.ty(op.v1(b)).dims()[0];
    let mut result = b.emit::<llvm::Poison>(&[], ty);
    for (to, &index) in (0..).zip(mask).filter(|it| *it.1 != POISON_INDEX) {
        let (source, from) = if index < length { (first, index) } else { (second, index - length) };
        result = if ty.is_vector() {
            let lane = b.lane(source, Constant(from));
            b.set_lane(result, Constant(to), lane)
        } else {
            let rows = b.extract(source, &[from]);
            b.insert(result, &[to], rows)
        };
    }
    Ok(result)
}

fn reshape(op: vector::ShapeCast, b: &mut Builder) -> Result<Value, String> {
    let ty = b.result_type();
    let source = b.lowered(op.source(b));
    if b.ty(source) == ty {
        return Ok(source);
    }
    let (sizes, row_type) = rows_of(b.ty(source));
    if row_type.is_scalable() && row_type != rows_of(ty).1 {
        return Err("its lanes cannot be listed".into());
    }
    let rows = Vec::from_iter(points(&sizes).map(|position| b.extract(source, &position)));
    let length = row_type.dims()[0];
    let mut taken = 0;
    Ok(b.of_rows(ty, |b, _, ty| {
        let lanes = taken..taken + ty.dims()[0];
        taken = lanes.end;
        let [first, last] = [lanes.start, lanes.end - 1].map(|lane| (lane / length) as usize);
        if ty == row_type {
            rows[first]
        } else if last - first <= 1 {
            let mask = Vec::from_iter(lanes.map(|lane| lane - first as i64 * length));
            b.shuffle(rows[first], rows[last], &mask, ty)
        } else {
            b.of_lanes(ty, |b, lane| {
                let from = lanes.start + lane;
                b.lane(rows[(from / length) as usize], Constant(from % length))
            })
        }
    }))
}

fn reduce(op: vector::Reduction, reassociates: bool, b: &mut Builder) -> Result<Value, String> {
    use Operator::*;
    check_floats(b)?;
    let ty = b.result_type();
    let operator = op.kind(b).operator(ty).ok_or("its kind does not suit its elements")?;
    let name = match operator {
        Add => intr::VectorReduceAdd::name(),
        Mul => intr::VectorReduceMul::name(),
        And => intr::VectorReduceAnd::name(),
        Or => intr::VectorReduceOr::name(),
        Xor => intr::VectorReduceXor::name(),
        Min(Sign::Signed) => intr::VectorReduceSmin::name(),
        Max(Sign::Signed) => intr::VectorReduceSmax::name(),
        Min(Sign::Unsigned) => intr::VectorReduceUmin::name(),
        Max(Sign::Unsigned) => intr::VectorReduceUmax::name(),
        FAdd => intr::VectorReduceFadd::name(),
        FMul => intr::VectorReduceFmul::name(),
        MinNum => intr::VectorReduceFmin::name(),
        MaxNum => intr::VectorReduceFmax::name(),
        Minimum => intr::VectorReduceFminimum::name(),
        Maximum => intr::VectorReduceFmaximum::name(),
        _ => return Err("LLVM has no such reduction".into()),
    };
    let operands = b.lowered_operands();
    let start = operands.get(1).copied();
    if !matches!(operator, FAdd | FMul) {
        let total = b.emit_with(name, &operands[..1], ty, &[]);
        b.flagged(total);
        return Ok(start.map_or(total, |start| b.apply_flagged(operator, &[start, total], ty)));
    }
    let start = start.unwrap_or_else(|| b.float(ty, if operator == FAdd { -0.0 } else { 1.0 }));
    let total = b.emit_with(name, &[start, operands[0]], ty, &[]);
    let mut flags = b.arith_flags(op);
    flags.set(ArithFlags::REASSOC, reassociates || flags.contains(ArithFlags::REASSOC));
    if let Some(new) = b.defining_op(total) {
        b.set_arith_flags(new, flags);
    }
    Ok(total)
}

/// A row that has the number of each lane in it.
fn step(ty: Type, b: &mut Builder) -> Value {
    if ty.is_scalable() {
        return b.emit::<intr::StepVector>(&[], ty);
    }
    let width = ty.element().width().unwrap_or(0);
    let numbers =
        b.dense_attr(Dense::new(ty, (0..ty.dims()[0]).map(|lane| Int::new(width, lane).into())));
    llvm::Constant::build(b, numbers, ty).result(b)
}

/// The mask that is set below a bound in each dimension.
fn mask(bounds: &[Mixed], b: &mut Builder) -> Value {
    let ty = b.result_type();
    let row_type = rows_of(ty).1;
    let (&last, outer) = bounds.split_last().expect("even a mask of no dimensions has a bound");
    let lanes = step(row_type.with_element(b.index), b);
    let limit = match last {
        Constant(bound) => b.integer(b.ty(lanes), bound),
        Mixed::Value(bound) => b.splat(bound, b.ty(lanes)),
    };
    let inside = b.compare(IntPredicate::Slt, lanes, limit);
    b.of_rows(ty, |b, position, _| {
        let mut row = inside;
        for (&index, &bound) in position.iter().zip(outer) {
            row = match bound {
                Constant(bound) if index < bound => row,
                Constant(_) => b.integer(row_type, 0),
                Mixed::Value(bound) => {
                    let index = b.index_value(Constant(index));
                    let is_inside = b.compare(IntPredicate::Slt, index, bound);
                    let clear = b.integer(row_type, 0);
                    b.select(is_inside, row, clear)
                }
            };
        }
        row
    })
}
