//! `loop-invariant-subset-hoisting`: a loop that rewrites one part of a tensor again and again carries that part.
//!
//! ```text
//! for iter_args(%t = %init) {            %first = extract %init[S]
//!   %a = extract %t[S]                   %r:2 = for iter_args(%t = %init, %a = %first) {
//!   %u = insert f(%a) into %t[S]   =>      yield %t, f(%a)
//!   yield %u                             }
//! }                                      insert %r#1 into %r#0[S]
//! ```
//!
//! Invariant: every other op between the argument and the yield works on a part that is apart from `S`.

use xopt_ir::prelude::*;
use xopt_ir::{CarriedValue, Loop};
use xopt_pass::prelude::*;

use crate::interfaces::{Part, Subset};

/// The ops that read and replace parts of a carried tensor, in order, if nothing else uses it.
fn chain(ir: &Ir, carried: CarriedValue) -> Option<Vec<(Op, Part)>> {
    let body = ir.value_block(carried.arg)?;
    let mut ops = Vec::new();
    let mut version = carried.arg;
    while version != carried.yielded {
        let mut next = None;
        for user in ir.users(version) {
            let part = ir.interface::<dyn Subset>(user)?.part(ir)?;
            let is_whole_alone = ir
                .operands(user)
                .enumerate()
                .all(|(index, it)| (it == version) == (index == part.whole));
            if !is_whole_alone
                || ir.parent_block(user) != Some(body)
                || part.inserted.is_some() && next.is_some()
            {
                return None;
            }
            if part.inserted.is_some() {
                next = Some((user, part));
            } else {
                ops.push((user, part));
            }
        }
        version = ir.result(next.as_ref()?.0, 0);
        ops.extend(next);
    }
    ir.has_one_use(version).then_some(ops)
}

/// An extraction and the insertion that follows it, which can leave the loop together.
fn find_pair(ir: &Ir, op: Op, ops: &[(Op, Part)], runs: bool) -> Option<[(Op, Part); 2]> {
    let is_invariant = |(it, part): &(Op, Part)| {
        let is_fixed = |(index, value)| {
            index == part.whole || Some(index) == part.inserted || !ir.is_defined_inside(value, op)
        };
        ir.operands(*it).enumerate().all(is_fixed) && (runs || ir.is_speculatable(*it))
    };
    let pair_from = |index: usize| {
        let read = &ops[index];
        let mut overlapping =
            ops.iter().enumerate().filter(|(_, it)| !it.1.slice.is_apart_from(&read.1.slice));
        let (Some((first, _)), Some((_, write)), None) =
            (overlapping.next(), overlapping.next(), overlapping.next())
        else {
            return None;
        };
        let is_alike = (&read.1.slice, read.1.order) == (&write.1.slice, write.1.order)
            && ir.ty(ir.result(read.0, 0)) == ir.ty(ir.operand(write.0, write.1.inserted?));
        let can_leave = first == index
            && read.1.inserted.is_none()
            && is_invariant(read)
            && is_invariant(write);
        (is_alike && can_leave).then(|| [read.clone(), write.clone()])
    };
    (0..ops.len()).find_map(pair_from)
}

/// Returns the loop that takes the place of `op`.
fn hoist(ir: &mut Ir, op: Op, carried: CarriedValue, [read, write]: [(Op, Part); 2]) -> Option<Op> {
    let body = ir.value_block(carried.arg)?;
    let end = ir.terminator(body)?;
    let inserted = write.1.inserted?;
    let part = ir.result(read.0, 0);
    let arg = ir.add_arg(body, ir.ty(part), ir.loc(read.0));
    ir.replace_all_uses(part, arg);
    ir.move_op(read.0, Point::Before(op));
    ir.set_operand(read.0, read.1.whole, carried.init);
    let count = ir.operands(end).len();
    ir.insert_operand(end, count, ir.operand(write.0, inserted));

    ir.focus(op);
    let new = ir.rebuild(op, &[&ir.result_types(op)[..], &[ir.ty(part)]].concat());
    let group = ir.name(new).def().operands.len() - 1;
    let inits = [&ir.operand_slice(new, ir.operand_group(new, group))[..], &[part]].concat();
    ir.set_operand_group(new, group, &inits);
    let mut results = Values::from_iter(ir.results(new));
    let last_part = results.pop()?;
    let index = ir.results(op).position(|it| it == carried.result)?;
    let whole = ir.result(write.0, 0);
    ir.replace_all_uses(whole, ir.operand(write.0, write.1.whole));
    ir.move_op(write.0, Point::Before(op));
    ir.set_operand(write.0, write.1.whole, std::mem::replace(&mut results[index], whole));
    ir.set_operand(write.0, inserted, last_part);
    ir.replace_op(op, results);
    Some(new)
}

fn hoist_one(ir: &mut Ir, op: Op) -> Option<Op> {
    let view = ir.interface::<dyn Loop>(op).filter(|it| !it.is_parallel(ir))?;
    let runs = view.trip_count(ir).is_some_and(|count| count > 0);
    let all = view.carried_values(ir)?;
    let with_pair =
        |&carried: &CarriedValue| Some((carried, find_pair(ir, op, &chain(ir, carried)?, runs)?));
    // The new value goes last, so the others must.
    let is_last =
        ir.operands(op).rev().zip(all.iter().rev()).all(|(operand, it)| operand == it.init);
    let (carried, pair) =
        all.iter().filter(|it| is_last && ir.ty(it.arg).is_tensor()).find_map(with_pair)?;
    hoist(ir, op, carried, pair)
}

/// Moves the reading and writing of a fixed part of a carried tensor out of its loop.
#[pass(name = "loop-invariant-subset-hoisting", per_scope)]
fn hoist_subsets(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for mut op in Vec::from_iter(ir.walk_post(root).skip_isolated().filter(|&op| op != root)) {
        while ir.contains(op)
            && let Some(new) = hoist_one(ir, op)
        {
            cx.count("num-hoisted", 1);
            op = new;
        }
    }
    Ok(())
}
