//! The ops. Their operators work at any width, so that folding can also try them at 32 bits.

use xopt_ir::prelude::*;
use xopt_ir::{IntPredicate, Speculation};

use crate::folds::is_portable;
use Quotient::{Ceiling, Floor, Truncated};
use Sign::{Signed, Unsigned};

macro_rules! binary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, [$($trait:ident),*], $operator:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits($($trait),*),
            format = "$lhs `,` $rhs attr-dict",
            computes = $operator,
            fold_if = is_portable
        )]
        pub struct $op {
            lhs: Operand<Index>,
            rhs: Operand<Index>,
            result: Output<Index>,
        }
    )*};
}

binary_ops! {
    /// Addition, which wraps: `%s = index.add %a, %b`.
    Add = "index.add", [Pure, Commutative], Operator::Add;
    /// Subtraction, which wraps.
    Sub = "index.sub", [Pure], Operator::Sub;
    /// Multiplication, which wraps.
    Mul = "index.mul", [Pure, Commutative], Operator::Mul;
    /// Signed division, toward zero. Division by zero and overflow are undefined.
    DivS = "index.divs", [], Operator::Div(Signed, Truncated);
    /// Unsigned division. Division by zero is undefined.
    DivU = "index.divu", [], Operator::Div(Unsigned, Truncated);
    /// Signed division, rounded up. Division by zero and overflow are undefined.
    CeilDivS = "index.ceildivs", [], Operator::Div(Signed, Ceiling);
    /// Unsigned division, rounded up. Division by zero is undefined.
    CeilDivU = "index.ceildivu", [], Operator::Div(Unsigned, Ceiling);
    /// Signed division, rounded down. Division by zero and overflow are undefined.
    FloorDivS = "index.floordivs", [], Operator::Div(Signed, Floor);
    /// The signed remainder. Division by zero is undefined.
    RemS = "index.rems", [], Operator::Rem(Signed);
    /// The unsigned remainder. Division by zero is undefined.
    RemU = "index.remu", [], Operator::Rem(Unsigned);
    /// The signed maximum.
    MaxS = "index.maxs", [Pure, Commutative], Operator::Max(Signed);
    /// The unsigned maximum.
    MaxU = "index.maxu", [Pure, Commutative], Operator::Max(Unsigned);
    /// The signed minimum.
    MinS = "index.mins", [Pure, Commutative], Operator::Min(Signed);
    /// The unsigned minimum.
    MinU = "index.minu", [Pure, Commutative], Operator::Min(Unsigned);
    /// A shift to the left. A count of the width or more gives poison.
    Shl = "index.shl", [Pure], Operator::Shl;
    /// A shift to the right that copies the sign. A count of the width or more gives poison.
    ShrS = "index.shrs", [Pure], Operator::Shr(Signed);
    /// A shift to the right that fills with zeros. A count of the width or more gives poison.
    ShrU = "index.shru", [Pure], Operator::Shr(Unsigned);
    /// Bitwise and.
    And = "index.and", [Pure, Commutative], Operator::And;
    /// Bitwise or.
    Or = "index.or", [Pure, Commutative], Operator::Or;
    /// Bitwise exclusive or.
    XOr = "index.xor", [Pure, Commutative], Operator::Xor;
}

/// A constant that is safe to divide by in 64 bits need not be in 32.
#[interface(ops(DivS, DivU, CeilDivS, CeilDivU, FloorDivS, RemS, RemU))]
impl Speculation for _ {
    fn is_speculatable(&self, _: &Ir) -> bool {
        false
    }
}

constraint! {
    AnyIntOrIndex = "integer or index", |ty| ty.int_width().is_some();
}

macro_rules! casts {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $sign:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure),
            format = "$input attr-dict `:` type($input) `to` type($output)",
            verify = verify_cast,
            computes = Operator::Resize($sign),
            fold_if = is_portable
        )]
        pub struct $op {
            input: Operand<AnyIntOrIndex>,
            #[name = "output"]
            result: Output<AnyIntOrIndex>,
        }
    )*};
}

casts! {
    /// Converts to or from `index`, extending the sign: `%n = index.casts %i : index to i32`.
    CastS = "index.casts", Signed;
    /// Converts to or from `index`, extending with zeros.
    CastU = "index.castu", Unsigned;
}

fn verify_cast(op: Op, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(ir.operand(op, 0)), ir.ty(ir.result(op, 0)));
    let converts = (from == Type::INDEX) != (to == Type::INDEX);
    ensure!(ir, op, converts, "operand type '{from}' and result type '{to}' are cast incompatible");
    Ok(())
}

/// What a [`Cmp`] asks. The cases are those of [`IntPredicate`].
#[attribute(
    name = "index.cmp_predicate",
    format = "$value",
    summary = "index comparison predicate kind"
)]
#[allow(missing_docs)]
pub enum CmpPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl From<CmpPredicate> for IntPredicate {
    fn from(predicate: CmpPredicate) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge][predicate as usize]
    }
}

/// Compares two indices: `%less = index.cmp slt(%a, %b)`.
#[op(
    name = "index.cmp",
    traits(Pure),
    format = "`` $pred `(` $lhs `,` $rhs `)` attr-dict",
    computes = |op, ir| Operator::Compare(op.predicate(ir).into()),
    fold_if = is_portable
)]
pub struct Cmp {
    #[name = "pred"]
    predicate: CmpPredicate,
    lhs: Operand<Index>,
    rhs: Operand<Index>,
    result: Output<I1>,
}

/// The number of bits in an `index`: `%bits = index.sizeof`.
#[op(
    name = "index.sizeof",
    traits(Pure),
    format = "attr-dict",
    eval = |op: SizeOf, ir: &Ir| Int::new(64, ir.index_width(op).into()),
    fold_if = |_: Op, _, _| false
)]
pub struct SizeOf {
    result: Output<Index>,
}

/// A constant index: `%n = index.constant 42`.
#[op(
    name = "index.constant",
    traits(Pure, ConstantLike),
    format = "attr-dict $value",
    result_name = |op: Constant, ir, _| Some(format!("idx{}", op.value(ir)))
)]
pub struct Constant {
    value: IndexAttr,
    result: Output<Index>,
}

/// A constant `i1`: `%yes = index.bool.constant true`.
#[op(
    name = "index.bool.constant",
    traits(Pure, ConstantLike),
    format = "attr-dict $value",
    result_name = |op: BoolConstant, ir, _| Some(op.value(ir).to_string())
)]
pub struct BoolConstant {
    value: bool,
    result: Output<I1>,
}
