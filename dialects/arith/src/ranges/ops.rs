//! Ties each op to its transfer function.

use xopt_ir::prelude::*;
use xopt_pass::{InferRanges, IntRange};

use super::*;
use crate::*;
use Quotient::{Ceiling, Floor, Truncated};

type Ranges<'a> = &'a [Option<IntRange>];

macro_rules! binary_ranges {
    ($($op:ident => |$it:pat_param, $ir:pat_param, $a:ident, $b:ident| $range:expr;)*) => {$(
        #[interface]
        impl InferRanges for $op {
            fn result_range(&self, $ir: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
                let ($it, [Some($a), Some($b)]) = (self, operands) else { return None };
                Some($range)
            }
        }
    )*};
}

binary_ranges! {
    AddI => |op, ir, a, b| add(a, b, op.overflow(ir));
    SubI => |op, ir, a, b| sub(a, b, op.overflow(ir));
    MulI => |op, ir, a, b| mul(a, b, op.overflow(ir));
    ShLI => |op, ir, a, b| shl(a, b, op.overflow(ir));
    ShRSI => |_, _, a, b| shr(a, b, Signed);
    ShRUI => |_, _, a, b| shr(a, b, Unsigned);
    DivSI => |_, _, a, b| div(a, b, Signed, Truncated);
    DivUI => |_, _, a, b| div(a, b, Unsigned, Truncated);
    CeilDivSI => |_, _, a, b| div(a, b, Signed, Ceiling);
    CeilDivUI => |_, _, a, b| div(a, b, Unsigned, Ceiling);
    FloorDivSI => |_, _, a, b| div(a, b, Signed, Floor);
    AndI => |_, _, a, b| and(a, b);
    OrI => |_, _, a, b| or(a, b);
    XOrI => |_, _, a, b| xor(a, b);
    MinSI => |_, _, a, b| min(a, b, Signed);
    MinUI => |_, _, a, b| min(a, b, Unsigned);
    MaxSI => |_, _, a, b| max(a, b, Signed);
    MaxUI => |_, _, a, b| max(a, b, Unsigned);
    CmpI => |op, ir, a, b| compare(op.predicate(ir), a, b);
}

fn sign_if(is_signed: bool) -> Sign {
    if is_signed { Signed } else { Unsigned }
}

#[interface(ops(RemSI, RemUI))]
impl InferRanges for _ {
    fn result_range(&self, ir: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
        let [Some(a), Some(b)] = operands else { return None };
        Some(rem(a, b, sign_if(ir.is::<RemSI>(*self))))
    }

    fn equal_operand(&self, ir: &Ir, operands: Ranges) -> Option<Value> {
        let [Some(a), Some(b)] = operands else { return None };
        is_below_divisor(a, b, sign_if(ir.is::<RemSI>(*self))).then(|| self.lhs(ir))
    }
}

#[interface(ops(ExtSI, ExtUI, TruncI, IndexCast, IndexCastUI))]
impl InferRanges for _ {
    fn result_range(&self, ir: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
        let sign = sign_if(ir.is::<ExtSI>(*self) || ir.is::<IndexCast>(*self));
        Some(resize(operands[0].as_ref()?, ir.ty(self.result(ir)).lane().int_width()?, sign))
    }
}

#[interface]
impl InferRanges for Select {
    fn result_range(&self, _: &Ir, _: usize, operands: Ranges) -> Option<IntRange> {
        let [Some(condition), Some(yes), Some(no)] = operands else { return None };
        Some(match condition.as_constant() {
            Some(bit) => if bit.is_zero() { no } else { yes }.clone(),
            None => yes.union(no),
        })
    }
}
