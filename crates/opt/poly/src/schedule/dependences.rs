//! Dependences as the schedule sees them.
//!
//! A loop satisfies the pairs of instances whose distance along it is positive. Those at distance zero
//! are left for the loops inside it, and a negative distance makes it illegal.

use xopt_loops::{Attempt, require};
use xopt_pass::strongly_connected_components;
use xopt_presburger::Linear;

use super::{Loop, LoopOver, Scheduler, Tile};
use crate::model::{Dependence, Slack};

/// Statements that share the loops around them.
#[derive(Clone)]
pub(super) struct Group {
    pub(super) statements: Vec<usize>,
    /// The dependences among them that those loops leave unordered.
    pub(super) unsatisfied: Vec<Dependence>,
    /// Whether threads are wanted, and none of those loops has them.
    pub(super) may_parallelize: bool,
}

impl Group {
    pub(super) fn subset(&self, statements: &[usize]) -> Group {
        let is_within =
            |it: &&Dependence| statements.contains(&it.source) && statements.contains(&it.sink);
        let unsatisfied = self.unsatisfied.iter().filter(is_within).cloned().collect();
        Group { statements: statements.into(), unsatisfied, ..*self }
    }

    /// Whether it is one statement, whose instances may share a vector since each loads before any stores.
    pub(super) fn loads_first(&self) -> bool {
        self.statements.len() == 1
            && self.unsatisfied.iter().all(|it| it.slack == Slack::LoadsFirst)
    }

    /// The strongly connected components. Of those that may come next, the first in the text does.
    pub(super) fn components(&self) -> Vec<Group> {
        let count = self.statements.iter().max().map_or(0, |last| last + 1);
        let sources =
            |sink| self.unsatisfied.iter().filter(move |it| it.sink == sink).map(|it| it.source);
        let mut rest = strongly_connected_components(count, sources);
        rest.retain(|part| self.statements.contains(&part[0]));
        rest.sort();
        let mut done = Vec::new();
        let mut ordered = Vec::new();
        while let Some(ready) = rest.iter().position(|part| {
            part.iter()
                .flat_map(|&it| sources(it))
                .all(|it| part.contains(&it) || done.contains(&it))
        }) {
            ordered.push(self.subset(&rest[ready]));
            done.extend(rest.remove(ready));
        }
        ordered
    }
}

impl Scheduler<'_> {
    /// The sink's schedule dimension less the source's, as an expression over the pairs.
    fn distance(&self, dependence: &Dependence, dim: usize) -> Linear {
        let shift = self.model.statements[dependence.source].ivs.len();
        let of_sink = |var| if var < self.space.params { var } else { var + shift };
        self.hyperplanes[dependence.sink][dim].rename(of_sink)
            - &self.hyperplanes[dependence.source][dim]
    }

    /// Whether no dependence runs backward along a dimension.
    pub(super) fn is_forward(&self, group: &Group, dim: usize) -> Attempt<bool> {
        all(&group.unsatisfied, |it| Ok(it.pairs.implies(&self.distance(it, dim), self.budget)?))
    }

    /// Whether no dependence moves along a dimension at all.
    pub(super) fn is_parallel(&self, group: &Group, dim: usize) -> Attempt<bool> {
        let is_not_forward =
            |it: &Dependence| Ok(it.pairs.implies(&-self.distance(it, dim), self.budget)?);
        Ok(self.is_forward(group, dim)? && all(&group.unsatisfied, is_not_forward)?)
    }

    /// Gives each statement another hyperplane for a dimension, made from those that it has.
    pub(super) fn change_hyperplane(
        &mut self,
        group: &Group,
        dim: usize,
        new: impl Fn(&[Linear]) -> Linear,
    ) -> Attempt {
        for &statement in &group.statements {
            self.hyperplanes[statement][dim] = new(&self.hyperplanes[statement]);
        }
        self.apply_hyperplanes(group)
    }

    /// The group, with just the pairs that have the same value of a dimension.
    pub(super) fn at_distance_zero(&self, group: &Group, dim: usize) -> Attempt<Group> {
        let mut unsatisfied = Vec::new();
        for dependence in &group.unsatisfied {
            let mut pairs = dependence.pairs.clone();
            pairs.add_equality(self.distance(dependence, dim));
            let Some(pairs) = pairs.simplify(self.budget)? else { continue };
            let narrowed = Dependence { pairs, ..*dependence };
            if !unsatisfied.contains(&narrowed) && !narrowed.pairs.is_empty(self.budget)? {
                unsatisfied.push(narrowed);
            }
        }
        Ok(Group { statements: group.statements.clone(), unsatisfied, ..*group })
    }

    /// What is left to order inside loops over some dimensions, or `None` if they cannot be in that order.
    pub(super) fn unsatisfied_inside(
        &self,
        group: &Group,
        dims: &[usize],
    ) -> Attempt<Option<Group>> {
        let mut rest = group.clone();
        for &dim in dims {
            if !self.is_forward(&rest, dim)? {
                return Ok(None);
            }
            rest = self.at_distance_zero(&rest, dim)?;
        }
        Ok(Some(rest))
    }

    /// The group inside one more loop. Every loop of a plan passes through here, so a plan is legal
    /// whatever led to it.
    pub(super) fn inside(&self, group: &Group, outer: Loop) -> Attempt<Group> {
        let dims = match outer.over {
            LoopOver::Points(dim) | LoopOver::Tiles(Tile { dim, .. }) => vec![dim],
            LoopOver::Wavefronts(tiles) => tiles.map(|it| it.dim).into(),
        };
        require!(all(dims, |dim| self.is_forward(group, dim))?, "a dependence would be reversed");
        let rest = match outer.over {
            LoopOver::Points(dim) => self.at_distance_zero(group, dim)?,
            _ => group.clone(),
        };
        Ok(Group { may_parallelize: group.may_parallelize && !outer.is_parallel, ..rest })
    }
}

/// As [`Iterator::all`], for a test that may run out of budget.
pub(super) fn all<T>(
    items: impl IntoIterator<Item = T>,
    test: impl FnMut(T) -> Attempt<bool>,
) -> Attempt<bool> {
    items.into_iter().map(test).find(|answer| *answer != Ok(true)).unwrap_or(Ok(true))
}
