//! Expressions: uniqued nodes in an arena that only grows.
//!
//! Invariant: a node is younger than its operands, and is in normal form. So `x + x` and `2 * x`
//! are one handle. Only what is known of a node, its range and its wrap flags, ever changes.

mod affine;
mod display;
mod evaluate;
mod operators;
mod range;
mod recurrence;
mod ring;
mod traverse;

use std::cell::{Cell, RefCell};

use elsa::FrozenVec;
use rustc_hash::FxHashMap;
use xopt_analysis::IntRange;
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;

pub(crate) use evaluate::{inverse, split_factorial};
pub use range::NoWrap;
pub(crate) use traverse::Rewriter;
pub use traverse::Visit;

/// How deep an expression may be. This bounds every recursion over one.
pub(crate) const MAX_DEPTH: u32 = 200;

/// The widest integer that is modelled.
const MAX_WIDTH: u32 = 1024;

/// The width of a type that is modelled.
pub(crate) fn width_of(ty: Type) -> Option<u32> {
    let is_plain = ty.is_signless() || ty == Type::INDEX;
    ty.int_width().filter(|width| is_plain && (1..=MAX_WIDTH).contains(width))
}

/// A handle to an expression in an [`Exprs`]. Equal handles are equal expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

impl Expr {
    /// Stands for an answer that is not known. Whatever is built from it is itself.
    pub const COULD_NOT_COMPUTE: Expr = Expr(0);

    /// The expression, unless it is [`Expr::COULD_NOT_COMPUTE`].
    pub fn computed(self) -> Option<Expr> {
        (self != Expr::COULD_NOT_COMPUTE).then_some(self)
    }
}

impl From<Option<Expr>> for Expr {
    fn from(computed: Option<Expr>) -> Expr {
        computed.unwrap_or(Expr::COULD_NOT_COMPUTE)
    }
}

/// A loop. One that is inside or after another is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub(crate) u32);

/// The least or the greatest of some integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MinMax {
    /// The least.
    Min(Sign),
    /// The greatest.
    Max(Sign),
}

impl MinMax {
    /// How it reads its operands.
    pub fn sign(self) -> Sign {
        let (MinMax::Min(sign) | MinMax::Max(sign)) = self;
        sign
    }

    /// The comparison under which its first operand is chosen.
    pub(crate) fn prefers(self) -> IntPredicate {
        match self {
            MinMax::Min(sign) => at_most(sign),
            MinMax::Max(sign) => at_most(sign).swapped(),
        }
    }
}

/// `<` under a signedness.
pub(crate) fn less(sign: Sign) -> IntPredicate {
    if sign == Sign::Signed { IntPredicate::Slt } else { IntPredicate::Ult }
}

/// `<=` under a signedness.
pub(crate) fn at_most(sign: Sign) -> IntPredicate {
    if sign == Sign::Signed { IntPredicate::Sle } else { IntPredicate::Ule }
}

/// An operator on the bits of two integers of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BitOp {
    /// And.
    And,
    /// Or.
    Or,
    /// Exclusive or.
    Xor,
    /// A shift to the left. A count of the width or more gives zero.
    Shl,
    /// A shift to the right. A count of the width or more leaves only fill.
    Shr(Sign),
}

/// What a node computes. Arithmetic wraps at the node's width.
///
/// A node is poison if an operand is, except that a select needs only the arm that it chooses, and
/// a recurrence needs its operand number `k` only from iteration `k` on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExprKind {
    /// A number.
    Constant(Int),
    /// `index.sizeof`: the bits in an `index` on the target.
    IndexWidth,
    /// The low bits of its operand.
    Truncate,
    /// Its operand, widened.
    Extend(Sign),
    /// The sum of its operands.
    Add,
    /// The product of its operands.
    Mul,
    /// The quotient, rounded down. A signed one has a positive constant divisor.
    Div(Sign),
    /// What [`ExprKind::Div`] by a positive constant leaves, which is never negative.
    Rem(Sign),
    /// `{start,+,step,+,...}<loop>`, whose operands are invariant in the loop.
    Recurrence(LoopId),
    /// The least or the greatest of its operands.
    MinMax(MinMax),
    /// A comparison, of width 1. It is never a "greater".
    Compare(IntPredicate),
    /// Its second operand if the first is true, and else its third.
    Select,
    /// An operator on bits.
    Bits(BitOp),
    /// The binomial coefficient of its operand, which is unsigned and of any width, over this.
    Choose(u32),
    /// `1 + a + a² + ...` with `n` terms, for operands `a` and `n`. `n` is unsigned, of any width.
    Series,
    /// An input with a number, such as an operand of `scev.apply`.
    Parameter(u32),
    /// An SSA value.
    Unknown(Value),
    /// See [`Expr::COULD_NOT_COMPUTE`].
    CouldNotCompute,
}

impl ExprKind {
    /// The IR's operator that computes the same, from two operands at a time if there are more.
    pub(crate) fn operator(&self) -> Option<Operator> {
        Some(match *self {
            ExprKind::Truncate => Operator::Resize(Sign::Signed),
            ExprKind::Extend(sign) => Operator::Resize(sign),
            ExprKind::Add => Operator::Add,
            ExprKind::Mul => Operator::Mul,
            ExprKind::Div(Sign::Signed) => Operator::Div(Sign::Signed, Quotient::Floor),
            ExprKind::Div(Sign::Unsigned) => Operator::Div(Sign::Unsigned, Quotient::Truncated),
            ExprKind::Rem(Sign::Unsigned) => Operator::Rem(Sign::Unsigned),
            ExprKind::MinMax(MinMax::Min(sign)) => Operator::Min(sign),
            ExprKind::MinMax(MinMax::Max(sign)) => Operator::Max(sign),
            ExprKind::Compare(predicate) => Operator::Compare(predicate),
            ExprKind::Select => Operator::Select,
            ExprKind::Bits(BitOp::And) => Operator::And,
            ExprKind::Bits(BitOp::Or) => Operator::Or,
            ExprKind::Bits(BitOp::Xor) => Operator::Xor,
            _ => return None,
        })
    }

    /// Operands are ordered by this.
    fn complexity(&self) -> u8 {
        match self {
            ExprKind::Constant(_) => 0,
            ExprKind::IndexWidth => 1,
            ExprKind::Truncate | ExprKind::Extend(_) => 2,
            ExprKind::Add | ExprKind::Mul => 3,
            ExprKind::Recurrence(_) => 5,
            ExprKind::Parameter(_) | ExprKind::Unknown(_) => 6,
            _ => 4,
        }
    }
}

pub(crate) type List = SmallVec<[Expr; 4]>;

struct Node {
    kind: ExprKind,
    operands: List,
    width: u32,
    size: u32,
    depth: u32,
    /// The greatest position, in the order of the program, of a value or a loop in it.
    latest: u32,
    has_input: bool,
    has_recurrence: bool,
    may_trap: bool,
    zeros: u32,
    range: RefCell<IntRange>,
    no_wrap: Cell<NoWrap>,
}

/// The arena of expressions. Its constructors fold, and order operands the same way on every run.
///
/// An expression has a width rather than a type: `index` and `i64` share theirs.
///
/// ```
/// use xopt_scev::Exprs;
///
/// let exprs = Exprs::new();
/// let x = exprs.parameter(0, 8);
/// assert_eq!(exprs.add(&[x, x]), exprs.mul(&[x, exprs.int(8, 2)]));
/// ```
pub struct Exprs {
    /// It grows behind a shared reference, so that calls of constructors can nest.
    nodes: FrozenVec<Box<Node>>,
    unique: RefCell<FxHashMap<(ExprKind, List, u32, u32), Expr>>,
    casts: RefCell<FxHashMap<(Expr, u32, Sign), Expr>>,
    /// For each loop, an unsigned bound on the number of any iteration that starts.
    last_iterations: FxHashMap<LoopId, Expr>,
    position: u32,
}

impl Default for Exprs {
    fn default() -> Exprs {
        Exprs::new()
    }
}

impl std::fmt::Debug for Exprs {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Exprs").field("nodes", &self.nodes.len()).finish_non_exhaustive()
    }
}

impl Exprs {
    /// An empty arena.
    pub fn new() -> Exprs {
        let exprs = Exprs {
            nodes: FrozenVec::new(),
            unique: RefCell::default(),
            casts: RefCell::default(),
            last_iterations: FxHashMap::default(),
            position: 0,
        };
        exprs.intern(ExprKind::CouldNotCompute, List::new(), 1, 0);
        exprs
    }

    fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.0 as usize]
    }

    /// What an expression computes.
    pub fn kind(&self, expr: Expr) -> &ExprKind {
        &self.node(expr).kind
    }

    /// What it computes that from.
    pub fn operands(&self, expr: Expr) -> &[Expr] {
        &self.node(expr).operands
    }

    pub(crate) fn map_operands(&self, expr: Expr, change: impl Fn(Expr) -> Expr) -> List {
        self.operands(expr).iter().copied().map(change).collect()
    }

    /// Its number of bits.
    pub fn width(&self, expr: Expr) -> u32 {
        self.node(expr).width
    }

    /// How many nodes it would have as a tree. The count saturates.
    pub fn size(&self, expr: Expr) -> u32 {
        self.node(expr).size
    }

    pub(crate) fn depth(&self, expr: Expr) -> u32 {
        self.node(expr).depth
    }

    /// How many nodes the arena holds.
    pub(crate) fn count(&self) -> usize {
        self.nodes.len()
    }

    /// The number, if it is one.
    pub fn as_constant(&self, expr: Expr) -> Option<&Int> {
        if let ExprKind::Constant(value) = self.kind(expr) { Some(value) } else { None }
    }

    pub(crate) fn as_unknown(&self, expr: Expr) -> Option<Value> {
        if let ExprKind::Unknown(value) = *self.kind(expr) { Some(value) } else { None }
    }

    pub(crate) fn as_parameter(&self, expr: Expr) -> Option<usize> {
        if let ExprKind::Parameter(number) = *self.kind(expr) {
            Some(number as usize)
        } else {
            None
        }
    }

    /// The integer that a constant of at most 64 bits stands for.
    pub(crate) fn as_number(&self, expr: Expr, sign: Sign) -> Option<i128> {
        self.as_constant(expr).filter(|it| it.width() <= 64)?.to_i128(sign)
    }

    /// The exponent of a constant that is a power of two.
    pub(crate) fn as_power_of_two(&self, expr: Expr) -> Option<u32> {
        self.as_constant(expr).filter(|it| it.count_ones() == 1).map(Int::trailing_zeros)
    }

    pub(crate) fn is_zero(&self, expr: Expr) -> bool {
        self.as_constant(expr).is_some_and(Int::is_zero)
    }

    /// Whether all in an expression was there before a position. For an expression that is used in
    /// a loop, and the position of that loop, this is invariance.
    pub(crate) fn precedes(&self, expr: Expr, position: u32) -> bool {
        self.node(expr).latest < position
    }

    pub(crate) fn has_recurrence(&self, expr: Expr) -> bool {
        self.node(expr).has_recurrence
    }

    /// Whether it divides by anything but a positive constant.
    pub(crate) fn may_trap(&self, expr: Expr) -> bool {
        self.node(expr).may_trap
    }

    /// The next position in the order of the program.
    pub(crate) fn advance(&mut self) -> u32 {
        self.position += 1;
        self.position
    }

    /// A loop that lies inside all that were made before.
    pub fn new_loop(&mut self) -> LoopId {
        LoopId(self.advance())
    }

    fn intern(&self, kind: ExprKind, operands: List, width: u32, position: u32) -> Expr {
        let key = (kind, operands, width, position);
        if let Some(&known) = self.unique.borrow().get(&key) {
            return known;
        }
        let (kind, operands, ..) = key.clone();
        let parts = || operands.iter().map(|&it| self.node(it));
        let depth = 1 + parts().map(|it| it.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Expr::COULD_NOT_COMPUTE;
        }
        let (range, no_wrap) = self.infer_range(&kind, &operands, width);
        let node = Node {
            size: parts().fold(1, |size, it| it.size.saturating_add(size)),
            latest: parts().map(|it| it.latest).fold(position, u32::max),
            has_input: matches!(kind, ExprKind::Parameter(_) | ExprKind::Unknown(_))
                || parts().any(|it| it.has_input),
            has_recurrence: matches!(kind, ExprKind::Recurrence(_))
                || parts().any(|it| it.has_recurrence),
            may_trap: matches!(kind, ExprKind::Div(sign) if self.positive(operands[1], sign).is_none())
                || parts().any(|it| it.may_trap),
            zeros: self.infer_zeros(&kind, &operands, width),
            kind,
            operands,
            width,
            depth,
            range: range.into(),
            no_wrap: no_wrap.into(),
        };
        let expr = Expr(self.nodes.len() as u32);
        self.nodes.push(Box::new(node));
        self.unique.borrow_mut().insert(key, expr);
        expr
    }

    /// A node as it is given, unless its operands are constants.
    fn make(&self, kind: ExprKind, operands: &[Expr], width: u32) -> Expr {
        self.folded(&kind, operands, width).unwrap_or_else(|| {
            let position = if let ExprKind::Recurrence(id) = kind { id.0 } else { 0 };
            self.intern(kind, operands.into(), width, position)
        })
    }

    /// The answer, if an operand is not known or all are constants.
    fn folded(&self, kind: &ExprKind, operands: &[Expr], width: u32) -> Option<Expr> {
        if operands.contains(&Expr::COULD_NOT_COMPUTE) {
            return Some(Expr::COULD_NOT_COMPUTE);
        }
        let values = operands.iter().map(|&it| self.as_constant(it).cloned());
        let value = evaluate::apply(kind, &values.collect::<Option<SmallVec<[Int; 3]>>>()?, width)?;
        Some(self.constant(value))
    }

    fn sort(&self, operands: &mut [Expr]) {
        operands.sort_unstable_by_key(|&it| (self.kind(it).complexity(), it));
    }

    /// A number.
    pub fn constant(&self, value: Int) -> Expr {
        let width = value.width();
        self.intern(ExprKind::Constant(value), List::new(), width, 0)
    }

    /// A number, modulo a width.
    pub fn int(&self, width: u32, value: i128) -> Expr {
        self.constant(Int::from_i128(width, value))
    }

    /// A number of the same width as an expression.
    pub(crate) fn int_like(&self, like: Expr, value: i128) -> Expr {
        self.int(self.width(like), value)
    }

    /// The bits in an `index` on the target.
    pub fn index_width(&self) -> Expr {
        self.intern(ExprKind::IndexWidth, List::new(), 64, 0)
    }

    /// An input that is invariant in every loop.
    pub fn parameter(&self, number: u32, width: u32) -> Expr {
        self.intern(ExprKind::Parameter(number), List::new(), width, 0)
    }

    pub(crate) fn unknown(&self, value: Value, width: u32, position: u32) -> Expr {
        self.intern(ExprKind::Unknown(value), List::new(), width, position)
    }

    /// A node of a kind that has operands, through its constructor. `width` matters only to casts
    /// and binomial coefficients.
    pub fn build(&self, kind: &ExprKind, operands: &[Expr], width: u32) -> Expr {
        match (kind, operands) {
            (ExprKind::Truncate, &[x]) => self.resize(x, width, Sign::Unsigned),
            (&ExprKind::Extend(sign), &[x]) => self.resize(x, width, sign),
            (ExprKind::Add, [_, ..]) => self.add(operands),
            (ExprKind::Mul, [_, ..]) => self.mul(operands),
            (&ExprKind::Div(sign), &[a, b]) => self.div(a, b, sign),
            (&ExprKind::Rem(sign), &[a, b]) => self.rem(a, b, sign),
            (&ExprKind::Recurrence(id), [_, ..]) => self.recurrence(operands, id),
            (&ExprKind::MinMax(which), [_, ..]) => self.min_max(which, operands),
            (&ExprKind::Compare(predicate), &[a, b]) => self.compare(predicate, a, b),
            (ExprKind::Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (&ExprKind::Bits(op), &[a, b]) => self.bits(op, a, b),
            (&ExprKind::Choose(k), &[n]) => self.choose(n, k, width),
            (ExprKind::Series, &[ratio, terms]) => self.series(ratio, terms),
            _ => Expr::COULD_NOT_COMPUTE,
        }
    }
}
