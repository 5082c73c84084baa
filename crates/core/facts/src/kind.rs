//! The operators that terms are made of, and what they compute.

use std::cmp::Ordering;

use xopt_ir::prelude::*;

/// How a type's arithmetic behaves, in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// A signed integer of 32 bits or more. The program is taken never to overflow it.
    Exact,
    /// An unsigned integer, a narrower signed one, or `i1`, which is 0 or 1.
    Wrapping,
    /// A float.
    Real,
    /// No number.
    Other,
}

impl Class {
    /// The class of a scalar or vector type.
    pub fn of(ty: Type) -> Class {
        match *ty.lane().kind() {
            TypeKind::Int { width: 32..=64, sign: None | Some(Sign::Signed) } => Class::Exact,
            TypeKind::Int { width: 1..=64, .. } => Class::Wrapping,
            TypeKind::Float(_) if ty.lane().width() <= Some(64) => Class::Real,
            _ => Class::Other,
        }
    }

    /// Whether it is either kind of integer.
    pub fn is_int(self) -> bool {
        matches!(self, Class::Exact | Class::Wrapping)
    }

    /// How an integer type's bits are read.
    pub fn sign(ty: Type) -> Sign {
        match ty.lane().kind() {
            TypeKind::Int { width: 1, .. } | TypeKind::Int { sign: Some(Sign::Unsigned), .. } => {
                Sign::Unsigned
            }
            _ => Sign::Signed,
        }
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(ty: Type) -> (i128, i128) {
        let count = 1i128 << ty.lane().int_width().unwrap_or(64).clamp(1, 64);
        let least = if Class::sign(ty) == Sign::Signed { -count / 2 } else { 0 };
        (least, least + count - 1)
    }
}

/// A vector of the lane type of `ty`, or that type itself for one lane.
#[doc(hidden)]
pub fn with_lanes(ty: Type, lanes: usize) -> Type {
    if lanes == 1 { ty.lane() } else { Type::vector(&[lanes as i64], ty.lane()) }
}

/// The value of one lane.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    /// An integer, as its type reads it.
    Int(i128),
    /// A float.
    Real(f64),
}

impl Number {
    /// Reads a lane of a value of type `ty`. `None` for poison and for what is too wide.
    pub fn of(scalar: &Scalar, ty: Type) -> Option<Number> {
        match scalar {
            Scalar::Int(int) => int.to_i128(Class::sign(ty)).map(Number::Int),
            Scalar::Float(float) => Some(Number::Real(float.to_f64())),
            Scalar::Poison => None,
        }
    }

    /// It as a lane of a value of type `ty`.
    pub fn to_scalar(self, ty: Type) -> Scalar {
        match (self, ty.lane().float_format()) {
            (Number::Real(real), Some(format)) => Float::from_f64(format, real).into(),
            (Number::Int(int), Some(format)) => {
                Float::from_int(format, &Int::from_i128(128, int), Sign::Signed).into()
            }
            (_, None) => Int::from_i128(ty.lane().width().unwrap_or(64), self.to_int()).into(),
        }
    }

    /// It as an integer, rounded toward zero.
    pub fn to_int(self) -> i128 {
        match self {
            Number::Int(int) => int,
            Number::Real(real) => real as i128,
        }
    }

    /// It wrapped or rounded to fit a type.
    pub fn fit(self, ty: Type) -> Number {
        if ty.lane().is_float() {
            return Number::of(&self.to_scalar(ty), ty).unwrap_or(self);
        }
        let (least, greatest) = Class::limits(ty);
        Number::Int((self.to_int().wrapping_sub(least) & (greatest - least)) + least)
    }

    /// The operator of the constant with this value.
    pub fn kind(self) -> Kind {
        match self {
            Number::Int(int) => Kind::Int(int),
            Number::Real(real) => Kind::Real(real.to_bits()),
        }
    }
}

/// An operator. All are total, have no effects, and work lane by lane unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A value that is not looked into, by its number.
    Leaf(u32),
    /// An integer, the same in every lane.
    Int(i128),
    /// A float, the same in every lane, as the bits of an `f64`.
    Real(u64),
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`. That of integers is Euclidean, and 0 if `b` is.
    Div,
    /// `a % b`. That of integers is never negative, and 0 if `b` is.
    Mod,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// `a == b`
    Eq,
    /// `a != b`
    Ne,
    /// `a < b`
    Lt,
    /// `a <= b`
    Le,
    /// `a && b`
    And,
    /// `a || b`
    Or,
    /// `!a`
    Not,
    /// `b` if `a`, or else `c`. A scalar `a` chooses for all lanes.
    Select,
    /// The same number in another type. Integers wrap, and floats are truncated.
    Cast,
    /// All of `a`, repeated.
    Broadcast,
    /// `a`, `a + b`, `a + 2 * b` and so on, side by side.
    Ramp,
    /// `a`, with a hint.
    Likely {
        /// The hint only holds in an innermost loop.
        innermost: bool,
    },
    /// The lanes with these numbers, among those of all operands side by side.
    Shuffle(&'static [i64]),
    /// Runs of adjacent lanes, each folded by `Add`, `Mul`, `Min`, `Max`, `And` or `Or`.
    Reduce(&'static Kind),
    /// A function of which nothing is known, told from others by a number and a name.
    Apply(u8, Ident),
}

impl Kind {
    /// Whether it is `Eq`, `Ne`, `Lt` or `Le`.
    pub fn is_comparison(self) -> bool {
        matches!(self, Kind::Eq | Kind::Ne | Kind::Lt | Kind::Le)
    }

    /// Whether the order of its two operands does not matter.
    #[inline]
    pub(crate) fn is_commutative(self) -> bool {
        use Kind::*;
        matches!(self, Add | Mul | Min | Max | Eq | Ne | And | Or)
    }

    /// The value of a constant.
    #[inline]
    pub fn number(self) -> Option<Number> {
        match self {
            Kind::Int(int) => Some(Number::Int(int)),
            Kind::Real(bits) => Some(Number::Real(f64::from_bits(bits))),
            _ => None,
        }
    }

    /// What an operator gives in one lane, for two operands of type `ty`. A float is rounded at each
    /// step, and an integer is still to be [fitted](Number::fit).
    pub fn evaluate(self, ty: Type, a: Number, b: Number) -> Option<Number> {
        use Number::{Int, Real};
        let order = a.partial_cmp(&b);
        Some(match (self, a, b) {
            (Kind::Eq, ..) => Int((a == b).into()),
            (Kind::Ne, ..) => Int((a != b).into()),
            (Kind::Lt, ..) => Int((a < b).into()),
            (Kind::Le, ..) => Int((a <= b).into()),
            (Kind::Min | Kind::Max, Real(a), Real(b)) if order.is_none() => Real(a + b),
            (Kind::Min, Real(a), Real(b)) => Real(std::cmp::min_by(a, b, f64::total_cmp)),
            (Kind::Max, Real(a), Real(b)) => Real(std::cmp::max_by(a, b, f64::total_cmp)),
            (Kind::Min | Kind::And, ..) if order == Some(Ordering::Greater) => b,
            (Kind::Max | Kind::Or, ..) if order == Some(Ordering::Less) => b,
            (Kind::Min | Kind::Max | Kind::And | Kind::Or, ..) => a,
            (Kind::Add, Int(a), Int(b)) => Int(a.wrapping_add(b)),
            (Kind::Sub, Int(a), Int(b)) => Int(a.wrapping_sub(b)),
            (Kind::Mul, Int(a), Int(b)) => Int(a.wrapping_mul(b)),
            (Kind::Div, Int(a), Int(b)) => Int(a.checked_div_euclid(b).unwrap_or(0)),
            (Kind::Mod, Int(a), Int(b)) => Int(a.checked_rem_euclid(b).unwrap_or(0)),
            (Kind::Add, Real(a), Real(b)) => Real(a + b).fit(ty),
            (Kind::Sub, Real(a), Real(b)) => Real(a - b).fit(ty),
            (Kind::Mul, Real(a), Real(b)) => Real(a * b).fit(ty),
            (Kind::Div, Real(a), Real(b)) => Real(a / b).fit(ty),
            (Kind::Mod, Real(_), Real(_)) => {
                let Real(ratio) = Kind::Div.evaluate(ty, a, b)? else { return None };
                Kind::Sub.evaluate(ty, a, Kind::Mul.evaluate(ty, b, Real(ratio.floor()))?)?
            }
            _ => return None,
        })
    }
}
