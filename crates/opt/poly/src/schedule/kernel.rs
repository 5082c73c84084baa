//! Which micro-kernels are legal.

use xopt_loops::Attempt;
use xopt_presburger::{Conjunction, Linear};

use super::dependences::all;
use super::nest::Vectors;
use super::plan::TileLevel;
use super::{Group, Kernel, LoopOver, Plan, Scheduler, Tile};
use crate::model::Dependence;
use crate::polyhedra::{inequalities, polyhedron, project};

/// The most ops in a statement that is unrolled, and the most copies of a kernel.
const MAX_UNROLLED_OPS: usize = 96;
const MAX_DISJUNCTS: usize = 4;

impl Scheduler<'_> {
    /// The statements for a kernel. It runs one at a time, so they must not share points.
    pub(super) fn kernel_statements(&self, group: &Group) -> Attempt<Option<Vec<usize>>> {
        let deepest = self.deepest(group);
        let disjuncts =
            Vec::from_iter(deepest.iter().flat_map(|&it| &self.scheduled[it].disjuncts));
        let size =
            |it: usize| self.scheduled[it].ops.iter().flat_map(|&op| self.ir.walk(op)).count();
        let mut suits = disjuncts.len() <= MAX_DISJUNCTS
            && deepest.iter().all(|&it| size(it) <= MAX_UNROLLED_OPS);
        for (index, disjunct) in disjuncts.iter().enumerate() {
            for other in &disjuncts[..index] {
                suits = suits && disjunct.intersection(other).is_empty(self.budget)?;
            }
        }
        Ok(suits.then_some(deepest))
    }

    /// `None` unless a kernel is legal. Otherwise, the points that it must stay clear of.
    pub(super) fn obstacles(
        &self,
        group: &Group,
        kernel: &Kernel,
    ) -> Attempt<Option<Vec<Conjunction>>> {
        let order = kernel.order();
        let vars = || order.iter().map(|&dim| self.space.var(dim));
        // Only the first inner loop can be cut to where the tile is full.
        let is_plain = |inequality: Linear| {
            let deeper = vars().take(kernel.inner.len()).skip(1).find(|&var| inequality.has(var));
            let is_alone = vars().filter(|&var| inequality.has(var)).count() == 1;
            deeper.is_none_or(|var| inequality.coefficient(var).is_unit() && is_alone)
        };
        let disjuncts = kernel.statements.iter().flat_map(|&it| &self.scheduled[it].disjuncts);
        let cut = kernel.inner.iter().take(1).chain(&order[kernel.inner.len()..]);
        if let Some(rest) = self.unsatisfied_inside(group, &kernel.outer)?
            && disjuncts.flat_map(inequalities).all(is_plain)
            && all(cut, |&dim| self.is_forward(&rest, dim))?
            && let Some(lanes) = self.unsatisfied_inside(&rest, &order[..order.len() - 1])?
        {
            let between_lanes = lanes.unsatisfied.iter().filter(|it| {
                kernel.vectorized.is_some()
                    && it.source == it.sink
                    && kernel.statements.contains(&it.source)
            });
            return between_lanes.map(|dependence| self.flat_end(dependence)).collect();
        }
        Ok(None)
    }

    /// The sources or the sinks of a dependence, if they lie in one hyperplane of their statement.
    fn flat_end(&self, dependence: &Dependence) -> Attempt<Option<Conjunction>> {
        let params = self.space.params;
        let depth = self.model.statements[dependence.source].ivs.len();
        let (mut values, _) = self.inverse(dependence.source)?;
        values.extend_from_within(params..);
        for ivs in [params..params + depth, params + depth..params + 2 * depth] {
            let keeps =
                |var: usize| var < params && self.model.is_checked(var) || ivs.contains(&var);
            let end = project(&dependence.pairs, keeps, self.budget)?;
            let end = Vec::from_iter(end.iter().map(|it| it.compose(&values)));
            if end.iter().any(|it| it.has_any(params..self.space.vars()) && end.contains(&-it)) {
                return Ok(Some(polyhedron(self.space.vars(), &end)));
            }
        }
        Ok(None)
    }

    /// Plans a kernel with no cache tiles around it.
    pub(super) fn plan_register_tiles(&mut self, group: &Group, kernel: Kernel) -> Attempt<Plan> {
        let outer = kernel.outer.iter().copied().map(LoopOver::Points);
        let nest = outer.chain(kernel.tiles().map(LoopOver::Tiles));
        let (loops, group) = self.enter(group, nest, kernel.outer.len() + kernel.order().len())?;
        Ok(self.plan_kernel(group, kernel)?.inside(&loops))
    }

    /// Adds to a kernel the plain loops for what it leaves of its tile.
    pub(super) fn plan_kernel(&mut self, mut group: Group, kernel: Kernel) -> Attempt<Plan> {
        group.may_parallelize = false;
        // Part of a tile that is several vectors wide may still fill some.
        let wide = kernel.vectorized.filter(|tile| tile.size > kernel.lanes);
        if let Some(tile) = wide
            && kernel.order() == [tile.dim]
        {
            // Its loop is not parallel, so each vector must be clear of the obstacles by itself.
            let vector = Tile { size: kernel.lanes, level: TileLevel::Vector, ..tile };
            let (loops, group) = self.enter(&group, [LoopOver::Tiles(vector)], 1)?;
            let narrow = Kernel { vectorized: Some(vector), ..kernel.clone() };
            let rest = self.plan_kernel(group, narrow)?.inside(&loops);
            return Ok(Plan::Kernel(kernel, Box::new(rest)));
        }
        let vectors = if wide.is_some() { Vectors::Allowed } else { Vectors::Forbidden };
        let remarked = self.remarks.len();
        let rest = self.plan_points(&group, &kernel.order(), vectors)?;
        self.remarks.truncate(remarked);
        Ok(Plan::Kernel(kernel, Box::new(rest)))
    }
}
