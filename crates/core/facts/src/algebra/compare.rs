//! Comparisons, conjunctions and disjunctions.

use xopt_ir::prelude::*;

use crate::form::Form;
use crate::{Class, Facts, Kind, Term};

impl Facts {
    pub(super) fn compare(&mut self, term: Term) -> Option<Term> {
        let (kind, ty, (a, b)) = (self.kind(term), self.ty(term), self.pair(term));
        let is_equality = matches!(kind, Kind::Eq | Kind::Ne);
        if a == b {
            return Some(self.int(ty, matches!(kind, Kind::Eq | Kind::Le).into()));
        } else if self.ty(a).lane() == Type::I1 {
            let keeps = (self.as_int(b).filter(|_| is_equality)? == 1) == (kind == Kind::Eq);
            return Some(if keeps { a } else { self.not(a) });
        } else if self.node(a).class != Class::Exact {
            return None;
        }
        let (left, right) = (self.form(a), self.form(b));
        let form = right.plus(-1, &left)?.offset(-i64::from(kind == Kind::Lt))?;
        let best = if is_equality {
            self.is_zero(kind, &form, self.ty(a), ty)?
        } else {
            self.is_natural(&form, self.ty(a), ty)?
        };
        let is_same =
            form.content() == 1 && form.atoms.len() == left.atoms.len() + right.atoms.len();
        if self.args(best).is_empty() {
            return Some(best);
        } else if !is_same {
            return Some(self.cheaper(best, Some(term)));
        }
        let sides = self.sides(
            kind,
            left.variable_part(),
            right.variable_part(),
            form.constant,
            self.ty(a),
            ty,
        );
        let best = self.cheaper(best, sides);
        Some(self.cheaper(term, Some(best)))
    }

    /// Compares `right + constant - left` with zero: by `kind` if it is `Eq` or `Ne`, or else by `>=`.
    fn sides(
        &mut self,
        kind: Kind,
        left: Form,
        right: Form,
        constant: i64,
        of: Type,
        ty: Type,
    ) -> Option<Term> {
        let (kind, constant) = match kind {
            Kind::Eq | Kind::Ne => (kind, constant),
            _ if constant < 0 => (Kind::Lt, constant + 1),
            _ => (Kind::Le, constant),
        };
        let (left, right) = if left.atoms.is_empty() || constant < 0 && !right.atoms.is_empty() {
            (left.offset(-constant)?, right)
        } else {
            (left, right.offset(constant)?)
        };
        let args = [self.plain(&left, of)?, self.plain(&right, of)?];
        let comparison = self.intern(kind, ty, &args);
        Some(self.current(comparison))
    }

    fn by_sign(&mut self, kind: Kind, form: &Form, of: Type, ty: Type) -> Option<Term> {
        let left = form.filtered(|_, it| it < 0).negated();
        let right = form.filtered(|_, it| it > 0);
        self.sides(kind, left, right, form.constant, of, ty)
    }

    /// `form >= 0`, where the form has the type `of`.
    fn is_natural(&mut self, form: &Form, of: Type, ty: Type) -> Option<Term> {
        if self.proves(form) {
            return Some(self.int(ty, 1));
        } else if self.refutes(form) {
            return Some(self.int(ty, 0));
        }
        let form = &form.clone().primitive();
        let mut best = self.by_sign(Kind::Le, form, of, ty)?;
        for &(atom, times) in &form.atoms {
            match self.kind(atom) {
                Kind::Div if times.abs() == 1 && form.atoms.len() <= 2 => {
                    self.consider(&mut best, |facts| {
                        let undivided = facts.undivided(form, atom)?;
                        facts.is_natural(&undivided, of, ty)
                    });
                }
                Kind::Div if form.atoms.len() > 1 => self.consider(&mut best, |facts| {
                    let sum = facts.of_form(form, of)?;
                    let merged = facts.form(sum);
                    (merged != *form).then(|| facts.by_sign(Kind::Le, &merged, of, ty))?
                }),
                Kind::Min | Kind::Max => self.consider(&mut best, |facts| {
                    let cases = facts.cases(form, atom)?;
                    let is_moot = |it: &Form| {
                        if cases.needs_both { facts.proves(it) } else { facts.refutes(it) }
                    };
                    let moot = cases.forms.iter().position(is_moot)?;
                    facts.is_natural(&cases.forms[1 - moot], of, ty)
                }),
                _ => {}
            }
        }
        Some(best)
    }

    /// `form == 0` or `form != 0`.
    fn is_zero(&mut self, kind: Kind, form: &Form, of: Type, ty: Type) -> Option<Term> {
        let negated = form.negated();
        if self.remainders_of(form, 0).0 != 0 || self.refutes(form) || self.refutes(&negated) {
            return Some(self.int(ty, (kind == Kind::Ne).into()));
        } else if self.proves(form) && self.proves(&negated) {
            return Some(self.int(ty, (kind == Kind::Eq).into()));
        }
        let content = form.content();
        let form = &if content > 1 && form.constant % content == 0 {
            form.divided_by(content)
        } else {
            form.clone()
        };
        let mut best = self.by_sign(kind, form, of, ty)?;
        for &(atom, _) in &form.atoms {
            if !matches!(self.kind(atom), Kind::Min | Kind::Max) {
                continue;
            }
            self.consider(&mut best, |facts| {
                // RunValue as a maximum, a case that is negative never matters.
                let cases = facts.cases(form, atom)?;
                let forms =
                    if cases.needs_both { cases.forms.map(|it| it.negated()) } else { cases.forms };
                if let Some(moot) = forms.iter().position(|it| facts.refutes(it)) {
                    return facts.is_zero(kind, &forms[1 - moot], of, ty);
                }
                let other = &forms[1 - forms.iter().position(|it| *it == Form::default())?];
                let other = if kind == Kind::Eq { other.negated() } else { other.offset(-1)? };
                facts.is_natural(&other, of, ty)
            });
        }
        Some(best)
    }

    /// Each side of `&&` only matters where the other holds, and of `||` where it does not.
    pub(super) fn connective(&mut self, term: Term) -> Option<Term> {
        let (kind, (a, b)) = (self.kind(term), self.pair(term));
        let neutral = kind == Kind::And;
        if a == b || self.as_int(b) == Some(neutral.into()) {
            return Some(a);
        } else if self.inverse(a) == Some(b) {
            return Some(self.int(self.ty(a), (!neutral).into()));
        } else if self.node(a).leaves & self.node(b).leaves == 0 {
            return None;
        }
        [(a, b), (b, a)].into_iter().find_map(|(first, second)| {
            self.attempt(|facts| {
                let refined = facts.given(first, neutral, |it| it.refine_for(second, first));
                (refined != second).then(|| facts.binary(kind, first, refined))
            })
        })
    }
}
