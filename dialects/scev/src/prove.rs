//! Proves comparisons from the conditions that hold at some point.
//!
//! Machine arithmetic is lifted to the integers where it can be shown not to wrap. What is left
//! is a system of linear inequalities, with a few case splits, which Fourier-Motzkin elimination
//! must refute once the goal is denied. So under `i < n`, `i + 1` cannot wrap, and is at most `n`.
//!
//! Invariant: each row is true of the integers that its atoms stand for.

use rustc_hash::FxHashMap;
use xopt_ir::IntPredicate::{self, *};
use xopt_ir::prelude::*;
use xopt_presburger::is_plainly_infeasible;

use xopt_analysis::{Bounds, LinearExpr};

use crate::expr::{BitOp, Expr, ExprKind, Exprs, LoopId, MinMax, at_most, less};
use Sign::{Signed, Unsigned};

/// How many eliminations one prover may run.
const FUEL: usize = 600;

/// How many case splits one proof may nest.
const MAX_SPLITS: usize = 3;

/// How deep a condition is taken apart.
const MAX_CONDITION_DEPTH: u32 = 4;

/// A sum over numbered [`Atom`]s. As a row, it is at least zero.
pub(crate) type Linear = LinearExpr<usize, i128>;

/// What a variable of a [`Linear`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Atom {
    /// An expression, under a signedness.
    Value(Expr, Sign),
    /// The number of a loop's iteration.
    Iteration(LoopId),
    /// A quotient by a positive number, rounded down.
    Quotient(Linear, i128),
}

/// Sets of rows about a variable, among which one holds.
struct Cases {
    variable: usize,
    cases: Vec<Vec<Linear>>,
}

pub(crate) struct Prover<'a> {
    pub(crate) exprs: &'a Exprs,
    atoms: Vec<Atom>,
    bounds: Vec<Bounds>,
    rows: Vec<Linear>,
    cases: Vec<Cases>,
    lifted: FxHashMap<(Expr, Sign), Option<Linear>>,
    facts: Vec<(Expr, bool)>,
    fuel: usize,
}

fn other(sign: Sign) -> Sign {
    if sign == Signed { Unsigned } else { Signed }
}

/// The rows that make two sums equal.
fn equal(a: &Linear, b: &Linear) -> Vec<Linear> {
    [a.minus(b), b.minus(a)].into_iter().flatten().collect()
}

impl Exprs {
    /// Two conditions, each with the truth that it must have for `condition` to be `truth`; and
    /// whether both must, rather than either.
    pub(crate) fn junction(
        &self,
        condition: Expr,
        truth: bool,
    ) -> Option<([(Expr, bool); 2], bool)> {
        match (self.kind(condition), self.operands(condition)) {
            (ExprKind::Bits(BitOp::And) | ExprKind::Mul, &[a, b]) => {
                Some(([(a, truth), (b, truth)], truth))
            }
            (ExprKind::Bits(BitOp::Or), &[a, b]) => Some(([(a, truth), (b, truth)], !truth)),
            (ExprKind::Add, &[one, a]) if self.as_constant(one).is_some() => {
                self.junction(a, !truth).or(Some(([(a, !truth); 2], true)))
            }
            (ExprKind::Select, &[test, yes, no]) => {
                let fixed = |arm| self.as_constant(arm).map(|it| it.is_one() == truth);
                let (when, arm, suffices) = match (fixed(yes), fixed(no)) {
                    (_, Some(suffices)) => (true, yes, suffices),
                    (Some(suffices), _) => (false, no, suffices),
                    _ => return None,
                };
                Some(([(test, when != suffices), (arm, truth)], !suffices))
            }
            _ => None,
        }
    }

    /// The comparison that holds when `condition` is `truth`. It is never a "greater".
    pub(crate) fn comparison(
        &self,
        condition: Expr,
        truth: bool,
    ) -> Option<(IntPredicate, Expr, Expr)> {
        let (&ExprKind::Compare(predicate), &[a, b]) =
            (self.kind(condition), self.operands(condition))
        else {
            return None;
        };
        Some(if truth { (predicate, a, b) } else { (predicate.inverse().swapped(), b, a) })
    }
}

impl<'a> Prover<'a> {
    /// A prover for a context where all of `facts` are true. Earlier ones help to read later ones.
    pub(crate) fn new(exprs: &'a Exprs, facts: &[Expr]) -> Prover<'a> {
        let mut prover = Prover {
            exprs,
            atoms: Vec::new(),
            bounds: Vec::new(),
            rows: Vec::new(),
            cases: Vec::new(),
            lifted: FxHashMap::default(),
            facts: Vec::new(),
            fuel: FUEL,
        };
        for &fact in facts {
            prover.assume(fact, true, MAX_CONDITION_DEPTH);
        }
        prover.fuel = FUEL;
        prover
    }

    fn assume(&mut self, condition: Expr, truth: bool, depth: u32) -> Option<()> {
        self.facts.push((condition, truth));
        if let Some((sides, true)) = self.exprs.junction(condition, truth) {
            for (side, truth) in sides {
                self.assume(side, truth, depth.checked_sub(1)?);
            }
        }
        let (predicate, a, b) = self.exprs.comparison(condition, truth)?;
        let gap =
            self.gap(a, b, if matches!(predicate, Eq | Ne) { Signed } else { predicate.sign() })?;
        match predicate {
            Eq => self.rows.extend(equal(&gap, &Linear::constant(0))),
            Ne => {
                let cases = vec![vec![gap.negated().offset(-1)?], vec![gap.offset(-1)?]];
                self.cases.push(Cases { variable: gap.atoms().last()?, cases });
            }
            Slt | Ult => self.rows.push(gap.offset(-1)?),
            _ => self.rows.push(gap),
        }
        Some(())
    }

    /// `b - a`, over the integers.
    pub(crate) fn gap(&mut self, a: Expr, b: Expr, sign: Sign) -> Option<Linear> {
        let a = self.lift(a, sign)?;
        self.lift(b, sign)?.minus(&a)
    }

    /// Whether a condition of width 1 is known to be true, or false.
    pub(crate) fn decide(&mut self, condition: Expr) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.shows(condition, truth, MAX_CONDITION_DEPTH))
    }

    fn shows(&mut self, condition: Expr, truth: bool, depth: u32) -> bool {
        if let Some(value) = self.exprs.as_constant(condition) {
            value.is_one() == truth
        } else if self.facts.contains(&(condition, truth)) {
            true
        } else if let Some((predicate, a, b)) = self.exprs.comparison(condition, truth) {
            self.proves(predicate, a, b)
        } else if let Some((sides, both)) = self.exprs.junction(condition, truth) {
            let mut shown = sides.iter().map(|it| depth > 0 && self.shows(it.0, it.1, depth - 1));
            if both { shown.all(|it| it) } else { shown.any(|it| it) }
        } else {
            false
        }
    }

    /// Whether a comparison is known to hold.
    pub(crate) fn proves(&mut self, predicate: IntPredicate, a: Expr, b: Expr) -> bool {
        if let Some(holds) = self.exprs.order_by_range(predicate, a, b) {
            return holds;
        }
        match predicate {
            Eq => self.proves(at_most(Signed), a, b) && self.proves(at_most(Signed), b, a),
            Ne => [Signed, Unsigned]
                .into_iter()
                .any(|sign| self.proves(less(sign), a, b) || self.proves(less(sign), b, a)),
            Sgt | Sge | Ugt | Uge => self.proves(predicate.swapped(), b, a),
            _ => self
                .gap(a, b, predicate.sign())
                .is_some_and(|gap| self.is_at_least(&gap, matches!(predicate, Slt | Ult).into())),
        }
    }

    pub(crate) fn atom(&self, variable: usize) -> &Atom {
        &self.atoms[variable]
    }

    pub(crate) fn has_quotient(&self, sum: &Linear) -> bool {
        sum.atoms().any(|variable| matches!(self.atom(variable), Atom::Quotient(..)))
    }

    /// The variable of an atom, and whether it is new.
    fn variable(&mut self, atom: Atom, bounds: Bounds) -> (Linear, bool) {
        let known = self.atoms.iter().position(|it| *it == atom);
        if known.is_none() {
            self.atoms.push(atom);
            self.bounds.push(bounds);
        }
        (Linear::atom(known.unwrap_or(self.atoms.len() - 1)), known.is_none())
    }

    fn value(&mut self, expr: Expr, sign: Sign) -> Linear {
        self.variable(Atom::Value(expr, sign), Bounds::of_range(&self.exprs.range(expr), sign)).0
    }

    /// The number of a loop's iteration.
    pub(crate) fn iteration(&mut self, id: LoopId) -> Linear {
        let (number, is_new) = self.variable(Atom::Iteration(id), Bounds::between(0, i128::MAX));
        if is_new
            && let Some(last) = self.exprs.last_iteration(id)
            && let Some(last) = self.lift(last, Unsigned)
        {
            self.rows.extend(last.minus(&number));
        }
        number
    }

    /// The integer that an expression is under a signedness. `None` if it is too wide.
    pub(crate) fn lift(&mut self, expr: Expr, sign: Sign) -> Option<Linear> {
        let width = self.exprs.width(expr);
        if width > 64 || self.fuel == 0 || expr == Expr::COULD_NOT_COMPUTE {
            return None;
        }
        if let Some(value) = self.exprs.as_constant(expr) {
            return value.to_i128(sign).map(Linear::constant);
        }
        if let Some(known) = self.lifted.get(&(expr, sign)) {
            return known.clone();
        }
        self.fuel -= 1;
        let min = if sign == Signed { -1 << (width - 1) } else { 0 };
        let max = min + (1 << width) - 1;
        let exact = [sign, other(sign)].into_iter().find_map(|parts| {
            let sum = self.congruent(expr, parts)?;
            let is_flagged = parts == sign && self.is_exact(expr, sign);
            if is_flagged && self.exprs.loop_of(expr).is_some() {
                self.rows.extend(sum.offset(-min));
                self.rows.extend(Linear::constant(max).minus(&sum));
            }
            (is_flagged || self.is_within(&sum, min, max)).then_some(sum)
        });
        let sum = exact.or_else(|| self.opaque(expr, sign));
        self.lifted.insert((expr, sign), sum.clone());
        sum
    }

    /// Whether the sum that [`Prover::congruent`] gives needs no check.
    fn is_exact(&self, expr: Expr, sign: Sign) -> bool {
        match *self.exprs.kind(expr) {
            ExprKind::Extend(own) | ExprKind::Div(own) | ExprKind::Rem(own) => own == sign,
            ExprKind::MinMax(which) => which.sign() == sign,
            ExprKind::Add => false,
            // The constant in a product is always read as signed.
            ExprKind::Mul => sign == Signed && self.exprs.no_wrap(expr).holds(sign),
            _ => self.exprs.no_wrap(expr).holds(sign),
        }
    }

    /// An expression that cannot be taken apart. Its signed value is the main one.
    fn opaque(&mut self, expr: Expr, sign: Sign) -> Option<Linear> {
        if sign == Signed {
            return Some(self.value(expr, Signed));
        }
        let signed = self.lift(expr, Signed)?;
        if self.is_at_least(&signed, 0) {
            return Some(signed);
        }
        let unsigned = self.value(expr, Unsigned);
        let wrapped = signed.offset(1 << self.exprs.width(expr))?;
        let cases = vec![equal(&unsigned, &signed), equal(&unsigned, &wrapped)];
        self.cases.push(Cases { variable: unsigned.terms()[0].0, cases });
        Some(unsigned)
    }

    /// A sum that equals an expression modulo its width, with its parts read as `sign` says.
    pub(crate) fn congruent(&mut self, expr: Expr, sign: Sign) -> Option<Linear> {
        let exprs = self.exprs;
        let number = |it, sign| exprs.as_constant(it)?.to_i128(sign);
        match (exprs.kind(expr), exprs.operands(expr)) {
            (ExprKind::Truncate, &[x]) => self.lift(x, sign),
            (&ExprKind::Extend(own), &[x]) => self.lift(x, own),
            (ExprKind::Add, terms) => terms.iter().try_fold(Linear::constant(0), |sum, &term| {
                sum.plus(1, &self.congruent_term(term, sign)?)
            }),
            (ExprKind::Mul, &[factor, x]) => {
                let factor = number(factor, Signed)?;
                self.lift(x, sign)?.times(factor)
            }
            (&ExprKind::Recurrence(id), &[start, step]) => {
                let is_flagged = exprs.no_wrap(expr).holds(sign);
                let step = number(step, if is_flagged { sign } else { Signed })?;
                let start = if is_flagged {
                    self.lift(start, sign)?
                } else {
                    self.congruent_term(start, sign)?
                };
                start.plus(step, &self.iteration(id))
            }
            (kind @ &(ExprKind::Div(own) | ExprKind::Rem(own)), &[x, divisor]) => {
                let divisor = number(divisor, own).filter(|&it| it > 0)?;
                // Signed and unsigned have the same low bits, so any that can be taken apart will do.
                let is_mask = matches!(kind, ExprKind::Rem(_)) && divisor.count_ones() == 1;
                let sum = self.lift(x, own)?;
                let is_opaque = sum.atoms().any(|it| self.atoms[it] == Atom::Value(x, own));
                let x = if is_mask && is_opaque { self.lift(x, other(own))? } else { sum };
                let (quotient, is_new) =
                    self.variable(Atom::Quotient(x.clone(), divisor), Bounds::ANY);
                let rest = x.plus(-divisor, &quotient)?;
                if is_new {
                    self.rows.extend([rest.clone(), rest.negated().offset(divisor - 1)?]);
                }
                Some(if matches!(kind, ExprKind::Div(_)) { quotient } else { rest })
            }
            (&ExprKind::MinMax(which), operands) => self.min_max(expr, which, operands),
            _ => None,
        }
    }

    /// As [`Prover::congruent`], for a part of a sum: it may wrap though the sum does not.
    pub(crate) fn congruent_term(&mut self, term: Expr, sign: Sign) -> Option<Linear> {
        match self.exprs.kind(term) {
            ExprKind::Constant(value) => value.to_i128(Signed).map(Linear::constant),
            ExprKind::Add | ExprKind::Mul | ExprKind::Recurrence(_) => {
                self.congruent(term, sign).or_else(|| self.lift(term, sign))
            }
            _ => self.lift(term, sign),
        }
    }

    fn min_max(&mut self, expr: Expr, which: MinMax, operands: &[Expr]) -> Option<Linear> {
        let sign = which.sign();
        let toward = if matches!(which, MinMax::Max(_)) { 1 } else { -1 };
        if let Some(known) = self.lifted.get(&(expr, sign)) {
            return known.clone();
        }
        let sums: Vec<Linear> =
            operands.iter().map(|&it| self.lift(it, sign)).collect::<Option<_>>()?;
        let lead = |a: &Linear, b: &Linear| a.minus(b)?.times(toward);
        for sum in &sums {
            if sums.iter().all(|it| lead(sum, it).is_some_and(|it| self.is_at_least(&it, 0))) {
                return Some(sum.clone());
            }
        }
        let own = self.value(expr, sign);
        self.rows.extend(sums.iter().filter_map(|sum| lead(&own, sum)));
        let cases = sums.iter().map(|sum| lead(sum, &own).into_iter().collect()).collect();
        self.cases.push(Cases { variable: own.terms()[0].0, cases });
        self.lifted.insert((expr, sign), Some(own.clone()));
        Some(own)
    }

    pub(crate) fn is_within(&mut self, sum: &Linear, min: i128, max: i128) -> bool {
        self.is_at_least(sum, min) && self.is_at_least(&sum.negated(), -max)
    }

    pub(crate) fn is_at_least(&mut self, sum: &Linear, min: i128) -> bool {
        let lowest = Bounds::of_linear(sum, |variable| self.bounds[variable]).min();
        if lowest >= min || sum.terms().is_empty() {
            return lowest >= min;
        }
        let Some(denial) = Linear::constant(min - 1).minus(sum) else { return false };
        let (rows, cases) = self.connected(denial);
        self.refute(rows, &cases[..cases.len().min(MAX_SPLITS)])
    }

    /// The rows that bear on one, and the case splits, the nearest first.
    fn connected(&self, goal: Linear) -> (Vec<Linear>, Vec<usize>) {
        let mut reached: Vec<usize> = goal.atoms().collect();
        let mut rows = vec![goal];
        let mut cases = Vec::new();
        let mut next = 0;
        let mut is_taken = vec![false; self.rows.len()];
        while let Some(&variable) = reached.get(next) {
            next += 1;
            let mut reach = |row: &Linear| {
                for other in row.atoms() {
                    if !reached.contains(&other) {
                        reached.push(other);
                    }
                }
            };
            for (row, is_taken) in self.rows.iter().zip(&mut is_taken) {
                if row.coefficient(variable) != 0 && !std::mem::replace(is_taken, true) {
                    reach(row);
                    rows.push(row.clone());
                }
            }
            for (number, split) in self.cases.iter().enumerate() {
                if split.variable == variable {
                    split.cases.iter().flatten().for_each(&mut reach);
                    cases.push(number);
                }
            }
            let [min, max] = self.bounds[variable].ends::<i128>();
            let own = Linear::atom(variable);
            rows.extend(max.and_then(|max| Linear::constant(max).minus(&own)));
            rows.extend(min.map(|min| own.with_constant(-min)));
        }
        (rows, cases)
    }

    fn refute(&mut self, rows: Vec<Linear>, splits: &[usize]) -> bool {
        let Some(fuel) = self.fuel.checked_sub(1) else { return false };
        self.fuel = fuel;
        if is_plainly_infeasible(rows.iter().map(|row| (row.terms(), row.constant))) {
            return true;
        }
        let Some((&split, later)) = splits.split_first() else { return false };
        (0..self.cases[split].cases.len())
            .all(|case| self.refute([&rows[..], &self.cases[split].cases[case]].concat(), later))
    }
}
