//! The static description of each kind of op.

use std::any::TypeId;
use std::fmt;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::constraints::Constraint;
use super::property::{AnyAttr, PropertyHooks};
use super::registry::{Attached, Dialect, Registry};
use crate::semantics::Evaluate;
use crate::text::Format;
use crate::{Attr, Ident, Ir, Op, OpState, Parser, Printer, Result, Scalar, Type};

/// A typed handle to one kind of op. The [`op`](macro@crate::op) macro implements it.
pub trait OpKind: Copy + Into<Op> + 'static {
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

/// A fact about every op of a kind, listed under `traits(...)` in its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Trait {
    /// It neither reads nor writes memory.
    NoMemoryEffect = 1,
    /// It has no undefined behaviour and always ends, so it may run where it otherwise would not.
    Speculatable = 1 << 1,
    /// Both `NoMemoryEffect` and `Speculatable`.
    Pure = 0b11,
    /// Its effects are those of the ops in it, along with any that it declares.
    RecursiveEffects = 1 << 2,
    /// It is speculatable if all ops in it are.
    RecursivelySpeculatable = 1 << 3,
    /// It may run forever, so it stays even if it has no effects and no uses.
    MayDiverge = 1 << 4,
    /// The order of its operands does not matter.
    Commutative = 1 << 5,
    /// Its one result is the value of its first attribute.
    ConstantLike = 1 << 6,
    /// It ends a block.
    Terminator = 1 << 7,
    /// A terminator that hands all its operands to the op around it.
    ReturnLike = 1 << 8 | 1 << 7,
    /// Its regions need no terminator while they have one block.
    NoTerminator = 1 << 9,
    /// Its regions use no value from outside, so they can be worked on in parallel.
    Isolated = 1 << 10,
    /// The symbols directly in it have different names, and are found by them.
    SymbolTable = 1 << 11,
    /// It has a `sym_name`.
    Symbol = 1 << 12,
    /// In its regions, a value may be used before it is defined.
    GraphRegions = 1 << 13,
    /// The entry blocks of its regions have no arguments.
    NoRegionArguments = 1 << 14,
    /// Values defined directly in it are valid affine symbols.
    AffineScope = 1 << 15,
    /// Stack buffers allocated in it end when control leaves its region.
    AllocationScope = 1 << 16,
    /// It works lane by lane on vectors and tensors of one shape.
    Elementwise = 1 << 17,
    /// Its operands and results have one type.
    SameOperandsAndResultType = 1 << 18,
    /// Its operands have one type.
    SameTypeOperands = 1 << 19,
    /// Its operands and results have one shape.
    SameOperandsAndResultShape = 1 << 20,
    /// It only moves values about, so a conversion may change their types under it.
    TypeAgnostic = 1 << 21,
    /// Its `eval` comes from a math library: right to about the last bit, in up to 64 bits.
    Approximate = 1 << 22,
}

impl Trait {
    #[rustfmt::skip]
    pub(super) const ALL: [Trait; 24] = {
        use Trait::*;
        [
            NoMemoryEffect, Speculatable, Pure, RecursiveEffects,
            RecursivelySpeculatable, MayDiverge, Commutative, ConstantLike,
            Terminator, ReturnLike, NoTerminator, Isolated,
            SymbolTable, Symbol, GraphRegions, NoRegionArguments,
            AffineScope, AllocationScope, Elementwise, SameOperandsAndResultType,
            SameTypeOperands, SameOperandsAndResultShape, TypeAgnostic, Approximate,
        ]
    };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

/// How many blocks a region may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blocks {
    Any,
    One,
    AtMostOne,
}

/// A group of operands, results, regions or successors.
pub struct Field<T> {
    pub name: &'static str,
    pub arity: Arity,
    pub constraint: T,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// May be absent. If it equals its default, the custom form leaves it out.
    Optional,
    /// Absence means the default.
    Implied,
}

pub struct PropField {
    pub name: &'static str,
    pub presence: Presence,
    pub default: Option<fn() -> Attr>,
    pub hooks: PropertyHooks,
}

/// A field that has a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldRef {
    Operand(usize),
    Result(usize),
    Prop(usize),
}

/// The type of `target` follows from that of `source`.
pub struct Derived {
    pub target: FieldRef,
    pub source: FieldRef,
    pub derive: fn(Type) -> Option<Type>,
    pub rule: &'static str,
}

type NameResult = fn(Op, &Ir, usize) -> Option<String>;
type MayFold = fn(Op, &Ir, &[Scalar]) -> bool;

pub struct OpDef {
    pub name: &'static str,
    pub doc: &'static str,
    /// Where it is defined. Empty for an unregistered op.
    pub module: &'static str,
    pub traits: u32,
    pub operands: &'static [Field<Constraint>],
    pub results: &'static [Field<Constraint>],
    pub regions: &'static [Field<Blocks>],
    pub successors: &'static [Field<()>],
    pub props: &'static [PropField],
    /// Whether the last of `props` is `operandSegmentSizes`.
    pub segmented: bool,
    pub same_types: &'static [&'static [FieldRef]],
    pub derived: &'static [Derived],
    /// Its declared effects: the kind, and the field that it is on.
    pub effects: &'static [(crate::EffectKind, FieldRef)],
    pub parents: &'static [fn() -> OpName],
    /// The terminator that its custom form may leave out.
    pub terminator: Option<fn() -> OpName>,
    pub default_dialect: &'static str,
    pub format: Option<&'static str>,
    pub parse: Option<fn(&mut Parser<'_>, &mut OpState) -> Result>,
    pub print: Option<fn(Op, &Ir, &mut Printer<'_>)>,
    pub verify: Option<fn(Op, &Ir) -> Result>,
    pub result_name: Option<NameResult>,
    pub eval: Option<Evaluate>,
    pub fold_if: Option<MayFold>,
    pub lazy: Lazy,
}

/// Built at first use, so that start-up does no work per op.
#[derive(Default)]
pub struct Lazy {
    attached: OnceLock<Attached>,
    implied: OnceLock<Vec<Option<Attr>>>,
    format: OnceLock<Format>,
    /// The exact bytes of an unregistered op's name.
    spelling: Option<Ident>,
}

impl OpDef {
    /// The defaults that definitions start from.
    pub const fn named(name: &'static str, module: &'static str) -> OpDef {
        OpDef {
            name,
            doc: "",
            module,
            traits: 0,
            operands: &[],
            results: &[],
            regions: &[],
            successors: &[],
            props: &[],
            segmented: false,
            same_types: &[],
            derived: &[],
            effects: &[],
            parents: &[],
            terminator: None,
            default_dialect: "",
            format: None,
            parse: None,
            print: None,
            verify: None,
            result_name: None,
            eval: None,
            fold_if: None,
            lazy: Lazy {
                attached: OnceLock::new(),
                implied: OnceLock::new(),
                format: OnceLock::new(),
                spelling: None,
            },
        }
    }

    #[inline]
    pub const fn op_name(&'static self) -> OpName {
        OpName(self)
    }

    #[inline]
    pub(crate) fn prop_slots(&self) -> usize {
        self.props.len()
    }

    pub(crate) fn prop_slot(&self, name: &[u8]) -> Option<usize> {
        self.props.iter().position(|prop| prop.name.as_bytes() == name && !name.is_empty())
    }

    #[inline]
    pub(crate) fn segments_slot(&self) -> Option<usize> {
        self.segmented.then(|| self.props.len() - 1)
    }

    #[inline]
    pub(crate) fn arity(&self, field: FieldRef) -> Arity {
        match field {
            FieldRef::Operand(index) => self.operands[index].arity,
            FieldRef::Result(index) => self.results[index].arity,
            FieldRef::Prop(_) => Arity::One,
        }
    }

    pub(crate) fn field_name(&self, field: FieldRef) -> &'static str {
        match field {
            FieldRef::Operand(index) => self.operands[index].name,
            FieldRef::Result(index) => self.results[index].name,
            FieldRef::Prop(index) => self.props[index].name,
        }
    }
}

/// The part of `total` items that belongs to one field, where those that vary share equally.
#[inline]
pub(crate) fn group_range<T>(fields: &[Field<T>], group: usize, total: usize) -> Range<usize> {
    let varying = |fields: &[Field<T>]| fields.iter().filter(|it| it.arity != Arity::One).count();
    let share = match varying(fields) {
        0 => return group..group + 1,
        count => total.saturating_sub(fields.len() - count) / count,
    };
    let before = varying(&fields[..group]);
    let start = group - before + before * share;
    start..start + if fields[group].arity == Arity::One { 1 } else { share }
}

/// The kind of an op, such as `arith.addi`, whether or not a linked dialect defines it.
#[derive(Clone, Copy)]
pub struct OpName(&'static OpDef);

impl OpName {
    /// The op of this name. One that no linked dialect defines is *unregistered*.
    pub fn new(name: impl AsRef<[u8]>) -> OpName {
        Registry::get().op(name.as_ref()).unwrap_or_else(|| OpName::unregistered(Ident::new(name)))
    }

    fn unregistered(spelling: Ident) -> OpName {
        type Known = std::collections::HashMap<Ident, OpName, rustc_hash::FxBuildHasher>;
        static KNOWN: Mutex<Known> = Mutex::new(Known::with_hasher(rustc_hash::FxBuildHasher));
        const PROPERTIES: &[PropField] = &[PropField {
            name: "",
            presence: Presence::Optional,
            default: None,
            hooks: PropertyHooks::of::<AnyAttr>(),
        }];
        *KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(spelling).or_insert_with(|| {
            let mut def = OpDef::named(spelling.to_string().leak(), "");
            (def.props, def.lazy.spelling) = (PROPERTIES, Some(spelling));
            OpName(Box::leak(Box::new(def)))
        })
    }

    /// Every registered op, sorted by name.
    pub fn all() -> Vec<OpName> {
        Registry::get().all_ops()
    }

    /// The full name.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.name
    }

    pub(crate) fn as_bytes(self) -> &'static [u8] {
        self.0.lazy.spelling.map_or(self.0.name.as_bytes(), Ident::as_bytes)
    }

    /// The part of the name before the first dot, or nothing if it has none.
    pub fn dialect_name(self) -> &'static str {
        self.0.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// The dialect that the name begins with, if it is linked in.
    pub fn dialect(self) -> Option<&'static Dialect> {
        self.attached().dialect
    }

    /// Whether a linked dialect defines this op.
    #[inline]
    pub fn is_registered(self) -> bool {
        !self.0.module.is_empty()
    }

    /// Whether the op is declared with a trait.
    #[inline]
    pub fn has_trait(self, wanted: Trait) -> bool {
        self.0.traits & wanted as u32 == wanted as u32
    }

    /// Whether the op has a trait or, being unregistered, might.
    #[inline]
    pub fn may_have_trait(self, wanted: Trait) -> bool {
        self.has_trait(wanted) || !self.is_registered()
    }

    /// Whether some crate attached the interface `I`, such as `dyn Loop`, to this op.
    pub fn implements<I: ?Sized + 'static>(self) -> bool {
        self.interface::<I>().is_some()
    }

    #[inline]
    pub(crate) fn interface<I: ?Sized + 'static>(self) -> Option<fn(Op) -> Box<I>> {
        let wanted = TypeId::of::<fn(Op) -> Box<I>>();
        let (_, found) = self.attached().interfaces.iter().find(|(id, _)| *id == wanted)?;
        (*found as &dyn std::any::Any).downcast_ref().copied()
    }

    pub(super) fn check_format(self) -> Result<(), String> {
        self.0.format.map_or(Ok(()), |text| Format::compile(self.0, text).map(drop))
    }

    /// Whether such ops declare an attribute of this name.
    pub fn has_property(self, name: &str) -> bool {
        self.0.prop_slot(name.as_bytes()).is_some()
    }

    #[inline]
    pub(crate) fn def(self) -> &'static OpDef {
        self.0
    }

    #[inline]
    pub(crate) fn attached(self) -> &'static Attached {
        self.0.lazy.attached.get_or_init(|| Attached::to(self))
    }

    /// For each slot, what an empty one means.
    #[inline]
    pub(crate) fn implied_props(self) -> &'static [Option<Attr>] {
        let implied =
            |prop: &PropField| Some(prop.default.filter(|_| prop.presence == Presence::Implied)?());
        self.0.lazy.implied.get_or_init(|| self.0.props.iter().map(implied).collect())
    }

    #[inline]
    pub(crate) fn format(self) -> Option<&'static Format> {
        let text = self.0.format?;
        let compile = || Format::compile(self.0, text);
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
        self.name(op).interface::<I>().map(|view| view(op))
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn result_group(&self, op: Op, group: usize) -> crate::Values {
        let range = group_range(self.name(op).def().results, group, self.results(op).len());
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
