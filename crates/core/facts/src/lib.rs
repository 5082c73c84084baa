//! Bounds, alignment and the facts in scope, and an algebra that simplifies with them.
//!
//! A pass walks its IR in order and numbers the values: [`Facts::leaf`] for one that it cannot look
//! into, and [`Facts::apply`] for an operator. Equal values get one [`Term`], which is as simple as
//! the facts in scope allow. Nothing here names the ops of the IR.
//!
//! # What the arithmetic assumes
//!
//! It is Halide's, and not that of the IR's [`Operator`](xopt_ir::Operator)s:
//!
//! - A signed or signless integer of 32 to 64 bits is taken never to overflow, so `x < x + 1` is
//!   true. Describe an op that may wrap as a leaf, or use [`Facts::apply_safely`] where terms are to
//!   be computed. Narrower and unsigned integers wrap. [`Class`] tells which is which.
//! - Division is Euclidean, and both `x / 0` and `x % 0` are 0.
//! - Every operator is total, and there is no poison.
//! - Floats keep every bit, unless [`Facts::allow_reassociation`] has been called.
//!
//! ```
//! use xopt_facts::{Facts, TermKind};
//! use xopt_ir::Type;
//!
//! let mut facts = Facts::new();
//! let (x, six) = (facts.leaf(Type::I32), facts.int(Type::I32, 6));
//! let is_small = facts.apply(TermKind::Lt, Type::I1, &[x, six]);
//! let scope = facts.scope();
//! facts.assume(is_small, true);
//! assert_eq!(facts.bounds(x).max(), 5);
//! assert_eq!(facts.apply(TermKind::Min, Type::I32, &[x, six]), x);
//! facts.leave(scope);
//! assert_eq!(facts.truth(is_small), None);
//! ```

mod algebra;
mod bounds;
mod cost;
mod kind;
mod known;
mod overflow;
mod pass;
mod prove;
mod scope;
mod table;
mod term;

pub use kind::{Class, Number, TermKind, bools_like, with_lanes};
pub use scope::Scope;
pub use table::Facts;
pub use term::Term;
pub use xopt_analysis::Bounds;
