//! Finds bands of permutable loops, in the manner of Pluto.
//!
//! A row is legal if no dependence runs backwards along it. By Farkas' lemma that is a set of linear
//! constraints on the row's coefficients, and the least solution is the row nearest to the original.

use xopt_presburger::{Conjunction, Integer, Linear};

use super::{MAX_DIMS, Scheduler, dependences};
use crate::model::{Access, Dependence, Statement};
use crate::polyhedra::{from_walls, walls};
use crate::{Attempt, require};

const MAX_SKEW: i64 = 4;
const MAX_SHIFT: i64 = 16;

/// A basis of the directions along which none of the rows change. `vars` are those of the counters.
fn null_space(rows: &[Linear], vars: std::ops::Range<usize>) -> Vec<Linear> {
    let mut basis = Vec::from_iter(vars.map(Linear::var));
    for row in rows {
        let along = |direction: &Linear| {
            direction.terms().fold(Integer::ZERO, |sum, (var, it)| sum + it * row.coefficient(var))
        };
        let Some(pivot) = basis.iter().position(|it| !along(it).is_zero()) else { continue };
        let pivot = basis.remove(pivot);
        let (size, sign) = (along(&pivot).abs(), along(&pivot).signum());
        for direction in &mut basis {
            *direction = direction.clone() * &size - pivot.clone() * (along(direction) * sign);
        }
    }
    basis
}

const TOTALS: usize = 2;

/// The integer program for one row. In order of importance, its variables are the total of all
/// coefficients and that of all shifts; then for each statement the sum of its coefficients, those
/// from the innermost counter to the outermost, and its shift.
struct Program {
    starts: Vec<usize>,
    depths: Vec<usize>,
    legal: Conjunction,
}

impl Program {
    fn coefficient(&self, member: usize, counter: usize) -> Linear {
        Linear::var(self.starts[member] + self.depths[member] - counter)
    }

    fn sum(&self, member: usize) -> Linear {
        Linear::var(self.starts[member])
    }

    fn shift(&self, member: usize) -> Linear {
        Linear::var(self.starts[member] + self.depths[member] + 1)
    }
}

impl Scheduler<'_> {
    fn open_directions(&self, statement: usize) -> Vec<Linear> {
        let params = self.space.params;
        null_space(
            &self.rows[statement],
            params..params + self.model.statements[statement].counters.len(),
        )
    }

    /// The most rows that any of the statements still needs.
    pub(super) fn missing_rows(&self, group: &[usize]) -> usize {
        group.iter().map(|&it| self.open_directions(it).len()).max().unwrap_or(0)
    }

    pub(super) fn truncate(&mut self, group: &[usize], count: usize) {
        group.iter().for_each(|&it| self.rows[it].truncate(count));
    }

    /// Adds one band after another, and returns whether the statements stay together to the end.
    pub(super) fn add_all_rows(&mut self, group: &[usize], active: &[Dependence]) -> Attempt<bool> {
        let start = self.rows[group[0]].len();
        let needed = self.missing_rows(group);
        let mut active = active.to_vec();
        if start + needed > MAX_DIMS {
            return Ok(false);
        }
        while self.missing_rows(group) > 0 {
            let first = self.rows[group[0]].len();
            let mut count = self.add_band(group, &active, false)?;
            // Skewing pays only where there is no loop to run in vectors or on threads as it is.
            let has_free_loop = (first..first + count).try_fold(false, |any, dim| {
                Ok::<_, xopt_loops::Declined>(any || self.is_free(&active, dim)?)
            })?;
            if first == start && count < needed && !has_free_loop {
                let plain = Vec::from_iter(group.iter().map(|&it| self.rows[it].clone()));
                self.truncate(group, first);
                if self.add_band(group, &active, true)? == needed {
                    count = needed
                } else {
                    group.iter().zip(plain).for_each(|(&it, rows)| self.rows[it] = rows)
                }
            }
            if self.missing_rows(group) == 0 {
                break;
            }
            active = (first..first + count)
                .try_fold(active, |active, dim| self.level_with(&active, dim))?;
            if count == 0 || dependences::components(group, &active).len() > 1 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds as many rows as can be in any order, and returns how many that is.
    pub(super) fn add_band(
        &mut self,
        group: &[usize],
        active: &[Dependence],
        may_skew: bool,
    ) -> Attempt<usize> {
        let program = self.program(group, active, may_skew)?;
        let mut count = 0;
        while let missing @ 1.. = self.missing_rows(group) {
            let mut wanted = program.legal.clone();
            // Only the deepest must advance. The others have rows to spare.
            for (member, &statement) in group.iter().enumerate() {
                let open = self.open_directions(statement);
                let along = |direction: &Linear| {
                    let terms = direction
                        .terms()
                        .map(|(var, it)| program.coefficient(member, var - self.space.params) * it);
                    terms.fold(Linear::default(), |sum, term| sum + term)
                };
                if open.len() == missing {
                    open.iter().for_each(|direction| wanted.add_inequality(along(direction)));
                    wanted.add_inequality(
                        open.iter().fold(Linear::from(-1), |sum, direction| sum + along(direction)),
                    );
                }
            }
            let Some(best) = wanted.lexmin(self.budget)? else { break };
            for (member, &statement) in group.iter().enumerate() {
                let counters = (0..program.depths[member])
                    .map(|it| program.coefficient(member, it).evaluate(&best));
                let coefficients =
                    std::iter::repeat_n(Integer::ZERO, self.space.params).chain(counters);
                self.rows[statement]
                    .push(Linear::new(coefficients, program.shift(member).evaluate(&best)));
            }
            count += 1;
        }
        Ok(count)
    }

    fn program(&self, group: &[usize], active: &[Dependence], may_skew: bool) -> Attempt<Program> {
        let depths =
            Vec::from_iter(group.iter().map(|&it| self.model.statements[it].counters.len()));
        let starts = Vec::from_iter(
            depths
                .iter()
                .scan(TOTALS, |next, depth| Some(std::mem::replace(next, *next + depth + 2))),
        );
        let vars = TOTALS + depths.iter().map(|depth| depth + 2).sum::<usize>();
        let mut program = Program { starts, depths, legal: Conjunction::universe(vars) };
        let mut constraints = indexmap::IndexSet::<Linear>::new();
        for member in 0..group.len() {
            let coefficients = Vec::from_iter(
                (0..program.depths[member]).map(|it| program.coefficient(member, it)),
            );
            let sum = coefficients.iter().fold(program.sum(member), |rest, it| rest - it);
            let most = if may_skew { 2 * MAX_SKEW } else { 1 };
            constraints.extend([
                sum.clone(),
                -sum,
                -program.sum(member) + most,
                program.shift(member),
                -program.shift(member) + MAX_SHIFT,
            ]);
            constraints
                .extend(coefficients.into_iter().flat_map(|it| [it.clone(), -it + MAX_SKEW]));
        }
        for (var, part) in [Program::sum, Program::shift].into_iter().enumerate() {
            let rest = (0..group.len())
                .fold(Linear::var(var), |rest, member| rest - part(&program, member));
            constraints.extend([rest.clone(), -rest]);
        }
        for dependence in active {
            let [source, sink] = [dependence.source, dependence.sink].map(|it| {
                group.iter().position(|&member| member == it).expect("it is among the group")
            });
            let of_source = (0..program.depths[source]).map(|it| -program.coefficient(source, it));
            let of_sink = (0..program.depths[sink]).map(|it| program.coefficient(sink, it));
            let distance = Vec::from_iter(
                of_source.chain(of_sink).chain([program.shift(sink) - program.shift(source)]),
            );
            // No row has a parameter in it.
            let forms = dependence
                .pairs
                .shadow(0..self.space.params, self.budget)?
                .nonnegative_forms(self.budget)?;
            constraints.extend(walls(&forms).iter().map(|wall| wall.compose(&distance)));
        }
        program.legal = from_walls(vars, &constraints);
        Ok(program)
    }

    /// Each parameter and each counter of a statement in terms of its coordinates, and the forms
    /// that are 0 where it has rows to spare.
    pub(super) fn inverse(&self, statement: usize) -> Attempt<(Vec<Linear>, Vec<Linear>)> {
        let params = self.space.params;
        let first = self.space.vars();
        let moved =
            |row: &Linear| row.rename(|var| if var < params { var } else { var - params + first });
        let equation = |(dim, row)| moved(row) - Linear::var(self.space.coordinate(dim));
        let mut equations = Vec::from_iter(self.rows[statement].iter().enumerate().map(equation));
        let counters = first..first + self.model.statements[statement].counters.len();
        let mut values = Vec::from_iter((0..params).chain(counters.clone()).map(Linear::var));
        for _ in counters.clone() {
            let solvable = |(index, form): (usize, &Linear)| {
                Some((index, counters.clone().rfind(|&var| form.coefficient(var).is_unit())?))
            };
            let pivot = equations.iter().enumerate().find_map(solvable);
            let Some((index, var)) = pivot else { break };
            let mut form = equations.remove(index);
            let sign = -form.take(var);
            let value = form * sign;
            equations.iter_mut().chain(&mut values).for_each(|it| it.substitute(var, &value));
        }
        require!(
            !values.iter().any(|it| it.has_any(counters.clone())),
            "its new loops would skip iterations"
        );
        Ok((values, equations))
    }

    /// Puts the domains and accesses of statements in terms of their coordinates.
    pub(super) fn place(&mut self, group: &[usize]) -> Attempt {
        for &statement in group {
            let (values, zeros) = self.inverse(statement)?;
            let old = &self.model.statements[statement];
            let piece = |piece: &Conjunction| {
                let mut new = from_walls(
                    self.space.vars(),
                    &Vec::from_iter(walls(piece).iter().map(|it| it.compose(&values))),
                );
                zeros.iter().for_each(|form| new.add_equality(form.clone()));
                new
            };
            let access = |old: &Access| Access {
                subscripts: old.subscripts.iter().map(|it| it.compose(&values)).collect(),
                ..*old
            };
            self.placed[statement] = Statement {
                counters: old
                    .counters
                    .iter()
                    .map(|(counter, form)| (*counter, form.compose(&values)))
                    .collect(),
                pieces: old.pieces.iter().map(piece).collect(),
                accesses: old.accesses.iter().map(access).collect(),
                ..old.clone()
            };
        }
        Ok(())
    }
}
