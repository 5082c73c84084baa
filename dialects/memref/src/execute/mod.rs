//! What the ops that make, read and write buffers do when they run.

mod views;

use std::collections::BTreeSet;

use xopt_interp::{Datum, Execute, Lifetime, Machine, MemRef, Memory, Stop};
use xopt_ir::prelude::*;
use xopt_ir::{Strides, points};

use crate::{
    Alloc, Alloca, AllocaScope, AtomicRmw, CopyOp, Dealloc, GenericAtomicRmw, GetGlobal, Global,
    Load, Prefetch, Realloc, Store,
};

/// The layout of a new buffer, given its symbols. One that is not strided is taken as row-major:
/// no view can be made of it, so nothing shows the difference.
fn layout(ty: Type, sizes: &[i64], symbols: &[i64]) -> Strides {
    let Some(mut layout) = ty.strides() else { return Strides::row_major(sizes) };
    if let Some(AttrKind::AffineMap(map)) = ty.layout().map(Attr::kind) {
        let step_along = |dim: usize| {
            let point: Vec<i64> = (0..sizes.len()).map(|it| i64::from(it == dim)).collect();
            map.results().first()?.evaluate(&point, symbols)
        };
        let evaluated = step_along(sizes.len()).and_then(|offset| {
            let strides = (0..sizes.len()).map(|dim| step_along(dim)?.checked_sub(offset));
            Some(Strides { offset, strides: strides.collect::<Option<_>>()? })
        });
        return evaluated.unwrap_or(layout);
    }
    let open = std::iter::once(&mut layout.offset).chain(&mut layout.strides);
    open.filter(|it| **it == DYNAMIC).zip(symbols).for_each(|(it, symbol)| *it = *symbol);
    layout
}

#[interface(ops(Alloc, Alloca))]
impl Execute for _ {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let result = self.memref(ir);
        let ty = ir.ty(self.memref(ir));
        let sizes = m.mixed_indices(ir.ty(result).dims(), &self.dynamic_sizes(ir))?;
        let layout = layout(ty, &sizes, &m.indices(&self.symbol_operands(ir))?);
        let lifetime = if ir.is::<Alloca>(*self) { Lifetime::Stack } else { Lifetime::Heap };
        let memref = m.memory_mut().allocate(ty.element(), &sizes, &layout, lifetime)?;
        m.set(result, memref)
    }
}

#[interface]
impl Execute for Dealloc {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.memref(ir))?;
        m.memory_mut().free(&memref)
    }
}

/// Copies the elements that lie within `sizes`.
fn copy(m: &mut Machine, from: &MemRef, to: &MemRef, sizes: &[i64]) -> Result<(), Stop> {
    points(sizes).try_for_each(|point| {
        m.charge(1)?;
        let element = m.memory().load(from, from.position(&point)?)?;
        m.memory_mut().store(to, to.position(&point)?, &element)
    })
}

#[interface]
impl Execute for Realloc {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let old = m.memref(self.source(ir))?;
        let result = self.result(ir);
        let sizes =
            m.mixed_indices(ir.ty(result).dims(), self.dynamic_result_size(ir).as_slice())?;
        let layout = Strides::row_major(&sizes);
        let new = m.memory_mut().allocate(old.element, &sizes, &layout, Lifetime::Heap)?;
        copy(m, &old, &new, &[sizes[0].min(old.sizes[0])])?;
        m.memory_mut().free(&old)?;
        m.set(result, new)
    }
}

/// Whether two views of one buffer share an element. MLIR lowers a copy to `memcpy`, which forbids that.
fn overlap(m: &mut Machine, first: &MemRef, second: &MemRef) -> Result<bool, Stop> {
    m.charge(first.element_count())?;
    let size = first.element.element_bytes().unwrap_or(1) as i64;
    let start = |view: &MemRef, point: &[i64]| {
        view.base.wrapping_add(view.unchecked_position(point).wrapping_mul(size))
    };
    let starts = BTreeSet::from_iter(points(&first.sizes).map(|point| start(first, &point)));
    Ok(points(&second.sizes).any(|point| starts.contains(&start(second, &point))))
}

#[interface]
impl Execute for CopyOp {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let (from, to) = (m.memref(self.source(ir))?, m.memref(self.target(ir))?);
        if from.sizes != to.sizes {
            let why = format!("the sizes {:?} and {:?} differ", from.sizes, to.sizes);
            return Err(Stop::undefined(why));
        }
        if from.shares_buffer(&to) && overlap(m, &from, &to)? {
            m.assumed_away("the source and the target of a copy overlap");
        }
        copy(m, &from, &to, &from.sizes)
    }
}

#[interface]
impl Execute for AllocaScope {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let results = m.stack_scope(|m| m.run(self.body(ir), []))?;
        m.set_results(*self, results)
    }
}

#[interface]
impl Execute for Load {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.memref(ir))?;
        let element = m.memory().load(&memref, memref.position(&m.indices(&self.indices(ir))?)?)?;
        m.set(self.result(ir), element)
    }

    fn subscripts(&self, ir: &Ir) -> Option<(Value, Values)> {
        Some((self.memref(ir), self.indices(ir)))
    }
}

#[interface]
impl Execute for Store {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let memref = m.memref(self.memref(ir))?;
        let element = m.get(self.value(ir)).clone();
        let position = memref.position(&m.indices(&self.indices(ir))?)?;
        m.memory_mut().store(&memref, position, &element)
    }

    fn subscripts(&self, ir: &Ir) -> Option<(Value, Values)> {
        Some((self.memref(ir), self.indices(ir)))
    }
}

#[interface]
impl Execute for Prefetch {
    fn execute(&self, _: &Ir, _: &mut Machine) -> Result<(), Stop> {
        Ok(())
    }
}

/// Replaces an element by what `update` makes of it, and returns the old one.
fn exchange(
    m: &mut Machine,
    memref: Value,
    indices: &[Value],
    update: impl FnOnce(&mut Machine, &Datum) -> Result<Datum, Stop>,
) -> Result<Datum, Stop> {
    let memref = m.memref(memref)?;
    let position = memref.position(&m.indices(indices)?)?;
    let old = m.memory().load(&memref, position)?;
    let new = update(m, &old)?;
    m.memory_mut().store(&memref, position, &new).map(|()| old)
}

#[interface]
impl Execute for AtomicRmw {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let old = exchange(m, self.memref(ir), &self.indices(ir), |m, old| {
            let new = m.get(self.value(ir)).clone();
            let Some(operator) = self.kind(ir).operator() else { return Ok(new) };
            m.compute(operator, &[old.clone(), new], ir.ty(self.result(ir)))
        })?;
        m.set(self.result(ir), old)
    }
}

#[interface]
impl Execute for GenericAtomicRmw {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let body = ir.entry_block(self.atomic_body(ir));
        let body = body.ok_or_else(|| Stop::undefined("it has no body"))?;
        let old = exchange(m, self.memref(ir), &self.indices(ir), |m, old| {
            Ok(m.run(body, [old.clone()])?.remove(0))
        })?;
        m.set(self.result(ir), old)
    }
}

#[interface]
impl xopt_interp::Global for Global {
    fn create(&self, ir: &Ir, memory: &mut Memory) -> Result<MemRef, Stop> {
        let (ty, initial) = (self.memref_type(ir), self.initial_value(ir));
        let initial = initial.ok_or_else(|| Stop::unsupported("the global is only declared"))?;
        let sizes = ty.dims();
        let memref =
            memory.allocate(ty.element(), sizes, &layout(ty, sizes, &[]), Lifetime::Global)?;
        if initial != Attr::UNIT {
            let elements = Datum::of_constant(ir, initial);
            let elements = elements
                .as_tensor()
                .ok_or_else(|| Stop::unsupported("the global is not dense numbers"))?;
            elements.write_to(memory, &memref)?;
        }
        if self.constant(ir) {
            memory.freeze(&memref);
        }
        Ok(memref)
    }

    fn is_constant(&self, ir: &Ir) -> bool {
        self.constant(ir)
    }
}

#[interface]
impl Execute for GetGlobal {
    fn execute(&self, ir: &Ir, m: &mut Machine) -> Result<(), Stop> {
        let global = self.global(ir).ok_or_else(|| Stop::unsupported("the global is unknown"))?;
        let memref = m.memory_mut().global(ir, global.into())?;
        m.set(self.result(ir), memref)
    }
}
