//! xopt.

fn main() {}
