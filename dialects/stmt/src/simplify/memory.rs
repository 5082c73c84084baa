//! The rules for loads and stores: 31 to 37, and 44.

use xopt_facts::{Kind, Term};
use xopt_ir::constraints::TypeConstraint;
use xopt_ir::prelude::*;

use super::plan::{Plan, Role, Step, Terms};
use super::{State, Walk};
use crate::vocabulary::UNDEF;
use crate::{Provide, Query, alignment};

/// Reads that are looked past, from a store to the one before it.
const READS_BETWEEN: usize = 16;

/// Counts that rise, along every path, wherever memory may change.
#[derive(Clone, Copy, Default)]
pub(super) struct Versions {
    buffers: u32,
    descriptors: u32,
}

impl Versions {
    pub(super) fn write(&mut self) {
        self.buffers += 1;
    }

    pub(super) fn clobber(&mut self) {
        self.buffers += 1;
        self.descriptors += 1;
    }

    pub(super) fn join(&mut self, other: Versions) {
        self.buffers = self.buffers.max(other.buffers);
        self.descriptors = self.descriptors.max(other.descriptors);
    }
}

/// Two reads with this in common give one value.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Access {
    is_flat: bool,
    callee: Option<Ident>,
    ty: Type,
    args: Terms,
    version: u32,
}

impl Walk<'_> {
    /// Whether every lane of an unmasked access is outside its allocation.
    fn is_outside(&mut self, buffer: Term, index: Term) -> bool {
        let Some(&size) = self.sizes.get(&buffer) else { return false };
        let bounds = self.facts.bounds(index);
        bounds.max() < 0 || bounds.min() >= size
    }

    /// The alignment of a ramp's base, if it says more than the op does.
    fn tighter_alignment(&mut self, op: Op, index: Term) -> Option<(i64, i64)> {
        let count = self.facts.ty(index).lane_count() as i64;
        let base = (self.facts.kind(index) == Kind::Ramp).then(|| self.facts.as_ramp(index))??.0;
        let (modulus, remainder) = match self.facts.bounds(base).alignment() {
            (0, constant) => (count, constant.rem_euclid(count)),
            found => found,
        };
        (modulus > alignment(self.ir, op).map_or(1, |it| it.0)).then_some((modulus, remainder))
    }

    /// Takes away the mask that is operand `at`, if all its lanes are one constant, and gives that.
    fn unmask(&mut self, step: &mut Step, at: usize) -> Option<bool> {
        let value = step.args.get(at).map_or(Some(true), |&mask| self.facts.truth(mask))?;
        step.args.truncate(at);
        Some(value)
    }

    pub(super) fn read(&mut self, mut step: Step, op: Op, plan: &mut Plan) {
        let ir = self.ir;
        let is_flat = step.role == Role::Load;
        let result = ir.result(op, 0);
        let callee = ir.cast::<Query>(op).map(|it| it.callee(ir));
        let ty = ir.ty(result);
        if is_flat {
            match self.unmask(&mut step, 2) {
                Some(true) if self.is_outside(step.args[0], step.args[1]) => {
                    return plan.cut_short();
                }
                Some(false) if crate::Numbers::admits(ty) => {
                    let zero = self.facts.int(ty, 0);
                    self.terms.insert(result, zero);
                    return;
                }
                Some(false) => step.args.push(self.facts.int(Type::I1, 0)),
                _ => step.alignment = self.tighter_alignment(op, step.args[1]),
            }
        }
        let State { facts, reads, versions, available, order, terms, .. } = &mut self.state;
        let version = if callee.is_some() { versions.descriptors } else { versions.buffers };
        let access = Access { is_flat, callee, ty, args: step.args.clone(), version };
        let leaf = *reads.entry(access).or_insert_with(|| facts.leaf(ty));
        terms.insert(result, leaf);
        if available.insert(leaf) {
            order.push(leaf);
            step.results.push(leaf);
            self.keep(step, plan);
        }
    }

    pub(super) fn write(&mut self, mut step: Step, op: Op, plan: &mut Plan) {
        if let Some(provide) = self.ir.cast::<Provide>(op) {
            self.versions.write();
            let values = &step.args[2 + provide.rank(self.ir) as usize..];
            if self.facts.as_int(step.args[1]) != Some(0)
                && !values.iter().all(|&it| self.is_undef(it))
            {
                self.keep(step, plan);
            }
            return;
        }
        let (value, buffer, index) = (step.args[0], step.args[1], step.args[2]);
        match self.unmask(&mut step, 3) {
            _ if self.is_undef(value) || self.stores_what_is_there(&step) => return,
            Some(false) => return,
            Some(true) if self.is_outside(buffer, index) => return plan.cut_short(),
            _ => step.alignment = self.tighter_alignment(op, index),
        }
        self.versions.write();
        self.drop_overwritten(&step, plan);
        let Some(condition) = step.args.get(3).and_then(|&mask| self.facts.as_splat(mask)) else {
            return self.keep(step, plan);
        };
        step.args.truncate(3);
        let mut branch = Step::new(Role::If, None, step.loc, smallvec![condition]);
        branch.bodies = vec![Plan::default(), Plan::default()];
        self.keep(step, &mut branch.bodies[0]);
        self.has_moved = true;
        self.keep(branch, plan);
    }

    fn is_undef(&self, term: Term) -> bool {
        matches!(self.facts.kind(term), Kind::Apply(UNDEF, _))
    }

    /// Whether the value was loaded from the same place, with no mask or the same one, and nothing
    /// has been written since.
    fn stores_what_is_there(&self, store: &Step) -> bool {
        let ty = self.facts.ty(store.args[0]);
        let version = self.versions.buffers;
        [&store.args[1..3], &store.args[1..]].into_iter().any(|args| {
            let access = Access { is_flat: true, callee: None, ty, args: args.into(), version };
            self.reads.get(&access) == Some(&store.args[0])
        })
    }

    fn drop_overwritten(&self, store: &Step, plan: &mut Plan) {
        let buffer = store.args[1];
        let is_elsewhere = |step: &Step| match step.role {
            Role::Load | Role::Read => {
                let both = [buffer, step.args[0]];
                let is_whole =
                    |&it: &Term| self.facts.ty(it).is_memref() && self.facts.args(it).is_empty();
                both[0] != both[1]
                    && both.iter().all(is_whole)
                    && both.iter().any(|it| self.sizes.contains_key(it))
            }
            role => role == Role::Query,
        };
        let skipped =
            plan.steps.iter().rev().take(READS_BETWEEN).take_while(|it| is_elsewhere(it)).count();
        if let Some(at) = plan.steps.len().checked_sub(skipped + 1)
            && plan.steps[at].role == Role::Store
            && plan.steps[at].args[1..] == store.args[1..]
            && self.facts.ty(plan.steps[at].args[0]) == self.facts.ty(store.args[0])
        {
            plan.steps.remove(at);
        }
    }
}
