//! Pluto's search for tilable bands (Bondhugula et al., PLDI 2008).
//!
//! A hyperplane is legal if no dependence runs backward along it, and consecutive legal hyperplanes
//! form a band, whose loops may be tiled. For `a[t][i] = a[t-1][i-1] + a[t-1][i+1]`, `i` alone is
//! illegal, and the band is `(t, t + i)`. By Farkas' lemma, legality is a set of linear constraints on
//! the coefficients. The least solution is taken, which is the hyperplane nearest to the original.
//!
//! Invariant: for the deepest statements, each hyperplane is linearly independent of the earlier ones.

use std::ops::Range;

use indexmap::IndexSet;
use xopt_loops::{Attempt, require};
use xopt_presburger::{Conjunction, Integer, Linear};

use super::dependences::all;
use super::{Group, MAX_DIMS, Scheduler};
use crate::polyhedra::{inequalities, polyhedron};

const MAX_COEFFICIENT: i64 = 4;
const MAX_SHIFT: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Skewing {
    Forbidden,
    Allowed,
}

/// What the integer program chooses for one statement.
struct Unknowns {
    /// One for each induction variable, outermost first.
    coefficients: Vec<Linear>,
    sum: Linear,
    shift: Linear,
}

/// A basis of the directions in `vars` along which none of the hyperplanes change.
fn null_space(hyperplanes: &[Linear], vars: Range<usize>) -> Vec<Linear> {
    let mut basis = Vec::from_iter(vars.map(Linear::var));
    for hyperplane in hyperplanes {
        let dot = |direction: &Linear| {
            let terms = direction.terms().map(|(var, it)| it * hyperplane.coefficient(var));
            terms.fold(Integer::ZERO, |sum, term| sum + term)
        };
        let Some(pivot) = basis.iter().position(|it| !dot(it).is_zero()) else { continue };
        let pivot = basis.remove(pivot);
        let slope = dot(&pivot);
        for direction in &mut basis {
            *direction = &*direction * slope.abs() - &pivot * (dot(direction) * slope.signum());
        }
    }
    basis
}

impl Scheduler<'_> {
    /// The directions that the hyperplanes of a statement do not tell apart yet.
    fn open_directions(&self, statement: usize) -> Vec<Linear> {
        let params = self.space.params;
        let ivs = params..params + self.model.statements[statement].ivs.len();
        null_space(&self.hyperplanes[statement], ivs)
    }

    /// How many hyperplanes the statements of a group have.
    pub(super) fn dims(&self, group: &Group) -> usize {
        self.hyperplanes[group.statements[0]].len()
    }

    /// The most hyperplanes that any of the statements still needs.
    pub(super) fn missing_dims(&self, statements: &[usize]) -> usize {
        statements.iter().map(|&it| self.open_directions(it).len()).max().unwrap_or(0)
    }

    pub(super) fn truncate(&mut self, group: &Group, dims: usize) {
        group.statements.iter().for_each(|&it| self.hyperplanes[it].truncate(dims));
    }

    /// Adds one band after another, and returns whether the statements stay together to the end.
    pub(super) fn add_all_hyperplanes(&mut self, group: &Group) -> Attempt<bool> {
        let start = self.dims(group);
        let end = start + self.missing_dims(&group.statements);
        if end > MAX_DIMS {
            return Ok(false);
        }
        let mut group = group.clone();
        while self.missing_dims(&group.statements) > 0 {
            let first = self.dims(&group);
            let band = first..first + self.add_band(&group, Skewing::Forbidden)?;
            // Skewing pays only where there is no loop to run in vectors or on threads as it is.
            let is_serial = all(band.clone(), |dim| Ok(!self.is_parallel(&group, dim)?))?;
            if first == start && band.end < end && is_serial {
                let unskewed = self.hyperplanes.clone();
                self.truncate(&group, first);
                if first + self.add_band(&group, Skewing::Allowed)? != end {
                    self.hyperplanes = unskewed;
                }
            }
            if self.missing_dims(&group.statements) == 0 {
                break;
            }
            for dim in first..self.dims(&group) {
                group = self.at_distance_zero(&group, dim)?;
            }
            if self.dims(&group) == first || group.components().len() > 1 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds as many hyperplanes as can be in any order, and returns how many that is.
    pub(super) fn add_band(&mut self, group: &Group, skewing: Skewing) -> Attempt<usize> {
        let params = self.space.params;
        let (unknowns, legal) = self.legal_hyperplanes(group, skewing)?;
        let members = || group.statements.iter().zip(&unknowns);
        let mut count = 0;
        while let missing @ 1.. = self.missing_dims(&group.statements) {
            let mut wanted = legal.clone();
            for (&statement, own) in members() {
                // Only the deepest must advance. The others have hyperplanes to spare.
                let open = self.open_directions(statement);
                if open.len() == missing {
                    let dot =
                        |it: &Linear| it.rename(|var| var - params).compose(&own.coefficients);
                    open.iter().for_each(|direction| wanted.add_inequality(dot(direction)));
                    wanted.add_inequality(open.iter().map(dot).sum::<Linear>() - 1);
                }
            }
            let Some(best) = wanted.lexmin(self.budget)? else { break };
            for (&statement, own) in members() {
                let coefficients = own.coefficients.iter().map(|it| it.evaluate(&best));
                let hyperplane = Linear::new(coefficients, own.shift.evaluate(&best));
                self.hyperplanes[statement].push(hyperplane.rename(|var| var + params));
            }
            count += 1;
        }
        Ok(count)
    }

    /// The integer program for one hyperplane. In order of importance, its variables are the total of
    /// all coefficients and that of all shifts; then for each statement the sum of its coefficients,
    /// those from the innermost loop to the outermost, and its shift.
    fn legal_hyperplanes(
        &self,
        group: &Group,
        skewing: Skewing,
    ) -> Attempt<(Vec<Unknowns>, Conjunction)> {
        let max_sum = if skewing == Skewing::Allowed { 2 * MAX_COEFFICIENT } else { 1 };
        let mut vars = 2;
        let mut unknowns = Vec::new();
        let mut constraints = IndexSet::<Linear>::new();
        for &statement in &group.statements {
            let last = vars + self.model.statements[statement].ivs.len();
            let coefficients = Vec::from_iter((vars + 1..=last).rev().map(Linear::var));
            let [sum, shift] = [vars, last + 1].map(Linear::var);
            let excess = &sum - coefficients.iter().cloned().sum::<Linear>();
            constraints.extend([excess.clone(), -excess, -&sum + max_sum]);
            constraints.extend([shift.clone(), -&shift + MAX_SHIFT]);
            constraints
                .extend(coefficients.iter().flat_map(|it| [it.clone(), -it + MAX_COEFFICIENT]));
            unknowns.push(Unknowns { coefficients, sum, shift });
            vars = last + 2;
        }
        let sums = unknowns.iter().fold(Linear::var(0), |excess, it| excess - &it.sum);
        let shifts = unknowns.iter().fold(Linear::var(1), |excess, it| excess - &it.shift);
        constraints.extend([sums.clone(), -sums, shifts.clone(), -shifts]);

        for dependence in &group.unsatisfied {
            let member = |statement| group.statements.iter().position(|&it| it == statement);
            let ends = [dependence.source, dependence.sink];
            let [source, sink] = ends.map(|it| &unknowns[member(it).expect("it is in the group")]);
            let mut distance = Vec::from_iter(source.coefficients.iter().map(|it| -it));
            distance.extend_from_slice(&sink.coefficients);
            distance.push(&sink.shift - &source.shift);
            // No hyperplane has a parameter in it.
            let pairs = dependence.pairs.shadow(0..self.space.params, self.budget)?;
            let farkas = inequalities(&pairs.nonnegative_forms(self.budget)?);
            constraints.extend(farkas.iter().map(|it| it.compose(&distance)));
        }
        Ok((unknowns, polyhedron(vars, &constraints)))
    }

    /// Each parameter and induction variable of a statement in terms of its schedule dimensions, and the
    /// expressions that are 0 where it has hyperplanes to spare.
    pub(super) fn inverse(&self, statement: usize) -> Attempt<(Vec<Linear>, Vec<Linear>)> {
        let params = self.space.params;
        let ivs = self.space.vars()..self.space.vars() + self.model.statements[statement].ivs.len();
        let mut values = Vec::from_iter((0..params).chain(ivs.clone()).map(Linear::var));
        let equation =
            |(var, hyperplane): (usize, &Linear)| hyperplane.compose(&values) - Linear::var(var);
        let mut equations =
            Vec::from_iter((params..).zip(&self.hyperplanes[statement]).map(equation));
        let pivot = |(index, equation): (usize, &Linear)| {
            Some((index, ivs.clone().rfind(|&var| equation.coefficient(var).is_unit())?))
        };
        while let Some((index, var)) = equations.iter().enumerate().find_map(pivot) {
            let value = equations.remove(index).solve_for(var);
            equations.iter_mut().chain(&mut values).for_each(|it| it.substitute(var, &value));
        }
        let is_unimodular = !values.iter().any(|it| it.has_any(ivs.clone()));
        require!(is_unimodular, "its new loops would skip iterations");
        Ok((values, equations))
    }

    /// Puts the domains and accesses of statements in terms of their schedule dimensions.
    pub(super) fn apply_hyperplanes(&mut self, group: &Group) -> Attempt {
        for &statement in &group.statements {
            let (values, zeros) = self.inverse(statement)?;
            let mut new = self.model.statements[statement].clone();
            let subscripts = new.accesses.iter_mut().flat_map(|it| &mut it.subscripts);
            for expr in subscripts.chain(new.ivs.iter_mut().map(|it| &mut it.1)) {
                *expr = expr.compose(&values);
            }
            for disjunct in &mut new.disjuncts {
                let all =
                    Vec::from_iter(inequalities(disjunct).iter().map(|it| it.compose(&values)));
                *disjunct = polyhedron(self.space.vars(), &all);
                zeros.iter().for_each(|zero| disjunct.add_equality(zero.clone()));
            }
            self.scheduled[statement] = new;
        }
        Ok(())
    }
}
