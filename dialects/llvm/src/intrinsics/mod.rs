//! The `llvm.intr.*` ops. Each calls the intrinsic of its name, on its operands and then its required attributes.

/// Defines intrinsics that share their arguments to `#[op]` and their fields. Each may have more arguments.
macro_rules! intrinsics {
    ($shared:tt $fields:tt $($op:ident = $name:literal $([$($own:tt)*])?),* $(,)?) => {
        $(intrinsics!(@one $op $name $shared [$($($own)*)?] $fields);)*
    };
    (@one $op:ident $name:literal [$($shared:tt)*] [$($own:tt)*] $fields:tt) => {
        #[doc = concat!("`", $name, "`")]
        #[op(name = $name, $($shared)* $($own)*)]
        pub struct $op $fields
    };
}

/// As `intrinsics!`, for pure ops that are written `(%a, %b) : (i32, i32) -> i32`.
macro_rules! functions {
    ([$($traits:ident),*] $($rest:tt)*) => {
        intrinsics! {
            [traits(Pure, $($traits),*), format = "`(` operands `)` attr-dict `:` functional-type(operands, results)",]
            $($rest)*
        }
    };
}

mod floats;
mod hints;
mod integers;
mod memory;
mod predicated;
mod vectors;

pub use floats::*;
pub use hints::*;
pub use integers::*;
pub use memory::*;
pub use predicated::*;
pub use vectors::*;
