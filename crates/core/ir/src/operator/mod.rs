//! What an op computes, as data that every analysis and engine can read.

mod eval;
mod flags;
mod predicates;

pub use flags::ArithFlags;
pub use predicates::{FloatPredicate, IntPredicate};
use xopt_num::{MathFunction, Quotient, Rounding, Sign};

use crate::define::Computes;
use crate::{Ir, Op, Type};

/// An operation on numbers, which an op declares with `computes`. It then folds, runs, has ranges
/// and takes part in every analysis of arithmetic. On vectors and tensors it works lane by lane.
///
/// The operands are the op's, in order. A poison operand makes each result poison, unless a case says
/// otherwise. Floats round to nearest, with ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operator {
    /// An integer sum, which wraps.
    Add,
    /// An integer difference, which wraps.
    Sub,
    /// An integer product, which wraps.
    Mul,
    /// An integer quotient. It is undefined if it overflows, or if the divisor is zero or poison.
    Div(Sign, Quotient),
    /// The remainder of truncated division. It is undefined if the divisor is zero or poison.
    Rem(Sign),
    /// An integer to a signed power. A negative power of zero is undefined.
    Pow,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// A shift to the left. A count of the width or more gives poison.
    Shl,
    /// A shift to the right. A count of the width or more gives poison.
    Shr(Sign),
    /// The lesser of two integers.
    Min(Sign),
    /// The greater of two integers.
    Max(Sign),
    /// A comparison of integers.
    Compare(IntPredicate),
    /// Two results: a sum that wraps, and whether it did.
    AddWithOverflow(Sign),
    /// Two results: the low and the high half of a product.
    MulExtended(Sign),
    /// The absolute value of an integer. The least value stays as it is.
    Abs,
    /// The number of clear bits above the highest set one.
    LeadingZeros,
    /// The number of clear bits below the lowest set one.
    TrailingZeros,
    /// The number of set bits.
    PopCount,
    /// An integer, truncated or extended to the width of the result.
    Resize(Sign),
    /// The second operand if the first is true, or else the third. They may have any type, and poison
    /// in the one that is not chosen does no harm.
    Select,
    /// The same bits, in the type of the result.
    Bitcast,
    /// The float nearest to an integer.
    IntToFloat(Sign),
    /// The integer part of a float. Poison if it does not fit.
    FloatToInt(Sign),
    /// A float in the format of the result, perhaps rounded in another way than the usual.
    Convert(Option<Rounding>),
    /// A float sum.
    FAdd,
    /// A float difference.
    FSub,
    /// A float product.
    FMul,
    /// A float quotient.
    FDiv,
    /// The remainder of truncated division, as C's `fmod`.
    FRem,
    /// A float with its sign flipped.
    FNeg,
    /// A float with its sign cleared.
    FAbs,
    /// The first float with the sign of the second.
    CopySign,
    /// The lesser of two floats, or NaN if either is. Negative zero is less than positive zero.
    Minimum,
    /// The greater of two floats, or NaN if either is. Negative zero is less than positive zero.
    Maximum,
    /// The lesser of two floats. If one is NaN, the other; of two zeros, either.
    MinNum,
    /// The greater of two floats. If one is NaN, the other; of two zeros, either.
    MaxNum,
    /// The square root.
    Sqrt,
    /// `a * b + c`, rounded once.
    Fma,
    /// A float rounded to a whole number.
    Round(Rounding),
    /// A comparison of floats.
    FCompare(FloatPredicate),
    /// What a math library computes: right to about the last bit, in up to 64 bits.
    Math(MathFunction),
}

/// An [`Operator`], and the flags of the op that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Computation {
    pub operator: Operator,
    pub flags: ArithFlags,
}

impl From<Operator> for Computation {
    fn from(operator: Operator) -> Computation {
        Computation { operator, flags: ArithFlags::empty() }
    }
}

impl Operator {
    /// The operands and results, a letter for each: `i` for integers and `f` for floats of one width,
    /// `I` and `F` for those of another, `b` for a bit, and `?` for anything.
    fn signature(self) -> (&'static str, &'static str) {
        use Operator::*;
        match self {
            Add | Sub | Mul | Div(..) | Rem(_) | Pow | And | Or | Xor | Shl | Shr(_) => ("ii", "i"),
            Min(_) | Max(_) => ("ii", "i"),
            Compare(_) => ("ii", "b"),
            AddWithOverflow(_) => ("ii", "ib"),
            MulExtended(_) => ("ii", "ii"),
            Abs | LeadingZeros | TrailingZeros | PopCount => ("i", "i"),
            Resize(_) => ("i", "I"),
            Select => ("b??", "?"),
            Bitcast => ("?", "?"),
            IntToFloat(_) => ("i", "F"),
            FloatToInt(_) => ("f", "I"),
            Convert(_) => ("f", "F"),
            FAdd | FSub | FMul | FDiv | FRem | CopySign => ("ff", "f"),
            Minimum | Maximum | MinNum | MaxNum => ("ff", "f"),
            FNeg | FAbs | Sqrt | Round(_) => ("f", "f"),
            Fma => ("fff", "f"),
            FCompare(_) => ("ff", "b"),
            Math(function) => (&"ff"[..function.arity()], "f"),
        }
    }

    /// Whether an op with operands and results of these types can compute it.
    pub fn admits(self, operands: &[Type], results: &[Type]) -> bool {
        let (inputs, outputs) = self.signature();
        let lane = |ty: &Type| ty.repr().element().repr();
        let suits = |(letter, ty): (u8, Type)| match letter {
            b'i' => ty.int_width().is_some() && ty.int_width() == lane(&operands[0]).int_width(),
            b'f' => ty.is_float() && ty == lane(&operands[0]),
            b'I' => ty.int_width().is_some(),
            b'F' => ty.is_float(),
            b'b' => ty.int_width() == Some(1),
            _ => true,
        };
        let types = operands.iter().chain(results).map(lane);
        (inputs.len(), outputs.len()) == (operands.len(), results.len())
            && inputs.bytes().chain(outputs.bytes()).zip(types).all(suits)
    }

    /// Whether its operands are floats.
    pub fn takes_floats(self) -> bool {
        self.signature().0.starts_with('f')
    }

    /// Whether some operands make it undefined, rather than poison.
    pub fn may_be_undefined(self) -> bool {
        matches!(self, Operator::Div(..) | Operator::Rem(_) | Operator::Pow)
    }
}

impl Ir {
    /// What an op computes, if it declares that.
    #[inline]
    #[track_caller]
    pub fn operator(&self, op: impl Into<Op>) -> Option<Operator> {
        let op = op.into();
        match self.name(op).def().computes? {
            Computes::Always(operator) => Some(operator),
            Computes::Depends(find) => find(op, self),
        }
    }

    /// An op's [operator](Ir::operator) and its [flags](Ir::arith_flags).
    #[inline]
    #[track_caller]
    pub fn computation(&self, op: impl Into<Op>) -> Option<Computation> {
        let op = op.into();
        Some(Computation { operator: self.operator(op)?, flags: self.arith_flags(op) })
    }

    /// Whether the constants among an op's operands keep its operator from being undefined.
    pub(crate) fn is_always_defined(&self, op: Op, operator: Operator) -> bool {
        let constant = |index| self.const_int(self.operand(op, index));
        match operator {
            // Hardware traps on the signed remainder of the least value by -1, as on the quotient.
            Operator::Div(sign, _) | Operator::Rem(sign) => constant(1).is_some_and(|divisor| {
                !divisor.is_zero() && (sign == Sign::Unsigned || !divisor.is_all_ones())
            }),
            Operator::Pow => {
                constant(1).is_some_and(|exponent| !exponent.is_negative())
                    || constant(0).is_some_and(|base| !base.is_zero())
            }
            _ => true,
        }
    }
}
