//! Loads and stores through views.

use xopt_ir::ValueMap;
use xopt_ir::prelude::*;
use xopt_memref::{Redirect, Viewed};

use crate::{Load, MaskedLoad, MaskedStore, Store};

#[interface(ops(Load, Store, MaskedLoad, MaskedStore))]
impl Redirect for _ {
    fn place(&self, ir: &Ir) -> (Value, ValueMap) {
        let indices = self.indices(ir);
        (self.base(ir), ValueMap::new(AffineMap::identity(indices.len()), &indices))
    }

    fn can_redirect(&self, ir: &Ir, to: &Viewed) -> bool {
        let mut values = ir.results(*self).chain(ir.operands(*self));
        values.find(|&it| ir.ty(it).is_vector()).is_some_and(|it| to.keeps_rows(ir, ir.ty(it)))
    }

    fn redirect(&self, ir: &mut Ir, to: &Viewed, subscripts: &[Value]) {
        self.set_base(ir, to.memref).set_indices(ir, subscripts);
    }
}
