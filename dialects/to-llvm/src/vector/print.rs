//! `vector.print`, as calls of MLIR's runner library.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, points};
use xopt_llvm_dialect as llvm;
use xopt_vector::{Print, Punctuation, printed_sign};

use crate::builder::{Builder, Callee};

pub(super) fn print(op: Print, b: &mut Builder) -> Result<(), String> {
    if let Some(text) = op.string(b) {
        let callee = b.callee("printString", &[llvm::ptr()], None)?;
        let address = b.string("vector_print_str", text.as_bytes());
        b.call(callee, &[address]);
        return Ok(());
    }
    let ending = match op.punctuation(b) {
        Punctuation::Newline => Some("printNewline"),
        Punctuation::Comma => Some("printComma"),
        Punctuation::Open => Some("printOpen"),
        Punctuation::Close => Some("printClose"),
        _ => None,
    };
    let ending = ending.map(|name| b.callee(name, &[], None)).transpose()?;
    if let Some(source) = op.source(b) {
        print_value(source, b)?;
    }
    if let Some(ending) = ending {
        b.call(ending, &[]);
    }
    Ok(())
}

/// The function that prints numbers of a type, and the type that it takes.
fn printer(ty: Type, b: &Builder) -> Result<(Callee, Type), String> {
    let (name, param) = match ty.float_format().map(FloatFormat::name) {
        Some("f16") => ("printF16", Type::I16),
        Some("bf16") => ("printBF16", Type::I16),
        Some("f32") => ("printF32", ty),
        Some("f64") => ("printF64", ty),
        None if ty.int_width().is_some_and(|width| width <= 64) => {
            let is_signed = printed_sign(ty) == Sign::Signed || ty == Type::I1;
            (if is_signed { "printI64" } else { "printU64" }, Type::I64)
        }
        _ => return Err(format!("the runner library cannot print '{ty}'")),
    };
    Ok((b.callee(name, &[param], None)?, param))
}

fn print_value(source: Value, b: &mut Builder) -> Result<(), String> {
    let ty = b.ty(source);
    if ty.is_scalable() {
        return Err("its lanes cannot be listed".into());
    }
    let (callee, param) = printer(ty.lane(), b)?;
    let conversion = if ty.lane().is_float() {
        Operator::Bitcast
    } else {
        Operator::Resize(printed_sign(ty.lane()))
    };
    let print_number = |b: &mut Builder, number: Value| {
        let argument = b.apply(conversion, &[number], param);
        b.call(callee, &[argument]);
    };
    let value = b.lowered(source);
    if !ty.is_vector() {
        print_number(b, value);
        return Ok(());
    }
    let open = b.callee("printOpen", &[], None)?;
    let comma = b.callee("printComma", &[], None)?;
    let close = b.callee("printClose", &[], None)?;
    let shape = if ty.dims().is_empty() { &[1] } else { ty.dims() };
    for (count, point) in points(shape).enumerate() {
        if count > 0 {
            b.call(comma, &[]);
        }
        for _ in point.iter().rev().take_while(|&&index| index == 0) {
            b.call(open, &[]);
        }
        let row = b.extract(value, &point[..point.len() - 1]);
        let number = b.lane(row, Mixed::Constant(point[point.len() - 1]));
        print_number(b, number);
        for _ in point.iter().zip(shape).rev().take_while(|&(&index, &size)| index + 1 == size) {
            b.call(close, &[]);
        }
    }
    Ok(())
}
