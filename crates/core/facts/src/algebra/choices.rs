//! Minima, maxima and selections.

use num_integer::gcd;
use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::table::Binary;
use crate::term::Linear;
use crate::{Class, Facts, Term, TermKind};

/// Levels of minima and maxima that are searched for operands which cannot win.
const MAX_PRUNED_DEPTH: u32 = 3;

impl TermKind {
    /// Exchanges `Min` and `Max`.
    pub(super) fn opposite(self) -> TermKind {
        match self {
            Min => Max,
            Max => Min,
            other => other,
        }
    }
}

impl Facts {
    /// Whether `kind`, which is `Min` or `Max`, is sure to give `a` and not `b`.
    pub(super) fn wins(&mut self, kind: TermKind, a: Term, b: Term) -> bool {
        if kind == Min { self.is_at_most(a, b) } else { self.is_at_most(b, a) }
    }

    pub(super) fn min_max(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, a, b, .. } = self.as_binary(term);
        if self.wins(kind, a, b) {
            return Some(a);
        } else if self.wins(kind, b, a) {
            return Some(b);
        }
        for (tree, rival) in [(a, b), (b, a)] {
            if let Some(pruned) = self.prune(kind, tree, rival, MAX_PRUNED_DEPTH) {
                let result = self.binary(kind, pruned, rival);
                return Some(self.cheaper(result, Some(term)));
            }
        }
        let mut best = term;
        if self.node(term).class == Class::Exact {
            self.factor(&mut best, term, a, b);
            self.common_divisor(&mut best, kind, a, b);
        }
        Some(best)
    }

    /// `tree` without the operands that do not matter in `kind(tree, rival)`, if there are any.
    fn prune(&mut self, kind: TermKind, tree: Term, rival: Term, reach: u32) -> Option<Term> {
        let ty = self.ty(tree);
        let reach = reach.checked_sub(1)?;
        if self.is_sum(tree) && self.node(tree).class == Class::Exact {
            let expr = self.linear(tree);
            let [(atom, 1)] = expr.terms()[..] else { return None };
            if !matches!(self.kind(atom), Min | Max) {
                return None;
            }
            let rival = self.plain(&self.linear(rival).offset(-expr.constant)?, ty)?;
            let pruned = self.prune(kind, atom, rival, reach + 1)?;
            return self.of_linear(&self.linear(pruned).offset(expr.constant)?, ty);
        }
        let inner = Some(self.kind(tree)).filter(|it| matches!(it, Min | Max))?;
        let (p, q) = self.pair(tree);
        [(p, q), (q, p)].into_iter().find_map(|(this, other)| {
            if inner == kind && self.wins(kind, rival, this) {
                return Some(other);
            }
            let pruned = self.prune(kind, this, rival, reach)?;
            Some(self.binary(inner, pruned, other))
        })
    }

    /// Tries to take out of a choice between `a` and `b` what both have: atoms, a constant, a
    /// factor or a sign.
    fn factor(&mut self, best: &mut Term, term: Term, a: Term, b: Term) {
        let [mut left, mut right] = [a, b].map(|it| self.linear(it));
        let shared = left.filtered(|atom, times| right.coefficient(atom) == times);
        for atom in shared.atoms() {
            (left, right) = (left.without(atom), right.without(atom));
        }
        let kind = self.kind(term);
        let ty = self.ty(term);
        let mut offsets: SmallVec<[i64; 3]> = smallvec![0];
        offsets.extend(
            [&left, &right].iter().filter(|it| !it.terms().is_empty()).map(|it| it.constant),
        );
        offsets.sort_unstable();
        offsets.dedup();
        for offset in offsets {
            let Some((left, right)) = left.offset(-offset).zip(right.offset(-offset)) else {
                return;
            };
            let content =
                gcd(gcd(left.content(), right.content()), gcd(left.constant, right.constant));
            let is_negative = left.is_decreasing() && right.is_decreasing();
            let factor = if is_negative { -content.max(1) } else { content.max(1) };
            let is_common = left.constant == 0 && right.constant == 0 && offset != 0;
            // A factor is only worth taking out if it leaves a side without one.
            let is_whole = [left.content(), right.content()].contains(&content.max(1));
            if shared.terms().is_empty() && (factor == 1 || !is_whole) && !is_common {
                continue;
            }
            self.consider(best, |facts| {
                let mut args = facts.node(term).args();
                args.truncate(args.len() - 2);
                args.push(facts.plain(&left.divided_by(factor), ty)?);
                args.push(facts.plain(&right.divided_by(factor), ty)?);
                let inner = facts.apply(if factor < 0 { kind.opposite() } else { kind }, ty, &args);
                facts.plain(&shared.offset(offset)?.plus(factor, facts.view(inner))?, ty)
            });
        }
    }

    /// Tries `min(x, y + c * k) / k` for `min(x / k, y / k + c)`.
    fn common_divisor(&mut self, best: &mut Term, kind: TermKind, a: Term, b: Term) {
        let dividend = |term| -> Option<(Linear, Term)> {
            let expr = self.linear(term);
            let [(atom, 1)] = expr.terms()[..] else { return None };
            let (dividend, divisor) = self.as_pair(atom, Div)?;
            let offset = expr.constant.checked_mul(self.as_factor(divisor)?)?;
            Some((self.linear(dividend).offset(offset)?, divisor))
        };
        if let Some((x, k)) = dividend(a)
            && let Some((y, other)) = dividend(b)
            && k == other
        {
            self.consider(best, |facts| {
                let kind = if facts.as_int(k) < Some(0) { kind.opposite() } else { kind };
                let x = facts.plain(&x, facts.ty(a))?;
                let y = facts.plain(&y, facts.ty(a))?;
                let inner = facts.binary(kind, x, y);
                Some(facts.binary(Div, inner, k))
            });
        }
    }

    /// Simplifies the arms of a selection again, for one value of its condition.
    fn arms(&mut self, condition: Term, value: bool, arms: [Term; 2]) -> [Term; 2] {
        let leaves = self.node(condition).leaves;
        let is_related = |facts: &Facts, arm| facts.node(arm).leaves & leaves != 0;
        if !arms.iter().any(|&it| is_related(self, it)) {
            return arms;
        }
        self.given(condition, value, |facts| {
            arms.map(|arm| {
                if !is_related(facts, arm) {
                    return arm;
                }
                facts.attempt(|facts| Some(facts.refine_for(arm, condition))).unwrap_or(arm)
            })
        })
    }

    pub(super) fn select(&mut self, term: Term) -> Option<Term> {
        let (ty, &[condition, yes, no]) = (self.ty(term), self.args(term)) else { return None };
        if let Some(value) = self.as_int(condition) {
            return Some(if value != 0 { yes } else { no });
        } else if yes == no {
            return Some(yes);
        }
        // One arm will do if it also has the other's value when that is chosen.
        let [a, also] = self.arms(condition, true, [yes, no]);
        if also == a {
            return Some(no);
        }
        let [b, also] = self.arms(condition, false, [no, yes]);
        if also == b {
            return Some(yes);
        }
        let mut best = term;
        if [a, b] != [yes, no] {
            self.consider(&mut best, |facts| Some(facts.apply(Select, ty, &[condition, a, b])));
        }
        if ty == self.ty(condition) && (self.as_int(a).is_some() || self.as_int(b).is_some()) {
            let (constant, other) = if self.as_int(a).is_some() { (a, b) } else { (b, a) };
            let is_or = self.as_int(constant) == Some(1);
            let decides = if (constant == a) == is_or { condition } else { self.not(condition) };
            let logic = self.binary(if is_or { Or } else { And }, decides, other);
            best = self.cheaper(logic, Some(best));
        } else if self.node(term).class == Class::Exact {
            self.factor(&mut best, term, yes, no);
        }
        Some(best)
    }

    /// An operator on a selection, as a selection between two uses of the operator.
    pub(super) fn over_select(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, ty, a, b } = self.as_binary(term);
        let condition = self.args(if self.is(a, Select) { a } else { b })[0];
        let is_lanewise = kind.is_commutative() || kind.is_comparison();
        if !is_lanewise && !matches!(kind, Sub | Div | Mod) {
            return None;
        }
        let [yes, no] = [1, 2].map(|arm| {
            let args = [a, b].map(|it| match self.args(it) {
                args if self.is(it, Select) && args[0] == condition => args[arm],
                _ => it,
            });
            self.apply(kind, ty, &args)
        });
        Some(self.apply(Select, ty, &[condition, yes, no]))
    }
}
