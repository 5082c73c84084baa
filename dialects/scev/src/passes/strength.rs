//! `--scev-strength-reduce`

use rustc_hash::FxHashMap;
use xopt_arith::AddI;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Dominance};
use xopt_pass::prelude::*;

use super::{Replaced, affine_inputs, analyse_loops, erase_dead_ops};
use crate::analysis::{Operator, edges, operator};
use crate::{Expr, LoopId, ScalarEvolution};

/// How many values one loop may gain. Each takes a register.
const MAX_COUNTERS: usize = 8;

/// A value for a loop to carry, and the products that it replaces.
struct Counter {
    /// Its first value, and its step, which may be the next counter.
    start: Value,
    step: Option<Value>,
    products: Vec<Op>,
}

/// Turns multiplications by a loop's counter into additions to a value that the loop carries.
#[pass(name = "scev-strength-reduce", per_scope)]
fn scev_strength_reduce(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let Some(mut scev) = analyse_loops(ir, root) else { return Ok(()) };
    let mut plans: FxHashMap<LoopId, Vec<Counter>> = FxHashMap::default();
    // The counter for each recurrence, as an `index` or not.
    let mut planned: FxHashMap<(Expr, bool), usize> = FxHashMap::default();
    let products: Vec<Op> = ir
        .walk(root)
        .skip_isolated()
        .filter(|&op| operator(ir, op) == Some(Operator::Mul))
        .collect();
    let affine_inputs = affine_inputs(ir, root);
    for op in products {
        let result = ir.result(op, 0);
        let ty = ir.ty(ir.result(op, 0));
        let Some(&known) =
            scev.known.values.get(&result).filter(|_| !affine_inputs.contains(&result))
        else {
            continue;
        };
        let around = std::iter::successors(known.place.within, |&id| scev.outer_loop(id));
        let Some(id) = around.into_iter().find(|id| !scev.exprs.precedes(known.local, id.0)) else {
            continue;
        };
        let evolution = scev.resolve_in(known.local, id);
        let entry = scev.known.info(id).entry;
        let operands = scev.exprs.list(evolution);
        let counters = plans.entry(id).or_default();
        if let Some(&index) = planned.get(&(evolution, ty == Type::INDEX)) {
            counters[index].products.push(op);
        } else if scev.exprs.loop_of(evolution) == Some(id)
            && operands.len() <= 3
            && counters.len() < MAX_COUNTERS
            && can_carry(ir, &scev, id)
            && operands.iter().all(|&it| scev.is_expandable(ir, it, entry.into()))
        {
            let values: Values = operands.iter().map(|&it| scev.build(ir, it, ty, entry)).collect();
            let first = counters.len();
            let last = values.len() - 2;
            planned.insert((evolution, ty == Type::INDEX), first);
            counters.extend((0..=last).map(|at| Counter {
                start: values[at],
                step: (at == last).then(|| values[at + 1]),
                products: Vec::new(),
            }));
            counters[first].products.push(op);
        }
    }

    let mut replaced = Replaced::default();
    let dominance = Dominance::new();
    for id in scev.known.loops.iter().map(|it| it.id) {
        let Some(mut counters) = plans.remove(&id).filter(|it| !it.is_empty()) else { continue };
        for it in &mut counters {
            (it.start, it.step) =
                (replaced.current(it.start), it.step.map(|it| replaced.current(it)));
        }
        let carried = match scev.loop_op(id) {
            Some(op) => carry_through_regions(ir, op, scev.header(id), &counters, &mut replaced),
            None => carry_through_blocks(ir, scev.header(id), &counters, &dominance),
        };
        for (index, counter) in counters.iter().enumerate() {
            cx.count("num-reduced", counter.products.len());
            for &product in &counter.products {
                let is_around = |it: &&(Region, Values)| ir.ancestor_in(it.0, product).is_some();
                let new =
                    carried.iter().find(is_around).expect("a product is in its loop").1[index];
                replaced.replace_op(ir, product, &[new]);
            }
        }
    }
    if !planned.is_empty() {
        erase_dead_ops(ir, root);
    }
    Ok(())
}

/// Whether each edge of a loop passes the last operands of its op, so that more can follow.
fn can_carry(ir: &Ir, scev: &ScalarEvolution, id: LoopId) -> bool {
    let Some(op) = scev.loop_op(id) else {
        return ir
            .block_uses(scev.header(id))
            .all(|it| ir.interface::<dyn Branch>(it.op).is_some());
    };
    let passes_last = |from| {
        edges(ir, op, from).iter().all(|edge| edge.operands.end == ir.operands(from).len())
            && ir.regions(from).is_empty() == (from != op)
    };
    passes_last(op) && ir.region_exits(op).all(passes_last)
}

/// Builds, at the cursor, what the counters are in the next iteration.
fn advanced(ir: &mut Ir, counters: &[Counter], now: &[Value]) -> Values {
    let next = |(at, it): (usize, &Counter)| {
        AddI::build(ir, now[at], it.step.unwrap_or_else(|| now[at + 1])).result(ir)
    };
    counters.iter().enumerate().map(next).collect()
}

fn add_args(ir: &mut Ir, block: Block, counters: &[Counter]) -> Values {
    let loc = ir.loc(ir.block_owner(block));
    let types = Vec::from_iter(counters.iter().map(|it| ir.ty(it.start)));
    types.into_iter().map(|ty| ir.add_arg(block, ty, loc)).collect()
}

/// Adds operands to the last operand field of an op.
fn append_operands(ir: &mut Ir, op: Op, values: &[Value]) {
    let sizes = ir.attr(op, "operandSegmentSizes").and_then(I32Array::from_attr);
    match sizes {
        Some(sizes) => {
            let last = ir.operand_slice(op, ir.operand_group(op, sizes.len() - 1));
            ir.set_operand_group(op, sizes.len() - 1, &[&last[..], values].concat());
        }
        None => {
            let all: Values = ir.operands(op).chain(values.iter().copied()).collect();
            ir.set_operands(op, &all);
        }
    }
}

/// Gives the counters as each region of the loop sees them.
fn carry_through_regions(
    ir: &mut Ir,
    op: Op,
    header: Block,
    counters: &[Counter],
    replaced: &mut Replaced,
) -> Vec<(Region, Values)> {
    let first = ir.block_region(header);
    let mut carried = Vec::new();
    let is_only = ir.regions(op).len() == 1;
    let goes_round = |end| is_only || edges(ir, op, end).iter().any(|it| it.to == Some(first));
    let ends: Vec<(Op, bool)> = ir.region_exits(op).map(|end| (end, goes_round(end))).collect();
    for (end, goes_round) in ends {
        let block = ir.parent_block(end).expect("a terminator is in a block");
        let now = add_args(ir, block, counters);
        ir.focus(end);
        let passed = if goes_round { advanced(ir, counters, &now) } else { now.clone() };
        append_operands(ir, end, &passed);
        carried.push((ir.block_region(block), now));
    }
    let starts: Values = counters.iter().map(|it| it.start).collect();
    append_operands(ir, op, &starts);
    let new = ir.rebuild(op, &[ir.result_types(op), ir.types_of(&starts)].concat());
    let results: Values = ir.results(new).collect();
    replaced.replace_op(ir, op, &results);
    carried
}

fn carry_through_blocks(
    ir: &mut Ir,
    header: Block,
    counters: &[Counter],
    dominance: &Dominance,
) -> Vec<(Region, Values)> {
    let region = ir.block_region(header);
    let now = add_args(ir, header, counters);
    let tree = dominance.tree(ir, region);
    for Use { op, index } in ir.block_uses(header).collect::<Vec<_>>() {
        ir.focus(op);
        let mut passed = ir.successor_operands(op, index).unwrap_or_default();
        if ir.parent_block(op).is_some_and(|from| tree.dominates(header, from)) {
            passed.extend(advanced(ir, counters, &now))
        } else {
            passed.extend(counters.iter().map(|it| it.start))
        }
        if let Some(branch) = ir.interface::<dyn Branch>(op) {
            branch.set_forwarded(ir, &[(index, passed)]);
        }
    }
    vec![(region, now)]
}
