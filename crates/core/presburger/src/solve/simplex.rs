//! An incremental simplex tableau over the rationals, with a denominator for each row and Bland's rule.
//!
//! To require `x - 2 >= 0`, it adds the row `s = x - 2`, which is negative at `x = 0`, and pivots to
//! `x = s + 2`. Invariant: with every column at 0, no restricted row is negative.

use crate::system::System;
use crate::{Budget, Fraction, Integer, Linear, Result};

#[derive(Clone, Copy)]
enum Position {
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
    positions: Vec<Position>,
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
            positions: (0..vars).map(Position::Column).collect(),
            is_restricted: vec![false; vars],
        };
        let halves = system.equalities.iter().flat_map(|row| [row.clone(), -row]);
        for row in system.inequalities.iter().cloned().chain(halves) {
            if !simplex.require(&row, budget)? {
                return Ok(None);
            }
        }
        Ok(Some(simplex))
    }

    /// Adds `expr >= 0`. False if no solution is left, and then the tableau is of no further use.
    pub(crate) fn require(&mut self, expr: &Linear, budget: &Budget) -> Result<bool> {
        let quantity = self.track(expr, budget)?;
        self.restrict(quantity, budget)
    }

    /// The current value of a quantity, rounded down, and whether that is exact.
    pub(crate) fn value(&self, quantity: usize) -> (Integer, bool) {
        let Position::Row(row) = self.positions[quantity] else { return (Integer::ZERO, true) };
        let Fraction { numerator, denominator } = &self.rows[row];
        let constant = numerator.constant();
        (constant.div_floor(denominator), constant.mod_floor(denominator).is_zero())
    }

    /// The least value of `expr`, rounded up.
    pub(crate) fn minimum(&mut self, expr: &Linear, budget: &Budget) -> Result<Option<Integer>> {
        let negated = self.track(&-expr, budget)?;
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

    fn track(&mut self, expr: &Linear, budget: &Budget) -> Result<usize> {
        let mut row = Fraction::from(Linear::from(&expr.constant));
        for (var, factor) in expr.terms() {
            match self.positions[var] {
                Position::Row(at) => row.add_multiple(factor, &self.rows[at]),
                Position::Column(at) => {
                    let sum = factor * &row.denominator + row.numerator.coefficient(at);
                    row.numerator.set(at, sum);
                }
            }
            budget.spend(row.numerator.cost())?;
        }
        let quantity = self.positions.len();
        self.positions.push(Position::Row(self.rows.len()));
        self.is_restricted.push(false);
        self.in_row.push(quantity);
        self.rows.push(row);
        Ok(quantity)
    }

    fn restrict(&mut self, quantity: usize, budget: &Budget) -> Result<bool> {
        self.is_restricted[quantity] = true;
        match (self.push(quantity, 1, Some(0), budget)?, self.positions[quantity]) {
            (Halt::Optimal, _) => return Ok(false),
            (Halt::Unbounded(column), Position::Row(row)) => self.pivot(row, column, budget)?,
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
            let (column, way) = match self.positions[quantity] {
                Position::Column(_) if goal == Some(0) => return Ok(Halt::Reached),
                Position::Column(column) => (column, sign),
                Position::Row(row) => {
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
        self.positions[self.in_row[row]] = Position::Row(row);
        self.positions[self.in_column[column]] = Position::Column(column);
        Ok(())
    }
}
