//! The rules for `if`.

use std::mem::take;

use xopt_facts::{Kind, Term};
use xopt_ir::prelude::*;

use super::Walk;
use super::plan::{Plan, Role, Step};
use crate::Let;

/// Conditionals that may be merged one inside another. A long run of them is not to nest.
const MERGES: usize = 8;

impl Walk<'_> {
    /// Rules 1 to 3. The step has the condition, and no bodies yet.
    pub(super) fn conditional(
        &mut self,
        mut step: Step,
        arms: [Option<Block>; 2],
        plan: &mut Plan,
    ) {
        let result = step.op.and_then(|op| self.ir.results(op).next());
        let condition = self.facts.refine(step.args[0]);
        step.args[0] = condition;
        if let Some(value) = self.facts.as_int(condition) {
            let ir = self.ir;
            let arm = arms[usize::from(value == 0)];
            if result.is_none() && arm.is_some_and(|it| ir.ops(it).any(|op| ir.is::<Let>(op))) {
                let body = self.body(arm, None);
                return self.unwrap(body, step.loc, plan);
            }
            let yielded = arm.and_then(|arm| self.statements(arm, plan));
            return result.zip(yielded).into_iter().for_each(|it| self.terms.insert(it.0, it.1));
        }
        if result.is_none() && self.merges < MERGES {
            self.merges += 1;
            let unmerged = self.merge(step, arms, plan);
            self.merges -= 1;
            let Some(unmerged) = unmerged else { return };
            step = unmerged;
        }
        self.facts.mark_used(condition);
        let before = self.versions;
        let then = self.body(arms[0], Some((condition, true)));
        let after = std::mem::replace(&mut self.versions, before);
        step.bodies = vec![then, self.body(arms[1], Some((condition, false)))];
        self.versions.join(after);
        let Some(result) = result else { return self.finish(step, plan) };
        let yielded = match step.bodies.iter().position(Plan::is_unreachable) {
            Some(dead) => {
                let live = step.bodies.swap_remove(1 - dead);
                let value = live.value;
                plan.append(live);
                value
            }
            None => {
                step.results = self.leaves(&[result]);
                return self.keep(step, plan);
            }
        };
        yielded.into_iter().for_each(|it| self.terms.insert(result, it));
    }

    /// Adds a body that is sure to run. If its names must end with it, it stays in an `if`.
    pub(super) fn unwrap(&mut self, body: Plan, loc: Loc, plan: &mut Plan) {
        if !body.binds_name || body.is_cut_short {
            return plan.append(body);
        } else if body.is_idle() {
            return;
        }
        let mut step = Step::new(Role::If, None, loc, smallvec![self.facts.int(Type::I1, 1)]);
        step.bodies = vec![body, Plan::default()];
        plan.push(step);
    }

    /// Rules 45 to 47: joins the `if` just before, or else gives the step back.
    fn merge(&mut self, step: Step, arms: [Option<Block>; 2], plan: &mut Plan) -> Option<Step> {
        let is_open = |it: &&Step| {
            it.role == Role::If
                && it.results.is_empty()
                && !it.bodies.iter().any(|it| it.binds_name)
        };
        let Some(last) = plan.steps.last().filter(is_open) else { return Some(step) };
        let (first, second) = (last.args[0], step.args[0]);
        let outcomes =
            [true, false].map(|value| self.facts.given(first, value, |it| it.truth(second)));
        let is_decided = matches!(outcomes, [Some(a), Some(b)] if a != b);
        let live = outcomes.iter().position(|&it| it == Some(false)).map(|dead| 1 - dead);
        if !is_decided && (live.is_none() || arms[1].is_some()) {
            return Some(step);
        }
        let mut last = plan.steps.pop()?;
        let mut step = Some(step);
        for (side, body) in last.bodies.iter_mut().enumerate() {
            self.scoped(Some((first, side == 0)), |walk| match outcomes[side] {
                _ if body.is_cut_short => {}
                Some(value) => _ = arms[usize::from(!value)].map(|arm| walk.statements(arm, body)),
                None => step.take().into_iter().for_each(|it| walk.conditional(it, arms, body)),
            });
        }
        self.has_moved = true;
        self.finish(last, plan);
        None
    }

    /// Rules 4 to 19, for a step with two bodies and no result.
    pub(super) fn finish(&mut self, mut step: Step, plan: &mut Plan) {
        let condition = step.args[0];
        if let Some(dead) = step.bodies.iter().position(|it| it.is_cut_short) {
            self.facts.assume(condition, dead == 1);
        }
        if let Some(dead) = step.bodies.iter().position(Plan::is_unreachable) {
            self.has_moved = true;
            return self.unwrap(step.bodies.swap_remove(1 - dead), step.loc, plan);
        }
        let [then, otherwise] = &mut step.bodies[..] else { unreachable!("an 'if' has two plans") };
        let (head, tail) = (self.common_head(then, otherwise), self.common_tail(then, otherwise));
        self.has_moved |= !head.is_empty() || !tail.is_empty();
        head.into_iter().for_each(|it| plan.push(it));
        for arm in step.bodies.iter_mut().filter(|it| it.is_idle()) {
            arm.steps.clear();
        }
        if self.guards_loop(&step) {
            plan.append(step.bodies.swap_remove(0));
        } else if !step.bodies.iter().all(Plan::is_idle) {
            let step = self.turned_inside_out(step);
            self.keep(step, plan);
        }
        tail.into_iter().for_each(|it| plan.push(it));
    }

    fn common_head(&self, then: &mut Plan, otherwise: &mut Plan) -> Vec<Step> {
        let pairs = then.steps.iter().zip(&otherwise.steps);
        let mut count =
            pairs.take_while(|(a, b)| a.role != Role::Let && a.equals(b, self.ir)).count();
        // What only gives a value stays with its uses.
        while count > 0 && then.steps[count - 1].role.is_passive() {
            count -= 1;
        }
        otherwise.steps.drain(..count);
        then.steps.drain(..count).collect()
    }

    fn common_tail(&self, then: &mut Plan, otherwise: &mut Plan) -> Vec<Step> {
        let pairs = then.steps.iter().rev().zip(otherwise.steps.iter().rev());
        let count = pairs.take_while(|(a, b)| a.equals(b, self.ir)).count();
        if count == 0 || [&then, &otherwise].iter().any(|it| it.is_cut_short || it.binds_name) {
            return Vec::new();
        }
        let [first, second] = [&*then, &*otherwise].map(|it| it.steps.len() - count);
        let staying = then.steps[..first].iter().chain(&otherwise.steps[..second]);
        let bound: Vec<Term> = staying.flat_map(|it| it.results.iter().copied()).collect();
        if then.steps[first..].iter().any(|it| it.may_mention(&self.facts, &bound)) {
            return Vec::new();
        }
        otherwise.steps.truncate(second);
        then.steps.split_off(first)
    }

    /// Rule 18: whether all that the `if` holds is a loop that is empty without it.
    fn guards_loop(&mut self, step: &Step) -> bool {
        let Some(inner) = step.bodies[0].only(Role::For).filter(|_| step.bodies[1].is_idle())
        else {
            return false;
        };
        let zero = self.facts.int(Type::I32, 0);
        let runs = self.facts.intern(Kind::Lt, Type::I1, &[zero, inner.args[1]]);
        self.facts.given(step.args[0], false, |it| it.truth(runs)) == Some(false)
            && inner.args.iter().all(|&bound| self.facts.may_observe(bound))
    }

    /// Rules 9 to 11, and 19: takes outside what both arms consist of.
    fn turned_inside_out(&mut self, mut step: Step) -> Step {
        let (then, otherwise) = (&step.bodies[0], &step.bodies[1]);
        let wraps = |role| match (then.only(role), otherwise.only(role)) {
            (Some(a), Some(b)) => {
                a.has_head_of(b, self.ir)
                    && [a, b].iter().all(|it| it.bodies[1..].iter().all(Plan::is_idle))
            }
            (Some(_), None) => role == Role::Marker && otherwise.is_idle(),
            _ => false,
        };
        if ![Role::Acquire, Role::Marker, Role::If].into_iter().any(wraps) {
            return step;
        }
        let mut outer = None;
        for arm in &mut step.bodies {
            if let Some(mut wrapper) = arm.steps.pop() {
                arm.append(take(&mut wrapper.bodies[0]));
                outer = outer.or(Some(wrapper));
            }
        }
        let mut outer = outer.expect("the first arm has a step");
        outer.bodies[0] = Plan::of(step);
        self.has_moved = true;
        outer
    }

    /// Rule 38: an allocation that only one arm uses moves into it.
    pub(super) fn sink_allocation(&mut self, plan: &mut Plan) {
        let [.., allocation, branch] = &plan.steps[..] else { return };
        if (allocation.role, branch.role) == (Role::Allocate, Role::If)
            && allocation.args[1] == branch.args[0]
            && plan.value.is_none()
            && !branch.bodies[1].may_mention(&self.facts, &allocation.results)
        {
            let at = plan.steps.len() - 2;
            let allocation = plan.steps.remove(at);
            plan.steps[at].bodies[0].steps.insert(0, allocation);
        }
    }
}
