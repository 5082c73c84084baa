//! Removing variables from a conjunction.

use std::ops::Range;

use crate::solve::lexmin;
use crate::system::{Shadow, System, euclid_step};
use crate::{Budget, Conjunction, Fraction, Integer, Linear, Result};

/// How many inequalities the removal of a hidden variable may add.
const MAX_GROWTH: isize = 8;
/// Above this many inequalities, a shadow drops the redundant ones after each step.
const MAX_UNPRUNED: usize = 24;

impl Conjunction {
    /// The same points with fewer constraints and variables, by cheap means; or `None` if those show
    /// that there are no points. Divisions and hidden variables are renumbered.
    ///
    /// Afterwards, the last variable of each equality occurs in no other constraint.
    pub fn simplify(mut self, budget: &Budget) -> Result<Option<Conjunction>> {
        loop {
            if !self.system.normalize(budget)? {
                return Ok(None);
            }
            let changed = self.solve_for_hidden(budget)?
                || self.triangulate(budget)?
                || self.eliminate_hidden(budget)?
                || self.recognize_division()
                || self.dissolve_division();
            if !changed {
                self.drop_unused();
                return Ok(Some(self));
            }
        }
    }

    /// Disjoint conjunctions with the same points in all, and no hidden variables.
    pub fn without_hidden(&self, budget: &Budget) -> Result<Vec<Conjunction>> {
        if self.hidden == 0 {
            return Ok(vec![self.clone()]);
        }
        let Some(simple) = self.clone().simplify(budget)? else { return Ok(Vec::new()) };
        if simple.hidden == 0 {
            return Ok(vec![simple]);
        }
        let leaves = simple.lexmin_hidden(budget)?;
        leaves.into_iter().filter_map(|leaf| leaf.context.simplify(budget).transpose()).collect()
    }

    /// Drops some coordinates as if they were rational, and every division and hidden variable too.
    ///
    /// This is the real shadow, which contains the exact projection. It is what bounds an outer loop.
    pub fn shadow(&self, dropped: Range<usize>, budget: &Budget) -> Result<Conjunction> {
        let projected = self.project_out(dropped);
        let vars = projected.vars;
        let width = projected.width();
        let mut rest =
            Conjunction { system: projected.full_system(), ..Conjunction::universe(width) };
        loop {
            let system = &mut rest.system;
            if !system.normalize(budget)? {
                return Ok(Conjunction::empty(vars));
            }
            if let Some(index) = system.equalities.iter().position(|row| row.width() > vars) {
                let equality = system.equalities.remove(index);
                system.rows_mut().for_each(|row| row.cancel(equality.width() - 1, &equality));
                continue;
            }
            let best = system.occurrences(vars..width).min_by_key(|(_, it)| it.growth());
            let Some((var, occurrences)) = best else { return Ok(Conjunction { vars, ..rest }) };
            system.eliminate(var, Shadow::Real, budget)?;
            let is_crowded = occurrences.growth() > 0 && system.inequalities.len() > MAX_UNPRUNED;
            if is_crowded && (!system.normalize(budget)? || !rest.drop_implied(budget)?) {
                return Ok(Conjunction::empty(vars));
            }
        }
    }

    /// The expressions that are at least 0 on the whole rational polyhedron around these points, by Farkas'
    /// lemma. A point of the result lists an expression's coefficients and then its constant.
    ///
    /// If there are no points at all, it may list fewer than all expressions.
    pub fn nonnegative_forms(&self, budget: &Budget) -> Result<Conjunction> {
        let system = self.full_system();
        let first_multiplier = self.vars + 1;
        let end = first_multiplier + system.rows().count();
        budget.spend(end.saturating_mul(self.width() + system.inequalities.len()))?;
        let combined = |part: &dyn Fn(&Linear) -> &Integer| {
            let zeros = std::iter::repeat_n(Integer::ZERO, first_multiplier);
            Linear::new(zeros.chain(system.rows().map(|row| part(row).clone())), 0)
        };
        let mut dual = Conjunction::universe(end);
        for var in 0..self.width() {
            let wanted = if var < self.vars { Linear::var(var) } else { Linear::default() };
            dual.add_equality(wanted - combined(&|row| row.coefficient(var)));
        }
        dual.add_inequality(Linear::var(self.vars) - combined(&Linear::constant));
        for multiplier in first_multiplier + system.equalities.len()..end {
            dual.add_inequality(Linear::var(multiplier));
        }
        // The dual is a cone, so rounding constants for integers loses none of its rational points.
        let mut exprs = dual.shadow(first_multiplier..end, budget)?;
        exprs.drop_implied(budget)?;
        Ok(exprs)
    }

    /// The least values of the hidden variables, as functions of the others.
    pub(crate) fn lexmin_hidden(&self, budget: &Budget) -> Result<Vec<lexmin::Leaf>> {
        let mut context = Conjunction { hidden: 0, ..self.clone() };
        let has_hidden = |row: &mut Linear| row.width() > self.first_hidden();
        let system = System {
            equalities: context.system.equalities.extract_if(.., has_hidden).collect(),
            inequalities: context.system.inequalities.extract_if(.., has_hidden).collect(),
        };
        lexmin::solve(context, &system, self.hidden, budget)
    }

    /// Removes each hidden variable that an equality fixes, or makes it a division.
    fn solve_for_hidden(&mut self, budget: &Budget) -> Result<bool> {
        let mut changed = false;
        loop {
            let first = self.first_hidden();
            let Some(mut row) = self.equalities().iter().find(|row| row.width() > first).cloned()
            else {
                return Ok(changed);
            };
            changed = true;
            budget.spend(row.cost().saturating_mul(1 + self.system.rows().count() / 4))?;
            let hidden = || row.terms().filter(|&(var, _)| var >= first);
            let unit = hidden().rfind(|(_, factor)| factor.is_unit());
            if let Some((var, _)) = unit {
                self.system.substitute(var, &row.solve_for(var));
            } else if hidden().count() == 1 {
                let var = row.width() - 1;
                let factor = row.take(var);
                self.define_hidden(var, row * -factor.signum(), factor.abs());
            } else if let Some((var, value)) = euclid_step(&row, first) {
                self.system.substitute(var, &value);
            }
        }
    }

    /// Replaces a hidden variable by the quotient that the constraints force it to be.
    fn define_hidden(&mut self, var: usize, numerator: Linear, denominator: Integer) {
        let before = self.divisions.len();
        let quotient = self.floor_div(numerator, denominator);
        self.system.substitute(var + self.divisions.len() - before, &quotient);
    }

    /// Clears the last variable of each equality from all other constraints.
    fn triangulate(&mut self, budget: &Budget) -> Result<bool> {
        let mut changed = false;
        for index in 0..self.equalities().len() {
            let mut equality = std::mem::take(&mut self.system.equalities[index]);
            if let Some(var) = equality.last_var() {
                if equality.coefficient(var).signum() < 0 {
                    equality = -equality;
                }
                for row in self.system.rows_mut().filter(|row| row.has(var)) {
                    budget.spend(row.cost())?;
                    row.cancel(var, &equality);
                    changed = true;
                }
            }
            self.system.equalities[index] = equality;
        }
        Ok(changed)
    }

    fn eliminate_hidden(&mut self, budget: &Budget) -> Result<bool> {
        if self.hidden == 0 {
            return Ok(false);
        }
        let hidden = self.system.occurrences(self.first_hidden()..self.width());
        let cheap = hidden.filter(|(_, it)| it.is_exact() && it.growth() <= MAX_GROWTH);
        let Some((var, _)) = cheap.min_by_key(|(_, it)| it.growth()) else { return Ok(false) };
        self.system.eliminate(var, Shadow::Real, budget).map(|_| true)
    }

    /// Finds a hidden variable whose multiple lies in a window too narrow for two.
    fn recognize_division(&mut self) -> bool {
        let first = self.first_hidden();
        let rows = self.inequalities();
        let is_window = |upper: &&Linear| {
            let Some(var) = upper.last_var().filter(|&var| var >= first) else { return false };
            let denominator = -upper.coefficient(var);
            let closes = |lower: &Linear| {
                lower.is_opposite_to(upper) && &lower.constant + &upper.constant < denominator
            };
            denominator.signum() > 0 && !upper.has_any(first..var) && rows.iter().any(closes)
        };
        let Some(mut upper) = rows.iter().find(is_window).cloned() else { return false };
        let var = upper.width() - 1;
        let denominator = -upper.take(var);
        self.define_hidden(var, upper, denominator);
        true
    }

    /// Replaces a division that an equality gives as a whole expression of earlier variables.
    fn dissolve_division(&mut self) -> bool {
        let is_definition = |row: &&Linear| {
            row.last_var().is_some_and(|var| var >= self.vars && row.coefficient(var).is_unit())
        };
        let Some(row) = self.equalities().iter().find(is_definition) else { return false };
        let var = row.width() - 1;
        let value = row.clone().solve_for(var);
        let division = self.divisions.remove(var - self.vars);
        self.system.inequalities.extend(division.floor_constraints(var));
        self.system.substitute(var, &value);
        self.divisions.iter_mut().for_each(|it| it.numerator.substitute(var, &value));
        self.rename_everywhere(|other| other - usize::from(other > var));
        true
    }

    /// Drops the constraints that only restate a division, and then the variables that nothing uses.
    pub(crate) fn drop_unused(&mut self) {
        if self.width() == self.vars {
            return;
        }
        for (var, division) in (self.vars..).zip(&self.divisions) {
            for given in division.floor_constraints(var) {
                let restates =
                    |row: &Linear| row.is_parallel_to(&given) && row.constant >= given.constant;
                self.system.inequalities.retain(|row| !restates(row));
            }
        }
        let mut is_used = vec![false; self.width()];
        is_used[..self.vars].fill(true);
        self.system.rows().flat_map(Linear::terms).for_each(|(var, _)| is_used[var] = true);
        for (index, Fraction { numerator, .. }) in self.divisions.iter().enumerate().rev() {
            if is_used[self.vars + index] {
                numerator.terms().for_each(|(var, _)| is_used[var] = true);
            }
        }
        self.hidden = is_used[self.first_hidden()..].iter().filter(|&&it| it).count();
        let mut kept = is_used[self.vars..].iter();
        self.divisions.retain(|_| kept.next() == Some(&true));
        if is_used[..self.width()].contains(&false) {
            let count = |next: &mut usize, &used: &bool| {
                Some(std::mem::replace(next, *next + usize::from(used)))
            };
            let new_number: Vec<usize> = is_used.iter().scan(0, count).collect();
            self.rename_everywhere(|var| new_number[var]);
        }
    }
}
