//! Making and freeing buffers.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::cast::replace_through_cast;
use crate::layout::{has_constant_operand, is_plain, reshaped};
use crate::properties::RankedOrNot;
use crate::{Alignment, Store};
use xopt_shapes::require;

macro_rules! allocations {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $result:literal, $verify:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(TypeAgnostic),
            format = "`(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? attr-dict `:` type($memref)",
            verify = $verify,
            result_name = |_: $op, _, _| Some($result.into())
        )]
        pub struct $op {
            /// One size for each `?` of the shape.
            #[name = "dynamicSizes"]
            dynamic_sizes: Operands<Index>,
            /// One value for each symbol of the layout.
            #[name = "symbolOperands"]
            symbol_operands: Operands<Index>,
            alignment: Option<Alignment>,
            #[allocates]
            memref: Output<AnyMemRef>,
        }
    )*};
}

allocations! {
    /// A new buffer on the heap: `%a = memref.alloc(%n) : memref<4x?xf32>`.
    Alloc = "memref.alloc", "alloc", verify_allocation;
    /// A new buffer on the stack, which lasts as long as the nearest allocation scope:
    /// `%a = memref.alloca() : memref<4xf32>`.
    Alloca = "memref.alloca", "alloca", verify_alloca;
}

pub(crate) fn verify_size_count(op: Op, ir: &Ir, given: usize) -> Result {
    let wanted = Mixed::count_dynamic(ir.ty(ir.result(op, 0)).dims());
    let agrees = given == wanted;
    ensure!(ir, op, agrees, "incorrect number of dynamic sizes, has {given}, expected {wanted}");
    Ok(())
}

fn verify_allocation(op: Op, ir: &Ir) -> Result {
    verify_size_count(op, ir, ir.operand_group(op, 0).len())?;
    let wanted = match ir.ty(ir.result(op, 0)).layout().map(Attr::kind) {
        Some(AttrKind::AffineMap(map)) => map.symbols(),
        Some(AttrKind::Strided { offset, strides }) => {
            Mixed::count_dynamic(&[*offset]) + Mixed::count_dynamic(strides)
        }
        _ => 0,
    };
    let given = ir.operand_group(op, 1).len();
    ensure!(
        ir,
        op,
        given == wanted,
        "symbol operand count does not equal memref symbol count: expected {wanted}, got {given}"
    );
    Ok(())
}

fn verify_alloca(op: Alloca, ir: &Ir) -> Result {
    let in_scope = ir.ancestors(op).any(|it| ir.name(it).may_have_trait(Trait::AllocationScope));
    ensure!(ir, op, in_scope, "requires an ancestor op with AutomaticAllocationScope trait");
    verify_allocation(op.into(), ir)
}

/// Moves constants from the operand field `group`, which gives the dynamic sizes of the op's
/// result, into that result's type.
pub(crate) fn absorb_constant_sizes(op: Op, ir: &mut Ir, group: usize) -> Option<Rewritten> {
    let ty = ir.ty(ir.result(op, 0));
    let old = ir.operand_slice(op, ir.operand_group(op, group));
    let (shape, sizes) = Mixed::split(&Mixed::resolve_all(ir, &Mixed::join(ty.shape()?, &old), 0));
    if sizes.len() == old.len() {
        return None;
    }
    let ty = reshaped(ty, &shape, ty.layout());
    replace_through_cast(ir, op, ty, |ir| {
        let new = ir.rebuild(op, &[ty]);
        ir.set_operand_group(new, group, &sizes);
        ir.result(new, 0)
    })
}

/// Constant sizes belong in the type.
#[pattern(canonicalize, ops(Alloc, Alloca))]
fn allocation_of_constant_size(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    has_constant_operand(ir, op).then(|| absorb_constant_sizes(op, ir, 0))?
}

/// A buffer that is only stored to and freed is not needed.
#[pattern(canonicalize, ops(Alloc, Alloca, Realloc))]
fn unread_allocation(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let buffer = ir.result(op, 0);
    let is_blind = |it: Use| ir.is::<Dealloc>(it.op) || ir.is::<Store>(it.op) && it.index == 1;
    if !ir.uses(buffer).all(is_blind) {
        return None;
    }
    for user in ir.users(buffer).collect::<Vec<_>>() {
        ir.erase_op(user);
    }
    if let Some(realloc) = ir.cast::<Realloc>(op) {
        Dealloc::build(ir, realloc.source(ir));
    }
    Some(ir.erase_op(op))
}

constraint! {
    Flat = "1D memref of any type values", |ty| ty.is_memref() && ty.rank() == Some(1);
}

/// Frees a buffer, and gives one of another length that begins with the same elements:
/// `%b = memref.realloc %a(%n) : memref<4xf32> to memref<?xf32>`.
#[op(
    name = "memref.realloc",
    format = "$source (`(` $dynamicResultSize^ `)`)? attr-dict `:` type($source) `to` type($result)",
    verify = verify_realloc
)]
pub struct Realloc {
    #[reads]
    #[frees]
    source: Operand<Flat>,
    #[name = "dynamicResultSize"]
    dynamic_result_size: Option<Operand<Index>>,
    alignment: Option<Alignment>,
    #[allocates]
    result: Output<Flat>,
}

/// Checks that an op keeps the memory space and the element type of its `source`, as messages name it.
pub(crate) fn verify_alike(op: Op, ir: &Ir, source: &str) -> Result {
    let [from, to] = [ir.operand(op, 0), ir.result(op, 0)].map(|it| ir.ty(it));
    let types = format_args!("{source} type '{from}' and result memref type '{to}'");
    let is_same_space = from.memory_space() == to.memory_space();
    require!(ir, op, is_same_space, "different memory spaces specified for {types}");
    let is_same_element = from.element() == to.element();
    require!(ir, op, is_same_element, "different element types specified for {types}");
    Ok(())
}

fn verify_realloc(op: Realloc, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    for (side, ty) in [("source", from), ("result", to)] {
        require!(ir, op, is_plain(ty), "unsupported layout for {side} memref type '{ty}'");
    }
    verify_alike(op.into(), ir, "source memref")?;
    let has_size = op.dynamic_result_size(ir).is_some();
    let fault = if has_size { "unnecessary" } else { "missing" };
    let is_sized = has_size != to.has_static_shape();
    require!(ir, op, is_sized, "{fault} dimension operand for result type '{to}'");
    Ok(())
}

/// Frees a heap buffer: `memref.dealloc %a : memref<4xf32>`.
#[op(name = "memref.dealloc", traits(TypeAgnostic), format = "$memref attr-dict `:` type($memref)")]
pub struct Dealloc {
    #[frees]
    memref: Operand<RankedOrNot>,
}
