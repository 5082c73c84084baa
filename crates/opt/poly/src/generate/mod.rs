//! Builds the loops of a plan, by scanning the polyhedra of its statements (Ancourt and Irigoin).
//!
//! The bounds of a loop are the inequalities of the projection on its variable and those around it: for
//! `0 <= j <= i < n` with `j` outermost, `0 <= j < n` and then `j <= i < n`. Statements that share a loop
//! get the hull of their ranges, and a condition each.
//!
//! Invariant: the inequalities in a scope's context hold at the cursor, so none is tested again.

mod access;
mod dense;
mod instance;
mod kernel;
mod memory;
mod pack;
mod transpose;
mod unrolled;
mod vector_loop;

use std::cell::RefCell;

use indexmap::IndexSet;
use instance::Instance;
use memory::Memory;
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;
use xopt_loops::Attempt;
use xopt_presburger::{Budget, Conjunction, Linear};

use crate::control::{BuildLoop, parallel_loop, serial_loop, when};
use crate::index::{Variables, max, min};
use crate::model::Model;
use crate::polyhedra::{gist, inequalities, polyhedron, project};
use crate::schedule::{Loop, LoopOver, Plan, Remarks, Schedule, Space};
use crate::statement::{Access, Statement};
use crate::target::TargetMachine;
use crate::window::Window;

/// Builds at the cursor, and returns what is gained.
pub(crate) fn generate(
    ir: &mut Ir,
    model: &Model,
    schedule: &Schedule,
    target: &TargetMachine,
    budget: &Budget,
) -> Attempt<Remarks> {
    let remarks = RefCell::new(schedule.remarks.clone());
    let scope = Scope {
        model,
        statements: &schedule.statements,
        space: Space { params: model.params.len() },
        budget,
        values: Variables::new(&model.params),
        context: Vec::new(),
        tiling: Vec::new(),
        clamp: None,
        packed: FxHashMap::default(),
        is_in_kernel: false,
        windows: Vec::new(),
        target,
        remarks: &remarks,
    };
    scope.plan(ir, &schedule.plan)?;
    Ok(remarks.into_inner())
}

/// The model, and what the loops and conditions around the cursor have fixed.
#[derive(Clone)]
struct Scope<'a> {
    model: &'a Model,
    statements: &'a [Statement],
    space: Space,
    budget: &'a Budget,
    values: Variables,
    /// Inequalities that are known to hold.
    context: Vec<Linear>,
    /// The inequalities of the current tiles.
    tiling: Vec<Linear>,
    clamp: Option<Clamp>,
    /// For an op whose result has been packed, the load that takes its place.
    packed: FxHashMap<Op, Access>,
    /// Whether the loops are those for the rest of a register tile.
    is_in_kernel: bool,
    /// Those of the kernel that is being built.
    windows: Vec<Window>,
    target: &'a TargetMachine,
    remarks: &'a RefCell<Remarks>,
}

/// Cuts short the loops over a variable: they start no earlier, or end no later.
#[derive(Clone, Copy)]
struct Clamp {
    var: usize,
    start: Option<Value>,
    end: Option<Value>,
}

type Body<'a> = &'a dyn Fn(&mut Ir, &Scope) -> Attempt;

impl<'a> Scope<'a> {
    fn with(&self, var: usize, value: Value) -> Scope<'a> {
        let mut inner = self.clone();
        inner.values.0.insert(var, value);
        inner
    }

    fn knowing(mut self, facts: &[Linear]) -> Scope<'a> {
        self.context.extend_from_slice(facts);
        self
    }

    fn plan(&self, ir: &mut Ir, plan: &Plan) -> Attempt {
        match *plan {
            Plan::Sequence(ref parts) => parts.iter().try_for_each(|part| self.plan(ir, part)),
            Plan::Statement(statement) => {
                let run = |ir: &mut Ir, scope: &Scope| {
                    Instance::new(scope, statement).run(ir, &mut Memory::default())
                };
                let shadows = self.shadows(&self.statements[statement].disjuncts, None)?;
                shadows.iter().try_for_each(|shadow| self.guarded(ir, shadow, &run))
            }
            Plan::Loop(Loop { over, is_parallel }, ref body) => {
                let mut scope = self.clone();
                let var = match over {
                    LoopOver::Points(dim) => self.space.var(dim),
                    LoopOver::Tiles(tile) => {
                        scope.tiling.extend(self.space.within(tile, self.space.var(tile.dim)));
                        self.space.tile_var(tile)
                    }
                    LoopOver::Wavefronts(tiles) => {
                        let mut excess = Linear::var(self.space.wavefront_var());
                        for tile in tiles {
                            scope.tiling.extend(self.space.within(tile, self.space.var(tile.dim)));
                            excess = excess - Linear::var(self.space.tile_var(tile));
                        }
                        scope.tiling.extend([-&excess, excess]);
                        self.space.wavefront_var()
                    }
                };
                let build = if is_parallel { parallel_loop } else { serial_loop };
                scope.scan(ir, var, &self.domain(body), build, &|ir, scope| scope.plan(ir, body))
            }
            Plan::Vector { dim, lanes, statement } => {
                let var = self.space.var(dim);
                let shadows = self.shadows(&self.statements[statement].disjuncts, Some(var))?;
                shadows
                    .into_iter()
                    .try_for_each(|it| self.vector_loop(ir, it, statement, var, lanes))
            }
            Plan::Pack(ref pack, ref body) => self.pack(ir, pack, body),
            Plan::Kernel(ref kernel, ref rest) => self.register_tile(ir, kernel, rest),
            Plan::Offer(ref offer) => self.offer(ir, offer),
        }
    }

    fn domain(&self, plan: &Plan) -> Vec<Conjunction> {
        plan.statements().into_iter().flat_map(|it| self.statements[it].disjuncts.clone()).collect()
    }

    /// The points that satisfy the context and some more inequalities.
    fn narrowed<'i>(&'i self, more: impl IntoIterator<Item = &'i Linear>) -> Conjunction {
        polyhedron(self.space.vars(), more.into_iter().chain(&self.context))
    }

    /// For each disjunct that has points in the current tiles, its projection on the variables in scope
    /// and on `next`, less what is known.
    fn shadows(&self, disjuncts: &[Conjunction], next: Option<usize>) -> Attempt<Vec<Vec<Linear>>> {
        let keeps = |var: usize| self.values.0.contains_key(&var) || next == Some(var);
        let mut shadows = Vec::new();
        for disjunct in disjuncts {
            let here = [inequalities(disjunct), self.tiling.clone()].concat();
            if !self.narrowed(&here).is_empty(self.budget)? {
                let shadow = project(&polyhedron(self.space.vars(), &here), keeps, self.budget)?;
                shadows.push(gist(self.space.vars(), shadow, &self.context, self.budget)?);
            }
        }
        Ok(shadows)
    }

    fn guarded(&self, ir: &mut Ir, conditions: &[Linear], body: Body) -> Attempt {
        let condition = self.values.satisfy(ir, conditions)?;
        when(ir, condition, |ir| body(ir, &self.clone().knowing(conditions)))
    }

    /// Those of `candidates` that hold throughout `shadow`.
    fn implied(&self, shadow: &[Linear], candidates: &[Linear]) -> Attempt<Vec<Linear>> {
        let points = self.narrowed(shadow);
        let mut implied = Vec::new();
        for candidate in candidates {
            if points.implies(candidate, self.budget)? {
                implied.push(candidate.clone());
            }
        }
        Ok(implied)
    }

    /// Drops each shadow that lies within another. Returns the inequalities that hold in all.
    fn simple_hull(&self, shadows: &mut Vec<Vec<Linear>>) -> Attempt<Vec<Linear>> {
        for index in (0..shadows.len()).rev() {
            let inner = shadows.remove(index);
            let mut is_covered = false;
            for outer in shadows.iter() {
                is_covered |= self.implied(&inner, outer)?.len() == outer.len();
            }
            if !is_covered {
                shadows.insert(index, inner);
            }
        }
        shadows.iter().try_fold(distinct(shadows.concat()), |hull, it| self.implied(it, &hull))
    }

    /// A loop over the values that `var` has in any of the disjuncts.
    fn scan(
        &self,
        ir: &mut Ir,
        var: usize,
        disjuncts: &[Conjunction],
        build: BuildLoop,
        body: Body,
    ) -> Attempt {
        let mut shadows = self.shadows(disjuncts, Some(var))?;
        if shadows.is_empty() {
            return Ok(());
        }
        let hull = self.simple_hull(&mut shadows)?;
        let (own, outer): (Vec<_>, Vec<_>) = hull.into_iter().partition(|it| it.has(var));
        let clamp = self.clamp.filter(|clamp| clamp.var == var);
        let is_fixed = matches!(&own[..], [a, b] if *a == -b && a.coefficient(var).is_unit());
        self.guarded(ir, &outer, &|ir, scope| {
            let mut starts = Values::new();
            let mut ends = Values::new();
            for shadow in &shadows {
                // The inequalities that all share are part of each one's bounds, so they hold in the loop.
                let [start, end] =
                    scope.values.range(ir, &distinct([&shadow[..], &own].concat()), var)?;
                starts.push(start);
                ends.push(end);
            }
            let mut range = [min(ir, starts), max(ir, ends)];
            if let Some(Clamp { start, end, .. }) = clamp {
                range = [
                    max(ir, start.into_iter().chain(range[0])),
                    min(ir, end.into_iter().chain(range[1])),
                ];
            }
            let range = range.map(|it| it.expect("there is a shadow"));
            let iteration = |ir: &mut Ir, iv: Value| body(ir, &scope.with(var, iv).knowing(&own));
            let runs_once = is_fixed && shadows.len() == 1 && clamp.is_none();
            if runs_once { iteration(ir, range[0]) } else { build(ir, range, &iteration) }
        })
    }
}

fn distinct(exprs: Vec<Linear>) -> Vec<Linear> {
    IndexSet::<Linear>::from_iter(exprs).into_iter().collect()
}
