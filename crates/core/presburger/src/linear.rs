//! Linear expressions over numbered variables.

use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Range, Sub};

use crate::Integer;

static ZERO: Integer = Integer::ZERO;

/// A constant plus a multiple of each variable, as in `Linear::var(0) * 2 - Linear::var(3) + 1`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub(crate) constant: Integer,
    /// The last is not zero, so an expression does not depend on how many variables there are.
    coefficients: Vec<Integer>,
}

impl Linear {
    /// The expression with these coefficients, for the variables from 0 on.
    pub fn new<T: Into<Integer>>(
        coefficients: impl IntoIterator<Item = T>,
        constant: impl Into<Integer>,
    ) -> Linear {
        let coefficients = coefficients.into_iter().map(T::into).collect();
        let mut expr = Linear { constant: constant.into(), coefficients };
        expr.trim();
        expr
    }

    /// One variable.
    pub fn var(var: usize) -> Linear {
        let mut expr = Linear::default();
        expr.set(var, Integer::ONE);
        expr
    }

    /// The constant term.
    pub fn constant(&self) -> &Integer {
        &self.constant
    }

    /// The multiple of `var`.
    #[inline]
    pub fn coefficient(&self, var: usize) -> &Integer {
        self.coefficients.get(var).unwrap_or(&ZERO)
    }

    /// The variables that occur, in order, with their coefficients.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (usize, &Integer)> {
        self.coefficients.iter().enumerate().filter(|(_, it)| !it.is_zero())
    }

    /// The highest variable that occurs.
    pub fn last_var(&self) -> Option<usize> {
        self.coefficients.len().checked_sub(1)
    }

    /// Whether no variable occurs.
    pub fn is_constant(&self) -> bool {
        self.coefficients.is_empty()
    }

    /// The value, if no variable occurs and it fits.
    pub fn to_i64(&self) -> Option<i64> {
        if self.is_constant() { self.constant.to_i64() } else { None }
    }

    /// Whether `var` occurs.
    #[inline]
    pub fn has(&self, var: usize) -> bool {
        !self.coefficient(var).is_zero()
    }

    /// Whether any of `vars` occurs.
    pub fn has_any(&self, vars: Range<usize>) -> bool {
        (vars.start..vars.end.min(self.width())).any(|var| self.has(var))
    }

    /// The value at `point`, which must give each variable that occurs.
    pub fn evaluate(&self, point: &[Integer]) -> Integer {
        let mut sum = self.constant.clone();
        self.terms().for_each(|(var, factor)| sum.add_product(factor, &point[var]));
        sum
    }

    /// The same expression with each variable renumbered. Several may become one.
    pub fn rename(&self, new_number: impl Fn(usize) -> usize) -> Linear {
        let width = self.terms().map(|(var, _)| new_number(var) + 1).max().unwrap_or(0);
        let mut coefficients = vec![Integer::ZERO; width];
        for (var, factor) in self.terms() {
            coefficients[new_number(var)].add_product(factor, &Integer::ONE);
        }
        let mut expr = Linear { constant: self.constant.clone(), coefficients };
        expr.trim();
        expr
    }

    /// The expression with `values[i]` in the place of each variable `i`.
    pub fn compose(&self, values: &[Linear]) -> Linear {
        let mut expr = Linear::from(self.constant.clone());
        self.terms().for_each(|(var, factor)| expr.add_multiple(factor, &values[var]));
        expr
    }

    /// Changes the multiple of `var`.
    pub fn set(&mut self, var: usize, coefficient: Integer) {
        if var >= self.width() {
            self.coefficients.resize(var + 1, Integer::ZERO);
        }
        self.coefficients[var] = coefficient;
        self.trim();
    }

    /// Removes `var`, and returns its coefficient.
    pub fn take(&mut self, var: usize) -> Integer {
        let taken = self.coefficients.get_mut(var).map(std::mem::take).unwrap_or_default();
        self.trim();
        taken
    }

    /// Removes `var` from the equality `self = 0`, in which its coefficient is 1 or -1, and returns
    /// its value.
    pub fn solve_for(mut self, var: usize) -> Linear {
        let factor = self.take(var);
        debug_assert!(factor.is_unit(), "the value would be a fraction");
        self * -factor
    }

    /// Puts `value`, in which `var` may occur again, in the place of `var`.
    pub fn substitute(&mut self, var: usize, value: &Linear) {
        if self.has(var) {
            let factor = self.take(var);
            self.add_multiple(&factor, value);
        }
    }

    /// Adds `factor * other`.
    pub(crate) fn add_multiple(&mut self, factor: &Integer, other: &Linear) {
        if other.width() > self.width() {
            self.coefficients.resize(other.width(), Integer::ZERO);
        }
        self.constant.add_product(factor, &other.constant);
        for (sum, term) in self.coefficients.iter_mut().zip(&other.coefficients) {
            sum.add_product(factor, term);
        }
        self.trim();
    }

    pub(crate) fn width(&self) -> usize {
        self.coefficients.len()
    }

    /// What one pass over it takes from a budget.
    pub(crate) fn cost(&self) -> usize {
        self.coefficients.iter().fold(self.constant.cost(), |sum, it| sum.saturating_add(it.cost()))
    }

    /// Applies `change` to the constant and to each coefficient.
    pub(crate) fn map(&mut self, change: impl Fn(&Integer) -> Integer) {
        self.constant = change(&self.constant);
        self.coefficients.iter_mut().filter(|it| !it.is_zero()).for_each(|it| *it = change(it));
        self.trim();
    }

    pub(crate) fn scale(&mut self, factor: &Integer) {
        if *factor != Integer::ONE {
            self.map(|it| it * factor);
        }
    }

    /// The greatest common divisor of `start` and the coefficients.
    pub(crate) fn gcd_with(&self, mut start: Integer) -> Integer {
        for (_, factor) in self.terms() {
            if start.is_unit() || factor.is_unit() {
                return Integer::ONE;
            }
            start = start.gcd(factor);
        }
        start
    }

    /// Adds a multiple of `other` to a positive multiple of this, so that `var` drops out.
    pub(crate) fn cancel(&mut self, var: usize, other: &Linear) {
        if self.has(var) {
            let (mine, theirs) = (self.coefficient(var), other.coefficient(var));
            let factor = -mine * theirs.signum();
            self.scale(&theirs.abs());
            self.add_multiple(&factor, other);
        }
    }

    /// A digest of the coefficients, which is negated when they are.
    pub(crate) fn direction(&self) -> i64 {
        self.coefficients.iter().fold(0i64, |digest, factor| {
            let word = factor.to_i64().filter(|&it| it != i64::MIN).unwrap_or(factor.signum());
            digest.wrapping_add(word).wrapping_mul(0x2545_F491_4F6C_DD1D)
        })
    }

    pub(crate) fn is_parallel_to(&self, other: &Linear) -> bool {
        self.coefficients == other.coefficients
    }

    pub(crate) fn is_opposite_to(&self, other: &Linear) -> bool {
        self.width() == other.width()
            && self.coefficients.iter().zip(&other.coefficients).all(|(a, b)| (a + b).is_zero())
    }

    /// The negation of the inequality `self >= 0`, which over integers is `-self - 1 >= 0`.
    pub fn negate(&self) -> Linear {
        -self - 1
    }

    #[inline]
    fn trim(&mut self) {
        while self.coefficients.pop_if(|last| last.is_zero()).is_some() {}
    }
}

impl<T: Into<Integer>> From<T> for Linear {
    fn from(constant: T) -> Linear {
        Linear { constant: constant.into(), coefficients: Vec::new() }
    }
}

impl From<&Linear> for Linear {
    fn from(expr: &Linear) -> Linear {
        expr.clone()
    }
}

macro_rules! arithmetic {
    ($($lhs:ty),*) => {$(
        impl<T: Into<Linear>> Add<T> for $lhs {
            type Output = Linear;
            fn add(self, other: T) -> Linear {
                let mut sum = Linear::from(self);
                sum.add_multiple(&Integer::ONE, &other.into());
                sum
            }
        }

        impl<T: Into<Linear>> Sub<T> for $lhs {
            type Output = Linear;
            fn sub(self, other: T) -> Linear {
                let mut difference = Linear::from(self);
                difference.add_multiple(&-Integer::ONE, &other.into());
                difference
            }
        }

        impl<T: Into<Integer>> Mul<T> for $lhs {
            type Output = Linear;
            fn mul(self, factor: T) -> Linear {
                let mut product = Linear::from(self);
                product.scale(&factor.into());
                product
            }
        }

        impl Neg for $lhs {
            type Output = Linear;
            fn neg(self) -> Linear {
                self * -1
            }
        }
    )*};
}
arithmetic!(Linear, &Linear);

impl Sum for Linear {
    fn sum<I: Iterator<Item = Linear>>(terms: I) -> Linear {
        terms.fold(Linear::default(), Linear::add)
    }
}

/// An expression over a positive constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fraction {
    /// What is divided.
    pub numerator: Linear,
    /// What it is divided by.
    pub denominator: Integer,
}

impl From<Linear> for Fraction {
    fn from(numerator: Linear) -> Fraction {
        Fraction { numerator, denominator: Integer::ONE }
    }
}

impl Fraction {
    /// Puts `value` in the place of `var`.
    pub(crate) fn substitute(&mut self, var: usize, value: &Fraction) {
        let factor = self.numerator.take(var);
        self.numerator.scale(&value.denominator);
        self.numerator.add_multiple(&factor, &value.numerator);
        self.denominator = &self.denominator * &value.denominator;
        self.reduce();
    }

    /// Adds `factor * other`.
    pub(crate) fn add_multiple(&mut self, factor: &Integer, other: &Fraction) {
        self.numerator.scale(&other.denominator);
        self.numerator.add_multiple(&(factor * &self.denominator), &other.numerator);
        self.denominator = &self.denominator * &other.denominator;
        self.reduce();
    }

    /// Solves `y = self` for `var`. In the answer, `y` has the number that `var` had.
    pub(crate) fn solved_for(&self, var: usize) -> Fraction {
        let factor = self.numerator.coefficient(var);
        let mut numerator = &self.numerator * -factor.signum();
        numerator.set(var, self.denominator.clone() * factor.signum());
        Fraction { numerator, denominator: factor.abs() }
    }

    /// The two expressions that are at least 0 just where `var` is this, rounded down.
    pub(crate) fn floor_constraints(&self, var: usize) -> [Linear; 2] {
        let remainder = &self.numerator - Linear::var(var) * &self.denominator;
        [remainder.negate() + &self.denominator, remainder]
    }

    fn reduce(&mut self) {
        if !self.denominator.is_unit() {
            let common = self.numerator.gcd_with(self.denominator.gcd(&self.numerator.constant));
            if !common.is_unit() {
                self.numerator.map(|it| it.div_floor(&common));
                self.denominator = self.denominator.div_floor(&common);
            }
        }
    }
}
