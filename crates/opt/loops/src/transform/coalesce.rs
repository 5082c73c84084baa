//! `--affine-loop-coalescing`

use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::MemoryUse;
use xopt_pass::prelude::*;

use super::edit::{absorb, evaluate, move_turn};
use super::overflow::{as_one, rule_out_overflow};
use super::terms::{Bounds, MODEST, Terms, is_total};
use super::walk::{attempt, perfect_nest, perfect_nests};
use crate::declined::{Result, require};

const MAX_LOOPS: usize = 8;

/// Makes one loop of perfectly nested affine loops whose bounds do not depend on each other.
#[pass(name = "affine-loop-coalescing", title = "LoopCoalescing", on = dyn Function)]
fn coalesce_loops(function: Op, ir: &mut Ir, cx: &mut PassCx) -> xopt_ir::Result {
    for band in perfect_nests(ir, function).into_iter().rev() {
        let mut end = band.len();
        while end > 1 {
            let is_box = |first: usize| {
                band[first + 1..end].iter().all(|&it| is_fixed_in(ir, it, band[first]))
            };
            let first = (end.saturating_sub(MAX_LOOPS)..end - 1)
                .find(|&first| is_box(first))
                .unwrap_or(end - 2);
            let done = attempt(ir, cx, band[first], "coalesced", |ir| {
                coalesce(ir, band[first], end - first)
            });
            end = if done.is_some() { first } else { end - 1 };
        }
    }
    Ok(())
}

fn is_fixed_in(ir: &Ir, inner: For, outer: For) -> bool {
    let mut operands =
        inner.lower_bound_operands(ir).into_iter().chain(inner.upper_bound_operands(ir));
    operands.all(|it| !ir.is_defined_inside(it, outer))
}

/// Replaces the `depth` outer loops of the perfect nest at `outer` by one, which it returns. The
/// order of the turns stays the same.
pub fn coalesce(ir: &mut Ir, outer: For, depth: usize) -> Result<For> {
    let nested = perfect_nest(ir, outer);
    require!(
        (2..=nested.len().min(MAX_LOOPS)).contains(&depth),
        "it is not a perfect nest of {depth} loops"
    );
    let band = &nested[..depth];
    let mut terms = Terms::new(outer);
    let all_bounds = check(ir, band, &mut terms)?;
    // With long steps, a loop of few iterations can span more than an index holds.
    rule_out_overflow(ir, outer.into(), &terms, |facts| {
        let strided = all_bounds.iter().filter(|bounds| bounds.step > 1);
        strided.flat_map(Bounds::slacks).all(|it| facts.is_ordered(it, (i64::MAX - 1).into()))
    })?;

    let mut axes = Vec::new();
    for (&it, Bounds { lower, upper, step }) in band.iter().zip(all_bounds) {
        let start = as_one(ir, outer.into(), &mut terms, &lower, false);
        let turns = it.trip_count(ir).map(|turns| (turns as i64).into()).unwrap_or_else(|| {
            let end = as_one(ir, outer.into(), &mut terms, &upper, true);
            (as_one(ir, outer.into(), &mut terms, &[start, end], false) - start).ceil_div(step)
        });
        axes.push((start, turns, step));
    }
    let total = axes.iter().fold(AffineExpr::from(1), |product, axis| product * axis.1);
    let mut counters = Values::new();
    ir.focus(outer);
    let flat =
        For::build(ir, 0, terms.map(&[total]), 1, &outer.inits(ir), |ir, counter, carried| {
            let mut rest = terms.dim(counter);
            for (index, &(start, turns, step)) in axes.iter().enumerate().rev() {
                let turn = if index == 0 { rest } else { rest % turns };
                counters.insert(0, evaluate(ir, &terms, start + turn * step));
                rest = rest.floor_div(turns);
            }
            band.iter()
                .zip(&counters)
                .for_each(|(it, &new)| ir.replace_all_uses(it.induction_var(ir), new));
            move_turn(ir, band[depth - 1], counters[depth - 1], carried)
        });
    ir.replace_op(outer, flat.results(ir));
    counters.into_iter().filter(|&it| !terms.has(it)).for_each(|it| absorb(ir, it));
    Ok(flat)
}

fn check(ir: &Ir, band: &[For], terms: &mut Terms) -> Result<Vec<Bounds>> {
    for pair in band.windows(2) {
        let (outer, inner) = (pair[0], pair[1]);
        require!(
            is_fixed_in(ir, inner, band[0]),
            "the bounds of an inner loop depend on an outer counter"
        );
        let passes_through = inner.inits(ir)[..] == *outer.iter_args(ir)
            && outer.yielded(ir) == inner.results(ir)
            && outer.iter_args(ir).iter().all(|&it| ir.has_one_use(it));
        require!(passes_through, "its loops do not carry the same values");
    }
    let all: Vec<Bounds> = band.iter().map(|&it| terms.bounds(ir, it)).collect::<Result<_>>()?;
    let mut known_turns = 1u64;
    for (&it, bounds) in band.iter().zip(&all) {
        require!(bounds.all().all(is_total), "a bound divides by a symbol");
        let is_symbolic = bounds.all().all(AffineExpr::is_symbolic);
        require!(
            is_symbolic || it.trip_count(ir).is_some() && bounds.lower.len() == 1,
            "a trip count is not a symbol"
        );
        known_turns = known_turns.saturating_mul(it.trip_count(ir).unwrap_or(1));
        require!((1..=MODEST as u64).contains(&known_turns), "it has no turns, or too many");
    }
    // Only a nest that is left early can have more turns than an index holds.
    let is_counted = band.iter().all(|it| it.trip_count(ir).is_some());
    require!(
        is_counted || !MemoryUse::of(ir, band[0]).is_opaque(),
        "it may be left early, so its turns may be too many to count"
    );
    Ok(all)
}
