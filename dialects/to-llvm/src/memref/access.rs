//! Reading and writing buffers.

use xopt_ir::Mixed::Constant;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, AtomicBinOp, AtomicOrdering, intrinsics as intr};
use xopt_memref::{AssumeAlignment, AtomicRmw, CopyOp, GenericAtomicRmw, Load, Prefetch, Store};
use xopt_pass::Conversion;

use crate::builder::{Builder, rule};
use crate::descriptor::copy_bytes;

pub(super) fn rules(conversion: Conversion) -> Conversion {
    conversion
        .rule(rule(|op: Load, b| {
            let address = element_address(op.memref(b), &op.indices(b), b);
            let ty = b.result_type();
            let new = llvm::Load::build(b, address, ty);
            Ok(set_hints(new.into(), b))
        }))
        .rule(rule(|op: Store, b| {
            let value = b.lowered(op.value(b));
            let address = element_address(op.memref(b), &op.indices(b), b);
            let new = llvm::Store::build(b, value, address);
            Ok(set_hints(new.into(), b))
        }))
        .rule(rule(|op: Prefetch, b| {
            let address = element_address(op.memref(b), &op.indices(b), b);
            let [rw, hint, cache] =
                [op.is_write(b).into(), op.locality_hint(b), op.is_data_cache(b).into()];
            Ok(intr::Prefetch::build(b, address, rw, hint, cache))
        }))
        .rule(rule(assume_alignment))
        .rule(rule(copy))
        .rule(rule(atomic))
        .rule(rule(compare_and_swap))
}

/// The address of an element that is accessed, and so lies in its buffer.
fn element_address(memref: Value, indices: &[Value], b: &mut Builder) -> Value {
    let indices = b.lowered_indices(indices);
    let address = b.memref(memref).address(b, &indices);
    // Other layouts may step backwards. An address that is in use was there before.
    if b.ty(memref).layout().is_none()
        && let Some(gep) = b.defined_by::<llvm::Gep>(address)
        && !b.is_used(address)
    {
        gep.set_flags(b, Flags::from(llvm::GepFlag::Inbounds) | llvm::GepFlag::Nuw);
    }
    address
}

/// Hands the `alignment` and `nontemporal` of the op to a load or a store.
pub(crate) fn set_hints(new: Op, b: &mut Builder) -> Op {
    if let Some(alignment) = b.attr(b.op, "alignment") {
        b.set_attr(new, "alignment", alignment);
    }
    if b.attr(b.op, "nontemporal") == Some(bool::to_attr(true)) {
        b.set_attr(new, "nontemporal", Attr::UNIT);
    }
    new
}

fn assume_alignment(op: AssumeAlignment, b: &mut Builder) -> Result<Value, String> {
    let memref = b.memref(op.memref(b));
    let start = memref.start(b);
    let holds = b.integer(Type::I1, 1);
    let alignment = b.index_value(Constant(op.alignment(b).into()));
    let mut state = OpState::new(intr::Assume::name());
    state.operands(&[holds]).operands(&[start, alignment]);
    state.attr("op_bundle_sizes", Attr::dense_array(Type::I32, &[2]));
    b.build(state.attr("op_bundle_tags", Attr::array(&[Attr::string("align")])));
    Ok(memref.descriptor)
}

/// Whether the elements of a memref lie side by side, in row-major order.
fn is_contiguous(ty: Type) -> bool {
    let Some(layout) = ty.strides() else { return false };
    let dense = xopt_ir::Strides::row_major(ty.dims()).strides;
    let is_dense = |dim: usize| {
        ty.dims()[dim] == 1 || layout.strides[dim] == dense[dim] && dense[dim] != DYNAMIC
    };
    ty.layout().is_none() || (0..dense.len()).all(is_dense)
}

fn copy(op: CopyOp, b: &mut Builder) -> Result<(), String> {
    let source = b.memref(op.source(b));
    let target = b.memref(op.target(b));
    let element = source.element(b);
    if is_contiguous(source.ty) && is_contiguous(target.ty) {
        let sizes = source.sizes(b);
        let count = b.product_of(&sizes);
        let bytes = b.byte_offset(element, &[count]);
        let from = source.start(b);
        let to = target.start(b);
        copy_bytes(b, to, from, bytes);
        return Ok(());
    }
    let callee = b.callee("memrefCopy", &[b.index, llvm::ptr(), llvm::ptr()], None)?;
    let top = b.emit::<intr::StackSave>(&[], llvm::ptr());
    let [from, to] = [source, target].map(|memref| {
        let unranked = memref.unranked(b);
        b.spill(unranked)
    });
    let bytes = b.byte_offset(element, &[Constant(1)]);
    b.call(callee, &[bytes, from, to]);
    intr::StackRestore::build(b, top);
    Ok(())
}

fn atomic(op: AtomicRmw, b: &mut Builder) -> Result<Value, String> {
    crate::arithmetic::check_floats(b)?;
    let operator = op.kind(b).operator();
    let value = b.lowered(op.value(b));
    let kind = match operator {
        None => AtomicBinOp::Xchg,
        Some(Operator::Add) => AtomicBinOp::Add,
        Some(Operator::And) => AtomicBinOp::And,
        Some(Operator::Or) => AtomicBinOp::Or,
        Some(Operator::Xor) => AtomicBinOp::Xor,
        Some(Operator::Max(Sign::Signed)) => AtomicBinOp::Max,
        Some(Operator::Min(Sign::Signed)) => AtomicBinOp::Min,
        Some(Operator::Max(Sign::Unsigned)) => AtomicBinOp::Umax,
        Some(Operator::Min(Sign::Unsigned)) => AtomicBinOp::Umin,
        Some(Operator::FAdd) => AtomicBinOp::Fadd,
        Some(Operator::MaxNum) => AtomicBinOp::Fmax,
        Some(Operator::MinNum) => AtomicBinOp::Fmin,
        Some(Operator::Maximum) => AtomicBinOp::Fmaximum,
        Some(Operator::Minimum) => AtomicBinOp::Fminimum,
        Some(other) => {
            return retry(op.memref(b), &op.indices(b), b, |b, old| {
                b.apply(other, &[old, value], b.ty(old))
            });
        }
    };
    atomic_bits(b)?;
    let address = element_address(op.memref(b), &op.indices(b), b);
    let attrs = [
        ("bin_op", AtomicBinOp::to_attr(kind)),
        ("ordering", AtomicOrdering::to_attr(AtomicOrdering::AcqRel)),
    ];
    Ok(b.emit_with(llvm::AtomicRmw::name(), &[address, value], b.ty(value), &attrs))
}

fn compare_and_swap(op: GenericAtomicRmw, b: &mut Builder) -> Result<Value, String> {
    let body = b.only_block(op.atomic_body(b)).ok_or("its body is not one block")?;
    retry(op.memref(b), &op.indices(b), b, |b, old| b.cx.inline(b.ir, body, &[old])[0])
}

/// The integer as wide as the op's result, if LLVM has atomics of that width.
fn atomic_bits(b: &Builder) -> Result<Type, String> {
    match b.result_type().width() {
        Some(width) if width >= 8 && width.is_power_of_two() => Ok(Type::int(width)),
        _ => Err("LLVM has no atomics of this width".into()),
    }
}

/// Replaces an element by what `update` makes of it, again and again until no other thread has come
/// between. Gives the element that was replaced.
fn retry(
    memref: Value,
    indices: &[Value],
    b: &mut Builder,
    update: impl FnOnce(&mut Builder, Value) -> Value,
) -> Result<Value, String> {
    b.check_may_branch()?;
    let ty = b.result_type();
    let bits = atomic_bits(b)?;
    let address = element_address(memref, indices, b);
    let first = b.load(address, bits);
    let [body, tail] = b.open_loop(&[bits]);
    llvm::Br::build(b, body, &[first]);
    b.set_cursor(Point::End(body));
    let expected = b.args(body)[0];
    let old = b.apply(Operator::Bitcast, &[expected], ty);
    let new = update(b, old);
    let new = b.apply(Operator::Bitcast, &[new], bits);
    let swap = llvm::CmpXchg::build(
        b,
        address,
        expected,
        new,
        AtomicOrdering::AcqRel,
        AtomicOrdering::Monotonic,
    )
    .result(b);
    let [found, is_done] = [0, 1].map(|field| b.extract(swap, &[field]));
    llvm::CondBr::build(b, is_done, tail, &[], body, &[found]);
    Ok(old)
}
