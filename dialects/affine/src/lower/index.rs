//! Affine arithmetic as `arith` ops, built at the cursor.

use rustc_hash::FxHashMap;
use xopt_arith::{
    AddI, AndI, CeilDivSI, CmpI, DivSI, FloorDivSI, IntPredicate, MaxSI, MinSI, MulI, RemSI,
    Select, SubI, index, index_value,
};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::{DelinearizeIndex, LinearizeIndex, ValueMap};

/// `lhs op rhs`. The short forms of division are right only for a divisor known to be positive.
///
/// Sums and products carry no overflow flags: simplification reorders them, so a partial result
/// may wrap even though the whole does not.
fn operation(ir: &mut Ir, op: AffineOp, lhs: Value, rhs: Value) -> Value {
    let is_positive = ir.const_i64(rhs).is_some_and(|it| it > 0);
    match op {
        AffineOp::Add => AddI::build(ir, lhs, rhs).into_value(ir),
        AffineOp::Mul => MulI::build(ir, lhs, rhs).into_value(ir),
        AffineOp::Mod => {
            let remainder = RemSI::build(ir, lhs, rhs);
            let zero = index(ir, 0);
            let is_negative = CmpI::build(ir, IntPredicate::Slt, remainder, zero);
            let raised = AddI::build(ir, remainder, rhs);
            Select::build(ir, is_negative, raised, remainder).into_value(ir)
        }
        // For a negative `lhs`, -1 - (-1 - lhs) / rhs.
        AffineOp::FloorDiv if is_positive => {
            let zero = index(ir, 0);
            let minus_one = index(ir, -1);
            let is_negative = CmpI::build(ir, IntPredicate::Slt, lhs, zero);
            let flipped = SubI::build(ir, minus_one, lhs);
            let dividend = Select::build(ir, is_negative, flipped, lhs);
            let quotient = DivSI::build(ir, dividend, rhs);
            let flipped = SubI::build(ir, minus_one, quotient);
            Select::build(ir, is_negative, flipped, quotient).into_value(ir)
        }
        // For a positive `lhs`, (lhs - 1) / rhs + 1. Truncation rounds the others up already.
        AffineOp::CeilDiv if is_positive => {
            let (zero, one) = (index(ir, 0), index(ir, 1));
            let rounds_up = CmpI::build(ir, IntPredicate::Sle, lhs, zero);
            let lowered = SubI::build(ir, lhs, one);
            let dividend = Select::build(ir, rounds_up, lhs, lowered);
            let quotient = DivSI::build(ir, dividend, rhs);
            let raised = AddI::build(ir, quotient, one);
            Select::build(ir, rounds_up, quotient, raised).into_value(ir)
        }
        AffineOp::FloorDiv => FloorDivSI::build(ir, lhs, rhs).into_value(ir),
        AffineOp::CeilDiv => CeilDivSI::build(ir, lhs, rhs).into_value(ir),
    }
}

/// `built` has the operations so far, so that a repeated subexpression is computed once.
fn expression(
    ir: &mut Ir,
    inputs: &ValueMap,
    expr: AffineExpr,
    built: &mut FxHashMap<AffineExpr, Value>,
) -> Value {
    match expr.kind() {
        AffineKind::Constant(value) => index(ir, value),
        AffineKind::Dim(dim) => inputs.operands[dim as usize],
        AffineKind::Symbol(symbol) => inputs.operands[inputs.map.dims() + symbol as usize],
        AffineKind::Binary(..) if let Some(&value) = built.get(&expr) => value,
        AffineKind::Binary(op, lhs, rhs) => {
            let lhs = expression(ir, inputs, lhs, built);
            let rhs = expression(ir, inputs, rhs, built);
            let value = operation(ir, op, lhs, rhs);
            built.insert(expr, value);
            value
        }
    }
}

impl ValueMap {
    /// Builds, at the cursor, `arith` ops that compute each result.
    pub fn expand(&self, ir: &mut Ir) -> Values {
        let mut built = FxHashMap::default();
        self.map.results().iter().map(|&expr| expression(ir, self, expr, &mut built)).collect()
    }

    /// As [`ValueMap::expand`], giving the least result. Panics if there is none.
    pub fn expand_min(&self, ir: &mut Ir) -> Value {
        let least =
            self.expand(ir).into_iter().reduce(|a, b| MinSI::build(ir, a, b).into_value(ir));
        least.expect("a minimum needs a map with a result")
    }

    /// As [`ValueMap::expand`], giving the greatest result. Panics if there is none.
    pub fn expand_max(&self, ir: &mut Ir) -> Value {
        let most = self.expand(ir).into_iter().reduce(|a, b| MaxSI::build(ir, a, b).into_value(ir));
        most.expect("a maximum needs a map with a result")
    }
}

/// Whether each result is zero, where its flag is set, and at least zero elsewhere.
pub(super) fn condition(ir: &mut Ir, sides: &ValueMap, equalities: &[bool]) -> Value {
    let zero = index(ir, 0);
    let mut built = FxHashMap::default();
    let mut all = None;
    for (&expr, &is_equality) in sides.map.results().iter().zip(equalities) {
        let side = expression(ir, sides, expr, &mut built);
        let predicate = if is_equality { IntPredicate::Eq } else { IntPredicate::Sge };
        let holds = CmpI::build(ir, predicate, side, zero).into_value(ir);
        all = Some(all.map_or(holds, |all| AndI::build(ir, all, holds).into_value(ir)));
    }
    all.unwrap_or_else(|| xopt_arith::constant(ir, Type::I1, 1))
}

fn inner_radices(basis: Vec<Option<Mixed>>) -> impl DoubleEndedIterator<Item = Mixed> {
    basis.into_iter().skip(1).flatten()
}

pub(super) fn delinearize(ir: &mut Ir, op: DelinearizeIndex) -> Values {
    let mut rest = op.linear_index(ir);
    let mut digits = Values::new();
    for radix in inner_radices(op.basis(ir)).rev() {
        let radix = index_value(ir, radix);
        digits.push(operation(ir, AffineOp::Mod, rest, radix));
        rest = operation(ir, AffineOp::FloorDiv, rest, radix);
    }
    digits.push(rest);
    digits.into_iter().rev().take(ir.results(op).len()).collect()
}

pub(super) fn linearize(ir: &mut Ir, op: LinearizeIndex) -> Value {
    let mut digits = op.multi_index(ir).into_iter();
    let first = digits.next().unwrap_or_else(|| index(ir, 0));
    digits.zip(inner_radices(op.basis(ir))).fold(first, |outer, (digit, radix)| {
        let radix = index_value(ir, radix);
        let scaled = operation(ir, AffineOp::Mul, outer, radix);
        operation(ir, AffineOp::Add, scaled, digit)
    })
}
