//! Integer ranges of affine results and loop counters.

use xopt_ir::prelude::*;
use xopt_pass::{InferRanges, IntRange};

use crate::simplify::Interval;
use crate::{Apply, For, Max, Min};

/// The values of each result of a map, whose operands have these ranges.
fn intervals(map: AffineMap, operands: &[Option<IntRange>]) -> impl Iterator<Item = Interval> {
    let input = move |expr| {
        let range = operands.get(map.input_position(expr)?)?.as_ref()?;
        Some(Interval::between(
            range.min(Sign::Signed).to_i64()?,
            range.max(Sign::Signed).to_i64()?,
        ))
    };
    map.results().iter().map(move |&expr| Interval::of(expr, &|it| input(it).unwrap_or_default()))
}

/// The values of the least result of a map, or else of the greatest.
fn extreme(map: AffineMap, operands: &[Option<IntRange>], is_min: bool) -> Option<(i64, i64)> {
    // A result that is bounded on one side alone may have wrapped.
    let ends = |it: Interval| it.least.zip(it.most).unwrap_or((i64::MIN, i64::MAX));
    let pick = if is_min { i64::min } else { i64::max };
    intervals(map, operands).map(ends).reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1)))
}

fn range(least: i64, most: i64) -> IntRange {
    IntRange::new(Int::new(64, least), Int::new(64, most), Sign::Signed)
}

#[interface(ops(Apply, Min, Max))]
impl InferRanges for _ {
    fn result_range(&self, ir: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        extreme(self.map(ir), operands, ir.is::<Min>(*self)).map(|(least, most)| range(least, most))
    }
}

#[interface]
impl InferRanges for For {
    fn argument_range(
        &self,
        ir: &Ir,
        arg: Value,
        operands: &[Option<IntRange>],
    ) -> Option<IntRange> {
        let (lower, upper) = (self.lower_bound_map(ir), self.upper_bound_map(ir));
        let least = extreme(lower, operands, false)?.0;
        let most = extreme(upper, operands.get(lower.inputs()..)?, true)?.1.checked_sub(1)?;
        (arg == self.induction_var(ir) && least <= most).then(|| range(least, most))
    }
}
