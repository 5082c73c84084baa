//! Keeps new bounds from overflowing for a loop that does not run.
//!
//! A loop from 5 to the least `index` is fine, but the difference of its bounds is not.

use xopt_affine::{For, Max, Min};
use xopt_ir::prelude::*;

use super::terms::{Bounds, Terms, is_total};
use super::walk::top_of_nest;
use crate::analysis::{Facts, is_linear};
use crate::declined::{Result, require};

/// The counters of loops that do run are taken to be no further from 0 than this.
const COUNTER_REACH: i64 = 1 << 60;

/// A new bound, made of a lower and an upper one.
pub(super) type Derive<'a> = &'a dyn Fn(AffineExpr, AffineExpr) -> AffineExpr;

/// The bounds of a loop, in a form in which nothing that `derived` makes of them overflows when
/// the loop is empty. It may build ops before the loop, unless it declines.
pub(super) fn roomy_bounds(
    ir: &mut Ir,
    of: Op,
    terms: &mut Terms,
    mut bounds: Bounds,
    derived: &[Derive],
) -> Result<Bounds> {
    if has_room(ir, of, terms, &bounds, derived) {
        return Ok(bounds);
    }
    let failure = "new bounds could overflow where it is empty";
    require!(bounds.upper.iter().all(|it| it.is_symbolic()), "{failure}");
    // Raising the upper bound as far as the lower one leaves an empty loop empty.
    let floor = match bounds.lower[..] {
        [lower]
            if lower.is_symbolic() && fit(&sized_facts(ir, of, terms), derived, lower, lower) =>
        {
            Some(lower)
        }
        _ => {
            let facts = sized_facts(ir, of, terms);
            let ranges: Vec<_> = bounds.lower.iter().map(|&it| facts.range(0.into(), it)).collect();
            let moderate = |end: &Option<xopt_presburger::Integer>| {
                end.as_ref()?.to_i64().filter(|it| it.unsigned_abs() <= 2 * COUNTER_REACH as u64)
            };
            let least = ranges.iter().map(|it| moderate(&it.max).and(moderate(&it.min)));
            least
                .collect::<Option<Vec<i64>>>()
                .and_then(|all| all.into_iter().max())
                .map(AffineExpr::from)
        }
    };
    let Some(floor) = floor else { return Err(crate::Declined::new(failure)) };
    let upper = as_one(ir, of, terms, &bounds.upper, true);
    bounds.upper = vec![as_one(ir, of, terms, &[floor, upper], false)];
    Ok(bounds)
}

/// Whether nothing that `derived` makes of the bounds overflows when the loop is empty.
pub(super) fn has_room(
    ir: &Ir,
    of: Op,
    terms: &Terms,
    bounds: &Bounds,
    derived: &[Derive],
) -> bool {
    let mut facts = sized_facts(ir, of, terms);
    for bound in bounds.all() {
        facts.assume_ordered(i64::MIN.into(), bound);
        facts.assume_ordered(bound, i64::MAX.into());
    }
    // Of several bounds, one that is never reached may be extreme even if the loop runs.
    if let ([lower], [upper]) = (&bounds.lower[..], &bounds.upper[..]) {
        facts.assume_ordered(*upper, *lower);
    }
    bounds
        .lower
        .iter()
        .all(|&lower| bounds.upper.iter().all(|&upper| fit(&facts, derived, lower, upper)))
}

/// One expression for the least of `exprs`, or else the greatest. If there are several, they must
/// be symbolic, and it is a symbol that is built before the perfect nest around `user`.
pub(super) fn as_one(
    ir: &mut Ir,
    user: Op,
    terms: &mut Terms,
    exprs: &[AffineExpr],
    is_min: bool,
) -> AffineExpr {
    if let [only] = exprs {
        return *only;
    }
    if let Some(constants) = exprs.iter().map(|it| it.as_constant()).collect::<Option<Vec<i64>>>() {
        let constants = constants.into_iter();
        return if is_min { constants.min() } else { constants.max() }
            .expect("a bound has a result")
            .into();
    }
    let all = terms.map(exprs);
    ir.focus(if exprs.iter().all(|&it| is_total(it)) {
        top_of_nest(ir, user, &all.operands)
    } else {
        user
    });
    terms.symbol(match is_min {
        true => Min::build(ir, all.map, &all.operands).result(ir),
        false => Max::build(ir, all.map, &all.operands).result(ir),
    })
}

/// The bounds of a loop with one lower bound, which have room for `derived`. It may build ops
/// before the loop, unless it declines.
pub(super) fn from_one_start(
    ir: &mut Ir,
    of: Op,
    terms: &mut Terms,
    mut bounds: Bounds,
    derived: &[Derive],
) -> Result<Bounds> {
    require!(
        bounds.lower.len() == 1 || bounds.lower.iter().all(|it| it.is_symbolic()),
        "it has several lower bounds that are not symbols"
    );
    let start = as_one(ir, of, terms, &bounds.lower, false);
    let built = terms.inputs().operand_of(start).filter(|_| bounds.lower.len() > 1);
    bounds.lower = vec![start];
    roomy_bounds(ir, of, terms, bounds, derived).inspect_err(|_| {
        if let Some(unneeded) = built.and_then(|it| ir.defining_op(it)) {
            ir.erase_op(unneeded);
        }
    })
}

/// Whether a loop surely runs.
pub(super) fn runs(ir: &Ir, of: Op, terms: &Terms, bounds: &Bounds) -> bool {
    let facts = Facts::at(ir, of, terms.inputs());
    bounds.lower.iter().all(|&lower| bounds.upper.iter().all(|&upper| facts.is_less(lower, upper)))
}

/// Expressions that are all at least 0 just if a loop runs; none if it surely does. It may build
/// ops before the loop, unless it declines.
pub(super) fn conditions_to_run(
    ir: &mut Ir,
    of: For,
    terms: &mut Terms,
) -> Result<Vec<AffineExpr>> {
    let (bounds, of) = (terms.bounds(ir, of)?, of.into());
    if runs(ir, of, terms, &bounds) {
        return Ok(Vec::new());
    }
    require!(bounds.all().all(is_total), "a bound divides by a symbol");
    let slack = |lower, upper: AffineExpr| upper - lower - 1;
    let Bounds { lower, upper, .. } = roomy_bounds(ir, of, terms, bounds, &[&slack])?;
    Ok(lower.iter().flat_map(|&low| upper.iter().map(move |&high| slack(low, high))).collect())
}

fn sized_facts<'a>(ir: &'a Ir, of: Op, terms: &Terms) -> Facts<'a> {
    let mut facts = Facts::at(ir, of, terms.inputs());
    facts.assume_sizes(COUNTER_REACH);
    facts
}

/// Sums and products may wrap on the way, so only the result and each dividend have to fit.
fn fit(facts: &Facts, derived: &[Derive], lower: AffineExpr, upper: AffineExpr) -> bool {
    derived.iter().all(|derive| {
        let whole = xopt_affine::simplify(derive(lower, upper));
        let mut parts = vec![whole];
        whole.walk(&mut |part| match part.kind() {
            AffineKind::Binary(AffineOp::Add | AffineOp::Mul, ..) => {}
            AffineKind::Binary(_, dividend, _) => parts.push(dividend),
            _ => {}
        });
        let fits = |&part: &AffineExpr| {
            let is_given = part == lower || part == upper || part.as_constant().is_some();
            is_given
                || is_linear(part)
                    && facts.is_ordered(i64::MIN.into(), part)
                    && facts.is_ordered(part, i64::MAX.into())
        };
        parts.iter().all(fits)
    })
}
