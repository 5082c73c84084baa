//! Keeps simplification from bringing in an overflow that matters.
//!
//! Sums and products of an [exact](Class::Exact) type wrap when they run, so any regrouping of them
//! gives the same bits. An operator such as `min`, `/` or `<` *observes* its operands: it is only
//! right if they have not wrapped. A term is *safe* if all that it observes fits its type. The
//! program's own terms are taken to be safe, and a new one must be shown to be.

use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::term::Linear;
use crate::{Bounds, Class, Facts, Term, TermKind};

/// How many operators deep a new term is checked.
const MAX_DEPTH: u32 = 12;
/// How many of the latest observed terms are looked through, and how many are compared with.
const MAX_SEARCH: usize = 64;
const MAX_WITNESSES: usize = 8;

/// What holds of a term until the scope in which it was found is left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Safe = 1,
    Fits = 2,
}

impl Facts {
    /// As [`Facts::apply`], for an operator that the program runs and whose result will be
    /// computed as the term says. It gives the same value wherever the program does not overflow.
    pub fn apply_safely(&mut self, kind: TermKind, ty: Type, args: &[Term]) -> Term {
        self.minds_overflow = true;
        let observes = self.observes(kind, args);
        for &arg in args {
            self.mark(arg, Mark::Safe);
            if observes {
                self.assume_fits(arg);
            }
        }
        let simplest = self.apply(kind, ty, args);
        if self.is_safe(simplest) { simplest } else { self.intern(kind, ty, args) }
    }

    /// Notes that the program observes a term here, as an operand of a statement does.
    pub fn assume_fits(&mut self, term: Term) {
        self.mark(term, Mark::Safe);
        if self.node(term).class == Class::Exact && self.may_wrap(term) {
            self.mark(term, Mark::Fits);
            if let Broadcast | Ramp | Likely { .. } = self.kind(term) {
                self.assume_fits(self.args(term)[0]);
            }
        }
    }

    /// Whether a statement may take a term here, though the program did not.
    pub fn may_observe(&mut self, term: Term) -> bool {
        self.is_safe(term) && self.fits(term, MAX_DEPTH)
    }

    pub(crate) fn is_safe(&mut self, term: Term) -> bool {
        !self.minds_overflow || self.is_safe_within(term, MAX_DEPTH)
    }

    fn is_safe_within(&mut self, term: Term, depth: u32) -> bool {
        if self.has_mark(term, Mark::Safe) || self.args(term).is_empty() {
            return true;
        }
        let args = self.node(term).args();
        let observes = self.observes(self.kind(term), &args);
        let is_safe = depth > 0
            && args.iter().all(|&arg| {
                self.is_safe_within(arg, depth - 1) && (!observes || self.fits(arg, depth - 1))
            });
        if is_safe {
            self.mark(term, Mark::Safe);
        }
        is_safe
    }

    fn observes(&self, kind: TermKind, args: &[Term]) -> bool {
        match kind {
            Add | Sub | Mul | Reduce(Add | Mul) => false,
            Select | Broadcast | Ramp | Likely { .. } | Shuffle(_) => false,
            Mod => !self.as_factor(args[1]).is_some_and(|it| it > 0 && it.count_ones() == 1),
            _ => true,
        }
    }

    /// Whether a safe term can be outside its type at all.
    fn may_wrap(&self, term: Term) -> bool {
        match self.kind(term) {
            Div => self.division(term, Div).is_none(),
            Mod => false,
            kind => !self.observes(kind, self.args(term)),
        }
    }

    fn fits(&mut self, term: Term, depth: u32) -> bool {
        if self.node(term).class != Class::Exact
            || !self.may_wrap(term)
            || self.has_mark(term, Mark::Fits)
        {
            return true;
        }
        if let Select | Broadcast | Likely { .. } | Shuffle(_) = self.kind(term)
            && depth > 0
            && self.node(term).args().iter().all(|&arg| self.fits(arg, depth - 1))
        {
            return true;
        }
        let ty = self.ty(term);
        let bounds = self.bounds(term);
        let (min, max) = Class::limits(ty);
        if min <= bounds.min() && bounds.max() <= max {
            return true;
        }
        // It fits if it lies between two terms that do.
        let leaves = self.node(term).leaves;
        let latest = self.known.fitting.iter().rev().copied();
        let is_related = |&it: &Term| self.ty(it) == ty && self.node(it).leaves & leaves != 0;
        let witnesses: SmallVec<[Term; MAX_WITNESSES]> =
            latest.take(MAX_SEARCH).filter(is_related).take(MAX_WITNESSES).collect();
        if witnesses.iter().any(|&it| self.is_multiple(it, term)) {
            return true;
        }
        let proves = |facts: &mut Facts, sign: i64, limit: i128| {
            let Ok(slack) = i64::try_from(limit.abs()) else { return false };
            Linear::constant(slack).plus(sign, facts.view(term)).is_some_and(|it| facts.proves(&it))
        };
        let is_below = bounds.max() <= max
            || witnesses.iter().any(|&it| self.is_at_most(term, it))
            || proves(self, -1, max);
        is_below
            && (min <= bounds.min()
                || witnesses.iter().any(|&it| self.is_at_most(it, term))
                || proves(self, 1, min))
    }

    /// Whether `whole` is at least twice `part`, or minus that, give or take a quarter of the type.
    fn is_multiple(&mut self, whole: Term, part: Term) -> bool {
        let Some(&(atom, times)) = self.view(part).terms().first() else { return false };
        let factor = self.view(whole).coefficient(atom) / times;
        let Some(rest) = self.view(whole).plus(-factor, self.view(part)) else { return false };
        let reach = Class::limits(self.ty(part)).1 / 2;
        self.interval(&rest).is_within(Bounds::between(-reach, reach)) && factor.abs() > 1
    }

    fn has_mark(&self, term: Term, mark: Mark) -> bool {
        self.node(term).marks & mark as u8 != 0
    }

    fn mark(&mut self, term: Term, mark: Mark) {
        if !self.has_mark(term, mark) {
            self.node_mut(term).marks |= mark as u8;
            match mark {
                Mark::Safe => self.known.safe.push(term),
                Mark::Fits => self.known.fitting.push(term),
            }
        }
    }

    /// Takes back the marks that were made after there were so many of each.
    pub(crate) fn unmark_since(&mut self, safe: usize, fitting: usize) {
        for term in self.known.safe.split_off(safe) {
            self.node_mut(term).marks &= !(Mark::Safe as u8);
        }
        for term in self.known.fitting.split_off(fitting) {
            self.node_mut(term).marks &= !(Mark::Fits as u8);
        }
    }
}
