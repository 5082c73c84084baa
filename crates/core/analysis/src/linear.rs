//! Sparse linear expressions.

use num_integer::Integer;
use num_traits::{PrimInt, Signed};
use smallvec::SmallVec;

/// A signed machine integer, as the numbers of a [`LinearExpr`] are.
pub trait Coefficient: PrimInt + Signed + Integer + Into<i128> {}

impl Coefficient for i64 {}
impl Coefficient for i128 {}

/// `sum + factor * number`, unless that overflows or cannot be negated.
#[inline]
fn add_product<C: Coefficient>(sum: C, factor: C, number: C) -> Option<C> {
    sum.checked_add(&factor.checked_mul(&number)?).filter(|&it| it != C::min_value())
}

/// A constant plus multiples of atoms, which may be any values that have an order.
///
/// Arithmetic is exact. It gives `None` where a number would overflow or could not be negated, or
/// where there would be over `MAX_TERMS` terms.
///
/// ```
/// type Sum = xopt_analysis::LinearExpr<char, i64>;
///
/// let sum = Sum::atom('y').plus(3, &Sum::atom('x')).unwrap();
/// assert_eq!(sum.terms(), [('x', 3), ('y', 1)]);
/// assert_eq!(sum.minus(&sum), Some(Sum::constant(0)));
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct LinearExpr<A, C, const MAX_TERMS: usize = { usize::MAX }> {
    terms: SmallVec<[(A, C); 4]>,
    /// The constant term.
    pub constant: C,
}

/// Copies the terms in one go, where the derived code would take them one by one.
impl<A: Copy, C: Copy, const MAX_TERMS: usize> Clone for LinearExpr<A, C, MAX_TERMS> {
    #[inline]
    fn clone(&self) -> Self {
        let terms = match self.terms[..] {
            [] => SmallVec::new(),
            [a] => SmallVec::from_buf_and_len([a; 4], 1),
            [a, b] => SmallVec::from_buf_and_len([a, b, b, b], 2),
            _ => SmallVec::from_slice(&self.terms),
        };
        LinearExpr { terms, constant: self.constant }
    }
}

impl<A: Copy + PartialOrd, C: Coefficient, const MAX_TERMS: usize> LinearExpr<A, C, MAX_TERMS> {
    /// A number.
    pub fn constant(constant: C) -> Self {
        LinearExpr { terms: SmallVec::new(), constant }
    }

    /// One atom.
    pub fn atom(atom: A) -> Self {
        let terms = SmallVec::from_buf_and_len([(atom, C::one()); 4], 1);
        LinearExpr { terms, constant: C::zero() }
    }

    /// Each atom and its coefficient, which is never zero, in order. Atoms of which neither is the
    /// lesser are as they were added.
    pub fn terms(&self) -> &[(A, C)] {
        &self.terms
    }

    /// The atoms, in order.
    pub fn atoms(&self) -> impl DoubleEndedIterator<Item = A> {
        self.terms.iter().map(|term| term.0)
    }

    /// The value, if there is no atom.
    pub fn as_constant(&self) -> Option<C> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The multiple of an atom.
    pub fn coefficient(&self, atom: A) -> C {
        self.terms.iter().find(|term| term.0 == atom).map_or(C::zero(), |term| term.1)
    }

    /// The greatest common divisor of the coefficients, or 0 if there are none.
    #[inline]
    pub fn content(&self) -> C {
        if self.terms.iter().any(|term| term.1.abs().is_one()) {
            return C::one();
        }
        self.terms.iter().fold(C::zero(), |content, term| content.gcd(&term.1))
    }

    /// Adds a multiple of an atom, with no regard to `MAX_TERMS`.
    #[inline]
    fn add_term(&mut self, atom: A, times: C) -> Option<()> {
        let mut end = self.terms.len();
        for (at, term) in self.terms.iter_mut().enumerate().rev() {
            if term.0 == atom {
                term.1 = add_product(term.1, C::one(), times)?;
                if term.1.is_zero() {
                    self.terms.remove(at);
                }
                return Some(());
            } else if term.0 < atom {
                break;
            } else if atom < term.0 {
                end = at;
            }
        }
        // Few terms move, and this is quicker for those than a call to copy memory.
        self.terms.push((atom, times));
        let terms = &mut self.terms[..];
        (end + 1..terms.len()).rev().for_each(|at| terms.swap(at - 1, at));
        Some(())
    }

    /// Adds `factor * other` in place. After a failure, only a part of it has been added.
    #[inline]
    pub fn add_multiple(&mut self, factor: C, other: &Self) -> Option<()> {
        self.constant = add_product(self.constant, factor, other.constant)?;
        if !factor.is_zero() {
            for &(atom, times) in &other.terms {
                self.add_term(atom, add_product(C::zero(), factor, times)?)?;
            }
        }
        if self.terms.len() <= MAX_TERMS { Some(()) } else { None }
    }

    /// `self + factor * other`
    #[inline]
    pub fn plus(&self, factor: C, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        sum.add_multiple(factor, other)?;
        Some(sum)
    }

    /// `self - other`
    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(-C::one(), other)
    }

    /// `self * factor`
    pub fn times(&self, factor: C) -> Option<Self> {
        Self::constant(C::zero()).plus(factor, self)
    }

    /// `self + amount`
    #[inline]
    pub fn offset(&self, amount: C) -> Option<Self> {
        Some(self.with_constant(add_product(self.constant, C::one(), amount)?))
    }

    /// The same terms, with another constant.
    pub fn with_constant(&self, constant: C) -> Self {
        LinearExpr { constant, ..self.clone() }
    }

    /// The result of changing each coefficient, and the constant.
    pub fn map(&self, change: impl Fn(C) -> C) -> Self {
        let mut new = self.with_constant(change(self.constant));
        new.terms.iter_mut().for_each(|term| term.1 = change(term.1));
        if new.terms.iter().any(|term| term.1.is_zero()) {
            new.terms.retain(|term| !term.1.is_zero());
        }
        new
    }

    /// `-self`
    pub fn negated(&self) -> Self {
        self.map(|it| -it)
    }

    /// The quotient by a divisor of the [content](LinearExpr::content), rounded down.
    pub fn divided_by(&self, divisor: C) -> Self {
        if divisor.is_one() { self.clone() } else { self.map(|it| it.div_floor(&divisor)) }
    }

    /// The one with the least coefficients that is negative exactly when this one is.
    pub fn primitive(&self) -> Self {
        self.divided_by(self.content().max(C::one()))
    }

    /// Whether every coefficient is negative.
    pub fn is_decreasing(&self) -> bool {
        self.terms.iter().all(|term| term.1.is_negative())
    }

    /// The terms that pass a test, without the constant.
    pub fn filtered(&self, keep: impl Fn(A, C) -> bool) -> Self {
        let mut kept = Self::constant(C::zero());
        for &(atom, times) in &self.terms {
            if keep(atom, times) {
                kept.terms.push((atom, times));
            }
        }
        kept
    }

    /// All but the term of one atom.
    #[inline]
    pub fn without(&self, atom: A) -> Self {
        LinearExpr { constant: self.constant, ..self.filtered(|it, _| it != atom) }
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;

    use super::*;

    type Sum = LinearExpr<usize, i64, 5>;

    fn random(rng: &mut fastrand::Rng) -> Sum {
        let mut sum = Sum::constant(rng.i64(-9..=9));
        for _ in 0..rng.usize(..5) {
            sum.add_multiple(rng.i64(-3..=3) * rng.i64(1..3), &Sum::atom(rng.usize(..8))).unwrap();
        }
        sum
    }

    #[test]
    fn arithmetic_agrees_with_values_and_keeps_the_normal_form() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let point = [(); 8].map(|()| rng.i64(-99..99));
            let value = |sum: &Sum| {
                assert!(sum.atoms().is_sorted_by(|a, b| a < b), "{sum:?}");
                assert!(sum.terms().iter().all(|term| term.1 != 0), "{sum:?}");
                sum.terms().iter().fold(sum.constant, |all, term| all + point[term.0] * term.1)
            };
            let [a, b] = [(); 2].map(|()| random(&mut rng));
            let factor = rng.i64(-2..=2);
            let atom = rng.usize(..8);
            let stays = |&it: &usize| a.coefficient(it) + factor * b.coefficient(it) != 0;
            let fits = (0..8).filter(stays).count() <= 5;
            let sum = a.plus(factor, &b).map(|it| value(&it));
            assert_eq!(sum, fits.then(|| value(&a) + factor * value(&b)));
            assert_eq!(value(&a.times(factor).unwrap()), factor * value(&a));
            assert_eq!(value(&a.negated().offset(factor).unwrap()), factor - value(&a));
            assert_eq!(value(&a.without(atom)), value(&a) - a.coefficient(atom) * point[atom]);
            if a.as_constant().is_none() {
                let reduced = a.primitive();
                assert_eq!(reduced.content(), 1);
                assert_eq!(value(&reduced), value(&a).div_euclid(a.content()));
            }
        }
    }

    #[test]
    fn overflow_gives_nothing() {
        let large = Sum::atom(0).times(1 << 62).unwrap();
        assert_eq!(large.plus(1, &large), None);
        assert_eq!(large.times(-2), None);
        assert_eq!(Sum::constant(-i64::MAX).offset(-1), None);
    }

    #[test]
    fn atoms_with_no_order_stay_as_they_came() {
        #[derive(Clone, Copy, Debug, PartialEq)]
        struct Unordered(u8);

        impl PartialOrd for Unordered {
            fn partial_cmp(&self, other: &Unordered) -> Option<Ordering> {
                (self == other).then_some(Ordering::Equal)
            }
        }

        let mut sum = LinearExpr::<Unordered, i64>::constant(0);
        for atom in [3, 1, 2, 3] {
            sum.add_multiple(1, &LinearExpr::atom(Unordered(atom))).unwrap();
        }
        assert_eq!(sum.terms(), [(Unordered(3), 2), (Unordered(1), 1), (Unordered(2), 1)]);
    }
}
