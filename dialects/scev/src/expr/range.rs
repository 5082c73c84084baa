//! What holds of an expression wherever it appears: its range, its low zeros and its wrap flags.

use Sign::{Signed, Unsigned};
use xopt_analysis::IntRange;
use xopt_ir::IntPredicate;
use xopt_ir::prelude::*;

use super::{BitOp, Expr, ExprKind, Exprs, LoopId};

/// Whether a sum, a product or a recurrence is known not to wrap, as signed and as unsigned.
///
/// These are facts about every use of a node. An op's `nsw` and `nuw` are not: they only make that
/// op's result poison, so they never become flags by themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoWrap {
    flags: ArithFlags,
    itself: bool,
}

impl NoWrap {
    /// Whether it does not wrap when it, and its operands, have this signedness.
    pub fn holds(self, sign: Sign) -> bool {
        self.flags.contains(ArithFlags::no_wrap(sign))
    }

    /// Whether a recurrence never comes round past its start. Either flag implies this.
    pub(crate) fn no_self_wrap(self) -> bool {
        self.itself || !self.flags.is_empty()
    }
}

impl Exprs {
    /// Signed and unsigned bounds on an expression. They hold unless it is poison.
    pub fn range(&self, expr: Expr) -> IntRange {
        self.node(expr).range.borrow().clone()
    }

    /// The wrap flags of an expression.
    pub fn no_wrap(&self, expr: Expr) -> NoWrap {
        self.node(expr).no_wrap.get()
    }

    /// How many of its low bits are known to be zero.
    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        self.node(expr).zeros
    }

    pub(super) fn infer_zeros(&self, kind: &ExprKind, operands: &[Expr], width: u32) -> u32 {
        let zeros = operands.iter().map(|&it| self.trailing_zeros(it));
        let zeros = match kind {
            ExprKind::Constant(value) => Some(value.trailing_zeros()),
            ExprKind::Mul => Some(zeros.sum()),
            ExprKind::Bits(BitOp::And) => zeros.max(),
            ExprKind::Select => zeros.skip(1).min(),
            ExprKind::Truncate | ExprKind::Extend(_) | ExprKind::Add => zeros.min(),
            ExprKind::Recurrence(_) | ExprKind::MinMax(_) => zeros.min(),
            _ => None,
        };
        zeros.unwrap_or(0).min(width)
    }

    pub(super) fn infer_range(
        &self,
        kind: &ExprKind,
        of: &[Expr],
        width: u32,
    ) -> (IntRange, NoWrap) {
        let borrowed: SmallVec<[_; 4]> =
            of.iter().map(|&it| self.node(it).range.borrow()).collect();
        let ranges: SmallVec<[&IntRange; 4]> = borrowed.iter().map(|it| &**it).collect();
        let mut no_wrap = NoWrap::default();
        let up_to = |max: Int| IntRange::new(Int::new(width, 0), max, Unsigned);
        let range = match (kind, kind.operator()) {
            (ExprKind::Constant(value), _) => IntRange::constant(value.clone()),
            (ExprKind::IndexWidth, _) => IntRange::new(Int::new(64, 1), Int::new(64, 64), Signed),
            (ExprKind::Add | ExprKind::Mul, _) => {
                let exact = if *kind == ExprKind::Add {
                    IntRange::checked_add
                } else {
                    IntRange::checked_mul
                };
                let unwrapped = |sign| {
                    let first = exact(ranges[0], ranges[1], sign)?;
                    let range = ranges[2..].iter().try_fold(first, |a, b| exact(&a, b, sign))?;
                    no_wrap.flags |= ArithFlags::no_wrap(sign);
                    Some(range)
                };
                let known = [Signed, Unsigned].into_iter().filter_map(unwrapped);
                known.reduce(|a, b| a.intersection(&b)).unwrap_or_else(|| IntRange::full(width))
            }
            (ExprKind::MinMax(_), Some(operator)) => {
                let pick =
                    |a: IntRange, b: &&IntRange| IntRange::of(operator.into(), &[&a, b], width);
                ranges[1..].iter().fold(ranges[0].clone(), pick)
            }
            (_, Some(operator)) => IntRange::of(operator.into(), &ranges, width),
            (ExprKind::Bits(BitOp::Shr(Unsigned)), _) => up_to(ranges[0].max(Unsigned).clone()),
            (ExprKind::Rem(_), _) => {
                up_to(ranges[1].max(Unsigned).wrapping_sub(&Int::new(width, 1)))
            }
            _ => IntRange::full(width),
        };
        (range, no_wrap)
    }

    /// Whether a comparison holds, if identity or the ranges of its sides tell.
    pub(crate) fn order_by_range(&self, predicate: IntPredicate, a: Expr, b: Expr) -> Option<bool> {
        if a == b {
            return Some(predicate.accepts(std::cmp::Ordering::Equal));
        }
        let [a, b] = [a, b].map(|it| self.node(it).range.borrow());
        IntRange::of(Operator::Compare(predicate).into(), &[&a, &b], 1)
            .as_constant()
            .map(Int::is_one)
    }

    fn narrow(&self, expr: Expr, min: Int, max: Int, sign: Sign) {
        self.node(expr).range.replace_with(|old| old.intersection(&IntRange::new(min, max, sign)));
    }

    /// Records that an affine recurrence does not wrap in any iteration that its loop starts.
    pub(crate) fn assume_no_wrap(&self, expr: Expr, sign: Sign) {
        let (ExprKind::Recurrence(_), &[start, step]) = (self.kind(expr), self.operands(expr))
        else {
            return;
        };
        let [start, step] = [start, step].map(|it| self.range(it));
        let width = self.width(expr);
        let rises = !step.min(Signed).is_negative();
        if sign == Unsigned || rises {
            self.narrow(expr, start.min(sign).clone(), Int::max_value(width, sign), sign);
        } else if step.max(Signed).is_negative() {
            self.narrow(expr, Int::min_value(width, sign), start.max(sign).clone(), sign);
        }
        let mut no_wrap = self.no_wrap(expr);
        no_wrap.flags |= ArithFlags::no_wrap(sign);
        if rises && !start.min(Signed).is_negative() {
            no_wrap.flags |= ArithFlags::NUW;
        }
        self.node(expr).no_wrap.set(no_wrap);
        // Its extensions can now be recurrences.
        for wider in [16, 32, 64, 128] {
            self.casts.borrow_mut().remove(&(expr, wider, Signed));
            self.casts.borrow_mut().remove(&(expr, wider, Unsigned));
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
    pub(crate) fn bound_by_loop(&self, expr: Expr) -> Option<()> {
        let last = self.last_iteration(self.loop_of(expr)?)?;
        let &[start, step] = self.operands(expr) else { return None };
        let step = self.as_constant(step)?.to_bigint(Signed);
        let width = self.width(expr);
        let travel = self.range(last).max(Unsigned).to_bigint(Unsigned) * &step;
        if travel.bits() <= width.into() {
            self.node(expr).no_wrap.set(NoWrap { itself: true, ..self.no_wrap(expr) });
        }
        for sign in [Signed, Unsigned] {
            let from = self.range(start);
            let zero = xopt_ir::BigInt::ZERO;
            let min = from.min(sign).to_bigint(sign) + (&travel).min(&zero);
            let max = from.max(sign).to_bigint(sign) + (&travel).max(&zero);
            if let [Some(min), Some(max)] =
                [min, max].map(|it| Int::try_from_bigint(width, &it, sign))
            {
                self.narrow(expr, min, max, sign);
                if sign == Signed || step >= zero {
                    self.assume_no_wrap(expr, sign);
                }
            }
        }
        Some(())
    }
}
