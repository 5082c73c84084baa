//! Sums over a run of iterations.
//!
//! A polynomial is fixed by its first values, so a term is summed from samples once its degree is
//! known. A term with quotients and remainders is a polynomial on each residue of its period.

use num_integer::Integer;
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::solve::MAX_DEGREE;
use crate::expr::{BitOp, Expr, Exprs, Extreme, Kind, List, LoopId, Rewriter, inverse};
use crate::prove::{Atom, Linear, Prover};
use Sign::{Signed, Unsigned};

/// The longest period that is summed residue by residue.
const MAX_PERIOD: i128 = 16;

/// How many nodes the search for one closed form may make.
const BUDGET: usize = 20_000;

/// Over every `period`-th iteration, a term is a polynomial of at most this degree.
#[derive(Clone, Copy)]
struct Shape {
    degree: usize,
    period: i128,
}

/// Some iterations of a loop, in all of which the facts hold.
pub(super) struct Iterations<'a> {
    pub(super) exprs: &'a mut Exprs,
    id: LoopId,
    pub(super) facts: Vec<Expr>,
    pub(super) defined: &'a [Expr],
    node_limit: usize,
}

/// After how many iterations a form has gained a fixed amount, and that amount.
fn motion(prover: &Prover, form: &Linear, id: LoopId) -> Option<(i128, i128)> {
    form.terms.iter().try_fold((1, 0), |(period, gain): (i128, i128), &(variable, factor)| {
        let (own_period, own_gain) = match *prover.atom(variable) {
            Atom::Iteration(own) => (1, (own == id).into()),
            Atom::Reading(expr, _) => prover.exprs.precedes(expr, id.0).then_some((1, 0))?,
            Atom::Quotient(ref dividend, divisor) => {
                let (period, gain) = motion(prover, dividend, id)?;
                let common = gain.gcd(&divisor);
                (period.checked_mul(divisor / common)?, gain / common)
            }
        };
        let joint = (own_period <= MAX_PERIOD)
            .then(|| period.lcm(&own_period))
            .filter(|&it| it <= MAX_PERIOD)?;
        let own_gain = own_gain.checked_mul(factor)?.checked_mul(joint / own_period)?;
        Some((joint, gain.checked_mul(joint / period)?.checked_add(own_gain)?))
    })
}

fn shape(
    prover: &mut Prover,
    term: Expr,
    id: LoopId,
    known: &mut FxHashMap<Expr, Option<Shape>>,
) -> Option<Shape> {
    let exprs = prover.exprs;
    if exprs.precedes(term, id.0) || exprs.loop_of(term) == Some(id) {
        let degree = if exprs.precedes(term, id.0) { 0 } else { exprs.degree(term) };
        return Some(Shape { degree, period: 1 });
    }
    if let Some(&shape) = known.get(&term) {
        return shape;
    }
    let (kind, operands) = (exprs.kind(term), exprs.operands(term));
    let parts: Option<Vec<Shape>> =
        operands.iter().map(|&it| shape(prover, it, id, known)).collect();
    let from_parts = parts.filter(|parts| !parts.is_empty()).and_then(|parts| {
        let period = parts.iter().fold(1, |period: i128, it| period.lcm(&it.period));
        let most = parts.iter().map(|it| it.degree).max()?;
        let repeating = |modulus: i128| {
            // A polynomial of degree `d` repeats modulo a power of two within `2^log(d)` times that.
            Some(Shape { degree: 0, period: period * modulus * (1 << most.ilog2()) })
        };
        let narrow = || {
            let widest = operands.iter().map(|&it| exprs.width(it)).max()?;
            repeating(1 << Some(widest).filter(|&it| it <= MAX_PERIOD.ilog2())?)
        };
        let modulus = operands.get(1).and_then(|&it| exprs.as_constant(it)?.to_i128(Unsigned));
        let degree = match kind {
            _ if most == 0 => 0,
            Kind::Rem(_) => {
                return repeating(modulus.filter(|&it| it.count_ones() == 1 && it <= MAX_PERIOD)?);
            }
            // Above the low bits of a small constant, the other operand is kept, flipped or lost.
            Kind::Bits(op @ (BitOp::And | BitOp::Or | BitOp::Xor)) => {
                let mask = exprs.as_constant(operands[1]).and_then(|it| it.to_i128(Signed));
                let mask = mask.filter(|it| (-MAX_PERIOD..MAX_PERIOD).contains(it));
                if let Some(mask) = mask {
                    let is_lost = *op == if mask < 0 { BitOp::Or } else { BitOp::And };
                    let low = repeating(2 << mask.max(!mask).max(1).ilog2())?;
                    return Some(Shape { degree: if is_lost { 0 } else { most }, ..low });
                }
                return narrow();
            }
            Kind::Add | Kind::Truncate => most,
            Kind::Mul => parts.iter().map(|it| it.degree).sum(),
            Kind::Select => {
                let turns = parts[0].degree.checked_ilog2().map_or(1, |log| 2 << log);
                return Some(Shape {
                    degree: parts[1].degree.max(parts[2].degree),
                    period: period * turns,
                });
            }
            _ => return narrow(),
        };
        Some(Shape { degree, period })
    });
    let mut from_motion = || {
        let (moving, sign, degree) = match *kind {
            Kind::Choose(k) => (operands[0], Unsigned, k as usize),
            Kind::Extend(sign) => (operands[0], sign, 1),
            Kind::Div(sign) | Kind::Rem(sign) => (term, sign, 1),
            _ => return None,
        };
        let form = prover.lift(moving, sign)?;
        let (period, gain) = motion(prover, &form, id)?;
        Some(Shape { degree: if gain == 0 { 0 } else { degree }, period })
    };
    let is_modest = |it: &Shape| it.degree <= MAX_DEGREE && it.period <= MAX_PERIOD;
    let shape = from_parts.filter(is_modest).or_else(&mut from_motion).filter(is_modest);
    known.insert(term, shape);
    shape
}

impl<'a> Iterations<'a> {
    pub(super) fn new(
        exprs: &'a mut Exprs,
        id: LoopId,
        facts: Vec<Expr>,
        defined: &'a [Expr],
    ) -> Self {
        Iterations { node_limit: exprs.count() + BUDGET, exprs, id, facts, defined }
    }

    pub(super) fn has_budget(&self) -> bool {
        self.exprs.count() < self.node_limit
    }

    pub(super) fn is_fixed(&self, expr: Expr) -> bool {
        self.exprs.precedes(expr, self.id.0)
    }

    /// Whether a term gains the same in each iteration, modulo its width.
    pub(super) fn is_affine(&self, term: Expr) -> bool {
        self.exprs.loop_of(term) == Some(self.id) && self.exprs.degree(term) == 1
    }

    /// A term in one iteration.
    pub(super) fn at(&mut self, term: Expr, number: Expr) -> Expr {
        let iteration = |it| (it == self.id).then_some(number);
        self.exprs.at_iterations(&mut Rewriter::default(), term, &iteration, self.defined)
    }

    /// What a term gains in each iteration, if that is constant and it never wraps.
    pub(super) fn slope(&self, term: Expr, sign: Sign) -> Option<i128> {
        if self.is_fixed(term) {
            return Some(0);
        }
        let mut prover = Prover::new(self.exprs, &self.facts);
        let form = prover.lift(term, sign)?;
        motion(&prover, &form, self.id).filter(|it| it.0 == 1).map(|it| it.1)
    }

    /// Whether a term only rises, or only falls.
    pub(super) fn is_monotone(&self, term: Expr, sign: Sign) -> bool {
        self.slope(term, sign).is_some()
            || match (self.exprs.kind(term), self.exprs.operands(term)) {
                (&Kind::Recurrence(_), [_, _]) => self.exprs.no_wrap(term).holds(sign),
                (&Kind::Div(own), &[x, by]) => {
                    own == sign && self.is_fixed(by) && self.is_monotone(x, sign)
                }
                _ => false,
            }
    }

    /// The sum of a term over `length` iterations.
    pub(super) fn sum(&mut self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let mut prover = Prover::new(self.exprs, &self.facts);
        let Some(Shape { degree, period }) =
            shape(&mut prover, term, self.id, &mut FxHashMap::default())
        else {
            return self
                .sum_by_blocks(term, from, length)
                .or_else(|| self.sum_by_terms(term, from, length));
        };
        let wide =
            if period > 1 { self.exprs.width(length).max(8) } else { self.exprs.width(length) };
        let [from, length] = [from, length].map(|it| self.exprs.resize(it, wide, Unsigned));
        let stride = self.exprs.int(wide, period);
        let rounds = self.exprs.div(length, stride, Unsigned);
        let rest = self.exprs.rem(length, stride, Unsigned);
        let mut sums = List::new();
        for residue in 0..period {
            self.has_budget().then_some(())?;
            let has_extra = self.exprs.exceeds(rest, residue as usize);
            let extra = self.exprs.resize(has_extra, wide, Unsigned);
            let count = self.exprs.add(&[rounds, extra]);
            sums.push(self.sum_samples(degree, count, &mut |this, round| {
                let number = this.exprs.offset(from, residue + period * round);
                this.at(term, number)
            }));
        }
        Some(self.exprs.add(&sums))
    }

    /// Sums terms of different kinds apart.
    fn sum_by_terms(&mut self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        if *self.exprs.kind(term) == Kind::Add {
            let sums: List = self
                .exprs
                .list(term)
                .iter()
                .map(|&it| self.sum(it, from, length))
                .collect::<Option<_>>()?;
            return Some(self.exprs.add(&sums));
        }
        let mut factors = self.exprs.parts(term, &Kind::Mul);
        let moving = factors.iter().rposition(|&it| !self.is_fixed(it))?;
        factors[..moving].iter().all(|&it| self.is_fixed(it)).then_some(())?;
        factors[moving] = self.sum_of_powers(factors[moving], from, length)?;
        let sum = self.exprs.mul(&factors);
        let runs = self.exprs.exceeds(length, 0);
        let zero = self.exprs.int_like(sum, 0);
        Some(self.exprs.shield(runs, sum, zero, self.defined))
    }

    /// Sums a shift by a counter, or a geometric series that gains a term in each iteration.
    fn sum_of_powers(&mut self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let (&[base, exponent], width) = (self.exprs.operands(term), self.exprs.width(term)) else {
            return None;
        };
        (self.is_fixed(base) && self.slope(exponent, Unsigned) == Some(1)).then_some(())?;
        let first = self.at(term, from);
        let exprs = &mut *self.exprs;
        if *exprs.kind(term) == Kind::Bits(BitOp::Shl) {
            let two = exprs.int(width, 2);
            let doublings = exprs.series(two, length);
            return Some(exprs.mul(&[first, doublings]));
        }
        (*exprs.kind(term) == Kind::Series).then_some(())?;
        let sum = self.sum_of_series(base, length)?;
        let exprs = &mut *self.exprs;
        let divisor = exprs.offset(base, -1);
        let grown = exprs.mul(&[divisor, first]);
        let count = exprs.resize(length, width, Unsigned);
        let power = exprs.offset(grown, 1);
        let terms = [exprs.mul(&[first, count]), exprs.mul(&[power, sum])];
        Some(exprs.add(&terms))
    }

    /// The sum of the series of a constant ratio that have 0, 1, ... and `length - 1` terms.
    pub(super) fn sum_of_series(&mut self, ratio: Expr, length: Expr) -> Option<Expr> {
        // It is `(series(length) - length) / (ratio - 1)`. The twos of that divisor are shifted out
        // of a wider difference, and its odd part has an inverse.
        let width = self.exprs.width(ratio);
        let exprs = &mut *self.exprs;
        let divisor = exprs.as_constant(ratio)?.wrapping_sub(&Int::new(width, 1));
        let twos = Some(divisor.trailing_zeros()).filter(|&it| it < width && width <= 64)?;
        let wide = if twos == 0 { width } else { (width + twos).next_power_of_two() };
        let [ratio, count] = [ratio, length].map(|it| exprs.resize(it, wide, Unsigned));
        let series = exprs.series(ratio, length);
        let shift = exprs.int(wide, twos.into());
        let excess = exprs.sub(series, count);
        let halved = exprs.bits(BitOp::Shr(Unsigned), excess, shift);
        let factors = [
            exprs.resize(halved, width, Unsigned),
            exprs.constant(inverse(&divisor.shr(twos, Unsigned))),
        ];
        Some(exprs.mul(&factors))
    }

    /// The sum of the first `count` values of a polynomial. Samples past those do not matter.
    fn sum_samples(
        &mut self,
        degree: usize,
        count: Expr,
        sample: &mut dyn FnMut(&mut Self, i128) -> Expr,
    ) -> Expr {
        let samples = (0..=degree).map(|number| sample(self, number as i128)).collect();
        let differences = self.exprs.differences(samples);
        self.exprs.sum_of_differences(&differences, count, self.defined)
    }

    /// Sums a polynomial in the quotient and the remainder of one counter by one large constant.
    /// It is a polynomial within each block of that length, and so are the sums of whole blocks.
    fn sum_by_blocks(&mut self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let mut division = None;
        let mut degrees = FxHashMap::<Expr, usize>::default();
        for node in self.exprs.post_order(term) {
            let parts = self.exprs.operands(node).iter().map(|it| degrees[it]);
            let degree = match (self.exprs.kind(node), self.exprs.operands(node)) {
                _ if self.is_fixed(node) => 0,
                (Kind::Recurrence(_), _) => self.exprs.degree(node),
                (Kind::Add | Kind::Truncate, _) => parts.max()?,
                (Kind::Mul, _) => parts.sum(),
                (&(Kind::Div(sign) | Kind::Rem(sign)), &[x, by]) => {
                    (*division.get_or_insert((x, by, sign)) == (x, by, sign)).then_some(1)?
                }
                _ => return None,
            };
            degrees.insert(node, Some(degree).filter(|&it| it <= 3)?);
        }
        let degree = degrees[&term];
        let (counter, by, sign) = division?;
        self.exprs.positive(by, Signed).filter(|_| self.slope(counter, sign) == Some(1))?;
        let first = self.at(counter, from);

        let exprs = &mut *self.exprs;
        let passed = exprs.rem(first, by, sign);
        let left = exprs.sub(by, passed);
        let [[left, length], [block, from]] = [exprs.widen(left, length), exprs.widen(by, from)];
        let head = exprs.extreme(Extreme::Min(Unsigned), &[left, length]);
        let rest = exprs.sub(length, head);
        let middle = exprs.add(&[from, head]);
        let (blocks, tail) = (exprs.div(rest, block, Unsigned), exprs.rem(rest, block, Unsigned));
        let end = exprs.add(&[from, length]);
        let tail_from = exprs.sub(end, tail);
        let run = |this: &mut Self, from, length| {
            this.sum_samples(degree, length, &mut |this, offset| {
                let number = this.exprs.offset(from, offset);
                this.at(term, number)
            })
        };
        let whole = self.sum_samples(degree, blocks, &mut |this, number| {
            let factors = [this.exprs.int_like(block, number), block];
            let terms = [middle, this.exprs.mul(&factors)];
            let from = this.exprs.add(&terms);
            run(this, from, block)
        });
        let sums = [run(self, from, head), whole, run(self, tail_from, tail)];
        Some(self.exprs.add(&sums))
    }
}
