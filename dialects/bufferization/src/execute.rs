//! What the ops do when they run.

use std::rc::Rc;

use xopt_interp::{Datum, Execute, Machine, MemRef, Stop, Tensor};
use xopt_ir::points;
use xopt_ir::prelude::*;

use crate::{
    AllocTensor, CloneOp, Dealloc, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor,
};

fn read(m: &mut Machine, memref: &MemRef) -> Result<Tensor, Stop> {
    let mut tensor = m.new_tensor(memref.element, &memref.sizes)?;
    for (position, point) in points(&memref.sizes).enumerate() {
        tensor.set(position, &m.memory().load(memref, memref.position(&point)?)?)?;
    }
    Ok(tensor)
}

fn check_sizes(source: &[i64], dest: &[i64]) -> Result<(), Stop> {
    if source == dest {
        Ok(())
    } else {
        Err(Stop::undefined(format_args!("the sizes {source:?} and {dest:?} differ")))
    }
}

/// Gives `result` a new buffer with the elements of a tensor.
fn set_buffer(ir: &Ir, m: &mut Machine, result: Value, tensor: Rc<Tensor>) -> Result<(), Stop> {
    m.charge(tensor.len() as u64)?;
    let memref = Datum::Tensor(tensor).held_as(ir.ty(result), m.memory_mut())?;
    m.set(result, memref)
}

#[interface]
impl Execute for AllocTensor {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let ty = ir.ty(self.result(ir));
        let tensor = match self.copy(ir) {
            Some(copy) => m.tensor(copy)?,
            None => Tensor::splat(
                ty.element(),
                &m.mixed_indices(ty.dims(), &self.dynamic_sizes(ir))?,
                Datum::POISON,
            )?,
        };
        m.set_tensor(self.result(ir), tensor)
    }
}

#[interface]
impl Execute for DeallocTensor {
    fn execute(&self, _: &Ir, _: &mut Machine) -> Result<(), Stop> {
        Ok(())
    }
}

#[interface]
impl Execute for MaterializeInDestination {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let source = m.tensor(self.source(ir))?;
        let Some(result) = self.result(ir) else {
            let dest = m.memref(self.dest(ir))?;
            m.charge(source.len() as u64)?;
            return source.write_to(m.memory_mut(), &dest);
        };
        check_sizes(source.sizes(), m.tensor(self.dest(ir))?.sizes())?;
        m.set_tensor(result, source)
    }
}

#[interface]
impl Execute for ToTensor {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        if self.writable(ir) {
            m.unspecified("a tensor may be computed in a buffer that others can see");
        }
        let memref = m.memref(self.buffer(ir))?;
        let tensor = read(m, &memref)?;
        m.set_tensor(self.result(ir), tensor)
    }
}

#[interface]
impl Execute for ToBuffer {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let tensor = m.tensor(self.tensor(ir))?;
        let is_written = |user| {
            !ir.all_effects(user, |_, it| {
                it.kind == xopt_ir::EffectKind::Read || it.on != Some(self.buffer(ir))
            })
        };
        if !self.read_only(ir) && ir.users(self.buffer(ir)).any(is_written) {
            m.unspecified("the buffer of a tensor is written, and may be shared");
        }
        set_buffer(ir, m, self.buffer(ir), tensor)
    }
}

#[interface]
impl Execute for CloneOp {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.input(ir))?;
        let tensor = read(m, &memref)?;
        set_buffer(ir, m, self.output(ir), tensor.into())
    }
}

#[interface]
impl Execute for Dealloc {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let mut owned: Vec<Rc<MemRef>> = Vec::new();
        for (memref, condition) in self.memrefs(ir).into_iter().zip(self.conditions(ir)) {
            if !m.int(condition)?.is_zero() {
                owned.push(m.memref(memref)?);
            }
        }
        let mut spared =
            self.retained(ir).iter().map(|&it| m.memref(it)).collect::<Result<Vec<_>, _>>()?;
        let is_owned =
            Vec::from_iter(spared.iter().map(|kept| owned.iter().any(|it| it.shares_buffer(kept))));
        for memref in owned {
            if !spared.iter().any(|it| it.shares_buffer(&memref)) {
                m.memory_mut().free(&memref)?;
                spared.push(memref);
            }
        }
        m.set_results(*self, is_owned.into_iter().map(|it| Int::from(it).into()))
    }
}
