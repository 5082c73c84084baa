//! The canonicalization of branches.

use rustc_hash::FxHashSet;
use xopt_arith::Select;
use xopt_ir::Branch;
use xopt_ir::prelude::*;

use crate::{Br, CondBr, Switch};

/// How far a chain of blocks that only branch on is followed, to see that it is no cycle.
const MAX_DETOUR: usize = 16;

/// Replaces a branch by one that always takes this successor.
fn always_take(ir: &mut Ir, op: Op, successor: usize) -> Option<Rewritten> {
    let operands = ir.successor_operands(op, successor)?;
    Br::build(ir, ir.successor(op, successor), &operands);
    Some(ir.erase_op(op))
}

/// The branch that is the only way into the block of `op`, unless that is `op` itself.
fn only_way_in(ir: &Ir, op: Op) -> Option<Use> {
    ir.only_block_use(ir.parent_block(op)?).filter(|edge| edge.op != op)
}

/// A block that is only entered from here continues this one.
#[pattern(canonicalize)]
fn merge_with_only_successor(op: Br, ir: &mut Ir) -> Option<Rewritten> {
    let block = ir.parent_block(op)?;
    let dest = op.dest(ir);
    let operands = op.operands(ir);
    if dest == block || ir.only_block_use(dest).is_none() {
        return None;
    }
    // A chain merges from its head, so that no op moves twice.
    let is_inside_chain = only_way_in(ir, op.into()).is_some_and(|edge| ir.is::<Br>(edge.op));
    if is_inside_chain || operands.iter().any(|&operand| ir.value_block(operand) == Some(dest)) {
        return None;
    }
    ir.erase_op(op);
    ir.inline_block(dest, Point::End(block), &operands);
    Some(Rewritten)
}

/// The branch of a block that holds nothing else, and whose arguments serve nothing else.
fn detour(ir: &Ir, block: Block) -> Option<Br> {
    let onward: Br = ir.cast(ir.first_op(block)?)?;
    let only_passed_on =
        ir.args(block).iter().all(|&arg| ir.users(arg).all(|user| user == onward.into()));
    only_passed_on.then_some(onward)
}

/// A branch to a block that only branches on goes straight there.
#[pattern(canonicalize, ops(Br, CondBr, Switch))]
fn skip_detours(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let mut dests = Vec::new();
    let mut changes = Vec::new();
    for (successor, via) in ir.successors(op).enumerate() {
        let Some(onward) = detour(ir, via) else { continue };
        if (0..MAX_DETOUR).try_fold(onward, |last, _| detour(ir, last.dest(ir))).is_none() {
            let passed: Mapping =
                ir.args(via).iter().copied().zip(ir.successor_operands(op, successor)?).collect();
            changes.push((successor, ir.operands(onward).map(|it| passed.value(it)).collect()));
            dests.push((successor, onward.dest(ir)));
        }
    }
    dests.first()?;
    ir.interface::<dyn Branch>(op)?.set_forwarded(ir, &changes);
    dests.into_iter().for_each(|(successor, dest)| ir.set_successor(op, successor, dest));
    Some(Rewritten)
}

/// A branch on a constant needs no choice.
#[pattern(canonicalize, ops(CondBr, Switch))]
fn branch_on_constant(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    ir.constant(ir.operand(op, 0))?;
    let taken = ir.interface::<dyn Branch>(op)?.taken(ir, &|value| ir.constant(value))?;
    always_take(ir, op, taken)
}

/// Two ways to one block become one, with the operands selected if they differ.
#[pattern(canonicalize)]
fn both_ways_to_one_block(op: CondBr, ir: &mut Ir) -> Option<Rewritten> {
    let (dest, condition) = (op.true_dest(ir), op.condition(ir));
    if dest != op.false_dest(ir) {
        return None;
    }
    let (yes, no) = (op.true_operands(ir), op.false_operands(ir));
    if yes != no && ir.block_uses(dest).nth(2).is_some() {
        return None;
    }
    let choose =
        |(yes, no)| if yes == no { yes } else { Select::build(ir, condition, yes, no).result(ir) };
    let operands: Values = yes.into_iter().zip(no).map(choose).collect();
    Br::build(ir, dest, &operands);
    Some(ir.erase_op(op))
}

/// The way into a block has decided this condition already.
#[pattern(canonicalize)]
fn condition_decided_before(op: CondBr, ir: &mut Ir) -> Option<Rewritten> {
    let edge = only_way_in(ir, op.into())?;
    ir.cast::<CondBr>(edge.op).filter(|earlier| earlier.condition(ir) == op.condition(ir))?;
    always_take(ir, op.into(), edge.index)
}

/// In a block that only one side of a branch leads to, the condition is a constant.
#[pattern(canonicalize)]
fn condition_known_in_successor(op: CondBr, ir: &mut Ir) -> Option<Rewritten> {
    let condition = op.condition(ir);
    let mut rewritten = None;
    if ir.has_one_use(condition) || ir.constant(condition).is_some() {
        return None;
    }
    for (dest, truth) in [(op.true_dest(ir), 1), (op.false_dest(ir), 0)] {
        if ir.only_block_use(dest).is_none() || ir.value_block(condition) == Some(dest) {
            continue;
        }
        let users =
            Vec::from_iter(ir.ops(dest).filter(|&it| ir.operands(it).any(|it| it == condition)));
        if users.is_empty() {
            continue;
        }
        let known = xopt_arith::constant(ir, Type::I1, truth);
        rewritten = Some(Rewritten);
        for user in users {
            let operands = ir.operands(user).map(|it| if it == condition { known } else { it });
            ir.set_operands(user, &Values::from_iter(operands));
        }
    }
    rewritten
}

/// A side that leads straight to `ub.unreachable` is never taken.
#[pattern(canonicalize)]
fn side_that_is_unreachable(op: CondBr, ir: &mut Ir) -> Option<Rewritten> {
    let is_dead_end =
        |block| ir.first_op(block).is_some_and(|first| ir.is::<xopt_ub::Unreachable>(first));
    let dead = ir.successors(op).position(is_dead_end)?;
    always_take(ir, op.into(), 1 - dead)
}

/// The way into a block has decided this flag already.
#[pattern(canonicalize)]
fn flag_decided_before(op: Switch, ir: &mut Ir) -> Option<Rewritten> {
    let edge = only_way_in(ir, op.into())?;
    let earlier = ir.cast::<Switch>(edge.op).filter(|earlier| earlier.flag(ir) == op.flag(ir))?;
    let value = earlier.cases(ir).swap_remove(edge.index.checked_sub(1)?).value;
    always_take(ir, op.into(), op.successor_for(ir, &value))
}

/// Drops the cases that do what the default does, or that an earlier case or switch has taken.
#[pattern(canonicalize)]
fn needless_cases(op: Switch, ir: &mut Ir) -> Option<Rewritten> {
    let flag = op.flag(ir);
    let default = op.default_dest(ir);
    let default_operands = op.default_operands(ir);
    let by_default = only_way_in(ir, op.into()).filter(|edge| edge.index == 0);
    let earlier =
        by_default.and_then(|edge| ir.cast::<Switch>(edge.op)).filter(|it| it.flag(ir) == flag);
    let mut taken: FxHashSet<Int> =
        earlier.iter().flat_map(|it| it.cases(ir)).map(|case| case.value).collect();
    let mut cases = op.cases(ir);
    let count = cases.len();
    cases.retain(|case| {
        taken.insert(case.value.clone())
            && (case.dest, &case.operands) != (default, &default_operands)
    });
    if cases.is_empty() {
        return always_take(ir, op.into(), 0);
    }
    (cases.len() < count).then(|| {
        Switch::build(ir, flag, default, &default_operands, &cases);
        ir.erase_op(op)
    })
}
