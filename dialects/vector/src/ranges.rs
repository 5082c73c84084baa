//! The ranges of integer elements.

use xopt_ir::prelude::*;
use xopt_pass::{InferRanges, IntRange};

use crate::{Broadcast, Extract, Insert, ShapeCast, Step};

#[interface(ops(Broadcast, Extract, ShapeCast))]
impl InferRanges for _ {
    fn result_range(&self, _: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        operands[0].clone()
    }
}

#[interface]
impl InferRanges for Insert {
    fn result_range(&self, _: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        Some(operands[0].as_ref()?.union(operands[1].as_ref()?))
    }
}

#[interface]
impl InferRanges for Step {
    fn result_range(&self, ir: &Ir, _: usize, _: &[Option<IntRange>]) -> Option<IntRange> {
        let ty = Some(ir.ty(self.result(ir))).filter(|ty| !ty.is_scalable())?;
        Some(IntRange::new(Int::new(64, 0), Int::new(64, ty.dims()[0] - 1), Sign::Unsigned))
    }
}
