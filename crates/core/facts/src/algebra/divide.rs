//! Euclidean quotients and remainders.

use num_integer::gcd;
use xopt_ir::Type;

use crate::TermKind::*;
use crate::table::Binary;
use crate::term::Linear;
use crate::{Class, Facts, Term};

impl Facts {
    pub(super) fn divide(&mut self, term: Term) -> Option<Term> {
        let Binary { kind, ty, a, b } = self.as_binary(term);
        let [dividend, divisor] = [a, b].map(|it| self.bounds(it));
        match (kind, self.as_factor(b)) {
            (Mod, _) if dividend.min() >= 0 && dividend.max() < divisor.min() => Some(a),
            (Div, Some(1)) => Some(a),
            (Div, Some(0)) => Some(b),
            (Div, _) if a == b && divisor.min() > 0 => Some(self.int(ty, 1)),
            (Mod, Some(k @ 1..)) if self.is_linear_modulo(a, k) => self.remainder(term, k),
            (Div, Some(k @ 1..)) if Class::of(ty) == Class::Wrapping => {
                let (inner, first) = self.division(a, kind)?;
                let both = first.checked_mul(k)?;
                if i128::from(both) > Class::limits(ty).1 {
                    return None;
                }
                let both = self.literal(ty, both)?;
                Some(self.binary(kind, inner, both))
            }
            _ if Class::of(ty) != Class::Exact => None,
            (Div, Some(k @ 1..)) => self.quotient(term, k),
            (_, Some(k @ ..=-1)) => {
                let positive = self.literal(ty, -k)?;
                let result = self.binary(kind, a, positive);
                let negated = self.plain(&self.linear(result).negated(), ty);
                Some(if kind == Mod { result } else { self.cheaper(term, negated) })
            }
            (_, None) if self.is(a, Mul) && self.args(a).contains(&b) => {
                let other = if self.pair(a).0 == b { self.pair(a).1 } else { self.pair(a).0 };
                if kind == Mod {
                    Some(self.int(ty, 0))
                } else {
                    (divisor.min() > 0).then_some(other)
                }
            }
            _ => None,
        }
    }

    /// Whether the remainder of a term by `k` is that of its linear expression.
    fn is_linear_modulo(&self, term: Term, k: i64) -> bool {
        self.node(term).class == Class::Exact || k.count_ones() == 1
    }

    fn remainder(&mut self, term: Term, k: i64) -> Option<Term> {
        let Binary { ty, a, b: divisor, .. } = self.as_binary(term);
        let mut expr = self.linear(a);
        for atom in self.view(a).atoms() {
            if let Some((inner, modulus)) = self.division(atom, Mod)
                && modulus % k == 0
            {
                expr = self.substituted(&expr, atom, inner)?;
            }
        }
        let expr = expr.filtered(|_, times| times % k != 0).offset(expr.constant.rem_euclid(k))?;
        let reduced = self.plain(&expr, ty)?;
        let bounds = self.bounds(reduced);
        let multiples = bounds.min().div_euclid(k.into());
        if Class::of(ty) == Class::Exact && multiples == bounds.max().div_euclid(k.into()) {
            return self.plain(&expr.offset(i64::try_from(-multiples).ok()?.checked_mul(k)?)?, ty);
        }
        let result = self.intern(Mod, ty, &[reduced, divisor]);
        (self.excess(result, term) <= 0).then_some(result)
    }

    fn quotient(&mut self, term: Term, k: i64) -> Option<Term> {
        let ty = self.ty(term);
        let expr = self.linear(self.pair(term).0);
        let whole = expr.filtered(|_, times| times % k == 0).divided_by(k);
        let rest = expr.filtered(|_, times| times % k != 0);
        // With the remainder of the atoms known, the constant decides nothing but an offset.
        let (min, step) = self.aligned_interval(&rest).remainders(k);
        let carried = expr.constant.checked_add(min)?;
        let multiples = carried.div_euclid(k);
        let left = carried.rem_euclid(k);
        let mut with = |outside: i64, inside: i64| {
            let quotient = self.reduced_quotient(&rest.offset(inside)?, k, ty)?;
            self.plain(&whole.offset(outside)?.plus(1, self.view(quotient))?, ty)
        };
        let inside = if left < step { 0 } else { left - min };
        let mut best = with(multiples, inside)?;
        if (multiples, inside) != (0, expr.constant) {
            let all_inside = with(0, expr.constant);
            best = self.cheaper(best, all_inside);
        }
        Some(self.cheaper(best, Some(term)))
    }

    /// `expression / k`, where no coefficient is a multiple of `k`.
    fn reduced_quotient(&mut self, expr: &Linear, k: i64, ty: Type) -> Option<Term> {
        let common = gcd(expr.content(), k);
        let mut expr = expr.divided_by(common);
        let mut k = k / common;
        if let [(atom, 1)] = expr.terms()[..]
            && let Some((inner, first)) = self.division(atom, Div)
            && let Some(both) = k.checked_mul(first).filter(|&it| self.literal(ty, it).is_some())
        {
            (expr, k) = (self.linear(inner).offset(expr.constant.checked_mul(first)?)?, both);
        }
        let args = [self.plain(&expr, ty)?, self.literal(ty, k)?];
        let quotient = if k == 1 { args[0] } else { self.intern(Div, ty, &args) };
        Some(self.current(quotient))
    }
}
