//! The ops, apart from intrinsics.

/// Defines an op that accesses memory, and so also has the attributes that say what it does not overlap.
macro_rules! access_op {
    ($(#[$meta:meta])* pub struct $op:ident { $($fields:tt)* }) => {
        $(#[$meta])*
        pub struct $op {
            $($fields)*
            access_groups: Option<Vec<$crate::attrs::AccessGroup>>,
            alias_scopes: Option<Vec<$crate::attrs::AliasScope>>,
            noalias_scopes: Option<Vec<$crate::attrs::AliasScope>>,
            tbaa: Option<Vec<$crate::attrs::TbaaTag>>,
        }
    };
}

pub(crate) use access_op;

mod address;
mod aggregates;
mod arithmetic;
mod branch;
pub(crate) mod bundles;
mod call;
mod casts;
mod constants;
mod exceptions;
mod function;
mod global;
mod linking;
mod memory;
mod parameters;
mod switch;

pub use address::*;
pub use aggregates::*;
pub use arithmetic::*;
pub use branch::*;
pub use bundles::operand_bundles;
pub use call::*;
pub use casts::*;
pub use constants::*;
pub use exceptions::*;
pub use function::*;
pub use global::*;
pub use linking::*;
pub use memory::*;
pub use switch::*;
