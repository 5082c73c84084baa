//! The ranges of results, wide enough for both a 32-bit and a 64-bit target.

use xopt_analysis::{InferRanges, IntRange};
use xopt_ir::prelude::*;

use crate::ops::*;

const NARROW: u32 = 32;

fn low_half(range: &IntRange) -> IntRange {
    range.resize(NARROW, Sign::Unsigned)
}

/// A range that has the results of a 64-bit target and, in its low half if it is an `index`, those
/// of a 32-bit target.
fn covering(wide: IntRange, narrow: &IntRange) -> IntRange {
    if wide.width() == narrow.width() {
        return wide.union(narrow);
    }
    let shown = low_half(&wide);
    if shown.union(narrow) == shown { wide } else { wide.union(&narrow.resize(64, Sign::Signed)) }
}

#[interface(ops(
    Add, Sub, Mul, Shl, ShrS, ShrU, DivS, DivU, CeilDivS, CeilDivU, FloorDivS, RemS, RemU, MaxS,
    MaxU, MinS, MinU, And, Or, XOr, Cmp, CastS, CastU
))]
impl InferRanges for _ {
    fn result_range(&self, ir: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        on_both_targets(ir, (*self).into(), operands)
    }
}

fn on_both_targets(ir: &Ir, op: Op, operands: &[Option<IntRange>]) -> Option<IntRange> {
    let computation = ir.computation(op)?;
    let ty = ir.ty(ir.result(op, 0));
    let wide: Vec<&IntRange> = operands.iter().map(Option::as_ref).collect::<Option<_>>()?;
    let narrowed = |(value, &range): (Value, &&IntRange)| {
        if ir.ty(value) == Type::INDEX { low_half(range) } else { range.clone() }
    };
    let narrow = Vec::from_iter(ir.operands(op).zip(&wide).map(narrowed));
    let narrow_width = if ty == Type::INDEX { NARROW } else { ty.width()? };
    let narrow = IntRange::of(computation, &Vec::from_iter(&narrow), narrow_width);
    Some(covering(IntRange::of(computation, &wide, ty.width()?), &narrow))
}

#[interface]
impl InferRanges for SizeOf {
    fn result_range(&self, _: &Ir, _: usize, _: &[Option<IntRange>]) -> Option<IntRange> {
        Some(IntRange::new(Int::new(64, NARROW.into()), Int::new(64, 64), Sign::Unsigned))
    }
}
