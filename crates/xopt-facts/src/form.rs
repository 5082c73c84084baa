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

/// Copies the atoms in one go, where the derived code would take them one by one.
impl Clone for Form {
    fn clone(&self) -> Form {
        Form { atoms: SmallVec::from_slice(&self.atoms), constant: self.constant }
    }
}

impl Form {
    pub(crate) fn atom(term: Term) -> Form {
        Form { atoms: smallvec![(term, 1)], constant: 0 }
    }

    pub(crate) fn constant(constant: i64) -> Form {
        Form { atoms: SmallVec::new(), constant }
    }

    pub(crate) fn coefficient(&self, atom: Term) -> i64 {
        self.atoms.iter().find(|it| it.0 == atom).map_or(0, |it| it.1)
    }

    /// `self + factor * other`
    pub(crate) fn plus(&self, factor: i64, other: &Form) -> Option<Form> {
        // Without `i64::MIN`, every number in a form can be negated.
        let add =
            |a: i64, b: i64| a.checked_add(b.checked_mul(factor)?).filter(|&it| it != i64::MIN);
        let (mut sum, mut left) =
            (Form::constant(add(self.constant, other.constant)?), &self.atoms[..]);
        for &(atom, times) in &other.atoms {
            let mut before = 0;
            while let [first, rest @ ..] = left
                && first.0 <= atom
            {
                if first.0 == atom {
                    before = first.1
                } else {
                    sum.atoms.push(*first)
                }
                left = rest;
            }
            match add(before, times)? {
                0 => {}
                total => sum.atoms.push((atom, total)),
            }
        }
        left.iter().for_each(|&it| sum.atoms.push(it));
        (sum.atoms.len() <= LONGEST).then_some(sum)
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
        self.atoms.iter().filter(|it| keep(it.0, it.1)).for_each(|&it| kept.atoms.push(it));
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
    pub(crate) fn content(&self) -> i64 {
        self.atoms.iter().fold(0, |content, it| gcd(content, it.1))
    }

    /// Divides by a divisor of the content. The constant is rounded as Euclid does.
    pub(crate) fn divided_by(&self, divisor: i64) -> Form {
        let atoms = self.atoms.iter().map(|&(atom, times)| (atom, times / divisor)).collect();
        Form { atoms, constant: self.constant.div_euclid(divisor) }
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
