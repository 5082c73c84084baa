//! Index-set splitting: a step that makes a choice is solved apart on each side of it.
//!
//! A comparison of affine terms changes at most twice as a loop runs. So for `i` below `n`,
//! `s += i < k ? i : 1` is `s += i` up to `min(k, n)`, and `s += 1` from there on.
//!
//! Invariant: the facts hold in every iteration of the segment that is being solved.

use rustc_hash::FxHashSet;
use xopt_ir::IntPredicate::*;
use xopt_ir::prelude::*;

use super::sums::{Iterations, Segment};
use crate::expr::{Expr, ExprKind, MinMax, less};
use crate::prove::Prover;

use Sign::{Signed, Unsigned};

/// A node that depends on a condition.
struct Choice {
    node: Expr,
    condition: Expr,
    /// What the node is if that holds, and if not.
    outcomes: [Expr; 2],
}

/// How a condition goes over some iterations.
enum Runs {
    /// It is this throughout.
    One(Expr),
    /// What it is in each run of iterations, and after how many in all that run ends.
    Several(Vec<(bool, Expr)>),
}

impl Iterations<'_> {
    /// What `x` is after a segment, in each iteration of which it becomes `next`.
    pub(super) fn advance(&mut self, next: Expr, segment: Segment) -> Option<Expr> {
        let exprs = self.exprs;
        if !self.has_budget() {
            return None;
        } else if let Some(after) = self.advance_evenly(next, segment) {
            return Some(after);
        }
        self.splits_left = self.splits_left.checked_sub(1)?;
        let Choice { node, condition, outcomes } = self.find_choice(next, segment.x)?;
        let [yes, no] = outcomes.map(|it| exprs.replace(next, node, it));
        let negation = exprs.not(condition);
        if let Some(holds) = Prover::new(exprs, &self.facts).decide(condition) {
            return self.advance(if holds { yes } else { no }, segment);
        }
        let length = exprs.sub(segment.to, segment.from);
        let runs = self.runs(condition, segment.from, length)?;
        let mut assuming = |holds, segment| {
            self.facts.push(if holds { condition } else { negation });
            let after = self.advance(if holds { yes } else { no }, segment);
            self.facts.pop();
            after
        };
        let after = match runs {
            Runs::One(holds) => {
                exprs.select(holds, assuming(true, segment)?, assuming(false, segment)?)
            }
            Runs::Several(ends) => {
                let mut rest = segment;
                for (holds, end) in ends {
                    let to = exprs.add(&[segment.from, end]);
                    rest.start = assuming(holds, Segment { to, ..rest })?;
                    rest.from = to;
                }
                rest.start
            }
        };
        // With no iteration, the condition is never computed, and may be poison.
        let is_computed = exprs.exceeds(length, 0);
        let may_be_poison = exprs.may_be_poison(condition, self.defined);
        Some(if may_be_poison { exprs.select(is_computed, after, segment.start) } else { after })
    }

    /// A choice that every iteration makes, and that does not depend on `x`.
    fn find_choice(&self, next: Expr, x: Expr) -> Option<Choice> {
        let exprs = self.exprs;
        let mut strict = vec![next];
        let mut seen = FxHashSet::default();
        let mut at = 0;
        while let Some(&node) = strict.get(at) {
            let operands = exprs.operands(node);
            let read =
                if *exprs.kind(node) == ExprKind::Select { &operands[..1] } else { operands };
            strict.extend(read.iter().filter(|&&it| !self.is_fixed(it) && seen.insert(it)));
            at += 1;
        }
        strict.sort_unstable();
        strict.into_iter().find_map(|node| {
            let (condition, outcomes) = match (exprs.kind(node), exprs.operands(node)) {
                (ExprKind::Select, &[test, yes, no]) if self.is_fixed(test) => (test, [yes, no]),
                (ExprKind::Compare(_), _) => (node, [1, 0].map(|it| exprs.int(1, it))),
                (&ExprKind::MinMax(which), &[first, ref rest @ ..]) => {
                    let rest = exprs.min_max(which, rest);
                    (exprs.compare(which.prefers(), first, rest), [first, rest])
                }
                _ => return None,
            };
            let is_usable = self.is_fixed(condition)
                || !exprs.contains(condition, |it| it == x)
                    && self.closing_rate(condition).is_some();
            is_usable.then_some(Choice { node, condition, outcomes })
        })
    }

    /// How much the left side of a comparison gains on the right in each iteration, and under
    /// which signedness.
    fn closing_rate(&self, condition: Expr) -> Option<(i128, Sign)> {
        let (predicate, a, b) = self.exprs.comparison(condition, true)?;
        let signs =
            if matches!(predicate, Eq | Ne) { [Signed, Unsigned] } else { [predicate.sign(); 2] };
        let rate = |sign| Some((self.slope(a, sign)?.checked_sub(self.slope(b, sign)?)?, sign));
        signs.into_iter().find_map(rate)
    }

    fn runs(&self, condition: Expr, from: Expr, length: Expr) -> Option<Runs> {
        let exprs = self.exprs;
        let (rate, sign) =
            if self.is_fixed(condition) { (0, Signed) } else { self.closing_rate(condition)? };
        if rate == 0 {
            return Some(Runs::One(self.at(condition, from)));
        }
        let (predicate, a, b) = exprs.comparison(condition, true)?;
        let [low, high] = if rate > 0 { [a, b] } else { [b, a] }.map(|it| self.at(it, from));
        let step =
            exprs.constant(Int::try_from_bigint(exprs.width(a), &rate.abs().into(), Unsigned)?);
        // `low` is below `high` for a while, then perhaps equal to it, and then above.
        let distance = exprs.sub(exprs.min_max(MinMax::Max(sign), &[low, high]), low);
        let to_length = |it| exprs.resize(it, exprs.width(length), Unsigned);
        let capped = |it| to_length(exprs.min_max(MinMax::Min(Unsigned), &exprs.widen(it, length)));
        let [below, whole] =
            [exprs.ceil_div(distance, step), exprs.div(distance, step, Unsigned)].map(capped);
        let has_more = exprs.compare(Ult, whole, length);
        let is_past = exprs.compare(less(sign), high, low);
        let not_above = exprs.add(&[whole, to_length(has_more)]);
        let not_above = exprs.select(is_past, exprs.int_like(length, 0), not_above);
        let is_eq = predicate == Eq;
        let ends_early = matches!(predicate, Slt | Ult) == (rate > 0);
        Some(Runs::Several(match predicate {
            Eq | Ne => vec![(!is_eq, below), (is_eq, not_above), (!is_eq, length)],
            _ => vec![(rate > 0, if ends_early { below } else { not_above }), (rate < 0, length)],
        }))
    }
}
