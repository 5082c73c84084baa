//! Constants that are not simply their op's attribute.

use crate::{Attr, Ir};

/// For a `ConstantLike` op that may have no attribute, or one of another type than its result.
pub trait ConstantValue {
    /// The constant that it gives. A number must have the type of the result.
    fn value(&self, ir: &Ir) -> Option<Attr>;
}
