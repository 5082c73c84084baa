//! Statements, their domains and accesses, and the dependences between them.
//!
//! A form's variables are the parameters, followed by the counters of its statement.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::prelude::*;
use xopt_loops::{DependenceKind, Nest, Reference, Usage};
use xopt_memref::uncast;
use xopt_pass::Touch;
use xopt_presburger::{Budget, Conjunction, Linear, Set};

use crate::prepare::{Prepared, Run};
use crate::{Attempt, guard, require, witness};

const MOST_STATEMENTS: usize = 32;
const MOST_REFERENCES: usize = 256;

/// A load or a store of one element, at affine subscripts, that a statement always does.
#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) op: Op,
    pub(crate) buffer: Value,
    pub(crate) subscripts: Vec<Linear>,
    pub(crate) is_write: bool,
}

#[derive(Clone)]
pub(crate) struct Statement {
    pub(crate) ops: Vec<Op>,
    /// Each counter of a loop around it, with its value.
    pub(crate) counters: Vec<(Value, Linear)>,
    /// Disjoint, and without divisions.
    pub(crate) pieces: Vec<Conjunction>,
    pub(crate) accesses: Vec<Access>,
    /// The buffers that it touches in any other way.
    pub(crate) other_buffers: Vec<Value>,
}

impl Statement {
    /// Parts it if it sums both along the rows of its two innermost loops and down their columns, as
    /// no one order of loops suits both. What the parts have in common, each does for itself.
    fn split(&self, ir: &Ir) -> Option<[Statement; 2]> {
        let [.., (_, outer), (_, inner)] = &self.counters[..] else { return None };
        let (outer, inner) = (outer.last_var()?, inner.last_var()?);
        let stores = self.accesses.iter().filter(|it| it.is_write);
        let (columns, rows): (Vec<&Access>, Vec<&Access>) = stores.partition(|it| it.has(inner));
        let is_plain = |&op: &Op| {
            self.access(op).is_some() || ir.has_no_effects(op) && ir.regions(op).is_empty()
        };
        if columns.is_empty()
            || rows.is_empty()
            || columns.iter().any(|it| it.has(outer))
            || !self.ops.iter().all(is_plain)
        {
            return None;
        }
        let parts = [&columns, &rows].map(|stores| self.slice(ir, stores));
        let touches = |part: &Statement, stores: &[&Access]| {
            stores.iter().any(|store| part.accesses.iter().any(|it| it.buffer == store.buffer))
        };
        (!touches(&parts[0], &rows) && !touches(&parts[1], &columns)).then_some(parts)
    }

    /// Some of its stores, with the ops that they need.
    fn slice(&self, ir: &Ir, stores: &[&Access]) -> Statement {
        let mut needed = FxHashSet::from_iter(stores.iter().map(|it| it.op));
        for &op in self.ops.iter().rev() {
            if needed.contains(&op) {
                needed.extend(ir.operands(op).filter_map(|it| ir.defining_op(it)));
            }
        }
        let mut part = self.clone();
        part.ops.retain(|op| needed.contains(op));
        part.accesses.retain(|it| needed.contains(&it.op));
        part
    }
}

/// Instances of two statements that must keep their order.
#[derive(Clone, PartialEq)]
pub(crate) struct Dependence {
    pub(crate) source: usize,
    pub(crate) sink: usize,
    /// Over the parameters, the source's counters and the sink's.
    pub(crate) pairs: Conjunction,
}

pub(crate) struct Model {
    pub(crate) params: Vec<Value>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) dependences: Vec<Dependence>,
    /// The loads that may see what the region has stored.
    pub(crate) fed_loads: Vec<Op>,
    /// The dependences hold only if these buffers do not overlap.
    pub(crate) assumed_apart: Vec<[Value; 2]>,
    /// What must hold, in turn, for new loops to stand for the old ones.
    pub(crate) tests: Vec<guard::Test>,
}

pub(crate) fn buffer_of(ir: &Ir, reference: &Reference) -> Option<Value> {
    reference.buffer().map(|buffer| uncast(ir, buffer).unwrap_or(buffer))
}

/// The points at which a block runs, in disjoint pieces without divisions.
pub(crate) fn pieces_of(nest: &Nest, block: Block, budget: &Budget) -> Attempt<Vec<Conjunction>> {
    let domain: &Set = nest
        .domain(block)
        .ok_or_else(|| xopt_loops::Declined::new("a bound or a condition is not affine"))?;
    let plain = |piece: &Conjunction| {
        let shadow = piece.shadow(0..0, budget)?;
        let [exact, loose] =
            [piece, &shadow].map(|it| Set::new(domain.params(), domain.dims(), [it.clone()]));
        require!(
            piece.divisions().is_empty() || loose.is_subset(&exact, budget)?,
            "a loop skips iterations"
        );
        Ok(shadow)
    };
    domain.disjoint(budget)?.pieces().iter().map(plain).collect()
}

impl Model {
    /// `holder` is the op that the prepared loops are directly in.
    pub(crate) fn new(
        ir: &Ir,
        holder: Op,
        Prepared { roots, blocks, runs, .. }: &Prepared,
        budget: &Budget,
    ) -> Attempt<Model> {
        let nest = Nest::of_all(ir, roots)?;
        // The run-time tests of the parameters stand before the holder.
        let is_inside = |value: Value| ir.is_defined_inside(value, holder);
        require!(
            !nest.params().iter().any(|&it| is_inside(it)),
            "a bound or a subscript is computed in the loops"
        );
        require!(
            nest.references().len() <= MOST_REFERENCES,
            "it has over {MOST_REFERENCES} accesses"
        );
        let (statements, owners) = statements(ir, &nest, runs, budget)?;
        let mut model = Model {
            params: nest.params().into(),
            statements,
            dependences: Vec::new(),
            fed_loads: Vec::new(),
            assumed_apart: Vec::new(),
            tests: Vec::new(),
        };
        for &(from, source) in &owners {
            for &(to, sink) in &owners {
                let [first, second] = [from, to].map(|it| &nest.references()[it]);
                let (Some(a), Some(b)) = (buffer_of(ir, first), buffer_of(ir, second)) else {
                    continue;
                };
                if !first.writes() && !second.writes() || !guard::may_overlap(ir, a, b) {
                    continue;
                }
                if guard::can_tell_apart(ir, holder, [a, b]) {
                    if !model.assumed_apart.contains(&[a, b])
                        && !model.assumed_apart.contains(&[b, a])
                    {
                        model.assumed_apart.push([a, b]);
                    }
                    continue;
                }
                model.add_dependences(ir, &nest, [(from, source), (to, sink)], budget)?;
            }
        }
        model.tests = witness::tests(ir, &nest, blocks, &model.assumed_apart, budget)?;
        Ok(model)
    }

    /// Each end is a reference and its statement.
    fn add_dependences(
        &mut self,
        ir: &Ir,
        nest: &Nest,
        [(from, source), (to, sink)]: [(usize, usize); 2],
        budget: &Budget,
    ) -> Attempt {
        let [source_depth, sink_depth] =
            [source, sink].map(|it| self.statements[it].counters.len());
        // Within one instance of a statement, the order is that of its ops.
        let levels: Range<usize> = 0..if source == sink { source_depth } else { usize::MAX };
        for found in nest.between(ir, from, to, &(..))? {
            if found.kind == DependenceKind::Flow {
                self.fed_loads.push(nest.references()[to].op);
            }
            let (inputs, end) = (
                self.params.len() + found.pairs.inputs(),
                self.params.len() + found.pairs.pairs().dims(),
            );
            for piece in
                found.pairs.pairs().pieces().iter().filter(|_| levels.contains(&found.level))
            {
                let outer = piece
                    .project_out(inputs + sink_depth..end)
                    .project_out(self.params.len() + source_depth..inputs);
                let Some(pairs) = outer.simplify(budget)? else { continue };
                let dependence = Dependence { source, sink, pairs };
                if !self.dependences.contains(&dependence) {
                    self.dependences.push(dependence);
                }
            }
        }
        Ok(())
    }

    /// Whether the tests vouch for a parameter. One that only serves under a condition on data may be
    /// poison, so no new bound may depend on it.
    pub(crate) fn is_tested(&self, param: usize) -> bool {
        self.tests.contains(&guard::Test::Moderate(self.params[param]))
    }

    pub(crate) fn may_overlap(&self, ir: &Ir, a: Value, b: Value) -> bool {
        guard::may_overlap(ir, a, b)
            && !self.assumed_apart.contains(&[a, b])
            && !self.assumed_apart.contains(&[b, a])
    }
}

/// The runs that write anything, and each of their references with a statement that it is part of.
fn statements(
    ir: &Ir,
    nest: &Nest,
    runs: &[Run],
    budget: &Budget,
) -> Attempt<(Vec<Statement>, Vec<(usize, usize)>)> {
    let mut run_of = FxHashMap::default();
    for (index, run) in runs.iter().enumerate() {
        run_of.extend(run.ops.iter().flat_map(|&op| ir.walk(op)).map(|op| (op, index)));
    }
    let (mut statements, mut owners) = (Vec::new(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        let references = nest
            .references()
            .iter()
            .enumerate()
            .filter(|(_, it)| run_of.get(&it.op) == Some(&index));
        let references = Vec::from_iter(references);
        let may_hang = |(_, it): &(usize, &Reference)| it.usage == Usage::Touch(Touch::Anything);
        if !references.iter().any(|it| it.1.writes() || may_hang(it)) {
            continue;
        }
        let pieces = pieces_of(nest, run.block, budget)?;
        if pieces.is_empty() {
            continue;
        }
        let counters = run
            .counters
            .iter()
            .enumerate()
            .map(|(dim, &it)| (it, Linear::var(nest.params().len() + dim)));
        let mut statement = Statement {
            ops: run.ops.clone(),
            counters: counters.collect(),
            pieces,
            accesses: Vec::new(),
            other_buffers: Vec::new(),
        };
        for (_, reference) in &references {
            let Some(buffer) = buffer_of(ir, reference) else { continue };
            let is_plain = ir.parent_block(reference.op) == Some(run.block)
                && run.ops.iter().all(|&op| ir.defining_op(buffer) != Some(op))
                && ir.ty(buffer).element().width().is_some();
            match reference.element.clone().filter(|_| is_plain && ir.ty(buffer).rank().is_some()) {
                Some(subscripts) => statement.accesses.push(Access {
                    op: reference.op,
                    buffer,
                    subscripts,
                    is_write: reference.writes(),
                }),
                None => statement.other_buffers.push(buffer),
            }
        }
        let parts = statement.split(ir);
        let is_whole = parts.is_none();
        for part in parts.map_or_else(|| vec![statement], Vec::from) {
            let own = references.iter().filter(|it| is_whole || part.ops.contains(&it.1.op));
            owners.extend(own.map(|it| (it.0, statements.len())));
            statements.push(part);
        }
    }
    require!(statements.len() <= MOST_STATEMENTS, "it has over {MOST_STATEMENTS} statements");
    Ok((statements, owners))
}
