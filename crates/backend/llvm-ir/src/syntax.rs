//! How LLVM writes names, types and constants.

use std::fmt::Write;

use xopt_ir::prelude::*;
use xopt_native::ops::Ptr;

pub(crate) const MAX_INTEGER_WIDTH: u32 = 1 << 23;

pub(crate) fn string(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() + 2);
    text.push('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

pub(crate) fn global(name: impl AsRef<[u8]>) -> String {
    let name = name.as_ref();
    let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
    if is_plain {
        format!("@{}", String::from_utf8_lossy(name))
    } else {
        format!("@{}", string(name))
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// `None` if LLVM has no such type.
pub(crate) fn try_type(ty: Type) -> Option<String> {
    use FloatFormat::{BF16, F16, F32, F64, F80, F128};
    Some(match *ty.kind() {
        TypeKind::Int { width: width @ ..=MAX_INTEGER_WIDTH, .. } => format!("i{width}"),
        TypeKind::Index => "i64".into(),
        TypeKind::Float(F16) => "half".into(),
        TypeKind::Float(BF16) => "bfloat".into(),
        TypeKind::Float(F32) => "float".into(),
        TypeKind::Float(F64) => "double".into(),
        TypeKind::Float(F80) => "x86_fp80".into(),
        TypeKind::Float(F128) => "fp128".into(),
        TypeKind::Vector { shape: [lanes], element, .. } => {
            format!("<{lanes} x {}>", try_type(element)?)
        }
        TypeKind::Function { inputs, results } => {
            inputs.iter().chain(results).try_for_each(|&it| try_type(it).map(drop))?;
            "ptr".into()
        }
        _ => Ptr::of(ty).map(|_| "ptr")?.into(),
    })
}

pub(crate) fn ty(ty: Type) -> String {
    try_type(ty).expect("types are checked before any is written")
}

/// Several results are returned as one structure.
pub(crate) fn results(types: &[Type]) -> String {
    match *types {
        [] => "void".into(),
        [only] => ty(only),
        _ => format!("{{ {} }}", list(types.iter().copied().map(ty))),
    }
}

/// The part of an intrinsic's name that picks its type.
pub(crate) fn suffix(ty: Type) -> String {
    let lane = if ty.lane() == Type::INDEX { Type::I64 } else { ty.lane() };
    match ty.shape() {
        Some([lanes]) => format!("v{lanes}{lane}"),
        _ => lane.to_string(),
    }
}

fn float(float: Float) -> String {
    let bits = float.to_bits();
    match float.format() {
        FloatFormat::F16 => format!("0xH{bits:04X}"),
        FloatFormat::BF16 => format!("0xR{bits:04X}"),
        FloatFormat::F80 => format!("0xK{bits:020X}"),
        FloatFormat::F128 => format!("0xL{:016X}{:016X}", bits as u64, bits >> 64),
        // A `float` is written as the `double` of the same value, or of the same NaN payload.
        FloatFormat::F32 if float.is_nan() => {
            format!("0x{:016X}", bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29)
        }
        _ if float.is_nan() => format!("0x{bits:016X}"),
        _ => format!("0x{:016X}", float.to_f64().to_bits()),
    }
}

pub(crate) fn scalar(number: Scalar) -> String {
    match number {
        Scalar::Int(int) if int.width() == 1 => int.is_one().to_string(),
        Scalar::Int(int) => int.to_string(),
        Scalar::Float(number) => float(number),
        Scalar::Poison => "poison".into(),
    }
}

/// `None` if it is not numbers, poison or a function.
pub(crate) fn constant(value: Attr, of: Type) -> Option<String> {
    let lane = |number| format!("{} {}", ty(of.lane()), scalar(number));
    Some(match (value.kind(), value.as_splat()) {
        _ if value.is_poison() => "poison".into(),
        (AttrKind::Symbol([name]), _) => global(name),
        (_, Some(number)) if of.is_vector() => format!("splat ({})", lane(number)),
        (_, Some(number)) => scalar(number),
        (_, None) => {
            let dense = value.as_dense()?;
            format!("<{}>", list((0..of.element_count()?).filter_map(|at| dense.get(at)).map(lane)))
        }
    })
}

pub(crate) fn linkage(ir: &Ir, definition: impl Into<Op>) -> &'static str {
    if ir.visibility(definition) == xopt_ir::Visibility::Private { "internal " } else { "" }
}
