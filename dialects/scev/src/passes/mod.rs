//! The passes. Each asks all its questions, and only adds ops, before it changes any.

mod print;
mod raise;
mod simplify;
mod strength;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Loop, Repair};
use xopt_memref::Access;

use crate::ScalarEvolution;

/// The analysis of an op, unless it has no loop to be seen at a glance, or a narrow `index`.
fn analyse_loops(ir: &Ir, root: Op) -> Option<ScalarEvolution> {
    let may_loop = |op| ir.name(op).implements::<dyn Loop>() || ir.successors(op).len() > 0;
    let is_worthwhile = ir.index_width(root) == 64 && ir.walk(root).skip_isolated().any(may_loop);
    is_worthwhile.then(|| ScalarEvolution::new(ir, root))
}

/// The values that have taken the places of others.
#[derive(Default)]
struct Replaced(FxHashMap<Value, Value>);

impl Replaced {
    fn current(&self, mut value: Value) -> Value {
        while let Some(&new) = self.0.get(&value) {
            value = new;
        }
        value
    }

    fn replace(&mut self, ir: &mut Ir, old: Value, new: Value) {
        let new = self.current(new);
        if old != new {
            ir.replace_all_uses(old, new);
            self.0.insert(old, new);
        }
    }

    fn replace_op(&mut self, ir: &mut Ir, op: Op, new: &[Value]) {
        ir.results(op).zip(new).for_each(|(old, &new)| self.replace(ir, old, new));
        ir.erase_op(op);
    }
}

/// The arguments of a block, and the results of its ops.
fn defined_in(ir: &Ir, block: Block) -> impl Iterator<Item = Value> {
    ir.args(block).iter().copied().chain(ir.ops(block).flat_map(|op| ir.results(op)))
}

/// Erases the ops without regions that nothing needs.
fn erase_dead_ops(ir: &mut Ir, root: Op) {
    let ops: Vec<Op> =
        ir.walk(root).skip_isolated().filter(|&op| ir.regions(op).is_empty()).collect();
    for op in ops.into_iter().rev() {
        if ir.is_dead(op) {
            ir.erase_op(op);
        }
    }
}

/// Whether an op has rules on where its operands come from, as affine ops do.
fn restricts_operands(ir: &Ir, op: Op) -> bool {
    ir.name(op).implements::<dyn Repair>()
}

/// The indices that such ops are computed from. Not every equal value is a valid symbol.
fn affine_inputs(ir: &Ir, root: Op) -> FxHashSet<Value> {
    let affine = ir.walk(root).skip_isolated().filter(|&op| restricts_operands(ir, op));
    let mapped = |op: Op| -> Values {
        if let Some(access) = ir.interface::<dyn Access>(op) {
            return access.subscripts(ir).1;
        }
        let Some(looping) = ir.interface::<dyn Loop>(op) else { return ir.operands(op).collect() };
        let bounds = looping.bounds(ir).into_iter().flat_map(|it| [it.lower, it.upper]);
        bounds.flat_map(|bound| bound.operands).collect()
    };
    let mut pending: Vec<Value> = affine.flat_map(mapped).collect();
    let mut inputs = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if ir.ty(value) == Type::INDEX && inputs.insert(value) {
            pending.extend(ir.defining_op(value).into_iter().flat_map(|op| ir.operands(op)));
        }
    }
    inputs
}
