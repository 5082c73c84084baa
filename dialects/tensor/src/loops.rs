//! Tensors that loops carry.

use xopt_ir::prelude::*;
use xopt_ir::{CarriedValue, Loop};
use xopt_scf::{For, Forall};

use crate::cast::{Cast, cast_to, more_static};
use crate::interfaces::tied_init;
use crate::sizes::Dim;
use crate::slices::ParallelInsertSlice;

/// How many ops are followed back from a yield.
const MAX_CHAIN: usize = 256;

fn carried_with(ir: &Ir, op: Op, is_it: impl Fn(&CarriedValue) -> bool) -> Option<CarriedValue> {
    ir.interface::<dyn Loop>(op)?.carried_values(ir)?.into_iter().find(is_it)
}

/// The operand that a shared tensor of an `scf.forall` starts as, given its argument or its result.
fn shared_init(ir: &Ir, value: Value) -> Option<Value> {
    let op: Forall =
        ir.cast(ir.defining_op(value).or_else(|| Some(ir.block_owner(ir.value_block(value)?)))?)?;
    let index = ir
        .results(op)
        .position(|it| it == value)
        .or(op.shared_args(ir).iter().position(|&it| it == value))?;
    Some(op.outputs(ir)[index])
}

/// Whether each iteration yields a tensor of the sizes that it was given.
fn keeps_sizes(ir: &Ir, carried: CarriedValue, budget: &mut usize) -> bool {
    let mut value = carried.yielded;
    while value != carried.arg && *budget > 0 {
        *budget -= 1;
        let Some(op) = ir.defining_op(value) else { return false };
        let tied = tied_init(ir, value).map(|init| ir.operand(op, init));
        let cast = || Some(ir.cast::<Cast>(op)?.source(ir));
        let inner = || {
            Some(
                carried_with(ir, op, |it| it.result == value)
                    .filter(|&it| keeps_sizes(ir, it, budget))?
                    .init,
            )
        };
        match tied.or_else(cast).or_else(|| shared_init(ir, value)).or_else(inner) {
            Some(earlier) => value = earlier,
            None => return false,
        }
    }
    value == carried.arg
}

/// A tensor that a loop does not resize has the sizes that it began with.
#[pattern]
pub fn size_of_carried(op: Dim, ir: &mut Ir) -> Option<Rewritten> {
    let source = op.source(ir);
    let init = shared_init(ir, source).or_else(|| {
        let owner =
            ir.defining_op(source).or_else(|| Some(ir.block_owner(ir.value_block(source)?)))?;
        let carried = carried_with(ir, owner, |it| it.arg == source || it.result == source)?;
        keeps_sizes(ir, carried, &mut { MAX_CHAIN }).then_some(carried.init)
    });
    op.set_source(ir, init.filter(|&it| it != source)?);
    Some(Rewritten)
}

#[fold]
fn size_of_shared(op: Dim, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    f.defined_by::<Forall>(source)?;
    Some(Update::new().operand(0, shared_init(f, source).filter(|&it| it != source)?).into())
}

/// Gives a carried tensor the type of `init`, with casts where the old one is needed.
fn retype(ir: &mut Ir, op: Op, index: usize, operand: usize, arg: Value, init: Value) -> Rewritten {
    let (old, new) = (ir.ty(arg), ir.ty(init));
    let mut types = ir.result_types(op);
    types[index] = new;
    ir.set_type(arg, new);
    if let Some(body) = ir.value_block(arg) {
        let cast = ir.at(Point::Start(body), |ir| Cast::build(ir, arg, old));
        let is_destination = |ir: &Ir, op: Op| {
            ir.cast::<ParallelInsertSlice>(op).is_some_and(|it| it.dest(ir) == arg)
        };
        ir.replace_uses_if(arg, cast.dest(ir), |ir, it| {
            it.op != cast.into() && !(is_destination(ir, it.op) && it.index == 1)
        });
    }
    let twin = ir.rebuild(op, &types);
    ir.set_operand(twin, operand, init);
    let mut results = Values::from_iter(ir.results(twin));
    results[index] = cast_to(ir, results[index], old);
    ir.replace_op(op, results)
}

/// A loop that keeps the sizes of a tensor can carry what a cast of it forgot.
#[pattern(canonicalize)]
fn cast_into_loop(op: For, ir: &mut Ir) -> Option<Rewritten> {
    let all = op.carried_values(ir)?;
    let precise = |(index, &carried): (usize, &CarriedValue)| {
        let init = more_static(ir, carried.init)?;
        keeps_sizes(ir, carried, &mut { MAX_CHAIN }).then_some((index, carried, init))
    };
    let (index, carried, init) = all.iter().enumerate().find_map(precise)?;
    let end = ir.terminator(op.body(ir))?;
    let yielded = ir.at(Point::Before(end), |ir| cast_to(ir, carried.yielded, ir.ty(init)));
    ir.set_operand(end, index, yielded);
    let operand = ir.operands(op).len() - all.len() + index;
    Some(retype(ir, op.into(), index, operand, carried.arg, init))
}

#[pattern(canonicalize)]
fn cast_into_forall(op: Forall, ir: &mut Ir) -> Option<Rewritten> {
    let outputs = op.outputs(ir);
    let precise = |index: usize| {
        let init = more_static(ir, outputs[index])?;
        let fits = |user| {
            ir.cast::<ParallelInsertSlice>(user)
                .is_none_or(|it| it.slice(ir).overrun(ir.ty(init).dims()).is_none())
        };
        ir.users(op.shared_args(ir)[index]).all(fits).then_some((index, init))
    };
    let (index, init) = (0..outputs.len()).find_map(precise)?;
    let operand = ir.operands(op).len() - outputs.len() + index;
    Some(retype(ir, op.into(), index, operand, op.shared_args(ir)[index], init))
}
