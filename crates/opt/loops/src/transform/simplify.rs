//! `--affine-simplify-structures`

use xopt_affine::{Apply, For, If, ValueMap};
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{is_taken_as_symbol, simplify_maps};
use super::walk::ordinary_ops;
use crate::analysis::Facts;

/// Longer lists of bounds or constraints are left as they are.
const MAX_RESULTS: usize = 32;

/// Simplifies affine maps, bounds and conditions with what the loops and conditions around them say.
#[pass(name = "affine-simplify-structures", title = "SimplifyAffineStructures", on = dyn Function)]
fn simplify_in_function(function: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    simplify_structures(ir, function);
    Ok(())
}

/// Simplifies each affine map in `root`, and removes the bounds that are never reached, the
/// constraints that always hold, and the loops and branches that never run.
pub fn simplify_structures(ir: &mut Ir, root: impl Into<Op>) {
    let ops = ordinary_ops(ir, root.into());
    for &op in &ops {
        if !ir.contains(op) {
            continue;
        }
        simplify_maps(ir, op);
        let may_go =
            !ir.regions(op).is_empty() && !ir.results(op).any(|it| is_taken_as_symbol(ir, it));
        if let Some(it) = ir.cast::<For>(op) {
            if may_go && never_runs(ir, it) {
                ir.replace_op(it, it.inits(ir));
            } else {
                prune_bounds(ir, it);
            }
        } else if let Some(choice) = ir.cast::<If>(op).filter(|_| may_go) {
            simplify_choice(ir, choice);
        }
    }
    for op in ops.into_iter().rev() {
        if ir.contains(op) && ir.is::<Apply>(op) && ir.is_dead(op) {
            ir.erase_op(op);
        }
    }
}

fn never_runs(ir: &Ir, of: For) -> bool {
    crate::trip_count_range(ir, of).max.is_some_and(|most| most.is_zero())
}

/// Drops each bound of a loop that another one is always at least as tight as.
pub(super) fn prune_bounds(ir: &mut Ir, of: For) {
    let pruned = |ir: &Ir, bound: ValueMap, is_lower: bool| {
        let mut kept = bound.map.results().to_vec();
        if !(2..=MAX_RESULTS).contains(&kept.len()) {
            return None;
        }
        let facts = Facts::at(ir, of, bound.clone());
        for index in (0..kept.len()).rev() {
            let expr = kept.remove(index);
            if !kept.iter().any(|&other| {
                if is_lower { facts.is_ordered(expr, other) } else { facts.is_ordered(other, expr) }
            }) {
                kept.insert(index, expr);
            }
        }
        (kept.len() < bound.map.results().len())
            .then(|| ValueMap { map: bound.map.with_results(kept), ..bound })
    };
    let lower = pruned(ir, of.lower_bound(ir), true).map(|it| of.set_lower_bound(ir, &it));
    if pruned(ir, of.upper_bound(ir), false)
        .map(|it| of.set_upper_bound(ir, &it))
        .or(lower)
        .is_some()
    {
        simplify_maps(ir, of.into());
    }
}

fn simplify_choice(ir: &mut Ir, choice: If) {
    let condition = choice.condition(ir);
    let zero = AffineExpr::from(0);
    if condition.constraints().len() > MAX_RESULTS {
        return;
    }
    let mut facts = Facts::at(ir, choice, choice.value_map(ir));
    let mut needed = Vec::new();
    for (expr, is_equality) in condition.constraints() {
        if !facts.is_ordered(zero, expr) || is_equality && !facts.is_ordered(expr, zero) {
            needed.push((expr, is_equality));
            facts.assume_ordered(zero, expr);
            if is_equality {
                facts.assume_ordered(expr, zero);
            }
        }
    }
    if needed.is_empty() || facts.is_impossible() {
        let taken =
            if needed.is_empty() { Some(choice.then_body(ir)) } else { choice.else_body(ir) };
        let mut results = Values::new();
        if let Some((block, end)) = taken.and_then(|block| Some((block, ir.last_op(block)?))) {
            results.extend(ir.operands(end));
            ir.erase_op(end);
            ir.inline_block(block, Point::before(choice), &[]);
        }
        ir.replace_op(choice, results);
    } else if needed.len() < condition.constraints().len() {
        let (exprs, equalities): (Vec<_>, Vec<_>) = needed.into_iter().unzip();
        choice.set_condition(
            ir,
            IntegerSet::new(condition.expressions().with_results(exprs), &equalities),
        );
        simplify_maps(ir, choice.into());
    }
}
