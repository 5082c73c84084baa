//! Finds the add-recurrences of a loop's carried values (Bachmann, Wang and Zima's chains of recurrences).
//!
//! A value that gains a polynomial in each iteration is a polynomial of the next degree. With `i` as
//! `{0,+,1}`, `s += i` from `a` is `{a,+,0,+,1}`. Each round solves those whose steps are solved.

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::{Carried, MAX_DEGREE, ScalarEvolution, Solution};
use crate::expr::{Expr, ExprKind, Exprs, List, LoopId, Rewriter};

impl Exprs {
    /// `expr` as `a * x + b`, where `b` does not contain `x`.
    pub(super) fn linear_in(&self, expr: Expr, x: Expr) -> Option<[Expr; 2]> {
        self.split(expr, x, &mut FxHashMap::default())
    }

    fn split(
        &self,
        expr: Expr,
        x: Expr,
        known: &mut FxHashMap<Expr, [Expr; 2]>,
    ) -> Option<[Expr; 2]> {
        let zero = self.int_like(expr, 0);
        if expr <= x {
            return Some(if expr == x { [self.int_like(x, 1), zero] } else { [zero, expr] });
        } else if let Some(&parts) = known.get(&expr) {
            return Some(parts);
        }
        let mut factors = List::new();
        let mut rests = List::new();
        for &operand in self.operands(expr) {
            let [factor, rest] = self.split(operand, x, known)?;
            factors.push(factor);
            rests.push(rest);
        }
        let with_x: SmallVec<[usize; 2]> =
            (0..factors.len()).filter(|&it| !self.is_zero(factors[it])).collect();
        let parts = match (self.kind(expr), &with_x[..]) {
            (_, []) if rests[..] == *self.operands(expr) => [zero, expr],
            (ExprKind::Add, _) => [self.add(&factors), self.add(&rests)],
            (ExprKind::Mul, &[only]) => {
                let rest = self.mul(&rests);
                rests[only] = factors[only];
                [self.mul(&rests), rest]
            }
            // With unequal factors, an arm that drops a poison `x` would still be poison.
            (ExprKind::Select, [1, 2]) if factors[1] == factors[2] => {
                [factors[1], self.select(rests[0], rests[1], rests[2])]
            }
            _ => return None,
        };
        known.insert(expr, parts);
        Some(parts)
    }

    /// The recurrence that starts at `init` and goes from `x` to `next`.
    fn solve_polynomial(&self, x: Expr, init: Expr, next: Expr, id: LoopId) -> Option<Expr> {
        let [factor, rest] = self.linear_in(next.computed()?, x)?;
        let factor = self.as_constant(factor)?;
        let is_polynomial = self.precedes(rest, id.0) || self.loop_of(rest) == Some(id);
        let mut operands = self.parts(rest.computed()?, &ExprKind::Recurrence(id));
        if !is_polynomial || operands.len() > MAX_DEGREE {
            return None;
        } else if factor.is_one() {
            operands.insert(0, init);
        } else {
            // A value that lags one iteration behind a polynomial is one if its start fits.
            for at in (1..operands.len()).rev() {
                operands[at - 1] = self.sub(operands[at - 1], operands[at]);
            }
            if !factor.is_zero() || operands[0] != init {
                return None;
            }
        }
        self.recurrence(&operands, id).computed()
    }
}

impl ScalarEvolution {
    /// Solves a loop, once all that is in it has been visited.
    pub(super) fn close_loop(&mut self, ir: &Ir, id: LoopId) {
        self.known.info_mut(id).end = self.exprs.advance();
        if self.known.info(id).is_counted {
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
        let is_pure = info.at_entry.effects == self.known.so_far.effects;
        self.known.info_mut(id).is_removable = ends && is_pure;
        if !ends {
            self.may_diverge();
        }
    }

    fn solve_recurrences(&mut self, ir: &Ir, id: LoopId) {
        for _ in 0..MAX_DEGREE {
            let rewriter = Rewriter::default();
            let solved = self.known.solutions.len();
            for carried in self.known.info(id).carried.clone() {
                let x = carried.unknown;
                if let Some(known) = self.known.solutions.get(&x) {
                    self.exprs.bound_by_loop(known.evolution);
                    continue;
                }
                let next = self.put_solutions(&rewriter, carried.next, Some(id));
                if let Some(evolution) = self.exprs.solve_polynomial(x, carried.init, next, id) {
                    self.exprs.bound_by_loop(evolution);
                    let wrap_flags = self.wrap_flags(ir, &carried, evolution);
                    self.known.solutions.insert(x, Solution { id, evolution, wrap_flags });
                }
            }
            if solved == self.known.solutions.len() {
                break;
            }
        }
    }

    /// The op that adds to or subtracts from a carried value to give the next, and the amount.
    pub(crate) fn increment(&self, ir: &Ir, carried: &Carried) -> Option<(Op, Value)> {
        let op = ir.defining_op(self.known.origin(carried.next_value?))?;
        let mut sides = match ir.operator(op)? {
            Operator::Add => 0..2,
            Operator::Sub => 0..1,
            _ => return None,
        };
        let own = sides.find(|&it| self.known.origin(ir.operand(op, it)) == carried.arg)?;
        Some((op, ir.operand(op, 1 - own)))
    }

    /// The ways in which a carried value cannot wrap without becoming poison.
    fn wrap_flags(&self, ir: &Ir, carried: &Carried, evolution: Expr) -> ArithFlags {
        let (Some((op, _)), 1) = (self.increment(ir, carried), self.exprs.degree(evolution)) else {
            return ArithFlags::empty();
        };
        let step = self.exprs.range(self.exprs.operands(evolution)[1]);
        let can_negate = *step.min(Sign::Signed) != Int::min_value(step.width(), Sign::Signed);
        match ir.operator(op) {
            Some(Operator::Add) => ir.arith_flags(op),
            _ if can_negate => ir.arith_flags(op) & ArithFlags::NSW,
            _ => ArithFlags::empty(),
        }
    }

    /// An expression with solutions in place of the unknowns of one loop, or of all.
    pub(super) fn put_solutions(
        &self,
        rewriter: &Rewriter,
        expr: Expr,
        only: Option<LoopId>,
    ) -> Expr {
        let exprs = &self.exprs;
        let put = |it| self.put_solutions(rewriter, it, only);
        let solution =
            |x| self.known.solutions.get(&x).filter(|it| only.is_none_or(|id| id == it.id));
        rewriter.rewrite(exprs, expr, &|node| match *exprs.kind(node) {
            _ if only.is_some_and(|id| exprs.precedes(node, id.0)) => Some(node),
            ExprKind::Unknown(_) => put(solution(node)?.evolution).computed(),
            // Had it wrapped, it would be poison, and so would its extension.
            ExprKind::Extend(sign) => {
                let narrow = solution(exprs.operands(node)[0])?;
                let is_exact = narrow.wrap_flags.contains(ArithFlags::no_wrap(sign));
                is_exact
                    .then(|| put(exprs.resize_operands(narrow.evolution, exprs.width(node), sign)))
            }
            // It is the same recurrence in other terms, so its flags still hold.
            ExprKind::Recurrence(id) => {
                let new = exprs.recurrence(&exprs.map_operands(node, put), id);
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

    /// The evolution that a local expression stands for.
    pub(crate) fn resolve(&self, local: Expr) -> Expr {
        self.put_solutions(&self.known.resolver, local, None)
    }

    /// A local expression with the solutions of one loop put in.
    pub(crate) fn resolve_in(&self, local: Expr, id: LoopId) -> Expr {
        self.put_solutions(&Rewriter::default(), local, Some(id))
    }

    /// What a local expression is in the iteration that leaves a loop by an exit.
    pub(super) fn on_leaving(&self, ir: &Ir, local: Expr, id: LoopId) -> Expr {
        let info = self.known.info(id);
        let last = |value| match ir.definition(value) {
            Definition::Argument(block, index) if block == info.header && !info.is_counted => {
                info.carried[index].last
            }
            _ => Expr::COULD_NOT_COMPUTE,
        };
        info.leaving.rewrite(&self.exprs, local, &|node| match *self.exprs.kind(node) {
            _ if self.exprs.precedes(node, id.0) => Some(node),
            ExprKind::Unknown(value) => Some(last(value)),
            _ => None,
        })
    }
}
