//! Full-tile separation: the first inner loop of a register tile is split into a prologue, a steady
//! state and an epilogue. In the steady state one statement fills the tile, and runs unrolled. For
//! `k < i` in a tile of rows `8 <= i < 12`, that is `k < 8`. The other two parts are plain loops.
//!
//! Invariant: the three parts cover each iteration once, in order.

use xopt_arith::{Builder, constant, index};
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_presburger::{Conjunction, Linear};

use super::unrolled::SteadyState;
use super::{Clamp, Scope};
use crate::control::when;
use crate::index::{max, min};
use crate::polyhedra::{gist, inequalities};
use crate::schedule::{Kernel, Plan};
use crate::window::Window;

/// Another statement that ends within this many iterations of the start goes in the prologue.
const MAX_PROLOGUE: i64 = 32;

impl Scope<'_> {
    pub(super) fn register_tile(&self, ir: &mut Ir, kernel: &Kernel, rest: &Plan) -> Attempt {
        let mut states = Vec::new();
        for &statement in &kernel.statements {
            for own in &self.statements[statement].disjuncts {
                let mut others = self.domain(rest);
                others.remove(others.iter().position(|it| it == own).expect("it is in the plan"));
                others.extend_from_slice(&kernel.obstacles);
                states.extend(self.steady_state(ir, kernel, statement, own, &others)?);
            }
        }
        // At most one of them runs. If none does, it all counts as the epilogue.
        let mut any = constant(ir, Type::I1, 0);
        let mut range = [index(ir, i64::MIN); 2];
        let b = Builder::new(ir);
        for state in &mut states {
            state.runs = b.and(state.runs, b.xor(any, 1));
            any = b.or(any, state.runs);
            range = [0, 1].map(|end| b.select(state.runs, state.range[end], range[end]));
        }
        let first = kernel.inner.first().map(|&dim| self.space.var(dim));
        let plain_loops = |ir: &mut Ir, start, end| {
            let clamp = first.map(|var| Clamp { var, start, end });
            Scope { clamp, packed: Default::default(), is_in_kernel: true, ..self.clone() }
                .plan(ir, rest)
        };
        if states.iter().any(|it| it.has_prologue) {
            when(ir, Some(any), |ir| plain_loops(ir, None, Some(range[0])))?;
        }
        for state in &states {
            let scope =
                Scope { windows: self.windows(ir, kernel, state.statement), ..self.clone() };
            when(ir, Some(state.runs), |ir| scope.unrolled(ir, kernel, state))?;
        }
        let is_left = first.is_none().then(|| Builder::new(ir).xor(any, 1));
        when(ir, is_left, |ir| plain_loops(ir, Some(range[1]), None))
    }

    /// Those of a statement, if the kernel has a row in each lane.
    fn windows(&self, ir: &Ir, kernel: &Kernel, statement: usize) -> Vec<Window> {
        let (None, Some(rows), &[along]) = (kernel.unrolled, kernel.vectorized, &kernel.inner[..])
        else {
            return Vec::new();
        };
        let vars = [rows.dim, along].map(|dim| self.space.var(dim));
        Window::all(ir, &self.statements[statement], vars, kernel.is_wavefront.into())
    }

    /// Where the disjunct `own` of a statement fills the tile, and none of `others` has a point.
    fn steady_state(
        &self,
        ir: &mut Ir,
        kernel: &Kernel,
        statement: usize,
        own: &Conjunction,
        others: &[Conjunction],
    ) -> Attempt<Option<SteadyState>> {
        let inner = Vec::from_iter(kernel.inner.iter().map(|&dim| self.space.var(dim)));
        let first = inner.first().copied();
        let windows = self.windows(ir, kernel, statement);
        let within_margins = |bound: Linear| {
            let Some(var) = first else { return bound };
            let margin =
                windows.iter().map(|it| it.margins()[usize::from(slope(&bound, first) < 0)]).max();
            &bound - bound.coefficient(var).abs() * margin.unwrap_or(0)
        };
        let full = inequalities(own).into_iter().map(within_margins).chain(self.tiling.clone());
        let full = Vec::from_iter(full.map(|it| self.space.throughout(it, kernel.tiles())));
        if self.narrowed(&full).is_empty(self.budget)? {
            return Ok(None);
        }
        let full = gist(self.space.vars(), full, &self.context, self.budget)?;
        let mut outer = full.clone();
        outer.retain(|it| !inner.iter().any(|&var| it.has(var)));
        let mut conditions = Values::from_iter(self.values.satisfy(ir, &outer)?);
        let mut range = [0, 1].map(|it| index(ir, it));
        for &var in inner.iter().rev() {
            range = self.values.range(ir, &full, var)?;
            conditions.push(Builder::new(ir).cmp(IntPredicate::Slt, range[0], range[1]));
        }

        let mut has_prologue = false;
        let mut shadows = self.shadows(others, first)?;
        for other in &shadows {
            if !self.narrowed(other.iter().chain(&full)).is_empty(self.budget)? {
                has_prologue |= self.exclude(ir, &mut range, first, own, other)?;
            }
        }
        shadows.extend(self.shadows(std::slice::from_ref(own), first)?);
        for start in full.iter().filter(|it| slope(it, first) > 0) {
            let before = start.negate();
            for shadow in &shadows {
                let early = self.narrowed(shadow.iter().chain(&outer).chain([&before]));
                has_prologue |= !early.is_empty(self.budget)?;
            }
        }
        let b = Builder::new(ir);
        conditions.push(b.cmp(IntPredicate::Slt, range[0], range[1]));
        let runs = b.all(conditions).expect("there is a condition");
        let context = [full, self.context.clone()].concat();
        Ok(Some(SteadyState { statement, context, runs, range, has_prologue }))
    }

    /// Cuts a range of `var` so that it misses the shadow `other`. It ends where that begins, unless that
    /// lies at the start of `own`. Returns whether it was the start that moved.
    fn exclude(
        &self,
        ir: &mut Ir,
        range: &mut [Value; 2],
        var: Option<usize>,
        own: &Conjunction,
        other: &[Linear],
    ) -> Attempt<bool> {
        let outer = Vec::from_iter(other.iter().filter(|it| slope(it, var) == 0).cloned());
        let is_present =
            self.values.satisfy(ir, &outer)?.unwrap_or_else(|| constant(ir, Type::I1, 1));
        let own = inequalities(own);
        let ends = other.iter().filter(|it| slope(it, var) < 0);
        let mut gaps = ends.flat_map(|end| own.iter().filter_map(move |it| (it + end).to_i64()));
        let is_at_start = gaps.any(|gap| gap < MAX_PROLOGUE);
        let mut edge = None;
        if let Some(var) = var {
            edge = self.values.tightest(ir, other, var, if is_at_start { -1 } else { 1 })?;
        }
        let end = usize::from(!is_at_start);
        let cut = match edge {
            Some(edge) if is_at_start => max(ir, [edge, range[0]]),
            Some(edge) => min(ir, [edge, range[1]]),
            None => None,
        };
        range[end] = Builder::new(ir).select(is_present, cut.unwrap_or(range[1 - end]), range[end]);
        Ok(is_at_start)
    }
}

/// 1 if an inequality bounds a variable from below, and -1 if from above.
fn slope(inequality: &Linear, var: Option<usize>) -> i64 {
    var.map_or(0, |var| inequality.coefficient(var).signum())
}
