//! What holds of an expression wherever it appears: its range, its low zeros and its wrap flags.

use xopt_arith::IntPredicate;
use xopt_ir::prelude::*;
use xopt_pass::IntRange;

use super::{BitOp, Expr, Exprs, Extreme, Kind, LoopId, evaluate};
use Sign::{Signed, Unsigned};

/// The readings under which a sum, a product or a recurrence does not wrap.
///
/// These are facts about every use of a node. An op's `nsw` and `nuw` are not: they only make that
/// op's result poison, so they never become flags by themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoWrap {
    unsigned: bool,
    signed: bool,
    itself: bool,
}

impl NoWrap {
    /// Whether it does not wrap when it, and its operands, are read so.
    pub fn holds(self, sign: Sign) -> bool {
        if sign == Signed { self.signed } else { self.unsigned }
    }

    /// Whether a recurrence never comes round past its start. Either reading implies this.
    pub(crate) fn never_laps(self) -> bool {
        self.itself || self.signed || self.unsigned
    }

    fn set(&mut self, sign: Sign) {
        *if sign == Signed { &mut self.signed } else { &mut self.unsigned } = true;
    }
}

/// The range of a sum or a product, unless it may wrap.
fn exact_range(is_sum: bool, operands: &[&IntRange], sign: Sign) -> Option<IntRange> {
    let (mut min, mut max) = (operands[0].min(sign).clone(), operands[0].max(sign).clone());
    for next in &operands[1..] {
        let (low, high) = (next.min(sign), next.max(sign));
        (min, max) = if is_sum {
            (min.checked_add(low, sign)?, max.checked_add(high, sign)?)
        } else {
            let first = min.checked_mul(low, sign)?;
            let mut hull = (first.clone(), first);
            for (a, b) in [(&min, high), (&max, low), (&max, high)] {
                let corner = a.checked_mul(b, sign)?;
                hull = (hull.0.min(&corner, sign), hull.1.max(&corner, sign));
            }
            hull
        };
    }
    Some(IntRange::new(min, max, sign))
}

impl Exprs {
    /// Signed and unsigned bounds on an expression. They hold unless it is poison.
    pub fn range(&self, expr: Expr) -> &IntRange {
        &self.node(expr).range
    }

    /// The wrap flags of an expression.
    pub fn no_wrap(&self, expr: Expr) -> NoWrap {
        self.node(expr).no_wrap
    }

    /// How many of its low bits are known to be zero.
    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        self.node(expr).zeros
    }

    pub(super) fn infer_zeros(&self, kind: &Kind, operands: &[Expr], width: u32) -> u32 {
        let zeros = operands.iter().map(|&it| self.trailing_zeros(it));
        let zeros = match kind {
            Kind::Constant(value) => Some(value.trailing_zeros()),
            Kind::Mul => Some(zeros.sum()),
            Kind::Bits(BitOp::And) => zeros.max(),
            Kind::Select => zeros.skip(1).min(),
            Kind::Truncate | Kind::Extend(_) | Kind::Add => zeros.min(),
            Kind::Recurrence(_) | Kind::Extreme(_) => zeros.min(),
            _ => None,
        };
        zeros.unwrap_or(0).min(width)
    }

    pub(super) fn infer_range(
        &self,
        kind: &Kind,
        operands: &[Expr],
        width: u32,
    ) -> (IntRange, NoWrap) {
        let ranges: SmallVec<[&IntRange; 4]> = operands.iter().map(|&it| self.range(it)).collect();
        let mut no_wrap = NoWrap::default();
        let rising = |sign| {
            let end = |pick: fn(&IntRange, Sign) -> &Int| {
                let ends: SmallVec<[Int; 3]> =
                    ranges.iter().map(|it| pick(it, sign).clone()).collect();
                evaluate::apply(kind, &ends, width)
            };
            Some(IntRange::new(end(IntRange::min)?, end(IntRange::max)?, sign))
        };
        let up_to = |most: Int| Some(IntRange::new(Int::new(width, 0), most, Unsigned));
        let range = match *kind {
            Kind::Constant(ref value) => Some(IntRange::constant(value.clone())),
            Kind::IndexWidth => Some(IntRange::new(Int::new(64, 1), Int::new(64, 64), Signed)),
            Kind::Extend(sign) => rising(sign),
            Kind::Extreme(which) => {
                no_wrap = NoWrap { unsigned: true, signed: true, itself: true };
                let operator =
                    if let Extreme::Min(_) = which { Operator::Min } else { Operator::Max };
                let pick = |a: &IntRange, b: &IntRange, sign| {
                    IntRange::of(operator(sign).into(), &[a, b], a.width())
                };
                Some(ranges[1..].iter().fold(ranges[0].clone(), |a, b| pick(&a, b, which.sign())))
            }
            Kind::Add | Kind::Mul => [Signed, Unsigned]
                .into_iter()
                .filter_map(|sign| {
                    exact_range(*kind == Kind::Add, &ranges, sign).inspect(|_| no_wrap.set(sign))
                })
                .reduce(|a, b| a.intersection(&b)),
            Kind::Div(sign) if self.as_constant(operands[1]).is_some() => rising(sign),
            Kind::Div(_) | Kind::Bits(BitOp::Shr(Unsigned)) => {
                up_to(ranges[0].max(Unsigned).clone())
            }
            Kind::Rem(_) => up_to(ranges[1].max(Unsigned).wrapping_sub(&Int::new(width, 1))),
            Kind::Bits(BitOp::And) => {
                up_to(ranges[0].max(Unsigned).min(ranges[1].max(Unsigned), Unsigned))
            }
            Kind::Select => Some(ranges[1].union(ranges[2])),
            _ => None,
        };
        (range.unwrap_or_else(|| IntRange::full(width)), no_wrap)
    }

    /// Whether a comparison holds, if identity or the ranges of its sides tell.
    pub(crate) fn order_by_range(&self, predicate: IntPredicate, a: Expr, b: Expr) -> Option<bool> {
        if a == b {
            return Some(predicate.accepts(std::cmp::Ordering::Equal));
        }
        IntRange::of(Operator::Compare(predicate).into(), &[self.range(a), self.range(b)], 1)
            .as_constant()
            .map(Int::is_one)
    }

    fn narrow(&mut self, expr: Expr, range: &IntRange) {
        let node = &mut self.nodes[expr.0 as usize];
        node.range = node.range.intersection(range);
    }

    /// Records that an affine recurrence does not wrap in any iteration that its loop starts.
    pub(crate) fn assume_no_wrap(&mut self, expr: Expr, sign: Sign) {
        let (Kind::Recurrence(_), &[start, step]) = (self.kind(expr), self.operands(expr)) else {
            return;
        };
        let (start, step) = (self.range(start).clone(), self.range(step).clone());
        let width = self.width(expr);
        let rises = !step.min(Signed).is_negative();
        if sign == Unsigned || rises {
            let most = Int::max_value(width, sign);
            self.narrow(expr, &IntRange::new(start.min(sign).clone(), most, sign));
        } else if step.max(Signed).is_negative() {
            let least = Int::min_value(width, sign);
            self.narrow(expr, &IntRange::new(least, start.max(sign).clone(), sign));
        }
        let flags = &mut self.nodes[expr.0 as usize].no_wrap;
        flags.set(sign);
        flags.unsigned |= rises && !start.min(Signed).is_negative();
        for wider in [16, 32, 64, 128] {
            self.casts.remove(&(expr, wider, Signed));
            self.casts.remove(&(expr, wider, Unsigned));
        }
    }

    /// An unsigned bound on the number of any iteration that a loop starts.
    pub(crate) fn last_iteration(&self, id: LoopId) -> Option<Expr> {
        self.last_iterations.get(&id).copied()
    }

    pub(crate) fn set_last_iteration(&mut self, id: LoopId, bound: Expr) {
        self.last_iterations.extend(bound.computed().map(|bound| (id, bound)));
    }

    /// Narrows the range of an affine recurrence, and sets its flags, by how long its loop runs.
    pub(crate) fn bound_by_loop(&mut self, expr: Expr) -> Option<()> {
        let last = self.last_iteration(self.loop_of(expr)?)?;
        let &[start, step] = self.operands(expr) else { return None };
        let step = self.as_constant(step)?.to_bigint(Signed);
        let width = self.width(expr);
        let travel = self.range(last).max(Unsigned).to_bigint(Unsigned) * &step;
        self.nodes[expr.0 as usize].no_wrap.itself |= travel.bits() <= width.into();
        for sign in [Signed, Unsigned] {
            let from = self.range(start);
            let zero = xopt_ir::BigInt::ZERO;
            let least = from.min(sign).to_bigint(sign) + (&travel).min(&zero);
            let most = from.max(sign).to_bigint(sign) + (&travel).max(&zero);
            if let [Some(least), Some(most)] =
                [least, most].map(|it| Int::try_from_bigint(width, &it, sign))
            {
                self.narrow(expr, &IntRange::new(least, most, sign));
                if sign == Signed || step >= zero {
                    self.assume_no_wrap(expr, sign);
                }
            }
        }
        Some(())
    }
}
