//! What a register tile may hold, and the roles of the coordinates in it.

use xopt_presburger::{Conjunction, Linear};

use super::{Kernel, Level, Plan, Scheduler, Tile, dependences};
use crate::Attempt;
use crate::model::Dependence;
use crate::polyhedra::{from_walls, project, walls};

/// The most ops in a statement that is unrolled.
const MAX_UNROLLED_OPS: usize = 96;

/// Independent chains of arithmetic that keep a core busy.
pub(super) const CHAINS: usize = 8;

/// The most lanes for which rows are transposed in registers.
pub(crate) const MAX_SQUARE: usize = 16;

pub(super) fn register_tile(dim: usize, size: usize) -> Tile {
    Tile { dim, size, level: Level::Register }
}

/// The roles of the coordinates in a kernel.
#[derive(Clone)]
pub(super) struct Roles {
    pub(super) outer: Vec<usize>,
    pub(super) inner: Vec<usize>,
    pub(super) unrolled: Option<Tile>,
    pub(super) vectorized: Option<(Tile, usize)>,
}

impl Roles {
    pub(super) fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.unrolled.into_iter().chain(self.vectorized.map(|it| it.0))
    }

    pub(super) fn order(&self) -> Vec<usize> {
        self.inner.iter().copied().chain(self.tiles().map(|tile| tile.dim)).collect()
    }
}

impl Scheduler<'_> {
    /// A kernel holds one statement, so those with the most loops must not share points.
    pub(super) fn kernel_statements(&self, group: &[usize]) -> Attempt<Option<Vec<usize>>> {
        let main = self.deepest(group);
        let pieces = Vec::from_iter(main.iter().flat_map(|&it| &self.placed[it].pieces));
        let is_small = |&it: &usize| {
            self.placed[it].ops.iter().flat_map(|&op| self.ir.walk(op)).count() <= MAX_UNROLLED_OPS
        };
        let mut suits = pieces.len() <= 4 && main.iter().all(is_small);
        for (index, piece) in pieces.iter().enumerate() {
            for other in &pieces[..index] {
                suits = suits && piece.intersection(other).is_empty(self.budget)?;
            }
        }
        Ok(suits.then_some(main))
    }

    /// `None` unless a kernel may have these roles. Otherwise, the points that it must stay clear of.
    pub(super) fn obstacles(
        &self,
        main: &[usize],
        active: &[Dependence],
        roles: &Roles,
    ) -> Attempt<Option<Vec<Conjunction>>> {
        // Only the first inner loop can be cut to where the tile is full.
        let coordinates =
            Vec::from_iter(roles.order().into_iter().map(|dim| self.space.coordinate(dim)));
        let is_plain = |wall: &Linear| {
            let deeper =
                coordinates[..roles.inner.len()].iter().skip(1).find(|&&var| wall.has(var));
            deeper.is_none_or(|&var| {
                wall.coefficient(var).is_unit()
                    && coordinates.iter().filter(|&&it| wall.has(it)).count() == 1
            })
        };
        let pieces = main.iter().flat_map(|&it| &self.placed[it].pieces);
        let Some(rest) = self
            .inside_all(active, &roles.outer)?
            .filter(|_| pieces.flat_map(walls).all(|it| is_plain(&it)))
        else {
            return Ok(None);
        };
        for dim in
            roles.inner.first().copied().into_iter().chain(roles.tiles().map(|tile| tile.dim))
        {
            if !self.is_forward(&rest, dim)? {
                return Ok(None);
            }
        }
        let order = roles.order();
        let Some(last) = self.inside_all(&rest, &order[..order.len() - 1])? else {
            return Ok(None);
        };
        let own = last.iter().filter(|it| {
            roles.vectorized.is_some() && it.source == it.sink && main.contains(&it.source)
        });
        own.map(|dependence| self.thin_end(dependence)).collect()
    }

    /// The source or the sink of a dependence, if that is a mere slice of its statement.
    fn thin_end(&self, dependence: &Dependence) -> Attempt<Option<Conjunction>> {
        let params = self.space.params;
        let depth = self.model.statements[dependence.source].counters.len();
        let values = self.inverse(dependence.source)?.0;
        for first in [params, params + depth] {
            let keeps = |var: usize| {
                var < params && self.model.is_tested(var) || (first..first + depth).contains(&var)
            };
            let end = project(&dependence.pairs, keeps, self.budget)?;
            let placed = end.iter().map(|wall| {
                wall.rename(|var| if var < params { var } else { var - first + params })
                    .compose(&values)
            });
            let placed = Vec::from_iter(placed);
            if placed.iter().any(|wall| {
                wall.has_any(params..self.space.vars()) && placed.contains(&-wall.clone())
            }) {
                return Ok(Some(from_walls(self.space.vars(), &placed)));
            }
        }
        Ok(None)
    }

    pub(super) fn plan_kernel(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        main: &[usize],
        roles: &Roles,
        obstacles: Vec<Conjunction>,
    ) -> Attempt<Plan> {
        let was_in_parallel = std::mem::replace(&mut self.is_in_parallel, true);
        // Part of a tile that is several vectors wide may still fill some.
        let is_wide = roles.vectorized.is_some_and(|(tile, lanes)| tile.size > 2 * lanes);
        let active = dependences::among(group, active);
        let noted = self.notes.len();
        let rest = self.plan_points(group, &active, &roles.order(), is_wide);
        self.notes.truncate(noted);
        self.is_in_parallel = was_in_parallel;
        let Roles { inner, unrolled, vectorized, .. } = roles.clone();
        Ok(Plan::Kernel(Kernel {
            statements: main.into(),
            inner,
            unrolled,
            vectorized,
            obstacles,
            rest: Box::new(rest?),
        }))
    }
}
