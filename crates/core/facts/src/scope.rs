//! Learning facts, and forgetting them.

use crate::form::{Form, FormRef};
use crate::terms::Node;
use crate::{Bounds, Class, Facts, Kind, Number, Term};

/// How far a condition is taken apart.
const SPLITS: u32 = 16;

/// New facts that are looked through, before it is quicker to take one of them to matter.
const NEWS: usize = 32;

/// What is known of one term. The numbers are places in [`Known`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Learnt {
    bounds: Option<u32>,
    /// The latest relation that has it as an atom.
    pub(crate) relation: Option<u32>,
    /// The older leaf that it equals.
    alias: Option<Term>,
}

/// A form that is not negative, as one of its atoms sees it.
pub(crate) struct Relation {
    pub(crate) form: Form,
    /// The atom's coefficient.
    pub(crate) times: i64,
    /// The leaves of the other atoms.
    pub(crate) others: u64,
    /// The atom's relation before this one.
    pub(crate) older: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Known {
    bounds: Vec<(Bounds, FactId)>,
    pub(crate) relations: Vec<Relation>,
    /// The leaves that any fact is about.
    pub(crate) constrained: u64,
    /// The leaves that any relation is about.
    pub(crate) related: u64,
    /// Names the set of facts that is in force. It is 0 while there are none.
    pub(crate) epoch: u32,
    epochs: u32,
    /// The facts that are in force, oldest first.
    stack: Vec<Fact>,
    /// The terms that are known to be safe from overflow, and those known to fit their types.
    pub(crate) safe: Vec<Term>,
    pub(crate) fitting: Vec<Term>,
}

/// One change to what is known of a term.
struct Fact {
    about: Term,
    leaves: u64,
    /// The epoch that it started.
    epoch: u32,
    before: Learnt,
}

/// A fact by its place and its epoch, or by default none at all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FactId {
    /// How many facts there were, with this one.
    count: u32,
    epoch: u32,
}

impl Known {
    /// The latest bounds that were learnt for a node.
    #[inline]
    pub(crate) fn bounds_of(&self, node: &Node) -> Option<&(Bounds, FactId)> {
        node.learnt.bounds.map(|at| &self.bounds[at as usize])
    }

    #[inline]
    pub(crate) fn is_in_force(&self, id: FactId) -> bool {
        id.count == 0
            || self.stack.get(id.count as usize - 1).is_some_and(|it| it.epoch == id.epoch)
    }

    /// Whether a fact that is in force, and later than an epoch, may be about part of a term.
    #[inline]
    pub(crate) fn has_news(&self, since: u32, term: Term, leaves: u64) -> bool {
        for (age, fact) in self.stack.iter().rev().enumerate() {
            if fact.epoch <= since {
                break;
            } else if fact.leaves & !leaves == 0 && fact.about <= term || age == NEWS {
                return true;
            }
        }
        false
    }
}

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
        let (safe, fitting) = (self.known.safe.len(), self.known.fitting.len());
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
        let known = &mut self.known;
        (known.constrained, known.related, known.epoch) =
            (scope.constrained, scope.related, scope.epoch);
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
        let FormRef { atoms, constant } = self.view(term);
        if let [(atom, 1)] = *atoms
            && atom != term
            && self.node(term).class == Class::Exact
        {
            self.narrow(atom, bounds.plus(Bounds::point(-i128::from(constant))));
        }
    }

    /// Learns the value of a condition. That of a vector teaches nothing.
    pub fn assume(&mut self, condition: Term, value: bool) {
        if !self.ty(condition).is_vector() {
            self.learn(condition, value, SPLITS);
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
            (Kind::Not, _) => self.learn(args[0], !value, splits - 1),
            (Kind::Likely { .. }, _) | (Kind::And, true) | (Kind::Or, false) => {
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
            Kind::Eq => Kind::Ne,
            Kind::Ne => Kind::Eq,
            // Neither holds of a NaN.
            Kind::Lt | Kind::Le if self.node(self.pair(comparison).0).class == Class::Real => {
                return None;
            }
            Kind::Lt => Kind::Le,
            Kind::Le => Kind::Lt,
            _ => return None,
        };
        let (a, b) = self.pair(comparison);
        Some(self.intern(kind, self.ty(comparison), &[b, a]))
    }

    fn learn_comparison(&mut self, comparison: Term) {
        let (kind, (a, b)) = (self.kind(comparison), self.pair(comparison));
        let class = self.node(a).class;
        if !class.is_int() {
            return;
        }
        let left = self.bounds(a);
        let right = self.bounds(b);
        let gap = i64::from(kind == Kind::Lt);
        if kind == Kind::Eq {
            self.learn_equal(a, b);
        } else if kind != Kind::Ne {
            self.narrow(a, Bounds::between(i128::MIN, right.max() - i128::from(gap)));
            self.narrow(b, Bounds::between(left.min() + i128::from(gap), i128::MAX));
        }
        let difference = self.view(b).plus(-1, self.view(a)).filter(|_| class == Class::Exact);
        let Some(difference) = difference else { return };
        let reversed = matches!(kind, Kind::Eq | Kind::Ne).then(|| difference.negated());
        for form in [difference].into_iter().chain(reversed) {
            match kind {
                Kind::Ne if self.proves(&form) => self.learn_natural(form.offset(-1), 3),
                Kind::Ne => {}
                _ => self.learn_natural(form.offset(-gap), 3),
            }
        }
    }

    fn learn_equal(&mut self, a: Term, b: Term) {
        let (left, right) = (self.bounds(a), self.bounds(b));
        self.narrow(a, right);
        self.narrow(b, left);
        match (self.kind(a), self.kind(b)) {
            (Kind::Leaf(_), Kind::Leaf(_)) if a != b && self.node(b).learnt.alias.is_none() => {
                self.record(b).alias = Some(a);
            }
            (Kind::Mod, _) => {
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

    /// Learns that a form is not negative.
    fn learn_natural(&mut self, form: Option<Form>, splits: u32) {
        let Some(form) = form.map(Form::primitive) else { return };
        for &(atom, times) in &form.atoms {
            let rest = form.without(atom);
            let slack = self.range_of(&rest).1;
            if slack < 1 << 64 {
                let limit = slack.div_euclid(times.abs().into());
                let (min, max) = if times > 0 { (-limit, i128::MAX) } else { (i128::MIN, limit) };
                self.narrow(atom, Bounds::between(min, max));
            }
            if form.atoms.len() > 1 {
                let others = self.leaves_of(&rest);
                let at = self.known.relations.len() as u32;
                let older = self.record(atom).relation.replace(at);
                self.known.relations.push(Relation { form: form.clone(), times, others, older });
                self.known.related |= self.node(atom).leaves;
            }
        }
        let Some(splits) = splits.checked_sub(1) else { return };
        let parts = form.atoms.iter().rev().find_map(|&(atom, times)| match self.kind(atom) {
            Kind::Div if times.abs() == 1 => Some([self.undivided(&form, atom), None]),
            _ => self.cases(&form, atom).filter(|it| it.needs_both).map(|it| it.forms.map(Some)),
        });
        parts.into_iter().flatten().for_each(|part| self.learn_natural(part, splits));
    }

    /// The constant or the older leaf that a term is known to equal, or else the term.
    #[inline]
    pub fn current(&mut self, term: Term) -> Term {
        match self.scoped(term).as_constant() {
            Some(_) if matches!(self.kind(term), Kind::Int(_)) => term,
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
    use xopt_ir::Type;

    use super::*;

    /// The chain is longer than facts reach, so some links keep bounds that are only partly known.
    #[test]
    fn bounds_follow_the_facts_in_scope() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut facts = Facts::new();
        let mut chain = vec![facts.leaf(Type::I32)];
        for link in 0..20 {
            let one = facts.int(Type::I32, 1);
            chain.push(facts.intern(Kind::Add, Type::I32, &[chain[link], one]));
        }
        // Each scope, with the greatest first link that its facts allow.
        let mut scopes = vec![(facts.scope(), i128::from(i32::MAX))];
        for _ in 0..5000 {
            let link = rng.usize(..chain.len());
            let most = scopes[scopes.len() - 1].1;
            match rng.u8(..4) {
                0 => {
                    let limit = rng.i128(0..1000);
                    scopes.push((facts.scope(), most.min(limit)));
                    facts.narrow(chain[link], Bounds::between(i128::MIN, limit + link as i128));
                }
                1 if scopes.len() > 1 => facts.leave(scopes.pop().expect("there is one").0),
                _ => {
                    let found = facts.bounds(chain[link]).max();
                    let exact = most + link as i128;
                    assert!(found == exact || found > exact && link > 3, "{found} for {exact}");
                }
            }
        }
    }
}
