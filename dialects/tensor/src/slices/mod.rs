//! Reading and replacing a strided part of a tensor.
//!
//! The part's type may leave out dimensions of size one.

mod rewrite;

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, Speculation};
use xopt_scf::InParallel;
use xopt_shapes::{Slice, match_dims, require};

use crate::interfaces::{DestinationStyle, Part, ResultSizes, Subset};
use crate::types::{RankedTensor, with_shape};

/// A part: `%b = tensor.extract_slice %a[%i, 0] [1, 4] [1, 1] : tensor<8x4xf32> to tensor<4xf32>`.
#[op(
    name = "tensor.extract_slice",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "$source `` custom<DynamicIndexList>($offsets, $static_offsets)
        custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `to` type($result)",
    verify = |op: ExtractSlice, ir| verify_slice(ir, op.into(), op.whole(ir), op.result(ir)),
    result_name = |_: ExtractSlice, _, _| Some("extracted_slice".into())
)]
pub struct ExtractSlice {
    source: Operand<RankedTensor>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: I64Array,
    static_sizes: I64Array,
    static_strides: I64Array,
    result: Output<RankedTensor>,
}

/// A tensor with a part replaced: `%c = tensor.insert_slice %b into %a[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>`.
#[op(
    name = "tensor.insert_slice",
    traits(NoMemoryEffect, TypeAgnostic),
    format = "$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets)
        custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `into` type($dest)",
    verify = |op: InsertSlice, ir| verify_slice(ir, op.into(), op.dest(ir), op.source(ir)),
    result_name = |_: InsertSlice, _, _| Some("inserted_slice".into())
)]
pub struct InsertSlice {
    source: Operand<RankedTensor>,
    dest: Operand<RankedTensor>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: I64Array,
    static_sizes: I64Array,
    static_strides: I64Array,
    #[ty(dest, "expected result type to match dest type")]
    result: Output<RankedTensor>,
}

/// In the terminator of an `scf.forall`, writes one iteration's part of a shared tensor.
#[op(
    name = "tensor.parallel_insert_slice",
    traits(TypeAgnostic),
    format = "$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets)
        custom<DynamicIndexList>($sizes, $static_sizes) custom<DynamicIndexList>($strides, $static_strides)
        attr-dict `:` type($source) `into` type($dest)",
    verify = verify_parallel
)]
pub struct ParallelInsertSlice {
    source: Operand<RankedTensor>,
    dest: Operand<RankedTensor>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: I64Array,
    static_sizes: I64Array,
    static_strides: I64Array,
}

macro_rules! slice_ops {
    ($($op:ident: $whole:ident, $part:ident;)*) => {$(
        impl $op {
            /// Its offsets, sizes and strides: one of each for every dimension of the whole tensor.
            pub fn slice(self, ir: &Ir) -> Slice {
                Slice::of(ir, self)
            }

            /// For each dimension of the part, that of the whole tensor which it runs along.
            pub fn kept_dims(self, ir: &Ir) -> Vec<usize> {
                kept_dims(self.static_sizes(ir), ir.ty(self.$part(ir)).dims()).unwrap_or_default()
            }

            /// The tensor that it is a slice of.
            pub fn whole(self, ir: &Ir) -> Value {
                self.$whole(ir)
            }
        }
    )*};
}

slice_ops! {
    ExtractSlice: source, result;
    InsertSlice: dest, source;
    ParallelInsertSlice: dest, source;
}

fn kept_dims(sizes: &[i64], part: &[i64]) -> Option<Vec<usize>> {
    match_dims(sizes, part.len(), |from, to| sizes[from] == part[to])
}

/// The type of a slice of a tensor, with only the dimensions that are `kept`.
fn part_type(like: Type, slice: &Slice, kept: &[usize]) -> Type {
    with_shape(like, &Vec::from_iter(kept.iter().map(|&dim| slice.sizes[dim].or_dynamic())))
}

impl ExtractSlice {
    /// One that keeps every dimension.
    pub fn of_slice(ir: &mut Ir, source: Value, slice: &Slice) -> ExtractSlice {
        ExtractSlice::reducing(ir, source, slice, &Vec::from_iter(0..slice.sizes.len()))
    }

    /// One whose result has only the dimensions that are `kept`.
    pub fn reducing(ir: &mut Ir, source: Value, slice: &Slice, kept: &[usize]) -> ExtractSlice {
        let ty = part_type(ir.ty(source), slice, kept);
        let op = ExtractSlice::build(ir, source, &[], &[], &[], &[], &[], &[], ty);
        slice.set_on(ir, op);
        op
    }
}

impl InsertSlice {
    /// One that puts `source` in this slice of `dest`.
    pub fn of_slice(ir: &mut Ir, source: Value, dest: Value, slice: &Slice) -> InsertSlice {
        let op = InsertSlice::build(ir, source, dest, &[], &[], &[], &[], &[], &[]);
        slice.set_on(ir, op);
        op
    }
}

impl ParallelInsertSlice {
    /// One that puts `source` in this slice of `dest`.
    pub fn of_slice(ir: &mut Ir, source: Value, dest: Value, slice: &Slice) -> ParallelInsertSlice {
        let op = ParallelInsertSlice::build(ir, source, dest, &[], &[], &[], &[], &[], &[]);
        slice.set_on(ir, op);
        op
    }
}

fn verify_slice(ir: &Ir, op: Op, whole: Value, part: Value) -> Result {
    let (whole, part) = (ir.ty(whole), ir.ty(part));
    Slice::verify(ir, op, [whole.dims().len(); 3])?;
    let slice = Slice::of(ir, op);
    let sizes = slice.shape();
    let wanted = with_shape(whole, &sizes);
    require!(
        ir,
        op,
        part.dims().len() <= sizes.len(),
        "expected rank to be smaller or equal to the other rank. "
    );
    let reduces = kept_dims(&sizes, part.dims()).is_some();
    require!(
        ir,
        op,
        reduces,
        "expected type to be '{wanted}' or a rank-reduced version. (size mismatch) "
    );
    require!(
        ir,
        op,
        whole.element() == part.element(),
        "expected element type to be '{}'",
        whole.element()
    );
    slice.overrun(whole.dims()).map_or(Ok(()), |text| Err(Diagnostic::error(ir.loc(op), text)))
}

fn verify_parallel(op: ParallelInsertSlice, ir: &Ir) -> Result {
    let parent = ir.parent_op(op);
    // Another dialect may have a terminator of this kind.
    let has_parent =
        parent.is_some_and(|it| ir.is::<InParallel>(it) || !ir.name(it).is_registered());
    let name = parent.map_or("", |it| ir.name(it).as_str());
    require!(ir, op, has_parent, "expected InParallelOpInterface parent, got:{name}");
    verify_slice(ir, op.into(), op.dest(ir), op.source(ir))
}

#[interface(ops(ExtractSlice, InsertSlice))]
impl Speculation for _ {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        self.slice(ir).lies_in(ir.ty(self.whole(ir)).dims())
    }
}

#[interface(ops(ExtractSlice, InsertSlice))]
impl Subset for _ {
    fn part(&self, ir: &Ir) -> Option<Part> {
        let inserts = ir.is::<InsertSlice>(*self);
        let slice = self.slice(ir).resolved(ir);
        Some(Part { whole: inserts.into(), inserted: inserts.then_some(0), slice, order: None })
    }
}

#[interface]
impl ResultSizes for ExtractSlice {
    fn known_size(&self, ir: &Ir, dim: usize) -> Option<Mixed> {
        Some(self.slice(ir).sizes[*self.kept_dims(ir).get(dim)?])
    }
}

#[interface]
impl DestinationStyle for InsertSlice {
    fn inits(&self, _: &Ir) -> Range<usize> {
        1..2
    }

    fn accepts(&self, _: &Ir, _: &[Type]) -> bool {
        false
    }
}
