//! Trip counts: how often a loop goes round before each exit is taken.
//!
//! A test is read as a comparison of two affine recurrences. `{a,+,s} < b` fails after
//! `ceil((max(a, b) - a) / s)` iterations, if neither side can wrap first, and `{a,+,s} != b` is a
//! linear congruence. The count of several tests is the least of theirs.

use xopt_ir::IntPredicate::{self, *};
use xopt_ir::prelude::*;

use super::{Context, ScalarEvolution, Solution, Span};
use crate::expr::{BitOp, Expr, LoopId, MinMax, at_most, inverse, less};

use Sign::{Signed, Unsigned};

/// How many exits of a loop are counted.
const MAX_EXITS: usize = 16;
/// How many conjunctions deep a test is taken apart.
const MAX_TEST_DEPTH: u32 = 3;
/// Through how many ops poison is followed to a test.
const MAX_POISON_DEPTH: u32 = 5;

/// What is known of the first iteration in which a condition fails.
#[derive(Clone, Copy, Default)]
struct Count {
    exact: Option<Expr>,
    bound: Option<Expr>,
    span: Option<Span>,
}

impl Count {
    fn exactly(count: Expr) -> Count {
        Count { exact: count.computed(), bound: count.computed(), span: None }
    }
}

/// The loop whose test is being counted.
#[derive(Clone, Copy)]
struct Tested {
    id: LoopId,
    outside: Context,
    /// Whether only this comparison can end the loop, so that it must fail before a wrap that
    /// is ruled out.
    is_sole: bool,
}

impl ScalarEvolution {
    /// Whether `value` is poison whenever `source` is, by a short chain of ops.
    fn spreads_to(&self, ir: &Ir, source: Value, value: Value, depth: u32) -> bool {
        let value = self.known.origin(value);
        let through = |op| {
            let strict = match ir.operator(op) {
                None => 0,
                Some(Operator::Select) => 1,
                Some(_) => 2,
            };
            ir.operands(op).take(strict).any(|it| self.spreads_to(ir, source, it, depth - 1))
        };
        value == source || depth > 0 && ir.defining_op(value).is_some_and(through)
    }

    fn holds(&self, predicate: IntPredicate, a: Expr, b: Expr, context: Context) -> bool {
        let condition = self.settled(self.exprs.compare(predicate, a, b), context);
        self.exprs.as_constant(condition).is_some_and(Int::is_one)
    }

    /// How many values a span has. Its step is positive, and not poison, if there are any.
    fn steps_in(&mut self, span: Span, id: LoopId) -> Expr {
        let exprs = &self.exprs;
        let Span { from, to, mut step, sign } = span;
        let is_ordered = self.holds(at_most(sign), from, to, self.known.info(id).outside);
        let end = if is_ordered { to } else { exprs.min_max(MinMax::Max(sign), &[from, to]) };
        let distance = exprs.sub(end, from);
        if exprs.positive(step, sign).is_none() {
            step = exprs.select(exprs.compare(less(sign), from, to), step, exprs.int_like(step, 1));
            self.known.safe_divisors.insert((step, id));
        }
        exprs.ceil_div(distance, step)
    }

    /// Solves the induction variable of a counted loop, and finds its trip count.
    pub(super) fn count_span(&mut self, ir: &Ir, id: LoopId) {
        let Some(span) = self.known.info(id).span else { return };
        let count = self.steps_in(span, id);
        let info = self.known.info_mut(id);
        info.count = count;
        info.bound = count;
        // In any iteration the span is not empty, which makes for a simpler bound.
        let mut last = self.exprs.offset(self.exprs.sub(span.to, span.from), -1);
        if self.exprs.positive(span.step, span.sign).is_some() {
            last = self.exprs.div(last, span.step, Unsigned);
        }
        self.exprs.set_last_iteration(id, last);

        let evolution = self.exprs.recurrence(&[span.from, span.step], id);
        if let Some(iv) = info.iv
            && self.exprs.loop_of(evolution) == Some(id)
        {
            self.exprs.assume_no_wrap(evolution, span.sign);
            self.exprs.bound_by_loop(evolution);
            let solution = Solution { id, evolution, wrap_flags: ArithFlags::empty() };
            self.known.solutions.insert(self.leaf(ir, iv), solution);
        }
    }

    /// A branch on poison is undefined, so a recurrence that an exit tests keeps the flags of its op.
    fn trust_tested_values(&self, ir: &Ir, id: LoopId, exit: &super::Exit, test: Value) {
        let is_tested = |it| self.spreads_to(ir, self.known.origin(it), test, MAX_POISON_DEPTH);
        for carried in &self.known.info(id).carried {
            let Some(solution) = self.known.solutions.get(&carried.unknown) else { continue };
            let tests_now = is_tested(carried.arg);
            let tests_next = carried.next_value.is_some_and(is_tested);
            let has_flag = |&sign: &Sign| solution.wrap_flags.contains(ArithFlags::no_wrap(sign));
            for sign in [Signed, Unsigned].into_iter().filter(has_flag) {
                if tests_next || tests_now && exit.is_prompt {
                    self.exprs.assume_no_wrap(solution.evolution, sign);
                }
                if tests_next && exit.is_prompt {
                    self.exprs.assume_no_wrap(self.exprs.post_increment(solution.evolution), sign);
                }
            }
        }
    }

    pub(super) fn count_exits(&mut self, ir: &Ir, id: LoopId) {
        let info = self.known.info(id);
        let is_uninterrupted = info.at_entry.interruptions == self.known.so_far.interruptions;
        let is_sole = info.exits.len() == 1 && is_uninterrupted;
        let tested = Tested { id, outside: info.outside, is_sole };
        let inside = info.latch;
        let mut total: Option<Count> = None;
        for (index, exit) in info.exits.clone().into_iter().enumerate() {
            let mut count = Count::default();
            if index < MAX_EXITS
                && let Some((test, stays)) = exit.test
            {
                self.trust_tested_values(ir, id, &exit, test);
                let local = self.local(ir, test, inside);
                count = self.count_while(self.resolve_in(local, id), stays, tested, MAX_TEST_DEPTH);
                if count.exact.is_none() {
                    count = self.simulate_exit(id, local, stays).map_or(count, Count::exactly);
                }
            }
            let exit = &mut self.known.info_mut(id).exits[index];
            exit.count = count.exact.into();
            exit.bound = count.bound.into();
            total = Some(total.map_or(count, |earlier| self.sooner(earlier, count)));
        }
        let Some(total) = total else { return };
        let info = self.known.info_mut(id);
        info.count = total.exact.into();
        info.bound = total.bound.into();
        info.span = total.span;
        self.exprs.set_last_iteration(id, info.bound);
    }

    /// The count of two tests, of which `second` is made only if `first` passes.
    fn sooner(&self, first: Count, second: Count) -> Count {
        let exprs = &self.exprs;
        let min = |both: [Expr; 2]| exprs.min_max(MinMax::Min(Unsigned), &both);
        let exact = first.exact.zip(second.exact).and_then(|(a, b)| {
            let [a, b] = exprs.widen(a, b);
            let lesser = min([a, b]);
            exprs.shield(exprs.exceeds(a, 0), lesser, a, &exprs.strict_inputs(a)).computed()
        });
        let bound =
            first.bound.zip(second.bound).and_then(|(a, b)| min(exprs.widen(a, b)).computed());
        Count { exact, bound: bound.or(first.bound).or(second.bound), span: None }
    }

    /// For how many iterations a condition is `truth`.
    fn count_while(&mut self, condition: Expr, truth: bool, tested: Tested, depth: u32) -> Count {
        if self.exprs.as_constant(condition).is_some_and(|it| it.is_one() != truth) {
            return Count::exactly(self.exprs.int(8, 0));
        } else if depth > 0
            && let Some(([a, b], true)) = self.exprs.junction(condition, truth)
        {
            let tested = Tested { is_sole: tested.is_sole && a == b, ..tested };
            let [first, second] = [a, b].map(|it| self.count_while(it.0, it.1, tested, depth - 1));
            return if a == b { first } else { self.sooner(first, second) };
        }
        let Some((predicate, a, b)) = self.exprs.comparison(condition, truth) else {
            return Count::default();
        };
        let count = match predicate {
            Eq | Ne => self.count_equality(predicate, a, b, tested),
            _ => self.count_order(predicate, a, b, tested),
        };
        count.unwrap_or_else(|| {
            Count::exactly(self.count_constants(predicate, a, b, tested.id).into())
        })
    }

    /// The start and the step of an invariant or an affine recurrence.
    fn line(&self, expr: Expr, id: LoopId) -> Option<[Expr; 2]> {
        match self.exprs.loop_of(expr) {
            _ if self.exprs.precedes(expr, id.0) => Some([expr, self.exprs.int_like(expr, 0)]),
            Some(own) if own == id => self.exprs.operands(expr).try_into().ok(),
            _ => None,
        }
    }

    /// Counts `a == b` or `a != b`.
    fn count_equality(
        &self,
        test: IntPredicate,
        a: Expr,
        b: Expr,
        tested: Tested,
    ) -> Option<Count> {
        let exprs = &self.exprs;
        let [mut from, a_step] = self.line(a, tested.id)?;
        let [mut to, b_step] = self.line(b, tested.id)?;
        let mut rate = exprs.as_constant(a_step)?.wrapping_sub(exprs.as_constant(b_step)?);
        if rate.is_zero() {
            return None;
        } else if test == Eq {
            return Some(Count::exactly(exprs.compare(Eq, from, to)));
        } else if rate.is_negative() {
            rate = rate.wrapping_neg();
            std::mem::swap(&mut from, &mut to);
        }
        // Solves `rate * count = distance`, modulo the width.
        let twos = rate.trailing_zeros();
        let distance = exprs.sub(to, from);
        let is_one_sided = exprs.is_zero(a_step) || exprs.is_zero(b_step);
        let never_wraps =
            |it| exprs.loop_of(it) == Some(tested.id) && exprs.no_wrap(it).holds(Signed);
        let must_meet = tested.is_sole && is_one_sided && (never_wraps(a) || never_wraps(b));
        if exprs.trailing_zeros(distance) < twos && !must_meet {
            return None;
        }
        let reduced = exprs.bits(BitOp::Shr(Unsigned), distance, exprs.int_like(a, twos.into()));
        let count = exprs.mul(&[reduced, exprs.constant(inverse(&rate.shr(twos, Unsigned)))]);
        let mask = exprs.constant(Int::new(rate.width(), -1).shr(twos, Unsigned));
        let count = Count::exactly(exprs.bits(BitOp::And, count, mask));
        let is_span = must_meet && !rate.is_negative()
            || rate.is_one() && self.holds(Sle, from, to, tested.outside);
        let span = Span { from, to, step: exprs.constant(rate), sign: Signed };
        Some(Count { span: is_span.then_some(span), ..count })
    }

    /// Counts `a < b` or `a <= b`.
    fn count_order(
        &mut self,
        test: IntPredicate,
        a: Expr,
        b: Expr,
        tested: Tested,
    ) -> Option<Count> {
        let span = self.span_of_order(test, a, b, tested)?;
        Some(Count { span: Some(span), ..Count::exactly(self.steps_in(span, tested.id)) })
    }

    /// A span with a value for each iteration in which `a < b`, or `a <= b`.
    fn span_of_order(&self, test: IntPredicate, a: Expr, b: Expr, tested: Tested) -> Option<Span> {
        let exprs = &self.exprs;
        let holds = |predicate, a, b| self.holds(predicate, a, b, tested.outside);
        let [from, a_step] = self.line(a, tested.id)?;
        let [to, b_step] = self.line(b, tested.id)?;
        let sign = test.sign();
        let is_strict = test == less(sign);
        let width = exprs.width(a);
        let [Some(rise), Some(climb)] = [a_step, b_step].map(|it| exprs.as_number(it, Signed))
        else {
            let zero = exprs.int(width, 0);
            let is_span =
                tested.is_sole && is_strict && b_step == zero && exprs.no_wrap(a).holds(sign);
            let span = Span { from, to, step: a_step, sign };
            return (is_span && holds(less(sign), zero, a_step)).then_some(span);
        };
        // While the test passes, each side is between the two starts. Its next step must fit.
        let min = exprs.constant(Int::min_value(width, sign));
        let max = exprs.constant(Int::max_value(width, sign));
        let closes = rise >= 0 && climb <= 0;
        let slack = i128::from(is_strict);
        let is_safe = |side, step| {
            step == 0 || exprs.no_wrap(side).holds(sign) && (sign == Signed || step > 0)
        };
        let a_fits = || closes && holds(at_most(sign), to, exprs.offset(max, slack - rise));
        let b_fits = || closes && holds(at_most(sign), exprs.offset(min, -climb - slack), from);
        if rise <= climb || !(is_safe(a, rise) || a_fits()) || !(is_safe(b, climb) || b_fits()) {
            return None;
        }
        for (side, step) in [(a, rise), (b, climb)] {
            if step > 0 || step < 0 && sign == Signed {
                exprs.assume_no_wrap(side, sign);
            }
        }
        let span = Span { from, to, step: exprs.int(width, rise - climb), sign };
        exprs.positive(span.step, sign)?;
        let raised = || Span { to: exprs.offset(to, 1), ..span };
        let lowered = || Span { from: exprs.offset(from, -1), ..span };
        Some(if is_strict {
            span
        } else if holds(less(sign), to, max) {
            raised()
        } else if holds(less(sign), min, from) {
            lowered()
        } else if tested.is_sole && width > 32 && (rise == 0 || climb == 0) {
            // To reach the greatest value would be to wrap, which is ruled out.
            if rise > 0 { raised() } else { lowered() }
        } else {
            let [from, to, step] =
                [from, to, span.step].map(|it| exprs.resize(it, 64.max(2 * width), sign));
            Span { from, to: exprs.offset(to, 1), step, sign: Signed }
        })
    }

    /// Counts a comparison of a recurrence of constants with a constant, through any wraps.
    fn count_constants(&self, test: IntPredicate, a: Expr, b: Expr, id: LoopId) -> Option<Expr> {
        let (test, moving, fixed) = match [a, b].map(|it| self.exprs.loop_of(it) == Some(id)) {
            [true, _] => (test, a, b),
            [_, true] => (test.swapped(), b, a),
            _ => return None,
        };
        let fixed = self.exprs.as_constant(fixed)?;
        let width = fixed.width();
        let sign = test.sign();
        let [below, above] = [-1, 1].map(|it| fixed.wrapping_add(&Int::new(width, it)));
        // A comparison that no value passes has been folded, so none of these is empty.
        let (first, last) = match test {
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
