//! Masks whose lanes are known, and boxes of them that are moved.

use xopt_arith::{MulI, index_value};
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_vector::support::is_contiguous;
use xopt_vector::{ConstantMask, CreateMask, Load, ShapeCast, Store};

use crate::build::{select, uniform};
use crate::shapes::{Extent, extents};
use crate::{CompressStore, ExpandLoad, ExtractStridedSlice, Mask, Transpose, VScale};

/// A mask that is set below a bound in each dimension.
struct Corner {
    bounds: MixedList,
    /// Whether it is a `constant_mask`, whose bounds grow with a scalable dimension.
    is_constant: bool,
}

impl Corner {
    fn of(ir: &Ir, mask: Value) -> Option<Corner> {
        if ir.ty(mask).dims().is_empty() {
            return None;
        }
        if let Some(constant) = ir.defined_by::<ConstantMask>(mask) {
            return Some(Corner {
                bounds: Mixed::join(constant.bounds(ir), &[]),
                is_constant: true,
            });
        }
        let bounds = ir.defined_by::<CreateMask>(mask)?.bounds(ir);
        Some(Corner { bounds: bounds.into_iter().map(Mixed::Value).collect(), is_constant: false })
    }

    fn constant(&self, ir: &Ir, dim: usize) -> Option<i64> {
        match self.bounds[dim] {
            Mixed::Constant(bound) => Some(bound),
            Mixed::Value(bound) => ir.const_i64(bound),
        }
    }

    /// Replaces `op` by a mask of the same kind with other bounds.
    fn replace(&self, ir: &mut Ir, op: Op, bounds: &[Mixed]) -> Rewritten {
        let ty = ir.ty(ir.result(op, 0));
        if !self.is_constant {
            let bounds = Values::from_iter(bounds.iter().map(|&bound| index_value(ir, bound)));
            let mask = CreateMask::build(ir, &bounds, ty);
            return ir.replace_op(op, mask);
        }
        let (mut bounds, _) = Mixed::split(bounds);
        if bounds.contains(&0) {
            bounds.fill(0);
        }
        let mask = ConstantMask::build(ir, &bounds, ty);
        ir.replace_op(op, mask)
    }
}

#[pattern(canonicalize)]
fn transposed_mask(op: Transpose, ir: &mut Ir) -> Option<Rewritten> {
    let corner = Corner::of(ir, op.source(ir))?;
    let bounds = Vec::from_iter(op.permutation(ir).iter().map(|&dim| corner.bounds[dim as usize]));
    Some(corner.replace(ir, op.into(), &bounds))
}

/// A bound that is not constant stays only where the slice starts at 0: less an offset, it could wrap.
#[pattern(canonicalize)]
fn sliced_mask(op: ExtractStridedSlice, ir: &mut Ir) -> Option<Rewritten> {
    let corner = Corner::of(ir, op.source(ir))?;
    let sizes = ir.ty(op.result(ir)).dims();
    let bound = |(dim, offset): (usize, i64)| {
        if offset == 0 && !corner.is_constant {
            return Some(corner.bounds[dim]);
        }
        Some(Mixed::Constant(corner.constant(ir, dim)?.saturating_sub(offset).clamp(0, sizes[dim])))
    };
    let bounds = op.start(ir).into_iter().enumerate().map(bound).collect::<Option<Vec<_>>>()?;
    Some(corner.replace(ir, op.into(), &bounds))
}

#[pattern(canonicalize)]
fn mask_without_unit_dims(op: ShapeCast, ir: &mut Ir) -> Option<Rewritten> {
    let corner = Corner::of(ir, op.source(ir))?;
    let from = extents(ir.ty(op.source(ir)));
    let to = extents(ir.ty(op.result(ir)));
    let is_full = |dim| from[dim] == Extent::UNIT && corner.constant(ir, dim) >= Some(1);
    if to.is_empty() || !from.starts_with(&to) || !(to.len()..from.len()).all(is_full) {
        return None;
    }
    Some(corner.replace(ir, op.into(), &corner.bounds[..to.len()]))
}

/// The `n` of a value that is `vscale * n`.
fn vscale_multiple(ir: &Ir, value: Value) -> Option<i64> {
    let is_vscale = |value| ir.defined_by::<VScale>(value).is_some();
    if is_vscale(value) {
        return Some(1);
    }
    let product = ir.defined_by::<MulI>(value).filter(|it| is_vscale(it.lhs(ir)))?;
    // A larger factor might wrap.
    ir.const_i64(product.rhs(ir)).filter(|&factor| i32::try_from(factor).is_ok())
}

#[pattern(canonicalize)]
fn full_scalable_mask(op: CreateMask, ir: &mut Ir) -> Option<Rewritten> {
    let ty = Some(ir.ty(op.result(ir))).filter(|ty| ty.is_scalable())?;
    let bound = |(bound, extent): (Value, Extent)| {
        if extent.is_scalable {
            return (vscale_multiple(ir, bound)? >= extent.size).then_some(extent.size);
        }
        Some(ir.const_i64(bound)?.min(extent.size)).filter(|&bound| bound > 0)
    };
    let bounds = ir.operands(op).zip(extents(ty)).map(bound).collect::<Option<Vec<_>>>()?;
    let mask = ConstantMask::build(ir, &bounds, ty);
    Some(ir.replace_op(op, mask))
}

#[pattern(canonicalize)]
fn needless_mask(op: Mask, ir: &mut Ir) -> Option<Rewritten> {
    if let Some(inner) = op.masked_op(ir) {
        if !uniform(ir, op.mask(ir))? {
            return None;
        }
        let results = op.yielded(ir);
        ir.move_op(inner, Point::before(op));
        return Some(ir.replace_op(op, results));
    }
    if op.passthru(ir).is_none() {
        return Some(ir.replace_op(op, op.yielded(ir)));
    }
    let [on, off] = op.choices(ir)?;
    let chosen = select(ir, Some(op.mask(ir)), on, off);
    Some(ir.replace_op(op, chosen))
}

fn is_plain_row(ir: &Ir, base: Value, vector: Value) -> bool {
    ir.ty(vector).rank() == Some(1) && is_contiguous(ir, base, vector)
}

#[pattern(canonicalize)]
fn uniform_expand(op: ExpandLoad, ir: &mut Ir) -> Option<Rewritten> {
    if !uniform(ir, op.mask(ir))? {
        return Some(ir.replace_op(op, op.pass_thru(ir)));
    }
    if !is_plain_row(ir, op.base(ir), op.result(ir)) {
        return None;
    }
    let load = Load::build(ir, op.base(ir), &op.indices(ir), ir.ty(op.result(ir)));
    load.set_alignment(ir, op.alignment(ir));
    Some(ir.replace_op(op, load))
}

#[pattern(canonicalize)]
fn uniform_compress(op: CompressStore, ir: &mut Ir) -> Option<Rewritten> {
    if uniform(ir, op.mask(ir))? {
        if !is_plain_row(ir, op.base(ir), op.value(ir)) {
            return None;
        }
        Store::build(ir, op.value(ir), op.base(ir), &op.indices(ir))
            .set_alignment(ir, op.alignment(ir));
    }
    Some(ir.erase_op(op))
}
