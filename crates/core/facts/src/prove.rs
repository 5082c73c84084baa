//! Proves that linear forms are not negative.

use crate::bounds::{ends, gcd};
use crate::form::{Form, FormRef};
use crate::{Class, Facts, Kind, Term};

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
            let bounds = self.scoped(atom);
            let (min, max) = match (i64::try_from(bounds.min()), i64::try_from(bounds.max())) {
                _ if times == 1 => (bounds.min(), bounds.max()),
                (Ok(min), Ok(max)) if i32::try_from(times).is_ok() => {
                    let (min, max) = if times > 0 { (min, max) } else { (max, min) };
                    (i128::from(min) * i128::from(times), i128::from(max) * i128::from(times))
                }
                _ => {
                    let [a, b] =
                        [bounds.min(), bounds.max()].map(|it| it.saturating_mul(times.into()));
                    ends(a.min(b), a.max(b))
                }
            };
            sum = (sum.0 + min, sum.1 + max);
        }
        ends(sum.0, sum.1)
    }

    /// The least remainder that a form can leave by `divisor`, and the step between them. With a
    /// divisor of 0 they are those of the form itself.
    pub(crate) fn remainders_of(&mut self, form: &Form, divisor: i64) -> (i64, i64) {
        let mut step = divisor;
        let mut remainder = form.constant;
        for &(atom, times) in &form.atoms {
            let (modulus, own) = self.scoped(atom).alignment();
            let sum = own.checked_mul(times).and_then(|it| it.checked_add(remainder));
            let Some((modulus, sum)) = modulus.checked_mul(times).zip(sum) else { return (0, 1) };
            (step, remainder) = (gcd(step, modulus), sum);
        }
        (remainder.checked_rem_euclid(step).unwrap_or(remainder), step)
    }

    /// A form with another term in the place of an atom.
    pub(crate) fn substituted(&self, form: &Form, atom: Term, by: Term) -> Option<Form> {
        FormRef::from(form).combined(1, Some(atom), form.coefficient(atom), self.view(by))
    }

    /// If an atom is a minimum, a maximum or a hint: whether a form in which it has this
    /// coefficient is the lesser of its cases.
    #[inline]
    fn needs_both(&self, atom: Term, times: i64) -> Option<bool> {
        match self.kind(atom) {
            Kind::Min => Some(times > 0),
            Kind::Max => Some(times < 0),
            Kind::Likely { .. } => Some(true),
            _ => None,
        }
    }

    /// Splits a form at an atom that is a minimum, a maximum or a hint.
    pub(crate) fn cases(&self, form: &Form, atom: Term) -> Option<Cases> {
        let needs_both = self.needs_both(atom, form.coefficient(atom))?;
        let (&first, &last) = self.args(atom).first().zip(self.args(atom).last())?;
        let forms = [self.substituted(form, atom, first)?, self.substituted(form, atom, last)?];
        Some(Cases { forms, needs_both })
    }

    /// The dividend and the divisor of a quotient or remainder by a positive constant.
    #[inline]
    pub(crate) fn division(&self, term: Term, kind: Kind) -> Option<(Term, i64)> {
        let &[dividend, divisor] = self.args(term) else { return None };
        let divisor = self.as_factor(divisor).filter(|&it| it > 0 && self.is(term, kind))?;
        Some((dividend, divisor))
    }

    /// A form without a quotient that is negative if this one is. If the quotient's coefficient is
    /// 1 or -1, the converse holds too.
    pub(crate) fn undivided(&mut self, form: &Form, atom: Term) -> Option<Form> {
        let (dividend, divisor) = self.division(atom, Kind::Div)?;
        let times = form.coefficient(atom);
        let (least, step) = self.scoped(dividend).remainders(divisor);
        let lost = if times > 0 { divisor - step + least } else { least };
        let mut sum =
            FormRef::from(form).combined(divisor, Some(atom), times, self.view(dividend))?;
        let rounding = (divisor - 1).checked_sub(times.checked_mul(lost)?)?;
        sum.constant = sum.constant.checked_add(rounding).filter(|&it| it != i64::MIN)?;
        Some(sum)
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
        if a == b || class.is_int() && self.scoped(a).max() <= self.scoped(b).min() {
            return true;
        }
        class == Class::Exact
            && self.view(b).plus(-1, self.view(a)).is_some_and(|it| self.proves(&it))
    }

    fn search(&mut self, form: &Form, depth: u32, steps: &mut u32) -> bool {
        let (min, max) = self.range_of(form);
        if min >= 0 || max < 0 || depth == 0 || *steps == 0 {
            return min >= 0;
        }
        *steps -= 1;
        match form.content() {
            ..=1 => self.look_inside(form, depth - 1, steps),
            content => self.look_inside(&form.divided_by(content), depth - 1, steps),
        }
    }

    /// Searches on with each atom in turn taken out of a form.
    fn look_inside(&mut self, form: &Form, depth: u32, steps: &mut u32) -> bool {
        let (mut seen, mut twice) = (0, 0);
        for &(atom, _) in &form.atoms {
            twice |= seen & self.node(atom).leaves;
            seen |= self.node(atom).leaves;
        }
        let shared = twice | if form.atoms.len() > 1 { self.known.related } else { 0 };
        // Looking into an atom tells no more than its bounds, unless it has to do with another.
        let is_entangled = |facts: &Facts, atom| facts.node(atom).leaves & shared != 0;
        let mut next = |facts: &mut Facts, form: Option<Form>| match &form {
            Some(form) => facts.search(form, depth, steps),
            None => false,
        };
        for &(atom, wanted) in form.atoms.iter().rev() {
            let node = self.node(atom);
            let mut latest = node.learnt.relation;
            let others = twice | seen & !node.leaves;
            for _ in 0..RELATIONS {
                let Some(at) = latest else { break };
                let relation = &self.known.relations[at as usize];
                latest = relation.older;
                // It must take the atom away, and bring in something that may cancel.
                if (wanted > 0) == (relation.times > 0) && others & relation.others != 0 {
                    let scale = relation.times.abs();
                    let given = (&relation.form).into();
                    let rest = FormRef::from(form).combined(scale, None, -wanted.abs(), given);
                    if next(self, rest) {
                        return true;
                    }
                }
            }
        }
        let mut case = |facts: &mut Facts, atom, index: Option<usize>| {
            let case = match index {
                Some(index) => facts.substituted(form, atom, facts.args(atom)[index]),
                None => facts.undivided(form, atom),
            };
            next(facts, case)
        };
        for &(atom, times) in form.atoms.iter().rev() {
            if self.needs_both(atom, times) == Some(true) && is_entangled(self, atom) {
                return (0..self.args(atom).len()).all(|index| case(self, atom, Some(index)));
            }
        }
        // The newest atom may hold the others. They get their turn further down, and any other
        // order would come to the same forms.
        for &(atom, _) in form.atoms.iter().rev() {
            return match self.kind(atom) {
                _ if !is_entangled(self, atom) => continue,
                Kind::Select => case(self, atom, Some(1)) && case(self, atom, Some(2)),
                Kind::Min | Kind::Max => case(self, atom, Some(0)) || case(self, atom, Some(1)),
                Kind::Div if self.division(atom, Kind::Div).is_some() => case(self, atom, None),
                _ => continue,
            };
        }
        false
    }
}
