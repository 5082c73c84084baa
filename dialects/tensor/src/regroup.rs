//! Splitting dimensions into groups, and merging groups of them.

use xopt_affine::folded_apply;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Speculation};
use xopt_shapes::{
    Groups, Reassociation, Regrouping, groups_of, merged_shape, merged_size, to_reassociation,
    verify_groups,
};

use crate::cast::{cast_to, more_static, replace_through_cast};
use crate::create::{FromElements, Splat};
use crate::interfaces::ResultSizes;
use crate::sizes::size;
use crate::types::{
    RankedTensor, encoding, may_be_cyclic, producer, reshaped_constant, with_shape,
};

/// Splits dimensions:
/// `%b = tensor.expand_shape %a [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>`.
#[op(
    name = "tensor.expand_shape",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "$src $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape)
        attr-dict `:` type($src) `into` type($result)",
    verify = verify_expansion,
    result_name = |_: ExpandShape, _, _| Some("expanded".into())
)]
pub struct ExpandShape {
    src: Operand<RankedTensor>,
    reassociation: Reassociation,
    output_shape: Operands<Index>,
    static_output_shape: I64Array,
    result: Output<RankedTensor>,
}

impl ExpandShape {
    /// One whose result has these sizes. The source is cast first, if its type must say more or less.
    pub fn of_groups(ir: &mut Ir, source: Value, groups: &Groups, sizes: &[Mixed]) -> ExpandShape {
        let (shape, values) = Mixed::split(sizes);
        let like = ir.ty(source);
        let source = merged_shape(&shape, groups)
            .map_or(source, |it| cast_to(ir, source, with_shape(like, &it)));
        ExpandShape::build(
            ir,
            source,
            to_reassociation(groups),
            &values,
            &shape,
            with_shape(like, &shape),
        )
    }

    /// The size of each dimension of the result.
    pub fn sizes(self, ir: &Ir) -> MixedList {
        Mixed::join(self.static_output_shape(ir), &self.output_shape(ir))
    }
}

/// Merges neighbouring dimensions: `%b = tensor.collapse_shape %a [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>`.
#[op(
    name = "tensor.collapse_shape",
    traits(Pure, TypeAgnostic),
    format = "$src $reassociation attr-dict `:` type($src) `into` type($result)",
    verify = |op: CollapseShape, ir| verify_types(ir, op.into(), &op.reassociation(ir), op.result(ir), op.src(ir)),
    result_name = |_: CollapseShape, _, _| Some("collapsed".into())
)]
pub struct CollapseShape {
    src: Operand<RankedTensor>,
    reassociation: Reassociation,
    result: Output<RankedTensor>,
}

impl CollapseShape {
    /// One of the type that follows from the source's. `None` if a size overflows.
    pub fn of_groups(ir: &mut Ir, source: Value, groups: &Groups) -> Option<CollapseShape> {
        let ty = with_shape(ir.ty(source), &merged_shape(ir.ty(source).dims(), groups)?);
        Some(CollapseShape::build(ir, source, to_reassociation(groups), ty))
    }
}

fn verify_types(ir: &Ir, op: Op, groups: &[Vec<i64>], merged: Value, split: Value) -> Result {
    let (merged, split) = (ir.ty(merged), ir.ty(split));
    let (low, high) = (merged.dims().len(), split.dims().len());
    ensure!(
        ir,
        op,
        low <= high,
        "expected the expanded type, '{split}' to have a higher (or same) rank than the collapsed type, '{merged}'."
    );
    ensure!(
        ir,
        op,
        groups.len() == low,
        "expected collapsed rank ({low}) to equal the number of reassociation maps ({}).",
        groups.len()
    );
    verify_groups(op, ir, groups, merged.dims(), split.dims())?;
    let wanted = with_shape(split, merged.dims());
    ensure!(
        ir,
        op,
        merged.element() == split.element(),
        "expected collapsed type to be '{wanted}', but got '{merged}'"
    );
    Ok(())
}

fn verify_expansion(op: ExpandShape, ir: &Ir) -> Result {
    let stated = op.static_output_shape(ir);
    let rank = ir.ty(op.result(ir)).dims().len();
    ensure!(
        ir,
        op,
        stated.len() == rank,
        "expected number of static shape dims to be equal to the output rank ({rank}) but found {} inputs instead",
        stated.len()
    );
    let (dynamic, values) = (Mixed::count_dynamic(stated), op.output_shape(ir).len());
    ensure!(
        ir,
        op,
        dynamic == values,
        "mismatch in dynamic dims in output_shape and static_output_shape: static_output_shape has {dynamic} dynamic dims while output_shape has {values} values"
    );
    verify_types(ir, op.into(), &op.reassociation(ir), op.src(ir), op.result(ir))
}

#[interface]
impl Speculation for ExpandShape {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        ir.ty(self.result(ir)).static_shape() == Some(self.static_output_shape(ir))
    }
}

#[interface]
impl ResultSizes for ExpandShape {
    fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
        self.sizes(ir).get(dim).copied()
    }
}

fn product_of(ir: &mut Ir, factors: &[Mixed]) -> Mixed {
    let product =
        (0..factors.len()).map(AffineExpr::symbol).fold(AffineExpr::constant(1), |a, b| a * b);
    folded_apply(ir, product, factors)
}

#[interface]
impl ResultSizes for CollapseShape {
    fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
        let source = self.src(ir);
        let factors =
            Vec::from_iter(groups_of(ir, *self).get(dim)?.clone().map(|dim| size(ir, source, dim)));
        Some(product_of(ir, &factors))
    }
}

/// The regrouping that gives the source of `op`.
fn inner_regrouping(ir: &Ir, op: Op) -> Option<Op> {
    let inner = ir.defining_op(ir.operand(op, 0))?;
    let is_regrouping = ir.is::<ExpandShape>(inner) || ir.is::<CollapseShape>(inner);
    (is_regrouping && !may_be_cyclic(ir, inner)).then_some(inner)
}

#[fold(ops(ExpandShape, CollapseShape))]
fn needless_regrouping(op: Op, f: &Folder) -> Option<Fold> {
    let source = f.operand(op, 0);
    let ty = f.ty(f.result(op, 0));
    if f.ty(source) == ty {
        return Some(source.into());
    }
    if let Some(constant) = f.constant(source) {
        return reshaped_constant(f, constant, ty).map(Fold::from);
    }
    let inner = inner_regrouping(f, op).filter(|&it| f.ty(f.operand(it, 0)) == ty)?;
    Regrouping::of(f, inner)
        .is_undone_by(&Regrouping::of(f, op), true)
        .then(|| f.operand(inner, 0).into())
}

/// Two regroupings are often one.
#[pattern(canonicalize, ops(ExpandShape, CollapseShape))]
fn regrouping_of_regrouping(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let inner = inner_regrouping(ir, op)?;
    let source = ir.operand(inner, 0);
    let both = Regrouping::of(ir, inner).then(&Regrouping::of(ir, op))?;
    let ty = ir.ty(ir.result(op, 0));
    let fits = |merged: &[i64], split: &[i64]| {
        merged_shape(split, &both.groups)
            .is_some_and(|it| with_shape(ty, &it).has_compatible_shape(with_shape(ty, merged)))
    };
    if encoding(ir.ty(source)) != encoding(ty) {
        return None;
    }
    let new = match &both.factors {
        Some(factors) if fits(both.from, both.to) => {
            let size = |(factors, &size): (&MixedList, &i64)| match factors[..] {
                _ if size != DYNAMIC => Mixed::Constant(size),
                [only] => only,
                _ => {
                    let b = xopt_arith::Builder::new(ir);
                    factors.iter().fold(Mixed::Constant(1), |all, &it| b.product(all, it))
                }
            };
            let sizes = Vec::from_iter(factors.iter().zip(both.to).map(size));
            ExpandShape::of_groups(ir, source, &both.groups, &sizes).result(ir)
        }
        None if both.from.len() == both.to.len() && fits(both.to, both.from) => source,
        None if fits(both.to, both.from) => {
            CollapseShape::of_groups(ir, source, &both.groups)?.result(ir)
        }
        _ => return None,
    };
    Some(replace_through_cast(ir, op, new))
}

/// A splat or a list of elements can be made in any static shape.
#[pattern(canonicalize, ops(ExpandShape, CollapseShape))]
fn regrouping_of_elements(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let source = ir.operand(op, 0);
    let maker = producer::<Splat>(ir, source)
        .map(Op::from)
        .or(producer::<FromElements>(ir, source).map(Op::from))?;
    let ty = ir.ty(ir.result(op, 0));
    if !ty.has_static_shape() || !ir.ty(source).has_static_shape() {
        return None;
    }
    let new = ir.rebuild(maker, &[ty]);
    Some(ir.replace_op(op, new))
}

/// What a cast of the source forgot makes the type more precise.
#[pattern(canonicalize)]
fn collapse_of_cast(op: CollapseShape, ir: &mut Ir) -> Option<Rewritten> {
    let source = more_static(ir, op.src(ir))?;
    let new = CollapseShape::of_groups(ir, source, &groups_of(ir, op))?.result(ir);
    Some(replace_through_cast(ir, op, new))
}

/// So does it here, for each group whose sizes are constants.
#[pattern(canonicalize)]
fn expansion_of_cast(op: ExpandShape, ir: &mut Ir) -> Option<Rewritten> {
    let source = more_static(ir, op.src(ir))?;
    let groups = groups_of(ir, op);
    let mut sizes = op.sizes(ir);
    let mut shape = ir.ty(op.result(ir)).dims().to_vec();
    let mut has_learnt = false;
    for (group, &total) in groups.iter().zip(ir.ty(source).dims()) {
        let known = Mixed::resolve_all(ir, &sizes[group.clone()], 0);
        let constants = Mixed::split(&known).0;
        let is_valid = constants.iter().all(|&it| it >= 0);
        if is_valid
            && merged_size(&constants) == Some(total)
            && shape[group.clone()].contains(&DYNAMIC)
        {
            sizes[group.clone()].copy_from_slice(&known);
            shape[group.clone()].copy_from_slice(&constants);
            has_learnt = true;
        }
    }
    if !has_learnt || Mixed::split(&sizes).0 != shape {
        return None;
    }
    let new = ExpandShape::of_groups(ir, source, &groups, &sizes).result(ir);
    Some(replace_through_cast(ir, op, new))
}
