//! Scalar evolution: how integers change from one iteration to the next.
//!
//! [`ScalarEvolution`] gives each integer an expression in an [`Exprs`], finds the trip counts of loops,
//! and turns expressions back into ops. The dialect's [`Apply`] carries one in the IR.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_scev::ScalarEvolution;
//! # use xopt_func as _;
//!
//! let ir: Ir = "func.func @f() {
//!   affine.for %i = 3 to 100 step 4 { }
//!   return
//! }".parse()?;
//! let function = ir.isolated_children(ir.root())[0];
//! let mut scev = ScalarEvolution::new(&ir, function);
//! let only = scev.loops(&ir)[0];
//! let trips = scev.trip_count(&ir, only).exact;
//! assert_eq!(scev.exprs().as_constant(trips), Some(&Int::new(64, 25)));
//! # Ok::<(), Diagnostic>(())
//! ```

mod analysis;
mod dialect;
mod emit;
mod expand;
mod expr;
mod passes;
mod prove;

pub use analysis::{CountedLoop, ScalarEvolution, Span, TripCount};
pub use dialect::{Apply, Formula};
pub use expr::{BitOp, Expr, ExprKind, Exprs, LoopId, MinMax, NoWrap, Visit};

use xopt_ir::prelude::*;

dialect!(name = "scev", constant = xopt_arith::materialize);
