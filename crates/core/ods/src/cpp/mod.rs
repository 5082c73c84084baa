//! The small part of C++ that predicates, default values and builder calls are written in.
//!
//! A predicate is flattened to one text, as MLIR does, with marks around each leaf. A leaf that
//! cannot be parsed, or that has a name of unknown meaning, becomes [`Expr::Unknown`], and the rest
//! stands. Evaluation is in Kleene's logic of three values: `isa<IndexType>($_self) && foo($_self)`
//! is false for `f32`, and unknown for `index`.
//!
//! Invariant: a value that is known is the one that the C++ would have computed.

mod builtins;
mod classes;
mod eval;
mod parse;
mod predicate;
mod tokens;
mod value;

pub(crate) use builtins::Builtin;
pub(crate) use classes::{Class, Test, builtin_class};
pub(crate) use parse::Scope;
pub(crate) use value::Value;
use xopt_format::Slot;
use xopt_ir::Kind;

use crate::hooks::Function;

pub(crate) enum Expr {
    /// C++ that is not understood.
    Unknown(String),
    Constant(Value),
    /// By its place among those in scope. The first is `$_self`.
    Variable(usize),
    /// An operand, result, attribute or region of the op.
    Field(Slot),
    /// The builder or the context, which nothing here needs. Calls leave it out.
    Context,
    List(Vec<Expr>),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    /// `a ? b : c`
    Choice(Box<[Expr; 3]>),
    Binary(&'static str, Box<[Expr; 2]>),
    Isa(Class, Box<Expr>),
    /// Its operand, which must be of the class.
    Cast(Class, Box<Expr>),
    /// A test of a builtin type, such as `isF32()`.
    Test(&'static Test<xopt_ir::Type>, Box<Expr>),
    /// A function, or a method with its receiver first.
    Call(&'static Builtin, Vec<Expr>),
    /// A function that a crate has supplied.
    Supplied(Function, Vec<Expr>),
    /// A parameter of a dialect's type or attribute.
    Parameter(usize, Box<Expr>),
    /// A dialect's type or attribute, from its parameters.
    Build {
        is_type: bool,
        kind: Kind,
        arguments: Vec<Expr>,
    },
    /// A body that sees each argument as one more variable.
    Apply(Vec<Expr>, Box<Expr>),
    /// Whether the body, which sees an item as one more variable, holds for all of a list.
    ForAll {
        list: Box<Expr>,
        body: Box<Expr>,
    },
}

impl Expr {
    /// The text of each part that is not understood.
    pub(crate) fn unknowns(&self) -> Vec<&str> {
        match self {
            Expr::Unknown(text) => vec![text],
            _ => self.parts().into_iter().flat_map(Expr::unknowns).collect(),
        }
    }

    /// Whether it depends on no variable and no field.
    pub(crate) fn is_constant(&self) -> bool {
        !matches!(self, Expr::Variable(_) | Expr::Field(_))
            && self.parts().into_iter().all(Expr::is_constant)
    }

    fn parts(&self) -> Vec<&Expr> {
        match self {
            Expr::Unknown(_)
            | Expr::Constant(_)
            | Expr::Variable(_)
            | Expr::Field(_)
            | Expr::Context => Vec::new(),
            Expr::Not(one)
            | Expr::Isa(_, one)
            | Expr::Cast(_, one)
            | Expr::Test(_, one)
            | Expr::Parameter(_, one) => vec![one],
            Expr::List(all)
            | Expr::All(all)
            | Expr::Any(all)
            | Expr::Call(_, all)
            | Expr::Supplied(_, all)
            | Expr::Build { arguments: all, .. } => all.iter().collect(),
            Expr::Choice(parts) => parts.iter().collect(),
            Expr::Binary(_, parts) => parts.iter().collect(),
            Expr::Apply(arguments, body) => arguments.iter().chain([&**body]).collect(),
            Expr::ForAll { list, body } => vec![list, body],
        }
    }
}
