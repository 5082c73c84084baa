//! `--fold-memref-alias-ops`

use xopt_affine::{DelinearizeIndex, LinearizeIndex, ValueMap};
use xopt_arith::index_value;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_memref::{Cast, CollapseShape, ExpandShape, Redirect, Slice, SubView, Viewed};
use xopt_pass::prelude::*;

use crate::focus_outside_mask;
use crate::formula::{apply, sum_of_products};
use crate::layout::Layout;

/// Sends loads and stores through subviews, expansions and collapses to the memref behind them.
#[pass(name = "fold-memref-alias-ops", per_scope)]
fn fold_memref_alias_ops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    // Later views go first, so that an access passes a whole chain of them in one sweep.
    let mut rewrite = Rewrite::new(&[subview_of_subview, bypass_view]);
    rewrite.top_down = false;
    rewrite.run(ir, root)?;
    Ok(())
}

#[pattern(ops(SubView, ExpandShape, CollapseShape))]
fn bypass_view(view: Op, ir: &mut Ir) -> Option<Rewritten> {
    let result = ir.result(view, 0);
    let to = viewed(ir, view).filter(|to| to.memref != result)?;
    let revision = ir.revision();
    for user in Vec::from_iter(ir.users(result)) {
        let Some(access) = ir.interface::<dyn Redirect>(user) else { continue };
        let (memref, place) = access.place(ir);
        if memref != result
            || !access.can_redirect(ir, &to)
            || !access.is_scalar() && may_divide_by_zero(ir, view)
        {
            continue;
        }
        focus_outside_mask(ir, user);
        let subscript = |&expr| ValueMap::new(place.map.with_results([expr]), &place.operands);
        let own = MixedList::from_iter(place.map.results().iter().map(|expr| {
            let formula = subscript(expr);
            formula.as_value().map_or_else(|| apply(ir, user, formula), Mixed::Value)
        }));
        let subscripts = source_subscripts(ir, view, user, &own, access.is_scalar());
        let subscripts = Values::from_iter(subscripts.into_iter().map(|it| index_value(ir, it)));
        access.redirect(ir, &to, &subscripts);
    }
    (ir.revision() != revision).then_some(Rewritten)
}

/// An access that is masked off is defined even in an empty memref, and splitting its subscript is not.
fn may_divide_by_zero(ir: &Ir, view: Op) -> bool {
    let Some(collapse) = ir.cast::<CollapseShape>(view) else { return false };
    let shape = ir.ty(collapse.src(ir)).dims();
    let groups = collapse.reassociation(ir);
    groups.iter().any(|group| group.iter().skip(1).any(|&dim| shape[dim as usize] == DYNAMIC))
}

fn viewed(ir: &Ir, view: Op) -> Option<Viewed> {
    let memref = ir.operand(view, 0);
    let shape = ir.ty(ir.result(view, 0)).shape()?;
    let mut dims = vec![None; shape.len()];
    if let Some(subview) = ir.cast::<SubView>(view) {
        let strides = subview.slice(ir).strides;
        for (dim, kept) in subview.kept_dims(ir)?.into_iter().enumerate() {
            dims[dim] = (strides[kept].resolved(ir, 1) == Mixed::Constant(1)).then_some(kept);
        }
    } else if let Some(expansion) = ir.cast::<ExpandShape>(view) {
        for (dim, group) in expansion.reassociation(ir).iter().enumerate() {
            dims[*group.last()? as usize] = Some(dim);
        }
    } else {
        if ir.ty(memref).shape()?.contains(&0) {
            return None;
        }
        for (dim, group) in ir.cast::<CollapseShape>(view)?.reassociation(ir).iter().enumerate() {
            dims[dim] = (group.len() == 1).then(|| group[0] as usize);
        }
    }
    Some(Viewed { memref, dims })
}

/// Where an element of a view is in its source. `are_inside` says that `own` are within bounds.
fn source_subscripts(
    ir: &mut Ir,
    view: Op,
    user: Op,
    own: &[Mixed],
    are_inside: bool,
) -> MixedList {
    if let Some(subview) = ir.cast::<SubView>(view) {
        return sliced_subscripts(ir, subview, user, own);
    }
    if let Some(expansion) = ir.cast::<ExpandShape>(view) {
        let sizes = expansion.sizes(ir);
        let groups = expansion.reassociation(ir);
        let joined = |group: Vec<i64>| {
            if let [dim] = group[..] {
                return own[dim as usize];
            }
            let digits =
                Values::from_iter(group.iter().map(|&dim| index_value(ir, own[dim as usize])));
            let basis = Vec::from_iter(group.iter().map(|&dim| sizes[dim as usize]));
            let (constants, values) = Mixed::split(&basis);
            let index = LinearizeIndex::build(ir, &digits, &values, &constants);
            Mixed::Value(index.set_disjoint(ir, are_inside).linear_index(ir))
        };
        return groups.into_iter().map(joined).collect();
    }
    let collapse = CollapseShape::from_op_unchecked(view);
    let sizes = Layout::of(ir, collapse.src(ir)).sizes;
    let mut subscripts = MixedList::new();
    for (group, &subscript) in collapse.reassociation(ir).iter().zip(own) {
        if group.len() < 2 {
            subscripts.extend(group.iter().map(|_| subscript));
            continue;
        }
        let basis = Vec::from_iter(group.iter().map(|&dim| sizes[dim as usize]));
        let (constants, values) = Mixed::split(&basis);
        let whole = index_value(ir, subscript);
        let digits = DelinearizeIndex::build(
            ir,
            whole,
            &values,
            &constants,
            &vec![Type::INDEX; group.len()],
        );
        subscripts.extend(ir.results(digits).map(Mixed::Value));
    }
    subscripts.resize(sizes.len(), Mixed::Constant(0));
    subscripts
}

fn sliced_subscripts(ir: &mut Ir, view: SubView, user: Op, own: &[Mixed]) -> MixedList {
    let Slice { mut offsets, strides, .. } = view.slice(ir);
    for (dim, &subscript) in view.kept_dims(ir).unwrap_or_default().into_iter().zip(own) {
        offsets[dim] = sum_of_products(ir, user, &[&[offsets[dim]], &[subscript, strides[dim]]]);
    }
    offsets
}

#[pattern]
fn subview_of_subview(op: SubView, ir: &mut Ir) -> Option<Rewritten> {
    let inner = ir.defined_by::<SubView>(op.source(ir)).filter(|&inner| inner != op)?;
    let source = inner.source(ir);
    let inner_kept = inner.kept_dims(ir)?;
    let kept = Vec::from_iter(op.kept_dims(ir)?.into_iter().map(|dim| inner_kept[dim]));
    let own = op.slice(ir);
    let mut slice = inner.slice(ir);
    if own.strides.iter().chain(&slice.strides).any(|&stride| stride != Mixed::Constant(1)) {
        return None;
    }
    // What is static decides whether the new op is valid, and that must be known before building.
    let mut pending = Vec::new();
    for (own_dim, &dim) in inner_kept.iter().enumerate() {
        slice.sizes[dim] = own.sizes[own_dim];
        slice.offsets[dim] = match (slice.offsets[dim], own.offsets[own_dim]) {
            (Mixed::Constant(a), Mixed::Constant(b)) => Mixed::Constant(a.checked_add(b)?),
            (Mixed::Value(value), other) | (other, Mixed::Value(value)) => {
                pending.push((dim, other));
                Mixed::Value(value)
            }
        };
    }
    let old_type = ir.ty(op.result(ir));
    let ty = slice.result_type(ir.ty(source), &kept)?;
    if slice.overrun(ir.ty(source).shape()?).is_some()
        || ty != old_type && !Cast::can_convert(ty, old_type)
    {
        return None;
    }
    for (dim, other) in pending {
        let sum = sum_of_products(ir, op.into(), &[&[slice.offsets[dim]], &[other]]);
        slice.offsets[dim] = Mixed::Value(index_value(ir, sum));
    }
    let [offsets, sizes, strides] =
        [&slice.offsets, &slice.sizes, &slice.strides].map(|it| Mixed::split(it));
    let view = SubView::build(
        ir, source, &offsets.1, &sizes.1, &strides.1, &offsets.0, &sizes.0, &strides.0, ty,
    );
    let view = if ty == old_type {
        view.result(ir)
    } else {
        Cast::build(ir, view, old_type).into_value(ir)
    };
    Some(ir.replace_op(op, view))
}
