//! What the ops do when they run.

use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::Computation;
use xopt_ir::prelude::*;

use crate::formulas::{Formulas, Reals};
use crate::ops::*;

struct Numbers(Type);

impl Reals for Numbers {
    type Real = Scalar;

    fn constant(&self, value: f64) -> Scalar {
        self.0.float_format().map_or(Scalar::Poison, |format| Float::from_f64(format, value).into())
    }

    fn apply(&self, operator: Operator, operands: &[Scalar], is_test: bool) -> Scalar {
        evaluate(operator, operands, if is_test { Type::I1 } else { self.0 })
    }
}

/// None of the operators here is ever undefined.
fn evaluate(operator: Operator, operands: &[Scalar], ty: Type) -> Scalar {
    Computation::from(operator)
        .evaluate(operands, ty)
        .map_or(Scalar::Poison, |mut results| results.remove(0))
}

fn parts(m: &Machine, value: Value) -> Result<[Scalar; 2], Stop> {
    Ok([m.get(value).part(0)?.lane(0)?, m.get(value).part(1)?.lane(0)?])
}

struct ByFormula(Op);

impl From<Op> for ByFormula {
    fn from(op: Op) -> ByFormula {
        ByFormula(op)
    }
}

#[interface(ops(
    Abs, Angle, Neg, Conj, Signum, Exp, Expm1, Log, Log1p, Sqrt, Rsqrt, Sin, Cos, Tan, Tanh, Add,
    Sub, Mul, Div, Pow, Atan2, Equal, NotEqual, PowI
))]
impl Execute for ByFormula {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let op = self.0;
        let (first, last) = (ir.operand(op, 0), ir.operand(op, ir.operands(op).len() - 1));
        let numbers = Numbers(
            part_type(ir.ty(first))
                .filter(|ty| ty.width() <= Some(64))
                .ok_or_else(|| Stop::unsupported("parts of over 64 bits"))?,
        );
        let second = match part_type(ir.ty(last)) {
            Some(_) => parts(m, last)?,
            None => [
                evaluate(Operator::IntToFloat(Sign::Signed), &[m.get(last).lane(0)?], numbers.0),
                numbers.constant(0.0),
            ],
        };
        let result = Formulas(&numbers)
            .result(ir.name(op).as_str(), &parts(m, first)?, &second)
            .unwrap_or_default();
        match &result[..] {
            [real, imaginary] => {
                m.set(ir.result(op, 0), Datum::pair(real.clone(), imaginary.clone()))
            }
            _ => m.set_results(op, result.into_iter().map(Datum::from)),
        }
    }
}

#[interface]
impl Execute for Constant {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let parts = self.value(ir).as_array().unwrap_or_default();
        m.set(self.result(ir), Datum::pair(parts[0], parts[1]))
    }
}

#[interface]
impl Execute for Create {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(
            self.result(ir),
            Datum::pair(m.get(self.real(ir)).clone(), m.get(self.imaginary(ir)).clone()),
        )
    }
}

#[interface(ops(Re, Im))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(self.result(ir), m.get(self.complex(ir)).part(ir.is::<Im>(*self).into())?)
    }
}

#[interface]
impl Execute for Bitcast {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (operand, result) = (self.operand(ir), self.result(ir));
        let (from, to) = (ir.ty(operand), ir.ty(result));
        let Some(part) = part_type(from).or(part_type(to)).filter(|_| from != to) else {
            return m.set(result, m.get(operand).clone());
        };
        let width = part.width().unwrap_or(0);
        let bits = |number: Scalar, width| {
            evaluate(Operator::Bitcast, &[number], Type::int(width))
                .into_int()
                .ok_or_else(Stop::poison)
        };
        let from_bits = |bits: Int, ty| evaluate(Operator::Bitcast, &[bits.into()], ty);
        if part_type(from).is_some() {
            let [low, high] = parts(m, operand)?;
            let wide = |number| bits(number, width).map(|it| it.resize(2 * width, Sign::Unsigned));
            return m.set(result, from_bits(wide(high)?.shl(width).or(&wide(low)?), to));
        }
        let whole = bits(m.get(operand).lane(0)?, 2 * width)?;
        let half =
            |shift| from_bits(whole.shr(shift, Sign::Unsigned).resize(width, Sign::Unsigned), part);
        m.set(result, Datum::pair(half(0), half(width)))
    }
}
