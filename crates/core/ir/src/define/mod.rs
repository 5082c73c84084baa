//! What the definition macros expand to, and the registries that collect it.

pub mod constraints;
mod enums;
mod kind;
mod op;
mod property;
mod reference;
mod registry;

pub use enums::{Enum, EnumDef, Flags};
pub use kind::{Kind, KindDef, Param, Params};
pub(crate) use op::group_range;
pub use op::{
    Arity, AsOp, Blocks, Derived, Field, FieldRef, OpDef, OpKind, OpName, Presence, PropField,
    Trait,
};
pub use property::*;
pub(crate) use registry::Registry;
pub use registry::{Attachment, Dialect, Entry, Hook, Target};
