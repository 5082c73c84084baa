//! `--arith-expand`: rewrites ops that targets often lack in terms of more basic ones.

mod small_floats;

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::simplify::splat_like;
use crate::*;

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
    use small_floats::*;
    let divisions = [CeilDivSI::name(), FloorDivSI::name(), CeilDivUI::name()];
    let int_extremes = [MaxSI::name(), MaxUI::name(), MinSI::name(), MinUI::name()];
    let float_extremes = [MaximumF::name(), MinimumF::name(), MaxNumF::name(), MinNumF::name()];
    let mut conversion = Conversion::of(&[])
        .rule_for(
            &divisions,
            |op, ir, _| Ok(expand_division(ir, op).ok_or("its shape is dynamic")?),
        )
        .rule_for(&int_extremes, |op, ir, _| Ok(int_extreme(op, ir)))
        .rule_for(&float_extremes, |op, ir, _| Ok(float_extreme(op, ir).ok_or(OTHER_TYPES)?))
        .rule_for(&[ScalingExtF::name(), ScalingTruncF::name()], |op, ir, _| {
            Ok(scaling_cast(op, ir).ok_or(OTHER_TYPES)?)
        });
    let formats: [(bool, Widen, Narrow); 3] = [
        (include_bf16, from_bf16, to_bf16),
        (include_f8e8m0, from_scale, to_scale),
        (include_f4e2m1, from_f4, to_f4),
    ];
    for (_, widen, narrow) in formats.into_iter().filter(|format| format.0) {
        conversion = conversion
            .rule(move |op: ExtF, ir, _| Ok(widen(op, ir).ok_or(OTHER_TYPES)?))
            .rule(move |op: TruncF, ir, _| Ok(narrow(op, ir).ok_or(OTHER_TYPES)?));
    }
    conversion.partial(ir, cx)
}

type Widen = fn(ExtF, &mut Ir) -> Option<Value>;
type Narrow = fn(TruncF, &mut Ir) -> Option<Value>;

const OTHER_TYPES: &str = "it is for other types";

/// Builds, at the cursor, a [`CeilDivSI`], [`CeilDivUI`] or [`FloorDivSI`] from truncating division.
/// Builds nothing for any other op, or for a tensor of dynamic shape.
pub fn expand_division(ir: &mut Ir, op: Op) -> Option<Value> {
    match ir.cast(op) {
        Some(unsigned) => unsigned_division(unsigned, ir),
        None if ir.is::<CeilDivSI>(op) || ir.is::<FloorDivSI>(op) => signed_division(op, ir),
        None => None,
    }
}

/// Truncating division is one off when it is inexact and rounded the wrong way.
fn signed_division(op: Op, ir: &mut Ir) -> Option<Value> {
    let (a, b) = (ir.operand(op, 0), ir.operand(op, 1));
    let (signs, step) =
        if ir.is::<CeilDivSI>(op) { (IntPredicate::Eq, 1) } else { (IntPredicate::Ne, -1) };
    let zero = Constant::build(ir, splat_like(ir, a, 0)?);
    let step = constant(ir, ir.ty(a), step);
    let quotient = DivSI::build(ir, a, b);
    let product = MulI::build(ir, quotient, b);
    let is_inexact = CmpI::build(ir, IntPredicate::Ne, a, product);
    let [a_negative, b_negative] = [a, b].map(|x| CmpI::build(ir, IntPredicate::Slt, x, zero));
    let is_wrong_way = CmpI::build(ir, signs, a_negative, b_negative);
    let is_off = AndI::build(ir, is_inexact, is_wrong_way);
    let adjusted = AddI::build(ir, quotient, step);
    let result = Select::build(ir, is_off, adjusted, quotient);
    Some(result.into_value(ir))
}

/// `(a - 1) / b + 1`, unless `a` is zero.
fn unsigned_division(op: CeilDivUI, ir: &mut Ir) -> Option<Value> {
    let (a, b) = (op.lhs(ir), op.rhs(ir));
    let zero = Constant::build(ir, splat_like(ir, a, 0)?);
    let is_zero = CmpI::build(ir, IntPredicate::Eq, a, zero);
    let one = constant(ir, ir.ty(a), 1);
    let less = SubI::build(ir, a, one);
    let quotient = DivUI::build(ir, less, b);
    let rounded = AddI::build(ir, quotient, one);
    let result = Select::build(ir, is_zero, zero, rounded);
    Some(result.into_value(ir))
}

fn int_extreme(op: Op, ir: &mut Ir) -> Select {
    let (a, b) = (ir.operand(op, 0), ir.operand(op, 1));
    let is_signed = ir.is::<MaxSI>(op) || ir.is::<MinSI>(op);
    let greater = if is_signed { IntPredicate::Sgt } else { IntPredicate::Ugt };
    let is_max = ir.is::<MaxSI>(op) || ir.is::<MaxUI>(op);
    let a_wins = CmpI::build(ir, if is_max { greater } else { greater.swapped() }, a, b);
    Select::build(ir, a_wins, a, b)
}

fn float_extreme(op: Op, ir: &mut Ir) -> Option<Value> {
    let a = ir.operand(op, 0);
    let b = ir.operand(op, 1);
    let ty = ir.ty(ir.result(op, 0));
    let is_max = ir.is::<MaximumF>(op) || ir.is::<MaxNumF>(op);
    let spreads_nan = ir.is::<MaximumF>(op) || ir.is::<MinimumF>(op);

    let flags = Flags::<FastMath>::from_attr(ir.attr(op, "fastmath")?)?;
    let bits = ty.with_element(Type::int(ty.lane().width()?));

    let a_wins =
        CmpF::build(ir, if is_max { FloatPredicate::Ugt } else { FloatPredicate::Ult }, a, b);
    let mut winner = Select::build(ir, a_wins, a, b);
    if spreads_nan && !flags.contains(FastMath::Nsz) {
        // Equal floats differ at most in the sign of zero, which a comparison does not see.
        let are_equal = CmpF::build(ir, FloatPredicate::Oeq, a, b);
        let [x, y] = [a, b].map(|it| Bitcast::build(ir, it, bits));
        let merged: Op =
            if is_max { AndI::build(ir, x, y).into() } else { OrI::build(ir, x, y).into() };
        let tie = Bitcast::build(ir, merged, ty);
        winner = Select::build(ir, are_equal, tie, winner);
    }
    // Any NaN has picked `a` so far. `b` is right if it is a NaN that spreads, or `a` one that does not.
    let suspect = if spreads_nan { b } else { a };
    let is_nan = CmpF::build(ir, FloatPredicate::Uno, suspect, suspect);
    let result = Select::build(ir, is_nan, b, winner);
    Some(result.into_value(ir))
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
    let flags = ir.attr(op, "fastmath").and_then(Flags::<FastMath>::from_attr);
    if !is_exponent {
        scale = TruncF::build(ir, scale, exponent).result(ir);
    }
    let factor = ExtF::build(ir, scale, wide);
    let result: Op = match narrowing {
        Some(cast) => {
            let scaled = DivF::build(ir, x, factor);
            let rounding = cast.rounding(ir);
            TruncF::build(ir, scaled, ty).set_rounding(ir, rounding).set_fastmath(ir, flags).into()
        }
        None => {
            let widened = ExtF::build(ir, x, ty).set_fastmath(ir, flags);
            MulF::build(ir, widened, factor).set_fastmath(ir, flags.unwrap_or_default()).into()
        }
    };
    Some(result.into_value(ir))
}
