//! The integer points that satisfy a list of constraints.

use std::ops::Range;

use crate::system::System;
use crate::{Fraction, Integer, Linear};

/// The integer points at which some expressions are 0 and others are at least 0.
///
/// Expressions are over three kinds of variable, numbered in this order:
///
/// - the [`vars`](Conjunction::vars) coordinates of a point;
/// - [`divisions`](Conjunction::divisions), each a rounded-down quotient of earlier variables;
/// - [`hidden`](Conjunction::hidden) ones, for which it is enough that some integers will do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conjunction {
    pub(crate) vars: usize,
    pub(crate) divisions: Vec<Fraction>,
    pub(crate) hidden: usize,
    /// Without the constraints that define the divisions.
    pub(crate) system: System,
}

impl Conjunction {
    /// All points with `vars` coordinates.
    pub fn universe(vars: usize) -> Conjunction {
        Conjunction { vars, divisions: Vec::new(), hidden: 0, system: System::default() }
    }

    /// No point.
    pub fn empty(vars: usize) -> Conjunction {
        Conjunction { system: System::contradiction(), ..Conjunction::universe(vars) }
    }

    /// How many coordinates a point has.
    pub fn vars(&self) -> usize {
        self.vars
    }

    /// The quotients that the next variables stand for.
    pub fn divisions(&self) -> &[Fraction] {
        &self.divisions
    }

    /// How many hidden variables there are.
    pub fn hidden(&self) -> usize {
        self.hidden
    }

    /// The expressions that are 0.
    pub fn equalities(&self) -> &[Linear] {
        &self.system.equalities
    }

    /// The expressions that are at least 0.
    pub fn inequalities(&self) -> &[Linear] {
        &self.system.inequalities
    }

    /// Requires `expr == 0`.
    #[track_caller]
    pub fn add_equality(&mut self, expr: Linear) {
        self.expect_own(&expr);
        self.system.equalities.push(expr);
    }

    /// Requires `expr >= 0`.
    #[track_caller]
    pub fn add_inequality(&mut self, expr: Linear) {
        self.expect_own(&expr);
        self.system.inequalities.push(expr);
    }

    /// An expression for `numerator / denominator`, rounded down. It may add a division, which renumbers
    /// only the hidden variables.
    ///
    /// Panics unless `denominator` is positive and `numerator` has no hidden variable.
    #[track_caller]
    pub fn floor_div(&mut self, numerator: Linear, denominator: impl Into<Integer>) -> Linear {
        let denominator = denominator.into();
        let next = self.first_hidden();
        assert!(denominator.signum() > 0, "a denominator must be positive");
        assert!(numerator.width() <= next, "only coordinates and divisions can be divided");
        // Multiples of the denominator come out whole, so that more divisions are found equal.
        let mut whole = Linear::default();
        let mut rest = numerator.clone();
        for (var, _) in numerator.terms().filter(|(_, it)| it.mod_floor(&denominator).is_zero()) {
            whole.set(var, rest.take(var).div_floor(&denominator));
        }
        if rest.is_constant() {
            return whole + rest.constant.div_floor(&denominator);
        }
        let common = rest.gcd_with(denominator.clone());
        rest.map(|it| it.div_floor(&common));
        let division = Fraction { numerator: rest, denominator: denominator.div_floor(&common) };
        let index = self.divisions.iter().position(|it| *it == division).unwrap_or_else(|| {
            if self.hidden > 0 {
                self.rename_in_constraints(|var| var + usize::from(var >= next));
            }
            self.divisions.push(division);
            self.divisions.len() - 1
        });
        whole + Linear::var(self.vars + index)
    }

    /// The points that are in both. Panics unless they have as many coordinates.
    #[track_caller]
    pub fn intersection(&self, other: &Conjunction) -> Conjunction {
        assert_eq!(self.vars, other.vars, "both sides must have as many coordinates");
        let mut both = self.clone();
        let added = both.adopt(other);
        both.system.append(added);
        both
    }

    /// The same constraints on points with `vars` coordinates, among which coordinate `i` is now
    /// `place(i)`.
    pub fn embed(&self, vars: usize, place: impl Fn(usize) -> usize) -> Conjunction {
        let mut embedded = Conjunction { vars, ..self.clone() };
        embedded.rename_everywhere(|var| {
            if var < self.vars { place(var) } else { var - self.vars + vars }
        });
        embedded
    }

    /// Drops some coordinates, exactly, by making them hidden variables. So are the divisions that
    /// depend on them. [`Conjunction::simplify`] removes those that it can.
    #[track_caller]
    pub fn project_out(&self, dropped: Range<usize>) -> Conjunction {
        assert!(dropped.end <= self.vars, "only coordinates can be projected out");
        let mut is_hidden: Vec<bool> = (0..self.vars).map(|var| dropped.contains(&var)).collect();
        let mut result = Conjunction { divisions: Vec::new(), ..self.clone() };
        for (var, division) in (self.vars..).zip(&self.divisions) {
            is_hidden.push(division.numerator.terms().any(|(var, _)| is_hidden[var]));
            if is_hidden[var] {
                result.system.inequalities.extend(division.floor_constraints(var));
            } else {
                result.divisions.push(division.clone());
            }
        }
        is_hidden.resize(self.width(), true);
        let mut order: Vec<usize> = (0..self.width()).collect();
        order.sort_by_key(|&var| is_hidden[var]);
        let mut new_number = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| new_number[old] = new);
        result.rename_everywhere(|var| new_number[var]);
        result.vars -= dropped.len();
        result.hidden = self.width() - result.first_hidden();
        result
    }

    /// Takes on the divisions and hidden variables of `other`. Returns its constraints, in terms of
    /// our variables.
    pub(crate) fn adopt(&mut self, other: &Conjunction) -> System {
        let mut images: Vec<Linear> = (0..other.vars).map(Linear::var).collect();
        for Fraction { numerator, denominator } in &other.divisions {
            images.push(self.floor_div(numerator.compose(&images), denominator));
        }
        images.extend((self.width()..).take(other.hidden).map(Linear::var));
        self.hidden += other.hidden;
        let mut system = other.system.clone();
        for row in system.rows_mut().filter(|row| row.width() > other.vars) {
            *row = row.compose(&images);
        }
        system
    }

    pub(crate) fn first_hidden(&self) -> usize {
        self.vars + self.divisions.len()
    }

    /// How many variables there are, of all kinds.
    pub(crate) fn width(&self) -> usize {
        self.first_hidden() + self.hidden
    }

    /// The constraints, followed by those that define the divisions.
    pub(crate) fn full_system(&self) -> System {
        let mut system = self.system.clone();
        let numbered = (self.vars..).zip(&self.divisions);
        system.inequalities.extend(numbered.flat_map(|(var, it)| it.floor_constraints(var)));
        system
    }

    /// The same constraints with every variable hidden, after `vars` new coordinates.
    pub(crate) fn all_hidden(&self, vars: usize) -> Conjunction {
        let system = self.full_system();
        let mut hidden = Conjunction { vars, divisions: Vec::new(), hidden: self.width(), system };
        hidden.rename_in_constraints(|var| var + vars);
        hidden
    }

    /// Appends the values of the divisions that `point` lacks.
    pub(crate) fn extend_point(&self, point: &mut Vec<Integer>) {
        for Fraction { numerator, denominator } in &self.divisions[point.len() - self.vars..] {
            point.push(numerator.evaluate(point).div_floor(denominator));
        }
    }

    pub(crate) fn rename_in_constraints(&mut self, new_number: impl Fn(usize) -> usize) {
        self.system.rows_mut().for_each(|row| *row = row.rename(&new_number));
    }

    pub(crate) fn rename_everywhere(&mut self, new_number: impl Fn(usize) -> usize) {
        self.divisions.iter_mut().for_each(|it| it.numerator = it.numerator.rename(&new_number));
        self.rename_in_constraints(new_number);
    }

    #[track_caller]
    fn expect_own(&self, expr: &Linear) {
        assert!(expr.width() <= self.width(), "a constraint may only use variables that exist");
    }
}
