//! `--affine-parallelize`

use xopt_affine::{For, Parallel};
use xopt_arith::{AddF, AddI, AndI, AtomicRmwKind, FastMath, MaximumF, MinimumF, MulF, MulI, OrI};
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::move_turn;
use super::walk::{attempt, loops_in};
use crate::analysis::position;
use crate::declined::{Declined, Result, require};
use crate::{DependenceKind, Nest};

/// Turns each affine loop that carries no dependence into an `affine.parallel`.
#[pass(name = "affine-parallelize", title = "AffineParallelize", on = dyn Function)]
fn parallelize_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// The most parallel loops that may be inside each other.
    #[default(4_294_967_295)]
    max_nested: usize,
    /// Also take loops that carry reductions whose order does not matter.
    parallel_reductions: bool,
) -> xopt_ir::Result {
    for it in loops_in(ir, function) {
        attempt(ir, cx, it, "parallelized", |ir| {
            let around = ir.ancestors(it).filter(|&op| ir.is::<Parallel>(op)).count();
            require!(around < max_nested, "it is inside {around} parallel loops already");
            require!(
                parallel_reductions || it.iter_args(ir).is_empty(),
                "it carries values, and parallel-reductions is off"
            );
            parallelize(ir, it)
        });
    }
    Ok(())
}

/// Replaces a loop by an `affine.parallel`. What it carries must be reductions that give the same
/// bits in any order, or whose `fastmath` flags allow other bits.
pub fn parallelize(ir: &mut Ir, of: For) -> Result<Parallel> {
    let (inits, yielded) = (of.inits(ir), of.yielded(ir));
    let reductions =
        of.iter_args(ir).iter().zip(&yielded).map(|(&carried, &next)| reduction(ir, carried, next));
    let reductions: Vec<(AtomicRmwKind, Op)> = reductions.collect::<Result<_>>()?;
    let nest = Nest::new(ir, of)?;
    nest.for_each_dependence(ir, 0..1, |it| match it.kind {
        DependenceKind::Carried => Ok(()),
        _ => nest.forbid(ir, &it, &[]),
    })?;

    for (&(_, update), carried) in reductions.iter().zip(Values::from(of.iter_args(ir))) {
        let part = ir.operand(update, usize::from(ir.operand(update, 0) == carried));
        ir.replace_op(update, part);
    }
    let kinds: Vec<_> =
        reductions.iter().zip(&inits).map(|(it, &init)| (it.0, ir.ty(init))).collect();
    ir.focus(of);
    let (lower, upper, step) = (of.lower_bound(ir), of.upper_bound(ir), of.step(ir));
    let parallel = Parallel::build(ir, &[lower], &[upper], &[step], &kinds, |ir, counters| {
        move_turn(ir, of, counters[0], &[])
    });
    let totals = kinds.iter().zip(inits).zip(parallel.results(ir));
    let totals: Values =
        totals.filter_map(|((kind, init), total)| kind.0.combine(ir, init, total)).collect();
    ir.replace_op(of, totals);
    Ok(parallel)
}

/// How `next` is made of `carried`, and by which op, if nothing else sees either.
fn reduction(ir: &Ir, carried: Value, next: Value) -> Result<(AtomicRmwKind, Op)> {
    let is_private = |&op: &Op| {
        ir.has_one_use(carried) && ir.has_one_use(next) && ir.users(carried).all(|user| user == op)
    };
    let Some(update) = ir.defining_op(next).filter(is_private) else {
        return Err(Declined::new("it carries a value that is not a reduction"));
    };
    let may_reorder =
        |flags: Flags<FastMath>| flags.contains(FastMath::Reassoc) && flags.contains(FastMath::Nsz);
    let kinds = [
        (ir.is::<AddI>(update), AtomicRmwKind::Addi),
        (ir.is::<MulI>(update), AtomicRmwKind::Muli),
        (ir.is::<AndI>(update), AtomicRmwKind::Andi),
        (ir.is::<OrI>(update), AtomicRmwKind::Ori),
        (ir.is::<MinimumF>(update), AtomicRmwKind::Minimumf),
        (ir.is::<MaximumF>(update), AtomicRmwKind::Maximumf),
        (
            ir.cast::<AddF>(update).is_some_and(|it| may_reorder(it.fastmath(ir))),
            AtomicRmwKind::Addf,
        ),
        (
            ir.cast::<MulF>(update).is_some_and(|it| may_reorder(it.fastmath(ir))),
            AtomicRmwKind::Mulf,
        ),
    ];
    let ty = ir.ty(next);
    let kind = kinds.into_iter().find(|&(is_it, kind)| {
        is_it && (ty.is_int() || ty.is_float()) && kind.identity(ty).is_some()
    });
    let reason = || {
        Declined::new(format_args!(
            "the '{}'{} is not an exact reduction",
            ir.name(update),
            position(ir, update)
        ))
    };
    Ok((kind.ok_or_else(reason)?.1, update))
}
