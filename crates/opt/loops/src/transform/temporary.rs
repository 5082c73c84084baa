//! Temporaries: buffers that a function makes for itself, and that only affine loads and stores use.

use xopt_affine::{Load, Store};
use xopt_memref::{Alloc, Alloca, Dealloc};

use super::prelude::*;

/// A buffer that nothing can reach but through the ops that are listed here.
pub(super) struct Temporary {
    pub(super) allocation: Op,
    pub(super) loads: Vec<Load>,
    pub(super) stores: Vec<Store>,
}

impl Temporary {
    pub(super) fn of(ir: &Ir, buffer: Value) -> Option<Temporary> {
        let allocation = ir.defining_op(buffer)?;
        let is_new = ir.is::<Alloc>(allocation) || ir.is::<Alloca>(allocation);
        if !is_new || ir.ty(buffer).layout().is_some() {
            return None;
        }
        let mut found = Temporary { allocation, loads: Vec::new(), stores: Vec::new() };
        for user in ir.users(buffer) {
            if let Some(load) = ir.cast(user) {
                found.loads.push(load);
            } else if let Some(store) = ir.cast::<Store>(user)
                && store.value(ir) != buffer
            {
                found.stores.push(store);
            } else if !ir.is::<Dealloc>(user) {
                return None;
            }
        }
        Some(found)
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = Op> {
        let loads = self.loads.iter().map(|&it| Op::from(it));
        loads.chain(self.stores.iter().map(|&it| it.into()))
    }
}

/// Where small buffers go.
#[derive(Clone, Copy, Default)]
pub(super) struct FastMemory {
    /// 0 leaves each buffer in its own space.
    pub(super) space: usize,
    pub(super) max_bytes: u64,
}

impl FastMemory {
    /// The type of a buffer like `old`, but of another shape.
    pub(super) fn buffer_type(self, old: Type, shape: &[i64]) -> Type {
        let count = Type::memref(shape, old.element()).element_count();
        let bytes = count.map(|it| (it as u64).saturating_mul(crate::analysis::element_bytes(old)));
        let space = if self.space != 0 && bytes.is_some_and(|it| it <= self.max_bytes) {
            Some(Attr::from_i64(Type::I64, self.space as i64))
        } else {
            old.memory_space()
        };
        Type::new(TypeKind::MemRef {
            shape: Some(shape),
            element: old.element(),
            layout: None,
            space,
        })
    }
}
