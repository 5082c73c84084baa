//! An incremental simplex tableau over the rationals, with a denominator for each row.

use crate::system::System;
use crate::{Budget, Fraction, Integer, Linear, Result};

#[derive(Clone, Copy)]
enum Place {
    Row(usize),
    Column(usize),
}

/// The variables, and after them each constraint, are *quantities*. Those in columns are 0, and the
/// rows give the others in terms of them. To roll back, keep a clone.
#[derive(Clone)]
pub(crate) struct Simplex {
    rows: Vec<Fraction>,
    in_row: Vec<usize>,
    in_column: Vec<usize>,
    places: Vec<Place>,
    /// Which quantities must be at least 0.
    is_restricted: Vec<bool>,
}

/// Why a quantity moved no further.
enum Halt {
    Reached,
    Optimal,
    /// It can go on for ever along this column.
    Unbounded(usize),
}

impl Simplex {
    /// `None` if the system has no rational solution. Inequality `i` is quantity `vars + i`.
    pub(crate) fn new(system: &System, vars: usize, budget: &Budget) -> Result<Option<Simplex>> {
        let mut simplex = Simplex {
            rows: Vec::new(),
            in_row: Vec::new(),
            in_column: (0..vars).collect(),
            places: (0..vars).map(Place::Column).collect(),
            is_restricted: vec![false; vars],
        };
        let halves = system.equalities.iter().flat_map(|row| [row.clone(), -row.clone()]);
        for row in system.inequalities.iter().cloned().chain(halves) {
            if !simplex.require(&row, budget)? {
                return Ok(None);
            }
        }
        Ok(Some(simplex))
    }

    /// Adds `form >= 0`. False if no solution is left, and then the tableau is of no further use.
    pub(crate) fn require(&mut self, form: &Linear, budget: &Budget) -> Result<bool> {
        let quantity = self.track(form, budget)?;
        self.restrict(quantity, budget)
    }

    /// The current value of a quantity, rounded down, and whether that is exact.
    pub(crate) fn value(&self, quantity: usize) -> (Integer, bool) {
        let Place::Row(row) = self.places[quantity] else { return (Integer::ZERO, true) };
        let Fraction { numerator, denominator } = &self.rows[row];
        let constant = numerator.constant();
        (constant.div_floor(denominator), constant.mod_floor(denominator).is_zero())
    }

    /// The least value of `form`, rounded up.
    pub(crate) fn minimum(&mut self, form: &Linear, budget: &Budget) -> Result<Option<Integer>> {
        let negated = self.track(&-form.clone(), budget)?;
        let halt = self.push(negated, 1, None, budget)?;
        Ok(matches!(halt, Halt::Optimal).then(|| -self.value(negated).0))
    }

    /// Whether a constraint is 0 at each integer point.
    pub(crate) fn is_tight(&mut self, constraint: usize, budget: &Budget) -> Result<bool> {
        Ok(matches!(self.push(constraint, 1, Some(1), budget)?, Halt::Optimal))
    }

    /// Lifts a constraint if the others imply it at each integer point.
    pub(crate) fn lift_if_implied(&mut self, constraint: usize, budget: &Budget) -> Result<bool> {
        self.is_restricted[constraint] = false;
        let is_implied = matches!(self.push(constraint, -1, Some(1), budget)?, Halt::Optimal);
        if !is_implied {
            self.restrict(constraint, budget)?;
        }
        Ok(is_implied)
    }

    fn track(&mut self, form: &Linear, budget: &Budget) -> Result<usize> {
        let mut row = Fraction::from(Linear::from(form.constant.clone()));
        for (var, factor) in form.terms() {
            match self.places[var] {
                Place::Row(at) => row.add_multiple(factor, &self.rows[at]),
                Place::Column(at) => {
                    let sum = factor * &row.denominator + row.numerator.coefficient(at);
                    row.numerator.set(at, sum);
                }
            }
            budget.spend(row.numerator.cost())?;
        }
        let quantity = self.places.len();
        self.places.push(Place::Row(self.rows.len()));
        self.is_restricted.push(false);
        self.in_row.push(quantity);
        self.rows.push(row);
        Ok(quantity)
    }

    fn restrict(&mut self, quantity: usize, budget: &Budget) -> Result<bool> {
        self.is_restricted[quantity] = true;
        match (self.push(quantity, 1, Some(0), budget)?, self.places[quantity]) {
            (Halt::Optimal, _) => return Ok(false),
            (Halt::Unbounded(column), Place::Row(row)) => self.pivot(row, column, budget)?,
            _ => {}
        }
        Ok(true)
    }

    /// Raises `sign * quantity`, as far as `goal`. Ties go to the lowest quantity, which rules out
    /// cycles.
    fn push(
        &mut self,
        quantity: usize,
        sign: i64,
        goal: Option<i64>,
        budget: &Budget,
    ) -> Result<Halt> {
        loop {
            let (column, way) = match self.places[quantity] {
                Place::Column(_) if goal == Some(0) => return Ok(Halt::Reached),
                Place::Column(column) => (column, sign),
                Place::Row(row) => {
                    let Fraction { numerator, denominator } = &self.rows[row];
                    let height = numerator.constant.clone() * sign;
                    if goal.is_some_and(|goal| height >= denominator.clone() * goal) {
                        return Ok(Halt::Reached);
                    }
                    let moves = numerator.terms().map(|(column, it)| (column, it.signum() * sign));
                    let allowed = moves.filter(|&(column, way)| {
                        way > 0 || !self.is_restricted[self.in_column[column]]
                    });
                    match allowed.min_by_key(|&(column, _)| self.in_column[column]) {
                        Some(found) => found,
                        None => return Ok(Halt::Optimal),
                    }
                }
            };
            match self.first_to_block(column, way, quantity) {
                Some(row) => self.pivot(row, column, budget)?,
                None => return Ok(Halt::Unbounded(column)),
            }
        }
    }

    /// The restricted row that reaches 0 first as `column` moves one way.
    fn first_to_block(&self, column: usize, way: i64, except: usize) -> Option<usize> {
        let slope = |row: usize| self.rows[row].numerator.coefficient(column);
        let height = |row: usize| self.rows[row].numerator.constant();
        let blocks = |&row: &usize| {
            let quantity = self.in_row[row];
            slope(row).signum() == -way && self.is_restricted[quantity] && quantity != except
        };
        (0..self.rows.len()).filter(blocks).min_by(|&a, &b| {
            let by_distance = (height(a) * &slope(b).abs()).cmp(&(height(b) * &slope(a).abs()));
            by_distance.then(self.in_row[a].cmp(&self.in_row[b]))
        })
    }

    fn pivot(&mut self, row: usize, column: usize, budget: &Budget) -> Result {
        let solved =
            std::mem::replace(&mut self.rows[row], Linear::default().into()).solved_for(column);
        let cost = solved.numerator.cost();
        budget.spend(self.rows.len())?;
        for other in self.rows.iter_mut().filter(|other| other.numerator.has(column)) {
            budget.spend(cost)?;
            other.substitute(column, &solved);
        }
        self.rows[row] = solved;
        std::mem::swap(&mut self.in_row[row], &mut self.in_column[column]);
        self.places[self.in_row[row]] = Place::Row(row);
        self.places[self.in_column[column]] = Place::Column(column);
        Ok(())
    }
}
