//! The analysis: one sweep over a function in the order of dominance.
//!
//! Each value first gets a *local* expression, in which the values that loops carry are unknowns.
//! As the sweep leaves a loop, it solves for those, so that what follows sees closed forms. The
//! *evolution* of a value is its local expression with the solutions put in.

mod closed;
mod counted;
mod exits;
mod graph;
mod queries;
mod read;
mod regions;
mod solve;
mod sums;

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_arith::Overflow;
use xopt_ir::prelude::*;

pub use counted::{CountedLoop, Span};
pub(crate) use graph::{branch_condition, post_order};
pub use queries::TripCount;
pub(crate) use read::{Operator, operator, promises};
pub(crate) use regions::edges;

use crate::expand::Expansions;
use crate::expr::{Expr, Exprs, Kind, LoopId, MAX_WIDTH, Rewriter};

/// How many regions and loops deep the sweep goes.
const MAX_NESTING: usize = 64;

/// How many of the nearest guards a proof may use.
const GUARDS_USED: usize = 12;

/// How many values are remembered for each expression, for the expander to reuse.
const HOLDERS: usize = 4;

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
    pub(crate) places: FxHashMap<Block, Place>,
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
    pub(crate) expansions: Expansions,
    /// How many ops so far may not be dropped, and how many may keep the next from running.
    effects: usize,
    interruptions: usize,
    nesting: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Known {
    pub(crate) local: Expr,
    pub(crate) position: u32,
    pub(crate) place: Place,
}

/// Where a block is: in which loop, and under which guard.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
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
    promised: Flags<Overflow>,
}

/// What a loop is made of.
pub(crate) enum Form {
    Op,
    /// With those of inner loops. The header is first.
    Blocks(Vec<Block>),
}

/// An integer that a loop passes from one iteration to the next.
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
    pub(crate) form: Form,
    pub(crate) header: Block,
    /// The loop's op, or else the last op that dominates it.
    pub(crate) entry: Op,
    pub(crate) outside: Place,
    latch: Place,
    /// Whether it tests before each iteration, rather than at its exits.
    pub(crate) is_counted: bool,
    pub(crate) counter: Option<Value>,
    /// It goes round once for each step of this.
    pub(crate) span: Option<Span>,
    pub(crate) carried: Vec<Carried>,
    pub(crate) exits: Vec<Exit>,
    pub(crate) count: Expr,
    bound: Expr,
    /// Whether it ends, and leaves no trace but its values.
    pub(crate) is_removable: bool,
    counts_at_entry: (usize, usize),
    leaving: Rewriter,
}

/// The width of a type that is modelled.
pub(crate) fn width_of(ty: Type) -> Option<u32> {
    let is_plain = ty.is_signless() || ty == Type::INDEX;
    ty.int_width().filter(|width| is_plain && (1..=MAX_WIDTH).contains(width))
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

    pub(crate) fn place_of(&self, ir: &Ir, op: Op) -> Option<Place> {
        self.places.get(&ir.parent_block(op)?).copied()
    }

    /// The guards of a place, the nearest first.
    fn guards_of(&self, place: Place) -> impl Iterator<Item = usize> {
        std::iter::successors(place.guard, |&it| self.guards[it].outer).take(GUARDS_USED)
    }

    /// The local conditions that hold at a place, the nearest last.
    fn facts(&self, place: Place) -> Vec<Expr> {
        let mut facts: Vec<Expr> = self.guards_of(place).map(|it| self.guards[it].holds).collect();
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
        scev.sweep(ir);
        scev
    }

    fn sweep(&mut self, ir: &Ir) {
        (self.known, self.revision) = (Snapshot::default(), ir.revision());
        for &region in ir.regions(self.root) {
            self.visit_region(ir, region, Place::default());
        }
        for index in 0..self.known.loops.len() {
            // In this order, no chain of loops that start where the last one ended is followed at once.
            let info = &self.known.loops[index];
            let id = info.id;
            let unknowns = Vec::from_iter(info.carried.iter().map(|it| it.unknown));
            unknowns.into_iter().for_each(|it| _ = self.resolve(it));
            if let Some(last) = self.exprs.last_iteration(id) {
                let last = self.resolve(last);
                self.exprs.set_last_iteration(id, last);
            }
        }
    }

    pub(crate) fn refresh(&mut self, ir: &Ir) {
        if self.revision != ir.revision() {
            self.sweep(ir);
        }
    }

    /// Keeps what is known, on your word that the IR has only gained ops since the last query, and
    /// that no block has gained or lost a predecessor. New values are unknowns.
    pub fn keep(&mut self, ir: &Ir) {
        self.revision = ir.revision();
    }

    /// A value as an unknown, whatever else is known of it.
    pub(crate) fn leaf(&mut self, ir: &Ir, value: Value) -> Expr {
        let position = self.known.values.get(&value).map_or(u32::MAX, |it| it.position);
        let width = width_of(ir.ty(value));
        width.map_or(Expr::COULD_NOT_COMPUTE, |width| self.exprs.unknown(value, width, position))
    }

    /// Records the local expression of a value. With none, the value is an unknown.
    fn define(&mut self, ir: &Ir, value: Value, local: Option<Expr>, place: Place) -> Expr {
        let Some(width) = width_of(ir.ty(value)) else { return Expr::COULD_NOT_COMPUTE };
        let position = self.exprs.advance();
        let local = local.and_then(Expr::computed);
        if let Some(local) = local.filter(|&it| !matches!(self.exprs.kind(it), Kind::Constant(_))) {
            let holders = self.known.holders.entry(local).or_default();
            holders.extend((holders.len() < HOLDERS).then_some(value));
        }
        let local = local.unwrap_or_else(|| self.exprs.unknown(value, width, position));
        self.known.values.insert(value, Known { local, position, place });
        local
    }

    /// Defines a block argument that always gets one value.
    fn forward(&mut self, ir: &Ir, arg: Value, source: Value, place: Place) {
        let local = self.local(ir, source, place);
        self.define(ir, arg, Some(local), place);
        if self.known.values.get(&source).is_some_and(|it| it.place.within == place.within) {
            self.known.forwarded.insert(arg, self.known.origin(source));
        }
    }

    /// The local expression of a value, with closed forms for the loops that `place` is outside.
    pub(crate) fn closed_form(&mut self, ir: &Ir, value: Value, place: Place) -> Option<Expr> {
        let Known { mut local, place: Place { mut within, .. }, .. } =
            *self.known.values.get(&value)?;
        while let Some(id) = within.filter(|_| !self.known.encloses(within, place.within)) {
            (local, within) = (self.on_leaving(ir, local, id), self.known.info(id).outside.within);
        }
        local.computed()
    }

    /// What a value is to an op at `place`.
    pub(crate) fn local(&mut self, ir: &Ir, value: Value, place: Place) -> Expr {
        self.closed_form(ir, value, place).unwrap_or_else(|| self.leaf(ir, value))
    }

    /// The places where a condition is true, and where it is false.
    fn fork(&mut self, place: Place, condition: Expr, tested: Option<Value>) -> [Place; 2] {
        let position = self.exprs.advance();
        [condition, self.exprs.not(condition)].map(|holds| {
            self.known.guards.push(Guard { holds, outer: place.guard, tested, position });
            Place { guard: Some(self.known.guards.len() - 1), ..place }
        })
    }

    /// Begins a loop, and gives the place inside it.
    fn open_loop(
        &mut self,
        form: Form,
        header: Block,
        entry: Op,
        outside: Place,
    ) -> (LoopId, Place) {
        let id = self.exprs.new_loop();
        let inside = Place { within: Some(id), ..outside };
        self.known.loops.push(LoopInfo {
            id,
            end: u32::MAX,
            form,
            header,
            entry,
            outside,
            latch: inside,
            is_counted: false,
            counter: None,
            span: None,
            carried: Vec::new(),
            exits: Vec::new(),
            count: Expr::COULD_NOT_COMPUTE,
            bound: Expr::COULD_NOT_COMPUTE,
            is_removable: false,
            counts_at_entry: (self.known.effects, self.known.interruptions),
            leaving: Rewriter::default(),
        });
        (id, inside)
    }

    fn add_exit(&mut self, id: LoopId, terminator: Op, test: Option<(Value, bool)>) {
        let interruptions = self.known.interruptions;
        let info = self.known.info_mut(id);
        let is_prompt = info.exits.is_empty() && info.counts_at_entry.1 == interruptions;
        let (count, bound) = (Expr::COULD_NOT_COMPUTE, Expr::COULD_NOT_COMPUTE);
        info.exits.push(Exit { terminator, test, is_prompt, count, bound });
    }

    /// Notes something that might never end.
    fn may_diverge(&mut self) {
        self.known.effects += 1;
        self.known.interruptions += 1;
    }
}

impl Carried {
    fn new(arg: Value, unknown: Expr, init: Expr, init_value: Option<Value>) -> Carried {
        let (next, last) = (Expr::COULD_NOT_COMPUTE, Expr::COULD_NOT_COMPUTE);
        Carried { arg, unknown, init, next, init_value, next_value: None, last }
    }
}

/// The operand of width 1 on which a choice between two ways depends, and the ways that its being
/// true and false lead. `way` is asked about each such operand, and what it might be.
fn deciding_operand<T: PartialEq>(
    ir: &Ir,
    op: Op,
    way: impl Fn(&dyn Fn(Value) -> Option<Attr>) -> Option<T>,
) -> Option<(Value, [T; 2])> {
    // An op may forward very many flags, but its condition is among the first.
    ir.operands(op).filter(|&it| ir.ty(it) == Type::I1).take(4).find_map(|value| {
        let [yes, no] = [true, false]
            .map(|truth| way(&|it| (it == value).then(|| Attr::int(Type::I1, &truth.into()))));
        (yes != no).then_some((value, [yes?, no?]))
    })
}
