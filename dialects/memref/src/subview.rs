//! `memref.subview`.

use xopt_ir::Strides;
use xopt_ir::prelude::*;
use xopt_shapes::{Slice, match_dims, require};

use crate::cast::{more_static, replace_through_cast};
use crate::layout::{has_constant_operand, strided};
use crate::metadata::is_size_of;
use crate::properties::plain_error;

/// A strided part of a memref, perhaps without some dimensions of size one:
/// `%b = memref.subview %a[%i, 0] [1, 4] [1, 1] : memref<8x4xf32> to memref<4xf32, strided<[1], offset: ?>>`.
#[op(
    name = "memref.subview",
    traits(Pure, TypeAgnostic),
    format = "$source `` custom<DynamicIndexList>($offsets, $static_offsets)
        custom<DynamicIndexList>($sizes, $static_sizes)
        custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `to` type($result)",
    verify = verify_subview,
    result_name = |_: SubView, _, _| Some("subview".into())
)]
pub struct SubView {
    source: Operand<AnyMemRef>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: I64Array,
    static_sizes: I64Array,
    static_strides: I64Array,
    result: Output<AnyMemRef>,
}

/// Replaces `op` by its twin with this slice of `source`, of type `ty`.
pub(crate) fn replace_slice(
    ir: &mut Ir,
    op: Op,
    source: Value,
    slice: &Slice,
    ty: Type,
) -> Option<Rewritten> {
    replace_through_cast(ir, op, ty, |ir| {
        let new = ir.rebuild(op, &[ty]);
        ir.set_operand(new, 0, source);
        slice.set_on(ir, new);
        ir.result(new, 0)
    })
}

impl SubView {
    /// The view of a slice, with only the dimensions that are `kept`. `None` unless the source is strided.
    pub fn of_slice(ir: &mut Ir, source: Value, slice: &Slice, kept: &[usize]) -> Option<SubView> {
        let ty = slice.result_type(ir.ty(source), kept)?;
        let view = SubView::build(ir, source, &[], &[], &[], &[], &[], &[], ty);
        slice.set_on(ir, view);
        Some(view)
    }

    /// Its offsets, sizes and strides: one of each for every dimension of the source.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, self)
    }

    /// For each dimension of the result, the dimension of the source that it runs along.
    pub fn kept_dims(self, ir: &Ir) -> Option<Vec<usize>> {
        let (sizes, full) = self.slice(ir).apply(ir.ty(self.source(ir)))?;
        let shape = ir.ty(self.result(ir)).dims();
        let layout = ir.ty(self.result(ir)).strides()?;
        match_dims(&sizes, shape.len(), |from, to| {
            sizes[from] == shape[to] && full.strides.get(from) == layout.strides.get(to)
        })
    }
}

fn verify_subview(op: SubView, ir: &Ir) -> Result {
    let (from, to) = (ir.ty(op.source(ir)), ir.ty(op.result(ir)));
    let (limits, shape) = (ir.ty(op.source(ir)).dims(), ir.ty(op.result(ir)).dims());
    Slice::verify(ir, op.into(), [limits.len(); 3])?;
    require!(
        ir,
        op,
        from.memory_space() == to.memory_space(),
        "different memory spaces specified for base memref type '{from}' and subview memref type '{to}'"
    );
    let slice = op.slice(ir);
    let Some((sizes, full)) = slice.apply(from) else {
        return Err(plain_error(ir, op, format_args!("base type '{from}' is not strided")));
    };
    require!(
        ir,
        op,
        shape.len() <= sizes.len(),
        "expected result rank to be smaller or equal to the source rank, but got '{to}'"
    );
    let reduces = |full: &[i64], reduced: &[i64]| {
        match_dims(&sizes, reduced.len(), |from, to| full[from] == reduced[to]).is_some()
    };
    let mismatch = |what: &str| {
        let wanted = strided(from, &sizes, &full);
        format!(
            "expected result type to be '{wanted}' or a rank-reduced version. (mismatch of result {what}), but got '{to}'"
        )
    };
    require!(ir, op, reduces(&sizes, shape), "{}", mismatch("sizes"));
    let element = from.element();
    let is_alike = element == to.element();
    require!(ir, op, is_alike, "expected result element type to be '{element}', but got '{to}'");
    // MLIR also lets the strides drop other dimensions of size one than the sizes do.
    let suits = |it: Strides| {
        it.offset == full.offset
            && (op.kept_dims(ir).is_some() || reduces(&full.strides, &it.strides))
    };
    require!(ir, op, to.strides().is_some_and(suits), "{}", mismatch("layout"));
    slice.overrun(limits).map_or(Ok(()), |text| Err(plain_error(ir, op, text)))
}

fn is_whole(op: SubView, ir: &Ir) -> bool {
    let source = op.source(ir);
    let slice = op.slice(ir).resolved(ir);
    slice.sizes.len() == ir.ty(op.result(ir)).dims().len()
        && slice.is_from_origin()
        && slice.sizes.iter().enumerate().all(|(dim, &size)| is_size_of(ir, size, source, dim))
}

#[fold]
fn whole_subview(op: SubView, f: &Folder) -> Option<Fold> {
    (f.ty(op.source(f)) == f.ty(op.result(f)) && is_whole(op, f)).then(|| op.source(f).into())
}

/// A view of everything is at most a cast.
#[pattern(canonicalize)]
fn whole_subview_of_other_type(op: SubView, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let applies = source != op.result(ir) && is_whole(op, ir);
    applies.then(|| replace_through_cast(ir, op, ir.ty(source), |_| source))?
}

/// Constant operands, and what a cast of the source forgot, make the type more precise.
#[pattern(canonicalize)]
fn more_static_subview(op: SubView, ir: &mut Ir) -> Option<Rewritten> {
    let uncast = more_static(ir, op.source(ir));
    if uncast.is_none() && !has_constant_operand(ir, op) {
        return None;
    }
    let old = (op.source(ir), op.slice(ir));
    let kept = op.kept_dims(ir)?;
    let (source, slice) = [(old.0, old.1.resolved(ir)), (uncast.unwrap_or(old.0), old.1.clone())]
        .into_iter()
        .find(|new| *new != old && new.1.overrun(ir.ty(new.0).dims()).is_none())?;
    let ty = slice.result_type(ir.ty(source), &kept)?;
    replace_slice(ir, op.into(), source, &slice, ty)
}
