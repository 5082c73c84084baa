//! `--affine-loop-unroll`

use xopt_affine::{For, simplify};
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{ResultUses, append_copy, check_copyable, copy_turn, set_bounds, version};
use super::overflow::{from_one_start, rule_out_overflow};
use super::terms::{Bounds, Terms};
use super::walk::{attempt, is_innermost, loops_in};
use crate::declined::{Declined, Result, require};

/// Unrolls the innermost affine loops.
#[pass(name = "affine-loop-unroll", title = "AffineLoopUnroll", on = dyn Function)]
#[expect(clippy::too_many_arguments, reason = "they are the options")]
fn unroll_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// How many turns become one, or -1 for all.
    #[default(4)]
    unroll_factor: i64,
    /// Unroll fully a loop that has fewer turns than the factor.
    unroll_up_to_factor: bool,
    /// With a factor of -1, unroll any loop, innermost or not, of at most this many turns.
    unroll_full_threshold: usize,
    /// How many times to unroll the loops that are then innermost.
    #[default(1)]
    unroll_num_reps: usize,
    /// Unroll fully the loop for the turns left over, if their number is constant.
    cleanup_unroll: bool,
) -> xopt_ir::Result {
    let factor = usize::try_from(unroll_factor).ok();
    ensure!(
        ir,
        function,
        unroll_factor > 0 || unroll_factor == -1,
        "needs an unroll factor above 0, or -1"
    );
    let has_at_most =
        |ir: &Ir, it: For, most: usize| it.trip_count(ir).is_some_and(|turns| turns <= most as u64);
    if factor.is_none() && unroll_full_threshold > 0 {
        for it in loops_in(ir, function).into_iter().rev() {
            if has_at_most(ir, it, unroll_full_threshold) {
                attempt(ir, cx, it, "unrolled", |ir| unroll_fully(ir, it));
            }
        }
        return Ok(());
    }
    for _ in 0..unroll_num_reps {
        let revision = ir.revision();
        let mut loops = loops_in(ir, function);
        loops.retain(|&it| is_innermost(ir, it));
        for it in loops {
            attempt(ir, cx, it, "unrolled", |ir| match factor {
                Some(factor) if !(unroll_up_to_factor && has_at_most(ir, it, factor)) => {
                    for rest in unroll(ir, it, factor)?.into_iter().filter(|_| cleanup_unroll) {
                        _ = unroll_fully(ir, rest);
                    }
                    Ok(())
                }
                _ => unroll_fully(ir, it),
            });
        }
        if ir.revision() == revision {
            break;
        }
    }
    Ok(())
}

/// Replaces a loop, whose trip count is a constant, by a copy of its body for each turn.
pub fn unroll_fully(ir: &mut Ir, of: For) -> Result {
    let turns =
        of.trip_count(ir).ok_or_else(|| Declined::new("its trip count is not a constant"))?;
    let turns = usize::try_from(turns).unwrap_or(usize::MAX);
    let mut terms = Terms::new(of);
    check_copyable(ir, of, turns)?;
    let bounds = terms.bounds(ir, of)?;
    bounds.stride(turns)?;
    let start = match bounds.lower[..] {
        [only] => Some(only),
        _ => bounds
            .lower
            .iter()
            .map(|it| it.as_constant())
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().max().map(AffineExpr::from)),
    };
    let start = start.ok_or_else(|| Declined::new("it has several lower bounds"))?;
    ir.focus(of);
    let results = copy_turns(ir, of, &terms, start, turns, &of.inits(ir));
    ir.replace_op(of, results);
    Ok(())
}

/// Makes each turn of a loop do the work of `factor`. The loop is replaced, and the loops that are
/// returned do the turns left over.
pub fn unroll(ir: &mut Ir, of: For, factor: usize) -> Result<Vec<For>> {
    let (stride, rest) = split_off_remainder(ir, of, factor)?;
    let wide = build_wide(ir, of, stride, |ir, counter, carried| {
        let mut terms = Terms::new(of);
        let start = terms.dim(counter);
        copy_turns(ir, of, &terms, start, factor, carried)
    });
    replace_by_wide(ir, of, wide);
    Ok(rest)
}

fn copy_turns(
    ir: &mut Ir,
    of: For,
    terms: &Terms,
    start: AffineExpr,
    turns: usize,
    inits: &[Value],
) -> Values {
    let step = of.step(ir);
    (0..turns as i64).fold(inits.into(), |carried: Values, turn| {
        copy_turn(ir, of, terms, start + turn * step, &carried)
    })
}

/// Builds, before a loop, one like it with another step and body.
pub(super) fn build_wide(
    ir: &mut Ir,
    like: For,
    step: i64,
    body: impl FnOnce(&mut Ir, Value, &[Value]) -> Values,
) -> For {
    ir.focus(like);
    For::build(ir, like.lower_bound(ir), like.upper_bound(ir), step, &like.inits(ir), body)
}

/// Puts a loop with a longer step in the place of `old`, or just its body if it has one turn.
pub(super) fn replace_by_wide(ir: &mut Ir, old: For, wide: For) {
    ir.copy_discardable_attrs(old, wide);
    ir.replace_op(old, wide.results(ir));
    promote_single_turn(ir, wide);
}

/// Replaces a loop by its body, if that runs exactly once. Returns whether it did.
pub(super) fn promote_single_turn(ir: &mut Ir, of: For) -> bool {
    of.trip_count(ir) == Some(1) && unroll_fully(ir, of).is_ok()
}

/// Leaves a loop with a multiple of `factor` turns, and gives the others to new loops. Returns how
/// far its counter moves in `factor` turns, and those loops.
pub(super) fn split_off_remainder(ir: &mut Ir, of: For, factor: usize) -> Result<(i64, Vec<For>)> {
    require!(factor > 1, "the factor is {factor}");
    let mut terms = Terms::new(of);
    let bounds = terms.bounds(ir, of)?;
    let stride = bounds.stride(factor)?;
    let step = bounds.step;
    let turns = of.trip_count(ir);
    check_copyable(ir, of, factor + bounds.upper.len())?;
    if let Some(turns) = turns {
        require!(turns >= factor as u64, "it has only {turns} turns");
        if turns % factor as u64 == 0 {
            return Ok((stride, Vec::new()));
        }
    }
    let last_group_end = |lower: AffineExpr, upper: AffineExpr| {
        simplify(lower + (upper - lower).ceil_div(step).floor_div(factor as i64) * stride)
    };
    let Ok(Bounds { lower, upper, .. }) =
        from_one_start(ir, of.into(), &mut terms, bounds, &[&last_group_end])
    else {
        return Ok((stride, vec![split_each_group(ir, of, stride)?]));
    };
    let ends: Vec<AffineExpr> = upper.iter().map(|&it| last_group_end(lower[0], it)).collect();
    // There is a loop for what each upper bound may leave over. All but the first of those whose
    // groups end soonest are empty.
    let mut rest = Vec::new();
    for index in (0..upper.len()).rev().filter(|&index| ends[index] != simplify(upper[index])) {
        let copy = append_copy(ir, of);
        let starts = if turns.is_some() && upper.len() == 1 {
            vec![ends[index]]
        } else {
            vec![lower[0], ends[index]]
        };
        set_bounds(ir, copy, &terms, &starts, &[&ends[..index], &upper[index..]].concat());
        rest.insert(0, copy);
    }
    set_bounds(ir, of, &terms, &lower, &ends);
    rest.retain(|&it| !promote_single_turn(ir, it));
    Ok((stride, rest))
}

/// Puts a loop inside one over groups of its turns, where it does a whole group and a copy does a
/// partial one. Unlike a loop for the remainder, this computes nothing if the loop is empty.
fn split_each_group(ir: &mut Ir, of: For, stride: i64) -> Result<For> {
    let mut terms = Terms::new(of);
    let bounds = terms.bounds(ir, of)?;
    let mut partial = of;
    let Bounds { upper, step, .. } = bounds.clone();
    let slacks = |start| Vec::from_iter(upper.iter().map(|&end| end - start - (stride - step + 1)));
    let start = terms.dim(of.induction_var(ir));
    rule_out_overflow(ir, of.into(), &terms, |mut facts| {
        bounds.all().for_each(|bound| facts.assume_fits(bound));
        bounds.assume_within(&mut facts, start);
        facts.fits(start + stride) && slacks(start).into_iter().all(|it| facts.fits(it))
    })?;
    let users = ResultUses::of(ir, of);
    let groups = build_wide(ir, of, stride, |ir, counter, carried| {
        let start = terms.dim(counter);
        of.set_inits(ir, carried);
        ir.move_op(of, ir.cursor());
        let (choice, copy) = version(ir, of.into(), &terms.map(&slacks(start)));
        partial = For::from_op_unchecked(copy);
        set_bounds(ir, partial, &terms, &[start], &upper);
        set_bounds(ir, of, &terms, &[start], &[start + stride]);
        choice.results(ir)
    });
    users.redirect(ir, &groups.results(ir));
    Ok(partial)
}
