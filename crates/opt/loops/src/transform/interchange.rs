//! Loop interchange. New bounds come from eliminating the outer induction variable: `0 <= i < n` around
//! `0 <= j <= i` becomes `0 <= j < n` around `j <= i < n`. It is legal if no dependence that the outer
//! loop carries runs backward in the inner one.

use super::edit::{guard, move_body};
use super::prelude::*;
use super::simplify::prune_bounds;
use super::tile::check_permutable;
use super::walk::{only_child, perfect_nests, top_of_nest};
use crate::address;
use crate::analysis::{IvRange, bound_over, mentions, split_off};

/// A loop that is known to be this short may run even if the loop in it is empty.
const MAX_IDLE_ITERATIONS: i64 = 64;

/// Reorders each perfect affine nest so that its innermost loop walks through memory most closely.
#[pass(name = "affine-loop-interchange", on = dyn Function)]
fn interchange_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Instead, the loops in their new order, as in 1,0, for each nest that has so many.
    permutation: Vec<usize>,
) -> Result {
    let count = permutation.len();
    let is_valid = (0..count).all(|index| permutation.contains(&index));
    ensure!(
        ir,
        function,
        is_valid,
        "needs a permutation that lists each of 0 to {} once",
        count - 1
    );
    for band in perfect_nests(ir, function).into_iter().filter(|band| band.len() >= count.max(2)) {
        let order = if count == 0 { best_order(ir, &band) } else { permutation.clone() };
        let rank = |of: For| order.iter().position(|&index| band[index] == of);
        let mut now = band[..order.len()].to_vec();
        while let Some(at) = (1..now.len()).find(|&at| rank(now[at - 1]) > rank(now[at])) {
            let outer = now[at - 1];
            let swap = |ir: &mut Ir| {
                require!(only_child(ir, outer) == Some(now[at]), "it is no longer a perfect nest");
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

/// The same order, but with the loop last that makes the fewest accesses jump.
fn best_order(ir: &Ir, band: &[For]) -> Vec<usize> {
    let mut inputs = MapInputs::new(band[0]);
    let addresses = ir.walk(band[0]).skip_isolated().filter_map(|op| address(ir, op));
    let subscripts = Vec::from_iter(addresses.map(|(_, it)| inputs.import(ir, &it)));
    let jumps = |&index: &usize| {
        let iv = inputs.dim(band[index].induction_var(ir));
        subscripts.iter().filter(|all| all.iter().rev().skip(1).any(|&it| mentions(it, iv))).count()
    };
    let best = (0..band.len()).rev().min_by_key(jumps);
    (0..band.len()).filter(|&index| Some(index) != best).chain(best).collect()
}

/// Swaps `outer` with the loop that is all of its body, and returns that loop.
///
/// If `outer` may be empty and the other may be long, the two are put under an `affine.if`.
pub fn interchange(ir: &mut Ir, outer: For) -> Attempt<For> {
    let inner = only_child(ir, outer).ok_or("its body is not a single loop")?;
    check_permutable(ir, &[outer, inner])?;
    let mut inputs = MapInputs::new(outer);
    let rows = inputs.bounds(ir, outer)?;
    let columns = inputs.bounds(ir, inner)?;
    let [row, column] = [outer, inner].map(|it| inputs.dim(it.induction_var(ir)));
    columns.check_total()?;
    let [new_columns, new_rows] = swapped_bounds(row, &rows, column, &columns)?;

    let mut is_short = false;
    if columns.all().any(|it| mentions(it, row)) {
        let is_guarded = !inputs.runs_at_least(ir, &rows, 1);
        inputs.rule_out_overflow(ir, |mut facts| {
            facts.assume_fit(rows.all());
            let guard_fits = !is_guarded || rows.slacks().all(|it| facts.fits(it));
            rows.slacks().for_each(|it| facts.assume_ordered(0.into(), it));
            facts.assume_fit(columns.all().filter(|&it| !mentions(it, row)));
            let columns_fit = new_columns.all().all(|it| facts.fits(it));
            new_columns.assume_within(&mut facts, column);
            guard_fits && columns_fit && new_rows.all().all(|it| facts.fits(it))
        })?;
    } else {
        let facts = inputs.facts(ir);
        let max_slack = MAX_IDLE_ITERATIONS * columns.step - 1;
        is_short = columns.slacks().any(|it| facts.is_ordered(it, max_slack.into()));
    }
    let conditions = if is_short { Vec::new() } else { inputs.conditions_to_run(ir, rows)? };

    ir.move_op(inner, Point::before(outer));
    move_body(ir, inner, Point::Start(outer.body(ir)));
    ir.move_op(outer, Point::Start(inner.body(ir)));
    inputs.set_bounds(ir, inner, &new_columns.lower, &new_columns.upper);
    inputs.set_bounds(ir, outer, &new_rows.lower, &new_rows.upper);
    prune_bounds(ir, outer);
    // The guard goes as far out as it can, so that the nest stays perfect.
    let conditions = inputs.map(&conditions);
    let top = top_of_nest(ir, inner.into(), &conditions.operands);
    guard(ir, For::from_op_unchecked(top), &conditions);
    Ok(inner)
}

/// Bounds on `column` that cover those of every row, and bounds on the rows of one column.
fn swapped_bounds(
    row: AffineExpr,
    rows: &Bounds,
    column: AffineExpr,
    columns: &Bounds,
) -> Attempt<[Bounds; 2]> {
    let mut new_rows = rows.clone();
    let above = columns.lower.iter().map(|&lower| (column - lower, Side::Lower));
    let below = columns.upper.iter().map(|&upper| (upper - column - 1, Side::Upper));
    for (slack, side) in above.chain(below) {
        let (factor, rest) = split_off(slack, row).ok_or("an inner bound is not linear")?;
        let is_aligned = factor == 0 || side == Side::Upper || columns.step == 1;
        require!(is_aligned, "a loop with a step starts from an outer induction variable");
        if factor > 0 {
            require!(
                rows.step == 1,
                "a loop with a step would start from an outer induction variable"
            );
            new_rows.lower.push((-rest).ceil_div(factor));
        } else if factor < 0 {
            new_rows.upper.push(rest.floor_div(-factor) + 1);
        }
    }
    let ranges =
        Vec::from_iter(rows.pairs().map(|(min, end)| [IvRange { iv: row, min, max: end - 1 }]));
    let widened = |exprs: &[AffineExpr], side| {
        let each = |&expr| ranges.iter().filter_map(move |range| bound_over(expr, range, side));
        exprs.iter().flat_map(each).collect()
    };
    let lower = widened(&columns.lower, Side::Lower);
    Ok([Bounds { lower, upper: widened(&columns.upper, Side::Upper), ..*columns }, new_rows])
}
