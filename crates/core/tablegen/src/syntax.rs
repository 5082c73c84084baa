//! A parsed program. Each name in it is already known to be a variable, a field or a global.

use std::sync::Arc;

use crate::source::Position;
use crate::symbol::Symbol;
use crate::value::Value;

/// An index into [`Program::classes`].
pub(crate) type ClassId = usize;

/// One declaration of a variable or of a template's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variable(pub(crate) u32);

impl Variable {
    /// `NAME`, which each class and multiclass binds.
    pub(crate) const NAME: Variable = Variable(0);
}

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) statements: Vec<Statement>,
    pub(crate) classes: Vec<Template<Body>>,
    pub(crate) multiclasses: Vec<Template<Vec<Statement>>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Type {
    Bit,
    Bits(usize),
    Int,
    String,
    Dag,
    List(Box<Type>),
    Class(ClassId),
}

/// A class or a multiclass.
pub(crate) struct Template<B> {
    pub(crate) name: Symbol,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) parents: Vec<Instance>,
    pub(crate) body: B,
}

pub(crate) struct Parameter {
    pub(crate) name: Symbol,
    pub(crate) variable: Variable,
    pub(crate) ty: Type,
    pub(crate) default: Option<Expr>,
}

/// `Template<arguments>`, with an entry for each parameter.
pub(crate) struct Instance {
    pub(crate) template: usize,
    pub(crate) arguments: Vec<Option<Expr>>,
    pub(crate) at: Position,
}

pub(crate) type Body = Vec<Item>;

pub(crate) enum Item {
    Field { name: Symbol, ty: Type, value: Option<Expr>, has_keyword: bool, at: Position },
    Let(Let),
    Defvar(Variable, Expr),
    Assert(Assert),
}

pub(crate) struct Let {
    pub(crate) name: Symbol,
    /// Which bits it sets, if not the whole field.
    pub(crate) bits: Option<Vec<Span>>,
    pub(crate) value: Expr,
    pub(crate) at: Position,
}

pub(crate) struct Assert {
    pub(crate) condition: Expr,
    pub(crate) message: Expr,
}

pub(crate) enum Statement {
    Class(ClassId),
    Multiclass(usize),
    Def { name: Option<Expr>, parents: Vec<Instance>, body: Body, at: Position },
    Defm { name: Option<Expr>, multiclasses: Vec<Instance>, classes: Vec<Instance> },
    Defset { name: Symbol, ty: Type, body: Vec<Statement>, at: Position },
    Global(Symbol, Expr),
    Defvar(Variable, Expr),
    Foreach(Variable, Expr, Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Let(Vec<Let>, Vec<Statement>),
    Assert(Assert),
    Nothing,
}

/// `first`, or `first...last` in either direction.
pub(crate) struct Span {
    pub(crate) first: Expr,
    pub(crate) last: Option<Expr>,
}

pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) at: Position,
}

/// A value in a dag, and its name.
pub(crate) type Named = (Expr, Option<Arc<str>>);

pub(crate) enum ExprKind {
    Constant(Value),
    Variable(Variable),
    /// A field of the record that is being defined.
    OwnField(Symbol),
    Global(Symbol),
    List(Vec<Expr>),
    Bits(Vec<Expr>),
    /// The operator, then the arguments.
    Dag(Vec<Named>),
    Instance(Instance),
    Field(Box<Expr>, Symbol),
    /// `list[index]`
    Element(Box<Expr>, Box<Expr>),
    /// `list[spans]`
    Slice(Box<Expr>, Vec<Span>),
    /// `bits{spans}`
    BitSlice(Box<Expr>, Vec<Span>),
    /// The numbers that a `foreach` runs over.
    Range(Vec<Span>),
    Paste(Vec<Expr>),
    /// Conditions and values, in turns, and perhaps a last value: `!if` and `!cond`.
    Choice(Vec<Expr>),
    /// `!foreach`, with the sequence and the body.
    Map(Variable, Box<[Expr; 2]>),
    /// `!filter`, with the list and the test.
    Filter(Variable, Box<[Expr; 2]>),
    /// `!foldl`, with the start, the list and the body.
    Fold {
        total: Variable,
        item: Variable,
        operands: Box<[Expr; 3]>,
    },
    /// Any other bang operator. These need all their operands.
    Call(&'static str, Option<Type>, Vec<Expr>),
}
