//! Proves that linear expressions are not negative, by a depth-first search of bounded size.
//!
//! Each step takes an atom out: by subtracting a known relation, by splitting a minimum, a maximum
//! or a selection into its cases, or by multiplying a quotient out. The search ends where the bounds
//! of the atoms decide. So `max(x, y) - x` needs one of `x - x` and `y - x`, and the first is 0.
//!
//! Invariant: if what a step leads to is not negative, neither is what it started from.

use crate::TermKind::*;
use crate::term::Linear;
use crate::{Class, Facts, Term, TermKind};

/// Steps in a row, and in all, that one proof may take.
const MAX_DEPTH: u32 = 4;
const MAX_STEPS: u32 = 10;

/// The latest relations of each atom that a proof tries.
const MAX_RELATIONS: usize = 4;

/// An expression, with each of the two values that one of its atoms may have.
pub(crate) struct Cases {
    pub(crate) exprs: [Linear; 2],
    /// The expression is the lesser of the two, and not the greater.
    pub(crate) needs_both: bool,
}

impl Facts {
    /// An expression with another term in the place of an atom.
    pub(crate) fn substituted(&self, expr: &Linear, atom: Term, by: Term) -> Option<Linear> {
        let mut rest = expr.without(atom);
        rest.add_multiple(expr.coefficient(atom), self.view(by))?;
        Some(rest)
    }

    /// If an atom is a minimum, a maximum or a hint: whether an expression in which it has this
    /// coefficient is the lesser of its cases.
    #[inline]
    fn needs_both(&self, atom: Term, times: i64) -> Option<bool> {
        match self.kind(atom) {
            Min => Some(times > 0),
            Max => Some(times < 0),
            Likely { .. } => Some(true),
            _ => None,
        }
    }

    /// Splits an expression at an atom that is a minimum, a maximum or a hint.
    pub(crate) fn cases(&self, expr: &Linear, atom: Term) -> Option<Cases> {
        let needs_both = self.needs_both(atom, expr.coefficient(atom))?;
        let (&first, &last) = self.args(atom).first().zip(self.args(atom).last())?;
        let exprs = [self.substituted(expr, atom, first)?, self.substituted(expr, atom, last)?];
        Some(Cases { exprs, needs_both })
    }

    /// The dividend and the divisor of a quotient or remainder by a positive constant.
    #[inline]
    pub(crate) fn division(&self, term: Term, kind: TermKind) -> Option<(Term, i64)> {
        let &[dividend, divisor] = self.args(term) else { return None };
        let divisor = self.as_factor(divisor)?;
        (divisor > 0 && self.is(term, kind)).then_some((dividend, divisor))
    }

    /// An expression without a quotient that is negative if this one is. If the quotient's coefficient is
    /// 1 or -1, the converse holds too.
    pub(crate) fn undivided(&mut self, expr: &Linear, atom: Term) -> Option<Linear> {
        let (dividend, divisor) = self.division(atom, Div)?;
        let times = expr.coefficient(atom);
        let (min, step) = self.bounds(dividend).remainders(divisor);
        let lost = if times > 0 { divisor - step + min } else { min };
        let rounding = (divisor - 1).checked_sub(times.checked_mul(lost)?)?;
        let mut sum = Linear::constant(rounding);
        sum.add_multiple(divisor, &expr.without(atom))?;
        sum.add_multiple(times, self.view(dividend))?;
        Some(sum)
    }

    /// Whether an expression of an exact type is sure not to be negative.
    pub(crate) fn proves(&mut self, expr: &Linear) -> bool {
        self.search(expr, MAX_DEPTH, &mut { MAX_STEPS })
    }

    /// Whether an expression of an exact type is sure to be negative.
    pub(crate) fn refutes(&mut self, expr: &Linear) -> bool {
        expr.negated().offset(-1).is_some_and(|it| self.proves(&it))
    }

    /// Whether `a <= b` is sure, for two numbers of one type.
    pub fn is_at_most(&mut self, a: Term, b: Term) -> bool {
        let class = self.node(a).class;
        if a == b || class.is_int() && self.bounds(a).max() <= self.bounds(b).min() {
            return true;
        }
        class == Class::Exact && self.view(b).minus(self.view(a)).is_some_and(|it| self.proves(&it))
    }

    fn search(&mut self, expr: &Linear, depth: u32, steps: &mut u32) -> bool {
        let interval = self.interval(expr);
        if interval.min() >= 0 || interval.max() < 0 || depth == 0 || *steps == 0 {
            return interval.min() >= 0;
        }
        *steps -= 1;
        match expr.content() {
            ..=1 => self.look_inside(expr, depth - 1, steps),
            content => self.look_inside(&expr.divided_by(content), depth - 1, steps),
        }
    }

    /// Searches on with each atom in turn taken out of an expression.
    fn look_inside(&mut self, expr: &Linear, depth: u32, steps: &mut u32) -> bool {
        let mut seen = 0;
        let mut twice = 0;
        for atom in expr.atoms() {
            twice |= seen & self.node(atom).leaves;
            seen |= self.node(atom).leaves;
        }
        let shared = twice | if expr.terms().len() > 1 { self.known.related } else { 0 };
        // Looking into an atom tells no more than its bounds, unless it has to do with another.
        let is_entangled = |facts: &Facts, atom| facts.node(atom).leaves & shared != 0;
        let mut next = |facts: &mut Facts, case: Option<Linear>| {
            case.as_ref().is_some_and(|case| facts.search(case, depth, steps))
        };
        for &(atom, wanted) in expr.terms().iter().rev() {
            let node = self.node(atom);
            let mut latest = node.learnt.relation;
            let others = twice | seen & !node.leaves;
            for _ in 0..MAX_RELATIONS {
                let Some(at) = latest else { break };
                let relation = &self.known.relations[at as usize];
                latest = relation.older;
                // It must take the atom away, and bring in something that may cancel.
                if (wanted > 0) == (relation.times > 0) && others & relation.others != 0 {
                    let scaled = expr.times(relation.times.abs());
                    if next(self, scaled.and_then(|it| it.plus(-wanted.abs(), &relation.expr))) {
                        return true;
                    }
                }
            }
        }
        let case = |facts: &Facts, atom, at| facts.substituted(expr, atom, facts.args(atom)[at]);
        for &(atom, times) in expr.terms().iter().rev() {
            if self.needs_both(atom, times) == Some(true) && is_entangled(self, atom) {
                return (0..self.args(atom).len()).all(|at| next(self, case(self, atom, at)));
            }
        }
        // The newest atom may hold the others. They are tried further down, and any other
        // order would come to the same expressions.
        for atom in expr.atoms().rev() {
            return match self.kind(atom) {
                _ if !is_entangled(self, atom) => continue,
                Select => (1..3).all(|at| next(self, case(self, atom, at))),
                Min | Max => (0..2).any(|at| next(self, case(self, atom, at))),
                Div if self.division(atom, Div).is_some() => {
                    let undivided = self.undivided(expr, atom);
                    next(self, undivided)
                }
                _ => continue,
            };
        }
        false
    }
}
