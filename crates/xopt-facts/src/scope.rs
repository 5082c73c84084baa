//! Learning facts, and forgetting them.

use rustc_hash::FxHashMap;

use crate::form::Form;
use crate::{Bounds, Class, Facts, Kind, Term};

/// How far a condition is taken apart.
const SPLITS: u32 = 16;

#[derive(Default)]
pub(crate) struct Known {
    pub(crate) bounds: FxHashMap<Term, Bounds>,
    /// For each atom, the forms with it that are not negative.
    pub(crate) relations: FxHashMap<Term, Vec<Form>>,
    /// Leaves that equal an older one.
    aliases: FxHashMap<Term, Term>,
    /// The leaves that any fact is about.
    pub(crate) constrained: u64,
    /// The leaves that any relation is about.
    pub(crate) related: u64,
    /// Names the set of facts that is in force. It is 0 while there are none.
    pub(crate) epoch: u32,
    epochs: u32,
    undo: Vec<Undo>,
}

enum Undo {
    Bounds(Term, Option<Bounds>),
    Relation(Term),
    Alias(Term),
}

/// The facts that were in force at some point.
#[derive(Clone, Copy)]
#[must_use]
pub struct Scope {
    changes: usize,
    constrained: u64,
    related: u64,
    epoch: u32,
}

impl Facts {
    /// Notes which facts are in force, for [`Facts::leave`].
    pub fn scope(&self) -> Scope {
        let Known { constrained, related, epoch, ref undo, .. } = self.known;
        Scope { changes: undo.len(), constrained, related, epoch }
    }

    /// Forgets all that has been learnt since `scope`.
    pub fn leave(&mut self, scope: Scope) {
        let known = &mut self.known;
        for undo in known.undo.drain(scope.changes..).rev() {
            match undo {
                Undo::Bounds(term, Some(bounds)) => _ = known.bounds.insert(term, bounds),
                Undo::Bounds(term, None) => _ = known.bounds.remove(&term),
                Undo::Relation(atom) => _ = known.relations.entry(atom).or_default().pop(),
                Undo::Alias(leaf) => _ = known.aliases.remove(&leaf),
            }
        }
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

    fn record(&mut self, about: Term, undo: Undo) {
        self.known.constrained |= self.node(about).leaves;
        self.known.epochs += 1;
        self.known.epoch = self.known.epochs;
        self.known.undo.push(undo);
    }

    /// Learns that an integer is within some bounds.
    pub fn narrow(&mut self, term: Term, bounds: Bounds) {
        let before = self.bounds(term);
        let after = before.and(bounds);
        if after == before {
            return;
        }
        let hidden = self.known.bounds.insert(term, after);
        self.record(term, Undo::Bounds(term, hidden));
        let form = self.form(term);
        if let [(atom, 1)] = form.atoms[..]
            && atom != term
            && self.node(term).class == Class::Exact
        {
            self.narrow(atom, bounds.plus(Bounds::point(-i128::from(form.constant))));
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
        let (kind, args) = (self.kind(condition), self.node(condition).args());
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
        let (left, right, gap) = (self.bounds(a), self.bounds(b), i64::from(kind == Kind::Lt));
        if kind == Kind::Eq {
            self.learn_equal(a, b);
        } else if kind != Kind::Ne {
            self.narrow(a, Bounds::between(i128::MIN, right.max() - i128::from(gap)));
            self.narrow(b, Bounds::between(left.min() + i128::from(gap), i128::MAX));
        }
        let difference = self.form(b).plus(-1, &self.form(a)).filter(|_| class == Class::Exact);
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
            (Kind::Leaf(_), Kind::Leaf(_)) if a != b && !self.known.aliases.contains_key(&b) => {
                self.known.aliases.insert(b, a);
                self.record(b, Undo::Alias(b));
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
                self.known.relations.entry(atom).or_default().push(form.clone());
                self.known.related |= self.node(atom).leaves;
                self.record(atom, Undo::Relation(atom));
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
    pub fn current(&mut self, term: Term) -> Term {
        let node = self.node(term);
        if !node.class.is_int() || matches!(node.kind, Kind::Int(_)) {
            return term;
        }
        let (ty, is_leaf) = (node.ty, node.args.is_empty());
        let constant = self.bounds(term).as_constant();
        let alias = || self.known.aliases.get(&term).copied().filter(|_| is_leaf);
        let alias = if self.known.aliases.is_empty() { None } else { alias() };
        constant.and_then(|it| self.number(ty, crate::Number::Int(it))).or(alias).unwrap_or(term)
    }

    /// The value of a condition, if the facts in scope decide it for all lanes.
    pub fn truth(&mut self, condition: Term) -> Option<bool> {
        let refined = self.refine(condition);
        self.as_int(refined).map(|it| it != 0)
    }
}
