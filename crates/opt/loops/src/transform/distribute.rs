//! `--affine-loop-distribute`

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::SideEffect;
use xopt_pass::prelude::*;

use super::edit::{body_ops, inputs};
use super::walk::{attempt, loops_in};
use crate::declined::{Declined, Result, require};
use crate::{Nest, Reference, Usage};

const MAX_NODES: usize = 512;

/// Splits each affine loop into as many loops as its dependences allow.
#[pass(name = "affine-loop-distribute", on = dyn Function)]
fn distribute_loops(function: Op, ir: &mut Ir, cx: &mut PassCx) -> xopt_ir::Result {
    for it in loops_in(ir, function).into_iter().rev() {
        attempt(ir, cx, it, "distributed", |ir| distribute(ir, it));
    }
    Ok(())
}

/// Replaces a loop by one for each group of ops that share values or a cycle of dependences, and
/// returns them. Pure ops on the counter alone are copied to each group that needs them.
pub fn distribute(ir: &mut Ir, of: For) -> Result<Vec<For>> {
    let mut graph = Graph::of_values(ir, of)?;
    require!(graph.groups().len() > 1, "its body is one statement");
    let nest = Nest::new(ir, of)?;
    let body = ir.region(of, 0);
    let mut obstacle = None;
    let node_of = |(index, it): (usize, &Reference)| {
        Some((index, *graph.nodes.get(&ir.ancestor_in(body, it.op)?)?))
    };
    let placed: Vec<(usize, usize)> =
        nest.references().iter().enumerate().filter_map(node_of).collect();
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
    // What may end the program early goes first, or the rest would run for turns that it never had.
    for &(_, from) in placed
        .iter()
        .filter(|it| nest.references()[it.0].usage == Usage::SideEffect(SideEffect::Anything))
    {
        (0..graph.reaches.len()).for_each(|to| graph.link(from, to));
    }
    let groups = graph.groups();
    if let Some(closing) = obstacle.filter(|_| groups.len() == 1) {
        return Err(Declined::new(format_args!(
            "{}, which closes a cycle",
            nest.describe(ir, &closing)
        )));
    }
    require!(groups.len() > 1, "an op that may end the program ties its statements together");

    let mut results = of.results(ir);
    ir.focus(of);
    let loops = groups.iter().map(|group| graph.extract(ir, of, group, &mut results)).collect();
    ir.replace_op(of, results);
    Ok(loops)
}

/// The nodes are the carried values and then the ops of the body that cannot be copied freely.
struct Graph {
    nodes: FxHashMap<Op, usize>,
    /// Whether a node must come no later than another. It is transitive.
    reaches: Vec<Vec<bool>>,
}

impl Graph {
    /// Ties together the nodes that share a value.
    fn of_values(ir: &Ir, of: For) -> Result<Graph> {
        let carried = of.iter_args(ir);
        let mut nodes = FxHashMap::default();
        let mut ties = Vec::new();
        let maker = |nodes: &FxHashMap<Op, usize>, value: Value| match ir.defining_op(value) {
            Some(op) => nodes.get(&op).copied(),
            None => carried.iter().position(|&it| it == value),
        };
        for op in body_ops(ir, of) {
            let next = carried.len() + nodes.len();
            let before = ties.len();
            ties.extend(inputs(ir, op).filter_map(|it| maker(&nodes, it)).map(|it| (it, next)));
            if ties.len() > before || !ir.regions(op).is_empty() || !ir.is_pure(op) {
                nodes.insert(op, next);
            }
            require!(next < MAX_NODES, "its body has over {MAX_NODES} ops");
        }
        let count = carried.len() + nodes.len();
        require!(count <= MAX_NODES, "it carries over {MAX_NODES} values");
        ties.extend(
            of.yielded(ir)
                .into_iter()
                .enumerate()
                .filter_map(|(index, it)| Some((maker(&nodes, it)?, index))),
        );
        let mut graph = Graph {
            nodes,
            reaches: (0..count).map(|a| (0..count).map(|b| a == b).collect()).collect(),
        };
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

    /// The cycles, each after all that must come before it, and otherwise in the order of the text.
    fn groups(&self) -> Vec<Vec<usize>> {
        let mut left = Vec::from_iter(0..self.reaches.len());
        let mut groups = Vec::new();
        while let Some(&(mut ready)) = left.first() {
            while let Some(&earlier) =
                left.iter().find(|&&it| self.reaches[it][ready] && !self.reaches[ready][it])
            {
                ready = earlier;
            }
            groups.push(left.extract_if(.., |&mut it| self.reaches[it][ready]).collect());
        }
        groups
    }

    /// Builds the loop for one group at the cursor, and puts its results among `results`.
    fn extract(&self, ir: &mut Ir, of: For, group: &[usize], results: &mut [Value]) -> For {
        let slots: Vec<usize> =
            group.iter().copied().filter(|&node| node < results.len()).collect();
        let pick = |values: &[Value]| Values::from_iter(slots.iter().map(|&slot| values[slot]));
        let yielded = pick(&of.yielded(ir));
        let mut wanted: FxHashSet<Value> = yielded.iter().copied().collect();
        let mut ops = Vec::new();
        for op in body_ops(ir, of).into_iter().rev() {
            let is_member = self.nodes.get(&op).is_some_and(|node| group.contains(node));
            if is_member || ir.results(op).any(|it| wanted.contains(&it)) {
                wanted.extend(inputs(ir, op));
                ops.push(op);
            }
        }
        let part = For::build(
            ir,
            of.lower_bound(ir),
            of.upper_bound(ir),
            of.step(ir),
            &pick(&of.inits(ir)),
            |ir, counter, carried| {
                let mut mapping = Mapping::new();
                mapping.map_value(of.induction_var(ir), counter);
                pick(of.iter_args(ir))
                    .into_iter()
                    .zip(carried)
                    .for_each(|(old, &new)| mapping.map_value(old, new));
                ops.iter().rev().for_each(|&op| _ = ir.clone_op(op, &mut mapping));
                yielded.iter().map(|&it| mapping.value(it)).collect()
            },
        );
        slots.iter().zip(part.results(ir)).for_each(|(&slot, result)| results[slot] = result);
        part
    }
}
