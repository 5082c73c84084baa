//! The limit on a query's work.

use std::cell::Cell;
use std::fmt;

use crate::Result;

/// How much work queries may still do, in steps of about one multiplication.
///
/// It counts work and not time, so a query gives up at the same point on every machine.
#[derive(Clone, Debug)]
pub struct Budget(Cell<u64>);

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unknown {
    /// Its [`Budget`] ran out.
    OverBudget,
    /// It asked for the first or last point of a set that has none.
    Unbounded,
}

impl Budget {
    /// A budget of so many steps.
    pub fn new(steps: u64) -> Budget {
        Budget(Cell::new(steps))
    }

    /// The steps that are left.
    pub fn left(&self) -> u64 {
        self.0.get()
    }

    /// Takes `steps` out. Once that has failed, nothing is left.
    pub fn spend(&self, steps: usize) -> Result {
        let left = self.0.get().checked_sub(steps as u64);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or(Unknown::OverBudget)
    }
}

impl Default for Budget {
    /// Ten million steps.
    fn default() -> Budget {
        Budget::new(10_000_000)
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unknown::OverBudget => "the analysis ran out of its work budget",
            Unknown::Unbounded => "the set is unbounded",
        })
    }
}

impl std::error::Error for Unknown {}
