//! Linear forms over the integers, and Fourier and Motzkin's test for having no solution.

use num_integer::Integer;
use xopt_ir::prelude::*;

/// How many rows an elimination keeps. Dropping one only makes a proof less likely.
const MAX_ROWS: usize = 64;

/// A constant plus multiples of numbered variables. As a row, it is at least zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Linear {
    /// By rising number, with no zero factor.
    pub(crate) terms: SmallVec<[(usize, i128); 3]>,
    pub(crate) constant: i128,
}

impl Linear {
    pub(crate) fn constant(constant: i128) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }

    pub(crate) fn variable(number: usize) -> Linear {
        Linear { terms: smallvec![(number, 1)], constant: 0 }
    }

    fn factor(&self, variable: usize) -> i128 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    /// `self + factor * other`, unless a number grows so large that negating it could overflow.
    pub(crate) fn plus(&self, factor: i128, other: &Linear) -> Option<Linear> {
        let add = |to: i128, amount: i128| {
            to.checked_add(amount.checked_mul(factor)?).filter(|it| it.unsigned_abs() < 1 << 126)
        };
        let mut terms = self.terms.clone();
        for &(variable, amount) in &other.terms {
            match terms.binary_search_by_key(&variable, |term| term.0) {
                Ok(at) => terms[at].1 = add(terms[at].1, amount)?,
                Err(at) => terms.insert(at, (variable, add(0, amount)?)),
            }
        }
        terms.retain(|term| term.1 != 0);
        Some(Linear { terms, constant: add(self.constant, other.constant)? })
    }

    pub(crate) fn times(&self, factor: i128) -> Option<Linear> {
        Linear::default().plus(factor, self)
    }

    /// `self + amount`, for an amount of at most 65 bits.
    pub(crate) fn shifted(mut self, amount: i128) -> Linear {
        self.constant += amount;
        self
    }

    /// The same row over the integers, with coprime factors.
    fn tightened(mut self) -> Linear {
        let divisor = self.terms.iter().fold(0, |divisor: i128, term| divisor.gcd(&term.1));
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        self
    }
}

/// Whether the rows are shown to have no solution.
pub(super) fn is_infeasible(mut rows: Vec<Linear>) -> bool {
    loop {
        if rows.iter().any(|row| row.terms.is_empty() && row.constant < 0) {
            return true;
        }
        rows.retain(|row| !row.terms.is_empty());
        rows.sort_unstable_by(|a, b| a.terms.len().cmp(&b.terms.len()).then_with(|| a.cmp(b)));
        rows.dedup_by(|weaker, stronger| weaker.terms == stronger.terms);
        rows.truncate(MAX_ROWS);

        let mut signs: Vec<[usize; 2]> = Vec::new();
        for &(variable, factor) in rows.iter().flat_map(|row| &row.terms) {
            signs.resize(signs.len().max(variable + 1), [0; 2]);
            signs[variable][usize::from(factor < 0)] += 1;
        }
        let present = (0..signs.len()).filter(|&it| signs[it] != [0; 2]);
        let Some(next) = present.min_by_key(|&it| signs[it][0] * signs[it][1]) else {
            return false;
        };
        let bounds: Vec<Linear> = rows.extract_if(.., |row| row.factor(next) != 0).collect();
        for lower in bounds.iter().filter(|row| row.factor(next) > 0) {
            for upper in bounds.iter().filter(|row| row.factor(next) < 0) {
                let sum = || lower.times(-upper.factor(next))?.plus(lower.factor(next), upper);
                rows.extend(sum().map(Linear::tightened));
            }
        }
    }
}
