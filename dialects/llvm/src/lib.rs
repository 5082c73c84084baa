//! MLIR's `llvm` dialect, which mirrors LLVM IR, and `dlti`, which describes a target.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_llvm_dialect as llvm;
//!
//! let mut ir = Ir::new();
//! let ty = llvm::FuncType::new(Type::I32, vec![llvm::ptr()], false);
//! llvm::Func::define(&mut ir, "second", ty, |ir, args| {
//!     let address = llvm::Gep::build(ir, args[0], Type::I32, &[xopt_ir::Mixed::Constant(1)]);
//!     Some(llvm::Load::build(ir, address, Type::I32).result(ir))
//! });
//! ir.verify()?;
//! assert!(ir.to_string().contains("llvm.getelementptr %arg0[1] : (!llvm.ptr) -> !llvm.ptr, i32"));
//! # Ok::<(), Diagnostic>(())
//! ```

pub mod attrs;
pub mod constraints;
mod cpp_names;
pub mod dlti;
mod enums;
mod execute;
mod initializer;
mod inline;
pub mod intrinsics;
mod layout;
mod ops;
pub mod properties;
mod simplify;
mod slots;
mod types;

pub use enums::*;
pub use initializer::{Initializer, written_constant};
pub use layout::DataLayout;
pub use ops::*;
pub use types::*;

use xopt_ir::define::{NativeForm, NativeProperty};
use xopt_ir::prelude::*;

dialect!(name = "llvm", constant = ops::materialize);

xopt_ir::register!(NativeProperty {
    dialect: "llvm",
    name: "overflowFlags",
    form: NativeForm::I32
});
xopt_ir::register!(NativeProperty { dialect: "llvm", name: "noWrapFlags", form: NativeForm::I32 });
