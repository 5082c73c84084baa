//! Comparing conjunctions, and dropping the constraints that are not needed.

use crate::solve::Simplex;
use crate::system::System;
use crate::{Budget, Conjunction, Linear, Result};

impl Conjunction {
    /// The same points, with the equalities that the inequalities imply and without the inequalities
    /// that the others imply, as far as rational reasoning shows; or `None` if it shows no points.
    pub fn remove_redundant(self, budget: &Budget) -> Result<Option<Conjunction>> {
        let Some(mut simple) = self.simplify(budget)? else { return Ok(None) };
        let width = simple.width();
        let Some(mut simplex) = Simplex::new(&simple.full_system(), width, budget)? else {
            return Ok(None);
        };
        let stated = simple.equalities().len();
        for (quantity, row) in (width..).zip(&simple.system.inequalities) {
            if simplex.is_tight(quantity, budget)? {
                simple.system.equalities.push(row.clone());
            }
        }
        if simple.equalities().len() > stated {
            let Some(flatter) = simple.simplify(budget)? else { return Ok(None) };
            simple = flatter;
        }
        let has_points = simple.drop_implied(budget)?;
        simple.drop_unused();
        Ok(has_points.then_some(simple))
    }

    /// A conjunction with as few of these constraints as will give the same points within `context`.
    pub fn gist(&self, context: &Conjunction, budget: &Budget) -> Result<Conjunction> {
        let Some(mut gist) = self.clone().simplify(budget)? else {
            return Ok(Conjunction::empty(self.vars));
        };
        let given = gist.adopt(context);
        let mut undecided = std::mem::take(&mut gist.system);
        let holds_anyway = |row: &Linear, kept: &Conjunction, undecided: &System| {
            let mut rest = kept.clone();
            rest.system.append(given.clone());
            rest.system.append(undecided.clone());
            rest.implies(row, budget)
        };
        while let Some(row) = undecided.inequalities.pop() {
            if !holds_anyway(&row, &gist, &undecided)? {
                gist.system.inequalities.insert(0, row);
            }
        }
        while let Some(row) = undecided.equalities.pop() {
            if !holds_anyway(&row, &gist, &undecided)? || !holds_anyway(&-&row, &gist, &undecided)?
            {
                gist.system.equalities.insert(0, row);
            }
        }
        gist.drop_unused();
        Ok(gist)
    }

    /// False if there are no rational points.
    pub(crate) fn drop_implied(&mut self, budget: &Budget) -> Result<bool> {
        let width = self.width();
        let Some(mut simplex) = Simplex::new(&self.full_system(), width, budget)? else {
            return Ok(false);
        };
        for index in (0..self.inequalities().len()).rev() {
            if simplex.lift_if_implied(width + index, budget)? {
                self.system.inequalities.remove(index);
            }
        }
        Ok(true)
    }

    /// Disjoint parts, none empty, that make up the points outside all of `others`. Those have no
    /// hidden variables.
    pub(crate) fn outside(
        &self,
        others: &[Conjunction],
        budget: &Budget,
    ) -> Result<Vec<Conjunction>> {
        let mut parts = if self.is_empty(budget)? { Vec::new() } else { vec![self.clone()] };
        for other in others {
            for part in std::mem::take(&mut parts) {
                if part.intersection(other).is_empty(budget)? {
                    parts.push(part);
                    continue;
                }
                let mut inside = part;
                for inequality in inside.adopt(other).half_spaces() {
                    if !inside.implies(&inequality, budget)? {
                        let mut outside = inside.clone();
                        outside.add_inequality(inequality.negate());
                        parts.extend(outside.simplify(budget)?);
                        inside.add_inequality(inequality);
                    }
                }
            }
        }
        Ok(parts)
    }

    /// One conjunction with just the points of both, if their own constraints are enough to make it.
    /// Neither has hidden variables.
    pub(crate) fn merge(
        &self,
        other: &Conjunction,
        budget: &Budget,
    ) -> Result<Option<Conjunction>> {
        let mut hull = Conjunction::universe(self.vars);
        let constraints = [self, other].map(|side| hull.adopt(side));
        let sides = constraints.map(|system| Conjunction { system, ..hull.clone() });
        for (side, opposite) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            let mut is_around = true;
            for inequality in side.system.half_spaces() {
                if opposite.implies(&inequality, budget)? {
                    hull.add_inequality(inequality)
                } else {
                    is_around = false
                }
            }
            if is_around {
                return side.clone().simplify(budget);
            }
        }
        let is_exact = hull.outside(&sides, budget)?.is_empty();
        if is_exact { hull.remove_redundant(budget) } else { Ok(None) }
    }
}
