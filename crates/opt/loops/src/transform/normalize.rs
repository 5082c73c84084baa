//! Loop normalization: `i = a to b step s` becomes `k = 0 to (b - a) ceildiv s`, with `i = a + k * s`.

use xopt_affine::Parallel;
use xopt_ir::{Loop, LoopBounds, Mixed};

use super::edit::fold_into_users;
use super::prelude::*;
use super::unroll::promote_single_iteration;
use super::walk::ordinary_ops;
use crate::analysis::affine_bounds;

/// Makes affine loops count from 0 in steps of 1.
#[pass(name = "affine-loop-normalize", title = "AffineLoopNormalize", on = dyn Function)]
fn normalize_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Replace a loop that runs exactly once by its body.
    promote_single_iter: bool,
) -> Result {
    // Inner loops first, while the outer bounds still show what their variables cannot exceed.
    for op in ordinary_ops(ir, function).into_iter().rev() {
        let each = ir.cast::<For>(op);
        let is_promoted =
            promote_single_iter && each.is_some_and(|it| promote_single_iteration(ir, it));
        if !is_promoted && !affine_bounds(ir, op).iter().all(is_normal) {
            attempt(ir, cx, op, "normalized", |ir| match each {
                Some(each) => normalize(ir, each),
                None => normalize_parallel(ir, Parallel::from_op_unchecked(op)),
            });
        }
    }
    Ok(())
}

fn is_normal(bounds: &LoopBounds) -> bool {
    bounds.lower.map.as_constant() == Some(0) && bounds.step == Mixed::Constant(1)
}

/// Makes a loop count from 0 in steps of 1.
pub fn normalize(ir: &mut Ir, of: For) -> Attempt {
    let mut inputs = MapInputs::new(of);
    let bounds = inputs.bounds(ir, of)?;
    let bounds = countable(ir, &mut inputs, bounds)?;
    count_from_zero(ir, of, inputs, &bounds);
    Ok(())
}

/// As [`normalize`], for a caller that sees to it that no bound of the loop is near overflow. It
/// builds no op outside the loop, and the loop must have one lower bound.
pub fn normalize_small(ir: &mut Ir, of: For) -> Attempt {
    let mut inputs = MapInputs::new(of);
    let bounds = inputs.bounds(ir, of)?;
    require!(bounds.lower.len() == 1, "a loop with a step has several lower bounds");
    if let Some(old) = count_from_zero(ir, of, inputs, &bounds) {
        fold_into_users(ir, old);
    }
    Ok(())
}

/// Returns what stands for the old induction variable, if that is used.
fn count_from_zero(ir: &mut Ir, of: For, mut inputs: MapInputs, bounds: &Bounds) -> Option<Value> {
    let old = bounds.lower[0] + inputs.dim(of.induction_var(ir)) * bounds.step;
    inputs.set_bounds(ir, of, &[0.into()], &trip_counts(bounds));
    of.set_step(ir, 1);
    inputs.reindex(ir, of.induction_var(ir), old)
}

/// Bounds with one start, whose [`trip_counts`] cannot overflow.
fn countable(ir: &mut Ir, inputs: &mut MapInputs, bounds: Bounds) -> Attempt<Bounds> {
    let step = bounds.step;
    inputs.with_one_start(ir, bounds, &[&|lower, upper| (upper - lower).ceil_div(step)])
}

fn trip_counts(bounds: &Bounds) -> Vec<AffineExpr> {
    bounds.pairs().map(|(lower, upper)| (upper - lower).ceil_div(bounds.step)).collect()
}

/// Normalizes each dimension that allows it.
fn normalize_parallel(ir: &mut Ir, of: Parallel) -> Attempt {
    let mut lower = of.lower_bounds(ir);
    let mut upper = of.upper_bounds(ir);
    let mut steps = of.steps(ir);
    let mut inputs = MapInputs::new(of);
    let mut changed = Vec::new();
    let mut outcome = Ok(());
    for (dim, old) in of.bounds(ir).iter().enumerate().filter(|it| !is_normal(it.1)) {
        // So that a trip count reads as the upper bound less the lower.
        inputs.import(ir, &old.upper);
        match inputs.import_bounds(ir, old).and_then(|it| countable(ir, &mut inputs, it)) {
            Ok(bounds) => {
                changed.push((old.iv, bounds.lower[0] + inputs.dim(old.iv) * bounds.step));
                lower[dim] = 0.into();
                upper[dim] = inputs.map(&trip_counts(&bounds));
                steps[dim] = 1;
            }
            Err(reason) => outcome = Err(reason),
        }
    }
    if !changed.is_empty() {
        of.set_bounds(ir, &lower, &upper).set_steps(ir, steps);
        for (iv, old) in changed.into_iter().rev() {
            inputs.reindex(ir, iv, old);
        }
    }
    outcome
}
