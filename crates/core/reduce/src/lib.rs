//! Shrinks MLIR while a test still finds it interesting. `xopt --reduce` runs it.
//!
//! It asks only traits and interfaces, so it works on any dialect. A cut need not be right, or keep any meaning:
//! the verifier refuses those that break the IR, and the test judges the rest.

mod blocks;
mod cut;
mod details;
mod lines;
mod ops;
mod search;
mod signatures;

pub use lines::reduce_lines;
pub use search::{Form, Judge, reduce};
