//! Keeps a cell of memory in a register across a loop.
//!
//! In `for k { c[i] = c[i] + a[k] }`, each load would wait for the store before it. The loop carries the value instead.
//! The store stays, so other loads need not be told apart from the cell.

use xopt_arith::{Builder, IntPredicate};
use xopt_ir::prelude::*;
use xopt_memref::{Load, Store};
use xopt_pass::{Base, MemoryUse};
use xopt_scf::{For, If};

/// Subscripts of more levels than this, and longer bodies, are left alone.
const MAX_DEPTH: usize = 6;
const MAX_OPS: usize = 256;

pub(crate) fn forward_stores(ir: &mut Ir) {
    for each in Vec::from_iter(ir.walk(ir.root()).of_kind::<For>()) {
        let ops = Vec::from_iter(ir.ops(each.body(ir)).take(MAX_OPS + 1));
        if ops.len() > MAX_OPS
            || !ops.iter().all(|&op| ir.regions(op).is_empty())
            || MemoryUse::of(ir, each).is_opaque()
        {
            continue;
        }
        let cells = Vec::from_iter(ops.iter().filter_map(|&op| cell(ir, each, &ops, ir.cast(op)?)));
        if !cells.is_empty() {
            carry(ir, each, &cells);
        }
    }
}

/// Whether two values are equal, and the same in every iteration.
fn are_fixed_alike(ir: &Ir, each: For, [a, b]: [Value; 2], depth: usize) -> bool {
    if !ir.is_defined_inside(a, each) {
        return a == b;
    }
    let (Some(x), Some(y)) = (ir.defining_op(a), ir.defining_op(b)) else { return false };
    depth < MAX_DEPTH
        && ir.is_pure(x)
        && ir.results(x).len() == 1
        && ir.fingerprint(x) == ir.fingerprint(y)
        && ir.ty(a) == ir.ty(b)
        && ir.operands(x).len() == ir.operands(y).len()
        && ir
            .operands(x)
            .zip(ir.operands(y))
            .all(|(a, b)| are_fixed_alike(ir, each, [a, b], depth + 1))
}

/// The first load of the element that a store writes in every iteration, if nothing else may write that.
fn cell(ir: &Ir, each: For, ops: &[Op], store: Store) -> Option<(Load, Store)> {
    let buffer = store.memref(ir);
    let reads_it = |load: &Load| {
        let mut subscripts = load.indices(ir).into_iter().zip(store.indices(ir));
        load.memref(ir) == buffer && subscripts.all(|(a, b)| are_fixed_alike(ir, each, [a, b], 0))
    };
    let load = ops
        .iter()
        .take_while(|&&op| op != store.into())
        .filter_map(|&op| ir.cast(op))
        .find(reads_it)?;
    let is_alone = ops
        .iter()
        .all(|&op| op == store.into() || !MemoryUse::of(ir, op).may_write(Base::of(ir, buffer)));
    // The first load moves ahead of all that came before it, which must not show.
    let is_first = ops
        .iter()
        .take_while(|&&op| op != load.into())
        .all(|&op| ir.is_pure(op) || ir.is::<Load>(op));
    (is_alone
        && is_first
        && !ir.is_defined_inside(buffer, each)
        && ir.ty(buffer).element().width().is_some())
    .then_some((load, store))
}

/// Builds at the cursor what an op of the loop gives in its first iteration.
fn copy_ahead(ir: &mut Ir, each: For, op: Op) -> Value {
    let mut mapping = Mapping::new();
    for operand in Values::from_iter(ir.operands(op).filter(|&it| ir.is_defined_inside(it, each))) {
        let copy = copy_ahead(
            ir,
            each,
            ir.defining_op(operand).expect("it is the same in every iteration"),
        );
        mapping.map_value(operand, copy);
    }
    let copy = ir.clone_op(op, &mut mapping);
    ir.result(copy, 0)
}

fn carry(ir: &mut Ir, each: For, cells: &[(Load, Store)]) {
    ir.focus(each);
    let (inits, types, body) = (each.inits(ir), ir.result_types(each), each.body(ir));
    let less = if each.sign(ir) == Sign::Signed { IntPredicate::Slt } else { IntPredicate::Ult };
    let [lower, upper] = [0, 1].map(|it| ir.operand(each, it));
    let runs = Builder::new(ir).cmp(less, lower, upper);
    let choice = If::build(ir, runs, &types, |ir| {
        let end = ir.terminator(body).expect("a body ends in a yield");
        let (mut all, mut yielded) = (inits.clone(), each.yielded(ir));
        let firsts =
            Values::from_iter(cells.iter().map(|cell| copy_ahead(ir, each, cell.0.into())));
        all.extend(firsts);
        yielded.extend(cells.iter().map(|cell| cell.1.value(ir)));
        ir.set_operands(end, &yielded);
        for &(load, _) in cells {
            let carried = ir.add_arg(body, ir.ty(load.result(ir)), ir.loc(load));
            ir.replace_op(load, carried);
        }
        each.set_inits(ir, &all);
        let point = ir.cursor();
        let new = ir.rebuild(each, &ir.types_of(&all));
        ir.move_op(new, point);
        ir.results(new).take(types.len()).collect()
    });
    if !types.is_empty() {
        choice.otherwise(ir, |_| inits);
    }
    ir.replace_op(each, choice);
}
