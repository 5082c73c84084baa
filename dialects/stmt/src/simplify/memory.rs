//! The rules for loads and stores.

use xopt_facts::{Term, TermKind};
use xopt_ir::constraints::TypeConstraint;
use xopt_ir::prelude::*;

use super::Walk;
use super::plan::{Plan, Role, Stmt, Terms};
use crate::vocabulary::UNDEF;
use crate::{Alignment, Provide, Query, alignment};

/// Reads that are looked past, from a store to the one before it.
const MAX_READS_BETWEEN: usize = 16;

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
    fn tighter_alignment(&mut self, op: Op, index: Term) -> Option<Alignment> {
        let count = self.facts.ty(index).lane_count() as i64;
        if self.facts.kind(index) != TermKind::Ramp {
            return None;
        }
        let (base, _) = self.facts.as_ramp(index)?;
        let (modulus, remainder) = match self.facts.bounds(base).alignment() {
            (0, constant) => (count, constant.rem_euclid(count)),
            found => found,
        };
        let claimed = alignment(self.ir, op).map_or(1, |it| it.modulus);
        (modulus > claimed).then_some(Alignment { modulus, remainder })
    }

    /// Takes away the mask that is operand `at`, if all its lanes are one constant, and gives that.
    fn unmask(&mut self, stmt: &mut Stmt, at: usize) -> Option<bool> {
        let value = stmt.args.get(at).map_or(Some(true), |&mask| self.facts.truth(mask))?;
        stmt.args.truncate(at);
        Some(value)
    }

    /// Decides a load's mask, and gives equal reads with no write between them one value.
    pub(super) fn read(&mut self, mut stmt: Stmt, op: Op, plan: &mut Plan) {
        let ir = self.ir;
        let is_flat = stmt.role == Role::Load;
        let result = ir.result(op, 0);
        let callee = ir.cast::<Query>(op).map(|it| it.callee(ir));
        let ty = ir.ty(result);
        if is_flat {
            match self.unmask(&mut stmt, 2) {
                Some(true) if self.is_outside(stmt.args[0], stmt.args[1]) => {
                    return plan.cut_short();
                }
                Some(false) if crate::Numbers::admits(ty) => {
                    let zero = self.facts.int(ty, 0);
                    self.terms.insert(result, zero);
                    return;
                }
                Some(false) => stmt.args.push(self.facts.int(Type::I1, 0)),
                _ => stmt.alignment = self.tighter_alignment(op, stmt.args[1]),
            }
        }
        let Versions { buffers, descriptors } = self.versions;
        let version = if callee.is_some() { descriptors } else { buffers };
        let access = Access { is_flat, callee, ty, args: stmt.args.clone(), version };
        let leaf = *self.reads.entry(access).or_insert_with(|| self.facts.leaf(ty));
        self.terms.insert(result, leaf);
        if !self.available.contains_key(&leaf) {
            self.available.insert(leaf, ());
            stmt.results.push(leaf);
            self.keep(stmt, plan);
        }
    }

    /// Drops a write that changes nothing, and makes an `if` of a mask that is alike in all lanes.
    pub(super) fn write(&mut self, mut stmt: Stmt, op: Op, plan: &mut Plan) {
        if let Some(provide) = self.ir.cast::<Provide>(op) {
            self.versions.write();
            let values = &stmt.args[2 + provide.rank(self.ir) as usize..];
            if self.facts.as_int(stmt.args[1]) != Some(0)
                && !values.iter().all(|&it| self.is_undef(it))
            {
                self.keep(stmt, plan);
            }
            return;
        }
        let [value, buffer, index] = [0, 1, 2].map(|at| stmt.args[at]);
        match self.unmask(&mut stmt, 3) {
            _ if self.is_undef(value) || self.stores_what_is_there(&stmt) => return,
            Some(false) => return,
            Some(true) if self.is_outside(buffer, index) => return plan.cut_short(),
            _ => stmt.alignment = self.tighter_alignment(op, index),
        }
        self.versions.write();
        self.drop_overwritten(&stmt, plan);
        let Some(condition) = stmt.args.get(3).and_then(|&mask| self.facts.as_splat(mask)) else {
            return self.keep(stmt, plan);
        };
        stmt.args.truncate(3);
        let mut branch = Stmt::new(Role::If, None, stmt.loc, smallvec![condition]);
        branch.bodies = vec![Plan::default(), Plan::default()];
        self.keep(stmt, &mut branch.bodies[0]);
        self.has_moved = true;
        self.keep(branch, plan);
    }

    fn is_undef(&self, term: Term) -> bool {
        matches!(self.facts.kind(term), TermKind::Apply(UNDEF, _))
    }

    /// Whether the value was loaded from the same place, with no mask or the same one, and nothing
    /// has been written since.
    fn stores_what_is_there(&self, store: &Stmt) -> bool {
        let ty = self.facts.ty(store.args[0]);
        let version = self.versions.buffers;
        [&store.args[1..3], &store.args[1..]].into_iter().any(|args| {
            let access = Access { is_flat: true, callee: None, ty, args: args.into(), version };
            self.reads.get(&access) == Some(&store.args[0])
        })
    }

    /// Drops the last store, if this one overwrites it before anything can have read it.
    fn drop_overwritten(&self, store: &Stmt, plan: &mut Plan) {
        let buffer = store.args[1];
        let is_elsewhere = |stmt: &Stmt| match stmt.role {
            Role::Load | Role::Read => {
                let both = [buffer, stmt.args[0]];
                let is_whole =
                    |&it: &Term| self.facts.ty(it).is_memref() && self.facts.args(it).is_empty();
                both[0] != both[1]
                    && both.iter().all(is_whole)
                    && both.iter().any(|it| self.sizes.contains_key(it))
            }
            role => role == Role::Query,
        };
        let latest = plan.stmts.iter().rev().take(MAX_READS_BETWEEN);
        let skipped = latest.take_while(|it| is_elsewhere(it)).count();
        if let Some(at) = plan.stmts.len().checked_sub(skipped + 1)
            && plan.stmts[at].role == Role::Store
            && plan.stmts[at].args[1..] == store.args[1..]
            && self.facts.ty(plan.stmts[at].args[0]) == self.facts.ty(store.args[0])
        {
            plan.stmts.remove(at);
        }
    }
}
