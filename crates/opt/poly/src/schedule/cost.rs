//! What the cost model knows of a statement.

use xopt_ir::prelude::*;

use super::{Group, Scheduler};
use crate::polyhedra::inequalities;
use crate::statement::{Access, Statement, Stride, is_vectorizable};

/// The trip count that a loop is taken to have, unless its bounds are constants.
const ASSUMED_TRIP_COUNT: usize = 1 << 12;
/// Independent chains of arithmetic that keep a core busy.
pub(super) const CHAINS: usize = 8;
/// It takes this many ops and accesses in vectors to pay for one that is scalarized.
const SCALARIZATION_COST: usize = 3;

/// The ops of a statement, without accesses and constants.
pub(super) struct Work {
    pub(super) vectorizable: usize,
    /// Those that would run lane by lane, with the ops in them.
    pub(super) scalarized: usize,
}

impl Access {
    /// How many values of a variable keep it in bounds, if the shape of the buffer shows that.
    fn max_trip_count(&self, ir: &Ir, var: usize) -> Option<usize> {
        let dims =
            self.subscripts.iter().zip(ir.ty(self.buffer).shape()?).filter(|it| it.0.has(var));
        let counts = dims.filter_map(|(subscript, &size)| {
            let step = usize::try_from(subscript.coefficient(var).abs().to_i64()?).ok()?;
            Some(usize::try_from(size).ok()?.div_ceil(step))
        });
        counts.min()
    }
}

impl Statement {
    /// One for each element, leaving out a read of what is also written.
    pub(super) fn distinct_accesses(&self) -> Vec<&Access> {
        let mut all: Vec<&Access> = Vec::new();
        for access in self.stores().chain(self.loads()) {
            if !all
                .iter()
                .any(|it| it.buffer == access.buffer && it.subscripts == access.subscripts)
            {
                all.push(access);
            }
        }
        all
    }

    pub(super) fn strided_accesses(&self, ir: &Ir, var: usize) -> usize {
        self.distinct_accesses().iter().filter(|it| it.stride(ir, var) == Stride::Other).count()
    }

    pub(super) fn work(&self, ir: &Ir) -> Work {
        let counts = |&op: &Op| self.access(op).is_none() && !ir.has_trait(op, Trait::ConstantLike);
        let ops = self.ops.iter().copied().filter(counts);
        let (wide, narrow): (Vec<Op>, Vec<Op>) = ops.partition(|&op| is_vectorizable(ir, op));
        Work {
            vectorizable: wide.len(),
            scalarized: narrow.iter().flat_map(|&op| ir.walk(op)).count(),
        }
    }

    /// Whether all that ties its instances along a variable is scalars that hand on earlier values, as in
    /// a delay line. No result then waits for the one before.
    pub(super) fn only_delays(&self, ir: &Ir, var: usize) -> bool {
        let is_delay = |store: &Access| {
            let reads_back = |of: &Statement| of.loads().any(|it| it.buffer == store.buffer);
            reads_back(self) && !reads_back(&self.slice(ir, &[store]))
        };
        let stays_in_place = |store: &Access| {
            self.accesses
                .iter()
                .all(|it| it.buffer != store.buffer || it.subscripts == store.subscripts)
        };
        self.stores().any(|it| !it.has(var))
            && self.stores().all(|it| stays_in_place(it) && (it.has(var) || is_delay(it)))
    }

    /// How many values a variable may have while the others stay, by its bounds and by the buffers
    /// that it runs through.
    pub(crate) fn trip_count(&self, ir: &Ir, var: usize) -> usize {
        let mut max = 0;
        for all in self.disjuncts.iter().map(inequalities) {
            let side =
                |sign| all.iter().filter(move |it| it.coefficient(var).to_i64() == Some(sign));
            let spans = side(1).flat_map(|lower| side(-1).map(move |upper| lower + upper + 1));
            let constants = spans.filter_map(|span| usize::try_from(span.to_i64()?).ok());
            max = max.max(constants.min().unwrap_or(ASSUMED_TRIP_COUNT));
        }
        self.accesses.iter().filter_map(|it| it.max_trip_count(ir, var)).fold(max, usize::min)
    }

    /// The bytes of its widest element.
    pub(super) fn element_bytes(&self, ir: &Ir) -> usize {
        let elements = self.accesses.iter().map(|it| ir.ty(it.buffer).element());
        elements.filter_map(Type::number_bytes).max().unwrap_or(8)
    }
}

impl Scheduler<'_> {
    /// The statements that do most of the work: those with the most loops.
    pub(super) fn deepest(&self, group: &Group) -> Vec<usize> {
        let depth = |&statement: &usize| self.model.statements[statement].ivs.len();
        let max = group.statements.iter().map(depth).max();
        group.statements.iter().copied().filter(|it| Some(depth(it)) == max).collect()
    }

    pub(super) fn strided_accesses(&self, group: &Group, dim: usize) -> usize {
        let count = |it: usize| self.scheduled[it].strided_accesses(self.ir, self.space.var(dim));
        self.deepest(group).into_iter().map(count).sum()
    }

    /// How many instances of a statement fit in a vector. It is 1 if no machine has vectors of its numbers.
    pub(super) fn max_lanes(&self, statement: usize) -> usize {
        let ir = self.ir;
        let statement = &self.scheduled[statement];
        let values = statement.ops.iter().flat_map(|&op| ir.operands(op).chain(ir.results(op)));
        let mut widths = values.filter_map(|it| ir.ty(it).width());
        let is_native = widths.all(|width| [1, 8, 16, 32, 64].contains(&width));
        if is_native { (self.target.vector_bytes / statement.element_bytes(ir)).max(1) } else { 1 }
    }

    /// The lanes of a vector of a statement's numbers, if it is worth running in vectors along `dim`.
    pub(super) fn lanes(&self, statement: usize, dim: usize) -> Option<usize> {
        let scheduled = &self.scheduled[statement];
        let work = scheduled.work(self.ir);
        let scalarized = work.scalarized + scheduled.strided_accesses(self.ir, self.space.var(dim));
        let pays = scalarized * SCALARIZATION_COST <= work.vectorizable + scheduled.accesses.len();
        let lanes = self.max_lanes(statement);
        (lanes > 1 && pays && self.trip_count(statement, dim) >= lanes).then_some(lanes)
    }

    pub(super) fn trip_count(&self, statement: usize, dim: usize) -> usize {
        self.scheduled[statement].trip_count(self.ir, self.space.var(dim))
    }

    /// Whether each of the deepest statements has at least so many iterations along a dimension.
    pub(super) fn runs_at_least(&self, group: &Group, dim: usize, iterations: usize) -> bool {
        self.deepest(group).into_iter().all(|it| self.trip_count(it, dim) >= iterations)
    }
}
