//! Simplifies one operator whose operands are simple already.
//!
//! Most steps offer a candidate, and the one that takes fewer operators is kept: `min(x + 1, y + 1)`
//! is offered `min(x, y) + 1`, and takes it. Depth and trials are bounded, so each operator takes
//! constant time.

mod choices;
mod compare;
mod divide;
mod rules;
mod sums;
mod vectors;

use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::table::Binary;
use crate::{Class, Facts, Number, Term, TermKind};

/// Simplifications inside one another.
const MAX_DEPTH: u32 = 16;
/// The same, for those that may come to nothing, and how many of those one operator gets in all.
const MAX_TRIAL_DEPTH: u32 = 7;
const MAX_TRIALS: u32 = 14;
/// Operators through which a term is simplified again.
const MAX_REFINED_DEPTH: u32 = 3;

impl Facts {
    /// The simplest term that equals an operator under the facts in scope. `ty` is its type.
    pub fn apply(&mut self, kind: TermKind, ty: Type, args: &[Term]) -> Term {
        if let Some(operand) = self.identity(kind, args) {
            return self.current(operand);
        }
        let plain = self.intern(kind, ty, args);
        let node = self.node(plain);
        let epoch = if node.leaves & self.known.constrained == 0 { 0 } else { self.known.epoch };
        match node.simplest {
            Some((then, simplest)) if then == epoch => simplest,
            _ if args.is_empty() => plain,
            _ if self.depth >= MAX_DEPTH => {
                self.refusals += 1;
                plain
            }
            _ => self.work_out(plain, epoch),
        }
    }

    /// The operand that an operator leaves as it is. This needs no term to be made.
    #[inline]
    fn identity(&self, kind: TermKind, args: &[Term]) -> Option<Term> {
        let (neutral, is_commutative) = match kind {
            Add => (0, true),
            Sub => (0, false),
            Mul => (1, true),
            _ => return None,
        };
        match *args {
            [a, b] if self.as_int(b) == Some(neutral) => Some(a),
            [a, b] if is_commutative && self.as_int(a) == Some(neutral) => Some(b),
            _ => None,
        }
    }

    #[inline(never)]
    fn work_out(&mut self, plain: Term, epoch: u32) -> Term {
        if self.depth == 0 {
            self.trials = MAX_TRIALS;
        }
        let refusals = self.refusals;
        self.depth += 1;
        // A sum is likely to be regrouped, and is only a constant by a fact about all of it.
        let node = self.node(plain);
        let is_unknown = self.is_sum(plain) && self.known.bounds_of(node.learnt).is_none();
        let mut simplest = if is_unknown { plain } else { self.current(plain) };
        if simplest == plain {
            let simpler = self.simplify(plain).unwrap_or(plain);
            simplest = self.current(simpler);
        }
        self.depth -= 1;
        if self.depth == 0 || self.refusals == refusals || self.depth <= 2 && self.trials > 0 {
            self.node_mut(plain).simplest = Some((epoch, simplest));
        }
        simplest
    }

    /// An operator whose result has the type of its first operand.
    pub(crate) fn binary(&mut self, kind: TermKind, a: Term, b: Term) -> Term {
        self.apply(kind, self.ty(a), &[a, b])
    }

    pub(crate) fn not(&mut self, condition: Term) -> Term {
        self.apply(Not, self.ty(condition), &[condition])
    }

    /// Works out an alternative, unless too many have been.
    fn attempt(&mut self, work: impl FnOnce(&mut Facts) -> Option<Term>) -> Option<Term> {
        if self.trials == 0 || self.depth >= MAX_TRIAL_DEPTH {
            self.refusals += 1;
            return None;
        }
        self.trials -= 1;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Replaces `best` by an alternative, if that is cheaper.
    fn consider(&mut self, best: &mut Term, work: impl FnOnce(&mut Facts) -> Option<Term>) {
        let candidate = self.attempt(work);
        *best = self.cheaper(*best, candidate);
    }

    /// Simplifies the top of a term again, for facts that have been learnt since it was made.
    pub fn refine(&mut self, term: Term) -> Term {
        let refined = self.refine_within(term, self.known.constrained, MAX_REFINED_DEPTH);
        if self.is_safe(refined) { refined } else { term }
    }

    /// The same, where all that is new is the value of a condition.
    fn refine_for(&mut self, term: Term, condition: Term) -> Term {
        self.refine_within(term, self.node(condition).leaves, MAX_REFINED_DEPTH)
    }

    fn refine_within(&mut self, term: Term, leaves: u64, reach: u32) -> Term {
        let now = self.current(term);
        let node = self.node(term);
        if now != term || reach == 0 || node.leaves & leaves == 0 || node.args.is_empty() {
            return now;
        }
        let kind = node.kind;
        let ty = node.ty;
        let mut args = node.args();
        args.iter_mut().for_each(|arg| *arg = self.refine_within(*arg, leaves, reach - 1));
        let refined = self.apply(kind, ty, &args);
        if self.args(refined).is_empty() { refined } else { self.cheaper(term, Some(refined)) }
    }

    fn simplify(&mut self, term: Term) -> Option<Term> {
        let kind = self.kind(term);
        let ty = self.ty(term);
        let args = self.node(term).args();
        if let [a, b] = args[..]
            && let (Some(x), Some(y)) = (self.kind(a).number(), self.kind(b).number())
            && let Some(result) = kind.evaluate(self.ty(a), x, y)
        {
            return self.number(ty, result);
        }
        if let Some(simpler) = self.vector(term) {
            return Some(simpler);
        }
        let class = self.node(args[0]).class;
        let best = match kind {
            Add | Sub | Mul | Div if class == Class::Real => self.real(term),
            Add | Sub | Mul => self.sum(term),
            Div | Mod if class.is_int() => self.divide(term),
            Min | Max if class == Class::Real => (args[0] == args[1]).then(|| args[0]),
            _ if kind.is_comparison() && class == Class::Real => None,
            Min | Max => self.min_max(term),
            Eq | Ne | Lt | Le => self.compare(term),
            And | Or => self.connective(term),
            Not => self.inverse(args[0]).filter(|&it| self.excess(it, term) <= 0),
            Select => self.select(term),
            Cast => self.cast(args[0], ty),
            Likely { .. } => self.kind(args[0]).number().map(|_| args[0]),
            _ => None,
        };
        let mut best = best.unwrap_or(term);
        self.apply_rules(&mut best);
        if args.len() == 2 && args.iter().any(|&it| matches!(self.kind(it), Select)) {
            self.consider(&mut best, |facts| facts.over_select(term));
        }
        Some(best)
    }

    fn cast(&mut self, operand: Term, ty: Type) -> Option<Term> {
        let from = self.ty(operand);
        let class = Class::of(ty);
        if from == ty {
            return Some(operand);
        } else if let Some(number) = self.kind(operand).number() {
            let (min, max) = Class::limits(ty);
            let is_defined = match number {
                Number::Real(real) if class.is_int() => {
                    real.is_finite() && (min..=max).contains(&number.to_int())
                }
                _ => class != Class::Other,
            };
            return is_defined.then(|| self.intern(number.fit(ty).kind(), ty, &[]));
        }
        let (Cast, &[inner]) = (self.kind(operand), self.args(operand)) else { return None };
        let width = |ty: Type| ty.lane().width();
        let is_transparent = match (self.node(inner).class, Class::of(from)) {
            (Class::Real, Class::Real) => width(from) > width(self.ty(inner)),
            (source, middle) if source.is_int() && middle.is_int() => {
                class.is_int() && width(ty) <= width(from)
                    || self.bounds(inner).is_within(Class::bounds(from))
            }
            _ => false,
        };
        is_transparent.then(|| self.apply(Cast, ty, &[inner]))
    }

    /// Floats only lose their identities, and have their constants gathered if that is allowed.
    fn real(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, a, b, .. } = self.as_binary(term);
        let Some(Number::Real(constant)) = self.kind(b).number() else { return None };
        let identity: f64 = match kind {
            Add => -0.0,
            Sub => 0.0,
            _ => 1.0,
        };
        if constant.to_bits() == identity.to_bits() || self.reassociates && constant == identity {
            return Some(a);
        } else if !self.reassociates {
            return None;
        } else if kind == Sub {
            let negated = self.number(self.ty(a), Number::Real(-constant))?;
            return Some(self.binary(Add, a, negated));
        }
        let (rest, inner) = self.as_pair(a, kind)?;
        let ty = self.ty(a);
        let gathered = kind.evaluate(ty, self.kind(inner).number()?, Number::Real(constant))?;
        if kind == Div || !matches!(gathered.fit(ty), Number::Real(it) if it.is_finite()) {
            return None;
        }
        let gathered = self.number(ty, gathered)?;
        Some(self.binary(kind, rest, gathered))
    }
}
