//! Loads and stores for all lanes at once, by their stride.

use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_presburger::Linear;
use {xopt_memref as memref, xopt_vector as vector};

use super::memory::AccessedElements;
use crate::index::Variables;
use crate::statement::Stride;

/// An access of one instance. Its value is a vector, unless the stride is invariant.
#[derive(Clone)]
pub(super) struct WidenedAccess {
    pub(super) elements: AccessedElements,
    /// From lane to lane.
    pub(super) stride: Stride,
}

impl AccessedElements {
    /// Builds the subscripts of one lane.
    pub(super) fn indices(&self, ir: &mut Ir, at: &Variables, lane: usize) -> Attempt<Values> {
        let index = |(first, step): (&Linear, &i64)| at.linear(ir, &(first + step * lane as i64));
        self.subscripts.iter().zip(&self.steps).map(index).collect()
    }

    /// Loads as many adjacent elements as there are lanes, from that of `lane` on.
    pub(super) fn load_row(&self, ir: &mut Ir, at: &Variables, lane: usize) -> Attempt<Value> {
        let ty = Type::vector(&[self.lanes as i64], ir.ty(self.buffer).element());
        let indices = self.indices(ir, at, lane)?;
        Ok(vector::Load::build(ir, self.buffer, &indices, ty).result(ir))
    }

    pub(super) fn store_row(
        &self,
        ir: &mut Ir,
        at: &Variables,
        lane: usize,
        row: Value,
    ) -> Attempt {
        let indices = self.indices(ir, at, lane)?;
        vector::Store::build(ir, row, self.buffer, &indices);
        Ok(())
    }
}

impl WidenedAccess {
    pub(super) fn load(&self, ir: &mut Ir, at: &Variables) -> Attempt<Value> {
        let elements @ &AccessedElements { buffer, lanes, .. } = &self.elements;
        let mut scalar = |lane: usize| {
            let indices = elements.indices(ir, at, lane)?;
            Ok(memref::Load::build(ir, buffer, &indices).result(ir))
        };
        match self.stride {
            Stride::Invariant => scalar(0),
            Stride::Unit => elements.load_row(ir, at, 0),
            Stride::Reverse => elements.load_row(ir, at, lanes - 1).map(|it| reversed(ir, it)),
            // Two loads that overlap by one reach the last element, and no further.
            Stride::Two => {
                let low = elements.load_row(ir, at, 0)?;
                let steps = elements.steps.iter().map(|step| step / 2).collect();
                let high =
                    AccessedElements { steps, ..elements.clone() }.load_row(ir, at, lanes - 1)?;
                Ok(shuffle(ir, low, high, |lane| 2 * lane + usize::from(2 * lane >= lanes)))
            }
            Stride::Other => {
                let scalars: Values = (0..lanes).map(scalar).collect::<Attempt<_>>()?;
                Ok(from_elements(ir, &scalars))
            }
        }
    }

    pub(super) fn store(&self, ir: &mut Ir, at: &Variables, value: Value) -> Attempt {
        let elements @ &AccessedElements { buffer, lanes, .. } = &self.elements;
        if self.stride == Stride::Unit {
            return elements.store_row(ir, at, 0, value);
        }
        if self.stride == Stride::Reverse {
            let row = reversed(ir, value);
            return elements.store_row(ir, at, lanes - 1, row);
        }
        for lane in 0..lanes {
            let scalar = if lanes == 1 { value } else { extract(ir, value, lane) };
            let indices = elements.indices(ir, at, lane)?;
            memref::Store::build(ir, scalar, buffer, &indices);
        }
        Ok(())
    }
}

/// A vector like `a`, in which each lane is the one that `pick` numbers among those of `a` and `b`.
pub(crate) fn shuffle(ir: &mut Ir, a: Value, b: Value, pick: impl Fn(usize) -> usize) -> Value {
    let picks = Vec::from_iter((0..ir.ty(a).lane_count()).map(|lane| pick(lane) as i64));
    vector::Shuffle::build(ir, a, b, &picks).result(ir)
}

fn reversed(ir: &mut Ir, vector: Value) -> Value {
    let last = ir.ty(vector).lane_count() - 1;
    shuffle(ir, vector, vector, |lane| last - lane)
}

pub(super) fn extract(ir: &mut Ir, vector: Value, lane: usize) -> Value {
    vector::Extract::build(ir, vector, &[], &[lane as i64], ir.ty(vector).element()).result(ir)
}

pub(crate) fn from_elements(ir: &mut Ir, scalars: &[Value]) -> Value {
    let ty = Type::vector(&[scalars.len() as i64], ir.ty(scalars[0]));
    vector::FromElements::build(ir, scalars, ty).result(ir)
}
