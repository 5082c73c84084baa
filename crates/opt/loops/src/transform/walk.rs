//! Finding the loops to work on, and reporting on them.

use xopt_affine::For;
use xopt_ir::Dominance;
use xopt_ir::prelude::*;
use xopt_pass::PassCx;

use crate::Attempt;

/// The ops in `root`, outer ones first, without those where a value may be used before it is
/// defined: in unreachable blocks, graph regions and unregistered ops. There are none if an `index`
/// is narrower than the transformations assume.
pub(super) fn ordinary_ops(ir: &Ir, root: Op) -> Vec<Op> {
    if ir.index_width(root) != 64 {
        return Vec::new();
    }
    let dominance = Dominance::new();
    let is_reached = |block| {
        ir.is_entry(block) || dominance.tree(ir, ir.block_region(block)).is_reachable(block)
    };
    let mut ops = Vec::new();
    let mut walk = ir.walk(root).skip_isolated();
    while let Some(op) = walk.next() {
        let is_live = op == root || ir.parent_block(op).is_some_and(is_reached);
        if !is_live || ir.name(op).may_have_trait(Trait::GraphRegions) {
            walk.skip_contents();
        }
        if is_live && op != root {
            ops.push(op);
        }
    }
    ops
}

/// The loops in `root`, each before those in it.
pub(super) fn loops_in(ir: &Ir, root: impl Into<Op>) -> Vec<For> {
    ordinary_ops(ir, root.into()).into_iter().filter_map(|op| ir.cast(op)).collect()
}

/// The loops in `root` that no other loop in it encloses.
pub(super) fn outermost_loops(ir: &Ir, root: impl Into<Op>) -> Vec<For> {
    let mut loops = loops_in(ir, root);
    loops.dedup_by(|inner, outer| ir.encloses(*outer, *inner));
    loops
}

pub(super) fn innermost_loops(ir: &Ir, root: Op) -> Vec<For> {
    loops_in(ir, root).into_iter().filter(|&it| is_innermost(ir, it)).collect()
}

pub(super) fn is_innermost(ir: &Ir, of: For) -> bool {
    ir.walk(of).of_kind::<For>().nth(1).is_none()
}

/// The loop that is all of `outer`'s body.
pub(super) fn only_child(ir: &Ir, outer: For) -> Option<For> {
    let first = ir.first_op(outer.body(ir))?;
    if ir.next_op(first) == ir.last_op(outer.body(ir)) { ir.cast(first) } else { None }
}

/// The loop whose body is just the loop `inner`.
fn perfect_parent(ir: &Ir, inner: Op) -> Option<For> {
    let parent = ir.cast(ir.parent_op(inner)?)?;
    only_child(ir, parent).map(|_| parent)
}

/// `outer`, the loop that is all of its body, and so on.
pub fn perfect_nest(ir: &Ir, outer: For) -> Vec<For> {
    std::iter::successors(Some(outer), |&it| only_child(ir, it)).collect()
}

/// The outermost loop that has nothing in it but the way to `op`, and outside which all of `values`
/// are defined; or else `op`.
pub(super) fn top_of_nest(ir: &Ir, mut op: Op, values: &[Value]) -> Op {
    while let Some(parent) = perfect_parent(ir, op)
        && parent.iter_args(ir).is_empty()
        && !values.iter().any(|&value| ir.is_defined_inside(value, parent))
    {
        op = parent.into();
    }
    op
}

/// Every perfect nest in `root` that is not part of a deeper one.
pub(super) fn perfect_nests(ir: &Ir, root: Op) -> Vec<Vec<For>> {
    let tops = loops_in(ir, root).into_iter().filter(|&it| perfect_parent(ir, it.into()).is_none());
    tops.map(|it| perfect_nest(ir, it)).collect()
}

/// The operands of both bounds.
pub(super) fn bound_operands(ir: &Ir, of: For) -> impl Iterator<Item = Value> {
    of.lower_bound_operands(ir).into_iter().chain(of.upper_bound_operands(ir))
}

/// Tries a transformation, counts it, and remarks `done` or why not.
pub(super) fn attempt<T>(
    ir: &mut Ir,
    cx: &mut PassCx,
    on: impl Into<Op>,
    done: &'static str,
    transform: impl FnOnce(&mut Ir) -> Attempt<T>,
) -> Option<T> {
    let loc = ir.loc(on);
    let outcome = transform(ir);
    if let Err(reason) = &outcome {
        cx.remark(ir, loc, format_args!("not {done}: {reason}"));
    } else {
        cx.count(done, 1);
        cx.remark(ir, loc, done);
    }
    outcome.ok()
}
