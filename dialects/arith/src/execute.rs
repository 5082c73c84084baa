//! What runs other than by an `eval`.

use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::prelude::*;

use crate::eval::{ignoring_nan, maximum, minimum};
use crate::{AtomicRmwKind, MaxNumF, MinNumF, Select};

/// Its `eval` only chooses between numbers, and it may choose between values of any type.
#[interface]
impl Execute for Select {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let choice =
            |bit: &Int| if bit.is_zero() { self.false_value(ir) } else { self.true_value(ir) };
        let condition = match m.get(self.condition(ir)) {
            Datum::Scalar(Scalar::Int(bit)) => {
                return m.set(self.result(ir), m.get(choice(bit)).clone());
            }
            Datum::Scalar(_) => return Err(Stop::poison()),
            lanes => lanes.clone(),
        };
        m.set_lanes(self.result(ir), |m, lane| match condition.lane(lane)?.into_int() {
            Some(bit) => m.get(choice(&bit)).lane(lane),
            None => Ok(Scalar::Poison),
        })
    }
}

/// As their `eval`, which has to pick one of two zeros where either is right.
#[interface(ops(MaxNumF, MinNumF))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (lhs, rhs, mut had_choice) = (self.lhs(ir), self.rhs(ir), false);
        m.set_lanes(self.result(ir), |m, lane| {
            let pair = [m.get(lhs).lane(lane)?, m.get(rhs).lane(lane)?];
            had_choice |= matches!(pair, [Scalar::Float(a), Scalar::Float(b)] if a.is_zero() && b == a.negated());
            Ok(ir.evaluate(*self, &pair).expect("the op has an eval")?.remove(0))
        })?;
        if had_choice {
            m.unspecified("either of two zeros is right");
        }
        Ok(())
    }
}

impl AtomicRmwKind {
    /// Combines two lanes, as the op that [`AtomicRmwKind::combine`] builds would.
    pub fn apply(self, old: &Scalar, new: &Scalar) -> Scalar {
        use AtomicRmwKind::*;
        use Scalar::{Float as F, Int as I};
        match (self, old, new) {
            (Assign, _, _) => new.clone(),
            (Addf, F(a), F(b)) => a.plus(*b).into(),
            (Mulf, F(a), F(b)) => a.times(*b).into(),
            (Maximumf, F(a), F(b)) => maximum(*a, *b).into(),
            (Minimumf, F(a), F(b)) => minimum(*a, *b).into(),
            (Maxnumf, F(a), F(b)) => ignoring_nan(*a, *b, maximum).into(),
            (Minnumf, F(a), F(b)) => ignoring_nan(*a, *b, minimum).into(),
            (Addi, I(a), I(b)) => a.wrapping_add(b).into(),
            (Muli, I(a), I(b)) => a.wrapping_mul(b).into(),
            (Andi, I(a), I(b)) => a.and(b).into(),
            (Ori, I(a), I(b)) => a.or(b).into(),
            (Xori, I(a), I(b)) => a.xor(b).into(),
            (Maxs, I(a), I(b)) => a.max(b, Sign::Signed).into(),
            (Maxu, I(a), I(b)) => a.max(b, Sign::Unsigned).into(),
            (Mins, I(a), I(b)) => a.min(b, Sign::Signed).into(),
            (Minu, I(a), I(b)) => a.min(b, Sign::Unsigned).into(),
            _ => Scalar::Poison,
        }
    }
}
