//! Atomic updates of one element.

use xopt_arith::AtomicRmwKind;
use xopt_ir::prelude::*;

use crate::properties::plain_error;
use xopt_shapes::require;

fn is_number(ty: Type) -> bool {
    ty.is_signless() || ty.is_float()
}

constraint! {
    Number = "signless integer or floating-point", |ty| is_number(ty);
    Numbers = "memref of signless integer or floating-point values",
        |ty| ty.is_memref() && ty.rank().is_some() && is_number(ty.element());
}

/// Combines a value into an element, and gives what the element was:
/// `%old = memref.atomic_rmw addf %x, %a[%i] : (f32, memref<4xf32>) -> f32`.
#[op(
    name = "memref.atomic_rmw",
    same_type(value, result),
    format = "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` type($result)",
    verify = verify_rmw
)]
pub struct AtomicRmw {
    kind: AtomicRmwKind,
    #[ty(Type::element(memref), "value type matches element type of memref")]
    value: Operand<Number>,
    #[reads]
    #[writes]
    memref: Operand<Numbers>,
    indices: Operands<Index>,
    result: Output<Number>,
}

fn verify_rmw(op: AtomicRmw, ir: &Ir) -> Result {
    let agrees = op.indices(ir).len() == ir.ty(op.memref(ir)).dims().len();
    ensure!(ir, op, agrees, "expects the number of subscripts to be equal to memref rank");
    let kind = op.kind(ir);
    let is_float = ir.ty(op.value(ir)).is_float();
    let wanted = if is_float { "an integer" } else { "a floating-point" };
    let suits = kind == AtomicRmwKind::Assign || kind.is_float() == is_float;
    ensure!(ir, op, suits, "with kind '{}' expects {wanted} type", kind.keyword());
    Ok(())
}

/// Replaces an element by what its body makes of it:
/// `%x = memref.generic_atomic_rmw %a[%i] : memref<4xf32> { ^bb0(%old: f32): ... }`.
#[op(
    name = "memref.generic_atomic_rmw",
    terminator = AtomicYield,
    format = "$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict",
    verify = verify_generic
)]
pub struct GenericAtomicRmw {
    #[reads]
    #[writes]
    memref: Operand<Numbers>,
    indices: Operands<Index>,
    #[ty(Type::element(memref), "result type matches element type of memref")]
    result: Output<Number>,
    atomic_body: Region,
}

fn verify_generic(op: GenericAtomicRmw, ir: &Ir) -> Result {
    let args = ir.entry_block(op.atomic_body(ir)).map_or(&[][..], |entry| ir.args(entry));
    ensure!(ir, op, args.len() == 1, "expected single number of entry block arguments");
    let agrees = ir.ty(args[0]) == ir.ty(op.result(ir));
    ensure!(ir, op, agrees, "expected block argument of the same type result type");
    let in_rank = op.indices(ir).len() == ir.ty(op.memref(ir)).dims().len();
    let has_effects = |&inner: &Op| ir.own_effects(inner).is_none_or(|all| !all.is_empty());
    if let Some(culprit) = ir.walk(op).skip(1).find(has_effects) {
        let text = "body of 'memref.generic_atomic_rmw' should contain only operations with no side effects";
        return Err(plain_error(ir, culprit, text));
    }
    require!(ir, op, in_rank, "expects the number of subscripts to be equal to memref rank");
    Ok(())
}

/// Ends a [`GenericAtomicRmw`] with the element's new value: `memref.atomic_yield %x : f32`.
#[op(
    name = "memref.atomic_yield",
    traits(Pure, ReturnLike),
    parents(GenericAtomicRmw),
    format = "$result attr-dict `:` type($result)",
    verify = verify_yield
)]
pub struct AtomicYield {
    result: Operand<AnyType>,
}

fn verify_yield(op: AtomicYield, ir: &Ir) -> Result {
    let Some(parent) = ir.enclosing::<GenericAtomicRmw>(op) else { return Ok(()) };
    let (given, wanted) = (ir.ty(op.result(ir)), ir.ty(parent.result(ir)));
    ensure!(
        ir,
        op,
        given == wanted,
        "types mismatch between yield op: '{given}' and its parent: '{wanted}'"
    );
    Ok(())
}
