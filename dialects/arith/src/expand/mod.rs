//! `--arith-expand`: rewrites ops that targets often lack in terms of more basic ones.

mod small_floats;

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::simplify::{operands, splat_like};
use crate::*;

use IntPredicate::{Eq, Ne, Sgt, Slt, Ugt};
use Operator::{Div, Max, MaxNum, Maximum, Min, Minimum};

/// Expands rounding divisions, minima, maxima and scaling casts into more basic arith ops.
#[pass(
    name = "arith-expand",
    title = "ArithExpandOpsPass",
    consumes(
        "arith.ceildivsi",
        "arith.ceildivui",
        "arith.floordivsi",
        "arith.scaling_extf",
        "arith.scaling_truncf"
    ),
    consumes("arith.maxsi", "arith.maxui", "arith.minsi", "arith.minui"),
    consumes("arith.maximumf", "arith.maxnumf", "arith.minimumf", "arith.minnumf"),
    produces("arith")
)]
fn arith_expand(
    _: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Also expand conversions between bf16 and f32.
    #[default(false)]
    include_bf16: bool,
    /// Also expand conversions to and from f8E8M0FNU.
    #[default(false)]
    include_f8e8m0: bool,
    /// Also expand conversions to and from f4E2M1FN.
    #[default(false)]
    include_f4e2m1: bool,
) -> Result {
    use small_floats::{BFLOAT, NIBBLE, SCALE};
    let divisions = [CeilDivSI::name(), FloorDivSI::name(), CeilDivUI::name()];
    let int_extremes = [MaxSI::name(), MaxUI::name(), MinSI::name(), MinUI::name()];
    let float_extremes = [MaximumF::name(), MinimumF::name(), MaxNumF::name(), MinNumF::name()];
    let mut conversion = Conversion::of(&[])
        .rule_for(&divisions, |op, ir, _| Ok(expand_division(ir, op).ok_or(DYNAMIC_SHAPE)?))
        .rule_for(&int_extremes, |op, ir, _| Ok(int_min_max(op, ir).ok_or(OTHER_TYPES)?))
        .rule_for(&float_extremes, |op, ir, _| Ok(float_min_max(op, ir).ok_or(OTHER_TYPES)?))
        .rule_for(&[ScalingExtF::name(), ScalingTruncF::name()], |op, ir, _| {
            Ok(scaling_cast(op, ir).ok_or(OTHER_TYPES)?)
        });
    let formats = [(include_bf16, BFLOAT), (include_f8e8m0, SCALE), (include_f4e2m1, NIBBLE)];
    for (_, expansion) in formats.into_iter().filter(|format| format.0) {
        conversion = conversion.rule_for(&[ExtF::name(), TruncF::name()], move |op, ir, _| {
            Ok(expansion.apply(ir, op).ok_or(OTHER_TYPES)?)
        });
    }
    conversion.partial(ir, cx)
}

const OTHER_TYPES: &str = "it is for other types";
const DYNAMIC_SHAPE: &str = "its shape is dynamic";

/// Builds, at the cursor, a [`CeilDivSI`], [`CeilDivUI`] or [`FloorDivSI`] from truncating division.
/// Builds nothing for an op that computes anything else, or for a tensor of dynamic shape.
pub fn expand_division(ir: &mut Ir, op: Op) -> Option<Value> {
    let (sign, rounds_up) = match ir.operator(op)? {
        Div(sign, Quotient::Ceiling) => (sign, true),
        Div(Sign::Signed, Quotient::Floor) => (Sign::Signed, false),
        _ => return None,
    };
    let [x, y] = operands(op, ir);
    splat_like(ir, x, 0)?;
    let b = Builder::new(ir);
    let zero = b.value(0, b.ty(x));
    if sign == Sign::Unsigned {
        // (x - 1) / y + 1, unless x is zero.
        let is_zero = b.cmp(Eq, x, zero);
        let one = b.value(1, b.ty(x));
        return Some(b.select(is_zero, zero, b.add(b.div(b.sub(x, one), y, sign), one)));
    }
    // Truncating division is one off when it is inexact and rounded the wrong way.
    let (signs, step) = if rounds_up { (Eq, 1) } else { (Ne, -1) };
    let step = b.value(step, b.ty(x));
    let quotient = b.div(x, y, sign);
    let is_inexact = b.cmp(Ne, x, b.mul(quotient, y));
    let is_wrong_way = b.cmp(signs, b.cmp(Slt, x, zero), b.cmp(Slt, y, zero));
    Some(b.select(b.and(is_inexact, is_wrong_way), b.add(quotient, step), quotient))
}

fn int_min_max(op: Op, ir: &mut Ir) -> Option<Value> {
    let greater = |sign| if sign == Sign::Signed { Sgt } else { Ugt };
    let wins = match ir.operator(op)? {
        Max(sign) => greater(sign),
        Min(sign) => greater(sign).swapped(),
        _ => return None,
    };
    let [x, y] = operands(op, ir);
    let b = Builder::new(ir);
    Some(b.select(b.cmp(wins, x, y), x, y))
}

fn float_min_max(op: Op, ir: &mut Ir) -> Option<Value> {
    let [x, y] = operands(op, ir);
    let xopt_ir::Computation { operator, flags } = ir.computation(op)?;
    let is_max = matches!(operator, Maximum | MaxNum);
    let spreads_nan = matches!(operator, Maximum | Minimum);
    let bits = Type::int(ir.ty(x).lane().width()?);
    let b = Builder::new(ir);
    let wins = if is_max { FloatPredicate::Ugt } else { FloatPredicate::Ult };
    let mut winner = b.select(b.fcmp(wins, x, y), x, y);
    if spreads_nan && !flags.contains(ArithFlags::NSZ) {
        // Equal floats differ at most in the sign of zero, which a comparison does not see.
        let are_equal = b.fcmp(FloatPredicate::Oeq, x, y);
        let [p, q] = [x, y].map(|it| b.bitcast(it, bits));
        let tie = b.bitcast(if is_max { b.and(p, q) } else { b.or(p, q) }, b.ty(x));
        winner = b.select(are_equal, tie, winner);
    }
    // Any NaN has picked `x` so far. `y` is right if it is a NaN that spreads, or `x` one that does not.
    let suspect = if spreads_nan { y } else { x };
    Some(b.select(b.fcmp(FloatPredicate::Uno, suspect, suspect), y, winner))
}

/// The scale is converted to the wide type, and applied there.
fn scaling_cast(op: Op, ir: &mut Ir) -> Option<Value> {
    let x = ir.operand(op, 0);
    let mut scale = ir.operand(op, 1);
    let ty = ir.ty(ir.result(op, 0));
    let narrowing = ir.cast::<ScalingTruncF>(op);
    let wide = if narrowing.is_some() { ir.ty(x) } else { ty };
    let exponent = wide.with_element(Type::float(FloatFormat::F8E8M0FNU));
    let given = ir.ty(scale);
    let is_exponent = given == exponent;
    let converts = given.with_element(wide.lane()) == wide && given.lane().width()? > 8;
    if wide.lane().width()? <= 8 || !is_exponent && !converts {
        return None;
    }
    let flags = match narrowing {
        Some(cast) => cast.fastmath(ir),
        None => ir.cast::<ScalingExtF>(op)?.fastmath(ir),
    };
    if !is_exponent {
        scale = TruncF::build(ir, scale, exponent).set_fastmath(ir, flags).result(ir);
    }
    let factor = ExtF::build(ir, scale, wide).set_fastmath(ir, flags);
    if let Some(cast) = narrowing {
        let scaled = DivF::build(ir, x, factor).set_fastmath(ir, flags.unwrap_or_default());
        let narrow = TruncF::build(ir, scaled, ty).set_rounding(ir, cast.rounding(ir));
        return Some(narrow.set_fastmath(ir, flags).result(ir));
    }
    let widened = ExtF::build(ir, x, ty).set_fastmath(ir, flags);
    Some(MulF::build(ir, widened, factor).set_fastmath(ir, flags.unwrap_or_default()).result(ir))
}
