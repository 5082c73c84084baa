//! The `func` dialect: functions, calls and returns.

mod call;
mod function;

pub use call::{Call, CallIndirect, Constant};
pub use function::{Func, Return};

use xopt_ir::prelude::*;

dialect!(name = "func", constant = call::materialize);
