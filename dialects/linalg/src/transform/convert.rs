//! Other ops as `linalg.generic`.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_tensor::{Empty, Generate, InsertSlice, Pad, ResultSizes, Slice, cast_to};

use crate::generic::Generic;
use crate::named::{Fill, Named};
use crate::structured::StructuredOp;

/// Replaces a structured op by the `linalg.generic` that does the same.
pub(super) fn generalize(ir: &mut Ir, op: &StructuredOp) -> Generic {
    ir.focus(op.op);
    let new = Generic::build_bare(
        ir,
        op.inputs(),
        op.inits(),
        op.maps.clone(),
        op.iterators.clone(),
        &ir.result_types(op.op),
    );
    ir.move_block(op.body, new.region(ir), None);
    ir.replace_op(op.op, new);
    new
}

/// Spells each structured op out as a `linalg.generic`.
#[pass(name = "linalg-generalize-named-ops", per_scope)]
fn generalize_all(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in Vec::from_iter(ir.walk(root).skip_isolated().filter(|&op| !ir.is::<Generic>(op))) {
        if let Some(op) = StructuredOp::of(ir, op) {
            generalize(ir, &op);
        }
    }
    Rewrite::new(&[]).run(ir, root).map(drop)
}

fn convert_elementwise(ir: &mut Ir, op: Op) -> Option<()> {
    let operands = Values::from_iter(ir.operands(op));
    let is_ranked = |ty: &Type| ty.is_tensor() && ty.rank().is_some();
    let like = *operands.iter().find(|&&it| is_ranked(&ir.ty(it)))?;
    let types = ir.result_types(op);
    if !ir.has_trait(op, Trait::Elementwise)
        || !types.iter().all(is_ranked)
        || ir.operand_types(op).iter().any(|ty| ty.is_shaped() && !is_ranked(ty))
    {
        return None;
    }
    ir.focus(op);
    let init = |&ty: &Type| {
        if let Some(&same) = operands.iter().find(|&&it| ir.ty(it) == ty) {
            return same;
        }
        let open = (0..ty.dims().len()).filter(|&dim| ty.dims()[dim] == DYNAMIC);
        let size = |dim| {
            let size = xopt_tensor::size(ir, like, dim);
            xopt_arith::index_value(ir, size)
        };
        let sizes = Values::from_iter(open.map(size));
        Empty::build(ir, &sizes, ty).result(ir)
    };
    let inits = Values::from_iter(types.iter().map(init));
    let new = Generic::elementwise(ir, &operands, &inits, |ir, args| {
        let point = ir.cursor();
        let scalar = ir.rebuild(op, &Types::from_iter(types.iter().map(|ty| ty.element())));
        ir.move_op(scalar, point);
        ir.set_operands(scalar, &args[..operands.len()]);
        ir.results(scalar).collect()
    });
    ir.replace_op(op, new);
    Some(())
}

/// Makes a `linalg.generic` of each op that works lane by lane on ranked tensors.
#[pass(name = "convert-elementwise-to-linalg", per_scope)]
fn convert_all_elementwise(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for op in Vec::from_iter(
        ir.walk(root).skip_isolated().filter(|&op| ir.has_trait(op, Trait::Elementwise)),
    ) {
        convert_elementwise(ir, op);
    }
    Ok(())
}

fn convert_pad(op: Pad, ir: &mut Ir, _: &mut Converter) -> Result<Value, String> {
    let (source, ty, body) = (op.source(ir), ir.ty(op.result(ir)), op.body(ir));
    if !ir.ops(body).all(|it| ir.is_pure(it)) {
        return Err("its body must not run where the source is".into());
    }
    if op.is_negative(ir) {
        return Err("it pads by a negative amount".into());
    }
    let mut open = Values::new();
    for dim in (0..ty.dims().len()).filter(|&dim| ty.dims()[dim] == DYNAMIC) {
        let size = op.build_size(ir, 0, dim).unwrap_or(Mixed::Constant(0));
        open.push(xopt_arith::index_value(ir, size));
    }
    let padding =
        if op.uniform_value(ir).is_some() && ir.args(body).iter().all(|&it| !ir.is_used(it)) {
            let zero = xopt_arith::index(ir, 0);
            let value = ir.inline_body(body, ir.cursor(), &vec![zero; ty.dims().len()])[0];
            if let Some(unused) = ir.defining_op(zero) {
                ir.erase_op(unused);
            }
            let init = Empty::build(ir, &open, ty).result(ir);
            Op::from(Fill::build_named(ir, &[value], init)?)
        } else {
            let generate = Generate::build(ir, &open, ty);
            ir.move_block(body, ir.region(generate, 0), None);
            generate.into()
        };
    let slice = Slice::new(&op.amounts(ir)[0], &xopt_tensor::sizes(ir, source));
    if ir.ty(source).dims().contains(&0) {
        return Ok(ir.result(padding, 0));
    }
    let whole = InsertSlice::of_slice(ir, source, ir.result(padding, 0), &slice).result(ir);
    Ok(cast_to(ir, whole, ty))
}

/// Replaces `tensor.pad` by a tensor of the padding, and an insertion into that.
#[pass(name = "convert-tensor-to-linalg")]
fn convert_tensor(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    Conversion::of(&["tensor.pad"]).rule(convert_pad).partial(ir, cx)
}
