//! Finds the largest regions that can be optimized, and puts the new loops in their place.

use xopt_affine::For;
use xopt_ir::prelude::*;
use xopt_loops::Declined;
use xopt_pass::{PassCx, SideEffect};
use xopt_presburger::Budget;
use xopt_scf as scf;

use crate::model::Model;
use crate::schedule::{self, Schedule};
use crate::{Attempt, Target, generate, guard, prepare, require};

/// The steps that one region may take, beside those of its dependence analysis.
const BUDGET: u64 = 8_000_000;
const MAX_LOOPS_IN_A_ROW: usize = 8;
const MAX_OPS: usize = 2000;
const MAX_OVERLAP_TESTS: usize = 64;

pub(crate) fn optimize_all(ir: &mut Ir, function: Op, target: &Target, cx: &mut PassCx) {
    prepare::synthesize_carried_integers(ir, function);
    let mut pending = regions_in(ir, function);
    pending.reverse();
    while let Some(roots) = pending.pop() {
        let loc = ir.loc(roots[0]);
        match optimize(ir, function, &roots, target) {
            Ok(Some(notes)) => {
                cx.count("optimized", 1);
                notes.iter().for_each(|(loc, text)| cx.remark(ir, *loc, text));
            }
            Ok(None) => roots.iter().for_each(|&root| {
                cx.remark(ir, ir.loc(root), "left as it is: nothing would be gained")
            }),
            Err(_) if roots.len() > 1 => pending.extend(roots.iter().rev().map(|&root| vec![root])),
            Err(reason) => {
                cx.remark(ir, loc, format_args!("left as it is: {reason}"));
                pending.extend(regions_in(ir, roots[0]).into_iter().rev());
            }
        }
    }
}

/// The outermost rows of loops in `op`. A loop with results is a row by itself.
fn regions_in(ir: &Ir, op: Op) -> Vec<Vec<Op>> {
    let mut rows = Vec::<Vec<Op>>::new();
    let mut walk = ir.walk(op);
    walk.next();
    while let Some(inner) = walk.next() {
        let is_sequential = ir.is::<scf::For>(inner)
            || ir.is::<scf::While>(inner)
            || ir.is::<scf::If>(inner)
            || ir.is::<xopt_affine::If>(inner);
        if !is_sequential {
            walk.skip_contents();
        }
        if !ir.is::<For>(inner) {
            continue;
        }
        let goes_on = |row: &&mut Vec<Op>| {
            let last = row[row.len() - 1];
            ir.prev_op(inner) == Some(last)
                && row.len() < MAX_LOOPS_IN_A_ROW
                && ir.results(last).len() + ir.results(inner).len() == 0
        };
        match rows.last_mut().filter(goes_on) {
            Some(row) => row.push(inner),
            None => rows.push(vec![inner]),
        }
    }
    rows
}

/// Declines if some op must stay where it is among all others.
fn check_effects(ir: &Ir, roots: &[Op]) -> Attempt {
    let ops = || roots.iter().flat_map(|&root| ir.walk(root));
    require!(ops().nth(MAX_OPS).is_none(), "it has over {MAX_OPS} ops");
    for op in ops() {
        // A loop that may never end is all that `SideEffect` holds against an op with no effects of its own.
        let is_quiet =
            SideEffect::runs_contents(ir, op) && ir.own_effects(op).is_some_and(|it| it.is_empty());
        require!(
            is_quiet || !SideEffect::all_of(ir, op).contains(&SideEffect::Anything),
            "'{}' may do anything",
            ir.name(op)
        );
        require!(!ir.is::<xopt_affine::Parallel>(op), "it has a parallel loop already");
    }
    Ok(())
}

/// Returns what was done to each nest, or `None` if that would be nothing.
fn optimize(
    ir: &mut Ir,
    function: Op,
    roots: &[Op],
    target: &Target,
) -> Attempt<Option<Vec<(Loc, String)>>> {
    check_effects(ir, roots)?;
    ir.focus(roots[0]);
    let (before, types) = (ir.prev_op(roots[0]), ir.result_types(roots[0]));
    let always = xopt_arith::constant(ir, Type::I1, 1);
    let choice = scf::If::build(ir, always, &types, |ir| {
        let copies =
            Vec::from_iter(roots.iter().map(|&root| ir.clone_op(root, &mut Mapping::new())));
        // A result that nothing uses must not hold the iterations together.
        let inits = For::from_op_unchecked(roots[0]).inits(ir);
        let pick = |(index, init)| {
            if ir.is_used(ir.result(roots[0], index)) { ir.result(copies[0], index) } else { init }
        };
        inits.into_iter().enumerate().map(pick).collect()
    });
    let mut slots = Vec::new();
    let outcome = rebuild(ir, choice, target, &mut slots);
    let Ok(Some((schedule, conditions))) = outcome else {
        while let Some(built) = ir.prev_op(roots[0]).filter(|&op| Some(op) != before) {
            ir.erase_op(built);
        }
        return outcome.map(|_| None);
    };

    // At the start of the function, a slot takes its room once.
    let entry = ir.entry_block(ir.region(function, 0)).expect("the loops are in the body");
    slots.into_iter().for_each(|slot| ir.move_op(slot, Point::Start(entry)));
    ir.focus(choice);
    let mut notes = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(schedule.notes));
    if let Some(condition) = guard::in_turn(ir, conditions) {
        notes.push((
            ir.loc(choice),
            "the original loops stay, for when a run-time test fails".into(),
        ));
        let results = Values::from_iter(ir.results(roots[0]));
        results
            .iter()
            .zip(choice.results(ir))
            .for_each(|(&old, new)| ir.replace_all_uses(old, new));
        choice.set_condition(ir, condition).otherwise(ir, |ir| {
            roots.iter().for_each(|&root| ir.move_op(root, ir.cursor()));
            results
        });
    } else {
        let end = ir.last_op(choice.then_block(ir)).expect("a branch ends in a yield");
        let results = Values::from_iter(ir.operands(end));
        ir.erase_op(end);
        ir.inline_block(choice.then_block(ir), Point::before(choice), &[]);
        ir.erase_op(choice);
        ir.replace_op(roots[0], results);
        roots[1..].iter().for_each(|&root| _ = ir.erase_op(root));
    }
    Ok(Some(notes))
}

/// Replaces the loops in the first branch of `choice`, and returns the conditions for taking it.
fn rebuild(
    ir: &mut Ir,
    choice: scf::If,
    target: &Target,
    slots: &mut Vec<Op>,
) -> Attempt<Option<(Schedule, Values)>> {
    let budget = Budget::new(BUDGET);
    let prepared = prepare::prepare(ir, choice, slots, &budget)?;
    let model = Model::new(ir, choice.into(), &prepared, &budget)?;
    require!(
        model.assumed_apart.len() <= MAX_OVERLAP_TESTS,
        "over {MAX_OVERLAP_TESTS} pairs of buffers may overlap"
    );
    let schedule = schedule::schedule(ir, &model, target, &budget)?;
    if schedule.notes.is_empty() {
        return Ok(None);
    }
    ir.focus(prepared.roots[0]);
    generate::generate(ir, &model, &schedule, &budget)?;
    prepared.roots.iter().rev().for_each(|&root| _ = ir.erase_op(root));
    xopt_affine::lowering()
        .within(choice)
        .full(ir)
        .map_err(|fault| Declined::new(&fault.messages()[0].text))?;

    ir.focus(choice);
    let mut conditions = Values::new();
    for test in &model.tests {
        conditions.extend(test.build(ir, &model.params)?);
    }
    conditions.extend(prepared.conditions);
    Ok(Some((schedule, conditions)))
}
