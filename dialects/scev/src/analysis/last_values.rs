//! The values that a loop's carried integers end with.
//!
//! A recurrence is taken at the trip count. Any other value is tried for a closed form, perhaps in
//! terms of those that have got one. For what is left, a short loop of constants is simply run.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::IntPredicate::Ult;
use xopt_ir::prelude::*;

use super::sums::{Iterations, Segment};
use super::{Carried, ScalarEvolution};
use crate::expr::{Expr, Exprs, List, LoopId, Rewriter, Visit};

/// How many times a chain of values that depend on one another is followed.
const MAX_CHAIN: usize = 4;
/// How many values may take one another's places in a cycle.
const MAX_ROTATION: usize = 8;
/// How many distinct nodes a closed form may have.
const MAX_NODES: usize = 2000;

/// The carried values of a loop that are no recurrences, by their unknowns.
struct Irregular<'a> {
    exprs: &'a Exprs,
    id: LoopId,
    /// Their steps have the recurrences of the loop put in.
    carried: FxHashMap<Expr, Carried>,
    /// What holds in every iteration.
    facts: Vec<Expr>,
    defined: &'a [Expr],
}

impl Irregular<'_> {
    /// The unknowns that the step of another reads.
    fn read_by_others(&self, unknowns: &[Expr]) -> FxHashSet<Expr> {
        let mut read = FxHashSet::default();
        for &x in unknowns {
            self.exprs.visit(self.carried[&x].next, |node| {
                if node != x && self.exprs.is_input(node) {
                    read.insert(node);
                }
                if self.exprs.precedes(node, self.id.0) { Visit::Skip } else { Visit::Follow }
            });
        }
        read
    }

    /// The value, after some iterations, of one of several that only pass their values round.
    fn rotated(&self, x: Expr, count: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        let mut starts = List::new();
        let mut at = x;
        while starts.is_empty() || at != x {
            if starts.len() == MAX_ROTATION {
                return None;
            }
            starts.push(self.carried.get(&at)?.init);
            at = self.carried[&at].next;
        }
        let count = exprs.resize(count, exprs.width(count).max(8), Sign::Unsigned);
        let phase = exprs.rem(count, exprs.int_like(count, starts.len() as i128), Sign::Unsigned);
        let pick =
            |earlier, at: usize| exprs.select(exprs.exceeds(phase, at - 1), starts[at], earlier);
        Some((1..starts.len()).fold(starts[0], pick))
    }

    /// What `x` is after some iterations, in each of which it becomes `next`.
    fn after(&self, x: Expr, next: Expr, count: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        let mut all = Iterations::new(exprs, self.id, self.facts.clone(), self.defined);
        if let Some(rotated) = self.rotated(x, count) {
            return rotated.computed();
        }
        let is_foreign = |node| {
            node != x && exprs.is_input(node) && !all.is_fixed(node)
                || exprs.loop_of(node) > Some(self.id)
        };
        if exprs.contains(next.computed()?, is_foreign) {
            return None;
        }
        let start = self.carried[&x].init;
        all.advance(next, Segment { x, start, from: exprs.int_like(count, 0), to: count })?
            .computed()
    }
}

impl ScalarEvolution {
    /// The inputs that are not poison, or else the loop would be undefined.
    pub(crate) fn defined_inputs(&self, id: LoopId) -> Vec<Expr> {
        let info = self.known.info(id);
        let mut strict = self.known.facts(info.outside);
        strict.push(info.count);
        if info.is_counted
            && let Some(span) = info.span
        {
            strict.extend([span.from, span.to]);
        }
        strict.into_iter().flat_map(|it| self.exprs.strict_inputs(it)).collect()
    }

    pub(super) fn find_last_values(&mut self, id: LoopId) {
        let info = self.known.info(id);
        if info.count.computed().is_none() || info.carried.is_empty() {
            return;
        }
        let defined = self.defined_inputs(id);
        let mut last = FxHashMap::default();
        let mut pending = Vec::new();
        for carried in &info.carried {
            if let Some(solution) = self.known.solutions.get(&carried.unknown) {
                let mut value = solution.evolution;
                if self.exprs.loop_of(value) == Some(id) {
                    value = self.exprs.at_iteration_given(value, info.count, &defined);
                }
                last.insert(carried.unknown, value);
            } else if carried.init.computed().and(carried.next.computed()).is_some() {
                pending.push(*carried);
            }
        }
        if !pending.is_empty() {
            last.extend(self.solve_irregular(id, &pending, &defined));
            pending.retain(|it| !last.contains_key(&it.unknown));
        }
        if !pending.is_empty()
            && let Some(state) = self.simulate_to_end(id)
        {
            let constant = |x| Some((x, self.exprs.constant(state[&x].clone()?)));
            last.extend(pending.iter().filter_map(|it| constant(it.unknown)));
        }
        let last =
            Vec::from_iter(info.carried.iter().map(|it| self.if_small(*last.get(&it.unknown)?)));
        for (carried, last) in self.known.info_mut(id).carried.iter_mut().zip(last) {
            carried.last = last.into();
        }
    }

    fn if_small(&self, expr: Expr) -> Option<Expr> {
        let mut seen = 0;
        let is_too_many = |_| {
            seen += 1;
            seen > MAX_NODES
        };
        (self.exprs.size(expr) as usize <= MAX_NODES || !self.exprs.contains(expr, is_too_many))
            .then_some(expr)
    }

    /// The last values of those of `pending` that have closed forms, by their unknowns.
    fn solve_irregular(
        &self,
        id: LoopId,
        pending: &[Carried],
        defined: &[Expr],
    ) -> Vec<(Expr, Expr)> {
        let exprs = &self.exprs;
        let info = self.known.info(id);
        let number = exprs.recurrence(&[0, 1].map(|it| exprs.int_like(info.count, it)), id);
        exprs.assume_no_wrap(number, Sign::Unsigned);
        let rewriter = Rewriter::default();
        let solved = |local| self.put_solutions(&rewriter, local, Some(id));
        let mut facts = Vec::from_iter(self.known.facts(info.latch).into_iter().map(solved));
        facts.push(exprs.compare(Ult, number, info.count));
        let carried =
            pending.iter().map(|it| (it.unknown, Carried { next: solved(it.next), ..*it }));
        let irregular = Irregular { exprs, id, carried: carried.collect(), facts, defined };

        let mut unsolved = Vec::from_iter(pending.iter().map(|it| it.unknown));
        let read = irregular.read_by_others(&unsolved);
        let mut last = Vec::new();
        // What each solved one is in any iteration.
        let mut general = FxHashMap::<Expr, Expr>::default();
        for _ in 0..MAX_CHAIN {
            let before = last.len();
            for x in std::mem::take(&mut unsolved) {
                let known =
                    |it| general.get(&it).copied().or(exprs.precedes(it, id.0).then_some(it));
                let next = exprs.rewrite(irregular.carried[&x].next, known);
                let Some(value) = irregular.after(x, next, info.count) else {
                    unsolved.push(x);
                    continue;
                };
                last.push((x, value));
                if read.contains(&x)
                    && let Some(value) = irregular.after(x, next, number)
                {
                    general.insert(x, value);
                }
            }
            if last.len() == before {
                break;
            }
        }
        last
    }
}
