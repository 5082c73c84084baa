//! `--expand-realloc`

use xopt_arith::{Builder, IntPredicate, index, index_value};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_memref::{Alloc, CopyOp, Dealloc, Dim, Realloc, Slice, SubView};
use xopt_pass::prelude::*;
use xopt_scf::If;

use crate::layout::Layout;

/// Replaces each memref.realloc by a new buffer and a copy if it grows, and by a view if it does not.
#[pass(name = "expand-realloc", title = "ExpandReallocPass")]
fn expand_realloc(
    _: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Free the old buffer. Without this, a later pass has to.
    #[default(true)]
    emit_deallocs: bool,
) -> Result {
    Conversion::of(&[]).rule(|op: Realloc, ir, _| Ok(expand(ir, op, emit_deallocs))).partial(ir, cx)
}

fn expand(ir: &mut Ir, op: Realloc, frees: bool) -> Value {
    let source = op.source(ir);
    let ty = ir.ty(op.result(ir));
    let dynamic = op.dynamic_result_size(ir);
    let old_size = match ir.ty(source).dims()[0] {
        DYNAMIC => {
            let dim = index(ir, 0);
            Mixed::Value(Dim::build(ir, source, dim).result(ir))
        }
        size => Mixed::Constant(size),
    };
    let new_size = dynamic.map_or(Mixed::Constant(ty.dims()[0]), Mixed::Value);
    let view =
        |ir: &mut Ir| Layout::row(source, Mixed::Constant(0), new_size).assemble(ir, ty).result(ir);
    // The copy for a buffer that grows would not even be valid then.
    if let (Mixed::Constant(old), Mixed::Constant(new)) = (old_size, new_size)
        && new < old
    {
        return view(ir);
    }
    let [old, new] = [old_size, new_size].map(|it| index_value(ir, it));
    let grows = Builder::new(ir).cmp(IntPredicate::Ult, old, new);
    let choice = If::build(ir, grows, &[ty], |ir| {
        let buffer = Alloc::build(ir, dynamic.as_slice(), &[], ty);
        let buffer = buffer.set_alignment(ir, op.alignment(ir)).memref(ir);
        let start = SubView::of_slice(ir, buffer, &Slice::from_origin(&[old_size]), &[0]);
        CopyOp::build(ir, source, start.expect("a buffer without a layout can be sliced"));
        if frees {
            Dealloc::build(ir, source);
        }
        smallvec![buffer]
    });
    choice.otherwise(ir, |ir| smallvec![view(ir)]).results(ir)[0]
}
