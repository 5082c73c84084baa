//! `scf` loops and conditions, built at the cursor, with bodies that may decline.

use xopt_arith::{Builder, index};
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_scf as scf;

/// [`serial_loop`] or [`parallel_loop`].
pub(crate) type BuildLoop = fn(&mut Ir, [Value; 2], Iteration) -> Attempt;
type Iteration<'a> = &'a dyn Fn(&mut Ir, Value) -> Attempt;

/// Runs `body` where a condition holds, or just runs it if there is none.
pub(crate) fn when(
    ir: &mut Ir,
    condition: Option<Value>,
    body: impl FnOnce(&mut Ir) -> Attempt,
) -> Attempt {
    let Some(condition) = condition else { return body(ir) };
    let choice = scf::If::build(ir, condition, &[], |_| Values::new());
    ir.at(Point::Start(choice.then_block(ir)), body)
}

pub(crate) fn serial_loop(ir: &mut Ir, range: [Value; 2], body: Iteration) -> Attempt {
    carrying_loop(ir, range, 1, &[], |ir, iv, _| body(ir, iv).map(|()| Values::new())).map(drop)
}

pub(crate) fn parallel_loop(ir: &mut Ir, [lower, upper]: [Value; 2], body: Iteration) -> Attempt {
    let one = index(ir, 1);
    let mut outcome = Ok(());
    scf::Parallel::build(ir, &[lower], &[upper], &[one], &[], |ir, ivs| {
        outcome = body(ir, ivs[0]);
        scf::Reduce::build(ir, &[], |_, _, total, _| total);
    });
    outcome
}

fn carrying_loop(
    ir: &mut Ir,
    [lower, upper]: [Value; 2],
    step: usize,
    inits: &[Value],
    body: impl FnOnce(&mut Ir, Value, &[Value]) -> Attempt<Values>,
) -> Attempt<Values> {
    let step = index(ir, step as i64);
    let mut outcome = Ok(Values::new());
    let each = scf::For::build(ir, lower, upper, step, inits, |ir, iv, carried| {
        outcome = body(ir, iv, carried);
        outcome.clone().unwrap_or_else(|_| carried.into())
    });
    outcome.map(|_| each.results(ir))
}

/// A loop over whole blocks of each size in turn. The sizes are powers of two. `body` gets its first iteration, how many
/// to run, and the carried values. Gives those, and the first iteration that is left.
pub(crate) fn in_blocks(
    ir: &mut Ir,
    [mut lower, upper]: [Value; 2],
    sizes: &[usize],
    inits: &[Value],
    body: impl Fn(&mut Ir, Value, usize, &[Value]) -> Attempt<Values>,
) -> Attempt<(Values, Value)> {
    let mut values = Values::from_slice(inits);
    for &size in sizes {
        let b = Builder::new(ir);
        let end = match size {
            1 => upper,
            _ => b.add(lower, b.and(b.max(b.sub(upper, lower), 0, Sign::Signed), -(size as i64))),
        };
        values = carrying_loop(ir, [lower, end], size, &values, |ir, first, carried| {
            body(ir, first, size, carried)
        })?;
        lower = end;
    }
    Ok((values, lower))
}
