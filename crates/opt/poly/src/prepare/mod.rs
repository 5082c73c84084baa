//! Brings a copy of some loops into a form in which statements share nothing but memory.

mod scalars;
mod temporaries;
mod windows;

use xopt_affine::{For, If};
use xopt_ir::prelude::*;
use xopt_presburger::Budget;
use xopt_scf as scf;

use crate::{Attempt, require};
pub(crate) use scalars::synthesize_carried_integers;

const MAX_LEVELS: usize = 16;

/// Consecutive ops with no affine control among them.
pub(crate) struct Run {
    pub(crate) block: Block,
    pub(crate) ops: Vec<Op>,
    /// Those of the loops around it, outermost first.
    pub(crate) counters: Vec<Value>,
}

pub(crate) struct Prepared {
    pub(crate) roots: Vec<Op>,
    /// Those of the loops and conditions, outer before inner.
    pub(crate) blocks: Vec<Block>,
    pub(crate) runs: Vec<Run>,
    /// What must hold for the expanded temporaries to be of a reasonable size.
    pub(crate) conditions: Values,
}

/// Prepares the loops in the first branch of `holder`. `slots` gets the stack buffers that are made
/// just before that op.
pub(crate) fn prepare(
    ir: &mut Ir,
    holder: scf::If,
    slots: &mut Vec<Op>,
    budget: &Budget,
) -> Attempt<Prepared> {
    let roots =
        |ir: &Ir| Vec::from_iter(ir.ops(holder.then_block(ir)).filter(|&op| ir.is::<For>(op)));
    for op in ir
        .walk(holder)
        .filter(|&op| ir.is::<xopt_memref::Prefetch>(op) || ir.is::<xopt_affine::Prefetch>(op))
        .collect::<Vec<_>>()
    {
        ir.erase_op(op);
    }
    windows::unroll(ir, &controls(ir, &roots(ir))?);
    for control in controls(ir, &roots(ir))? {
        if let Some(each) = ir.cast::<For>(control).filter(|each| each.step(ir) != 1) {
            // The new loops only run if their parameters are small.
            xopt_loops::normalize_small(ir, each)?;
        }
    }
    for control in controls(ir, &roots(ir))?.into_iter().rev() {
        scalars::demote_results(ir, control)?;
    }
    scalars::separate(ir, &runs(ir, &roots(ir))?)?;
    let conditions = temporaries::privatize(ir, holder, &roots(ir), slots, budget)?;
    let roots = roots(ir);
    let blocks = controls(ir, &roots)?.into_iter().flat_map(|op| blocks_of(ir, op)).collect();
    Ok(Prepared { runs: runs(ir, &roots)?, blocks, roots, conditions })
}

/// Whether an op is a loop or a condition that the model takes apart.
fn is_control(ir: &Ir, op: Op) -> bool {
    let is_linear = |expr: AffineExpr| {
        let mut holds = true;
        expr.walk(&mut |part| match part.kind() {
            AffineKind::Binary(AffineOp::Mul, _, factor) => holds &= factor.as_constant().is_some(),
            AffineKind::Binary(op, ..) => holds &= op == AffineOp::Add,
            _ => {}
        });
        holds
    };
    ir.is::<For>(op)
        || ir
            .cast::<If>(op)
            .is_some_and(|it| it.condition(ir).constraints().all(|(expr, _)| is_linear(expr)))
}

fn blocks_of(ir: &Ir, op: Op) -> impl Iterator<Item = Block> {
    ir.regions(op).iter().filter_map(|&region| ir.entry_block(region))
}

/// Outer before inner.
fn controls(ir: &Ir, roots: &[Op]) -> Attempt<Vec<Op>> {
    let mut all = Vec::new();
    let mut level = roots.to_vec();
    for _ in 0..MAX_LEVELS {
        let inner = level.iter().flat_map(|&op| blocks_of(ir, op)).flat_map(|block| ir.ops(block));
        let inner = inner.filter(|&op| is_control(ir, op)).collect();
        all.extend(std::mem::replace(&mut level, inner));
    }
    require!(level.is_empty(), "it is nested over {MAX_LEVELS} deep");
    Ok(all)
}

/// In the order of the text.
fn runs(ir: &Ir, roots: &[Op]) -> Attempt<Vec<Run>> {
    fn visit(ir: &Ir, control: Op, counters: &mut Vec<Value>, runs: &mut Vec<Run>) {
        let depth = counters.len();
        counters.extend(ir.cast::<For>(control).map(|each| each.induction_var(ir)));
        for block in blocks_of(ir, control) {
            let ops = Vec::from_iter(ir.ops(block).filter(|&op| ir.next_op(op).is_some()));
            for ops in ops.chunk_by(|&a, &b| !is_control(ir, a) && !is_control(ir, b)) {
                if is_control(ir, ops[0]) {
                    visit(ir, ops[0], counters, runs)
                } else {
                    runs.push(Run { block, ops: ops.into(), counters: counters.clone() })
                }
            }
        }
        counters.truncate(depth);
    }
    let mut runs = Vec::new();
    controls(ir, roots)?;
    roots.iter().for_each(|&root| visit(ir, root, &mut Vec::new(), &mut runs));
    Ok(runs)
}
