//! Loop fusion, with shifting. A loop that writes `a[i]` and one that reads `a[i + 1]` become one in
//! which the second body runs an iteration late, and each body is guarded by its own bounds.
//!
//! Invariant: each iteration of each loop runs exactly once, after all that it depends on.

use std::iter::successors;

use indexmap::IndexSet;
use xopt_pass::{Base, MemoryUse, OptionValue};
use xopt_presburger::Integer;

use super::contract::contract;
use super::edit::{fold_into_users, move_iteration, only_if};
use super::prelude::*;
use super::recompute::Recomputation;
use super::temporary::FastMemory;
use super::walk::{is_innermost, outermost_loops};
use crate::analysis::{is_small, is_total, position, shifted};
use crate::used_values;

/// How many iterations the second loop may be held back.
const MAX_DELAY: i64 = 8;
/// How far back a partner is looked for, in ops and in loops.
const MAX_OPS_BACK: usize = 64;
const MAX_LOOPS_BACK: usize = 4;
/// How many ops a fused loop may have, by default and with `maximal`.
const MAX_OPS: usize = 256;
const MAX_OPS_IF_MAXIMAL: usize = 2048;

/// Which loops are worth fusing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FusionMode {
    Greedy,
    Producer,
    Sibling,
}

impl OptionValue for FusionMode {
    fn from_text(text: &str) -> Result<Self, String> {
        let mut all = [Self::Greedy, Self::Producer, Self::Sibling].into_iter();
        all.find(|mode| mode.to_text() == text).ok_or("expected greedy, producer or sibling".into())
    }

    fn to_text(&self) -> String {
        ["greedy", "producer", "sibling"][*self as usize].into()
    }
}

impl FusionMode {
    fn gains(self, first: &MemoryUse, second: &MemoryUse) -> bool {
        let share = |a: &[Base], b: &[Base]| a.iter().any(|it| b.contains(it));
        self != Self::Sibling && share(first.writes(), second.reads())
            || self != Self::Producer && share(first.reads(), second.reads())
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
    #[default(FusionMode::Greedy)]
    mode: FusionMode,
    /// Also fuse innermost loops that then need conditions, make larger loops, and recompute at any cost.
    maximal: bool,
    /// The share of extra computation that is allowed.
    #[default("0.3".into())]
    compute_tolerance: String,
    /// The memory space of buffers that fusion has made small.
    fast_mem_space: usize,
    /// The size in KiB up to which such a buffer goes there.
    local_buf_threshold: usize,
) -> Result {
    let Ok(tolerance) = compute_tolerance.parse::<f64>() else {
        return Err(ir.error(function, "needs a number as its compute-tolerance"));
    };
    let max_bytes = local_buf_threshold.saturating_mul(1024) as u64;
    let fast = FastMemory { space: fast_mem_space, max_bytes };
    let mut fusion = Fusion { mode, maximal, tolerance, fast, passed: IndexSet::new() };
    let mut scopes = vec![function];
    while let Some(scope) = scopes.pop() {
        for mut second in outermost_loops(ir, scope) {
            while let Some(fused) = fusion.with_earlier(ir, cx, second) {
                second = fused;
            }
        }
        scopes.extend(outermost_loops(ir, scope).into_iter().rev().map(Op::from));
    }
    for allocation in fusion.passed {
        if ir.contains(allocation) {
            let buffer = ir.result(allocation, 0);
            attempt(ir, cx, allocation, "contracted", |ir| contract(ir, buffer, fast));
        }
    }
    Ok(())
}

/// One run of the pass.
struct Fusion {
    mode: FusionMode,
    maximal: bool,
    tolerance: f64,
    fast: FastMemory,
    /// The allocations through which a producer passed values to the consumer that it has joined.
    passed: IndexSet<Op>,
}

impl Fusion {
    /// Fuses a loop with one before it, if any will do, and returns the loop that does its work then.
    fn with_earlier(&mut self, ir: &mut Ir, cx: &mut PassCx, second: For) -> Option<For> {
        let max_ops = if self.maximal { MAX_OPS_IF_MAXIMAL } else { MAX_OPS };
        let size = |ir: &Ir, it: For| ir.walk(it).take(max_ops + 1).count();
        let before = successors(ir.prev_op(second), |&op| ir.prev_op(op)).take(MAX_OPS_BACK);
        for first in Vec::from_iter(before.filter_map(|op| ir.cast(op)).take(MAX_LOOPS_BACK)) {
            if size(ir, first) + size(ir, second) > max_ops {
                continue;
            }
            let [produced, consumed] = [first, second].map(|it| MemoryUse::of(ir, it));
            if !self.mode.gains(&produced, &consumed) {
                continue;
            }
            let passed = produced.writes().iter().filter(|it| consumed.reads().contains(it));
            let passed = Vec::from_iter(passed.filter_map(|base| match base {
                Base::Allocation(buffer) => ir.defining_op(*buffer),
                _ => None,
            }));
            if let Some(fused) = attempt(ir, cx, second, "fused", |ir| self.pair(ir, first, second))
            {
                self.passed.extend(passed);
                return Some(fused);
            }
        }
        None
    }

    /// Recomputing is best if it saves a buffer at no cost, and otherwise only if the loops do not line up.
    fn pair(&self, ir: &mut Ir, first: For, second: For) -> Attempt<For> {
        let plan = Recomputation::plan(ir, first, second).ok();
        let extra_work = plan.as_ref().map_or(f64::INFINITY, |it| it.extra_work(ir, second));
        let is_affordable = self.maximal || extra_work <= self.tolerance;
        let (Some(plan), true) = (plan, self.mode != FusionMode::Sibling && is_affordable) else {
            let may_guard = self.maximal || !is_innermost(ir, first) && !is_innermost(ir, second);
            return if may_guard {
                fuse_guarded(ir, first, second)
            } else {
                fuse(ir, first, second)
            };
        };
        let is_free = extra_work <= 0.0 && plan.frees_buffer(ir);
        if !is_free && let Ok(fused) = fuse(ir, first, second) {
            return Ok(fused);
        }
        plan.apply(ir, second, self.fast);
        Ok(second)
    }
}

/// Replaces two loops of one block by one, which it returns.
///
/// They must have the same trip count, and bounds that are constants apart.
pub fn fuse(ir: &mut Ir, first: For, second: For) -> Attempt<For> {
    join(ir, first, second, 0)
}

/// As [`fuse`], but the trip counts may differ, and the second may be held back a few iterations. Each
/// body then gets an `affine.if`.
pub fn fuse_guarded(ir: &mut Ir, first: For, second: For) -> Attempt<For> {
    join(ir, first, second, MAX_DELAY)
}

/// If `max_delay` is 0, no body may get a guard.
fn join(ir: &mut Ir, first: For, second: For, max_delay: i64) -> Attempt<For> {
    let are_siblings = ir.parent_block(first) == ir.parent_block(second);
    require!(
        are_siblings && ir.is_before(first, second),
        "it does not follow the other loop in its block"
    );
    let mut inputs = MapInputs::new(first);
    let mine = inputs.bounds(ir, first)?;
    let theirs = inputs.bounds(ir, second)?;
    let other = position(ir, first);
    let Some([starts_later, ends_later]) = offsets(ir, &inputs, &mine, &theirs) else {
        decline!("its bounds or step do not match those of the loop{other}");
    };
    let aligned = if starts_later == ends_later {
        -starts_later
    } else {
        (-starts_later).rem_euclid(mine.step)
    };
    let (lifted, sunk) = sort_between(ir, first, second)?;
    let shift = delay(ir, first, second, aligned, max_delay)?;
    // How much later the shifted second loop starts, and ends.
    let lead = starts_later + shift;
    let lag = ends_later + shift;
    if lead != 0 || lag != 0 {
        require!(max_delay > 0, "it does not have the same iterations as the loop{other}");
        require!(mine.all().count() == 2, "it would be shifted, but has several bounds");
        let start = |lower: AffineExpr, _| lower + lead.min(0);
        let end = |_, upper: AffineExpr| upper + (lag.max(0) + mine.step - 1);
        // No condition of a body is further from 0 than this.
        let span = |lower, upper: AffineExpr| upper - lower + (lead.abs() + lag.abs());
        let is_safe = inputs.cannot_overflow(ir, &mine, &[&start, &end, &span]);
        require!(is_safe, "new bounds could overflow");
    }

    lifted.into_iter().for_each(|op| ir.move_op(op, Point::before(first)));
    sunk.into_iter().rev().for_each(|op| ir.move_op(op, Point::after(second)));
    let lower = inputs.map(&shifted(&mine.lower, lead.min(0)));
    let upper = inputs.map(&shifted(&mine.upper, lag.max(0)));
    let inits = [first.inits(ir), second.inits(ir)].concat();
    let split = first.iter_args(ir).len();
    let mut ivs = Values::new();
    ir.focus(first);
    let fused = For::build(ir, lower, upper, mine.step, &inits, |ir, iv, carried| {
        let now = inputs.dim(iv);
        let mut add_body = |part: For, carried: &[Value], [shift, from, to]: [i64; 3]| {
            let has_begun = (from > lead.min(0)).then(|| now - mine.lower[0] - from);
            let goes_on = (to < lag.max(0)).then(|| mine.upper[0] + to - now - 1);
            let conditions = inputs.map(&Vec::from_iter(has_begun.into_iter().chain(goes_on)));
            only_if(ir, &conditions, carried, |ir| {
                let iv = inputs.evaluate(ir, now - shift);
                ivs.push(iv);
                move_iteration(ir, part, iv, carried)
            })
        };
        let mut yielded = add_body(first, &carried[..split], [0; 3]);
        yielded.extend(add_body(second, &carried[split..], [shift, lead, lag]));
        yielded
    });
    let results = fused.results(ir);
    ir.replace_op(second, &results[split..]);
    ir.replace_op(first, &results[..split]);
    ivs.into_iter().for_each(|iv| fold_into_users(ir, iv));
    Ok(fused)
}

/// How much later the second loop starts, and ends.
fn offsets(ir: &Ir, inputs: &MapInputs, first: &Bounds, second: &Bounds) -> Option<[i64; 2]> {
    if first.step != second.step || !first.all().chain(second.all()).all(is_total) {
        return None;
    }
    let offset = |mine: &[AffineExpr], theirs: &[AffineExpr]| match (mine, theirs) {
        _ if mine == theirs => Some(0),
        (&[mine], &[theirs]) => inputs.facts(ir).range(mine, theirs).as_constant()?.to_i64(),
        _ => None,
    };
    let offsets = [offset(&first.lower, &second.lower)?, offset(&first.upper, &second.upper)?];
    offsets.into_iter().all(is_small).then_some(offsets)
}

/// Sorts the ops between two loops into those that can go before both and those that can go after.
fn sort_between(ir: &Ir, first: For, second: For) -> Attempt<(Vec<Op>, Vec<Op>)> {
    let uses =
        |op: Op, earlier: Op| used_values(ir, op).any(|it| ir.defining_op(it) == Some(earlier));
    let blocker = |op: Op, among: &[(Op, MemoryUse)]| {
        let effects = MemoryUse::of(ir, op);
        among.iter().find(|it| !effects.commutes_with(&it.1) || uses(op, it.0)).map(|it| it.0)
    };
    let other = position(ir, first);
    require!(!uses(second.into(), first.into()), "it uses a result of the loop{other}");
    let mut lifted = Vec::new();
    let mut held = vec![(first.into(), MemoryUse::of(ir, first))];
    let after = successors(ir.next_op(first), |&op| ir.next_op(op));
    for op in after.take_while(|&op| op != second.into()) {
        if blocker(op, &held).is_some() {
            held.push((op, MemoryUse::of(ir, op)));
        } else {
            lifted.push(op);
        }
    }
    if let Some(op) = blocker(second.into(), &held[1..]) {
        decline!(
            "the '{}'{} must stay between it and the loop{other}",
            ir.name(op),
            position(ir, op)
        );
    }
    Ok((lifted, held[1..].iter().map(|it| it.0).collect()))
}

/// What to add to the second loop's induction variable so that no iteration of it overtakes one of the
/// first that it depends on: `aligned`, and at most `max_delay` steps.
fn delay(ir: &Ir, first: For, second: For, aligned: i64, max_delay: i64) -> Attempt<i64> {
    let nest = Nest::of_all(ir, &[first.into(), second.into()])?;
    let step = first.step(ir);
    let split = nest.references().partition_point(|it| ir.encloses(first, it.op));
    let mut steps = Integer::ZERO;
    for source in 0..split {
        for sink in split..nest.references().len() {
            for dependence in nest.between(ir, source, sink, &..)? {
                let ahead = -dependence.distance(0) - aligned;
                if let Some(far) = nest.narrowed(&dependence, &[&ahead - max_delay * step - 1])? {
                    decline!("{} in an earlier iteration", nest.describe(ir, &far));
                }
                if max_delay > 0
                    && let Some(needed) = nest.range(&dependence, &ahead)?.max
                {
                    steps = steps.max(needed.div_ceil(&step.into()));
                }
            }
        }
    }
    Ok(aligned + steps.to_i64().unwrap_or(max_delay) * step)
}
