//! `--scev-simplify`

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_arith::Overflow;
use xopt_cf::{Br, CondBr};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::{Replaced, affine_inputs, analyse_loops, erase_dead_ops};
use crate::analysis::{Form, Operator, branch_condition, operator, promises};
use crate::expand::Site;
use crate::{Expr, LoopId, ScalarEvolution};

/// How many nodes a closed form may have, if its loop must run anyway.
const CHEAP: u32 = 64;

/// Replaces what loops compute by closed forms, merges equal counters and decides comparisons.
#[pass(name = "scev-simplify", per_scope)]
fn scev_simplify(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let Some(mut scev) = analyse_loops(ir, root) else { return Ok(()) };
    let mut plan = Plan { affine_inputs: affine_inputs(ir, root), ..Plan::default() };
    for id in scev.loops(ir) {
        if plan.is_doomed(&scev, Some(id)) {
            continue;
        } else if plan.delete(ir, &mut scev, id).is_none() {
            plan.replace_results(ir, &mut scev, id);
            plan.merge_counters(ir, &mut scev, id);
        }
    }
    let ops: Vec<Op> = ir.walk(root).skip_isolated().skip(1).collect();
    ops.into_iter().for_each(|op| _ = plan.simplify_op(ir, &mut scev, op));

    cx.count("num-loops-deleted", plan.doomed.len());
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
    doomed: Vec<(LoopId, Op)>,
}

/// The values of a loop of blocks that its exits or what follows need. `None` if it has another
/// way in or out than a branch to its header and its known tests.
fn needed_values(
    ir: &Ir,
    scev: &ScalarEvolution,
    id: LoopId,
    blocks: &[Block],
) -> Option<Vec<Value>> {
    let members: FxHashSet<Block> = blocks.iter().copied().collect();
    let region = ir.block_region(blocks[0]);
    let exits: FxHashSet<Op> = scev.known.info(id).exits.iter().map(|it| it.terminator).collect();
    blocks[1..]
        .iter()
        .flat_map(|&it| ir.predecessors(it))
        .all(|it| members.contains(&it))
        .then_some(())?;
    let last = scev.known.info(id).exits.last()?.terminator;
    let mut is_needed = FxHashSet::default();
    for &exit in scev.known.info(id).exits.iter().map(|it| &it.terminator) {
        let way_out = ir.successors(exit).position(|it| !members.contains(&it))?;
        is_needed.extend(ir.successor_operands(exit, way_out)?);
        is_needed.extend(Some(branch_condition(ir, exit)?.0).filter(|_| exit != last));
    }
    let is_outside = |user| {
        let block = ir.ancestor_in(region, user).and_then(|it| ir.parent_block(it));
        !exits.contains(&user) && !block.is_some_and(|it| members.contains(&it))
    };
    let defined = blocks.iter().flat_map(|&it| {
        ir.args(it).iter().copied().chain(ir.ops(it).flat_map(|op| ir.results(op)))
    });
    Some(defined.filter(|&it| is_needed.contains(&it) || ir.users(it).any(is_outside)).collect())
}

impl Plan {
    fn is_doomed(&self, scev: &ScalarEvolution, within: Option<LoopId>) -> bool {
        let earlier = self.doomed.partition_point(|it| Some(it.0) <= within);
        self.doomed[..earlier].last().is_some_and(|it| scev.known.encloses(Some(it.0), within))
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

    /// Plans to delete a loop, if nothing but closed forms is left of it.
    fn delete(&mut self, ir: &mut Ir, scev: &mut ScalarEvolution, id: LoopId) -> Option<()> {
        let info = Some(scev.known.info(id)).filter(|it| it.is_removable)?;
        let (outside, (first, needed)) = (
            info.outside,
            match &info.form {
                Form::Op => {
                    (info.entry, ir.results(info.entry).filter(|&it| ir.is_used(it)).collect())
                }
                Form::Blocks(blocks) => {
                    // Which exit is taken follows from the count, unless there is only one.
                    let is_known = info.count.computed().is_some() || info.exits.len() == 1;
                    (
                        ir.first_op(info.header).filter(|_| is_known)?,
                        needed_values(ir, scev, id, blocks)?,
                    )
                }
            },
        );
        let site = Site { before: first, reached: Some(id) };
        let closed_form = |&value| {
            let form = scev
                .closed_form(ir, value, outside)
                .filter(|_| !self.is_inner_symbol(ir, value))?;
            (scev.exprs.precedes(form, id.0) && scev.is_expandable(ir, form, site)).then_some(form)
        };
        let forms: Vec<Expr> = needed.iter().map(closed_form).collect::<Option<_>>()?;
        for (value, form) in needed.into_iter().zip(forms) {
            self.values.push((value, scev.build_like(ir, form, value, first)));
        }
        self.doomed.push((id, first));
        Some(())
    }

    fn replace_results(
        &mut self,
        ir: &mut Ir,
        scev: &mut ScalarEvolution,
        id: LoopId,
    ) -> Option<()> {
        let op = scev.loop_op(id)?;
        let outside = scev.known.info(id).outside;
        let site = Site { before: ir.next_op(op)?, reached: Some(id) };
        for result in ir.results(op) {
            if let Some(form) = scev.closed_form(ir, result, outside)
                && ir.is_used(result)
                && !self.is_inner_symbol(ir, result)
                && scev.exprs.precedes(form, id.0)
                && scev.exprs.size(form) <= CHEAP
                && scev.is_expandable(ir, form, site)
            {
                self.values.push((result, scev.build_like(ir, form, result, site.before)));
            }
        }
        Some(())
    }

    /// Replaces a carried value by an equal one that is poison no sooner.
    fn merge_counters(&mut self, ir: &Ir, scev: &mut ScalarEvolution, id: LoopId) {
        let mut kept = FxHashMap::default();
        let is_index = |value| ir.ty(value) == Type::INDEX;
        if let Some(counter) = scev.known.info(id).counter {
            let unknown = scev.leaf(ir, counter);
            kept.insert((scev.resolve_in(unknown, id), is_index(counter), None), counter);
        }
        let mut candidates = Vec::new();
        for index in 0..scev.known.info(id).carried.len() {
            let it = &scev.known.info(id).carried[index];
            let (arg, init, unknown) = (it.arg, it.init_value, it.unknown);
            // One that is not faithful can stand only for another that is made in the same way.
            let making = init.zip(scev.increment(ir, id, index)).map(|(init, (op, step))| {
                let is_plain = promises(ir, op) == Flags::default()
                    && [init, step].iter().all(|&it| scev.is_faithful(ir, it));
                let flags = [Overflow::Nsw, Overflow::Nuw].map(|it| promises(ir, op).contains(it));
                (!is_plain).then(|| (init, step, operator(ir, op) == Some(Operator::Add), flags))
            });
            let evolution = scev.resolve_in(unknown, id);
            if scev.exprs.loop_of(evolution) == Some(id) {
                candidates.push((arg, evolution, making));
            }
        }
        candidates.sort_by_key(|it| it.2 != Some(None));
        for (arg, evolution, making) in candidates {
            let key = |making| (evolution, is_index(arg), making);
            match kept.get(&key(None)).or_else(|| kept.get(&key(making?))) {
                Some(&equal) if ir.is_used(arg) => self.values.push((arg, equal)),
                Some(_) => {}
                None => kept.extend(
                    making.filter(|_| scev.exprs.degree(evolution) == 1).map(|it| (key(it), arg)),
                ),
            }
        }
    }

    /// Decides a comparison, and gives closed forms for operands from loops that have ended.
    fn simplify_op(&mut self, ir: &mut Ir, scev: &mut ScalarEvolution, op: Op) -> Option<()> {
        let place = scev.known.place_of(ir, op).filter(|it| !self.is_doomed(scev, it.within))?;
        if matches!(operator(ir, op), Some(Operator::Compare(_)))
            && let Some(known) = scev.known.values.get(&ir.result(op, 0))
            && let condition = scev.resolve(known.local)
            && let Some(holds) = scev.decide_at(condition, place)
        {
            let constant = scev.exprs.constant(holds.into());
            let constant = scev.build(ir, constant, Type::I1, op);
            self.values.push((ir.result(op, 0), constant));
            return Some(());
        }
        for (index, value) in Values::from_iter(ir.operands(op)).into_iter().enumerate() {
            if let Some(within) = scev.known.values.get(&value).map(|it| it.place.within)
                && !scev.known.encloses(within, place.within)
                && !self.is_doomed(scev, within)
                && !self.affine_inputs.contains(&value)
                && let Some(form) = scev.closed_form(ir, value, place)
                && scev.exprs.size(form) <= CHEAP
                && scev.is_expandable(ir, form, op.into())
            {
                self.uses.push((Use { op, index }, scev.build_like(ir, form, value, op)));
            }
        }
        Some(())
    }

    /// Whether there was anything to do.
    fn apply(self, ir: &mut Ir, scev: &ScalarEvolution) -> bool {
        let mut replaced = Replaced::default();
        self.uses.iter().for_each(|&(it, new)| ir.set_operand(it.op, it.index, new));
        self.values.iter().for_each(|&(old, new)| replaced.replace(ir, old, new));
        // From last to first: a loop may pass on the values of an earlier one, to no effect.
        for &(id, first) in self.doomed.iter().rev() {
            let info = scev.known.info(id);
            match &info.form {
                Form::Op => _ = ir.erase_op(first),
                Form::Blocks(blocks) => {
                    let exits: Vec<Op> = info.exits.iter().map(|it| it.terminator).collect();
                    bypass(ir, blocks, first, &exits);
                }
            }
        }
        self.uses.len() + self.values.len() + self.doomed.len() > 0
    }
}

/// Replaces a loop of blocks, from an op of its header on, by the tests of its last iteration.
fn bypass(ir: &mut Ir, blocks: &[Block], first: Op, exits: &[Op]) {
    let mut old = blocks.to_vec();
    let mut at = std::mem::replace(&mut old[0], ir.split_block(Point::Before(first)));
    for (number, &exit) in exits.iter().enumerate() {
        let way_out = usize::from(blocks.contains(&ir.successor(exit, 0)));
        let target = ir.successor(exit, way_out);
        let passed = ir.successor_operands(exit, way_out).unwrap_or_default();
        ir.set_cursor_loc(ir.loc(exit));
        ir.set_cursor(Point::End(at));
        match branch_condition(ir, exit).filter(|_| number + 1 < exits.len()) {
            None => _ = Br::build(ir, target, &passed),
            Some((test, yes)) => {
                at = ir.insert_block_after(at, &[]);
                let mut ways: [(Block, &[Value]); 2] = [(target, &passed), (at, &[])];
                ways.rotate_left(usize::from(yes != way_out));
                CondBr::build(ir, test, ways[0].0, ways[0].1, ways[1].0, ways[1].1);
            }
        }
    }
    ir.erase_blocks(&old);
}
