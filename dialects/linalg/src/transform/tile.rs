//! Tiling a structured op, and computing its producers tile by tile.
//!
//! The op becomes loops over tiles, around a copy of it that works on slices. With tiles of 4,
//! `c[i] += a[i + k] * b[k]` becomes, for each `t`, the same op on `a[t..t + 3 + K]`, `b` and `c[t..t + 4]`.
//!
//! Invariant: each element of a result is updated in the same order as before.

use xopt_affine::{folded_apply, folded_min};
use xopt_arith::index_value;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};
use xopt_memref::SubView;
use xopt_pass::prelude::*;
use xopt_scf::For;
use xopt_tensor::{ExtractSlice, InsertSlice, Slice, cast_to};

use crate::structured::{
    IteratorType, StructuredOp, as_dim, is_array, projected_dims, shape_of, size,
};

/// How far back from a tiled op its producers are fused.
const MAX_FUSION_DEPTH: usize = 8;

/// How to tile a structured op.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tiling {
    /// The size of a tile in each loop, outermost first. A loop with none, or with zero, stays whole.
    pub sizes: Vec<i64>,
    /// Whether the structured ops that give only this op their results are computed in its tiles.
    pub fuses_producers: bool,
}

/// What [`Tiling::apply`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tiled {
    /// The loops over tiles, outermost first.
    pub loops: Vec<For>,
    /// The op that computes one tile.
    pub op: Op,
}

/// For each loop, where its part starts and how long it is, unless it stays whole.
type Parts = Vec<Option<(Mixed, Mixed)>>;

fn loops_in(expr: AffineExpr) -> Vec<usize> {
    let mut dims = Vec::new();
    expr.walk(&mut |part| dims.extend(as_dim(part)));
    dims
}

fn never_falls(expr: AffineExpr) -> bool {
    match expr.kind() {
        AffineKind::Binary(AffineOp::Add | AffineOp::Mul, a, b) => never_falls(a) && never_falls(b),
        AffineKind::Binary(..) => false,
        _ => expr.as_constant().is_none_or(|it| it >= 0),
    }
}

/// Why an op cannot be computed in parts of the loops that are `cut`, if it cannot.
fn obstacle(ir: &Ir, op: &StructuredOp, cut: &[bool]) -> Option<&'static str> {
    // No slice of such a shape verifies.
    if op.operands.iter().any(|&it| shape_of(ir.ty(it)).contains(&0)) {
        return Some("an operand has no elements");
    }
    let sizes = op.static_sizes(ir);
    let inits: Option<Vec<_>> =
        op.maps[op.input_count..].iter().map(|&map| projected_dims(map)).collect();
    let Some(inits) = inits else { return Some("an init is not indexed by loops alone") };
    let is_ordered = |&dim: &usize| {
        op.iterators[dim] == IteratorType::Reduction || inits.iter().any(|it| !it.contains(&dim))
    };
    let is_boxed = |&expr: &AffineExpr| {
        let dims = loops_in(expr);
        !dims.iter().any(|&it| cut[it])
            || never_falls(expr) && dims.iter().all(|&it| cut[it] || sizes[it] > 0)
    };
    let shares_buffer = |&init: &Value| {
        op.inputs().iter().any(|&it| {
            ir.ty(it).is_memref()
                && xopt_pass::Base::of(ir, it).may_alias(xopt_pass::Base::of(ir, init))
        })
    };
    let ordered = Vec::from_iter((0..cut.len()).filter(is_ordered));
    if !op.has_pure_body(ir) {
        Some("its body has effects")
    } else if ordered.iter().skip(1).any(|&it| cut[it]) {
        Some("tiling any reduction but the first would change its order")
    } else if !op.maps.iter().flat_map(|map| map.results()).all(is_boxed) {
        Some("a tile does not read a box of an operand")
    } else if op.operands.iter().any(|&it| ir.ty(it).is_memref() && ir.ty(it).strides().is_none()) {
        Some("a buffer has no strides")
    } else if ordered.iter().any(|&it| cut[it]) && op.inits().iter().any(shares_buffer) {
        Some("its reduction may read what it writes")
    } else {
        None
    }
}

/// The slice of an operand that a part of the loops uses.
fn slice_for(ir: &mut Ir, op: &StructuredOp, operand: usize, value: Value, parts: &Parts) -> Slice {
    let whole = op.static_sizes(ir);
    let symbols = Vec::from_iter((0..parts.len()).map(AffineExpr::symbol));
    let last = Vec::from_iter(symbols.iter().map(|&it| it + -1));
    let (starts, lengths): (MixedList, MixedList) = (0..parts.len())
        .map(|dim| parts[dim].unwrap_or((0.into(), whole[dim].max(0).into())))
        .unzip();
    let (mut offsets, mut sizes) = (MixedList::new(), MixedList::new());
    for (dim, &expr) in op.maps[operand].results().iter().enumerate() {
        if loops_in(expr).iter().any(|&it| parts[it].is_some()) {
            let first = expr.evaluate(&vec![0; parts.len()], &[]).unwrap_or(0);
            offsets.push(folded_apply(ir, expr.substitute(&symbols, &[]) + -first, &starts));
            sizes.push(folded_apply(ir, expr.substitute(&last, &[]) + 1, &lengths));
        } else {
            offsets.push(0.into());
            sizes.push(size(ir, value, dim));
        }
    }
    Slice::new(&offsets, &sizes)
}

impl Tiling {
    /// Tiles of these sizes.
    pub fn new(sizes: &[i64]) -> Tiling {
        Tiling { sizes: sizes.into(), fuses_producers: false }
    }

    /// Replaces a structured op by loops over its tiles. It declines, before any change, with the reason.
    pub fn apply(&self, ir: &mut Ir, op: impl Into<Op>) -> Result<Tiled, String> {
        let op = StructuredOp::of(ir, op).ok_or("it is not structured")?;
        let cut = Vec::from_iter(
            (0..op.iterators.len()).map(|dim| self.sizes.get(dim).is_some_and(|&size| size > 0)),
        );
        if let Some(why) =
            obstacle(ir, &op, &cut).or((!cut.contains(&true)).then_some("no loop has a tile size"))
        {
            return Err(why.into());
        }
        ir.focus(op.op);
        let sizes = op.loop_sizes(ir);
        let mut tiled = Tiled { loops: Vec::new(), op: op.op };
        // A tile of an init can be computed only where it is first needed.
        let is_visited_once = |init: usize| {
            (0..cut.len())
                .all(|dim| !cut[dim] || op.maps[init].results().contains(&AffineExpr::dim(dim)))
        };
        let first = |init: usize| {
            self.producer(ir, op.operands[init], op.op)
                .filter(|(maker, _)| is_visited_once(init) && maker.inits().len() == 1)
        };
        let starters = Vec::from_iter((op.input_count..op.operands.len()).map(first));
        let start = |(&init, starter): (&Value, &Option<(StructuredOp, usize)>)| {
            starter.as_ref().map_or(init, |it| it.0.inits()[0])
        };
        let carried = Values::from_iter(
            op.inits().iter().zip(&starters).map(start).filter(|&it| ir.ty(it).is_tensor()),
        );
        let results = self.nest(
            ir,
            &sizes,
            &mut vec![None; cut.len()],
            0,
            &carried,
            &mut tiled.loops,
            &mut |ir, parts, carried| {
                let inits = if carried.is_empty() { op.inits() } else { carried };
                let slices = Vec::from_iter(
                    (op.input_count..)
                        .zip(inits)
                        .map(|(init, &value)| slice_for(ir, &op, init, value, parts)),
                );
                let mut tiles = Values::from_iter(
                    inits.iter().zip(&slices).map(|(&init, slice)| take(ir, init, slice)),
                );
                for (index, starter) in starters.iter().enumerate() {
                    if let Some((maker, _)) = starter {
                        tiles[index] = self
                            .part_of_result(ir, maker, 0, &slices[index], Some(tiles[index]), 1)
                            .unwrap_or_else(|| take(ir, op.inits()[index], &slices[index]));
                    }
                }
                tiled.op = self.build_part(ir, &op, parts, &tiles, 0);
                let tiles = ir.results(tiled.op).zip(carried).zip(&slices);
                tiles
                    .map(|((tile, &whole), slice)| {
                        InsertSlice::of_slice(ir, tile, whole, slice).result(ir)
                    })
                    .collect()
            },
        );
        ir.replace_op(op.op, results);
        tiled.loops.reverse();
        Ok(tiled)
    }

    #[allow(clippy::too_many_arguments)]
    fn nest(
        &self,
        ir: &mut Ir,
        sizes: &[Mixed],
        parts: &mut Parts,
        from: usize,
        carried: &[Value],
        loops: &mut Vec<For>,
        body: &mut dyn FnMut(&mut Ir, &Parts, &[Value]) -> Values,
    ) -> Values {
        let Some(dim) = (from..sizes.len().min(self.sizes.len())).find(|&dim| self.sizes[dim] > 0)
        else {
            return body(ir, parts, carried);
        };
        let step = self.sizes[dim];
        let [lower, upper, by] = [0.into(), sizes[dim], step.into()].map(|it| index_value(ir, it));
        let each = For::build(ir, lower, upper, by, carried, |ir, iv, carried| {
            let length = match sizes[dim] {
                Mixed::Constant(size) if size % step == 0 || size < step => step.min(size).into(),
                size => folded_min(
                    ir,
                    &[AffineExpr::symbol(0) - AffineExpr::symbol(1), AffineExpr::constant(step)],
                    &[size, iv.into()],
                ),
            };
            parts[dim] = Some((iv.into(), length));
            self.nest(ir, sizes, parts, dim + 1, carried, loops, body)
        });
        loops.push(each);
        ir.results(each).collect()
    }

    /// The op that gives `value` and can be fused into `user`, with the number of that result.
    fn producer(&self, ir: &Ir, value: Value, user: Op) -> Option<(StructuredOp, usize)> {
        let op = ir.defining_op(value).filter(|&it| self.fuses_producers && it != user)?;
        let is_private = ir.results(op).flat_map(|it| ir.uses(it)).count() == 1;
        Some((
            StructuredOp::of(ir, op).filter(|_| is_private)?,
            ir.results(op).position(|it| it == value)?,
        ))
    }

    /// Builds a slice of a result of `op`, in `init` if that is given.
    fn part_of_result(
        &self,
        ir: &mut Ir,
        op: &StructuredOp,
        result: usize,
        slice: &Slice,
        init: Option<Value>,
        depth: usize,
    ) -> Option<Value> {
        let mut parts: Parts = vec![None; op.iterators.len()];
        for (index, dim) in
            projected_dims(op.maps[op.input_count + result])?.into_iter().enumerate()
        {
            parts[dim] = Some((slice.offsets[index], slice.sizes[index]));
        }
        let is_parallel =
            |dim: usize| parts[dim].is_none() || op.iterators[dim] == IteratorType::Parallel;
        let cut = Vec::from_iter(parts.iter().map(Option::is_some));
        let may_be_empty = slice.sizes.iter().any(|it| it.or_dynamic() <= 0)
            && op.maps.iter().any(|&it| projected_dims(it).is_none());
        if depth > MAX_FUSION_DEPTH
            || may_be_empty
            || !(0..cut.len()).all(is_parallel)
            || obstacle(ir, op, &cut).is_some()
        {
            return None;
        }
        let tile =
            |operand| init.unwrap_or_else(|| self.part_of_operand(ir, op, operand, &parts, depth));
        let inits = Values::from_iter((op.input_count..op.operands.len()).map(tile));
        let new = self.build_part(ir, op, &parts, &inits, depth);
        let ty = xopt_tensor::with_shape(ir.ty(op.inits()[result]), &slice.shape());
        Some(cast_to(ir, ir.result(new, result), ty))
    }

    fn part_of_operand(
        &self,
        ir: &mut Ir,
        op: &StructuredOp,
        operand: usize,
        parts: &Parts,
        depth: usize,
    ) -> Value {
        let value = op.operands[operand];
        if !is_array(ir.ty(value)) {
            return value;
        }
        let slice = slice_for(ir, op, operand, value, parts);
        let fused = self.producer(ir, value, op.op).and_then(|(maker, result)| {
            self.part_of_result(ir, &maker, result, &slice, None, depth + 1)
        });
        fused.unwrap_or_else(|| take(ir, value, &slice))
    }

    /// Builds the copy of `op` that runs a part of its loops, on these tiles of its inits.
    fn build_part(
        &self,
        ir: &mut Ir,
        op: &StructuredOp,
        parts: &Parts,
        inits: &[Value],
        depth: usize,
    ) -> Op {
        let inputs = Values::from_iter(
            (0..op.input_count).map(|input| self.part_of_operand(ir, op, input, parts, depth)),
        );
        let new = ir.clone_op(op.op, &mut Mapping::new());
        ir.set_operands(new, &[&inputs, inits].concat());
        ir.results(new).zip(inits).for_each(|(result, &init)| ir.set_type(result, ir.ty(init)));
        for (asks, dim) in StructuredOp::of(ir, new).map(|it| it.index_ops(ir)).unwrap_or_default()
        {
            let Some((start, _)) = parts[dim] else { continue };
            let index = ir.result(asks, 0);
            let users = Vec::from_iter(ir.uses(index));
            let moved =
                ir.at(Point::after(asks), |ir| xopt_arith::Builder::new(ir).add(index, start));
            users.into_iter().for_each(|it| ir.set_operand(it.op, it.index, moved));
        }
        new
    }
}

fn take(ir: &mut Ir, array: Value, slice: &Slice) -> Value {
    if ir.ty(array).is_tensor() {
        return ExtractSlice::of_slice(ir, array, slice).result(ir);
    }
    SubView::of_slice(ir, array, slice, &Vec::from_iter(0..slice.sizes.len()))
        .map_or(array, |it| it.result(ir))
}

/// Replaces structured ops by loops over tiles, from the last op to the first.
#[pass(name = "linalg-tile", per_scope)]
fn tile_all(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The size of a tile in each loop, outermost first. Zero leaves a loop whole.
    tile_sizes: Vec<i64>,
    /// Whether an op that gives its result to a tiled op alone is computed in its tiles.
    fuse_producers: bool,
    /// Tiles only the ops of this name.
    op_name: String,
) -> Result {
    let tiling = Tiling { sizes: tile_sizes, fuses_producers: fuse_producers };
    let is_chosen = |&op: &Op| {
        ir.name(op).implements::<dyn crate::Structured>()
            && (op_name.is_empty() || ir.name(op).as_str() == op_name)
    };
    for op in Vec::from_iter(ir.walk(root).skip_isolated().filter(is_chosen)).into_iter().rev() {
        if !ir.contains(op) {
            continue;
        }
        if ir.is_dead(op) {
            ir.erase_op(op);
        } else if let Err(why) = tiling.apply(ir, op) {
            cx.remark(ir, ir.loc(op), format_args!("not tiled: {why}"));
        }
    }
    Rewrite::new(&[]).run(ir, root).map(drop)
}
