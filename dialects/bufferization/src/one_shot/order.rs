//! The order in which the ops of a function are visited, and what control flow makes of it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_ir::{Loop, RegionFlow};

/// The blocks of a region, each after those that dominate it.
pub(super) fn blocks_in_order(ir: &Ir, region: Region) -> Vec<Block> {
    let mut blocks = xopt_pass::post_order(ir, region);
    blocks.reverse();
    blocks
}

/// The regions of an op, unless it is isolated: then it is visited apart.
pub(super) fn own_regions(ir: &Ir, op: Op) -> Vec<Region> {
    if ir.has_trait(op, Trait::Isolated) { Vec::new() } else { ir.regions(op).to_vec() }
}

/// How an op runs its regions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Control {
    /// One of them, at most once.
    Choice,
    /// Again and again, in turn.
    Loop,
    /// Perhaps several times at once.
    Any,
}

impl Control {
    pub(super) fn of(ir: &Ir, op: Op) -> Control {
        let Some(flow) = ir.interface::<dyn RegionFlow>(op) else { return Control::Any };
        let leaves = |exit| flow.edges(ir, exit, &|_| None).iter().all(|edge| edge.to.is_none());
        match ir.interface::<dyn Loop>(op) {
            Some(it) if it.is_parallel(ir) => Control::Any,
            None if ir.region_exits(op).all(leaves) => Control::Choice,
            _ => Control::Loop,
        }
    }
}

/// A time for each op. Those in its regions follow it.
#[derive(Default)]
pub(super) struct Order {
    pub(super) ops: Vec<Op>,
    spans: FxHashMap<Op, Range<u32>>,
    controls: FxHashMap<Op, Control>,
    pub(super) has_branches: bool,
}

impl Order {
    pub(super) fn new(ir: &Ir, scope: Op) -> Order {
        let mut order = Order::default();
        order.add_regions(ir, ir.regions(scope));
        order
    }

    fn add_regions(&mut self, ir: &Ir, regions: &[Region]) {
        for &region in regions {
            let blocks = blocks_in_order(ir, region);
            self.has_branches |= blocks.len() > 1;
            for op in blocks.into_iter().flat_map(|block| ir.ops(block)) {
                self.ops.push(op);
                let start = self.ops.len() as u32;
                if !ir.regions(op).is_empty() {
                    self.controls.insert(op, Control::of(ir, op));
                    self.add_regions(ir, &own_regions(ir, op));
                }
                self.spans.insert(op, start..self.ops.len() as u32 + 1);
            }
        }
    }

    /// From its own time to that of the next op that is not in it. For the scope, that is all time.
    pub(super) fn span(&self, op: Op) -> Range<u32> {
        self.spans.get(&op).cloned().unwrap_or(0..u32::MAX)
    }

    pub(super) fn control(&self, op: Op) -> Control {
        self.controls.get(&op).copied().unwrap_or(Control::Any)
    }

    /// The outermost op around `user` that may run it again while `value` stays the same.
    pub(super) fn repeater(&self, ir: &Ir, user: Op, value: Value) -> Option<Op> {
        let home = ir.value_block(value)?;
        let (mut at, mut repeater) = (user, None);
        while ir.parent_region(at)? != ir.block_region(home) {
            at = ir.parent_op(at)?;
            let has_branches =
                ir.regions(at).iter().any(|&region| ir.blocks(region).nth(1).is_some());
            if self.control(at) != Control::Choice || has_branches {
                repeater = Some(at);
            }
        }
        if ir.parent_block(at) == Some(home) { repeater } else { ir.parent_op(at) }
    }

    /// Whether two ops are in different regions of one choice.
    pub(super) fn are_exclusive(&self, ir: &Ir, first: Op, later: Op) -> bool {
        let time = self.span(first).start;
        let mut at = later;
        while !self.span(at).contains(&time) {
            let Some((region, parent)) = ir.parent_region(at).zip(ir.parent_op(at)) else { break };
            if self.span(parent).contains(&time) {
                return parent != first
                    && self.control(parent) == Control::Choice
                    && ir.ancestor_in(region, first).is_none();
            }
            at = parent;
        }
        false
    }
}
