//! Loop coalescing: a loop over `i < m` around one over `j < n` becomes one over `k < m * n`, with
//! `i = k floordiv n` and `j = k mod n`. The iterations keep their order.

use xopt_pass::MemoryUse;

use super::edit::{fold_into_users, move_iteration};
use super::prelude::*;
use super::walk::{bound_operands, perfect_nest, perfect_nests};
use crate::analysis::MAX_CONSTANT;

const MAX_LOOPS: usize = 8;

/// Makes one loop of perfectly nested loops whose bounds do not depend on each other.
#[pass(name = "affine-loop-coalescing", title = "LoopCoalescing", on = dyn Function)]
fn coalesce_loops(function: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for band in perfect_nests(ir, function).into_iter().rev() {
        let mut end = band.len();
        while end > 1 {
            let mut starts = end.saturating_sub(MAX_LOOPS)..end - 1;
            let first = starts.find(|&it| is_rectangular(ir, &band[it..end])).unwrap_or(end - 2);
            let outer = band[first];
            let done = attempt(ir, cx, outer, "coalesced", |ir| coalesce(ir, outer, end - first));
            end = if done.is_some() { first } else { end - 1 };
        }
    }
    cx.count("coalesced", super::coalesce_scf::coalesce_counted(ir, function));
    Ok(())
}

fn is_rectangular(ir: &Ir, band: &[For]) -> bool {
    let mut operands = band[1..].iter().flat_map(|&it| bound_operands(ir, it));
    operands.all(|it| !ir.is_defined_inside(it, band[0]))
}

/// Replaces the `depth` outer loops of the perfect nest at `outer` by one, which it returns.
pub fn coalesce(ir: &mut Ir, outer: For, depth: usize) -> Attempt<For> {
    let nested = perfect_nest(ir, outer);
    let depths = 2..=nested.len().min(MAX_LOOPS);
    require!(depths.contains(&depth), "it is not a perfect nest of {depth} loops");
    let band = &nested[..depth];
    let mut inputs = MapInputs::new(outer);
    let all_bounds = check(ir, band, &mut inputs)?;
    // With long steps, a loop of few iterations can span more than an index holds.
    inputs.rule_out_overflow(ir, |facts| {
        let strided = all_bounds.iter().filter(|bounds| bounds.step > 1);
        strided.flat_map(Bounds::slacks).all(|it| facts.is_ordered(it, (i64::MAX - 1).into()))
    })?;

    let mut starts = Vec::new();
    let mut trip_counts = Vec::new();
    for (&it, Bounds { lower, upper, step }) in band.iter().zip(all_bounds) {
        let start = inputs.single_bound(ir, &lower, Side::Lower);
        starts.push(start);
        if let Some(trip_count) = it.trip_count(ir) {
            trip_counts.push(AffineExpr::from(trip_count as i64));
        } else {
            let end = inputs.single_bound(ir, &upper, Side::Upper);
            let end = inputs.single_bound(ir, &[start, end], Side::Lower);
            trip_counts.push((end - start).ceil_div(step));
        }
    }
    let total = trip_counts.iter().fold(AffineExpr::from(1), |product, &it| product * it);
    let mut ivs = Values::new();
    ir.focus(outer);
    let flat = For::build(ir, 0, inputs.map(&[total]), 1, &outer.inits(ir), |ir, iv, carried| {
        let mut rest = inputs.dim(iv);
        for (index, it) in band.iter().enumerate().rev() {
            let iteration = if index == 0 { rest } else { rest % trip_counts[index] };
            ivs.insert(0, inputs.evaluate(ir, starts[index] + iteration * it.step(ir)));
            ir.replace_all_uses(it.induction_var(ir), ivs[0]);
            rest = rest.floor_div(trip_counts[index]);
        }
        move_iteration(ir, band[depth - 1], ivs[depth - 1], carried)
    });
    ir.replace_op(outer, flat.results(ir));
    ivs.into_iter().filter(|&it| !inputs.has(it)).for_each(|it| fold_into_users(ir, it));
    Ok(flat)
}

fn check(ir: &Ir, band: &[For], inputs: &mut MapInputs) -> Attempt<Vec<Bounds>> {
    require!(is_rectangular(ir, band), "an inner bound depends on an outer induction variable");
    for (outer, inner) in band.iter().zip(&band[1..]) {
        let passes_through = inner.inits(ir)[..] == *outer.iter_args(ir)
            && outer.yielded(ir) == inner.results(ir)
            && outer.iter_args(ir).iter().all(|&it| ir.has_one_use(it));
        require!(passes_through, "its loops do not carry the same values");
    }
    let all: Vec<Bounds> = band.iter().map(|&it| inputs.bounds(ir, it)).collect::<Attempt<_>>()?;
    let mut known_count = 1u64;
    for (&it, bounds) in band.iter().zip(&all) {
        bounds.check_total()?;
        let is_constant = it.trip_count(ir).is_some() && bounds.lower.len() == 1;
        require!(
            is_constant || bounds.all().all(AffineExpr::is_symbolic),
            "a trip count is not a symbol"
        );
        known_count = known_count.saturating_mul(it.trip_count(ir).unwrap_or(1));
        require!(
            (1..=MAX_CONSTANT as u64).contains(&known_count),
            "it has no iterations, or too many"
        );
    }
    // Only a nest that is left early can have more iterations than an index holds.
    let is_counted = band.iter().all(|it| it.trip_count(ir).is_some());
    let is_countable = is_counted || !MemoryUse::of(ir, band[0]).is_opaque();
    require!(is_countable, "it may be left early, so its iterations may be too many to count");
    Ok(all)
}
