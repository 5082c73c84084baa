//! Parametric integer programming, after Feautrier: a lexicographic dual simplex method with Gomory
//! cuts, which splits the parameters' space wherever a sign depends on them. The least `x` with
//! `x >= 0` and `x >= n` has two leaves: `0` where `n <= 0`, and `n` where `n > 0`.
//!
//! Invariant: each column is lexicographically positive, so the unknowns only ever rise.

use crate::system::System;
use crate::{Budget, Conjunction, Fraction, Integer, Linear, Result};

/// A part of the parameters' space, and the least solution there.
pub(crate) struct Leaf {
    /// It has no hidden variables.
    pub(crate) context: Conjunction,
    /// Each unknown over the variables of `context`, where the division is exact; or `None` if it
    /// has no least value.
    pub(crate) values: Vec<Option<Fraction>>,
}

/// The variables of a row are the columns, then a number M, and then those of the context. M is
/// larger than anything else and a multiple of everything; the rows for the unknowns come first and
/// hold `unknown + M`, so that they are never negative.
#[derive(Clone)]
struct Tableau {
    unknowns: usize,
    rows: Vec<Row>,
    context: Conjunction,
    /// Points of the context, divisions included. They often show a sign without a query.
    witnesses: Vec<Vec<Integer>>,
}

#[derive(Clone)]
struct Row {
    value: Fraction,
    /// Whether it is known to be at least 0 in the whole context.
    holds: bool,
}

/// The least `unknowns` that satisfy `system`, in which they follow the variables and divisions of
/// `context`. The leaves are disjoint, and cover just the parameters that have a solution.
pub(crate) fn solve(
    context: Conjunction,
    system: &System,
    unknowns: usize,
    budget: &Budget,
) -> Result<Vec<Leaf>> {
    let mut open = Vec::from_iter(Tableau::new(context, system, unknowns, budget)?);
    let mut leaves = Vec::new();
    while let Some(tableau) = open.pop() {
        leaves.extend(tableau.descend(&mut open, budget)?);
    }
    Ok(leaves)
}

impl Tableau {
    fn new(
        context: Conjunction,
        system: &System,
        unknowns: usize,
        budget: &Budget,
    ) -> Result<Option<Tableau>> {
        let known = context.width();
        let row = |expr: &Linear| {
            let mut expr =
                expr.rename(|var| if var < known { unknowns + 1 + var } else { var - known });
            let sum = (0..unknowns).fold(Integer::ZERO, |sum, var| sum + expr.coefficient(var));
            expr.set(unknowns, -sum);
            Row { value: expr.into(), holds: false }
        };
        budget.spend(system.cost().saturating_add(unknowns * unknowns))?;
        let columns = (0..unknowns).map(|var| Row { value: Linear::var(var).into(), holds: true });
        let rows =
            columns.chain(system.inequalities.iter().chain(&system.equalities).map(row)).collect();
        let mut tableau = Tableau { unknowns, rows, context, witnesses: Vec::new() };
        for _ in &system.equalities {
            let equality = tableau.rows.pop().expect("there is a row for each equality").value;
            // Removing the last column keeps the others lexicographically positive.
            match (0..unknowns).rfind(|&column| equality.numerator.has(column)) {
                Some(column) => {
                    let mut solved = equality.solved_for(column);
                    solved.numerator.take(column);
                    tableau.substitute(column, &solved, budget)?;
                }
                None => tableau.context.add_equality(tableau.parametric_part(&equality)),
            }
        }
        Ok(tableau.can_hold(&Linear::default(), budget)?.then_some(tableau))
    }

    /// Follows one branch to its end, and leaves the others in `open`.
    fn descend(mut self, open: &mut Vec<Tableau>, budget: &Budget) -> Result<Option<Leaf>> {
        loop {
            if let Some(row) = self.violated_row(open, budget)? {
                let Some(column) = self.pivot_column(row) else { return Ok(None) };
                let solved = self.rows[row].value.solved_for(column);
                self.substitute(column, &solved, budget)?;
            } else if !self.cut(budget)? {
                let value = |Row { value, .. }: &Row| {
                    let is_bounded =
                        *value.numerator.coefficient(self.unknowns) == value.denominator;
                    let numerator = self.parametric_part(value);
                    let denominator = value.denominator.clone();
                    is_bounded.then_some(Fraction { numerator, denominator })
                };
                let values = self.rows[..self.unknowns].iter().map(value).collect();
                return Ok(Some(Leaf { context: self.context, values }));
            }
        }
    }

    /// A row that is negative in the whole context, which is narrowed if need be.
    fn violated_row(&mut self, open: &mut Vec<Tableau>, budget: &Budget) -> Result<Option<usize>> {
        budget.spend(self.rows.len())?;
        let big = self.unknowns;
        for (index, row) in self.rows.iter_mut().enumerate().filter(|(_, row)| !row.holds) {
            let expr = &row.value.numerator;
            let sign = match expr.coefficient(big).signum() {
                0 if expr.width() > big => continue,
                0 => expr.constant.signum(),
                sign => sign,
            };
            if sign < 0 {
                return Ok(Some(index));
            }
            row.holds = true;
        }
        let mut undecided = None;
        for index in 0..self.rows.len() {
            if !self.rows[index].holds {
                let expr = self.parametric_part(&self.rows[index].value);
                if !self.can_hold(&expr.negate(), budget)? {
                    self.rows[index].holds = true;
                } else if !self.can_hold(&expr, budget)? {
                    return Ok(Some(index));
                } else {
                    undecided.get_or_insert((index, expr));
                }
            }
        }
        let Some((index, expr)) = undecided else { return Ok(None) };
        budget.spend(self.rows.iter().map(|row| row.value.numerator.width()).sum())?;
        let mut other = self.clone();
        self.narrow(expr.negate());
        other.narrow(expr);
        other.rows[index].holds = true;
        open.push(other);
        Ok(Some(index))
    }

    /// Of the columns that raise `row`, the one that raises the unknowns least in doing so.
    fn pivot_column(&self, row: usize) -> Option<usize> {
        let slope = |column| self.rows[row].value.numerator.coefficient(column);
        (0..self.unknowns).filter(|&column| slope(column).signum() > 0).min_by(|&a, &b| {
            let exprs = self.rows[..self.unknowns].iter().map(|row| &row.value.numerator);
            let mut orders =
                exprs.map(|it| (it.coefficient(a) * slope(b)).cmp(&(it.coefficient(b) * slope(a))));
            orders.find(|order| order.is_ne()).unwrap_or(a.cmp(&b))
        })
    }

    fn substitute(&mut self, column: usize, value: &Fraction, budget: &Budget) -> Result {
        let cost = value.numerator.cost();
        for row in self.rows.iter_mut().filter(|row| row.value.numerator.has(column)) {
            budget.spend(cost)?;
            row.value.substitute(column, value);
            row.holds = false;
        }
        Ok(())
    }

    /// Adds a row that cuts off the first unknown that may be a fraction. False if none may.
    fn cut(&mut self, budget: &Budget) -> Result<bool> {
        for unknown in 0..self.unknowns {
            let value = self.rows[unknown].value.clone();
            let denominator = &value.denominator;
            if denominator.is_unit() {
                continue;
            }
            let mut shortfall = -self.parametric_part(&value);
            shortfall.map(|it| it.mod_floor(denominator));
            let quotient = self.context.floor_div(shortfall.clone(), denominator.clone());
            self.witnesses.iter_mut().for_each(|point| self.context.extend_point(point));
            let shortfall = shortfall - quotient * denominator;
            if self.can_hold(&(&shortfall - 1), budget)? {
                let parts = (0..self.unknowns)
                    .map(|it| value.numerator.coefficient(it).mod_floor(denominator));
                let numerator =
                    Linear::new(parts, 0) - shortfall.rename(|var| self.unknowns + 1 + var);
                self.rows.push(Row { value: Fraction { numerator, ..value }, holds: false });
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn parametric_part(&self, value: &Fraction) -> Linear {
        let expr = &value.numerator;
        let parameters = self.unknowns + 1..expr.width();
        Linear::new(parameters.map(|var| expr.coefficient(var)), &expr.constant)
    }

    /// Whether `expr` is at least 0 somewhere in the context.
    fn can_hold(&mut self, expr: &Linear, budget: &Budget) -> Result<bool> {
        budget.spend(self.witnesses.len() * expr.width())?;
        if self.witnesses.iter().any(|point| expr.evaluate(point).signum() >= 0) {
            return Ok(true);
        }
        let Some(point) = self.context.witness(Some(expr.clone()), budget)? else {
            return Ok(false);
        };
        self.witnesses.push(point);
        Ok(true)
    }

    fn narrow(&mut self, expr: Linear) {
        self.witnesses.retain(|point| expr.evaluate(point).signum() >= 0);
        self.context.add_inequality(expr);
    }
}
