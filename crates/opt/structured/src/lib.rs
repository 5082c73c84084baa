//! Passes over `scf` loops that need `affine`, `memref` or `tensor` ops too: peeling, tiling, fusion and
//! specialization, and the simplification of what they leave.

mod extremes;
mod fuse;
mod linear;
mod peel;
mod specialize;
mod tile;

use xopt_ir::prelude::*;

/// A loop with more ops is not copied, which bounds what copies of copies come to.
const MAX_COPIED_OPS: usize = 50_000;

fn is_small(ir: &Ir, op: impl Into<Op>) -> bool {
    ir.walk(op).nth(MAX_COPIED_OPS).is_none()
}

/// Whether a pass may work on an op: its values are defined before their uses, and `index` has 64 bits.
fn is_ordinary(ir: &Ir, op: impl Into<Op>) -> bool {
    let op = op.into();
    ir.index_width(op) == 64 && ir.parent_region(op).is_some_and(|region| !ir.is_graph(region))
}
