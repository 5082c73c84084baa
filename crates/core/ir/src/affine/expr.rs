//! Affine expressions: their form, their value and substitution.

use num_integer::Integer;

use crate::intern::{Extent, Interned, intern};

/// An integer expression over dimensions and symbols. Interned.
///
/// The operators simplify as they build, exactly as MLIR's do, so `d0 * 1 + 0` is `d0`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AffineExpr(Interned<Facts>);

/// The forms of an [`AffineExpr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineKind {
    /// `d0`
    Dim(u32),
    /// `s0`
    Symbol(u32),
    /// `7`
    Constant(i64),
    /// `lhs op rhs`
    Binary(AffineOp, AffineExpr, AffineExpr),
}

/// The operators of an [`AffineExpr`]. `a - b` is `a + b * -1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `+`
    Add,
    /// `*`
    Mul,
    /// `floordiv`
    FloorDiv,
    /// `ceildiv`
    CeilDiv,
    /// `mod`, which is never negative
    Mod,
}

struct Facts {
    kind: AffineKind,
    is_symbolic: bool,
    divisor: u64,
}

impl AffineOp {
    /// The result, unless it overflows, divides by zero or takes a modulus below one.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        match self {
            AffineOp::Add => lhs.checked_add(rhs),
            AffineOp::Mul => lhs.checked_mul(rhs),
            AffineOp::FloorDiv => lhs.checked_div(rhs).map(|_| Integer::div_floor(&lhs, &rhs)),
            AffineOp::CeilDiv => lhs.checked_div(rhs).map(|_| Integer::div_ceil(&lhs, &rhs)),
            AffineOp::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
        }
    }
}

impl AffineExpr {
    /// Dimension `index`.
    pub fn dim(index: usize) -> AffineExpr {
        AffineExpr::verbatim(AffineKind::Dim(index as u32))
    }

    /// Symbol `index`.
    pub fn symbol(index: usize) -> AffineExpr {
        AffineExpr::verbatim(AffineKind::Symbol(index as u32))
    }

    /// A constant.
    pub fn constant(value: i64) -> AffineExpr {
        AffineExpr::verbatim(AffineKind::Constant(value))
    }

    pub(super) fn verbatim(kind: AffineKind) -> AffineExpr {
        let make = || {
            let (is_symbolic, divisor, extent) = match kind {
                AffineKind::Dim(_) => (false, 1, Extent::LEAF),
                AffineKind::Symbol(_) => (true, 1, Extent::LEAF),
                AffineKind::Constant(value) => (true, value.unsigned_abs(), Extent::LEAF),
                AffineKind::Binary(op, lhs, rhs) => (
                    lhs.is_symbolic() && rhs.is_symbolic(),
                    known_divisor(op, lhs, rhs),
                    Extent::LEAF.with(lhs.extent()).with(rhs.extent()),
                ),
            };
            (Facts { kind, is_symbolic, divisor }, extent)
        };
        AffineExpr(intern!(Facts, &kind, |known| known.kind == kind, make))
    }

    /// The form of this expression.
    #[inline]
    pub fn kind(self) -> AffineKind {
        self.0.get().kind
    }

    /// The value of a constant.
    #[inline]
    pub fn as_constant(self) -> Option<i64> {
        if let AffineKind::Constant(value) = self.kind() { Some(value) } else { None }
    }

    /// The operands, if the outermost operator is `op`.
    pub fn as_binary(self, op: AffineOp) -> Option<(AffineExpr, AffineExpr)> {
        match self.kind() {
            AffineKind::Binary(found, lhs, rhs) if found == op => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// Whether no dimension occurs.
    pub fn is_symbolic(self) -> bool {
        self.0.get().is_symbolic
    }

    /// The largest number that the expression is seen to be a multiple of; zero for zero.
    pub fn known_divisor(self) -> u64 {
        self.0.get().divisor
    }

    /// Whether the expression keeps to [`limits`](crate::limits). A rewrite that grows expressions
    /// must decline when it does not.
    pub fn is_within_limits(self) -> bool {
        let Extent { depth, size, .. } = self.extent();
        depth <= crate::limits::NESTING && size <= crate::limits::AFFINE_SIZE
    }

    /// The number of operators and operands, as written out. Saturates.
    pub fn size(self) -> usize {
        self.extent().size as usize
    }

    pub(crate) fn extent(self) -> Extent {
        self.0.extent()
    }

    /// Visits each subexpression, operands first.
    pub fn walk(self, visit: &mut impl FnMut(AffineExpr)) {
        if let AffineKind::Binary(_, lhs, rhs) = self.kind() {
            lhs.walk(visit);
            rhs.walk(visit);
        }
        visit(self);
    }

    /// Substitutes for all dimensions and symbols at once. Those past the slices' ends stay.
    pub fn substitute(self, dims: &[AffineExpr], symbols: &[AffineExpr]) -> AffineExpr {
        self.replace(&mut |expr| match expr.kind() {
            AffineKind::Dim(index) => dims.get(index as usize).copied(),
            AffineKind::Symbol(index) => symbols.get(index as usize).copied(),
            _ => None,
        })
    }

    /// Replaces the outermost subexpressions for which `replacement` has an answer.
    pub fn replace(
        self,
        replacement: &mut impl FnMut(AffineExpr) -> Option<AffineExpr>,
    ) -> AffineExpr {
        replacement(self).unwrap_or_else(|| {
            let AffineKind::Binary(op, lhs, rhs) = self.kind() else { return self };
            let new = (lhs.replace(replacement), rhs.replace(replacement));
            if new == (lhs, rhs) { self } else { AffineExpr::binary(op, new.0, new.1) }
        })
    }

    /// The value at a point, unless a step of it has none: see [`AffineOp::apply`].
    pub fn evaluate(self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        match self.kind() {
            AffineKind::Dim(index) => dims.get(index as usize).copied(),
            AffineKind::Symbol(index) => symbols.get(index as usize).copied(),
            AffineKind::Constant(value) => Some(value),
            AffineKind::Binary(op, lhs, rhs) => {
                op.apply(lhs.evaluate(dims, symbols)?, rhs.evaluate(dims, symbols)?)
            }
        }
    }
}

fn known_divisor(op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> u64 {
    let (left, right) = (lhs.known_divisor(), rhs.known_divisor());
    match op {
        AffineOp::Add | AffineOp::Mod => left.gcd(&right),
        AffineOp::Mul => left.checked_mul(right).unwrap_or(left),
        _ if rhs.as_constant().is_some() && right != 0 && left.is_multiple_of(right) => {
            left / right
        }
        AffineOp::FloorDiv | AffineOp::CeilDiv => 1,
    }
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> AffineExpr {
        AffineExpr::constant(value)
    }
}
