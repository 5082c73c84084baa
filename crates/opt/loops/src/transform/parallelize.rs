//! Parallelization: a loop that carries no dependence, but for reductions, becomes `affine.parallel`.

use xopt_affine::Parallel;
use xopt_arith::AtomicRmwKind;

use super::edit::move_iteration;
use super::prelude::*;
use super::walk::loops_in;
use crate::DependenceKind;
use crate::analysis::position;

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
) -> Result {
    for it in loops_in(ir, function) {
        attempt(ir, cx, it, "parallelized", |ir| {
            let around = ir.ancestors(it).filter(|&op| ir.is::<Parallel>(op)).count();
            require!(around < max_nested, "it is inside {around} parallel loops already");
            let is_allowed = parallel_reductions || it.iter_args(ir).is_empty();
            require!(is_allowed, "it carries values, and parallel-reductions is off");
            parallelize(ir, it)
        });
    }
    Ok(())
}

/// Replaces a loop by an `affine.parallel`. What it carries must be reductions that give the same
/// bits in any order, or whose `fastmath` flags allow other bits.
pub fn parallelize(ir: &mut Ir, of: For) -> Attempt<Parallel> {
    let mut kinds = Vec::new();
    for (&carried, next) in of.iter_args(ir).iter().zip(of.yielded(ir)) {
        kinds.push((reduction(ir, carried, next)?, ir.ty(carried)));
    }
    let nest = Nest::new(ir, of)?;
    nest.for_each_dependence(ir, 0..1, |it| match it.kind {
        DependenceKind::Carried => Ok(()),
        _ => decline!("{}", nest.describe(ir, &it)),
    })?;

    for carried in Values::from(of.iter_args(ir)) {
        let update = ir.uses(carried).next().expect("a reduction uses it");
        ir.replace_op(update.op, ir.operand(update.op, 1 - update.index));
    }
    ir.focus(of);
    let [lower, upper] = [[of.lower_bound(ir)], [of.upper_bound(ir)]];
    let parallel = Parallel::build(ir, &lower, &upper, &[of.step(ir)], &kinds, |ir, ivs| {
        move_iteration(ir, of, ivs[0], &[])
    });
    let mut totals = Values::new();
    for (((kind, _), init), total) in kinds.iter().zip(of.inits(ir)).zip(parallel.results(ir)) {
        totals.extend(kind.combine(ir, init, total));
    }
    ir.replace_op(of, totals);
    Ok(parallel)
}

/// How `next` is made of `carried`, if nothing else sees either.
fn reduction(ir: &Ir, carried: Value, next: Value) -> Attempt<AtomicRmwKind> {
    use Operator::{Add, And, FAdd, FMul, Maximum, Minimum, Mul, Or};
    let is_private = |&op: &Op| ir.uses(carried).map(|it| it.op).eq([op]) && ir.has_one_use(next);
    let update = ir.defining_op(next).filter(is_private);
    let update = update.ok_or("it carries a value that is not a reduction")?;
    let may_reorder = ir.arith_flags(update).contains(ArithFlags::REASSOC | ArithFlags::NSZ);
    let kind = match ir.operator(update) {
        Some(operator @ (Add | Mul | And | Or | Minimum | Maximum)) => AtomicRmwKind::of(operator),
        Some(operator @ (FAdd | FMul)) if may_reorder => AtomicRmwKind::of(operator),
        _ => None,
    };
    let ty = ir.ty(next);
    let is_plain = ir.has_no_effects(update) && (ty.is_int() || ty.is_float());
    match kind {
        Some(kind) if is_plain && kind.identity(ty).is_some() => Ok(kind),
        _ => {
            decline!("the '{}'{} is not an exact reduction", ir.name(update), position(ir, update))
        }
    }
}
