//! Runs programs, and so defines what they mean. It names no dialect.
//!
//! Most ops need nothing from this crate. Constants, ops with an operator or an `eval`, and those that implement
//! `Call`, `Branch` or `RegionFlow` run as they are. Any other op implements [`Execute`]:
//!
//! ```
//! use xopt_interp::{Execute, Machine, Stop};
//! use xopt_ir::prelude::*;
//!
//! dialect!(name = "demo");
//!
//! /// Writes an integer.
//! #[op(name = "demo.say", format = "$value attr-dict `:` type($value)")]
//! pub struct Say {
//!     value: Operand<AnyInt>,
//! }
//!
//! #[interface]
//! impl Execute for Say {
//!     fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
//!         let value = m.int(self.value(ir))?;
//!         m.print(format!("{value}\n").as_bytes())
//!     }
//! }
//!
//! # fn main() {
//! assert!(Say::name().implements::<dyn Execute>());
//! # }
//! ```

mod algebra;
mod cells;
mod code;
mod console;
mod datum;
mod engine;
mod environment;
mod lowered_runner;
mod machine;
mod memory;
mod memref;
mod run;
mod run_value;
mod runner;
mod stop;
mod tensor;

pub use algebra::{Algebra, Case, Parallel, Place};
pub use code::Program;
pub use datum::{Data, Datum, Structure, Symbol};
pub use engine::{Engine, Finished, Runner};
pub use environment::{Environment, HostAnswer, HostFunction};
pub use lowered_runner::{Descriptor, LoweredUtility, RawMemory};
pub use machine::{Choices, Combine, Estimates, Execute, Foreign, Host, Machine, Record};
pub use memory::{Global, Lifetime, Memory};
pub use memref::MemRef;
pub use run::{find_function, parse_argument, parse_arguments, run, run_in, signature};
pub use run_value::{RunValue, point_at};
pub use runner::{Utility, printed_number};
pub use stop::{Cause, Limits, Stop};
pub use tensor::Tensor;
