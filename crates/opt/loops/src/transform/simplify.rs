//! Simplifies maps, bounds and conditions in the context of the loops and conditions around them.

use xopt_affine::{Apply, If, ValueMap};

use super::edit::{is_taken_as_symbol, simplify_maps};
use super::prelude::*;
use super::walk::ordinary_ops;
use crate::analysis::{Facts, trip_count_range};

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
        if let Some(apply) = ir.cast::<Apply>(op) {
            simplify_apply(ir, apply);
            continue;
        }
        simplify_maps(ir, op);
        let may_go = || !ir.results(op).any(|it| is_taken_as_symbol(ir, it));
        if let Some(it) = ir.cast::<For>(op) {
            if may_go() && trip_count_range(ir, it).max.is_some_and(|max| max.is_zero()) {
                ir.replace_op(it, it.inits(ir));
            } else {
                prune_bounds(ir, it);
            }
        } else if let Some(choice) = ir.cast::<If>(op)
            && may_go()
        {
            simplify_choice(ir, choice);
        }
    }
    for op in ops.into_iter().rev() {
        if ir.contains(op) && ir.is::<Apply>(op) && ir.is_dead(op) {
            ir.erase_op(op);
        }
    }
}

fn simplify_apply(ir: &mut Ir, op: Apply) {
    // An operand that cancels must not decide the order of the others.
    let map = op.map(ir);
    let simpler = map.with_results([xopt_affine::simplify(map.results()[0])]);
    let mut operands = op.map_operands(ir);
    let mut is_used = vec![false; operands.len()];
    simpler.results()[0].walk(&mut |part| {
        if let Some(position) = map.input_position(part) {
            is_used[position] = true;
        }
    });
    if let Some(used) = (map.dims()..operands.len()).find(|&it| is_used[it]) {
        for unused in (map.dims()..operands.len()).filter(|&it| !is_used[it]) {
            operands[unused] = operands[used];
        }
    }
    if simpler != map {
        op.set_map(ir, simpler).set_map_operands(ir, &operands);
    }
    simplify_maps(ir, op.into());
    if let Some(value) = op.map(ir).as_constant() {
        ir.focus(op);
        let constant = xopt_arith::index(ir, value);
        ir.replace_op(op, constant);
    }
}

/// Drops each bound of a loop that another one is always at least as tight as.
pub(super) fn prune_bounds(ir: &mut Ir, of: For) {
    let old = [of.lower_bound(ir), of.upper_bound(ir)];
    let new = [pruned(ir, of, &old[0], Side::Lower), pruned(ir, of, &old[1], Side::Upper)];
    if new != old {
        of.set_lower_bound(ir, &new[0]).set_upper_bound(ir, &new[1]);
        simplify_maps(ir, of.into());
    }
}

fn pruned(ir: &Ir, of: For, bound: &ValueMap, side: Side) -> ValueMap {
    let mut kept = bound.map.results().to_vec();
    if (2..=MAX_RESULTS).contains(&kept.len()) {
        let facts = Facts::at(ir, of, bound.clone());
        for index in (0..kept.len()).rev() {
            let expr = kept.remove(index);
            let is_as_tight = |&other: &AffineExpr| match side {
                Side::Lower => facts.is_ordered(expr, other),
                Side::Upper => facts.is_ordered(other, expr),
            };
            if !kept.iter().any(is_as_tight) {
                kept.insert(index, expr);
            }
        }
    }
    ValueMap::new(bound.map.with_results(kept), &bound.operands)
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
        let taken = ir.entry_block(ir.region(choice, if needed.is_empty() { 0 } else { 1 }));
        for op in Vec::from_iter(taken.into_iter().flat_map(|block| ir.ops(block))) {
            if ir.has_trait(op, Trait::ConstantLike) && ir.is_dead(op) {
                ir.erase_op(op);
            }
        }
        let results = taken.map(|block| ir.inline_body(block, Point::before(choice), &[]));
        ir.replace_op(choice, results.unwrap_or_default());
    } else if needed.len() < condition.constraints().len() {
        let (exprs, equalities): (Vec<_>, Vec<_>) = needed.into_iter().unzip();
        let exprs = condition.expressions().with_results(exprs);
        choice.set_condition(ir, IntegerSet::new(exprs, &equalities));
        simplify_maps(ir, choice.into());
    }
}
