//! The `builtin` dialect: the types and attributes that all others build on, and two ops.

mod attrs;
mod blob;
mod dense;
mod mixed;
mod ops;
mod shaped;
mod types;

pub use attrs::{Attr, AttrKind, NamedAttr};
pub(crate) use blob::{Blobs, PERMANENT};
pub use dense::Dense;
pub(crate) use dense::{element_bytes, scalar_from_bytes};
pub use mixed::{Mixed, MixedList};
pub use ops::{Module, UnrealizedCast};
pub use shaped::{DYNAMIC, Indices, Strides, points};
pub use types::{Type, TypeKind};

/// A direct part of a type or an attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Type(Type),
    Attr(Attr),
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Part::Type(ty) => ty.fmt(f),
            Part::Attr(attr) => attr.fmt(f),
        }
    }
}

impl Part {
    pub(crate) fn extent(self) -> crate::intern::Extent {
        match self {
            Part::Type(ty) => ty.extent(),
            Part::Attr(attr) => attr.extent(),
        }
    }

    /// Visits the parts of this part, in the order that they print.
    pub(crate) fn for_each_part(self, visit: &mut dyn FnMut(Part)) {
        match self {
            Part::Type(ty) => ty.kind().for_each_part(visit),
            Part::Attr(attr) => attr.kind().for_each_part(visit),
        }
    }
}
