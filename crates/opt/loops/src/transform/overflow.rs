//! Keeps new bounds from overflowing.
//!
//! A loop from 5 to the minimum `index` is fine, but the difference of its bounds is not. Neither
//! is the end of a tile that starts just below the maximum. Each new expression is proved to fit.
//! Failing that, the bounds are clamped, or the nest is versioned: the transformed copy runs if its
//! parameters are small, and the original if not.

use indexmap::IndexSet;
use xopt_affine::{For, If, Max, Min, Parallel, ValueMap};
use xopt_ir::prelude::*;

use super::edit::{check_copyable, version};
use super::terms::{Bounds, Terms, is_total};
use super::walk::top_of_nest;
use crate::analysis::Facts;
use crate::declined::{Result, require};

/// A versioned nest runs its transformed copy if no parameter is further from 0 than this.
const MAX_PARAMETER: i64 = 1 << 40;

const MAY_OVERFLOW: &str = "new bounds could overflow";

/// A new bound, made of a lower and an upper one.
pub(super) type Derive<'a> = &'a dyn Fn(AffineExpr, AffineExpr) -> AffineExpr;

/// Makes `is_safe` hold of the facts at the loop `of`, by versioning its nest if need be.
///
/// It may change the IR, unless it declines, so it must come after every other reason to decline.
pub(super) fn rule_out_overflow(
    ir: &mut Ir,
    of: Op,
    terms: &Terms,
    is_safe: impl Fn(Facts) -> bool,
) -> Result {
    if is_safe(machine_facts(ir, of, terms)) {
        return Ok(());
    }
    let is_nest = |&op: &Op| ir.is::<For>(op) || ir.is::<Parallel>(op) || ir.is::<If>(op);
    let enclosing = std::iter::once(of).chain(ir.ancestors(of)).take_while(is_nest);
    let top = enclosing.filter(|&op| !ir.is::<If>(op)).last().unwrap_or(of);
    let mut terms = terms.clone();
    let mut conditions = Vec::new();
    let parameters = parameters(ir, top, &mut terms);
    let mut facts = machine_facts(ir, of, &terms);
    for parameter in parameters {
        let min = (-MAX_PARAMETER).into();
        let max = (MAX_PARAMETER - 1).into();
        if !facts.is_ordered(min, parameter) || !facts.is_ordered(parameter, max) {
            // Dividing first keeps the test itself from overflowing.
            let scaled = parameter.floor_div(MAX_PARAMETER);
            conditions.extend([scaled + 1, -scaled]);
            facts.assume_ordered(min, parameter);
            facts.assume_ordered(parameter, max);
        }
    }
    require!(!conditions.is_empty() && !facts.is_impossible() && is_safe(facts), "{MAY_OVERFLOW}");
    check_copyable(ir, top, 2)?;
    version(ir, top, &terms.map(&conditions));
    Ok(())
}

/// The values from outside `top` that bounds in it depend on. One test of all of them serves every
/// loop of the nest.
fn parameters(ir: &Ir, top: Op, terms: &mut Terms) -> IndexSet<AffineExpr> {
    let mut parameters = IndexSet::new();
    for op in ir.walk(top).skip_isolated().filter(|&op| ir.is::<For>(op) || ir.is::<Parallel>(op)) {
        let bounds = match ir.cast::<For>(op) {
            Some(it) => [it.lower_bound_operands(ir), it.upper_bound_operands(ir)].concat(),
            None => ir.operands(op).collect(),
        };
        for value in Facts::parameters_of(ir, &bounds) {
            if ir.is_defined_inside(value, top) {
                continue;
            }
            if xopt_affine::is_valid_symbol(ir, value, top) {
                parameters.insert(terms.symbol(value));
            } else if xopt_affine::is_valid_dim(ir, value, top) {
                parameters.insert(terms.dim(value));
            }
        }
    }
    parameters
}

/// The bounds of a loop, in a form in which nothing that `derived` makes of them overflows. It may
/// change the IR, unless it declines.
pub(super) fn overflow_safe_bounds(
    ir: &mut Ir,
    of: Op,
    terms: &mut Terms,
    mut bounds: Bounds,
    derived: &[Derive],
) -> Result<Bounds> {
    if !cannot_overflow(ir, of, terms, &bounds, derived)
        && let Some(floor) = safe_floor(ir, of, terms, &bounds, derived)
    {
        let upper = as_one(ir, of, terms, &bounds.upper, true);
        bounds.upper = vec![as_one(ir, of, terms, &[floor, upper], false)];
    } else {
        rule_out_overflow(ir, of, terms, |facts| all_fit(facts, &bounds, derived))?;
    }
    Ok(bounds)
}

/// Whether nothing that `derived` makes of the bounds of a loop can overflow.
pub(super) fn cannot_overflow(
    ir: &Ir,
    of: Op,
    terms: &Terms,
    bounds: &Bounds,
    derived: &[Derive],
) -> bool {
    all_fit(machine_facts(ir, of, terms), bounds, derived)
}

fn all_fit(mut facts: Facts, bounds: &Bounds, derived: &[Derive]) -> bool {
    bounds.all().for_each(|bound| facts.assume_fits(bound));
    let fit = |lower, upper| derived.iter().all(|derive| facts.fits(derive(lower, upper)));
    bounds.lower.iter().all(|&lower| bounds.upper.iter().all(|&upper| fit(lower, upper)))
}

/// A value to raise the upper bound to, which leaves an empty loop empty and makes `derived` fit.
fn safe_floor(
    ir: &Ir,
    of: Op,
    terms: &Terms,
    bounds: &Bounds,
    derived: &[Derive],
) -> Option<AffineExpr> {
    if !bounds.upper.iter().all(|it| it.is_symbolic()) {
        return None;
    }
    // The induction variable means nothing before its loop, so it can stand for the raised bound.
    let mut terms = terms.clone();
    let raised = terms.dim(ir.args(ir.entry_block(ir.region(of, 0))?)[0]);
    let mut facts = machine_facts(ir, of, &terms);
    let floor = match bounds.lower[..] {
        [lower] if lower.is_symbolic() => lower,
        _ => {
            let min = |&lower: &AffineExpr| facts.range(0.into(), lower).min?.to_i64();
            bounds.lower.iter().filter_map(min).max()?.into()
        }
    };
    facts.assume_ordered(floor, raised);
    all_fit(facts, &Bounds { upper: vec![raised], ..bounds.clone() }, derived).then_some(floor)
}

/// One expression for the minimum of `exprs`, or else the maximum. If there are several, they must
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
    let ValueMap { map, operands } = terms.map(exprs);
    let may_hoist = exprs.iter().all(|&it| is_total(it));
    ir.focus(if may_hoist { top_of_nest(ir, user, &operands) } else { user });
    if is_min {
        terms.symbol(Min::build(ir, map, &operands).result(ir))
    } else {
        terms.symbol(Max::build(ir, map, &operands).result(ir))
    }
}

/// As [`overflow_safe_bounds`], with just one lower bound.
pub(super) fn from_one_start(
    ir: &mut Ir,
    of: Op,
    terms: &mut Terms,
    bounds: Bounds,
    derived: &[Derive],
) -> Result<Bounds> {
    require!(
        bounds.lower.len() == 1 || bounds.lower.iter().all(|it| it.is_symbolic()),
        "it has several lower bounds that are not symbols"
    );
    let mut bounds = overflow_safe_bounds(ir, of, terms, bounds, derived)?;
    bounds.lower = vec![as_one(ir, of, terms, &bounds.lower, false)];
    Ok(bounds)
}

/// Whether a loop surely runs.
pub(super) fn runs(ir: &Ir, of: Op, terms: &Terms, bounds: &Bounds) -> bool {
    let facts = Facts::at(ir, of, terms.inputs());
    bounds.lower.iter().all(|&lower| bounds.upper.iter().all(|&upper| facts.is_less(lower, upper)))
}

/// Expressions that are all at least 0 just if a loop runs; none if it surely does. It may change
/// the IR, unless it declines.
pub(super) fn conditions_to_run(
    ir: &mut Ir,
    of: For,
    terms: &mut Terms,
) -> Result<Vec<AffineExpr>> {
    let bounds = terms.bounds(ir, of)?;
    let of = of.into();
    if runs(ir, of, terms, &bounds) {
        return Ok(Vec::new());
    }
    require!(bounds.all().all(is_total), "a bound divides by a symbol");
    let bounds = overflow_safe_bounds(ir, of, terms, bounds, &[&|lower, upper| upper - lower - 1])?;
    Ok(bounds.slacks().collect())
}

fn machine_facts<'a>(ir: &'a Ir, of: Op, terms: &Terms) -> Facts<'a> {
    let mut facts = Facts::at(ir, of, terms.inputs());
    facts.assume_machine_ranges(of);
    facts
}
