//! The ops of the `vector` dialect that back ends take. The rest are in `xopt-vector-nd`, and pass
//! through as unregistered ones without it.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let seven = xopt_arith::constant(&mut ir, Type::I32, 7);
//! xopt_vector::Broadcast::build(&mut ir, seven, Type::vector(&[4], Type::I32));
//! assert!(ir.to_string().contains("vector.broadcast %c7_i32 : i32 to vector<4xi32>"));
//! ```

mod casts;
mod compute;
mod execute;
mod from_affine;
mod masks;
mod memory;
mod print;
mod ranges;
mod redirect;
mod shape;
mod simplify;
mod types;

pub use casts::{ShapeCast, TypeCast};
pub use compute::{CombiningKind, Fma, Reduction, Step};
#[doc(hidden)]
pub use execute::print::{printed_number, printed_sign};
pub use masks::{ConstantMask, CreateMask};
pub use memory::{Gather, Load, MaskedLoad, MaskedStore, Scatter, Store};
pub use print::{Print, Punctuation};
pub use shape::{Broadcast, Extract, FromElements, Insert, POISON_INDEX, Shuffle};

use xopt_ir::prelude::*;

#[cfg(feature = "whole")]
dialect!(name = "vector", constant = xopt_arith::materialize);
#[cfg(not(feature = "whole"))]
dialect!(name = "vector", constant = xopt_arith::materialize, partial = true);

/// What the two crates of this dialect share.
#[doc(hidden)]
pub mod support {
    pub use crate::execute::scattered::Elements;
    pub use crate::masks::is_masked;
    pub use crate::memory::{Access, has_unit_stride, is_contiguous};
    pub use crate::shape::broadcast_fault;
    pub use crate::simplify::repeated;
    pub use crate::types::{
        BoolLanes, RankedTensor, VectorWithDims, element_bits, subscripted, verify_same_element,
    };
}
