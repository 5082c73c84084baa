//! The common ops of the `vector` dialect. Its other ops pass through as unregistered ones.
//!
//! ```
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let seven = xopt_arith::constant(&mut ir, Type::I32, 7);
//! xopt_vector::Broadcast::build(&mut ir, seven, Type::vector(&[4], Type::I32));
//! assert!(ir.to_string().contains("vector.broadcast %c7_i32 : i32 to vector<4xi32>"));
//! ```

mod compute;
mod execute;
mod from_affine;
mod masks;
mod memory;
mod print;
mod ranges;
mod shape;
mod simplify;
mod types;

pub use compute::{CombiningKind, Fma, Reduction, Step};
#[doc(hidden)]
pub use execute::print::{printed_number, printed_sign};
pub use masks::{ConstantMask, CreateMask};
pub use memory::{Gather, Load, MaskedLoad, MaskedStore, Scatter, Store};
pub use print::{Print, Punctuation};
pub use shape::{Broadcast, Extract, FromElements, Insert, POISON_INDEX, Shuffle};

use xopt_ir::prelude::*;

dialect!(name = "vector", constant = xopt_arith::materialize, partial = true);
