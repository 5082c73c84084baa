//! Gathers and scatters. The transfers, which are in a crate above this one, have their models there.

use xopt_ir::prelude::*;
use xopt_vector::{Gather, Scatter};

use crate::buffers::Buffers;
use crate::interface::{Access, Bufferize, Source};

#[interface]
impl Bufferize for Gather {
    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        Ok(ir.clone_op(*self, &mut Mapping::new()).into_values(ir))
    }
}

#[interface]
impl Bufferize for Scatter {
    fn access(&self, _: &Ir, _: usize) -> Access {
        Access::UPDATE
    }

    fn source(&self, _: &Ir, _: usize) -> Source {
        Source::Same(0)
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        let base = self.base(ir);
        let result = self.result(ir).map(|result| ir.ty(result));
        let is_like_base =
            |ty: Type| ty.shape() == ir.ty(base).shape() && ty.element() == ir.ty(base).element();
        if !result.is_none_or(is_like_base) {
            return Err("gives another type than that of its base".into());
        }
        ir.rebuild(*self, &[]);
        Ok(result.map(|_| base).into_iter().collect())
    }
}
