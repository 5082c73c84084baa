//! What can be asked of the analysis.

use xopt_analysis::IntRange;
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_memref::Access;

use super::{Context, ScalarEvolution};
use crate::expr::{Expr, ExprKind, Exprs, LoopId};
use crate::prove::Prover;

/// How often a loop goes round, as unsigned numbers.
///
/// For a counted loop, such as `scf.for`, that is how often its body runs. For any other it is how
/// often control comes back to its start: one less than the number of iterations that begin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TripCount {
    /// The count, or [`Expr::COULD_NOT_COMPUTE`].
    pub exact: Expr,
    /// A bound on it, or [`Expr::COULD_NOT_COMPUTE`]. A loop that has one ends.
    pub symbolic_max: Expr,
    /// A constant bound on it.
    pub max: Option<Int>,
}

impl ScalarEvolution {
    /// The arena of all answers, in which more expressions can be built.
    pub fn exprs(&self) -> &Exprs {
        &self.exprs
    }

    /// The same, for [`Exprs::new_loop`] too.
    pub fn exprs_mut(&mut self) -> &mut Exprs {
        &mut self.exprs
    }

    /// All loops, each before those in it and after it. They last until the IR changes.
    pub fn loops(&mut self, ir: &Ir) -> Vec<LoopId> {
        self.refresh(ir);
        self.known.loops.iter().map(|it| it.id).collect()
    }

    /// The innermost loop that runs a block.
    pub fn loop_around(&mut self, ir: &Ir, block: Block) -> Option<LoopId> {
        self.refresh(ir);
        self.known.contexts.get(&block)?.within
    }

    /// The loop that an op is.
    pub fn loop_of(&mut self, ir: &Ir, op: impl Into<Op>) -> Option<LoopId> {
        let op = op.into();
        let id = self.loop_around(ir, ir.entry_block(*ir.regions(op).first()?)?)?;
        Some(id).filter(|&id| self.loop_op(id) == Some(op))
    }

    /// The op of a loop, unless it is made of blocks.
    pub fn loop_op(&self, id: LoopId) -> Option<Op> {
        let info = self.known.info(id);
        info.blocks.is_none().then_some(info.entry)
    }

    /// The block that each iteration of a loop starts in.
    pub fn header(&self, id: LoopId) -> Block {
        self.known.info(id).header
    }

    /// The loop directly around another.
    pub fn outer_loop(&self, id: LoopId) -> Option<LoopId> {
        self.known.info(id).outside.within
    }

    /// A value as an unknown, with nothing looked through.
    pub fn unknown(&mut self, ir: &Ir, value: Value) -> Expr {
        self.refresh(ir);
        self.leaf(ir, value)
    }

    /// The expression of an integer or an `index`. Other values have none that can be computed.
    pub fn evolution(&mut self, ir: &Ir, value: Value) -> Expr {
        self.refresh(ir);
        let local = self.known.values.get(&value).map(|it| it.local);
        let evolution = local.and_then(|local| self.resolve(local).computed());
        evolution.unwrap_or_else(|| self.leaf(ir, value))
    }

    /// The last value of `value`, as seen from a loop around it, or from outside all loops. For a
    /// counted loop, this means something only if the loop has run.
    pub fn evolution_from(&mut self, ir: &Ir, value: Value, scope: Option<LoopId>) -> Expr {
        self.refresh(ir);
        let Some(known) = self.known.values.get(&value) else { return Expr::COULD_NOT_COMPUTE };
        let mut local = known.local;
        for id in self.known.loops_left(known.context.within, scope) {
            let info = self.known.info(id);
            local = if info.is_counted {
                let last = self.exprs.offset(info.count, -1);
                let evolution = self.resolve_in(local, id);
                let left = self.exprs.in_iteration(evolution, id, last, &self.defined_inputs(id));
                if self.exprs.precedes(left, id.0) { left } else { Expr::COULD_NOT_COMPUTE }
            } else {
                self.on_leaving(ir, local, id)
            };
        }
        self.resolve(local)
    }

    fn trips(&self, exact: Expr, bound: Expr) -> TripCount {
        let [exact, symbolic_max] = [exact, bound].map(|it| self.resolve(it));
        let max =
            symbolic_max.computed().map(|it| self.exprs.range(it).max(Sign::Unsigned).clone());
        TripCount { exact, symbolic_max, max }
    }

    /// How often a loop goes round.
    #[track_caller]
    pub fn trip_count(&mut self, ir: &Ir, id: LoopId) -> TripCount {
        self.refresh(ir);
        let info = self.known.info(id);
        self.trips(info.count, info.bound)
    }

    /// Each terminator that may leave a loop, and how often the loop goes round if no other does.
    /// A counted loop has none.
    #[track_caller]
    pub fn exit_counts(&mut self, ir: &Ir, id: LoopId) -> Vec<(Op, TripCount)> {
        self.refresh(ir);
        let exits = &self.known.info(id).exits;
        exits.iter().map(|it| (it.terminator, self.trips(it.count, it.bound))).collect()
    }

    /// The conditions that hold at a context, as evolutions.
    pub(crate) fn resolved_facts(&self, context: Context) -> Vec<Expr> {
        let facts = self.known.facts(context);
        facts.into_iter().filter_map(|fact| self.resolve(fact).computed()).collect()
    }

    /// Signed and unsigned bounds on a value. They hold unless it is poison.
    pub fn range(&mut self, ir: &Ir, value: Value) -> Option<IntRange> {
        let evolution = self.evolution(ir, value).computed()?;
        self.exprs.bound_by_loop(evolution);
        Some(self.exprs.range(evolution))
    }

    /// Whether a comparison is true or false whenever `op` runs, if the loops and the conditions
    /// around that tell.
    pub fn decide(
        &mut self,
        ir: &Ir,
        predicate: IntPredicate,
        a: Expr,
        b: Expr,
        op: Op,
    ) -> Option<bool> {
        self.refresh(ir);
        let condition = self.exprs.compare(predicate, a, b);
        self.decide_at(condition, self.known.context_of(ir, op).unwrap_or_default())
    }

    pub(crate) fn decide_at(&self, condition: Expr, context: Context) -> Option<bool> {
        Prover::new(&self.exprs, &self.resolved_facts(context)).decide(condition.computed()?)
    }

    /// Whether an expression is the same throughout any one run of a loop.
    #[track_caller]
    pub fn is_invariant(&self, expr: Expr, id: LoopId) -> bool {
        let inside = id.0..self.known.info(id).end;
        !self.exprs.contains(expr, |it| match *self.exprs.kind(it) {
            ExprKind::Recurrence(own) => inside.contains(&own.0),
            ExprKind::Unknown(value) => {
                self.known.values.get(&value).is_none_or(|it| inside.contains(&it.position))
            }
            _ => it == Expr::COULD_NOT_COMPUTE,
        })
    }

    /// What an expression gains from one iteration of a loop to the next, with inner loops at the
    /// same iterations. `None` unless that is invariant.
    pub fn step_in(&self, expr: Expr, id: LoopId) -> Option<Expr> {
        if self.is_invariant(expr, id) {
            return Some(self.exprs.int_like(expr, 0));
        }
        let operands = self.exprs.operands(expr);
        match *self.exprs.kind(expr) {
            ExprKind::Recurrence(own) if own == id => (operands.len() == 2).then(|| operands[1]),
            ExprKind::Recurrence(_)
                if operands[1..].iter().all(|&it| self.is_invariant(it, id)) =>
            {
                self.step_in(operands[0], id)
            }
            ExprKind::Add => {
                let steps = operands.iter().map(|&it| self.step_in(it, id));
                Some(self.exprs.add(&steps.collect::<Option<Vec<_>>>()?))
            }
            _ => None,
        }
    }

    /// The subscripts of a load or a store.
    pub fn subscripts(&mut self, ir: &Ir, access: Op) -> Option<Vec<Expr>> {
        let (map, operands) = ir.interface::<dyn Access>(access)?.subscripts(ir);
        let inputs: Vec<Expr> = operands.iter().map(|&it| self.evolution(ir, it)).collect();
        Some(self.exprs.of_map(map, &inputs))
    }

    /// By how many elements a load or a store moves from one iteration of a loop to the next.
    ///
    /// `None` if that varies, or needs a stride that the buffer's type leaves open.
    pub fn stride(&mut self, ir: &Ir, access: Op, id: LoopId) -> Option<Expr> {
        let buffer = ir.interface::<dyn Access>(access)?.buffer(ir);
        let subscripts = self.subscripts(ir, access)?;
        let strides = ir.ty(buffer).strides()?.strides;
        let made_in = self.known.contexts.get(&ir.value_block(buffer)?)?.within;
        if self.known.encloses(Some(id), made_in) {
            return None;
        }
        let exprs = &self.exprs;
        let mut total = exprs.int(64, 0);
        for (subscript, stride) in subscripts.into_iter().zip(strides) {
            let step =
                self.step_in(subscript, id).filter(|&it| stride != DYNAMIC || exprs.is_zero(it))?;
            total = exprs.add(&[total, exprs.mul(&[step, exprs.int(64, stride.into())])]);
        }
        total.computed()
    }
}
