//! The ways in which reductions and atomic updates combine values.

use xopt_ir::prelude::*;

use crate::{
    AddF, AddI, AndI, MaxNumF, MaxSI, MaxUI, MaximumF, MinNumF, MinSI, MinUI, MinimumF, MulF, MulI,
    OrI, XOrI,
};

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

impl AtomicRmwKind {
    /// Whether it combines floats. `Assign` takes anything, and all others take integers.
    pub fn is_float(self) -> bool {
        use AtomicRmwKind::*;
        matches!(self, Addf | Mulf | Maximumf | Minimumf | Maxnumf | Minnumf)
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
        let (width, format) = (ty.lane().width()?, ty.lane().float_format());
        let infinity = |format: FloatFormat, negative| match format.is_ieee_like() {
            true => Float::infinity(format, negative),
            false => Float::largest(format).with_sign(negative),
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
        use AtomicRmwKind::*;
        if !self.admits(ir.ty(lhs)) {
            return None;
        }
        Some(match self {
            Assign => return None,
            Addf => AddF::build(ir, lhs, rhs).result(ir),
            Addi => AddI::build(ir, lhs, rhs).result(ir),
            Andi => AndI::build(ir, lhs, rhs).result(ir),
            Maximumf => MaximumF::build(ir, lhs, rhs).result(ir),
            Maxnumf => MaxNumF::build(ir, lhs, rhs).result(ir),
            Maxs => MaxSI::build(ir, lhs, rhs).result(ir),
            Maxu => MaxUI::build(ir, lhs, rhs).result(ir),
            Minimumf => MinimumF::build(ir, lhs, rhs).result(ir),
            Minnumf => MinNumF::build(ir, lhs, rhs).result(ir),
            Mins => MinSI::build(ir, lhs, rhs).result(ir),
            Minu => MinUI::build(ir, lhs, rhs).result(ir),
            Mulf => MulF::build(ir, lhs, rhs).result(ir),
            Muli => MulI::build(ir, lhs, rhs).result(ir),
            Ori => OrI::build(ir, lhs, rhs).result(ir),
            Xori => XOrI::build(ir, lhs, rhs).result(ir),
        })
    }
}
