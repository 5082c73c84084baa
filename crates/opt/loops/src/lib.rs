//! Dependence analysis and transformations of affine loops.
//!
//! A [`Nest`] holds the iteration domains and access relations of some ops, and finds their
//! [`Dependence`]s. Each transformation is a function on a chosen loop, which asks a `Nest` whether
//! it is legal. It either keeps the program's meaning, or changes nothing and says why it
//! [`Declined`]. The IR must verify, and the loop must be in reachable code.
//!
//! ```
//! use xopt_affine::For;
//! use xopt_ir::prelude::*;
//!
//! let mut ir: Ir = "module {
//!   %A = memref.alloc() : memref<9x9xf32>
//!   affine.for %i = 1 to 9 {
//!     affine.for %j = 0 to 8 {
//!       %x = affine.load %A[%i - 1, %j + 1] : memref<9x9xf32>
//!       affine.store %x, %A[%i, %j] : memref<9x9xf32>
//!     }
//!   }
//! }".parse()?;
//! let band: Vec<For> = ir.walk(ir.root()).of_kind().collect();
//! assert_eq!(
//!     xopt_loops::tile(&mut ir, band[0], &[4, 4]).unwrap_err().to_string(),
//!     "the store to %A at 6:7 reaches the load at 5:12 with distance (1, -1)"
//! );
//! xopt_loops::skew(&mut ir, band[0], band[1], 1).unwrap();
//! xopt_loops::tile(&mut ir, band[0], &[4, 4]).unwrap();
//! # Ok::<(), Diagnostic>(())
//! ```

mod analysis;
mod declined;
mod transform;

pub use analysis::{
    Dependence, DependenceKind, Direction, Nest, Reference, Usage, address, footprint,
    stored_value, trip_count_range, used_values,
};
pub use declined::{Attempt, Declined};
pub use transform::*;
