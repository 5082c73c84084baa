//! What `--mem2reg` and `--sroa` need to know about stack buffers.

use rustc_hash::FxHashMap;
use xopt_ir::Indices;
use xopt_ir::prelude::*;
use xopt_pass::{SlotAccess, SlotUse, StackSlot};

use crate::{Alloc, Alloca, Dealloc, Load, Store};

#[interface]
impl StackSlot for Alloca {
    fn value_type(&self, ir: &Ir) -> Option<Type> {
        let ty = ir.ty(self.memref(ir));
        (ty.element_count() == Some(1)).then(|| ty.element())
    }

    fn initial_value(&self, ir: &mut Ir) -> Value {
        xopt_ub::Poison::build(ir, ir.ty(self.memref(ir)).element()).result(ir)
    }

    fn split(&self, ir: &mut Ir) -> Option<Vec<Op>> {
        let buffer = self.memref(ir);
        let ty = ir.ty(buffer);
        // With a layout, two subscripts may mean one element.
        if ty.layout().is_some() || ty.element_count()? <= 1 {
            return None;
        }
        let accesses =
            ir.users(buffer).map(|user| Some((user, constant_subscripts(ir, user, buffer)?)));
        let accesses: Vec<(Op, Indices)> = accesses.collect::<Option<_>>()?;
        let part_type = Type::new(TypeKind::MemRef {
            shape: Some(&[]),
            element: ty.element(),
            layout: None,
            space: ty.memory_space(),
        });
        let mut parts = Vec::new();
        let mut by_subscripts = FxHashMap::default();
        ir.focus(*self);
        for (access, subscripts) in accesses {
            let part = *by_subscripts.entry(subscripts).or_insert_with(|| {
                let part = Alloca::build(ir, &[], &[], part_type);
                parts.push(part.into());
                part.memref(ir)
            });
            let stored = ir.cast::<Store>(access).map(|it| it.value(ir));
            ir.set_operands(access, &Values::from_iter(stored.into_iter().chain([part])));
            ir.remove_attr(access, "alignment");
        }
        ir.erase_op(*self);
        Some(parts)
    }

    fn bytes(&self, ir: &Ir) -> Option<usize> {
        /// What an element that is no number or vector is counted as.
        const OTHER_BYTES: usize = 64;
        let ty = ir.ty(self.memref(ir));
        ty.element_count()?.checked_mul(ty.element().element_bytes().unwrap_or(OTHER_BYTES))
    }

    fn move_to_heap(&self, ir: &mut Ir, end: Point) -> bool {
        ir.focus(*self);
        let ty = ir.ty(self.memref(ir));
        let new = Alloc::build(ir, &self.dynamic_sizes(ir), &self.symbol_operands(ir), ty);
        new.set_alignment(ir, self.alignment(ir));
        ir.at(end, |ir| Dealloc::build(ir, new));
        ir.replace_op(*self, new);
        true
    }
}

/// The element of a buffer that an op loads or stores, if that is a constant one in bounds.
fn constant_subscripts(ir: &Ir, access: Op, buffer: Value) -> Option<Indices> {
    let subscripts = match ir.cast::<Store>(access) {
        Some(store) if store.value(ir) != buffer => store.indices(ir),
        Some(_) => return None,
        None => ir.cast::<Load>(access)?.indices(ir),
    };
    let in_bounds = |(value, &size)| ir.const_i64(value).filter(|it| (0..size).contains(it));
    subscripts.into_iter().zip(ir.ty(buffer).dims()).map(in_bounds).collect()
}

// A buffer of one element has no other index to be accessed at.
#[interface]
impl SlotAccess for Load {
    fn access(&self, ir: &Ir, slot: Value) -> Option<SlotUse> {
        (self.memref(ir) == slot).then_some(SlotUse::Load)
    }
}

#[interface]
impl SlotAccess for Store {
    fn access(&self, ir: &Ir, slot: Value) -> Option<SlotUse> {
        (self.memref(ir) == slot && self.value(ir) != slot).then_some(SlotUse::Store(0))
    }
}
