//! Float identities that hold for signed zeros, infinities and NaN too.

use xopt_ir::prelude::*;

use super::operands;

use crate::{AddF, DivF, MaxNumF, MaximumF, MinNumF, MinimumF, MulF, NegF, SubF};

fn negated(ir: &Ir, value: Value) -> Option<Value> {
    ir.defined_by::<NegF>(value).map(|negation| negation.operand(ir))
}

#[fold]
fn negate_twice(op: NegF, f: &Folder) -> Option<Fold> {
    negated(f, op.operand(f)).map(Fold::from)
}

#[fold(ops(AddF, SubF, MulF, DivF, MinimumF, MaximumF, MinNumF, MaxNumF))]
fn neutral_operand(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    let c = f.const_float(rhs)?;
    let is_neutral = match f.operator(op)? {
        // Adding +0 turns -0 into +0.
        Operator::FAdd => c.is_zero() && c.is_negative(),
        Operator::FSub => c.is_zero() && !c.is_negative(),
        Operator::FMul | Operator::FDiv => c == Float::from_f64(c.format(), 1.0),
        Operator::Minimum => c.is_infinite() && !c.is_negative(),
        Operator::Maximum => c.is_infinite() && c.is_negative(),
        _ => c.is_nan(),
    };
    is_neutral.then(|| lhs.into())
}

#[fold(ops(MinimumF, MaximumF, MinNumF, MaxNumF))]
fn extreme_of_one(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    (lhs == rhs).then(|| lhs.into())
}

#[fold]
fn times_zero(op: MulF, f: &Folder) -> Option<Fold> {
    f.const_float(op.rhs(f)).filter(|c| c.is_zero())?;
    f.arith_flags(op).contains(ArithFlags::NNAN | ArithFlags::NSZ).then(|| op.rhs(f).into())
}

/// The signs of two negated operands cancel.
#[fold(ops(MulF, DivF))]
fn signs_cancel(op: Op, f: &Folder) -> Option<Fold> {
    let plain = |value| negated(f, value).filter(|&x| negated(f, x).is_none());
    let [lhs, rhs] = operands(op, f);
    Some(Update::new().operands(&[plain(lhs)?, plain(rhs)?]).into())
}
