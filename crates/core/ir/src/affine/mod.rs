//! Affine expressions, and the maps and sets made of them.

mod expr;
mod map;
mod normalize;
mod value_map;

pub use expr::{AffineExpr, AffineKind, AffineOp};
pub use map::{AffineMap, IntegerSet};
pub use value_map::ValueMap;
