//! Passes that decide where the buffer of a `tensor.empty` will be.

use xopt_ir::Dominance;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_shapes::Slice;
use xopt_tensor::{Empty, ExtractSlice, InsertSlice, ParallelInsertSlice, tied_init};

use crate::{AllocTensor, MaterializeInDestination, ToTensor};

/// How many ops are followed back from an insertion.
const MAX_CHAIN: usize = 64;

/// Gives each `tensor.empty` a buffer of its own.
#[pass(name = "empty-tensor-to-alloc-tensor")]
fn allocate_empty(_: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    let rule = |op: Empty, ir: &mut Ir, _: &mut Converter| {
        Ok(AllocTensor::build(ir, &op.dynamic_sizes(ir), None, None, ir.ty(op.result(ir))))
    };
    Conversion::of(&["tensor.empty"]).rule(rule).full(ir)
}

/// The use of a `tensor.empty` that the source of `op` is computed in, by ops of the block that runs `op`.
fn first_use(ir: &Ir, op: Op, anchor: Op) -> Option<(Op, usize)> {
    let mut at = (op, 0);
    for _ in 0..MAX_CHAIN {
        let value = ir.operand(at.0, at.1);
        if ir.defined_by::<Empty>(value).is_some() {
            return Some(at).filter(|it| it.0 != op && ir.ty(value) == ir.ty(ir.operand(op, 0)));
        }
        let maker =
            ir.defining_op(value).filter(|&it| ir.parent_block(it) == ir.parent_block(anchor))?;
        at = (maker, tied_init(ir, value)?);
    }
    None
}

fn eliminate(ir: &mut Ir, op: Op, dominance: &Dominance) -> Option<()> {
    let is_parallel = ir.is::<ParallelInsertSlice>(op);
    let (user, index) = first_use(ir, op, if is_parallel { ir.parent_op(op)? } else { op })?;
    let (empty, dest) = (ir.operand(user, index), ir.operand(op, 1));
    if !ir.operands(op).skip(1).all(|it| dominance.is_available(ir, it, user)) {
        return None;
    }
    let ty = ir.ty(empty);
    ir.focus(user);
    let part = match ir.cast::<MaterializeInDestination>(op) {
        Some(_) if ir.ty(dest).is_tensor() => xopt_tensor::cast_to(ir, dest, ty),
        Some(store) => {
            // Writing the buffer early must not be seen, and no other op may come to work in it.
            let earlier = |&it: &Value| Some(ir.operand(ir.defining_op(it)?, tied_init(ir, it)?));
            let mut chain = std::iter::successors(Some(ir.operand(op, 0)), earlier)
                .take_while(|&it| it != empty);
            let between =
                std::iter::successors(Some(user), |&it| ir.next_op(it)).take_while(|&it| it != op);
            if !store.restrict(ir)
                || !chain.all(|it| ir.has_one_use(it))
                || ir.ty(dest).shape() != ty.shape()
                || !between.into_iter().all(|it| ir.has_no_effects(it))
            {
                return None;
            }
            store.set_restrict(ir, false);
            ToTensor::build(ir, dest, ty).set_restrict(ir, true).set_writable(ir, true).result(ir)
        }
        None => {
            let new = ExtractSlice::build(ir, dest, &[], &[], &[], &[], &[], &[], ty);
            Slice::of(ir, op).set_on(ir, new);
            new.result(ir)
        }
    };
    ir.set_operand(user, index, part);
    if let Some(unused) = ir.defining_op(empty).filter(|_| !ir.is_used(empty)) {
        ir.erase_op(unused);
    }
    Some(())
}

/// Computes what is inserted into a tensor in the place that it goes to, and not in a `tensor.empty`.
#[pass(name = "eliminate-empty-tensors", per_scope)]
fn eliminate_empty(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let inserts = |&op: &Op| {
        ir.is::<InsertSlice>(op)
            || ir.is::<ParallelInsertSlice>(op)
            || ir.is::<MaterializeInDestination>(op)
    };
    let dominance = Dominance::new();
    for op in Vec::from_iter(ir.walk(root).skip_isolated().filter(inserts)) {
        if eliminate(ir, op, &dominance).is_some() {
            cx.count("num-eliminated", 1);
        }
    }
    Ok(())
}
