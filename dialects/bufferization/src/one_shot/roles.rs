//! The part that each op with tensors plays.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Call, Loop, RegionFlow};
use xopt_scf::{Forall, InParallel};
use xopt_tensor::ParallelInsertSlice;

use super::order::{Control, own_regions};
use crate::interface::{Access, Bufferize};

/// What a caller must know of a function.
#[derive(Clone, Debug)]
pub(super) struct Summary {
    pub(super) arguments: Vec<Access>,
    pub(super) results: Vec<Returned>,
}

/// Where a result of a function may be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Returned {
    /// The argument that it is for sure.
    pub(super) argument: Option<usize>,
    /// The arguments and the earlier results that it may overlap.
    pub(super) arguments: Vec<usize>,
    pub(super) results: Vec<usize>,
    pub(super) is_read_only: bool,
}

pub(super) enum Role {
    Modelled(Box<dyn Bufferize>),
    /// With the operand that is its first argument.
    Call {
        callee: Op,
        first: usize,
        summary: Summary,
    },
    Loop,
    Choice,
    Forall,
    /// A terminator, or an op in one, whose operands the op around it deals with.
    Exit,
    Branch,
    /// It keeps its tensors.
    Kept,
}

impl Role {
    pub(super) fn access(&self, ir: &Ir, op: Op, operand: usize) -> Access {
        match self {
            Role::Modelled(model) => model.access(ir, operand),
            Role::Call { first, summary, .. } => summary.arguments[operand - first],
            Role::Loop | Role::Forall => Access::UPDATE,
            Role::Exit if ir.is::<ParallelInsertSlice>(op) && operand == 1 => Access::NONE,
            Role::Exit | Role::Choice => Access::READ,
            Role::Branch => Access { escapes: true, ..Access::READ },
            Role::Kept => Access { escapes: own_tensors(ir, op).next().is_some(), ..Access::READ },
        }
    }
}

/// The tensors that an op defines: its results, and the arguments of its regions.
pub(super) fn own_tensors(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let entries = own_regions(ir, op).into_iter().filter_map(|region| ir.entry_block(region));
    ir.results(op)
        .chain(entries.flat_map(|block| ir.args(block)).copied())
        .filter(|&it| ir.ty(it).is_tensor())
}

/// The operands that an op with [`RegionFlow`], or a terminator in it, hands on.
pub(super) fn forwarded(ir: &Ir, owner: Op, from: Op) -> Range<usize> {
    let edges = ir.interface::<dyn RegionFlow>(owner).map(|flow| flow.edges(ir, from, &|_| None));
    edges.and_then(|edges| Some(edges.first()?.operands.clone())).unwrap_or_default()
}

/// The arguments of a region of such an op that take what is handed on.
pub(super) fn region_inputs(ir: &Ir, region: Region) -> Values {
    let stepped = ir
        .interface::<dyn Loop>(ir.region_owner(region))
        .map(|it| it.induction_vars(ir))
        .unwrap_or_default();
    let args = ir.entry_block(region).map_or(&[][..], |entry| ir.args(entry));
    args.iter().copied().filter(|it| !stepped.contains(it)).collect()
}

/// Decides the roles in one function, or in another isolated op.
pub(super) struct Casting<'a> {
    pub(super) summaries: &'a FxHashMap<Op, Summary>,
    /// The dialects whose ops are converted. All, if there are none.
    pub(super) dialects: &'a [String],
    /// Whether the scope is a function whose signature is converted.
    pub(super) converts_signature: bool,
}

impl Casting<'_> {
    /// `None` for an op that has no tensor. `roles` has those of the ops around it.
    pub(super) fn role(
        &self,
        ir: &Ir,
        op: Op,
        scope: Op,
        roles: &FxHashMap<Op, Role>,
    ) -> Option<Role> {
        if !ir.operands(op).any(|it| ir.ty(it).is_tensor()) && own_tensors(ir, op).next().is_none()
        {
            return None;
        }
        let parent = ir.parent_op(op)?;
        let owner = if ir.is::<InParallel>(parent) { ir.parent_op(parent)? } else { parent };
        let is_allowed = self.dialects.is_empty()
            || self.dialects.iter().any(|it| it == ir.name(op).dialect_name());
        if ir.name(op).implements::<dyn Branch>() && ir.successors(op).len() > 0 {
            return Some(Role::Branch);
        }
        if ir.has_trait(op, Trait::Terminator) || owner != parent {
            let is_converted = match roles.get(&owner) {
                Some(role) => matches!(role, Role::Loop | Role::Choice | Role::Forall),
                None => owner == scope && self.converts_signature,
            };
            return Some(if is_converted { Role::Exit } else { Role::Kept });
        }
        Some(if is_allowed { self.converting(ir, op).unwrap_or(Role::Kept) } else { Role::Kept })
    }

    fn converting(&self, ir: &Ir, op: Op) -> Option<Role> {
        if let Some(model) = ir.interface::<dyn Bufferize>(op) {
            return Some(Role::Modelled(model));
        }
        if let Some(call) = ir.interface::<dyn Call>(op) {
            let callee = ir.called_function(op)?;
            let summary = self.summaries.get(&callee)?.clone();
            return Some(Role::Call { callee, first: call.arguments(ir).start, summary });
        }
        if let Some(forall) = ir.cast::<Forall>(op) {
            let is_known = |it| {
                ir.cast::<ParallelInsertSlice>(it)
                    .is_some_and(|it| forall.shared_args(ir).contains(&it.dest(ir)))
            };
            return forall.combining_ops(ir).into_iter().all(is_known).then_some(Role::Forall);
        }
        match Control::of(ir, op) {
            Control::Choice => Some(Role::Choice),
            Control::Loop => Some(Role::Loop),
            Control::Any => None,
        }
    }
}
