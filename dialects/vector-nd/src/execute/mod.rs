//! What the ops do when they run. Scalable vectors have a `vscale` of one.

mod memory;
mod sums;

use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::prelude::*;

pub(crate) use memory::{read, write};
pub(crate) use sums::combine;

use crate::bitcast::{recut, widths};
use crate::rearrange::lane_origins;
use crate::{
    BitCast, Deinterleave, ExtractStridedSlice, InsertStridedSlice, Interleave, Mask, Maskable,
    Masking, ScalableExtract, ScalableInsert, ToElements, Transpose, VScale,
};

#[interface(ops(
    Deinterleave,
    ExtractStridedSlice,
    InsertStridedSlice,
    Interleave,
    ToElements,
    Transpose
))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let op = Op::from(*self);
        let operands = m.get_all(&Values::from_iter(ir.operands(op)));
        for operand in ir.operands(op) {
            m.charge_lanes(ir.ty(operand))?;
        }
        for (number, result) in ir.results(op).enumerate() {
            let origin = lane_origins(ir, op, number);
            m.set_elements(result, |_, lane| {
                let (operand, lane) = origin(lane);
                operands[operand].element(lane)
            })?;
        }
        Ok(())
    }
}

#[interface]
impl Execute for BitCast {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let unsupported = || Stop::unsupported("these element types");
        let (from, _) = widths(*self, ir).ok_or_else(unsupported)?;
        let source = m.get(self.source(ir)).clone();
        let element = ir.ty(self.result(ir)).element();
        m.charge_lanes(ir.ty(self.source(ir)))?;
        m.set_lanes(self.result(ir), |_, lane| {
            recut(from, element, lane, |lane| source.lane(lane).ok()).ok_or_else(unsupported)
        })
    }
}

#[interface]
impl Execute for VScale {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(self.result(ir), Datum::index(1))
    }
}

/// The lanes of `whole` that `part` covers. If it does not fit, the op's result is poison.
fn part_at(ir: &Ir, part: Value, whole: Value, pos: i64) -> Result<std::ops::Range<usize>, Stop> {
    let end = (pos as usize).saturating_add(ir.ty(part).lane_count());
    if end > ir.ty(whole).lane_count() { Err(Stop::poison()) } else { Ok(pos as usize..end) }
}

#[interface]
impl Execute for ScalableExtract {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = self.source(ir);
        let lanes = part_at(ir, self.result(ir), source, self.pos(ir))?;
        m.set_elements(self.result(ir), |m, lane| m.get(source).element(lanes.start + lane))
    }
}

#[interface]
impl Execute for ScalableInsert {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lanes = part_at(ir, self.value(ir), self.dest(ir), self.pos(ir))?;
        m.set_elements(self.result(ir), |m, lane| {
            if lanes.contains(&lane) {
                m.get(self.value(ir)).element(lane - lanes.start)
            } else {
                m.get(self.dest(ir)).element(lane)
            }
        })
    }
}

#[interface]
impl Execute for Mask {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lanes = m.get(self.mask(ir)).clone();
        let passthru = self.passthru(ir).map(|value| m.get(value).clone());
        if let Some(inner) = self.masked_op(ir).and_then(|op| ir.interface::<dyn Maskable>(op)) {
            inner.execute_masked(ir, m, &Masking { lanes, passthru })?;
        } else if passthru.is_some() {
            let choices = self.choices(ir);
            let [on, off] = choices.ok_or_else(|| Stop::unsupported("a mask of another shape"))?;
            return m.set_lanes(ir.result(*self, 0), |m, lane| match lanes.lane(lane)? {
                Scalar::Int(bit) => m.get(if bit.is_zero() { off } else { on }).lane(lane),
                _ => Ok(Scalar::Poison),
            });
        }
        m.set_results(*self, m.get_all(&self.yielded(ir)))
    }
}
