//! `--affine-loop-invariant-code-motion`

use rustc_hash::FxHashSet;
use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_ir::{Function, Loop};
use xopt_pass::prelude::*;

use super::edit::{body_ops, guard, inputs};
use super::overflow::conditions_to_run;
use super::terms::Terms;
use super::walk::{attempt, loops_in};
use crate::analysis::address;
use crate::declined::{Declined, Result};
use crate::{Nest, Reference};

/// Moves out of each affine loop the ops, loads and stores that do the same in every turn.
#[pass(name = "affine-loop-invariant-code-motion", title = "AffineLoopInvariantCodeMotion", on = dyn Function)]
fn hoist_from_loops(function: Op, ir: &mut Ir, cx: &mut PassCx) -> xopt_ir::Result {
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
pub fn hoist_invariants(ir: &mut Ir, of: For) -> Result<usize> {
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
    inputs(ir, op).all(|it| {
        !ir.is_defined_inside(it, of) || ir.defining_op(it).is_some_and(|op| leaving.contains(&op))
    })
}

/// Whether an op may run, at little cost, where the program did not run it.
fn is_harmless(ir: &Ir, op: Op) -> bool {
    ir.is_pure(op) && !ir.walk(op).any(|inner| ir.name(inner).implements::<dyn Loop>())
}

/// Whether running an op twice in a row does no more than running it once.
fn is_idempotent(ir: &Ir, op: Op) -> bool {
    address(ir, op).is_some()
        || ir.is_removable(op) && ir.all_effects(op, |_, it| it.kind == xopt_ir::EffectKind::Read)
}

fn hoist_if_it_runs(ir: &mut Ir, of: For) -> Result<usize> {
    let mut nest = None;
    let mut leaving = FxHashSet::default();
    let mut obstacle = None;
    let mut ops = body_ops(ir, of);
    for &op in &ops {
        if !is_invariant(ir, op, of, &leaving) || !is_idempotent(ir, op) {
            continue;
        }
        let nest = match &mut nest {
            Some(known) => known,
            unknown => unknown.insert(Nest::new(ir, of)?),
        };
        match check_independent(ir, nest, op) {
            Ok(()) => _ = leaving.insert(op),
            Err(reason) => _ = obstacle.get_or_insert(reason),
        }
    }
    ops.retain(|op| leaving.contains(op));
    if ops.is_empty() {
        return Err(obstacle.unwrap_or_else(|| Declined::new("no op does the same in every turn")));
    }
    let mut terms = Terms::new(of);
    let conditions = conditions_to_run(ir, of, &mut terms)?;
    guard(ir, of, &terms.map(&conditions));
    ops.iter().for_each(|&op| ir.move_op(op, Point::before(of)));
    Ok(ops.len())
}

/// Declines if there is a dependence between `op` and another op of the loop.
fn check_independent(ir: &Ir, nest: &Nest, op: Op) -> Result {
    // The references are in the order of the text, so those of one op are together.
    let all = nest.references();
    let region = ir.parent_region(op).expect("it is in a loop");
    let holder =
        |it: &Reference| ir.ancestor_in(region, it.op).expect("a root loop has no reference");
    let start = all.partition_point(|it| holder(it) != op && ir.is_before(holder(it), op));
    let end = start + all[start..].partition_point(|it| holder(it) == op);
    for (mine, other) in (start..end)
        .flat_map(|mine| (0..start).chain(end..all.len()).map(move |other| (mine, other)))
    {
        for (source, sink) in [(other, mine), (mine, other)] {
            nest.between(ir, source, sink, &..)?
                .iter()
                .try_for_each(|it| nest.forbid(ir, it, &[]))?;
        }
    }
    Ok(())
}
