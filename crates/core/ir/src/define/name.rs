//! The handle to an op's definition.

use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::attached::Attached;
use super::property::AnyAttr;
use super::{
    Computes, Dialects, OpDef, Presence, PropField, PropertyDef, Trait, group_range, keep,
    segment_range,
};
use crate::text::OpFormat;
use crate::{Attr, Ident, Ir, Op, Operator};

/// A typed handle to one kind of op. The [`op`](macro@crate::op) macro implements it.
pub trait OpKind: Copy + Into<Op> + 'static {
    /// The name of ops of this kind, as text.
    const NAME: &'static str;

    /// The name of ops of this kind.
    fn name() -> OpName;

    /// Wraps an op that is known to be of this kind. [`Ir::cast`] checks first.
    fn from_op_unchecked(op: Op) -> Self;
}

/// Gives an interface that has this as a supertrait the op that it was found on.
pub trait AsOp {
    /// The op.
    fn as_op(&self) -> Op;
}

impl<T: OpKind> AsOp for T {
    fn as_op(&self) -> Op {
        (*self).into()
    }
}

/// Built at first use, so that start-up does no work per op.
pub(super) struct Lazy {
    attached: OnceLock<Attached>,
    implied: OnceLock<Vec<Option<Attr>>>,
    format: OnceLock<OpFormat>,
    /// The exact bytes of an unregistered op's name.
    spelling: Option<Ident>,
}

impl Lazy {
    pub(super) const fn new() -> Lazy {
        Lazy {
            attached: OnceLock::new(),
            implied: OnceLock::new(),
            format: OnceLock::new(),
            spelling: None,
        }
    }
}

impl OpDef {
    /// The name of the ops that have this definition.
    #[inline]
    pub const fn op_name(&'static self) -> OpName {
        OpName(self)
    }
}

/// The kind of an op, such as `arith.addi`, whether or not a linked dialect defines it.
#[derive(Clone, Copy)]
pub struct OpName(&'static OpDef);

impl OpName {
    /// The op of this name. One that no linked dialect defines is *unregistered*.
    pub fn new(name: impl AsRef<[u8]>) -> OpName {
        Dialects::linked().op_or_unregistered(name)
    }

    pub(super) fn unregistered(spelling: &[u8]) -> OpName {
        type Known = std::collections::HashMap<Ident, OpName, rustc_hash::FxBuildHasher>;
        static KNOWN: Mutex<Known> = Mutex::new(Known::with_hasher(rustc_hash::FxBuildHasher));
        const PROPERTIES: &[PropField] =
            &[PropField::new("", Presence::Optional, PropertyDef::of::<AnyAttr>())];
        let spelling = Ident::new(spelling);
        *KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(spelling).or_insert_with(|| {
            let mut def = OpDef::new(spelling.to_string().leak(), "");
            def.props = PROPERTIES;
            def.lazy.spelling = Some(spelling);
            OpName(keep(def))
        })
    }

    /// Every op of the linked dialects, sorted by name.
    pub fn all() -> Vec<OpName> {
        Dialects::linked().ops()
    }

    /// The full name.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.name
    }

    /// The full name, exactly: that of an unregistered op need not be UTF-8.
    pub fn as_bytes(self) -> &'static [u8] {
        self.0.lazy.spelling.map_or(self.0.name.as_bytes(), Ident::as_bytes)
    }

    /// The part of the name before the first dot, or nothing if it has none.
    pub fn dialect_name(self) -> &'static str {
        self.0.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// Whether a dialect defines this op.
    #[inline]
    pub fn is_registered(self) -> bool {
        self.0.is_registered()
    }

    /// What all such ops compute, if they declare it and it does not depend on their attributes.
    pub fn operator(self) -> Option<Operator> {
        if let Some(Computes::Always(operator)) = self.0.computes { Some(operator) } else { None }
    }

    /// Whether such ops work lane by lane, by an operator or an `eval`: see [`Ir::evaluate`].
    pub fn can_evaluate(self) -> bool {
        self.0.can_evaluate()
    }

    /// Whether the op is declared with a trait.
    #[inline]
    pub fn has_trait(self, wanted: Trait) -> bool {
        self.0.traits & wanted as u32 == wanted as u32
    }

    /// Its traits, less those that are part of another.
    pub fn traits(self) -> Vec<Trait> {
        let held = Vec::from_iter(Trait::ALL.into_iter().filter(|&it| self.has_trait(it)));
        let is_implied = |part: Trait| {
            held.iter().any(|&it| it != part && it as u32 & part as u32 == part as u32)
        };
        held.iter().copied().filter(|&it| !is_implied(it)).collect()
    }

    /// Whether the op has a trait or, being unregistered, might.
    #[inline]
    pub fn may_have_trait(self, wanted: Trait) -> bool {
        self.has_trait(wanted) || !self.is_registered()
    }

    /// Whether some crate attached the interface `I`, such as `dyn Loop`, to this op.
    pub fn implements<I: ?Sized + 'static>(self) -> bool {
        self.attached().interface::<I, Op>().is_some()
    }

    pub(super) fn check_format(self) -> Result<(), String> {
        self.0.format.map_or(Ok(()), |text| OpFormat::compile(self.0, text).map(drop))
    }

    /// Its definition.
    #[inline]
    pub fn def(self) -> &'static OpDef {
        self.0
    }

    #[inline]
    pub(crate) fn attached(self) -> &'static Attached {
        self.0.lazy.attached.get_or_init(|| Attached::to(self))
    }

    /// For each slot, what an empty one means.
    #[inline]
    pub(crate) fn implied_props(self) -> &'static [Option<Attr>] {
        let implied = |prop: &PropField| match (prop.presence, prop.default) {
            (Presence::Implied, Some(default)) => Some(default()),
            _ => None,
        };
        self.0.lazy.implied.get_or_init(|| self.0.props.iter().map(implied).collect())
    }

    #[inline]
    pub(crate) fn format(self) -> Option<&'static OpFormat> {
        let text = self.0.format?;
        let compile = || OpFormat::compile(self.0, text);
        let bad = |why| panic!("the format of '{self}' is wrong: {why}");
        Some(self.0.lazy.format.get_or_init(|| compile().unwrap_or_else(bad)))
    }
}

impl PartialEq for OpName {
    #[inline]
    fn eq(&self, other: &OpName) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for OpName {}

impl std::hash::Hash for OpName {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Display for OpName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.name.fmt(f)
    }
}

impl fmt::Debug for OpName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.name.fmt(f)
    }
}

impl Ir {
    /// An op seen through an interface, such as `dyn Loop`, if one is attached to it.
    ///
    /// Any trait can be an interface: see [`interface`](macro@crate::interface).
    #[inline]
    #[track_caller]
    pub fn interface<I: ?Sized + 'static>(&self, op: impl Into<Op>) -> Option<Box<I>> {
        let op = op.into();
        self.name(op).attached().interface::<I, Op>().map(|view| view.0(op))
    }

    /// Which of an op's results belong to one of its fields.
    #[inline]
    #[track_caller]
    pub(crate) fn result_range(&self, op: Op, group: usize) -> std::ops::Range<usize> {
        let def = self.name(op).def();
        match def.result_segments_slot().and_then(|slot| self.prop(op, slot)?.as_segment_sizes()) {
            Some(sizes) => segment_range(sizes, group),
            None => group_range(def.results, group, self.results(op).len()),
        }
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn result_group(&self, op: Op, group: usize) -> crate::Values {
        let range = self.result_range(op, group);
        self.results(op).skip(range.start).take(range.len()).collect()
    }

    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub fn typed_prop<T: super::Property>(&self, op: Op, slot: usize) -> Option<T::Value<'static>> {
        T::from_attr(self.prop(op, slot)?)
    }

    #[doc(hidden)]
    #[cold]
    #[track_caller]
    pub fn malformed(&self, op: Op, field: &str) -> ! {
        panic!("this '{}' op has no valid `{field}`; it would not pass the verifier", self.name(op))
    }
}
