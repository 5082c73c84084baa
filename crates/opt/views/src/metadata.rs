//! `--expand-strided-metadata`

use xopt_arith::index_value;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_memref::{
    Alloc, Alloca, AssumeAlignment, Cast, CollapseShape, ExpandShape, ExtractAlignedPointerAsIndex,
    ExtractStridedMetadata, GetGlobal, MemorySpaceCast, ReinterpretCast, SubView, size_of,
};
use xopt_pass::prelude::*;

use crate::formula::product;
use crate::layout::{Layout, base_type};

/// Replaces views by reinterpret_cast ops, whose offsets, sizes and strides are computed in the open.
#[pass(name = "expand-strided-metadata", per_scope)]
fn expand_strided_metadata(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[view_from_parts, parts_of_known, stated_parts, pointer_of_view])
        .run(ir, root)?;
    Ok(())
}

#[pattern(ops(SubView, ExpandShape, CollapseShape))]
fn view_from_parts(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let view = Layout::of_view(ir, op)?.assemble(ir, ir.ty(ir.result(op, 0)));
    Some(ir.replace_op(op, view))
}

/// The parts of a new buffer, whose elements are packed.
fn packed(ir: &mut Ir, user: Op, memref: Value) -> Option<Layout> {
    let ty = Some(ir.ty(memref)).filter(|ty| ty.layout().is_none())?;
    let sizes: MixedList =
        (0..ty.rank()?).map(|dim| size_of(ir, memref, dim)).collect::<Option<_>>()?;
    let mut strides: MixedList = smallvec![Mixed::Constant(1); sizes.len()];
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = product(ir, user, &sizes[dim..]);
    }
    let offset = Mixed::Constant(0);
    let whole = Layout { base: memref, offset, sizes: smallvec![], strides: smallvec![] };
    let base = if sizes.is_empty() { memref } else { whole.assemble(ir, base_type(ty)).result(ir) };
    Some(Layout { base, offset, sizes, strides })
}

/// The parts of a memref, if the op that made it tells them.
fn known_layout(ir: &mut Ir, user: Op, memref: Value) -> Option<Layout> {
    let maker = ir.defining_op(memref)?;
    if ir.is::<Alloc>(maker) || ir.is::<Alloca>(maker) || ir.is::<GetGlobal>(maker) {
        return packed(ir, user, memref);
    }
    if ir.is::<ExtractStridedMetadata>(maker) {
        let offset = Mixed::Constant(0);
        return Some(Layout { base: memref, offset, sizes: smallvec![], strides: smallvec![] });
    }
    let source =
        ir.operands(maker).next().filter(|&it| it != memref && ir.ty(it).strides().is_some())?;
    if let Some(view) = ir.cast::<ReinterpretCast>(maker) {
        let slice = view.slice(ir);
        let base = Layout::of(ir, source).base;
        return Some(Layout {
            base,
            offset: slice.offsets[0],
            sizes: slice.sizes,
            strides: slice.strides,
        });
    }
    if ir.is::<MemorySpaceCast>(maker) {
        let layout = Layout::of(ir, source);
        let base = MemorySpaceCast::build(ir, layout.base, base_type(ir.ty(memref))).into_value(ir);
        return Some(Layout { base, ..layout });
    }
    (ir.is::<Cast>(maker) || ir.is::<AssumeAlignment>(maker)).then(|| Layout::of(ir, source))
}

#[pattern]
fn parts_of_known(op: ExtractStridedMetadata, ir: &mut Ir) -> Option<Rewritten> {
    let memref = op.source(ir);
    let Layout { base, offset, sizes, strides } =
        known_layout(ir, op.into(), memref)?.stated_by(ir.ty(memref));
    let numbers = [offset].into_iter().chain(sizes).chain(strides);
    let numbers = Values::from_iter(numbers.map(|number| index_value(ir, number)));
    Some(ir.replace_op(op, Values::from_iter([base].into_iter().chain(numbers))))
}

#[pattern]
fn stated_parts(op: ExtractStridedMetadata, ir: &mut Ir) -> Option<Rewritten> {
    op.replace_stated(ir).then_some(Rewritten)
}

#[pattern]
fn pointer_of_view(op: ExtractAlignedPointerAsIndex, ir: &mut Ir) -> Option<Rewritten> {
    let view = ir.defining_op(op.source(ir))?;
    let keeps_pointer = [Cast::name(), ReinterpretCast::name(), ExtractStridedMetadata::name()];
    if !keeps_pointer.contains(&ir.name(view)) || ir.operand(view, 0) == op.source(ir) {
        return None;
    }
    op.set_source(ir, ir.operand(view, 0));
    Some(Rewritten)
}
