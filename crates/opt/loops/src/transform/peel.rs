//! `--affine-loop-peel`

use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{append_copy, check_copyable, set_bounds};
use super::overflow::{as_one, from_one_start, runs};
use super::terms::{Bounds, Terms};
use super::unroll::promote_single_turn;
use super::walk::{attempt, is_innermost, loops_in};
use crate::declined::{Result, require};

/// Splits the first or last turns off each innermost affine loop.
#[pass(name = "affine-loop-peel", on = dyn Function)]
fn peel_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// How many turns to take from the start.
    #[default(1)]
    first: usize,
    /// How many to take from the end.
    last: usize,
) -> xopt_ir::Result {
    let mut loops = loops_in(ir, function);
    loops.retain(|&it| is_innermost(ir, it));
    for mut it in loops {
        if first > 0
            && let Some(rest) = attempt(ir, cx, it, "peeled", |ir| peel_first(ir, it, first))
        {
            it = rest;
        }
        if last > 0 {
            attempt(ir, cx, it, "peeled", |ir| peel_last(ir, it, last));
        }
    }
    Ok(())
}

/// Splits a loop in two after `turns` turns, and returns the second part. The first is replaced by
/// its body if it runs exactly once.
pub fn peel_first(ir: &mut Ir, of: For, turns: usize) -> Result<For> {
    let (mut terms, bounds, stride) = prepare(ir, of, turns)?;
    let is_long = runs(
        ir,
        of.into(),
        &terms,
        &Bounds {
            lower: bounds.lower.iter().map(|&it| it + (stride - bounds.step)).collect(),
            ..bounds.clone()
        },
    );
    let split = |lower: AffineExpr, _| lower + stride;
    let Bounds { lower, upper, .. } = from_one_start(ir, of.into(), &mut terms, bounds, &[&split])?;
    let rest = append_copy(ir, of);
    let split = lower[0] + stride;
    set_bounds(ir, rest, &terms, &[split], &upper);
    set_bounds(
        ir,
        of,
        &terms,
        &lower,
        &[&[split][..], if is_long { &[] } else { &upper[..] }].concat(),
    );
    promote_single_turn(ir, of);
    Ok(rest)
}

/// Takes the last `turns` turns off a loop, and puts them after it.
pub fn peel_last(ir: &mut Ir, of: For, turns: usize) -> Result {
    let (mut terms, bounds, stride) = prepare(ir, of, turns)?;
    require!(
        bounds.upper.len() == 1 || bounds.upper.iter().all(|it| it.is_symbolic()),
        "it has several upper bounds that are not symbols"
    );
    let step = bounds.step;
    let is_long = runs(
        ir,
        of.into(),
        &terms,
        &Bounds {
            upper: bounds.upper.iter().map(|&it| it - (stride - step)).collect(),
            ..bounds.clone()
        },
    );
    let split = |lower: AffineExpr, upper: AffineExpr| {
        lower + (upper - lower).ceil_div(step) * step - stride
    };
    let Bounds { lower, upper, .. } = from_one_start(ir, of.into(), &mut terms, bounds, &[&split])?;
    let end = as_one(ir, of.into(), &mut terms, &upper, true);
    let tail = append_copy(ir, of);
    let split = split(lower[0], end);
    set_bounds(
        ir,
        tail,
        &terms,
        &[&[split][..], if is_long { &[] } else { &lower[..] }].concat(),
        &[end],
    );
    set_bounds(ir, of, &terms, &lower, &[split]);
    promote_single_turn(ir, tail);
    Ok(())
}

fn prepare(ir: &Ir, of: For, turns: usize) -> Result<(Terms, Bounds, i64)> {
    require!(
        turns > 0 && of.trip_count(ir).is_none_or(|all| all > turns as u64),
        "one part would be empty"
    );
    check_copyable(ir, of, 2)?;
    let mut terms = Terms::new(of);
    let bounds = terms.bounds(ir, of)?;
    let stride = bounds.stride(turns)?;
    Ok((terms, bounds, stride))
}
