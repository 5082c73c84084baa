//! The passes. Each works on any [`Structured`](crate::Structured) op.

mod chains;
mod checks;
mod convert;
mod decompose;
mod expand;
mod fuse;
mod loops;
mod operands;
mod pipeline;
mod specialize;
mod tile;
mod unit_dims;
mod weights;

pub use tile::{Tiled, Tiling};
