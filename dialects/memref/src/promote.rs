//! What `--mem2reg` needs to know about stack buffers of one element.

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
