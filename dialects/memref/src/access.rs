//! Loads, stores, copies and prefetches.

use xopt_ir::prelude::*;

use crate::cast::more_static;
use crate::properties::RankedOrNot;
use crate::{Alignment, AtomicRmw, Dealloc, Locality, PrefetchHint, fold_cast, parse_memref_type};

/// Reads an element: `%x = memref.load %a[%i, %j] : memref<4x?xf32>`.
#[op(
    name = "memref.load",
    traits(TypeAgnostic),
    format = "$memref `[` $indices `]` attr-dict `:` type($memref)",
    verify = verify_load
)]
pub struct Load {
    #[reads]
    memref: Operand<AnyMemRef>,
    indices: Operands<Index>,
    #[default(false)]
    nontemporal: Option<bool>,
    alignment: Option<Alignment>,
    #[ty(Type::element(memref), "result type matches element type of 'memref'")]
    result: Output<AnyType>,
}

fn verify_load(op: Load, ir: &Ir) -> Result {
    let wanted = ir.ty(op.memref(ir)).dims().len();
    let given = ir.operands(op).len() - 1;
    ensure!(
        ir,
        op,
        given == wanted,
        "incorrect number of indices for load, expected {wanted} but got {given}"
    );
    Ok(())
}

/// Writes an element: `memref.store %x, %a[%i, %j] : memref<4x?xf32>`.
#[op(
    name = "memref.store",
    traits(TypeAgnostic),
    format = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)",
    verify = verify_store
)]
pub struct Store {
    #[ty(Type::element(memref), "type of 'value' matches element type of 'memref'")]
    value: Operand<AnyType>,
    #[writes]
    memref: Operand<AnyMemRef>,
    indices: Operands<Index>,
    #[default(false)]
    nontemporal: Option<bool>,
    alignment: Option<Alignment>,
}

fn verify_store(op: Store, ir: &Ir) -> Result {
    let agrees = ir.operands(op).len() == 2 + ir.ty(op.memref(ir)).dims().len();
    ensure!(ir, op, agrees, "store index operand count not equal to memref rank");
    Ok(())
}

/// Asks for an element to be cached:
/// `memref.prefetch %a[%i], read, locality<3>, data : memref<?xf32>`.
#[op(
    name = "memref.prefetch",
    parse = parse_prefetch,
    print = print_prefetch,
    verify = verify_prefetch
)]
pub struct Prefetch {
    // It writes nothing, but would be dropped as dead if it only read.
    #[writes]
    memref: Operand<AnyMemRef>,
    indices: Operands<Index>,
    #[name = "isWrite"]
    is_write: bool,
    #[name = "localityHint"]
    locality_hint: Locality,
    #[name = "isDataCache"]
    is_data_cache: bool,
}

fn parse_prefetch(p: &mut Parser, op: &mut OpState) -> Result {
    let memref = p.value()?;
    let indices = p.value_list("[", "]")?;
    PrefetchHint::parse(p, op)?;
    p.attr_dict(op)?;
    p.expect(":")?;
    let ty = parse_memref_type(p)?;
    p.operands(op, &[memref], ty)?;
    p.operands(op, &indices, Type::INDEX)
}

fn print_prefetch(op: Prefetch, ir: &Ir, p: &mut Printer) {
    p.text(" ").value(op.memref(ir)).text("[").values(&op.indices(ir)).text("]");
    PrefetchHint::print(p, op.is_write(ir), op.locality_hint(ir), op.is_data_cache(ir));
    p.attr_dict(op, &PrefetchHint::ATTRS).text(" : ").ty(ir.ty(op.memref(ir)));
}

fn verify_prefetch(op: Prefetch, ir: &Ir) -> Result {
    ensure!(ir, op, op.indices(ir).len() == ir.ty(op.memref(ir)).dims().len(), "too few indices");
    Ok(())
}

#[fold(ops(Load, Store, Prefetch, AtomicRmw, Dealloc))]
fn access_through_cast(op: Op, f: &Folder) -> Option<Fold> {
    fold_cast(f, op, usize::from(f.is::<Store>(op) || f.is::<AtomicRmw>(op)))
}

/// Copies all elements: `memref.copy %a, %b : memref<4xf32> to memref<?xf32>`.
#[op(
    name = "memref.copy",
    traits(TypeAgnostic),
    format = "$source `,` $target attr-dict `:` type($source) `to` type($target)",
    verify = verify_copy
)]
pub struct CopyOp {
    #[reads]
    source: Operand<RankedOrNot>,
    #[writes]
    target: Operand<RankedOrNot>,
}

fn verify_copy(op: CopyOp, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.target(ir)));
    let same_element = from.element() == to.element();
    ensure!(ir, op, same_element, "requires the same element type for all operands");
    ensure!(ir, op, from.has_compatible_shape(to), "requires the same shape for all operands");
    Ok(())
}

#[fold]
fn copy_through_cast(op: CopyOp, f: &Folder) -> Option<Fold> {
    (0..2).find_map(|side| {
        let source = more_static(f, f.operand(op, side))?;
        let fits = f.ty(source).has_compatible_shape(f.ty(f.operand(op, 1 - side)));
        fits.then(|| Update::new().operand(side, source).into())
    })
}

/// A copy of nothing, or onto itself, does nothing.
#[pattern(canonicalize)]
fn idle_copy(op: CopyOp, ir: &mut Ir) -> Option<Rewritten> {
    let is_empty = ir.operands(op).any(|memref| ir.ty(memref).dims().contains(&0));
    (is_empty || op.source(ir) == op.target(ir)).then(|| ir.erase_op(op))
}
