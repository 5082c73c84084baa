//! Folds, patterns and interfaces, which any crate may attach to any op. Types and attributes take interfaces.

use std::any::{Any, TypeId};

use super::{KindDef, OpKind, OpName};
use crate::fold::{ConstantFoldFn, FoldFn, FoldHook};
use crate::{Attr, AttrKind, Type, TypeKind};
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

/// What an [`Attachment`] is for.
#[derive(Debug)]
pub enum HookTarget {
    /// The ops, types or attributes of these names.
    Named(&'static [&'static str]),
    /// All ops of this dialect.
    Dialect(&'static str),
    /// All ops that have the interface whose [`View`] has this id. An op's own interfaces win over such ones.
    Implementing(fn() -> TypeId),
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

/// Shows an op, a type or an attribute as the interface `I`, such as `dyn Loop`.
pub struct View<I: ?Sized + 'static, H: 'static = Op>(pub &'static (dyn Fn(H) -> Box<I> + Sync));

/// What an interface can be attached to: the handle of a kind of op, type or attribute. [`Type`] and
/// [`Attr`] themselves stand for all builtin ones.
pub trait Handle: 'static {
    /// [`Op`], [`Type`] or [`Attr`].
    type General;
    /// The name of its kind.
    const TARGET: &'static str;

    /// Wraps one that is known to be of this kind.
    fn from_general(general: Self::General) -> Self;
}

impl<T: OpKind> Handle for T {
    type General = Op;
    const TARGET: &'static str = T::NAME;

    fn from_general(op: Op) -> T {
        T::from_op_unchecked(op)
    }
}

/// Holds what is attached to the types and attributes of no dialect.
static BUILTIN: KindDef = KindDef::new("builtin", module_path!());

macro_rules! with_interfaces {
    ($($handle:ident $kind:ident;)*) => {$(
        impl Handle for $handle {
            type General = $handle;
            const TARGET: &'static str = "builtin";

            fn from_general(general: $handle) -> $handle {
                general
            }
        }

        impl $handle {
            /// This, seen through an interface, if one is [attached](macro@crate::interface) to its kind.
            pub fn interface<I: ?Sized + 'static>(self) -> Option<Box<I>> {
                let def = match self.kind() {
                    $kind::Dialect { kind, .. } => kind.def(),
                    $kind::Opaque { .. } => return None,
                    _ => &BUILTIN,
                };
                def.attached().interface::<I, $handle>().map(|view| view.0(self))
            }
        }
    )*};
}

with_interfaces! {
    Type TypeKind;
    Attr AttrKind;
}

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
        let mut attached = Attached::default();
        if def.can_evaluate() {
            attached.folds.push(FoldHook::evaluation());
        }
        let attached = attached.with(def.name, def.hooks, def.module, |target| match target {
            HookTarget::Named(names) => def.is_registered() && names.contains(&def.name),
            HookTarget::Dialect(name) => *name == op.dialect_name(),
            HookTarget::Implementing(_) => false,
        });
        let own = Vec::from_iter(attached.interfaces.iter().map(|it| it.0));
        let applies =
            |target: &_| matches!(target, HookTarget::Implementing(id) if own.contains(&id()));
        if own.is_empty() { attached } else { attached.with(def.name, &[], def.module, applies) }
    }

    pub(super) fn to_kind(def: &KindDef) -> Attached {
        let applies =
            |target: &_| matches!(target, HookTarget::Named(it) if it.contains(&def.name));
        Attached::default().with(def.name, def.hooks, def.module, applies)
    }

    /// Adds the hooks that `owner` is defined with in `module`, and the attachments that apply.
    fn with(
        mut self,
        owner: &str,
        own: &[Hook],
        module: &str,
        applies: impl Fn(&HookTarget) -> bool,
    ) -> Attached {
        let all = inventory::iter::<Attachment>.into_iter();
        let mut found = Vec::from_iter(all.filter(|attachment| applies(&attachment.target)));
        // Link order varies, and results must not.
        found.sort_by_key(|attachment| {
            let is_shared = matches!(attachment.target, HookTarget::Dialect(_));
            (is_shared, !matches!(attachment.hook, Hook::ConstantFold(..)), attachment.origin)
        });
        let own = own.iter().map(|&hook| (hook, module));
        let mut modules = Vec::new();
        let earlier = self.interfaces.len();
        for (hook, module) in own.chain(found.iter().map(|it| (it.hook, it.origin.0))) {
            match hook {
                Hook::ConstantFold(name, run) => self.folds.push(FoldHook::constant(name, run)),
                Hook::Fold(name, run) => self.folds.push(FoldHook::general(name, run)),
                // It is known to suit this op, so applying it need not ask again.
                Hook::Canonicalize(pattern) => self.patterns.push(pattern.on(&[])),
                Hook::Interface(name, view) => {
                    let id = (view as &dyn Any).type_id();
                    if let Some(first) = self.interfaces[earlier..].iter().position(|it| it.0 == id)
                    {
                        panic!(
                            "'{owner}' gets `{name}` twice: in {} and in {module}",
                            modules[first]
                        );
                    }
                    self.interfaces.push((id, view));
                    modules.push(module);
                }
            }
        }
        self
    }

    #[inline]
    pub(super) fn interface<I: ?Sized + 'static, H>(&self) -> Option<&'static View<I, H>> {
        let (_, view) = self.interfaces.iter().find(|it| it.0 == TypeId::of::<View<I, H>>())?;
        (*view as &dyn Any).downcast_ref()
    }
}
