//! `fold-tensor-subset-ops`: a slice of a slice is one slice.

use xopt_affine::folded_apply;
use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Pattern};
use xopt_pass::Rewrite;
use xopt_pass::prelude::*;
use xopt_shapes::Slice;

use crate::slices::{ExtractSlice, InsertSlice, ParallelInsertSlice};
use crate::types::producer;

/// An op of another dialect that `fold-tensor-subset-ops` can merge with a slice.
pub trait SubsetFolding {
    /// Makes the op read from the source of this slice, whose result it reads.
    fn read_through(&self, _ir: &mut Ir, _slice: ExtractSlice) -> Option<Rewritten> {
        None
    }

    /// Replaces this insertion of the op's result by a twin of the op that writes to its destination.
    fn write_through(&self, _ir: &mut Ir, _slice: InsertSlice) -> Option<Rewritten> {
        None
    }
}

/// The slice of a whole tensor that is `inner` of its part `outer`, which has the dimensions `kept`.
fn nested(ir: &mut Ir, mut outer: Slice, kept: &[usize], inner: &Slice) -> Slice {
    let [a, b, c] = [0, 1, 2].map(AffineExpr::symbol);
    for (index, &dim) in kept.iter().enumerate() {
        outer.offsets[dim] = folded_apply(
            ir,
            a + b * c,
            &[outer.offsets[dim], inner.offsets[index], outer.strides[dim]],
        );
        outer.sizes[dim] = inner.sizes[index];
        outer.strides[dim] = folded_apply(ir, a * b, &[outer.strides[dim], inner.strides[index]]);
    }
    outer
}

/// Constant offsets that add up to beyond the tensor belong to code that does not run. They would not verify.
fn keep_valid(ir: &mut Ir, mut slice: Slice, whole: Value) -> Slice {
    if slice.overrun(ir.ty(whole).dims()).is_some()
        || slice.offsets.iter().any(|it| matches!(it, Mixed::Constant(..0)))
    {
        slice.offsets =
            slice.offsets.iter().map(|&it| xopt_arith::index_value(ir, it).into()).collect();
    }
    slice
}

#[pattern]
fn extraction_of_extraction(op: ExtractSlice, ir: &mut Ir) -> Option<Rewritten> {
    let outer = producer::<ExtractSlice>(ir, op.source(ir))?;
    let slice = nested(ir, outer.slice(ir), &outer.kept_dims(ir), &op.slice(ir));
    keep_valid(ir, slice, outer.source(ir)).set_on(ir, op);
    op.set_source(ir, outer.source(ir));
    Some(Rewritten)
}

/// A tensor that is all replaced need not stand between the new elements and where they go.
#[pattern(ops(InsertSlice, ParallelInsertSlice))]
fn insertion_of_insertion(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let inner = producer::<InsertSlice>(ir, ir.operand(op, 0))?;
    let (outer, whole) = (Slice::of(ir, op).resolved(ir), inner.slice(ir).resolved(ir));
    let kept = ir.cast::<InsertSlice>(op).map(|it| it.kept_dims(ir));
    let kept = kept.or_else(|| Some(ir.cast::<ParallelInsertSlice>(op)?.kept_dims(ir)))?;
    let covers = whole.is_from_origin()
        && kept.iter().map(|&dim| outer.sizes[dim]).eq(whole.sizes.iter().copied());
    let is_typed_alike =
        kept.iter().map(|&dim| Slice::of(ir, op).shape()[dim]).eq(inner.slice(ir).shape());
    if !covers || !is_typed_alike {
        return None;
    }
    ir.set_operand(op, 0, inner.source(ir));
    Some(Rewritten)
}

#[pattern]
fn read_of_extraction(op: ExtractSlice, ir: &mut Ir) -> Option<Rewritten> {
    let mut outcome = None;
    for user in Vec::from_iter(ir.users(op.result(ir))) {
        if ir.contains(user)
            && let Some(folding) = ir.interface::<dyn SubsetFolding>(user)
        {
            ir.focus(user);
            outcome = folding.read_through(ir, op).or(outcome);
        }
    }
    outcome
}

#[pattern]
fn insertion_of_write(op: InsertSlice, ir: &mut Ir) -> Option<Rewritten> {
    ir.interface::<dyn SubsetFolding>(ir.defining_op(op.source(ir))?)?.write_through(ir, op)
}

const PATTERNS: [Pattern; 4] =
    [extraction_of_extraction, insertion_of_insertion, read_of_extraction, insertion_of_write];

/// Merges slices with the slices, reads and writes next to them.
#[pass(name = "fold-tensor-subset-ops", per_scope)]
fn fold_subsets(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&PATTERNS).run(ir, root).map(drop)
}
