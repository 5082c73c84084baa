//! Conversions of the small float formats, done on their bits.

use std::cmp::Ordering;

use xopt_ir::prelude::*;

use crate::*;
use FloatFormat::{BF16, F4E2M1FN, F8E8M0FNU, F32};

/// The bits of the `f32` 0.5.
const HALF: i64 = 0x3F00_0000;

/// A scalar, vector or tensor type, whose element type is yet to be chosen.
#[derive(Clone, Copy)]
struct Lanes(Type);

impl Lanes {
    /// Those of a value, if it is in `format` and constants can have its shape.
    fn of(ir: &Ir, value: Value, format: FloatFormat) -> Option<Lanes> {
        let ty = ir.ty(value);
        let is_static = !ty.is_shaped() || ty.has_static_shape();
        (is_static && ty.lane() == Type::float(format)).then_some(Lanes(ty))
    }

    fn int(self, width: u32) -> Type {
        self.0.with_element(Type::int(width))
    }

    fn float(self, format: FloatFormat) -> Type {
        self.0.with_element(Type::float(format))
    }

    fn word(self, ir: &mut Ir, value: i64) -> Value {
        constant(ir, self.int(32), value)
    }

    /// The bits of a narrow float, in the low end of an `i32`.
    fn widened_bits(self, ir: &mut Ir, x: Value, width: u32) -> Value {
        let bits = Bitcast::build(ir, x, self.int(width));
        ExtUI::build(ir, bits, self.int(32)).result(ir)
    }

    /// The `f32` with these bits, converted to the result type of `op`.
    fn widen_f32(self, ir: &mut Ir, op: ExtF, bits: Value) -> Value {
        let single = Bitcast::build(ir, bits, self.float(F32)).result(ir);
        convert(ir, single, ir.ty(op.result(ir)))
    }
}

fn convert(ir: &mut Ir, x: Value, to: Type) -> Value {
    match ir.ty(x).lane().width().cmp(&to.lane().width()) {
        Ordering::Less => ExtF::build(ir, x, to).result(ir),
        Ordering::Equal => x,
        Ordering::Greater => TruncF::build(ir, x, to).result(ir),
    }
}

/// A `bf16` is the high half of an `f32`.
pub(super) fn from_bf16(op: ExtF, ir: &mut Ir) -> Option<Value> {
    let lanes = Lanes::of(ir, op.input(ir), BF16).and(Lanes::of(ir, op.result(ir), F32))?;
    let bits = lanes.widened_bits(ir, op.input(ir), 16);
    let half = lanes.word(ir, 16);
    let high = ShLI::build(ir, bits, half).result(ir);
    Some(lanes.widen_f32(ir, op, high))
}

/// Adding just under half a unit, and one more to an odd number, rounds ties to even. A carry into
/// the exponent is right too, up to infinity.
pub(super) fn to_bf16(op: TruncF, ir: &mut Ir) -> Option<Value> {
    let x = Some(op.input(ir)).filter(|_| op.rounding(ir).is_none())?;
    let lanes = Lanes::of(ir, x, F32).and(Lanes::of(ir, op.result(ir), BF16))?;
    let is_nan = CmpF::build(ir, FloatPredicate::Une, x, x);
    let under_half = lanes.word(ir, 0x7FFF);
    let nan = constant(ir, lanes.int(16), 0x7FC0);
    let [half, one] = [16, 1].map(|it| lanes.word(ir, it));
    let bits = Bitcast::build(ir, x, lanes.int(32));
    let high = ShRUI::build(ir, bits, half);
    let is_odd = AndI::build(ir, high, one);
    let bias = AddI::build(ir, is_odd, under_half);
    let biased = AddI::build(ir, bits, bias);
    let rounded = ShRUI::build(ir, biased, half);
    let narrow = TruncI::build(ir, rounded, lanes.int(16));
    let chosen = Select::build(ir, is_nan, nan, narrow);
    let result = Bitcast::build(ir, chosen, lanes.float(BF16));
    Some(result.into_value(ir))
}

/// A scale is the exponent field of an `f32`, but for its two ends: 2^-127 and NaN.
pub(super) fn from_scale(op: ExtF, ir: &mut Ir) -> Option<Value> {
    let lanes = Lanes::of(ir, op.input(ir), F8E8M0FNU)?;
    let exponent = lanes.widened_bits(ir, op.input(ir), 8);
    let place = lanes.word(ir, 23);
    let mut bits = ShLI::build(ir, exponent, place).result(ir);
    for (end, meaning) in [(0, 1 << 22), (0xFF, -1)] {
        let [end, meaning] = [end, meaning].map(|it| lanes.word(ir, it));
        let is_end = CmpI::build(ir, IntPredicate::Eq, exponent, end);
        bits = Select::build(ir, is_end, meaning, bits).result(ir);
    }
    Some(lanes.widen_f32(ir, op, bits))
}

pub(super) fn to_scale(op: TruncF, ir: &mut Ir) -> Option<Value> {
    let lanes = Lanes::of(ir, op.result(ir), F8E8M0FNU).filter(|_| op.rounding(ir).is_none())?;
    let single = convert(ir, op.input(ir), lanes.float(F32));
    let bits = Bitcast::build(ir, single, lanes.int(32));
    let place = lanes.word(ir, 23);
    let shifted = ShRUI::build(ir, bits, place);
    let exponent = TruncI::build(ir, shifted, lanes.int(8));
    let result = Bitcast::build(ir, exponent, lanes.float(F8E8M0FNU));
    Some(result.into_value(ir))
}

/// The magnitudes 0 and 1 stand for 0 and 0.5. Each further one is half a binade more.
pub(super) fn from_f4(op: ExtF, ir: &mut Ir) -> Option<Value> {
    let lanes = Lanes::of(ir, op.input(ir), F4E2M1FN)?;
    let bits = lanes.widened_bits(ir, op.input(ir), 4);
    let [low_bits, sign_bit, sign_place, place, two, half] =
        [7, 8, 28, 22, 2, HALF].map(|it| lanes.word(ir, it));
    let magnitude = AndI::build(ir, bits, low_bits);
    let is_subnormal = CmpI::build(ir, IntPredicate::Ult, magnitude, two);
    let subnormal = MulI::build(ir, magnitude, half);
    let steps = ShLI::build(ir, magnitude, place);
    let normal = AddI::build(ir, steps, half);
    let unsigned = Select::build(ir, is_subnormal, subnormal, normal);
    let sign = AndI::build(ir, bits, sign_bit);
    let sign = ShLI::build(ir, sign, sign_place);
    let signed = OrI::build(ir, unsigned, sign).result(ir);
    Some(lanes.widen_f32(ir, op, signed))
}

/// The magnitude is the number of midpoints that the value is past. Ties go to the even side.
pub(super) fn to_f4(op: TruncF, ir: &mut Ir) -> Option<Value> {
    let lanes = Lanes::of(ir, op.result(ir), F4E2M1FN).filter(|_| op.rounding(ir).is_none())?;
    // A wider type stays as it is, so that nothing is rounded twice.
    let format = Some(ir.ty(op.input(ir)).lane().float_format()?).filter(|it| it.width() > 32);
    let format = format.unwrap_or(F32);
    let x = convert(ir, op.input(ir), lanes.float(format));
    let bits = Bitcast::build(ir, x, lanes.int(format.width()));
    let zero = constant(ir, lanes.int(format.width()), 0);
    let is_negative = CmpI::build(ir, IntPredicate::Slt, bits, zero);
    let negated = NegF::build(ir, x);
    let size = Select::build(ir, is_negative, negated, x);
    let [sign, plus] = [8, 0].map(|it| constant(ir, lanes.int(4), it));
    let mut code = Select::build(ir, is_negative, sign, plus).result(ir);
    for (below, midpoint) in [0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0].into_iter().enumerate() {
        let passes = if below % 2 == 0 { FloatPredicate::Ogt } else { FloatPredicate::Oge };
        let midpoint = Attr::splat(lanes.float(format), Float::from_f64(format, midpoint));
        let midpoint = Constant::build(ir, midpoint);
        let is_past = CmpF::build(ir, passes, size, midpoint);
        let step = ExtUI::build(ir, is_past, lanes.int(4));
        code = AddI::build(ir, code, step).result(ir);
    }
    let result = Bitcast::build(ir, code, lanes.float(F4E2M1FN));
    Some(result.into_value(ir))
}
