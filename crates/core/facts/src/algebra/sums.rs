//! Sums and products of integers, and the way from an expression back to a term.

use xopt_ir::prelude::*;

use crate::TermKind::*;
use crate::table::Binary;
use crate::term::Linear;
use crate::{Class, Facts, Number, Term, TermKind};

/// Atoms inside one another that are searched for one that might cancel.
const MAX_HELD_DEPTH: u32 = 3;

impl Facts {
    pub(super) fn sum(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, ty, a, b } = self.as_binary(term);
        if !self.is_sum(term) {
            return if kind == Mul { self.product(term) } else { None };
        }
        let expr = self.linear(term);
        let [left, right] = [a, b].map(|it| self.view(it).terms().len());
        // Where nothing cancels, the program's own grouping is likely to be shared.
        let is_plain = expr.terms().len() == left + right;
        if is_plain && left > 0 && right > 0 {
            let whole = expr.with_constant(0);
            if !self.sums.contains_key(&whole) {
                let [left, right] = [a, b].map(|it| self.linear(it));
                let parts = [&left, &right].map(|it| self.plain(&it.with_constant(0), ty));
                let mut grouped = self.intern(kind, ty, &[parts[0]?, parts[1]?]);
                let factors = |it: &(Term, i64)| {
                    it.1.abs() > 1 && right.terms().iter().any(|other| other.1.abs() == it.1.abs())
                };
                if left.is_decreasing() || right.is_decreasing() || left.terms().iter().any(factors)
                {
                    let regrouped = self.plain(&whole, ty);
                    grouped = self.cheaper(grouped, regrouped);
                }
                self.sums.insert(whole, grouped);
            }
        }
        // The atoms of each operand have been tried against one another already.
        let best = self.of_parts(&expr, is_plain.then_some(a), ty)?;
        Some(if self.args(best).is_empty() { best } else { self.cheaper(best, Some(term)) })
    }

    /// Takes constant factors out of a product, where sums can see them.
    fn product(&mut self, term: Term) -> Option<Term> {
        let factor = |operand: Term| match *self.view(operand).terms() {
            [only] if self.view(operand).constant == 0 => only,
            _ => (operand, 1),
        };
        let (a, i) = factor(self.pair(term).0);
        let (b, j) = factor(self.pair(term).1);
        let times = i.checked_mul(j).filter(|&it| it != 1)?;
        let inner = self.binary(Mul, a, b);
        let times = self.literal(self.ty(a), times)?;
        let outer = self.binary(Mul, inner, times);
        (self.excess(outer, term) <= 0).then_some(outer)
    }

    pub(super) fn literal(&mut self, ty: Type, value: i64) -> Option<Term> {
        if let Some(&known) = self.literals.get(&(ty, value)) {
            return known;
        }
        let literal = self.number(ty, Number::Int(value.into()));
        self.literals.insert((ty, value), literal);
        literal
    }

    /// The term that stands for an expression, with its atoms left as they are.
    pub(super) fn plain(&mut self, expr: &Linear, ty: Type) -> Option<Term> {
        match expr.terms()[..] {
            [] => return self.literal(ty, expr.constant),
            [(atom, 1)] if expr.constant == 0 => return Some(atom),
            _ => {}
        }
        if expr.constant != 0 && !expr.is_decreasing() && Class::sign(ty) == Sign::Signed {
            // There are many of these, and each is as quick to find again as to look up.
            let args = [self.plain(&expr.with_constant(0), ty)?, self.literal(ty, expr.constant)?];
            return Some(self.intern(Add, ty, &args));
        } else if let Some(&term) = self.sums.get(expr) {
            return Some(term);
        }
        let atoms = expr.with_constant(0);
        let content = expr.content();
        let constant = Linear::constant(expr.constant);
        let (kind, a, b) = if expr.is_decreasing() && (content == 1 || expr.constant != 0) {
            (Sub, constant, atoms.negated())
        } else if expr.constant < 0 && Class::sign(ty) == Sign::Unsigned {
            (Sub, atoms, constant.negated())
        } else if expr.constant != 0 {
            (Add, atoms, constant)
        } else if content > 1 {
            let factor = if expr.is_decreasing() { -content } else { content };
            (Mul, expr.divided_by(factor), Linear::constant(factor))
        } else {
            match self.halves(expr) {
                (a, b) if b.is_decreasing() => (Sub, a, b.negated()),
                (a, b) if a.is_decreasing() => (Sub, b, a.negated()),
                (a, b) => (Add, a, b),
            }
        };
        let args = [self.plain(&a, ty)?, self.plain(&b, ty)?];
        let term = self.intern(kind, ty, &args);
        self.sums.insert(expr.clone(), term);
        Some(term)
    }

    /// Splits several atoms: so that one part exists already, or else so that a factor is shared.
    fn halves(&self, expr: &Linear) -> (Linear, Linear) {
        let (newest, times) = expr.terms()[expr.terms().len() - 1];
        let exists =
            |&it: &Term| expr.terms().len() > 2 && self.sums.contains_key(&expr.without(it));
        let single = expr.atoms().rev().find(exists);
        let is_uniform = expr.terms().iter().all(|it| it.1.abs() == 1);
        let goes_last = |atom, coefficient: i64| match single.or(is_uniform.then_some(newest)) {
            Some(single) => atom == single,
            None => coefficient.abs() == times.abs(),
        };
        (expr.filtered(|atom, times| !goes_last(atom, times)), expr.filtered(goes_last))
    }

    /// The simplest term for an expression.
    pub(super) fn of_linear(&mut self, expr: &Linear, ty: Type) -> Option<Term> {
        self.of_parts(expr, None, ty)
    }

    /// The same. Given a part of the expression, it only tries that part's atoms against the others.
    fn of_parts(&mut self, expr: &Linear, part: Option<Term>, ty: Type) -> Option<Term> {
        let mut best = self.plain(expr, ty)?;
        let are_strangers = |facts: &Facts, a: Term, b: Term| {
            let has = |part, atom| facts.view(part).coefficient(atom) != 0;
            part.is_none_or(|part| has(part, a) != has(part, b))
        };
        let is_exact = Class::of(ty) == Class::Exact;
        for &(atom, times) in expr.terms() {
            if self.args(atom).is_empty() || atom == best {
                continue;
            }
            let kind = self.kind(atom);
            match kind {
                Min | Max | Div | Select if is_exact => {
                    let is_promising = match expr.terms().len() {
                        1 => times < 0 && kind == Div || self.has_constants(atom),
                        _ => expr.atoms().take_while(|&it| it < atom).any(|other| {
                            are_strangers(self, atom, other)
                                && self.holds(atom, other, MAX_HELD_DEPTH)
                        }),
                    };
                    if is_promising {
                        self.consider(&mut best, |it| it.absorb(atom, times, &expr.without(atom)));
                    }
                    if kind == Div {
                        self.with_remainder(&mut best, expr, atom);
                    }
                }
                Ramp | Broadcast => return self.merge_lanes(expr, ty).or(Some(best)),
                _ => {}
            }
            for other in expr.atoms().take_while(|&it| it < atom) {
                if self.node(atom).leaves & self.node(other).leaves != 0
                    && are_strangers(self, atom, other)
                {
                    let (a, b) = if times > 0 { (atom, other) } else { (other, atom) };
                    self.merge_atoms(&mut best, expr, a, b);
                }
            }
        }
        Some(best)
    }

    /// Whether a constant might be gathered with those inside an atom.
    fn has_constants(&self, atom: Term) -> bool {
        let arms = &self.args(atom)[usize::from(self.is(atom, Select))..];
        arms.iter().any(|&it| self.is_sum(it) && self.view(it).constant != 0)
            || arms.iter().all(|&it| self.as_int(it).is_some())
    }

    /// Whether an atom has another inside it, where that might cancel.
    fn holds(&self, atom: Term, wanted: Term, reach: u32) -> bool {
        let is_or_holds = |it| it == wanted || self.holds(it, wanted, reach - 1);
        reach > 0
            && atom > wanted
            && matches!(self.kind(atom), Min | Max | Div | Select)
            && self.node(wanted).leaves & !self.node(atom).leaves == 0
            && self.args(atom).iter().any(|&arg| self.view(arg).atoms().any(is_or_holds))
    }

    /// `times * atom + rest`, with `rest` moved inside the atom.
    fn absorb(&mut self, atom: Term, times: i64, rest: &Linear) -> Option<Term> {
        let kind = self.kind(atom);
        let ty = self.ty(atom);
        let mut args = self.node(atom).args();
        if kind == Div {
            let (dividend, divisor) = self.division(atom, kind)?;
            if times.abs() != 1 {
                return None;
            }
            let rounding = if times < 0 { divisor - 1 } else { 0 };
            let inner = rest.times(divisor)?.plus(times, self.view(dividend))?.offset(rounding)?;
            args[0] = self.of_linear(&inner, ty)?;
            return Some(self.apply(kind, ty, &args));
        }
        // Only what cancels goes inside, and the constant if nothing else is left.
        let mut inside = rest.filtered(|other, _| self.holds(atom, other, MAX_HELD_DEPTH));
        inside.constant = if inside.terms() == rest.terms() { rest.constant } else { 0 };
        for arm in &mut args[usize::from(kind == Select)..] {
            *arm = self.of_linear(&inside.plus(times, self.view(*arm))?, ty)?;
        }
        let merged = self.apply(if times < 0 { kind.opposite() } else { kind }, ty, &args);
        self.plain(&rest.minus(&inside)?.plus(1, self.view(merged))?, ty)
    }

    /// Tries `x - x % k` for `k * (x / k)`.
    fn with_remainder(&mut self, best: &mut Term, expr: &Linear, quotient: Term) {
        let Some((dividend, divisor)) = self.division(quotient, Div) else { return };
        let times = expr.coefficient(quotient);
        if times % divisor != 0 {
            return;
        }
        let rest = expr.without(quotient);
        let is_aligned = self.bounds(dividend).remainders(divisor).1 == divisor;
        if is_aligned || self.node(dividend).leaves & self.leaves_of(&rest) != 0 {
            self.consider(best, |facts| {
                let remainder = facts.binary(Mod, dividend, facts.pair(quotient).1);
                let multiple = facts.view(dividend).minus(facts.view(remainder))?;
                let sum = rest.plus(times / divisor, &multiple)?;
                // With both parts left, it would no longer show that they make a multiple.
                let remains = |part| facts.view(part).atoms().any(|it| sum.coefficient(it) != 0);
                if remains(dividend) && remains(remainder) {
                    return None;
                }
                facts.of_linear(&sum, facts.ty(quotient))
            });
        }
    }

    /// Tries to make one atom of two.
    fn merge_atoms(&mut self, best: &mut Term, expr: &Linear, a: Term, b: Term) {
        let ty = self.ty(a);
        let [i, j] = [a, b].map(|it| expr.coefficient(it));
        let is_exact = Class::of(ty) == Class::Exact;
        let merge = match (self.kind(a), self.kind(b)) {
            _ if i.abs() != j.abs() => return,
            (Mul, Mul) if self.shared_operand(a, b).is_some() => Facts::common_factor,
            (Select, Select) if self.args(a)[0] == self.args(b)[0] => Facts::common_condition,
            (Min, Min) | (Max, Max) if is_exact && i != j => Facts::gap,
            (Div, Div) if is_exact && i != j => Facts::quotient_gap,
            _ => return,
        };
        self.consider(best, |facts| {
            let merged = merge(facts, if i == j { Add } else { Sub }, a, b)?;
            facts.of_linear(&expr.without(a).without(b).plus(i, facts.view(merged))?, ty)
        });
    }

    fn common_factor(&mut self, kind: TermKind, a: Term, b: Term) -> Option<Term> {
        let (shared, x, y) = self.shared_operand(a, b)?;
        let sum = self.binary(kind, x, y);
        Some(self.binary(Mul, sum, shared))
    }

    fn common_condition(&mut self, kind: TermKind, a: Term, b: Term) -> Option<Term> {
        let both = self.intern(kind, self.ty(a), &[a, b]);
        self.over_select(both)
    }

    /// An operand of both terms, and the other operand of each.
    fn shared_operand(&self, a: Term, b: Term) -> Option<(Term, Term, Term)> {
        let [(p, q), (r, s)] = [a, b].map(|it| self.pair(it));
        let pairings = [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)];
        pairings.into_iter().find(|it| it.0 == it.2).map(|it| (it.0, it.1, it.3))
    }

    /// The constant by which `a` exceeds `b`.
    fn distance(&self, a: Term, b: Term) -> Option<i64> {
        self.view(a).minus(self.view(b))?.as_constant()
    }

    /// `min(p + i, q + j) - min(p, q)` is a clamp between `i` and `j`, and so with `max`.
    fn gap(&mut self, _: TermKind, a: Term, b: Term) -> Option<Term> {
        let (r, s) = self.pair(a);
        let (p, q) = self.pair(b);
        let ty = self.ty(a);
        let pairings = [(r, s, p, q), (r, s, q, p), (s, r, p, q), (s, r, q, p)];
        let (high, low, p, q) = pairings.into_iter().find_map(|(r, s, p, q)| {
            Some((self.distance(r, p)?, self.distance(s, q)?, p, q)).filter(|it| it.0 >= it.1)
        })?;
        let between = match self.kind(a) {
            Min => self.view(q).minus(self.view(p))?.offset(low)?,
            _ => self.view(p).minus(self.view(q))?.offset(high)?,
        };
        let between = self.plain(&between, ty)?;
        let high = self.literal(ty, high)?;
        let capped = self.binary(Min, between, high);
        let low = self.literal(ty, low)?;
        Some(self.binary(Max, capped, low))
    }

    /// `(x + d) / k - x / k` is `(x % k + d) / k`, and likewise the other way round.
    fn quotient_gap(&mut self, _: TermKind, a: Term, b: Term) -> Option<Term> {
        let [(x, k), (y, other)] = [a, b].map(|it| self.pair(it));
        let divisor = self.as_factor(k).filter(|&it| it > 0 && k == other)?;
        let distance = self.view(x).minus(self.view(y))?;
        let [of_x, of_y] = [x, y].map(|it| self.binary(Mod, it, k));
        let up = distance.plus(1, self.view(of_y))?;
        let down = distance.minus(self.view(of_x))?.offset(divisor - 1)?;
        let [up, down] = [up, down].map(|it| {
            let dividend = self.plain(&it, self.ty(a))?;
            Some(self.binary(Div, dividend, k))
        });
        Some(self.cheaper(up?, down))
    }
}
