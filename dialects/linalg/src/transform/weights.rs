//! Packs constant weights at compile time.
//!
//! In `c[i, j] += a[i, k] * w[j, k]`, the loop `j` is split in blocks, and the weights are stored as `w[block, k, j]`.
//! A register tile with `j` in its lanes then reads them from start to end, with no copy at run time.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_shapes::consecutive;
use xopt_tensor::{CollapseShape, ExpandShape};

use crate::generic::Generic;
use crate::structured::{IteratorType, StructuredOp, as_dim, projected_dims};

/// The widths of a block, the best first.
const BLOCKS: [i64; 2] = [64, 32];

#[pattern]
pub(super) fn constant_weights(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let is_fixed = |it: &StructuredOp| {
        it.operands.iter().all(|&it| ir.ty(it).is_tensor() && ir.ty(it).has_static_shape())
    };
    let op = StructuredOp::of(ir, op)
        .filter(|it| !it.is_parallel() && is_fixed(it) && it.index_ops(ir).is_empty())?;
    let (input, dense) = (0..op.input_count).find_map(|input| {
        let dense = ir.elements(ir.constant(op.operands[input])?)?;
        (ir.has_one_use(op.operands[input]) && !dense.is_splat()).then_some((input, dense))
    })?;
    let (dims, ty) = (projected_dims(op.maps[input])?, ir.ty(op.operands[input]));
    let is_long = |&place: &usize| {
        op.iterators[dims[place]] == IteratorType::Parallel && ty.dims()[place] > 1
    };
    let &[place] = &Vec::from_iter((0..dims.len()).filter(is_long))[..] else { return None };
    let (split, size) = (dims[place], ty.dims()[place]);
    // One that is no wider than a block, and last, is packed already.
    let block = BLOCKS
        .into_iter()
        .find(|block| size % block == 0 && (size > *block || place + 1 < dims.len()))?;
    if ty.element_count()? == 0 {
        return None;
    }
    let is_alone = |expr: AffineExpr| {
        let mut has_it = false;
        expr.walk(&mut |part| has_it |= as_dim(part) == Some(split));
        !has_it || as_dim(expr).is_some()
    };
    let is_shared = |operand: usize| {
        operand == input
            || operand >= op.input_count
            || !op.maps[operand].results().contains(&AffineExpr::dim(split))
    };
    let bytes = ty
        .element()
        .number_bytes()
        .filter(|&bytes| ty.element().width() == Some(8 * bytes as u32))?;
    if !op.maps.iter().flat_map(|map| map.results()).all(|&it| is_alone(it))
        || !(0..op.operands.len()).all(is_shared)
    {
        return None;
    }

    // The place in a block is a new last loop. The others of the weights follow the order of the loops.
    let (lane, count) = (AffineExpr::dim(op.iterators.len()), op.iterators.len() + 1);
    let mut others = Vec::from_iter((0..dims.len()).filter(|&it| it != place));
    others.sort_by_key(|&it| dims[it]);
    let stride = |place: usize| ty.dims()[place + 1..].iter().product::<i64>();
    let mut axes = vec![(AffineExpr::dim(split), size / block, block * stride(place))];
    axes.extend(others.iter().map(|&it| (AffineExpr::dim(dims[it]), ty.dims()[it], stride(it))));
    axes.push((lane, block, stride(place)));
    let mut packed = Vec::with_capacity(dense.bytes().len());
    gather(
        dense.bytes(),
        &Vec::from_iter(axes.iter().map(|it| (it.1 as usize, it.2 as usize * bytes))),
        bytes,
        &mut packed,
    );
    let packed = Dense::from_bytes(
        Type::tensor(&Vec::from_iter(axes.iter().map(|it| it.1)), ty.element()),
        packed,
    )?;

    let (mut operands, mut maps, mut groups) = (op.operands.clone(), Vec::new(), Vec::new());
    for (index, (operand, map)) in operands.iter_mut().zip(&op.maps).enumerate() {
        let is_split = |expr: &AffineExpr| as_dim(*expr) == Some(split);
        let mut results = Vec::from_iter(
            map.results().iter().flat_map(|it| [Some(*it), is_split(it).then_some(lane)]).flatten(),
        );
        groups.push(consecutive(map.results().iter().map(|it| 1 + usize::from(is_split(it)))));
        if index == input {
            results = axes.iter().map(|it| it.0).collect();
            let value = ir.dense_attr(packed.clone());
            *operand = xopt_arith::Constant::build(ir, value).result(ir);
        } else if results.len() > map.results().len() {
            let sizes =
                map.results().iter().zip(ir.ty(*operand).dims()).flat_map(|(expr, &own)| {
                    if is_split(expr) { vec![size / block, block] } else { vec![own] }
                });
            *operand = ExpandShape::of_groups(
                ir,
                *operand,
                &groups[index],
                &Vec::from_iter(sizes.map(Mixed::Constant)),
            )
            .result(ir);
        }
        maps.push(AffineMap::new(count, 0, &results));
    }
    let (inputs, inits) = operands.split_at(op.input_count);
    let iterators = [&op.iterators[..], &[IteratorType::Parallel]].concat();
    let new = Generic::build(ir, inputs, inits, &maps, &iterators, |ir, args| {
        op.inline_copy(ir, args, |_, _| unreachable!("it asks for no index"))
    });
    let mut results = Values::from_iter(ir.results(new));
    for (result, groups) in results.iter_mut().zip(&groups[op.input_count..]) {
        if ir.ty(*result).rank() != Some(groups.len()) {
            *result = CollapseShape::of_groups(ir, *result, groups)
                .expect("it was expanded so")
                .result(ir);
        }
    }
    Some(ir.replace_op(op.op, results))
}

/// Copies elements of so many bytes, along axes that each have a count and a stride.
fn gather(from: &[u8], axes: &[(usize, usize)], bytes: usize, to: &mut Vec<u8>) {
    match *axes {
        [] => to.extend_from_slice(&from[..bytes]),
        [(count, stride), ref inner @ ..] => {
            (0..count).for_each(|index| gather(&from[index * stride..], inner, bytes, to))
        }
    }
}
