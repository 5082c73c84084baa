//! `--affine-loop-normalize`

use xopt_affine::{For, Parallel, ValueMap};
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{reindex, set_bounds};
use super::overflow::from_one_start;
use super::terms::{Bounds, Terms};
use super::unroll::promote_single_turn;
use super::walk::{attempt, ordinary_ops};
use crate::declined::{Result, require};

/// Makes affine loops count from 0 in steps of 1.
#[pass(name = "affine-loop-normalize", title = "AffineLoopNormalize", on = dyn Function)]
fn normalize_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Replace a loop that runs exactly once by its body.
    promote_single_iter: bool,
) -> xopt_ir::Result {
    // Inner loops first, while the outer bounds still show what their counters cannot exceed.
    for op in ordinary_ops(ir, function).into_iter().rev() {
        if let Some(parallel) = ir.cast::<Parallel>(op) {
            let (lower, steps) = (parallel.lower_bounds(ir), parallel.steps(ir));
            if !lower.iter().zip(steps).all(|(lower, step)| is_normal(lower, step)) {
                attempt(ir, cx, parallel, "normalized", |ir| normalize_parallel(ir, parallel));
            }
        } else if let Some(it) = ir.cast::<For>(op)
            && !(promote_single_iter && promote_single_turn(ir, it))
            && !is_normal(&it.lower_bound(ir), it.step(ir))
        {
            attempt(ir, cx, it, "normalized", |ir| normalize(ir, it));
        }
    }
    Ok(())
}

fn is_normal(lower: &ValueMap, step: i64) -> bool {
    lower.map.as_constant() == Some(0) && step == 1
}

/// Makes a loop count from 0 in steps of 1.
pub fn normalize(ir: &mut Ir, of: For) -> Result {
    let mut terms = Terms::new(of);
    let bounds = terms.bounds(ir, of)?;
    let (ends, old) = count_turns(ir, of.into(), of.induction_var(ir), &mut terms, bounds)?;
    count_from_zero(ir, of, &terms, &ends, old);
    Ok(())
}

/// As [`normalize`], for a caller that sees to it that no bound of the loop is near overflow. It
/// builds no op outside the loop, and the loop must have one lower bound.
pub fn normalize_small(ir: &mut Ir, of: For) -> Result {
    let mut terms = Terms::new(of);
    let Bounds { lower, upper, step } = terms.bounds(ir, of)?;
    require!(lower.len() == 1, "a loop with a step has several lower bounds");
    let ends = Vec::from_iter(upper.iter().map(|&end| (end - lower[0]).ceil_div(step)));
    let old = lower[0] + terms.dim(of.induction_var(ir)) * step;
    count_from_zero(ir, of, &terms, &ends, old);
    Ok(())
}

fn count_from_zero(ir: &mut Ir, of: For, terms: &Terms, ends: &[AffineExpr], old: AffineExpr) {
    set_bounds(ir, of, terms, &[0.into()], ends);
    of.set_step(ir, 1);
    reindex(ir, of.induction_var(ir), terms, old);
}

/// The upper bounds for a counter that counts turns, and the old counter in terms of it.
fn count_turns(
    ir: &mut Ir,
    of: Op,
    counter: Value,
    terms: &mut Terms,
    bounds: Bounds,
) -> Result<(Vec<AffineExpr>, AffineExpr)> {
    let step = bounds.step;
    let turns = |lower: AffineExpr, upper: AffineExpr| (upper - lower).ceil_div(step);
    let Bounds { lower, upper, .. } = from_one_start(ir, of, terms, bounds, &[&turns])?;
    Ok((
        upper.iter().map(|&end| turns(lower[0], end)).collect(),
        lower[0] + terms.dim(counter) * step,
    ))
}

/// Normalizes each counter that allows it.
fn normalize_parallel(ir: &mut Ir, of: Parallel) -> Result {
    let mut lower = of.lower_bounds(ir);
    let mut upper = of.upper_bounds(ir);
    let mut steps = of.steps(ir);
    let mut terms = Terms::new(of);
    let mut changed = Vec::new();
    let mut outcome = Ok(());
    for (dim, counter) in Values::from(ir.args(of.body(ir))).into_iter().enumerate() {
        if is_normal(&lower[dim], steps[dim]) {
            continue;
        }
        let bounds = terms.bounds_from(ir, &lower[dim], &upper[dim], steps[dim]);
        match bounds.and_then(|bounds| count_turns(ir, of.into(), counter, &mut terms, bounds)) {
            Ok((ends, old)) => {
                (lower[dim], upper[dim], steps[dim]) = (0.into(), terms.map(&ends), 1);
                changed.push((counter, old));
            }
            Err(reason) => outcome = Err(reason),
        }
    }
    if !changed.is_empty() {
        of.set_bounds(ir, &lower, &upper).set_steps(ir, steps);
        changed.into_iter().for_each(|(counter, old)| reindex(ir, counter, &terms, old));
    }
    outcome
}
