//! Ops on buffers, arrays and descriptors.

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects};

use crate::{Bools, Data, Integers, Pointer, Yield};

/// Reads flat memory, at an index for each lane. Lanes that the mask leaves out are 0.
///
/// The first index is `remainder` modulo `modulus`.
#[op(
    name = "stmt.load",
    format = "$buffer `[` $index `]` (`if` $mask^ `:` type($mask))? attr-dict `:` type($buffer) `,` type($index) `->` type($result)",
    verify = |op: Load, ir: &Ir| verify_access(op.into(), ir, op.result(ir), 0)
)]
pub struct Load {
    #[reads]
    buffer: Operand<Pointer>,
    index: Operand<Integers>,
    mask: Option<Operand<Bools>>,
    modulus: Option<i64>,
    remainder: Option<i64>,
    result: Output<Data>,
}

/// Writes flat memory, in the lanes where the mask holds. Its alignment is as for [`Load`].
#[op(
    name = "stmt.store",
    format = "$value `,` $buffer `[` $index `]` (`if` $mask^ `:` type($mask))? attr-dict `:` type($value) `,` type($buffer) `,` type($index)",
    verify = |op: Store, ir: &Ir| verify_access(op.into(), ir, op.value(ir), 1)
)]
pub struct Store {
    value: Operand<Data>,
    #[writes]
    buffer: Operand<Pointer>,
    index: Operand<Integers>,
    mask: Option<Operand<Bools>>,
    modulus: Option<i64>,
    remainder: Option<i64>,
}

/// That an index is `remainder` modulo `modulus`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Alignment {
    pub(crate) modulus: i64,
    pub(crate) remainder: i64,
}

/// What a [`Load`] or a [`Store`] claims.
pub(crate) fn alignment(ir: &Ir, op: Op) -> Option<Alignment> {
    let (modulus, remainder) = match (ir.cast::<Load>(op), ir.cast::<Store>(op)) {
        (Some(load), _) => (load.modulus(ir), load.remainder(ir)),
        (_, store) => (store?.modulus(ir), store?.remainder(ir)),
    };
    Some(Alignment { modulus: modulus?, remainder: remainder? })
}

/// Makes one claim an alignment, if one is given.
pub(crate) fn set_alignment(ir: &mut Ir, op: Op, alignment: Option<Alignment>) {
    let Some(Alignment { modulus, remainder }) = alignment else { return };
    ir.set_attr(op, "modulus", Attr::from_i64(Type::I64, modulus));
    ir.set_attr(op, "remainder", Attr::from_i64(Type::I64, remainder));
}

fn verify_elements(op: Op, ir: &Ir, buffer: Value, rank: usize, value: Value) -> Result {
    let ty = ir.ty(buffer);
    let element = ir.ty(value).lane();
    let suits = !ty.is_memref() || ty.rank() == Some(rank) && ty.element() == element;
    ensure!(ir, op, suits, "cannot reach '{element}' in '{ty}' with {rank} subscripts");
    Ok(())
}

fn verify_lanes(op: Op, ir: &Ir, value: Value, others: impl IntoIterator<Item = Value>) -> Result {
    let count = ir.ty(value).lane_count();
    let are_alike = others.into_iter().all(|it| ir.ty(it).lane_count() == count);
    ensure!(ir, op, are_alike, "needs {count} lanes in its subscripts and its mask");
    Ok(())
}

/// The buffer is operand `at`, and the index and the mask follow it.
fn verify_access(op: Op, ir: &Ir, value: Value, at: usize) -> Result {
    let is_sensible = alignment(ir, op).is_none_or(|it| it.modulus >= 0);
    ensure!(ir, op, is_sensible, "has a negative modulus");
    verify_elements(op, ir, ir.operand(op, at), 1, value)?;
    verify_lanes(op, ir, value, ir.operands(op).skip(at + 1))
}

/// Reads one point of an array that is not flattened.
#[op(
    name = "stmt.read",
    format = "$array `(` $indices `)` attr-dict `:` type($array) `,` functional-type($indices, $result)",
    verify = |op: Read, ir: &Ir| {
        verify_elements(op.into(), ir, op.array(ir), op.indices(ir).len(), op.result(ir))?;
        verify_lanes(op.into(), ir, op.result(ir), op.indices(ir))
    }
)]
pub struct Read {
    #[reads]
    array: Operand<Pointer>,
    indices: Operands<Integers>,
    result: Output<Data>,
}

/// Writes one point of an array that is not flattened, if the mask holds.
///
/// The first `rank` of `items` are subscripts. The rest are the value, or the parts of a tuple.
#[op(
    name = "stmt.provide",
    format = "$array `rank` $rank `(` $items `)` `if` $mask attr-dict `:` type($array) `,` type($mask) `,` type($items)",
    verify = verify_provide
)]
pub struct Provide {
    #[writes]
    array: Operand<Pointer>,
    mask: Operand<Bools>,
    items: Operands<Data>,
    rank: u32,
}

fn verify_provide(op: Provide, ir: &Ir) -> Result {
    let items = op.items(ir);
    let rank = op.rank(ir) as usize;
    ensure!(ir, op, rank < items.len(), "has no value after its {rank} subscripts");
    let are_ints = items[..rank].iter().all(|&it| Integers::admits(ir.ty(it)));
    ensure!(ir, op, are_ints, "has a subscript that is no integer");
    let mask = Some(op.mask(ir)).filter(|&it| ir.ty(it).is_vector());
    verify_elements(op.into(), ir, op.array(ir), rank, items[rank])?;
    verify_lanes(op.into(), ir, items[rank], items.iter().copied().chain(mask))
}

/// Flat memory for `count` elements, if the condition holds. It lasts to the end of the block.
#[op(
    name = "stmt.allocate",
    format = "$label `[` $count `]` `if` $condition (`at` $custom_new^ `:` type($custom_new))? attr-dict `:` type($result)",
    verify = |op: Allocate, ir: &Ir| {
        let ty = ir.ty(op.result(ir));
        ensure!(ir, op, ty == Type::memref(&[DYNAMIC], ty.element()), "must give a 'memref<?xT>'");
        Ok(())
    }
)]
pub struct Allocate {
    count: Operand<I32>,
    condition: Operand<I1>,
    #[name = "custom_new"]
    custom_new: Option<Operand<Pointer>>,
    label: Ident,
    placement: Option<Ident>,
    #[name = "custom_delete"]
    custom_delete: Option<Ident>,
    result: Output<AnyMemRef>,
}

#[interface]
impl MemoryEffects for Allocate {
    fn effects(&self, ir: &Ir) -> Effects {
        if self.custom_new(ir).is_some() || self.custom_delete(ir).is_some() {
            return smallvec![Effect::anywhere(EffectKind::Write)];
        }
        smallvec![Effect::on(EffectKind::Allocate, self.result(ir))]
    }
}

/// Releases an allocation before its block ends.
#[op(name = "stmt.free", format = "$buffer attr-dict `:` type($buffer)")]
pub struct Free {
    #[frees]
    buffer: Operand<Pointer>,
}

/// Storage for an array over a box, given as a first subscript and an extent for each dimension.
///
/// The array is the body's argument.
#[op(
    name = "stmt.realize",
    traits(RecursiveEffects),
    terminator = Yield,
    format = "$label `(` $bounds `)` `if` $condition attr-dict-with-keyword $body",
    verify = verify_realize
)]
pub struct Realize {
    condition: Operand<I1>,
    bounds: Operands<I32>,
    label: Ident,
    placement: Option<Ident>,
    body: Body,
}

fn verify_box(op: Op, ir: &Ir, bounds: &[Value]) -> Result {
    ensure!(ir, op, bounds.len().is_multiple_of(2), "needs a start and an extent per dimension");
    Ok(())
}

fn verify_realize(op: Realize, ir: &Ir) -> Result {
    let bounds = op.bounds(ir);
    let types = ir.types_of(ir.args(op.body(ir)));
    let suits = |ty: Type| Pointer::admits(ty) && ty.rank().is_none_or(|it| it == bounds.len() / 2);
    let has_array = matches!(types[..], [ty] if suits(ty));
    ensure!(ir, op, has_array, "needs an array of the box's rank as its body's argument");
    verify_box(op.into(), ir, &bounds)
}

/// A hint that a box of an array will be read. `at` and `from` name loops.
#[op(
    name = "stmt.prefetch",
    format = "$label `at` $at `from` $from `(` $bounds `)` attr-dict",
    verify = |op: Prefetch, ir: &Ir| verify_box(op.into(), ir, &op.bounds(ir))
)]
pub struct Prefetch {
    bounds: Operands<I32>,
    label: Ident,
    at: Ident,
    from: Ident,
}

/// A call that only reads a descriptor or a closure, such as `_halide_buffer_get_min`.
#[op(
    name = "stmt.query",
    format = "$callee `(` $args `)` attr-dict `:` functional-type($args, $result)"
)]
pub struct Query {
    callee: Ident,
    args: Operands<Data>,
    result: Output<Data>,
}

#[interface]
impl MemoryEffects for Query {
    fn effects(&self, _: &Ir) -> Effects {
        smallvec![Effect::anywhere(EffectKind::Read)]
    }
}

/// The address of some bytes on the stack.
#[op(name = "stmt.alloca", format = "$bytes attr-dict `:` type($result)")]
pub struct Alloca {
    bytes: Operand<I32>,
    #[allocates]
    result: Output<Pointer>,
}
