//! The rules for loops, 23 to 30.

use xopt_facts::{Kind, Term};
use xopt_ir::prelude::*;

use super::plan::{Plan, Role, Step};
use super::{State, Walk};
use crate::{For, Schedule};

impl Walk<'_> {
    pub(super) fn counted(&mut self, mut step: Step, op: For, plan: &mut Plan) {
        use Schedule::*;
        let ir = self.ir;
        let min = step.args[0];
        let extent = step.args[1];
        let block = op.body(ir);
        let [zero, one] = [0, 1].map(|it| self.facts.int(Type::I32, it));
        let runs = self.facts.apply_safely(Kind::Lt, Type::I1, &[zero, extent]);
        let is_on_host = matches!(op.schedule(ir), Serial | Parallel | Vectorized | Unrolled)
            && op.device(ir).is_none();
        if runs == self.facts.int(Type::I1, 0) || is_on_host && self.facts.is_at_most(extent, one) {
            self.terms.insert(ir.args(block)[0], min);
            let branch = Step::new(Role::If, None, step.loc, smallvec![runs]);
            return self.conditional(branch, [Some(block), None], plan);
        }
        step.args.iter().for_each(|&arg| self.facts.mark_used(arg));
        let State { facts, counters, loops, .. } = &mut self.state;
        let counter =
            *counters.entry((op.label(ir), *loops)).or_insert_with(|| facts.leaf(Type::I32));
        self.terms.insert(ir.args(block)[0], counter);
        self.versions.clobber();
        self.loops += 1;
        let mut body = self.scoped(Some((runs, true)), |walk| {
            let end = walk.facts.intern(Kind::Add, Type::I32, &[min, extent]);
            for (kind, a, b) in [(Kind::Le, min, counter), (Kind::Lt, counter, end)] {
                let fact = walk.facts.intern(kind, Type::I1, &[a, b]);
                walk.facts.assume(fact, true);
            }
            walk.body(Some(block), None)
        });
        self.loops -= 1;
        self.versions.clobber();
        if body.is_unreachable() && self.facts.as_int(runs) == Some(1) {
            return plan.cut_short();
        } else if body.is_unreachable() || body.is_idle() {
            return;
        }
        if !body.may_mention(&self.facts, &[counter]) {
            step.args[0] = zero;
            if body
                .only(Role::Acquire)
                .is_some_and(|it| it.bodies[0].steps.is_empty() && it.bodies[0].is_idle())
            {
                return self.acquire_all(body, extent, plan);
            }
        }
        body.args.push(counter);
        step.bodies.push(body);
        plan.push(step);
    }

    /// Takes at once what a loop would take from a semaphore bit by bit.
    fn acquire_all(&mut self, mut body: Plan, extent: Term, plan: &mut Plan) {
        let zero = self.facts.int(Type::I32, 0);
        let trips = self.facts.apply_safely(Kind::Max, Type::I32, &[extent, zero]);
        let count = &mut body.steps[0].args[1];
        *count = self.facts.apply_safely(Kind::Mul, Type::I32, &[*count, trips]);
        plan.append(body);
    }
}
