//! What the cost model knows of a statement.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;
use xopt_presburger::Linear;

use super::Scheduler;
use crate::model::{Access, Statement};

/// What a loop is taken to run for, unless its bounds are constants.
const LONG: usize = 1 << 12;

/// How an access moves with a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stride {
    Still,
    Forward,
    Backward,
    /// A load of every other element.
    Alternate,
    Other,
}

/// Whether numbers of a type lie in a buffer as they do in a vector.
pub(super) fn fills_bytes(ty: Type) -> bool {
    ty.width().is_some_and(|width| width >= 8 && width.is_power_of_two())
}

impl Access {
    pub(crate) fn has(&self, var: usize) -> bool {
        self.subscripts.iter().any(|form| form.has(var))
    }

    /// How many values of a variable keep it in bounds, if the shape of the buffer shows that.
    fn room(&self, ir: &Ir, var: usize) -> Option<usize> {
        let along = |(form, &size): (&Linear, &i64)| {
            let step = usize::try_from(form.coefficient(var).abs().to_i64()?).ok()?;
            Some(usize::try_from(size).ok().filter(|_| step > 0)?.div_ceil(step))
        };
        self.subscripts.iter().zip(ir.ty(self.buffer).shape()?).filter_map(along).min()
    }

    pub(crate) fn stride(&self, ir: &Ir, var: usize) -> Stride {
        let Some((last, outer)) = self.subscripts.split_last().filter(|_| self.has(var)) else {
            return Stride::Still;
        };
        let ty = ir.ty(self.buffer);
        let is_packed = fills_bytes(ty.element())
            && ty.strides().is_some_and(|it| it.strides.last() == Some(&1));
        match last
            .coefficient(var)
            .to_i64()
            .filter(|_| is_packed && !outer.iter().any(|form| form.has(var)))
        {
            Some(1) => Stride::Forward,
            Some(-1) => Stride::Backward,
            Some(2) if !self.is_write => Stride::Alternate,
            _ => Stride::Other,
        }
    }

    /// Whether each value of `across` has a row of its own, and `along` steps through that.
    pub(crate) fn walks_rows(&self, ir: &Ir, across: usize, along: usize) -> bool {
        self.stride(ir, across) == Stride::Other
            && matches!(self.stride(ir, along), Stride::Forward | Stride::Backward)
    }
}

impl Statement {
    /// One for each element, leaving out a read of what is also written.
    pub(super) fn distinct_accesses(&self) -> Vec<&Access> {
        let mut all: Vec<&Access> = Vec::new();
        for access in self.accesses.iter().filter(|it| it.is_write).chain(&self.accesses) {
            if !all
                .iter()
                .any(|it| it.buffer == access.buffer && it.subscripts == access.subscripts)
            {
                all.push(access);
            }
        }
        all
    }

    pub(crate) fn access(&self, op: Op) -> Option<&Access> {
        self.accesses.iter().find(|access| access.op == op)
    }

    /// How many of its ops have a vector form, and how many would run lane by lane.
    pub(super) fn work(&self, ir: &Ir) -> (usize, usize) {
        let others = self
            .ops
            .iter()
            .filter(|&&op| self.access(op).is_none() && !ir.has_trait(op, Trait::ConstantLike));
        let (wide, narrow): (Vec<Op>, Vec<Op>) =
            others.partition(|&&op| crate::generate::has_vector_form(ir, op));
        (wide.len(), narrow.iter().map(|&op| ir.walk(op).count()).sum())
    }

    /// Whether all that ties its instances along a variable is cells that hand on earlier values, as in
    /// a delay line. No result then waits for the one before.
    pub(super) fn only_delays(&self, ir: &Ir, var: usize) -> bool {
        let is_delay = |store: &Access| {
            let mut sources = FxHashSet::from_iter([ir.operand(store.op, 0)]);
            for &op in self.ops.iter().rev() {
                if ir.results(op).any(|it| sources.contains(&it)) {
                    if self.access(op).is_some_and(|it| it.buffer == store.buffer) {
                        return false;
                    }
                    sources.extend(ir.walk(op).flat_map(|it| ir.operands(it)));
                }
            }
            self.accesses.iter().any(|it| !it.is_write && it.buffer == store.buffer)
        };
        let stays_in_place = |store: &Access| {
            self.accesses
                .iter()
                .all(|it| it.buffer != store.buffer || it.subscripts == store.subscripts)
        };
        let stores = || self.accesses.iter().filter(|it| it.is_write);
        stores().any(|it| !it.has(var))
            && stores().all(|it| stays_in_place(it) && (it.has(var) || is_delay(it)))
    }

    /// How many values a variable may have while the others stay, by its bounds and by the buffers
    /// that it runs through.
    pub(super) fn extent(&self, ir: &Ir, var: usize) -> usize {
        let mut most = 0;
        for piece in &self.pieces {
            let walls = crate::polyhedra::walls(piece);
            let side = |sign: i64| {
                walls.iter().filter(move |it| it.coefficient(var).to_i64() == Some(sign))
            };
            let gaps = side(1).flat_map(|lower| side(-1).map(move |upper| lower.clone() + upper));
            let constant = gaps
                .filter(Linear::is_constant)
                .filter_map(|it| usize::try_from(it.constant().to_i64()?.checked_add(1)?).ok());
            most = most.max(constant.min().unwrap_or(LONG));
        }
        self.accesses.iter().filter_map(|it| it.room(ir, var)).fold(most, usize::min)
    }

    /// How many of its instances fit in a vector. It is 1 if it has numbers that no machine has
    /// vectors of.
    pub(super) fn max_lanes(&self, ir: &Ir, target: &crate::Target) -> usize {
        let values = self.ops.iter().flat_map(|&op| ir.operands(op).chain(ir.results(op)));
        let is_odd = |ty: Type| ty.width().is_some_and(|it| ![1, 8, 16, 32, 64].contains(&it));
        if values.map(|it| ir.ty(it)).any(is_odd) {
            return 1;
        }
        (target.vector_bytes / self.element_bytes(ir)).max(1)
    }

    /// The bytes of its widest element.
    pub(super) fn element_bytes(&self, ir: &Ir) -> usize {
        let elements = self.accesses.iter().map(|it| ir.ty(it.buffer).element());
        elements.filter_map(Type::number_bytes).max().unwrap_or(8)
    }
}

impl Scheduler<'_> {
    /// The statements that do most of the work: those with the most loops.
    pub(super) fn deepest(&self, group: &[usize]) -> Vec<usize> {
        let depth = |statement: usize| self.model.statements[statement].counters.len();
        let most = group.iter().map(|&it| depth(it)).max();
        group.iter().copied().filter(|&it| Some(depth(it)) == most).collect()
    }

    pub(super) fn strided_accesses(&self, group: &[usize], dim: usize) -> usize {
        let accesses =
            self.deepest(group).into_iter().flat_map(|it| self.placed[it].distinct_accesses());
        accesses
            .filter(|it| it.stride(self.ir, self.space.coordinate(dim)) == Stride::Other)
            .count()
    }

    /// The lanes of a vector of a statement's numbers, if it is worth running in vectors along `dim`.
    pub(super) fn lanes(&self, statement: usize, dim: usize) -> Option<usize> {
        let placed = &self.placed[statement];
        let (wide, narrow) = self.placed[statement].work(self.ir);
        let lanes = placed.max_lanes(self.ir, self.target);
        let pays =
            narrow + self.strided_accesses(&[statement], dim) <= (wide + placed.accesses.len()) / 3;
        Some(lanes).filter(|_| lanes > 1 && pays && self.extent(statement, dim) >= lanes)
    }

    pub(super) fn extent(&self, statement: usize, dim: usize) -> usize {
        self.placed[statement].extent(self.ir, self.space.coordinate(dim))
    }
}
