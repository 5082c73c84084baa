//! Which definitions reach which uses on every path.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, Definition, Ir, Op, Region, Trait, Value};

const NONE: usize = usize::MAX;

/// The dominator tree of the blocks that a region's entry reaches.
#[derive(Debug)]
pub struct DominatorTree {
    numbers: FxHashMap<Block, usize>,
    /// In depth-first order of the control flow, so each comes after its dominators.
    nodes: Vec<Node>,
}

#[derive(Debug)]
struct Node {
    block: Block,
    parent: usize,
    children: SmallVec<[Block; 2]>,
    /// Its place in a pre-order of the tree, and the number of nodes from it down.
    start: usize,
    size: usize,
}

impl DominatorTree {
    /// Builds the tree as Lengauer and Tarjan do, without recursion.
    pub fn new(ir: &Ir, region: Region) -> DominatorTree {
        let count = ir.blocks(region).count();
        let mut numbers = FxHashMap::with_capacity_and_hasher(count, Default::default());
        let mut nodes: Vec<Node> = Vec::with_capacity(count);
        let mut pending: Vec<(Block, usize)> =
            ir.entry_block(region).map(|entry| (entry, NONE)).into_iter().collect();
        while let Some((block, parent)) = pending.pop() {
            if *numbers.entry(block).or_insert(nodes.len()) == nodes.len() {
                let successors =
                    ir.last_op(block).into_iter().flat_map(|op| ir.successors(op).rev());
                pending.extend(successors.map(|next| (next, nodes.len())));
                nodes.push(Node { block, parent, children: SmallVec::new(), start: 0, size: 1 });
            }
        }

        let mut forest = Forest {
            ancestor: vec![NONE; nodes.len()],
            best: (0..nodes.len()).collect(),
            semi: (0..nodes.len()).collect(),
            path: Vec::new(),
        };
        // For each node, those that it is the semidominator of.
        let mut waiting = vec![SmallVec::<[usize; 2]>::new(); nodes.len()];
        for at in (1..nodes.len()).rev() {
            for &from in ir.predecessors(nodes[at].block).filter_map(|it| numbers.get(&it)) {
                let best = forest.best_above(from);
                forest.semi[at] = forest.semi[at].min(forest.semi[best]);
            }
            let parent = nodes[at].parent;
            waiting[forest.semi[at]].push(at);
            forest.ancestor[at] = parent;
            for below in std::mem::take(&mut waiting[parent]) {
                let best = forest.best_above(below);
                nodes[below].parent =
                    if forest.semi[best] < forest.semi[below] { best } else { parent };
            }
        }
        for at in 1..nodes.len() {
            if nodes[at].parent != forest.semi[at] {
                nodes[at].parent = nodes[nodes[at].parent].parent;
            }
        }

        for at in (1..nodes.len()).rev() {
            let Node { parent, size, .. } = nodes[at];
            nodes[parent].size += size;
        }
        let mut used = vec![1; nodes.len()];
        for at in 1..nodes.len() {
            let Node { block, parent, size, .. } = nodes[at];
            nodes[at].start = nodes[parent].start + used[parent];
            used[parent] += size;
            nodes[parent].children.push(block);
        }
        DominatorTree { numbers, nodes }
    }

    fn node(&self, block: Block) -> Option<&Node> {
        self.numbers.get(&block).map(|&number| &self.nodes[number])
    }

    /// The reachable blocks, each after all that dominate it.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.nodes.iter().map(|node| node.block)
    }

    /// Whether some path from the entry leads to a block.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers.contains_key(&block)
    }

    /// The immediate dominator of a block.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes.get(self.node(block)?.parent).map(|node| node.block)
    }

    /// The blocks that a block immediately dominates.
    pub fn children(&self, block: Block) -> &[Block] {
        self.node(block).map_or(&[], |node| &node.children)
    }

    /// The numbers, in a pre-order of the tree, of a block and of all that it dominates.
    pub fn subtree(&self, block: Block) -> Option<std::ops::Range<usize>> {
        self.node(block).map(|node| node.start..node.start + node.size)
    }

    /// Whether every path from the entry to `b` goes through `a`, or `b` is `a`.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let Some(b) = self.node(b) else { return true };
        self.node(a).is_some_and(|a| (a.start..a.start + a.size).contains(&b.start))
    }
}

/// The depth-first tree, with paths compressed as its nodes are finished from last to first.
struct Forest {
    ancestor: Vec<usize>,
    /// The node with the least semidominator on the compressed path.
    best: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// Of `from` and its finished ancestors, the one with the least semidominator.
    fn best_above(&mut self, from: usize) -> usize {
        let mut top = from;
        while self.ancestor[top] != NONE && self.ancestor[self.ancestor[top]] != NONE {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.best[top]] < self.semi[self.best[below]] {
                self.best[below] = self.best[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.best[from]
    }
}

/// Answers dominance questions across nested regions, building each region's tree when it is first
/// needed. It stays right until a block or a branch changes.
#[derive(Debug, Default)]
pub struct Dominance(RefCell<FxHashMap<Region, Rc<DominatorTree>>>);

impl Dominance {
    /// Nothing is computed yet.
    pub fn new() -> Dominance {
        Dominance::default()
    }

    /// The tree of a region.
    pub fn tree(&self, ir: &Ir, region: Region) -> Rc<DominatorTree> {
        self.0
            .borrow_mut()
            .entry(region)
            .or_insert_with(|| Rc::new(DominatorTree::new(ir, region)))
            .clone()
    }

    /// Whether `user` may have `value` as an operand.
    pub fn is_available(&self, ir: &Ir, value: Value, user: Op) -> bool {
        match ir.definition(value) {
            Definition::Result(op, _) => self.op_precedes(ir, op, user),
            Definition::Argument(block, _) => self.reach(ir, block, user).is_some(),
        }
    }

    /// Whether `a` has finished on every path to `b`, or they share a graph region.
    fn op_precedes(&self, ir: &Ir, a: Op, b: Op) -> bool {
        let Some(block) = ir.parent_block(a) else { return false };
        self.reach(ir, block, b).is_some_and(|b| {
            ir.parent_block(b) != Some(block)
                || ir.is_before(a, b)
                || ir.is_graph(ir.block_region(block))
        })
    }

    /// `op` or its ancestor in the region of `block`, if `block` dominates that one's block.
    #[inline]
    fn reach(&self, ir: &Ir, block: Block, op: Op) -> Option<Op> {
        if ir.parent_block(op) == Some(block) {
            return Some(op);
        }
        let region = ir.block_region(block);
        let op = ir.ancestor_in(region, op)?;
        let other = ir.parent_block(op)?;
        (other == block || ir.is_entry(block) || self.tree(ir, region).dominates(block, other))
            .then_some(op)
    }
}

impl Ir {
    /// Whether a value in a region may be used before it is defined. An unregistered op's region
    /// of one block gets the benefit of the doubt.
    #[track_caller]
    pub fn is_graph(&self, region: Region) -> bool {
        self.name(self.region_owner(region)).may_have_trait(Trait::GraphRegions)
            && self.only_block(region).is_some()
    }
}
