//! Checks that every subscript is in bounds, so that the new loops need none of their own.
//!
//! The parameters for which a subscript goes wrong are a projection: `a[i + 1]` in `for i < n`, with room for 100, does
//! so for `n >= 100`. The original loops then run, and whatever runs them can say where the fault is.
//!
//! Invariant: the checks are exact, so they hold for every program that is defined.

use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_presburger::{Budget, Conjunction, Linear};

use super::RuntimeCheck;
use crate::polyhedra::{exact_shadow, gist, inequalities};
use crate::statement::Statement;

/// Gives the checks, and the buffers that they do not vouch for. Only the parameters that `is_checked` picks may be used.
pub(crate) fn bounds_checks(
    ir: &Ir,
    holder: Op,
    statements: &[Statement],
    params: usize,
    is_checked: &dyn Fn(usize) -> bool,
    budget: &Budget,
) -> Attempt<(Vec<RuntimeCheck>, Vec<Value>)> {
    let mut checks = Vec::new();
    let mut untested = Vec::new();
    for statement in statements {
        let mut seen = Vec::new();
        for access in &statement.accesses {
            for (dim, (subscript, &size)) in
                access.subscripts.iter().zip(ir.ty(access.buffer).dims()).enumerate()
            {
                let open = (size == DYNAMIC).then_some((access.buffer, dim));
                // An expanded temporary was made to fit.
                if open.is_some() && ir.is_defined_inside(access.buffer, holder)
                    || seen.contains(&(subscript, size, open)) && untested.is_empty()
                {
                    continue;
                }
                seen.push((subscript, size, open));
                let Some(faults) = faults(statement, subscript, size, params, budget)? else {
                    untested.push(access.buffer);
                    continue;
                };
                for fault in faults {
                    let is_testable = !fault.is_empty()
                        && (0..params)
                            .all(|var| is_checked(var) || !fault.iter().any(|it| it.has(var)));
                    let open = if fault.iter().any(|it| it.has(params)) { open } else { None };
                    let check = RuntimeCheck::InBounds(fault, open);
                    if !is_testable {
                        untested.push(access.buffer);
                    } else if !checks.contains(&check) {
                        checks.push(check);
                    }
                }
            }
        }
    }
    Ok((checks, untested))
}

/// For each way in which a subscript can be out of bounds, inequalities on the parameters and then the size.
fn faults(
    statement: &Statement,
    subscript: &Linear,
    size: i64,
    params: usize,
    budget: &Budget,
) -> Attempt<Option<Vec<Vec<Linear>>>> {
    let place = |var: usize| if var < params { var } else { var + 1 };
    let subscript = subscript.rename(place);
    let excess = if size == DYNAMIC { &subscript - Linear::var(params) } else { &subscript - size };
    let mut faults = Vec::new();
    for domain in &statement.disjuncts {
        for side in [subscript.negate(), excess.clone()] {
            let mut points: Conjunction = domain.embed(domain.vars() + 1, place);
            points.add_inequality(side);
            if points.is_empty(budget)? {
                continue;
            }
            let Some(shadow) = exact_shadow(&points, params + 1..points.vars(), budget)? else {
                return Ok(None);
            };
            let mut fault = inequalities(&shadow);
            // What the size is not needed for must stay, since it tells whether that may be looked at.
            if size != DYNAMIC {
                fault = gist(params + 1, fault, &[], budget)?;
            }
            fault.sort_by_key(|it| it.has(params));
            faults.push(fault);
        }
    }
    Ok(Some(faults))
}
