//! Functions of integers.

use xopt_ir::Speculation;
use xopt_ir::prelude::*;

macro_rules! unary_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal, $eval:expr;)*) => {$(
        $(#[$doc])*
        #[op(
            name = $name,
            traits(Pure, SameOperandsAndResultType, Elementwise),
            format = "$operand attr-dict `:` type($result)",
            eval = $eval
        )]
        pub struct $op {
            operand: Operand<IntLike>,
            result: Output<IntLike>,
        }
    )*};
}

unary_ops! {
    /// The absolute value: `%a = math.absi %x : i32`. The least value stays as it is.
    AbsI = "math.absi", Int::unsigned_abs;
    /// The number of clear bits above the highest set one.
    CountLeadingZeros = "math.ctlz", |x: &Int| Int::new(x.width(), x.leading_zeros().into());
    /// The number of clear bits below the lowest set one.
    CountTrailingZeros = "math.cttz", |x: &Int| Int::new(x.width(), x.trailing_zeros().into());
    /// The number of set bits.
    CtPop = "math.ctpop", |x: &Int| Int::new(x.width(), x.count_ones().into());
}

/// A power takes a multiplication for each bit, which is too slow for folding past this width.
const FOLDED_POWER_WIDTH: u32 = 256;

/// A signed power: `%p = math.ipowi %base, %exponent : i32`. A negative power of zero is undefined.
#[op(
    name = "math.ipowi",
    traits(NoMemoryEffect, SameOperandsAndResultType, Elementwise),
    format = "$lhs `,` $rhs attr-dict `:` type($result)",
    eval = power,
    fold_if = |op: IPowI, ir: &Ir, _| ir.ty(op.result(ir)).lane().width() <= Some(FOLDED_POWER_WIDTH)
)]
pub struct IPowI {
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    result: Output<IntLike>,
}

fn power(base: &Int, exponent: &Int) -> Result<Int, Undefined> {
    let width = base.width();
    if exponent.is_negative() && base.is_zero() {
        return Err(Undefined("division by zero"));
    }
    // 1 and -1 are their own reciprocals. All others round to zero.
    if exponent.is_negative() && !base.is_one() && !base.is_all_ones() {
        return Ok(Int::new(width, 0));
    }
    let (mut result, mut square, mut rest) = (Int::new(width, 1), base.clone(), exponent.clone());
    while !rest.is_zero() {
        if rest.trailing_zeros() == 0 {
            result = result.wrapping_mul(&square);
        }
        (square, rest) = (square.wrapping_mul(&square), rest.shr(1, Sign::Unsigned));
    }
    Ok(result)
}

#[interface]
impl Speculation for IPowI {
    fn is_speculatable(&self, ir: &Ir) -> bool {
        ir.const_int(self.rhs(ir)).is_some_and(|exponent| !exponent.is_negative())
            || ir.const_int(self.lhs(ir)).is_some_and(|base| !base.is_zero())
    }
}
