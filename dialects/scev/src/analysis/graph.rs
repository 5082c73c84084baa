//! The sweep over a region of several blocks, and its natural loops.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_ir::{Branch, DominatorTree, Use};

use super::{Carried, Form, MAX_NESTING, Place, ScalarEvolution, deciding_operand};
use crate::expr::{Expr, LoopId};

/// How many ways into a block are told apart by their guards.
const MERGED_EDGES: usize = 8;

fn successors(ir: &Ir, block: Block) -> impl Iterator<Item = Block> {
    ir.last_op(block).into_iter().flat_map(move |op| ir.successors(op))
}

/// The reachable blocks, each after those that a depth-first search reaches from it.
pub(crate) fn post_order(ir: &Ir, region: Region) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = Vec::from_iter(ir.entry_block(region).map(|entry| (entry, false)));
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            pending.extend(successors(ir, block).map(|next| (next, false)));
        }
    }
    order
}

/// The condition of a branch with two successors, and the number of the one that true leads to.
pub(crate) fn branch_condition(ir: &Ir, op: Op) -> Option<(Value, usize)> {
    let branch = ir.interface::<dyn Branch>(op).filter(|_| ir.successors(op).len() == 2)?;
    let (test, [yes, _]) = deciding_operand(ir, op, |constant| branch.taken(ir, constant))?;
    Some((test, yes))
}

/// The natural loops of a region, by their headers.
#[derive(Default)]
struct Nest {
    /// The innermost loop around each block. For a header, that is the one around its own.
    outer: FxHashMap<Block, Block>,
    latches: FxHashMap<Block, Vec<Block>>,
}

impl Nest {
    /// `None` if a cycle has two ways in, or loops nest too deeply.
    fn find(ir: &Ir, order: &[Block], tree: &DominatorTree) -> Option<Nest> {
        let (mut nest, mut seen) = (Nest::default(), FxHashSet::default());
        for &header in order {
            seen.insert(header);
            let latches: Vec<Block> =
                ir.predecessors(header).filter(|it| seen.contains(it)).collect();
            if !latches.iter().all(|&latch| tree.dominates(header, latch)) {
                return None;
            }
            let mut pending = latches.clone();
            while let Some(block) = pending.pop() {
                let around = std::iter::successors(Some(block), |it| nest.outer.get(it).copied());
                let (depth, top) = around.enumerate().last()?;
                if depth >= MAX_NESTING {
                    return None;
                }
                if top != header {
                    nest.outer.insert(top, header);
                    pending.extend(ir.predecessors(top).filter(|&it| tree.is_reachable(it)));
                }
            }
            if !latches.is_empty() {
                nest.latches.insert(header, latches);
            }
        }
        Some(nest)
    }

    /// The headers of the loops that a block is in, the innermost first.
    fn loops_of(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |it| self.outer.get(it).copied())
            .filter(|it| self.latches.contains_key(it))
    }
}

struct Graph {
    tree: DominatorTree,
    nest: Nest,
    /// For each loop, and for the region, the blocks and inner headers directly in it, in order.
    members: FxHashMap<Option<Block>, Vec<Block>>,
    ids: FxHashMap<Block, LoopId>,
    /// The guards on each edge that has been passed.
    edges: FxHashMap<Use, Place>,
    visited: Vec<Block>,
    outside: Place,
}

/// A way into a block.
type Incoming = (Place, Option<Values>);

impl Graph {
    /// The ways into a block that have been passed, or only those that come round its loop.
    fn incoming(&self, ir: &Ir, block: Block, only_back: bool) -> Vec<Incoming> {
        let is_back =
            |it: &Use| ir.parent_block(it.op).is_some_and(|it| self.tree.dominates(block, it));
        let uses = ir.block_uses(block).filter(|it| !only_back || is_back(it));
        uses.filter_map(|it| Some((*self.edges.get(&it)?, ir.successor_operands(it.op, it.index))))
            .collect()
    }
}

fn only_value(incoming: &[Incoming], index: usize) -> Option<Value> {
    let [(_, Some(values))] = incoming else { return None };
    values.get(index).copied()
}

impl ScalarEvolution {
    pub(super) fn visit_graph(&mut self, ir: &Ir, region: Region, outside: Place) {
        let order = post_order(ir, region);
        let tree = DominatorTree::new(ir, region);
        let nest = Nest::find(ir, &order, &tree).unwrap_or_else(|| {
            self.may_diverge();
            Nest::default()
        });
        let mut members: FxHashMap<_, Vec<Block>> = FxHashMap::default();
        for &block in order.iter().rev() {
            members.entry(nest.outer.get(&block).copied()).or_default().push(block);
        }
        let (ids, edges, visited) = Default::default();
        let mut graph = Graph { tree, nest, members, ids, edges, visited, outside };
        self.visit_members(ir, &mut graph, None, outside.within);
    }

    fn visit_members(
        &mut self,
        ir: &Ir,
        graph: &mut Graph,
        of: Option<Block>,
        within: Option<LoopId>,
    ) {
        for block in graph.members.remove(&of).unwrap_or_default() {
            let incoming = graph.incoming(ir, block, false);
            let dominator = graph.tree.parent(block);
            let is_header = graph.nest.latches.contains_key(&block);
            let is_complete = is_header
                || ir.predecessors(block).filter(|&it| graph.tree.is_reachable(it)).count()
                    == incoming.len();
            let guard = match &incoming[..] {
                [(only, _)] if is_complete => only.guard,
                _ => dominator.map_or(graph.outside, |it| self.known.places[&it]).guard,
            };
            let place = Place { within, guard };
            if let Some(entry) = dominator.and_then(|it| ir.last_op(it)).filter(|_| is_header) {
                self.visit_natural_loop(ir, graph, block, entry, place);
                continue;
            }
            for (index, &arg) in ir.args(block).iter().enumerate().filter(|_| dominator.is_some()) {
                match only_value(&incoming, index) {
                    _ if !is_complete => _ = self.define(ir, arg, None, place),
                    Some(source) => self.forward(ir, arg, source, place),
                    None => {
                        let merged = self.merge(ir, &incoming, index, place);
                        self.define(ir, arg, merged, place);
                    }
                }
            }
            self.visit_block(ir, graph, block, place);
        }
    }

    fn visit_natural_loop(
        &mut self,
        ir: &Ir,
        graph: &mut Graph,
        header: Block,
        entry: Op,
        outside: Place,
    ) {
        let entering = graph.incoming(ir, header, false);
        let first = graph.visited.len();
        let (id, inside) = self.open_loop(Form::Blocks(Vec::new()), header, entry, outside);
        graph.ids.insert(header, id);
        for (index, &arg) in ir.args(header).iter().enumerate() {
            let init = self.merge(ir, &entering, index, outside).unwrap_or(Expr::COULD_NOT_COMPUTE);
            let unknown = self.define(ir, arg, None, inside);
            let carried = Carried::new(arg, unknown, init, only_value(&entering, index));
            self.known.info_mut(id).carried.push(carried);
        }
        self.visit_block(ir, graph, header, inside);
        self.visit_members(ir, graph, Some(header), Some(id));

        let returning = graph.incoming(ir, header, true);
        for index in 0..ir.args(header).len() {
            let next = self.merge(ir, &returning, index, inside).unwrap_or(Expr::COULD_NOT_COMPUTE);
            let carried = &mut self.known.info_mut(id).carried[index];
            (carried.next, carried.next_value) = (next, only_value(&returning, index));
        }
        let info = self.known.info_mut(id);
        info.form = Form::Blocks(graph.visited[first..].to_vec());
        if let [(latch, _)] = returning[..] {
            info.latch.guard = latch.guard;
        }
        self.close_loop(ir, id);
    }

    fn visit_block(&mut self, ir: &Ir, graph: &mut Graph, block: Block, place: Place) {
        graph.visited.push(block);
        self.visit_ops(ir, block, place);
        let Some(end) = ir.last_op(block) else { return };
        let condition = branch_condition(ir, end);
        let sides = condition.map(|(test, yes)| {
            let holds = self.local(ir, test, place);
            (self.fork(place, holds, Some(test)), yes)
        });
        for (index, next) in ir.successors(end).enumerate() {
            let edge = sides.map_or(place, |(sides, yes)| sides[usize::from(index != yes)]);
            graph.edges.insert(Use { op: end, index }, edge);
            let is_left = |&header: &Block| graph.nest.loops_of(next).all(|it| it != header);
            for (depth, header) in graph.nest.loops_of(block).take_while(is_left).enumerate() {
                let latches = &graph.nest.latches[&header];
                let is_always_tested = depth == 0
                    && latches.len() <= MERGED_EDGES
                    && latches.iter().all(|&it| graph.tree.dominates(block, it));
                let test =
                    condition.filter(|_| is_always_tested).map(|(test, yes)| (test, index != yes));
                self.add_exit(graph.ids[&header], end, test);
            }
        }
    }

    /// What a block argument gets, as seen from `place`.
    fn merge(
        &mut self,
        ir: &Ir,
        incoming: &[Incoming],
        index: usize,
        place: Place,
    ) -> Option<Expr> {
        if incoming.len() > MERGED_EDGES {
            return None;
        }
        let way = |(edge, values): &Incoming| {
            Some((*edge, self.local(ir, *values.as_ref()?.get(index)?, place).computed()?))
        };
        let ways: Vec<(Place, Expr)> = incoming.iter().map(way).collect::<Option<_>>()?;
        self.choose_among(ir, &ways, place)
    }

    /// Selects on a test that parts the ways.
    fn choose_among(&mut self, ir: &Ir, ways: &[(Place, Expr)], place: Place) -> Option<Expr> {
        let &(first, value) = ways.first()?;
        if ways.iter().all(|way| way.1 == value) {
            return Some(value);
        }
        let is_under =
            |way: &(Place, Expr), guard| self.known.guards_of(way.0).any(|it| it == guard);
        let (guard, yes, no) = self.known.guards_of(first).find_map(|guard| {
            let (yes, no): (Vec<_>, Vec<_>) =
                ways.iter().partition(|way| is_under(way, guard & !1));
            let parts =
                !yes.is_empty() && !no.is_empty() && no.iter().all(|it| is_under(it, guard | 1));
            parts.then_some((&self.known.guards[guard], yes, no))
        })?;
        let test = guard.tested?;
        let position = guard.position;
        let (yes, no) = (self.choose_among(ir, &yes, place)?, self.choose_among(ir, &no, place)?);
        let condition = self.local(ir, test, place);
        let chosen = self.exprs.select(condition, yes, no);
        self.if_usable(chosen, position)
    }
}
