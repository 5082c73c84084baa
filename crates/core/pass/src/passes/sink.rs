//! `--control-flow-sink`: `%x = a + b; if c { use %x }` becomes `if c { %x = a + b; use %x }`.
//!
//! Invariant: an op only moves into a region that runs at most once each time that the op did.

use xopt_ir::prelude::*;
use xopt_ir::{RegionFlow, Repair};

use crate::prelude::*;

/// Moves each op without effects into the one conditional region that uses it.
#[pass(name = "control-flow-sink", title = "ControlFlowSink", per_scope)]
fn control_flow_sink(root: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    let choices = ir.walk(root).skip_isolated().skip(1).filter(|&op| runs_regions_once(ir, op));
    // What sinks into an outer region may then sink into one inside it.
    for choice in Vec::from_iter(choices) {
        for region in ir.regions(choice).to_vec() {
            cx.count("num-sunk", sink_into(ir, choice, region));
        }
    }
    Ok(())
}

fn runs_regions_once(ir: &Ir, op: Op) -> bool {
    let Some(flow) = ir.interface::<dyn RegionFlow>(op) else { return false };
    let leaves = |exit| flow.edges(ir, exit, &|_| None).iter().all(|edge| edge.to.is_none());
    !ir.has_trait(op, Trait::Predicates)
        && ir.parent_region(op).is_some_and(|region| !ir.is_graph(region))
        && ir.region_exits(op).all(leaves)
}

/// Returns how many ops it has moved.
fn sink_into(ir: &mut Ir, choice: Op, region: Region) -> usize {
    let Some(entry) = ir.entry_block(region) else { return 0 };
    let inside = ir.blocks(region).flat_map(|block| ir.ops(block));
    let mut users = Vec::from_iter(inside.flat_map(|op| ir.walk(op).skip_isolated()));
    let mut count = 0;
    while let Some(user) = users.pop() {
        for operand in Values::from_iter(ir.operands(user)) {
            if let Some(op) = ir.defining_op(operand)
                && ir.parent_block(op) == ir.parent_block(choice)
                && may_sink(ir, op, region)
            {
                ir.move_op(op, Point::Start(entry));
                users.extend(ir.walk(op).skip_isolated());
                count += 1;
            }
        }
    }
    count
}

fn may_sink(ir: &Ir, op: Op, region: Region) -> bool {
    let follows = |result: Value| {
        ir.users(result).all(|user| {
            // Such a user has rules on where its indices come from.
            let is_choosy =
                ir.ty(result) == Type::INDEX && ir.name(user).implements::<dyn Repair>();
            !is_choosy && ir.ancestor_in(region, user).is_some()
        })
    };
    ir.has_no_effects(op) && ir.is_removable(op) && ir.results(op).all(follows)
}
