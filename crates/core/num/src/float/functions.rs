//! The functions that a math library computes, and IEEE 754's minima and maxima.

use std::cmp::Ordering;

use super::{Float, FloatFormat};

/// Defines [`MathFunction`] from each one's name in C, its `f64` form, and a plain `f32` algorithm.
/// The `f64` form is the C library's, which compiled code calls too, wherever Rust offers that.
macro_rules! functions {
    ($($function:ident = $name:literal, $double:path, $single:ident($($arg:literal),*);)*) => {
        /// A function whose last bit differs between math libraries, named as in C.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum MathFunction {
            $(#[doc = concat!("`", $name, "`")] $function,)*
        }

        impl MathFunction {
            /// Every one.
            pub const ALL: &[MathFunction] = &[$(MathFunction::$function),*];

            /// The name in C of its form on `double`.
            pub fn name(self) -> &'static str {
                match self {
                    $(MathFunction::$function => $name,)*
                }
            }

            /// How many operands it takes.
            pub fn arity(self) -> usize {
                match self {
                    $(MathFunction::$function => [$($arg),*].len(),)*
                }
            }

            /// Its value, rounded from an `f64`. A wider format gets only that precision.
            pub fn apply(self, operands: &[Float]) -> Float {
                let result = match self {
                    $(MathFunction::$function => $double($(operands[$arg].to_f64()),*),)*
                };
                Float::from_f64(operands[0].format(), result)
            }

            fn apply_in_f32(self, operands: &[Float]) -> f32 {
                match self {
                    $(MathFunction::$function => libm::$single($(operands[$arg].to_f64() as f32),*),)*
                }
            }
        }
    };
}

functions! {
    Acos = "acos", f64::acos, acosf(0);
    Acosh = "acosh", libm::acosh, acoshf(0);
    Asin = "asin", f64::asin, asinf(0);
    Asinh = "asinh", libm::asinh, asinhf(0);
    Atan = "atan", f64::atan, atanf(0);
    Atan2 = "atan2", f64::atan2, atan2f(0, 1);
    Atanh = "atanh", libm::atanh, atanhf(0);
    Cbrt = "cbrt", f64::cbrt, cbrtf(0);
    Cos = "cos", f64::cos, cosf(0);
    Cosh = "cosh", f64::cosh, coshf(0);
    Erf = "erf", libm::erf, erff(0);
    Erfc = "erfc", libm::erfc, erfcf(0);
    Exp = "exp", f64::exp, expf(0);
    Exp2 = "exp2", f64::exp2, exp2f(0);
    ExpM1 = "expm1", f64::exp_m1, expm1f(0);
    Log = "log", f64::ln, logf(0);
    Log10 = "log10", f64::log10, log10f(0);
    Log1p = "log1p", f64::ln_1p, log1pf(0);
    Log2 = "log2", f64::log2, log2f(0);
    Pow = "pow", f64::powf, powf(0, 1);
    Sin = "sin", f64::sin, sinf(0);
    Sinh = "sinh", f64::sinh, sinhf(0);
    Tan = "tan", f64::tan, tanf(0);
    Tanh = "tanh", f64::tanh, tanhf(0);
}

impl MathFunction {
    /// Whether other math libraries can be expected to give the value that [`MathFunction::apply`] does.
    ///
    /// An `f32` has to agree with a second algorithm. An `f64` has to end in 29 zeros, which shows that
    /// it is exact. The sign of a new NaN depends on the processor.
    pub fn is_settled(self, operands: &[Float]) -> bool {
        let result = self.apply(operands);
        let agrees = match result.format() {
            FloatFormat::F32 => result == self.apply_in_f32(operands).into(),
            FloatFormat::F64 => result.convert_exactly(FloatFormat::F32).is_some(),
            _ => false,
        };
        agrees && (!result.is_nan() || operands.iter().any(|operand| operand.is_nan()))
    }
}

impl Float {
    /// The greater of two floats, or NaN if either is. Negative zero is less than positive zero.
    pub fn maximum(self, other: Float) -> Float {
        self.pick(other, Ordering::Greater)
    }

    /// The lesser of two floats, or NaN if either is. Negative zero is less than positive zero.
    pub fn minimum(self, other: Float) -> Float {
        self.pick(other, Ordering::Less)
    }

    fn pick(self, other: Float, wanted: Ordering) -> Float {
        match self.compare(other) {
            None => self.plus(other),
            Some(order) if order.then(other.is_negative().cmp(&self.is_negative())) == wanted => {
                self
            }
            Some(_) => other,
        }
    }
}
