//! Conversions of the small float formats, done on their bits.

use xopt_ir::prelude::*;

use crate::{Builder, FloatPredicate, IntPredicate};

use FloatFormat::{BF16, F4E2M1FN, F8E8M0FNU, F32};
use Sign::Unsigned;

/// The bits of the `f32` 0.5.
const HALF: i64 = 0x3F00_0000;

/// How to convert between a small format and wider ones.
#[derive(Clone, Copy)]
pub(super) struct Expansion {
    format: FloatFormat,
    /// The bits of an `f32`, from those of the format in the low end of an `i32`.
    widen: fn(&Builder, Value) -> Value,
    /// The bits of the format, from a float.
    narrow: fn(&Builder, Value) -> Value,
}

pub(super) const BFLOAT: Expansion = Expansion { format: BF16, widen: from_bf16, narrow: to_bf16 };
pub(super) const SCALE: Expansion =
    Expansion { format: F8E8M0FNU, widen: from_scale, narrow: to_scale };
pub(super) const NIBBLE: Expansion = Expansion { format: F4E2M1FN, widen: from_f4, narrow: to_f4 };

impl Expansion {
    /// Builds what a conversion computes, if it is from or to the format and rounds as usual.
    pub(super) fn apply(self, ir: &mut Ir, op: Op) -> Option<Value> {
        let x = ir.operand(op, 0);
        let to = ir.ty(ir.result(op, 0));
        let widens = ir.ty(x).lane().width() < to.lane().width();
        let [small, wide] = if widens { [ir.ty(x), to] } else { [to, ir.ty(x)] };
        let applies = ir.operator(op)? == Operator::Convert(None)
            && (!small.is_shaped() || small.has_static_shape())
            && small.lane() == Type::float(self.format)
            && (self.format != BF16 || wide.lane() == Type::F32);
        if !applies {
            return None;
        }
        let b = &Builder::new(ir);
        if !widens {
            return Some(b.bitcast((self.narrow)(b, x), to));
        }
        let bits = b.cast(b.bitcast(x, Type::int(self.format.width())), Type::I32, Unsigned);
        Some(b.cast(b.bitcast((self.widen)(b, bits), Type::F32), to, Unsigned))
    }
}

/// A `bf16` is the high half of an `f32`.
fn from_bf16(b: &Builder, bits: Value) -> Value {
    b.shl(bits, 16)
}

/// Adding just under half a unit, and one more to an odd number, rounds ties to even. A carry into
/// the exponent is right too, up to infinity.
fn to_bf16(b: &Builder, x: Value) -> Value {
    let constant = |number: i64, lane| b.value(number, b.ty(x).with_element(lane));
    let is_nan = b.fcmp(FloatPredicate::Une, x, x);
    let under_half = constant(0x7FFF, Type::I32);
    let nan = constant(0x7FC0, Type::I16);
    let [half, one] = [16, 1].map(|it| constant(it, Type::I32));
    let bits = b.bitcast(x, Type::I32);
    let is_odd = b.and(b.shr(bits, half, Unsigned), one);
    let rounded = b.shr(b.add(bits, b.add(is_odd, under_half)), half, Unsigned);
    b.select(is_nan, nan, b.cast(rounded, Type::I16, Unsigned))
}

/// A scale is the exponent field of an `f32`, but for its two ends: 2^-127 and NaN.
fn from_scale(b: &Builder, exponent: Value) -> Value {
    [[0, 1 << 22], [0xFF, -1]].into_iter().fold(b.shl(exponent, 23), |bits, special| {
        let [end, meaning] = special.map(|it| b.value(it, b.ty(bits)));
        b.select(b.cmp(IntPredicate::Eq, exponent, end), meaning, bits)
    })
}

fn to_scale(b: &Builder, x: Value) -> Value {
    let bits = b.bitcast(b.cast(x, Type::F32, Unsigned), Type::I32);
    b.cast(b.shr(bits, 23, Unsigned), Type::I8, Unsigned)
}

/// The magnitudes 0 and 1 stand for 0 and 0.5. Each further one is half a binade more.
fn from_f4(b: &Builder, bits: Value) -> Value {
    let [low_bits, sign_bit, sign_place, place, two, half] =
        [7, 8, 28, 22, 2, HALF].map(|it| b.value(it, b.ty(bits)));
    let magnitude = b.and(bits, low_bits);
    let is_subnormal = b.cmp(IntPredicate::Ult, magnitude, two);
    let subnormal = b.mul(magnitude, half);
    let normal = b.add(b.shl(magnitude, place), half);
    b.or(b.select(is_subnormal, subnormal, normal), b.shl(b.and(bits, sign_bit), sign_place))
}

/// The magnitude is the number of midpoints that the value is past. Ties go to the even side.
fn to_f4(b: &Builder, x: Value) -> Value {
    // A wider type stays as it is, so that nothing is rounded twice.
    let format = b.ty(x).lane().float_format().filter(|it| it.width() > 32).unwrap_or(F32);
    let x = b.cast(x, Type::float(format), Unsigned);
    let is_negative = b.cmp(IntPredicate::Slt, b.bitcast(x, Type::int(format.width())), 0);
    let size = b.select(is_negative, b.apply(Operator::FNeg, &[x], b.ty(x)), x);
    let nibble = b.ty(x).with_element(Type::int(4));
    let mut code = b.select(is_negative, b.value(8, nibble), 0);
    for (below, midpoint) in [0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0].into_iter().enumerate() {
        let passes = if below % 2 == 0 { FloatPredicate::Ogt } else { FloatPredicate::Oge };
        code = b.add(code, b.cast(b.fcmp(passes, size, midpoint), nibble, Unsigned));
    }
    code
}
