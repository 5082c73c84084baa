//! Bounds, alignment and the facts in scope, and an algebra that simplifies with them.
//!
//! A pass walks its IR in order and numbers the values: [`Facts::leaf`] for one that it cannot look
//! into, and [`Facts::apply`] for an operator. Equal values get one [`Term`], which is as simple as
//! the facts in scope allow. Nothing here names the ops of the IR.
//!
//! ```
//! use xopt_facts::{Facts, Kind};
//! use xopt_ir::Type;
//!
//! let mut facts = Facts::new();
//! let (x, six) = (facts.leaf(Type::I32), facts.int(Type::I32, 6));
//! let is_small = facts.apply(Kind::Lt, Type::I1, &[x, six]);
//! let scope = facts.scope();
//! facts.assume(is_small, true);
//! assert_eq!(facts.bounds(x).max(), 5);
//! assert_eq!(facts.apply(Kind::Min, Type::I32, &[x, six]), x);
//! facts.leave(scope);
//! assert_eq!(facts.truth(is_small), None);
//! ```

mod algebra;
mod bounds;
mod form;
mod kind;
mod overflow;
mod pass;
mod prove;
mod scope;
mod terms;

pub use bounds::Bounds;
pub use kind::{Class, Kind, Number, with_lanes};
pub use scope::Scope;
pub use terms::{Facts, Term};
