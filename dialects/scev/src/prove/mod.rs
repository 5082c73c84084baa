//! Proves comparisons from the conditions that hold at a place.
//!
//! Machine arithmetic is lifted to the integers where it can be shown not to wrap. What is left
//! is a system of linear inequalities, with a few case splits.

mod linear;

use rustc_hash::FxHashMap;
use xopt_arith::IntPredicate::{self, *};
use xopt_ir::prelude::*;

pub(crate) use linear::Linear;

use crate::expr::{BitOp, Expr, Exprs, Extreme, Kind, LoopId, at_most, less};
use Sign::{Signed, Unsigned};

/// How many eliminations one prover may run.
const FUEL: usize = 600;

/// How many case splits one proof may nest.
const SPLITS: usize = 3;

/// How deep a condition is taken apart.
const CONDITION_DEPTH: u32 = 4;

/// What a variable of a [`Linear`] stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Atom {
    /// An expression, under a reading.
    Reading(Expr, Sign),
    /// The number of a loop's iteration.
    Iteration(LoopId),
    /// A quotient by a positive number, rounded down.
    Quotient(Linear, i128),
}

/// A variable, and one row or set of rows among which one holds.
struct Cases(usize, Vec<Vec<Linear>>);

pub(crate) struct Prover<'a> {
    pub(crate) exprs: &'a Exprs,
    atoms: Vec<Atom>,
    bounds: Vec<[Option<i128>; 2]>,
    rows: Vec<Linear>,
    cases: Vec<Cases>,
    lifted: FxHashMap<(Expr, Sign), Option<Linear>>,
    facts: Vec<(Expr, bool)>,
    fuel: usize,
}

fn other(sign: Sign) -> Sign {
    if sign == Signed { Unsigned } else { Signed }
}

/// The rows that make two forms equal.
fn equal(a: &Linear, b: &Linear) -> Vec<Linear> {
    [a.plus(-1, b), b.plus(-1, a)].into_iter().flatten().collect()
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
            (Kind::Bits(BitOp::And) | Kind::Mul, &[a, b]) => {
                Some(([(a, truth), (b, truth)], truth))
            }
            (Kind::Bits(BitOp::Or), &[a, b]) => Some(([(a, truth), (b, truth)], !truth)),
            (Kind::Add, &[one, a]) if self.as_constant(one).is_some() => {
                self.junction(a, !truth).or(Some(([(a, !truth); 2], true)))
            }
            (Kind::Select, &[test, yes, no]) => {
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
        let (&Kind::Compare(predicate), &[a, b]) = (self.kind(condition), self.operands(condition))
        else {
            return None;
        };
        Some(if truth { (predicate, a, b) } else { (predicate.inverse().swapped(), b, a) })
    }
}

impl<'a> Prover<'a> {
    /// A prover for a place where all of `facts` are true. Earlier ones help to read later ones.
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
        facts.iter().for_each(|&fact| _ = prover.assume(fact, true, CONDITION_DEPTH));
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
            Eq => self.rows.extend(equal(&gap, &Linear::default())),
            Ne => {
                let sides = [gap.times(-1)?, gap].map(|side| vec![side.shifted(-1)]);
                self.cases.push(Cases(sides[0][0].terms.last()?.0, sides.into()));
            }
            Slt | Ult => self.rows.push(gap.shifted(-1)),
            _ => self.rows.push(gap),
        }
        Some(())
    }

    /// `b - a`, over the integers.
    pub(crate) fn gap(&mut self, a: Expr, b: Expr, sign: Sign) -> Option<Linear> {
        let (a, b) = (self.lift(a, sign)?, self.lift(b, sign)?);
        b.plus(-1, &a)
    }

    /// Whether a condition of width 1 is known to be true, or false.
    pub(crate) fn decide(&mut self, condition: Expr) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.shows(condition, truth, CONDITION_DEPTH))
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

    /// The variable of an atom, and whether it is new.
    fn variable(&mut self, atom: Atom, bounds: [Option<i128>; 2]) -> (Linear, bool) {
        let known = self.atoms.iter().position(|it| *it == atom);
        if known.is_none() {
            self.atoms.push(atom);
            self.bounds.push(bounds);
        }
        (Linear::variable(known.unwrap_or(self.atoms.len() - 1)), known.is_none())
    }

    fn reading(&mut self, expr: Expr, sign: Sign) -> Linear {
        let range = self.exprs.range(expr);
        let bounds = [range.min(sign), range.max(sign)].map(|it| it.to_i128(sign));
        self.variable(Atom::Reading(expr, sign), bounds).0
    }

    /// The number of a loop's iteration.
    pub(crate) fn iteration(&mut self, id: LoopId) -> Linear {
        let (number, is_new) = self.variable(Atom::Iteration(id), [Some(0), None]);
        if is_new
            && let Some(last) = self.exprs.last_iteration(id)
            && let Some(last) = self.lift(last, Unsigned)
        {
            self.rows.extend(last.plus(-1, &number));
        }
        number
    }

    /// The integer that an expression is under a reading. `None` if it is too wide.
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
        let least = if sign == Signed { -1 << (width - 1) } else { 0 };
        let most = least + (1 << width) - 1;
        let exact = [sign, other(sign)].into_iter().find_map(|parts| {
            let form = self.congruent(expr, parts)?;
            let is_flagged = parts == sign && self.is_exact(expr, sign);
            if is_flagged && self.exprs.loop_of(expr).is_some() {
                self.rows.push(form.clone().shifted(-least));
                self.rows.extend(Linear::constant(most).plus(-1, &form));
            }
            (is_flagged || self.is_within(&form, least, most)).then_some(form)
        });
        let form = exact.or_else(|| self.opaque(expr, sign));
        self.lifted.insert((expr, sign), form.clone());
        form
    }

    /// Whether the form that [`Prover::congruent`] gives needs no check.
    fn is_exact(&self, expr: Expr, sign: Sign) -> bool {
        match *self.exprs.kind(expr) {
            Kind::Extend(own) | Kind::Div(own) | Kind::Rem(own) => own == sign,
            Kind::Extreme(which) => which.sign() == sign,
            Kind::Add => false,
            // The constant in a product is always read as signed.
            Kind::Mul => sign == Signed && self.exprs.no_wrap(expr).holds(sign),
            _ => self.exprs.no_wrap(expr).holds(sign),
        }
    }

    /// An expression that cannot be taken apart. Its signed reading is the main one.
    fn opaque(&mut self, expr: Expr, sign: Sign) -> Option<Linear> {
        if sign == Signed {
            return Some(self.reading(expr, Signed));
        }
        let signed = self.lift(expr, Signed)?;
        if self.is_at_least(&signed, 0) {
            return Some(signed);
        }
        let unsigned = self.reading(expr, Unsigned);
        let wrapped = signed.clone().shifted(1 << self.exprs.width(expr));
        let cases = vec![equal(&unsigned, &signed), equal(&unsigned, &wrapped)];
        self.cases.push(Cases(unsigned.terms[0].0, cases));
        Some(unsigned)
    }

    /// A form that equals an expression modulo its width, with its parts read as `sign` says.
    pub(crate) fn congruent(&mut self, expr: Expr, sign: Sign) -> Option<Linear> {
        let exprs = self.exprs;
        let number = |it, sign| exprs.as_constant(it)?.to_i128(sign);
        match (exprs.kind(expr), exprs.operands(expr)) {
            (Kind::Truncate, &[x]) => self.lift(x, sign),
            (&Kind::Extend(own), &[x]) => self.lift(x, own),
            (Kind::Add, terms) => terms.iter().try_fold(Linear::default(), |sum, &term| {
                sum.plus(1, &self.congruent_term(term, sign)?)
            }),
            (Kind::Mul, &[factor, x]) => {
                let factor = number(factor, Signed)?;
                self.lift(x, sign)?.times(factor)
            }
            (&Kind::Recurrence(id), &[start, step]) => {
                let is_flagged = exprs.no_wrap(expr).holds(sign);
                let step = number(step, if is_flagged { sign } else { Signed })?;
                let start = if is_flagged {
                    self.lift(start, sign)?
                } else {
                    self.congruent_term(start, sign)?
                };
                start.plus(step, &self.iteration(id))
            }
            (kind @ &(Kind::Div(own) | Kind::Rem(own)), &[x, divisor]) => {
                let divisor = number(divisor, own).filter(|&it| it > 0)?;
                // Both readings have the same low bits, so any that can be taken apart will do.
                let is_mask = matches!(kind, Kind::Rem(_)) && divisor.count_ones() == 1;
                let form = self.lift(x, own)?;
                let is_opaque =
                    form.terms.iter().any(|it| self.atoms[it.0] == Atom::Reading(x, own));
                let x = if is_mask && is_opaque { self.lift(x, other(own))? } else { form };
                let (quotient, is_new) =
                    self.variable(Atom::Quotient(x.clone(), divisor), [None; 2]);
                let rest = x.plus(-divisor, &quotient)?;
                if is_new {
                    self.rows.extend([rest.clone(), rest.times(-1)?.shifted(divisor - 1)]);
                }
                Some(if matches!(kind, Kind::Div(_)) { quotient } else { rest })
            }
            (&Kind::Extreme(which), operands) => self.extreme(expr, which, operands),
            _ => None,
        }
    }

    /// As [`Prover::congruent`], for a part of a sum: it may wrap though the sum does not.
    pub(crate) fn congruent_term(&mut self, term: Expr, sign: Sign) -> Option<Linear> {
        match self.exprs.kind(term) {
            Kind::Constant(value) => value.to_i128(Signed).map(Linear::constant),
            Kind::Add | Kind::Mul | Kind::Recurrence(_) => {
                self.congruent(term, sign).or_else(|| self.lift(term, sign))
            }
            _ => self.lift(term, sign),
        }
    }

    fn extreme(&mut self, expr: Expr, which: Extreme, operands: &[Expr]) -> Option<Linear> {
        let sign = which.sign();
        let toward = if matches!(which, Extreme::Max(_)) { 1 } else { -1 };
        if let Some(known) = self.lifted.get(&(expr, sign)) {
            return known.clone();
        }
        let forms: Vec<Linear> =
            operands.iter().map(|&it| self.lift(it, sign)).collect::<Option<_>>()?;
        let lead = |a: &Linear, b: &Linear| a.plus(-1, b)?.times(toward);
        for form in &forms {
            if forms.iter().all(|it| lead(form, it).is_some_and(|it| self.is_at_least(&it, 0))) {
                return Some(form.clone());
            }
        }
        let own = self.reading(expr, sign);
        self.rows.extend(forms.iter().filter_map(|form| lead(&own, form)));
        let cases = forms.iter().map(|form| lead(form, &own).into_iter().collect()).collect();
        self.cases.push(Cases(own.terms[0].0, cases));
        self.lifted.insert((expr, sign), Some(own.clone()));
        Some(own)
    }

    pub(crate) fn is_within(&mut self, form: &Linear, least: i128, most: i128) -> bool {
        self.is_at_least(form, least)
            && form.times(-1).is_some_and(|negated| self.is_at_least(&negated, -most))
    }

    pub(crate) fn is_at_least(&mut self, form: &Linear, least: i128) -> bool {
        let lowest = form.terms.iter().try_fold(form.constant, |sum, &(variable, factor)| {
            sum.checked_add(self.bounds[variable][usize::from(factor < 0)]?.checked_mul(factor)?)
        });
        if lowest >= Some(least) || form.terms.is_empty() {
            return lowest >= Some(least);
        }
        let Some(denial) = Linear::constant(least - 1).plus(-1, form) else { return false };
        let (rows, cases) = self.connected(denial);
        self.refute(rows, &cases[..cases.len().min(SPLITS)])
    }

    /// The rows that bear on one, and the case splits, the nearest first.
    fn connected(&self, goal: Linear) -> (Vec<Linear>, Vec<usize>) {
        let mut reached: Vec<usize> = goal.terms.iter().map(|term| term.0).collect();
        let mut rows = vec![goal];
        let mut cases = Vec::new();
        let mut next = 0;
        let mut is_taken = vec![false; self.rows.len()];
        while let Some(&variable) = reached.get(next) {
            next += 1;
            let mut reach = |row: &Linear| {
                for &(other, _) in &row.terms {
                    if !reached.contains(&other) {
                        reached.push(other);
                    }
                }
            };
            for (row, is_taken) in self.rows.iter().zip(&mut is_taken) {
                if row.terms.iter().any(|it| it.0 == variable) && !std::mem::replace(is_taken, true)
                {
                    reach(row);
                    rows.push(row.clone());
                }
            }
            for (number, it) in self.cases.iter().enumerate().filter(|it| it.1.0 == variable) {
                it.1.iter().flatten().for_each(&mut reach);
                cases.push(number);
            }
            let [least, most] = self.bounds[variable];
            let own = Linear::variable(variable);
            rows.extend(most.and_then(|most| Linear::constant(most).plus(-1, &own)));
            rows.extend(least.map(|least| own.shifted(-least)));
        }
        (rows, cases)
    }

    fn refute(&mut self, rows: Vec<Linear>, splits: &[usize]) -> bool {
        let Some(fuel) = self.fuel.checked_sub(1) else { return false };
        self.fuel = fuel;
        let Some((&split, later)) = splits.split_first() else {
            return linear::is_infeasible(rows);
        };
        linear::is_infeasible(rows.clone())
            || (0..self.cases[split].1.len())
                .all(|case| self.refute([&rows[..], &self.cases[split].1[case]].concat(), later))
    }
}
