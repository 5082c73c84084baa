//! Euclidean quotients and remainders.

use crate::bounds::gcd;
use crate::form::Form;
use crate::{Class, Facts, Kind, Term};

impl Facts {
    pub(super) fn divide(&mut self, term: Term) -> Option<Term> {
        let (kind, ty, (a, b)) = (self.kind(term), self.ty(term), self.pair(term));
        let (dividend, divisor) = (self.bounds(a), self.bounds(b));
        match (kind, self.as_factor(b)) {
            (Kind::Mod, _) if dividend.min() >= 0 && dividend.max() < divisor.min() => Some(a),
            (Kind::Div, Some(1)) => Some(a),
            (Kind::Div, Some(0)) => Some(b),
            (Kind::Div, _) if a == b && divisor.min() > 0 => Some(self.int(ty, 1)),
            (Kind::Mod, Some(k @ 1..)) if self.is_linear_modulo(a, k) => self.remainder(term, k),
            (_, Some(k @ 1..)) if Class::of(ty) == Class::Wrapping => {
                let (inner, first) = self.division(a, kind).filter(|_| kind == Kind::Div)?;
                let both =
                    first.checked_mul(k).filter(|&it| i128::from(it) <= Class::limits(ty).1)?;
                let both = self.literal(ty, both)?;
                Some(self.binary(kind, inner, both))
            }
            _ if Class::of(ty) != Class::Exact => None,
            (Kind::Div, Some(k @ 1..)) => self.quotient(term, k),
            (_, Some(k @ ..=-1)) => {
                let positive = self.literal(ty, -k)?;
                let result = self.binary(kind, a, positive);
                let negated = self.plain(&self.form(result).negated(), ty);
                Some(if kind == Kind::Mod { result } else { self.cheaper(term, negated) })
            }
            (_, None) if self.is(a, Kind::Mul) && self.args(a).contains(&b) => {
                let other = if self.pair(a).0 == b { self.pair(a).1 } else { self.pair(a).0 };
                if kind == Kind::Mod {
                    Some(self.int(ty, 0))
                } else {
                    (divisor.min() > 0).then_some(other)
                }
            }
            _ => None,
        }
    }

    /// Whether the remainder of a term by `k` is that of its form.
    fn is_linear_modulo(&self, term: Term, k: i64) -> bool {
        self.node(term).class == Class::Exact || k.count_ones() == 1
    }

    fn remainder(&mut self, term: Term, k: i64) -> Option<Term> {
        let (ty, (a, divisor)) = (self.ty(term), self.pair(term));
        let mut form = self.form(a);
        for (atom, _) in form.atoms.clone() {
            if let Some((inner, modulus)) = self.division(atom, Kind::Mod)
                && modulus % k == 0
            {
                form = self.substituted(&form, atom, inner)?;
            }
        }
        let constant = form.constant.rem_euclid(k);
        let mut form = Form { constant, ..form.filtered(|_, times| times % k != 0) };
        let reduced = self.plain(&form, ty)?;
        let bounds = self.bounds(reduced);
        let laps = bounds.min().div_euclid(k.into());
        if Class::of(ty) == Class::Exact && laps == bounds.max().div_euclid(k.into()) {
            form = form.offset(i64::try_from(-laps).ok()?.checked_mul(k)?)?;
            return self.plain(&form, ty);
        }
        let result = self.intern(Kind::Mod, ty, &[reduced, divisor]);
        (self.excess(result, term) <= 0).then_some(result)
    }

    fn quotient(&mut self, term: Term, k: i64) -> Option<Term> {
        let ty = self.ty(term);
        let form = self.form(self.pair(term).0);
        let whole = form.filtered(|_, times| times % k == 0).divided_by(k);
        let rest = form.filtered(|_, times| times % k != 0);
        // With the remainder of the atoms known, the constant decides nothing but an offset.
        let (least, step) = self.remainders_of(&rest, k);
        let carried = form.constant.checked_add(least)?;
        let (laps, left) = (carried.div_euclid(k), carried.rem_euclid(k));
        let mut with = |outside: i64, inside: i64| {
            let quotient = self.reduced_quotient(&rest.offset(inside)?, k, ty)?;
            self.plain(&whole.offset(outside)?.plus(1, self.view(quotient))?, ty)
        };
        let inside = if left < step { 0 } else { left - least };
        let mut best = with(laps, inside)?;
        if (laps, inside) != (0, form.constant) {
            let all_inside = with(0, form.constant);
            best = self.cheaper(best, all_inside);
        }
        Some(self.cheaper(best, Some(term)))
    }

    /// `form / k`, where no coefficient is a multiple of `k`.
    fn reduced_quotient(&mut self, form: &Form, k: i64, ty: xopt_ir::Type) -> Option<Term> {
        let common = gcd(form.content(), k);
        let mut form = form.divided_by(common);
        let mut k = k / common;
        if let [(atom, 1)] = form.atoms[..]
            && let Some((inner, first)) = self.division(atom, Kind::Div)
            && let Some(both) = k.checked_mul(first).filter(|&it| self.literal(ty, it).is_some())
        {
            (form, k) = (self.form(inner).offset(form.constant.checked_mul(first)?)?, both);
        }
        let args = [self.plain(&form, ty)?, self.literal(ty, k)?];
        let quotient = if k == 1 { args[0] } else { self.intern(Kind::Div, ty, &args) };
        Some(self.current(quotient))
    }
}
