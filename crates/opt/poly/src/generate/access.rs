//! Loads and stores for all lanes at once, by their stride.

use crate::accesses::Element;
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_presburger::Linear;

use super::memory::AccessedElements;
use crate::index::Variables;
use crate::lanes::{extract, from_elements, reversed, shuffle};
use crate::statement::Stride;

/// An access of one instance. Its value is a vector, unless the stride is invariant.
#[derive(Clone)]
pub(super) struct WidenedAccess {
    pub(super) elements: AccessedElements,
    /// From lane to lane.
    pub(super) stride: Stride,
    /// The lanes that are on, if not all. The stride is then a unit, or invariant.
    pub(super) mask: Option<Value>,
}

impl AccessedElements {
    /// Builds the subscripts of one lane.
    pub(super) fn indices(&self, ir: &mut Ir, at: &Variables, lane: usize) -> Attempt<Values> {
        let index = |(first, step): (&Linear, &i64)| at.linear(ir, &(first + step * lane as i64));
        self.subscripts.iter().zip(&self.steps).map(index).collect()
    }

    fn element(&self, ir: &mut Ir, at: &Variables, lane: usize) -> Attempt<Element> {
        Ok(Element {
            buffer: self.buffer,
            indices: self.indices(ir, at, lane)?,
            is_in_bounds: self.is_in_bounds,
        })
    }

    /// Loads as many adjacent elements as there are lanes, from that of `lane` on.
    pub(super) fn load_row(
        &self,
        ir: &mut Ir,
        at: &Variables,
        lane: usize,
        mask: Option<Value>,
    ) -> Attempt<Value> {
        let ty = Type::vector(&[self.lanes as i64], ir.ty(self.buffer).element());
        Ok(self.element(ir, at, lane)?.load(ir, ty, mask))
    }

    pub(super) fn store_row(
        &self,
        ir: &mut Ir,
        at: &Variables,
        lane: usize,
        row: Value,
        mask: Option<Value>,
    ) -> Attempt {
        self.element(ir, at, lane)?.store(ir, row, mask);
        Ok(())
    }
}

impl WidenedAccess {
    pub(super) fn load(&self, ir: &mut Ir, at: &Variables) -> Attempt<Value> {
        let elements @ &AccessedElements { buffer, lanes, .. } = &self.elements;
        let ty = ir.ty(buffer).element();
        let mut scalar = |lane: usize| Ok(elements.element(ir, at, lane)?.load(ir, ty, None));
        match self.stride {
            Stride::Invariant => scalar(0),
            Stride::Unit => elements.load_row(ir, at, 0, self.mask),
            Stride::Reverse => {
                elements.load_row(ir, at, lanes - 1, None).map(|it| reversed(ir, it))
            }
            // Two loads that overlap by one reach the last element, and no further.
            Stride::Two => {
                let low = elements.load_row(ir, at, 0, None)?;
                let steps = elements.steps.iter().map(|step| step / 2).collect();
                let high = AccessedElements { steps, ..elements.clone() }.load_row(
                    ir,
                    at,
                    lanes - 1,
                    None,
                )?;
                Ok(shuffle(ir, low, high, |lane| 2 * lane + usize::from(2 * lane >= lanes)))
            }
            Stride::Other => {
                let scalars: Values = (0..lanes).map(scalar).collect::<Attempt<_>>()?;
                Ok(from_elements(ir, &scalars))
            }
        }
    }

    pub(super) fn store(&self, ir: &mut Ir, at: &Variables, value: Value) -> Attempt {
        let elements @ &AccessedElements { lanes, .. } = &self.elements;
        if self.stride == Stride::Unit {
            return elements.store_row(ir, at, 0, value, self.mask);
        }
        if self.stride == Stride::Reverse {
            let row = reversed(ir, value);
            return elements.store_row(ir, at, lanes - 1, row, None);
        }
        for lane in 0..lanes {
            let scalar = if lanes == 1 { value } else { extract(ir, value, lane) };
            elements.element(ir, at, lane)?.store(ir, scalar, None);
        }
        Ok(())
    }
}
