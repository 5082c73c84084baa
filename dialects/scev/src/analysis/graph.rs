//! The walk over a region of several blocks: in reverse post-order, and each natural loop as a whole.

use rustc_hash::FxHashMap;
use xopt_analysis::{NaturalLoops, post_order};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, DominatorTree};

use super::{Context, LoopInfo, ScalarEvolution, deciding_operand};
use crate::expr::{Expr, LoopId};

/// How many ways into a block are told apart by their guards.
const MAX_MERGED_EDGES: usize = 8;

/// The condition of a branch with two successors, and the number of the one that true leads to.
pub(crate) fn branch_condition(ir: &Ir, op: Op) -> Option<(Value, usize)> {
    if ir.successors(op).len() != 2 {
        return None;
    }
    let branch = ir.interface::<dyn Branch>(op)?;
    let (test, [yes, _]) = deciding_operand(ir, op, |constant| branch.taken(ir, constant))?;
    Some((test, yes))
}

struct Graph {
    tree: DominatorTree,
    loops: NaturalLoops,
    /// For each loop, and for the region, the blocks and inner headers directly in it, in order.
    members: FxHashMap<Option<Block>, Vec<Block>>,
    ids: FxHashMap<Block, LoopId>,
    /// The guards on each edge that has been passed.
    edges: FxHashMap<Use, Context>,
    visited: Vec<Block>,
    outside: Context,
}

/// A way into a block.
struct Incoming {
    context: Context,
    passed: Option<Values>,
    /// Whether it comes round the block's loop.
    is_back: bool,
}

impl Graph {
    /// The ways into a block that have been passed.
    fn incoming(&self, ir: &Ir, block: Block) -> Vec<Incoming> {
        let way = |edge: Use| {
            let context = *self.edges.get(&edge)?;
            let is_back = self.tree.dominates(block, ir.parent_block(edge.op)?);
            Some(Incoming { context, passed: ir.successor_operands(edge.op, edge.index), is_back })
        };
        ir.block_uses(block).filter_map(way).collect()
    }
}

fn only_value(incoming: &[Incoming], index: usize) -> Option<Value> {
    let [only] = incoming else { return None };
    only.passed.as_ref()?.get(index).copied()
}

impl ScalarEvolution {
    pub(super) fn visit_graph(&mut self, ir: &Ir, region: Region, outside: Context) {
        let order = post_order(ir, region);
        let tree = DominatorTree::new(ir, region);
        let loops = NaturalLoops::find(ir, &order, &tree).unwrap_or_else(|| {
            self.may_diverge();
            NaturalLoops::default()
        });
        let mut members: FxHashMap<_, Vec<Block>> = FxHashMap::default();
        for &block in order.iter().rev() {
            members.entry(loops.outer(block)).or_default().push(block);
        }
        let (ids, edges, visited) = Default::default();
        let mut graph = Graph { tree, loops, members, ids, edges, visited, outside };
        self.visit_members(ir, &mut graph, None);
    }

    /// Visits what is directly in the loop of a header, or else in the region.
    fn visit_members(&mut self, ir: &Ir, graph: &mut Graph, of: Option<Block>) {
        let within = of.map(|header| graph.ids[&header]).or(graph.outside.within);
        for block in graph.members.remove(&of).unwrap_or_default() {
            let incoming = graph.incoming(ir, block);
            let dominator = graph.tree.parent(block);
            let is_header = !graph.loops.latches(block).is_empty();
            let is_complete = is_header
                || ir.predecessors(block).filter(|&it| graph.tree.is_reachable(it)).count()
                    == incoming.len();
            let guard = match &incoming[..] {
                [only] if is_complete => only.context.guard,
                _ => dominator.map_or(graph.outside, |it| self.known.contexts[&it]).guard,
            };
            let context = Context { within, guard };
            if is_header && let Some(entry) = dominator.and_then(|it| ir.last_op(it)) {
                let (id, _) = self.open_loop(block, entry, context);
                self.visit_natural_loop(ir, graph, id, &incoming);
                continue;
            }
            // The arguments of the entry block have been defined.
            let args = if dominator.is_some() { ir.args(block) } else { &[] };
            for (index, &arg) in args.iter().enumerate() {
                if !is_complete {
                    self.define(ir, arg, None, context);
                } else if let Some(source) = only_value(&incoming, index) {
                    self.forward(ir, arg, source, context);
                } else {
                    self.define(ir, arg, self.merge(ir, &incoming, index, context), context);
                }
            }
            self.visit_block(ir, graph, block, context);
        }
    }

    fn visit_natural_loop(
        &mut self,
        ir: &Ir,
        graph: &mut Graph,
        id: LoopId,
        entering: &[Incoming],
    ) {
        let LoopInfo { header, outside, latch: inside, .. } = *self.known.info(id);
        let first = graph.visited.len();
        graph.ids.insert(header, id);
        for (index, &arg) in ir.args(header).iter().enumerate() {
            let init = self.merge(ir, entering, index, outside).into();
            self.carry(ir, arg, init, only_value(entering, index), inside);
        }
        self.visit_block(ir, graph, header, inside);
        self.visit_members(ir, graph, Some(header));

        let mut returning = graph.incoming(ir, header);
        returning.retain(|way| way.is_back);
        for index in 0..ir.args(header).len() {
            let next = self.merge(ir, &returning, index, inside).into();
            let carried = &mut self.known.info_mut(id).carried[index];
            carried.next = next;
            carried.next_value = only_value(&returning, index);
        }
        let info = self.known.info_mut(id);
        info.blocks = Some(graph.visited[first..].to_vec());
        if let [latch] = &returning[..] {
            info.latch.guard = latch.context.guard;
        }
        self.close_loop(ir, id);
    }

    fn visit_block(&mut self, ir: &Ir, graph: &mut Graph, block: Block, context: Context) {
        graph.visited.push(block);
        self.visit_ops(ir, block, context);
        let Some(end) = ir.last_op(block) else { return };
        let condition = branch_condition(ir, end);
        let sides = condition
            .map(|(test, _)| self.fork(context, self.local(ir, test, context), Some(test)));
        for (index, next) in ir.successors(end).enumerate() {
            // The condition, and what it is unless this way is taken.
            let test = condition.map(|(test, yes)| (test, index != yes));
            let edge = sides.zip(test).map_or(context, |(sides, test)| sides[usize::from(test.1)]);
            graph.edges.insert(Use { op: end, index }, edge);
            let is_left = |&header: &Block| graph.loops.around(next).all(|it| it != header);
            for (depth, header) in graph.loops.around(block).take_while(is_left).enumerate() {
                let latches = graph.loops.latches(header);
                let is_always_tested = depth == 0
                    && latches.len() <= MAX_MERGED_EDGES
                    && latches.iter().all(|&it| graph.tree.dominates(block, it));
                self.add_exit(graph.ids[&header], end, if is_always_tested { test } else { None });
            }
        }
    }

    /// What a block argument gets, as seen from `context`.
    fn merge(&self, ir: &Ir, ways: &[Incoming], index: usize, context: Context) -> Option<Expr> {
        if ways.len() > MAX_MERGED_EDGES {
            return None;
        }
        let passed = |way: &Incoming| {
            let value = *way.passed.as_ref()?.get(index)?;
            Some((way.context, self.local(ir, value, context).computed()?))
        };
        self.choose_among(ir, &ways.iter().map(passed).collect::<Option<Vec<_>>>()?, context)
    }

    /// Selects on a test that parts the ways.
    fn choose_among(&self, ir: &Ir, ways: &[(Context, Expr)], context: Context) -> Option<Expr> {
        let &(first, value) = ways.first()?;
        if ways.iter().all(|way| way.1 == value) {
            return Some(value);
        }
        let is_under =
            |way: &(Context, Expr), guard| self.known.guards_of(way.0).any(|it| it == guard);
        let (guard, yes, no) = self.known.guards_of(first).find_map(|guard| {
            let (yes, no): (Vec<_>, Vec<_>) =
                ways.iter().partition(|way| is_under(way, guard & !1));
            let parts =
                !yes.is_empty() && !no.is_empty() && no.iter().all(|it| is_under(it, guard | 1));
            parts.then_some((&self.known.guards[guard], yes, no))
        })?;
        let test = guard.tested?;
        let yes = self.choose_among(ir, &yes, context)?;
        let no = self.choose_among(ir, &no, context)?;
        self.if_usable(self.exprs.select(self.local(ir, test, context), yes, no), guard.position)
    }
}
