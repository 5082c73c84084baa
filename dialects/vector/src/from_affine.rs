//! The part of `--lower-affine` that makes vector ops.

use xopt_affine::{VectorLoad, VectorStore};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::{Load, Store};

#[conversion(name = "lower-affine", produces("vector"))]
fn vector_accesses(conversion: Conversion) -> Conversion {
    conversion
        .rule(|op: VectorLoad, ir, _| {
            let subscripts = op.value_map(ir);
            let indices = xopt_arith::Builder::new(ir).expand(&subscripts);
            Ok(Load::build(ir, op.memref(ir), &indices, ir.ty(op.result(ir))))
        })
        .rule(|op: VectorStore, ir, _| {
            let subscripts = op.value_map(ir);
            let indices = xopt_arith::Builder::new(ir).expand(&subscripts);
            Ok(Store::build(ir, op.value(ir), op.memref(ir), &indices))
        })
}
