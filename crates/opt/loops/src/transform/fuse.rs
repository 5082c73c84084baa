//! `--affine-loop-fusion`

use xopt_affine::For;
use xopt_ir::Function;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use xopt_pass::{Base, MemoryUse, OptionValue};
use xopt_presburger::{Integer, Linear};

use super::edit::{absorb, evaluate, inputs, move_turn, only_if};
use super::overflow::cannot_overflow;
use super::terms::{Bounds, MODEST, Terms, is_total};
use super::walk::{attempt, is_innermost, outermost_loops};
use crate::Nest;
use crate::analysis::{Facts, position};
use crate::declined::{Declined, Result, require};

/// How many turns the second loop may be held back.
const MAX_DELAY: i64 = 8;
/// How far back a partner is looked for, in ops and in loops.
const WINDOW: (usize, usize) = (64, 4);
/// How many ops a fused loop may have, by default and with `maximal`.
const MAX_LOOP: [usize; 2] = [256, 2048];

/// Which loops are worth fusing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Greedy,
    Producer,
    Sibling,
}

impl OptionValue for Mode {
    fn from_text(text: &str) -> Result<Mode, String> {
        let mut all = [Mode::Greedy, Mode::Producer, Mode::Sibling].into_iter();
        all.find(|mode| mode.to_text() == text)
            .ok_or_else(|| "expected greedy, producer or sibling".into())
    }

    fn to_text(&self) -> String {
        ["greedy", "producer", "sibling"][*self as usize].into()
    }
}

impl Mode {
    fn gains(self, first: &MemoryUse, second: &MemoryUse) -> bool {
        let share = |a: &[Base], b: &[Base]| a.iter().any(|it| b.contains(it));
        self != Mode::Sibling && share(first.writes(), second.reads())
            || self != Mode::Producer && share(first.reads(), second.reads())
    }
}

/// Fuses nearby affine loops where one reads what the other writes or reads.
#[pass(name = "affine-loop-fusion", title = "AffineLoopFusion", on = dyn Function)]
#[expect(clippy::too_many_arguments, reason = "they are the options")]
fn fuse_loops(
    function: Op,
    ir: &mut Ir,
    cx: &mut PassCx,
    /// Whether the first loop must be a producer, a sibling, or either (greedy).
    #[default(Mode::Greedy)]
    mode: Mode,
    /// Also fuse innermost loops that then need conditions, and make larger loops.
    maximal: bool,
    /// The share of extra computation that is allowed. None is ever added.
    #[default("0.3".into())]
    compute_tolerance: String,
    /// The memory space of new buffers. None is ever made.
    fast_mem_space: usize,
    /// The size in KiB up to which a new buffer goes there.
    local_buf_threshold: usize,
) -> xopt_ir::Result {
    _ = (fast_mem_space, local_buf_threshold);
    ensure!(
        ir,
        function,
        compute_tolerance.parse::<f64>().is_ok(),
        "needs a number as its compute-tolerance"
    );
    let largest = MAX_LOOP[usize::from(maximal)];
    let mut scopes = vec![function];
    let size = |ir: &Ir, it: For| ir.walk(it).take(largest + 1).count();
    while let Some(scope) = scopes.pop() {
        for second in outermost_loops(ir, scope) {
            let before =
                std::iter::successors(ir.prev_op(second), |&op| ir.prev_op(op)).take(WINDOW.0);
            let mut partners: Vec<For> =
                before.filter_map(|op| ir.cast(op)).take(WINDOW.1).collect();
            partners.retain(|&first| {
                size(ir, first) + size(ir, second) <= largest
                    && mode.gains(&MemoryUse::of(ir, first), &MemoryUse::of(ir, second))
            });
            partners.into_iter().find_map(|first| {
                let may_guard = maximal || !is_innermost(ir, first) && !is_innermost(ir, second);
                attempt(ir, cx, second, "fused", |ir| join(ir, first, second, may_guard))
            });
        }
        scopes.extend(outermost_loops(ir, scope).into_iter().rev().map(Op::from));
    }
    Ok(())
}

/// Replaces two loops of one block by one, which it returns. Each turn of each still runs just once.
///
/// They must have the same number of turns, and bounds that are constants apart.
pub fn fuse(ir: &mut Ir, first: For, second: For) -> Result<For> {
    join(ir, first, second, false)
}

/// As [`fuse`], but they need not have the same turns, and the second may be held back a few. Each
/// body then gets an `affine.if`.
pub fn fuse_guarded(ir: &mut Ir, first: For, second: For) -> Result<For> {
    join(ir, first, second, true)
}

fn join(ir: &mut Ir, first: For, second: For, may_guard: bool) -> Result<For> {
    let is_in_order =
        ir.parent_block(first) == ir.parent_block(second) && ir.is_before(first, second);
    require!(is_in_order, "it does not follow the other loop in its block");
    let mut terms = Terms::new(first);
    let (mine, theirs) = (terms.bounds(ir, first)?, terms.bounds(ir, second)?);
    let other = position(ir, first);
    let [starts_later, ends_later] =
        offsets(ir, first, &terms, &mine, &theirs).ok_or_else(|| {
            Declined::new(format_args!("its bounds or step do not match those of the loop{other}"))
        })?;
    let aligned = if starts_later == ends_later {
        -starts_later
    } else {
        (-starts_later).rem_euclid(mine.step)
    };
    let (lifted, sunk) = clear_between(ir, first, second)?;
    let shift = delay(ir, first, second, aligned, if may_guard { MAX_DELAY } else { 0 })?;
    let (lead, lag) = (starts_later + shift, ends_later + shift);
    let start = |lower: AffineExpr, _| lower + lead.min(0);
    let end = |_, upper: AffineExpr| upper + (lag.max(0) + mine.step - 1);
    // No condition of a body is further from 0 than this.
    let span = |lower, upper: AffineExpr| upper - lower + (lead.abs() + lag.abs());
    if (lead, lag) != (0, 0) {
        require!(may_guard, "it does not have the same turns as the loop{other}");
        require!(mine.all().count() == 2, "it would be shifted, but has several bounds");
        require!(
            cannot_overflow(ir, first.into(), &terms, &mine, &[&start, &end, &span]),
            "new bounds could overflow"
        );
    }

    lifted.into_iter().for_each(|op| ir.move_op(op, Point::before(first)));
    sunk.into_iter().rev().for_each(|op| ir.move_op(op, Point::after(second)));
    let shifted =
        |exprs: &[AffineExpr], by: i64| terms.map(&Vec::from_iter(exprs.iter().map(|&it| it + by)));
    let lower = shifted(&mine.lower, lead.min(0));
    let upper = shifted(&mine.upper, lag.max(0));
    let inits = [first.inits(ir), second.inits(ir)].concat();
    let split = first.iter_args(ir).len();
    let mut counters = Values::new();
    ir.focus(first);
    let fused = For::build(ir, lower, upper, mine.step, &inits, |ir, counter, carried| {
        let now = terms.dim(counter);
        let mut yielded = Values::new();
        let parts =
            [(first, &carried[..split], 0, 0, 0), (second, &carried[split..], shift, lead, lag)];
        for (part, carried, shift, from, to) in parts {
            let has_begun = (from > lead.min(0)).then(|| now - mine.lower[0] - from);
            let goes_on = (to < lag.max(0)).then(|| mine.upper[0] + to - now - 1);
            let conditions = terms.map(&Vec::from_iter(has_begun.into_iter().chain(goes_on)));
            yielded.extend(only_if(ir, &conditions, carried, |ir| {
                let counter = evaluate(ir, &terms, now - shift);
                counters.push(counter);
                move_turn(ir, part, counter, carried)
            }));
        }
        yielded
    });
    let results = fused.results(ir);
    ir.replace_op(second, Values::from(&results[split..]));
    ir.replace_op(first, Values::from(&results[..split]));
    counters.into_iter().for_each(|counter| absorb(ir, counter));
    Ok(fused)
}

/// How much later the second loop starts, and ends.
fn offsets(ir: &Ir, at: For, terms: &Terms, first: &Bounds, second: &Bounds) -> Option<[i64; 2]> {
    if first.step != second.step || !first.all().chain(second.all()).all(is_total) {
        return None;
    }
    let offset = |mine: &[AffineExpr], theirs: &[AffineExpr]| match (mine, theirs) {
        _ if mine == theirs => Some(0),
        ([mine], [theirs]) => {
            let gap = Facts::at(ir, at, terms.inputs()).range(*mine, *theirs);
            gap.as_constant()?.to_i64().filter(|it| (-MODEST..=MODEST).contains(it))
        }
        _ => None,
    };
    Some([offset(&first.lower, &second.lower)?, offset(&first.upper, &second.upper)?])
}

/// Sorts the ops between two loops into those that can go before both and those that can go after.
fn clear_between(ir: &Ir, first: For, second: For) -> Result<(Vec<Op>, Vec<Op>)> {
    let must_follow = |op: Op, effects: &MemoryUse, (earlier, its_effects): &(Op, MemoryUse)| {
        !effects.commutes_with(its_effects)
            || inputs(ir, op).any(|it| ir.defining_op(it) == Some(*earlier))
    };
    let mut lifted = Vec::new();
    let mut held = vec![(first.into(), MemoryUse::of(ir, first))];
    for op in std::iter::successors(ir.next_op(first), |&op| ir.next_op(op))
        .take_while(|&op| op != second.into())
    {
        let effects = MemoryUse::of(ir, op);
        if held.iter().any(|earlier| must_follow(op, &effects, earlier)) {
            held.push((op, effects));
        } else {
            lifted.push(op);
        }
    }
    let effects = MemoryUse::of(ir, second);
    let other = position(ir, first);
    require!(
        !inputs(ir, second.into()).any(|it| ir.defining_op(it) == Some(first.into())),
        "it uses a result of the loop{other}"
    );
    if let Some(&(op, _)) =
        held[1..].iter().find(|earlier| must_follow(second.into(), &effects, earlier))
    {
        return Err(Declined::new(format_args!(
            "the '{}'{} must stay between it and the loop{other}",
            ir.name(op),
            position(ir, op)
        )));
    }
    Ok((lifted, held[1..].iter().map(|it| it.0).collect()))
}

/// What to add to the second loop's counter so that no turn of it overtakes a turn of the first
/// that it depends on: `aligned`, and at most `most` steps.
fn delay(ir: &Ir, first: For, second: For, aligned: i64, most: i64) -> Result<i64> {
    let nest = Nest::of_all(ir, &[first.into(), second.into()])?;
    let step = first.step(ir);
    let references = nest.references();
    let inside = |of: For| {
        (0..references.len()).filter(move |&it| references[it].loops.first() == Some(&of.into()))
    };
    let mut steps = Integer::ZERO;
    for (source, sink) in
        inside(first).flat_map(|source| inside(second).map(move |sink| (source, sink)))
    {
        for dependence in nest.between(ir, source, sink, &..)? {
            let ahead: Linear = -dependence.distance_form(0) - aligned;
            if let Some(far) = nest.narrowed(&dependence, &[ahead.clone() - most * step - 1])? {
                return Err(Declined::new(format_args!(
                    "{} in an earlier turn",
                    nest.describe(ir, &far)
                )));
            }
            if most > 0
                && let Some(needed) = nest.range(&dependence, &ahead)?.max
            {
                steps = steps.max(needed.div_ceil(&step.into()));
            }
        }
    }
    Ok(aligned + steps.to_i64().unwrap_or(most) * step)
}
