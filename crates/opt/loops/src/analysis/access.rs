//! What one op reads and writes.

use xopt_affine::ValueMap;
use xopt_ir::prelude::*;
use xopt_memref::Access;

/// The buffer and the subscripts of a load or a store.
pub fn address(ir: &Ir, op: Op) -> Option<(Value, ValueMap)> {
    let access = ir.interface::<dyn Access>(op)?;
    let (map, operands) = access.subscripts(ir);
    Some((access.buffer(ir), ValueMap { map, operands }))
}

/// What an op writes, if it is a store.
pub fn stored_value(ir: &Ir, op: Op) -> Option<Value> {
    ir.interface::<dyn Access>(op)?.stored(ir)
}

/// The values that an op, or any op in it, takes from outside itself.
pub fn used_values(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let all = ir.walk(op).skip_isolated().flat_map(|inner| ir.operands(inner));
    all.filter(move |&value| ir.regions(op).is_empty() || !ir.is_defined_inside(value, op))
}

/// The type of what a load or a store moves.
pub(crate) fn accessed_type(ir: &Ir, access: Op) -> Type {
    ir.ty(stored_value(ir, access).unwrap_or_else(|| ir.result(access, 0)))
}

/// The size of a memref's elements, with 8 bytes for a lane of no known width.
pub(crate) fn element_bytes(memref: Type) -> u64 {
    let lanes = memref.element().element_count().unwrap_or(1) as u64;
    lanes.saturating_mul(memref.element().lane().number_bytes().unwrap_or(8) as u64)
}
