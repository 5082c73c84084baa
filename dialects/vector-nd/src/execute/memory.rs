//! Transfers, and accesses that pack their lanes.

use xopt_interp::{Datum, Execute, Machine, Stop};
use xopt_ir::prelude::*;
use xopt_ir::{Indices, points};
use xopt_vector::support::Elements;

use crate::transfer::Transfer;
use crate::{CompressStore, ExpandLoad, Masking, TransferRead, TransferWrite};

/// What a transfer does with one element of its vector.
enum Reach {
    /// It is at these subscripts of the base.
    At(Indices),
    /// The transfer's own mask is off, or it is past the end.
    Nowhere,
    /// The `vector.mask` around the transfer is off.
    MaskedOut,
}

/// Where each element of the vector is, in a base of these sizes.
fn reaches(
    ir: &Ir,
    m: &mut Machine,
    transfer: &Transfer,
    sizes: &[i64],
    outer: Option<&Masking>,
) -> Result<Vec<Reach>, Stop> {
    if !transfer.has_same_elements(ir) {
        return Err(Stop::unsupported("a vector of other elements than its base"));
    }
    m.charge_lanes(transfer.vector)?;
    let shape = &transfer.vector.dims()[..transfer.axes.len()];
    let start = m.indices(&transfer.indices)?;
    let order = transfer.memory_order();
    let own = transfer.mask.map(|mask| m.get(mask));
    let reach = |point: Indices| {
        let lane = order.iter().fold(0, |lane, &dim| lane * shape[dim] + point[dim]) as usize;
        let is_off = |mask: Option<&Datum>| {
            mask.map_or(Ok(false), |it| it.int(lane).map(|bit| bit.is_zero()))
        };
        if is_off(outer.map(|it| &it.lanes))? {
            return Ok(Reach::MaskedOut);
        }
        if is_off(own)? {
            return Ok(Reach::Nowhere);
        }
        let mut indices = start.clone();
        for (dim, axis) in transfer.axes.iter().enumerate() {
            let Some(axis) = *axis else { continue };
            indices[axis] = start[axis].saturating_add(point[dim]);
            if !transfer.in_bounds[dim] && indices[axis] >= sizes[axis] {
                return Ok(Reach::Nowhere);
            }
        }
        Ok(Reach::At(indices))
    };
    points(shape).map(reach).collect()
}

pub(crate) fn read(
    ir: &Ir,
    m: &mut Machine,
    op: TransferRead,
    outer: Option<&Masking>,
) -> Result<(), Stop> {
    let base = Elements::of(ir, m, op.base(ir))?;
    let reaches = reaches(ir, m, &op.transfer(ir), base.sizes(), outer)?;
    let per_element = ir.ty(op.base(ir)).element().lane_count();
    let mut lanes = Vec::new();
    for reach in reaches {
        let (element, first) = match (reach, outer.and_then(|it| it.passthru.as_ref())) {
            (Reach::At(indices), _) => (base.at(m, &indices)?, 0),
            (Reach::MaskedOut, Some(passthru)) => (passthru.clone(), lanes.len()),
            _ => (m.get(op.padding(ir)).clone(), 0),
        };
        for lane in first..first + per_element {
            lanes.push(element.element(lane)?);
        }
    }
    m.set(op.result(ir), Datum::vector(lanes.into_iter().map(Ok))?)
}

pub(crate) fn write(
    ir: &Ir,
    m: &mut Machine,
    op: TransferWrite,
    outer: Option<&Masking>,
) -> Result<(), Stop> {
    let base = op.base(ir);
    let sizes = Indices::from_slice(Elements::of(ir, m, base)?.sizes());
    let reaches = reaches(ir, m, &op.transfer(ir), &sizes, outer)?;
    let value = m.get(op.value(ir));
    let mut changes = Vec::new();
    for (number, reach) in reaches.into_iter().enumerate() {
        if let Reach::At(indices) = reach {
            changes.push((indices, element_of(value, ir.ty(base).element(), number)?));
        }
    }
    Elements::update(ir, m, op.into(), base, changes)
}

/// One of the elements, of a scalar or a vector type, that a vector is made of.
fn element_of(vector: &Datum, element: Type, number: usize) -> Result<Datum, Stop> {
    if !element.is_vector() {
        return vector.element(number);
    }
    let count = element.lane_count();
    Datum::vector((0..count).map(|lane| vector.element(number * count + lane)))
}

#[interface]
impl Execute for TransferRead {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        read(ir, m, *self, None)
    }
}

#[interface]
impl Execute for TransferWrite {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        write(ir, m, *self, None)
    }
}

/// The position of each lane that a mask sets. They lie one after another along a row, and run on
/// into the next if the memref has no layout.
fn packed(
    ir: &Ir,
    m: &mut Machine,
    base: Value,
    start: &[Value],
    mask: Value,
) -> Result<Vec<Option<i64>>, Stop> {
    if ir.ty(mask).rank() != Some(1) {
        return Err(Stop::unsupported("a vector of several dimensions"));
    }
    let memref = m.memref(base)?;
    let mut next = m.indices(start)?;
    let mut has_begun = false;
    let mut positions = Vec::new();
    for lane in 0..m.charge_lanes(ir.ty(mask))? {
        if m.get(mask).int(lane)?.is_zero() {
            positions.push(None);
            continue;
        }
        for dim in (1..next.len()).rev() {
            if has_begun && next[dim] == memref.sizes[dim] && ir.ty(base).layout().is_none() {
                m.unspecified("packed lanes run past the end of a row");
                next[dim] = 0;
                next[dim - 1] += 1;
            }
        }
        has_begun = true;
        positions.push(Some(memref.position(&next)?));
        if let Some(last) = next.last_mut() {
            *last += 1;
        }
    }
    Ok(positions)
}

#[interface]
impl Execute for ExpandLoad {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.base(ir))?;
        let positions = packed(ir, m, self.base(ir), &self.indices(ir), self.mask(ir))?;
        m.set_elements(self.result(ir), |m, lane| match positions[lane] {
            Some(position) => m.memory().load(&memref, position)?.element(0),
            None => m.get(self.pass_thru(ir)).element(lane),
        })
    }
}

#[interface]
impl Execute for CompressStore {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.base(ir))?;
        let positions = packed(ir, m, self.base(ir), &self.indices(ir), self.mask(ir))?;
        for (lane, position) in positions.into_iter().enumerate() {
            if let Some(position) = position {
                let element = m.get(self.value(ir)).element(lane)?;
                m.memory_mut().store(&memref, position, &element)?;
            }
        }
        Ok(())
    }
}
