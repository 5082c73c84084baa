//! Folds and canonicalization patterns.

mod broadcasts;
mod casts;
mod masks;
mod moves;
mod sums;
mod transfers;

use xopt_ir::prelude::*;

/// How many ops of a chain are looked through. It also ends the search in a cycle.
const CHAIN_LIMIT: usize = 256;

/// The op of a kind that made the first operand of `op`, if that is earlier. In a graph region it
/// need not be, and going there could lead round a cycle.
fn fed_by<T: OpKind + Into<Op>>(ir: &Ir, op: impl Into<Op>) -> Option<T> {
    let op = op.into();
    let inner = ir.defined_by::<T>(ir.operand(op, 0))?;
    is_earlier(ir, ir.operand(inner, 0), inner.into()).then_some(inner)
}

fn is_earlier(ir: &Ir, value: Value, user: Op) -> bool {
    match ir.defining_op(value) {
        Some(op) if ir.parent_block(op) == ir.parent_block(user) => ir.is_before(op, user),
        _ => true,
    }
}

/// The fold that gives an op another first operand.
fn with_source(source: Value) -> Fold {
    Update::new().operand(0, source).into()
}
