//! Folds, patterns and interfaces, which any crate may attach to any op.

use std::any::{Any, TypeId};

use super::OpName;
use crate::fold::{ConstantFoldFn, FoldFn, FoldHook};
use crate::{Op, Pattern};

/// A [`Hook`] that a linked crate adds to some ops.
#[derive(Debug)]
pub struct Attachment {
    /// The ops.
    pub target: HookTarget,
    /// The module and line that it is written at, which order it among others.
    pub origin: (&'static str, u32),
    /// What they get.
    pub hook: Hook,
}

inventory::collect!(Attachment);

/// The ops that an [`Attachment`] is for.
#[derive(Debug)]
pub enum HookTarget {
    /// Those of these names.
    Ops(&'static [&'static str]),
    /// All of this dialect.
    Dialect(&'static str),
}

/// Behaviour of an op that is not part of its syntax or its verifier. Each has a name, for reports.
#[derive(Clone, Copy)]
pub enum Hook {
    /// A fold that is asked only when all operands are constant.
    ConstantFold(&'static str, ConstantFoldFn),
    /// Any other fold.
    Fold(&'static str, FoldFn),
    /// A pattern of `--canonicalize`.
    Canonicalize(Pattern),
    /// An interface. It holds a [`View`].
    Interface(&'static str, &'static (dyn Any + Sync)),
}

/// Shows an op as the interface `I`, such as `dyn Loop`.
pub struct View<I: ?Sized + 'static>(pub &'static (dyn Fn(Op) -> Box<I> + Sync));

opaque_debug!(Hook);

/// All that applies to one kind of op. Its own hooks come before its dialect's.
#[derive(Default)]
pub(crate) struct Attached {
    pub(crate) folds: Vec<FoldHook>,
    pub(crate) patterns: Vec<Pattern>,
    interfaces: Vec<(TypeId, &'static (dyn Any + Sync))>,
}

impl Attached {
    pub(super) fn to(op: OpName) -> Attached {
        let def = op.def();
        let applies = |attachment: &&Attachment| match attachment.target {
            HookTarget::Ops(names) => def.is_registered() && names.contains(&def.name),
            HookTarget::Dialect(name) => name == op.dialect_name(),
        };
        let mut found = Vec::from_iter(inventory::iter::<Attachment>.into_iter().filter(applies));
        // Link order varies, and results must not.
        found.sort_by_key(|attachment| {
            let is_shared = matches!(attachment.target, HookTarget::Dialect(_));
            (is_shared, !matches!(attachment.hook, Hook::ConstantFold(..)), attachment.origin)
        });
        let own = def.hooks.iter().map(|&hook| (hook, def.module));
        let mut attached = Attached::default();
        if def.can_evaluate() {
            attached.folds.push(FoldHook::evaluation());
        }
        let mut modules = Vec::new();
        for (hook, module) in own.chain(found.iter().map(|it| (it.hook, it.origin.0))) {
            match hook {
                Hook::ConstantFold(name, run) => attached.folds.push(FoldHook::constant(name, run)),
                Hook::Fold(name, run) => attached.folds.push(FoldHook::general(name, run)),
                // It is known to suit this op, so applying it need not ask again.
                Hook::Canonicalize(pattern) => attached.patterns.push(pattern.on(&[])),
                Hook::Interface(name, view) => {
                    let id = (view as &dyn Any).type_id();
                    if let Some(first) = attached.interfaces.iter().position(|it| it.0 == id) {
                        panic!("'{op}' gets `{name}` twice: in {} and in {module}", modules[first]);
                    }
                    attached.interfaces.push((id, view));
                    modules.push(module);
                }
            }
        }
        attached
    }

    #[inline]
    pub(super) fn interface<I: ?Sized + 'static>(&self) -> Option<&'static View<I>> {
        let (_, view) = self.interfaces.iter().find(|it| it.0 == TypeId::of::<View<I>>())?;
        (*view as &dyn Any).downcast_ref()
    }
}
