//! The rules for loops.

use xopt_facts::{Term, TermKind};
use xopt_ir::prelude::*;

use super::Walk;
use super::plan::{Plan, Role, Stmt};
use crate::{For, Schedule};

impl Walk<'_> {
    /// Makes an `if` of a loop of at most one iteration. The body of any other knows the range of the
    /// induction variable, which starts at 0 if nothing uses it. A loop that does nothing goes.
    pub(super) fn for_loop(&mut self, mut stmt: Stmt, op: For, plan: &mut Plan) {
        use Schedule::*;
        let ir = self.ir;
        let min = stmt.args[0];
        let extent = stmt.args[1];
        let block = op.body(ir);
        let [zero, one] = [0, 1].map(|it| self.facts.int(Type::I32, it));
        let runs = self.facts.apply_safely(TermKind::Lt, Type::I1, &[zero, extent]);
        let is_on_host = matches!(op.schedule(ir), Serial | Parallel | Vectorized | Unrolled)
            && op.device(ir).is_none();
        if runs == self.facts.int(Type::I1, 0) || is_on_host && self.facts.is_at_most(extent, one) {
            self.terms.insert(ir.args(block)[0], min);
            let branch = Stmt::new(Role::If, None, stmt.loc, smallvec![runs]);
            return self.conditional(branch, [Some(block), None], plan);
        }
        stmt.args.iter().for_each(|&arg| self.facts.mark_used(arg));
        let key = (op.label(ir), self.loops);
        let iv = *self.ivs.entry(key).or_insert_with(|| self.facts.leaf(Type::I32));
        self.terms.insert(ir.args(block)[0], iv);
        self.versions.clobber();
        self.loops += 1;
        let mut body = self.scoped(Some((runs, true)), |walk| {
            let end = walk.facts.intern(TermKind::Add, Type::I32, &[min, extent]);
            walk.facts.assume_in_range(iv, min, end);
            walk.body(Some(block), None)
        });
        self.loops -= 1;
        self.versions.clobber();
        if body.is_unreachable() && self.facts.as_int(runs) == Some(1) {
            return plan.cut_short();
        } else if body.is_unreachable() || body.is_idle() {
            return;
        }
        if !body.may_mention(&self.facts, &[iv]) {
            stmt.args[0] = zero;
            let is_empty = |body: &Plan| body.stmts.is_empty() && body.is_idle();
            if body.only(Role::Acquire).is_some_and(|it| is_empty(&it.bodies[0])) {
                return self.acquire_all(body, extent, plan);
            }
        }
        body.args.push(iv);
        stmt.bodies.push(body);
        plan.push(stmt);
    }

    /// Takes at once what a loop would take from a semaphore bit by bit.
    fn acquire_all(&mut self, mut body: Plan, extent: Term, plan: &mut Plan) {
        let zero = self.facts.int(Type::I32, 0);
        let trip_count = self.facts.apply_safely(TermKind::Max, Type::I32, &[extent, zero]);
        let count = &mut body.stmts[0].args[1];
        *count = self.facts.apply_safely(TermKind::Mul, Type::I32, &[*count, trip_count]);
        plan.append(body);
    }
}
