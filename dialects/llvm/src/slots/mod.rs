//! `llvm.alloca` as `--mem2reg` and `--sroa` see it.

mod promote;
mod split;
mod uses;

use xopt_ir::prelude::*;
use xopt_pass::{SlotAccess, SlotUse, StackSlot};

use crate::{Alloca, DataLayout, Load, Store, Undef, is_compatible, is_loadable};

#[interface]
impl StackSlot for Alloca {
    // Elements past the first can only be reached by an offset, which no promoted slot has.
    fn value_type(&self, ir: &Ir) -> Option<Type> {
        Some(self.elem_type(ir))
            .filter(|&ty| !self.inalloca(ir) && is_loadable(ty) && is_compatible(ty))
    }

    fn initial_value(&self, ir: &mut Ir) -> Value {
        Undef::build(ir, self.elem_type(ir)).result(ir)
    }

    fn normalize_uses(&self, ir: &mut Ir) {
        if self.value_type(ir).is_some() {
            promote::normalize(*self, ir);
        }
    }

    fn split(&self, ir: &mut Ir) -> Option<Vec<Op>> {
        self.value_type(ir)?;
        split::split(*self, ir)
    }

    fn bytes(&self, ir: &Ir) -> Option<usize> {
        let size = DataLayout::at(ir, *self).size_of(self.elem_type(ir))?;
        size.checked_mul(ir.const_int(self.count(ir))?.to_u64()?)?.try_into().ok()
    }
}

fn holds(ir: &Ir, slot: Value, value: Value) -> bool {
    ir.defined_by::<Alloca>(slot).is_some_and(|it| it.elem_type(ir) == ir.ty(value))
}

#[interface]
impl SlotAccess for Load {
    fn access(&self, ir: &Ir, slot: Value) -> Option<SlotUse> {
        (self.is_plain(ir) && holds(ir, slot, self.result(ir))).then_some(SlotUse::Load)
    }
}

#[interface]
impl SlotAccess for Store {
    fn access(&self, ir: &Ir, slot: Value) -> Option<SlotUse> {
        let value = self.value(ir);
        (self.is_plain(ir) && value != slot && holds(ir, slot, value)).then_some(SlotUse::Store(0))
    }
}
