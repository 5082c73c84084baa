//! Functions of integers.

use xopt_ir::prelude::*;

use crate::constraints::*;
use Sign::{Signed, Unsigned};

functions! {
    [SameOperandsAndResultType, Elementwise]
    { x: Operand<Ints>, result: Output<Ints> }
    Ctpop = "llvm.intr.ctpop" [computes = Operator::PopCount],
    Bswap = "llvm.intr.bswap" [eval = |x: &Int| reversed(x, 8)],
    Bitreverse = "llvm.intr.bitreverse" [eval = |x: &Int| reversed(x, 1)],
}

functions! {
    [SameOperandsAndResultType, Elementwise]
    { a: Operand<Ints>, b: Operand<Ints>, result: Output<Ints> }
    SMax = "llvm.intr.smax" [computes = Operator::Max(Signed)],
    SMin = "llvm.intr.smin" [computes = Operator::Min(Signed)],
    UMax = "llvm.intr.umax" [computes = Operator::Max(Unsigned)],
    UMin = "llvm.intr.umin" [computes = Operator::Min(Unsigned)],
    SaddSat = "llvm.intr.sadd.sat" [eval = |a: &Int, b: &Int| a.checked_add(b, Signed).unwrap_or_else(|| signed_limit(a))],
    SsubSat = "llvm.intr.ssub.sat" [eval = |a: &Int, b: &Int| a.checked_sub(b, Signed).unwrap_or_else(|| signed_limit(a))],
    UaddSat = "llvm.intr.uadd.sat" [eval = |a: &Int, b: &Int| a.checked_add(b, Unsigned).unwrap_or(Int::new(a.width(), -1))],
    UsubSat = "llvm.intr.usub.sat" [eval = |a: &Int, b: &Int| a.checked_sub(b, Unsigned).unwrap_or(Int::new(a.width(), 0))],
    SshlSat = "llvm.intr.sshl.sat" [eval = |a: &Int, b: &Int| saturating_shl(a, b, Signed)],
    UshlSat = "llvm.intr.ushl.sat" [eval = |a: &Int, b: &Int| saturating_shl(a, b, Unsigned)],
}

functions! {
    [SameOperandsAndResultType, Elementwise]
    { a: Operand<Ints>, b: Operand<Ints>, c: Operand<Ints>, result: Output<Ints> }
    Fshl = "llvm.intr.fshl" [eval = |a: &Int, b: &Int, c: &Int| funnel(a, b, shift_count(c))],
    Fshr = "llvm.intr.fshr" [eval = |a: &Int, b: &Int, c: &Int| funnel(a, b, a.width() - shift_count(c))],
}

functions! {
    [SameTypeOperands]
    { a: Operand<Ints>, b: Operand<Ints>, result: Output<Ints> }
    Scmp = "llvm.intr.scmp",
    Ucmp = "llvm.intr.ucmp",
}

intrinsics! {
    [traits(Pure, SameOperandsAndResultType, Elementwise),]
    { x: Operand<Ints>, is_zero_poison: bool, result: Output<Ints> }
    Ctlz = "llvm.intr.ctlz" [computes = Operator::LeadingZeros],
    Cttz = "llvm.intr.cttz" [computes = Operator::TrailingZeros],
}

intrinsics! {
    [traits(Pure, SameOperandsAndResultType, Elementwise),]
    { x: Operand<Ints>, is_int_min_poison: bool, result: Output<Ints> }
    Abs = "llvm.intr.abs" [computes = Operator::Abs],
}

intrinsics! {
    [traits(Pure, SameTypeOperands),]
    { a: Operand<Ints>, b: Operand<Ints>, result: Output<Compatible> }
    SaddWithOverflow = "llvm.intr.sadd.with.overflow",
    UaddWithOverflow = "llvm.intr.uadd.with.overflow",
    SsubWithOverflow = "llvm.intr.ssub.with.overflow",
    UsubWithOverflow = "llvm.intr.usub.with.overflow",
    SmulWithOverflow = "llvm.intr.smul.with.overflow",
    UmulWithOverflow = "llvm.intr.umul.with.overflow",
}

/// The same groups of bits, last first. Poison unless they are whole.
fn reversed(x: &Int, group: u32) -> Option<Int> {
    let width = x.width();
    if !width.is_multiple_of(group) {
        return None;
    }
    let moved = |at: u32| {
        x.shr(at, Unsigned).resize(group, Unsigned).resize(width, Unsigned).shl(width - group - at)
    };
    (0..width).step_by(group as usize).map(moved).reduce(|all, part| all.or(&part))
}

/// A count modulo its own width.
fn shift_count(count: &Int) -> u32 {
    let wide = count.resize(count.width().max(32), Unsigned);
    let rest = wide.checked_rem(&Int::new(wide.width(), count.width().into()), Unsigned);
    rest.and_then(|it| it.to_u64()).unwrap_or(0) as u32
}

/// The high half of two integers in a row, after a shift to the left by up to their width.
fn funnel(high: &Int, low: &Int, count: u32) -> Int {
    match count {
        0 => high.clone(),
        _ if count == high.width() => low.clone(),
        _ => high.shl(count).or(&low.shr(high.width() - count, Unsigned)),
    }
}

/// The greatest or the least signed integer, whichever has the sign of `like`.
fn signed_limit(like: &Int) -> Int {
    if like.is_negative() {
        Int::min_value(like.width(), Signed)
    } else {
        Int::max_value(like.width(), Signed)
    }
}

fn saturating_shl(x: &Int, count: &Int, sign: Sign) -> Option<Int> {
    let count = count.as_shift_count()?;
    let shifted = x.shl(count);
    Some(match sign {
        _ if shifted.shr(count, sign) == *x => shifted,
        Signed => signed_limit(x),
        Unsigned => Int::max_value(x.width(), Unsigned),
    })
}
