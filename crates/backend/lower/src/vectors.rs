//! Vectors of any shape as flat ones.

use xopt_arith::{Builder, Constant, IntPredicate};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, points};
use xopt_pass::prelude::*;
use xopt_vector::{
    self as vector, Broadcast, ConstantMask, CreateMask, Extract, Insert, POISON_INDEX, Shuffle,
};

use crate::build::{add, extract, gather, insert, poison, position, shuffle, split};
use crate::layout::row;
use crate::services::Service;

const IS_SIMPLE: &str = "it is simple enough";

pub(crate) fn add_rules(conversion: Conversion<'_>) -> Conversion<'_> {
    let lanewise = OpName::all().into_iter().filter(|op| op.has_trait(Trait::Elementwise));
    conversion
        .rule_for(&Vec::from_iter(lanewise), flatten)
        .rule(flat_constant)
        .rule(broadcast)
        .rule(extract_part)
        .rule(insert_part)
        .rule(shuffle_rows)
        .rule(|op: vector::ShapeCast, ir, cx| Ok(cx.value(ir, op.source(ir))))
        .rule(|op: vector::FromElements, ir, cx| {
            let lanes = cx.values(ir, &op.elements(ir));
            Ok(gather(ir, &lanes))
        })
        .rule(|op: vector::Step, ir, _| {
            Ok(indices(ir, 0..ir.ty(op.result(ir)).lane_count() as i64))
        })
        .rule_for(&[CreateMask::name(), ConstantMask::name()], |op, ir, cx| {
            if is_flat(ir, cx, op) { Err(IS_SIMPLE.into()) } else { Ok(mask(ir, op)) }
        })
        .rule(|_: vector::Fma, ir, cx| {
            let [a, b, c] = cx.operands(ir);
            Ok(xopt_math::Fma::build(ir, a, b, c))
        })
        .rule(reduction)
        .rule(|op: vector::Print, ir, cx| {
            let source = op.source(ir).map(|source| cx.value(ir, source));
            let mut numbers = source.map(|source| split(ir, source)).unwrap_or_default();
            for number in numbers.iter_mut() {
                if !xopt_llvm_dialect::is_compatible(ir.ty(*number)) {
                    *number = crate::build::to_storage(ir, *number);
                }
            }
            let mut detail =
                vec![op.source(ir).map_or(Type::NONE, |source| ir.ty(source).lane()).into()];
            detail.extend(op.texts(ir).iter().map(Attr::string));
            Ok(Service::Print.call_with(ir, &numbers, Attr::array(&detail)))
        })
}

fn is_flat(ir: &Ir, cx: &Converter, op: impl Into<Op>) -> bool {
    let op = op.into();
    let types = [ir.operand_types(op), ir.result_types(op)].concat();
    cx.types(&types)[..] == types
}

fn flatten(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Op, String> {
    if !ir.results(op).all(|result| ir.ty(result).is_vector()) || is_flat(ir, cx, op) {
        return Err(IS_SIMPLE.into());
    }
    let operands = cx.values(ir, &ir.operands(op).collect::<Values>());
    let flat = ir.rebuild(op, &cx.types(&ir.result_types(op)));
    ir.set_operands(flat, &operands);
    Ok(flat)
}

fn flat_constant(op: Constant, ir: &mut Ir, cx: &mut Converter) -> Result<Constant, String> {
    if is_flat(ir, cx, op) {
        return Err(IS_SIMPLE.into());
    }
    let dense = op.value(ir).as_dense().ok_or("it is not dense numbers")?;
    let numbers = (0..dense.ty().lane_count()).filter_map(|lane| dense.get(lane));
    Ok(Constant::build(ir, ir.dense_attr(Dense::new(cx.ty(dense.ty()), numbers))))
}

fn broadcast(op: Broadcast, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    if !from.is_vector() && is_flat(ir, cx, op) {
        return Err(IS_SIMPLE.into());
    }
    let [source] = cx.operands(ir);
    if !from.is_vector() {
        return Ok(Broadcast::build(ir, source, cx.ty(to)).result(ir));
    }
    let lane_of = |point: xopt_ir::Indices| {
        let own = &point[point.len() - from.dims().len()..];
        own.iter().zip(from.dims()).fold(0, |lane, (index, size)| lane * size + index % size)
    };
    Ok(shuffle(ir, source, source, points(to.dims()).map(lane_of)))
}

/// The first lane of the part of a vector that some subscripts pick, unless one of them is poison.
fn first_lane(ir: &mut Ir, vector: Type, constants: &[i64], values: &[Value]) -> Option<Mixed> {
    if constants.contains(&POISON_INDEX) {
        return None;
    }
    let strides = Mixed::join(&xopt_ir::Strides::row_major(vector.dims()).strides, &[]);
    Some(position(ir, Mixed::Constant(0), &Mixed::join(constants, values), &strides))
}

fn extract_part(op: Extract, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let constants = op.static_position(ir);
    let ty = cx.ty(ir.ty(op.result(ir)));
    if !ty.is_vector() && is_flat(ir, cx, op) && !constants.contains(&POISON_INDEX) {
        return Err(IS_SIMPLE.into());
    }
    let source = cx.value(ir, op.source(ir));
    Ok(match first_lane(ir, ir.ty(op.source(ir)), constants, &op.dynamic_position(ir)) {
        None => poison(ir, ty),
        Some(first) if !ty.is_vector() => extract(ir, source, first),
        Some(Mixed::Constant(first)) => {
            shuffle(ir, source, source, first..first + ty.lane_count() as i64)
        }
        Some(first) => {
            let lane = |step| {
                let lane = add(ir, first, Mixed::Constant(step));
                extract(ir, source, lane)
            };
            let picked: Values = (0..ty.lane_count() as i64).map(lane).collect();
            gather(ir, &picked)
        }
    })
}

fn insert_part(op: Insert, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let constants = op.static_position(ir);
    let part = ir.ty(op.value(ir));
    if !part.is_vector() && is_flat(ir, cx, op) && !constants.contains(&POISON_INDEX) {
        return Err(IS_SIMPLE.into());
    }
    let (value, dest) = (cx.value(ir, op.value(ir)), cx.value(ir, op.dest(ir)));
    Ok(match first_lane(ir, ir.ty(op.dest(ir)), constants, &op.dynamic_position(ir)) {
        None => poison(ir, ir.ty(dest)),
        Some(Mixed::Constant(first)) if part.is_vector() => {
            let count = ir.ty(dest).lane_count() as i64;
            let replaced = first..first + part.lane_count() as i64;
            let source = |lane| if replaced.contains(&lane) { count + lane - first } else { lane };
            shuffle(ir, dest, value, (0..count).map(source))
        }
        Some(first) => (0..).zip(split(ir, value)).fold(dest, |dest, (step, value)| {
            let lane = add(ir, first, Mixed::Constant(step));
            insert(ir, value, dest, lane)
        }),
    })
}

fn shuffle_rows(op: Shuffle, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    if is_flat(ir, cx, op) {
        return Err(IS_SIMPLE.into());
    }
    let [a, b] = cx.operands(ir);
    let rows = op.mask(ir);
    let length = (ir.ty(op.result(ir)).lane_count() / rows.len()) as i64;
    let lanes_of =
        |&row: &i64| (0..length).map(move |lane| if row < 0 { row } else { row * length + lane });
    Ok(shuffle(ir, a, b, rows.iter().flat_map(lanes_of)))
}

fn indices(ir: &mut Ir, numbers: impl Iterator<Item = i64>) -> Value {
    let numbers = Vec::from_iter(numbers.map(|it| Scalar::from(Int::new(64, it))));
    let dense = Dense::new(row(numbers.len(), Type::INDEX), numbers);
    Constant::build(ir, ir.dense_attr(dense)).result(ir)
}

/// Lowers the flat masks. The rules leave those, since they show an access which lanes to check.
pub(crate) fn lower_masks(ir: &mut Ir) {
    let is_mask = |&op: &Op| ir.is::<CreateMask>(op) || ir.is::<ConstantMask>(op);
    for op in Vec::from_iter(ir.walk(ir.root()).filter(is_mask)) {
        ir.focus(op);
        let mask = mask(ir, op);
        ir.replace_op(op, mask);
    }
}

fn mask(ir: &mut Ir, op: Op) -> Value {
    let ty = ir.ty(ir.result(op, 0));
    let bounds: Values = match ir.cast::<ConstantMask>(op) {
        Some(op) => op.bounds(ir).iter().map(|&it| xopt_arith::index(ir, it)).collect(),
        None => ir.operands(op).collect(),
    };
    // A mask of no dimensions still has one bound.
    let shape = if ty.dims().is_empty() { &[1] } else { ty.dims() };
    let mut all = xopt_arith::constant(ir, row(ty.lane_count(), Type::I1), 1);
    for (dim, &bound) in bounds.iter().enumerate() {
        // The narrower the lanes, the fewer registers the comparison takes.
        let bits = [(8, 64), (16, 32), (1 << 14, 16)]
            .into_iter()
            .find(|it| ty.lane_count() <= it.0)
            .map_or(64, |it| it.1);
        let numbers = points(shape).map(|point| Scalar::from(Int::new(bits, point[dim])));
        let subscripts = ir
            .dense_attr(Dense::new(row(ty.lane_count(), Type::int(bits)), Vec::from_iter(numbers)));
        let subscripts = Constant::build(ir, subscripts).result(ir);
        let b = Builder::new(ir);
        let bound = if bits < 64 {
            b.max(b.min(bound, shape[dim], Sign::Signed), 0, Sign::Signed)
        } else {
            bound
        };
        let bound = b.cast(bound, Type::int(bits), Sign::Signed);
        let bound = Broadcast::build(ir, bound, ir.ty(subscripts)).result(ir);
        let b = Builder::new(ir);
        all = b.and(all, b.cmp(IntPredicate::Slt, subscripts, bound));
    }
    all
}

/// Lane after lane, since the order shows in a float.
fn reduction(op: vector::Reduction, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let element = cx.ty(ir.ty(op.result(ir)));
    let operator = op.kind(ir).operator(element).ok_or(format!("it cannot combine '{element}'"))?;
    let vector = cx.value(ir, op.vector(ir));
    let start = op.acc(ir).map(|acc| cx.value(ir, acc));
    let lanes = start.into_iter().chain(split(ir, vector));
    let b = Builder::like(ir, op);
    let total = lanes.reduce(|total, next| b.apply(operator, &[total, next], element));
    Ok(total.expect("a vector has a lane"))
}
