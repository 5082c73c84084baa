//! Runs programs, and checks that passes leave what they compute alone. It names no dialect.
//!
//! Most ops need nothing from this crate. Constants, ops with an `eval`, and those that implement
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

mod check;
mod code;
mod datum;
mod machine;
mod memory;
mod memref;
mod run;
mod seen;
mod stop;

pub use check::{CheckOptions, Checker, Difference};
pub use datum::{Data, Datum};
pub use machine::{Execute, Machine};
pub use memory::{Global, Lifetime, Memory};
pub use memref::{Indices, MemRef, points};
pub use run::{find_function, parse_arguments, run, signature};
pub use seen::Seen;
pub use stop::{Limits, Stop};
