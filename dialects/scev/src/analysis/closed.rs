//! The values that a loop's carried integers end with.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_arith::IntPredicate::{self, *};
use xopt_ir::prelude::*;

use super::ScalarEvolution;
use super::sums::Iterations;
use crate::expr::{BitOp, Expr, Extreme, Kind, List, LoopId, Rewriter, Visit, less};
use crate::prove::Prover;
use Sign::{Signed, Unsigned};

/// For how many iterations, and carried values, a loop of constants is simply run.
const SIMULATED_TRIPS: u64 = 128;
const SIMULATED_VALUES: usize = 8;

/// How many times a chain of values that depend on one another is followed.
const CHAIN_LENGTH: usize = 4;

/// How many values may take one another's places in turn.
const ROTATION: usize = 8;

/// How many distinct nodes a step, or a closed form, may have.
const MAX_NODES: usize = 2000;

/// How many times the iterations may be split for one value.
const MAX_SPLITS: usize = 40;

type State = FxHashMap<Expr, Option<Int>>;

impl ScalarEvolution {
    /// Runs a loop on its constants, for as long as `goes_on` says. Gives the trips and the state.
    fn simulate(
        &self,
        id: LoopId,
        goes_on: impl Fn(u64, &State) -> Option<bool>,
    ) -> Option<(u64, State)> {
        let carried =
            Some(&self.known.info(id).carried).filter(|it| it.len() <= SIMULATED_VALUES)?;
        let mut state: State = carried
            .iter()
            .map(|it| (it.unknown, self.exprs.as_constant(it.init).cloned()))
            .collect();
        for trip in 0..=SIMULATED_TRIPS {
            if !goes_on(trip, &state)? {
                return Some((trip, state));
            }
            let next = |it: &super::Carried| (it.unknown, self.value_in(it.next, &state));
            state = carried.iter().map(next).collect();
        }
        None
    }

    fn value_in(&self, local: Expr, state: &State) -> Option<Int> {
        let local = local.computed().filter(|&it| self.exprs.size(it) as usize <= MAX_NODES)?;
        let is_portable =
            !self.exprs.contains(local, |it| *self.exprs.kind(it) == Kind::IndexWidth);
        self.exprs.evaluate(local, |it| state.get(&it)?.clone()).ok()?.filter(|_| is_portable)
    }

    /// The first iteration in which a local condition is not `stays`, if constants show it soon.
    pub(super) fn simulate_exit(&mut self, id: LoopId, test: Expr, stays: bool) -> Option<Expr> {
        let (trips, _) =
            self.simulate(id, |_, state| Some(self.value_in(test, state)?.is_one() == stays))?;
        Some(self.exprs.int(32, trips.into()))
    }

    /// The inputs that are not poison, or else the loop would be undefined.
    pub(crate) fn defined_inputs(&self, id: LoopId) -> Vec<Expr> {
        let info = self.known.info(id);
        let mut strict = self.known.facts(info.outside);
        strict.push(info.count);
        strict.extend(
            info.span.filter(|_| info.is_counted).into_iter().flat_map(|it| [it.from, it.to]),
        );
        strict.into_iter().flat_map(|it| self.exprs.strict_inputs(it)).collect()
    }

    pub(super) fn find_last_values(&mut self, id: LoopId) {
        let info = self.known.info(id);
        let Some(count) = info.count.computed().filter(|_| !info.carried.is_empty()) else {
            return;
        };
        let defined = self.defined_inputs(id);
        let mut pending = Vec::new();
        for index in 0..info.carried.len() {
            let it = &self.known.info(id).carried[index];
            match self.known.solutions.get(&it.unknown).map(|it| it.evolution) {
                Some(evolution) if self.exprs.loop_of(evolution) == Some(id) => {
                    let last = self.exprs.at_iteration_given(evolution, count, &defined);
                    self.set_last(id, index, last);
                }
                Some(invariant) => self.set_last(id, index, invariant),
                None if it.init.computed().and(it.next.computed()).is_some() => pending.push(index),
                None => {}
            }
        }
        if !pending.is_empty() {
            self.solve_irregular(id, &mut pending, defined);
        }
        let trips = self.exprs.as_constant(count).and_then(Int::to_u64);
        let trips = trips.filter(|&it| it <= SIMULATED_TRIPS && !pending.is_empty());
        let state = trips.and_then(|trips| self.simulate(id, |trip, _| Some(trip < trips)));
        for index in pending {
            let unknown = self.known.info(id).carried[index].unknown;
            if let Some(value) = state.as_ref().and_then(|it| it.1[&unknown].clone()) {
                let last = self.exprs.constant(value);
                self.set_last(id, index, last);
            }
        }
    }

    fn set_last(&mut self, id: LoopId, index: usize, last: Expr) {
        if self.is_modest(last) {
            self.known.info_mut(id).carried[index].last = last;
        }
    }

    fn is_modest(&self, expr: Expr) -> bool {
        let mut seen = 0;
        let mut is_too_many = |_| {
            seen += 1;
            seen > MAX_NODES
        };
        self.exprs.size(expr) as usize <= MAX_NODES || !self.exprs.contains(expr, &mut is_too_many)
    }

    /// Solves those of `pending` that are not polynomials, but have closed forms.
    fn solve_irregular(&mut self, id: LoopId, pending: &mut Vec<usize>, defined: Vec<Expr>) {
        let (count, latch) = (self.known.info(id).count, self.known.info(id).latch);
        let [zero, one] = [0, 1].map(|it| self.exprs.int_like(count, it));
        let number = self.exprs.recurrence(&[zero, one], id);
        self.exprs.assume_no_wrap(number, Unsigned);
        let mut rewriter = Rewriter::default();
        let mut facts = self.known.facts(latch);
        facts.iter_mut().for_each(|it| *it = self.put_solutions(&mut rewriter, *it, Some(id)));
        facts.push(self.exprs.compare(Ult, number, count));

        // Each unknown, its start and its step; and which unknowns the step of another reads.
        let (mut steps, mut is_read) = (FxHashMap::default(), FxHashSet::default());
        for &index in &*pending {
            let it = &self.known.info(id).carried[index];
            let (x, init, next) = (it.unknown, it.init, it.next);
            let next = self.put_solutions(&mut rewriter, next, Some(id));
            steps.insert(x, (init, next));
            self.exprs.visit(next, |it| {
                is_read.extend((it != x && self.exprs.is_input(it)).then_some(it));
                if self.exprs.precedes(it, id.0) { Visit::Skip } else { Visit::Follow }
            });
        }

        // What each solved one is in any iteration.
        let mut general: FxHashMap<Expr, Expr> = FxHashMap::default();
        for _ in 0..CHAIN_LENGTH {
            let before = pending.len();
            pending.retain(|&index| {
                let x = self.known.info(id).carried[index].unknown;
                let (init, next) = steps[&x];
                let next =
                    Rewriter::default().rewrite(&mut self.exprs, next, &mut |_, exprs, it| {
                        general.get(&it).copied().or(exprs.precedes(it, id.0).then_some(it))
                    });
                let mut after = |trips| {
                    let mut all = Iterations::new(&mut self.exprs, id, facts.clone(), &defined);
                    let piece = Piece { x, start: init, from: zero, to: trips };
                    let mut splits = MAX_SPLITS;
                    all.rotate(x, &steps, trips)
                        .or_else(|| {
                            let is_foreign = |it| {
                                it != x && all.exprs.is_input(it) && !all.is_fixed(it)
                                    || all.exprs.loop_of(it) > Some(id)
                            };
                            next.computed().filter(|&it| !all.exprs.contains(it, is_foreign))?;
                            all.advance(next, piece, &mut splits)
                        })?
                        .computed()
                };
                let Some(last) = after(count) else { return true };
                general.extend(
                    is_read.contains(&x).then(|| after(number)).flatten().map(|it| (x, it)),
                );
                self.set_last(id, index, last);
                false
            });
            if pending.len() == before {
                break;
            }
        }
    }
}

/// The iterations from one number up to another, and what `x` is as they start.
#[derive(Clone, Copy)]
struct Piece {
    x: Expr,
    start: Expr,
    from: Expr,
    to: Expr,
}

impl Iterations<'_> {
    /// The value of one of several that only pass their values round.
    fn rotate(
        &mut self,
        x: Expr,
        steps: &FxHashMap<Expr, (Expr, Expr)>,
        trips: Expr,
    ) -> Option<Expr> {
        let mut starts = List::new();
        let mut at = x;
        while starts.is_empty() || at != x {
            let &(start, next) = steps.get(&at).filter(|_| starts.len() < ROTATION)?;
            starts.push(start);
            at = next;
        }
        let trips = self.exprs.resize(trips, self.exprs.width(trips).max(8), Unsigned);
        let period = self.exprs.int_like(trips, starts.len() as i128);
        let turn = self.exprs.rem(trips, period, Unsigned);
        Some((1..starts.len()).fold(starts[0], |earlier, index| {
            let is_later = self.exprs.exceeds(turn, index - 1);
            self.exprs.select(is_later, starts[index], earlier)
        }))
    }

    /// What `x` is after a piece, in each iteration of which it becomes `next`.
    fn advance(&mut self, next: Expr, piece: Piece, splits: &mut usize) -> Option<Expr> {
        self.has_budget().then_some(())?;
        if let Some(after) = self.advance_evenly(next, piece) {
            return Some(after);
        }
        *splits = splits.checked_sub(1)?;
        let (node, condition, outcomes) = self.find_choice(next, piece.x)?;
        let [yes, no] = outcomes.map(|it| self.exprs.replace(next, node, it));
        let sides = [(condition, yes), (self.exprs.not(condition), no)];
        if let Some(holds) = Prover::new(self.exprs, &self.facts).decide(condition) {
            return self.advance(if holds { yes } else { no }, piece, splits);
        }
        let mut assuming = |this: &mut Self, (fact, next): (Expr, Expr), piece| {
            this.facts.push(fact);
            let after = this.advance(next, piece, splits);
            this.facts.pop();
            after
        };

        let length = self.exprs.sub(piece.to, piece.from);
        let after = match self.runs(condition, piece.from, length)? {
            Runs::One(holds) => {
                let yes = assuming(self, sides[0], piece)?;
                let no = assuming(self, sides[1], piece)?;
                self.exprs.select(holds, yes, no)
            }
            Runs::Several(ends) => {
                let mut rest = piece;
                for (holds, end) in ends {
                    let to = self.exprs.add(&[piece.from, end]);
                    rest.start = assuming(self, sides[usize::from(!holds)], Piece { to, ..rest })?;
                    rest.from = to;
                }
                rest.start
            }
        };
        // With no iteration, the condition is never computed, and may be poison.
        let is_computed = self.exprs.exceeds(length, 0);
        Some(if self.exprs.may_be_poison(condition, self.defined) {
            self.exprs.select(is_computed, after, piece.start)
        } else {
            after
        })
    }

    /// The same, where `next` has a form that one rule covers.
    fn advance_evenly(&mut self, next: Expr, piece: Piece) -> Option<Expr> {
        let Piece { x, start, from, to } = piece;
        let length = self.exprs.sub(to, from);
        let last = self.exprs.offset(to, -1);
        let runs = self.exprs.exceeds(length, 0);
        let others: List =
            self.exprs.operands(next).iter().copied().filter(|&it| it != x).collect();
        let is_direct = others.len() + 1 == self.exprs.operands(next).len();
        let after =
            match (self.exprs.linear_in(next, x), self.exprs.kind(next).clone(), &others[..]) {
                (Some([factor, rest]), ..) => match self.exprs.as_constant(factor) {
                    Some(factor) if factor.is_zero() => self.at(rest, last),
                    Some(factor) if factor.is_one() => {
                        let sum = self.sum(rest, from, length)?;
                        return Some(self.exprs.add(&[start, sum]));
                    }
                    _ if self.is_fixed(factor) && self.is_fixed(rest) => {
                        // Each change is `factor` times the one before.
                        let second = self.exprs.replace(next, x, start);
                        let change = self.exprs.sub(second, start);
                        let series = self.exprs.series(factor, length);
                        let changes = self.exprs.mul(&[change, series]);
                        self.exprs.add(&[start, changes])
                    }
                    Some(_) if self.is_affine(rest) => self.scale_and_add([factor, rest], piece)?,
                    _ => return None,
                },
                (None, Kind::Rem(Unsigned), &[inner, by]) => {
                    self.wrap_around(next, [inner, by], piece)?
                }
                (None, Kind::Extreme(which), _) if is_direct => {
                    let mut candidates: List = smallvec![start];
                    for &term in &others {
                        self.is_monotone(term, which.sign()).then_some(())?;
                        candidates.extend([self.at(term, from), self.at(term, last)]);
                    }
                    self.exprs.extreme(which, &candidates)
                }
                (None, kind, &[other]) if is_direct && self.is_fixed(other) => {
                    let x_is_first = self.exprs.operands(next)[0] == x;
                    self.repeat(&kind, x_is_first, [start, other], length)?
                }
                _ => return None,
            };
        Some(self.exprs.select(runs, after, start))
    }

    /// `x` after one or more iterations of `x * factor + term`, where the term is affine.
    fn scale_and_add(&mut self, [factor, term]: [Expr; 2], piece: Piece) -> Option<Expr> {
        let length = self.exprs.sub(piece.to, piece.from);
        let added = self.at(term, piece.from);
        let sum = self.sum_of_series(factor, length)?;
        let exprs = &mut *self.exprs;
        let scaled = exprs.mul(&[factor, piece.start]);
        let series = exprs.series(factor, length);
        let second = exprs.add(&[scaled, added]);
        let change = exprs.sub(second, piece.start);
        let slope = exprs.operands(term)[1];
        let terms = [piece.start, exprs.mul(&[change, series]), exprs.mul(&[slope, sum])];
        // One iteration does not read the slope, which may be poison.
        let after = exprs.add(&terms);
        let is_longer = exprs.exceeds(length, 1);
        Some(exprs.select(is_longer, after, second))
    }

    /// `x` after one or more iterations of `next`, the remainder of `inner` by a constant.
    fn wrap_around(&mut self, next: Expr, [inner, by]: [Expr; 2], piece: Piece) -> Option<Expr> {
        let width = self.exprs.width(by);
        let modulus = self.exprs.as_constant(by)?.to_i128(Unsigned).filter(|_| width <= 64)?;
        let [factor, rest] = self.exprs.linear_in(inner, piece.x)?;
        if modulus.count_ones() == 1 {
            // The low bits of sums and products depend on no others.
            let whole = self.advance_evenly(inner, piece)?;
            return Some(self.exprs.rem(whole, by, Unsigned));
        }
        // Once `x` is below the modulus, not even a whole round of steps can wrap.
        let exprs = &mut *self.exprs;
        let round =
            exprs.as_constant(rest)?.to_i128(Unsigned)?.checked_add(1)?.checked_mul(modulus)?;
        let is_step = exprs.as_constant(factor)?.is_one();
        (is_step && (1..1 << width).contains(&round)).then_some(())?;
        let second = exprs.replace(next, piece.x, piece.start);
        let length = exprs.sub(piece.to, piece.from);
        let further = exprs.offset(length, -1);
        let [further, period] = exprs.widen(further, by);
        let steps = exprs.rem(further, period, Unsigned);
        let factors = [exprs.resize(steps, width, Unsigned), rest];
        let terms = [second, exprs.mul(&factors)];
        let sum = exprs.add(&terms);
        Some(exprs.rem(sum, by, Unsigned))
    }

    /// `x` after an operator has combined it with an invariant one or more times.
    fn repeat(
        &mut self,
        kind: &Kind,
        x_is_first: bool,
        [x, other]: [Expr; 2],
        times: Expr,
    ) -> Option<Expr> {
        let width = self.exprs.width(x);
        let exprs = &mut *self.exprs;
        let (shift, amount) = match *kind {
            Kind::Bits(op @ (BitOp::And | BitOp::Or)) => return Some(exprs.bits(op, x, other)),
            Kind::Bits(BitOp::Xor) => {
                let is_odd = exprs.resize(times, 1, Unsigned);
                let flipped = exprs.bits(BitOp::Xor, x, other);
                return Some(exprs.select(is_odd, flipped, x));
            }
            Kind::Rem(sign) if x_is_first => return Some(exprs.rem(x, other, sign)),
            Kind::Bits(shift) if x_is_first => (shift, other),
            Kind::Div(sign) if x_is_first => {
                let divisor = exprs.as_constant(other).filter(|it| it.count_ones() == 1)?;
                (BitOp::Shr(sign), exprs.int(width, divisor.trailing_zeros().into()))
            }
            _ => return None,
        };
        // A shift by the width is as good as any longer one.
        let wide = width.max(exprs.width(times)).max(32);
        let limit = exprs.int(wide, width.into());
        let capped = |it, exprs: &mut crate::Exprs| {
            let it = exprs.resize(it, wide, Unsigned);
            exprs.extreme(Extreme::Min(Unsigned), &[it, limit])
        };
        let factors = [capped(times, exprs), capped(amount, exprs)];
        let total = exprs.mul(&factors);
        let total = capped(total, exprs);
        let total = exprs.resize(total, width, Unsigned);
        Some(exprs.bits(shift, x, total))
    }

    /// A node that every iteration computes and that makes a choice which does not depend on `x`:
    /// the node, the condition, and what the node is if that holds and if not.
    fn find_choice(&mut self, next: Expr, x: Expr) -> Option<(Expr, Expr, [Expr; 2])> {
        let mut strict = vec![next];
        let mut seen = FxHashSet::default();
        let mut at = 0;
        while let Some(&node) = strict.get(at) {
            let operands = self.exprs.operands(node);
            let read =
                if *self.exprs.kind(node) == Kind::Select { &operands[..1] } else { operands };
            strict.extend(read.iter().filter(|&&it| !self.is_fixed(it) && seen.insert(it)));
            at += 1;
        }
        strict.sort_unstable();
        strict.into_iter().find_map(|node| {
            let (condition, outcomes) =
                match (self.exprs.kind(node).clone(), &self.exprs.list(node)[..]) {
                    (Kind::Select, &[condition, yes, no]) if self.is_fixed(condition) => {
                        return Some((node, condition, [yes, no]));
                    }
                    (Kind::Compare(_), _) => (node, [1, 0].map(|it| self.exprs.int(1, it))),
                    (Kind::Extreme(which), &[first, ref rest @ ..]) => {
                        let rest = self.exprs.extreme(which, rest);
                        (self.exprs.compare(which.prefers(), first, rest), [first, rest])
                    }
                    _ => return None,
                };
            let is_usable = self.is_fixed(condition)
                || !self.exprs.contains(condition, |it| it == x)
                    && self.closing_rate(condition).is_some();
            is_usable.then_some((node, condition, outcomes))
        })
    }

    /// How much the left side of a comparison gains on the right in each iteration, and under
    /// which reading.
    fn closing_rate(&mut self, condition: Expr) -> Option<(i128, Sign)> {
        let (predicate, a, b) = self.exprs.comparison(condition, true)?;
        let signs =
            if matches!(predicate, Eq | Ne) { [Signed, Unsigned] } else { [predicate.sign(); 2] };
        signs
            .into_iter()
            .find_map(|sign| Some((self.slope(a, sign)?.checked_sub(self.slope(b, sign)?)?, sign)))
    }

    /// How a condition goes over `length` iterations.
    fn runs(&mut self, condition: Expr, from: Expr, length: Expr) -> Option<Runs> {
        let (rate, sign) =
            if self.is_fixed(condition) { (0, Signed) } else { self.closing_rate(condition)? };
        if rate == 0 {
            return Some(Runs::One(self.at(condition, from)));
        }
        let (predicate, a, b): (IntPredicate, _, _) = self.exprs.comparison(condition, true)?;
        let [low, high] = if rate > 0 { [a, b] } else { [b, a] }.map(|it| self.at(it, from));
        let exprs = &mut *self.exprs;
        let step =
            exprs.constant(Int::try_from_bigint(exprs.width(a), &rate.abs().into(), Unsigned)?);

        // `low` is below `high` for a while, then perhaps equal to it, and then above.
        let top = exprs.extreme(Extreme::Max(sign), &[low, high]);
        let distance = exprs.sub(top, low);
        let below = exprs.ceil_div(distance, step);
        let whole = exprs.div(distance, step, Unsigned);
        let [below, whole] = [below, whole].map(|it| {
            let both = exprs.widen(it, length);
            let least = exprs.extreme(Extreme::Min(Unsigned), &both);
            exprs.resize(least, exprs.width(length), Unsigned)
        });
        let has_room = exprs.compare(Ult, whole, length);
        let is_past = exprs.compare(less(sign), high, low);
        let one_more = exprs.resize(has_room, exprs.width(length), Unsigned);
        let not_above = exprs.add(&[whole, one_more]);
        let zero = exprs.int_like(length, 0);
        let not_above = exprs.select(is_past, zero, not_above);
        Some(Runs::Several(match predicate {
            Eq | Ne => vec![
                (predicate == Ne, below),
                (predicate == Eq, not_above),
                (predicate == Ne, length),
            ],
            _ => {
                let ends_early = matches!(predicate, Slt | Ult) == (rate > 0);
                vec![(rate > 0, if ends_early { below } else { not_above }), (rate < 0, length)]
            }
        }))
    }
}

enum Runs {
    /// It is this throughout.
    One(Expr),
    /// What it is in each run of iterations, and after how many in all that run ends.
    Several(Vec<(bool, Expr)>),
}
