//! How LLVM writes names, types and constants.

use std::fmt::Write;

use xopt_ir::prelude::*;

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

/// `None` if LLVM has no such float.
pub(crate) fn float_type(format: FloatFormat) -> Option<&'static str> {
    use FloatFormat::{BF16, F16, F32, F64, F80, F128};
    let names = [
        (F16, "half"),
        (BF16, "bfloat"),
        (F32, "float"),
        (F64, "double"),
        (F80, "x86_fp80"),
        (F128, "fp128"),
    ];
    names.into_iter().find(|it| it.0 == format).map(|it| it.1)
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
