//! How the ops of other dialects, and of this one, work on buffers.

mod own;
mod tensor;
mod vector;

use xopt_ir::prelude::*;

use crate::buffers::Buffers;
use crate::interface::{Access, Bufferize, Source};

#[interface]
impl Bufferize for xopt_arith::Constant {
    fn source(&self, _: &Ir, _: usize) -> Source {
        Source::Outside { is_writable: false }
    }

    fn bufferize(&self, ir: &mut Ir, cx: &mut Buffers) -> Result<Values, String> {
        Ok(smallvec![cx.constant(ir, (*self).into(), self.value(ir))?])
    }
}

#[interface]
impl Bufferize for xopt_arith::Select {
    fn access(&self, _: &Ir, _: usize) -> Access {
        Access::NONE
    }

    fn source(&self, _: &Ir, _: usize) -> Source {
        Source::AnyOf(vec![1, 2])
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        let [condition, yes, no] = [0, 1, 2].map(|index| ir.operand(*self, index));
        if ir.ty(condition) != Type::I1 {
            return Err("chooses lane by lane; run convert-elementwise-to-linalg first".into());
        }
        let ty = crate::buffers::common_type(ir, &[yes, no])?;
        let [yes, no] = [yes, no].map(|it| crate::buffers::cast_to(ir, it, ty));
        Ok(xopt_arith::Select::build(ir, condition, yes, no).into_values(ir))
    }
}
