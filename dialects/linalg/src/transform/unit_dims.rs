//! `linalg-fold-unit-extent-dims`: loops that run once go, along with the dimensions that they index.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Pattern};
use xopt_memref as memref;
use xopt_pass::prelude::*;
use xopt_shapes::{Groups, Slice, consecutive};
use xopt_tensor::{
    CollapseShape, Empty, ExpandShape, ExtractSlice, InsertSlice, ResultSizes, cast_to,
};

use crate::generic::{Generic, IndexOp};
use crate::structured::{StructuredOp, positions_of, shape_of, sizes};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reduce {
    ByReshape,
    BySlice,
}

/// Each dimension that stays takes in those after it that go. The first takes those before it too.
fn groups_around(kept: &[usize], rank: usize) -> Groups {
    let ends = Vec::from_iter(kept.iter().skip(1).copied().chain([rank]).take(kept.len()));
    consecutive(
        (0..ends.len()).map(|index| ends[index] - if index == 0 { 0 } else { ends[index - 1] }),
    )
}

impl Reduce {
    /// A tensor or a memref with only the dimensions that are `kept`.
    fn shrink(self, ir: &mut Ir, array: Value, kept: &[usize]) -> Option<Value> {
        let ty = ir.ty(array);
        let groups = groups_around(kept, ty.dims().len());
        if self == Reduce::ByReshape && ty.is_tensor() {
            return Some(CollapseShape::of_groups(ir, array, &groups)?.result(ir));
        }
        if self == Reduce::ByReshape && ty.layout().is_none() {
            return Some(memref::CollapseShape::of_groups(ir, array, &groups)?.result(ir));
        }
        let slice = Slice::from_origin(&sizes(ir, array));
        Some(if ty.is_tensor() {
            ExtractSlice::reducing(ir, array, &slice, kept).result(ir)
        } else {
            memref::SubView::of_slice(ir, array, &slice, kept)?.result(ir)
        })
    }

    /// The converse, for a result whose init was `like`.
    fn restore(self, ir: &mut Ir, result: Value, like: Value, kept: &[usize]) -> Value {
        let sizes = sizes(ir, like);
        match self {
            Reduce::ByReshape => {
                ExpandShape::of_groups(ir, result, &groups_around(kept, sizes.len()), &sizes)
                    .result(ir)
            }
            Reduce::BySlice => {
                InsertSlice::of_slice(ir, result, like, &Slice::from_origin(&sizes)).result(ir)
            }
        }
    }
}

fn drop_unit_dims(ir: &mut Ir, op: Generic, how: Reduce) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op)?;
    let shapes = Vec::from_iter(op.operands.iter().map(|&it| shape_of(ir.ty(it))));
    let is_unit = Vec::from_iter(op.static_sizes(ir).iter().map(|&size| size == 1));
    let loops = Vec::from_iter((0..is_unit.len()).filter(|&dim| !is_unit[dim]));
    let renamed = |dim| loops.iter().position(|&it| it == dim);
    let dims = Vec::from_iter(
        (0..is_unit.len()).map(|dim| renamed(dim).map_or(AffineExpr::constant(0), AffineExpr::dim)),
    );
    let mut kept = Vec::new();
    let mut maps = Vec::new();
    for (map, shape) in op.maps.iter().zip(&shapes) {
        let results = Vec::from_iter(map.results().iter().map(|it| it.substitute(&dims, &[])));
        let own = Vec::from_iter(
            (0..shape.len())
                .filter(|&dim| shape[dim] != 1 || results[dim].as_constant() != Some(0)),
        );
        maps.push(AffineMap::new(
            loops.len(),
            0,
            &Vec::from_iter(own.iter().map(|&dim| results[dim])),
        ));
        kept.push(own);
    }
    // In `w + k`, `w` may have run over only a part of what it would now index alone.
    let was_alone = |(operand, dim): (usize, usize)| {
        let size = shapes[operand][kept[operand][dim]];
        crate::structured::as_dim(op.maps[operand].results()[kept[operand][dim]]).is_some()
            || size != DYNAMIC
                && Some(size)
                    == crate::structured::as_dim(maps[operand].results()[dim])
                        .map(|it| op.static_sizes(ir)[loops[it]])
    };
    let can_shrink =
        |&operand: &Value| !ir.ty(operand).is_memref() || ir.ty(operand).strides().is_some();
    let is_valid = (0..loops.len()).all(|dim| positions_of(&maps, dim).all(was_alone))
        && op.operands.iter().all(can_shrink);
    if maps == op.maps && loops.len() == is_unit.len() || !is_valid {
        return None;
    }
    let mut operands = op.operands.clone();
    for (index, operand) in
        operands.iter_mut().enumerate().filter(|it| kept[it.0].len() < shapes[it.0].len())
    {
        *operand = how.shrink(ir, *operand, &kept[index])?;
    }
    let (inputs, inits) = operands.split_at(op.input_count);
    let iterators = Vec::from_iter(loops.iter().map(|&dim| op.iterators[dim]));
    let new = Generic::build(ir, inputs, inits, &maps, &iterators, |ir, args| {
        op.inline_copy(ir, args, |ir, dim| match renamed(dim) {
            Some(dim) => IndexOp::build(ir, dim as i64).result(ir),
            None => xopt_arith::index(ir, 0),
        })
    });
    let mut results = Values::from_iter(ir.results(new));
    for (init, result) in
        (op.input_count..).zip(&mut results).filter(|it| kept[it.0].len() < shapes[it.0].len())
    {
        *result = how.restore(ir, *result, op.operands[init], &kept[init]);
    }
    Some(ir.replace_op(op.op, results))
}

#[pattern]
fn by_reshape(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    drop_unit_dims(ir, op, Reduce::ByReshape)
}

#[pattern]
fn by_slice(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    drop_unit_dims(ir, op, Reduce::BySlice)
}

/// Any part or shape of a tensor with no elements to keep is such a tensor.
#[pattern(ops(CollapseShape, ExpandShape, ExtractSlice))]
pub(super) fn reshaped_empty(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    ir.defined_by::<Empty>(ir.operand(op, 0))?;
    let (ty, view) = (ir.ty(ir.result(op, 0)), ir.interface::<dyn ResultSizes>(op)?);
    let size = |(dim, &size): (usize, &i64)| {
        if size == DYNAMIC { view.build_size(ir, 0, dim) } else { Some(size.into()) }
    };
    let sizes: Vec<Mixed> = ty.dims().iter().enumerate().map(size).collect::<Option<_>>()?;
    let open = sizes.into_iter().zip(ty.dims()).filter(|it| *it.1 == DYNAMIC);
    let open = Values::from_iter(open.map(|it| xopt_arith::index_value(ir, it.0)));
    let empty = Empty::build(ir, &open, ty).result(ir);
    let empty = cast_to(ir, empty, ty);
    Some(ir.replace_op(op, empty))
}

/// Drops the loops of each `linalg.generic` that run once, and the dimensions of size one of its operands.
#[pass(name = "linalg-fold-unit-extent-dims", per_scope)]
fn fold_unit_dims(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Whether dimensions are dropped by slices, and not by reshapes.
    use_rank_reducing_slices: bool,
) -> Result {
    let patterns: [Pattern; 2] =
        [if use_rank_reducing_slices { by_slice } else { by_reshape }, reshaped_empty];
    Rewrite::canonical().with(&patterns).run(ir, root).map(drop)
}
