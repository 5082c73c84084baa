//! Finds an integer point, or shows that there is none.
//!
//! Variables are eliminated while that is exact and cheap, which settles most systems that come from
//! loops. What is left goes to a short branch-and-bound search, and then to the splitting step of
//! Pugh's Omega test, which ends on unbounded sets too. For `x <= 3y <= x + 1`, the real shadow on `x`
//! is everything and the dark one is empty, so the slices `3y = x` and `3y = x + 1` are tried.
//!
//! Invariant: each solution of the current system extends, through the trail, to one of the first.

use super::Simplex;
use crate::system::{Shadow, System, euclid_step, reduce_equality};
use crate::{Budget, Integer, Linear, Result, Unknown};

/// How many inequalities an elimination may add before the simplex method is tried.
const MAX_CHEAP_GROWTH: isize = 4;
const MAX_SEARCH_NODES: usize = 200;
/// Each split takes a stack frame and removes a variable.
const MAX_SPLITS: usize = 200;

type Point = Vec<Integer>;

/// How to recover a variable from those that outlived it.
enum Eliminated {
    Equal(usize, Linear),
    Between(usize, Vec<Linear>),
}

pub(crate) fn sample(system: System, vars: usize, budget: &Budget) -> Result<Option<Point>> {
    Solver { vars, budget, splits: 0 }.solve(system)
}

#[derive(Clone, Copy)]
struct Solver<'a> {
    vars: usize,
    budget: &'a Budget,
    splits: usize,
}

impl Solver<'_> {
    fn solve(self, mut system: System) -> Result<Option<Point>> {
        let mut trail = Vec::new();
        let mut is_normal = false;
        let found = loop {
            while let Some(equality) = system.equalities.pop() {
                if !self.use_equality(equality, &mut system, &mut trail)? {
                    return Ok(None);
                }
            }
            if !is_normal && !system.normalize(self.budget)? {
                return Ok(None);
            }
            if !system.equalities.is_empty() {
                continue;
            }
            self.budget.spend(self.vars + system.inequalities.len())?;
            let occurring = system.occurrences(0..self.vars);
            let best = occurring.min_by_key(|(_, it)| (!it.is_exact(), it.growth()));
            let Some((var, occurrences)) = best else {
                break Some(vec![Integer::ZERO; self.vars]);
            };
            if !occurrences.is_exact() || occurrences.growth() > MAX_CHEAP_GROWTH {
                if let Some(verdict) = self.search(&system)? {
                    break verdict;
                }
                if !occurrences.is_exact() {
                    break self.split(&system, var)?;
                }
            }
            let before = system.inequalities.len();
            let bounds = system.eliminate(var, Shadow::Real, self.budget)?;
            is_normal = system.inequalities.len() + bounds.len() == before;
            trail.push(Eliminated::Between(var, bounds));
        };
        let Some(mut point) = found else { return Ok(None) };
        for step in trail.iter().rev() {
            match step {
                Eliminated::Equal(var, value) => point[*var] = value.evaluate(&point),
                Eliminated::Between(var, bounds) => place_between(&mut point, *var, bounds),
            }
        }
        Ok(Some(point))
    }

    /// Removes a variable through `equality`. False if that has no solution.
    fn use_equality(
        self,
        mut equality: Linear,
        system: &mut System,
        trail: &mut Vec<Eliminated>,
    ) -> Result<bool> {
        if !reduce_equality(&mut equality) {
            return Ok(false);
        }
        loop {
            self.budget.spend(equality.cost().saturating_mul(1 + system.rows().count() / 4))?;
            let unit = equality.terms().rfind(|(_, factor)| factor.is_unit());
            if let Some((var, _)) = unit {
                let value = equality.solve_for(var);
                system.substitute(var, &value);
                trail.push(Eliminated::Equal(var, value));
                return Ok(true);
            }
            let Some((var, value)) = euclid_step(&equality, 0) else { return Ok(true) };
            equality.substitute(var, &value);
            system.substitute(var, &value);
            trail.push(Eliminated::Equal(var, value));
        }
    }

    /// Branch and bound. The outer `None` is for a search that was cut short.
    fn search(self, system: &System) -> Result<Option<Option<Point>>> {
        let mut open = Vec::from_iter(Simplex::new(system, self.vars, self.budget)?);
        for _ in 0..MAX_SEARCH_NODES {
            let Some(simplex) = open.pop() else { return Ok(Some(None)) };
            let values = (0..self.vars).map(|var| simplex.value(var));
            let Some((var, (floor, _))) = values.clone().enumerate().find(|(_, value)| !value.1)
            else {
                return Ok(Some(Some(values.map(|value| value.0).collect())));
            };
            self.budget.spend(system.cost())?;
            let below = Linear::from(floor) - Linear::var(var);
            for (mut branch, side) in [(simplex.clone(), below.negate()), (simplex, below)] {
                if branch.require(&side, self.budget)? {
                    open.push(branch);
                }
            }
        }
        Ok(None)
    }

    /// A solution lies in the dark shadow, or else close to a lower bound on `var`.
    fn split(mut self, system: &System, var: usize) -> Result<Option<Point>> {
        self.splits += 1;
        if self.splits > MAX_SPLITS {
            return Err(Unknown::OverBudget);
        }
        let mut dark = system.clone();
        let bounds = dark.eliminate(var, Shadow::Dark, self.budget)?;
        if let Some(mut point) = self.solve(dark)? {
            place_between(&mut point, var, &bounds);
            return Ok(Some(point));
        }
        let mut shadow = system.clone();
        shadow.eliminate(var, Shadow::Real, self.budget)?;
        if self.solve(shadow)?.is_none() {
            return Ok(None);
        }
        let steepest = bounds.iter().map(|row| -row.coefficient(var)).max().unwrap_or_default();
        for lower in bounds.iter().filter(|row| row.coefficient(var).signum() > 0) {
            let factor = lower.coefficient(var);
            let reach = (&steepest * factor - &steepest - factor).div_floor(&steepest);
            let mut gap = Integer::ZERO;
            while gap <= reach {
                let mut slice = system.clone();
                slice.equalities.push(lower - &gap);
                if let Some(point) = self.solve(slice)? {
                    return Ok(Some(point));
                }
                gap = gap + 1;
            }
        }
        Ok(None)
    }
}

/// Gives `var` the value nearest to 0 that `bounds` allow.
fn place_between(point: &mut [Integer], var: usize, bounds: &[Linear]) {
    point[var] = Integer::ZERO;
    let mut value = Integer::ZERO;
    for bound in bounds {
        let factor = bound.coefficient(var);
        let rest = bound.evaluate(point);
        value = match factor.signum() {
            1 => value.max((-rest).div_ceil(factor)),
            _ => value.min(rest.div_floor(&-factor)),
        };
    }
    point[var] = value;
}
