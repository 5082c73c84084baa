//! Why a transformation did nothing.

use std::fmt;

use xopt_presburger::Unknown;

/// The reason that a loop was left as it was, such as "the store to %A at 12:7 reaches the load at
/// 9:12 with distance (1, -1)".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declined(String);

/// What a transformation gives, or why it did nothing.
pub type Attempt<T = ()> = Result<T, Declined>;

impl Declined {
    /// A reason, worded to follow "not tiled: ".
    pub fn new(reason: impl fmt::Display) -> Declined {
        Declined(reason.to_string())
    }
}

impl From<&str> for Declined {
    fn from(reason: &str) -> Declined {
        Declined::new(reason)
    }
}

impl From<Unknown> for Declined {
    fn from(unknown: Unknown) -> Declined {
        Declined::new(unknown)
    }
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Declined {}

/// Returns [`Declined`] from the enclosing function, with a formatted reason.
#[macro_export]
macro_rules! decline {
    ($($reason:tt)+) => {
        return Err($crate::Declined::new(format_args!($($reason)+)))
    };
}

/// Returns [`Declined`] from the enclosing function, unless a condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let true = ($condition) else { $crate::decline!($($reason)+) };
    };
}
