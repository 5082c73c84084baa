//! The `arith` dialect: integer and float arithmetic on scalars, vectors and tensors.

mod constant;

pub use constant::{Constant, constant, materialize};

use xopt_ir::prelude::*;
use xopt_ub as _;

dialect!(name = "arith", constant = materialize);
