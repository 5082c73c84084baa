//! Ops that compute with the elements of vectors.

use xopt_arith::FastMath;
use xopt_ir::prelude::*;

use crate::types::{FloatVector, IndexRow, verify_same_element};

/// How a [`Reduction`] combines elements.
#[attribute(
    name = "vector.kind",
    summary = "Kind of combining function for contractions and reductions"
)]
#[non_exhaustive]
pub enum CombiningKind {
    /// The sum of integers or floats.
    Add,
    /// The product of integers or floats.
    Mul,
    /// The unsigned minimum.
    Minui,
    /// The signed minimum.
    Minsi,
    /// The minimum of the floats that are not NaN.
    Minnumf,
    /// The unsigned maximum.
    Maxui,
    /// The signed maximum.
    Maxsi,
    /// The maximum of the floats that are not NaN.
    Maxnumf,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// The minimum of floats, or NaN if any is.
    Minimumf,
    /// The maximum of floats, or NaN if any is.
    Maximumf,
}

impl CombiningKind {
    /// The arithmetic that this stands for on elements of a type, if it applies to them.
    pub fn operator(self, element: Type) -> Option<Operator> {
        use CombiningKind::*;
        let operator = match self {
            Add if element.is_float() => Operator::FAdd,
            Mul if element.is_float() => Operator::FMul,
            Add => Operator::Add,
            Mul => Operator::Mul,
            Minui => Operator::Min(Sign::Unsigned),
            Minsi => Operator::Min(Sign::Signed),
            Minnumf => Operator::MinNum,
            Maxui => Operator::Max(Sign::Unsigned),
            Maxsi => Operator::Max(Sign::Signed),
            Maxnumf => Operator::MaxNum,
            And => Operator::And,
            Or => Operator::Or,
            Xor => Operator::Xor,
            Minimumf => Operator::Minimum,
            Maximumf => Operator::Maximum,
        };
        let applies = element.width().is_some() && operator.takes_floats() == element.is_float();
        applies.then_some(operator)
    }
}

/// Combines the elements of a row, starting from `acc` if there is one:
/// `%sum = vector.reduction <add>, %v, %acc : vector<4xf32> into f32`.
#[op(
    name = "vector.reduction",
    traits(Pure),
    format = "$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($vector) `into` type($dest)",
    verify = verify_reduction
)]
pub struct Reduction {
    kind: CombiningKind,
    vector: Operand<AnyVector>,
    #[ty(result, "dest and acc have the same type")]
    acc: Option<Operand<AnyType>>,
    fastmath: Defaulted<Flags<FastMath>>,
    #[name = "dest"]
    result: Output<AnyType>,
}

fn verify_reduction(op: Reduction, ir: &Ir) -> Result {
    verify_same_element(op, ir, op.vector(ir), "source operand")?;
    let rank = ir.ty(op.vector(ir)).dims().len();
    let ty = ir.ty(op.result(ir));
    let kind = op.kind(ir);
    ensure!(ir, op, rank <= 1, "unsupported reduction rank: {rank}");
    let word = kind.keyword();
    let applies = kind.operator(ty).is_some();
    ensure!(ir, op, applies, "unsupported reduction type ''{ty}'' for kind '{word}'");
    Ok(())
}

/// `lhs * rhs + acc` in each lane, rounded once: `%r = vector.fma %a, %b, %c : vector<4xf32>`.
#[op(
    name = "vector.fma",
    traits(Pure, Elementwise),
    same_type(lhs, rhs, acc, result),
    format = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)",
    computes = Operator::Fma,
    // A target without the instruction rounds twice.
    fold_if = |_: Op, _, _| false
)]
pub struct Fma {
    lhs: Operand<FloatVector>,
    rhs: Operand<FloatVector>,
    acc: Operand<FloatVector>,
    result: Output<FloatVector>,
}

/// The row 0, 1, 2, ...: `%lanes = vector.step : vector<4xindex>`.
#[op(name = "vector.step", traits(Pure), format = "attr-dict `:` type($result)")]
pub struct Step {
    result: Output<IndexRow>,
}
