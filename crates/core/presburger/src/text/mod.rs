//! The notation of isl, as in `[n] -> { [i] -> [j] : 0 <= i < j < n and j mod 2 = 0 }`.
//!
//! Names are not kept: parameters print as `p0`, inputs as `i0` and outputs as `o0`.

mod parse;
mod print;

pub use parse::SyntaxError;
