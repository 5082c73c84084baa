//! xopt.
