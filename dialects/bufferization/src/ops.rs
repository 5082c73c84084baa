//! The ops that say where tensors are to be.

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_ir::{Effect, EffectKind, Effects, MemoryEffects, Mixed};
use xopt_tensor::{AnyTensor, DestinationStyle, ResultSizes, cast_to, with_shape};

constraint! {
    pub(crate) AnyBuffer = "ranked or unranked memref of any type values", |ty| ty.is_memref();
    AnyShaped = "shaped of any type values", |ty| ty.is_shaped();
}

/// A tensor that gets a buffer of its own: `%t = bufferization.alloc_tensor(%n) : tensor<?xf32>`.
/// Its elements are those of `copy`, or else poison.
#[op(
    name = "bufferization.alloc_tensor",
    format = "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? attr-dict `:` type($result)",
    verify = verify_alloc_tensor
)]
pub struct AllocTensor {
    dynamic_sizes: Operands<Index>,
    #[ty(result, "`copy` and the result have one type")]
    copy: Option<Operand<AnyTensor>>,
    size_hint: Option<Operand<Index>>,
    memory_space: Option<AnyAttr>,
    result: Output<AnyTensor>,
}

fn verify_alloc_tensor(op: AllocTensor, ir: &Ir) -> Result {
    let given = op.dynamic_sizes(ir).len();
    let wanted = Mixed::count_dynamic(ir.ty(op.result(ir)).dims());
    if op.copy(ir).is_some() {
        ensure!(ir, op, given == 0, "dynamic sizes not needed when copying a tensor");
    } else {
        ensure!(
            ir,
            op,
            given == wanted,
            "incorrect number of dynamic sizes, has {given}, expected {wanted}"
        );
    }
    Ok(())
}

#[interface]
impl ResultSizes for AllocTensor {
    fn known_size(&self, ir: &Ir, dim: usize) -> Option<Mixed> {
        match self.copy(ir) {
            Some(_) => None,
            None => Mixed::join(ir.ty(self.result(ir)).dims(), &self.dynamic_sizes(ir))
                .get(dim)
                .copied(),
        }
    }

    fn build_size(&self, ir: &mut Ir, _: usize, dim: usize) -> Option<Mixed> {
        self.copy(ir).map(|copy| xopt_tensor::size(ir, copy, dim)).or(self.known_size(ir, dim))
    }
}

/// Sizes that are constants belong in the type.
#[pattern(canonicalize)]
fn constant_sizes(op: AllocTensor, ir: &mut Ir) -> Option<Rewritten> {
    let (old, dynamic) = (ir.ty(op.result(ir)), op.dynamic_sizes(ir));
    let (shape, values) =
        Mixed::split(&Mixed::resolve_all(ir, &Mixed::join(old.dims(), &dynamic), 0));
    if values.len() == dynamic.len() {
        return None;
    }
    let new = AllocTensor::from_op_unchecked(ir.rebuild(op, &[with_shape(old, &shape)]));
    let new = new.set_dynamic_sizes(ir, &values).result(ir);
    let new = cast_to(ir, new, old);
    Some(ir.replace_op(op, new))
}

/// Frees the buffer of a tensor: `bufferization.dealloc_tensor %t : tensor<4xf32>`.
#[op(name = "bufferization.dealloc_tensor", format = "$tensor attr-dict `:` type($tensor)")]
pub struct DeallocTensor {
    tensor: Operand<AnyTensor>,
}

/// Puts a tensor in the buffer of another, or in a memref:
/// `%r = bufferization.materialize_in_destination %a in %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>`.
#[op(
    name = "bufferization.materialize_in_destination",
    format = "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict
        `:` functional-type(operands, results)",
    verify = verify_materialization
)]
pub struct MaterializeInDestination {
    source: Operand<AnyTensor>,
    dest: Operand<AnyShaped>,
    restrict: Flag,
    writable: Flag,
    result: Option<Output<AnyTensor>>,
}

fn verify_materialization(op: MaterializeInDestination, ir: &Ir) -> Result {
    let (source, dest) = (ir.ty(op.source(ir)), ir.ty(op.dest(ir)));
    let result = op.result(ir).map(|it| ir.ty(it));
    ensure!(
        ir,
        op,
        source.element() == dest.element(),
        "failed to verify that all of {{source, dest}} have same element type"
    );
    ensure!(ir, op, !dest.is_vector(), "'dest' must be a tensor or a memref");
    if dest.is_tensor() {
        ensure!(ir, op, result.is_some(), "tensor 'dest' implies exactly one tensor result");
        ensure!(ir, op, result == Some(dest), "result and 'dest' types must match");
        ensure!(ir, op, !op.restrict(ir), "'restrict' is valid only for memref destinations");
    } else {
        ensure!(ir, op, result.is_none(), "memref 'dest' implies zero results");
    }
    let is_marked = op.writable(ir) == dest.is_memref();
    ensure!(
        ir,
        op,
        is_marked,
        "'writable' must be specified if and only if the destination is of memref type"
    );
    ensure!(
        ir,
        op,
        source.rank().is_some() == dest.rank().is_some(),
        "source/destination shapes are incompatible"
    );
    ensure!(
        ir,
        op,
        source.rank() == dest.rank(),
        "rank mismatch between source and destination shape"
    );
    ensure!(
        ir,
        op,
        source.has_compatible_shape(dest),
        "source/destination shapes are incompatible"
    );
    Ok(())
}

#[interface]
impl DestinationStyle for MaterializeInDestination {
    fn inits(&self, _: &Ir) -> Range<usize> {
        1..2
    }

    fn accepts(&self, _: &Ir, operands: &[Type]) -> bool {
        operands[0].has_compatible_shape(operands[1])
    }
}

#[interface]
impl MemoryEffects for MaterializeInDestination {
    fn effects(&self, ir: &Ir) -> Effects {
        let buffer = Some(self.dest(ir)).filter(|&it| ir.ty(it).is_memref());
        buffer.into_iter().map(|it| Effect::on(EffectKind::Write, it)).collect()
    }
}

/// A new buffer with the elements of another: `%b = bufferization.clone %a : memref<4xf32> to memref<4xf32>`.
/// It is undefined to change either afterwards, so the two may be one.
#[op(name = "bufferization.clone", format = "$input attr-dict `:` type($input) `to` type($output)")]
pub struct CloneOp {
    #[reads]
    input: Operand<AnyBuffer>,
    #[allocates]
    #[writes]
    output: Output<AnyBuffer>,
}

#[fold]
fn clone_through_cast(op: CloneOp, f: &Folder) -> Option<Fold> {
    xopt_memref::fold_cast(f, op, 0)
}

/// A buffer that is freed just after it is cloned can stand for the clone.
#[pattern(canonicalize)]
fn clone_of_last_use(op: CloneOp, ir: &mut Ir) -> Option<Rewritten> {
    let (input, ty) = (op.input(ir), ir.ty(op.output(ir)));
    if !ir.is_used(op.output(ir)) {
        return Some(ir.erase_op(op));
    }
    let free = std::iter::successors(ir.next_op(op), |&it| ir.next_op(it))
        .take(16)
        .find(|&it| !ir.has_no_effects(it))?;
    let frees_input = ir.cast::<xopt_memref::Dealloc>(free)?.memref(ir) == input;
    if !frees_input || !crate::buffers::has_layout_of(ir.ty(input), ty) {
        return None;
    }
    ir.erase_op(free);
    let new = crate::buffers::cast_to(ir, input, ty);
    Some(ir.replace_op(op, new))
}
