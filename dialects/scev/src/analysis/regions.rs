//! The sweep over ops, and over the loops and conditionals that are ops.

use xopt_arith::IntPredicate;
use xopt_ir::prelude::*;
use xopt_ir::{Edge, EffectKind, Loop, RegionFlow};

use super::{
    Carried, CountedLoop, Form, MAX_NESTING, Place, ScalarEvolution, Span, deciding_operand,
};
use crate::expr::{BitOp, Expr, LoopId, at_most, less};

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
    let block = ir.only_block(region).filter(|_| !ir.is_graph(region))?;
    Some((block, ir.terminator(block).filter(|&end| ir.successors(end).len() == 0)?))
}

/// One region of a loop that runs its regions in turn.
struct Stage {
    block: Block,
    end: Op,
    onward: Edge,
    /// The test, what it is when the loop goes on, and the way out.
    exit: Option<(Value, bool, Edge)>,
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
                (test, [yes, no]) if no.to.is_none() => (yes, Some((test, true, no))),
                (test, [yes, no]) if yes.to.is_none() => (no, Some((test, false, yes))),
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

/// The body of a loop that tests before each iteration, and its first and next carried values.
pub(crate) fn counted_shape(ir: &Ir, op: Op) -> Option<(Block, [Values; 2])> {
    let &[region] = ir.regions(op) else { return None };
    let (body, end) = straight(ir, region)?;
    let passed = |from| {
        let edges = edges(ir, op, from);
        let operands = &edges.first()?.operands;
        let is_plain = operands.len() == ir.results(op).len()
            && operands.len() <= ir.args(body).len()
            && edges.iter().all(|edge| edge.operands == *operands);
        is_plain.then(|| ir.operand_slice(from, operands.clone()))
    };
    Some((body, [passed(op)?, passed(end)?]))
}

impl ScalarEvolution {
    pub(super) fn visit_region(&mut self, ir: &Ir, region: Region, place: Place) {
        let Some(entry) = ir.entry_block(region) else { return };
        if ir.is_graph(region) {
            return self.may_diverge();
        }
        ir.args(entry).iter().for_each(|&arg| _ = self.define(ir, arg, None, place));
        match ir.only_block(region) {
            Some(block) => self.visit_ops(ir, block, place),
            None => self.visit_graph(ir, region, place),
        }
    }

    pub(super) fn visit_ops(&mut self, ir: &Ir, block: Block, place: Place) {
        self.known.places.insert(block, place);
        for op in ir.ops(block) {
            let results = match ir.regions(op) {
                [] => self.read(ir, op, place).into_iter().collect(),
                _ => self.visit_holder(ir, op, place),
            };
            for (index, result) in ir.results(op).enumerate() {
                self.define(ir, result, results.get(index).copied(), place);
            }
            if place.within.is_some() {
                self.note_effects(ir, op);
            }
        }
    }

    fn note_effects(&mut self, ir: &Ir, op: Op) {
        let Some(effects) = ir.own_effects(op) else { return self.may_diverge() };
        let is_harmless = match ir.regions(op) {
            [] if !ir.has_trait(op, Trait::Terminator) => ir.is_removable(op),
            _ => {
                effects.iter().all(|it| it.kind == EffectKind::Read)
                    && !ir.has_trait(op, Trait::Symbol)
            }
        };
        self.known.effects += usize::from(!is_harmless);
        if effects.iter().any(|it| it.kind == EffectKind::Write && it.on.is_none())
            || ir.regions(op).is_empty() && ir.has_trait(op, Trait::MayDiverge)
        {
            self.may_diverge();
        }
    }

    /// Visits the regions of an op, and gives what is known of its results.
    fn visit_holder(&mut self, ir: &Ir, op: Op, place: Place) -> Vec<Expr> {
        if ir.has_trait(op, Trait::Isolated) || self.known.nesting >= MAX_NESTING {
            self.may_diverge();
            return Vec::new();
        }
        self.known.nesting += 1;
        let results = if ir.name(op).implements::<dyn Loop>() {
            self.visit_staged(ir, op, place).or_else(|| self.visit_counted(ir, op, place))
        } else {
            self.visit_conditional(ir, op, place)
        };
        if results.is_none() {
            ir.regions(op).iter().for_each(|&region| self.visit_region(ir, region, place));
            if ir.has_trait(op, Trait::MayDiverge) {
                self.may_diverge();
            }
        }
        self.known.nesting -= 1;
        results.unwrap_or_default()
    }

    fn visit_conditional(&mut self, ir: &Ir, op: Op, place: Place) -> Option<Vec<Expr>> {
        let (condition, regions) = match ir.cast::<xopt_affine::If>(op) {
            Some(test) => {
                let set = test.condition(ir);
                let operands = self.locals(ir, op, place);
                let zero = self.exprs.int(64, 0);
                let mut all = self.exprs.int(1, 1);
                let sides = self.exprs.of_map(set.expressions(), &operands);
                for (side, &is_equality) in sides.into_iter().zip(set.equalities()) {
                    let predicate = if is_equality { IntPredicate::Eq } else { IntPredicate::Sge };
                    let holds = self.exprs.compare(predicate, side, zero);
                    all = self.exprs.bits(BitOp::And, all, holds);
                }
                let region =
                    |it| Some(ir.region(op, it)).filter(|&it| ir.entry_block(it).is_some());
                (all.computed()?, [region(0), region(1)])
            }
            None => {
                let (test, edges) = decided_edges(ir, op, op)?;
                (self.local(ir, test, place), edges.map(|edge| edge.to))
            }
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
        let places = self.fork(place, condition, None);
        let start = self.exprs.advance();
        let [yes, no] = [0, 1].map(|side| {
            let region = regions[side]?;
            self.visit_region(ir, region, places[side]);
            let end = straight(ir, region)?.1;
            let passed = ir.operand_slice(end, edges(ir, op, end)[0].operands.clone());
            let locals = passed.iter().map(|&it| self.local(ir, it, place));
            (passed.len() == ir.results(op).len()).then(|| locals.collect::<Vec<_>>())
        });
        let arms = yes.into_iter().flatten().zip(no.into_iter().flatten());
        let merge = |(yes, no)| {
            let chosen = self.exprs.select(condition, yes, no);
            self.if_usable(chosen, start).unwrap_or(Expr::COULD_NOT_COMPUTE)
        };
        Some(arms.map(merge).collect())
    }

    /// The result of a merge, if it needs nothing from after a position and is of modest size.
    pub(super) fn if_usable(&self, merged: Expr, position: u32) -> Option<Expr> {
        (self.exprs.precedes(merged, position) && self.exprs.depth(merged) <= 100).then_some(merged)
    }

    fn carry(&mut self, ir: &Ir, id: LoopId, args: &[Value], inits: &[Value], inside: Place) {
        let outside = self.known.info(id).outside;
        for (&arg, &first) in args.iter().zip(inits) {
            let init = self.local(ir, first, outside);
            let unknown = self.define(ir, arg, None, inside);
            self.known.info_mut(id).carried.push(Carried::new(arg, unknown, init, Some(first)));
        }
    }

    fn come_round(&mut self, ir: &Ir, id: LoopId, next: &[Value], latch: Place) {
        for (index, &value) in next.iter().enumerate() {
            let next = self.local(ir, value, latch);
            let carried = &mut self.known.info_mut(id).carried[index];
            (carried.next, carried.next_value) = (next, Some(value));
        }
        self.known.info_mut(id).latch = latch;
        self.close_loop(ir, id);
    }

    fn visit_counted(&mut self, ir: &Ir, op: Op, place: Place) -> Option<Vec<Expr>> {
        let (body, [inits, next]) = counted_shape(ir, op)?;
        let (counters, args) = ir.args(body).split_at(ir.args(body).len() - inits.len());
        let operands = self.locals(ir, op, place);
        let (span, counter) = match ir.interface::<dyn CountedLoop>(op) {
            Some(counted) => (Some(counted.span(ir, &mut self.exprs, &operands)), counters.first()),
            None => {
                let trips = ir.interface::<dyn Loop>(op)?.trip_count(ir);
                let span = |trips: u64| {
                    let [from, to, step] = [0, trips, 1].map(|it| self.exprs.int(64, it.into()));
                    Span { from, to, step, sign: Sign::Unsigned }
                };
                (trips.map(span), None)
            }
        };
        let span =
            span.filter(|it| self.exprs.add(&[it.from, it.to, it.step]).computed().is_some());

        let (id, mut inside) = self.open_loop(Form::Op, body, op, place);
        counters.iter().for_each(|&it| _ = self.define(ir, it, None, inside));
        if let (Some(span), Some(&counter)) = (span, counter) {
            let counter = self.leaf(ir, counter);
            let has_started = self.exprs.compare(at_most(span.sign), span.from, counter);
            let is_below = self.exprs.compare(less(span.sign), counter, span.to);
            let is_inside = self.exprs.bits(BitOp::And, has_started, is_below);
            inside = self.fork(inside, is_inside, None)[0];
        }
        let info = self.known.info_mut(id);
        (info.is_counted, info.span, info.counter) = (true, span, span.and(counter.copied()));
        self.carry(ir, id, args, &inits, inside);
        self.visit_ops(ir, body, inside);
        self.come_round(ir, id, &next, inside);
        Some(self.known.info(id).carried.iter().map(|it| it.last).collect())
    }

    fn visit_staged(&mut self, ir: &Ir, op: Op, place: Place) -> Option<Vec<Expr>> {
        let (start, stages) =
            stages(ir, op).filter(|_| !ir.name(op).implements::<dyn CountedLoop>())?;
        let (id, mut inside) = self.open_loop(Form::Op, stages[0].block, op, place);
        let mut passed = ir.operand_slice(op, start.operands);
        self.carry(ir, id, ir.args(stages[0].block), &passed, inside);
        let mut leaving = Vec::new();
        for (number, stage) in stages.iter().enumerate() {
            for (&arg, &source) in ir.args(stage.block).iter().zip(&passed).filter(|_| number > 0) {
                self.forward(ir, arg, source, inside);
            }
            self.visit_ops(ir, stage.block, inside);
            if let Some((test, stays, edge)) = &stage.exit {
                self.add_exit(id, stage.end, Some((*test, *stays)));
                let condition = self.local(ir, *test, inside);
                inside = self.fork(inside, condition, None)[usize::from(!stays)];
                leaving.push(ir.operand_slice(stage.end, edge.operands.clone()));
            }
            passed = ir.operand_slice(stage.end, stage.onward.operands.clone());
        }
        self.come_round(ir, id, &passed, inside);
        let results = match &leaving[..] {
            [only] if only.len() == ir.results(op).len() => &only[..],
            _ => &[],
        };
        let last = |&it| self.closed_form(ir, it, place).unwrap_or(Expr::COULD_NOT_COMPUTE);
        Some(results.iter().map(last).collect())
    }
}
