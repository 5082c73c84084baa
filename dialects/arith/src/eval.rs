//! The arithmetic on one lane that other dialects share with this one.

use std::cmp::Ordering;

use xopt_ir::prelude::*;

use crate::FastMath;

fn divisor(rhs: &Scalar) -> Result<&Int, Undefined> {
    match rhs {
        Scalar::Int(int) if int.is_zero() => Err(Undefined("division by zero")),
        Scalar::Int(int) => Ok(int),
        _ => Err(Undefined("division by poison")),
    }
}

/// An integer quotient; `None` is poison.
pub fn quotient(
    lhs: &Scalar,
    rhs: &Scalar,
    sign: Sign,
    rounding: Quotient,
) -> Result<Option<Int>, Undefined> {
    let (rhs, overflow) = (divisor(rhs)?, Undefined("signed division overflow"));
    match lhs {
        Scalar::Int(lhs) => lhs.checked_div(rhs, sign, rounding).map(Some).ok_or(overflow),
        // Poison may stand for the least value.
        _ if sign == Sign::Signed && rhs.is_all_ones() => Err(overflow),
        _ => Ok(None),
    }
}

/// The remainder of truncated division; `None` is poison.
pub fn remainder(lhs: &Scalar, rhs: &Scalar, sign: Sign) -> Result<Option<Int>, Undefined> {
    let rhs = divisor(rhs)?;
    Ok(lhs.clone().into_int().and_then(|lhs| lhs.checked_rem(rhs, sign)))
}

/// The count of a shift, unless it is the width or more, which makes the shift poison.
pub fn shift_count(count: &Int) -> Option<u32> {
    u32::try_from(count.to_u64()?).ok().filter(|&bits| bits < count.width())
}

/// Whether no operand or result breaks the promise of `nnan` or `ninf`. If one does, the op gives
/// poison.
pub fn keeps_promises(flags: Flags<FastMath>, values: &[Float]) -> bool {
    let breaks = |flag, test: fn(Float) -> bool| {
        flags.contains(flag) && values.iter().any(|&value| test(value))
    };
    !breaks(FastMath::Nnan, Float::is_nan) && !breaks(FastMath::Ninf, Float::is_infinite)
}

/// The greater of two floats, or NaN if either is. Negative zero is less than positive zero.
pub fn maximum(a: Float, b: Float) -> Float {
    extreme(a, b, Ordering::Greater)
}

/// The lesser of two floats, or NaN if either is. Negative zero is less than positive zero.
pub fn minimum(a: Float, b: Float) -> Float {
    extreme(a, b, Ordering::Less)
}

fn extreme(a: Float, b: Float, wanted: Ordering) -> Float {
    match a.compare(b) {
        None => a.plus(b),
        Some(order) if order.then(b.is_negative().cmp(&a.is_negative())) == wanted => a,
        Some(_) => b,
    }
}

/// Picks among the operands that are numbers.
pub(crate) fn ignoring_nan(a: Float, b: Float, pick: fn(Float, Float) -> Float) -> Float {
    match (a.is_nan(), b.is_nan()) {
        (true, _) => b,
        (_, true) => a,
        _ => pick(a, b),
    }
}
