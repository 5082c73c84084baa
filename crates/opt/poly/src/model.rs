//! The polyhedral model of a region: its statements, and the dependences between them.

use xopt_ir::prelude::*;
use xopt_loops::{Attempt, DependenceKind, Nest, Reference, require};
use xopt_presburger::{Budget, Conjunction, Linear};

use crate::checks::{self, MAX_ALIAS_CHECKS, RuntimeCheck};
use crate::polyhedra::disjuncts_of;
use crate::prepare::{Prepared, Segment, nest_of};
use crate::statement::{Access, Statement};

const MAX_STATEMENTS: usize = 32;
const MAX_REFERENCES: usize = 256;

/// Instances of two statements that must keep their order.
#[derive(Clone, PartialEq)]
pub(crate) struct Dependence {
    pub(crate) source: usize,
    pub(crate) sink: usize,
    /// Over the parameters, the source's induction variables and the sink's.
    pub(crate) pairs: Conjunction,
    pub(crate) slack: Slack,
}

/// How far a dependence may be bent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slack {
    None,
    /// It leads from a load to a later store of the same statement, so its instances may share a vector.
    LoadsFirst,
    /// It is between two statements that add to one sum. Either may come first, but they may not run at once.
    Commutes,
}

#[derive(Default)]
pub(crate) struct Model {
    pub(crate) params: Vec<Value>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) dependences: Vec<Dependence>,
    /// The loads that may see what the region has stored.
    pub(crate) flow_sinks: Vec<Op>,
    /// The dependences hold only if these buffers do not overlap.
    no_alias: Vec<[Value; 2]>,
    /// What must hold, in this order, for new loops to stand for the old ones.
    pub(crate) checks: Vec<RuntimeCheck>,
    /// The buffers whose subscripts those do not show to be in bounds.
    pub(crate) untested: Vec<Value>,
}

/// A reference of the nest, and a statement that it is part of.
#[derive(Clone, Copy)]
struct Member {
    reference: usize,
    statement: usize,
}

impl Model {
    /// `holder` is the op that the prepared loops are directly in.
    pub(crate) fn new(ir: &Ir, holder: Op, loops: &Prepared, budget: &Budget) -> Attempt<Model> {
        let nest = nest_of(ir, holder, &loops.roots)?;
        require!(
            nest.references().len() <= MAX_REFERENCES,
            "it has over {MAX_REFERENCES} accesses"
        );
        let mut model = Model { params: nest.params().into(), ..Model::default() };
        let mut members = Vec::new();
        for segment in &loops.segments {
            members.extend(model.add_statements(ir, &nest, segment, budget)?);
        }
        require!(
            model.statements.len() <= MAX_STATEMENTS,
            "it has over {MAX_STATEMENTS} statements"
        );

        for &from in &members {
            for &to in &members {
                let [first, second] = [from, to].map(|it| &nest.references()[it.reference]);
                let Some((a, b)) = first.buffer().zip(second.buffer()) else { continue };
                if !first.writes() && !second.writes() || !model.may_alias(ir, a, b) {
                    continue;
                }
                if checks::can_check_alias(ir, holder, [a, b]) {
                    model.no_alias.push([a, b]);
                } else {
                    model.add_dependences(ir, &nest, [from, to], budget)?;
                }
            }
        }
        model.checks = checks::ordered_checks(ir, &nest, &loops.blocks, &model.no_alias, budget)?;
        let is_checked = |param: usize| model.is_checked(param);
        let (bounds, untested) = checks::bounds_checks(
            ir,
            holder,
            &model.statements,
            model.params.len(),
            &is_checked,
            budget,
        )?;
        model.checks.extend(bounds);
        model.untested = untested;
        let pairs = model.no_alias.len();
        require!(pairs <= MAX_ALIAS_CHECKS, "over {MAX_ALIAS_CHECKS} pairs of buffers may overlap");
        Ok(model)
    }

    /// Makes one or two statements of a segment, unless it never runs or has no effect.
    fn add_statements(
        &mut self,
        ir: &Ir,
        nest: &Nest,
        segment: &Segment,
        budget: &Budget,
    ) -> Attempt<Vec<Member>> {
        let region = ir.block_region(segment.block);
        let is_in = |ops: &[Op], it: &Reference| {
            ir.ancestor_in(region, it.op).is_some_and(|op| ops.contains(&op))
        };
        let own = || nest.references().iter().filter(|it| is_in(&segment.ops, it));
        if !own().any(|it| it.writes() || it.is_opaque()) {
            return Ok(Vec::new());
        }
        let mut statement = Statement {
            ops: segment.ops.clone(),
            ivs: segment.ivs.iter().copied().zip((self.params.len()..).map(Linear::var)).collect(),
            disjuncts: disjuncts_of(nest, segment.block, budget)?,
            accesses: Vec::new(),
            other_buffers: Vec::new(),
        };
        if statement.disjuncts.is_empty() {
            return Ok(Vec::new());
        }
        for reference @ &Reference { op, .. } in own() {
            let Some(buffer) = reference.buffer() else { continue };
            if let Some(subscripts) = reference.element.clone()
                && ir.parent_block(op) == Some(segment.block)
                && ir.defining_op(buffer).is_none_or(|op| !segment.ops.contains(&op))
                && ir.ty(buffer).element().width().is_some()
                && ir.ty(buffer).rank().is_some()
            {
                let is_write = reference.writes();
                statement.accesses.push(Access { op, buffer, subscripts, is_write });
            } else {
                statement.other_buffers.push(buffer);
            }
        }
        let mut members = Vec::new();
        for part in statement.split(ir).map_or_else(|| vec![statement], Vec::from) {
            let own = nest.references().iter().enumerate().filter(|it| is_in(&part.ops, it.1));
            let statement = self.statements.len();
            members.extend(own.map(|(reference, _)| Member { reference, statement }));
            self.statements.push(part);
        }
        Ok(members)
    }

    fn add_dependences(
        &mut self,
        ir: &Ir,
        nest: &Nest,
        [from, to]: [Member; 2],
        budget: &Budget,
    ) -> Attempt {
        let [source, sink] = [from.statement, to.statement];
        let [source_depth, sink_depth] = [source, sink].map(|it| self.statements[it].ivs.len());
        let params = self.params.len();
        let slack =
            self.slack(ir, [source, sink], [from, to].map(|it| nest.references()[it.reference].op));
        for found in nest.between(ir, from.reference, to.reference, &..)? {
            if found.kind == DependenceKind::Flow {
                self.flow_sinks.push(nest.references()[to.reference].op);
            }
            // Within one instance of a statement, the order is that of its ops.
            if source == sink && found.level >= source_depth {
                continue;
            }
            // Loops within a statement are not part of the model.
            let middle = params + found.pairs.inputs();
            for disjunct in found.pairs.pairs().disjuncts() {
                let outer = disjunct.project_out(middle + sink_depth..disjunct.vars());
                let outer = outer.project_out(params + source_depth..middle);
                let Some(pairs) = outer.simplify(budget)? else { continue };
                let dependence = Dependence { source, sink, pairs, slack };
                if !self.dependences.contains(&dependence) {
                    self.dependences.push(dependence);
                }
            }
        }
        Ok(())
    }

    /// That of the dependences from one op to another.
    fn slack(&self, ir: &Ir, statements: [usize; 2], [first, second]: [Op; 2]) -> Slack {
        let [source, sink] = statements.map(|it| &self.statements[it]);
        if statements[0] == statements[1] {
            let is_load = source.access(first).is_some_and(|it| !it.is_write);
            if is_load && source.access(second).is_some() && ir.is_before(first, second) {
                return Slack::LoadsFirst;
            }
        } else if let Some((a, own)) = source.reduction(ir)
            && let Some((b, other)) = sink.reduction(ir)
            && a == b
            && own.contains(&first)
            && other.contains(&second)
            && ir.operand(own[1], 1) == ir.operand(other[1], 1)
        {
            return Slack::Commutes;
        }
        Slack::None
    }

    /// Whether the checks vouch for a parameter. One that only serves under a condition on data may be
    /// poison, so no new bound may depend on it.
    pub(crate) fn is_checked(&self, param: usize) -> bool {
        self.checks.contains(&RuntimeCheck::InRange(self.params[param]))
    }

    /// Whether two buffers may overlap once the checks have passed.
    pub(crate) fn may_alias(&self, ir: &Ir, a: Value, b: Value) -> bool {
        checks::may_alias(ir, a, b) && !self.no_alias.iter().any(|&it| it == [a, b] || it == [b, a])
    }
}
