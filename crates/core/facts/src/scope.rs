//! Learning facts, and forgetting them.
//!
//! A condition teaches bounds, aliases and linear relations. From `x < min(y, 8)` come `x <= 7` and
//! the relation `y - x - 1 >= 0`. Each change is pushed on a stack with what it replaced, so leaving a
//! scope takes time for only what was learnt in it.

use xopt_ir::Type;

use crate::TermKind::*;
use crate::known::{Fact, FactId, Known, Learnt, Relation};
use crate::table::{Binary, Node};
use crate::term::Linear;
use crate::{Bounds, Class, Facts, Number, Term};

/// How far a condition is taken apart.
const MAX_SPLITS: u32 = 16;
/// How many minima, maxima and quotients inside one another an inequality is learnt through.
const MAX_CASES: u32 = 3;

/// The facts that were in force at some point.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Scope {
    changes: usize,
    safe: usize,
    fitting: usize,
    constrained: u64,
    related: u64,
    epoch: u32,
}

impl Facts {
    /// Notes which facts are in force, for [`Facts::leave`].
    pub fn scope(&self) -> Scope {
        let Known { constrained, related, epoch, ref stack, .. } = self.known;
        let safe = self.known.safe.len();
        let fitting = self.known.fitting.len();
        Scope { changes: stack.len(), safe, fitting, constrained, related, epoch }
    }

    /// Forgets all that has been learnt since `scope`. Scopes are left innermost first.
    pub fn leave(&mut self, scope: Scope) {
        while self.known.stack.len() > scope.changes
            && let Some(Fact { about, before, .. }) = self.known.stack.pop()
        {
            let after = std::mem::replace(&mut self.node_mut(about).learnt, before);
            self.known.bounds.pop_if(|_| after.bounds != before.bounds);
            self.known.relations.pop_if(|_| after.relation != before.relation);
        }
        self.unmark_since(scope.safe, scope.fitting);
        self.known.constrained = scope.constrained;
        self.known.related = scope.related;
        self.known.epoch = scope.epoch;
    }

    /// Runs `work` while a condition has some value.
    pub fn given<T>(
        &mut self,
        condition: Term,
        value: bool,
        work: impl FnOnce(&mut Facts) -> T,
    ) -> T {
        let scope = self.scope();
        self.assume(condition, value);
        let result = work(self);
        self.leave(scope);
        result
    }

    /// Starts a new epoch, for a fact that is to be put in what this returns.
    fn record(&mut self, about: Term) -> &mut Learnt {
        let Node { leaves, learnt: before, .. } = *self.node(about);
        self.known.constrained |= leaves;
        self.known.epochs += 1;
        self.known.epoch = self.known.epochs;
        self.known.stack.push(Fact { about, leaves, epoch: self.known.epoch, before });
        &mut self.node_mut(about).learnt
    }

    /// Learns that an integer is within some bounds.
    pub fn narrow(&mut self, term: Term, bounds: Bounds) {
        let before = self.bounds(term);
        let after = before.intersection(bounds);
        if after == before || self.node(term).leaves == 0 || !self.node(term).class.is_int() {
            return;
        }
        self.record(term).bounds = Some(self.known.bounds.len() as u32);
        let id = FactId { count: self.known.stack.len() as u32, epoch: self.known.epoch };
        self.known.bounds.push((after, id));
        let constant = self.view(term).constant;
        if let [(atom, 1)] = *self.view(term).terms()
            && atom != term
            && self.node(term).class == Class::Exact
        {
            self.narrow(atom, bounds.plus(Bounds::point(-i128::from(constant))));
        }
    }

    /// Learns the value of a condition. That of a vector teaches nothing.
    pub fn assume(&mut self, condition: Term, value: bool) {
        if !self.ty(condition).is_vector() {
            self.learn(condition, value, MAX_SPLITS);
        }
    }

    /// Learns that `start <= term < end`.
    pub fn assume_in_range(&mut self, term: Term, start: Term, end: Term) {
        for (kind, a, b) in [(Le, start, term), (Lt, term, end)] {
            let fact = self.intern(kind, Type::I1, &[a, b]);
            self.assume(fact, true);
        }
    }

    fn learn(&mut self, condition: Term, value: bool, splits: u32) {
        if self.bounds(condition).as_constant().is_some() {
            return;
        }
        self.narrow(condition, Bounds::point(value.into()));
        let kind = self.kind(condition);
        let args = self.node(condition).args();
        match (kind, value) {
            _ if splits == 0 => {}
            (Not, _) => self.learn(args[0], !value, splits - 1),
            (Likely { .. }, _) | (And, true) | (Or, false) => {
                args.iter().for_each(|&part| self.learn(part, value, splits - 1));
            }
            _ if let Some(inverse) = self.inverse(condition) => {
                self.narrow(inverse, Bounds::point((!value).into()));
                self.learn_comparison(if value { condition } else { inverse });
            }
            _ => {}
        }
    }

    /// The comparison that holds exactly when this one does not.
    pub(crate) fn inverse(&mut self, comparison: Term) -> Option<Term> {
        let kind = match self.kind(comparison) {
            Eq => Ne,
            Ne => Eq,
            // Neither holds of a NaN.
            Lt | Le if self.node(self.pair(comparison).0).class == Class::Real => {
                return None;
            }
            Lt => Le,
            Le => Lt,
            _ => return None,
        };
        let (a, b) = self.pair(comparison);
        Some(self.intern(kind, self.ty(comparison), &[b, a]))
    }

    fn learn_comparison(&mut self, comparison: Term) {
        let Binary { kind, a, b, .. } = self.as_binary(comparison);
        let class = self.node(a).class;
        if !class.is_int() {
            return;
        }
        let left = self.bounds(a);
        let right = self.bounds(b);
        let gap = i64::from(kind == Lt);
        if kind == Eq {
            self.learn_equal(a, b);
        } else if kind != Ne {
            self.narrow(a, Bounds::between(i128::MIN, right.max() - i128::from(gap)));
            self.narrow(b, Bounds::between(left.min() + i128::from(gap), i128::MAX));
        }
        if class != Class::Exact {
            return;
        }
        let Some(difference) = self.view(b).minus(self.view(a)) else { return };
        let reversed = matches!(kind, Eq | Ne).then(|| difference.negated());
        for expr in [difference].into_iter().chain(reversed) {
            match kind {
                Ne if self.proves(&expr) => self.learn_natural(expr.offset(-1), MAX_CASES),
                Ne => {}
                _ => self.learn_natural(expr.offset(-gap), MAX_CASES),
            }
        }
    }

    fn learn_equal(&mut self, a: Term, b: Term) {
        let [left, right] = [a, b].map(|it| self.bounds(it));
        self.narrow(a, right);
        self.narrow(b, left);
        match (self.kind(a), self.kind(b)) {
            (Leaf(_), Leaf(_)) if a != b && self.node(b).learnt.alias.is_none() => {
                self.record(b).alias = Some(a);
            }
            (Mod, _) => {
                let (dividend, divisor) = self.pair(a);
                if let Some((modulus @ 1.., remainder)) =
                    self.as_factor(divisor).zip(self.as_factor(b))
                {
                    self.narrow(dividend, Bounds::ANY.aligned(modulus, remainder));
                }
            }
            _ => {}
        }
    }

    /// Learns that an expression is not negative.
    fn learn_natural(&mut self, expr: Option<Linear>, splits: u32) {
        let Some(expr) = expr.map(|it| it.primitive()) else { return };
        for &(atom, times) in expr.terms() {
            let rest = expr.without(atom);
            let slack = self.interval(&rest).max();
            if slack < 1 << 64 {
                let limit = slack.div_euclid(times.abs().into());
                let (min, max) = if times > 0 { (-limit, i128::MAX) } else { (i128::MIN, limit) };
                self.narrow(atom, Bounds::between(min, max));
            }
            if expr.terms().len() > 1 {
                let others = self.leaves_of(&rest);
                let at = self.known.relations.len() as u32;
                let older = self.record(atom).relation.replace(at);
                self.known.relations.push(Relation { expr: expr.clone(), times, others, older });
                self.known.related |= self.node(atom).leaves;
            }
        }
        let Some(splits) = splits.checked_sub(1) else { return };
        let parts = expr.terms().iter().rev().find_map(|&(atom, times)| match self.kind(atom) {
            Div if times.abs() == 1 => Some([self.undivided(&expr, atom), None]),
            _ => self.cases(&expr, atom).filter(|it| it.needs_both).map(|it| it.exprs.map(Some)),
        });
        parts.into_iter().flatten().for_each(|part| self.learn_natural(part, splits));
    }

    /// The constant or the older leaf that a term is known to equal, or else the term.
    #[inline]
    pub fn current(&mut self, term: Term) -> Term {
        match self.bounds(term).as_constant() {
            Some(_) if matches!(self.kind(term), Int(_)) => term,
            Some(value) => self.number(self.ty(term), Number::Int(value)).unwrap_or(term),
            None => self.node(term).learnt.alias.unwrap_or(term),
        }
    }

    /// The value of a condition, if the facts in scope decide it for all lanes.
    pub fn truth(&mut self, condition: Term) -> Option<bool> {
        let refined = self.refine(condition);
        self.as_int(refined).map(|it| it != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chain is longer than facts reach, so some links keep bounds that are only partly known.
    #[test]
    fn bounds_follow_the_facts_in_scope() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut facts = Facts::new();
        let mut chain = vec![facts.leaf(Type::I32)];
        for link in 0..20 {
            let one = facts.int(Type::I32, 1);
            chain.push(facts.intern(Add, Type::I32, &[chain[link], one]));
        }
        // Each scope, with the greatest first link that its facts allow.
        let mut scopes = vec![(facts.scope(), i128::from(i32::MAX))];
        for _ in 0..5000 {
            let link = rng.usize(..chain.len());
            let max = scopes[scopes.len() - 1].1;
            match rng.u8(..4) {
                0 => {
                    let limit = rng.i128(0..1000);
                    scopes.push((facts.scope(), max.min(limit)));
                    facts.narrow(chain[link], Bounds::between(i128::MIN, limit + link as i128));
                }
                1 if scopes.len() > 1 => facts.leave(scopes.pop().expect("there is one").0),
                _ => {
                    let found = facts.bounds(chain[link]).max();
                    let exact = max + link as i128;
                    assert!(found == exact || found > exact && link > 3, "{found} for {exact}");
                }
            }
        }
    }
}
