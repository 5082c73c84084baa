//! The `affine` dialect: loops, conditions and accesses whose bounds and subscripts are affine maps
//! of [dimensions](is_valid_dim) and [symbols](is_valid_symbol).
//!
//! Affine expressions denote exact integers: a program in which one overflows is undefined.
//!
//! ```
//! use xopt_affine::For;
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let each = For::build(&mut ir, 0, 10, 3, &[], |_, _iv, _carried| smallvec![]);
//! assert_eq!(each.trip_count(&ir), Some(4));
//! assert!(ir.to_string().contains("affine.for %arg0 = 0 to 10 step 3"));
//! ```

mod access;
mod apply;
mod dma;
mod execute;
mod folded;
mod for_loop;
mod if_else;
mod linearize;
mod lower;
mod parallel;
mod ranges;
mod redirect;
mod repair;
mod simplify;
mod validity;
mod value_map;

pub use access::{Load, Prefetch, Store, VectorLoad, VectorStore};
pub use apply::{Apply, Max, Min};
pub use dma::{DmaStart, DmaWait};
pub use folded::{folded_apply, folded_min};
pub use for_loop::{For, Yield};
pub use if_else::If;
pub use linearize::{DelinearizeIndex, Disjoint, LinearizeIndex};
pub use lower::lowering;
pub use parallel::Parallel;
pub use simplify::{simplified, simplify};
pub use validity::{is_induction_var, is_valid_dim, is_valid_symbol};
pub use xopt_ir::ValueMap;

use xopt_ir::prelude::*;

dialect!(name = "affine", constant = xopt_arith::materialize);
