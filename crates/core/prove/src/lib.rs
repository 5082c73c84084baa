//! Proves that one function refines another: `--prove`. It names no dialect.
//!
//! The interpreter runs both on symbols, so every op means what it does in any other run. That gives
//! terms for the results, for memory, and for when each is undefined. What `xopt-smt` does not make
//! the same term, it searches for a difference, and the checker replays whatever it finds.
//!
//! Linking the crate is all that it takes:
//!
//! ```
//! use xopt_prove as _;
//!
//! assert!(xopt_check::Prover::linked().is_some());
//! ```

mod attempt;
mod inputs;
mod numbers;
mod outcome;
mod overlap;
mod paths;
mod promises;
mod run;
mod search;
mod state;

xopt_ir::register!(xopt_check::Prover(search::prove));
