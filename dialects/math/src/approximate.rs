//! `approximate-math`: functions as plain arithmetic, which runs in vectors, where an op has the flag `afn`.
//!
//! Each reduces its argument to a small range, on which a short polynomial is exact to the last bits. NaNs,
//! infinities, zeros and subnormals come out as from the C library.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use xopt_arith::Builder;
use xopt_ir::FloatPredicate::{Oeq, Oge, Ogt, Olt};
use xopt_ir::MathFunction;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::FPowI;

/// The leading bits of ln 2, whose product with any exponent is exact, and the rest.
const LN_2_HIGH: f64 = 355.0 / 512.0;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;
/// The greatest constant power that is multiplied out.
const MAX_POWER: i64 = 4;

/// Fits at Chebyshev's nodes, lowest degree first: of `erf(x) / x` in `x²` up to 1, and of `ln erfc(x)` in `x - 1` from
/// there to 4, where `erf` rounds to 1.
const ERF_NEAR: [f64; 7] = [
    1.128379166e+00,
    -3.761262690e-01,
    1.128359746e-01,
    -2.685432880e-02,
    5.189311943e-03,
    -8.018854995e-04,
    7.882497117e-05,
];
const ERF_FAR: [f64; 8] = [
    -1.849605515e+00,
    -2.638967039e+00,
    -8.431137187e-01,
    -4.153212993e-02,
    9.982367757e-03,
    -1.950453522e-03,
    2.625041132e-04,
    -1.731174792e-05,
];

/// Arithmetic on floats of one type, or on vectors of them.
struct Floats<'a> {
    b: Builder<'a>,
    ty: Type,
    /// The integers of the same size.
    bits: Type,
    fraction_bits: i64,
    bias: i64,
}

impl Floats<'_> {
    fn is_single(&self) -> bool {
        self.ty.lane() == Type::F32
    }

    fn apply(&self, operator: Operator, operands: &[Value]) -> Value {
        self.b
            .with_ir(|ir| crate::build(ir, operator, operands, self.ty))
            .expect("the dialect has it")
    }

    fn polynomial(&self, x: Value, coefficients: impl DoubleEndedIterator<Item = f64>) -> Value {
        let b = &self.b;
        let terms = coefficients.rev().map(|it| b.value(it, self.ty));
        terms.reduce(|sum, next| b.add(b.mul(sum, x), next)).expect("it has a term")
    }

    /// A NaN stays.
    fn at_most(&self, x: Value, limit: f64) -> Value {
        self.b.select(self.b.fcmp(Ogt, x, limit), limit, x)
    }

    fn power_of_two(&self, exponent: Value) -> Value {
        self.b.bitcast(self.b.shl(self.b.add(exponent, self.bias), self.fraction_bits), self.ty)
    }

    /// For `x = n ln 2 + r` with a small `r`: the integer `n`, and `e^r - 1`.
    fn reduced(&self, x: Value) -> (Value, Value) {
        let b = &self.b;
        // Adding this rounds to an integer, and leaves that in the low bits.
        let shifter = b.value(1.5 * 2f64.powi(self.fraction_bits as i32), self.ty);
        let shifted = b.add(b.mul(x, LOG2_E), shifter);
        let n = b.sub(shifted, shifter);
        let r = b.sub(b.sub(x, b.mul(n, LN_2_HIGH)), b.mul(n, LN_2_LOW));
        let factorial = |k: i32| (1..=k).map(f64::from).product::<f64>();
        let tail = self
            .polynomial(r, (2..=if self.is_single() { 7 } else { 13 }).map(|k| 1.0 / factorial(k)));
        (
            b.sub(b.bitcast(shifted, self.bits), b.bitcast(shifter, self.bits)),
            b.add(b.mul(b.mul(r, r), tail), r),
        )
    }

    fn exp(&self, x: Value) -> Value {
        let b = &self.b;
        let limit = (self.bias + self.fraction_bits + 2) as f64 * LN_2;
        let (n, rest) =
            self.reduced(self.at_most(b.select(b.fcmp(Olt, x, -limit), -limit, x), limit));
        // In two steps, since 2^n may be too large or too small where the result is not.
        let half = b.shr(n, 1, Sign::Signed);
        b.mul(b.mul(b.add(rest, 1.0), self.power_of_two(half)), self.power_of_two(b.sub(n, half)))
    }

    /// `e / (e + 2)` with `e = exp(2 |x|) - 1`, which is exact near zero too.
    fn tanh(&self, x: Value) -> Value {
        let b = &self.b;
        let size = self.at_most(self.apply(Operator::FAbs, &[x]), 20.0);
        let (n, rest) = self.reduced(b.add(size, size));
        let scale = self.power_of_two(n);
        let e = b.add(b.mul(scale, rest), b.sub(scale, 1.0));
        self.apply(Operator::CopySign, &[b.div(e, b.add(e, 2.0), Sign::Signed), x])
    }

    fn erf(&self, x: Value) -> Value {
        let b = &self.b;
        let size = self.at_most(self.apply(Operator::FAbs, &[x]), 4.0);
        let near = b.mul(size, self.polynomial(b.mul(size, size), ERF_NEAR.into_iter()));
        let (n, rest) = self.reduced(self.polynomial(b.sub(size, 1.0), ERF_FAR.into_iter()));
        let far = b.sub(1.0, b.mul(b.add(rest, 1.0), self.power_of_two(n)));
        self.apply(Operator::CopySign, &[b.select(b.fcmp(Olt, size, 1.0), near, far), x])
    }

    /// For `x = 2^n (1 + f)` and `s = f / (2 + f)`, it is `n ln 2 + 2 atanh s`.
    fn log(&self, x: Value) -> Value {
        let b = &self.b;
        let is_subnormal = b.fcmp(Olt, x, 2f64.powi(1 - self.bias as i32));
        let normal = b.select(is_subnormal, b.mul(x, 2f64.powi(self.fraction_bits as i32)), x);
        let above = b.sub(
            b.bitcast(normal, self.bits),
            b.bitcast(b.value(SQRT_2 / 2.0, self.ty), self.bits),
        );
        let exponent = b.shr(above, self.fraction_bits, Sign::Signed);
        let f = b.sub(
            b.bitcast(
                b.sub(b.bitcast(normal, self.bits), b.shl(exponent, self.fraction_bits)),
                self.ty,
            ),
            1.0,
        );
        let n = b.cast(
            b.select(is_subnormal, b.sub(exponent, self.fraction_bits), exponent),
            self.ty,
            Sign::Signed,
        );
        let s = b.div(f, b.add(f, 2.0), Sign::Signed);
        let square = b.mul(s, s);
        let odd = (1..=if self.is_single() { 4 } else { 10 }).map(|k| 2.0 / f64::from(2 * k + 1));
        // As 2 s = f - s f, the leading term has no rounding error.
        let correction = b.mul(s, b.sub(f, b.mul(square, self.polynomial(square, odd))));
        let finite = b.add(b.mul(n, LN_2_HIGH), b.sub(f, b.sub(correction, b.mul(n, LN_2_LOW))));
        let positive = b.select(b.fcmp(Olt, x, f64::INFINITY), finite, x);
        b.select(
            b.fcmp(Oeq, x, 0.0),
            f64::NEG_INFINITY,
            b.select(b.fcmp(Oge, x, 0.0), positive, f64::NAN),
        )
    }
}

fn approximate(ir: &mut Ir, op: Op) -> Option<Value> {
    let ty = ir.ty(ir.results(op).next()?);
    let (fraction_bits, bias) = [(Type::F32, (23, 127)), (Type::F64, (52, 1023))]
        .into_iter()
        .find(|it| it.0 == ty.lane())?
        .1;
    if ty.is_tensor() || !ir.arith_flags(op).contains(ArithFlags::AFN) {
        return None;
    }
    let x = ir.operands(op).next()?;
    let operator = ir.operator(op);
    let power = match operator {
        Some(Operator::Math(MathFunction::Pow)) => ir
            .const_float(ir.operand(op, 1))
            .map(|it| it.to_f64())
            .filter(|it| it.fract() == 0.0)
            .map(|it| it as i64),
        _ => ir.cast::<FPowI>(op).and_then(|_| ir.const_i64(ir.operand(op, 1))),
    };
    ir.focus(op);
    let bits = ty.with_element(Type::int(ty.lane().width()?));
    // Regrouping would undo the reductions.
    let floats =
        Floats { b: Builder::with_flags(ir, ArithFlags::CONTRACT), ty, bits, fraction_bits, bias };
    Some(match (operator, power) {
        (_, Some(power @ 1..=MAX_POWER)) => {
            (1..power).fold(x, |product, _| floats.b.mul(product, x))
        }
        (Some(Operator::Math(MathFunction::Exp)), _) => floats.exp(x),
        (Some(Operator::Math(MathFunction::Log)), _) => floats.log(x),
        (Some(Operator::Math(MathFunction::Tanh)), _) => floats.tanh(x),
        (Some(Operator::Math(MathFunction::Erf)), _) if floats.is_single() => floats.erf(x),
        _ => return None,
    })
}

/// Writes `exp`, `log`, `tanh`, `erf` and small powers as arithmetic, where they have the flag `afn`.
#[pass(name = "approximate-math", per_scope)]
fn approximate_all(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for op in Vec::from_iter(
        ir.walk(root).skip_isolated().filter(|&op| ir.name(op).dialect_name() == "math"),
    ) {
        if let Some(value) = approximate(ir, op) {
            ir.replace_op(op, value);
            cx.count("approximated", 1);
        }
    }
    Ok(())
}
