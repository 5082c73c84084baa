//! The passes that turn one kind of loop into another.

use xopt_arith::{CmpI, IntPredicate};
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;

use crate::to_cf::{next_iv, unscope_stack_buffers};
use crate::{Condition, For, Forall, Parallel, While, fill};

const NOT_PLAIN: &str = "it combines tensors, or has no dimension";

/// Replaces each scf.forall that has no results by an scf.parallel.
#[pass(name = "scf-forall-to-parallel", title = "SCFForallToParallelLoop")]
fn forall_to_parallel(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    Conversion::of(&[])
        .rule(|op: Forall, ir, _| Ok(op.lower_to_parallel(ir).ok_or(NOT_PLAIN)?))
        .partial(ir, cx)
}

/// Replaces each scf.forall that has no results by a nest of scf.for loops.
#[pass(name = "scf-forall-to-for", title = "SCFForallToForLoop")]
fn forall_to_for(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let rule = |op: Forall, ir: &mut Ir, _: &mut Converter| {
        let parallel = op.lower_to_parallel(ir).ok_or(NOT_PLAIN)?;
        let nest = parallel.lower_to_loops(ir);
        ir.erase_op(parallel);
        Ok(nest)
    };
    Conversion::of(&[]).rule(rule).partial(ir, cx)
}

/// Replaces each scf.parallel that has no reduction by a nest of scf.for loops.
#[pass(name = "scf-parallel-for-to-nested-fors", title = "SCFParallelForToNestedFors")]
fn parallel_to_for(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let rule = |op: Parallel, ir: &mut Ir, _: &mut Converter| {
        if op.inits(ir).is_empty() { Ok(op.lower_to_loops(ir)) } else { Err("it reduces".into()) }
    };
    Conversion::of(&[]).rule(rule).partial(ir, cx)
}

/// Replaces each scf.for by an scf.while that carries the induction variable.
#[pass(name = "scf-for-to-while", title = "SCFForToWhileLoop")]
fn for_to_while(_: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    Conversion::of(&[]).rule(|op: For, ir, _| Ok(as_while(ir, op))).partial(ir, cx)
}

fn as_while(ir: &mut Ir, op: For) -> Values {
    unscope_stack_buffers(ir, op);
    ir.focus(op);
    let inits = [&[op.lower_bound(ir)], &op.inits(ir)[..]].concat();
    let types = ir.types_of(&inits);
    let new =
        ir.build(OpState::new(While::name()).operands(&inits).results(&types).empty_regions(2));
    let below = if op.is_unsigned(ir) { IntPredicate::Ult } else { IntPredicate::Slt };
    ir.build_block(ir.region(new, 0), &types, |ir, args| {
        let goes_on = CmpI::build(ir, below, args[0], op.upper_bound(ir));
        Condition::build(ir, goes_on, args);
    });
    fill(ir, ir.region(new, 1), &types, |ir, args| {
        let mut next: Values = smallvec![next_iv(ir, op, args[0])];
        next.extend(ir.inline_body(op.body(ir), ir.cursor(), args));
        next
    });
    ir.results(new).skip(1).collect()
}
