//! `--mem2reg`

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, Loop, RegionFlow};

use crate::prelude::*;
use crate::rewrite::edit_edges;
use crate::rewrite::erase_unreachable_blocks;

/// An op whose one result is a buffer on the stack.
pub trait StackSlot {
    /// The type of the one value that it holds, if it can be turned into that value.
    fn value_type(&self, ir: &Ir) -> Option<Type>;

    /// Builds, at the cursor, what a load gives before any store.
    fn initial_value(&self, ir: &mut Ir) -> Value;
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
    /// Has no effect: unreachable blocks are always erased around a slot.
    #[default(true)]
    _region_simplify: bool,
) -> Result {
    let is_slot = |&op: &Op| op != root && ir.name(op).implements::<dyn StackSlot>();
    let mut slots: Vec<Op> = ir.walk(root).skip_isolated().filter(is_slot).collect();
    let regions: IndexSet<Region> = slots.iter().filter_map(|&op| ir.parent_region(op)).collect();
    for region in regions {
        if ir.contains_region(region) {
            erase_unreachable_blocks(ir, region);
        }
    }
    // Promoting a slot that held the address of another may free that one too.
    loop {
        let count = slots.len();
        slots.retain(|&op| {
            ir.contains(op) && Promotion::plan(ir, op).map(|plan| plan.apply(ir)).is_none()
        });
        cx.count("promoted slots", count - slots.len());
        if slots.len() == count {
            return Ok(());
        }
    }
}

/// Where a slot's value at some point comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Initial,
    /// An operand of a store. It is read late, since it may be a load that gets replaced.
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
}

impl Promotion {
    fn plan(ir: &Ir, slot: Op) -> Option<Promotion> {
        let (ty, region) =
            (ir.interface::<dyn StackSlot>(slot)?.value_type(ir)?, ir.parent_region(slot)?);
        let buffer = ir.result(slot, 0);
        if ir.is_graph(region) {
            return None;
        }
        let mut by_block =
            IndexMap::<Block, Vec<(Op, Op, Option<SlotUse>)>, FxBuildHasher>::default();
        by_block.insert(ir.parent_block(slot)?, vec![(slot, slot, None)]);
        for user in ir.users(buffer) {
            let (access, top) = (
                ir.interface::<dyn SlotAccess>(user)?.access(ir, buffer)?,
                ir.ancestor_in(region, user)?,
            );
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

        let (exits, entries) = Default::default();
        let mut plan =
            Promotion { slot, ty, loads: Vec::new(), stores: Vec::new(), exits, entries };
        for (block, mut accesses) in by_block {
            accesses.sort_by(|a, b| ir.is_before(b.0, a.0).cmp(&ir.is_before(a.0, b.0)));
            let mut current = Source::Entry(block);
            for (_, op, access) in accesses {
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
        plan.trace_entries(ir);
        let needs_arg =
            plan.entries.iter().filter(|&(&block, &source)| source == Source::Entry(block));
        let can_pass = { needs_arg.flat_map(|(&block, _)| ir.block_uses(block)) }
            .all(|it| ir.name(it.op).implements::<dyn Branch>());
        can_pass.then_some(plan)
    }

    fn exit(&self, block: Block) -> Source {
        self.exits.get(&block).copied().unwrap_or(Source::Entry(block))
    }

    /// The first source on the way back from this one that is not just passed through.
    fn settle(&mut self, source: Source) -> Source {
        let (mut at, mut passed) = (source, Vec::new());
        while let Source::Entry(block) = at
            && self.entries[&block] != at
        {
            passed.push(block);
            at = self.entries[&block];
        }
        passed.into_iter().for_each(|block| self.entries[&block] = at);
        at
    }

    /// Gives every block that needs the value an argument, then takes back those that would always
    /// get one value.
    fn trace_entries(&mut self, ir: &Ir) {
        let mut pending: Vec<Source> = self.loads.iter().map(|load| load.1).collect();
        while let Some(source) = pending.pop() {
            if let Source::Entry(block) = source
                && self.entries.insert(block, source).is_none()
            {
                pending.extend(ir.predecessors(block).map(|from| self.exit(from)));
            }
        }
        // For each block, the others whose argument it feeds, and which may become needless with it.
        let mut feeds = FxHashMap::<Block, Vec<Block>>::default();
        let mut open: IndexSet<Block, FxBuildHasher> = self.entries.keys().copied().collect();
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

    fn apply(mut self, ir: &mut Ir) {
        ir.focus(self.slot);
        let merges: Vec<Block> = self
            .entries
            .iter()
            .filter(|it| *it.1 == Source::Entry(*it.0))
            .map(|it| *it.0)
            .collect();
        let args: FxHashMap<Block, Value> =
            merges.iter().map(|&it| (it, ir.add_arg(it, self.ty, ir.cursor_loc()))).collect();
        let (slot, mut initial) =
            (ir.interface::<dyn StackSlot>(self.slot).expect("it was planned"), None);
        let mut value = |ir: &mut Ir, source| match source {
            Source::Initial => *initial.get_or_insert_with(|| slot.initial_value(ir)),
            Source::Stored(store, index) => ir.operand(store, index),
            Source::Entry(block) => args[&block],
        };
        edit_edges(ir, &merges, |ir, branch, _, passed| {
            passed.extend(
                ir.parent_block(branch).map(|from| value(ir, self.settle(self.exit(from)))),
            );
        });
        for (load, source) in std::mem::take(&mut self.loads) {
            let loaded = value(ir, self.settle(source));
            ir.replace_op(load, loaded);
        }
        self.stores.into_iter().chain([self.slot]).for_each(|op| _ = ir.erase_op(op));
    }
}
