//! `vector.print`, which writes what it does under `mlir-runner`.

use xopt_interp::{Execute, Machine, Stop};
use xopt_ir::points;
use xopt_ir::prelude::*;

use crate::{Print, Punctuation};

/// How [`Print`] reads the integers of a type.
pub fn printed_sign(ty: Type) -> Sign {
    match *ty.kind() {
        TypeKind::Index | TypeKind::Int { width: 1, .. } => Sign::Unsigned,
        TypeKind::Int { sign: Some(sign), .. } => sign,
        _ => Sign::Signed,
    }
}

/// What [`Print`] writes for a number of a type. Poison has no text.
pub fn printed_number(ty: Type, number: Scalar) -> Option<String> {
    xopt_interp::printed_number(&number, printed_sign(ty))
}

impl Print {
    /// What it writes before each lane of its operand, and after the last.
    #[doc(hidden)]
    pub fn texts(self, ir: &Ir) -> Vec<Vec<u8>> {
        if let Some(string) = self.string(ir) {
            return vec![string.as_bytes().into()];
        }
        let (mut texts, mut text) = (Vec::new(), String::new());
        if let Some(ty) = self.source(ir).map(|source| ir.ty(source)) {
            let shape =
                ty.shape().map_or(&[][..], |shape| if shape.is_empty() { &[1] } else { shape });
            for point in points(shape) {
                let opens = point.iter().rev().take_while(|&&index| index == 0).count();
                let ends =
                    point.iter().zip(shape).rev().take_while(|&(&index, &size)| index + 1 == size);
                text += if texts.is_empty() { "" } else { ", " };
                texts.push((text + &"( ".repeat(opens)).into());
                text = " )".repeat(ends.count());
            }
        }
        text += match self.punctuation(ir) {
            Punctuation::NoPunctuation => "",
            Punctuation::Newline => "\n",
            Punctuation::Comma => ", ",
            Punctuation::Open => "( ",
            Punctuation::Close => " )",
        };
        texts.push(text.into());
        texts
    }
}

#[interface]
impl Execute for Print {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = self.source(ir);
        let lanes = source.map_or(Ok(0), |source| m.charge_lanes(ir.ty(source)))?;
        let mut line = Vec::new();
        for (lane, text) in self.texts(ir).into_iter().enumerate() {
            line.extend(text);
            if let Some(source) = source
                && lane < lanes
            {
                let number = printed_number(ir.ty(source).lane(), m.get(source).lane(lane)?);
                line.extend(number.ok_or_else(Stop::poison)?.bytes());
            }
        }
        m.print(&line)
    }
}
