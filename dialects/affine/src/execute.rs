//! What the ops do when they run.

use xopt_interp::{Data, Datum, Execute, Machine, Stop};
use xopt_ir::prelude::*;
use xopt_ir::{Indices, Mixed};

use crate::{
    Apply, DelinearizeIndex, For, If, LinearizeIndex, Load, Max, Min, Parallel, Prefetch, Store,
    ValueMap, VectorLoad, VectorStore,
};

/// Sums and products wrap, as their lowering does, but simplifying an expression may assume not.
fn operation(m: &mut Machine, op: AffineOp, lhs: i64, rhs: i64) -> Result<i64, Stop> {
    m.charge(1)?;
    if rhs < 0 && matches!(op, AffineOp::FloorDiv | AffineOp::CeilDiv) {
        m.unspecified("an affine expression divides by a negative number");
    }
    op.apply(lhs, rhs).map(Ok).unwrap_or_else(|| {
        m.unspecified("an affine expression overflows");
        match op {
            AffineOp::Add => Ok(lhs.wrapping_add(rhs)),
            AffineOp::Mul => Ok(lhs.wrapping_mul(rhs)),
            _ if rhs == 0 => Err(Stop::undefined("division by zero")),
            _ => Err(Stop::undefined("the divisor is negative")),
        }
    })
}

/// MLIR's loop passes compute new bounds as if none were further from 0 than this.
const MAX_BOUND: u64 = 1 << 48;

fn value_of(m: &mut Machine, inputs: &ValueMap, expr: AffineExpr) -> Result<i64, Stop> {
    match expr.kind() {
        AffineKind::Constant(value) => Ok(value),
        AffineKind::Binary(op, lhs, rhs) => {
            let lhs = value_of(m, inputs, lhs)?;
            let rhs = value_of(m, inputs, rhs)?;
            operation(m, op, lhs, rhs)
        }
        _ => m.index(inputs.operand_of(expr).expect("a map has an operand for each input")),
    }
}

fn results(m: &mut Machine, inputs: &ValueMap) -> Result<Indices, Stop> {
    inputs.map.results().iter().map(|&expr| value_of(m, inputs, expr)).collect()
}

fn extreme(m: &mut Machine, inputs: &ValueMap, pick: fn(i64, i64) -> i64) -> Result<i64, Stop> {
    let picked = results(m, inputs)?.into_iter().reduce(pick);
    picked.ok_or_else(|| Stop::undefined("a map has no result"))
}

#[interface(ops(Apply, Min, Max))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let value =
            extreme(m, &self.value_map(ir), if ir.is::<Min>(*self) { i64::min } else { i64::max })?;
        m.set(self.result(ir), Datum::index(value))
    }
}

#[interface]
impl Execute for Load {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.memref(ir))?;
        let indices = results(m, &self.value_map(ir))?;
        let element = m.memory().load(&memref, memref.position(&indices)?)?;
        m.set(self.result(ir), element)
    }
}

#[interface]
impl Execute for Store {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.memref(ir))?;
        let indices = results(m, &self.value_map(ir))?;
        let element = m.get(self.value(ir)).clone();
        m.memory_mut().store(&memref, memref.position(&indices)?, &element)
    }
}

#[interface(ops(VectorLoad, VectorStore))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (vector, memref, subscripts) = crate::access::parts(ir, (*self).into());
        let memref = m.memref(memref)?;
        let start = results(m, &subscripts)?;
        if ir.is::<VectorLoad>(*self) {
            m.load_lanes(vector, &memref, &start)
        } else {
            m.store_lanes(vector, &memref, &start)
        }
    }
}

#[interface]
impl Execute for Prefetch {
    fn execute(&self, _: &Ir, _: &mut Machine) -> Result<(), Stop> {
        Ok(())
    }
}

#[interface]
impl Execute for For {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lower = extreme(m, &self.lower_bound(ir), i64::max)?;
        let upper = extreme(m, &self.upper_bound(ir), i64::min)?;
        if lower.unsigned_abs().max(upper.unsigned_abs()) > MAX_BOUND {
            m.assumed_away("an affine loop has a bound close to overflow");
        }
        let body = self.body(ir);
        let mut carried = m.get_all(&self.inits(ir));
        let step = usize::try_from(self.step(ir)).ok().filter(|&step| step > 0);
        let step = step.ok_or_else(|| Stop::undefined("the step is not positive"))?;
        for iv in (lower..upper).step_by(step) {
            carried = m.run(body, std::iter::once(Datum::index(iv)).chain(carried))?;
        }
        m.set_results(*self, carried)
    }
}

#[interface]
impl Execute for If {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let sides = results(m, &self.value_map(ir))?;
        let holds = |(&side, &is_equality): (&i64, &bool)| side == 0 || side > 0 && !is_equality;
        let all_hold = sides.iter().zip(self.condition(ir).equalities()).all(holds);
        let taken = if all_hold { Some(self.then_body(ir)) } else { self.else_body(ir) };
        let yielded = taken.map(|block| m.run(block, [])).transpose()?;
        m.set_results(*self, yielded.unwrap_or_default())
    }
}

#[interface]
impl Execute for Parallel {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let mut bounds = |maps: Vec<ValueMap>, pick: fn(i64, i64) -> i64| {
            maps.iter().map(|map| extreme(m, map, pick)).collect::<Result<Indices, Stop>>()
        };
        let lower = bounds(self.lower_bounds(ir), i64::max)?;
        let upper = bounds(self.upper_bounds(ir), i64::min)?;
        let reductions: Vec<_> = self.reductions(ir).into_iter().zip(self.results(ir)).collect();
        let identities = reductions.iter().map(|(kind, result)| kind.identity(ir.ty(*result)));
        let mut totals: Data = identities.map(|it| it.map_or(Datum::POISON, Datum::from)).collect();
        m.parallel_loop([&lower, &upper, &self.steps(ir)], |m, ivs| {
            let parts = m.run(self.body(ir), ivs)?;
            for ((total, part), &(kind, result)) in totals.iter_mut().zip(parts).zip(&reductions) {
                m.set_elements(result, |m, lane| {
                    let Some(operator) = kind.operator() else { return part.element(lane) };
                    let lanes = [total.element(lane)?, part.element(lane)?];
                    m.compute(operator, &lanes, ir.ty(result).lane())
                })?;
                *total = m.get(result).clone();
            }
            Ok(())
        })?;
        m.set_results(*self, totals)
    }
}

/// The radix of each digit. The first only makes a promise, so poison there counts as none.
fn radices(m: &mut Machine, basis: Vec<Option<Mixed>>) -> Result<(Option<i64>, Indices), Stop> {
    let radix = |radix: Mixed| match radix {
        Mixed::Constant(constant) => Ok(constant),
        Mixed::Value(value) => m.index(value),
    };
    let outer = basis.first().copied().flatten().and_then(|it| radix(it).ok());
    let inner: Indices =
        basis.into_iter().skip(1).flatten().map(radix).collect::<Result<_, _>>()?;
    if outer.iter().chain(&inner).try_fold(1i64, |all, &radix| all.checked_mul(radix)).is_none() {
        m.unspecified("the product of a basis overflows");
    }
    Ok((outer, inner))
}

fn is_digit(digit: i64, radix: Option<i64>) -> bool {
    radix.is_none_or(|radix| (0..radix).contains(&digit))
}

#[interface]
impl Execute for DelinearizeIndex {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (outer, inner) = radices(m, self.basis(ir))?;
        let mut rest = m.index(self.linear_index(ir))?;
        let mut digits = Indices::new();
        for &radix in inner.iter().rev() {
            digits.push(operation(m, AffineOp::Mod, rest, radix)?);
            rest = operation(m, AffineOp::FloorDiv, rest, radix)?;
        }
        if !is_digit(rest, outer) {
            m.unspecified("an index is outside its basis");
        }
        digits.push(rest);
        m.set_results(*self, digits.into_iter().rev().map(Datum::index))
    }
}

#[interface]
impl Execute for LinearizeIndex {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (outer, inner) = radices(m, self.basis(ir))?;
        let digits = m.indices(&self.multi_index(ir))?;
        let all_radices = std::iter::once(outer).chain(inner.iter().copied().map(Some));
        if self.disjoint(ir)
            && !digits.iter().zip(all_radices).all(|(&digit, radix)| is_digit(digit, radix))
        {
            m.unspecified("an index is outside its basis");
        }
        let mut sum = digits.first().copied().unwrap_or(0);
        for (&digit, radix) in digits.iter().skip(1).zip(inner) {
            let scaled = operation(m, AffineOp::Mul, sum, radix)?;
            sum = operation(m, AffineOp::Add, scaled, digit)?;
        }
        m.set(self.linear_index(ir), Datum::index(sum))
    }
}
