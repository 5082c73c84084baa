//! The tables that describe ops, types and attributes. The macros expand to them, and a program can
//! fill them in at run time and add them to a set of [`Dialects`].
//!
//! ```
//! use xopt_ir::define::{Arity, Constraint, Entry, Field, OpDef, keep};
//! use xopt_ir::{Dialect, Dialects, Ir, ParseOptions, Source};
//!
//! let widest = 32;
//! let narrow = Constraint::new("narrow integer", move |ty| ty.int_width() <= Some(widest));
//! let mut def = OpDef::new("late.make", "the example");
//! def.results = keep([Field { name: "result", arity: Arity::One, constraint: narrow }]);
//! def.format = Some("attr-dict `:` type($result)");
//!
//! let dialect = keep(Dialect::new("late", "the example"));
//! let mut options = ParseOptions::default();
//! options.dialects = Dialects::linked().with([Entry::Dialect(dialect), Entry::Op(keep(def))])?;
//! let ir = Ir::parse(&Source::new("in.mlir", "%0 = late.make : i64"), &options)?;
//! assert!(ir.verify().unwrap_err().to_string().contains("must be narrow integer"));
//! # Ok::<(), xopt_ir::Diagnostic>(())
//! ```

mod attached;
pub(crate) mod constraints;
mod dialects;
mod directive;
mod enums;
mod kind;
mod name;
mod native;
mod op;
pub(crate) mod property;
mod reference;

pub use crate::text::OpReader;
pub use attached::{Attachment, Handle, Hook, HookTarget, View};
pub use constraints::Constraint;
pub use dialects::{Dialect, Dialects, Entry};
pub use directive::{Directive, Lend, ParamDirective};
pub use enums::{Enum, EnumDef, Flags};
pub use kind::{Kind, KindDef, Params};
pub use name::{AsOp, OpKind, OpName};
pub use native::{
    CppMeaning, CppName, NativeAttribute, NativeEncoding, NativeField, NativeForm, NativeProperty,
    Numbering,
};
pub use op::{Blocks, Computes, Derived, Field, Formula, OpDef, PropField, Trait};
pub(crate) use op::{group_range, segment_range};
pub use property::{Property, PropertyDef};
pub use xopt_format::{Arity, FieldRef, Presence};

/// Keeps part of a definition for the life of the process, as interned types are kept.
pub fn keep<T>(part: T) -> &'static T {
    Box::leak(Box::new(part))
}
