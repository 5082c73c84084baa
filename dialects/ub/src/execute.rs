//! What the ops do when they run.

use xopt_interp::{Execute, Machine, Stop};
use xopt_ir::prelude::*;

use crate::Unreachable;

#[interface]
impl Execute for Unreachable {
    fn execute(&self, _: &Ir, _: &mut Machine) -> Result<(), Stop> {
        Err(Stop::undefined("it is reached"))
    }
}
