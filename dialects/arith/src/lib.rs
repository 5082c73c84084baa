//! The `arith` dialect: integer and float arithmetic on scalars, vectors and tensors.
//!
//! Each op declares the [`Operator`] that it computes, which has its poison and undefined cases.
//!
//! ```
//! use xopt_arith::{AddI, Overflow, constant};
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! let max = constant(&mut ir, Type::I8, 127);
//! let sum = AddI::build(&mut ir, max, max);
//! let lanes = [Int::new(8, 127).into(), Int::new(8, 1).into()];
//! assert_eq!(ir.evaluate(sum, &lanes).unwrap().unwrap()[0], Int::new(8, -128).into());
//!
//! sum.set_overflow(&mut ir, Overflow::Nsw.into());
//! assert_eq!(ir.evaluate(sum, &lanes).unwrap().unwrap()[0], Scalar::Poison);
//! ```

mod attrs;
mod build;
mod casts;
mod compare;
mod constant;
mod expand;
mod fast_math;
mod float;
mod integer;
mod reduction;
mod select;
mod simplify;

pub use attrs::{FastMath, Overflow, RoundingMode};
pub use build::{Builder, Term, build};
pub use casts::{
    Bitcast, ExtF, ExtSI, ExtUI, FPToSI, FPToUI, IndexCast, IndexCastUI, SIToFP, ScalingExtF,
    ScalingTruncF, TruncF, TruncI, UIToFP,
};
pub use compare::{CmpF, CmpI};
pub use constant::{Constant, constant, index, index_value, materialize};
pub use expand::expand_division;
pub use float::{AddF, DivF, MaxNumF, MaximumF, MinNumF, MinimumF, MulF, NegF, RemF, SubF};
pub use integer::{
    AddI, AddUIExtended, AndI, CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, MaxSI, MaxUI, MinSI,
    MinUI, MulI, MulSIExtended, MulUIExtended, OrI, RemSI, RemUI, ShLI, ShRSI, ShRUI, SubI, XOrI,
};
pub use reduction::AtomicRmwKind;
pub use select::Select;
pub use xopt_ir::{FloatPredicate, IntPredicate};

use xopt_ir::prelude::*;
use xopt_ub as _;

dialect!(name = "arith", constant = materialize);
