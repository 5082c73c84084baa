//! The bounds of terms, under the facts in scope.
//!
//! Each node keeps the bounds that it last had, with the epoch that they are for and the latest fact
//! that they stand on. They are worked out again only if that fact has been forgotten, or a newer one
//! is about a part of the term. So learning `y < 4` costs nothing to `x + 1`.

use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::known::FactId;
use crate::table::Node;
use crate::term::Linear;
use crate::{Bounds, Class, Facts, Term, TermKind};

/// Operators through which facts about operands reach the bounds of a result.
const MAX_REACH: u32 = 6;

/// The epoch of bounds that were worked out with too little reach to be kept.
const PROVISIONAL: u32 = u32::MAX;

/// What is left of some bounds after wrapping to a type.
fn wrapped(bounds: Bounds, ty: Type) -> Bounds {
    let all = Class::bounds(ty);
    if bounds.is_within(all) {
        return bounds;
    }
    let (min, step) = bounds.remainders(1 << ty.lane().int_width().unwrap_or(0).min(62));
    all.aligned(step, min)
}

/// The bounds of an operator on two integers, before any wrapping.
fn of_binary(kind: &TermKind, a: Bounds, b: Bounds) -> Bounds {
    let truth = |always: bool, never: bool| Bounds::between(always.into(), (!never).into());
    match kind {
        Add => a.plus(b),
        Sub => a.plus(b.negated()),
        Mul => a.times(b),
        Div => a.divided_by(b),
        Mod => a.modulo(b),
        Min | And => a.minimum(b),
        Max | Or => a.maximum(b),
        Lt => truth(a.max() < b.min(), a.min() >= b.max()),
        Le => truth(a.max() <= b.min(), a.min() > b.max()),
        Eq | Ne => {
            let gap = a.plus(b.negated());
            let is_same = gap.as_constant() == Some(0);
            let differs = gap.min() > 0 || gap.max() < 0 || gap.alignment().1 != 0;
            if *kind == Eq { truth(is_same, differs) } else { truth(differs, is_same) }
        }
        _ => Bounds::ANY,
    }
}

impl Facts {
    /// The bounds of an operator, from those of its operands.
    pub(crate) fn transfer(
        &self,
        kind: &TermKind,
        ty: Type,
        class: Class,
        args: &[Term],
        of: impl Fn(&Node) -> &Bounds,
    ) -> Bounds {
        if !class.is_int() {
            return Bounds::ANY;
        } else if !args.iter().all(|&it| self.node(it).class.is_int()) {
            return Class::bounds(ty);
        }
        let arg = |index: usize| *of(self.node(args[index]));
        let first = || self.ty(args[0]);
        let exact = match *kind {
            Int(int) => return Bounds::point(int),
            Leaf(_) | Apply(..) | Reduce(Mul) => return Class::bounds(ty),
            Cast => return wrapped(arg(0).intersection(Class::bounds(first())), ty),
            Not => Bounds::between(1 - arg(0).max(), 1 - arg(0).min()),
            Select => arg(0).as_constant().map_or(arg(1).union(arg(2)), |it| arg(2 - it as usize)),
            Ramp => {
                let steps = (ty.lane_count() / first().lane_count()) as i128 - 1;
                arg(0).plus(arg(1).times(Bounds::between(0, steps)))
            }
            Reduce(Add) => {
                let run = (first().lane_count() / ty.lane_count()) as i128;
                Bounds::between(arg(0).min().saturating_mul(run), arg(0).max().saturating_mul(run))
            }
            Broadcast | Likely { .. } | Reduce(_) => arg(0),
            Shuffle(_) => (1..args.len()).fold(arg(0), |all, index| all.union(arg(index))),
            _ => of_binary(kind, arg(0), arg(1)),
        };
        if class == Class::Wrapping { wrapped(exact, ty) } else { exact }
    }

    /// What is known of an integer or a condition, under the facts in scope.
    #[inline]
    pub fn bounds(&mut self, term: Term) -> Bounds {
        self.refresh(term, MAX_REACH);
        self.node(term).scoped
    }

    /// Makes a node's `scoped` hold under the facts in scope.
    #[inline]
    fn refresh(&mut self, term: Term, reach: u32) {
        let node = self.node(term);
        if node.epoch != self.known.epoch && node.leaves != 0 {
            self.check(term, reach);
        }
    }

    /// The same, for a node of another epoch. Most facts are about other terms, and change nothing.
    fn check(&mut self, term: Term, reach: u32) {
        let node = &mut self.nodes[term.index()];
        let known = &self.known;
        if node.epoch != PROVISIONAL
            && known.is_in_force(node.basis)
            && (node.leaves & known.constrained == 0
                || !known.has_news(node.epoch, term, node.leaves))
        {
            node.epoch = known.epoch;
        } else {
            self.update(term, reach);
        }
    }

    #[inline(never)]
    fn update(&mut self, term: Term, reach: u32) {
        let node = self.node(term);
        let epoch = self.known.epoch;
        let mut basis = FactId::default();
        let is_open = node.class.is_int() && !matches!(node.kind, Apply(..));
        let mut is_partial = is_open && reach == 0 && !node.args.is_empty();
        for index in 0..if is_open && reach > 0 { node.args.len() } else { 0 } {
            let arg = self.node(term).args[index];
            self.refresh(arg, reach - 1);
            basis = basis.max(self.node(arg).basis);
            is_partial |= self.node(arg).epoch == PROVISIONAL;
        }
        let node = self.node(term);
        let mut bounds = if basis == FactId::default() {
            node.bounds
        } else {
            self.transfer(&node.kind, node.ty, node.class, &node.args, |it| &it.scoped)
        };
        if let Some(&(fact, id)) = self.known.bounds_of(node.learnt) {
            (bounds, basis) = (fact.intersection(bounds), basis.max(id));
        }
        let node = self.node_mut(term);
        node.epoch = if is_partial && reach < MAX_REACH / 2 { PROVISIONAL } else { epoch };
        (node.scoped, node.basis) = (bounds, basis);
    }

    /// The interval of an expression, by the bounds of its atoms.
    pub(crate) fn interval(&mut self, expr: &Linear) -> Bounds {
        Bounds::of_linear(expr, |atom| self.bounds(atom))
    }

    /// The same, with its congruence.
    pub(crate) fn aligned_interval(&mut self, expr: &Linear) -> Bounds {
        let mut sum = Bounds::point(expr.constant.into());
        for &(atom, times) in expr.terms() {
            sum = sum.plus(self.bounds(atom).times(Bounds::point(times.into())));
        }
        sum
    }
}
