//! The analysis: one walk over a function in the order of dominance.
//!
//! Each value first gets a *local* expression, in which the values that loops carry are unknowns.
//! As the walk leaves a loop, it solves for those, so that what follows sees closed forms. The
//! *evolution* of a value is its local expression with the solutions put in. In a loop of `i += 2`
//! from 0, `3 * i + n` is local, and its evolution is `{n,+,6}`.
//!
//! Invariant: positions rise along the walk, so an expression that is used in a loop is invariant
//! there if all in it comes before the loop's position.

mod closed;
mod counted;
mod exits;
mod graph;
mod last_values;
mod queries;
mod read;
mod regions;
mod simulate;
mod solve;
mod split;
mod sums;

pub use counted::{CountedLoop, Span};
pub(crate) use graph::branch_condition;
pub use queries::TripCount;
pub(crate) use read::Resizing;
pub(crate) use regions::edges;
use rustc_hash::{FxHashMap, FxHashSet};
use xopt_ir::Dominance;
use xopt_ir::prelude::*;

use crate::expr::{Expr, Exprs, LoopId, Rewriter, width_of};

/// How deep the expression of a value may be.
const MAX_LEVELS: u32 = 100;
/// The highest degree of a recurrence. It is also how often the unsolved are tried again.
const MAX_DEGREE: usize = 10;
/// How many of an op's operands of width 1 are tried as its condition, which is among the first.
const MAX_CONDITIONS: usize = 4;

/// How many of the nearest guards a proof may use.
const MAX_GUARDS: usize = 12;

/// How many values are remembered for each expression, for the expander to reuse.
const MAX_HOLDERS: usize = 4;

/// The scalar evolution of one function, or other isolated op.
///
/// Every query takes the IR, and starts afresh if that has changed, so no answer is stale. To
/// edit in linear time, ask first and edit after, or see [`ScalarEvolution::keep`].
pub struct ScalarEvolution {
    pub(crate) exprs: Exprs,
    root: Op,
    revision: u64,
    pub(crate) known: Snapshot,
}

/// What is known of one revision.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(crate) values: FxHashMap<Value, Known>,
    pub(crate) contexts: FxHashMap<Block, Context>,
    /// Outer loops before inner ones, in the order of the program.
    pub(crate) loops: Vec<LoopInfo>,
    guards: Vec<Guard>,
    /// The value that a block argument always gets.
    forwarded: FxHashMap<Value, Value>,
    pub(crate) holders: FxHashMap<Expr, SmallVec<[Value; 2]>>,
    /// The solved unknowns of all loops.
    solutions: FxHashMap<Expr, Solution>,
    resolver: Rewriter,
    /// Divisors that are neither zero nor poison once a loop is reached.
    pub(crate) safe_divisors: FxHashSet<(Expr, LoopId)>,
    pub(crate) dominance: Dominance,
    /// The latest value that the expander has built, for each expression and type of word.
    pub(crate) built: FxHashMap<(Expr, Type), Value>,
    so_far: Tally,
    nesting: usize,
}

/// How many ops may not be dropped, and how many may keep the next from running.
#[derive(Clone, Copy, Default)]
struct Tally {
    effects: usize,
    interruptions: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Known {
    pub(crate) local: Expr,
    pub(crate) position: u32,
    pub(crate) context: Context,
}

/// Where a block is: in which loop, and under which guard.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    pub(crate) within: Option<LoopId>,
    guard: Option<usize>,
}

/// A condition that holds in some blocks. They come in pairs, for the two ways out of a test.
struct Guard {
    holds: Expr,
    outer: Option<usize>,
    /// The value that is true under the first of the pair.
    tested: Option<Value>,
    position: u32,
}

#[derive(Clone, Copy)]
struct Solution {
    id: LoopId,
    evolution: Expr,
    /// The value is poison if it wraps in these ways.
    wrap_flags: ArithFlags,
}

/// An integer that a loop passes from one iteration to the next.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub(crate) arg: Value,
    pub(crate) unknown: Expr,
    init: Expr,
    next: Expr,
    pub(crate) init_value: Option<Value>,
    pub(crate) next_value: Option<Value>,
    /// Its value when the loop ends.
    pub(crate) last: Expr,
}

#[derive(Clone, Copy)]
pub(crate) struct Exit {
    pub(crate) terminator: Op,
    /// If every iteration makes this test: the value, and what it is when the loop goes on.
    pub(crate) test: Option<(Value, bool)>,
    /// Whether nothing can stop an iteration before the test.
    is_prompt: bool,
    count: Expr,
    bound: Expr,
}

pub(crate) struct LoopInfo {
    pub(crate) id: LoopId,
    /// The position after all that is in it.
    pub(crate) end: u32,
    /// Unless it is an op: its blocks, with those of inner loops. The header is first.
    pub(crate) blocks: Option<Vec<Block>>,
    pub(crate) header: Block,
    /// The loop's op, or else the last op that dominates it.
    pub(crate) entry: Op,
    pub(crate) outside: Context,
    latch: Context,
    /// Whether it tests before each iteration, rather than at its exits.
    pub(crate) is_counted: bool,
    pub(crate) iv: Option<Value>,
    /// It goes round once for each step of this.
    pub(crate) span: Option<Span>,
    pub(crate) carried: Vec<Carried>,
    pub(crate) exits: Vec<Exit>,
    pub(crate) count: Expr,
    bound: Expr,
    /// Whether it ends, and leaves no trace but its values.
    pub(crate) is_removable: bool,
    at_entry: Tally,
    leaving: Rewriter,
}

impl Snapshot {
    #[track_caller]
    fn index_of(&self, id: LoopId) -> usize {
        let found = self.loops.binary_search_by_key(&id, |it| it.id);
        found.expect("the loop was found before the IR changed")
    }

    #[track_caller]
    pub(crate) fn info(&self, id: LoopId) -> &LoopInfo {
        &self.loops[self.index_of(id)]
    }

    fn info_mut(&mut self, id: LoopId) -> &mut LoopInfo {
        let index = self.index_of(id);
        &mut self.loops[index]
    }

    /// Whether a loop, or the function as a whole, is another or is around it.
    pub(crate) fn encloses(&self, outer: Option<LoopId>, inner: Option<LoopId>) -> bool {
        outer.is_none_or(|id| inner.is_some_and(|it| (id.0..self.info(id).end).contains(&it.0)))
    }

    /// The loops that are left on the way from one loop to another, the innermost first.
    fn loops_left(&self, from: Option<LoopId>, to: Option<LoopId>) -> impl Iterator<Item = LoopId> {
        std::iter::successors(from, |&id| self.info(id).outside.within)
            .take_while(move |&id| !self.encloses(Some(id), to))
    }

    pub(crate) fn context_of(&self, ir: &Ir, op: Op) -> Option<Context> {
        self.contexts.get(&ir.parent_block(op)?).copied()
    }

    /// The guards of a context, the nearest first.
    fn guards_of(&self, context: Context) -> impl Iterator<Item = usize> {
        std::iter::successors(context.guard, |&it| self.guards[it].outer).take(MAX_GUARDS)
    }

    /// The local conditions that hold at a context, the nearest last.
    fn facts(&self, context: Context) -> Vec<Expr> {
        let mut facts: Vec<Expr> =
            self.guards_of(context).map(|it| self.guards[it].holds).collect();
        facts.reverse();
        facts
    }

    /// The value that another is a mere copy of, or itself.
    pub(crate) fn origin(&self, value: Value) -> Value {
        self.forwarded.get(&value).copied().unwrap_or(value)
    }
}

impl std::fmt::Debug for ScalarEvolution {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("ScalarEvolution").field("root", &self.root).finish_non_exhaustive()
    }
}

impl ScalarEvolution {
    /// Analyses the regions of an isolated op, but not isolated ops in those.
    pub fn new(ir: &Ir, root: impl Into<Op>) -> ScalarEvolution {
        let exprs = Exprs::new();
        let known = Snapshot::default();
        let mut scev = ScalarEvolution { exprs, root: root.into(), revision: 0, known };
        scev.walk(ir);
        scev
    }

    fn walk(&mut self, ir: &Ir) {
        self.known = Snapshot::default();
        self.revision = ir.revision();
        for &region in ir.regions(self.root) {
            self.visit_region(ir, region, Context::default());
        }
        for info in &self.known.loops {
            // In this order, no chain of loops that start where the last one ended is followed at once.
            for carried in &info.carried {
                self.resolve(carried.unknown);
            }
            if let Some(last) = self.exprs.last_iteration(info.id) {
                self.exprs.set_last_iteration(info.id, self.resolve(last));
            }
        }
    }

    pub(crate) fn refresh(&mut self, ir: &Ir) {
        if self.revision != ir.revision() {
            self.walk(ir);
        }
    }

    /// Keeps what is known, on your word that the IR has only gained ops since the last query, and
    /// that no block has gained or lost a predecessor. New values are unknowns.
    pub fn keep(&mut self, ir: &Ir) {
        self.revision = ir.revision();
    }

    /// A value as an unknown, whatever else is known of it.
    pub(crate) fn leaf(&self, ir: &Ir, value: Value) -> Expr {
        let position = self.known.values.get(&value).map_or(u32::MAX, |it| it.position);
        width_of(ir.ty(value)).map(|width| self.exprs.unknown(value, width, position)).into()
    }

    /// Records the local expression of a value. With none, the value is an unknown.
    fn define(&mut self, ir: &Ir, value: Value, local: Option<Expr>, context: Context) -> Expr {
        let Some(width) = width_of(ir.ty(value)) else { return Expr::COULD_NOT_COMPUTE };
        let position = self.exprs.advance();
        let local = local.and_then(Expr::computed);
        if let Some(local) = local.filter(|&it| self.exprs.as_constant(it).is_none()) {
            let holders = self.known.holders.entry(local).or_default();
            if holders.len() < MAX_HOLDERS {
                holders.push(value);
            }
        }
        let local = local.unwrap_or_else(|| self.exprs.unknown(value, width, position));
        self.known.values.insert(value, Known { local, position, context });
        local
    }

    /// Defines a block argument that always gets one value.
    fn forward(&mut self, ir: &Ir, arg: Value, source: Value, context: Context) {
        self.define(ir, arg, Some(self.local(ir, source, context)), context);
        if self.known.values.get(&source).is_some_and(|it| it.context.within == context.within) {
            self.known.forwarded.insert(arg, self.known.origin(source));
        }
    }

    /// The local expression of a value, with closed forms for the loops that `context` is outside.
    pub(crate) fn closed_form(&self, ir: &Ir, value: Value, context: Context) -> Option<Expr> {
        let known = self.known.values.get(&value)?;
        let left = self.known.loops_left(known.context.within, context.within);
        left.fold(known.local, |local, id| self.on_leaving(ir, local, id)).computed()
    }

    /// What a value is to an op at `context`.
    pub(crate) fn local(&self, ir: &Ir, value: Value, context: Context) -> Expr {
        self.closed_form(ir, value, context).unwrap_or_else(|| self.leaf(ir, value))
    }

    /// The contexts in which a condition is true, and where it is false.
    fn fork(&mut self, context: Context, condition: Expr, tested: Option<Value>) -> [Context; 2] {
        let position = self.exprs.advance();
        [condition, self.exprs.not(condition)].map(|holds| {
            self.known.guards.push(Guard { holds, outer: context.guard, tested, position });
            Context { guard: Some(self.known.guards.len() - 1), ..context }
        })
    }

    /// Begins a loop, and gives the context inside it.
    fn open_loop(&mut self, header: Block, entry: Op, outside: Context) -> (LoopId, Context) {
        let id = self.exprs.new_loop();
        let inside = Context { within: Some(id), ..outside };
        self.known.loops.push(LoopInfo {
            id,
            end: u32::MAX,
            blocks: None,
            header,
            entry,
            outside,
            latch: inside,
            is_counted: false,
            iv: None,
            span: None,
            carried: Vec::new(),
            exits: Vec::new(),
            count: Expr::COULD_NOT_COMPUTE,
            bound: Expr::COULD_NOT_COMPUTE,
            is_removable: false,
            at_entry: self.known.so_far,
            leaving: Rewriter::default(),
        });
        (id, inside)
    }

    fn add_exit(&mut self, id: LoopId, terminator: Op, test: Option<(Value, bool)>) {
        let interruptions = self.known.so_far.interruptions;
        let info = self.known.info_mut(id);
        let is_prompt = info.exits.is_empty() && info.at_entry.interruptions == interruptions;
        let [count, bound] = [Expr::COULD_NOT_COMPUTE; 2];
        info.exits.push(Exit { terminator, test, is_prompt, count, bound });
    }

    /// Adds an argument of a loop's header to the values that it carries.
    fn carry(
        &mut self,
        ir: &Ir,
        arg: Value,
        init: Expr,
        init_value: Option<Value>,
        inside: Context,
    ) {
        let unknown = self.define(ir, arg, None, inside);
        let [next, last] = [Expr::COULD_NOT_COMPUTE; 2];
        let carried = Carried { arg, unknown, init, next, init_value, next_value: None, last };
        self.known.info_mut(inside.within.expect("it is in a loop")).carried.push(carried);
    }

    /// Notes something that might never end.
    fn may_diverge(&mut self) {
        self.known.so_far.effects += 1;
        self.known.so_far.interruptions += 1;
    }
}

/// The operand of width 1 on which a choice between two ways depends, and the ways that its being
/// true and false lead. `way` is asked about each such operand, and what it might be.
fn deciding_operand<T: PartialEq>(
    ir: &Ir,
    op: Op,
    way: impl Fn(&dyn Fn(Value) -> Option<Attr>) -> Option<T>,
) -> Option<(Value, [T; 2])> {
    ir.operands(op).filter(|&it| ir.ty(it) == Type::I1).take(MAX_CONDITIONS).find_map(|value| {
        let given =
            |truth: bool| way(&|it| (it == value).then(|| Attr::int(Type::I1, &truth.into())));
        let [yes, no] = [true, false].map(given);
        (yes != no).then_some((value, [yes?, no?]))
    })
}
