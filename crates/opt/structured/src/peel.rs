//! Loop peeling. A loop from 0 to 17 in steps of 4 becomes one to 16, in which `min(4, 17 - i)` is 4,
//! and one from there to 17, in which it is `17 - i`.
//!
//! Invariant: the split lies between the bounds, or is the lower one if the loop is empty. The
//! distance between the bounds is taken as unsigned, so nothing overflows.

use xopt_affine::{Max, Min};
use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_scf::For;

use crate::extremes::decide;
use crate::linear::{Atoms, Sum};
use crate::{is_ordinary, is_small};

/// Splits the last, partial step off each scf.for.
#[pass(name = "scf-for-loop-peeling", title = "SCFForLoopPeeling", per_scope)]
fn peel_loops(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Instead, split off the first iteration.
    peel_front: bool,
    /// Leave the loops in a partial step as they are.
    #[default(true)]
    skip_partial: bool,
) -> Result {
    let mut loops = Vec::from_iter(ir.walk(root).skip_isolated().of_kind::<For>());
    if peel_front || !skip_partial {
        loops.reverse();
    }
    for it in loops {
        if !is_ordinary(ir, it) || !is_small(ir, it) {
            continue;
        }
        ir.focus(it);
        if peel_front && it.trip_count(ir).is_none_or(|count| count > 1) {
            peel_first(ir, it);
            cx.count("peeled", 1);
        } else if !peel_front && has_partial_step(ir, it) {
            peel_partial(ir, it);
            cx.count("peeled", 1);
        }
    }
    Rewrite::new(&[]).run(ir, root).map(drop)
}

fn has_partial_step(ir: &Ir, of: For) -> bool {
    let Some(step) = ir.const_int(of.step(ir)) else { return true };
    if step.is_one() || step.is_zero() || step.is_negative() || of.trip_count(ir) == Some(0) {
        return false;
    }
    let mut atoms = Atoms::default();
    let span =
        atoms.of_value(ir, of.upper_bound(ir)).minus(&atoms.of_value(ir, of.lower_bound(ir)));
    let (Some(span), Some(step)) = (span, step.to_i64()) else { return true };
    span.constant % step != 0 || span.terms().iter().any(|it| it.1 % step != 0)
}

/// Ends a loop at `split`, and returns the copy that goes on from there.
fn split_at(ir: &mut Ir, of: For, split: Value) -> For {
    let rest = ir.at(Point::after(of), |ir| ir.clone_op(of, &mut Mapping::new()));
    let results = of.results(ir);
    for (index, &result) in results.iter().enumerate() {
        ir.replace_all_uses(result, ir.result(rest, index));
    }
    of.set_upper_bound(ir, split);
    For::from_op_unchecked(rest).set_lower_bound(ir, split).set_inits(ir, &results)
}

/// Builds the upper bound, raised to the lower one, and the distance between the two.
fn end_and_span(ir: &mut Ir, of: For) -> [Value; 2] {
    let [lower, upper] = [of.lower_bound(ir), of.upper_bound(ir)];
    let sign = of.sign(ir);
    let b = Builder::new(ir);
    let end = b.max(upper, lower, sign);
    [end, b.sub(end, lower)]
}

fn peel_first(ir: &mut Ir, of: For) {
    let [end, span] = end_and_span(ir, of);
    let [lower, step] = [of.lower_bound(ir), of.step(ir)];
    let b = Builder::new(ir);
    let split = b.select(b.cmp(IntPredicate::Ult, step, span), b.add(lower, step), end);
    split_at(ir, of, split);
}

fn peel_partial(ir: &mut Ir, of: For) {
    let [end, span] = end_and_span(ir, of);
    let [upper, step] = [of.upper_bound(ir), of.step(ir)];
    let may_be_zero = ir.constant(step).is_none();
    let b = Builder::new(ir);
    // A loop that is empty may have a step of 0.
    let divisor = if may_be_zero { b.max(step, 1, Sign::Unsigned) } else { step };
    let split = b.sub(end, b.rem(span, divisor, Sign::Unsigned));
    let rest = split_at(ir, of, split);
    if of.is_unsigned(ir) {
        return;
    }
    // A whole step is left in each iteration of the first loop, and less in the second.
    for (part, sign) in [(of, 1), (rest, -1)] {
        let mut atoms = Atoms::default();
        let [iv, upper, step] =
            [part.induction_var(ir), upper, step].map(|it| atoms.of_value(ir, it));
        let slack = || -> Option<Sum> { upper.minus(&iv)?.minus(&step)?.times(sign) };
        let Some(fact) = slack() else { continue };
        let extremes =
            ir.walk(part).skip_isolated().filter(|&op| ir.is::<Min>(op) || ir.is::<Max>(op));
        for op in Vec::from_iter(extremes) {
            decide(ir, op, &mut atoms, &fact);
        }
    }
}
