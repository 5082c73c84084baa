//! Linear forms as `arith` ops, built at the cursor. The run-time test on the parameters keeps them
//! from overflowing.

use xopt_arith::{AddI, CmpI, FloorDivSI, IntPredicate, MaxSI, MinSI, MulI, ShRSI, index};
use xopt_ir::prelude::*;
use xopt_presburger::{Integer, Linear};

use crate::guard::PARAMETER_BITS;
use crate::{Attempt, guard, require};

pub(super) type Variables<'a> = &'a dyn Fn(usize) -> Value;

fn within(number: &Integer, bits: u32) -> Attempt<i64> {
    let small = number.to_i64().filter(|it| it.unsigned_abs() >> bits == 0);
    small.ok_or_else(|| {
        xopt_loops::Declined::new("a bound or a subscript has a constant that is too large")
    })
}

pub(super) fn linear(ir: &mut Ir, form: &Linear, value: Variables<'_>) -> Attempt<Value> {
    let mut terms = Values::new();
    for (var, coefficient) in form.terms() {
        terms.push(match within(coefficient, 16)? {
            1 => value(var),
            factor => {
                let factor = index(ir, factor);
                MulI::build(ir, value(var), factor).result(ir)
            }
        });
    }
    if terms.is_empty() || !form.constant().is_zero() {
        terms.push(index(ir, within(form.constant(), PARAMETER_BITS)?));
    }
    Ok(terms
        .into_iter()
        .reduce(|sum, term| AddI::build(ir, sum, term).result(ir))
        .expect("there is a term"))
}

fn floor_div(ir: &mut Ir, dividend: Value, divisor: i64) -> Value {
    match divisor {
        1 => dividend,
        _ if divisor.count_ones() == 1 => {
            let count = index(ir, divisor.ilog2().into());
            ShRSI::build(ir, dividend, count).result(ir)
        }
        _ => {
            let divisor = index(ir, divisor);
            FloorDivSI::build(ir, dividend, divisor).result(ir)
        }
    }
}

/// The first value of `var` that a wall allows, or the first that it no longer does.
pub(super) fn border(
    ir: &mut Ir,
    wall: &Linear,
    var: usize,
    value: Variables<'_>,
) -> Attempt<Value> {
    let mut rest = wall.clone();
    let factor = within(&rest.take(var), 16)?;
    let dividend = if factor > 0 { -rest + (factor - 1) } else { rest - factor };
    let dividend = linear(ir, &dividend, value)?;
    Ok(floor_div(ir, dividend, factor.abs()))
}

/// The first value of `var` inside some walls, and the first past them.
pub(crate) fn bounds(
    ir: &mut Ir,
    walls: &[Linear],
    var: usize,
    value: Variables<'_>,
) -> Attempt<[Value; 2]> {
    let mut side = |sign: i64| {
        let borders = walls
            .iter()
            .filter(|it| it.coefficient(var).signum() == sign)
            .map(|it| border(ir, it, var, value));
        let borders = borders.collect::<Attempt<Values>>()?;
        require!(!borders.is_empty(), "a loop has no bound");
        Ok(extreme(ir, borders, sign > 0))
    };
    Ok([side(1)?, side(-1)?])
}

/// Panics if there are none.
pub(super) fn extreme(
    ir: &mut Ir,
    values: impl IntoIterator<Item = Value>,
    is_greatest: bool,
) -> Value {
    let pick = |a, b| {
        if is_greatest {
            MaxSI::build(ir, a, b).result(ir)
        } else {
            MinSI::build(ir, a, b).result(ir)
        }
    };
    values.into_iter().reduce(pick).expect("there is a value")
}

pub(super) fn less(ir: &mut Ir, a: Value, b: Value) -> Value {
    CmpI::build(ir, IntPredicate::Slt, a, b).result(ir)
}

/// Whether a point is inside some walls. `None` if there are none.
pub(crate) fn inside(
    ir: &mut Ir,
    walls: &[Linear],
    value: Variables<'_>,
) -> Attempt<Option<Value>> {
    let test = |wall: &Linear| {
        let side = linear(ir, wall, value)?;
        let zero = index(ir, 0);
        Ok(CmpI::build(ir, IntPredicate::Sge, side, zero).result(ir))
    };
    let tests = walls.iter().map(test).collect::<Attempt<Values>>()?;
    Ok(guard::all(ir, tests))
}
