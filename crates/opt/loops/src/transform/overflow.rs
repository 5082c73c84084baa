//! Keeps new bounds from overflowing.
//!
//! A loop from 5 to the minimum `index` is fine, but the difference of its bounds is not. Neither
//! is the end of a tile that starts just below the maximum. Each new expression is proved to fit.
//! Failing that, the bounds are clamped, or the nest is versioned: the transformed copy runs if its
//! parameters are small, and the original if not.
//!
//! The loop is the user of the [`MapInputs`]. A method that takes `&mut Ir` may change the IR, unless
//! it declines, so it must come after every other reason to decline.

use indexmap::IndexSet;
use xopt_affine::{If, Max, Min, Parallel, ValueMap, is_valid_dim, is_valid_symbol};

use super::edit::{check_copyable, version};
use super::prelude::*;
use super::walk::{bound_operands, top_of_nest};
use crate::analysis::{Facts, folded_bound, is_total};

/// A versioned nest runs its transformed copy if no parameter is further from 0 than this.
const MAX_PARAMETER: i64 = 1 << 40;

/// New bounds, each made of a lower and an upper one.
type Derived<'a> = &'a [&'a dyn Fn(AffineExpr, AffineExpr) -> AffineExpr];

impl MapInputs {
    /// Makes `is_safe` hold of the facts at the loop, by versioning its nest if need be.
    pub(super) fn rule_out_overflow(
        &self,
        ir: &mut Ir,
        is_safe: impl Fn(Facts) -> bool,
    ) -> Attempt {
        if is_safe(self.facts(ir).with_machine_ranges()) {
            return Ok(());
        }
        let is_nest = |&op: &Op| ir.is::<For>(op) || ir.is::<Parallel>(op) || ir.is::<If>(op);
        let enclosing = ir.ancestors(self.user).take_while(is_nest);
        let top = enclosing.filter(|&op| !ir.is::<If>(op)).last().unwrap_or(self.user);
        let mut inputs = self.clone();
        let parameters = inputs.parameters(ir, top);
        let mut facts = inputs.facts(ir).with_machine_ranges();
        let mut conditions = Vec::new();
        let [min, max] = [-MAX_PARAMETER, MAX_PARAMETER - 1].map(AffineExpr::from);
        for parameter in parameters {
            if !facts.is_ordered(min, parameter) || !facts.is_ordered(parameter, max) {
                // Dividing first keeps the test itself from overflowing.
                let scaled = parameter.floor_div(MAX_PARAMETER);
                conditions.extend([scaled + 1, -scaled]);
                facts.assume_ordered(min, parameter);
                facts.assume_ordered(parameter, max);
            }
        }
        let helps = !conditions.is_empty() && !facts.is_impossible() && is_safe(facts);
        require!(helps, "new bounds could overflow");
        check_copyable(ir, top, 2)?;
        version(ir, top, &inputs.map(&conditions));
        Ok(())
    }

    /// The values from outside `top` that bounds in it depend on. One test of all of them serves every
    /// loop of the nest.
    fn parameters(&mut self, ir: &Ir, top: Op) -> IndexSet<AffineExpr> {
        let mut bounds = Vec::new();
        for op in ir.walk(top).skip_isolated() {
            if let Some(it) = ir.cast::<For>(op) {
                bounds.extend(bound_operands(ir, it));
            } else if ir.is::<Parallel>(op) {
                bounds.extend(ir.operands(op));
            }
        }
        let mut parameters = IndexSet::new();
        for value in Facts::parameters_of(ir, &bounds).filter(|&it| !ir.is_defined_inside(it, top))
        {
            if is_valid_symbol(ir, value, top) {
                parameters.insert(self.symbol(value));
            } else if is_valid_dim(ir, value, top) {
                parameters.insert(self.dim(value));
            }
        }
        parameters
    }

    /// The bounds of the loop, in a form in which nothing that is `derived` from them overflows.
    pub(super) fn overflow_safe_bounds(
        &mut self,
        ir: &mut Ir,
        mut bounds: Bounds,
        derived: Derived,
    ) -> Attempt<Bounds> {
        if self.cannot_overflow(ir, &bounds, derived) {
            return Ok(bounds);
        }
        if let Some(floor) = self.safe_floor(ir, &bounds, derived) {
            let upper = self.single_bound(ir, &bounds.upper, Side::Upper);
            bounds.upper = vec![self.single_bound(ir, &[floor, upper], Side::Lower)];
        } else {
            self.rule_out_overflow(ir, |facts| all_fit(facts, &bounds, derived))?;
        }
        Ok(bounds)
    }

    /// As [`MapInputs::overflow_safe_bounds`], with just one lower bound.
    pub(super) fn with_one_start(
        &mut self,
        ir: &mut Ir,
        bounds: Bounds,
        derived: Derived,
    ) -> Attempt<Bounds> {
        require!(can_be_single(&bounds.lower), "it has several lower bounds that are not symbols");
        let bounds = self.overflow_safe_bounds(ir, bounds, derived)?;
        Ok(Bounds { lower: vec![self.single_bound(ir, &bounds.lower, Side::Lower)], ..bounds })
    }

    pub(super) fn cannot_overflow(&self, ir: &Ir, bounds: &Bounds, derived: Derived) -> bool {
        all_fit(self.facts(ir).with_machine_ranges(), bounds, derived)
    }

    /// A value to raise the upper bound to, which leaves an empty loop empty and makes `derived` fit.
    fn safe_floor(&self, ir: &Ir, bounds: &Bounds, derived: Derived) -> Option<AffineExpr> {
        if !bounds.upper.iter().all(|it| it.is_symbolic()) {
            return None;
        }
        // The induction variable means nothing before its loop, so it can stand for the raised bound.
        let mut inputs = self.clone();
        let raised = inputs.dim(ir.args(ir.entry_block(ir.region(self.user, 0))?)[0]);
        let mut facts = inputs.facts(ir).with_machine_ranges();
        let min = |&lower: &AffineExpr| facts.range(0.into(), lower).min?.to_i64();
        let floor = match bounds.lower[..] {
            [lower] if lower.is_symbolic() => lower,
            _ => bounds.lower.iter().filter_map(min).max()?.into(),
        };
        facts.assume_ordered(floor, raised);
        all_fit(facts, &Bounds { upper: vec![raised], ..bounds.clone() }, derived).then_some(floor)
    }

    /// One expression for a bound that [`can_be_single`]. It may be a symbol that is built before the
    /// perfect nest around the loop.
    pub(super) fn single_bound(
        &mut self,
        ir: &mut Ir,
        exprs: &[AffineExpr],
        side: Side,
    ) -> AffineExpr {
        if let Some(folded) = folded_bound(exprs, side) {
            return folded;
        }
        let ValueMap { map, operands } = self.map(exprs);
        let may_hoist = exprs.iter().all(|&it| is_total(it));
        ir.focus(if may_hoist { top_of_nest(ir, self.user, &operands) } else { self.user });
        self.symbol(match side {
            Side::Lower => Max::build(ir, map, &operands).result(ir),
            Side::Upper => Min::build(ir, map, &operands).result(ir),
        })
    }

    /// Whether the loop surely has at least so many iterations. Their stride must be small.
    pub(super) fn runs_at_least(&self, ir: &Ir, bounds: &Bounds, iterations: usize) -> bool {
        let facts = self.facts(ir);
        let span = (iterations as i64 - 1) * bounds.step + 1;
        bounds.pairs().all(|(lower, upper)| facts.has_gap(lower, upper, span))
    }

    /// Expressions that are all at least 0 just if the loop runs; none if it surely does.
    pub(super) fn conditions_to_run(
        &mut self,
        ir: &mut Ir,
        bounds: Bounds,
    ) -> Attempt<Vec<AffineExpr>> {
        if self.runs_at_least(ir, &bounds, 1) {
            return Ok(Vec::new());
        }
        bounds.check_total()?;
        let bounds = self.overflow_safe_bounds(ir, bounds, &[&|lower, upper| upper - lower - 1])?;
        Ok(bounds.slacks().collect())
    }
}

/// Whether the minimum or maximum of some expressions can stand in a map.
pub(super) fn can_be_single(exprs: &[AffineExpr]) -> bool {
    exprs.len() == 1 || exprs.iter().all(|it| it.is_symbolic())
}

fn all_fit(mut facts: Facts, bounds: &Bounds, derived: Derived) -> bool {
    facts.assume_fit(bounds.all());
    bounds.pairs().all(|(lower, upper)| derived.iter().all(|new| facts.fits(new(lower, upper))))
}
