//! MLIR's declarative assembly formats, compiled into steps and checked against a definition.
//!
//! The macros do this to report a mistake at compile time. The core does it at first use, and then
//! interprets the steps.

mod compile;
mod directives;
mod fields;
mod groups;
mod infer;
mod words;

use std::ops::Range;

pub use fields::{Arity, FieldRef, Fields, Presence, Prop, Slot};
pub use infer::{Inference, TypeRules};

/// The syntax of an op, or of the parameters of a type or an attribute.
#[derive(Debug, Default)]
pub struct Format<'a> {
    /// What is read and written, in order.
    pub steps: Vec<Step<'a>>,
    /// What the steps hold.
    pub bound: Vec<Slot>,
    /// Each `custom` directive, in the order of the text.
    pub customs: Vec<Custom<'a>>,
    /// Whether `prop-dict` holds the inherent attributes that are not bound.
    pub has_prop_dict: bool,
    /// Whether the operands come as one list, which does not say where their fields end.
    pub lists_operands: bool,
    /// Whether the results' types do.
    pub lists_results: bool,
}

/// One piece of a [`Format`].
#[derive(Debug)]
pub struct Step<'a> {
    /// Whether a space is written first.
    pub space_before: bool,
    /// What it is.
    pub element: Element<'a>,
}

/// What a [`Step`] reads and writes. A number is that of a field among those of its role.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum Element<'a> {
    Literal(&'a str),
    Newline,
    /// Writes at most its space, and reads nothing.
    Blank,
    Operands(usize),
    /// An op's attribute, or a parameter.
    Prop {
        slot: usize,
        is_qualified: bool,
        /// Whether the text may leave it out, along with its space.
        may_be_absent: bool,
    },
    /// A unit attribute that is set by its group's being there.
    Marker(usize),
    Regions(usize),
    Successors(usize),
    Types {
        field: FieldRef,
        is_qualified: bool,
    },
    AllOperands,
    AllRegions,
    AllSuccessors,
    /// `type(operands)` or `type(results)`
    TypeList(Typed),
    FunctionalType(Typed, Typed),
    AttrDict {
        keyword: bool,
    },
    PropDict,
    /// `custom<DynamicIndexList>`
    IndexList {
        operands: usize,
        constants: usize,
        brackets: (&'static str, &'static str),
    },
    /// This one of the format's `customs`.
    Custom(usize),
    /// `then` is written if something in `anchor` is present, unless the anchor is in `otherwise`.
    Optional {
        anchor: Vec<Slot>,
        is_inverted: bool,
        then: Group<'a>,
        otherwise: Group<'a>,
    },
    /// An `oilist`. Each clause begins with its keyword.
    Clauses(Vec<Group<'a>>),
    /// Parameters with commas between them: as `name = value` and in any order if `is_keyed`.
    Params {
        is_keyed: bool,
        entries: Vec<(usize, Element<'a>)>,
    },
}

/// Steps that are there, or not, together.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Group<'a> {
    pub steps: Vec<Step<'a>>,
    /// What the steps hold.
    pub bound: Vec<Slot>,
}

impl<'a> Group<'a> {
    /// The first element that reads anything, which tells whether the group is there, and the rest.
    #[inline]
    pub fn split_first(&self) -> Option<(&Element<'a>, &[Step<'a>])> {
        let is_blank = |step: &Step<'_>| matches!(step.element, Element::Blank | Element::Newline);
        let index = self.steps.iter().position(|step| !is_blank(step))?;
        Some((&self.steps[index].element, &self.steps[index + 1..]))
    }

    /// The element that tells whether the group is there.
    pub fn first(&self) -> Option<&Element<'a>> {
        self.split_first().map(|(first, _)| first)
    }
}

/// The values whose types a list gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Typed {
    Field(FieldRef),
    Operands,
    Results,
}

/// `custom<name>(arguments)`
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Custom<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub span: Range<usize>,
}

/// What a [`Custom`] directive works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// It reads and writes this.
    Binds(Slot),
    /// `ref(...)`: it is told this, which an earlier step has read.
    Refers(Slot),
    /// `attr-dict` or `prop-dict`
    Dictionary,
    /// An expression, bare or in quotes.
    Constant(&'a str),
}

/// A mistake in a format.
#[derive(Debug)]
pub struct Error {
    /// Where it is. What is missing is placed at the end.
    pub span: Range<usize>,
    /// What is wrong.
    pub text: String,
}

impl Error {
    /// The message, then the line of `format` that has the mistake, with that underlined.
    pub fn show(&self, format: &str) -> String {
        let before = format[..self.span.start].rsplit('\n').next().unwrap_or_default().trim_start();
        let rest = format[self.span.start..].lines().next().unwrap_or_default();
        let marked = rest.get(..self.span.len()).unwrap_or(rest);
        let indent = " ".repeat(before.chars().count());
        let carets = "^".repeat(marked.chars().count().max(1));
        format!("{}\n  {before}{rest}\n  {indent}{carets}", self.text)
    }
}
