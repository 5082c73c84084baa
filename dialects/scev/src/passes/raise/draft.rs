//! Expressions as affine maps of loop induction variables and symbols.

use rustc_hash::FxHashMap;
use xopt_ir::IntPredicate::*;
use xopt_ir::prelude::*;

use crate::expr::{BitOp, Expr, ExprKind, LoopId, MinMax};
use crate::prove::{Atom, Linear, Prover};

/// The induction variable of a loop that is affine, or will be: `origin + lead + step * iteration`.
#[derive(Clone, Copy)]
pub(super) struct AffineIv {
    pub(super) origin: (Expr, Sign),
    pub(super) lead: i128,
    pub(super) step: i128,
    /// Whether its bounds depend on no other induction variable.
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

/// Builds a [`Draft`] for one op. Each of its results is proven to be the integer it stands for.
pub(super) struct Drafter<'a> {
    pub(super) prover: Prover<'a>,
    ivs: &'a FxHashMap<LoopId, AffineIv>,
    pub(super) draft: Draft,
}

impl<'a> Drafter<'a> {
    pub(super) fn new(prover: Prover<'a>, ivs: &'a FxHashMap<LoopId, AffineIv>) -> Self {
        Drafter { prover, ivs, draft: Draft::default() }
    }

    fn affine(&mut self, mut sum: Linear) -> Option<AffineExpr> {
        let number = |it: i128| i64::try_from(it).ok().filter(|&it| it != i64::MIN);
        let mut result = AffineExpr::constant(0);
        // Induction variables go first, the innermost of them first, since their origins may cancel the rest.
        let order = |prover: &Prover, variable| match *prover.atom(variable) {
            Atom::Iteration(id) => Some(id),
            _ => None,
        };
        while let Some(variable) = sum.atoms().max_by_key(|&it| order(&self.prover, it)) {
            let factor = sum.coefficient(variable);
            sum = sum.without(variable);
            let (part, factor) = match self.prover.atom(variable).clone() {
                Atom::Iteration(id) => {
                    let AffineIv { origin, lead, step, .. } = *self.ivs.get(&id)?;
                    let origin = self.prover.lift(origin.0, origin.1)?.offset(lead)?;
                    let dim = AffineExpr::dim(position_in(&mut self.draft.dims, id));
                    if factor % step == 0 {
                        sum = sum.plus(-factor / step, &origin)?;
                        (dim, factor / step)
                    } else {
                        ((dim + self.affine(origin.negated())?).floor_div(number(step)?), factor)
                    }
                }
                Atom::Quotient(dividend, divisor) => {
                    if !self.fits(&dividend) {
                        return None;
                    }
                    (self.affine(dividend)?.floor_div(number(divisor)?), factor)
                }
                Atom::Value(expr, sign) => {
                    let exprs = self.prover.exprs;
                    if exprs.has_recurrence(expr)
                        || sign == Sign::Unsigned && exprs.width(expr) >= 64
                    {
                        return None;
                    }
                    (AffineExpr::symbol(position_in(&mut self.draft.symbols, (expr, sign))), factor)
                }
            };
            result = part * number(factor)? + result;
        }
        Some(result + number(sum.constant)?)
    }

    fn fits(&mut self, sum: &Linear) -> bool {
        self.prover.is_within(sum, i64::MIN.into(), i64::MAX.into())
    }

    fn add(&mut self, sum: Linear) -> Option<()> {
        let result = self.affine(sum)?;
        self.draft.results.push(result);
        Some(())
    }

    /// Adds the result `expr + lead`.
    pub(super) fn value(&mut self, expr: Expr, sign: Sign, lead: i128) -> Option<()> {
        let sum = self.prover.lift(expr, sign)?.offset(lead)?;
        if (sign == Sign::Unsigned || lead != 0) && !self.fits(&sum) {
            return None;
        }
        self.add(sum)
    }

    /// Adds a result for each of the values that a bound is the minimum or maximum of.
    pub(super) fn bound(mut self, expr: Expr, which: MinMax, lead: i128) -> Option<Draft> {
        let parts = self.prover.exprs.parts(expr, &ExprKind::MinMax(which));
        parts.into_iter().try_for_each(|part| self.value(part, which.sign(), lead))?;
        Some(self.draft)
    }

    /// Adds a subscript. One that is negative is undefined anyway, so it may wrap to that.
    ///
    /// In the `steady` loops only the first iteration counts. The access was in bounds an iteration
    /// earlier, and one step from there cannot wrap back in.
    pub(super) fn subscript(&mut self, expr: Expr, steady: &[LoopId]) -> Option<()> {
        if let Some(sum) = self.prover.congruent_term(expr.computed()?, Sign::Signed) {
            let counts = |variable, step| match self.prover.atom(variable) {
                Atom::Iteration(id) => !steady.contains(id) || i64::try_from(step).is_err(),
                _ => true,
            };
            let mut first = sum.clone();
            if !self.prover.has_quotient(&sum) {
                first = sum.filtered(counts).with_constant(sum.constant);
            }
            let mut fits = |it| self.prover.is_within(it, i64::MIN.into(), u64::MAX.into());
            if fits(&sum) || first != sum && fits(&first) {
                return self.add(sum);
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
            self.add(Linear::constant(-i128::from(value.is_one() != truth)))?;
            return Some(vec![false]);
        }
        // A select is left alone: it hides poison in the side that it does not need.
        if let (ExprKind::Bits(BitOp::And | BitOp::Or), Some((sides, true))) =
            (exprs.kind(condition), exprs.junction(condition, truth))
        {
            let mut part = |(side, truth)| self.constraints(side, truth, depth.checked_sub(1)?);
            return Some([part(sides[0])?, part(sides[1])?].concat());
        }
        let (predicate, a, b) = exprs.comparison(condition, truth).filter(|it| it.0 != Ne)?;
        let gap =
            self.prover.gap(a, b, if predicate == Eq { Sign::Signed } else { predicate.sign() })?;
        let gap = gap.offset(-i128::from(matches!(predicate, Slt | Ult)))?;
        if !self.fits(&gap) {
            return None;
        }
        self.add(gap).map(|_| vec![predicate == Eq])
    }
}
