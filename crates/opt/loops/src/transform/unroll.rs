//! Loop unrolling. By 4, `i = 0 to n` becomes a loop to `n floordiv 4 * 4` in steps of 4, with four
//! copies of the body, and a remainder loop from there to `n`. The iterations keep their order.

use xopt_affine::{Apply, simplify};

use super::edit::{
    append_copy, body_ops, build_like, check_copyable, clone_ops, fold_into_users, move_here,
    version, wrap,
};
use super::prelude::*;
use super::walk::{innermost_loops, loops_in};
use crate::analysis::folded_bound;

/// Unrolls the innermost affine loops.
#[pass(name = "affine-loop-unroll", title = "AffineLoopUnroll", on = dyn Function)]
#[expect(clippy::too_many_arguments, reason = "they are the options")]
fn unroll_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// How many iterations become one, or -1 for all.
    #[default(4)]
    unroll_factor: i64,
    /// Unroll fully a loop that has fewer iterations than the factor.
    unroll_up_to_factor: bool,
    /// With a factor of -1, unroll any loop, innermost or not, of at most this many iterations.
    unroll_full_threshold: usize,
    /// How many times to unroll the loops that are then innermost.
    #[default(1)]
    unroll_num_reps: usize,
    /// Unroll the remainder loop fully, if its trip count is constant.
    cleanup_unroll: bool,
) -> Result {
    let is_full = unroll_factor == -1;
    ensure!(ir, function, unroll_factor > 0 || is_full, "needs an unroll factor above 0, or -1");
    let is_within = |ir: &Ir, of: For, max| of.trip_count(ir).is_some_and(|it| it <= max as u64);
    if is_full && unroll_full_threshold > 0 {
        for it in loops_in(ir, function).into_iter().rev() {
            if is_within(ir, it, unroll_full_threshold) {
                attempt(ir, cx, it, "unrolled", |ir| write_out(ir, it));
            }
        }
        return Ok(());
    }
    let factor = unroll_factor as usize;
    for _ in 0..unroll_num_reps {
        let revision = ir.revision();
        for it in innermost_loops(ir, function) {
            let leaves_no_loop = is_full
                || is_within(ir, it, 1) && factor == 1
                || is_within(ir, it, factor) && unroll_up_to_factor
                || is_within(ir, it, factor.saturating_mul(2) - 1) && cleanup_unroll;
            if leaves_no_loop {
                attempt(ir, cx, it, "unrolled", |ir| write_out(ir, it));
            } else if let Some(rest) = attempt(ir, cx, it, "unrolled", |ir| unroll(ir, it, factor))
                && cleanup_unroll
            {
                rest.into_iter().for_each(|remainder| _ = write_out(ir, remainder));
            }
        }
        if ir.revision() == revision {
            break;
        }
    }
    Ok(())
}

/// Replaces a loop, whose trip count is a constant, by a copy of its body for each iteration.
pub fn unroll_fully(ir: &mut Ir, of: For) -> Attempt {
    let (inputs, start, trip_count) = plan_copies(ir, of)?;
    ir.focus(of);
    let mut carried = of.inits(ir);
    for iteration in 0..trip_count {
        carried = clone_iteration(ir, of, &inputs, start + iteration * of.step(ir), &carried);
    }
    ir.replace_op(of, carried);
    Ok(())
}

/// As [`unroll_fully`], in mlir-opt's form: each induction variable is an `affine.apply` of the first.
fn write_out(ir: &mut Ir, of: For) -> Attempt {
    let (inputs, start, trip_count) = plan_copies(ir, of)?;
    let old = of.induction_var(ir);
    let bound = of.lower_bound(ir);
    ir.focus(of);
    let first = if !ir.is_used(old) || trip_count == 0 {
        None
    } else if bound.map.results().len() == 1 && bound.map.symbols() > 0 {
        Some(Apply::build(ir, bound.map, &bound.operands).result(ir))
    } else {
        Some(inputs.evaluate(ir, start))
    };
    let ops = body_ops(ir, of);
    let mut carried = of.inits(ir);
    for iteration in 0..trip_count {
        let mut mapping = Mapping::new();
        if let Some(first) = first {
            let later = AffineMap::new(1, 0, &[AffineExpr::dim(0) + iteration * of.step(ir)]);
            let iv =
                if iteration == 0 { first } else { Apply::build(ir, later, &[first]).result(ir) };
            mapping.map_value(old, iv);
        }
        mapping.map_values(of.iter_args(ir), &carried);
        clone_ops(ir, &ops, &mut mapping);
        carried = of.yielded(ir).into_iter().map(|it| mapping.value(it)).collect();
    }
    ir.replace_op(of, carried);
    Ok(())
}

/// The start and the trip count of a loop that can be unrolled fully.
fn plan_copies(ir: &Ir, of: For) -> Attempt<(MapInputs, AffineExpr, i64)> {
    let trip_count = of.trip_count(ir).ok_or("its trip count is not a constant")?;
    let trip_count = usize::try_from(trip_count).unwrap_or(usize::MAX);
    check_copyable(ir, of, trip_count)?;
    let mut inputs = MapInputs::new(of);
    let bounds = inputs.bounds(ir, of)?;
    bounds.stride(trip_count)?;
    let start = folded_bound(&bounds.lower, Side::Lower).ok_or("it has several lower bounds")?;
    Ok((inputs, start, trip_count as i64))
}

/// Makes each iteration of a loop do the work of `factor`. The loop is replaced, and the loops that are
/// returned do the remainder.
pub fn unroll(ir: &mut Ir, of: For, factor: usize) -> Attempt<Vec<For>> {
    require!(ir.walk(of).nth(2).is_some() || !of.inits(ir).is_empty(), "its body is empty");
    let (stride, remainder) = split_off_remainder(ir, of, factor)?;
    let unrolled = build_like(ir, of, stride, &of.inits(ir), |ir, iv, carried| {
        let mut inputs = MapInputs::new(of);
        let start = inputs.dim(iv);
        (0..factor as i64).fold(carried.into(), |carried: Values, iteration| {
            clone_iteration(ir, of, &inputs, start + iteration * of.step(ir), &carried)
        })
    });
    replace_by_unrolled(ir, of, unrolled);
    Ok(remainder)
}

/// Copies one iteration of a loop to the cursor, and returns what it yields.
fn clone_iteration(
    ir: &mut Ir,
    of: For,
    inputs: &MapInputs,
    iv: AffineExpr,
    carried: &[Value],
) -> Values {
    let iv = inputs.evaluate(ir, iv);
    let mut mapping = Mapping::from_iter([(of.induction_var(ir), iv)]);
    mapping.map_values(of.iter_args(ir), carried);
    clone_ops(ir, &body_ops(ir, of), &mut mapping);
    let yielded: Values = of.yielded(ir).into_iter().map(|it| mapping.value(it)).collect();
    if !yielded.contains(&iv) && !inputs.has(iv) {
        fold_into_users(ir, iv);
    }
    yielded
}

/// Puts a loop with a longer step in the place of `old`, or just its body if that runs once.
pub(super) fn replace_by_unrolled(ir: &mut Ir, old: For, new: For) {
    ir.copy_discardable_attrs(old, new);
    ir.replace_op(old, new.results(ir));
    promote_single_iteration(ir, new);
}

/// Replaces a loop by its body, if that runs exactly once. Returns whether it did.
pub(super) fn promote_single_iteration(ir: &mut Ir, of: For) -> bool {
    of.trip_count(ir) == Some(1) && write_out(ir, of).is_ok()
}

/// Leaves a loop with a multiple of `factor` iterations, and gives the others to new loops. Returns
/// the stride of `factor` iterations, and those loops.
pub(super) fn split_off_remainder(ir: &mut Ir, of: For, factor: usize) -> Attempt<(i64, Vec<For>)> {
    require!(factor > 1, "the factor is {factor}");
    let mut inputs = MapInputs::new(of);
    let bounds = inputs.bounds(ir, of)?;
    let stride = bounds.stride(factor)?;
    let trip_count = of.trip_count(ir);
    check_copyable(ir, of, factor + bounds.upper.len())?;
    if let Some(count) = trip_count {
        require!(count >= factor as u64, "it has only {count} iterations");
        if count % factor as u64 == 0 {
            return Ok((stride, Vec::new()));
        }
    }
    let last_group_end = |lower: AffineExpr, upper: AffineExpr| {
        simplify(lower + (upper - lower).ceil_div(bounds.step).floor_div(factor as i64) * stride)
    };
    let Ok(safe) = inputs.with_one_start(ir, bounds.clone(), &[&last_group_end]) else {
        return Ok((stride, vec![split_each_group(ir, of, inputs, &bounds, stride)?]));
    };
    let Bounds { lower, upper, .. } = safe;
    let ends = Vec::from_iter(upper.iter().map(|&it| last_group_end(lower[0], it)));
    // There is a loop for what each upper bound may leave over. All but the first of those whose
    // groups end soonest are empty.
    let mut rest = Vec::new();
    for index in (0..upper.len()).rev().filter(|&index| ends[index] != simplify(upper[index])) {
        let is_known = trip_count.is_some() && upper.len() == 1;
        let starts = if is_known { vec![ends[index]] } else { vec![lower[0], ends[index]] };
        let copy = append_copy(ir, of);
        inputs.set_bounds(ir, copy, &starts, &[&ends[..index], &upper[index..]].concat());
        rest.insert(0, copy);
    }
    inputs.set_bounds(ir, of, &lower, &ends);
    rest.retain(|&it| !promote_single_iteration(ir, it));
    Ok((stride, rest))
}

/// Puts a loop inside one over groups of its iterations, where it does a whole group and a copy does a
/// partial one. Unlike a remainder loop, this computes nothing if the loop is empty.
fn split_each_group(
    ir: &mut Ir,
    of: For,
    mut inputs: MapInputs,
    bounds: &Bounds,
    stride: i64,
) -> Attempt<For> {
    let span = stride - bounds.step + 1;
    let slacks = |start| Vec::from_iter(bounds.upper.iter().map(|&end| end - start - span));
    let start = inputs.dim(of.induction_var(ir));
    inputs.rule_out_overflow(ir, |mut facts| {
        facts.assume_fit(bounds.all());
        bounds.assume_within(&mut facts, start);
        facts.fits(start + stride) && slacks(start).into_iter().all(|it| facts.fits(it))
    })?;
    let mut partial = of;
    let group = |ir: &mut Ir, iv, carried: &[Value]| {
        let start = inputs.dim(iv);
        of.set_inits(ir, carried);
        move_here(ir, of);
        let (choice, copy) = version(ir, of.into(), &inputs.map(&slacks(start)));
        partial = For::from_op_unchecked(copy);
        inputs.set_bounds(ir, partial, &[start], &bounds.upper);
        inputs.set_bounds(ir, of, &[start], &[start + stride]);
        ir.results(choice).collect()
    };
    wrap(ir, of, |ir| build_like(ir, of, stride, &of.inits(ir), group).results(ir));
    Ok(partial)
}
