//! The operators that terms are made of, and what they compute.

use xopt_analysis::Bounds;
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
        let min = if Class::sign(ty) == Sign::Signed { -count / 2 } else { 0 };
        (min, min + count - 1)
    }

    /// All values of an integer type.
    pub fn bounds(ty: Type) -> Bounds {
        let (min, max) = Class::limits(ty);
        Bounds::between(min, max)
    }
}

/// A vector of the lane type of `ty`, or that type itself for one lane.
#[doc(hidden)]
pub fn with_lanes(ty: Type, lanes: usize) -> Type {
    if lanes == 1 { ty.lane() } else { Type::vector(&[lanes as i64], ty.lane()) }
}

/// The type of a comparison of two values of type `ty`.
#[doc(hidden)]
pub fn bools_like(ty: Type) -> Type {
    with_lanes(Type::I1, ty.lane_count())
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
        let (min, max) = Class::limits(ty);
        Number::Int((self.to_int().wrapping_sub(min) & (max - min)) + min)
    }

    /// The operator of the constant with this value.
    pub fn kind(self) -> TermKind {
        match self {
            Number::Int(int) => TermKind::Int(int),
            Number::Real(real) => TermKind::Real(real.to_bits()),
        }
    }
}

/// An operator. All are total, have no effects, and work lane by lane unless they say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TermKind {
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
    Reduce(&'static TermKind),
    /// A function of which nothing is known, told from others by a number and a name.
    Apply(u8, Ident),
}

impl TermKind {
    /// The operators that are written between their operands, as in C.
    const INFIX: [(&str, TermKind); 11] = [
        ("+", TermKind::Add),
        ("-", TermKind::Sub),
        ("*", TermKind::Mul),
        ("/", TermKind::Div),
        ("%", TermKind::Mod),
        ("==", TermKind::Eq),
        ("!=", TermKind::Ne),
        ("<", TermKind::Lt),
        ("<=", TermKind::Le),
        ("&&", TermKind::And),
        ("||", TermKind::Or),
    ];

    /// The operator that a symbol such as `+` or `<=` stands for.
    #[inline]
    pub fn of_infix(symbol: &str) -> Option<TermKind> {
        TermKind::INFIX.iter().find(|it| it.0 == symbol).map(|it| it.1)
    }

    /// Its symbol, if it is written between its operands.
    pub fn infix(self) -> Option<&'static str> {
        TermKind::INFIX.iter().find(|it| it.1 == self).map(|it| it.0)
    }

    /// Whether it is `Eq`, `Ne`, `Lt` or `Le`.
    pub fn is_comparison(self) -> bool {
        matches!(self, TermKind::Eq | TermKind::Ne | TermKind::Lt | TermKind::Le)
    }

    /// Whether the order of its two operands does not matter.
    #[inline]
    pub(crate) fn is_commutative(self) -> bool {
        use TermKind::*;
        matches!(self, Add | Mul | Min | Max | Eq | Ne | And | Or)
    }

    /// The value of a constant.
    #[inline]
    pub fn number(self) -> Option<Number> {
        match self {
            TermKind::Int(int) => Some(Number::Int(int)),
            TermKind::Real(bits) => Some(Number::Real(f64::from_bits(bits))),
            _ => None,
        }
    }

    /// What an operator gives in one lane, for two operands of type `ty`. A float is rounded at each
    /// step, and an integer is still to be [fitted](Number::fit).
    pub fn evaluate(self, ty: Type, a: Number, b: Number) -> Option<Number> {
        use Number::{Int, Real};
        use TermKind::{Add, And, Div, Eq, Le, Lt, Max, Min, Mod, Mul, Ne, Or, Sub};
        Some(match (self, a, b) {
            (Eq, ..) => Int((a == b).into()),
            (Ne, ..) => Int((a != b).into()),
            (Lt, ..) => Int((a < b).into()),
            (Le, ..) => Int((a <= b).into()),
            (Min | And, Int(a), Int(b)) => Int(a.min(b)),
            (Max | Or, Int(a), Int(b)) => Int(a.max(b)),
            (Add, Int(a), Int(b)) => Int(a.wrapping_add(b)),
            (Sub, Int(a), Int(b)) => Int(a.wrapping_sub(b)),
            (Mul, Int(a), Int(b)) => Int(a.wrapping_mul(b)),
            (Div, Int(a), Int(b)) => Int(a.checked_div_euclid(b).unwrap_or(0)),
            (Mod, Int(a), Int(b)) => Int(a.checked_rem_euclid(b).unwrap_or(0)),
            (Min | Max, Real(a), Real(b)) if a.is_nan() || b.is_nan() => Real(a + b),
            (Min, Real(a), Real(b)) => Real(std::cmp::min_by(a, b, f64::total_cmp)),
            (Max, Real(a), Real(b)) => Real(std::cmp::max_by(a, b, f64::total_cmp)),
            (Add, Real(a), Real(b)) => Real(a + b).fit(ty),
            (Sub, Real(a), Real(b)) => Real(a - b).fit(ty),
            (Mul, Real(a), Real(b)) => Real(a * b).fit(ty),
            (Div, Real(a), Real(b)) => Real(a / b).fit(ty),
            (Mod, Real(_), Real(_)) => {
                let Real(ratio) = Div.evaluate(ty, a, b)? else { return None };
                Sub.evaluate(ty, a, Mul.evaluate(ty, b, Real(ratio.floor()))?)?
            }
            _ => return None,
        })
    }
}
