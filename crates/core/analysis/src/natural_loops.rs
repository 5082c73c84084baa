//! The natural loops of a region of blocks.
//!
//! An edge to a block that dominates its source is a back edge: its target is a *header*, and its
//! source a *latch*. A header's loop is all that reaches a latch without passing the header. In
//! `^a -> ^b -> ^c -> ^b`, `^b` is a header, `^c` is its latch, and the loop is those two.
//!
//! Headers are taken in post-order, so each loop is complete before the one around it is begun.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::DominatorTree;
use xopt_ir::prelude::*;

/// The reachable blocks, each after those that a depth-first search reaches from it.
pub fn post_order(ir: &Ir, region: Region) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = Vec::from_iter(ir.entry_block(region).map(|entry| (entry, false)));
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            let successors = ir.last_op(block).into_iter().flat_map(|op| ir.successors(op));
            pending.extend(successors.map(|next| (next, false)));
        }
    }
    order
}

/// The natural loops of a region, each known by its header. The default has none.
#[derive(Debug, Default)]
pub struct NaturalLoops {
    outer: FxHashMap<Block, Block>,
    latches: FxHashMap<Block, Vec<Block>>,
}

impl NaturalLoops {
    /// How deep loops may nest.
    pub const MAX_DEPTH: usize = 64;

    /// Finds them, given the region's [`post_order`] and its dominators. `None` if a cycle has two
    /// ways in, or if loops nest too deeply.
    pub fn find(ir: &Ir, order: &[Block], tree: &DominatorTree) -> Option<NaturalLoops> {
        let mut loops = NaturalLoops::default();
        let mut seen = FxHashSet::default();
        for &header in order {
            seen.insert(header);
            let latches = Vec::from_iter(ir.predecessors(header).filter(|it| seen.contains(it)));
            if !latches.iter().all(|&latch| tree.dominates(header, latch)) {
                return None;
            }
            let mut pending = latches.clone();
            while let Some(block) = pending.pop() {
                let around = std::iter::successors(Some(block), |&it| loops.outer(it));
                let (depth, top) = around.enumerate().last()?;
                if depth >= NaturalLoops::MAX_DEPTH {
                    return None;
                }
                if top != header {
                    loops.outer.insert(top, header);
                    pending.extend(ir.predecessors(top).filter(|&it| tree.is_reachable(it)));
                }
            }
            if !latches.is_empty() {
                loops.latches.insert(header, latches);
            }
        }
        Some(loops)
    }

    /// The innermost loop around a block. For a header, that is the one around its own.
    pub fn outer(&self, block: Block) -> Option<Block> {
        self.outer.get(&block).copied()
    }

    /// The latches of a block. It has none unless it is a header.
    pub fn latches(&self, block: Block) -> &[Block] {
        self.latches.get(&block).map_or(&[], Vec::as_slice)
    }

    /// The loops that a block is in, the innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&it| self.outer(it))
            .filter(|it| self.latches.contains_key(it))
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;

    /// Whether a path leads from one block to another with no edge out of `avoided`.
    fn reaches(edges: &[[usize; 2]], from: usize, to: usize, avoided: Option<usize>) -> bool {
        let mut reached = vec![from];
        for at in 0..edges.len() {
            if let Some(&block) = reached.get(at).filter(|&&it| Some(it) != avoided) {
                for next in edges[block] {
                    if !reached.contains(&next) {
                        reached.push(next);
                    }
                }
            }
        }
        reached.contains(&to)
    }

    #[test]
    fn loops_hold_what_their_definition_says() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut found = [0; 2];
        for _ in 0..500 {
            let count = rng.usize(2..8);
            let edges = Vec::from_iter((0..count).map(|_| [(); 2].map(|()| rng.usize(1..count))));
            let mut text = String::from("\"test.function\"() ({\n");
            for (block, [a, b]) in edges.iter().enumerate() {
                _ = writeln!(text, "^b{block}: \"test.branch\"()[^b{a}, ^b{b}] : () -> ()");
            }
            let source = xopt_ir::Source::new("test", text + "}) : () -> ()");
            let mut options = xopt_ir::ParseOptions::default();
            options.allow_unregistered = true;
            let ir = Ir::parse(&source, &options).unwrap();
            let region = ir.region(ir.walk(ir.root()).nth(1).unwrap(), 0);
            let blocks = Vec::from_iter(ir.blocks(region));
            let tree = DominatorTree::new(&ir, region);
            let loops = NaturalLoops::find(&ir, &post_order(&ir, region), &tree);
            found[usize::from(loops.is_some())] += 1;
            let Some(loops) = loops else { continue };
            let live = Vec::from_iter((0..count).filter(|&it| reaches(&edges, 0, it, None)));
            for &header in &live {
                let is_dominated = |it: usize| tree.dominates(blocks[header], blocks[it]);
                let is_latch = |it: usize| edges[it].contains(&header) && is_dominated(it);
                for &block in &live {
                    let closes = |&it: &usize| {
                        let avoids = it != header && reaches(&edges, block, it, Some(header));
                        is_latch(it) && (block == header || avoids)
                    };
                    let is_inside = loops.around(blocks[block]).any(|it| it == blocks[header]);
                    assert_eq!(is_inside, live.iter().any(closes), "{edges:?}");
                    let latches = loops.latches(blocks[header]);
                    assert_eq!(latches.contains(&blocks[block]), is_latch(block), "{edges:?}");
                }
            }
        }
        assert!(found[0] > 20 && found[1] > 200, "{found:?}");
    }
}
