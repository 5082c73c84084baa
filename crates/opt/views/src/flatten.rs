//! `--flatten-memref`: a load of `a[i, j]` from a `memref<4x8xf32>` becomes one of element `8 * i + j`
//! of a view of one dimension.
//!
//! Invariant: that view ends with the last element of the memref, so it lies within the same buffer.

use xopt_affine::ValueMap;
use xopt_arith::index_value;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Repair, Strides};
use xopt_memref::{Alloc, Alloca, Redirect, Viewed};
use xopt_pass::prelude::*;

use crate::focus_outside_mask;
use crate::formula::{apply, product, sum_of_products};
use crate::layout::Layout;

/// Gives allocations, loads and stores memrefs of one dimension.
#[pass(name = "flatten-memref", title = "FlattenMemrefsPass", per_scope)]
fn flatten_memref(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in Vec::from_iter(ir.walk(root).skip_isolated()) {
        focus_outside_mask(ir, op);
        if ir.is::<Alloc>(op) || ir.is::<Alloca>(op) {
            flatten_allocation(ir, op);
        } else if !ir.name(op).implements::<dyn Repair>() {
            flatten_access(ir, op);
        }
    }
    Rewrite::new(&[]).run(ir, root).map(drop)
}

/// How many elements lie from the first of a memref to its last, if its type tells, and none comes before the first.
fn static_extent(ty: Type) -> Option<i64> {
    let shape = ty.static_shape()?;
    let mut extent = i64::from(!shape.contains(&0));
    for (&size, &stride) in shape.iter().zip(&ty.strides()?.strides) {
        if stride < 0 {
            return None;
        }
        if extent > 0 {
            extent = extent.checked_add((size - 1).checked_mul(stride)?)?;
        }
    }
    Some(extent)
}

fn row_type(like: Type, length: i64, offset: i64) -> Type {
    let layout = Some(Strides { offset, strides: [1].into_iter().collect() }.to_attr());
    let space = like.memory_space();
    Type::new(TypeKind::MemRef { shape: Some(&[length]), element: like.element(), layout, space })
}

fn flatten_allocation(ir: &mut Ir, op: Op) -> Option<()> {
    let ty = ir.ty(ir.result(op, 0));
    let layout = ty.strides()?;
    if ty.dims().len() < 2 || layout.offset != 0 {
        return None;
    }
    // As in MLIR, the last row has its padding too.
    let mut length = static_extent(ty)?;
    for (&size, &stride) in ty.dims().iter().zip(&layout.strides) {
        length = length.max(size.checked_mul(stride)?);
    }
    let flat = ir.rebuild(op, &[row_type(ty, length, 0)]);
    let constants = |numbers: &[i64]| numbers.iter().map(|&it| Mixed::Constant(it)).collect();
    let view = Layout {
        base: ir.result(flat, 0),
        offset: Mixed::Constant(0),
        sizes: constants(ty.dims()),
        strides: constants(&layout.strides),
    };
    let view = view.assemble(ir, ty);
    ir.replace_op(op, view);
    Some(())
}

fn flatten_access(ir: &mut Ir, op: Op) -> Option<()> {
    let access = ir.interface::<dyn Redirect>(op)?;
    let (memref, place) = access.place(ir);
    let ty = ir.ty(memref);
    let stated = ty.strides()?;
    let rank = ty.dims().len();
    let extent = static_extent(ty);
    if !ty.is_memref() || rank < 2 || extent.is_none() && ty.layout().is_some() {
        return None;
    }
    // Only the last dimension is still one, and only if its elements are neighbours.
    let mut dims = vec![None; rank];
    if stated.strides[rank - 1] == 1 {
        dims[rank - 1] = Some(rank - 1);
    }
    let vectors = ir.results(op).chain(ir.operands(op)).map(|it| ir.ty(it));
    let is_row = vectors.filter(|it| it.is_vector()).all(|it| it.dims().len() <= 1);
    let mut to = Viewed { memref, dims };
    if !(access.is_scalar() || is_row && access.can_redirect(ir, &to)) {
        return None;
    }

    let parts = Layout::of(ir, memref);
    let subscripts = MixedList::from_iter(place.map.results().iter().map(|&expr| {
        apply(ir, op, ValueMap::new(place.map.with_results([expr]), &place.operands))
    }));
    let steps = Vec::from_iter(subscripts.iter().zip(&parts.strides).map(|(&a, &b)| [a, b]));
    let index = sum_of_products(ir, op, &Vec::from_iter(steps.iter().map(|it| &it[..])));
    let index = index_value(ir, index);
    let length = extent.map_or_else(|| product(ir, op, &parts.sizes), Mixed::Constant);
    let flat = row_type(ty, length.or_dynamic(), stated.offset);
    to.memref = Layout::row(memref, parts.offset, length).assemble(ir, flat).result(ir);
    to.dims[rank - 1] = to.dims[rank - 1].and(Some(0));
    access.redirect(ir, &to, &[index]);
    Some(())
}
