//! The utilities of `mlir-runner`, which a program declares and calls by name. Every engine has them.

use std::fmt::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use xopt_ir::Indices;
use xopt_ir::prelude::*;

/// What a function of MLIR's runner libraries does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Utility {
    /// Writes this.
    Text(&'static str),
    /// Writes its argument, which if an integer has this sign.
    Number(Sign),
    /// Writes a memref, or only what is known of its shape.
    MemRef {
        /// Whether its elements are written.
        has_data: bool,
    },
    /// Gives the time in seconds.
    Clock,
}

const TEXTS: [(&str, &str); 4] =
    [("printNewline", "\n"), ("printOpen", "( "), ("printClose", " )"), ("printComma", ", ")];

/// What a name such as `printMemref2dF32` says: the element, any rank, and whether elements are written.
pub(crate) fn memref_utility(name: &str) -> Option<(Type, Option<usize>, bool)> {
    let rest = name.strip_prefix("printMemref")?;
    let has_data = !rest.starts_with("Shape");
    let rest = rest.trim_start_matches("Shape");
    let (rank, element) = match rest.as_bytes() {
        [digit @ b'0'..=b'4', b'd', ..] => (Some(usize::from(digit - b'0')), &rest[2..]),
        _ => (None, rest),
    };
    let element = match element {
        "Ind" => Type::INDEX,
        "C32" => Type::new(TypeKind::Complex(Type::F32)),
        "C64" => Type::new(TypeKind::Complex(Type::F64)),
        "I8" | "I16" | "I32" | "I64" | "F16" | "BF16" | "F32" | "F64" => {
            element.to_lowercase().parse().ok()?
        }
        _ => return None,
    };
    Some((element, rank, has_data))
}

impl Utility {
    /// The one of this name, if a function of that type can be it.
    pub fn find(name: &str, inputs: &[Type], results: &[Type]) -> Option<Utility> {
        match (name, inputs, results) {
            ("rtclock", [], [ty]) if *ty == Type::F64 => Some(Utility::Clock),
            (_, [], []) => TEXTS.iter().find(|it| it.0 == name).map(|it| Utility::Text(it.1)),
            ("printU64", [ty], []) if ty.int_width() == Some(64) => {
                Some(Utility::Number(Sign::Unsigned))
            }
            ("printI64" | "printF16" | "printBF16" | "printF32" | "printF64", [ty], [])
                if ty.width().is_some() =>
            {
                Some(Utility::Number(Sign::Signed))
            }
            (_, [ty], []) if ty.is_memref() || ty.is_tensor() => {
                Some(Utility::MemRef { has_data: memref_utility(name)?.2 })
            }
            _ => None,
        }
    }

    /// What [`Utility::Clock`] gives.
    pub fn now() -> Float {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0.0, |time| time.as_secs_f64()).into()
    }
}

/// A number as C's `printf` writes it: a float as `%g`, with six digits. Poison has no text.
pub fn printed_number(number: &Scalar, sign: Sign) -> Option<String> {
    match number {
        Scalar::Poison => None,
        Scalar::Float(float) => Some(general(*float)),
        Scalar::Int(int) => Some(int.to_bigint(sign).to_string()),
    }
}

/// A memref, as [`Utility::MemRef`] sees it.
#[derive(Clone, Debug)]
pub(crate) struct PrintedMemRef<'a> {
    pub(crate) ty: Type,
    pub(crate) address: u64,
    pub(crate) offset: i64,
    pub(crate) sizes: &'a [i64],
    pub(crate) strides: &'a [i64],
}

impl PrintedMemRef<'_> {
    /// `element` gives the one or two numbers at a position, or else why it cannot. Without it, only the shape is written.
    pub(crate) fn text<E>(
        &self,
        element: Option<&mut dyn FnMut(i64) -> Result<Vec<Scalar>, E>>,
    ) -> Result<String, E> {
        let PrintedMemRef { ty, address, offset, sizes, strides } = *self;
        let kind = if ty.rank().is_some() { "Memref" } else { "Unranked Memref" };
        let mut text = format!(
            "{kind} base@ = {address:#x} rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?}",
            sizes.len()
        );
        let Some(element) = element else { return Ok(text + "\n") };
        text += " data = \n";
        let rank = sizes.len();
        let sign = if ty.element() == Type::INDEX { Sign::Unsigned } else { Sign::Signed };
        let number = |number: &Scalar| match number {
            // To C++ a byte is a character.
            Scalar::Int(int) if int.width() == 8 => {
                char::from(int.to_i64().unwrap_or(0) as u8).into()
            }
            _ => printed_number(number, sign).unwrap_or_else(|| "poison".into()),
        };
        text += &"[".repeat(rank.max(1));
        for (index, point) in xopt_ir::points(sizes).enumerate() {
            let opened = point.iter().rev().take_while(|&&it| it == 0).count();
            if index > 0 {
                let line = if opened > 0 { "\n" } else { "" };
                _ = write!(
                    text,
                    "{}, {line}{}{}",
                    "]".repeat(opened),
                    " ".repeat(rank - opened),
                    "[".repeat(opened)
                );
            }
            let steps = Indices::from_iter(
                point.iter().zip(strides).map(|(index, &stride)| index.wrapping_mul(stride)),
            );
            let parts = Vec::from_iter(
                element(steps.into_iter().fold(offset, i64::wrapping_add))?.iter().map(number),
            );
            text +=
                &if parts.len() > 1 { format!("({})", parts.join(",")) } else { parts.concat() };
        }
        Ok(text + &"]".repeat(rank.max(1)) + "\n")
    }
}

/// As C's `%g`: six significant digits, without trailing zeros.
fn general(float: Float) -> String {
    let sign = if float.is_negative() { "-" } else { "" };
    let value = float.to_f64().abs();
    let scientific = format!("{value:.5e}");
    let Some((digits, Ok(exponent))) =
        scientific.split_once('e').map(|it| (it.0, it.1.parse::<i32>()))
    else {
        return format!("{sign}{}", if value.is_nan() { "nan" } else { "inf" });
    };
    let trimmed = |text: &str| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text.to_owned()
        }
    };
    match exponent {
        -4..6 => format!("{sign}{}", trimmed(&format!("{value:.*}", (5 - exponent) as usize))),
        _ => format!("{sign}{}e{exponent:+03}", trimmed(digits)),
    }
}
