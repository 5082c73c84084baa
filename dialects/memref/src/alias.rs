//! What the alias analysis needs to know about views and globals.

use xopt_ir::prelude::*;
use xopt_pass::{Origin, Provenance};

use crate::{
    AssumeAlignment, Cast, CollapseShape, DistinctObjects, ExpandShape, ExtractStridedMetadata,
    GetGlobal, MemorySpaceCast, ReinterpretCast, Reshape, SubView, Transpose, View, ViewLike,
};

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
        (result == 0).then(|| Origin::View(self.viewed(ir)))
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
