//! MLIR's declarative assembly formats, compiled at first use and then interpreted.

mod compile;
mod params;
mod parse;
mod print;
mod words;

pub(crate) use params::ParamFormat;

use crate::Type;
use crate::define::FieldRef;

/// The compiled format of an op.
pub(crate) struct Format {
    steps: Vec<Step>,
    /// The types that the text does not give, in an order in which they can be worked out.
    inferred: Vec<(FieldRef, Inference)>,
    /// The attributes that stay out of the dictionary.
    shown: Vec<&'static str>,
}

struct Step {
    space_before: bool,
    element: Element,
}

enum Element {
    Literal(&'static str),
    Newline,
    /// Prints at most its space, and reads nothing.
    Blank,
    Operands(usize),
    Prop(usize),
    /// A unit attribute that anchors a group, and is set by the group's being there.
    Marker(usize),
    Regions(usize),
    Successors(usize),
    Types(FieldRef),
    TypeList(Vec<FieldRef>),
    FunctionalType(Vec<FieldRef>, Vec<FieldRef>),
    AttrDict {
        keyword: bool,
    },
    IndexList {
        operands: usize,
        constants: usize,
        brackets: (&'static str, &'static str),
    },
    Optional {
        anchor: Anchor,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
}

/// The field whose presence decides whether an optional group prints.
#[derive(Clone, Copy)]
enum Anchor {
    Field(FieldRef),
    Regions(usize),
    Successors(usize),
}

#[derive(Clone, Copy)]
enum Inference {
    Fixed(Type),
    Same(FieldRef),
    /// By this entry of the op's `derived`.
    Derived(usize),
}
