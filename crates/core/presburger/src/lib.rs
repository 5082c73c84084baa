//! Exact integer sets and relations, with parameters and divisions.
//!
//! A [`Conjunction`] is the integer points that satisfy some [`Linear`] constraints, a [`Set`] is a
//! union of those, and a [`Relation`] is a set of pairs. Numbers never overflow. Whatever may take
//! long draws on a [`Budget`], and is either right or [`Unknown`].
//!
//! ```
//! use xopt_presburger::{Budget, Relation};
//!
//! let budget = Budget::default();
//! let write: Relation = "[n] -> { [i] -> [2i] : 0 <= i < n }".parse()?;
//! let read: Relation = "[n] -> { [i] -> [2i + 1] : 0 <= i < n }".parse()?;
//! assert!(write.then(&read.inverse(), &budget)?.pairs().is_empty(&budget)?);
//!
//! let last_writer = "{ [e] -> [i] : 4e <= i < 4e + 4 }".parse::<Relation>()?.lexmax(&budget)?;
//! assert_eq!(last_writer.to_string(), "{ [i0] -> [o0] : o0 = 4i0 + 3 }");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod conjunction;
mod integer;
mod linear;
mod prune;
mod query;
mod quick;
mod relation;
mod set;
mod simplify;
mod solve;
mod system;
mod text;

pub use budget::{Budget, Unknown};
pub use conjunction::Conjunction;
pub use integer::Integer;
pub use linear::{Fraction, Linear};
pub use query::Interval;
pub use quick::is_plainly_infeasible;
pub use relation::Relation;
pub use set::Set;
pub use text::SyntaxError;

/// An exact answer, or why there is none.
pub type Result<T = (), E = Unknown> = std::result::Result<T, E>;
