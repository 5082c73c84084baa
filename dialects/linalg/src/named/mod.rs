//! Named ops: structured ops whose name says what their loops, their maps and their body are.

mod contraction;
mod row;
mod table;
mod text;

pub use contraction::{BatchMatmul, BatchReduceMatmul, Contract, Elementwise, Matmul};
pub use row::{Named, Row};

pub(crate) use table::ROWS;
pub use table::*;
