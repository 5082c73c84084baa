//! Proves that linear forms are not negative.

use crate::bounds::ends;
use crate::form::Form;
use crate::{Bounds, Class, Facts, Kind, Term};

/// Steps in a row, and in all, that one proof may take.
const DEPTH: u32 = 4;
const STEPS: u32 = 10;

/// The latest relations of each atom that a proof tries.
const RELATIONS: usize = 4;

/// A form, with each of the two values that one of its atoms may have.
pub(crate) struct Cases {
    pub(crate) forms: [Form; 2],
    /// The form is the lesser of the two, and not the greater.
    pub(crate) needs_both: bool,
}

impl Facts {
    /// The least and the greatest value of a form, by the bounds of its atoms.
    pub(crate) fn range_of(&mut self, form: &Form) -> (i128, i128) {
        let mut sum = (i128::from(form.constant), i128::from(form.constant));
        for &(atom, times) in &form.atoms {
            let bounds = self.bounds(atom);
            let scaled =
                |end: i128| if times == 1 { end } else { end.saturating_mul(times.into()) };
            let (a, b) = (scaled(bounds.min()), scaled(bounds.max()));
            let (min, max) = ends(a.min(b), a.max(b));
            sum = (sum.0 + min, sum.1 + max);
        }
        ends(sum.0, sum.1)
    }

    pub(crate) fn bounds_of(&mut self, form: &Form) -> Bounds {
        form.atoms.iter().fold(Bounds::point(form.constant.into()), |sum, &(atom, times)| {
            sum.plus(self.bounds(atom).times(Bounds::point(times.into())))
        })
    }

    /// A form with another term in the place of an atom.
    pub(crate) fn substituted(&self, form: &Form, atom: Term, by: Term) -> Option<Form> {
        form.without(atom).plus(form.coefficient(atom), &self.form(by))
    }

    /// Splits a form at an atom that is a minimum, a maximum or a hint.
    pub(crate) fn cases(&self, form: &Form, atom: Term) -> Option<Cases> {
        let needs_both = match self.kind(atom) {
            Kind::Min => form.coefficient(atom) > 0,
            Kind::Max => form.coefficient(atom) < 0,
            Kind::Likely { .. } => true,
            _ => return None,
        };
        let (&first, &last) = self.args(atom).first().zip(self.args(atom).last())?;
        let forms = [self.substituted(form, atom, first)?, self.substituted(form, atom, last)?];
        Some(Cases { forms, needs_both })
    }

    /// The dividend and the divisor of a quotient or remainder by a positive constant.
    pub(crate) fn division(&self, term: Term, kind: Kind) -> Option<(Term, i64)> {
        let &[dividend, divisor] = self.args(term) else { return None };
        let divisor = self.as_factor(divisor).filter(|&it| it > 0 && self.kind(term) == kind)?;
        Some((dividend, divisor))
    }

    /// A form without a quotient that is negative if this one is. If the quotient's coefficient is
    /// 1 or -1, the converse holds too.
    pub(crate) fn undivided(&mut self, form: &Form, atom: Term) -> Option<Form> {
        let ((dividend, divisor), times) =
            (self.division(atom, Kind::Div)?, form.coefficient(atom));
        let (least, step) = self.bounds(dividend).remainders(divisor);
        let lost = if times > 0 { divisor - step + least } else { least };
        let scaled = form.without(atom).times(divisor)?.offset(divisor - 1)?;
        scaled.plus(times, &self.form(dividend).offset(-lost)?)
    }

    /// Whether a form of an exact type is sure not to be negative.
    pub(crate) fn proves(&mut self, form: &Form) -> bool {
        self.search(form, DEPTH, &mut { STEPS })
    }

    /// Whether a form of an exact type is sure to be negative.
    pub(crate) fn refutes(&mut self, form: &Form) -> bool {
        form.negated().offset(-1).is_some_and(|it| self.proves(&it))
    }

    /// Whether `a <= b` is sure, for two numbers of one type.
    pub fn is_at_most(&mut self, a: Term, b: Term) -> bool {
        let class = self.node(a).class;
        if a == b || class.is_int() && self.bounds(a).max() <= self.bounds(b).min() {
            return true;
        }
        class == Class::Exact
            && self.form(b).plus(-1, &self.form(a)).is_some_and(|it| self.proves(&it))
    }

    fn search(&mut self, form: &Form, depth: u32, steps: &mut u32) -> bool {
        let (min, max) = self.range_of(form);
        if min >= 0 || max < 0 || depth == 0 || *steps == 0 {
            return min >= 0;
        }
        *steps -= 1;
        let form = &form.clone().primitive();
        let (mut seen, mut shared) = (0, if form.atoms.len() > 1 { self.known.related } else { 0 });
        for &(atom, _) in &form.atoms {
            shared |= seen & self.node(atom).leaves;
            seen |= self.node(atom).leaves;
        }
        // Looking into an atom tells no more than its bounds, unless it has to do with another.
        let entangled = form.filtered(|atom, _| self.node(atom).leaves & shared != 0);
        let mut next = |facts: &mut Facts, form: &Form| facts.search(form, depth - 1, steps);
        for &(atom, _) in entangled.atoms.iter().rev() {
            if (0..RELATIONS)
                .any(|age| self.relaxed(form, atom, age).is_some_and(|it| next(self, &it)))
            {
                return true;
            }
        }
        for &(atom, _) in entangled.atoms.iter().rev() {
            if let Some(Cases { forms: [a, b], needs_both: true }) = self.cases(form, atom) {
                return next(self, &a) && (a == b || next(self, &b));
            }
        }
        entangled.atoms.iter().rev().any(|&(atom, _)| match self.kind(atom) {
            Kind::Select => (1..3).all(|arm| {
                self.substituted(form, atom, self.args(atom)[arm]).is_some_and(|it| next(self, &it))
            }),
            Kind::Div => self.undivided(form, atom).is_some_and(|it| next(self, &it)),
            _ => self.cases(form, atom).is_some_and(|it| it.forms.iter().any(|it| next(self, it))),
        })
    }

    /// What is left of a form once a relation has taken an atom away, if that looks like progress.
    fn relaxed(&self, form: &Form, atom: Term, age: usize) -> Option<Form> {
        let relation = self.known.relations.get(&atom)?.iter().rev().nth(age)?;
        let (wanted, given) = (form.coefficient(atom), relation.coefficient(atom));
        let others = |form: &Form| {
            form.atoms
                .iter()
                .filter(|it| it.0 != atom)
                .fold(0, |all, it| all | self.node(it.0).leaves)
        };
        if (wanted > 0) != (given > 0) || others(form) & others(relation) == 0 {
            return None;
        }
        form.times(given.abs())?.plus(-wanted.abs(), relation)
    }
}
