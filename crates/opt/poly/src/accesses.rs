//! The loads and stores of the new loops, built at the cursor.

use xopt_arith::Builder;
use xopt_ir::prelude::*;
use {xopt_memref as memref, xopt_vector as vector};

/// Where a number lies, or the first lane of a vector.
pub(crate) struct Element {
    pub(crate) buffer: Value,
    pub(crate) indices: Values,
    /// Whether a test ahead of the loops has shown that.
    pub(crate) is_in_bounds: bool,
}

impl Element {
    /// One that is in bounds, of a buffer with one dimension.
    pub(crate) fn in_row(buffer: Value, index: Value) -> Element {
        Element { buffer, indices: smallvec![index], is_in_bounds: true }
    }

    /// Loads a number or a vector. Lanes that a mask has off are zero.
    pub(crate) fn load(&self, ir: &mut Ir, ty: Type, mask: Option<Value>) -> Value {
        let load: Op = match mask {
            Some(mask) => {
                let zero = Builder::new(ir).value(0, ty);
                vector::MaskedLoad::build(ir, self.buffer, &self.indices, mask, zero, ty).into()
            }
            None if ty.is_vector() => {
                vector::Load::build(ir, self.buffer, &self.indices, ty).into()
            }
            None => memref::Load::build(ir, self.buffer, &self.indices).into(),
        };
        self.mark(ir, load);
        ir.result(load, 0)
    }

    /// Stores a number or a vector, but for the lanes that a mask has off.
    pub(crate) fn store(&self, ir: &mut Ir, value: Value, mask: Option<Value>) {
        let store: Op = match mask {
            Some(mask) => {
                vector::MaskedStore::build(ir, self.buffer, &self.indices, mask, value).into()
            }
            None if ir.ty(value).is_vector() => {
                vector::Store::build(ir, value, self.buffer, &self.indices).into()
            }
            None => memref::Store::build(ir, value, self.buffer, &self.indices).into(),
        };
        self.mark(ir, store);
    }

    fn mark(&self, ir: &mut Ir, op: Op) {
        if self.is_in_bounds {
            ir.set_attr(op, memref::IN_BOUNDS, Attr::UNIT);
        }
    }
}
