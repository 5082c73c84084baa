//! Loop distribution, after Allen and Kennedy: each strongly connected component of the body's
//! dependence graph gets a loop of its own. A loop over `a[i] = b[i - 1]; b[i] = c[i]` becomes one that
//! writes `b` and then one that writes `a`.
//!
//! Invariant: no dependence leads from a later loop to an earlier one, and no value between two.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_pass::strongly_connected_components;

use super::edit::{body_ops, build_like, clone_ops};
use super::prelude::*;
use super::walk::loops_in;
use crate::used_values;

const MAX_NODES: usize = 512;

/// Splits each affine loop into as many loops as its dependences allow.
#[pass(name = "affine-loop-distribute", on = dyn Function)]
fn distribute_loops(function: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    for it in loops_in(ir, function).into_iter().rev() {
        attempt(ir, cx, it, "distributed", |ir| distribute(ir, it));
    }
    Ok(())
}

/// Replaces a loop by one for each group of ops that share values or a cycle of dependences, and
/// returns them. Pure ops on the induction variable alone are copied to each group that needs them.
pub fn distribute(ir: &mut Ir, of: For) -> Attempt<Vec<For>> {
    let mut graph = Graph::of_values(ir, of)?;
    require!(graph.components().len() > 1, "its body is one statement");
    let nest = Nest::new(ir, of)?;
    let node_of = |op| graph.nodes.get(&ir.ancestor_in(ir.region(of, 0), op)?).copied();
    let references = nest.references().iter().enumerate();
    let placed =
        Vec::from_iter(references.filter_map(|(index, it)| Some((index, node_of(it.op)?))));
    let mut obstacle = None;
    for &(source, from) in &placed {
        nest.budget().spend(placed.len())?;
        for &(sink, to) in &placed {
            if !graph.reaches[from][to]
                && let Some(dependence) = nest.between(ir, source, sink, &..)?.pop()
            {
                if graph.reaches[to][from] {
                    obstacle = Some(dependence);
                }
                graph.link(from, to);
            }
        }
    }
    // What may end the program early goes first, or the rest would run iterations that it never had.
    for &(_, from) in placed.iter().filter(|it| nest.references()[it.0].is_opaque()) {
        (0..graph.reaches.len()).for_each(|to| graph.link(from, to));
    }
    let groups = graph.components();
    if let Some(closing) = obstacle {
        require!(groups.len() > 1, "{}, which closes a cycle", nest.describe(ir, &closing));
    }
    require!(groups.len() > 1, "an op that may end the program ties its statements together");
    let mut results = of.results(ir);
    let loops = groups.iter().map(|group| graph.extract(ir, of, group, &mut results)).collect();
    ir.replace_op(of, results);
    Ok(loops)
}

/// The nodes are the carried values and then the ops of the body that cannot be copied freely.
struct Graph {
    nodes: FxHashMap<Op, usize>,
    /// Whether a node must come no later than another. It is transitive, which saves dependence tests.
    reaches: Vec<Vec<bool>>,
}

impl Graph {
    /// Ties together the nodes that share a value.
    fn of_values(ir: &Ir, of: For) -> Attempt<Graph> {
        let carried = of.iter_args(ir);
        let mut makers: FxHashMap<Value, usize> = carried.iter().copied().zip(0..).collect();
        let mut nodes = FxHashMap::default();
        let mut ties = Vec::new();
        for op in body_ops(ir, of) {
            let next = carried.len() + nodes.len();
            let before = ties.len();
            ties.extend(used_values(ir, op).filter_map(|it| Some((*makers.get(&it)?, next))));
            if ties.len() > before || !ir.regions(op).is_empty() || !ir.is_pure(op) {
                nodes.insert(op, next);
                makers.extend(ir.results(op).map(|result| (result, next)));
            }
            require!(next < MAX_NODES, "its body has over {MAX_NODES} ops");
        }
        let count = carried.len() + nodes.len();
        require!(count <= MAX_NODES, "it carries over {MAX_NODES} values");
        for (index, yielded) in of.yielded(ir).iter().enumerate() {
            ties.extend(makers.get(yielded).map(|&maker| (maker, index)));
        }
        let reaches = (0..count).map(|a| (0..count).map(|b| a == b).collect()).collect();
        let mut graph = Graph { nodes, reaches };
        for (a, b) in ties {
            graph.link(a, b);
            graph.link(b, a);
        }
        Ok(graph)
    }

    fn link(&mut self, from: usize, to: usize) {
        if !self.reaches[from][to] {
            let onward = self.reaches[to].clone();
            for row in self.reaches.iter_mut().filter(|row| row[from] && !row[to]) {
                row.iter_mut().zip(&onward).for_each(|(known, &more)| *known |= more);
            }
        }
    }

    /// Each comes after all that must come before it, and otherwise in the order of the text.
    fn components(&self) -> Vec<Vec<usize>> {
        let count = self.reaches.len();
        strongly_connected_components(count, |to| {
            (0..count).filter(move |&it| self.reaches[it][to])
        })
    }

    /// Builds the loop for one group, and puts its results among `results`.
    fn extract(&self, ir: &mut Ir, of: For, group: &[usize], results: &mut [Value]) -> For {
        let slots = &group[..group.partition_point(|&node| node < results.len())];
        let pick = |values: &[Value]| Values::from_iter(slots.iter().map(|&slot| values[slot]));
        let yielded = pick(&of.yielded(ir));
        let mut wanted: FxHashSet<Value> = yielded.iter().copied().collect();
        let mut ops = Vec::new();
        for op in body_ops(ir, of).into_iter().rev() {
            let is_member = self.nodes.get(&op).is_some_and(|node| group.contains(node));
            if is_member || ir.results(op).any(|it| wanted.contains(&it)) {
                wanted.extend(used_values(ir, op));
                ops.push(op);
            }
        }
        ops.reverse();
        let part = build_like(ir, of, of.step(ir), &pick(&of.inits(ir)), |ir, iv, carried| {
            let mut mapping = Mapping::from_iter([(of.induction_var(ir), iv)]);
            mapping.map_values(&pick(of.iter_args(ir)), carried);
            clone_ops(ir, &ops, &mut mapping);
            yielded.iter().map(|&it| mapping.value(it)).collect()
        });
        slots.iter().zip(part.results(ir)).for_each(|(&slot, result)| results[slot] = result);
        part
    }
}
