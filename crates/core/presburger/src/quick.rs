//! A quick test for having no solution: Fourier-Motzkin elimination on machine integers.
//!
//! A variable is eliminated by adding each of its lower bounds to each upper one, scaled so that
//! it cancels. From `2x - 1 >= 0` and `1 - 2x + y >= 0` comes `y >= 0`, and with `-y - 1 >= 0` that
//! gives `-1 >= 0`. Each sum is divided by the common factor of its coefficients, rounding down.
//!
//! Invariant: every integer solution satisfies all rows. So a row that overflows, or is one too
//! many, can be dropped, and the test needs neither big numbers nor a budget.

use num_integer::Integer;
use smallvec::SmallVec;

/// How many rows an elimination keeps.
const MAX_ROWS: usize = 64;

/// `constant + coefficient * variable + ... >= 0`
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    terms: SmallVec<[(usize, i128); 3]>,
    constant: i128,
}

impl Row {
    fn coefficient(&self, variable: usize) -> i128 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    /// The sum of a lower and an upper bound on a variable, in which that has cancelled.
    fn combined(lower: &Row, upper: &Row, variable: usize) -> Option<Row> {
        let scales = [upper.coefficient(variable).checked_neg()?, lower.coefficient(variable)];
        let add = |a: i128, b: i128| {
            let sum = a.checked_mul(scales[0])?.checked_add(b.checked_mul(scales[1])?);
            sum.filter(|&it| it != i128::MIN)
        };
        let mut terms = SmallVec::<[(usize, i128); 3]>::new();
        let only_upper = upper.terms.iter().filter(|term| lower.coefficient(term.0) == 0);
        for &(other, _) in lower.terms.iter().chain(only_upper) {
            let total = add(lower.coefficient(other), upper.coefficient(other))?;
            if total != 0 {
                terms.push((other, total));
            }
        }
        terms.sort_unstable();
        let mut constant = add(lower.constant, upper.constant)?;
        let content = terms.iter().fold(0, |content: i128, term| content.gcd(&term.1));
        if content > 1 {
            terms.iter_mut().for_each(|term| term.1 /= content);
            constant = constant.div_euclid(content);
        }
        Some(Row { terms, constant })
    }
}

/// Whether a little work shows that no integers satisfy some inequalities. `false` says nothing.
///
/// Each is a sum that must not be negative: its variables in order, with coefficients that are not
/// zero, and its constant. For an exact answer, ask a [`Conjunction`](crate::Conjunction).
pub fn is_plainly_infeasible<'a>(
    inequalities: impl IntoIterator<Item = (&'a [(usize, i128)], i128)>,
) -> bool {
    let row = |(terms, constant)| Row { terms: SmallVec::from_slice(terms), constant };
    let mut rows = Vec::from_iter(inequalities.into_iter().map(row));
    while !rows.iter().any(|row| row.terms.is_empty() && row.constant < 0) {
        rows.retain(|row| !row.terms.is_empty());
        rows.sort_unstable_by(|a, b| a.terms.len().cmp(&b.terms.len()).then_with(|| a.cmp(b)));
        rows.dedup_by(|weaker, stronger| weaker.terms == stronger.terms);
        rows.truncate(MAX_ROWS);

        // How many lower and upper bounds each variable has.
        let mut counts: Vec<[usize; 2]> = Vec::new();
        for &(variable, coefficient) in rows.iter().flat_map(|row| &row.terms) {
            counts.resize(counts.len().max(variable + 1), [0; 2]);
            counts[variable][usize::from(coefficient < 0)] += 1;
        }
        let present = (0..counts.len()).filter(|&it| counts[it] != [0; 2]);
        let Some(next) = present.min_by_key(|&it| counts[it][0] * counts[it][1]) else {
            return false;
        };
        let bounds = Vec::from_iter(rows.extract_if(.., |row| row.coefficient(next) != 0));
        for lower in bounds.iter().filter(|row| row.coefficient(next) > 0) {
            for upper in bounds.iter().filter(|row| row.coefficient(next) < 0) {
                rows.extend(Row::combined(lower, upper, next));
            }
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_refutes_most_systems_with_no_solution_and_no_other() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut empty = 0;
        let mut refuted = 0;
        for round in 0..2000 {
            let scale = [1, 1 << 100][usize::from(round % 10 == 0)];
            let mut rows = Vec::new();
            for variable in 0..3 {
                rows.extend([1, -1].map(|sign| (vec![(variable, sign)], 3)));
            }
            for _ in 0..rng.usize(2..6) {
                let terms = (0..3).map(|it| (it, scale * rng.i128(-3..=3))).filter(|it| it.1 != 0);
                rows.push((Vec::from_iter(terms), scale * rng.i128(-6..=4)));
            }
            let is_solution = |code: i128| {
                let point = [code % 7 - 3, code / 7 % 7 - 3, code / 49 - 3];
                let value = |term: &(usize, i128)| point[term.0] * term.1;
                rows.iter().all(|row| row.0.iter().map(value).sum::<i128>() + row.1 >= 0)
            };
            let has_solution = (0..343).any(is_solution);
            let is_refuted = is_plainly_infeasible(rows.iter().map(|row| (&row.0[..], row.1)));
            assert!(!(has_solution && is_refuted), "{rows:?}");
            empty += usize::from(!has_solution);
            refuted += usize::from(is_refuted);
        }
        assert!(empty > 300 && refuted * 10 > empty * 8, "{refuted} of {empty}");
    }
}
