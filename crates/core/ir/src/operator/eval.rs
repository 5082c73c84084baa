//! What each operator gives in one lane.

use smallvec::smallvec;
use xopt_num::{Float, FloatFormat, Int, Quotient, Rounding, Sign};

use super::Operator::*;
use super::{ArithFlags, Computation};
use crate::{Scalar, Scalars, Type, Undefined};

impl super::Operator {
    /// One step of a reduction: the result for two lanes, or poison if there is none.
    pub fn combine(self, total: Scalar, next: Scalar) -> Scalar {
        let results = Computation::from(self).evaluate(&[total, next], Type::NONE);
        results.ok().and_then(|mut results| results.pop()).unwrap_or(Scalar::Poison)
    }
}

impl Computation {
    /// The results, from one lane of each operand. Only a cast looks at `to`, the type of a lane of
    /// the result.
    #[inline]
    pub fn evaluate(self, operands: &[Scalar], to: Type) -> Result<Scalars, Undefined> {
        use Scalar::{Float as F, Int as I};
        let result = match (self.operator, operands) {
            (Select, [I(bit), yes, no]) => Some(if bit.is_zero() { no } else { yes }.clone()),
            (Div(sign, rounding), [a, b]) => self.quotient(a, divisor(b)?, sign, rounding)?.map(I),
            (Rem(sign), [a, b]) => match (a, divisor(b)?) {
                (I(a), b) => a.checked_rem(b, sign).map(I),
                _ => None,
            },
            (Pow, [I(base), I(exponent)]) => Some(I(power(base, exponent)?)),
            (AddWithOverflow(sign), [I(a), I(b)]) => {
                return Ok(smallvec![
                    I(a.wrapping_add(b)),
                    a.checked_add(b, sign).is_none().into()
                ]);
            }
            (MulExtended(sign), [I(a), I(b)]) => {
                let width = a.width();
                let product = a.resize(2 * width, sign).wrapping_mul(&b.resize(2 * width, sign));
                let half = |shift| I(product.shr(shift, sign).resize(width, sign));
                return Ok(smallvec![half(0), half(width)]);
            }
            (AddWithOverflow(_) | MulExtended(_), _) => return Ok(smallvec![Scalar::Poison; 2]),
            (_, [I(a), I(b)]) => self.on_ints(a, b).map(I),
            (_, [I(x)]) => self.on_int(x, to),
            (_, &[F(x)]) => self.on_floats(&[x], to),
            (_, &[F(a), F(b)]) => self.on_floats(&[a, b], to),
            (_, &[F(a), F(b), F(c)]) => self.on_floats(&[a, b, c], to),
            _ => None,
        };
        let mut results = Scalars::new();
        results.push(result.unwrap_or(Scalar::Poison));
        Ok(results)
    }

    /// `result`, unless a flag promises a signedness in which it is not exact.
    #[inline]
    fn unless_wrapped(self, result: Int, is_exact: impl Fn(&Int, Sign) -> bool) -> Option<Int> {
        let holds =
            |sign| !self.flags.contains(ArithFlags::no_wrap(sign)) || is_exact(&result, sign);
        (holds(Sign::Signed) && holds(Sign::Unsigned)).then_some(result)
    }

    #[inline]
    fn on_ints(self, a: &Int, b: &Int) -> Option<Int> {
        match self.operator {
            Add => {
                self.unless_wrapped(a.wrapping_add(b), |_, sign| a.checked_add(b, sign).is_some())
            }
            Sub => {
                self.unless_wrapped(a.wrapping_sub(b), |_, sign| a.checked_sub(b, sign).is_some())
            }
            Mul => {
                self.unless_wrapped(a.wrapping_mul(b), |_, sign| a.checked_mul(b, sign).is_some())
            }
            Shl => {
                let count = b.as_shift_count()?;
                self.unless_wrapped(a.shl(count), |shifted, sign| shifted.shr(count, sign) == *a)
            }
            Shr(sign) => {
                let count = b.as_shift_count()?;
                let is_broken =
                    self.flags.contains(ArithFlags::EXACT) && a.trailing_zeros() < count;
                (!is_broken).then(|| a.shr(count, sign))
            }
            And => Some(a.and(b)),
            Or => Some(a.or(b)),
            Xor => Some(a.xor(b)),
            Min(sign) => Some(Int::min(a, b, sign)),
            Max(sign) => Some(Int::max(a, b, sign)),
            Compare(predicate) => Some(predicate.holds(a, b).into()),
            _ => None,
        }
    }

    fn on_int(self, x: &Int, to: Type) -> Option<Scalar> {
        let count = |bits: u32| Int::new(x.width(), bits.into());
        Some(Scalar::Int(match self.operator {
            Abs => self.unless_wrapped(x.unsigned_abs(), |result, _| !result.is_negative())?,
            LeadingZeros => count(x.leading_zeros()),
            TrailingZeros => count(x.trailing_zeros()),
            PopCount => count(x.count_ones()),
            Resize(sign) => {
                self.unless_wrapped(x.resize(to.int_width()?, sign), |result, sign| {
                    let width = x.width().max(result.width());
                    result.resize(width, sign) == x.resize(width, sign)
                })?
            }
            IntToFloat(sign) => return Some(Float::from_int(to.float_format()?, x, sign).into()),
            Bitcast if let Some(format) = to.float_format() => {
                return Some(Float::from_bits(format, x.to_i128(Sign::Signed)? as u128).into());
            }
            Bitcast => x.resize(to.int_width()?, Sign::Unsigned),
            _ => return None,
        }))
    }

    #[inline]
    fn on_floats(self, operands: &[Float], to: Type) -> Option<Scalar> {
        if !operands.iter().all(|&operand| self.flags.admits(operand)) {
            return None;
        }
        let result = match (self.operator, operands) {
            (FAdd, &[a, b]) => a.plus(b),
            (FSub, &[a, b]) => a.minus(b),
            (FMul, &[a, b]) => a.times(b),
            (FDiv, &[a, b]) => a.divided_by(b),
            (FRem, &[a, b]) => a.remainder(b),
            (CopySign, &[a, b]) => a.with_sign(b.is_negative()),
            (MinNum | MaxNum, &[a, b]) if a.is_nan() => b,
            (MinNum | MaxNum, &[a, b]) if b.is_nan() => a,
            (Minimum | MinNum, &[a, b]) => a.minimum(b),
            (Maximum | MaxNum, &[a, b]) => a.maximum(b),
            (Fma, &[a, b, c]) => a.mul_add(b, c),
            (FNeg, &[x]) => x.negated(),
            (FAbs, &[x]) => x.with_sign(false),
            (Sqrt, &[x]) => x.sqrt(),
            (Round(rounding), &[x]) => x.round_to_integer(rounding),
            (Math(function), _) => function.apply(operands),
            // A scale holds only an exponent, so conversion to it keeps that field of the `f32`.
            (Convert(None), &[x]) if to.float_format()? == FloatFormat::F8E8M0FNU => {
                let single = x.convert(FloatFormat::F32, Rounding::NearestEven);
                Float::from_bits(FloatFormat::F8E8M0FNU, single.to_bits() >> 23)
            }
            (Convert(rounding), &[x]) => {
                x.convert(to.float_format()?, rounding.unwrap_or(Rounding::NearestEven))
            }
            (FCompare(predicate), &[a, b]) => return Some(predicate.holds(a, b).into()),
            (FloatToInt(sign), &[x]) => return x.to_int(to.int_width()?, sign).map(Scalar::Int),
            (Bitcast, &[x]) => {
                return self.on_int(&Int::from_i128(x.format().width(), x.to_bits() as i128), to);
            }
            _ => return None,
        };
        self.flags.admits(result).then_some(result.into())
    }

    fn quotient(
        self,
        dividend: &Scalar,
        divisor: &Int,
        sign: Sign,
        rounding: Quotient,
    ) -> Result<Option<Int>, Undefined> {
        let overflow = Undefined("signed division overflow");
        let Scalar::Int(dividend) = dividend else {
            // Poison may stand for the least value.
            let may_overflow = sign == Sign::Signed && divisor.is_all_ones();
            return if may_overflow { Err(overflow) } else { Ok(None) };
        };
        let quotient = dividend.checked_div(divisor, sign, rounding).ok_or(overflow)?;
        let is_broken =
            self.flags.contains(ArithFlags::EXACT) && quotient.wrapping_mul(divisor) != *dividend;
        Ok((!is_broken).then_some(quotient))
    }
}

fn divisor(operand: &Scalar) -> Result<&Int, Undefined> {
    match operand {
        Scalar::Int(int) if int.is_zero() => Err(Undefined("division by zero")),
        Scalar::Int(int) => Ok(int),
        _ => Err(Undefined("division by poison")),
    }
}

fn power(base: &Int, exponent: &Int) -> Result<Int, Undefined> {
    let width = base.width();
    if exponent.is_negative() && base.is_zero() {
        return Err(Undefined("division by zero"));
    }
    // 1 and -1 are their own reciprocals. All others round to zero.
    if exponent.is_negative() && !base.is_one() && !base.is_all_ones() {
        return Ok(Int::new(width, 0));
    }
    let mut result = Int::new(width, 1);
    let mut square = base.clone();
    let mut rest = exponent.clone();
    while !rest.is_zero() {
        if rest.trailing_zeros() == 0 {
            result = result.wrapping_mul(&square);
        }
        (square, rest) = (square.wrapping_mul(&square), rest.shr(1, Sign::Unsigned));
    }
    Ok(result)
}
