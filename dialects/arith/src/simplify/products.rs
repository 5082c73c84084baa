//! Multiplication and division.

use xopt_ir::prelude::*;

use super::{build_int, operands, other, parts, shared_flags, splat_like};
use crate::{
    Builder, CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, IntPredicate, MulI, MulSIExtended,
    MulUIExtended, RemSI, RemUI,
};

#[fold]
fn multiply(op: MulI, f: &Folder) -> Option<Fold> {
    match f.const_int(op.rhs(f))?.to_u64()? {
        0 => Some(op.rhs(f).into()),
        1 => Some(op.lhs(f).into()),
        _ => None,
    }
}

/// `(x * a) * b` is `x * (a * b)`.
#[pattern(canonicalize)]
fn merge_factors(op: MulI, ir: &mut Ir) -> Option<Rewritten> {
    let b = ir.const_int(op.rhs(ir))?;
    let inner = ir.defined_by::<MulI>(op.lhs(ir))?;
    let x = inner.lhs(ir);
    let a = ir.const_int(inner.rhs(ir))?;
    if parts::<MulI>(ir, x).is_some_and(|[_, factor]| ir.const_int(factor).is_some()) {
        return None;
    }
    let flags =
        shared_flags(ir, [op.into(), inner.into()], |sign| a.checked_mul(&b, sign).is_some());
    let factor = build_int(ir, x, a.wrapping_mul(&b));
    let product = Builder::with_flags(ir, flags).mul(x, factor);
    Some(ir.replace_op(op, product))
}

#[fold(ops(MulSIExtended, MulUIExtended))]
fn multiply_extended(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    let halves = match f.const_int(rhs)?.to_u64()? {
        0 => [rhs.into(), rhs.into()],
        1 if f.is::<MulUIExtended>(op) => [Folded::Value(lhs), splat_like(f, lhs, 0)?.into()],
        _ => return None,
    };
    Some(halves.into_iter().collect())
}

#[pattern(canonicalize, ops(MulSIExtended, MulUIExtended))]
fn unused_high_half(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    if ir.is_used(ir.result(op, 1)) {
        return None;
    }
    let [lhs, rhs] = operands(op, ir);
    let low = MulI::build(ir, lhs, rhs).result(ir);
    ir.replace_all_uses(ir.result(op, 0), low);
    Some(ir.erase_op(op))
}

/// The high half of `x * 1` is the sign of `x`. A single set bit is -1, not 1.
#[pattern(canonicalize)]
fn signed_times_one(op: MulSIExtended, ir: &mut Ir) -> Option<Rewritten> {
    let x = op.lhs(ir);
    let ty = ir.ty(op.lhs(ir));
    if ir.const_i64(op.rhs(ir))? != 1 || ty.lane() == Type::INDEX {
        return None;
    }
    splat_like(ir, x, 0)?;
    let b = Builder::new(ir);
    let high = b.cast(b.cmp(IntPredicate::Slt, x, 0), ty, Sign::Signed);
    Some(ir.replace_op(op, [x, high]))
}

// In one bit the signed divisor is -1, but the only dividend that does not overflow is 0.
#[fold(ops(DivSI, DivUI, CeilDivSI, CeilDivUI, FloorDivSI))]
fn divide_by_one(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    f.const_int(rhs)?.is_one().then(|| lhs.into())
}

/// `(a * b) / b` is `a`, if the product does not wrap.
#[fold(ops(DivSI, DivUI))]
fn divide_product(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    let needed = if f.is::<DivSI>(op) { ArithFlags::NSW } else { ArithFlags::NUW };
    let product = f.defined_by::<MulI>(lhs).filter(|&it| f.arith_flags(it).contains(needed))?;
    other(operands(product, f), rhs).map(Fold::from)
}

#[fold(ops(RemSI, RemUI))]
fn remainder_by_one(op: Op, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    f.const_int(rhs).filter(Int::is_one)?;
    splat_like(f, lhs, 0).map(Fold::from)
}
