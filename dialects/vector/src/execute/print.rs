//! `vector.print`, which writes what it does under `mlir-runner`.

use xopt_interp::{Execute, Machine, Stop, points};
use xopt_ir::prelude::*;

use crate::{Print, Punctuation};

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
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match exponent {
        -4..6 => format!("{sign}{}", trimmed(&format!("{value:.*}", (5 - exponent) as usize))),
        _ => format!("{sign}{}e{exponent:+03}", trimmed(digits)),
    }
}

fn number(ty: Type, lane: Scalar) -> Result<String, Stop> {
    let is_unsigned = matches!(
        ty.kind(),
        TypeKind::Index
            | TypeKind::Int { width: 1, .. }
            | TypeKind::Int { sign: Some(Sign::Unsigned), .. }
    );
    match lane {
        Scalar::Poison => Err(Stop::poison()),
        Scalar::Float(float) => Ok(general(float)),
        Scalar::Int(int) if is_unsigned => Ok(int.to_bigint(Sign::Unsigned).to_string()),
        Scalar::Int(int) => Ok(int.to_string()),
    }
}

#[interface]
impl Execute for Print {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        if let Some(string) = self.string(ir) {
            return m.print(string.as_bytes());
        }
        let mut text = String::new();
        if let Some(source) = self.source(ir) {
            let ty = ir.ty(source);
            m.charge_lanes(ty)?;
            let shape =
                ty.shape().map_or(&[][..], |shape| if shape.is_empty() { &[1] } else { shape });
            for (lane, point) in points(shape).enumerate() {
                let opens = point.iter().rev().take_while(|&&index| index == 0).count();
                let ends =
                    point.iter().zip(shape).rev().take_while(|&(&index, &size)| index + 1 == size);
                text += if lane > 0 { ", " } else { "" };
                text += &"( ".repeat(opens);
                text += &number(ty.lane(), m.get(source).lane(lane)?)?;
                text += &" )".repeat(ends.count());
            }
        }
        text += match self.punctuation(ir) {
            Punctuation::NoPunctuation => "",
            Punctuation::Newline => "\n",
            Punctuation::Comma => ", ",
            Punctuation::Open => "( ",
            Punctuation::Close => " )",
        };
        m.print(text.as_bytes())
    }
}
