//! The `stmt` dialect: the statements of an array compiler, as Halide has them.
//!
//! It reads and writes Halide's text, simplifies it, and lowers it to `scf`. Its manual is
//! `docs/stmt.md` in the repository.
//!
//! `intN` is `iN`, `uintN` is `uiN` and `uint1` is `i1`. A `let` is an SSA value, a function is a
//! `func.func`, and a call with effects is a `func.call`.
//!
//! ```
//! use xopt_ir::{Diagnostic, Source};
//! use xopt_pass::Pipeline;
//!
//! let text = "for (x, 0, 4) {\n out[x] = min(x, 7)\n}\n";
//! let mut ir = xopt_stmt::read(&Source::new("clamp.stmt", text))?;
//! ir.verify()?;
//! "stmt-simplify".parse::<Pipeline>()?.run(&mut ir)?;
//! assert_eq!(xopt_stmt::emit(ir)?, "for (x, 0, 4) {\n out[x] = x\n}\n");
//! # Ok::<(), Diagnostic>(())
//! ```

mod execute;
mod expressions;
mod intrinsics;
mod lower;
mod memory;
mod scoped_map;
mod simplify;
mod statements;
mod text;
mod unify;
mod vocabulary;

pub use expressions::*;
pub use memory::*;
pub use statements::*;
pub use text::{emit, read};
use xopt_ir::prelude::*;
use xopt_ir::{Emitter, Reader};

dialect!(name = "stmt", constant = vocabulary::materialize);

xopt_ir::register!(Reader::new("halide", "stmt", read));
xopt_ir::register!(Emitter::new("halide", emit));

/// On a function: its linkage, which is empty for a bare list of statements.
const LINKAGE: &str = "stmt.linkage";
/// On a function: the name of each argument.
const NAMES: &str = "stmt.names";
/// On a function: how many arguments, at the end, are free names and not in its signature.
const FREE: &str = "stmt.free";
/// On a module: the lines above its first function.
const HEADER: &str = "stmt.header";
