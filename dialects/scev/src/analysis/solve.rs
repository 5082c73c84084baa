//! Finds the recurrences of a loop's carried values.

use rustc_hash::FxHashMap;
use xopt_arith::Overflow;
use xopt_ir::prelude::*;

use super::read::{Operator, flag, operator, promises};
use super::{ScalarEvolution, Solution};
use crate::expr::{Expr, Exprs, Kind, List, LoopId, Rewriter};

/// The highest degree of a recurrence. It is also how often the unsolved are tried again.
pub(super) const MAX_DEGREE: usize = 10;

impl Exprs {
    /// `expr` as `a * x + b`, where `b` does not contain `x`.
    pub(super) fn linear_in(&mut self, expr: Expr, x: Expr) -> Option<[Expr; 2]> {
        self.split_linear(expr, x, &mut FxHashMap::default())
    }

    fn split_linear(
        &mut self,
        expr: Expr,
        x: Expr,
        known: &mut FxHashMap<Expr, [Expr; 2]>,
    ) -> Option<[Expr; 2]> {
        let zero = self.int_like(expr, 0);
        if expr <= x {
            return Some(if expr == x { [self.int_like(x, 1), zero] } else { [zero, expr] });
        }
        if let Some(&parts) = known.get(&expr) {
            return Some(parts);
        }
        let (mut factors, mut rests) = (List::new(), List::new());
        for operand in self.list(expr) {
            let [factor, rest] = self.split_linear(operand, x, known)?;
            factors.push(factor);
            rests.push(rest);
        }
        let with_x: SmallVec<[usize; 2]> =
            (0..factors.len()).filter(|&it| !self.is_zero(factors[it])).collect();
        let parts = match (self.kind(expr), &with_x[..]) {
            (_, []) if rests[..] == *self.operands(expr) => [zero, expr],
            (Kind::Add, _) => [self.add(&factors), self.add(&rests)],
            (Kind::Mul, &[only]) => {
                let rest = self.mul(&rests);
                rests[only] = factors[only];
                [self.mul(&rests), rest]
            }
            // With unequal factors, an arm that drops a poison `x` would still be poison.
            (Kind::Select, [1, 2]) if factors[1] == factors[2] => {
                [factors[1], self.select(rests[0], rests[1], rests[2])]
            }
            _ => return None,
        };
        known.insert(expr, parts);
        Some(parts)
    }

    /// The operands of an invariant or a recurrence of a loop, as a polynomial.
    fn polynomial(&self, expr: Expr, id: LoopId) -> Option<List> {
        let is_polynomial = self.precedes(expr, id.0) || self.loop_of(expr) == Some(id);
        let operands = self.parts(expr.computed()?, &Kind::Recurrence(id));
        (is_polynomial && operands.len() <= MAX_DEGREE).then_some(operands)
    }

    /// The recurrence that starts at `init` and goes from `x` to `next`.
    fn solve_polynomial(&mut self, x: Expr, init: Expr, next: Expr, id: LoopId) -> Option<Expr> {
        let [factor, rest] = self.linear_in(next.computed()?, x)?;
        let factor = self.as_constant(factor)?.clone();
        let mut operands = self.polynomial(rest, id)?;
        if factor.is_one() {
            operands.insert(0, init);
        } else {
            // A value that lags one iteration behind a polynomial is one if its start fits.
            for at in (1..operands.len()).rev() {
                operands[at - 1] = self.sub(operands[at - 1], operands[at]);
            }
            (factor.is_zero() && operands[0] == init).then_some(())?;
        }
        self.recurrence(&operands, id).computed()
    }
}

#[derive(Clone, Copy)]
struct Solutions<'a> {
    known: &'a FxHashMap<Expr, Solution>,
    only: Option<LoopId>,
}

impl Solutions<'_> {
    fn of(self, unknown: Expr) -> Option<Solution> {
        self.known.get(&unknown).copied().filter(|it| self.only.is_none_or(|id| id == it.id))
    }

    fn put(self, rewriter: &mut Rewriter, exprs: &mut Exprs, expr: Expr) -> Expr {
        rewriter.rewrite(exprs, expr, &mut |rewriter, exprs, node| match *exprs.kind(node) {
            _ if self.only.is_some_and(|id| exprs.precedes(node, id.0)) => Some(node),
            Kind::Unknown(_) => self.put(rewriter, exprs, self.of(node)?.evolution).computed(),
            // Had it wrapped, it would be poison, and so would its extension.
            Kind::Extend(sign) => {
                let narrow = self
                    .of(exprs.operands(node)[0])
                    .filter(|it| it.promised.contains(flag(sign)))?;
                let mut operands = exprs.list(narrow.evolution);
                let width = exprs.width(node);
                operands.iter_mut().for_each(|it| *it = exprs.resize(*it, width, sign));
                let wide = exprs.recurrence(&operands, narrow.id);
                Some(self.put(rewriter, exprs, wide))
            }
            // It is the same recurrence in other terms, so its flags still hold.
            Kind::Recurrence(id) => {
                let operands: List =
                    exprs.list(node).iter().map(|&it| self.put(rewriter, exprs, it)).collect();
                let new = exprs.recurrence(&operands, id);
                for sign in [Sign::Signed, Sign::Unsigned] {
                    if exprs.no_wrap(node).holds(sign) && exprs.loop_of(new) == Some(id) {
                        exprs.assume_no_wrap(new, sign);
                    }
                }
                Some(new)
            }
            _ => None,
        })
    }
}

impl ScalarEvolution {
    /// Solves a loop, once all that is in it has been visited.
    pub(super) fn close_loop(&mut self, ir: &Ir, id: LoopId) {
        let end = self.exprs.advance();
        let info = self.known.info_mut(id);
        info.end = end;
        if info.is_counted {
            self.count_span(ir, id);
        } else {
            self.solve_recurrences(ir, id);
            self.count_exits(ir, id);
        }
        // With the count known, more extensions are recurrences.
        self.solve_recurrences(ir, id);
        self.find_last_values(id);

        let info = self.known.info(id);
        let ends = info.bound.computed().is_some()
            || info.is_counted && !ir.has_trait(info.entry, Trait::MayDiverge);
        self.known.info_mut(id).is_removable = ends && info.counts_at_entry.0 == self.known.effects;
        if !ends {
            self.may_diverge();
        }
    }

    fn solve_recurrences(&mut self, ir: &Ir, id: LoopId) {
        for _ in 0..MAX_DEGREE {
            let mut rewriter = Rewriter::default();
            let solved = self.known.solutions.len();
            for index in 0..self.known.info(id).carried.len() {
                let it = &self.known.info(id).carried[index];
                let (x, init, next) = (it.unknown, it.init, it.next);
                if let Some(known) = self.known.solutions.get(&x) {
                    self.exprs.bound_by_loop(known.evolution);
                    continue;
                }
                let next = self.put_solutions(&mut rewriter, next, Some(id));
                if let Some(evolution) = self.exprs.solve_polynomial(x, init, next, id) {
                    self.exprs.bound_by_loop(evolution);
                    let promised = self.promised(ir, id, index, evolution);
                    self.known.solutions.insert(x, Solution { id, evolution, promised });
                }
            }
            if solved == self.known.solutions.len() {
                break;
            }
        }
    }

    /// The op that adds to or subtracts from a carried value to give the next, and the amount.
    pub(crate) fn increment(&self, ir: &Ir, id: LoopId, index: usize) -> Option<(Op, Value)> {
        let carried = &self.known.info(id).carried[index];
        let op = ir.defining_op(self.known.origin(carried.next_value?))?;
        let sides = match operator(ir, op)? {
            Operator::Add => 0..2,
            Operator::Sub => 0..1,
            _ => return None,
        };
        let own =
            sides.into_iter().find(|&it| self.known.origin(ir.operand(op, it)) == carried.arg)?;
        Some((op, ir.operand(op, 1 - own)))
    }

    /// The ways in which a carried value cannot wrap without becoming poison.
    fn promised(&self, ir: &Ir, id: LoopId, index: usize, evolution: Expr) -> Flags<Overflow> {
        let (Some((op, _)), 1) = (self.increment(ir, id, index), self.exprs.degree(evolution))
        else {
            return Flags::default();
        };
        let step = self.exprs.range(self.exprs.operands(evolution)[1]);
        let can_negate = *step.min(Sign::Signed) != Int::min_value(step.width(), Sign::Signed);
        match promises(ir, op) {
            flags if operator(ir, op) == Some(Operator::Add) => flags,
            flags if flags.contains(Overflow::Nsw) && can_negate => Overflow::Nsw.into(),
            _ => Flags::default(),
        }
    }

    /// An expression with solutions in place of the unknowns of one loop, or of all.
    pub(super) fn put_solutions(
        &mut self,
        rewriter: &mut Rewriter,
        expr: Expr,
        only: Option<LoopId>,
    ) -> Expr {
        Solutions { known: &self.known.solutions, only }.put(rewriter, &mut self.exprs, expr)
    }

    /// The evolution that a local expression stands for.
    pub(crate) fn resolve(&mut self, local: Expr) -> Expr {
        let mut resolver = std::mem::take(&mut self.known.resolver);
        let evolution = self.put_solutions(&mut resolver, local, None);
        self.known.resolver = resolver;
        evolution
    }

    /// A local expression with the solutions of one loop put in.
    pub(crate) fn resolve_in(&mut self, local: Expr, id: LoopId) -> Expr {
        self.put_solutions(&mut Rewriter::default(), local, Some(id))
    }

    /// What a local expression is in the iteration that leaves a loop by an exit.
    pub(super) fn on_leaving(&mut self, ir: &Ir, local: Expr, id: LoopId) -> Expr {
        let info = self.known.info_mut(id);
        let carried = &info.carried;
        let is_counted = info.is_counted;
        let header = info.header;
        let last = |value| match ir.definition(value) {
            Definition::Argument(block, index) if block == header && !is_counted => {
                carried[index].last
            }
            _ => Expr::COULD_NOT_COMPUTE,
        };
        info.leaving.rewrite(&mut self.exprs, local, &mut |_, exprs, node| match exprs.kind(node) {
            _ if exprs.precedes(node, id.0) => Some(node),
            &Kind::Unknown(value) => Some(last(value)),
            _ => None,
        })
    }
}
