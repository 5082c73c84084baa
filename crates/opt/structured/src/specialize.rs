//! Loop specialization. A loop up to `min(64, n - i)` gets a copy that runs to 64, for when that is
//! its bound, so that later passes can unroll or vectorize the copy.

use xopt_affine::Min;
use xopt_arith::{Builder, IntPredicate, index};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_scf::{For, If, Parallel};

use crate::{is_ordinary, is_small};

/// Gives each scf.for whose upper bound is an affine.min a version with a constant one.
#[pass(name = "scf-for-loop-specialization", title = "SCFForLoopSpecialization", per_scope)]
fn specialize_for(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for it in Vec::from_iter(ir.walk_post(root).skip_isolated().of_kind::<For>()) {
        specialize(ir, it.into(), 1..2);
    }
    Ok(())
}

/// Gives each scf.parallel whose upper bounds are affine.min ops a version with constant ones.
#[pass(
    name = "scf-parallel-loop-specialization",
    title = "SCFParallelLoopSpecialization",
    per_scope
)]
fn specialize_parallel(root: Op, ir: &mut Ir, _: &mut PassCx) -> Result {
    for it in Vec::from_iter(ir.walk_post(root).skip_isolated().of_kind::<Parallel>()) {
        specialize(ir, it.into(), ir.operand_group(it, 1));
    }
    Ok(())
}

/// `upper` says which operands are the upper bounds.
fn specialize(ir: &mut Ir, of: Op, upper: std::ops::Range<usize>) {
    let bounds = ir.operand_slice(of, upper.clone());
    let cap = |&bound: &Value| {
        let results = ir.defined_by::<Min>(bound)?.map(ir).results();
        results.iter().filter_map(|it| it.as_constant()).min()
    };
    let Some(caps) = bounds.iter().map(cap).collect::<Option<Vec<i64>>>() else { return };
    if !is_ordinary(ir, of) || !is_small(ir, of) {
        return;
    }
    ir.focus(of);
    let mut constants = Values::new();
    let mut tests = Values::new();
    for (&bound, cap) in bounds.iter().zip(caps) {
        constants.push(index(ir, cap));
        tests.push(Builder::new(ir).cmp(IntPredicate::Eq, bound, constants[tests.len()]));
    }
    let Some(is_full) = Builder::new(ir).all(tests) else { return };
    let choice = If::build(ir, is_full, &ir.result_types(of), |ir| {
        let mut mapping = Mapping::new();
        mapping.map_values(&bounds, &constants);
        ir.clone_op(of, &mut mapping).into_values(ir)
    });
    choice.otherwise(ir, |ir| ir.clone_op(of, &mut Mapping::new()).into_values(ir));
    ir.replace_op(of, choice);
}
