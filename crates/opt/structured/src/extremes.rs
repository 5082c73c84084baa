//! `--scf-for-loop-canonicalization`. In a loop from 0 to 64 in steps of 8, `min(8, 64 - i)` is 8.

use xopt_affine::{Apply, Max, Min, simplified};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::is_ordinary;
use crate::linear::{Atoms, Sum};

/// Results are compared in pairs, so an op with more is left alone.
const MAX_RESULTS: usize = 16;

/// Decides affine.min and affine.max from the bounds of loops, and finds the sizes of carried tensors.
#[pass(name = "scf-for-loop-canonicalization", title = "SCFForLoopCanonicalization", per_scope)]
fn canonicalize_loops(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    Rewrite::new(&[decided_by_loops, xopt_tensor::size_of_carried]).run(ir, root).map(drop)
}

#[pattern(ops(Min, Max))]
fn decided_by_loops(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    decide(ir, op, &mut Atoms::default(), &Sum::constant(0))
}

/// Replaces an `affine.min` or an `affine.max` by the result that always wins, given that `fact >= 0`.
pub(crate) fn decide(ir: &mut Ir, op: Op, atoms: &mut Atoms, fact: &Sum) -> Option<Rewritten> {
    let (mut inputs, sign) = match ir.cast::<Min>(op) {
        Some(min) => (min.value_map(ir), 1),
        None => (ir.cast::<Max>(op)?.value_map(ir), -1),
    };
    let exprs = inputs.map.results();
    if exprs.len() > MAX_RESULTS || !is_ordinary(ir, op) {
        return None;
    }
    let sums = exprs.iter().map(|&expr| atoms.of_expr(ir, &inputs, expr)?.times(sign));
    let sums: Vec<Sum> = sums.collect::<Option<_>>()?;
    let mut beats = |a: &Sum, b: &Sum| {
        let Some(excess) = a.minus(b) else { return false };
        let with_fact = excess.plus(1, fact);
        atoms.is_never_positive(ir, op, excess)
            || with_fact.is_some_and(|it| atoms.is_never_positive(ir, op, it))
    };
    let winner = sums.iter().position(|a| sums.iter().all(|b| beats(a, b)))?;
    inputs.map = inputs.map.with_results([exprs[winner]]);
    let inputs = simplified(&inputs, ir, op).unwrap_or(inputs);
    ir.focus(op);
    let apply = Apply::build(ir, inputs.map, &inputs.operands);
    Some(ir.replace_op(op, apply))
}
