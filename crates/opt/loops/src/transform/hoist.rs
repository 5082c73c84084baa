//! Loop-invariant code motion. Pure ops simply move. A load, a store or an op that may trap moves if
//! no dependence ties it to the rest of the loop, and only under the condition that the loop runs.

use rustc_hash::FxHashSet;
use xopt_ir::{EffectKind, Loop};

use super::edit::{body_ops, guard};
use super::prelude::*;
use super::walk::loops_in;
use crate::{Reference, address, used_values};

/// Moves out of each affine loop the ops, loads and stores that do the same in every iteration.
#[pass(name = "affine-loop-invariant-code-motion", title = "AffineLoopInvariantCodeMotion", on = dyn Function)]
fn hoist_from_loops(function: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for it in loops_in(ir, function).into_iter().rev() {
        if body_ops(ir, it).into_iter().any(|op| is_invariant(ir, op, it, &FxHashSet::default())) {
            attempt(ir, cx, it, "hoisted", |ir| hoist_invariants(ir, it));
        }
    }
    Ok(())
}

/// Moves the invariant ops of a loop's body to before it, and returns how many.
///
/// If one of them is not pure and the loop may be empty, they and the loop are put under an
/// `affine.if`. It declines only if nothing moves.
pub fn hoist_invariants(ir: &mut Ir, of: For) -> Attempt<usize> {
    let mut count = 0;
    for op in body_ops(ir, of) {
        if is_invariant(ir, op, of, &FxHashSet::default()) && is_harmless(ir, op) {
            ir.move_op(op, Point::before(of));
            count += 1;
        }
    }
    match hoist_if_it_runs(ir, of) {
        Err(reason) if count == 0 => Err(reason),
        more => Ok(count + more.unwrap_or(0)),
    }
}

fn is_invariant(ir: &Ir, op: Op, of: For, leaving: &FxHashSet<Op>) -> bool {
    used_values(ir, op).all(|it| {
        !ir.is_defined_inside(it, of) || ir.defining_op(it).is_some_and(|op| leaving.contains(&op))
    })
}

/// Whether an op may run, at little cost, where the program did not run it.
fn is_harmless(ir: &Ir, op: Op) -> bool {
    ir.is_pure(op) && !ir.walk(op).any(|inner| ir.name(inner).implements::<dyn Loop>())
}

/// Whether running an op twice in a row does no more than running it once.
fn is_idempotent(ir: &Ir, op: Op) -> bool {
    if ir.is::<xopt_affine::If>(op) {
        let all = xopt_pass::MemoryUse::of(ir, op);
        let is_simple =
            |it: Op| ir.is::<xopt_affine::If>(it) || address(ir, it).is_some() || ir.is_pure(it);
        if ir.walk(op).all(is_simple) && !all.writes().iter().any(|&it| all.may_read(it)) {
            return true;
        }
    }
    address(ir, op).is_some()
        || ir.is_removable(op) && ir.all_effects(op, |_, it| it.kind == EffectKind::Read)
}

fn hoist_if_it_runs(ir: &mut Ir, of: For) -> Attempt<usize> {
    let nest = std::cell::LazyCell::new(|| Nest::new(ir, of));
    let mut leaving = FxHashSet::default();
    let mut obstacle = None;
    let mut ops = body_ops(ir, of);
    for &op in &ops {
        if is_invariant(ir, op, of, &leaving) && is_idempotent(ir, op) {
            match check_independent(ir, nest.as_ref().map_err(Clone::clone)?, op) {
                Ok(()) => _ = leaving.insert(op),
                Err(reason) => obstacle = obstacle.or(Some(reason)),
            }
        }
    }
    drop(nest);
    ops.retain(|op| leaving.contains(op));
    if ops.is_empty() {
        return Err(obstacle.unwrap_or("no op does the same in every iteration".into()));
    }
    let mut inputs = MapInputs::new(of);
    let bounds = inputs.bounds(ir, of)?;
    let conditions = inputs.conditions_to_run(ir, bounds)?;
    guard(ir, of, &inputs.map(&conditions));
    ops.iter().for_each(|&op| ir.move_op(op, Point::before(of)));
    Ok(ops.len())
}

/// Declines if there is a dependence between `op` and another op of the loop.
fn check_independent(ir: &Ir, nest: &Nest, op: Op) -> Attempt {
    // The references are in the order of the text, so those of one op are together.
    let all = nest.references();
    let region = ir.parent_region(op).expect("it is in a loop");
    let holder = |it: &Reference| ir.ancestor_in(region, it.op).expect("the root has no reference");
    let start = all.partition_point(|it| ir.is_before(holder(it), op));
    let end = start + all[start..].partition_point(|it| holder(it) == op);
    for mine in start..end {
        for other in (0..start).chain(end..all.len()) {
            for (source, sink) in [(other, mine), (mine, other)] {
                if let Some(dependence) = nest.between(ir, source, sink, &..)?.first() {
                    decline!("{}", nest.describe(ir, dependence));
                }
            }
        }
    }
    Ok(())
}
