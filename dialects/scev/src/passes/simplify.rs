//! `--scev-simplify`: final value replacement, loop deletion and the merging of induction variables.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_cf::{Br, CondBr};
use xopt_ir::Computation;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::{Replaced, affine_inputs, analyse_loops, defined_in, erase_dead_ops};
use crate::analysis::{Carried, Exit, LoopInfo, branch_condition};
use crate::{Expr, LoopId, ScalarEvolution};

/// How many nodes a closed form may have, if its loop must run anyway.
const MAX_CHEAP_SIZE: u32 = 64;

/// Replaces what loops compute by closed forms, merges equal induction variables and decides comparisons.
#[pass(name = "scev-simplify", per_scope)]
fn scev_simplify(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let Some(mut scev) = analyse_loops(ir, root) else { return Ok(()) };
    let mut plan = Plan { affine_inputs: affine_inputs(ir, root), ..Plan::default() };
    for id in scev.loops(ir) {
        if !plan.is_deleted(&scev, Some(id)) && plan.delete(ir, &mut scev, id).is_none() {
            plan.replace_results(ir, &mut scev, id);
            plan.merge_ivs(ir, &scev, id);
        }
    }
    for op in Vec::from_iter(ir.walk(root).skip_isolated().skip(1)) {
        plan.simplify_op(ir, &mut scev, op);
    }

    cx.count("num-loops-deleted", plan.deleted.len());
    cx.count("num-values-replaced", plan.values.len() + plan.uses.len());
    if plan.apply(ir, &scev) {
        erase_dead_ops(ir, root);
    }
    Ok(())
}

#[derive(Default)]
struct Plan {
    affine_inputs: FxHashSet<Value>,
    /// Old values and new ones.
    values: Vec<(Value, Value)>,
    uses: Vec<(Use, Value)>,
    /// In order, each with the first op that goes.
    deleted: Vec<(LoopId, Op)>,
}

/// How a carried value is stepped.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stepping {
    /// It is poison only where its evolution is, so it can stand for any equal one.
    PoisonSafe,
    /// It can stand only for another that is made in the same way.
    Like { init: Value, step: Value, by: Computation },
}

fn stepping(ir: &Ir, scev: &ScalarEvolution, carried: &Carried) -> Option<Stepping> {
    let init = carried.init_value?;
    let (op, step) = scev.increment(ir, carried)?;
    let by = ir.computation(op)?;
    let is_safe = by.flags.is_empty() && [init, step].iter().all(|&it| scev.is_poison_safe(ir, it));
    Some(if is_safe { Stepping::PoisonSafe } else { Stepping::Like { init, step, by } })
}

/// The values of a loop of blocks that its exits or what follows need. `None` if it has another
/// way in or out than a branch to its header and its known tests.
fn needed_values(ir: &Ir, info: &LoopInfo, blocks: &[Block]) -> Option<Vec<Value>> {
    let members: FxHashSet<Block> = blocks.iter().copied().collect();
    let region = ir.block_region(blocks[0]);
    let exits: FxHashSet<Op> = info.exits.iter().map(|it| it.terminator).collect();
    if !blocks[1..].iter().flat_map(|&it| ir.predecessors(it)).all(|it| members.contains(&it)) {
        return None;
    }
    let last = info.exits.last()?.terminator;
    let mut is_needed = FxHashSet::default();
    for exit in info.exits.iter().map(|it| it.terminator) {
        let way_out = ir.successors(exit).position(|it| !members.contains(&it))?;
        is_needed.extend(ir.successor_operands(exit, way_out)?);
        let (test, _) = branch_condition(ir, exit)?;
        if exit != last {
            is_needed.insert(test);
        }
    }
    let is_outside = |user| {
        let block = ir.ancestor_in(region, user).and_then(|it| ir.parent_block(it));
        !exits.contains(&user) && !block.is_some_and(|it| members.contains(&it))
    };
    let defined = blocks.iter().flat_map(|&block| defined_in(ir, block));
    Some(defined.filter(|&it| is_needed.contains(&it) || ir.users(it).any(is_outside)).collect())
}

impl Plan {
    fn is_deleted(&self, scev: &ScalarEvolution, within: Option<LoopId>) -> bool {
        let earlier = self.deleted.partition_point(|it| Some(it.0) <= within);
        self.deleted[..earlier].last().is_some_and(|it| scev.known.encloses(Some(it.0), within))
    }

    /// Whether a result is a symbol only for the op that makes it, which its closed form need not be.
    fn is_inner_symbol(&self, ir: &Ir, value: Value) -> bool {
        let is_nested =
            |op| ir.parent_op(op).is_some_and(|it| !ir.has_trait(it, Trait::AffineScope));
        self.affine_inputs.contains(&value)
            && ir
                .defining_op(value)
                .is_some_and(|op| is_nested(op) && xopt_affine::is_valid_symbol(ir, value, op))
    }

    /// The closed form of a value that a loop leaves, if it can be computed before an op.
    fn last_value(
        &self,
        ir: &Ir,
        scev: &ScalarEvolution,
        id: LoopId,
        value: Value,
        before: Op,
    ) -> Option<Expr> {
        let form = scev.closed_form(ir, value, scev.known.info(id).outside)?;
        let is_usable = !self.is_inner_symbol(ir, value) && scev.exprs.precedes(form, id.0);
        (is_usable && scev.is_expandable(ir, form, before, Some(id))).then_some(form)
    }

    /// Plans to delete a loop, if nothing but closed forms is left of it.
    fn delete(&mut self, ir: &mut Ir, scev: &mut ScalarEvolution, id: LoopId) -> Option<()> {
        let info = scev.known.info(id);
        let (first, needed) = match &info.blocks {
            _ if !info.is_removable => return None,
            None => (info.entry, ir.results(info.entry).filter(|&it| ir.is_used(it)).collect()),
            // Which exit is taken follows from the count, unless there is only one.
            Some(_) if info.count.computed().is_none() && info.exits.len() != 1 => return None,
            Some(blocks) => (ir.first_op(info.header)?, needed_values(ir, info, blocks)?),
        };
        let forms = needed.iter().map(|&value| self.last_value(ir, scev, id, value, first));
        for (value, form) in needed.iter().zip(forms.collect::<Option<Vec<_>>>()?) {
            self.values.push((*value, scev.build_like(ir, form, *value, first)));
        }
        self.deleted.push((id, first));
        Some(())
    }

    fn replace_results(&mut self, ir: &mut Ir, scev: &mut ScalarEvolution, id: LoopId) {
        let Some(op) = scev.loop_op(id) else { return };
        let Some(after) = ir.next_op(op) else { return };
        for result in ir.results(op) {
            if ir.is_used(result)
                && let Some(form) = self.last_value(ir, scev, id, result, after)
                && scev.exprs.size(form) <= MAX_CHEAP_SIZE
            {
                self.values.push((result, scev.build_like(ir, form, result, after)));
            }
        }
    }

    /// Replaces a carried value by an equal one that is poison no sooner.
    fn merge_ivs(&mut self, ir: &Ir, scev: &ScalarEvolution, id: LoopId) {
        let info = scev.known.info(id);
        let mut kept = FxHashMap::default();
        if let Some(iv) = info.iv {
            kept.insert(
                (scev.resolve_in(scev.leaf(ir, iv), id), ir.ty(iv), Stepping::PoisonSafe),
                iv,
            );
        }
        let mut candidates =
            Vec::from_iter(info.carried.iter().map(|it| (it, stepping(ir, scev, it))));
        candidates.sort_by_key(|it| it.1 != Some(Stepping::PoisonSafe));
        for (&Carried { arg, unknown, .. }, stepping) in candidates {
            let evolution = scev.resolve_in(unknown, id);
            let key = |stepping| (evolution, ir.ty(arg), stepping);
            match kept.get(&key(Stepping::PoisonSafe)).or_else(|| kept.get(&key(stepping?))) {
                _ if scev.exprs.loop_of(evolution) != Some(id) => {}
                Some(&equal) if ir.is_used(arg) => self.values.push((arg, equal)),
                None if scev.exprs.degree(evolution) == 1 => {
                    kept.extend(stepping.map(|it| (key(it), arg)))
                }
                _ => {}
            }
        }
    }

    /// Decides a comparison, and gives closed forms for operands from loops that have ended.
    fn simplify_op(&mut self, ir: &mut Ir, scev: &mut ScalarEvolution, op: Op) {
        let context = scev.known.context_of(ir, op);
        let Some(context) = context.filter(|it| !self.is_deleted(scev, it.within)) else { return };
        if matches!(ir.operator(op), Some(Operator::Compare(_)))
            && let Some(known) = scev.known.values.get(&ir.result(op, 0))
            && let Some(holds) = scev.decide_at(scev.resolve(known.local), context)
        {
            let constant = scev.build(ir, scev.exprs.constant(holds.into()), Type::I1, op);
            return self.values.push((ir.result(op, 0), constant));
        }
        for (index, value) in Values::from_iter(ir.operands(op)).into_iter().enumerate() {
            if let Some(within) = scev.known.values.get(&value).map(|it| it.context.within)
                && !scev.known.encloses(within, context.within)
                && !self.is_deleted(scev, within)
                && !self.affine_inputs.contains(&value)
                && let Some(form) = scev.closed_form(ir, value, context)
                && scev.exprs.size(form) <= MAX_CHEAP_SIZE
                && scev.is_expandable(ir, form, op, None)
            {
                self.uses.push((Use { op, index }, scev.build_like(ir, form, value, op)));
            }
        }
    }

    /// Whether there was anything to do.
    fn apply(self, ir: &mut Ir, scev: &ScalarEvolution) -> bool {
        let mut replaced = Replaced::default();
        self.uses.iter().for_each(|&(it, new)| ir.set_operand(it.op, it.index, new));
        self.values.iter().for_each(|&(old, new)| replaced.replace(ir, old, new));
        // From last to first: a loop may pass on the values of an earlier one, to no effect.
        for &(id, first) in self.deleted.iter().rev() {
            let info = scev.known.info(id);
            match &info.blocks {
                None => _ = ir.erase_op(first),
                Some(blocks) => bypass(ir, blocks, first, &info.exits),
            }
        }
        self.uses.len() + self.values.len() + self.deleted.len() > 0
    }
}

/// Replaces a loop of blocks, from an op of its header on, by the tests of its last iteration.
fn bypass(ir: &mut Ir, blocks: &[Block], first: Op, exits: &[Exit]) {
    let mut old = blocks.to_vec();
    let mut at = std::mem::replace(&mut old[0], ir.split_block(Point::Before(first)));
    for (number, &Exit { terminator: exit, .. }) in exits.iter().enumerate() {
        let way_out = usize::from(blocks.contains(&ir.successor(exit, 0)));
        let target = ir.successor(exit, way_out);
        let passed = ir.successor_operands(exit, way_out).unwrap_or_default();
        ir.set_cursor_loc(ir.loc(exit));
        ir.set_cursor(Point::End(at));
        if number + 1 < exits.len()
            && let Some((test, yes)) = branch_condition(ir, exit)
        {
            at = ir.insert_block_after(at, &[]);
            let mut ways: [(Block, &[Value]); 2] = [(target, &passed), (at, &[])];
            ways.rotate_left(usize::from(yes != way_out));
            CondBr::build(ir, test, ways[0].0, ways[0].1, ways[1].0, ways[1].1);
        } else {
            Br::build(ir, target, &passed);
        }
    }
    ir.erase_blocks(&old);
}
