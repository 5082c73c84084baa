//! The ops of this dialect.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref::CopyOp;

use crate::buffers::{Buffers, memref_type};
use crate::interface::{Access, Bufferize, Source};
use crate::{AllocTensor, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor};

#[interface]
impl Bufferize for AllocTensor {
    fn source(&self, ir: &Ir, _: usize) -> Source {
        if self.copy(ir).is_some() { Source::Fresh } else { Source::Undefined }
    }

    fn bufferize(&self, ir: &mut Ir, cx: &mut Buffers) -> Result<Values, String> {
        let ty = ir.ty(self.result(ir));
        let shape = ty.shape().ok_or("has no rank")?;
        let copy = self.copy(ir);
        let sizes = match copy {
            Some(copy) => xopt_memref::sizes(ir, copy),
            None => Mixed::join(shape, &self.dynamic_sizes(ir)),
        };
        let space = self.memory_space(ir).or(cx.space_for(copy.map_or(ty, |it| ir.ty(it))));
        let buffer = cx.allocate_as(ir, memref_type(ty, None, space), &sizes);
        if let Some(copy) = copy {
            CopyOp::build(ir, copy, buffer);
        }
        Ok(smallvec![buffer])
    }
}

#[interface]
impl Bufferize for DeallocTensor {
    fn access(&self, _: &Ir, _: usize) -> Access {
        Access { escapes: true, ..Access::OVERWRITE }
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        xopt_memref::Dealloc::build(ir, self.tensor(ir));
        Ok(Values::new())
    }
}

#[interface]
impl Bufferize for MaterializeInDestination {
    fn access(&self, _: &Ir, operand: usize) -> Access {
        if operand == 0 { Access::READ } else { Access::OVERWRITE }
    }

    fn is_elementwise(&self, _: &Ir, _: usize, _: usize) -> bool {
        true
    }

    fn bufferize(&self, ir: &mut Ir, _: &mut Buffers) -> Result<Values, String> {
        let (source, dest) = (ir.operand(*self, 0), self.dest(ir));
        if source != dest {
            CopyOp::build(ir, source, dest);
        }
        Ok(self.result(ir).map(|_| dest).into_iter().collect())
    }
}

#[interface]
impl Bufferize for ToTensor {
    fn source(&self, ir: &Ir, _: usize) -> Source {
        if self.restrict(ir) {
            Source::Outside { is_writable: self.writable(ir) }
        } else {
            Source::Fresh
        }
    }

    fn bufferize(&self, ir: &mut Ir, cx: &mut Buffers) -> Result<Values, String> {
        let buffer = self.buffer(ir);
        let is_safe = self.restrict(ir) || !ir.is_used(self.result(ir));
        Ok(smallvec![if is_safe { buffer } else { cx.copy_of(ir, buffer)? }])
    }
}

#[interface]
impl Bufferize for ToBuffer {
    fn access(&self, ir: &Ir, _: usize) -> Access {
        Access { reads: true, writes: !self.read_only(ir), escapes: true }
    }

    fn bufferize(&self, ir: &mut Ir, cx: &mut Buffers) -> Result<Values, String> {
        Ok(smallvec![cx.convert(ir, self.tensor(ir), ir.ty(self.buffer(ir)))?])
    }
}
