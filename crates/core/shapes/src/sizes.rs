//! Arithmetic on sizes and strides that may be [`DYNAMIC`].

use xopt_ir::DYNAMIC;

/// Dynamic if either is, or if it overflows.
pub fn sum(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

/// As [`sum`], but zero times anything is zero.
pub fn product(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.checked_mul(b).unwrap_or(DYNAMIC),
    }
}
