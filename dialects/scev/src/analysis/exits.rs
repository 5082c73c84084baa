//! How often a loop goes round before each exit is taken.

use xopt_arith::IntPredicate::{self, *};
use xopt_ir::prelude::*;

use super::read::{Operator, flag, operator};
use super::{Place, ScalarEvolution, Solution, Span};
use crate::expr::{BitOp, Expr, Extreme, LoopId, at_most, inverse, less};
use Sign::{Signed, Unsigned};

/// How many exits of a loop are counted.
const MAX_EXITS: usize = 16;

/// What is known of the first iteration in which a condition fails.
#[derive(Clone, Copy)]
struct Count {
    exact: Option<Expr>,
    bound: Option<Expr>,
    span: Option<Span>,
}

impl Count {
    fn exactly(count: Option<Expr>, span: Option<Span>) -> Count {
        let exact = count.and_then(Expr::computed);
        Count { exact, bound: exact, span }
    }
}

/// The loop whose test is being counted.
#[derive(Clone, Copy)]
struct Site {
    id: LoopId,
    outside: Place,
    /// Whether only this comparison can end the loop, so that it must fail before a wrap that
    /// is ruled out.
    is_sole: bool,
}

/// Whether `value` is poison whenever `source` is, by a short chain of ops.
fn spreads_to(scev: &ScalarEvolution, ir: &Ir, source: Value, value: Value, depth: u32) -> bool {
    let value = scev.known.origin(value);
    let through = |op| {
        let strict = match operator(ir, op) {
            None => 0,
            Some(Operator::Select) => 1,
            Some(_) => 2,
        };
        ir.operands(op).take(strict).any(|it| spreads_to(scev, ir, source, it, depth - 1))
    };
    value == source || depth > 0 && ir.defining_op(value).is_some_and(through)
}

impl ScalarEvolution {
    fn holds(&mut self, predicate: IntPredicate, a: Expr, b: Expr, place: Place) -> bool {
        let condition = self.exprs.compare(predicate, a, b);
        let condition = self.settled(condition, place);
        self.exprs.as_constant(condition).is_some_and(Int::is_one)
    }

    /// How far `to` lies above `from`, or zero.
    fn distance(&mut self, from: Expr, to: Expr, sign: Sign, place: Place) -> Expr {
        let end = if self.holds(at_most(sign), from, to, place) {
            to
        } else {
            self.exprs.extreme(Extreme::Max(sign), &[from, to])
        };
        self.exprs.sub(end, from)
    }

    /// How many values a span has. Its step is positive, and not poison, if there are any.
    fn steps_in(&mut self, span: Span, id: LoopId) -> Expr {
        let Span { from, to, mut step, sign } = span;
        let distance = self.distance(from, to, sign, self.known.info(id).outside);
        if self.exprs.positive(step, sign).is_none() {
            let runs = self.exprs.compare(less(sign), from, to);
            let one = self.exprs.int_like(step, 1);
            step = self.exprs.select(runs, step, one);
            self.known.safe_divisors.insert((step, id));
        }
        self.exprs.ceil_div(distance, step)
    }

    /// Solves the counter of a counted loop, and counts its trips.
    pub(super) fn count_span(&mut self, ir: &Ir, id: LoopId) {
        let info = self.known.info(id);
        let (Some(span), counter) = (info.span, info.counter) else { return };
        let count = self.steps_in(span, id);
        let info = self.known.info_mut(id);
        (info.count, info.bound) = (count, count);

        // In any iteration the span is not empty, which makes for a simpler bound.
        let distance = self.exprs.sub(span.to, span.from);
        let mut last = self.exprs.offset(distance, -1);
        if self.exprs.positive(span.step, span.sign).is_some() {
            last = self.exprs.div(last, span.step, Unsigned);
        }
        self.exprs.set_last_iteration(id, last);
        let evolution = self.exprs.recurrence(&[span.from, span.step], id);
        if let Some(counter) = counter.filter(|_| self.exprs.loop_of(evolution) == Some(id)) {
            self.exprs.assume_no_wrap(evolution, span.sign);
            self.exprs.bound_by_loop(evolution);
            let unknown = self.leaf(ir, counter);
            self.known
                .solutions
                .insert(unknown, Solution { id, evolution, promised: Flags::default() });
        }
    }

    /// A branch on poison is undefined, so a counter that is tested keeps the promise of its op.
    fn trust_tested_counters(&mut self, ir: &Ir, id: LoopId, test: Value, is_prompt: bool) {
        for index in 0..self.known.info(id).carried.len() {
            let carried = &self.known.info(id).carried[index];
            let Some(&solution) = self.known.solutions.get(&carried.unknown) else { continue };
            let is_tested = |it| spreads_to(self, ir, self.known.origin(it), test, 5);
            let tests_now = is_tested(carried.arg);
            let tests_next = carried.next_value.is_some_and(is_tested);
            for sign in
                [Signed, Unsigned].into_iter().filter(|&it| solution.promised.contains(flag(it)))
            {
                if tests_next || tests_now && is_prompt {
                    self.exprs.assume_no_wrap(solution.evolution, sign);
                }
                if tests_next && is_prompt {
                    let next = self.exprs.post_increment(solution.evolution);
                    self.exprs.assume_no_wrap(next, sign);
                }
            }
        }
    }

    pub(super) fn count_exits(&mut self, ir: &Ir, id: LoopId) {
        let info = self.known.info(id);
        let is_sole = info.exits.len() == 1 && info.counts_at_entry.1 == self.known.interruptions;
        let site = Site { id, outside: info.outside, is_sole };
        let inside = info.latch;
        let mut total: Option<Count> = None;
        for index in 0..info.exits.len() {
            let exit = &self.known.info(id).exits[index];
            let mut count = Count::exactly(None, None);
            if let Some((test, stays)) = exit.test.filter(|_| index < MAX_EXITS) {
                self.trust_tested_counters(ir, id, test, exit.is_prompt);
                let local = self.local(ir, test, inside);
                let condition = self.resolve_in(local, id);
                count = self.count_while(condition, stays, site, 3);
                if count.exact.is_none()
                    && let Some(simulated) = self.simulate_exit(id, local, stays)
                {
                    count = Count::exactly(Some(simulated), None);
                }
            }
            let exit = &mut self.known.info_mut(id).exits[index];
            [exit.count, exit.bound] =
                [count.exact, count.bound].map(|it| it.unwrap_or(Expr::COULD_NOT_COMPUTE));
            total = Some(total.map_or(count, |earlier| self.sooner(earlier, count)));
        }
        let (Some(total), info) = (total, self.known.info_mut(id)) else { return };
        [info.count, info.bound] =
            [total.exact, total.bound].map(|it| it.unwrap_or(Expr::COULD_NOT_COMPUTE));
        info.span = total.span;
        self.exprs.set_last_iteration(id, info.bound);
    }

    /// The count of two tests, of which `second` is made only if `first` passes.
    fn sooner(&mut self, first: Count, second: Count) -> Count {
        let exprs = &mut self.exprs;
        let mut least = |a: Option<Expr>, b: Option<Expr>, is_lazy: bool| {
            let [a, b] = exprs.widen(a?, b?);
            let least = exprs.extreme(Extreme::Min(Unsigned), &[a, b]);
            let is_made = exprs.exceeds(a, 0);
            let defined = exprs.strict_inputs(a);
            if is_lazy { exprs.shield(is_made, least, a, &defined) } else { least }.computed()
        };
        Count {
            exact: least(first.exact, second.exact, true),
            bound: least(first.bound, second.bound, false).or(first.bound).or(second.bound),
            span: None,
        }
    }

    /// For how many iterations a condition is `truth`.
    fn count_while(&mut self, condition: Expr, truth: bool, site: Site, depth: u32) -> Count {
        if self.exprs.as_constant(condition).is_some_and(|it| it.is_one() != truth) {
            return Count::exactly(Some(self.exprs.int(8, 0)), None);
        }
        if let Some(([a, b], true)) = self.exprs.junction(condition, truth).filter(|_| depth > 0) {
            let site = Site { is_sole: site.is_sole && a == b, ..site };
            let [first, second] = [a, b].map(|it| self.count_while(it.0, it.1, site, depth - 1));
            return if a == b { first } else { self.sooner(first, second) };
        }
        let Some((predicate, a, b)) = self.exprs.comparison(condition, truth) else {
            return Count::exactly(None, None);
        };
        let count = match predicate {
            Eq | Ne => self.count_equality(predicate, a, b, site),
            _ => self.count_order(predicate, a, b, site),
        };
        count
            .unwrap_or_else(|| Count::exactly(self.count_constants(predicate, a, b, site.id), None))
    }

    /// The start and the step of an invariant or an affine recurrence.
    fn line(&mut self, expr: Expr, id: LoopId) -> Option<[Expr; 2]> {
        match self.exprs.loop_of(expr) {
            _ if self.exprs.precedes(expr, id.0) => Some([expr, self.exprs.int_like(expr, 0)]),
            Some(own) if own == id => self.exprs.operands(expr).try_into().ok(),
            _ => None,
        }
    }

    fn count_equality(
        &mut self,
        predicate: IntPredicate,
        a: Expr,
        b: Expr,
        site: Site,
    ) -> Option<Count> {
        let ([a0, a_step], [b0, b_step]) = (self.line(a, site.id)?, self.line(b, site.id)?);
        let exprs = &mut self.exprs;
        let mut rate = exprs.as_constant(a_step)?.wrapping_sub(exprs.as_constant(b_step)?);
        let mut gap = [a0, b0];
        if rate.is_zero() {
            return None;
        } else if predicate == Eq {
            return Some(Count::exactly(Some(exprs.compare(Eq, a0, b0)), None));
        } else if rate.is_negative() {
            (rate, gap) = (rate.wrapping_neg(), [b0, a0]);
        }
        // Solves `rate * count = distance`, modulo the width.
        let [from, to] = gap;
        let twos = rate.trailing_zeros();
        let width = rate.width();
        let distance = exprs.sub(to, from);
        let step = exprs.constant(rate.clone());
        let is_one_sided = exprs.is_zero(a_step) || exprs.is_zero(b_step);
        let must_meet = site.is_sole
            && is_one_sided
            && [a, b]
                .iter()
                .any(|&it| exprs.loop_of(it) == Some(site.id) && exprs.no_wrap(it).holds(Signed));
        if exprs.trailing_zeros(distance) < twos && !must_meet {
            return None;
        }
        let [twos_count, factor, mask] = [
            Int::new(width, twos.into()),
            inverse(&rate.shr(twos, Unsigned)),
            Int::new(width, -1).shr(twos, Unsigned),
        ]
        .map(|it| exprs.constant(it));
        let reduced = exprs.bits(BitOp::Shr(Unsigned), distance, twos_count);
        let count = exprs.mul(&[reduced, factor]);
        let count = exprs.bits(BitOp::And, count, mask);
        let is_span = must_meet && !rate.is_negative()
            || rate.is_one() && self.holds(Sle, from, to, site.outside);
        Some(Count::exactly(Some(count), is_span.then_some(Span { from, to, step, sign: Signed })))
    }

    /// Counts `a < b` or `a <= b`.
    fn count_order(
        &mut self,
        predicate: IntPredicate,
        a: Expr,
        b: Expr,
        site: Site,
    ) -> Option<Count> {
        let ([from, a_step], [to, b_step]) = (self.line(a, site.id)?, self.line(b, site.id)?);
        let sign = predicate.sign();
        let is_strict = matches!(predicate, Slt | Ult);
        let width = self.exprs.width(a);
        let number = |it| self.exprs.as_constant(it)?.to_i128(Signed).filter(|_| width <= 64);
        let (Some(rise), Some(climb)) = (number(a_step), number(b_step)) else {
            let zero = self.exprs.int(width, 0);
            let is_span =
                site.is_sole && is_strict && b_step == zero && self.exprs.no_wrap(a).holds(sign);
            let span = Span { from, to, step: a_step, sign };
            return (is_span && self.holds(less(sign), zero, a_step, site.outside))
                .then(|| Count::exactly(Some(self.steps_in(span, site.id)), None));
        };

        // While the test passes, each side is between the two starts. Its next step must fit.
        let [least, most] = [Int::min_value(width, sign), Int::max_value(width, sign)]
            .map(|it| self.exprs.constant(it));
        let closes = rise >= 0 && climb <= 0;
        let slack = i128::from(is_strict);
        let ceiling = self.exprs.offset(most, slack - rise);
        let floor = self.exprs.offset(least, -climb - slack);
        let is_flagged =
            |it, step| self.exprs.no_wrap(it).holds(sign) && (sign == Signed || step > 0);
        let a_is_safe = rise == 0 || is_flagged(a, rise);
        let b_is_safe = climb == 0 || is_flagged(b, climb);
        let is_safe = rise > climb
            && (a_is_safe || closes && self.holds(at_most(sign), to, ceiling, site.outside))
            && (b_is_safe || closes && self.holds(at_most(sign), floor, from, site.outside));
        is_safe.then_some(())?;
        for (side, step) in [(a, rise), (b, climb)] {
            if step > 0 || step < 0 && sign == Signed {
                self.exprs.assume_no_wrap(side, sign);
            }
        }

        let step = self.exprs.int(width, rise - climb);
        self.exprs.positive(step, sign)?;
        let span = if is_strict {
            Span { from, to, step, sign }
        } else if self.holds(less(sign), to, most, site.outside) {
            Span { from, to: self.exprs.offset(to, 1), step, sign }
        } else if self.holds(less(sign), least, from, site.outside) {
            Span { from: self.exprs.offset(from, -1), to, step, sign }
        } else if site.is_sole && width > 32 && (rise == 0 || climb == 0) {
            // To reach the greatest value would be to wrap, which is ruled out.
            let (from, to) = if rise > 0 {
                (from, self.exprs.offset(to, 1))
            } else {
                (self.exprs.offset(from, -1), to)
            };
            Span { from, to, step, sign }
        } else {
            let [from, to, step] =
                [from, to, step].map(|it| self.exprs.resize(it, 64.max(2 * width), sign));
            Span { from, to: self.exprs.offset(to, 1), step, sign: Signed }
        };
        Some(Count::exactly(Some(self.steps_in(span, site.id)), Some(span)))
    }

    /// Counts a comparison of a recurrence of constants with a constant, through any wraps.
    fn count_constants(
        &mut self,
        predicate: IntPredicate,
        a: Expr,
        b: Expr,
        id: LoopId,
    ) -> Option<Expr> {
        let (predicate, moving, fixed) = if self.exprs.loop_of(a) == Some(id) {
            (predicate, a, b)
        } else {
            (predicate.swapped(), b, a)
        };
        let fixed =
            self.exprs.as_constant(fixed).filter(|_| self.exprs.loop_of(moving) == Some(id))?;
        let width = fixed.width();
        let sign = predicate.sign();
        let [below, above] = [-1, 1].map(|it| fixed.wrapping_add(&Int::new(width, it)));
        // A comparison that no value passes has been folded, so none of these is empty.
        let (first, last) = match predicate {
            Eq => (fixed.clone(), fixed.clone()),
            Ne => (above, below),
            Slt | Ult => (Int::min_value(width, sign), below),
            Sle | Ule => (Int::min_value(width, sign), fixed.clone()),
            Sgt | Ugt => (above, Int::max_value(width, sign)),
            Sge | Uge => (fixed.clone(), Int::max_value(width, sign)),
        };
        let count = self.exprs.iterations_in_range(moving, &first, &last)?;
        let width = if count.bits() <= width.into() { width } else { 2 * width.max(8) };
        Some(self.exprs.constant(Int::try_from_bigint(width, &count, Unsigned)?))
    }
}
