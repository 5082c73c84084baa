//! Gathers and scatters, on memrefs and on tensors.

use std::rc::Rc;

use xopt_interp::{Datum, Execute, Machine, MemRef, Stop, Tensor};
use xopt_ir::Indices;
use xopt_ir::prelude::*;

use crate::{Gather, Scatter};

/// The elements of a memref or a tensor, while a program runs.
#[derive(Debug)]
pub enum Elements {
    /// Those of a memref.
    Buffer(Rc<MemRef>),
    /// Those of a tensor.
    Tensor(Rc<Tensor>),
}

impl Elements {
    /// Those of a value.
    pub fn of(ir: &Ir, m: &Machine, base: Value) -> Result<Elements, Stop> {
        if ir.ty(base).is_tensor() {
            m.tensor(base).map(Elements::Tensor)
        } else {
            m.memref(base).map(Elements::Buffer)
        }
    }

    /// The size of each dimension.
    pub fn sizes(&self) -> &[i64] {
        match self {
            Elements::Buffer(memref) => &memref.sizes,
            Elements::Tensor(tensor) => tensor.sizes(),
        }
    }

    /// One of them. It is undefined if a subscript is out of bounds.
    pub fn at(&self, m: &Machine, indices: &[i64]) -> Result<Datum, Stop> {
        match self {
            Elements::Buffer(memref) => m.memory().load(memref, memref.position(indices)?),
            Elements::Tensor(tensor) => tensor.at(indices),
        }
    }

    /// Writes some to a memref, or to a new version of a tensor, which becomes the result of `op`.
    pub fn update(
        ir: &Ir,
        m: &mut Machine,
        op: Op,
        base: Value,
        changes: Vec<(Indices, Datum)>,
    ) -> Result<(), Stop> {
        let result = ir.results(op).next();
        if result.is_some_and(|it| ir.ty(it) != ir.ty(base)) {
            return Err(Stop::unsupported("a result of another type than its base"));
        }
        if ir.ty(base).is_memref() {
            let memref = m.memref(base)?;
            for (indices, element) in changes {
                m.memory_mut().store(&memref, memref.position(&indices)?, &element)?;
            }
            return Ok(());
        }
        let mut tensor = m.take_tensor(op, base)?;
        for (indices, element) in changes {
            tensor.set_at(&indices, &element)?;
        }
        result.map_or(Ok(()), |result| m.set_tensor(result, tensor))
    }
}

/// The subscripts of a lane that lies some way along the row from `start`, unless it is masked off.
fn reach(
    start: &[i64],
    distances: &Datum,
    mask: &Datum,
    lane: usize,
) -> Result<Option<Indices>, Stop> {
    if mask.int(lane)?.is_zero() {
        return Ok(None);
    }
    let distance = distances.int(lane)?.to_i64().unwrap_or(i64::MAX);
    let mut indices = Indices::from_slice(start);
    if let Some(last) = indices.last_mut() {
        *last = last.saturating_add(distance);
    }
    Ok(Some(indices))
}

impl Gather {
    /// Runs it with other lanes in place of its own mask.
    #[doc(hidden)]
    pub fn execute_with_mask(self, ir: &Ir, m: &mut Machine, mask: Datum) -> Result<(), Stop> {
        let base = Elements::of(ir, m, self.base(ir))?;
        let start = m.indices(&self.offsets(ir))?;
        m.set_elements(self.result(ir), |m, lane| {
            match reach(&start, m.get(self.indices(ir)), &mask, lane)? {
                Some(indices) => base.at(m, &indices)?.element(0),
                None => m.get(self.pass_thru(ir)).element(lane),
            }
        })
    }
}

#[interface]
impl Execute for Gather {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        self.execute_with_mask(ir, m, m.get(self.mask(ir)).clone())
    }
}

#[interface]
impl Execute for Scatter {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let start = m.indices(&self.offsets(ir))?;
        let mut changes = Vec::new();
        for lane in 0..m.charge_lanes(ir.ty(self.value(ir)))? {
            if let Some(indices) =
                reach(&start, m.get(self.indices(ir)), m.get(self.mask(ir)), lane)?
            {
                changes.push((indices, m.get(self.value(ir)).element(lane)?));
            }
        }
        Elements::update(ir, m, (*self).into(), self.base(ir), changes)
    }
}
