//! Affine accesses through views.

use xopt_ir::prelude::*;
use xopt_memref::{Redirect, Viewed};

use crate::{Load, Store, ValueMap, VectorLoad, VectorStore};

#[interface(ops(Load, Store, VectorLoad, VectorStore))]
impl Redirect for _ {
    fn place(&self, ir: &Ir) -> (Value, ValueMap) {
        (self.memref(ir), self.value_map(ir))
    }

    fn is_scalar(&self) -> bool {
        [Load::name(), Store::name()].contains(&Self::name())
    }

    fn can_redirect(&self, ir: &Ir, to: &Viewed) -> bool {
        let moved = ir.results(*self).next().unwrap_or(ir.operand(*self, 0));
        self.is_scalar() || to.keeps_rows(ir, ir.ty(moved))
    }

    fn redirect(&self, ir: &mut Ir, to: &Viewed, subscripts: &[Value]) {
        let mut place = ValueMap::new(AffineMap::identity(subscripts.len()), subscripts);
        while let Some(simpler) = crate::simplified(&place, ir, *self) {
            place = simpler;
        }
        self.set_memref(ir, to.memref).set_map(ir, place.map).set_indices(ir, &place.operands);
    }
}
