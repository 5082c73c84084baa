//! Simplifications that hold whether `index` has 32 bits or 64.

use xopt_arith::IntPredicate;
use xopt_ir::prelude::*;

use crate::{Add, And, Cmp, CmpPredicate, Constant, MaxS, MaxU, MinS, MinU, Mul, Or, Sub, XOr};

/// Whether a 32-bit target, given the low halves of the operands, gets the low half of the result.
pub(crate) fn is_portable(op: Op, ir: &Ir, operands: &[Scalar]) -> bool {
    let narrow = |scalar: &Scalar, value: Value| match scalar {
        Scalar::Int(int) if ir.ty(value) == Type::INDEX => int.resize(32, Sign::Unsigned).into(),
        other => other.clone(),
    };
    let result_of =
        |operands: &[Scalar]| Some(narrow(&ir.evaluate(op, operands)?.ok()?[0], ir.result(op, 0)));
    let halves: SmallVec<[Scalar; 2]> =
        operands.iter().zip(ir.operands(op)).map(|(scalar, value)| narrow(scalar, value)).collect();
    result_of(&halves) == result_of(operands)
}

#[fold(ops(Add, Sub))]
fn zero_changes_nothing(op: Op, f: &Folder) -> Option<Fold> {
    (f.const_i64(f.operand(op, 1))? == 0).then(|| f.operand(op, 0).into())
}

#[fold]
fn times_zero_or_one(op: Mul, f: &Folder) -> Option<Fold> {
    match f.const_i64(op.rhs(f))? {
        0 => Some(op.rhs(f).into()),
        1 => Some(op.lhs(f).into()),
        _ => None,
    }
}

/// `(x op a) op b` is `x op (a op b)`, if the constants fold.
#[pattern(canonicalize, ops(Add, Mul, MaxS, MaxU, MinS, MinU, And, Or, XOr))]
fn merge_constants(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let split = |value: Value| {
        let it = ir.defining_op(value).filter(|&it| ir.name(it) == ir.name(op))?;
        Some((ir.operand(it, 0), Scalar::from(ir.const_int(ir.operand(it, 1))?)))
    };
    let (inner, outer) = split(ir.result(op, 0))?;
    let (x, first) = split(inner)?;
    let constants = [first, outer];
    // Working from the head of a chain leaves a cycle alone.
    if split(x).is_some() || !is_portable(op, ir, &constants) {
        return None;
    }
    let merged = ir.evaluate(op, &constants)?.ok()?.pop()?.into_int()?.to_i64()?;
    let merged = Constant::build(ir, merged).result(ir);
    let mut state = OpState::new(ir.name(op));
    let new = ir.build(state.operands(&[x, merged]).results(&[Type::INDEX]));
    Some(ir.replace_op(op, new))
}

#[fold]
fn compare_with_itself(op: Cmp, f: &Folder) -> Option<Fold> {
    let holds = || IntPredicate::from(op.predicate(f)).accepts(std::cmp::Ordering::Equal);
    (op.lhs(f) == op.rhs(f)).then(|| Attr::from(holds()).into())
}

/// A minimum or maximum with a constant is bounded on one side, which may settle a comparison.
#[fold]
fn compare_clamped(op: Cmp, f: &Folder) -> Option<Fold> {
    let rhs = f.const_int(op.rhs(f))?;
    let clamp = f.defining_op(op.lhs(f))?;
    let (is_max, sign) = match f.operator(clamp)? {
        Operator::Max(sign) => (true, sign),
        Operator::Min(sign) => (false, sign),
        _ => return None,
    };
    let bound = f.const_int(f.operand(clamp, 1))?;
    let predicate = op.predicate(f).into();
    let decide = |width| {
        let [bound, rhs] = [&bound, &rhs].map(|it| it.resize(width, sign));
        let (low, high) = if is_max {
            (bound, Int::max_value(width, sign))
        } else {
            (Int::min_value(width, sign), bound)
        };
        decide_between(predicate, &low, &high, sign, &rhs)
    };
    decide(64).filter(|&holds| decide(32) == Some(holds)).map(|holds| Attr::from(holds).into())
}

/// What `predicate` says of `rhs` and every value from `low` to `high`, if it says the same.
fn decide_between(
    predicate: IntPredicate,
    low: &Int,
    high: &Int,
    sign: Sign,
    rhs: &Int,
) -> Option<bool> {
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    let order = if is_equality { sign } else { predicate.sign() };
    // In the other signedness, the values are in order only if they share a sign bit.
    if order != sign && low.is_negative() != high.is_negative() {
        return None;
    }
    let (first, last) = (low.compare(rhs, order), high.compare(rhs, order));
    let holds = predicate.accepts(first);
    (predicate.accepts(last) == holds && (!is_equality || first == last)).then_some(holds)
}

/// `x - y == 0` is `x == y`. The difference wraps, so no ordering follows from it.
#[pattern(canonicalize)]
fn difference_is_zero(op: Cmp, ir: &mut Ir) -> Option<Rewritten> {
    let predicate =
        Some(op.predicate(ir)).filter(|it| matches!(it, CmpPredicate::Eq | CmpPredicate::Ne))?;
    let difference = |side: Value, other: Value| {
        ir.defined_by::<Sub>(side).filter(|it| ir.const_i64(other) == Some(0) && it.lhs(ir) != side)
    };
    let (lhs, rhs) = (op.lhs(ir), op.rhs(ir));
    let (x, y) = match difference(lhs, rhs) {
        Some(sub) => (sub.lhs(ir), sub.rhs(ir)),
        None => difference(rhs, lhs).map(|sub| (sub.rhs(ir), sub.lhs(ir)))?,
    };
    let new = Cmp::build(ir, predicate, x, y);
    Some(ir.replace_op(op, new))
}
