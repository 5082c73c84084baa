//! Questions about the points of a conjunction.

use crate::solve::{Simplex, sample};
use crate::system::System;
use crate::{Budget, Conjunction, Fraction, Integer, Linear, Result, Unknown};

/// The least and the greatest value of something. `None` is for no bound.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The least.
    pub min: Option<Integer>,
    /// The greatest.
    pub max: Option<Integer>,
}

impl Interval {
    /// The interval of one value.
    pub fn constant(value: impl Into<Integer>) -> Interval {
        let value = Some(value.into());
        Interval { min: value.clone(), max: value }
    }

    /// The value, if there is only one.
    pub fn as_constant(&self) -> Option<&Integer> {
        if self.min == self.max { self.min.as_ref() } else { None }
    }

    /// The smallest interval around both.
    pub fn union(self, other: Interval) -> Interval {
        Interval {
            min: self.min.zip(other.min).map(|(a, b)| a.min(b)),
            max: self.max.zip(other.max).map(|(a, b)| a.max(b)),
        }
    }
}

impl Conjunction {
    /// Whether there is no point.
    pub fn is_empty(&self, budget: &Budget) -> Result<bool> {
        Ok(self.witness(None, budget)?.is_none())
    }

    /// Some point, if there is one.
    pub fn sample(&self, budget: &Budget) -> Result<Option<Vec<Integer>>> {
        Ok(self.witness(None, budget)?.map(|point| point[..self.vars].to_vec()))
    }

    /// Whether `point` is one of the points.
    #[track_caller]
    pub fn contains(&self, point: &[Integer], budget: &Budget) -> Result<bool> {
        assert_eq!(point.len(), self.vars, "a point must have a value for each coordinate");
        let mut point = point.to_vec();
        self.extend_point(&mut point);
        let fixed = point.into_iter().map(Linear::from);
        let values: Vec<Linear> = fixed.chain((0..self.hidden).map(Linear::var)).collect();
        let mut system = self.system.clone();
        system.rows_mut().for_each(|row| *row = row.compose(&values));
        Ok(sample(system, self.hidden, budget)?.is_some())
    }

    /// Whether `expr >= 0` at every point.
    pub fn implies(&self, expr: &Linear, budget: &Budget) -> Result<bool> {
        let is_stated = |row: &Linear| row.is_parallel_to(expr) && row.constant <= expr.constant;
        Ok(self.system.rows().any(is_stated)
            || self.witness(Some(expr.negate()), budget)?.is_none())
    }

    /// The extremes of `expr` over the points, or `None` if there are no points.
    pub fn range(&self, expr: &Linear, budget: &Budget) -> Result<Option<Interval>> {
        // With all else hidden, simplifying usually leaves just the two bounds.
        let mut image = self.all_hidden(1);
        image.add_equality(expr.rename(|var| var + 1) - Linear::var(0));
        let Some(image) = image.simplify(budget)? else { return Ok(None) };
        let system = image.full_system();
        let Some(point) = sample(system.clone(), image.width(), budget)? else { return Ok(None) };
        let min = minimum(&system, &Linear::var(0), &point, budget)?;
        let max = minimum(&system, &-Linear::var(0), &point, budget)?.map(|it| -it);
        Ok(Some(Interval { min, max }))
    }

    /// The lexicographically least point, if there are any.
    pub fn lexmin(&self, budget: &Budget) -> Result<Option<Vec<Integer>>> {
        // Cuts are quickest, but may go on for ever if the set is empty and unbounded.
        let allowed = budget.left() / 2;
        let share = Budget::new(allowed);
        let leaves = self.all_hidden(0).lexmin_hidden(&share);
        budget.spend((allowed - share.left()) as usize)?;
        let Ok(leaves) = leaves else { return self.lexmin_by_coordinate(budget) };
        let Some(leaf) = leaves.first() else { return Ok(None) };
        let number = |it: &Fraction| it.numerator.constant.div_floor(&it.denominator);
        let values = leaf.values[..self.vars].iter().map(|value| value.as_ref().map(number));
        values.collect::<Option<_>>().ok_or(Unknown::Unbounded).map(Some)
    }

    fn lexmin_by_coordinate(&self, budget: &Budget) -> Result<Option<Vec<Integer>>> {
        let mut system = self.full_system();
        let mut prefix = Vec::new();
        while let Some(point) = sample(system.clone(), self.width(), budget)? {
            if prefix.len() == self.vars {
                return Ok(Some(prefix));
            }
            let next = Linear::var(prefix.len());
            let value = minimum(&system, &next, &point, budget)?.ok_or(Unknown::Unbounded)?;
            system.equalities.push(next - &value);
            prefix.push(value);
        }
        Ok(None)
    }

    /// Values for all variables, of every kind, at which also `extra >= 0`.
    pub(crate) fn witness(
        &self,
        extra: Option<Linear>,
        budget: &Budget,
    ) -> Result<Option<Vec<Integer>>> {
        let mut system = self.full_system();
        system.inequalities.extend(extra);
        sample(system, self.width(), budget)
    }
}

/// The least value of `expr` in `system`, of which `point` is a solution.
fn minimum(
    system: &System,
    expr: &Linear,
    point: &[Integer],
    budget: &Budget,
) -> Result<Option<Integer>> {
    let mut simplex = Simplex::new(system, point.len(), budget)?.expect("there is a solution");
    let Some(mut low) = simplex.minimum(expr, budget)? else { return Ok(None) };
    // The rational minimum is tried first, since it is usually the answer.
    let mut high = expr.evaluate(point);
    let mut guess = low.clone();
    while low < high {
        match sample(system.with(-expr + &guess), point.len(), budget)? {
            Some(lower) => high = expr.evaluate(&lower),
            None => low = guess + 1,
        }
        guess = (&low + &high).div_floor(&2.into());
    }
    Ok(Some(high))
}
