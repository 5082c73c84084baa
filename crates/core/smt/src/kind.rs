//! The operations that terms are made of, and what each gives on constants.

use xopt_num::{Float, FloatFormat, Int, Quotient, Rounding, Sign};

/// What a term computes from its arguments. All are total, with SMT-LIB's results for division by
/// zero and long shifts. A condition is a term of one bit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Kind {
    Constant(Int),
    Variable(u32),
    /// A function of which only its number is known.
    Apply(u32),
    Add,
    Sub,
    Mul,
    /// Unsigned.
    Div,
    /// Unsigned.
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr(Sign),
    Min(Sign),
    Max(Sign),
    Eq,
    Less(Sign),
    /// If, then, else.
    Ite,
    /// The bits from this one up.
    Extract(u32),
    Extend(Sign),
    /// The high part, then the low.
    Concat,
    /// With the format of its result, which [`Floats`](crate::Floats) must support. Every NaN that it
    /// gives is [`Float::nan`].
    Float(FloatOp, FloatFormat),
}

/// An operation of IEEE 754 on encodings. It rounds to nearest even, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    Minimum,
    Maximum,
    /// To a whole number.
    Round(Rounding),
    /// From a float of this format.
    Convert(FloatFormat, Rounding),
    FromInt(Sign),
}

impl FloatOp {
    fn evaluate(self, format: FloatFormat, args: &[Int]) -> Float {
        let read = |format, index: usize| {
            let bits = args[index].resize(128, Sign::Unsigned).to_i128(Sign::Signed);
            Float::from_bits(format, bits.expect("128 bits fit") as u128)
        };
        let arg = |index| read(format, index);
        let result = match self {
            FloatOp::Add => arg(0).plus(arg(1)),
            FloatOp::Mul => arg(0).times(arg(1)),
            FloatOp::Div => arg(0).divided_by(arg(1)),
            FloatOp::Fma => arg(0).mul_add(arg(1), arg(2)),
            FloatOp::Sqrt => arg(0).sqrt(),
            FloatOp::Minimum => arg(0).minimum(arg(1)),
            FloatOp::Maximum => arg(0).maximum(arg(1)),
            FloatOp::Round(rounding) => arg(0).round_to_integer(rounding),
            FloatOp::Convert(from, rounding) => read(from, 0).convert(format, rounding),
            FloatOp::FromInt(sign) => Float::from_int(format, &args[0], sign),
        };
        if result.is_nan() { Float::nan(format) } else { result }
    }
}

impl Kind {
    /// Whether its first two arguments may be exchanged.
    pub(crate) fn is_commutative(&self) -> bool {
        use FloatOp::{Add, Fma, Mul};
        self.is_associative()
            || matches!(self, Kind::Add | Kind::Mul | Kind::Eq | Kind::Float(Add | Mul | Fma, _))
    }

    /// Whether only the set of its leaves matters. Sums and products are polynomials instead.
    pub(crate) fn is_associative(&self) -> bool {
        use FloatOp::{Maximum, Minimum};
        use Kind::{And, Float, Max, Min, Or, Xor};
        matches!(self, And | Or | Xor | Min(_) | Max(_) | Float(Minimum | Maximum, _))
    }

    /// Its value, of this width. `None` if the arguments do not decide that.
    pub fn evaluate(&self, width: u32, args: &[Int]) -> Option<Int> {
        let count = |by: &Int| by.as_shift_count().unwrap_or(width);
        Some(match (self, args) {
            (Kind::Constant(value), _) => value.clone(),
            (Kind::Add, [a, b]) => a.wrapping_add(b),
            (Kind::Sub, [a, b]) => a.wrapping_sub(b),
            (Kind::Mul, [a, b]) => a.wrapping_mul(b),
            (Kind::Div, [a, b]) => a
                .checked_div(b, Sign::Unsigned, Quotient::Truncated)
                .unwrap_or_else(|| Int::max_value(width, Sign::Unsigned)),
            (Kind::Rem, [a, b]) => a.checked_rem(b, Sign::Unsigned).unwrap_or_else(|| a.clone()),
            (Kind::And, [a, b]) => a.and(b),
            (Kind::Or, [a, b]) => a.or(b),
            (Kind::Xor, [a, b]) => a.xor(b),
            (Kind::Shl, [a, b]) => a.shl(count(b)),
            (&Kind::Shr(sign), [a, b]) => a.shr(count(b), sign),
            (&Kind::Min(sign), [a, b]) => Int::min(a, b, sign),
            (&Kind::Max(sign), [a, b]) => Int::max(a, b, sign),
            (Kind::Eq, [a, b]) => (a == b).into(),
            (&Kind::Less(sign), [a, b]) => a.compare(b, sign).is_lt().into(),
            (Kind::Ite, [condition, yes, no]) => if condition.is_zero() { no } else { yes }.clone(),
            (&Kind::Extract(low), [x]) => x.shr(low, Sign::Unsigned).resize(width, Sign::Unsigned),
            (&Kind::Extend(sign), [x]) => x.resize(width, sign),
            (Kind::Concat, [high, low]) => {
                let high = high.resize(width, Sign::Unsigned).shl(low.width());
                high.or(&low.resize(width, Sign::Unsigned))
            }
            (&Kind::Float(op, format), _) => {
                Int::from_i128(width, op.evaluate(format, args).to_bits() as i128)
            }
            _ => return None,
        })
    }
}
