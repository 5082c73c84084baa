//! The rank and the sizes of a tensor.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList, Speculation};
use xopt_pass::{InferRanges, IntRange};

use crate::cast::Cast;
use crate::interfaces::{ResultSizes, tied_init};
use crate::types::{AnyTensor, may_be_cyclic, producer};

constraint! {
    HasSizes = "non-0-ranked or unranked tensor", |ty| ty.is_tensor() && ty.rank() != Some(0);
}

/// The size of one dimension: `%n = tensor.dim %t, %c1 : tensor<4x?xf32>`.
#[op(
    name = "tensor.dim",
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
    /// The dimension that is asked for, if it is a constant and the type has it.
    pub fn constant_index(self, ir: &Ir) -> Option<usize> {
        let dim = ir.const_i64(self.index(ir))?.try_into().ok()?;
        (dim < ir.ty(self.source(ir)).rank()?).then_some(dim)
    }
}

#[interface]
impl Speculation for Dim {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        self.constant_index(ir).is_some()
    }
}

#[interface]
impl InferRanges for Dim {
    fn result_range(&self, ir: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        Some(IntRange::of_size(ir.ty(self.source(ir)).dims(), operands.get(1)?.as_ref()?))
    }
}

/// The number of dimensions: `%r = tensor.rank %t : tensor<*xf32>`.
#[op(
    name = "tensor.rank",
    traits(Pure),
    format = "$tensor attr-dict `:` type($tensor)",
    result_name = |_: Rank, _, _| Some("rank".into())
)]
pub struct Rank {
    tensor: Operand<AnyTensor>,
    result: Output<Index>,
}

#[fold]
fn known_rank(op: Rank, f: &Folder) -> Option<Fold> {
    Some(Attr::index(f.ty(op.tensor(f)).rank()? as i64).into())
}

/// A size of a tensor, if its type or the op that made it says.
pub fn known_size(ir: &Ir, tensor: Value, dim: usize) -> Option<Mixed> {
    match *ir.ty(tensor).shape()?.get(dim)? {
        DYNAMIC => ir.interface::<dyn ResultSizes>(ir.defining_op(tensor)?)?.known_size(ir, dim),
        size => Some(Mixed::Constant(size)),
    }
}

/// A size of a ranked tensor: a constant just if its type has one, and else a value that may be built at the cursor.
pub fn size(ir: &mut Ir, tensor: Value, dim: usize) -> Mixed {
    let fixed = ir.ty(tensor).dims()[dim];
    if fixed != DYNAMIC {
        return Mixed::Constant(fixed);
    }
    if let Some(known) = known_size(ir, tensor, dim) {
        return xopt_arith::index_value(ir, known).into();
    }
    let index = xopt_arith::index(ir, dim as i64);
    Dim::build(ir, tensor, index).result(ir).into()
}

/// Each [`size`] of a ranked tensor.
pub fn sizes(ir: &mut Ir, tensor: Value) -> MixedList {
    (0..ir.ty(tensor).dims().len()).map(|dim| size(ir, tensor, dim)).collect()
}

/// Whether `size` is seen to be that of a dimension of a tensor.
pub(crate) fn is_size_of(ir: &Ir, size: Mixed, tensor: Value, dim: usize) -> bool {
    let size = size.resolved(ir, 0);
    let asks = |op: Dim| op.source(ir) == tensor && op.constant_index(ir) == Some(dim);
    known_size(ir, tensor, dim).is_some_and(|known| known.resolved(ir, 0) == size)
        || matches!(size, Mixed::Value(value) if ir.defined_by::<Dim>(value).is_some_and(asks))
}

/// Asks where the size came from: a constant, an operand, the source of a cast, or an init.
#[fold]
fn size_at_its_source(op: Dim, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    if let Some(size) = op.constant_index(f).and_then(|dim| known_size(f, source, dim)) {
        return Some(size.into());
    }
    let earlier = match producer::<Cast>(f, source) {
        Some(cast) => cast.source(f),
        None => f.operand(
            f.defining_op(source).filter(|&it| !may_be_cyclic(f, it))?,
            tied_init(f, source)?,
        ),
    };
    HasSizes::admits(f.ty(earlier)).then(|| Update::new().operand(0, earlier).into())
}
