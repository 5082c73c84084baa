//! Brings a copy of some loops into a form in which statements share nothing but memory.

mod scalars;
mod temporaries;
mod windows;

use xopt_affine::{self as affine, For, If};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, Nest, require};
use xopt_memref::{self as memref, Alloca};
use xopt_presburger::Budget;
use xopt_scf as scf;

pub(crate) use scalars::substitute_induction_vars;

const MAX_LEVELS: usize = 16;

/// Consecutive ops with no affine control among them.
pub(crate) struct Segment {
    pub(crate) block: Block,
    pub(crate) ops: Vec<Op>,
    /// The induction variables of the loops around it, outermost first.
    pub(crate) ivs: Vec<Value>,
}

pub(crate) struct Prepared {
    pub(crate) roots: Vec<Op>,
    /// Those of the loops and conditions, outer before inner.
    pub(crate) blocks: Vec<Block>,
    pub(crate) segments: Vec<Segment>,
    /// The stack buffers that were made just before the holder.
    pub(crate) slots: Vec<Op>,
    /// Whether the expanded temporaries are of a reasonable size, if there are any.
    pub(crate) fits: Option<Value>,
}

/// Prepares the loops in the first branch of `holder`.
pub(crate) fn prepare(ir: &mut Ir, holder: scf::If, budget: &Budget) -> Attempt<Prepared> {
    let body = holder.then_block(ir);
    let is_prefetch = |&op: &Op| ir.is::<memref::Prefetch>(op) || ir.is::<affine::Prefetch>(op);
    for op in Vec::from_iter(ir.walk(holder).filter(is_prefetch)) {
        ir.erase_op(op);
    }
    windows::unroll(ir, &controls(ir, body)?);
    for control in controls(ir, body)? {
        if let Some(each) = ir.cast::<For>(control).filter(|each| each.step(ir) != 1) {
            // The new loops only run if their parameters are small.
            xopt_loops::normalize_small(ir, each)?;
        }
    }
    for control in controls(ir, body)?.into_iter().rev() {
        scalars::demote_results(ir, control)?;
    }
    scalars::separate(ir, &segments(ir, body))?;

    let roots = Vec::from_iter(ir.ops(body).filter(|&op| ir.is::<For>(op)));
    let fits = temporaries::privatize(ir, holder, &roots, budget)?;
    let slots = Vec::from_iter(ir.ops(body).filter(|&op| ir.is::<Alloca>(op)));
    slots.iter().for_each(|&slot| ir.move_op(slot, Point::before(holder)));
    let blocks = controls(ir, body)?.into_iter().flat_map(|op| blocks_of(ir, op)).collect();
    Ok(Prepared { roots, blocks, segments: segments(ir, body), slots, fits })
}

/// Models loops whose parameters are at hand before `holder`, where the run-time checks stand.
pub(crate) fn nest_of(ir: &Ir, holder: Op, roots: &[Op]) -> Attempt<Nest> {
    let nest = Nest::of_all(ir, roots)?;
    let is_late = nest.params().iter().any(|&it| ir.is_defined_inside(it, holder));
    require!(!is_late, "a bound or a subscript is computed in the loops");
    Ok(nest)
}

/// Whether an expression has no divisions, and multiplies only by constants.
fn is_linear(expr: AffineExpr) -> bool {
    match expr.kind() {
        AffineKind::Binary(AffineOp::Add, lhs, rhs) => is_linear(lhs) && is_linear(rhs),
        AffineKind::Binary(op, lhs, rhs) => {
            op == AffineOp::Mul && is_linear(lhs) && rhs.as_constant().is_some()
        }
        _ => true,
    }
}

/// Whether an op is a loop or a condition that the model takes apart.
fn is_control(ir: &Ir, op: Op) -> bool {
    let Some(choice) = ir.cast::<If>(op) else { return ir.is::<For>(op) };
    choice.condition(ir).constraints().all(|(expr, _)| is_linear(expr))
}

fn blocks_of(ir: &Ir, op: Op) -> impl Iterator<Item = Block> {
    ir.regions(op).iter().filter_map(|&region| ir.entry_block(region))
}

/// Those in the loops of a block, outer before inner.
fn controls(ir: &Ir, body: Block) -> Attempt<Vec<Op>> {
    let mut all = Vec::new();
    let mut level = Vec::from_iter(ir.ops(body).filter(|&op| ir.is::<For>(op)));
    for _ in 0..MAX_LEVELS {
        let inner = level.iter().flat_map(|&op| blocks_of(ir, op)).flat_map(|block| ir.ops(block));
        let inner = inner.filter(|&op| is_control(ir, op)).collect();
        all.extend(std::mem::replace(&mut level, inner));
    }
    require!(level.is_empty(), "it is nested over {MAX_LEVELS} deep");
    Ok(all)
}

/// Those in the loops of a block, in the order of the text. [`controls`] has limited their depth.
fn segments(ir: &Ir, body: Block) -> Vec<Segment> {
    fn visit(ir: &Ir, control: Op, mut ivs: Vec<Value>, segments: &mut Vec<Segment>) {
        ivs.extend(ir.cast::<For>(control).map(|each| each.induction_var(ir)));
        for block in blocks_of(ir, control) {
            let ops = Vec::from_iter(ir.ops(block).filter(|&op| ir.next_op(op).is_some()));
            for ops in ops.chunk_by(|&a, &b| !is_control(ir, a) && !is_control(ir, b)) {
                if is_control(ir, ops[0]) {
                    visit(ir, ops[0], ivs.clone(), segments)
                } else {
                    segments.push(Segment { block, ops: ops.into(), ivs: ivs.clone() })
                }
            }
        }
    }
    let mut segments = Vec::new();
    for root in ir.ops(body).filter(|&op| ir.is::<For>(op)) {
        visit(ir, root, Vec::new(), &mut segments);
    }
    segments
}

/// The first op of a loop's body that uses a value, or holds an op that does.
fn first_user(ir: &Ir, value: Value, within: For) -> Option<Op> {
    let users = ir.users(value).filter_map(|user| ir.ancestor_in(ir.region(within, 0), user));
    users.reduce(|a, b| if ir.is_before(b, a) { b } else { a })
}
