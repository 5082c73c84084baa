//! The ways in which reductions and atomic updates combine values.

use xopt_ir::prelude::*;

#[cfg(doc)]
use crate::*;

/// How `memref.atomic_rmw` and `affine.parallel` combine two values.
#[attribute(
    width = 64,
    summary = "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
)]
#[non_exhaustive]
pub enum AtomicRmwKind {
    /// As [`AddF`].
    Addf,
    /// As [`AddI`].
    Addi,
    /// As [`AndI`].
    Andi,
    /// The new value replaces the old.
    Assign,
    /// As [`MaximumF`].
    Maximumf,
    /// As [`MaxNumF`].
    Maxnumf,
    /// As [`MaxSI`].
    Maxs,
    /// As [`MaxUI`].
    Maxu,
    /// As [`MinimumF`].
    Minimumf,
    /// As [`MinNumF`].
    Minnumf,
    /// As [`MinSI`].
    Mins,
    /// As [`MinUI`].
    Minu,
    /// As [`MulF`].
    Mulf,
    /// As [`MulI`].
    Muli,
    /// As [`OrI`].
    Ori,
    /// As [`XOrI`].
    Xori,
}

/// Each kind but `Assign`, and what it computes.
const OPERATORS: [(AtomicRmwKind, Operator); 15] = {
    use AtomicRmwKind::*;
    [
        (Addf, Operator::FAdd),
        (Addi, Operator::Add),
        (Andi, Operator::And),
        (Maximumf, Operator::Maximum),
        (Maxnumf, Operator::MaxNum),
        (Maxs, Operator::Max(Sign::Signed)),
        (Maxu, Operator::Max(Sign::Unsigned)),
        (Minimumf, Operator::Minimum),
        (Minnumf, Operator::MinNum),
        (Mins, Operator::Min(Sign::Signed)),
        (Minu, Operator::Min(Sign::Unsigned)),
        (Mulf, Operator::FMul),
        (Muli, Operator::Mul),
        (Ori, Operator::Or),
        (Xori, Operator::Xor),
    ]
};

impl AtomicRmwKind {
    /// What it computes. `None` for `Assign`.
    pub fn operator(self) -> Option<Operator> {
        OPERATORS.iter().find(|row| row.0 == self).map(|row| row.1)
    }

    /// The kind that computes an operator.
    pub fn of(operator: Operator) -> Option<AtomicRmwKind> {
        OPERATORS.iter().find(|row| row.1 == operator).map(|row| row.0)
    }

    /// Whether it combines floats. `Assign` takes anything, and all others take integers.
    pub fn is_float(self) -> bool {
        self.operator().is_some_and(Operator::takes_floats)
    }

    /// Combines two lanes.
    pub fn apply(self, old: &Scalar, new: &Scalar) -> Scalar {
        self.operator().map_or(new.clone(), |operator| operator.combine(old.clone(), new.clone()))
    }

    fn admits(self, ty: Type) -> bool {
        if self.is_float() { FloatLike::admits(ty) } else { IntLike::admits(ty) }
    }

    /// The value that a reduction starts from. `None` for `Assign`, or a type of the wrong kind.
    pub fn identity(self, ty: Type) -> Option<Attr> {
        use AtomicRmwKind::*;
        if !self.admits(ty) || ty.is_shaped() && !ty.has_static_shape() {
            return None;
        }
        let width = ty.lane().width()?;
        let format = ty.lane().float_format();
        let infinity = |format: FloatFormat, negative| {
            if format.is_ieee_like() {
                Float::infinity(format, negative)
            } else {
                Float::largest(format).with_sign(negative)
            }
        };
        let lane: Scalar = match self {
            Assign => return None,
            Addi | Ori | Xori | Maxu => Int::new(width, 0).into(),
            Muli => Int::new(width, 1).into(),
            Andi | Minu => Int::new(width, -1).into(),
            Maxs => Int::min_value(width, Sign::Signed).into(),
            Mins => Int::max_value(width, Sign::Signed).into(),
            Addf => Float::from_f64(format?, 0.0).into(),
            Mulf => Float::from_f64(format?, 1.0).into(),
            Maximumf | Minimumf => infinity(format?, self == Maximumf).into(),
            Maxnumf | Minnumf if Float::nan(format?).is_nan() => {
                Float::nan(format?).with_sign(self == Maxnumf).into()
            }
            Maxnumf | Minnumf => infinity(format?, self == Maxnumf).into(),
        };
        Some(Attr::splat(ty, lane))
    }

    /// Builds the op that combines two values. `None` for `Assign`, or a type of the wrong kind.
    pub fn combine(self, ir: &mut Ir, lhs: Value, rhs: Value) -> Option<Value> {
        let ty = ir.ty(lhs);
        if self.admits(ty) { crate::build(ir, self.operator()?, &[lhs, rhs], ty) } else { None }
    }
}
