//! What the alias analysis needs to know about buffers that are not views.

use xopt_ir::prelude::*;
use xopt_pass::{Origin, Provenance};

use crate::{DistinctObjects, GetGlobal};

#[interface]
impl Provenance for DistinctObjects {
    fn origin(&self, ir: &Ir, result: usize) -> Option<Origin> {
        Some(Origin::View(ir.operand(*self, result)))
    }
}

#[interface]
impl Provenance for GetGlobal {
    fn origin(&self, ir: &Ir, _: usize) -> Option<Origin> {
        Some(Origin::Global(self.symbol(ir)))
    }
}
