//! What loads and stores have in common, and where each memref comes from.

use xopt_ir::prelude::*;
use xopt_pass::{Origin, Provenance};

use crate::{
    AssumeAlignment, Cast, CollapseShape, DistinctObjects, ExpandShape, ExtractStridedMetadata,
    GetGlobal, Load, MemorySpaceCast, ReinterpretCast, Reshape, Store, SubView, Transpose, View,
};

/// A load or a store, of the `memref` or the `affine` dialect. A load has one result.
pub trait Access {
    /// The memref that is read or written.
    fn buffer(&self, ir: &Ir) -> Value;

    /// Where the access begins: a map with a result for each dimension, and its operands.
    fn subscripts(&self, ir: &Ir) -> (AffineMap, Values);

    /// What a store writes. `None` for a load.
    fn stored(&self, _ir: &Ir) -> Option<Value> {
        None
    }
}

#[interface(ops(
    AssumeAlignment,
    Cast,
    CollapseShape,
    ExpandShape,
    ExtractStridedMetadata,
    MemorySpaceCast,
    ReinterpretCast,
    Reshape,
    SubView,
    Transpose,
    View
))]
impl Provenance for _ {
    fn origin(&self, ir: &Ir, result: usize) -> Option<Origin> {
        (result == 0).then(|| Origin::View(ir.operand(*self, 0)))
    }
}

#[interface]
impl Provenance for DistinctObjects {
    fn origin(&self, ir: &Ir, result: usize) -> Option<Origin> {
        Some(Origin::View(ir.operand(*self, result)))
    }
}

#[interface]
impl Provenance for GetGlobal {
    fn origin(&self, ir: &Ir, _: usize) -> Option<Origin> {
        Some(Origin::Global(self.symbol(ir)))
    }
}

#[interface(ops(Load, Store))]
impl Access for _ {
    fn buffer(&self, ir: &Ir) -> Value {
        self.memref(ir)
    }

    fn subscripts(&self, ir: &Ir) -> (AffineMap, Values) {
        let indices = self.indices(ir);
        (AffineMap::identity(indices.len()), indices)
    }

    fn stored(&self, ir: &Ir) -> Option<Value> {
        ir.is::<Store>(*self).then(|| ir.operand(*self, 0))
    }
}
