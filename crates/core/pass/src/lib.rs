//! Passes: how they are declared and scheduled, the rewrite and conversion drivers, and the generic
//! passes, which work on any dialect through its traits and interfaces.
//!
//! ```
//! use xopt_ir::prelude::*;
//! use xopt_pass::prelude::*;
//!
//! /// Gives every module a name.
//! #[pass(name = "name-modules", per_scope)]
//! fn name_modules(op: Op, ir: &mut Ir, _: &mut PassCx, #[default("main".into())] name: String) -> Result {
//!     ir.set_attr(op, "sym_name", Attr::string(name));
//!     Ok(())
//! }
//!
//! let mut ir = Ir::new();
//! "builtin.module(name-modules{name=top}, cse)".parse::<xopt_pass::Pipeline>()?.run(&mut ir)?;
//! assert_eq!(ir.to_string(), "module @top {\n}\n");
//! # Ok::<(), Diagnostic>(())
//! ```

mod convert;
mod manager;
mod passes;
mod rewrite;

pub use convert::{AttachedRules, Conversion, Converter, lower_to};
pub use manager::{
    Analysis, Anchor, Applied, Observer, OptionValue, Outcome, Pass, PassCx, PassOption, Pipeline,
    RewriteLimit, RunOptions, Stage,
};
pub use passes::{SlotAccess, SlotUse, StackSlot};
pub use rewrite::Rewrite;
pub use xopt_analysis::*;
pub use xopt_macros::{conversion, pass};

/// All that a pass usually needs, beside the prelude of `xopt_ir`. The macro relies on both.
pub mod prelude {
    #[doc(hidden)]
    pub use crate::__private as __xopt_pass;
    pub use crate::{Conversion, Converter, PassCx, Rewrite, conversion, pass};
}

#[doc(hidden)]
pub mod __private {
    pub use crate::convert::AttachedRules;
    pub use crate::manager::{Anchor, OptionValue, Pass, PassOption};
}
