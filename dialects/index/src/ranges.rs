//! The ranges of results, wide enough for both a 32-bit and a 64-bit target.

use xopt_arith::ranges::{self, resize};
use xopt_ir::prelude::*;
use xopt_pass::{InferRanges, IntRange};

use crate::ops::*;
use Quotient::{Ceiling, Floor, Truncated};
use Sign::{Signed, Unsigned};

type Ranges<'a> = &'a [Option<IntRange>];

fn low_half(range: &IntRange) -> IntRange {
    resize(range, 32, Unsigned)
}

/// A range that has the results of a 64-bit target and, in its low half if it is an `index`, those
/// of a 32-bit target.
fn covering(wide: IntRange, narrow: &IntRange) -> IntRange {
    if wide.width() == narrow.width() {
        return wide.union(narrow);
    }
    let shown = low_half(&wide);
    if shown.union(narrow) == shown { wide } else { wide.union(&resize(narrow, 64, Signed)) }
}

fn binary(operands: Ranges, range: impl Fn(&IntRange, &IntRange) -> IntRange) -> Option<IntRange> {
    let [Some(a), Some(b)] = operands else { return None };
    Some(covering(range(a, b), &range(&low_half(a), &low_half(b))))
}

macro_rules! binary_ranges {
    ($($op:ident => $function:ident($($argument:expr),*);)*) => {$(
        #[interface]
        impl InferRanges for $op {
            fn result_range(&self, _: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
                binary(operands, |a, b| ranges::$function(a, b, $($argument),*))
            }
        }
    )*};
}

binary_ranges! {
    Add => add(Flags::default());
    Sub => sub(Flags::default());
    Mul => mul(Flags::default());
    Shl => shl(Flags::default());
    ShrS => shr(Signed);
    ShrU => shr(Unsigned);
    DivS => div(Signed, Truncated);
    DivU => div(Unsigned, Truncated);
    CeilDivS => div(Signed, Ceiling);
    CeilDivU => div(Unsigned, Ceiling);
    FloorDivS => div(Signed, Floor);
    RemS => rem(Signed);
    RemU => rem(Unsigned);
    MaxS => max(Signed);
    MaxU => max(Unsigned);
    MinS => min(Signed);
    MinU => min(Unsigned);
    And => and();
    Or => or();
    XOr => xor();
}

#[interface]
impl InferRanges for Cmp {
    fn result_range(&self, ir: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
        binary(operands, |a, b| ranges::compare(self.predicate(ir).into(), a, b))
    }
}

#[interface(ops(CastS, CastU))]
impl InferRanges for _ {
    fn result_range(&self, ir: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
        let (input, ty) = (operands[0].as_ref()?, ir.ty(self.result(ir)));
        let (width, sign) = (ty.width()?, if ir.is::<CastS>(*self) { Signed } else { Unsigned });
        let narrow = match ty == Type::INDEX {
            true => resize(input, 32, sign),
            false => resize(&low_half(input), width, sign),
        };
        Some(covering(resize(input, width, sign), &narrow))
    }
}

#[interface]
impl InferRanges for SizeOf {
    fn result_range(&self, _: &Ir, _: usize, _: Ranges) -> Option<IntRange> {
        Some(IntRange::new(Int::new(64, 32), Int::new(64, 64), Unsigned))
    }
}
