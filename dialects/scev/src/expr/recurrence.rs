//! Add-recurrences: polynomials in the number of a loop's iteration.

use num_integer::Integer;
use num_traits::Signed as _;
use xopt_ir::BigInt;
use xopt_ir::prelude::*;

use super::{Expr, ExprKind, Exprs, List, LoopId};

/// How often a recurrence is followed over a gap in a range that it has jumped.
const MAX_WRAPS: usize = 256;

impl Exprs {
    /// `{start,+,step,+,...}<id>`. The operands must have one width and be invariant in the loop.
    pub fn recurrence(&self, operands: &[Expr], id: LoopId) -> Expr {
        let Some(width) = self.common_width(operands) else { return Expr::COULD_NOT_COMPUTE };
        match operands.iter().rposition(|&it| !self.is_zero(it)) {
            _ if !operands.iter().all(|&it| self.precedes(it, id.0)) => Expr::COULD_NOT_COMPUTE,
            None | Some(0) => operands[0],
            Some(last) => self.make(ExprKind::Recurrence(id), &operands[..=last], width),
        }
    }

    /// The loop of a recurrence.
    pub fn loop_of(&self, expr: Expr) -> Option<LoopId> {
        if let ExprKind::Recurrence(id) = *self.kind(expr) { Some(id) } else { None }
    }

    /// 1 for an affine recurrence, 2 for a quadratic one, and so on. 0 for any other expression.
    pub fn degree(&self, expr: Expr) -> usize {
        self.loop_of(expr).map_or(0, |_| self.operands(expr).len() - 1)
    }

    /// The first value of a recurrence. Any other expression is its own.
    pub fn start(&self, expr: Expr) -> Expr {
        self.loop_of(expr).map_or(expr, |_| self.operands(expr)[0])
    }

    /// What a recurrence gains in each iteration. Zero for any other expression.
    pub fn step(&self, expr: Expr) -> Expr {
        match self.loop_of(expr) {
            Some(id) => self.recurrence(&self.operands(expr)[1..], id),
            None => self.int_like(expr, 0),
        }
    }

    /// What a recurrence will be one iteration later.
    pub fn post_increment(&self, expr: Expr) -> Expr {
        self.add(&[expr, self.step(expr)])
    }

    /// The value of a recurrence in the iteration with an unsigned number, of any width.
    pub fn at_iteration(&self, expr: Expr, number: Expr) -> Expr {
        self.at_iteration_given(expr, number, &[])
    }

    /// The same, where the inputs in `defined` are known not to be poison.
    pub(crate) fn at_iteration_given(&self, expr: Expr, number: Expr, defined: &[Expr]) -> Expr {
        if self.loop_of(expr).is_none() {
            return expr;
        }
        let (&start, steps) = self.operands(expr).split_first().expect("it has a start");
        let defined = [defined, &self.strict_inputs(start)].concat();
        self.add(&[start, self.sum_of_differences(steps, number, &defined)])
    }

    /// The sum of the first `count` values of the polynomial with these first differences.
    pub(crate) fn sum_of_differences(
        &self,
        differences: &[Expr],
        count: Expr,
        defined: &[Expr],
    ) -> Expr {
        let mut terms = List::new();
        for (order, &difference) in differences.iter().enumerate() {
            // Zero times poison is poison, but a loop that is too short never reads the operand.
            let is_read = self.exceeds(count, order);
            let difference =
                self.shield(is_read, difference, self.int_like(difference, 0), defined);
            let times = self.choose(count, order as u32 + 1, self.width(difference));
            terms.push(self.mul(&[times, difference]));
        }
        self.add(&terms)
    }

    /// `x`, but `instead` where it is not needed, if it might be poison.
    pub(crate) fn shield(&self, is_needed: Expr, x: Expr, instead: Expr, defined: &[Expr]) -> Expr {
        if self.may_be_poison(x, defined) { self.select(is_needed, x, instead) } else { x }
    }

    /// For how many iterations an affine or quadratic recurrence of constants stays among the
    /// values from `first` up to `last`, which may lie either side of a wrap.
    ///
    /// `None` if it is no such recurrence, or was not seen to leave.
    #[doc(hidden)]
    pub fn iterations_in_range(&self, expr: Expr, first: &Int, last: &Int) -> Option<BigInt> {
        self.loop_of(expr)?;
        let constants = self.operands(expr).iter().map(|&it| self.as_constant(it));
        let (start, step, bend) = match constants.collect::<Option<Vec<_>>>()?[..] {
            [start, step] => (start, step, BigInt::ZERO),
            [start, step, bend] => (start, step, bend.to_bigint(Sign::Signed)),
            _ => return None,
        };
        let modulus = BigInt::from(1) << start.width();
        let step = step.to_bigint(Sign::Signed);
        let [start, span] =
            [start, last].map(|it| it.wrapping_sub(first).to_bigint(Sign::Unsigned));
        let value = |k: &BigInt| -> BigInt { &start + &step * k + &bend * (k * (k - 1) / 2) };
        // It is monotone up to this iteration, and again from it on.
        let vertex =
            if (&step * &bend).is_negative() { (-&step).div_ceil(&bend) } else { 0.into() };
        let mut at = BigInt::ZERO;
        for _ in 0..MAX_WRAPS {
            let (wraps, offset) = value(&at).div_mod_floor(&modulus);
            if offset > span {
                return Some(at);
            }
            let window = &wraps * &modulus..=&wraps * &modulus + &span;
            let mut beyond = if at < vertex { vertex.clone() } else { &at + &modulus + 2 };
            while &at + 1 < beyond {
                let middle: BigInt = (&at + &beyond) / 2;
                let end = if window.contains(&value(&middle)) { &mut at } else { &mut beyond };
                *end = middle;
            }
            at = beyond;
        }
        None
    }
}
