//! Sums and products of integers, and the way from a form back to a term.

use xopt_ir::prelude::*;

use crate::form::{Form, FormRef};
use crate::{Class, Facts, Kind, Number, Term};

/// Atoms inside one another that are searched for one that might cancel.
const HELD: u32 = 3;

impl Facts {
    pub(super) fn sum(&mut self, term: Term) -> Option<Term> {
        let (kind, ty, (a, b)) = (self.kind(term), self.ty(term), self.pair(term));
        if !self.is_sum(term) {
            return self.product(term).filter(|_| kind == Kind::Mul);
        }
        let form = self.form(term);
        let (left, right) = (self.view(a).atoms.len(), self.view(b).atoms.len());
        // Where nothing cancels, the program's own grouping is likely to be shared.
        let is_plain = form.atoms.len() == left + right;
        if is_plain && left > 0 && right > 0 {
            let whole = form.variable_part();
            if !self.sums.contains_key(&whole) {
                let (left, right) = (self.form(a), self.form(b));
                let parts = [&left, &right].map(|it| self.plain(&it.variable_part(), ty));
                let mut grouped = self.intern(kind, ty, &[parts[0]?, parts[1]?]);
                let factors = |it: &(Term, i64)| {
                    it.1.abs() > 1 && right.atoms.iter().any(|other| other.1.abs() == it.1.abs())
                };
                if left.is_negative() || right.is_negative() || left.atoms.iter().any(factors) {
                    let regrouped = self.plain(&whole, ty);
                    grouped = self.cheaper(grouped, regrouped);
                }
                self.sums.insert(whole, grouped);
            }
        }
        // The atoms of each operand have been tried against one another already.
        let best = self.of_parts(&form, is_plain.then_some(a), ty)?;
        Some(if self.args(best).is_empty() { best } else { self.cheaper(best, Some(term)) })
    }

    /// Takes constant factors out of a product, where sums can see them.
    fn product(&mut self, term: Term) -> Option<Term> {
        let factor = |it: Term| match self.view(it) {
            FormRef { atoms: &[only], constant: 0 } => only,
            _ => (it, 1),
        };
        let ((a, i), (b, j)) = (factor(self.pair(term).0), factor(self.pair(term).1));
        let times = i.checked_mul(j).filter(|&it| it != 1)?;
        let inner = self.binary(Kind::Mul, a, b);
        let times = self.literal(self.ty(a), times)?;
        let outer = self.binary(Kind::Mul, inner, times);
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

    /// The term that stands for a form, with its atoms left as they are.
    pub(super) fn plain(&mut self, form: &Form, ty: Type) -> Option<Term> {
        match form.atoms[..] {
            [] => return self.literal(ty, form.constant),
            [(atom, 1)] if form.constant == 0 => return Some(atom),
            _ => {}
        }
        if form.constant != 0 && !form.is_negative() && Class::sign(ty) == Sign::Signed {
            // There are many of these, and each is as quick to find again as to look up.
            let args = [self.plain(&form.variable_part(), ty)?, self.literal(ty, form.constant)?];
            return Some(self.intern(Kind::Add, ty, &args));
        } else if let Some(&term) = self.sums.get(form) {
            return Some(term);
        }
        let (atoms, content) = (form.variable_part(), form.content());
        let constant = Form::constant(form.constant);
        let (kind, a, b) = if form.is_negative() && (content == 1 || form.constant != 0) {
            (Kind::Sub, constant, atoms.negated())
        } else if form.constant < 0 && Class::sign(ty) == Sign::Unsigned {
            (Kind::Sub, atoms, constant.negated())
        } else if form.constant != 0 {
            (Kind::Add, atoms, constant)
        } else if content > 1 {
            let factor = if form.is_negative() { -content } else { content };
            (Kind::Mul, form.divided_by(factor), Form::constant(factor))
        } else {
            match self.halves(form) {
                (a, b) if b.is_negative() => (Kind::Sub, a, b.negated()),
                (a, b) if a.is_negative() => (Kind::Sub, b, a.negated()),
                (a, b) => (Kind::Add, a, b),
            }
        };
        let args = [self.plain(&a, ty)?, self.plain(&b, ty)?];
        let term = self.intern(kind, ty, &args);
        self.sums.insert(form.clone(), term);
        Some(term)
    }

    /// Splits several atoms: so that one part exists already, or else so that a factor is shared.
    fn halves(&self, form: &Form) -> (Form, Form) {
        let (newest, times) = form.atoms[form.atoms.len() - 1];
        let exists = |&&(atom, _): &&(Term, i64)| {
            form.atoms.len() > 2 && self.sums.contains_key(&form.without(atom))
        };
        let single = form.atoms.iter().rev().find(exists).map(|it| it.0);
        let is_uniform = form.atoms.iter().all(|it| it.1.abs() == 1);
        let goes_last = |atom, coefficient: i64| match single.or(is_uniform.then_some(newest)) {
            Some(single) => atom == single,
            None => coefficient.abs() == times.abs(),
        };
        (form.filtered(|atom, times| !goes_last(atom, times)), form.filtered(goes_last))
    }

    /// The simplest term for a form.
    pub(super) fn of_form(&mut self, form: &Form, ty: Type) -> Option<Term> {
        self.of_parts(form, None, ty)
    }

    /// The same. Given a part of the form, it only tries that part's atoms against the others.
    fn of_parts(&mut self, form: &Form, part: Option<Term>, ty: Type) -> Option<Term> {
        let mut best = self.plain(form, ty)?;
        let are_strangers = |facts: &Facts, a: Term, b: Term| {
            let has = |part, atom| facts.view(part).atoms.iter().any(|it| it.0 == atom);
            part.is_none_or(|part| has(part, a) != has(part, b))
        };
        let is_exact = Class::of(ty) == Class::Exact;
        for &(atom, times) in &form.atoms {
            if self.args(atom).is_empty() || atom == best {
                continue;
            }
            let kind = self.kind(atom);
            match kind {
                Kind::Min | Kind::Max | Kind::Div | Kind::Select if is_exact => {
                    let is_promising = match form.atoms.len() {
                        1 => times < 0 && kind == Kind::Div || self.has_constants(atom),
                        _ => form.atoms.iter().take_while(|it| it.0 < atom).any(|&(other, _)| {
                            are_strangers(self, atom, other) && self.holds(atom, other, HELD)
                        }),
                    };
                    if is_promising {
                        self.consider(&mut best, |it| it.absorb(atom, times, &form.without(atom)));
                    }
                    if kind == Kind::Div {
                        self.with_remainder(&mut best, form, atom);
                    }
                }
                Kind::Ramp | Kind::Broadcast => return self.merge_lanes(form, ty).or(Some(best)),
                _ => {}
            }
            for &(other, _) in form.atoms.iter().take_while(|it| it.0 < atom) {
                if self.node(atom).leaves & self.node(other).leaves != 0
                    && are_strangers(self, atom, other)
                {
                    let (a, b) = if times > 0 { (atom, other) } else { (other, atom) };
                    self.merge_atoms(&mut best, form, a, b);
                }
            }
        }
        Some(best)
    }

    /// Whether a constant might be gathered with those inside an atom.
    fn has_constants(&self, atom: Term) -> bool {
        let arms = &self.args(atom)[usize::from(self.is(atom, Kind::Select))..];
        arms.iter().any(|&it| self.is_sum(it) && self.view(it).constant != 0)
            || arms.iter().all(|&it| self.as_int(it).is_some())
    }

    /// Whether an atom has another inside it, where that might cancel.
    fn holds(&self, atom: Term, wanted: Term, reach: u32) -> bool {
        let is_or_holds = |it: &(Term, i64)| it.0 == wanted || self.holds(it.0, wanted, reach - 1);
        reach > 0
            && atom > wanted
            && matches!(self.kind(atom), Kind::Min | Kind::Max | Kind::Div | Kind::Select)
            && self.node(wanted).leaves & !self.node(atom).leaves == 0
            && self.args(atom).iter().any(|&arg| self.view(arg).atoms.iter().any(is_or_holds))
    }

    /// `times * atom + rest`, with `rest` moved inside the atom.
    fn absorb(&mut self, atom: Term, times: i64, rest: &Form) -> Option<Term> {
        let kind = self.kind(atom);
        let ty = self.ty(atom);
        let mut args = self.node(atom).args();
        if kind == Kind::Div {
            let (dividend, divisor) = self.division(atom, kind).filter(|_| times.abs() == 1)?;
            let rounding = if times < 0 { divisor - 1 } else { 0 };
            let inner = rest.times(divisor)?.plus(times, self.view(dividend))?.offset(rounding)?;
            args[0] = self.of_form(&inner, ty)?;
            return Some(self.apply(kind, ty, &args));
        }
        // Only what cancels goes inside, and the constant if nothing else is left.
        let mut inside = rest.filtered(|other, _| self.holds(atom, other, HELD));
        inside.constant = if inside.atoms == rest.atoms { rest.constant } else { 0 };
        for arm in &mut args[usize::from(kind == Kind::Select)..] {
            *arm = self.of_form(&inside.plus(times, self.view(*arm))?, ty)?;
        }
        let merged = self.apply(if times < 0 { kind.opposite() } else { kind }, ty, &args);
        self.plain(&rest.plus(-1, &inside)?.plus(1, self.view(merged))?, ty)
    }

    /// Tries `x - x % k` for `k * (x / k)`.
    fn with_remainder(&mut self, best: &mut Term, form: &Form, quotient: Term) {
        let Some((dividend, divisor)) = self.division(quotient, Kind::Div) else { return };
        let times = form.coefficient(quotient);
        if times % divisor != 0 {
            return;
        }
        let rest = form.without(quotient);
        let is_aligned = self.bounds(dividend).remainders(divisor).1 == divisor;
        if is_aligned || self.node(dividend).leaves & self.leaves_of(&rest) != 0 {
            self.consider(best, |facts| {
                let remainder = facts.binary(Kind::Mod, dividend, facts.pair(quotient).1);
                let multiple = facts.view(dividend).plus(-1, facts.view(remainder))?;
                let sum = rest.plus(times / divisor, &multiple)?;
                // With both parts left, it would no longer show that they make a multiple.
                let remains =
                    |part| facts.view(part).atoms.iter().any(|it| sum.coefficient(it.0) != 0);
                if remains(dividend) && remains(remainder) {
                    return None;
                }
                facts.of_form(&sum, facts.ty(quotient))
            });
        }
    }

    /// Tries to make one atom of two.
    fn merge_atoms(&mut self, best: &mut Term, form: &Form, a: Term, b: Term) {
        let ty = self.ty(a);
        let (i, j) = (form.coefficient(a), form.coefficient(b));
        let is_exact = Class::of(ty) == Class::Exact;
        let merge = match (self.kind(a), self.kind(b)) {
            _ if i.abs() != j.abs() => return,
            (Kind::Mul, Kind::Mul) if self.shared_operand(a, b).is_some() => Facts::common_factor,
            (Kind::Select, Kind::Select) if self.args(a)[0] == self.args(b)[0] => {
                |facts: &mut Facts, kind, a, b| {
                    let both = facts.intern(kind, facts.ty(a), &[a, b]);
                    facts.over_select(both)
                }
            }
            (Kind::Min, Kind::Min) | (Kind::Max, Kind::Max) if is_exact && i != j => Facts::gap,
            (Kind::Div, Kind::Div) if is_exact && i != j => Facts::quotient_gap,
            _ => return,
        };
        self.consider(best, |facts| {
            let merged = merge(facts, if i == j { Kind::Add } else { Kind::Sub }, a, b)?;
            facts.of_form(&form.without(a).without(b).plus(i, facts.view(merged))?, ty)
        });
    }

    fn common_factor(&mut self, kind: Kind, a: Term, b: Term) -> Option<Term> {
        let (shared, x, y) = self.shared_operand(a, b)?;
        let sum = self.binary(kind, x, y);
        Some(self.binary(Kind::Mul, sum, shared))
    }

    /// An operand of both terms, and the other operand of each.
    pub(super) fn shared_operand(&self, a: Term, b: Term) -> Option<(Term, Term, Term)> {
        let ((p, q), (r, s)) = (self.pair(a), self.pair(b));
        let pairings = [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)];
        pairings.into_iter().find(|it| it.0 == it.2).map(|it| (it.0, it.1, it.3))
    }

    /// The constant by which `a` exceeds `b`.
    pub(super) fn distance(&self, a: Term, b: Term) -> Option<i64> {
        let (a, b) = (self.view(a), self.view(b));
        (a.atoms == b.atoms).then(|| a.constant.checked_sub(b.constant))?
    }

    /// `min(p + i, q + j) - min(p, q)` is a clamp between `i` and `j`, and so with `max`.
    fn gap(&mut self, _: Kind, a: Term, b: Term) -> Option<Term> {
        let ((r, s), (p, q), ty) = (self.pair(a), self.pair(b), self.ty(a));
        let pairings = [(r, s, p, q), (r, s, q, p), (s, r, p, q), (s, r, q, p)];
        let (high, low, p, q) = pairings.into_iter().find_map(|(r, s, p, q)| {
            Some((self.distance(r, p)?, self.distance(s, q)?, p, q)).filter(|it| it.0 >= it.1)
        })?;
        let between = match self.kind(a) {
            Kind::Min => self.view(q).plus(-1, self.view(p))?.offset(low)?,
            _ => self.view(p).plus(-1, self.view(q))?.offset(high)?,
        };
        let between = self.plain(&between, ty)?;
        let high = self.literal(ty, high)?;
        let capped = self.binary(Kind::Min, between, high);
        let low = self.literal(ty, low)?;
        Some(self.binary(Kind::Max, capped, low))
    }

    /// `(x + d) / k - x / k` is `(x % k + d) / k`, and likewise the other way round.
    fn quotient_gap(&mut self, _: Kind, a: Term, b: Term) -> Option<Term> {
        let ((x, k), (y, other)) = (self.pair(a), self.pair(b));
        let divisor = self.as_factor(k).filter(|&it| it > 0 && k == other)?;
        let distance = self.view(x).plus(-1, self.view(y))?;
        let (of_x, of_y) = (self.binary(Kind::Mod, x, k), self.binary(Kind::Mod, y, k));
        let up = distance.plus(1, self.view(of_y))?;
        let down = distance.plus(-1, self.view(of_x))?.offset(divisor - 1)?;
        let [up, down] = [up, down].map(|it| {
            let dividend = self.plain(&it, self.ty(a))?;
            Some(self.binary(Kind::Div, dividend, k))
        });
        Some(self.cheaper(up?, down))
    }
}
