//! Loop peeling: splits a few iterations off either end of a loop.

use super::edit::{append_copy, check_copyable};
use super::overflow::can_be_single;
use super::prelude::*;
use super::unroll::promote_single_iteration;
use super::walk::innermost_loops;

/// Splits the first or last iterations off each innermost affine loop.
#[pass(name = "affine-loop-peel", on = dyn Function)]
fn peel_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// How many iterations to take from the start.
    #[default(1)]
    first: usize,
    /// How many to take from the end.
    last: usize,
) -> Result {
    for mut it in innermost_loops(ir, function) {
        if first > 0 {
            it = attempt(ir, cx, it, "peeled", |ir| peel_first(ir, it, first)).unwrap_or(it);
        }
        if last > 0 {
            attempt(ir, cx, it, "peeled", |ir| peel_last(ir, it, last));
        }
    }
    Ok(())
}

/// Splits a loop in two after `count` iterations, and returns the second part. The first is replaced
/// by its body if it runs exactly once.
pub fn peel_first(ir: &mut Ir, of: For, count: usize) -> Attempt<For> {
    let mut inputs = MapInputs::new(of);
    let bounds = check(ir, of, count, &mut inputs)?;
    let stride = bounds.stride(count)?;
    let is_long = inputs.runs_at_least(ir, &bounds, count);
    let Bounds { lower, upper, .. } = inputs.with_one_start(ir, bounds, &[&|it, _| it + stride])?;
    let split = [lower[0] + stride];
    let ends = if is_long { split.into() } else { [&split[..], &upper].concat() };
    let rest = append_copy(ir, of);
    inputs.set_bounds(ir, rest, &split, &upper);
    inputs.set_bounds(ir, of, &lower, &ends);
    promote_single_iteration(ir, of);
    Ok(rest)
}

/// Takes the last `count` iterations off a loop, and puts them after it.
pub fn peel_last(ir: &mut Ir, of: For, count: usize) -> Attempt {
    let mut inputs = MapInputs::new(of);
    let bounds = check(ir, of, count, &mut inputs)?;
    let stride = bounds.stride(count)?;
    require!(can_be_single(&bounds.upper), "it has several upper bounds that are not symbols");
    let step = bounds.step;
    let is_long = inputs.runs_at_least(ir, &bounds, count);
    let split = |lower, upper: AffineExpr| lower + (upper - lower).ceil_div(step) * step - stride;
    let Bounds { lower, upper, .. } = inputs.with_one_start(ir, bounds, &[&split])?;
    let end = inputs.single_bound(ir, &upper, Side::Upper);
    let split = [split(lower[0], end)];
    let starts = if is_long { split.into() } else { [&split[..], &lower].concat() };
    let tail = append_copy(ir, of);
    inputs.set_bounds(ir, tail, &starts, &[end]);
    inputs.set_bounds(ir, of, &lower, &split);
    promote_single_iteration(ir, tail);
    Ok(())
}

fn check(ir: &Ir, of: For, count: usize, inputs: &mut MapInputs) -> Attempt<Bounds> {
    let is_longer = of.trip_count(ir).is_none_or(|all| all > count as u64);
    require!(count > 0 && is_longer, "one part would be empty");
    check_copyable(ir, of, 2)?;
    inputs.bounds(ir, of)
}
