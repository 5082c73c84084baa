//! `--affine-loop-unroll-jam`

use rustc_hash::FxHashMap;
use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{absorb, body_ops, evaluate};
use super::terms::Terms;
use super::unroll::{build_wide, replace_by_wide, split_off_remainder};
use super::walk::{attempt, is_innermost, outermost_loops};
use crate::declined::{Result, require};
use crate::{DependenceKind, Nest};

/// Unrolls the outermost affine loops that allow it, and fuses the copies of their inner loops.
#[pass(name = "affine-loop-unroll-jam", title = "AffineLoopUnrollAndJam", on = dyn Function)]
fn jam_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// How many turns become one.
    #[default(4)]
    unroll_jam_factor: usize,
) -> xopt_ir::Result {
    let mut open = outermost_loops(ir, function);
    open.reverse();
    while let Some(it) = open.pop() {
        if !is_innermost(ir, it)
            && attempt(ir, cx, it, "jammed", |ir| unroll_and_jam(ir, it, unroll_jam_factor))
                .is_none()
        {
            open.extend(outermost_loops(ir, it).into_iter().rev());
        }
    }
    Ok(())
}

/// Makes each turn of a loop do the work of `factor`, with one copy of each inner loop whose bounds
/// are the same in all. The loop is replaced, and the loops that are returned do the turns left over.
pub fn unroll_and_jam(ir: &mut Ir, of: For, factor: usize) -> Result<Vec<For>> {
    check(ir, of, factor)?;
    let (stride, rest) = split_off_remainder(ir, of, factor)?;
    let mut counters = Vec::new();
    let step = of.step(ir);
    let wide = build_wide(ir, of, stride, |ir, counter, carried| {
        let mut terms = Terms::new(of);
        let mut copies = vec![Mapping::new(); factor];
        let start = terms.dim(counter);
        for (turn, copy) in copies.iter_mut().enumerate() {
            counters.push(evaluate(ir, &terms, start + turn as i64 * step));
            copy.map_value(of.induction_var(ir), counters[turn]);
        }
        let mut stages = stages(ir, of, of);
        let tail = stages.pop_if(|last| matches!(last, Stage::Run(_)));
        stages.iter().for_each(|stage| stage.copy(ir, of, &mut copies));
        // Only the last run of ops sees the carried values, so its copies can pass them along.
        copies.iter_mut().fold(carried.into(), |carried: Values, copy| {
            of.iter_args(ir).iter().zip(carried).for_each(|(&old, new)| copy.map_value(old, new));
            tail.iter().for_each(|tail| tail.copy(ir, of, std::slice::from_mut(copy)));
            of.yielded(ir).into_iter().map(|it| copy.value(it)).collect()
        })
    });
    counters.into_iter().for_each(|counter| absorb(ir, counter));
    replace_by_wide(ir, of, wide);
    Ok(rest)
}

/// A part of a body that is done for all the jammed turns before the next part is for any.
enum Stage {
    Run(Vec<Op>),
    Shared(For),
}

/// The stages of the body of `within`, which is `outer` or a loop that its turns share.
fn stages(ir: &Ir, outer: For, within: For) -> Vec<Stage> {
    let is_same_in_all = |value: Value| {
        let is_shared_counter = For::of_induction_var(ir, value).is_some_and(|it| it != outer);
        is_shared_counter || !ir.is_defined_inside(value, outer)
    };
    let is_shared = |it: &For| {
        it.lower_bound_operands(ir)
            .into_iter()
            .chain(it.upper_bound_operands(ir))
            .all(is_same_in_all)
    };
    let mut stages = Vec::new();
    for op in body_ops(ir, within) {
        match (ir.cast::<For>(op).filter(is_shared), stages.last_mut()) {
            (Some(shared), _) => stages.push(Stage::Shared(shared)),
            (None, Some(Stage::Run(ops))) => ops.push(op),
            (None, _) => stages.push(Stage::Run(vec![op])),
        }
    }
    stages
}

impl Stage {
    fn copy(&self, ir: &mut Ir, outer: For, copies: &mut [Mapping]) {
        let inner = match self {
            Stage::Shared(inner) => *inner,
            Stage::Run(ops) => {
                return copies
                    .iter_mut()
                    .for_each(|copy| ops.iter().for_each(|&op| _ = ir.clone_op(op, copy)));
            }
        };
        let in_each = |copies: &[Mapping], values: Values| -> Values {
            copies.iter().flat_map(|copy| values.iter().map(|&it| copy.value(it))).collect()
        };
        let deal = |copies: &mut [Mapping], old: &[Value], new: &[Value]| {
            for (copy, new) in copies.iter_mut().zip(new.chunks(old.len().max(1))) {
                old.iter().zip(new).for_each(|(&old, &new)| copy.map_value(old, new));
            }
        };
        let [mut lower, mut upper] = [inner.lower_bound(ir), inner.upper_bound(ir)];
        lower
            .operands
            .iter_mut()
            .chain(&mut upper.operands)
            .for_each(|it| *it = copies[0].value(*it));
        ir.set_cursor_loc(ir.loc(inner));
        let inits = in_each(copies, inner.inits(ir));
        let shared =
            For::build(ir, lower, upper, inner.step(ir), &inits, |ir, counter, carried| {
                copies.iter_mut().for_each(|copy| copy.map_value(inner.induction_var(ir), counter));
                deal(copies, inner.iter_args(ir), carried);
                stages(ir, outer, inner).iter().for_each(|stage| stage.copy(ir, outer, copies));
                in_each(copies, inner.yielded(ir))
            });
        ir.copy_discardable_attrs(inner, shared);
        deal(copies, &inner.results(ir), &shared.results(ir));
    }
}

/// Numbers the runs of ops in the order of the text, and marks the shared loops with `None`.
fn number_runs(ir: &Ir, outer: For, within: For, numbers: &mut FxHashMap<Op, Option<usize>>) {
    for stage in stages(ir, outer, within) {
        let next = Some(numbers.len());
        match stage {
            Stage::Run(ops) => numbers.extend(ops.into_iter().map(|op| (op, next))),
            Stage::Shared(inner) => {
                numbers.insert(inner.into(), None);
                number_runs(ir, outer, inner, numbers);
            }
        }
    }
}

fn check(ir: &Ir, of: For, factor: usize) -> Result {
    let last_shared = stages(ir, of, of).into_iter().rev().find_map(|stage| match stage {
        Stage::Shared(inner) => Some(inner),
        Stage::Run(_) => None,
    });
    let Some(last_shared) = last_shared else {
        return Err(crate::Declined::new(
            "it has no inner loop whose bounds are the same in each turn",
        ));
    };
    let comes_late = |user: Op| {
        ir.ancestor_in(ir.region(of, 0), user).is_some_and(|it| ir.is_before(last_shared, it))
    };
    let is_threaded = of.iter_args(ir).iter().all(|&it| ir.users(it).all(comes_late));
    require!(is_threaded, "a value that it carries is needed before its inner loops end");

    let nest = Nest::new(ir, of)?;
    let mut numbers = FxHashMap::default();
    let reach = Terms::new(of).bounds(ir, of)?.stride(factor)? - of.step(ir);
    number_runs(ir, of, of, &mut numbers);
    let run_of = |op: Op| {
        std::iter::once(op).chain(ir.ancestors(op)).find_map(|it| numbers.get(&it).copied())
    };
    nest.for_each_dependence(ir, 0..1, |dependence| {
        if dependence.kind == DependenceKind::Carried {
            return Ok(());
        }
        let [source, sink] = [dependence.source, dependence.sink].map(|it| &nest.references()[it]);
        let shared = source.loops[1..source.common_loops(sink)]
            .iter()
            .take_while(|&it| numbers.get(it) == Some(&None));
        let mut same_so_far = vec![-dependence.distance_form(0) + reach];
        for dim in 1..=shared.count() {
            let distance = dependence.distance_form(dim);
            nest.forbid(ir, &dependence, &[&same_so_far[..], &[-distance.clone() - 1]].concat())?;
            same_so_far.extend([-distance.clone(), distance]);
        }
        match run_of(source.op).flatten().zip(run_of(sink.op).flatten()) {
            Some((first, second)) if first <= second => Ok(()),
            _ => nest.forbid(ir, &dependence, &same_so_far),
        }
    })
}
