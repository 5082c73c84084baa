//! Affine expressions, and the maps and sets made of them.

mod expr;
mod map;
mod normalize;

pub use expr::{AffineExpr, AffineKind, AffineOp};
pub use map::{AffineMap, IntegerSet};
