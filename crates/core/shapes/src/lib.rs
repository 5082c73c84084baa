//! Slices and regroupings of shapes: what the views of memrefs and of tensors have in common.
//!
//! ```
//! use xopt_shapes::{consecutive, merged_shape};
//!
//! assert_eq!(merged_shape(&[2, 3, 4], &consecutive([2, 1])), Some(vec![6, 4]));
//! ```

mod groups;
mod regrouping;
mod sizes;
mod slice;

pub use groups::{
    Groups, Reassociation, consecutive, groups_of, merged_shape, merged_size, to_reassociation,
    verify_groups,
};
pub use regrouping::Regrouping;
pub use sizes::{product, sum};
pub use slice::{Slice, match_dims};

/// As `ensure!`, for an error that, as in MLIR, does not begin with the name of its op.
#[macro_export]
macro_rules! require {
    ($ir:expr, $op:expr, $condition:expr, $($message:tt)+) => {
        let holds = $condition;
        if !holds {
            return Err(Diagnostic::error($ir.loc($op), format_args!($($message)+)));
        }
    };
}
