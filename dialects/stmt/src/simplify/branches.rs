//! The rules for `if`.

use std::mem::take;

use xopt_facts::{Term, TermKind};
use xopt_ir::prelude::*;

use super::Walk;
use super::plan::{Plan, Role, Stmt};
use crate::Let;

/// Conditionals that may be merged one inside another. A long run of them is not to nest.
const MAX_MERGES: usize = 8;

/// The blocks for true and for false.
type Arms = [Option<Block>; 2];

impl Walk<'_> {
    /// Takes the arm of an `if` that is decided, or else simplifies each knowing the condition. The
    /// statement has no bodies yet.
    pub(super) fn conditional(&mut self, mut stmt: Stmt, arms: Arms, plan: &mut Plan) {
        let result = stmt.op.and_then(|op| self.ir.results(op).next());
        let condition = self.facts.refine(stmt.args[0]);
        stmt.args[0] = condition;
        if let Some(value) = self.facts.as_int(condition) {
            let ir = self.ir;
            let arm = arms[usize::from(value == 0)];
            if result.is_none() && arm.is_some_and(|it| ir.ops(it).any(|op| ir.is::<Let>(op))) {
                let body = self.body(arm, None);
                return self.unwrap(body, stmt.loc, plan);
            }
            let yielded = arm.and_then(|arm| self.statements(arm, plan));
            if let Some((result, yielded)) = result.zip(yielded) {
                self.terms.insert(result, yielded);
            }
            return;
        }
        if result.is_none() && self.merges < MAX_MERGES {
            self.merges += 1;
            let unmerged = self.merge(stmt, arms, plan);
            self.merges -= 1;
            let Some(unmerged) = unmerged else { return };
            stmt = unmerged;
        }
        self.facts.mark_used(condition);
        let before = self.versions;
        let then = self.body(arms[0], Some((condition, true)));
        let after = std::mem::replace(&mut self.versions, before);
        stmt.bodies = vec![then, self.body(arms[1], Some((condition, false)))];
        self.versions.join(after);
        let Some(result) = result else { return self.finish(stmt, plan) };
        let Some(dead) = stmt.bodies.iter().position(Plan::is_unreachable) else {
            stmt.results = self.leaves(&[result]);
            return self.keep(stmt, plan);
        };
        let live = stmt.bodies.swap_remove(1 - dead);
        if let Some(yielded) = live.value {
            self.terms.insert(result, yielded);
        }
        plan.append(live);
    }

    /// Adds a body that is sure to run. If its names must end with it, it stays in an `if`.
    pub(super) fn unwrap(&mut self, body: Plan, loc: Loc, plan: &mut Plan) {
        if !body.binds_name || body.is_cut_short {
            return plan.append(body);
        } else if body.is_idle() {
            return;
        }
        let mut stmt = Stmt::new(Role::If, None, loc, smallvec![self.facts.int(Type::I1, 1)]);
        stmt.bodies = vec![body, Plan::default()];
        plan.push(stmt);
    }

    /// Joins the `if` just before, if that one's condition decides or rules out this one's. Otherwise
    /// it gives the statement back.
    fn merge(&mut self, stmt: Stmt, arms: Arms, plan: &mut Plan) -> Option<Stmt> {
        let is_open = |last: &&Stmt| {
            let binds_name = last.bodies.iter().any(|it| it.binds_name);
            last.role == Role::If && last.results.is_empty() && !binds_name
        };
        let Some(last) = plan.stmts.last().filter(is_open) else { return Some(stmt) };
        let first = last.args[0];
        let second = stmt.args[0];
        let outcomes =
            [true, false].map(|value| self.facts.given(first, value, |it| it.truth(second)));
        let is_decided = matches!(outcomes, [Some(a), Some(b)] if a != b);
        let is_ruled_out = outcomes.contains(&Some(false)) && arms[1].is_none();
        if !is_decided && !is_ruled_out {
            return Some(stmt);
        }
        let mut last = plan.stmts.pop()?;
        let mut stmt = Some(stmt);
        for (side, body) in last.bodies.iter_mut().enumerate() {
            self.scoped(Some((first, side == 0)), |walk| match outcomes[side] {
                _ if body.is_cut_short => {}
                Some(value) if let Some(arm) = arms[usize::from(!value)] => {
                    walk.statements(arm, body);
                }
                None if let Some(stmt) = stmt.take() => walk.conditional(stmt, arms, body),
                _ => {}
            });
        }
        self.has_moved = true;
        self.finish(last, plan);
        None
    }

    /// Drops the arms of an `if` that are unreachable or idle, and takes out what both begin or end
    /// with. The statement has two bodies and no result.
    pub(super) fn finish(&mut self, mut stmt: Stmt, plan: &mut Plan) {
        let condition = stmt.args[0];
        if let Some(dead) = stmt.bodies.iter().position(|it| it.is_cut_short) {
            self.facts.assume(condition, dead == 1);
        }
        if let Some(dead) = stmt.bodies.iter().position(Plan::is_unreachable) {
            self.has_moved = true;
            return self.unwrap(stmt.bodies.swap_remove(1 - dead), stmt.loc, plan);
        }
        let [then, otherwise] = &mut stmt.bodies[..] else { unreachable!("an 'if' has two plans") };
        let head = self.common_head(then, otherwise);
        let tail = self.common_tail(then, otherwise);
        self.has_moved |= !head.is_empty() || !tail.is_empty();
        head.into_iter().for_each(|it| plan.push(it));
        for arm in stmt.bodies.iter_mut().filter(|it| it.is_idle()) {
            arm.stmts.clear();
        }
        if self.guards_loop(&stmt) {
            plan.append(stmt.bodies.swap_remove(0));
        } else if !stmt.bodies.iter().all(Plan::is_idle) {
            let stmt = self.hoist_wrapper(stmt);
            self.keep(stmt, plan);
        }
        tail.into_iter().for_each(|it| plan.push(it));
    }

    fn common_head(&self, then: &mut Plan, otherwise: &mut Plan) -> Vec<Stmt> {
        let pairs = then.stmts.iter().zip(&otherwise.stmts);
        let mut count =
            pairs.take_while(|(a, b)| a.role != Role::Let && a.equals(b, self.ir)).count();
        // What only gives a value stays with its uses.
        while count > 0 && then.stmts[count - 1].role.is_passive() {
            count -= 1;
        }
        otherwise.stmts.drain(..count);
        then.stmts.drain(..count).collect()
    }

    fn common_tail(&self, then: &mut Plan, otherwise: &mut Plan) -> Vec<Stmt> {
        let pairs = then.stmts.iter().rev().zip(otherwise.stmts.iter().rev());
        let count = pairs.take_while(|(a, b)| a.equals(b, self.ir)).count();
        if count == 0 || [&then, &otherwise].iter().any(|it| it.is_cut_short || it.binds_name) {
            return Vec::new();
        }
        let [first, second] = [&*then, &*otherwise].map(|it| it.stmts.len() - count);
        let staying = then.stmts[..first].iter().chain(&otherwise.stmts[..second]);
        let bound: Vec<Term> = staying.flat_map(|it| it.results.iter().copied()).collect();
        if then.stmts[first..].iter().any(|it| it.may_mention(&self.facts, &bound)) {
            return Vec::new();
        }
        otherwise.stmts.truncate(second);
        then.stmts.split_off(first)
    }

    /// Whether all that the `if` holds is a loop that is empty without it.
    fn guards_loop(&mut self, stmt: &Stmt) -> bool {
        let Some(inner) = stmt.bodies[0].only(Role::For) else { return false };
        if !stmt.bodies[1].is_idle() {
            return false;
        }
        let zero = self.facts.int(Type::I32, 0);
        let runs = self.facts.intern(TermKind::Lt, Type::I1, &[zero, inner.args[1]]);
        self.facts.given(stmt.args[0], false, |it| it.truth(runs)) == Some(false)
            && inner.args.iter().all(|&bound| self.facts.may_observe(bound))
    }

    /// Takes outside the `acquire`, `produce`, `consume` or `if` that both arms consist of.
    fn hoist_wrapper(&mut self, mut stmt: Stmt) -> Stmt {
        let then = &stmt.bodies[0];
        let otherwise = &stmt.bodies[1];
        let wraps = |role| match (then.only(role), otherwise.only(role)) {
            (Some(a), Some(b)) => {
                a.has_head_of(b, self.ir)
                    && [a, b].iter().all(|it| it.bodies[1..].iter().all(Plan::is_idle))
            }
            (Some(_), None) => role == Role::Marker && otherwise.is_idle(),
            _ => false,
        };
        if ![Role::Acquire, Role::Marker, Role::If].into_iter().any(wraps) {
            return stmt;
        }
        let mut outer = None;
        for arm in &mut stmt.bodies {
            if let Some(mut wrapper) = arm.stmts.pop() {
                arm.append(take(&mut wrapper.bodies[0]));
                outer = outer.or(Some(wrapper));
            }
        }
        let mut outer = outer.expect("the first arm has a stmt");
        outer.bodies[0] = Plan::of(stmt);
        self.has_moved = true;
        outer
    }

    /// An allocation that only one arm uses moves into it.
    pub(super) fn sink_allocation(&mut self, plan: &mut Plan) {
        let [.., allocation, branch] = &plan.stmts[..] else { return };
        if (allocation.role, branch.role) == (Role::Allocate, Role::If)
            && allocation.args[1] == branch.args[0]
            && plan.value.is_none()
            && !branch.bodies[1].may_mention(&self.facts, &allocation.results)
        {
            let at = plan.stmts.len() - 2;
            let allocation = plan.stmts.remove(at);
            plan.stmts[at].bodies[0].stmts.insert(0, allocation);
        }
    }
}
