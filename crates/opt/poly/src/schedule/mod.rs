//! Decides the new loops.
//!
//! Each statement gets a hyperplane for each loop around it: a linear expression of its induction
//! variables. Their values are its schedule dimensions, which the new loops scan. Statements are
//! distributed into strongly connected components, some of which are fused again. Each cluster then
//! gets hyperplanes from `pluto`, and an order and tiles for its loops from `nest`.

mod cost;
mod dependences;
mod kernel;
mod nest;
mod plan;
mod pluto;
mod product;
mod recurrence;
mod tile_fusion;

use std::ops::Range;

use xopt_ir::prelude::*;
use xopt_loops::{Attempt, require};
use xopt_presburger::{Budget, Linear};

use crate::model::{Dependence, Model, Slack};
use crate::statement::{Access, Statement, Stride};
use crate::target::TargetMachine;
use dependences::Group;
use plan::MAX_DIMS;
pub(crate) use plan::{Kernel, Loop, LoopOver, Offer, Pack, Plan, Remarks, Space, Tile};
use pluto::Skewing;

/// The most statements that are fused for locality.
const MAX_FUSED: usize = 4;
/// A smaller nest within a serial loop would spend its gain on waking threads, and on moving its data between their caches.
const MIN_POINTS_PER_FORK: usize = 1 << 19;

pub(crate) struct Schedule {
    pub(crate) plan: Plan,
    /// In terms of their schedule dimensions.
    pub(crate) statements: Vec<Statement>,
    pub(crate) remarks: Remarks,
}

pub(crate) fn schedule(
    ir: &Ir,
    model: &Model,
    target: &TargetMachine,
    budget: &Budget,
) -> Attempt<Schedule> {
    let strict = schedule_within(ir, model, model.dependences.clone(), target, budget)?;
    let needed =
        Vec::from_iter(model.dependences.iter().filter(|it| it.slack != Slack::Commutes).cloned());
    if needed.len() == model.dependences.len() {
        return Ok(strict);
    }
    let serial = TargetMachine { is_parallel: false, ..*target };
    let Ok(mut loose) = schedule_within(ir, model, needed, &serial, &Budget::new(budget.left()))
    else {
        return Ok(strict);
    };
    let is_new = |(loc, _): &&(Loc, String)| strict.remarks.iter().all(|it| it.0 != *loc);
    let Some(&(loc, _)) = loose.remarks.iter().find(is_new) else { return Ok(strict) };
    loose.remarks.insert((loc, "with its updates reordered, as they are to one sum".into()));
    Ok(loose)
}

fn schedule_within(
    ir: &Ir,
    model: &Model,
    dependences: Vec<Dependence>,
    target: &TargetMachine,
    budget: &Budget,
) -> Attempt<Schedule> {
    let mut scheduler = Scheduler {
        ir,
        model,
        target,
        budget,
        space: Space { params: model.params.len() },
        hyperplanes: vec![Vec::new(); model.statements.len()],
        scheduled: model.statements.clone(),
        remarks: Remarks::new(),
    };
    let plan = scheduler.plan_group(&Group {
        statements: Vec::from_iter(0..model.statements.len()),
        unsatisfied: dependences,
        may_parallelize: target.is_parallel,
    })?;
    Ok(Schedule { plan, statements: scheduler.scheduled, remarks: scheduler.remarks })
}

struct Scheduler<'a> {
    ir: &'a Ir,
    model: &'a Model,
    target: &'a TargetMachine,
    budget: &'a Budget,
    space: Space,
    /// Those of each statement so far.
    hyperplanes: Vec<Vec<Linear>>,
    /// Each statement in terms of its schedule dimensions, once it has them all.
    scheduled: Vec<Statement>,
    remarks: Remarks,
}

impl Scheduler<'_> {
    /// Plans statements that share their outer loops.
    fn plan_group(&mut self, group: &Group) -> Attempt<Plan> {
        let mut clusters: Vec<Vec<usize>> = Vec::new();
        for Group { statements, .. } in group.components() {
            match clusters.last_mut() {
                Some(last) if self.gains_by_fusing(group, last, &statements)? => {
                    last.extend(statements)
                }
                _ => clusters.push(statements),
            }
        }
        let mut rest = &clusters[..];
        let mut plans = Vec::new();
        while let Some(cluster) = rest.first() {
            let lone = Vec::from_iter(rest.iter().take_while(|it| it.len() == 1).map(|it| it[0]));
            let (plan, taken) = match self.plan_tile_fusion(group, &lone)? {
                Some(fused) => fused,
                None => (self.plan_cluster(group.subset(cluster))?, 1),
            };
            plans.push(plan);
            rest = &rest[taken..];
        }
        Ok(Plan::Sequence(plans))
    }

    fn plan_cluster(&mut self, mut cluster: Group) -> Attempt<Plan> {
        let first = self.dims(&cluster);
        if self.add_all_hyperplanes(&cluster)? {
            self.apply_hyperplanes(&cluster)?;
            let dims = first..self.dims(&cluster);
            let points = |it: usize| {
                dims.clone().fold(1, |all: usize, dim| all.saturating_mul(self.trip_count(it, dim)))
            };
            cluster.may_parallelize &= first == 0
                || cluster.statements.iter().any(|&it| points(it) >= MIN_POINTS_PER_FORK);
            return self.offer_nest(&cluster, dims);
        }
        // They are distributed further in, which is easiest if only the outermost loop is shared.
        self.truncate(&cluster, first);
        let has_band = first < MAX_DIMS && self.add_band(&cluster, Skewing::Forbidden)? > 0;
        require!(has_band, "no order of its loops was found");
        // A parallel loop with unit strides is better left for the inside.
        let is_strided = |statement: usize| {
            let Some(var) = self.hyperplanes[statement][first].last_var() else { return true };
            let accesses = &self.model.statements[statement].accesses;
            accesses.iter().any(|it| it.stride(self.ir, var) == Stride::Other)
        };
        if self.dims(&cluster) > first + 1
            && !self.deepest(&cluster).into_iter().any(is_strided)
            && self.is_parallel(&cluster, first)?
        {
            cluster.statements.iter().for_each(|&it| _ = self.hyperplanes[it].remove(first));
        }
        self.share_loop(&cluster, first)
    }

    /// Plans a nest. If that is one statement with a sum, the planner of dense nests gets the first try at it.
    fn offer_nest(&mut self, group: &Group, dims: Range<usize>) -> Attempt<Plan> {
        let statement = self.scheduled[group.statements[0]].clone();
        let own = self.space.var(dims.start)..self.space.var(dims.end);
        let is_plain = |expr: &Linear| expr.last_var().filter(|&var| *expr == Linear::var(var));
        let vars =
            statement.ivs.iter().filter(|it| it.1.has_any(own.clone())).map(|it| is_plain(&it.1));
        let is_summed = |&var: &usize| statement.stores().any(|it| !it.has(var));
        let vars = vars.collect::<Option<Vec<usize>>>().unwrap_or_default();
        if group.statements.len() > 1
            || statement.disjuncts.len() > 1
            || !vars.iter().any(is_summed)
        {
            return self.plan_nest(group, dims);
        }
        let earlier = std::mem::take(&mut self.remarks);
        let otherwise = self.plan_nest(group, dims)?;
        Ok(Plan::Offer(Box::new(Offer {
            statement,
            vars,
            target: TargetMachine { is_parallel: group.may_parallelize, ..*self.target },
            loc: self.loc(group),
            otherwise,
            remarks: std::mem::replace(&mut self.remarks, earlier),
        })))
    }

    /// Keeps statements together in the loop over one dimension, and plans the inside afresh.
    fn share_loop(&mut self, cluster: &Group, dim: usize) -> Attempt<Plan> {
        self.truncate(cluster, dim + 1);
        let is_deep = self.missing_dims(&cluster.statements) > 0;
        let is_parallel = cluster.may_parallelize && is_deep && self.is_parallel(cluster, dim)?;
        if is_parallel {
            self.remark(cluster, "its outer loop runs in parallel");
        }
        let shared = Loop { over: LoopOver::Points(dim), is_parallel };
        Ok(self.plan_group(&self.inside(cluster, shared)?)?.inside(&[shared]))
    }

    /// Two nests are fused if the second streams through an array that the first has written, and
    /// they have a common innermost loop that is as good as their own.
    fn gains_by_fusing(
        &mut self,
        group: &Group,
        earlier: &[usize],
        later: &[usize],
    ) -> Attempt<bool> {
        let both = [earlier, later].concat();
        let first = self.dims(group);
        let depth = self.missing_dims(later);
        let rank = |it: &Access| it.subscripts.iter().filter(|expr| !expr.is_constant()).count();
        let streamed = |&statement: &usize| {
            self.model.statements[statement].accesses.iter().filter(|it| rank(it) >= first + depth)
        };
        let is_streamed_later =
            |buffer| later.iter().flat_map(streamed).any(|it| it.buffer == buffer);
        let shares =
            earlier.iter().flat_map(streamed).any(|it| it.is_write && is_streamed_later(it.buffer));
        let are_alike = || both.iter().all(|&it| self.missing_dims(&[it]) == depth);
        if !shares || depth < 2 || both.len() > MAX_FUSED || !are_alike() {
            return Ok(false);
        }
        let both = group.subset(&both);
        let mut gains = self.add_band(&both, Skewing::Forbidden)? == depth
            && self.missing_dims(&both.statements) == 0
            && self.apply_hyperplanes(&both).is_ok();
        if gains {
            let innermost = self.best_innermost(&both, first..first + depth)?;
            gains = innermost.is_some_and(|dim| self.strided_accesses(&both, dim) == 0);
        }
        self.truncate(&both, first);
        Ok(gains)
    }

    /// That of the innermost loop of a group.
    fn loc(&self, group: &Group) -> Loc {
        let deepest = self.deepest(group).pop().map(|it| &self.model.statements[it]);
        let body = deepest.and_then(|it| self.ir.value_block(it.ivs.last()?.0));
        body.map_or(Loc::UNKNOWN, |body| self.ir.loc(self.ir.block_owner(body)))
    }

    fn remark(&mut self, group: &Group, text: impl Into<String>) {
        self.remarks.insert((self.loc(group), text.into()));
    }
}
