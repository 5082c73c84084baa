//! The description of each kind of op.

use std::ops::Range;

use super::name::Lazy;
use super::property::I32Array;
use super::{Arity, Constraint, Directive, FieldRef, Hook, Presence, PropertyDef};
use crate::{
    ArithFlags, Attr, EffectKind, Ir, Op, OpState, Operator, Parser, Printer, Result, Scalar,
    Scalars, Type, Undefined,
};
use crate::{Types, Value};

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
    /// It changes what the ops in it compute, as a mask does, so they equal no op elsewhere.
    Predicates = 1 << 23,
    /// What it gives depends on the op around it, so it equals no op of another block.
    Positional = 1 << 24,
}

impl Trait {
    #[rustfmt::skip]
    pub(super) const ALL: [Trait; 26] = {
        use Trait::*;
        [
            NoMemoryEffect, Speculatable, Pure, RecursiveEffects,
            RecursivelySpeculatable, MayDiverge, Commutative, ConstantLike,
            Terminator, ReturnLike, NoTerminator, Isolated,
            SymbolTable, Symbol, GraphRegions, NoRegionArguments,
            AffineScope, AllocationScope, Elementwise, SameOperandsAndResultType,
            SameTypeOperands, SameOperandsAndResultShape, TypeAgnostic, Approximate,
            Predicates, Positional,
        ]
    };
}

/// How many blocks a region may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Blocks {
    Any,
    One,
    AtMostOne,
    /// At most one, and in the custom form `{}` has one.
    OneIfWritten,
}

/// A group of operands, results, regions or successors.
#[derive(Clone, Copy, Debug)]
pub struct Field<T> {
    /// What formats call it.
    pub name: &'static str,
    /// How many items it has.
    pub arity: Arity,
    /// What each must be like.
    pub constraint: T,
}

/// An inherent attribute of an op, or a parameter of a type or an attribute.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct PropField {
    /// Its name.
    pub name: &'static str,
    /// Whether the op must have it.
    pub presence: Presence,
    /// Its default.
    pub default: Option<&'static (dyn Fn() -> Attr + Sync)>,
    /// Which attributes it may be, and their syntax.
    pub property: PropertyDef,
    /// The flags that it can hold. A unit attribute stands for all of them.
    pub arith_flags: ArithFlags,
}

impl PropField {
    /// The last attribute of an op that is [segmented](OpDef::segmented).
    pub const SEGMENT_SIZES: PropField =
        PropField::new("operandSegmentSizes", Presence::Optional, PropertyDef::of::<I32Array>());

    /// The attribute before that, of an op whose [results are](OpDef::result_segmented).
    pub const RESULT_SEGMENT_SIZES: PropField =
        PropField { name: "resultSegmentSizes", ..PropField::SEGMENT_SIZES };

    /// One with no default.
    pub const fn new(name: &'static str, presence: Presence, property: PropertyDef) -> PropField {
        let arith_flags = match property.cases {
            Some(def) => def.arith_flags(-1),
            None => ArithFlags::empty(),
        };
        PropField { name, presence, default: None, property, arith_flags }
    }
}

/// A type that follows from another.
#[derive(Clone, Copy)]
pub struct Derived {
    /// The field whose type follows.
    pub target: FieldRef,
    /// The field that it follows from.
    pub source: FieldRef,
    /// From the type of `source` to that of `target`.
    pub derive: &'static (dyn Fn(Type) -> Option<Type> + Sync),
    /// Completes "failed to verify that ...".
    pub rule: &'static str,
}

/// How a format finds types that it does not write. Unlike a [`Derived`], it is not verified.
#[derive(Clone, Copy)]
pub struct Formula {
    /// The field whose types follow.
    pub target: FieldRef,
    /// The field that they follow from.
    pub source: FieldRef,
    /// From the types of `source` to the type of all of `target`, or to an array with that of each.
    pub derive: &'static (dyn Fn(&[Type]) -> Option<Attr> + Sync),
}

/// Which [`Operator`] an op is.
#[derive(Clone, Copy)]
pub enum Computes {
    /// This one.
    Always(Operator),
    /// One that depends on its attributes, as a comparison does.
    Depends(&'static (dyn Fn(Op, &Ir) -> Option<Operator> + Sync)),
}

/// All that the core knows of a kind of op. The [`op`](macro@crate::op) macro describes the fields
/// that are named as its arguments are.
#[non_exhaustive]
#[allow(missing_docs, clippy::type_complexity)]
pub struct OpDef {
    pub name: &'static str,
    pub doc: &'static str,
    /// Where it is defined. Empty for an unregistered op.
    pub module: &'static str,
    /// Each [`Trait`], as a bit.
    pub traits: u32,
    pub operands: &'static [Field<Constraint>],
    pub results: &'static [Field<Constraint>],
    pub regions: &'static [Field<Blocks>],
    pub successors: &'static [Field<()>],
    pub props: &'static [PropField],
    /// Whether the last of `props` is `operandSegmentSizes`.
    pub segmented: bool,
    /// Whether the last of `props`, apart from that, is `resultSegmentSizes`.
    pub result_segmented: bool,
    pub same_types: &'static [&'static [FieldRef]],
    pub derived: &'static [Derived],
    pub formulas: &'static [Formula],
    /// Its declared effects: the kind, and the field that it is on.
    pub effects: &'static [(EffectKind, FieldRef)],
    pub parents: &'static [&'static str],
    pub terminator: Option<&'static str>,
    pub default_dialect: &'static str,
    pub format: Option<&'static str>,
    /// One for each `custom` in the format but `DynamicIndexList`, in order.
    pub directives: &'static [Directive],
    pub parse: Option<&'static (dyn Fn(&mut Parser<'_>, &mut OpState) -> Result + Sync)>,
    pub print: Option<&'static (dyn Fn(Op, &Ir, &mut Printer<'_>) + Sync)>,
    pub verify: Option<&'static (dyn Fn(Op, &Ir) -> Result + Sync)>,
    pub result_name: Option<&'static (dyn Fn(Op, &Ir, usize) -> Option<String> + Sync)>,
    pub argument_name: Option<&'static (dyn Fn(Op, &Ir, Value) -> Option<String> + Sync)>,
    pub infer: Option<&'static (dyn Fn(Op, &Ir) -> Result<Types> + Sync)>,
    pub computes: Option<Computes>,
    pub eval: Option<&'static (dyn Fn(Op, &Ir, &[Scalar]) -> Result<Scalars, Undefined> + Sync)>,
    pub fold_if: Option<&'static (dyn Fn(Op, &Ir, &[Scalar]) -> bool + Sync)>,
    /// Its own folds, patterns and interfaces. They come before those that crates attach.
    pub hooks: &'static [Hook],
    pub(super) lazy: Lazy,
}

opaque_debug!(PropField, Derived, Formula, Computes, OpDef);

impl std::panic::RefUnwindSafe for OpDef {}

impl OpDef {
    /// An op with no fields, defined in `module`.
    pub const fn new(name: &'static str, module: &'static str) -> OpDef {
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
            result_segmented: false,
            same_types: &[],
            derived: &[],
            formulas: &[],
            effects: &[],
            parents: &[],
            terminator: None,
            default_dialect: "",
            format: None,
            directives: &[],
            parse: None,
            print: None,
            verify: None,
            result_name: None,
            argument_name: None,
            infer: None,
            computes: None,
            eval: None,
            fold_if: None,
            hooks: &[],
            lazy: Lazy::new(),
        }
    }

    #[inline]
    pub(super) fn is_registered(&self) -> bool {
        !self.module.is_empty()
    }

    #[inline]
    pub(crate) fn can_evaluate(&self) -> bool {
        self.eval.is_some() || self.computes.is_some()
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
    pub(crate) fn result_segments_slot(&self) -> Option<usize> {
        self.result_segmented.then(|| self.declared_props().len())
    }

    /// Its attributes, less those that hold the sizes of groups.
    pub(crate) fn declared_props(&self) -> &'static [PropField] {
        &self.props
            [..self.props.len() - usize::from(self.segmented) - usize::from(self.result_segmented)]
    }

    #[inline]
    pub(crate) fn constraint(&self, field: FieldRef) -> &'static Constraint {
        match field {
            FieldRef::Operand(index) => &self.operands[index].constraint,
            FieldRef::Result(index) => &self.results[index].constraint,
            FieldRef::Prop(_) => unreachable!("an attribute's type has no constraint"),
        }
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

/// The part of the items that belongs to one field, where each has the size that is recorded for it.
#[inline]
pub(crate) fn segment_range(sizes: &[i64], group: usize) -> Range<usize> {
    let start = sizes[..group].iter().sum::<i64>() as usize;
    start..start + sizes[group] as usize
}
