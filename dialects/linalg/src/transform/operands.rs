//! Giving a `linalg.generic` fewer operands.

use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_tensor::{Empty, Extract, Splat, more_static};

use crate::generic::{Generic, IndexOp};
use crate::simplify::filled;
use crate::structured::{StructuredOp, positions_of};

/// Whether each loop still has a size without one operand.
fn is_needless_for_sizes(op: &StructuredOp, operand: usize) -> bool {
    (0..op.iterators.len()).all(|dim| positions_of(&op.maps, dim).any(|it| it.0 != operand))
}

fn drop_input(ir: &mut Ir, op: &StructuredOp, input: usize) -> Rewritten {
    let (mut inputs, mut maps) = (op.inputs().to_vec(), op.maps.clone());
    inputs.remove(input);
    maps.remove(input);
    ir.erase_args(op.body, |index| index == input);
    Generic::from_op_unchecked(op.op).set_inputs(ir, &inputs).set_indexing_maps(ir, maps);
    Rewritten
}

/// An input goes if it is not read, or if another is the same.
#[pattern]
pub(super) fn needless_input(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op)?;
    let twin = |input: usize| {
        (0..input)
            .find(|&it| (op.operands[it], op.maps[it]) == (op.operands[input], op.maps[input]))
    };
    let input = (0..op.input_count)
        .find(|&it| twin(it).is_some() || !op.reads(ir, it) && is_needless_for_sizes(&op, it))?;
    if let Some(twin) = twin(input) {
        ir.replace_all_uses(ir.args(op.body)[input], ir.args(op.body)[twin]);
    }
    Some(drop_input(ir, &op, input))
}

/// The body can use the one value that an input has throughout.
#[pattern]
pub(super) fn uniform_input(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op).filter(|it| it.is_on_tensors(ir))?;
    for (index, &input) in
        op.inputs().iter().enumerate().filter(|it| op.reads(ir, it.0)).collect::<Vec<_>>()
    {
        let arg = ir.args(op.body)[index];
        let splat =
            ir.constant(input).and_then(Attr::as_splat).filter(|_| ir.ty(arg).width().is_some());
        let value = match splat {
            Some(number) => {
                xopt_arith::materialize(ir, Attr::splat(ir.ty(arg), number), ir.ty(arg))
            }
            None => filled(ir, input)
                .map(|it| it.0)
                .or(ir.defined_by::<Splat>(input).map(|it| it.input(ir))),
        };
        if let Some(value) = value {
            ir.replace_all_uses(arg, value);
            return Some(Rewritten);
        }
    }
    None
}

/// An init that is overwritten need not be computed first.
#[pattern]
pub(super) fn overwritten_init(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op).filter(|it| it.is_on_tensors(ir))?;
    let is_needless = |&init: &usize| {
        let uncast = more_static(ir, op.operands[init]).unwrap_or(op.operands[init]);
        ir.defined_by::<Empty>(uncast).is_none() && op.overwrites(ir, init)
    };
    let init = (op.input_count..op.operands.len()).find(is_needless)?;
    let old = op.operands[init];
    let sizes = xopt_ir::Mixed::split(&xopt_tensor::sizes(ir, old)).1;
    let empty = Empty::build(ir, &sizes, ir.ty(old)).result(ir);
    ir.set_operand(op.op, init, empty);
    Some(Rewritten)
}

/// A result goes if nothing uses it, and no other is made from it.
#[pattern]
pub(super) fn unused_result(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op)
        .filter(|it| it.is_on_tensors(ir) && it.inits().len() > 1 && it.has_pure_body(ir))?;
    let end = ir.last_op(op.body)?;
    let is_unused = |&result: &usize| {
        let mut made = vec![ir.args(op.body)[op.input_count + result]];
        for inner in ir.ops(op.body).filter(|&it| it != end) {
            if ir.walk(inner).flat_map(|it| ir.operands(it)).any(|it| made.contains(&it)) {
                made.extend(ir.results(inner));
            }
        }
        let feeds_others = ir
            .operands(end)
            .enumerate()
            .any(|(other, value)| other != result && made.contains(&value));
        !ir.is_used(ir.result(op.op, result))
            && !feeds_others
            && is_needless_for_sizes(&op, op.input_count + result)
    };
    let unused = (0..op.inits().len()).find(is_unused)?;
    let place = op.input_count + unused;
    let (mut inits, mut maps) = (op.inits().to_vec(), op.maps.clone());
    let init = inits.remove(unused);
    maps.remove(place);
    let new = Generic::build(ir, op.inputs(), &inits, &maps, &op.iterators, |ir, args| {
        let any = xopt_ub::Poison::build(ir, ir.ty(init).element()).result(ir);
        let elements = [&args[..place], &[any], &args[place..]].concat();
        let mut yielded =
            op.inline_copy(ir, &elements, |ir, dim| IndexOp::build(ir, dim as i64).result(ir));
        yielded.remove(unused);
        yielded
    });
    let mut results = Values::from_iter(ir.results(new));
    results.insert(unused, init);
    Some(ir.replace_op(op.op, results))
}

#[pattern]
fn scalar_input(op: Generic, ir: &mut Ir) -> Option<Rewritten> {
    let op = StructuredOp::of(ir, op).filter(|it| it.is_on_tensors(ir))?;
    let point = |input: usize| {
        let point = op.maps[input]
            .results()
            .iter()
            .map(|it| it.as_constant())
            .collect::<Option<Vec<_>>>()?;
        let is_inside = point
            .iter()
            .zip(ir.ty(op.operands[input]).dims())
            .all(|(index, &size)| (0..size).contains(index));
        is_inside.then_some((input, point))
    };
    let (input, point) = (0..op.input_count).find_map(point)?;
    let mut value = op.operands[input];
    if ir.ty(value).is_tensor() {
        ir.set_cursor(Point::Start(op.body));
        let point = Values::from_iter(point.into_iter().map(|it| xopt_arith::index(ir, it)));
        value = Extract::build(ir, value, &point).result(ir);
    }
    ir.replace_all_uses(ir.args(op.body)[input], value);
    Some(drop_input(ir, &op, input))
}

/// Has the body of each `linalg.generic` read the inputs of which it takes just one element.
#[pass(name = "linalg-inline-scalar-operands", per_scope)]
fn inline_scalars(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[scalar_input]).run(ir, root).map(drop)
}
