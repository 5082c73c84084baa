//! The ops that may stand in a `vector.mask`.

use xopt_interp::{Datum, Machine, Stop};
use xopt_ir::prelude::*;
use xopt_vector::{Gather, Reduction};

use crate::combination::Combination;
use crate::shapes::vector_of;
use crate::{
    Contract, Maskable, Masking, MultiReduction, OuterProduct, TransferRead, TransferWrite, execute,
};

#[interface(ops(Contract, MultiReduction, OuterProduct, Reduction))]
impl Maskable for _ {
    fn mask_type(&self, ir: &Ir) -> Type {
        vector_of(&Combination::of(ir, *self).space, Type::I1)
    }

    fn execute_masked(&self, ir: &Ir, m: &mut Machine, mask: &Masking) -> Result<(), Stop> {
        execute::combine(ir, m, (*self).into(), Some(&mask.lanes))
    }
}

#[interface]
impl Maskable for TransferRead {
    fn mask_type(&self, ir: &Ir) -> Type {
        self.transfer(ir).mask_type()
    }

    fn takes_passthru(&self) -> bool {
        true
    }

    fn execute_masked(&self, ir: &Ir, m: &mut Machine, mask: &Masking) -> Result<(), Stop> {
        execute::read(ir, m, *self, Some(mask))
    }
}

#[interface]
impl Maskable for TransferWrite {
    fn mask_type(&self, ir: &Ir) -> Type {
        self.transfer(ir).mask_type()
    }

    fn execute_masked(&self, ir: &Ir, m: &mut Machine, mask: &Masking) -> Result<(), Stop> {
        execute::write(ir, m, *self, Some(mask))
    }
}

#[interface]
impl Maskable for Gather {
    fn mask_type(&self, ir: &Ir) -> Type {
        ir.ty(self.indices(ir)).with_element(Type::I1)
    }

    fn execute_masked(&self, ir: &Ir, m: &mut Machine, mask: &Masking) -> Result<(), Stop> {
        let lanes = 0..m.charge_lanes(self.mask_type(ir))?;
        let own = m.get(self.mask(ir));
        let both = lanes.map(|lane| Ok(own.int(lane)?.and(&mask.lanes.int(lane)?).into()));
        let both = Datum::Lanes(both.collect::<Result<_, Stop>>()?);
        self.execute_with_mask(ir, m, both)
    }
}
