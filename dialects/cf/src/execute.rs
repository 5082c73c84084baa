//! What the ops do when they run. The two plain branches run through `Branch`.

use xopt_interp::{Execute, Machine, Stop};
use xopt_ir::prelude::*;

use crate::{Assert, Switch};

#[interface]
impl Execute for Assert {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        if m.int(self.condition(ir))?.is_zero() { Err(Stop::aborted(self.msg(ir))) } else { Ok(()) }
    }
}

/// `Branch` would intern each flag as an attribute, and those are never freed.
#[interface]
impl Execute for Switch {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let cases = (1..ir.successors(*self).len()).filter_map(|it| self.case_value(ir, it - 1));
        m.branch(self.successor_for(ir, &m.int_among(self.flag(ir), cases)?));
        Ok(())
    }
}
