//! Transposes and broadcasts of one another.

use xopt_ir::prelude::*;
use xopt_tensor::{Empty, producer, reshaped_constant};

use crate::layout_ops::{Broadcast, Transpose};

#[fold(ops(Transpose, Broadcast))]
fn moved_splat(op: Op, f: &Folder) -> Option<Fold> {
    let splat = f.constant(f.operand(op, 0)).filter(|it| it.as_splat().is_some())?;
    reshaped_constant(f, splat, f.ty(f.results(op).next()?)).map(Fold::from)
}

#[pattern(canonicalize)]
fn transpose_of_transpose(op: Transpose, ir: &mut Ir) -> Option<Rewritten> {
    let inner = producer::<Transpose>(ir, op.input(ir))?;
    let order =
        Vec::from_iter(op.permutation(ir).iter().map(|&dim| inner.permutation(ir)[dim as usize]));
    op.set_input(ir, inner.input(ir)).set_permutation(ir, &order);
    Some(Rewritten)
}

/// The dimensions of a broadcast's result that come from its input.
fn kept_dims(ir: &Ir, op: Broadcast) -> Vec<i64> {
    (0..ir.ty(op.init(ir)).dims().len() as i64)
        .filter(|dim| !op.dimensions(ir).contains(dim))
        .collect()
}

#[pattern(canonicalize)]
fn broadcast_of_broadcast(op: Broadcast, ir: &mut Ir) -> Option<Rewritten> {
    let inner = producer::<Broadcast>(ir, op.input(ir))?;
    let kept = kept_dims(ir, op);
    let mut added = Vec::from_iter(
        inner
            .dimensions(ir)
            .iter()
            .map(|&dim| kept[dim as usize])
            .chain(op.dimensions(ir).iter().copied()),
    );
    added.sort_unstable();
    op.set_input(ir, inner.input(ir)).set_dimensions(ir, &added);
    Some(Rewritten)
}

/// It is less work to transpose first.
#[pattern(canonicalize)]
fn transpose_of_broadcast(op: Transpose, ir: &mut Ir) -> Option<Rewritten> {
    let inner = producer::<Broadcast>(ir, op.input(ir)).filter(|_| ir.has_one_use(op.input(ir)))?;
    let (order, kept, input) = (op.permutation(ir), kept_dims(ir, inner), inner.input(ir));
    let small_order = Vec::from_iter(
        order.iter().filter_map(|dim| Some(kept.iter().position(|it| it == dim)? as i64)),
    );
    let added = Vec::from_iter((0..).zip(order).filter(|it| !kept.contains(it.1)).map(|it| it.0));
    let sizes =
        Vec::from_iter(small_order.iter().map(|&dim| xopt_tensor::size(ir, input, dim as usize)));
    let init = Empty::of_sizes(ir, &sizes, ir.ty(input).element()).result(ir);
    let small = Transpose::build(ir, input, init, &small_order);
    let new = Broadcast::build(ir, ir.result(small, 0), op.init(ir), &added);
    Some(ir.replace_op(op, new))
}
