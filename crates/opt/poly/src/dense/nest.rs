//! A dense nest as a graph of values over a box of iterations.
//!
//! ```text
//! for each point of the outer axes, in any order:
//!     sums = their starts
//!     for each point of the inner axes, in order:  sums = their next values
//!     do the stores, if the guard holds
//! ```
//!
//! Invariant: no two points store to one element, and a point loads none that another stores.

use rustc_hash::FxHashMap;
use xopt_arith::{Builder, IntPredicate, index_value};
use xopt_ir::Mixed::{self, Constant};
use xopt_ir::prelude::*;

use crate::reduction::combiner;

/// The number of a node.
pub(super) type Id = usize;
/// A bit for each axis, and [`CARRIED`].
pub(super) type Axes = u32;
pub(super) const MAX_AXES: usize = 12;
/// Stands among the axes of a node that depends on a sum.
pub(super) const CARRIED: Axes = 1 << MAX_AXES;

pub(super) fn set_of(axes: &[usize]) -> Axes {
    axes.iter().map(|axis| 1 << axis).sum()
}

/// How many whole tiles a size has.
pub(super) fn quotient(ir: &mut Ir, size: Mixed, divisor: i64) -> Mixed {
    match size {
        Constant(size) => Constant(size / divisor),
        _ if divisor == 1 => size,
        Mixed::Value(size) => Builder::new(ir).div(size, divisor, Sign::Unsigned).into(),
    }
}

/// A linear function of the axes, which all count from zero.
#[derive(Clone, PartialEq)]
pub(super) struct Position {
    pub(super) base: Option<Value>,
    pub(super) offset: i64,
    pub(super) steps: [Mixed; MAX_AXES],
}

/// The bases that have been built at the cursor, by the old base and the two factors that were added to it.
pub(super) type Bases = FxHashMap<(Option<Value>, Mixed, Mixed), Value>;

impl Position {
    pub(super) const ZERO: Position =
        Position { base: None, offset: 0, steps: [Constant(0); MAX_AXES] };

    pub(super) fn axes(&self) -> Axes {
        (0..MAX_AXES).filter(|&axis| self.steps[axis] != Constant(0)).map(|axis| 1 << axis).sum()
    }

    pub(super) fn add_product(&mut self, ir: &mut Ir, bases: &mut Bases, x: Mixed, y: Mixed) {
        match (x, y) {
            (Constant(x), Constant(y)) => self.offset = self.offset.wrapping_add(x.wrapping_mul(y)),
            (Constant(0), _) | (_, Constant(0)) => {}
            _ => {
                let build = || {
                    let b = Builder::new(ir);
                    let sum = b.sum(self.base.map_or(Constant(0), Mixed::Value), b.product(x, y));
                    index_value(ir, sum)
                };
                self.base = Some(*bases.entry((self.base, x, y)).or_insert_with(build));
            }
        }
    }

    /// Builds its value where all axes are zero.
    pub(super) fn value(&self, ir: &mut Ir) -> Value {
        let sum = Builder::new(ir)
            .sum(self.base.map_or(Constant(0), Mixed::Value), Constant(self.offset));
        index_value(ir, sum)
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Access {
    /// It has one dimension.
    pub(super) buffer: Value,
    pub(super) element: Type,
    pub(super) at: Position,
    /// Whether the buffer is one of the nest's own, which is aligned and likely to be in a cache.
    pub(super) is_panel: bool,
}

#[derive(Clone)]
pub(super) enum Node {
    Invariant(Value),
    Index(Position),
    Load(Access),
    /// Its operands come earlier.
    Compute(Formula, SmallVec<[Id; 3]>),
    /// The value of a sum: so far, or in the end.
    Sum(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Formula {
    /// An elementwise op that is safe on any operands.
    Op(Op),
    /// Two short integers in the halves of a word.
    Pair(Sign),
    /// A sum, and the products of the halves of two pairs.
    Dot,
}

/// Anything that the inner loops carry.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub(super) start: Id,
    pub(super) next: Id,
}

#[derive(Clone, Default)]
pub(super) struct DenseNest {
    /// For each axis. All are positive.
    pub(super) sizes: Vec<Mixed>,
    /// For each axis, what to expect of a size that is not known.
    pub(super) guesses: [f64; MAX_AXES],
    pub(super) outer: Vec<usize>,
    pub(super) inner: Vec<usize>,
    pub(super) nodes: Vec<(Node, Type)>,
    pub(super) sums: Vec<Sum>,
    pub(super) stores: Vec<(Access, Id)>,
    /// Where this is negative, nothing is stored. Its steps are -1, 0 or 1, and 0 for the inner axes.
    pub(super) guard: Option<Position>,
}

impl DenseNest {
    pub(super) fn add(&mut self, node: Node, ty: Type) -> Id {
        self.nodes.push((node, ty));
        self.nodes.len() - 1
    }

    /// The size of an axis, as far as it can be told.
    pub(super) fn length(&self, axis: usize) -> f64 {
        if let Constant(size) = self.sizes[axis] { size as f64 } else { self.guesses[axis] }
    }

    /// For each node, what it varies with.
    pub(super) fn dependences(&self) -> Vec<Axes> {
        let own = set_of(&self.outer) | set_of(&self.inner);
        let mut all: Vec<Axes> = Vec::new();
        for (node, _) in &self.nodes {
            all.push(match node {
                Node::Invariant(_) => 0,
                Node::Index(at) | Node::Load(Access { at, .. }) => at.axes() & own,
                Node::Compute(_, operands) => operands.iter().fold(0, |axes, &it| axes | all[it]),
                Node::Sum(_) => set_of(&self.outer) | CARRIED,
            });
        }
        all
    }

    /// The nodes that some others are made from, with those, in order.
    pub(super) fn needed_by(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut is_needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| is_needed[root] = true);
        for id in (0..self.nodes.len()).rev() {
            if let (true, Node::Compute(_, operands)) = (is_needed[id], &self.nodes[id].0) {
                operands.iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        (0..self.nodes.len()).filter(|&id| is_needed[id]).collect()
    }

    /// The nodes that the inner loops compute.
    pub(super) fn in_loops(&self) -> Vec<Id> {
        self.needed_by(self.sums.iter().map(|sum| sum.next))
    }

    /// Those that are computed before and after them.
    pub(super) fn around_loops(&self) -> Vec<Id> {
        self.needed_by(
            self.sums.iter().map(|sum| sum.start).chain(self.stores.iter().map(|it| it.1)),
        )
    }

    pub(super) fn load(&self, id: Id) -> Option<&Access> {
        if let Node::Load(access) = &self.nodes[id].0 { Some(access) } else { None }
    }

    /// All that it needs.
    fn positions(&mut self) -> impl Iterator<Item = &mut Position> {
        let needed = [self.in_loops(), self.around_loops()].concat();
        let nodes = self.nodes.iter_mut().enumerate().filter(move |it| needed.contains(&it.0));
        let read = nodes.filter_map(|(_, (node, _))| match node {
            Node::Index(at) | Node::Load(Access { at, .. }) => Some(at),
            _ => None,
        });
        read.chain(self.stores.iter_mut().map(|it| &mut it.0.at)).chain(&mut self.guard)
    }

    /// Builds whether the guard holds at any point.
    pub(super) fn stores_any(&self, ir: &mut Ir) -> Option<Value> {
        let guard = self.guard.as_ref()?;
        let first = guard.value(ir);
        let b = Builder::new(ir);
        let rising = self.outer.iter().filter(|&&axis| guard.steps[axis] == Constant(1));
        let greatest =
            rising.fold(first, |sum, &axis| b.add(sum, b.sum(self.sizes[axis], Constant(-1))));
        Some(b.cmp(IntPredicate::Sge, greatest, 0))
    }

    /// For each sum, the operator that joins two parts of it, if the terms of all may come in any order.
    pub(super) fn combiners(&self, ir: &Ir) -> Option<Vec<Operator>> {
        let varies = self.dependences();
        let combiner_of = |(number, sum): (usize, &Sum)| {
            let Node::Compute(Formula::Op(op), operands) = &self.nodes[sum.next].0 else {
                return None;
            };
            let is_own = |&id: &Id| matches!(self.nodes[id].0, Node::Sum(it) if it == number);
            let carried = operands.iter().filter(|&&id| varies[id] & CARRIED != 0).count();
            if carried == 1 { combiner(ir, *op, operands.iter().position(is_own)?) } else { None }
        };
        self.sums.iter().enumerate().map(combiner_of).collect()
    }

    /// The part that has `size` points of an axis, from `start` on.
    pub(super) fn part(&self, ir: &mut Ir, axis: usize, start: Mixed, size: Mixed) -> DenseNest {
        let mut part = self.clone();
        let mut bases = Bases::default();
        part.positions().for_each(|at| at.add_product(ir, &mut bases, start, at.steps[axis]));
        part.sizes[axis] = size;
        part
    }

    /// Makes one axis of any two that run on into each other in every position. `kept` stays as it is.
    pub(super) fn flattened(mut self, kept: Option<usize>) -> DenseNest {
        loop {
            let outer = self.outer.iter().flat_map(|&a| self.outer.iter().map(move |&b| (a, b)));
            let pairs = Vec::from_iter(outer.chain(self.inner.windows(2).map(|it| (it[0], it[1]))));
            let mut merged = |(slow, fast): (usize, usize)| {
                let [Constant(count), Constant(size)] = [slow, fast].map(|it| self.sizes[it])
                else {
                    return None;
                };
                let runs_on = |at: &mut Position| matches!(at.steps[fast], Constant(step) if step.checked_mul(size).map(Constant) == Some(at.steps[slow]));
                let suits = slow != fast
                    && kept != Some(slow)
                    && kept != Some(fast)
                    && self.positions().all(runs_on);
                Some((slow, fast, count.checked_mul(size).filter(|_| suits)?))
            };
            let Some((slow, fast, size)) = pairs.into_iter().find_map(&mut merged) else {
                return self;
            };
            self.sizes[fast] = Constant(size);
            self.outer.retain(|&axis| axis != slow);
            self.inner.retain(|&axis| axis != slow);
        }
    }
}
