//! Views that lay new sizes and strides over a buffer.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Strides};

use crate::alloc::{absorb_constant_sizes, verify_alike, verify_size_count};
use crate::cast::{chain_start, replace_through_cast};
use crate::layout::{has_constant_operand, is_plain, strided};
use crate::metadata::static_metadata;
use crate::properties::{RankedOrNot, Strided};
use crate::{Cast, ExtractStridedMetadata, Slice, SubView, uncast};
use xopt_shapes::require;

/// The buffer of a memref, with any offset, sizes and strides:
/// `%b = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<*xf32> to memref<4xf32>`.
#[op(
    name = "memref.reinterpret_cast",
    traits(Pure, TypeAgnostic),
    format = "$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets)
        `` `,` `sizes` `` `:` custom<DynamicIndexList>($sizes, $static_sizes)
        `` `,` `strides` `` `:` custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `to` type($result)",
    verify = verify_reinterpretation,
    result_name = |_: ReinterpretCast, _, _| Some("reinterpret_cast".into())
)]
pub struct ReinterpretCast {
    source: Operand<RankedOrNot>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: I64Array,
    static_sizes: I64Array,
    static_strides: I64Array,
    result: Output<Strided>,
}

impl ReinterpretCast {
    /// Its one offset from the start of the buffer, and its sizes and strides.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, self)
    }
}

fn verify_reinterpretation(op: ReinterpretCast, ir: &Ir) -> Result {
    let to = ir.ty(op.result(ir));
    let shape = to.dims();
    Slice::verify(ir, op.into(), [1, shape.len(), shape.len()])?;
    verify_alike(op.into(), ir, "source")?;
    let Some(layout) = to.strides() else { return Ok(()) };
    for (what, stated, given) in [
        ("size", shape, op.static_sizes(ir)),
        ("offset", &[layout.offset], op.static_offsets(ir)),
        ("stride", &layout.strides, op.static_strides(ir)),
    ] {
        for (dim, (&stated, &given)) in stated.iter().zip(given).enumerate() {
            require!(
                ir,
                op,
                stated == DYNAMIC || stated == given,
                "expected result type with {what} = {} instead of {stated}{}",
                if given == DYNAMIC { "dynamic".into() } else { given.to_string() },
                if what == "offset" { String::new() } else { format!(" in dim = {dim}") }
            );
        }
    }
    Ok(())
}

/// Whether a slice has the very offset, sizes and strides of a memref.
fn describes(ir: &Ir, slice: &Slice, memref: Value) -> bool {
    let given = slice.offsets.iter().chain(&slice.sizes).chain(&slice.strides);
    let agrees = |(place, (&given, stated)): (usize, (&Mixed, i64))| match given {
        Mixed::Constant(constant) => constant == stated,
        Mixed::Value(value) => ir
            .defined_by::<ExtractStridedMetadata>(value)
            .is_some_and(|op| op.source(ir) == memref && ir.result(op, 1 + place) == value),
    };
    ir.ty(memref).rank() == Some(slice.sizes.len())
        && static_metadata(ir.ty(memref)).is_some_and(|it| given.zip(it).enumerate().all(agrees))
}

/// Only the buffer of the source counts, so views that keep it are skipped.
#[fold]
fn reinterpret_view(op: ReinterpretCast, f: &Folder) -> Option<Fold> {
    let first = chain_start(op.source(f), |memref| {
        let view = f.defining_op(memref)?;
        let at_origin = |it: SubView| it.static_offsets(f).iter().all(|&offset| offset == 0);
        let keeps_buffer = f.is::<ReinterpretCast>(view)
            || f.is::<Cast>(view)
            || f.cast(view).is_some_and(at_origin);
        keeps_buffer.then(|| f.operand(view, 0))
    })?;
    Some(Update::new().operand(0, first).into())
}

/// This is no fold, so that `--expand-strided-metadata` can leave views of buffers.
#[pattern(canonicalize)]
fn reinterpret_buffer(op: ReinterpretCast, ir: &mut Ir) -> Option<Rewritten> {
    let whole = ir.defined_by::<ExtractStridedMetadata>(op.source(ir))?.source(ir);
    if whole == op.source(ir) || whole == op.result(ir) {
        return None;
    }
    op.set_source(ir, whole);
    Some(Rewritten)
}

/// Putting a memref together from its own parts is at most a cast.
#[pattern(canonicalize)]
fn reinterpret_as_itself(op: ReinterpretCast, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let slice = op.slice(ir).resolved(ir);
    let from = ir.ty(source);
    let to = ir.ty(op.result(ir));
    // The identity layout promises more than its strides show when a size is dynamic.
    let promises_more = to.layout().is_none() && !is_plain(from) && !to.has_static_shape();
    let applies = source != op.result(ir) && !promises_more && describes(ir, &slice, source);
    applies.then(|| replace_through_cast(ir, op, from, |_| source))?
}

/// Constant operands make the type more precise.
#[pattern(canonicalize)]
fn reinterpret_with_constants(op: ReinterpretCast, ir: &mut Ir) -> Option<Rewritten> {
    let old = has_constant_operand(ir, op).then(|| op.slice(ir))?;
    let slice = Some(old.resolved(ir)).filter(|new| *new != old)?;
    let layout =
        Strides { offset: slice.offsets[0].or_dynamic(), strides: Mixed::split(&slice.strides).0 };
    let ty = strided(ir.ty(op.result(ir)), &Mixed::split(&slice.sizes).0, &layout);
    crate::subview::replace_slice(ir, op.into(), op.source(ir), &slice, ty)
}

constraint! {
    Bytes = "1D memref of 8-bit signless integer values",
        |ty| ty.is_memref() && ty.rank() == Some(1) && ty.element() == Type::I8;
    Shape = "1D memref of signless integer or index values", |ty| ty.is_memref()
        && ty.rank() == Some(1)
        && (ty.element().is_signless() || ty.element() == Type::INDEX);
}

/// Bytes from an offset on, as elements of any type:
/// `%b = memref.view %bytes[%shift][%n] : memref<?xi8> to memref<?x4xf32>`.
#[op(
    name = "memref.view",
    traits(Pure, TypeAgnostic),
    format = "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)",
    verify = verify_view,
    result_name = |_: View, _, _| Some("view".into())
)]
pub struct View {
    source: Operand<Bytes>,
    byte_shift: Operand<Index>,
    sizes: Operands<Index>,
    result: Output<AnyMemRef>,
}

fn verify_view(op: View, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    for (side, ty) in [("base", from), ("result", to)] {
        require!(ir, op, is_plain(ty), "unsupported map for {side} memref type '{ty}'");
    }
    require!(
        ir,
        op,
        from.memory_space() == to.memory_space(),
        "different memory spaces specified for base memref type '{from}' and view memref type '{to}'"
    );
    verify_size_count(op.into(), ir, op.sizes(ir).len())
}

#[fold]
fn view_of_bytes(op: View, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    let ty = f.ty(op.result(f));
    if f.ty(source) == ty && ty.has_static_shape() && f.const_i64(op.byte_shift(f)) == Some(0) {
        return Some(source.into());
    }
    let source = uncast(f, source).filter(|&it| is_plain(f.ty(it)))?;
    Some(Update::new().operand(0, source).into())
}

/// Constant sizes belong in the type.
#[pattern(canonicalize)]
fn view_of_constant_size(op: View, ir: &mut Ir) -> Option<Rewritten> {
    absorb_constant_sizes(op.into(), ir, 2)
}

/// The same elements, with sizes that are read from a buffer:
/// `%b = memref.reshape %a(%shape) : (memref<4xf32>, memref<2xindex>) -> memref<?x?xf32>`.
#[op(
    name = "memref.reshape",
    format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)",
    verify = verify_reshape,
    result_name = |_: Reshape, _, _| Some("reshape".into())
)]
pub struct Reshape {
    source: Operand<RankedOrNot>,
    #[reads]
    shape: Operand<Shape>,
    result: Output<RankedOrNot>,
}

fn verify_reshape(op: Reshape, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    ensure!(
        ir,
        op,
        from.element() == to.element(),
        "element types of source and destination memref types should be the same"
    );
    for (side, ty) in [("source", from), ("result", to)] {
        ensure!(ir, op, is_plain(ty), "{side} memref type should have identity affine map");
    }
    let (length, Some(rank)) = (ir.ty(op.shape(ir)).dims()[0], to.rank()) else { return Ok(()) };
    ensure!(
        ir,
        op,
        length != DYNAMIC,
        "cannot use shape operand with dynamic length to reshape to statically-ranked memref type"
    );
    let is_rank = length == rank as i64;
    ensure!(ir, op, is_rank, "length of shape operand differs from the result's memref rank");
    Ok(())
}

/// The same elements, with the dimensions in another order:
/// `%b = memref.transpose %a (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32, strided<[1, 4]>>`.
#[op(
    name = "memref.transpose",
    traits(Pure, TypeAgnostic),
    parse = parse_transpose,
    print = print_transpose,
    verify = verify_transpose,
    result_name = |_: Transpose, _, _| Some("transpose".into())
)]
pub struct Transpose {
    source: Operand<Strided>,
    permutation: AffineMap,
    result: Output<Strided>,
}

fn parse_transpose(p: &mut Parser, op: &mut OpState) -> Result {
    let source = p.value()?;
    op.attr("permutation", p.affine_map()?);
    p.attr_dict(op)?;
    let from = p.colon_type()?;
    p.expect("to")?;
    op.results(&[p.ty()?]);
    p.operands(op, &[source], from)
}

fn print_transpose(op: Transpose, ir: &Ir, p: &mut Printer) {
    p.text(" ").value(op.source(ir)).text(" ").display(op.permutation(ir));
    p.attr_dict(op, &["permutation"]).text(" : ").ty(ir.ty(op.source(ir)));
    p.text(" to ").ty(ir.ty(op.result(ir)));
}

fn verify_transpose(op: Transpose, ir: &Ir) -> Result {
    let Some(order) = op.permutation(ir).as_permutation() else {
        return Err(ir.error(op, "expected a permutation map"));
    };
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    let shape = ir.ty(op.source(ir)).dims();
    let is_in_rank = order.len() == shape.len();
    ensure!(ir, op, is_in_rank, "expected a permutation map of same rank as the input");
    let Some((Strides { offset, strides }, given)) = from.strides().zip(to.strides()) else {
        return Ok(());
    };
    let permuted = |list: &[i64]| Vec::from_iter(order.iter().map(|&dim| list[dim]));
    let wanted = strided(from, &permuted(shape), &Strides { offset, strides: permuted(&strides) });
    ensure!(
        ir,
        op,
        wanted == strided(to, ir.ty(op.result(ir)).dims(), &given),
        "result type '{to}' is not equivalent to the canonical transposed input type '{wanted}'"
    );
    Ok(())
}

#[fold]
fn transpose_of_transpose(op: Transpose, f: &Folder) -> Option<Fold> {
    let (mut source, mut order) = (op.source(f), op.permutation(f));
    if order.is_identity() && f.ty(source) == f.ty(op.result(f)) {
        return Some(source.into());
    }
    let first = chain_start(source, |it| Some(f.defined_by::<Transpose>(it)?.source(f)))?;
    while let Some(inner) = f.defined_by::<Transpose>(source) {
        let dims = inner.permutation(f).results();
        order = order.with_results(order.results().iter().map(|dim| dim.substitute(dims, &[])));
        source = inner.source(f);
    }
    Some(Update::new().operand(0, first).attr("permutation", order).into())
}
