//! Expressions as affine maps of loop counters and symbols.

use rustc_hash::FxHashMap;
use xopt_arith::IntPredicate::*;
use xopt_ir::prelude::*;

use crate::expr::{BitOp, Expr, Exprs, Extreme, Kind, LoopId};
use crate::prove::{Atom, Linear, Prover};

/// The counter of a loop that is affine, or will be: `origin + lead + step * iteration`.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub(super) origin: (Expr, Sign),
    pub(super) lead: i128,
    pub(super) step: i128,
    /// Whether its bounds depend on no other counter.
    pub(super) is_rectangular: bool,
}

/// The results of a map, and what its inputs stand for.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub(super) results: Vec<AffineExpr>,
    pub(super) dims: Vec<LoopId>,
    pub(super) symbols: Vec<(Expr, Sign)>,
}

fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|it| *it == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// Builds a [`Draft`] for one place. Each of its results is proven to be the integer it stands for.
pub(super) struct Drafter<'a> {
    pub(super) prover: Prover<'a>,
    counters: &'a FxHashMap<LoopId, Counter>,
    pub(super) draft: Draft,
}

impl<'a> Drafter<'a> {
    pub(super) fn new(
        exprs: &'a Exprs,
        facts: &[Expr],
        counters: &'a FxHashMap<LoopId, Counter>,
    ) -> Self {
        let prover = Prover::new(exprs, facts);
        Drafter { prover, counters, draft: Draft::default() }
    }

    fn affine(&mut self, mut form: Linear) -> Option<AffineExpr> {
        let number = |it: i128| i64::try_from(it).ok().filter(|&it| it != i64::MIN);
        let mut sum = AffineExpr::constant(0);
        // Counters go first, the innermost of them first, since their origins may cancel the rest.
        let order = |prover: &Prover, variable| match *prover.atom(variable) {
            Atom::Iteration(id) => Some(id),
            _ => None,
        };
        while let Some(&(variable, factor)) =
            form.terms.iter().max_by_key(|it| order(&self.prover, it.0))
        {
            form = form.plus(-factor, &Linear::variable(variable))?;
            let (part, factor) = match self.prover.atom(variable).clone() {
                Atom::Iteration(id) => {
                    let Counter { origin, lead, step, .. } = *self.counters.get(&id)?;
                    let origin = self.prover.lift(origin.0, origin.1)?.shifted(lead);
                    let dim = AffineExpr::dim(position_in(&mut self.draft.dims, id));
                    if factor % step == 0 {
                        form = form.plus(-factor / step, &origin)?;
                        (dim, factor / step)
                    } else {
                        ((dim + self.affine(origin.times(-1)?)?).floor_div(number(step)?), factor)
                    }
                }
                Atom::Quotient(dividend, divisor) => {
                    self.fits(&dividend)?;
                    (self.affine(dividend)?.floor_div(number(divisor)?), factor)
                }
                Atom::Reading(expr, sign) => {
                    let exprs = self.prover.exprs;
                    (!exprs.has_recurrence(expr)
                        && (sign == Sign::Signed || exprs.width(expr) < 64))
                        .then_some(())?;
                    (AffineExpr::symbol(position_in(&mut self.draft.symbols, (expr, sign))), factor)
                }
            };
            sum = part * number(factor)? + sum;
        }
        Some(sum + number(form.constant)?)
    }

    fn fits(&mut self, form: &Linear) -> Option<()> {
        self.prover.is_within(form, i64::MIN.into(), i64::MAX.into()).then_some(())
    }

    fn add(&mut self, form: Linear) -> Option<()> {
        let result = self.affine(form)?;
        self.draft.results.push(result);
        Some(())
    }

    /// Adds the result `expr + lead`.
    pub(super) fn value(&mut self, expr: Expr, sign: Sign, lead: i128) -> Option<()> {
        let form = self.prover.lift(expr, sign)?.shifted(lead);
        if sign == Sign::Unsigned || lead != 0 {
            self.fits(&form)?;
        }
        self.add(form)
    }

    /// Adds a result for each of the values that a bound is the extreme of.
    pub(super) fn bound(mut self, expr: Expr, which: Extreme, lead: i128) -> Option<Draft> {
        let parts = self.prover.exprs.parts(expr, &Kind::Extreme(which));
        parts.into_iter().try_for_each(|part| self.value(part, which.sign(), lead))?;
        Some(self.draft)
    }

    /// Adds a subscript. One that is negative is undefined anyway, so it may wrap to that.
    ///
    /// In the `steady` loops only the first iteration counts. The access was in bounds an iteration
    /// earlier, and one step from there cannot wrap back in.
    pub(super) fn subscript(&mut self, expr: Expr, steady: &[LoopId]) -> Option<()> {
        if let Some(form) = self.prover.congruent_term(expr.computed()?, Sign::Signed) {
            let is_linear = |&(variable, _): &(usize, i128)| {
                !matches!(self.prover.atom(variable), Atom::Quotient(..))
            };
            let mut first = form.clone();
            if form.terms.iter().all(is_linear) {
                first.terms.retain(|&mut (variable, step)| match self.prover.atom(variable) {
                    Atom::Iteration(id) => !steady.contains(id) || i64::try_from(step).is_err(),
                    _ => true,
                });
            }
            let mut fits = |it| self.prover.is_within(it, i64::MIN.into(), u64::MAX.into());
            if fits(&form) || first != form && fits(&first) {
                return self.add(form);
            }
        }
        self.value(expr, Sign::Signed, 0)
    }

    /// Adds the constraints that make a condition `truth`, and says which are equalities.
    pub(super) fn constraints(
        &mut self,
        condition: Expr,
        truth: bool,
        depth: u32,
    ) -> Option<Vec<bool>> {
        let exprs = self.prover.exprs;
        if let Some(value) = exprs.as_constant(condition) {
            return self
                .add(Linear::constant(-i128::from(value.is_one() != truth)))
                .map(|_| vec![false]);
        }
        // A select is left alone: it hides poison in the side that it does not need.
        if let (Kind::Bits(BitOp::And | BitOp::Or), Some((sides, true))) =
            (exprs.kind(condition), exprs.junction(condition, truth))
        {
            let mut part = |(side, truth)| self.constraints(side, truth, depth.checked_sub(1)?);
            return Some([part(sides[0])?, part(sides[1])?].concat());
        }
        let (predicate, a, b) = exprs.comparison(condition, truth).filter(|it| it.0 != Ne)?;
        let gap =
            self.prover.gap(a, b, if predicate == Eq { Sign::Signed } else { predicate.sign() })?;
        let gap = gap.shifted(-i128::from(matches!(predicate, Slt | Ult)));
        self.fits(&gap)?;
        self.add(gap).map(|_| vec![predicate == Eq])
    }
}
