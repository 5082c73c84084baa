//! A small SMT solver for bit vectors and floats. It knows nothing of the IR.
//!
//! [`Terms`] keeps one copy of each term and simplifies as it builds, which settles most questions.
//! [`Solver`] turns what is left into a circuit, and simulates that or gives it to a SAT solver.
//!
//! ```
//! use xopt_smt::{Answer, Solver, Terms};
//!
//! let t = Terms::default();
//! let (x, y) = (t.variable(32), t.variable(32));
//! // Both are the polynomial x*x + x*y.
//! assert_eq!(t.mul(x, t.add(x, y)), t.add(t.mul(y, x), t.mul(x, x)));
//!
//! let by_bits = t.add(t.and(x, y), t.or(x, y));
//! let differ = t.not(t.eq(by_bits, t.add(x, y)));
//! assert!(matches!(Solver::default().check(&t, differ, &[], 1_000_000), Answer::Unsat));
//! ```

mod blast;
mod circuit;
mod float;
mod kind;
mod sat;
mod smtlib;
mod solve;
mod sweep;
mod terms;
#[cfg(test)]
mod tests;

pub use float::Floats;
pub use kind::{FloatOp, Kind};
pub use smtlib::smtlib;
pub use solve::{Answer, Model, Solver};
pub use terms::{Term, Terms};
