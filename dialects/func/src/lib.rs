//! The `func` dialect: functions, calls and returns.
//!
//! ```
//! use xopt_func::Func;
//! use xopt_ir::prelude::*;
//!
//! let mut ir = Ir::new();
//! Func::define(&mut ir, "swap", &[Type::I32, Type::F32], |_, args| smallvec![args[1], args[0]]);
//! ir.verify()?;
//! assert!(ir.to_string().contains("func.func @swap(%arg0: i32, %arg1: f32) -> (f32, i32)"));
//! # Ok::<(), Diagnostic>(())
//! ```

mod call;
mod function;
mod outline;

pub use call::{Call, CallIndirect, Constant};
pub use function::{Func, Return};
pub use outline::outline;

use xopt_ir::define::{CppMeaning, CppName};
use xopt_ir::prelude::*;

dialect!(name = "func", constant = call::materialize);

xopt_ir::register!(CppName("::mlir::func::FuncOp", CppMeaning::Op("func.func")));
