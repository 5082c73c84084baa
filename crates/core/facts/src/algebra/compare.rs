//! Comparisons, conjunctions and disjunctions.

use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::table::Binary;
use crate::term::Linear;
use crate::{Class, Facts, Term, TermKind, bools_like};

impl Facts {
    pub(super) fn compare(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, ty, a, b } = self.as_binary(term);
        let is_equality = matches!(kind, Eq | Ne);
        if a == b {
            return Some(self.int(ty, matches!(kind, Eq | Le).into()));
        } else if self.ty(a).lane() == Type::I1 {
            let keeps = (self.as_int(b)? == 1) == (kind == Eq);
            return is_equality.then(|| if keeps { a } else { self.not(a) });
        } else if self.node(a).class != Class::Exact {
            return None;
        }
        let [left, right] = [a, b].map(|it| self.linear(it));
        let expr = right.minus(&left)?.offset(-i64::from(kind == Lt))?;
        let of = self.ty(a);
        let best =
            if is_equality { self.is_zero(kind, &expr, of)? } else { self.is_natural(&expr, of)? };
        let is_same =
            expr.content() == 1 && expr.terms().len() == left.terms().len() + right.terms().len();
        if self.args(best).is_empty() {
            return Some(best);
        } else if !is_same {
            return Some(self.cheaper(best, Some(term)));
        }
        let sides =
            self.sides(kind, [left, right].map(|it| it.with_constant(0)), expr.constant, of);
        let best = self.cheaper(best, sides);
        Some(self.cheaper(term, Some(best)))
    }

    /// Compares `right + constant - left` with zero: by `kind` if it is `Eq` or `Ne`, or else by `>=`.
    fn sides(
        &mut self,
        kind: TermKind,
        sides: [Linear; 2],
        constant: i64,
        of: Type,
    ) -> Option<Term> {
        let [left, right] = sides;
        let (kind, constant) = match kind {
            Eq | Ne => (kind, constant),
            _ if constant < 0 => (Lt, constant + 1),
            _ => (Le, constant),
        };
        let (left, right) = if left.terms().is_empty() || constant < 0 && !right.terms().is_empty()
        {
            (left.offset(-constant)?, right)
        } else {
            (left, right.offset(constant)?)
        };
        let args = [self.plain(&left, of)?, self.plain(&right, of)?];
        let comparison = self.intern(kind, bools_like(of), &args);
        Some(self.current(comparison))
    }

    fn by_sign(&mut self, kind: TermKind, expr: &Linear, of: Type) -> Option<Term> {
        let left = expr.filtered(|_, it| it < 0).negated();
        let right = expr.filtered(|_, it| it > 0);
        self.sides(kind, [left, right], expr.constant, of)
    }

    /// `expression >= 0`, where the expression has the type `of`.
    fn is_natural(&mut self, expr: &Linear, of: Type) -> Option<Term> {
        if self.proves(expr) {
            return Some(self.int(bools_like(of), 1));
        } else if self.refutes(expr) {
            return Some(self.int(bools_like(of), 0));
        }
        let expr = &expr.primitive();
        let mut best = self.by_sign(Le, expr, of)?;
        for &(atom, times) in expr.terms() {
            match self.kind(atom) {
                Div if times.abs() == 1 && expr.terms().len() <= 2 => {
                    self.consider(&mut best, |facts| {
                        let undivided = facts.undivided(expr, atom)?;
                        facts.is_natural(&undivided, of)
                    });
                }
                Div if expr.terms().len() > 1 => self.consider(&mut best, |facts| {
                    let sum = facts.of_linear(expr, of)?;
                    let merged = facts.linear(sum);
                    (merged != *expr).then(|| facts.by_sign(Le, &merged, of))?
                }),
                Min | Max => self.consider(&mut best, |facts| {
                    let cases = facts.cases(expr, atom)?;
                    let is_moot = |it: &Linear| {
                        if cases.needs_both { facts.proves(it) } else { facts.refutes(it) }
                    };
                    let moot = cases.exprs.iter().position(is_moot)?;
                    facts.is_natural(&cases.exprs[1 - moot], of)
                }),
                _ => {}
            }
        }
        Some(best)
    }

    /// `expression == 0` or `expression != 0`.
    fn is_zero(&mut self, kind: TermKind, expr: &Linear, of: Type) -> Option<Term> {
        let negated = expr.negated();
        if self.aligned_interval(expr).alignment().1 != 0
            || self.refutes(expr)
            || self.refutes(&negated)
        {
            return Some(self.int(bools_like(of), (kind == Ne).into()));
        } else if self.proves(expr) && self.proves(&negated) {
            return Some(self.int(bools_like(of), (kind == Eq).into()));
        }
        let content = expr.content().max(1);
        let expr = &expr.divided_by(if expr.constant % content == 0 { content } else { 1 });
        let mut best = self.by_sign(kind, expr, of)?;
        for atom in expr.atoms() {
            if !matches!(self.kind(atom), Min | Max) {
                continue;
            }
            self.consider(&mut best, |facts| {
                // Seen as a maximum, a case that is negative never matters.
                let cases = facts.cases(expr, atom)?;
                let exprs =
                    if cases.needs_both { cases.exprs.map(|it| it.negated()) } else { cases.exprs };
                if let Some(moot) = exprs.iter().position(|it| facts.refutes(it)) {
                    return facts.is_zero(kind, &exprs[1 - moot], of);
                }
                let other = &exprs[1 - exprs.iter().position(|it| *it == Linear::constant(0))?];
                let other = if kind == Eq { other.negated() } else { other.offset(-1)? };
                facts.is_natural(&other, of)
            });
        }
        Some(best)
    }

    /// Each side of `&&` only matters where the other holds, and of `||` where it does not.
    pub(super) fn connective(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, a, b, .. } = self.as_binary(term);
        let neutral = kind == And;
        if a == b || self.as_int(b) == Some(neutral.into()) {
            return Some(a);
        } else if self.inverse(a) == Some(b) {
            return Some(self.int(self.ty(a), (!neutral).into()));
        } else if self.node(a).leaves & self.node(b).leaves == 0 {
            return None;
        }
        [(a, b), (b, a)].into_iter().find_map(|(first, second)| {
            self.attempt(|facts| {
                let refined = facts.given(first, neutral, |it| it.refine_for(second, first));
                (refined != second).then(|| facts.binary(kind, first, refined))
            })
        })
    }
}
