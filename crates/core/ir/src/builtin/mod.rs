//! The `builtin` dialect: the types and attributes that all others build on, and two ops.

mod attrs;
mod blob;
mod dense;
mod mixed;
mod ops;
mod parts;
mod recursive;
mod shaped;
mod types;

pub use attrs::{Attr, AttrKind, NamedAttr};
pub(crate) use blob::{Blobs, PERMANENT};
pub use dense::Dense;
pub(crate) use dense::{element_bytes, scalar_from_bytes};
pub use mixed::{Mixed, MixedList};
pub use ops::{Module, UnrealizedCast};
pub(crate) use parts::{Part, Replacer};
pub(crate) use recursive::unfold;
pub use shaped::{DYNAMIC, Indices, Strides, points};
pub use types::{Type, TypeKind};
