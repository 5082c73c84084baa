//! Statements, their domains and accesses, and the dependences between them.
//!
//! A form's variables are the parameters, followed by the counters of its statement.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_loops::{DependenceKind, Nest, Reference, Usage};
use xopt_memref::uncast;
use xopt_pass::SideEffect;
use xopt_presburger::{Budget, Conjunction, Linear, Set};

use crate::prepare::{Prepared, Run};
use crate::{Attempt, guard, require, witness};

const MAX_STATEMENTS: usize = 32;
const MAX_REFERENCES: usize = 256;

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
            nest.references().len() <= MAX_REFERENCES,
            "it has over {MAX_REFERENCES} accesses"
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

    fn add_dependences(
        &mut self,
        ir: &Ir,
        nest: &Nest,
        [(from, source), (to, sink)]: [Member; 2],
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
            let inputs = self.params.len() + found.pairs.inputs();
            let end = self.params.len() + found.pairs.pairs().dims();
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

/// A reference, and a statement that it is part of.
type Member = (usize, usize);

/// The runs that write anything, and their references.
fn statements(
    ir: &Ir,
    nest: &Nest,
    runs: &[Run],
    budget: &Budget,
) -> Attempt<(Vec<Statement>, Vec<Member>)> {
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
        let may_hang =
            |(_, it): &(usize, &Reference)| it.usage == Usage::SideEffect(SideEffect::Anything);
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
    require!(statements.len() <= MAX_STATEMENTS, "it has over {MAX_STATEMENTS} statements");
    Ok((statements, owners))
}
