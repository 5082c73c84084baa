//! The common ops of the `vector` dialect. Its other ops pass through as unregistered ones.

mod compute;
mod execute;
mod masks;
mod memory;
mod print;
mod ranges;
mod shape;
mod simplify;
mod types;

pub use compute::{CombiningKind, Fma, Reduction, Step};
pub use execute::print::{printed_number, printed_sign};
pub use masks::{ConstantMask, CreateMask};
pub use memory::{Gather, Load, MaskedLoad, MaskedStore, Scatter, Store};
pub use print::{Print, Punctuation};
pub use shape::{Broadcast, Extract, FromElements, Insert, POISON_INDEX, Shuffle};

use xopt_ir::prelude::*;

dialect!(name = "vector", constant = xopt_arith::materialize, partial = true);
