//! Dependences as the rows see them.

use xopt_presburger::Linear;

use super::Scheduler;
use crate::model::Dependence;
use crate::{Attempt, require};

pub(super) fn among(group: &[usize], all: &[Dependence]) -> Vec<Dependence> {
    all.iter()
        .filter(|it| group.contains(&it.source) && group.contains(&it.sink))
        .cloned()
        .collect()
}

/// The strongly connected components, in an order that the dependences allow and the text suggests.
pub(super) fn components(group: &[usize], active: &[Dependence]) -> Vec<Vec<usize>> {
    let mut leads_to = vec![0u64; group.iter().max().map_or(0, |last| last + 1)];
    group.iter().for_each(|&it| leads_to[it] = 1 << it);
    for dependence in
        active.iter().filter(|it| group.contains(&it.source) && group.contains(&it.sink))
    {
        leads_to[dependence.source] |= 1 << dependence.sink;
    }
    for &via in group {
        for &from in group {
            if leads_to[from] >> via & 1 == 1 {
                leads_to[from] |= leads_to[via];
            }
        }
    }
    let leads = |from: usize, to: usize| leads_to[from] >> to & 1 == 1;
    let mut rest = group.to_vec();
    let mut all = Vec::new();
    rest.sort_unstable();
    while let Some(&next) =
        rest.iter().find(|&&it| rest.iter().all(|&other| !leads(other, it) || leads(it, other)))
    {
        all.push(rest.extract_if(.., |&mut it| leads(it, next)).collect());
    }
    all
}

impl Scheduler<'_> {
    /// The sink's coordinate less the source's, as a form over the pairs.
    pub(super) fn distance(&self, dependence: &Dependence, dim: usize) -> Linear {
        let params = self.space.params;
        let shift = self.model.statements[dependence.source].counters.len();
        let sink = self.rows[dependence.sink][dim]
            .rename(|var| if var < params { var } else { var + shift });
        sink - &self.rows[dependence.source][dim]
    }

    /// Whether no dependence runs backwards along a coordinate.
    pub(super) fn is_forward(&self, active: &[Dependence], dim: usize) -> Attempt<bool> {
        self.always(active, |it| self.distance(it, dim))
    }

    /// Whether no dependence moves along a coordinate at all.
    pub(super) fn is_free(&self, active: &[Dependence], dim: usize) -> Attempt<bool> {
        Ok(self.is_forward(active, dim)? && self.always(active, |it| -self.distance(it, dim))?)
    }

    fn always(&self, active: &[Dependence], wall: impl Fn(&Dependence) -> Linear) -> Attempt<bool> {
        for dependence in active {
            if !dependence.pairs.implies(&wall(dependence), self.budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The pairs that have the same value of a coordinate.
    pub(super) fn level_with(&self, active: &[Dependence], dim: usize) -> Attempt<Vec<Dependence>> {
        let mut rest: Vec<Dependence> = Vec::new();
        for dependence in active {
            let mut pairs = dependence.pairs.clone();
            pairs.add_equality(self.distance(dependence, dim));
            let Some(pairs) = pairs.simplify(self.budget)? else { continue };
            let narrowed = Dependence { pairs, ..*dependence };
            if !rest.contains(&narrowed) && !narrowed.pairs.is_empty(self.budget)? {
                rest.push(narrowed);
            }
        }
        Ok(rest)
    }

    /// What is left to order inside a loop over a coordinate. Every loop of a plan passes through
    /// here, so a plan is legal whatever led to it.
    pub(super) fn inside(&self, active: &[Dependence], dim: usize) -> Attempt<Vec<Dependence>> {
        require!(self.is_forward(active, dim)?, "a dependence would be reversed");
        self.level_with(active, dim)
    }

    /// As [`Scheduler::inside`] for several loops, or `None` if they cannot be in that order.
    pub(super) fn inside_all(
        &self,
        active: &[Dependence],
        dims: &[usize],
    ) -> Attempt<Option<Vec<Dependence>>> {
        let mut rest = active.to_vec();
        for &dim in dims {
            if !self.is_forward(&rest, dim)? {
                return Ok(None);
            }
            rest = self.level_with(&rest, dim)?;
        }
        Ok(Some(rest))
    }
}
