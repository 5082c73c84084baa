//! Exact machine arithmetic: integers of any width and floats of every MLIR format.
//!
//! ```
//! use xopt_num::{Float, FloatFormat, Int, Sign};
//!
//! let big = Int::new(8, 200);
//! assert_eq!(big.wrapping_add(&big), Int::new(8, 144));
//! assert_eq!(big.checked_add(&big, Sign::Unsigned), None);
//!
//! let tenth = Float::from_f64(FloatFormat::BF16, 0.1);
//! assert_eq!(tenth.to_string(), "1.000980e-01");
//! ```

mod float;
mod int;

pub use float::{Float, FloatFormat, MathFunction, Rounding};
pub use int::{Int, Quotient, Sign};
#[doc(hidden)]
pub use num_bigint::BigInt;
