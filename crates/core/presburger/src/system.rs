//! Bare lists of constraints on integers, and the elimination steps that all algorithms share.

use std::ops::Range;

use crate::{Budget, Integer, Linear, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct System {
    /// Each is 0.
    pub(crate) equalities: Vec<Linear>,
    /// Each is at least 0.
    pub(crate) inequalities: Vec<Linear>,
}

/// The two projections of Pugh's Omega test.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shadow {
    /// Where a rational number lies between the bounds. It contains the exact projection.
    Real,
    /// Where they are so far apart that an integer surely does. The exact projection contains it.
    Dark,
}

/// How the inequalities bound one variable.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occurrences {
    lower: isize,
    upper: isize,
    has_scaled_lower: bool,
    has_scaled_upper: bool,
}

impl Occurrences {
    /// Whether there is an integer between the bounds wherever there is a real number.
    pub(crate) fn is_exact(self) -> bool {
        !self.has_scaled_lower || !self.has_scaled_upper
    }

    /// How many more inequalities there are once the variable is eliminated.
    pub(crate) fn growth(self) -> isize {
        self.lower * self.upper - self.lower - self.upper
    }
}

/// Divides an equality by its coefficients' common factor. False if it has no solution.
pub(crate) fn reduce_equality(row: &mut Linear) -> bool {
    let common = row.gcd_with(Integer::ZERO);
    if common.is_zero() {
        return row.constant.is_zero();
    }
    if common.is_unit() {
        return true;
    }
    let is_solvable = row.constant.mod_floor(&common).is_zero();
    row.map(|it| it.div_floor(&common));
    is_solvable
}

/// One step of Euclid's algorithm on the variables of `row` from `first` on: a variable, and what to
/// put in its place so that the other coefficients become smaller than its own. The change maps
/// integer points to integer points, both ways.
pub(crate) fn euclid_step(row: &Linear, first: usize) -> Option<(usize, Linear)> {
    let terms = || row.terms().filter(|&(var, _)| var >= first);
    let (var, smallest) = terms().rev().min_by_key(|(_, factor)| factor.abs())?;
    let mut value = Linear::var(var);
    for (other, factor) in terms().filter(|&(other, _)| other != var) {
        value.set(other, -factor.div_floor(smallest));
    }
    Some((var, value))
}

impl System {
    pub(crate) fn contradiction() -> System {
        System { equalities: Vec::new(), inequalities: vec![Linear::from(-1)] }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &Linear> {
        self.equalities.iter().chain(&self.inequalities)
    }

    pub(crate) fn rows_mut(&mut self) -> impl Iterator<Item = &mut Linear> {
        self.equalities.iter_mut().chain(&mut self.inequalities)
    }

    /// The inequalities, and two for each equality.
    pub(crate) fn half_spaces(&self) -> impl Iterator<Item = Linear> {
        self.rows().cloned().chain(self.equalities.iter().map(|row| -row))
    }

    pub(crate) fn cost(&self) -> usize {
        self.rows().fold(1, |sum, row| sum.saturating_add(row.cost()))
    }

    pub(crate) fn append(&mut self, mut other: System) {
        self.equalities.append(&mut other.equalities);
        self.inequalities.append(&mut other.inequalities);
    }

    pub(crate) fn with(&self, inequality: Linear) -> System {
        let mut narrower = self.clone();
        narrower.inequalities.push(inequality);
        narrower
    }

    pub(crate) fn substitute(&mut self, var: usize, value: &Linear) {
        self.rows_mut().for_each(|row| row.substitute(var, value));
    }

    /// Divides out common factors, keeps the tightest of parallel inequalities, and turns opposite
    /// ones that meet into an equality. False if that shows a contradiction.
    pub(crate) fn normalize(&mut self, budget: &Budget) -> Result<bool> {
        budget.spend(self.cost().saturating_add(self.inequalities.len().pow(2) / 16))?;
        if !self.equalities.iter_mut().all(reduce_equality) {
            return Ok(false);
        }
        self.equalities.retain(|row| !row.is_constant());

        let rows = &mut self.inequalities;
        let mut directions: Vec<i64> = Vec::with_capacity(rows.len());
        for index in 0..rows.len() {
            let mut row = std::mem::take(&mut rows[index]);
            let common = row.gcd_with(Integer::ZERO);
            if common.is_zero() {
                if row.constant.signum() < 0 {
                    return Ok(false);
                }
                continue;
            }
            if !common.is_unit() {
                row.map(|it| it.div_floor(&common));
            }
            let direction = row.direction();
            let kept = directions.len();
            let is_twin =
                |&at: &usize| directions[at] == direction && rows[at].is_parallel_to(&row);
            match (0..kept).find(is_twin) {
                Some(at) if row.constant < rows[at].constant => rows[at] = row,
                Some(_) => {}
                None => {
                    rows[kept] = row;
                    directions.push(direction);
                }
            }
        }
        rows.truncate(directions.len());

        for (index, direction) in directions.iter().enumerate() {
            let faces = |&at: &usize| {
                directions[at] == direction.wrapping_neg()
                    && !rows[at].is_constant()
                    && rows[at].is_opposite_to(&rows[index])
            };
            let Some(at) = (0..index).find(faces) else { continue };
            match (&rows[at].constant + &rows[index].constant).signum() {
                -1 => return Ok(false),
                0 => {
                    self.equalities.push(std::mem::take(&mut rows[at]));
                    rows[index] = Linear::default();
                }
                _ => {}
            }
        }
        rows.retain(|row| !row.is_constant());
        Ok(true)
    }

    /// Those of `vars` that occur in an inequality. No later variable may occur.
    pub(crate) fn occurrences(
        &self,
        vars: Range<usize>,
    ) -> impl Iterator<Item = (usize, Occurrences)> + use<> {
        let mut all = vec![Occurrences::default(); vars.end];
        for (var, factor) in self.inequalities.iter().flat_map(Linear::terms) {
            let of_var = &mut all[var];
            if factor.signum() > 0 {
                of_var.lower += 1;
                of_var.has_scaled_lower |= !factor.is_unit();
            } else {
                of_var.upper += 1;
                of_var.has_scaled_upper |= !factor.is_unit();
            }
        }
        all.into_iter().enumerate().skip(vars.start).filter(|(_, it)| it.lower + it.upper > 0)
    }

    /// Fourier-Motzkin elimination: replaces the bounds on `var`, which is in no equality, by the
    /// condition that each lower one is below each upper one. Returns those bounds.
    pub(crate) fn eliminate(
        &mut self,
        var: usize,
        shadow: Shadow,
        budget: &Budget,
    ) -> Result<Vec<Linear>> {
        let bounds: Vec<Linear> = self.inequalities.extract_if(.., |row| row.has(var)).collect();
        let side = |sign| bounds.iter().filter(move |row| row.coefficient(var).signum() == sign);
        for (lower, upper) in side(1).flat_map(|lower| side(-1).map(move |upper| (lower, upper))) {
            budget.spend(lower.cost().saturating_add(upper.cost()))?;
            let mut row = lower.clone();
            row.cancel(var, upper);
            if shadow == Shadow::Dark {
                row = row - (lower.coefficient(var).abs() - 1) * (upper.coefficient(var).abs() - 1);
            }
            self.inequalities.push(row);
        }
        Ok(bounds)
    }
}
