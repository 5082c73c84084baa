//! The walk over ops, and over the loops and conditionals that are ops.

use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_ir::{Edge, EffectKind, Loop, LoopBounds, Mixed, RegionFlow, ValueMap};

use super::{Context, CountedLoop, MAX_LEVELS, ScalarEvolution, Span, deciding_operand};
use crate::expr::{BitOp, Expr, List, LoopId, MinMax, at_most, less};

/// How many regions deep the walk goes.
const MAX_NESTING: usize = 64;

/// Where control may go from `from`, which is `owner` or a terminator in it.
pub(crate) fn edges(ir: &Ir, owner: Op, from: Op) -> SmallVec<[Edge; 2]> {
    let flow = ir.interface::<dyn RegionFlow>(owner);
    flow.map(|flow| flow.edges(ir, from, &|_| None)).unwrap_or_default()
}

/// The condition that picks one of two edges, and the edges for true and for false.
fn decided_edges(ir: &Ir, owner: Op, from: Op) -> Option<(Value, [Edge; 2])> {
    let flow = ir.interface::<dyn RegionFlow>(owner)?;
    deciding_operand(ir, from, |constant| match &flow.edges(ir, from, constant)[..] {
        [only] => Some(only.clone()),
        _ => None,
    })
}

/// The block and the terminator of a region that runs straight through.
fn straight(ir: &Ir, region: Region) -> Option<(Block, Op)> {
    let block = ir.only_block(region)?;
    let end = ir.terminator(block)?;
    (!ir.is_graph(region) && ir.successors(end).len() == 0).then_some((block, end))
}

/// One region of a loop that runs its regions in order.
struct Stage {
    block: Block,
    end: Op,
    onward: Edge,
    exit: Option<StageExit>,
}

struct StageExit {
    test: Value,
    /// What the test is when the loop goes on.
    stays: bool,
    out: Edge,
}

/// The way into such a loop, and its regions.
fn stages(ir: &Ir, op: Op) -> Option<(Edge, Vec<Stage>)> {
    let [start] = &edges(ir, op, op)[..] else { return None };
    let mut stages = Vec::new();
    let mut edge = start.clone();
    while stages.len() < ir.regions(op).len() && edge.first_input == 0 {
        let (block, end) = straight(ir, edge.to?)?;
        let (onward, exit) = match &edges(ir, op, end)[..] {
            [only] => (only.clone(), None),
            _ => match decided_edges(ir, op, end)? {
                (test, [on, out]) if out.to.is_none() => {
                    (on, Some(StageExit { test, stays: true, out }))
                }
                (test, [out, on]) if out.to.is_none() => {
                    (on, Some(StageExit { test, stays: false, out }))
                }
                _ => return None,
            },
        };
        edge = onward.clone();
        stages.push(Stage { block, end, onward, exit });
        if edge.to == start.to {
            let is_whole = stages.len() == ir.regions(op).len() && edge.first_input == 0;
            return is_whole.then(|| (start.clone(), stages));
        }
    }
    None
}

impl ScalarEvolution {
    pub(super) fn visit_region(&mut self, ir: &Ir, region: Region, context: Context) {
        let Some(entry) = ir.entry_block(region) else { return };
        if ir.is_graph(region) {
            return self.may_diverge();
        }
        for &arg in ir.args(entry) {
            self.define(ir, arg, None, context);
        }
        match ir.only_block(region) {
            Some(block) => self.visit_ops(ir, block, context),
            None => self.visit_graph(ir, region, context),
        }
    }

    pub(super) fn visit_ops(&mut self, ir: &Ir, block: Block, context: Context) {
        self.known.contexts.insert(block, context);
        for op in ir.ops(block) {
            let results = match ir.regions(op) {
                [] => self.read(ir, op, context).into_iter().collect(),
                _ => self.visit_holder(ir, op, context),
            };
            for (index, result) in ir.results(op).enumerate() {
                self.define(ir, result, results.get(index).copied(), context);
            }
            if context.within.is_some() {
                self.note_effects(ir, op);
            }
        }
    }

    fn note_effects(&mut self, ir: &Ir, op: Op) {
        let Some(effects) = ir.own_effects(op) else { return self.may_diverge() };
        let is_leaf = ir.regions(op).is_empty();
        let is_harmless = if is_leaf && !ir.has_trait(op, Trait::Terminator) {
            ir.is_removable(op)
        } else {
            effects.iter().all(|it| it.kind == EffectKind::Read) && !ir.has_trait(op, Trait::Symbol)
        };
        self.known.so_far.effects += usize::from(!is_harmless);
        let may_stop = effects.iter().any(|it| it.kind == EffectKind::Write && it.on.is_none());
        if may_stop || is_leaf && ir.has_trait(op, Trait::MayDiverge) {
            self.may_diverge();
        }
    }

    /// Visits the regions of an op, and gives what is known of its results.
    fn visit_holder(&mut self, ir: &Ir, op: Op, context: Context) -> Vec<Expr> {
        if ir.has_trait(op, Trait::Isolated) || self.known.nesting >= MAX_NESTING {
            self.may_diverge();
            return Vec::new();
        }
        self.known.nesting += 1;
        let results = if ir.name(op).implements::<dyn Loop>() {
            self.visit_staged(ir, op, context).or_else(|| self.visit_counted(ir, op, context))
        } else {
            self.visit_conditional(ir, op, context)
        };
        if results.is_none() {
            ir.regions(op).iter().for_each(|&region| self.visit_region(ir, region, context));
            if ir.has_trait(op, Trait::MayDiverge) {
                self.may_diverge();
            }
        }
        self.known.nesting -= 1;
        results.unwrap_or_default()
    }

    /// Whether the operands of an op are in an integer set.
    fn is_in_set(&self, ir: &Ir, op: Op, set: IntegerSet, context: Context) -> Expr {
        let exprs = &self.exprs;
        let sides = exprs.of_map(set.expressions(), &self.locals(ir, op, context));
        let mut all = exprs.int(1, 1);
        for (side, &is_equality) in sides.into_iter().zip(set.equalities()) {
            let predicate = if is_equality { IntPredicate::Eq } else { IntPredicate::Sge };
            all = exprs.bits(BitOp::And, all, exprs.compare(predicate, side, exprs.int(64, 0)));
        }
        all
    }

    fn visit_conditional(&mut self, ir: &Ir, op: Op, context: Context) -> Option<Vec<Expr>> {
        let (condition, regions) = if let Some(test) = ir.cast::<xopt_affine::If>(op) {
            let region =
                |index| Some(ir.region(op, index)).filter(|&it| ir.entry_block(it).is_some());
            (self.is_in_set(ir, op, test.condition(ir), context).computed()?, [0, 1].map(region))
        } else {
            let (test, edges) = decided_edges(ir, op, op)?;
            (self.local(ir, test, context), edges.map(|edge| edge.to))
        };
        // Each region must run once at most, and only from the start.
        let leaves = |end| matches!(&edges(ir, op, end)[..], [Edge { to: None, .. }]);
        let is_chosen = |&it: &Region| ir.entry_block(it).is_none() || regions.contains(&Some(it));
        if regions[0] == regions[1]
            || !ir.region_exits(op).all(leaves)
            || !ir.regions(op).iter().all(is_chosen)
        {
            return None;
        }
        let contexts = self.fork(context, condition, None);
        let start = self.exprs.advance();
        let [yes, no] = [0, 1].map(|side| {
            let region = regions[side]?;
            self.visit_region(ir, region, contexts[side]);
            let end = straight(ir, region)?.1;
            let passed = ir.operand_slice(end, edges(ir, op, end)[0].operands.clone());
            let locals = passed.iter().map(|&it| self.local(ir, it, context));
            (passed.len() == ir.results(op).len()).then(|| locals.collect::<Vec<_>>())
        });
        let arms = yes.into_iter().flatten().zip(no.into_iter().flatten());
        let merge = |(yes, no)| self.if_usable(self.exprs.select(condition, yes, no), start).into();
        Some(arms.map(merge).collect())
    }

    /// The result of a merge, if it needs nothing from after a position and is not too deep.
    pub(super) fn if_usable(&self, merged: Expr, position: u32) -> Option<Expr> {
        (self.exprs.precedes(merged, position) && self.exprs.depth(merged) <= MAX_LEVELS)
            .then_some(merged)
    }

    fn come_round(&mut self, ir: &Ir, id: LoopId, next: &[Value], latch: Context) {
        for (index, &value) in next.iter().enumerate() {
            let next = self.local(ir, value, latch);
            let carried = &mut self.known.info_mut(id).carried[index];
            carried.next = next;
            carried.next_value = Some(value);
        }
        self.known.info_mut(id).latch = latch;
        self.close_loop(ir, id);
    }

    fn span_of_bounds(&self, ir: &Ir, bounds: &LoopBounds, context: Context) -> Span {
        let end = |which, bound: &ValueMap| {
            let inputs =
                List::from_iter(bound.operands.iter().map(|&it| self.local(ir, it, context)));
            self.exprs.min_max(which, &self.exprs.of_map(bound.map, &inputs))
        };
        let from = end(MinMax::Max(bounds.sign), &bounds.lower);
        let to = end(MinMax::Min(bounds.sign), &bounds.upper);
        let step = match bounds.step {
            Mixed::Constant(step) => self.exprs.int_like(from, step.into()),
            Mixed::Value(step) => self.local(ir, step, context),
        };
        Span { from, to, step, sign: bounds.sign }
    }

    /// Visits a loop that tests before each iteration.
    fn visit_counted(&mut self, ir: &Ir, op: Op, context: Context) -> Option<Vec<Expr>> {
        let looping = ir.interface::<dyn Loop>(op)?;
        let carried = looping.carried_values(ir)?;
        let &[region] = ir.regions(op) else { return None };
        let (body, _) = straight(ir, region)?;
        let ivs = &ir.args(body)[..ir.args(body).len() - carried.len()];
        let (span, iv) = if let Some(counted) = ir.interface::<dyn CountedLoop>(op) {
            let operands = self.locals(ir, op, context);
            (Some(counted.span(ir, &mut self.exprs, &operands)), ivs.first().copied())
        } else if let [bounds] = &looping.bounds(ir)[..]
            && !looping.is_parallel(ir)
        {
            (Some(self.span_of_bounds(ir, bounds, context)), Some(bounds.iv))
        } else {
            let int = |number: u64| self.exprs.int(64, number.into());
            let span = |count| Span::new(int(0), int(count), int(1), Sign::Unsigned);
            (looping.trip_count(ir).map(span), None)
        };
        let span =
            span.filter(|it| self.exprs.add(&[it.from, it.to, it.step]).computed().is_some());

        let (id, mut inside) = self.open_loop(body, op, context);
        for &arg in ivs {
            self.define(ir, arg, None, inside);
        }
        if let Some((span, iv)) = span.zip(iv) {
            let iv = self.leaf(ir, iv);
            let has_started = self.exprs.compare(at_most(span.sign), span.from, iv);
            let is_below = self.exprs.compare(less(span.sign), iv, span.to);
            inside = self.fork(inside, self.exprs.bits(BitOp::And, has_started, is_below), None)[0];
        }
        let info = self.known.info_mut(id);
        info.is_counted = true;
        info.span = span;
        info.iv = span.and(iv);
        for value in &carried {
            self.carry(
                ir,
                value.arg,
                self.local(ir, value.init, context),
                Some(value.init),
                inside,
            );
        }
        self.visit_ops(ir, body, inside);
        self.come_round(ir, id, &Values::from_iter(carried.iter().map(|it| it.yielded)), inside);
        Some(self.known.info(id).carried.iter().map(|it| it.last).collect())
    }

    /// Visits a loop that runs its regions in order, and leaves by tests at their ends.
    fn visit_staged(&mut self, ir: &Ir, op: Op, context: Context) -> Option<Vec<Expr>> {
        if ir.name(op).implements::<dyn CountedLoop>() {
            return None;
        }
        let (start, stages) = stages(ir, op)?;
        let (id, mut inside) = self.open_loop(stages[0].block, op, context);
        let mut passed = ir.operand_slice(op, start.operands);
        let mut leaving = Vec::new();
        for (number, stage) in stages.iter().enumerate() {
            for (&arg, &source) in ir.args(stage.block).iter().zip(&passed) {
                if number == 0 {
                    self.carry(ir, arg, self.local(ir, source, context), Some(source), inside);
                } else {
                    self.forward(ir, arg, source, inside);
                }
            }
            self.visit_ops(ir, stage.block, inside);
            if let Some(StageExit { test, stays, ref out }) = stage.exit {
                self.add_exit(id, stage.end, Some((test, stays)));
                inside = self.fork(inside, self.local(ir, test, inside), None)[usize::from(!stays)];
                leaving.push(ir.operand_slice(stage.end, out.operands.clone()));
            }
            passed = ir.operand_slice(stage.end, stage.onward.operands.clone());
        }
        self.come_round(ir, id, &passed, inside);
        let results = match &leaving[..] {
            [only] if only.len() == ir.results(op).len() => &only[..],
            _ => &[],
        };
        Some(results.iter().map(|&it| self.closed_form(ir, it, context).into()).collect())
    }
}
