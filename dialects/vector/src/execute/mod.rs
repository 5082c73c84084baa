//! What the ops do when they run. Scalable vectors have a `vscale` of one.

pub(crate) mod print;
pub(crate) mod scattered;

use xopt_interp::{Datum, Execute, Machine, MemRef, Stop};
use xopt_ir::prelude::*;

use crate::types::subscripted;
use crate::{
    Broadcast, ConstantMask, CreateMask, Extract, FromElements, Insert, Load, MaskedLoad,
    MaskedStore, Reduction, ShapeCast, Shuffle, Step, Store, TypeCast,
};

/// The subscripts of a lane, from the last dimension to the first.
fn subscripts(shape: &[i64], lane: usize) -> impl Iterator<Item = i64> {
    let digit = |rest: &mut i64, size: &i64| Some(std::mem::replace(rest, *rest / size) % size);
    shape.iter().rev().scan(lane as i64, digit)
}

#[interface]
impl Execute for Broadcast {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.get(self.source(ir)).clone();
        let result = self.result(ir);
        if let Datum::Scalar(_) | Datum::Symbol(_) = source {
            return m.set(result, source);
        }
        let from = ir.ty(self.source(ir)).dims();
        let to = ir.ty(result).dims();
        m.set_elements(result, |_, lane| {
            let steps = subscripts(to, lane).zip(from.iter().rev());
            let (at, _) = steps.fold((0, 1), |(at, stride), (index, size)| {
                (at + index % size * stride, stride * size)
            });
            source.element(at as usize)
        })
    }
}

/// The lanes at a position. If it is out of bounds, the op's result is poison.
fn lanes_at(vector: Type, position: &[i64]) -> Result<std::ops::Range<usize>, Stop> {
    let mut row = 0usize;
    for (index, &size) in position.iter().zip(vector.dims()) {
        if !(0..size).contains(index) {
            return Err(Stop::poison());
        }
        row = row.saturating_mul(size as usize).saturating_add(*index as usize);
    }
    let len = subscripted(vector, position.len()).lane_count();
    Ok(row.saturating_mul(len)..row.saturating_add(1).saturating_mul(len))
}

#[interface]
impl Execute for Extract {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let position = m.mixed_indices(self.static_position(ir), &self.dynamic_position(ir))?;
        let source = self.source(ir);
        let lanes = lanes_at(ir.ty(self.source(ir)), &position)?;
        m.set_elements(self.result(ir), |m, lane| {
            m.get(source).element(lanes.start.saturating_add(lane))
        })
    }
}

#[interface]
impl Execute for Insert {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let position = m.mixed_indices(self.static_position(ir), &self.dynamic_position(ir))?;
        let (value, dest) = (m.get(self.value(ir)).clone(), m.get(self.dest(ir)).clone());
        let lanes = lanes_at(ir.ty(self.dest(ir)), &position)?;
        m.set_elements(self.result(ir), |_, lane| {
            if lanes.contains(&lane) {
                value.element(lane - lanes.start)
            } else {
                dest.element(lane)
            }
        })
    }
}

#[interface]
impl Execute for FromElements {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set_elements(self.result(ir), |m, lane| m.get(ir.operand(*self, lane)).element(0))
    }
}

#[interface]
impl Execute for Shuffle {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (first, second, mask) = (self.v1(ir), self.v2(ir), self.mask(ir));
        let row_len = subscripted(ir.ty(self.result(ir)), 1).lane_count();
        let first_len = ir.ty(first).lane_count();
        m.set_elements(self.result(ir), |m, lane| {
            let Ok(row) = usize::try_from(mask[lane / row_len]) else { return Ok(Datum::POISON) };
            let at = row.saturating_mul(row_len).saturating_add(lane % row_len);
            if at < first_len {
                m.get(first).element(at)
            } else {
                m.get(second).element(at - first_len)
            }
        })
    }
}

#[interface]
impl Execute for ShapeCast {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set(self.result(ir), m.get(self.source(ir)).clone())
    }
}

#[interface]
impl Execute for TypeCast {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let ty = ir.ty(self.result(ir));
        let mut view = m.memref(self.memref(ir))?.reshaped(ty.dims().into());
        view.element = ty.element();
        m.set(self.result(ir), view)
    }
}

#[interface]
impl Execute for Step {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        m.set_lanes(self.result(ir), |_, lane| Ok(Int::new(64, lane as i64).into()))
    }
}

#[interface]
impl Execute for Reduction {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let vector = m.get(self.vector(ir)).clone();
        let ty = ir.ty(self.vector(ir));
        let operator = self.kind(ir).operator(ty.element());
        let operator = operator.ok_or_else(|| Stop::unsupported("this element type"))?;
        let acc = self.acc(ir).map(|acc| m.get(acc).element(0));
        let lanes =
            acc.into_iter().chain((0..m.charge_lanes(ty)?).map(|lane| vector.element(lane)));
        let total = lanes.reduce(|total, next| m.compute(operator, &[total?, next?], ty.element()));
        m.set(self.result(ir), total.unwrap_or(Ok(Datum::POISON))?)
    }
}

fn set_mask(m: &mut Machine, ir: &Ir, result: Value, bounds: &[i64]) -> Result<(), Stop> {
    // A mask of no dimensions still has one bound.
    let shape = Some(ir.ty(result).dims()).filter(|shape| !shape.is_empty()).unwrap_or(&[1]);
    m.set_lanes(result, |_, lane| {
        let mut pairs = subscripts(shape, lane).zip(bounds.iter().rev());
        Ok(pairs.all(|(index, &bound)| index < bound).into())
    })
}

#[interface]
impl Execute for ConstantMask {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        set_mask(m, ir, self.result(ir), self.bounds(ir))
    }
}

#[interface]
impl Execute for CreateMask {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let bounds = m.indices(&self.bounds(ir))?;
        set_mask(m, ir, self.result(ir), &bounds)
    }
}

#[interface]
impl Execute for Load {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.base(ir))?;
        let start = m.indices(&self.indices(ir))?;
        m.load_lanes(self.result(ir), &memref, &start)
    }
}

#[interface]
impl Execute for Store {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.base(ir))?;
        let start = m.indices(&self.indices(ir))?;
        m.store_lanes(self.value(ir), &memref, &start)
    }
}

/// Where the lanes of a masked access are.
struct Masked {
    memref: std::rc::Rc<MemRef>,
    start: xopt_ir::Indices,
    mask: Datum,
    ty: Type,
}

impl Masked {
    fn new(
        m: &Machine,
        ir: &Ir,
        base: Value,
        start: &[Value],
        mask: Value,
    ) -> Result<Masked, Stop> {
        let memref = m.memref(base)?;
        Ok(Masked {
            ty: ir.ty(mask).with_element(ir.ty(base).element().element()),
            memref,
            start: m.indices(start)?,
            mask: m.get(mask).clone(),
        })
    }

    /// `None` if the lane is masked off.
    fn position(&self, lane: usize) -> Result<Option<i64>, Stop> {
        if self.mask.int(lane)?.is_zero() {
            return Ok(None);
        }
        self.memref.lane_position(&self.start, self.ty, lane).map(Some)
    }

    fn load(&self, m: &mut Machine, pass_thru: Value, result: Value) -> Result<(), Stop> {
        m.set_elements(result, |m, lane| match self.position(lane)? {
            Some(position) => m.memory().load(&self.memref, position)?.element(0),
            None => m.get(pass_thru).element(lane),
        })
    }

    fn store(&self, m: &mut Machine, value: Value) -> Result<(), Stop> {
        for lane in 0..m.charge_lanes(self.ty)? {
            if let Some(position) = self.position(lane)? {
                let element = m.get(value).element(lane)?;
                m.memory_mut().store(&self.memref, position, &element)?;
            }
        }
        Ok(())
    }
}

#[interface]
impl Execute for MaskedLoad {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lanes = Masked::new(m, ir, self.base(ir), &self.indices(ir), self.mask(ir))?;
        lanes.load(m, self.pass_thru(ir), self.result(ir))
    }
}

#[interface]
impl Execute for MaskedStore {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let lanes = Masked::new(m, ir, self.base(ir), &self.indices(ir), self.mask(ir))?;
        lanes.store(m, self.value(ir))
    }
}
