//! How control and values flow between blocks and between regions.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::{Attr, Block, Ir, Op, Point, Region, Rewritten, Value, Values};

/// A terminator that passes some of its operands to each successor's arguments.
pub trait Branch {
    /// Which of the op's operands go to a successor.
    fn forwarded(&self, ir: &Ir, successor: usize) -> Range<usize>;

    /// Replaces the operands that go to some successors, by lists of any length.
    fn set_forwarded(&self, ir: &mut Ir, changes: &[(usize, Values)]);

    /// The successor that is taken, if the operands that `constant` knows decide it.
    fn taken(&self, ir: &Ir, constant: &dyn Fn(Value) -> Option<Attr>) -> Option<usize>;
}

/// One way that control may go on, into a region of an op or out of that op.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// The region entered. `None` leaves the op.
    pub to: Option<Region>,
    /// The operands that are passed along, of the op that control comes from.
    pub operands: Range<usize>,
    /// The first argument of the region, or result of the op, that receives one. Those before it,
    /// such as an induction variable, are made by the op.
    pub first_input: usize,
}

impl Edge {
    /// An edge into a region whose first `first_input` arguments the op makes itself.
    pub fn enter(region: Region, operands: Range<usize>, first_input: usize) -> Edge {
        Edge { to: Some(region), operands, first_input }
    }

    /// An edge out of the op, to its results.
    pub fn exit(operands: Range<usize>) -> Edge {
        Edge { to: None, operands, first_input: 0 }
    }

    /// The [edges](RegionFlow::edges) from `from` of an op that runs one of the `chosen` regions once,
    /// or none if that one is empty.
    pub fn of_choice(
        ir: &Ir,
        op: impl Into<Op>,
        from: Op,
        chosen: &[Region],
    ) -> SmallVec<[Edge; 2]> {
        if from != op.into() {
            return smallvec![Edge::exit(0..ir.operands(from).len())];
        }
        let edge = |&region| match ir.entry_block(region) {
            Some(_) => Edge::enter(region, 0..0, 0),
            None => Edge::exit(0..0),
        };
        chosen.iter().map(edge).collect()
    }

    /// The [edges](RegionFlow::edges) from `from` of a loop with one induction variable, whose last
    /// operands are the first of the values that it carries.
    pub fn of_loop(
        ir: &Ir,
        op: impl Into<Op>,
        from: Op,
        trip_count: Option<u64>,
    ) -> SmallVec<[Edge; 2]> {
        let op = op.into();
        let count = ir.operands(from).len();
        let passed = if from == op { count - ir.results(op).len()..count } else { 0..count };
        let enter = Edge::enter(ir.region(op, 0), passed.clone(), 1);
        match trip_count {
            Some(0) if from == op => smallvec![Edge::exit(passed)],
            Some(_) if from == op => smallvec![enter],
            Some(1) => smallvec![Edge::exit(passed)],
            _ => smallvec![enter, Edge::exit(passed)],
        }
    }

    /// The values that receive the operands, on an edge of the op `owner`.
    pub fn inputs(&self, ir: &Ir, owner: Op) -> Values {
        match self.to {
            None => crate::ir::short_list(ir.results(owner).skip(self.first_input)),
            Some(region) => {
                let args = ir.entry_block(region).map_or(&[][..], |entry| ir.args(entry));
                Values::from_slice(args.get(self.first_input..).unwrap_or_default())
            }
        }
    }
}

/// An op that runs its regions, such as a loop or a conditional.
pub trait RegionFlow {
    /// Where control may go from `from`: the op itself as it starts, or a terminator with no
    /// successors in one of its regions. Operands that `constant` knows may rule edges out.
    fn edges(
        &self,
        ir: &Ir,
        from: Op,
        constant: &dyn Fn(Value) -> Option<Attr>,
    ) -> SmallVec<[Edge; 2]>;
}

/// An op that tests a condition, such as a branch, an `if` or an assertion.
pub trait Conditional {
    /// What is known wherever control goes from the op.
    fn guards(&self, ir: &Ir) -> SmallVec<[Guard; 2]>;
}

/// That control reaches some code only if a condition is true, or only if it is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// An operand of the op, of type `i1`.
    pub condition: Value,
    /// What it is there.
    pub holds: bool,
    /// The code.
    pub guarded: Guarded,
}

/// The code that a [`Guard`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarded {
    /// The way to the successor of this number. Other ways may lead to the same block.
    Successor(usize),
    /// A region of the op, which may be empty. The op does nothing but run it, once.
    Region(Region),
    /// What follows the op, which does nothing but stop the program otherwise.
    After,
}

impl Guard {
    /// The guards of an op that goes to `yes` if a condition is true, and to `no` if it is false.
    pub fn either(condition: Value, yes: Guarded, no: Guarded) -> SmallVec<[Guard; 2]> {
        [(true, yes), (false, no)]
            .map(|(holds, guarded)| Guard { condition, holds, guarded })
            .into()
    }
}

impl Ir {
    /// As [`Ir::inline_block`], less the block's terminator. Returns the operands that it had.
    #[track_caller]
    pub fn inline_body(&mut self, block: Block, to: Point, args: &[Value]) -> Values {
        let end = self.terminator(block);
        self.inline_block(block, to, args);
        let Some(end) = end else { return Values::new() };
        let yielded = self.operands(end).collect();
        self.erase_op(end);
        yielded
    }

    /// Replaces the op that owns a block by the block's ops, with `args` for its arguments and what
    /// its terminator hands on for the results.
    ///
    /// It changes nothing if one of those is a result of the op itself, as in a graph region.
    #[track_caller]
    pub fn unwrap_body(&mut self, block: Block, args: &[Value]) -> Option<Rewritten> {
        let op = self.block_owner(block);
        let yielded = self.terminator(block).into_iter().flat_map(|end| self.operands(end));
        if yielded.chain(args.iter().copied()).any(|it| self.defining_op(it) == Some(op)) {
            return None;
        }
        let results = self.inline_body(block, Point::Before(op), args);
        Some(self.replace_op(op, results))
    }
    /// The operands that a [`Branch`] passes to a successor.
    #[track_caller]
    pub fn successor_operands(&self, op: impl Into<Op>, successor: usize) -> Option<Values> {
        let op = op.into();
        Some(self.operand_slice(op, self.interface::<dyn Branch>(op)?.forwarded(self, successor)))
    }

    /// The last op of each block, in an op's regions, that has no successor.
    #[track_caller]
    pub fn region_exits(&self, op: impl Into<Op>) -> impl Iterator<Item = Op> {
        let blocks = self.regions(op).iter().flat_map(|&region| self.blocks(region));
        blocks
            .filter_map(|block| self.terminator(block))
            .filter(|&op| self.successors(op).len() == 0)
    }
}
