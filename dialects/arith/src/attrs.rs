//! The flags and modes that ops carry.

use xopt_ir::prelude::*;

/// A promise that an integer op does not wrap. If it does, its result is poison.
#[attribute(
    name = "arith.overflow",
    flags = ", ",
    arithmetic,
    summary = "Integer overflow arith flags"
)]
#[non_exhaustive]
pub enum Overflow {
    /// No signed wrap.
    Nsw = 1,
    /// No unsigned wrap.
    Nuw = 2,
}

/// What may be assumed about a float op, or changed in it.
#[attribute(
    name = "arith.fastmath",
    flags = ",",
    arithmetic,
    summary = "Floating point fast math flags"
)]
#[non_exhaustive]
pub enum FastMath {
    /// It may be regrouped with its neighbours.
    Reassoc = 1,
    /// A NaN operand or result makes it poison.
    Nnan = 2,
    /// An infinite operand or result makes it poison.
    Ninf = 4,
    /// The sign of a zero does not matter.
    Nsz = 8,
    /// A division may multiply by the reciprocal.
    Arcp = 16,
    /// It may be fused with a neighbour, and round once.
    Contract = 32,
    /// It may be approximated.
    Afn = 64,
    /// All of these.
    Fast = 127,
}

/// Where a narrowing conversion puts a number that falls between two floats.
#[attribute(width = 32, summary = "Floating point rounding mode")]
#[non_exhaustive]
pub enum RoundingMode {
    /// The nearest, ties to even.
    ToNearestEven,
    /// Toward negative infinity.
    Downward,
    /// Toward positive infinity.
    Upward,
    /// Toward zero.
    TowardZero,
    /// The nearest, ties away from zero.
    ToNearestAway,
}

impl From<RoundingMode> for Rounding {
    fn from(mode: RoundingMode) -> Rounding {
        match mode {
            RoundingMode::ToNearestEven => Rounding::NearestEven,
            RoundingMode::Downward => Rounding::Down,
            RoundingMode::Upward => Rounding::Up,
            RoundingMode::TowardZero => Rounding::TowardZero,
            RoundingMode::ToNearestAway => Rounding::NearestAway,
        }
    }
}
