//! Unroll-and-jam: unrolls an outer loop and fuses the copies of its inner loops. By 2,
//! `for i { for j { S(i, j) } }` becomes `for i step 2 { for j { S(i, j); S(i + 1, j) } }`.
//!
//! It is legal if no dependence between the iterations of one group runs backward in a shared loop.

use rustc_hash::FxHashMap;

use super::edit::{body_ops, build_like, clone_ops, fold_into_users};
use super::prelude::*;
use super::unroll::{replace_by_unrolled, split_off_remainder};
use super::walk::{bound_operands, is_innermost, outermost_loops};
use crate::DependenceKind;

/// Unrolls the outermost affine loops that allow it, and fuses the copies of their inner loops.
#[pass(name = "affine-loop-unroll-jam", title = "AffineLoopUnrollAndJam", on = dyn Function)]
fn jam_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// How many iterations become one.
    #[default(4)]
    unroll_jam_factor: usize,
) -> Result {
    let mut open = outermost_loops(ir, function);
    open.reverse();
    while let Some(it) = open.pop() {
        let jam = |ir: &mut Ir| unroll_and_jam(ir, it, unroll_jam_factor);
        if !is_innermost(ir, it) && attempt(ir, cx, it, "jammed", jam).is_none() {
            open.extend(outermost_loops(ir, it).into_iter().rev());
        }
    }
    Ok(())
}

/// Makes each iteration of a loop do the work of `factor`, with one copy of each inner loop whose bounds
/// are the same in all. The loop is replaced, and the loops that are returned do the remainder.
pub fn unroll_and_jam(ir: &mut Ir, of: For, factor: usize) -> Attempt<Vec<For>> {
    check(ir, of, factor)?;
    let (stride, remainder) = split_off_remainder(ir, of, factor)?;
    let mut ivs = Vec::new();
    let jammed = build_like(ir, of, stride, &of.inits(ir), |ir, iv, carried| {
        let mut inputs = MapInputs::new(of);
        let start = inputs.dim(iv);
        let step = of.step(ir);
        ivs.extend((0..factor as i64).map(|it| inputs.evaluate(ir, start + it * step)));
        let old = of.induction_var(ir);
        let mut copies = Vec::from_iter(ivs.iter().map(|&new| Mapping::from_iter([(old, new)])));
        let mut stages = stages(ir, of, of);
        let tail = stages.pop_if(|last| matches!(last, Stage::Ops(_)));
        stages.iter().for_each(|stage| stage.copy(ir, of, &mut copies));
        // Only the last run of ops sees the carried values, so its copies can pass them along.
        let mut carried = Values::from(carried);
        for copy in &mut copies {
            copy.map_values(of.iter_args(ir), &carried);
            if let Some(Stage::Ops(ops)) = &tail {
                clone_ops(ir, ops, copy);
            }
            carried = of.yielded(ir).into_iter().map(|it| copy.value(it)).collect();
        }
        carried
    });
    ivs.into_iter().for_each(|iv| fold_into_users(ir, iv));
    replace_by_unrolled(ir, of, jammed);
    Ok(remainder)
}

/// A part of a body that is done for all the jammed iterations before the next part is for any.
enum Stage {
    Ops(Vec<Op>),
    Shared(For),
}

/// The stages of the body of `within`, which is `outer` or a loop that its iterations share.
fn stages(ir: &Ir, outer: For, within: For) -> Vec<Stage> {
    let is_same_in_all = |value: Value| {
        let is_shared_iv = For::of_induction_var(ir, value).is_some_and(|it| it != outer);
        is_shared_iv || !ir.is_defined_inside(value, outer)
    };
    let is_shared = |&it: &For| bound_operands(ir, it).all(is_same_in_all);
    let mut stages = Vec::new();
    for op in body_ops(ir, within) {
        match (ir.cast::<For>(op).filter(is_shared), stages.last_mut()) {
            (Some(shared), _) => stages.push(Stage::Shared(shared)),
            (None, Some(Stage::Ops(ops))) => ops.push(op),
            (None, _) => stages.push(Stage::Ops(vec![op])),
        }
    }
    stages
}

impl Stage {
    fn copy(&self, ir: &mut Ir, outer: For, copies: &mut [Mapping]) {
        let inner = match self {
            Stage::Shared(inner) => *inner,
            Stage::Ops(ops) => return copies.iter_mut().for_each(|copy| clone_ops(ir, ops, copy)),
        };
        let in_each = |copies: &[Mapping], values: Values| -> Values {
            copies.iter().flat_map(|copy| values.iter().map(|&it| copy.value(it))).collect()
        };
        let share_out = |copies: &mut [Mapping], old: &[Value], new: &[Value]| {
            for (copy, new) in copies.iter_mut().zip(new.chunks(old.len().max(1))) {
                copy.map_values(old, new);
            }
        };
        let [mut lower, mut upper] = [inner.lower_bound(ir), inner.upper_bound(ir)];
        for operand in lower.operands.iter_mut().chain(&mut upper.operands) {
            *operand = copies[0].value(*operand);
        }
        ir.set_cursor_loc(ir.loc(inner));
        let inits = in_each(copies, inner.inits(ir));
        let shared = For::build(ir, lower, upper, inner.step(ir), &inits, |ir, iv, carried| {
            copies.iter_mut().for_each(|copy| copy.map_value(inner.induction_var(ir), iv));
            share_out(copies, inner.iter_args(ir), carried);
            stages(ir, outer, inner).iter().for_each(|stage| stage.copy(ir, outer, copies));
            in_each(copies, inner.yielded(ir))
        });
        ir.copy_discardable_attrs(inner, shared);
        share_out(copies, &inner.results(ir), &shared.results(ir));
    }
}

/// Numbers the runs of ops in the order of the text, and marks the shared loops with `None`.
fn number_runs(ir: &Ir, outer: For, within: For, numbers: &mut FxHashMap<Op, Option<usize>>) {
    for stage in stages(ir, outer, within) {
        let next = Some(numbers.len());
        match stage {
            Stage::Ops(ops) => numbers.extend(ops.into_iter().map(|op| (op, next))),
            Stage::Shared(inner) => {
                numbers.insert(inner.into(), None);
                number_runs(ir, outer, inner, numbers);
            }
        }
    }
}

fn check(ir: &Ir, of: For, factor: usize) -> Attempt {
    let mut numbers = FxHashMap::default();
    number_runs(ir, of, of, &mut numbers);
    let is_shared = |op: &Op| numbers.get(op) == Some(&None);
    let last_shared = body_ops(ir, of).into_iter().rfind(is_shared);
    let last_shared = last_shared.ok_or("it has no inner loop whose bounds are invariant")?;
    let comes_late = |user: Op| {
        ir.ancestor_in(ir.region(of, 0), user).is_some_and(|it| ir.is_before(last_shared, it))
    };
    let is_threaded = of.iter_args(ir).iter().all(|&it| ir.users(it).all(comes_late));
    require!(is_threaded, "a value that it carries is needed before its inner loops end");

    let nest = Nest::new(ir, of)?;
    let reach = MapInputs::new(of).bounds(ir, of)?.stride(factor)? - of.step(ir);
    let run_of =
        |op: Op| *std::iter::once(op).chain(ir.ancestors(op)).find_map(|it| numbers.get(&it))?;
    nest.for_each_dependence(ir, 0..1, |dependence| {
        if dependence.kind == DependenceKind::Carried {
            return Ok(());
        }
        let [source, sink] = [dependence.source, dependence.sink].map(|it| &nest.references()[it]);
        let mut same_so_far = vec![-dependence.distance(0) + reach];
        for dim in (1..dependence.common_loops).take_while(|&dim| is_shared(&source.loops[dim])) {
            let distance = dependence.distance(dim);
            nest.forbid(ir, &dependence, &[&same_so_far[..], &[distance.negate()]].concat())?;
            same_so_far.extend([-&distance, distance]);
        }
        match run_of(source.op).zip(run_of(sink.op)) {
            Some((first, second)) if first <= second => Ok(()),
            _ => nest.forbid(ir, &dependence, &same_so_far),
        }
    })
}
