//! The local simplification that every affine operator does. It shows in printed text, so it must give
//! the same trees as MLIR's.

use std::ops;

use super::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::{AffineExpr, AffineKind, AffineOp};

impl AffineExpr {
    /// `lhs op rhs`, simplified.
    pub fn binary(op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
        let simplified = match (lhs.as_constant(), rhs.as_constant(), op) {
            (Some(a), Some(b), _) => op.apply(a, b).map(AffineExpr::constant),
            (_, _, Add) => simplify_sum(lhs, rhs),
            (_, _, Mul) => simplify_product(lhs, rhs),
            (_, Some(divisor), FloorDiv | CeilDiv) if divisor != 0 => {
                simplify_quotient(op, lhs, divisor)
            }
            (_, Some(modulus @ 1..), Mod) => simplify_remainder(lhs, modulus),
            _ => None,
        };
        simplified.unwrap_or_else(|| {
            let swap = matches!(op, Add | Mul)
                && match (lhs.kind(), rhs.kind()) {
                    (AffineKind::Dim(a), AffineKind::Dim(b))
                    | (AffineKind::Symbol(a), AffineKind::Symbol(b)) => a > b,
                    _ => false,
                };
            let (lhs, rhs) = if swap { (rhs, lhs) } else { (lhs, rhs) };
            AffineExpr::verbatim(AffineKind::Binary(op, lhs, rhs))
        })
    }

    /// `self floordiv divisor`
    pub fn floor_div(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(FloorDiv, self, divisor.into())
    }

    /// `self ceildiv divisor`
    pub fn ceil_div(self, divisor: impl Into<AffineExpr>) -> AffineExpr {
        AffineExpr::binary(CeilDiv, self, divisor.into())
    }

    /// Splits `e op c`, for a constant `c`.
    #[doc(hidden)]
    pub fn with_constant(self, op: AffineOp) -> Option<(AffineExpr, i64)> {
        let (lhs, rhs) = self.as_binary(op)?;
        Some((lhs, rhs.as_constant()?))
    }

    fn is_multiple_of(self, factor: i64) -> bool {
        self.known_divisor().is_multiple_of(factor.unsigned_abs())
    }
}

/// Constants go to the right of everything, and symbols to the right of dimensions.
fn is_backwards(lhs: AffineExpr, rhs: AffineExpr) -> bool {
    lhs.as_constant().is_some() || lhs.is_symbolic() && !rhs.is_symbolic()
}

fn simplify_sum(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    if is_backwards(lhs, rhs) {
        return Some(rhs + lhs);
    }
    match (lhs.with_constant(Add), rhs.as_constant()) {
        (_, Some(0)) => return Some(lhs),
        (Some((rest, a)), Some(b)) => return Some(rest + a.checked_add(b)?),
        _ => {}
    }
    let [(left, a), (right, b)] = [lhs, rhs].map(|e| e.with_constant(Mul).unwrap_or((e, 1)));
    if left == right {
        return Some(left * a.checked_add(b)?);
    }
    if let Some((rest, constant)) = lhs.with_constant(Add) {
        return Some(rest + rhs + constant);
    }
    // e - (e floordiv q) * q is e mod q.
    let (quotient, multiplier) = match right.as_binary(Mul) {
        Some(product) if b == -1 => product,
        _ if b < 0 => (right, b.checked_neg()?.into()),
        _ => return None,
    };
    (quotient.as_binary(FloorDiv)? == (lhs, multiplier)).then(|| lhs % multiplier)
}

fn simplify_product(lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    if is_backwards(lhs, rhs) {
        return Some(rhs * lhs);
    }
    match (lhs.with_constant(Mul), rhs.as_constant()) {
        (_, Some(0)) => Some(rhs),
        (_, Some(1)) => Some(lhs),
        (Some((rest, a)), Some(b)) => Some(rest * a.checked_mul(b)?),
        (Some((rest, constant)), None) if rhs.is_symbolic() => Some(rest * rhs * constant),
        _ => None,
    }
}

fn simplify_quotient(op: AffineOp, lhs: AffineExpr, divisor: i64) -> Option<AffineExpr> {
    if divisor == 1 {
        return Some(lhs);
    }
    if let Some((rest, factor)) = lhs.with_constant(Mul) {
        return (factor.checked_rem(divisor)? == 0).then(|| rest * (factor / divisor));
    }
    let (a, b) = lhs.as_binary(Add)?;
    let splits = op == FloorDiv && (a.is_multiple_of(divisor) || b.is_multiple_of(divisor));
    splits.then(|| a.floor_div(divisor) + b.floor_div(divisor))
}

fn simplify_remainder(lhs: AffineExpr, modulus: i64) -> Option<AffineExpr> {
    match lhs.kind() {
        _ if lhs.is_multiple_of(modulus) => Some(0.into()),
        AffineKind::Binary(Add, a, b) if a.is_multiple_of(modulus) => Some(b % modulus),
        AffineKind::Binary(Add, a, b) if b.is_multiple_of(modulus) => Some(a % modulus),
        _ => {
            let (rest, inner) = lhs.with_constant(Mod)?;
            (inner > 0 && inner % modulus == 0).then(|| rest % modulus)
        }
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident => |$lhs:ident, $rhs:ident| $result:expr;)*) => {$(
        impl<T: Into<AffineExpr>> ops::$name<T> for AffineExpr {
            type Output = AffineExpr;

            fn $method(self, rhs: T) -> AffineExpr {
                let ($lhs, $rhs): (AffineExpr, AffineExpr) = (self, rhs.into());
                $result
            }
        }
    )*};
}

operators! {
    Add::add => |lhs, rhs| AffineExpr::binary(Add, lhs, rhs);
    Sub::sub => |lhs, rhs| AffineExpr::binary(Add, lhs, -rhs);
    Mul::mul => |lhs, rhs| AffineExpr::binary(Mul, lhs, rhs);
    Rem::rem => |lhs, rhs| AffineExpr::binary(Mod, lhs, rhs);
}

impl ops::Neg for AffineExpr {
    type Output = AffineExpr;

    fn neg(self) -> AffineExpr {
        AffineExpr::binary(Mul, self, (-1).into())
    }
}
