//! Transfers and packed accesses through views.

use xopt_ir::ValueMap;
use xopt_ir::prelude::*;
use xopt_memref::{Redirect, Viewed};

use crate::transfer::Transfer;
use crate::{CompressStore, ExpandLoad, TransferRead, TransferWrite};

fn plain_place(base: Value, indices: &[Value]) -> (Value, ValueMap) {
    (base, ValueMap::new(AffineMap::identity(indices.len()), indices))
}

#[interface(ops(TransferRead, TransferWrite))]
impl Redirect for _ {
    fn place(&self, ir: &Ir) -> (Value, ValueMap) {
        plain_place(self.base(ir), &self.indices(ir))
    }

    /// What is past the end of the view need not be past the end of its source.
    fn can_redirect(&self, ir: &Ir, to: &Viewed) -> bool {
        let transfer = self.transfer(ir);
        transfer.is_in_bounds()
            && transfer.axes.iter().flatten().all(|&axis| to.dims[axis].is_some())
    }

    fn redirect(&self, ir: &mut Ir, to: &Viewed, subscripts: &[Value]) {
        let old = self.transfer(ir);
        let axes = old.axes.iter().map(|&axis| to.dims[axis?]).collect();
        let map = Transfer { axes, indices: subscripts.into(), ..old }.map();
        self.set_base(ir, to.memref).set_indices(ir, subscripts).set_permutation_map(ir, map);
    }
}

#[interface(ops(ExpandLoad, CompressStore))]
impl Redirect for _ {
    fn place(&self, ir: &Ir) -> (Value, ValueMap) {
        plain_place(self.base(ir), &self.indices(ir))
    }

    fn can_redirect(&self, ir: &Ir, to: &Viewed) -> bool {
        let mask = ir.ty(self.mask(ir));
        mask.dims().len() == 1 && to.keeps_rows(ir, mask)
    }

    fn redirect(&self, ir: &mut Ir, to: &Viewed, subscripts: &[Value]) {
        self.set_base(ir, to.memref).set_indices(ir, subscripts);
    }
}
