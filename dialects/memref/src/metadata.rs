//! Questions about a memref other than what its elements are.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Speculation};
use xopt_pass::{InferRanges, IntRange};

use crate::layout::reshaped;
use crate::properties::{RankedOrNot, Strided};
use crate::{
    Alloc, Alloca, ExpandShape, Load, ReinterpretCast, Reshape, SubView, View, fold_cast, uncast,
};

constraint! {
    HasSizes = "unranked.memref of any type values or non-0-ranked.memref of any type values",
        |ty| ty.is_memref() && ty.rank() != Some(0);
    BaseBuffer = "strided memref of any type values of rank 0",
        |ty| ty.rank() == Some(0) && ty.strides().is_some();
}

/// The size of one dimension: `%n = memref.dim %a, %c1 : memref<4x?xf32>`.
#[op(
    name = "memref.dim",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "attr-dict $source `,` $index `:` type($source)",
    result_name = |_: Dim, _, _| Some("dim".into())
)]
pub struct Dim {
    source: Operand<HasSizes>,
    index: Operand<Index>,
    result: Output<Index>,
}

impl Dim {
    /// The dimension that is asked for, if it is a constant.
    pub fn constant_index(self, ir: &Ir) -> Option<usize> {
        ir.const_i64(self.index(ir))?.try_into().ok()
    }
}

#[interface]
impl Speculation for Dim {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        self.constant_index(ir).is_some_and(|dim| dim < ir.ty(self.source(ir)).dims().len())
    }
}

#[interface]
impl InferRanges for Dim {
    fn result_range(&self, ir: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        Some(IntRange::of_size(ir.ty(self.source(ir)).dims(), operands.get(1)?.as_ref()?))
    }
}

/// The size of a dimension of a memref, if its type or the op that made it says.
pub fn size_of(ir: &Ir, memref: Value, dim: usize) -> Option<Mixed> {
    let shape = ir.ty(memref).shape()?;
    if *shape.get(dim)? != DYNAMIC {
        return Some(Mixed::Constant(shape[dim]));
    }
    let op = ir.defining_op(memref)?;
    let sizes = if ir.is::<Alloc>(op) || ir.is::<Alloca>(op) {
        Mixed::join(shape, &ir.operand_slice(op, ir.operand_group(op, 0)))
    } else if let Some(view) = ir.cast::<View>(op) {
        Mixed::join(shape, &view.sizes(ir))
    } else if let Some(view) = ir.cast::<ReinterpretCast>(op) {
        view.slice(ir).sizes
    } else if let Some(view) = ir.cast::<ExpandShape>(op) {
        view.sizes(ir)
    } else {
        let view = ir.cast::<SubView>(op)?;
        return view.slice(ir).sizes.get(*view.kept_dims(ir)?.get(dim)?).copied();
    };
    sizes.get(dim).copied()
}

/// A size of a ranked memref: a constant just if its type has one, and else a value that may be built at the cursor.
pub fn size(ir: &mut Ir, memref: Value, dim: usize) -> Mixed {
    let fixed = ir.ty(memref).dims()[dim];
    if fixed != DYNAMIC {
        return Mixed::Constant(fixed);
    }
    if let Some(known) = size_of(ir, memref, dim) {
        return xopt_arith::index_value(ir, known).into();
    }
    let index = xopt_arith::index(ir, dim as i64);
    Dim::build(ir, memref, index).result(ir).into()
}

/// Each [`size`] of a ranked memref.
pub fn sizes(ir: &mut Ir, memref: Value) -> xopt_ir::MixedList {
    (0..ir.ty(memref).dims().len()).map(|dim| size(ir, memref, dim)).collect()
}

/// Whether `size` is seen to be that of a dimension of a memref.
pub(crate) fn is_size_of(ir: &Ir, size: Mixed, memref: Value, dim: usize) -> bool {
    let size = size.resolved(ir, 0);
    size_of(ir, memref, dim).is_some_and(|known| known.resolved(ir, 0) == size)
        || matches!(size, Mixed::Value(value) if ir.defined_by::<Dim>(value)
            .is_some_and(|op| op.source(ir) == memref && op.constant_index(ir) == Some(dim)))
}

#[fold]
fn known_size(op: Dim, f: &Folder) -> Option<Fold> {
    let dim = f.const_i64(op.index(f)).and_then(|dim| usize::try_from(dim).ok());
    match dim.and_then(|dim| size_of(f, op.source(f), dim)) {
        Some(size) => Some(size.into()),
        None if f.ty(uncast(f, op.source(f))?).dims().is_empty() => None,
        None => fold_cast(f, op, 0),
    }
}

/// A size of a reshaped buffer is read from the shape, at the time of the reshaping.
#[pattern(canonicalize)]
fn dim_of_reshape(op: Dim, ir: &mut Ir) -> Option<Rewritten> {
    let reshape = ir.defined_by::<Reshape>(op.source(ir))?;
    let index = op.index(ir);
    let shape = reshape.shape(ir);
    let block = ir.parent_block(reshape);
    let constant = ir.const_i64(index);
    let in_bounds = constant.is_some_and(|dim| (0..ir.ty(shape).dims()[0]).contains(&dim));
    let is_later = |source: Op| ir.parent_block(source) == block && !ir.is_before(source, reshape);
    let is_ready = constant.is_some() || !ir.defining_op(index).is_some_and(is_later);
    if !(in_bounds || is_ready && ir.parent_block(op) == block) {
        return None;
    }
    ir.set_cursor(Point::after(reshape));
    let index = constant.map_or(index, |dim| xopt_arith::index(ir, dim));
    let size = Load::build(ir, shape, &[index]).result(ir);
    let size = xopt_arith::Builder::new(ir).cast(size, Type::INDEX, Sign::Signed);
    Some(ir.replace_op(op, size))
}

/// The number of dimensions: `%r = memref.rank %a : memref<*xf32>`.
#[op(name = "memref.rank", traits(Pure), format = "$memref attr-dict `:` type($memref)")]
pub struct Rank {
    memref: Operand<RankedOrNot>,
    result: Output<Index>,
}

#[fold]
fn known_rank(op: Rank, f: &Folder) -> Option<Fold> {
    Some(Attr::index(f.ty(op.memref(f)).rank()? as i64).into())
}

/// The address of a buffer, before its offset is added:
/// `%p = memref.extract_aligned_pointer_as_index %a : memref<4xf32> -> index`.
#[op(
    name = "memref.extract_aligned_pointer_as_index",
    traits(Pure, TypeAgnostic),
    format = "$source `:` type($source) `->` type($aligned_pointer) attr-dict",
    result_name = |_: ExtractAlignedPointerAsIndex, _, _| Some("intptr".into())
)]
pub struct ExtractAlignedPointerAsIndex {
    source: Operand<RankedOrNot>,
    aligned_pointer: Output<Index>,
}

/// Takes a memref apart into its buffer, offset, sizes and strides:
/// `%m:4 = memref.extract_strided_metadata %a : memref<?xf32> -> memref<f32>, index, index, index`.
#[op(
    name = "memref.extract_strided_metadata",
    traits(Pure),
    format = "$source `:` type($source) `->` type(results) attr-dict",
    verify = verify_metadata,
    result_name = name_metadata
)]
pub struct ExtractStridedMetadata {
    source: Operand<Strided>,
    base_buffer: Output<BaseBuffer>,
    offset: Output<Index>,
    sizes: Outputs<Index>,
    strides: Outputs<Index>,
}

fn name_metadata(op: ExtractStridedMetadata, ir: &Ir, index: usize) -> Option<String> {
    let name = match index {
        0 => "base_buffer",
        1 => "offset",
        2 => "sizes",
        _ if index == 1 + ir.results(op).len() / 2 => "strides",
        _ => return None,
    };
    Some(name.into())
}

fn verify_metadata(op: ExtractStridedMetadata, ir: &Ir) -> Result {
    let source = op.source(ir);
    let mut wanted: Types = smallvec![Type::INDEX; 2 + 2 * ir.ty(source).dims().len()];
    wanted[0] = reshaped(ir.ty(source), &[], None);
    let list = |types: &[Type]| Vec::from_iter(types.iter().map(|ty| format!("'{ty}'"))).join(", ");
    let given = ir.result_types(op);
    ensure!(
        ir,
        op,
        given == wanted,
        "inferred type(s) {} are incompatible with return type(s) of operation {}",
        list(&wanted),
        list(&given)
    );
    Ok(())
}

/// The offset, the sizes and the strides that a type states, in the order of the op's results.
pub(crate) fn static_metadata(ty: Type) -> Option<Vec<i64>> {
    let layout = ty.strides()?;
    Some([&[layout.offset], ty.shape()?, &layout.strides].concat())
}

impl ExtractStridedMetadata {
    /// Gives the users of each number that the type states a constant, and says if there were any.
    pub fn replace_stated(self, ir: &mut Ir) -> bool {
        let revision = ir.revision();
        let stated = static_metadata(ir.ty(self.source(ir))).unwrap_or_default();
        for (result, known) in ir.results(self).skip(1).zip(stated) {
            if known != DYNAMIC && ir.is_used(result) {
                let constant = xopt_arith::index(ir, known);
                ir.replace_all_uses(result, constant);
            }
        }
        ir.revision() != revision
    }
}

/// What the type states is constant. After that, a cast has nothing more to tell.
#[pattern(canonicalize)]
fn known_metadata(op: ExtractStridedMetadata, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let revision = ir.revision();
    op.replace_stated(ir);
    if let Some(source) = uncast(ir, source).filter(|&it| ir.ty(it).strides().is_some()) {
        op.set_source(ir, source);
    }
    (ir.revision() != revision).then_some(Rewritten)
}
