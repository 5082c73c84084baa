//! Complex numbers as real ones.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_memref::{GetGlobal, Global, View};
use xopt_pass::Pipeline;
use xopt_pass::prelude::*;
use xopt_vector::{Extract, FromElements};

use crate::formulas::{Formulas, Reals};
use crate::ops::{Bitcast, Constant, Create, Im, Re, part_type};

struct Ops<'a>(Builder<'a>, Type);

impl Reals for Ops<'_> {
    type Real = Value;

    fn constant(&self, value: f64) -> Value {
        self.0.value(value, self.1)
    }

    fn apply(&self, operator: Operator, operands: &[Value], is_test: bool) -> Value {
        let ty = if is_test { Type::I1 } else { self.1 };
        self.0
            .with_ir(|ir| xopt_math::build(ir, operator, operands, ty))
            .unwrap_or_else(|| self.0.apply(operator, operands, ty))
    }
}

fn parts(ir: &mut Ir, z: Value) -> [Value; 2] {
    [Re::build(ir, z).result(ir), Im::build(ir, z).result(ir)]
}

/// The flags of the op are dropped, since a formula may pass through infinities that it then discards.
fn expand(op: Op, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let (first, last) = (ir.operand(op, 0), ir.operand(op, ir.operands(op).len() - 1));
    let part = part_type(ir.ty(first)).ok_or("it is not complex")?;
    let name = ir.name(op);
    let z = parts(ir, first);
    let w = match part_type(ir.ty(last)) {
        Some(_) if first == last => z,
        Some(_) => parts(ir, last),
        None => {
            let b = Builder::new(ir);
            [b.apply(Operator::IntToFloat(Sign::Signed), &[last], part), b.value(0.0, part)]
        }
    };
    let result = Formulas(&Ops(Builder::new(ir), part)).result(name.as_str(), &z, &w);
    match result.as_deref() {
        Some(&[real, imaginary]) => Ok(Create::of_parts(ir, real, imaginary).result(ir)),
        Some(&[only]) => Ok(only),
        _ => Err("it has no formula".into()),
    }
}

fn expand_bitcast(op: Bitcast, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let (operand, to) = (op.operand(ir), ir.ty(op.result(ir)));
    let from = ir.ty(operand);
    let Some(part) = part_type(from).or(part_type(to)).filter(|_| from != to) else {
        return Ok(operand);
    };
    let width = part.width().filter(|_| part.is_float()).ok_or("its parts are not floats")?;
    let (half, whole) = (Type::int(width), Type::int(2 * width));
    if part_type(from).is_some() {
        let parts = parts(ir, operand);
        let b = Builder::new(ir);
        let [low, high] = parts.map(|it| b.cast(b.bitcast(it, half), whole, Sign::Unsigned));
        return Ok(b.bitcast(b.or(low, b.shl(high, i64::from(width))), to));
    }
    let b = Builder::new(ir);
    let bits = b.bitcast(operand, whole);
    let [real, imaginary] = [bits, b.shr(bits, i64::from(width), Sign::Unsigned)]
        .map(|it| b.bitcast(b.cast(it, half, Sign::Unsigned), part));
    Ok(Create::of_parts(ir, real, imaginary).result(ir))
}

/// Leaves only the ops that make complex numbers and take them apart.
#[pass(name = "convert-complex-to-standard")]
fn to_standard(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let is_basic =
        |name: OpName| [Constant::name(), Create::name(), Re::name(), Im::name()].contains(&name);
    let has_formula = |name: &OpName| {
        name.dialect_name() == "complex" && !is_basic(*name) && *name != Bitcast::name()
    };
    let ops = Vec::from_iter(ir.dialects().ops().into_iter().filter(has_formula));
    Conversion::of(&["complex"])
        .legal_if(|ir, op| is_basic(ir.name(op)))
        .rule_for(&ops, expand)
        .rule(expand_bitcast)
        .full(ir)
}

fn holds_complex(ty: Type) -> bool {
    part_type(ty.element()).is_some()
        || ty.signature().is_some_and(|(inputs, results)| {
            inputs.iter().chain(results).any(|&it| holds_complex(it))
        })
}

/// A global cannot list vectors, so it lists bytes, and is seen through a view.
fn globals_to_bytes(ir: &mut Ir, root: Op) {
    let is_complex = |ty: Type| part_type(ty.element()).is_some() && ty.layout().is_none();
    let byte_shape = |ty: Type| {
        Some([(ty.element_count()? * 2 * part_type(ty.element())?.number_bytes()?) as i64])
    };
    for op in Vec::from_iter(ir.walk(root)) {
        if let Some(global) = ir.cast::<Global>(op).filter(|it| is_complex(it.memref_type(ir))) {
            let Some(shape) = byte_shape(global.memref_type(ir)) else { continue };
            if let Some(dense) = global.initial_value(ir).and_then(|it| ir.elements(it)) {
                let bytes =
                    Vec::from_iter(dense.bytes().iter().copied().cycle().take(shape[0] as usize));
                let value = Dense::from_bytes(Type::tensor(&shape, Type::I8), bytes)
                    .map(|it| ir.dense_attr(it));
                global.set_initial_value(ir, value);
            }
            global
                .set_memref_type(ir, Type::memref(&shape, Type::I8))
                .set_alignment(ir, global.alignment(ir).max(Some(16)));
        } else if let Some(get) =
            ir.cast::<GetGlobal>(op).filter(|it| is_complex(ir.ty(it.result(ir))))
        {
            let ty = ir.ty(get.result(ir));
            let Some(shape) = byte_shape(ty) else { continue };
            ir.focus(op);
            let bytes = ir.rebuild(op, &[Type::memref(&shape, Type::I8)]);
            let zero = xopt_arith::index(ir, 0);
            let view = View::build(ir, ir.result(bytes, 0), zero, &[], ty);
            ir.replace_op(op, view);
        }
    }
}

fn extract(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Extract, String> {
    let [pair] = cx.operands(ir);
    Ok(Extract::build(ir, pair, &[], &[ir.is::<Im>(op).into()], ir.ty(ir.result(op, 0))))
}

/// Replaces each complex number by a vector of its two parts, which lies in memory in the same way.
#[pass(name = "lower-complex", consumes("complex"), produces("arith", "math", "memref", "vector"))]
fn to_vectors(root: xopt_ir::Module, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let declared = |op: Op| ir.attr(op, "function_type").and_then(Type::from_attr);
    if !ir
        .walk(root)
        .any(|op| ir.result_types(op).into_iter().chain(declared(op)).any(holds_complex))
    {
        return Ok(());
    }
    cx.run(&"convert-complex-to-standard,lower-affine".parse::<Pipeline>()?, ir)?;
    globals_to_bytes(ir, root.into());
    let pair = |ty| Some(Type::vector(&[2], part_type(ty)?));
    Conversion::of(&["complex"])
        .map_type(pair)
        .rule_for(&[Re::name(), Im::name()], extract)
        .rule(|op: Create, ir, cx| {
            Ok(FromElements::build(
                ir,
                &[op.real(ir), op.imaginary(ir)],
                cx.ty(ir.ty(op.result(ir))),
            ))
        })
        .rule(|op: Constant, ir, cx| {
            let parts =
                op.value(ir).as_array().unwrap_or_default().iter().filter_map(|it| it.as_splat());
            Ok(xopt_arith::Constant::build(
                ir,
                Dense::new(cx.ty(ir.ty(op.result(ir))), parts).into(),
            ))
        })
        .full(ir)
}
