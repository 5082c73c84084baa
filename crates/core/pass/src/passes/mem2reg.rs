//! `--mem2reg`: SSA construction after Cytron et al.
//!
//! A slot's values can only meet in the iterated dominance frontier of its stores. Of those blocks,
//! the ones that a load needs get an argument, unless it would always be given one value.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::ops::Range;
use xopt_ir::prelude::*;
use xopt_ir::{Branch, DominatorTree, Loop, RegionFlow};

use crate::prelude::*;
use crate::rewrite::edit_edges;

/// An op whose one result is a buffer on the stack.
pub trait StackSlot {
    /// The type of the one value that it holds, if it can be turned into that value.
    fn value_type(&self, ir: &Ir) -> Option<Type>;

    /// Builds, at the cursor, what a load gives before any store.
    fn initial_value(&self, ir: &mut Ir) -> Value;

    /// Rewrites its other uses, such as a load of a part, as loads and stores of the whole value. It does so
    /// only if all can be.
    fn normalize_uses(&self, _ir: &mut Ir) {}

    /// Replaces it by a slot for each part that is used, if no use needs the parts to lie together.
    fn split(&self, _ir: &mut Ir) -> Option<Vec<Op>> {
        None
    }

    /// How many bytes it takes, if that is a known constant.
    fn bytes(&self, ir: &Ir) -> Option<usize> {
        self.value_type(ir)?.element_bytes()
    }

    /// Replaces it by a buffer on the heap that is freed at `end`. Returns whether it could.
    fn move_to_heap(&self, _ir: &mut Ir, _end: Point) -> bool {
        false
    }
}

/// What an op does with the whole of a [`StackSlot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotUse {
    /// Its one result is the slot's value.
    Load,
    /// The operand of this number becomes the slot's value.
    Store(usize),
}

/// An op that may do nothing but load or store a [`StackSlot`].
pub trait SlotAccess {
    /// What it does with this slot, unless it does anything else.
    fn access(&self, ir: &Ir, slot: Value) -> Option<SlotUse>;
}

/// Turns stack slots that are only loaded and stored into values and block arguments.
#[pass(name = "mem2reg", title = "Mem2Reg", per_scope)]
fn mem2reg(
    root: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Erase the unreachable blocks of each region that has a slot.
    #[default(true)]
    region_simplify: bool,
) -> Result {
    let is_slot = |&op: &Op| op != root && ir.name(op).implements::<dyn StackSlot>();
    let mut slots: Vec<Op> = ir.walk(root).skip_isolated().filter(is_slot).collect();
    let regions: IndexSet<Region> = slots.iter().filter_map(|&op| ir.parent_region(op)).collect();
    let mut graphs = FxHashMap::default();
    for region in regions {
        if ir.contains_region(region) && !ir.is_graph(region) {
            if region_simplify {
                ir.erase_unreachable_blocks(region);
            }
            graphs.insert(region, FlowGraph::new(ir, region));
        }
    }
    slots.retain(|&op| ir.contains(op));
    // Promoting a slot that held the address of another may free that one too.
    loop {
        for &op in &slots {
            let is_in_order = ir.parent_region(op).is_some_and(|it| graphs.contains_key(&it));
            if is_in_order && let Some(slot) = ir.interface::<dyn StackSlot>(op) {
                slot.normalize_uses(ir);
            }
        }
        let mut plans = Vec::new();
        slots.retain(|&slot| {
            let graph = ir.parent_region(slot).and_then(|region| graphs.get(&region));
            let plan = graph.and_then(|graph| Promotion::plan(ir, slot, graph));
            let stays = plan.is_none();
            plans.extend(plan);
            stays
        });
        cx.count("promoted slots", plans.len());
        if plans.is_empty() {
            return Ok(());
        }
        promote(ir, plans);
    }
}

struct FlowGraph {
    tree: DominatorTree,
    frontiers: FxHashMap<Block, SmallVec<[Block; 2]>>,
}

impl FlowGraph {
    fn new(ir: &Ir, region: Region) -> FlowGraph {
        let tree = DominatorTree::new(ir, region);
        let mut frontiers = FxHashMap::<Block, SmallVec<[Block; 2]>>::default();
        for join in tree.blocks() {
            for from in ir.predecessors(join).filter(|&from| tree.is_reachable(from)) {
                let upward = std::iter::successors(Some(from), |&block| tree.parent(block));
                for block in upward.take_while(|&block| Some(block) != tree.parent(join)) {
                    let frontier = frontiers.entry(block).or_default();
                    if frontier.last() == Some(&join) {
                        break;
                    }
                    frontier.push(join);
                }
            }
        }
        FlowGraph { tree, frontiers }
    }

    /// The iterated dominance frontier of `blocks`, as far as it lies strictly below `top`.
    fn joins(&self, top: Block, mut blocks: Vec<Block>) -> FxHashSet<Block> {
        let mut joins = FxHashSet::default();
        while let Some(block) = blocks.pop() {
            for &join in self.frontiers.get(&block).into_iter().flatten() {
                if join != top && self.tree.dominates(top, join) && joins.insert(join) {
                    blocks.push(join);
                }
            }
        }
        joins
    }
}

/// Finds, for any block, the nearest of some blocks that dominates it.
struct NearestDominator(Vec<(usize, Option<Block>)>);

impl NearestDominator {
    /// It lists where the answer changes, along a pre-order of the tree.
    fn new(tree: &DominatorTree, blocks: impl Iterator<Item = Block>) -> NearestDominator {
        let mut spans: Vec<(Range<usize>, Block)> =
            blocks.filter_map(|block| Some((tree.subtree(block)?, block))).collect();
        spans.sort_by_key(|span| span.0.start);
        let mut changes = Vec::new();
        let mut open = Vec::<(usize, Block)>::new();
        for next in spans.into_iter().map(Some).chain([None]) {
            let start = next.as_ref().map_or(usize::MAX, |span| span.0.start);
            while let Some((end, _)) = open.pop_if(|it| it.0 <= start) {
                changes.push((end, open.last().map(|it| it.1)));
            }
            if let Some((span, block)) = next {
                changes.push((span.start, Some(block)));
                open.push((span.end, block));
            }
        }
        NearestDominator(changes)
    }

    fn of(&self, tree: &DominatorTree, block: Block) -> Option<Block> {
        let position = tree.subtree(block)?.start;
        self.0[..self.0.partition_point(|change| change.0 <= position)].last()?.1
    }
}

/// Where a slot's value at some point comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Initial,
    /// An operand of a store.
    Stored(Op, usize),
    /// Whatever the slot holds on entering a block.
    Entry(Block),
}

struct Promotion {
    slot: Op,
    ty: Type,
    loads: Vec<(Op, Source)>,
    stores: Vec<Op>,
    /// For the blocks that set the slot, its value at their end.
    exits: FxHashMap<Block, Source>,
    /// For the blocks that need its value on entry: where that comes from, or else themselves.
    entries: IndexMap<Block, Source, FxBuildHasher>,
    args: FxHashMap<Block, Value>,
    initial: Option<Value>,
}

impl Promotion {
    fn plan(ir: &Ir, slot: Op, graph: &FlowGraph) -> Option<Promotion> {
        let ty = ir.interface::<dyn StackSlot>(slot)?.value_type(ir)?;
        let region = ir.parent_region(slot)?;
        let buffer = ir.result(slot, 0);
        let mut by_block =
            IndexMap::<Block, Vec<(Op, Op, Option<SlotUse>)>, FxBuildHasher>::default();
        by_block.insert(ir.parent_block(slot)?, vec![(slot, slot, None)]);
        for user in ir.users(buffer) {
            let access = ir.interface::<dyn SlotAccess>(user)?.access(ir, buffer)?;
            let top = ir.ancestor_in(region, user)?;
            // A load inside an op that runs its regions then and there sees what that op would.
            let runs_in_place = |op: Op| {
                ir.name(op).implements::<dyn RegionFlow>() || ir.name(op).implements::<dyn Loop>()
            };
            let mut between = ir.ancestors(user).take_while(|&op| op != ir.region_owner(region));
            if top != user && (access != SlotUse::Load || !between.all(runs_in_place)) {
                return None;
            }
            by_block.entry(ir.parent_block(top)?).or_default().push((top, user, Some(access)));
        }

        let (loads, stores, exits, entries, args) = Default::default();
        let mut plan = Promotion { slot, ty, loads, stores, exits, entries, args, initial: None };
        for (block, mut accesses) in by_block {
            accesses.sort_by(|a, b| ir.is_before(b.0, a.0).cmp(&ir.is_before(a.0, b.0)));
            let mut current = Source::Entry(block);
            let is_reachable = graph.tree.is_reachable(block);
            for (_, op, access) in accesses {
                // Code that never runs may use a value before it is defined.
                if !is_reachable {
                    current = Source::Initial;
                }
                match access {
                    None => current = Source::Initial,
                    Some(SlotUse::Load) => plan.loads.push((op, current)),
                    Some(SlotUse::Store(index)) => {
                        current = Source::Stored(op, index);
                        plan.stores.push(op);
                    }
                }
            }
            plan.exits.extend((current != Source::Entry(block)).then_some((block, current)));
        }
        plan.trace_entries(ir, graph);
        plan.drop_needless_arguments(ir);
        let can_pass = { plan.merges().flat_map(|block| ir.block_uses(block)) }
            .all(|edge| ir.name(edge.op).implements::<dyn Branch>());
        can_pass.then_some(plan)
    }

    fn exit(&self, block: Block) -> Source {
        self.exits.get(&block).copied().unwrap_or(Source::Entry(block))
    }

    /// The first source on the way back from this one that is not just passed through.
    fn settle(&mut self, source: Source) -> Source {
        let mut at = source;
        let mut passed = Vec::new();
        while let Source::Entry(block) = at
            && self.entries[&block] != at
        {
            passed.push(block);
            at = self.entries[&block];
        }
        passed.into_iter().for_each(|block| self.entries[&block] = at);
        at
    }

    /// Finds where the value comes from for each block that needs it on entry.
    fn trace_entries(&mut self, ir: &Ir, graph: &FlowGraph) {
        let tree = &graph.tree;
        let top = ir.parent_block(self.slot).expect("it is in a region");
        let joins = graph.joins(top, self.exits.keys().copied().collect());
        let nearest = NearestDominator::new(tree, self.exits.keys().chain(&joins).copied());
        let mut pending: Vec<Source> = self.loads.iter().map(|load| load.1).collect();
        while let Some(source) = pending.pop() {
            let Source::Entry(block) = source else { continue };
            if self.entries.contains_key(&block) {
                continue;
            }
            if joins.contains(&block) {
                self.entries.insert(block, source);
                pending.extend(ir.predecessors(block).map(|from| self.exit(from)));
            } else {
                let above = tree.parent(block).and_then(|parent| nearest.of(tree, parent));
                let inherited = above.map_or(Source::Initial, |above| self.exit(above));
                self.entries.insert(block, inherited);
                pending.push(inherited);
            }
        }
    }

    /// The blocks that get an argument.
    fn merges(&self) -> impl Iterator<Item = Block> {
        self.entries.iter().filter(|it| *it.1 == Source::Entry(*it.0)).map(|it| *it.0)
    }

    /// Takes back the arguments that would always get one value.
    fn drop_needless_arguments(&mut self, ir: &Ir) {
        // For each block, the others whose argument it feeds, and which may become needless with it.
        let mut feeds = FxHashMap::<Block, Vec<Block>>::default();
        let mut open: IndexSet<Block, FxBuildHasher> = self.merges().collect();
        while let Some(block) = open.pop() {
            let own = Source::Entry(block);
            let incoming: SmallVec<[Source; 4]> =
                ir.predecessors(block).map(|from| self.settle(self.exit(from))).collect();
            let mut others = incoming.into_iter().filter(|&it| it != own);
            let first = others.next().unwrap_or(Source::Initial);
            match others.find(|&other| other != first) {
                // It is needed for as long as these two differ.
                Some(second) => {
                    for source in [first, second] {
                        if let Source::Entry(feeder) = source {
                            feeds.entry(feeder).or_default().push(block);
                        }
                    }
                }
                None => {
                    self.entries[&block] = first;
                    let fed = feeds.remove(&block).unwrap_or_default();
                    open.extend(
                        fed.into_iter().filter(|&it| self.entries[&it] == Source::Entry(it)),
                    );
                }
            }
        }
    }

    fn value(&mut self, ir: &mut Ir, source: Source) -> Value {
        match self.settle(source) {
            Source::Initial => *self.initial.get_or_insert_with(|| {
                ir.focus(self.slot);
                ir.interface::<dyn StackSlot>(self.slot).expect("it was planned").initial_value(ir)
            }),
            Source::Stored(store, index) => ir.operand(store, index),
            Source::Entry(block) => self.args[&block],
        }
    }
}

/// Carries out all plans together, so that each branch is changed just once.
fn promote(ir: &mut Ir, mut plans: Vec<Promotion>) {
    let mut plans_at = IndexMap::<Block, Vec<usize>, FxBuildHasher>::default();
    for (index, plan) in plans.iter_mut().enumerate() {
        for block in Vec::from_iter(plan.merges()) {
            plan.args.insert(block, ir.add_arg(block, plan.ty, ir.loc(plan.slot)));
            plans_at.entry(block).or_default().push(index);
        }
    }
    edit_edges(ir, &Vec::from_iter(plans_at.keys().copied()), |ir, branch, block, passed| {
        let from = ir.parent_block(branch).expect("it is in a region");
        for &index in &plans_at[&block] {
            let source = plans[index].exit(from);
            passed.push(plans[index].value(ir, source));
        }
    });
    let mut loaded = IndexMap::<Value, Value, FxBuildHasher>::default();
    for plan in &mut plans {
        for (load, source) in std::mem::take(&mut plan.loads) {
            loaded.insert(ir.result(load, 0), plan.value(ir, source));
        }
    }
    for index in 0..loaded.len() {
        // What was stored may have been loaded. Going to the end of the chain moves each use once.
        let mut chain = vec![index];
        let mut value = loaded[index];
        while let Some((next, _, &earlier)) = loaded.get_full(&value) {
            chain.push(next);
            value = earlier;
        }
        chain.into_iter().for_each(|link| loaded[link] = value);
    }
    for (old, new) in loaded {
        ir.replace_op(ir.defining_op(old).expect("it is a load"), new);
    }
    for plan in plans {
        plan.stores.into_iter().chain([plan.slot]).for_each(|op| _ = ir.erase_op(op));
    }
}
