//! The linear normal form.

use xopt_ir::prelude::*;

use crate::Term;
use crate::bounds::gcd;

/// Atoms in a form. A longer sum is an atom itself, which keeps each step's time constant.
const LONGEST: usize = 12;

/// A sum of multiples of atoms, oldest first, and a constant. An operation is `None` on overflow.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub(crate) atoms: SmallVec<[(Term, i64); 4]>,
    pub(crate) constant: i64,
}

/// A form that is kept elsewhere.
#[derive(Clone, Copy)]
pub(crate) struct FormRef<'a> {
    pub(crate) atoms: &'a [(Term, i64)],
    pub(crate) constant: i64,
}

impl<'a> From<&'a Form> for FormRef<'a> {
    #[inline]
    fn from(form: &'a Form) -> FormRef<'a> {
        FormRef { atoms: &form.atoms, constant: form.constant }
    }
}

impl FormRef<'_> {
    #[inline]
    pub(crate) fn to_form(self) -> Form {
        let atoms = match *self.atoms {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf_and_len([only; 4], 1),
            [a, b] => SmallVec::from_buf_and_len([a, b, b, b], 2),
            [a, b, c] => SmallVec::from_buf_and_len([a, b, c, c], 3),
            _ => SmallVec::from_slice(self.atoms),
        };
        Form { atoms, constant: self.constant }
    }

    /// `self + factor * other`
    #[inline]
    pub(crate) fn plus(self, factor: i64, other: FormRef) -> Option<Form> {
        if !other.atoms.is_empty() {
            return self.combined(1, None, factor, other);
        }
        let constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        (constant != i64::MIN).then(|| FormRef { constant, ..self }.to_form())
    }

    /// `scale * self + factor * other`, with one atom left out of both.
    pub(crate) fn combined(
        self,
        scale: i64,
        dropped: Option<Term>,
        factor: i64,
        other: FormRef,
    ) -> Option<Form> {
        // Without `i64::MIN`, every number in a form can be negated.
        let add = |a: i64, b: i64| {
            a.checked_mul(scale)?.checked_add(b.checked_mul(factor)?).filter(|&it| it != i64::MIN)
        };
        let mut sum = Form::constant(add(self.constant, other.constant)?);
        let (mut left, mut right) = (self.atoms, other.atoms);
        loop {
            let (atom, total);
            (atom, total, left, right) = match (left, right) {
                ([], []) => break,
                ([x, xs @ ..], [y, ys @ ..]) if x.0 == y.0 => (x.0, add(x.1, y.1)?, xs, ys),
                ([x, xs @ ..], [y, ..]) if x.0 < y.0 => (x.0, add(x.1, 0)?, xs, right),
                ([x, xs @ ..], []) => (x.0, add(x.1, 0)?, xs, right),
                (_, [y, ys @ ..]) => (y.0, add(0, y.1)?, left, ys),
            };
            if total != 0 && dropped != Some(atom) {
                sum.atoms.push((atom, total));
            }
        }
        (sum.atoms.len() <= LONGEST).then_some(sum)
    }
}

/// Copies the atoms in one go, where the derived code would take them one by one.
impl Clone for Form {
    #[inline]
    fn clone(&self) -> Form {
        FormRef::from(self).to_form()
    }
}

impl Form {
    #[inline]
    pub(crate) fn constant(constant: i64) -> Form {
        Form { atoms: SmallVec::new(), constant }
    }

    #[inline]
    pub(crate) fn coefficient(&self, atom: Term) -> i64 {
        self.atoms.iter().find(|it| it.0 == atom).map_or(0, |it| it.1)
    }

    /// `self + factor * other`
    pub(crate) fn plus<'a>(&self, factor: i64, other: impl Into<FormRef<'a>>) -> Option<Form> {
        FormRef::from(self).plus(factor, other.into())
    }

    pub(crate) fn times(&self, factor: i64) -> Option<Form> {
        Form::default().plus(factor, self)
    }

    pub(crate) fn negated(&self) -> Form {
        let mut negated = Form { constant: -self.constant, ..self.clone() };
        negated.atoms.iter_mut().for_each(|it| it.1 = -it.1);
        negated
    }

    pub(crate) fn offset(&self, by: i64) -> Option<Form> {
        let constant = self.constant.checked_add(by).filter(|&it| it != i64::MIN)?;
        Some(Form { constant, ..self.clone() })
    }

    /// The atoms that pass a test, without the constant.
    pub(crate) fn filtered(&self, keep: impl Fn(Term, i64) -> bool) -> Form {
        let mut kept = Form::default();
        for &(atom, times) in &self.atoms {
            if keep(atom, times) {
                kept.atoms.push((atom, times));
            }
        }
        kept
    }

    pub(crate) fn variable_part(&self) -> Form {
        Form { constant: 0, ..self.clone() }
    }

    pub(crate) fn without(&self, atom: Term) -> Form {
        Form { constant: self.constant, ..self.filtered(|it, _| it != atom) }
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.atoms.iter().all(|it| it.1 < 0)
    }

    /// The greatest divisor of all coefficients.
    #[inline]
    pub(crate) fn content(&self) -> i64 {
        self.atoms.iter().fold(0, |content, it| gcd(content, it.1))
    }

    /// Divides by a divisor of the content. The constant is rounded as Euclid does.
    pub(crate) fn divided_by(&self, divisor: i64) -> Form {
        if divisor == 1 {
            return self.clone();
        }
        let mut quotient = Form { constant: self.constant.div_euclid(divisor), ..self.clone() };
        quotient.atoms.iter_mut().for_each(|it| it.1 /= divisor);
        quotient
    }

    /// The form with the least coefficients that is negative exactly when this one is.
    pub(crate) fn primitive(self) -> Form {
        match self.content() {
            ..=1 => self,
            content => self.divided_by(content),
        }
    }

    /// The same modulo `2^width`, with the numbers that are nearest to zero.
    pub(crate) fn wrapped(mut self, width: u32) -> Form {
        let wrap = |number: i64| number << (64 - width) >> (64 - width);
        self.atoms.iter_mut().for_each(|it| it.1 = wrap(it.1));
        self.atoms.retain(|it| it.1 != 0);
        Form { constant: wrap(self.constant), ..self }
    }
}
