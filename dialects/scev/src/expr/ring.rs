//! Sums and products, kept as flat polynomials with like terms collected.

use xopt_ir::prelude::*;

use super::{Expr, ExprKind, Exprs, List, LoopId};

/// How many terms a product of sums may have for it to be multiplied out.
const MAX_DISTRIBUTED_TERMS: usize = 8;

/// The highest degree of a product of recurrences that is itself made a recurrence.
const MAX_PRODUCT_DEGREE: usize = 8;

impl Exprs {
    /// The operands of a node of this kind, or else the node alone.
    pub(crate) fn parts(&self, expr: Expr, kind: &ExprKind) -> List {
        if self.kind(expr) == kind {
            List::from_slice(self.operands(expr))
        } else {
            smallvec![expr]
        }
    }

    /// The width that all of `operands` have. `None` if one is not known.
    #[track_caller]
    pub(super) fn common_width(&self, operands: &[Expr]) -> Option<u32> {
        if operands.contains(&Expr::COULD_NOT_COMPUTE) {
            return None;
        }
        let width = self.width(*operands.first()?);
        assert!(operands.iter().all(|&it| self.width(it) == width), "operands differ in width");
        Some(width)
    }

    /// A term as a constant times the rest, if there is any.
    fn split_factor(&self, term: Expr) -> (Int, Option<Expr>) {
        let factors = self.parts(term, &ExprKind::Mul);
        let width = self.width(term);
        match (self.as_constant(factors[0]).cloned(), &factors[1..]) {
            (None, _) => (Int::new(width, 1), Some(term)),
            (Some(factor), []) => (factor, None),
            (Some(factor), &[rest]) => (factor, Some(rest)),
            (Some(factor), rest) => (factor, Some(self.make(ExprKind::Mul, rest, width))),
        }
    }

    fn innermost_loop(&self, operands: &[Expr]) -> Option<LoopId> {
        operands.iter().filter_map(|&it| self.loop_of(it)).max()
    }

    /// The sum of one or more expressions of one width.
    pub fn add(&self, operands: &[Expr]) -> Expr {
        let Some(width) = self.common_width(operands) else { return Expr::COULD_NOT_COMPUTE };
        let mut terms: List =
            operands.iter().flat_map(|&it| self.parts(it, &ExprKind::Add)).collect();
        if let Some(id) = self.innermost_loop(&terms) {
            let mut columns: Vec<List> = Vec::new();
            for term in std::mem::take(&mut terms) {
                if self.loop_of(term) != Some(id) && !self.precedes(term, id.0) {
                    terms.push(term);
                    continue;
                }
                let row = self.parts(term, &ExprKind::Recurrence(id));
                columns.resize(columns.len().max(row.len()), List::new());
                columns.iter_mut().zip(row).for_each(|(column, it)| column.push(it));
            }
            let sums: List = columns.iter().map(|column| self.add(column)).collect();
            terms.push(self.recurrence(&sums, id));
            if self.loop_of(terms[terms.len() - 1]) != Some(id) {
                return self.add(&terms);
            }
        }

        let mut scaled: SmallVec<[(Int, Option<Expr>); 4]> =
            terms.iter().map(|&term| self.split_factor(term)).collect();
        scaled.sort_by_key(|it| it.1);
        terms.clear();
        for like in scaled.chunk_by(|a, b| a.1 == b.1) {
            let factor = like.iter().fold(Int::new(width, 0), |sum, it| sum.wrapping_add(&it.0));
            match like[0].1 {
                _ if factor.is_zero() => {}
                None => terms.push(self.constant(factor)),
                Some(rest) if factor.is_one() => terms.push(rest),
                Some(rest) => {
                    let mut factors = self.parts(rest, &ExprKind::Mul);
                    factors.insert(0, self.constant(factor));
                    terms.push(self.make(ExprKind::Mul, &factors, width));
                }
            }
        }
        self.commutative(ExprKind::Add, terms, width, 0)
    }

    fn commutative(&self, kind: ExprKind, mut operands: List, width: u32, identity: i128) -> Expr {
        self.sort(&mut operands);
        match operands[..] {
            [] => self.int(width, identity),
            [only] => only,
            _ => self.make(kind, &operands, width),
        }
    }

    /// The product of one or more expressions of one width.
    pub fn mul(&self, operands: &[Expr]) -> Expr {
        let Some(width) = self.common_width(operands) else { return Expr::COULD_NOT_COMPUTE };
        let mut scale = Int::new(width, 1);
        let mut factors = List::new();
        for factor in operands.iter().flat_map(|&it| self.parts(it, &ExprKind::Mul)) {
            match self.as_constant(factor) {
                Some(value) => scale = scale.wrapping_mul(value),
                None => factors.push(factor),
            }
        }
        if scale.is_zero() || factors.is_empty() {
            return self.constant(scale);
        }
        let is_scaled_sum = factors.len() == 1;
        if !scale.is_one() {
            factors.push(self.constant(scale));
        }
        if let [only] = factors[..] {
            return only;
        }
        let terms = |&it: &Expr| self.parts(it, &ExprKind::Add).len();
        if let Some(sum) = factors.iter().position(|it| terms(it) > 1)
            && (is_scaled_sum
                || factors.iter().map(terms).fold(1, usize::saturating_mul)
                    <= MAX_DISTRIBUTED_TERMS)
        {
            let mut products = List::from_slice(self.operands(factors[sum]));
            for term in &mut products {
                factors[sum] = *term;
                *term = self.mul(&factors);
            }
            return self.add(&products);
        }
        if let Some(id) = self.innermost_loop(&factors)
            && let Some(product) = self.polynomial_product(&factors, id)
        {
            return product;
        }
        self.commutative(ExprKind::Mul, factors, width, 1)
    }

    /// A product of recurrences and invariants of a loop, as one recurrence.
    fn polynomial_product(&self, factors: &[Expr], id: LoopId) -> Option<Expr> {
        let (varying, fixed): (Vec<Expr>, Vec<Expr>) =
            factors.iter().partition(|&&it| !self.precedes(it, id.0));
        let degree = |&it: &Expr| (self.loop_of(it) == Some(id)).then(|| self.degree(it));
        let degree: usize = varying.iter().map(degree).sum::<Option<usize>>()?;
        let sample = |number| {
            let at = |&it: &Expr| self.at_iteration(it, self.int(32, number));
            self.mul(&List::from_iter(varying.iter().map(at)))
        };
        let operands = match varying[..] {
            [only] => List::from_slice(self.operands(only)),
            _ if degree > MAX_PRODUCT_DEGREE => return None,
            _ => self.differences((0..=degree as i128).map(sample).collect()),
        };
        let scaled = |operand| self.mul(&[&fixed[..], &[operand]].concat());
        Some(self.recurrence(&List::from_iter(operands.into_iter().map(scaled)), id))
    }

    /// From the first values of a sequence, the first of its differences of each order.
    pub(crate) fn differences(&self, mut samples: List) -> List {
        for order in 1..samples.len() {
            for at in (order..samples.len()).rev() {
                samples[at] = self.sub(samples[at], samples[at - 1]);
            }
        }
        samples
    }

    /// `-x`
    pub fn neg(&self, x: Expr) -> Expr {
        self.mul(&[self.int_like(x, -1), x])
    }

    /// `a - b`
    pub fn sub(&self, a: Expr, b: Expr) -> Expr {
        self.add(&[a, self.neg(b)])
    }

    /// `x + amount`
    pub(crate) fn offset(&self, x: Expr, amount: i128) -> Expr {
        self.add(&[x, self.int_like(x, amount)])
    }
}
