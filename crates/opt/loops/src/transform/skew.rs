//! `--affine-loop-skew`

use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use super::edit::{reindex, set_bounds};
use super::overflow::overflow_safe_bounds;
use super::terms::{Bounds, Terms};
use super::walk::{attempt, perfect_nests};
use crate::Nest;
use crate::declined::{Declined, Result, require};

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
) -> xopt_ir::Result {
    for band in perfect_nests(ir, function).into_iter().filter(|band| band.len() > 1) {
        if factor != 0 {
            attempt(ir, cx, band[1], "skewed", |ir| skew(ir, band[0], band[1], factor));
            continue;
        }
        for (inner, &it) in band.iter().enumerate() {
            // A skew does not change the dependences that loops inside its outer one carry.
            for outer in (0..inner).rev() {
                let needed = needed_factor(ir, band[outer], inner - outer);
                if needed != Ok(0)
                    && attempt(ir, cx, it, "skewed", |ir| skew(ir, band[outer], it, needed?))
                        .is_none()
                {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// The least factor with which no dependence that `outer` carries runs backward in dimension `dim`.
fn needed_factor(ir: &Ir, outer: For, dim: usize) -> Result<i64> {
    let nest = Nest::new(ir, outer)?;
    let mut factor = 0;
    nest.for_each_dependence(ir, 0..1, |dependence| {
        let [source, sink] = [dependence.source, dependence.sink].map(|it| &nest.references()[it]);
        let backward =
            |factor| -(dependence.distance_form(0) * factor + dependence.distance_form(dim)) - 1;
        while dim < source.common_loops(sink)
            && let Some(still) = nest.narrowed(&dependence, &[backward(factor)])?
        {
            if factor == MAX_NEEDED {
                return Err(Declined::new(nest.describe(ir, &still)));
            }
            factor += 1;
        }
        Ok(())
    })?;
    Ok(factor)
}

/// Adds `factor` times the counter of `outer` to that of `inner`. The order of the turns stays the same.
pub fn skew(ir: &mut Ir, outer: For, inner: For, factor: i64) -> Result {
    require!(
        ir.ancestors(inner)
            .take_while(|&op| !ir.has_trait(op, Trait::AffineScope))
            .any(|op| op == outer.into()),
        "the one loop is not in the other"
    );
    require!(factor.unsigned_abs() <= MAX_FACTOR, "the factor is over {MAX_FACTOR}");
    let mut terms = Terms::new(inner);
    terms.bounds(ir, outer)?;
    let bounds = terms.bounds(ir, inner)?;
    let shift = terms.dim(outer.induction_var(ir)) * factor;
    let start = |lower: AffineExpr, _| lower + shift;
    let end = |_, upper: AffineExpr| upper + shift;
    let overshoot = bounds.step - 1;
    let last_increment = |_, upper: AffineExpr| upper + shift + overshoot;
    let Bounds { lower, upper, .. } = overflow_safe_bounds(
        ir,
        inner.into(),
        &mut terms,
        bounds,
        &[&start, &end, &last_increment],
    )?;
    let shifted = |exprs: Vec<AffineExpr>| Vec::from_iter(exprs.into_iter().map(|it| it + shift));
    set_bounds(ir, inner, &terms, &shifted(lower), &shifted(upper));
    let counter = inner.induction_var(ir);
    let old = terms.dim(counter) - shift;
    reindex(ir, counter, &terms, old);
    Ok(())
}
