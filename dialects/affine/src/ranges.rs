//! Integer ranges of affine results and induction variables.

use xopt_ir::prelude::*;
use xopt_pass::{Bounds, InferRanges, IntRange};

use crate::simplify::{MinMax, bounds_with};
use crate::{Apply, For, Max, Min};

/// The values of the least or the greatest result of a map, whose operands have these ranges.
fn min_max(map: AffineMap, operands: &[Option<IntRange>], which: MinMax) -> Option<Bounds> {
    let input = |expr| {
        let range = operands.get(map.input_position(expr)?)?.as_ref()?;
        Some(Bounds::of_range(range, Sign::Signed))
    };
    // A result that is bounded on one side alone may have wrapped.
    let all = Bounds::between(i64::MIN.into(), i64::MAX.into());
    let result =
        |&expr| Some(bounds_with(expr, &input)).filter(|it| it.is_within(all)).unwrap_or(all);
    let pick = if which == MinMax::Min { Bounds::minimum } else { Bounds::maximum };
    map.results().iter().map(result).reduce(pick)
}

#[interface(ops(Apply, Min, Max))]
impl InferRanges for _ {
    fn result_range(&self, ir: &Ir, _: usize, operands: &[Option<IntRange>]) -> Option<IntRange> {
        let which = if ir.is::<Min>(*self) { MinMax::Min } else { MinMax::Max };
        Some(min_max(self.map(ir), operands, which)?.to_range(64))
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
        let lower = self.lower_bound_map(ir);
        let min = min_max(lower, operands, MinMax::Max)?.min();
        let end =
            min_max(self.upper_bound_map(ir), operands.get(lower.inputs()..)?, MinMax::Min)?.max();
        (arg == self.induction_var(ir) && min < end)
            .then(|| Bounds::between(min, end - 1).to_range(64))
    }
}
