//! `--affine-loop-interchange`

use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{body_ops, guard, set_bounds};
use super::overflow::{conditions_to_run, rule_out_overflow, runs};
use super::terms::{Terms, extreme, is_total, mentions, split_off};
use super::tile::check_permutable;
use super::walk::{attempt, only_child, perfect_nests, top_of_nest};
use crate::analysis::{Facts, address};
use crate::declined::{Declined, Result, require};

/// A loop that is known to be this short may run even if the loop in it is empty.
const SHORT: i64 = 64;

/// Reorders each perfect affine nest so that its innermost loop walks through memory most closely.
#[pass(name = "affine-loop-interchange", on = dyn Function)]
fn interchange_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Instead, the loops in their new order, as in 1,0, for each nest that has so many.
    permutation: Vec<usize>,
) -> xopt_ir::Result {
    let is_permutation = (0..permutation.len()).all(|index| permutation.contains(&index));
    ensure!(
        ir,
        function,
        is_permutation,
        "needs a permutation that lists each of 0 to {} once",
        permutation.len() - 1
    );
    for band in perfect_nests(ir, function)
        .into_iter()
        .filter(|band| band.len() >= permutation.len().max(2))
    {
        let order =
            if permutation.is_empty() { best_order(ir, &band) } else { permutation.clone() };
        let mut now: Vec<usize> = (0..order.len()).collect();
        let rank = |index: usize| order.iter().position(|&it| it == index);
        while let Some(at) = (1..now.len()).find(|&at| rank(now[at - 1]) > rank(now[at])) {
            let outer = band[now[at - 1]];
            let swap = |ir: &mut Ir| {
                require!(
                    only_child(ir, outer) == Some(band[now[at]]),
                    "it is no longer a perfect nest"
                );
                interchange(ir, outer)
            };
            if attempt(ir, cx, outer, "interchanged", swap).is_none() {
                break;
            }
            now.swap(at - 1, at);
        }
    }
    Ok(())
}

/// The same order, but with the loop last whose counter makes the fewest accesses jump.
fn best_order(ir: &Ir, band: &[For]) -> Vec<usize> {
    let mut terms = Terms::new(band[0]);
    let addresses = ir.walk(band[0]).skip_isolated().filter_map(|op| address(ir, op));
    let subscripts: Vec<Vec<AffineExpr>> = addresses.map(|(_, it)| terms.import(ir, &it)).collect();
    let jumps = |&index: &usize| {
        let counter = terms.dim(band[index].induction_var(ir));
        let rows = subscripts.iter().filter_map(|it| it.split_last());
        rows.filter(|(_, row)| row.iter().any(|&it| mentions(it, counter))).count()
    };
    let best = (0..band.len()).rev().min_by_key(jumps);
    (0..band.len()).filter(|&index| Some(index) != best).chain(best).collect()
}

/// Swaps `outer` with the loop that is all of its body, and returns that loop.
///
/// If `outer` may be empty and the other may be long, the two are put under an `affine.if`.
pub fn interchange(ir: &mut Ir, outer: For) -> Result<For> {
    let inner =
        only_child(ir, outer).ok_or_else(|| Declined::new("its body is not a single loop"))?;
    check_permutable(ir, &[outer, inner])?;
    let mut terms = Terms::new(outer);
    let (mut rows, columns) = (terms.bounds(ir, outer)?, terms.bounds(ir, inner)?);
    let (row, column) = (terms.dim(outer.induction_var(ir)), terms.dim(inner.induction_var(ir)));
    require!(columns.all().all(is_total), "a bound divides by a symbol");

    // The columns cover those of every row, and each column keeps just its own rows.
    let given = rows.clone();
    let firsts = &given.lower;
    let lasts = Vec::from_iter(given.upper.iter().map(|&it| it - 1));
    let mut widened = [Vec::new(), Vec::new()];
    for (exprs, is_upper) in [(&columns.lower, false), (&columns.upper, true)] {
        for &expr in exprs {
            let slack = if is_upper { expr - column - 1 } else { column - expr };
            let (factor, rest) = split_off(slack, row).ok_or_else(|| {
                Declined::new("an inner bound is not linear in the outer counter")
            })?;
            require!(
                factor == 0 || is_upper || columns.step == 1,
                "a loop with a step starts from an outer counter"
            );
            require!(
                factor <= 0 || rows.step == 1,
                "a loop with a step would start from an outer counter"
            );
            match factor.signum() {
                1 => rows.lower.push((-rest).ceil_div(factor)),
                -1 => rows.upper.push(rest.floor_div(-factor) + 1),
                _ => {}
            }
            let ends = firsts
                .iter()
                .flat_map(|&first| lasts.iter().map(move |&last| [(row, [first, last])]));
            widened[usize::from(is_upper)]
                .extend(ends.filter_map(|sweep| extreme(expr, &sweep, is_upper)));
        }
    }
    let is_rectangular = !columns.all().any(|it| mentions(it, row));
    let is_short = is_rectangular && {
        let facts = Facts::at(ir, outer, terms.inputs());
        columns.slacks().any(|it| facts.is_ordered(it, (SHORT * columns.step - 1).into()))
    };
    if !is_rectangular {
        let is_guarded = !runs(ir, outer.into(), &terms, &given);
        rule_out_overflow(ir, outer.into(), &terms, |mut facts| {
            given.all().for_each(|it| facts.assume_fits(it));
            let guard_fits = !is_guarded || given.slacks().all(|it| facts.fits(it));
            given.slacks().for_each(|it| facts.assume_ordered(0.into(), it));
            columns.all().filter(|&it| !mentions(it, row)).for_each(|it| facts.assume_fits(it));
            let columns_fit = widened.iter().flatten().all(|&it| facts.fits(it));
            widened[0].iter().for_each(|&lower| facts.assume_ordered(lower, column));
            widened[1].iter().for_each(|&upper| facts.assume_ordered(column + 1, upper));
            guard_fits && columns_fit && rows.all().all(|it| facts.fits(it))
        })?;
    }
    let conditions = if is_short { Vec::new() } else { conditions_to_run(ir, outer, &mut terms)? };

    ir.move_op(inner, Point::before(outer));
    if let ops @ [first, ..] = &body_ops(ir, inner)[..] {
        ir.splice_ops(*first, ops[ops.len() - 1], Point::Start(outer.body(ir)));
    }
    ir.move_op(outer, Point::Start(inner.body(ir)));
    set_bounds(ir, inner, &terms, &widened[0], &widened[1]);
    set_bounds(ir, outer, &terms, &rows.lower, &rows.upper);
    super::simplify::prune_bounds(ir, outer);

    // The guard goes as far out as it can, so that the nest stays perfect.
    let conditions = terms.map(&conditions);
    let top = top_of_nest(ir, inner.into(), &conditions.operands);
    guard(ir, For::from_op_unchecked(top), &conditions);
    Ok(inner)
}
