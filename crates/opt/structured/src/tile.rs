//! Tiling of parallel loops: `i = a to b step s` becomes `t = a to b step s * n` around
//! `p = 0 to min(s * n, b - t) step s`, with `i = p + t`. Any order of the iterations is right.

use xopt_affine::Min;
use xopt_arith::{Builder, IntPredicate, index};
use xopt_ir::Loop;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_scf::{If, Parallel, Reduce};

use crate::is_ordinary;

/// No tile is longer, so that only a loop that could never end has bounds too far apart to subtract.
const MAX_TILE_SPAN: i64 = 1 << 24;

/// Tiles the innermost scf.parallel loops.
#[pass(name = "scf-parallel-loop-tiling", title = "SCFParallelLoopTiling", per_scope)]
fn tile_loops(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The iterations in a tile, for each dimension; 1 for any further ones.
    parallel_loop_tile_sizes: Vec<i64>,
    /// Give all tiles the same bounds, and test in each iteration whether it is past the end.
    no_min_max_bounds: bool,
) -> Result {
    let sizes = parallel_loop_tile_sizes;
    ensure!(ir, root, sizes.iter().all(|&it| it > 0), "needs tile sizes above 0");
    let is_innermost = |&it: &Parallel| ir.walk(it).of_kind::<Parallel>().nth(1).is_none();
    for it in Vec::from_iter(ir.walk(root).skip_isolated().of_kind().filter(is_innermost)) {
        let mut sizes = sizes.clone();
        sizes.resize(it.steps(ir).len(), 1);
        let fits = |(&step, &size): (&Value, &i64)| {
            ir.const_i64(step).is_some_and(|step| step.saturating_mul(size) <= MAX_TILE_SPAN)
        };
        if !it.inits(ir).is_empty() || !is_ordinary(ir, it) {
            cx.remark(ir, ir.loc(it), "not tiled: it reduces, or its indices are narrow");
        } else if !it.steps(ir).iter().zip(&sizes).all(fits) {
            cx.remark(ir, ir.loc(it), "not tiled: the step of a tile could overflow");
        } else {
            tile(ir, it, &sizes, no_min_max_bounds);
            cx.count("tiled", 1);
        }
    }
    Ok(())
}

fn tile(ir: &mut Ir, of: Parallel, sizes: &[i64], has_fixed_bounds: bool) {
    let [lower, upper, steps] = [of.lower_bounds(ir), of.upper_bounds(ir), of.steps(ir)];
    let counts = Vec::from_iter(of.bounds(ir).iter().map(|it| it.trip_count(ir)));
    let is_ragged =
        |dim: usize| sizes[dim] > 1 && counts[dim].is_none_or(|it| it % sizes[dim] as u64 != 0);
    let ragged = Vec::from_iter((0..sizes.len()).filter(|&dim| is_ragged(dim)));
    ir.focus(of);
    let zeros = vec![index(ir, 0); sizes.len()];
    let sizes = Values::from_iter(sizes.iter().map(|&it| index(ir, it)));
    let spans = Values::from_iter(
        steps.iter().zip(sizes).map(|(&step, size)| Builder::new(ir).mul(step, size)),
    );

    let end = |ir: &mut Ir| _ = Reduce::build(ir, &[], |_, _, total, _| total);
    Parallel::build(ir, &lower, &upper, &spans, &[], |ir, starts| {
        let mut ends = spans.clone();
        if !has_fixed_bounds {
            let [span, upper_bound, start] = [0, 1, 2].map(AffineExpr::dim);
            let map = AffineMap::new(3, 0, &[span, upper_bound - start]);
            for &dim in &ragged {
                ends[dim] = Min::build(ir, map, &[spans[dim], upper[dim], starts[dim]]).result(ir);
            }
        }
        Parallel::build(ir, &zeros, &ends, &steps, &[], |ir, offsets| {
            let b = Builder::new(ir);
            let ivs =
                Values::from_iter(offsets.iter().zip(starts).map(|(&it, &start)| b.add(it, start)));
            let is_inside = |&dim: &usize| {
                b.cmp(IntPredicate::Ult, offsets[dim], b.sub(upper[dim], starts[dim]))
            };
            let guard = if has_fixed_bounds { b.all(ragged.iter().map(is_inside)) } else { None };
            let body = |ir: &mut Ir| ir.inline_body(of.body(ir), ir.cursor(), &ivs);
            if let Some(guard) = guard {
                If::build(ir, guard, &[], body);
            } else {
                body(ir);
            }
            end(ir);
        });
        end(ir);
    });
    ir.erase_op(of);
}
