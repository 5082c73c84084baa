//! Ops that only compute.

use xopt_facts::{Class, Number, TermKind, bools_like};
use xopt_ir::prelude::*;

/// An address, with the C type that Halide gives it: `!stmt.handle<"void *">`.
#[typedef(name = "stmt.handle", repr = |_| Type::I64)]
pub struct Handle {
    c_type: Ident,
}

/// Whether a type is a handle or a buffer.
pub(crate) fn is_pointer(ty: Type) -> bool {
    ty.is_memref() || Handle::of(ty).is_some()
}

/// Lanes in a vector, as in Halide. There, a value of one lane is a scalar.
pub(crate) const MAX_LANES: usize = u16::MAX as usize;

fn is_flat(ty: Type) -> bool {
    let is_row = || ty.is_vector() && ty.rank() == Some(1) && !ty.is_scalable();
    !ty.is_shaped() || is_row() && (2..=MAX_LANES).contains(&ty.lane_count())
}

constraint! {
    pub Integers = "integer of at most 64 bits, or vector of 2 to 65535 of them",
        |ty| is_flat(ty) && Class::of(ty).is_int();
    pub Numbers = "number of at most 64 bits, or vector of 2 to 65535 of them",
        |ty| is_flat(ty) && Class::of(ty) != Class::Other;
    pub Bools = "i1, or vector of 2 to 65535 of it", |ty| is_flat(ty) && ty.lane() == Type::I1;
    pub Pointer = "handle or memref", |ty| is_pointer(ty);
    pub Data = "number, vector of 2 to 65535 numbers, handle or memref",
        |ty| Numbers::admits(ty) || is_pointer(ty);
}

/// The types of an op's first operand and of its result.
fn signature(ir: &Ir, op: impl Into<Op>) -> (Type, Type) {
    let op = op.into();
    (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)))
}

fn binary(kind: TermKind, op: Op, ir: &Ir, a: &Scalar, b: &Scalar) -> Option<Scalar> {
    let (from, to) = signature(ir, op);
    Some(kind.evaluate(from, Number::of(a, from)?, Number::of(b, from)?)?.to_scalar(to))
}

macro_rules! arithmetic {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $types:ident, [$($trait:ident)?];)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise, $($trait)?),
            format = "$lhs `,` $rhs attr-dict `:` type($result)",
            eval = |op: $op, ir: &Ir, a: &Scalar, b: &Scalar| binary(TermKind::$op, op.into(), ir, a, b)
        )]
        pub struct $op {
            lhs: Operand<$types>,
            rhs: Operand<$types>,
            result: Output<$types>,
        }
    )*};
}

arithmetic! {
    /// A sum. Signed types of 32 bits or more are taken never to overflow, and the others wrap.
    Add = "stmt.add", Integers, [Commutative];
    /// A difference, which overflows as [`Add`] does.
    Sub = "stmt.sub", Integers, [];
    /// A product, which overflows as [`Add`] does.
    Mul = "stmt.mul", Integers, [Commutative];
    /// Euclidean division. `x / 0` is 0.
    Div = "stmt.div", Integers, [];
    /// The Euclidean remainder, where `x % 0` is 0. That of floats is `a - b * floor(a / b)`.
    Mod = "stmt.mod", Numbers, [];
    /// The lesser, as the type reads them.
    Min = "stmt.min", Integers, [Commutative];
    /// The greater, as the type reads them.
    Max = "stmt.max", Integers, [Commutative];
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $op:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure),
            format = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)",
            verify = verify_comparison,
            eval = |op: $op, ir: &Ir, a: &Scalar, b: &Scalar| binary(TermKind::$op, op.into(), ir, a, b)
        )]
        pub struct $op {
            lhs: Operand<Data>,
            rhs: Operand<Data>,
            #[ty(bools_like(lhs))]
            result: Output<Bools>,
        }
    )*};
}

comparisons! {
    /// Whether two numbers or addresses are equal.
    Eq = "stmt.eq";
    /// Whether two numbers or addresses differ.
    Ne = "stmt.ne";
    /// Whether the first is less, as the type reads them.
    Lt = "stmt.lt";
    /// Whether the first is less or equal, as the type reads them.
    Le = "stmt.le";
}

fn verify_comparison(op: Op, ir: &Ir) -> Result {
    let [a, b] = [0, 1].map(|it| ir.ty(ir.operand(op, it)));
    ensure!(ir, op, a == b || is_pointer(a) && is_pointer(b), "compares '{a}' with '{b}'");
    Ok(())
}

/// A constant of a type that `arith.constant` does not take: `stmt.constant 3 : ui8`.
#[op(
    name = "stmt.constant",
    traits(Pure, ConstantLike),
    same_type(value, result),
    format = "attr-dict $value"
)]
pub struct Constant {
    value: TypedAttr,
    result: Output<Integers>,
}

/// The address of a string, which is kept as Halide escapes it.
#[op(name = "stmt.string", traits(Pure), format = "$text attr-dict `:` type($result)")]
pub struct Text {
    text: Ident,
    result: Output<Pointer>,
}

/// The address of a function.
#[op(name = "stmt.address", traits(Pure), format = "$function attr-dict `:` type($result)")]
pub struct Address {
    function: Ident,
    result: Output<Pointer>,
}

/// Any value. A store of it does nothing.
#[op(name = "stmt.undef", traits(Pure), format = "attr-dict `:` type($result)")]
pub struct Undef {
    result: Output<Data>,
}

/// Logical negation.
#[op(
    name = "stmt.not",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$operand attr-dict `:` type($result)",
    eval = Int::not
)]
pub struct Not {
    operand: Operand<Bools>,
    result: Output<Bools>,
}

/// Its operand, with the hint that this is the usual case.
#[op(
    name = "stmt.likely",
    traits(Pure, SameOperandsAndResultType, Elementwise),
    format = "$operand (`if_innermost` $innermost^)? attr-dict `:` type($result)",
    eval = Scalar::clone
)]
pub struct Likely {
    operand: Operand<Data>,
    innermost: Flag,
    result: Output<Data>,
}

/// The same number in another type. Integers wrap. A float is truncated, and must be in range.
#[op(
    name = "stmt.cast",
    traits(Pure),
    format = "$operand attr-dict `:` type($operand) `to` type($result)",
    verify = verify_cast,
    eval = |op: Cast, ir: &Ir, x: &Scalar| {
        Some(Number::of(x, ir.ty(op.operand(ir)))?.to_scalar(ir.ty(op.result(ir))))
    }
)]
pub struct Cast {
    operand: Operand<Data>,
    result: Output<Data>,
}

fn verify_cast(op: Cast, ir: &Ir) -> Result {
    let (from, to) = signature(ir, op);
    let is_possible = from.lane_count() == to.lane_count() && is_pointer(from) == is_pointer(to);
    ensure!(ir, op, is_possible && !to.is_memref(), "cannot convert '{from}' to '{to}'");
    Ok(())
}

/// The same bits in another type.
#[op(
    name = "stmt.reinterpret",
    traits(Pure),
    format = "$operand attr-dict `:` type($operand) `to` type($result)",
    verify = verify_reinterpret
)]
pub struct Reinterpret {
    operand: Operand<Data>,
    result: Output<Data>,
}

fn verify_reinterpret(op: Reinterpret, ir: &Ir) -> Result {
    let (from, to) = signature(ir, op);
    let bits = |ty: Type| ty.lane_count().saturating_mul(ty.lane().width().unwrap_or(64) as usize);
    let is_possible = bits(from) == bits(to) && !to.is_memref();
    ensure!(ir, op, is_possible, "cannot read '{from}' as '{to}'");
    Ok(())
}

/// `base`, `base + stride`, `base + 2 * stride` and so on, side by side.
#[op(
    name = "stmt.ramp",
    traits(Pure),
    same_type(base, stride),
    format = "$base `,` $stride attr-dict `:` type($base) `to` type($result)",
    verify = verify_repeats
)]
pub struct Ramp {
    base: Operand<Numbers>,
    stride: Operand<Numbers>,
    result: Output<Numbers>,
}

/// All of a vector, repeated. `vector.broadcast` repeats a scalar.
#[op(
    name = "stmt.broadcast",
    traits(Pure),
    format = "$operand attr-dict `:` type($operand) `to` type($result)",
    verify = verify_repeats
)]
pub struct Broadcast {
    operand: Operand<Numbers>,
    result: Output<Numbers>,
}

fn divides(part: Type, whole: Type) -> bool {
    part.lane() == whole.lane() && whole.lane_count().is_multiple_of(part.lane_count())
}

fn verify_repeats(op: Op, ir: &Ir) -> Result {
    let (part, whole) = signature(ir, op);
    ensure!(ir, op, divides(part, whole), "cannot fill '{whole}' with copies of '{part}'");
    Ok(())
}

/// Picks lanes by their numbers among those of all operands, side by side.
#[op(
    name = "stmt.shuffle",
    traits(Pure),
    format = "$sources $indices attr-dict `:` functional-type($sources, $result)",
    verify = verify_shuffle
)]
pub struct Shuffle {
    sources: Operands<Numbers>,
    indices: I64Array,
    result: Output<Numbers>,
}

fn verify_shuffle(op: Shuffle, ir: &Ir) -> Result {
    let types = ir.operand_types(op);
    let ty = ir.ty(op.result(ir));
    let indices = op.indices(ir);
    let total = types.iter().fold(0usize, |total, &it| total.saturating_add(it.lane_count()));
    ensure!(ir, op, types.iter().all(|it| it.lane() == ty.lane()), "mixes element types");
    ensure!(ir, op, indices.len() == ty.lane_count(), "needs an index for each lane of its result");
    let is_inside = |&index: &i64| usize::try_from(index).is_ok_and(|it| it < total);
    ensure!(ir, op, indices.iter().all(is_inside), "has an index outside its {total} lanes");
    Ok(())
}

/// How a [`Reduce`] folds.
#[attribute(width = 32, summary = "add, mul, min, max, and or or")]
#[non_exhaustive]
pub enum Reduction {
    /// The sum.
    Add,
    /// The product.
    Mul,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Whether all hold.
    And,
    /// Whether any holds.
    Or,
}

/// Folds runs of adjacent lanes, down to the lanes of its result.
#[op(
    name = "stmt.reduce",
    traits(Pure),
    format = "$reduction $operand attr-dict `:` type($operand) `to` type($result)",
    verify = verify_reduce
)]
pub struct Reduce {
    operand: Operand<Numbers>,
    reduction: Reduction,
    result: Output<Numbers>,
}

fn verify_reduce(op: Reduce, ir: &Ir) -> Result {
    let (from, to) = signature(ir, op);
    let is_logical = matches!(op.reduction(ir), Reduction::And | Reduction::Or);
    let is_possible = divides(to, from) && (!is_logical || to.lane() == Type::I1);
    ensure!(ir, op, is_possible, "cannot reduce '{from}' to '{to}'");
    Ok(())
}

/// A call with no effects, such as `absd` or `make_struct`.
#[op(
    name = "stmt.intrinsic",
    traits(Pure),
    format = "$callee `(` $args `)` attr-dict `:` functional-type($args, $result)"
)]
pub struct Intrinsic {
    callee: Ident,
    args: Operands<Data>,
    result: Output<Data>,
}
