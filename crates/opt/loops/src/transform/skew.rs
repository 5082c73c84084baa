//! Loop skewing: adds a multiple of an outer induction variable to an inner one. The iterations keep
//! their order, but the distance `(1, -1)` becomes `(1, 0)`, so that the loops can be tiled.

use super::prelude::*;
use super::walk::perfect_nests;
use crate::analysis::shifted;

/// The largest factor that is searched for, and the largest that may be given.
const MAX_NEEDED: i64 = 8;
const MAX_FACTOR: u64 = 1 << 16;

/// Skews each perfect affine nest just enough for its loops to be tiled or interchanged.
#[pass(name = "affine-loop-skew", on = dyn Function)]
fn skew_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Instead, skew the second loop of each nest by this multiple of the first.
    factor: i64,
) -> Result {
    for band in perfect_nests(ir, function).into_iter().filter(|band| band.len() > 1) {
        if factor != 0 {
            attempt(ir, cx, band[1], "skewed", |ir| skew(ir, band[0], band[1], factor));
            continue;
        }
        for (inner, &it) in band.iter().enumerate() {
            // A skew does not change the dependences that loops inside its outer one carry.
            for outer in (0..inner).rev() {
                let needed = needed_factor(ir, band[outer], inner - outer);
                let skew = |ir: &mut Ir| skew(ir, band[outer], it, needed.clone()?);
                if needed != Ok(0) && attempt(ir, cx, it, "skewed", skew).is_none() {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// The least factor with which no dependence that `outer` carries runs backward in dimension `dim`.
fn needed_factor(ir: &Ir, outer: For, dim: usize) -> Attempt<i64> {
    let nest = Nest::new(ir, outer)?;
    let mut factor = 0;
    nest.for_each_dependence(ir, 0..1, |dependence| {
        let skewed = |factor| dependence.distance(0) * factor + dependence.distance(dim);
        while dim < dependence.common_loops
            && let Some(backward) = nest.narrowed(&dependence, &[skewed(factor).negate()])?
        {
            require!(factor < MAX_NEEDED, "{}", nest.describe(ir, &backward));
            factor += 1;
        }
        Ok(())
    })?;
    Ok(factor)
}

/// Adds `factor` times the induction variable of `outer` to that of `inner`.
pub fn skew(ir: &mut Ir, outer: For, inner: For, factor: i64) -> Attempt {
    let mut scope = ir.ancestors(inner).take_while(|&op| !ir.has_trait(op, Trait::AffineScope));
    require!(scope.any(|op| op == outer.into()), "the one loop is not in the other");
    drop(scope);
    require!(factor.unsigned_abs() <= MAX_FACTOR, "the factor is over {MAX_FACTOR}");
    let mut inputs = MapInputs::new(inner);
    inputs.bounds(ir, outer)?;
    let bounds = inputs.bounds(ir, inner)?;
    let shift = inputs.dim(outer.induction_var(ir)) * factor;
    let start = |lower: AffineExpr, _| lower + shift;
    let end = |_, upper: AffineExpr| upper + shift;
    let overshoot = bounds.step - 1;
    let last_increment = |_, upper: AffineExpr| upper + shift + overshoot;
    let bounds = inputs.overflow_safe_bounds(ir, bounds, &[&start, &end, &last_increment])?;
    inputs.set_bounds(ir, inner, &shifted(&bounds.lower, shift), &shifted(&bounds.upper, shift));
    let old = inputs.dim(inner.induction_var(ir)) - shift;
    if let Some(old) = inputs.reindex(ir, inner.induction_var(ir), old) {
        super::edit::fold_into_users(ir, old);
    }
    Ok(())
}
