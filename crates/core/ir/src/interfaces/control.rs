//! How control and values flow between blocks and between regions.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{AsOp, Attr, Int, Ir, Op, Quotient, Region, Sign, Value, Values};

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

    /// The values that receive the operands, on an edge of the op `owner`.
    pub fn inputs(&self, ir: &Ir, owner: Op) -> Values {
        match self.to {
            None => ir.results(owner).skip(self.first_input).collect(),
            Some(region) => {
                let args = ir.entry_block(region).map_or(&[][..], |entry| ir.args(entry));
                args.iter().skip(self.first_input).copied().collect()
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

/// An op that runs some regions any number of times.
pub trait Loop: AsOp {
    /// The regions that repeat. By default that is all of them.
    fn loop_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        ir.regions(self.as_op()).into()
    }

    /// The counters that the op itself steps.
    fn induction_vars(&self, _ir: &Ir) -> Values {
        Values::new()
    }

    /// How often the body runs, if that is a known constant.
    fn trip_count(&self, _ir: &Ir) -> Option<u64> {
        None
    }
}

/// How often `for (i = lower; i < upper; i += step)` runs, where `i` never wraps.
///
/// `None` if the loop runs and its step is not positive, or if the count does not fit.
pub fn trip_count(lower: &Int, upper: &Int, step: &Int, sign: Sign) -> Option<u64> {
    if lower.compare(upper, sign).is_ge() {
        return Some(0);
    }
    if sign == Sign::Signed && step.is_negative() {
        return None;
    }
    // The span is positive and below 2^width, so it is exact when read as unsigned.
    upper.wrapping_sub(lower).checked_div(step, Sign::Unsigned, Quotient::Ceiling)?.to_u64()
}

impl Ir {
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
