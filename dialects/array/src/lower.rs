//! Turns arrays into buffers, and each op into a nest of loops.

use xopt::prelude::*;
use xopt::{arith, memref, scf, vector};

use crate::ops::{Arithmetic, Array, Constant, Flip, ShowArray, Sum, Zip};

/// Builds a loop for each size, and `body` in the innermost. It gets `outer` and their indices.
fn nest(ir: &mut Ir, sizes: &[i64], outer: &[Value], body: &dyn Fn(&mut Ir, &[Value])) {
    let [size, inner @ ..] = sizes else { return body(ir, outer) };
    let [start, end, step] = [0, *size, 1].map(|it| arith::index(ir, it));
    scf::For::build(ir, start, end, step, &[], |ir, index, _| {
        nest(ir, inner, &[outer, &[index]].concat(), body);
        Values::new()
    });
}

/// A new buffer in the shape of `array`, with `element` at each point.
fn tabulate(ir: &mut Ir, array: Value, element: impl Fn(&mut Ir, &[Value]) -> Value) -> Value {
    let shape = ir.ty(array).dims();
    let buffer = memref::Alloc::build(ir, &[], &[], Type::memref(shape, Type::F64)).memref(ir);
    nest(ir, shape, &[], &|ir, point| {
        let value = element(ir, point);
        memref::Store::build(ir, value, buffer, point);
    });
    buffer
}

/// The element at as many of the last indices as the buffer has axes.
fn load(ir: &mut Ir, buffer: Value, point: &[Value]) -> Value {
    let rank = ir.ty(buffer).dims().len();
    memref::Load::build(ir, buffer, &point[point.len() - rank..]).result(ir)
}

fn lower_constant(op: Constant, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let ty = cx.ty(ir.ty(op.result(ir)));
    let global = ir.add_symbol(op, "literal".into(), |ir, name| {
        memref::Global::build(ir, name, ty)
            .set_sym_visibility(ir, Some("private".into()))
            .set_constant(ir, true)
            .set_initial_value(ir, Some(op.value(ir)))
    });
    let name = global.and_then(|it| ir.symbol_name(it)).ok_or("it is in no module")?;
    Ok(memref::GetGlobal::build(ir, name, ty).result(ir))
}

fn lower_zip(op: Zip, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let buffers: [Value; 2] = cx.operands(ir);
    Ok(tabulate(ir, op.result(ir), |ir, point| {
        let [x, y] = buffers.map(|buffer| load(ir, buffer, point));
        match op.arithmetic(ir) {
            Arithmetic::Add => arith::AddF::build(ir, x, y).result(ir),
            Arithmetic::Sub => arith::SubF::build(ir, x, y).result(ir),
            Arithmetic::Mul => arith::MulF::build(ir, x, y).result(ir),
            Arithmetic::Div => arith::DivF::build(ir, x, y).result(ir),
        }
    }))
}

fn lower_sum(op: Sum, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let [input] = cx.operands(ir);
    let [start, end, step] = [0, ir.ty(input).dims()[0], 1].map(|it| arith::index(ir, it));
    let zero = arith::Constant::build(ir, Float::from(0.0f64).into()).result(ir);
    Ok(tabulate(ir, op.result(ir), |ir, point| {
        let sum = scf::For::build(ir, start, end, step, &[zero], |ir, index, total| {
            let term = load(ir, input, &[&[index], point].concat());
            arith::AddF::build(ir, total[0], term).into_values(ir)
        });
        ir.result(sum, 0)
    }))
}

fn lower_flip(op: Flip, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let [input] = cx.operands(ir);
    Ok(tabulate(ir, op.result(ir), |ir, point| {
        load(ir, input, &Vec::from_iter(point.iter().rev().copied()))
    }))
}

fn lower_show(_: ShowArray, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    let [input] = cx.operands(ir);
    nest(ir, ir.ty(input).dims(), &[], &|ir, point| {
        let value = load(ir, input, point);
        vector::Print::build(ir, Some(value));
    });
    Ok(Values::new())
}

/// Inlines all calls, infers all shapes, and replaces arrays by loops over buffers.
#[pass(
    name = "convert-array-to-loops",
    consumes("array"),
    produces("arith", "memref", "scf", "vector.print")
)]
fn convert_to_loops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    // Nothing is simplified before its shapes have been checked.
    let specialize = "inline{default-pipeline=''},func.func(array-infer-shapes),canonicalize";
    specialize.parse::<Pipeline>()?.run(ir)?;
    for op in ir.walk(root).filter(|&op| ir.name(op).dialect_name() == "array") {
        let is_known = ir.operand_types(op).into_iter().all(Array::admits);
        ensure!(ir, op, is_known, "has an operand whose shape is not known");
    }
    Conversion::of(&["array"])
        .map_type(|ty| Array::admits(ty).then(|| Type::memref(ty.dims(), Type::F64)))
        .rule(lower_constant)
        .rule(lower_zip)
        .rule(lower_sum)
        .rule(lower_flip)
        .rule(lower_show)
        .full(ir)
}
