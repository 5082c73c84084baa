//! Finds the largest regions that can be optimized, and puts the new loops in their place.

use xopt_affine::{self as affine, For};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, Declined, require};
use xopt_pass::{PassCx, SideEffect};
use xopt_presburger::Budget;
use xopt_scf as scf;

use crate::index::Variables;
use crate::model::Model;
use crate::schedule::{self, Remarks};
use crate::target::TargetMachine;
use crate::{dense, generate, prepare};

/// The steps that one region may take, beside those of its dependence analysis.
const BUDGET: u64 = 8_000_000;
const MAX_ADJACENT_LOOPS: usize = 8;
const MAX_OPS: usize = 2000;

pub(crate) fn optimize_all(ir: &mut Ir, function: Op, target: &TargetMachine, cx: &mut PassCx) {
    prepare::substitute_induction_vars(ir, function);
    let mut pending = regions_in(ir, function);
    pending.reverse();
    while let Some(roots) = pending.pop() {
        match optimize(ir, function, &roots, target) {
            Ok(remarks) if remarks.is_empty() => {
                for root in roots {
                    cx.remark(ir, ir.loc(root), "left as it is: nothing would be gained");
                }
            }
            Ok(remarks) => {
                cx.count("optimized", 1);
                remarks.into_iter().for_each(|(loc, text)| cx.remark(ir, loc, text));
            }
            Err(_) if roots.len() > 1 => pending.extend(roots.iter().rev().map(|&root| vec![root])),
            Err(_)
                if dense::optimize(
                    ir,
                    For::from_op_unchecked(roots[0]),
                    target,
                    dense::Rival::None,
                    cx,
                ) => {}
            Err(reason) => {
                cx.remark(ir, ir.loc(roots[0]), format_args!("left as it is: {reason}"));
                pending.extend(regions_in(ir, roots[0]).into_iter().rev());
            }
        }
    }
}

/// The outermost sequences of adjacent loops in `op`. A loop with results is a region by itself.
fn regions_in(ir: &Ir, op: Op) -> Vec<Vec<Op>> {
    let mut loops = Vec::new();
    let mut walk = ir.walk(op);
    walk.next();
    while let Some(inner) = walk.next() {
        let is_loop = ir.is::<scf::For>(inner) || ir.is::<scf::While>(inner);
        if !is_loop && !ir.is::<scf::If>(inner) && !ir.is::<affine::If>(inner) {
            walk.skip_contents();
        }
        if ir.is::<For>(inner) {
            loops.push(inner);
        }
    }
    let are_joined = |&a: &Op, &b: &Op| {
        ir.next_op(a) == Some(b) && ir.results(a).len() + ir.results(b).len() == 0
    };
    loops.chunk_by(are_joined).flat_map(|it| it.chunks(MAX_ADJACENT_LOOPS)).map(Vec::from).collect()
}

/// Declines if some op must stay where it is among all others.
fn check_effects(ir: &Ir, roots: &[Op]) -> Attempt {
    let ops = || roots.iter().flat_map(|&root| ir.walk(root));
    require!(ops().nth(MAX_OPS).is_none(), "it has over {MAX_OPS} ops");
    for op in ops() {
        // A loop that may never end is all that `SideEffect` holds against an op with no effects of its own.
        let is_quiet =
            SideEffect::runs_contents(ir, op) && ir.own_effects(op).is_some_and(|it| it.is_empty());
        let is_opaque = SideEffect::all_of(ir, op).contains(&SideEffect::Anything);
        require!(is_quiet || !is_opaque, "'{}' may do anything", ir.name(op));
        require!(!ir.is::<affine::Parallel>(op), "it has a parallel loop already");
    }
    Ok(())
}

/// Returns what was done to each nest. If that is nothing, the IR is as it was.
fn optimize(ir: &mut Ir, function: Op, roots: &[Op], target: &TargetMachine) -> Attempt<Remarks> {
    check_effects(ir, roots)?;
    let first = For::from_op_unchecked(roots[0]);
    let results = first.results(ir);
    let before = ir.prev_op(first);
    ir.focus(first);
    let always = xopt_arith::constant(ir, Type::I1, 1);
    let choice = scf::If::build(ir, always, &ir.result_types(first), |ir| {
        let mut copies = Mapping::new();
        roots.iter().for_each(|&root| _ = ir.clone_op(root, &mut copies));
        // A result that nothing uses must not hold the iterations together.
        let pick = |(&result, init)| if ir.is_used(result) { copies.value(result) } else { init };
        results.iter().zip(first.inits(ir)).map(pick).collect()
    });
    let (mut remarks, conditions) = match rebuild(ir, function, choice, target) {
        Ok(Some(rebuilt)) => rebuilt,
        outcome => {
            while let Some(built) = ir.prev_op(first).filter(|&op| Some(op) != before) {
                ir.erase_op(built);
            }
            return outcome.map(|_| Remarks::default());
        }
    };

    ir.focus(choice);
    let all = crate::checks::all_of(ir, conditions);
    if let Some(all) = all {
        let text = "the original loops stay, for when a run-time test fails";
        remarks.insert((ir.loc(choice), text.into()));
        results
            .iter()
            .zip(choice.results(ir))
            .for_each(|(&old, new)| ir.replace_all_uses(old, new));
        choice.set_condition(ir, all).otherwise(ir, |ir| {
            roots.iter().for_each(|&root| ir.move_op(root, ir.cursor()));
            results
        });
    } else {
        let new = ir.inline_body(choice.then_block(ir), Point::before(choice), &[]);
        ir.erase_op(choice);
        ir.replace_op(first, new);
        roots[1..].iter().for_each(|&root| _ = ir.erase_op(root));
    }
    Ok(remarks)
}

/// Replaces the loops in the first branch of `choice`, and returns the conditions for taking it.
fn rebuild(
    ir: &mut Ir,
    function: Op,
    choice: scf::If,
    target: &TargetMachine,
) -> Attempt<Option<(Remarks, Values)>> {
    let budget = Budget::new(BUDGET);
    let prepared = prepare::prepare(ir, choice, &budget)?;
    let model = Model::new(ir, choice.into(), &prepared, &budget)?;
    let schedule = schedule::schedule(ir, &model, target, &budget)?;
    if schedule.remarks.is_empty() && !schedule.plan.has_offer() {
        return Ok(None);
    }
    ir.focus(prepared.roots[0]);
    let remarks = generate::generate(ir, &model, &schedule, target, &budget)?;
    if remarks.is_empty() {
        return Ok(None);
    }
    prepared.roots.iter().rev().for_each(|&root| _ = ir.erase_op(root));
    let lowered = affine::lowering().within(choice).full(ir);
    lowered.map_err(|fault| Declined::new(&fault.messages()[0].text))?;

    ir.focus(choice);
    let params = Variables::new(&model.params);
    let mut conditions = Values::new();
    for check in &model.checks {
        conditions.extend(check.build(ir, &params)?);
    }
    conditions.extend(prepared.fits);
    // At the start of the function, a slot is allocated just once.
    let entry = ir.entry_block(ir.region(function, 0)).expect("the loops are in the body");
    prepared.slots.into_iter().for_each(|slot| ir.move_op(slot, Point::Start(entry)));
    Ok(Some((remarks, conditions)))
}
