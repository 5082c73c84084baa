//! Building the buffers and the copies, in the order that mlir-opt gives them.

use rustc_hash::FxHashMap;
use xopt_affine::{DmaStart, DmaWait, Load, Store, ValueMap};
use xopt_memref::{Alloc, Dealloc, Dim};
use xopt_presburger::Linear;

use super::plan::Plan;
use super::window::Window;
use crate::address;
use crate::transform::edit::{canonical, simplify_maps};
use crate::transform::prelude::*;
use crate::transform::unroll::promote_single_iteration;

pub(super) struct Emitter {
    function: Op,
    fast_space: Option<Attr>,
    tag_space: Option<Attr>,
    uses_dma: bool,
    /// Those at the start of the function.
    constants: FxHashMap<i64, Value>,
}

/// One copy between a memref and its buffer.
struct Transfer<'a> {
    plan: &'a Plan,
    buffer: Value,
    part: &'a [Window],
    is_incoming: bool,
}

impl Emitter {
    pub(super) fn new(
        function: Op,
        fast_space: Option<Attr>,
        tag_space: Option<Attr>,
        uses_dma: bool,
    ) -> Emitter {
        Emitter { function, fast_space, tag_space, uses_dma, constants: FxHashMap::default() }
    }

    /// What is built after a range goes ahead of what was built there before, so lifetimes nest.
    pub(super) fn emit_all(&mut self, ir: &mut Ir, plans: &[Plan]) {
        let mut buffers = vec![None; plans.len()];
        for (plan, slot) in plans.iter().zip(&mut buffers) {
            if plan.is_copied_in {
                let buffer = self.make_buffer(ir, plan);
                self.copy(ir, &Transfer { plan, buffer, part: &plan.held, is_incoming: true });
                *slot = Some(buffer);
            }
        }
        for (plan, slot) in plans.iter().zip(buffers) {
            if let Some(part) = &plan.copied_out {
                let buffer = slot.unwrap_or_else(|| self.make_buffer(ir, plan));
                self.copy(ir, &Transfer { plan, buffer, part, is_incoming: false });
            }
        }
    }

    /// Allocates the buffer of a plan, and sends its accesses there.
    fn make_buffer(&self, ir: &mut Ir, plan: &Plan) -> Value {
        let element = ir.ty(plan.memref).element();
        let buffer = allocate(ir, plan, &plan.shape(), element, self.fast_space);
        for &access in &plan.accesses {
            let mut inputs = MapInputs::new(access);
            let offsets = offsets(ir, &mut inputs, plan);
            let (_, given) = address(ir, access).expect("it is a load or a store");
            let subscripts = inputs.import(ir, &canonical(ir, access, &given).unwrap_or(given));
            let ValueMap { map, operands } = inputs.map_all(&differences(&subscripts, &offsets));
            if let Some(load) = ir.cast::<Load>(access) {
                load.set_memref(ir, buffer).set_map(ir, map).set_indices(ir, &operands);
            } else {
                let store = Store::from_op_unchecked(access);
                store.set_memref(ir, buffer).set_map(ir, map).set_indices(ir, &operands);
            }
        }
        buffer
    }

    fn copy(&mut self, ir: &mut Ir, transfer: &Transfer) {
        let plan = transfer.plan;
        let counts = if self.uses_dma { transfer.dma_counts(ir.ty(plan.memref)) } else { None };
        let dma = counts.map(|it| (it, allocate(ir, plan, &[1], Type::I32, self.tag_space)));
        let point =
            if transfer.is_incoming { Point::Before(plan.first) } else { Point::after(plan.last) };
        ir.focus(plan.first);
        ir.at(point, |ir| match dma {
            Some((counts, tag)) => self.copy_by_dma(ir, transfer, &counts, tag),
            None => transfer.copy_by_loops(ir),
        });
    }

    fn copy_by_dma(&mut self, ir: &mut Ir, transfer: &Transfer, counts: &[i64], tag: Value) {
        let plan = transfer.plan;
        let zero = self.constant(ir, 0);
        let mut inputs = MapInputs::new(plan.first);
        let mut starts = Vec::new();
        for offset in offsets(ir, &mut inputs, plan) {
            starts.push(match offset.as_constant() {
                Some(constant) => self.constant(ir, constant),
                None => inputs.evaluate(ir, offset),
            });
        }
        let counts = Vec::from_iter(counts.iter().map(|&it| self.constant(ir, it)));
        let zeros = vec![zero; starts.len()];
        let slow = (plan.memref, &starts[..]);
        let fast = (transfer.buffer, &zeros[..]);
        let [source, target] = if transfer.is_incoming { [slow, fast] } else { [fast, slow] };
        DmaStart::between(ir, source, target, (tag, &[zero]), &counts);
        DmaWait::on(ir, (tag, &[zero]), counts[0]);
    }

    fn constant(&mut self, ir: &mut Ir, number: i64) -> Value {
        let entry = ir.entry_block(ir.region(self.function, 0)).expect("it has accesses");
        let build = || ir.at(Point::Start(entry), |ir| xopt_arith::index(ir, number));
        *self.constants.entry(number).or_insert_with(build)
    }
}

impl Transfer<'_> {
    /// The number of elements, and then the stride and the length of the runs if there are gaps. `None`
    /// unless it fills the whole buffer from runs that are evenly spaced.
    fn dma_counts(&self, memref: Type) -> Option<Vec<i64>> {
        let fills = |(part, held): (&Window, &Window)| {
            part.is_full() && part.offset == held.offset && part.size == held.size
        };
        let shape = memref.static_shape()?;
        if !self.part.iter().zip(&self.plan.held).all(fills) {
            return None;
        }
        // A stride and a count for each level, innermost first.
        let mut levels = vec![(1i64, 1i64)];
        let mut stride = 1i64;
        for (window, &size) in self.part.iter().zip(shape).rev() {
            let last = levels.last_mut()?;
            if last.0.checked_mul(last.1)? == stride {
                last.1 = last.1.checked_mul(window.size)?;
            } else if window.size > 1 {
                levels.push((stride, window.size));
            }
            stride = stride.checked_mul(size)?;
        }
        match levels[..] {
            [(_, length)] => Some(vec![length]),
            [(_, length), (stride, runs)] => Some(vec![length * runs, stride, length]),
            _ => None,
        }
    }

    fn copy_by_loops(&self, ir: &mut Ir) {
        let mut loops = Vec::new();
        self.copy_from_dim(ir, &mut Vec::new(), &mut loops);
        for of in loops {
            let users = Vec::from_iter(ir.users(of.induction_var(ir)));
            promote_single_iteration(ir, of);
            for user in users {
                if ir.contains(user) {
                    simplify_maps(ir, user);
                }
            }
        }
    }

    /// Builds the loops inside those of `ivs`, and lists them from the innermost out.
    fn copy_from_dim(&self, ir: &mut Ir, ivs: &mut Vec<Value>, loops: &mut Vec<For>) {
        let plan = self.plan;
        let dim = ivs.len();
        let Some(window) = self.part.get(dim) else { return self.copy_element(ir, ivs) };
        let mut inputs = MapInputs::new(plan.first);
        let mut import = |bounds: &[Linear]| {
            Vec::from_iter(bounds.iter().map(|it| inputs.linear(ir, &plan.params, it)))
        };
        let lower = import(&window.lower);
        let mut upper = import(&window.upper);
        if ir.ty(plan.memref).dims()[dim] == DYNAMIC {
            let index = xopt_arith::index(ir, dim as i64);
            upper.push(inputs.symbol(Dim::build(ir, plan.memref, index).result(ir)));
        }
        let of = For::build(ir, inputs.map(&lower), inputs.map(&upper), 1, &[], |ir, iv, _| {
            ivs.push(iv);
            self.copy_from_dim(ir, ivs, loops);
            Values::new()
        });
        loops.push(of);
    }

    fn copy_element(&self, ir: &mut Ir, ivs: &[Value]) {
        let mut inputs = MapInputs::new(self.plan.first);
        let subscripts = Vec::from_iter(ivs.iter().map(|&iv| inputs.dim(iv)));
        let offsets = offsets(ir, &mut inputs, self.plan);
        let slow = (self.plan.memref, inputs.map_all(&subscripts));
        let fast = (self.buffer, inputs.map_all(&differences(&subscripts, &offsets)));
        let [(source, from), (target, to)] =
            if self.is_incoming { [slow, fast] } else { [fast, slow] };
        let value = Load::build(ir, source, from.map, &from.operands).result(ir);
        Store::build(ir, value, target, to.map, &to.operands);
    }
}

/// A buffer that lives from before the range of a plan to after it.
fn allocate(ir: &mut Ir, plan: &Plan, shape: &[i64], element: Type, space: Option<Attr>) -> Value {
    let ty = Type::new(TypeKind::MemRef { shape: Some(shape), element, layout: None, space });
    ir.focus(plan.first);
    let buffer = Alloc::build(ir, &[], &[], ty).memref(ir);
    ir.at(Point::after(plan.last), |ir| Dealloc::build(ir, buffer));
    buffer
}

/// Where in the memref the buffer of a plan starts.
fn offsets(ir: &Ir, inputs: &mut MapInputs, plan: &Plan) -> Vec<AffineExpr> {
    plan.held.iter().map(|it| inputs.linear(ir, &plan.params, &it.offset)).collect()
}

fn differences(subscripts: &[AffineExpr], offsets: &[AffineExpr]) -> Vec<AffineExpr> {
    subscripts.iter().zip(offsets).map(|(&subscript, &offset)| subscript - offset).collect()
}
