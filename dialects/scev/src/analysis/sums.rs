//! Sums over a run of iterations, by Newton's forward differences.
//!
//! A polynomial is fixed by its first values, so a term is summed from samples once its degree is
//! known: `0, 1, 4` have the differences `0, 1, 2`, so `n` squares sum to `C(n, 2) + 2 * C(n, 3)`.
//! A term with quotients and remainders is a polynomial on each residue of its period.

use num_integer::Integer;
use rustc_hash::FxHashMap;
use xopt_ir::prelude::*;

use super::MAX_DEGREE;
use crate::expr::{BitOp, Expr, ExprKind, Exprs, List, LoopId, MinMax, inverse};
use crate::prove::{Atom, Linear, Prover};

use Sign::{Signed, Unsigned};

/// The longest period that is summed residue by residue.
const MAX_PERIOD: i128 = 16;
/// The highest degree of a term that is summed block by block.
const MAX_BLOCK_DEGREE: usize = 3;
/// How many nodes the search for one closed form may make.
const MAX_NEW_NODES: usize = 20_000;
/// How many times the iterations may be split for one closed form.
const MAX_SPLITS: usize = 40;

/// Over every `period`-th iteration, a term is a polynomial of at most this degree.
#[derive(Clone, Copy)]
struct Shape {
    degree: usize,
    period: i128,
}

/// Some iterations of a loop, in all of which the facts hold.
pub(super) struct Iterations<'a> {
    pub(super) exprs: &'a Exprs,
    id: LoopId,
    pub(super) facts: Vec<Expr>,
    pub(super) defined: &'a [Expr],
    node_limit: usize,
    pub(super) splits_left: usize,
}

/// The iterations from one number up to another, and what `x` is as they start.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) x: Expr,
    pub(super) start: Expr,
    pub(super) from: Expr,
    pub(super) to: Expr,
}

/// After how many iterations a linear expression has gained a fixed amount, and that amount.
fn motion(prover: &Prover, sum: &Linear, id: LoopId) -> Option<(i128, i128)> {
    sum.terms().iter().try_fold((1, 0), |(period, gain): (i128, i128), &(variable, factor)| {
        let (own_period, own_gain) = match *prover.atom(variable) {
            Atom::Iteration(own) => (1, (own == id).into()),
            Atom::Value(expr, _) => prover.exprs.precedes(expr, id.0).then_some((1, 0))?,
            Atom::Quotient(ref dividend, divisor) => {
                let (period, gain) = motion(prover, dividend, id)?;
                let common = gain.gcd(&divisor);
                (period.checked_mul(divisor / common)?, gain / common)
            }
        };
        if own_period > MAX_PERIOD || period.lcm(&own_period) > MAX_PERIOD {
            return None;
        }
        let joint = period.lcm(&own_period);
        let own_gain = own_gain.checked_mul(factor)?.checked_mul(joint / own_period)?;
        Some((joint, gain.checked_mul(joint / period)?.checked_add(own_gain)?))
    })
}

/// Finds the shapes of terms in one loop.
struct Shapes<'a> {
    prover: Prover<'a>,
    id: LoopId,
    known: FxHashMap<Expr, Option<Shape>>,
}

impl Shapes<'_> {
    fn of(&mut self, term: Expr) -> Option<Shape> {
        let exprs = self.prover.exprs;
        if exprs.precedes(term, self.id.0) {
            return Some(Shape { degree: 0, period: 1 });
        } else if exprs.loop_of(term) == Some(self.id) {
            return Some(Shape { degree: exprs.degree(term), period: 1 });
        } else if let Some(&shape) = self.known.get(&term) {
            return shape;
        }
        let is_small = |it: &Shape| it.degree <= MAX_DEGREE && it.period <= MAX_PERIOD;
        let shape = self.by_operands(term).filter(is_small);
        let shape = shape.or_else(|| self.by_motion(term).filter(is_small));
        self.known.insert(term, shape);
        shape
    }

    fn by_operands(&mut self, term: Expr) -> Option<Shape> {
        let exprs = self.prover.exprs;
        let operands = exprs.operands(term);
        let parts: Vec<Shape> = operands.iter().map(|&it| self.of(it)).collect::<Option<_>>()?;
        let period = parts.iter().fold(1, |period: i128, it| period.lcm(&it.period));
        let max = parts.iter().map(|it| it.degree).max()?;
        // A polynomial of degree `d` repeats modulo a power of two within `2^log(d)` times that.
        let repeating =
            |modulus: i128| Shape { degree: 0, period: period * (modulus << max.ilog2()) };
        let constant = |sign| exprs.as_constant(*operands.get(1)?)?.to_i128(sign);
        Some(match (exprs.kind(term), constant(Signed)) {
            _ if max == 0 => Shape { degree: 0, period },
            (ExprKind::Rem(_), _) => repeating(
                constant(Unsigned).filter(|&it| it.count_ones() == 1 && it <= MAX_PERIOD)?,
            ),
            // Above the low bits of a small constant, the other operand is kept, flipped or lost.
            (ExprKind::Bits(op @ (BitOp::And | BitOp::Or | BitOp::Xor)), Some(mask))
                if (-MAX_PERIOD..MAX_PERIOD).contains(&mask) =>
            {
                let is_lost = *op == if mask < 0 { BitOp::Or } else { BitOp::And };
                let low = repeating(2 << mask.max(!mask).max(1).ilog2());
                Shape { degree: if is_lost { 0 } else { max }, ..low }
            }
            (ExprKind::Add | ExprKind::Truncate, _) => Shape { degree: max, period },
            (ExprKind::Mul, _) => Shape { degree: parts.iter().map(|it| it.degree).sum(), period },
            (ExprKind::Select, _) => {
                let multiple = parts[0].degree.checked_ilog2().map_or(1, |log| 2 << log);
                Shape { degree: parts[1].degree.max(parts[2].degree), period: period * multiple }
            }
            _ => {
                let widest = operands.iter().map(|&it| exprs.width(it)).max();
                repeating(1 << widest.filter(|&it| it <= MAX_PERIOD.ilog2())?)
            }
        })
    }

    fn by_motion(&mut self, term: Expr) -> Option<Shape> {
        let exprs = self.prover.exprs;
        let (moving, sign, degree) = match *exprs.kind(term) {
            ExprKind::Choose(k) => (exprs.operands(term)[0], Unsigned, k as usize),
            ExprKind::Extend(sign) => (exprs.operands(term)[0], sign, 1),
            ExprKind::Div(sign) | ExprKind::Rem(sign) => (term, sign, 1),
            _ => return None,
        };
        let sum = self.prover.lift(moving, sign)?;
        let (period, gain) = motion(&self.prover, &sum, self.id)?;
        Some(Shape { degree: if gain == 0 { 0 } else { degree }, period })
    }
}

impl<'a> Iterations<'a> {
    pub(super) fn new(exprs: &'a Exprs, id: LoopId, facts: Vec<Expr>, defined: &'a [Expr]) -> Self {
        let node_limit = exprs.count() + MAX_NEW_NODES;
        Iterations { exprs, id, facts, defined, node_limit, splits_left: MAX_SPLITS }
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
    pub(super) fn at(&self, term: Expr, number: Expr) -> Expr {
        self.exprs.in_iteration(term, self.id, number, self.defined)
    }

    /// What a term gains in each iteration, if that is constant and it never wraps.
    pub(super) fn slope(&self, term: Expr, sign: Sign) -> Option<i128> {
        if self.is_fixed(term) {
            return Some(0);
        }
        let mut prover = Prover::new(self.exprs, &self.facts);
        let sum = prover.lift(term, sign)?;
        let (period, gain) = motion(&prover, &sum, self.id)?;
        (period == 1).then_some(gain)
    }

    /// Whether a term only rises, or only falls.
    pub(super) fn is_monotone(&self, term: Expr, sign: Sign) -> bool {
        self.slope(term, sign).is_some()
            || match (self.exprs.kind(term), self.exprs.operands(term)) {
                (&ExprKind::Recurrence(_), [_, _]) => self.exprs.no_wrap(term).holds(sign),
                (&ExprKind::Div(own), &[x, by]) => {
                    own == sign && self.is_fixed(by) && self.is_monotone(x, sign)
                }
                _ => false,
            }
    }

    /// The sum of a term over `length` iterations.
    pub(super) fn sum(&self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        let prover = Prover::new(exprs, &self.facts);
        let mut shapes = Shapes { prover, id: self.id, known: FxHashMap::default() };
        let Some(Shape { degree, period }) = shapes.of(term) else {
            let by_blocks = self.sum_by_blocks(term, from, length);
            return by_blocks.or_else(|| self.sum_by_terms(term, from, length));
        };
        let wide = if period > 1 { exprs.width(length).max(8) } else { exprs.width(length) };
        let [from, length] = [from, length].map(|it| exprs.resize(it, wide, Unsigned));
        let rounds = exprs.div(length, exprs.int(wide, period), Unsigned);
        let rest = exprs.rem(length, exprs.int(wide, period), Unsigned);
        let mut sums = List::new();
        for residue in 0..period {
            if !self.has_budget() {
                return None;
            }
            let extra = exprs.resize(exprs.exceeds(rest, residue as usize), wide, Unsigned);
            let sample = |round| self.at(term, exprs.offset(from, residue + period * round));
            sums.push(self.sum_samples(degree, exprs.add(&[rounds, extra]), sample));
        }
        Some(exprs.add(&sums))
    }

    /// Sums terms of different kinds apart.
    fn sum_by_terms(&self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        if *exprs.kind(term) == ExprKind::Add {
            let sums = exprs.operands(term).iter().map(|&it| self.sum(it, from, length));
            return Some(exprs.add(&sums.collect::<Option<List>>()?));
        }
        let mut factors = exprs.parts(term, &ExprKind::Mul);
        let moving = factors.iter().rposition(|&it| !self.is_fixed(it))?;
        if !factors[..moving].iter().all(|&it| self.is_fixed(it)) {
            return None;
        }
        factors[moving] = self.sum_of_powers(factors[moving], from, length)?;
        let sum = exprs.mul(&factors);
        Some(exprs.shield(exprs.exceeds(length, 0), sum, exprs.int_like(sum, 0), self.defined))
    }

    /// Sums a shift by an induction variable, or a geometric series that gains a term in each iteration.
    fn sum_of_powers(&self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        let &[base, exponent] = exprs.operands(term) else { return None };
        if !self.is_fixed(base) || self.slope(exponent, Unsigned) != Some(1) {
            return None;
        }
        let first = self.at(term, from);
        match exprs.kind(term) {
            ExprKind::Bits(BitOp::Shl) => {
                Some(exprs.mul(&[first, exprs.series(exprs.int_like(term, 2), length)]))
            }
            ExprKind::Series => {
                let sum = self.sum_of_series(base, length)?;
                let grown = exprs.mul(&[exprs.offset(base, -1), first]);
                let count = exprs.resize(length, exprs.width(term), Unsigned);
                let power = exprs.offset(grown, 1);
                Some(exprs.add(&[exprs.mul(&[first, count]), exprs.mul(&[power, sum])]))
            }
            _ => None,
        }
    }

    /// The sum of the series of a constant ratio that have 0, 1, ... and `length - 1` terms.
    pub(super) fn sum_of_series(&self, ratio: Expr, length: Expr) -> Option<Expr> {
        // It is `(series(length) - length) / (ratio - 1)`. The twos of that divisor are shifted out
        // of a wider difference, and its odd part has an inverse.
        let exprs = self.exprs;
        let width = exprs.width(ratio);
        let divisor = exprs.as_constant(ratio)?.wrapping_sub(&Int::new(width, 1));
        let twos = divisor.trailing_zeros();
        if twos >= width || width > 64 {
            return None;
        }
        let wide = if twos == 0 { width } else { (width + twos).next_power_of_two() };
        let [ratio, count] = [ratio, length].map(|it| exprs.resize(it, wide, Unsigned));
        let excess = exprs.sub(exprs.series(ratio, length), count);
        let halved = exprs.bits(BitOp::Shr(Unsigned), excess, exprs.int(wide, twos.into()));
        let factor = exprs.constant(inverse(&divisor.shr(twos, Unsigned)));
        Some(exprs.mul(&[exprs.resize(halved, width, Unsigned), factor]))
    }

    /// The sum of the first `count` values of a polynomial. Samples past those do not matter.
    fn sum_samples(&self, degree: usize, count: Expr, sample: impl Fn(i128) -> Expr) -> Expr {
        let differences = self.exprs.differences((0..=degree as i128).map(sample).collect());
        self.exprs.sum_of_differences(&differences, count, self.defined)
    }

    /// Sums a polynomial in the quotient and the remainder of one induction variable by one large constant.
    /// It is a polynomial within each block of that length, and so are the sums of whole blocks.
    fn sum_by_blocks(&self, term: Expr, from: Expr, length: Expr) -> Option<Expr> {
        let exprs = self.exprs;
        let mut division = None;
        let mut degrees = FxHashMap::<Expr, usize>::default();
        for node in exprs.post_order(term) {
            let parts = exprs.operands(node).iter().map(|it| degrees[it]);
            let degree = match (exprs.kind(node), exprs.operands(node)) {
                _ if self.is_fixed(node) => 0,
                (ExprKind::Recurrence(_), _) => exprs.degree(node),
                (ExprKind::Add | ExprKind::Truncate, _) => parts.max()?,
                (ExprKind::Mul, _) => parts.sum(),
                (&(ExprKind::Div(sign) | ExprKind::Rem(sign)), &[x, by]) => {
                    (*division.get_or_insert((x, by, sign)) == (x, by, sign)).then_some(1)?
                }
                _ => return None,
            };
            if degree > MAX_BLOCK_DEGREE {
                return None;
            }
            degrees.insert(node, degree);
        }
        let degree = degrees[&term];
        let (iv, by, sign) = division?;
        if exprs.positive(by, Signed).is_none() || self.slope(iv, sign) != Some(1) {
            return None;
        }

        let left = exprs.sub(by, exprs.rem(self.at(iv, from), by, sign));
        let [left, length] = exprs.widen(left, length);
        let [block, from] = exprs.widen(by, from);
        let head = exprs.min_max(MinMax::Min(Unsigned), &[left, length]);
        let rest = exprs.sub(length, head);
        let middle = exprs.add(&[from, head]);
        let blocks = exprs.div(rest, block, Unsigned);
        let tail = exprs.rem(rest, block, Unsigned);
        let tail_from = exprs.sub(exprs.add(&[from, length]), tail);
        let run = |from, length| {
            self.sum_samples(degree, length, |offset| self.at(term, exprs.offset(from, offset)))
        };
        let whole = self.sum_samples(degree, blocks, |number| {
            run(exprs.add(&[middle, exprs.mul(&[exprs.int_like(block, number), block])]), block)
        });
        Some(exprs.add(&[run(from, head), whole, run(tail_from, tail)]))
    }
}
