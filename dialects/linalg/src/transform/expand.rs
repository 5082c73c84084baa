//! Moving a reshape across a `linalg.generic`, by splitting its loops as the reshape splits a dimension.
//!
//! A split loop runs through its points in the same order as before, so reductions keep their bits.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_shapes::{Groups, consecutive, groups_of};
use xopt_tensor::{CollapseShape, ExpandShape, cast_to, producer};

use crate::generic::{Generic, IndexOp};
use crate::structured::{StructuredOp, map_of, projected_dims};

/// Splits the loops that index an operand, so that it has these `sizes` in `groups`. `split` is that operand
/// in its new shape, if there is such a value.
fn expand(
    ir: &mut Ir,
    op: &StructuredOp,
    operand: usize,
    groups: &Groups,
    sizes: &[Mixed],
    split: Option<Value>,
) -> Option<Rewritten> {
    let dims: Vec<Vec<usize>> =
        op.maps.iter().map(|&map| projected_dims(map)).collect::<Option<_>>()?;
    let mut factors: Vec<Option<MixedList>> = vec![None; op.iterators.len()];
    for (&dim, group) in dims[operand].iter().zip(groups).filter(|it| it.1.len() > 1) {
        factors[dim] = Some(sizes[group.clone()].into());
    }
    let agrees = |operand: usize| {
        let fits = |(&dim, &size): (&usize, &i64)| {
            let total = factors[dim]
                .as_ref()
                .map_or(Some(size), |it| xopt_shapes::merged_size(&Mixed::split(it).0));
            total.is_some_and(|it| it == size || it == DYNAMIC || size == DYNAMIC)
        };
        dims[operand].iter().zip(ir.ty(op.operands[operand]).dims()).all(fits)
    };
    if groups.is_empty() || !op.is_on_tensors(ir) || !(0..dims.len()).all(agrees) {
        return None;
    }
    ir.focus(op.op);
    let loops = consecutive(factors.iter().map(|it| it.as_ref().map_or(1, |it| it.len())));
    let count = loops.last().map_or(0, |it| it.end);
    let regroup = |index: usize| consecutive(dims[index].iter().map(|&dim| loops[dim].len()));
    let mut operands = op.operands.clone();
    for (index, value) in operands.iter_mut().enumerate() {
        if let Some(split) = split.filter(|_| index == operand) {
            *value = split;
        } else if dims[index].iter().any(|&dim| factors[dim].is_some()) {
            let sizes = |(own, &dim): (usize, &usize)| {
                factors[dim]
                    .clone()
                    .unwrap_or_else(|| smallvec![xopt_tensor::size(ir, *value, own)])
            };
            let sizes = Vec::from_iter(dims[index].iter().enumerate().flat_map(sizes));
            *value = ExpandShape::of_groups(ir, *value, &regroup(index), &sizes).result(ir);
        }
    }
    let maps = Vec::from_iter(
        dims.iter().map(|dims| map_of(count, dims.iter().flat_map(|&dim| loops[dim].clone()))),
    );
    let iterators = Vec::from_iter(
        loops.iter().zip(&op.iterators).flat_map(|(group, &kind)| vec![kind; group.len()]),
    );
    let (inputs, inits) = operands.split_at(op.input_count);
    let new = Generic::build(ir, inputs, inits, &maps, &iterators, |ir, args| {
        op.inline_copy(ir, args, |ir, dim| {
            let parts = Values::from_iter(
                loops[dim].clone().map(|it| IndexOp::build(ir, it as i64).result(ir)),
            );
            let b = Builder::new(ir);
            let inner = parts.iter().zip(factors[dim].iter().flatten()).skip(1);
            inner.fold(parts[0], |index, (&part, &size)| b.add(b.mul(index, size), part))
        })
    });
    let mut results = Values::from_iter(ir.results(new));
    for (index, result) in results.iter_mut().enumerate() {
        let old = ir.ty(ir.result(op.op, index));
        if ir.ty(*result).rank() != old.rank() {
            *result =
                CollapseShape::of_groups(ir, *result, &regroup(op.input_count + index))?.result(ir);
        }
        *result = cast_to(ir, *result, old);
    }
    Some(ir.replace_op(op.op, results))
}

/// An input that is a collapse of another structured op's result is taken as it was.
#[pattern]
pub(super) fn expansion_of_consumer(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op)
        .filter(|it| it.maps.iter().all(|&map| projected_dims(map).is_some()))?;
    let collapse = |(index, &input): (usize, &Value)| {
        let collapse = producer::<CollapseShape>(ir, input)
            .filter(|_| ir.has_one_use(input) && ir.ty(input).rank() > Some(0))?;
        ir.ty(collapse.src(ir)).has_static_shape().then_some((index, collapse))
    };
    let (index, collapse) = op.inputs().iter().enumerate().find_map(collapse)?;
    let source = collapse.src(ir);
    expand(
        ir,
        &op,
        index,
        &groups_of(ir, collapse),
        &Mixed::join(ir.ty(source).dims(), &[]),
        Some(source),
    )
}

/// A result that is only expanded is computed in that shape.
#[pattern]
pub(super) fn expansion_of_producer(op: ExpandShape, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.src(ir);
    let maker = producer::<Generic>(ir, source)
        .filter(|&it| ir.results(it).len() == 1 && ir.has_one_use(source))?;
    let maker =
        StructuredOp::of(ir, maker).filter(|it| ir.parent_block(it.op) == ir.parent_block(op))?;
    let shape = ir.ty(op.result(ir)).static_shape()?;
    expand(ir, &maker, maker.input_count, &groups_of(ir, op), &Mixed::join(shape, &[]), None)
}
