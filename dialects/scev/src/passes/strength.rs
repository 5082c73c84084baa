//! `--scev-strength-reduce`: a product that is a recurrence becomes a value that its loop carries.
//!
//! `i * n` is `{0,+,n}`, so it starts at 0 and gains `n`. `i * i` is `{0,+,1,+,2}`, and takes two.

use rustc_hash::FxHashMap;
use xopt_arith::Builder;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Dominance};
use xopt_pass::prelude::*;

use super::{Replaced, affine_inputs, analyse_loops, erase_dead_ops};
use crate::analysis::edges;
use crate::{Expr, LoopId, ScalarEvolution};

/// How many values one loop may gain. Each takes a register.
const MAX_NEW_IVS: usize = 8;
const MAX_DEGREE: usize = 2;

/// A value for a loop to carry, and the products that it replaces.
struct NewIv {
    /// Its first value, and its step, which may be the next induction variable.
    start: Value,
    step: Option<Value>,
    products: Vec<Op>,
}

/// Turns multiplications by a loop's induction variable into additions to a value that the loop carries.
#[pass(name = "scev-strength-reduce", per_scope)]
fn scev_strength_reduce(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let Some(mut scev) = analyse_loops(ir, root) else { return Ok(()) };
    let mut plans: FxHashMap<LoopId, Vec<NewIv>> = FxHashMap::default();
    // The induction variable for each recurrence and type.
    let mut planned: FxHashMap<(Expr, Type), usize> = FxHashMap::default();
    let affine_inputs = affine_inputs(ir, root);
    let is_product = |&op: &Op| {
        ir.operator(op) == Some(Operator::Mul) && !affine_inputs.contains(&ir.result(op, 0))
    };
    for op in Vec::from_iter(ir.walk(root).skip_isolated().filter(is_product)) {
        let ty = ir.ty(ir.result(op, 0));
        let Some(&known) = scev.known.values.get(&ir.result(op, 0)) else { continue };
        let mut around = std::iter::successors(known.context.within, |&id| scev.outer_loop(id));
        let Some(id) = around.find(|id| !scev.exprs.precedes(known.local, id.0)) else {
            continue;
        };
        let evolution = scev.resolve_in(known.local, id);
        let entry = scev.known.info(id).entry;
        let operands = scev.exprs.operands(evolution).to_vec();
        let ivs = plans.entry(id).or_default();
        if let Some(&index) = planned.get(&(evolution, ty)) {
            ivs[index].products.push(op);
        } else if scev.exprs.loop_of(evolution) == Some(id)
            && scev.exprs.degree(evolution) <= MAX_DEGREE
            && ivs.len() < MAX_NEW_IVS
            && can_carry(ir, &scev, id)
            && operands.iter().all(|&it| scev.is_expandable(ir, it, entry, None))
        {
            let values: Values = operands.iter().map(|&it| scev.build(ir, it, ty, entry)).collect();
            let first = ivs.len();
            let last = values.len() - 2;
            planned.insert((evolution, ty), first);
            ivs.extend((0..=last).map(|at| NewIv {
                start: values[at],
                step: (at == last).then(|| values[at + 1]),
                products: Vec::new(),
            }));
            ivs[first].products.push(op);
        }
    }

    let mut replaced = Replaced::default();
    let dominance = Dominance::new();
    for id in scev.known.loops.iter().map(|it| it.id) {
        let Some(mut ivs) = plans.remove(&id).filter(|it| !it.is_empty()) else { continue };
        for iv in &mut ivs {
            iv.start = replaced.current(iv.start);
            iv.step = iv.step.map(|it| replaced.current(it));
        }
        let carried = match scev.loop_op(id) {
            Some(op) => carry_through_regions(ir, op, scev.header(id), &ivs, &mut replaced),
            None => carry_through_blocks(ir, scev.header(id), &ivs, &dominance),
        };
        for (index, iv) in ivs.iter().enumerate() {
            cx.count("num-reduced", iv.products.len());
            for &product in &iv.products {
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
        let is_branch = |edge: Use| ir.name(edge.op).implements::<dyn Branch>();
        return ir.block_uses(scev.header(id)).all(is_branch);
    };
    let passes_last = |from| {
        edges(ir, op, from).iter().all(|edge| edge.operands.end == ir.operands(from).len())
            && ir.regions(from).is_empty() == (from != op)
    };
    passes_last(op) && ir.region_exits(op).all(passes_last)
}

/// Builds, at the cursor, what the induction variables are in the next iteration.
fn advanced(ir: &mut Ir, ivs: &[NewIv], now: &[Value]) -> Values {
    let b = Builder::new(ir);
    let next = |(at, iv): (usize, &NewIv)| b.add(now[at], iv.step.unwrap_or_else(|| now[at + 1]));
    ivs.iter().enumerate().map(next).collect()
}

fn add_args(ir: &mut Ir, block: Block, ivs: &[NewIv]) -> Values {
    let loc = ir.loc(ir.block_owner(block));
    let types = Vec::from_iter(ivs.iter().map(|it| ir.ty(it.start)));
    types.into_iter().map(|ty| ir.add_arg(block, ty, loc)).collect()
}

/// Adds operands to the last operand field of an op.
fn append_operands(ir: &mut Ir, op: Op, values: &[Value]) {
    let Some(sizes) = ir.attr(op, "operandSegmentSizes").and_then(I32Array::from_attr) else {
        let all: Values = ir.operands(op).chain(values.iter().copied()).collect();
        return ir.set_operands(op, &all);
    };
    let last = ir.operand_slice(op, ir.operand_group(op, sizes.len() - 1));
    ir.set_operand_group(op, sizes.len() - 1, &[&last[..], values].concat());
}

/// Gives the induction variables as each region of the loop sees them.
fn carry_through_regions(
    ir: &mut Ir,
    op: Op,
    header: Block,
    ivs: &[NewIv],
    replaced: &mut Replaced,
) -> Vec<(Region, Values)> {
    let first = ir.block_region(header);
    let mut carried = Vec::new();
    let is_only = ir.regions(op).len() == 1;
    let goes_round = |end| is_only || edges(ir, op, end).iter().any(|it| it.to == Some(first));
    let ends: Vec<(Op, bool)> = ir.region_exits(op).map(|end| (end, goes_round(end))).collect();
    for (end, goes_round) in ends {
        let block = ir.parent_block(end).expect("a terminator is in a block");
        let now = add_args(ir, block, ivs);
        ir.focus(end);
        let passed = if goes_round { advanced(ir, ivs, &now) } else { now.clone() };
        append_operands(ir, end, &passed);
        carried.push((ir.block_region(block), now));
    }
    let starts: Values = ivs.iter().map(|it| it.start).collect();
    append_operands(ir, op, &starts);
    let new = ir.rebuild(op, &[ir.result_types(op), ir.types_of(&starts)].concat());
    let results: Values = ir.results(new).collect();
    replaced.replace_op(ir, op, &results);
    carried
}

fn carry_through_blocks(
    ir: &mut Ir,
    header: Block,
    ivs: &[NewIv],
    dominance: &Dominance,
) -> Vec<(Region, Values)> {
    let region = ir.block_region(header);
    let now = add_args(ir, header, ivs);
    let tree = dominance.tree(ir, region);
    for Use { op, index } in ir.block_uses(header).collect::<Vec<_>>() {
        ir.focus(op);
        let mut passed = ir.successor_operands(op, index).unwrap_or_default();
        if ir.parent_block(op).is_some_and(|from| tree.dominates(header, from)) {
            passed.extend(advanced(ir, ivs, &now))
        } else {
            passed.extend(ivs.iter().map(|it| it.start))
        }
        if let Some(branch) = ir.interface::<dyn Branch>(op) {
            branch.set_forwarded(ir, &[(index, passed)]);
        }
    }
    vec![(region, now)]
}
