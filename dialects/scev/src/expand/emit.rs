//! One node of an expression as `arith` ops. They carry no flags, and make no poison of their own.

use xopt_arith::{
    AddI, AndI, CmpI, Constant, DivUI, ExtSI, ExtUI, FloorDivSI, IndexCast, IndexCastUI,
    IntPredicate, MaxSI, MaxUI, MinSI, MinUI, MulI, OrI, RemUI, Select, ShLI, ShRSI, ShRUI, SubI,
    TruncI, XOrI, constant,
};
use xopt_ir::prelude::*;

use crate::expr::{BitOp, Expr, Exprs, Extreme, Kind, List, inverse, split_factorial};
use Sign::{Signed, Unsigned};

/// The type that a width is computed in. `word` is the one for 64 bits.
pub(crate) fn type_of(width: u32, word: Type) -> Type {
    if width == 64 { word } else { Type::int(width) }
}

fn width(ir: &Ir, value: Value) -> u32 {
    ir.ty(value).int_width().expect("expressions are of integers")
}

/// A value in another integer type.
pub(crate) fn cast(ir: &mut Ir, value: Value, to: Type, sign: Sign) -> Value {
    let from = ir.ty(value);
    match sign {
        _ if from == to => value,
        Signed if from == Type::INDEX || to == Type::INDEX => {
            IndexCast::build(ir, value, to).result(ir)
        }
        _ if from == Type::INDEX || to == Type::INDEX => {
            IndexCastUI::build(ir, value, to).result(ir)
        }
        _ if to.int_width() < from.int_width() => TruncI::build(ir, value, to).result(ir),
        Signed => ExtSI::build(ir, value, to).result(ir),
        Unsigned => ExtUI::build(ir, value, to).result(ir),
    }
}

fn number(ir: &mut Ir, ty: Type, value: &Int) -> Value {
    Constant::build(ir, Attr::int(ty, value)).result(ir)
}

fn like(ir: &mut Ir, other: Value, value: i64) -> Value {
    number(ir, ir.ty(other), &Int::new(width(ir, other), value))
}

macro_rules! build {
    ($ir:ident, $op:ident($($operand:expr),*)) => {{
        let [a, b] = [$($operand),*];
        $op::build($ir, a, b).result($ir)
    }};
}

/// A shift that is defined for every count.
fn shift(ir: &mut Ir, op: BitOp, x: Value, count: Value) -> Value {
    let most = like(ir, x, i64::from(width(ir, x)) - 1);
    let capped = build!(ir, MinUI(count, most));
    let shifted = match op {
        BitOp::Shr(Signed) => return build!(ir, ShRSI(x, capped)),
        BitOp::Shr(Unsigned) => build!(ir, ShRUI(x, capped)),
        _ => build!(ir, ShLI(x, capped)),
    };
    let fits = CmpI::build(ir, IntPredicate::Ule, count, most);
    let zero = like(ir, x, 0);
    Select::build(ir, fits, shifted, zero).result(ir)
}

fn choose(ir: &mut Ir, n: Value, k: u32, ty: Type, bits: u32) -> Value {
    if k == 2 && width(ir, n) > 1 {
        // Of `n` and `n - 1`, half the even one times the odd one.
        let one = like(ir, n, 1);
        let half = build!(ir, ShRUI(n, one));
        let odd = build!(ir, OrI(build!(ir, SubI(n, one)), one));
        // Below 1 the subtraction wraps, but then the half is zero.
        return build!(ir, MulI(cast(ir, half, ty, Unsigned), cast(ir, odd, ty, Unsigned)));
    }
    // The twos of `k!` are shifted out of a wider product. Its odd part has an inverse.
    let (twos, odd) = split_factorial(k, bits);
    let n = cast(ir, n, Type::int((bits + twos).next_power_of_two()), Unsigned);
    let product = (1..k).fold(n, |product, below| {
        build!(ir, MulI(product, build!(ir, SubI(n, like(ir, n, below.into())))))
    });
    let halved = build!(ir, ShRUI(product, like(ir, n, twos.into())));
    build!(ir, MulI(cast(ir, halved, ty, Unsigned), number(ir, ty, &inverse(&odd))))
}

/// A geometric series whose ratio is `2^log`.
fn series_of_shifts(ir: &mut Ir, log: u32, terms: Value, ty: Type, bits: u32) -> Value {
    let terms = cast(ir, terms, Type::int(width(ir, terms).max(bits).max(32)), Unsigned);
    let capped = build!(ir, MinUI(terms, like(ir, terms, bits.div_ceil(log).into())));
    let count = build!(ir, MulI(capped, like(ir, terms, log.into())));
    let count = build!(ir, MinUI(count, like(ir, terms, bits.into())));
    let count = cast(ir, count, ty, Unsigned);
    let one = constant(ir, ty, 1);
    let power = shift(ir, BitOp::Shl, one, count);
    let ratio_less_one = Int::new(bits, 1).shl(log).wrapping_sub(&Int::new(bits, 1));
    build!(ir, MulI(build!(ir, SubI(power, one)), number(ir, ty, &inverse(&ratio_less_one))))
}

/// A geometric series by doubling: one round for each bit of the number of terms.
fn series(ir: &mut Ir, ratio: Value, terms: Value, rounds: u32) -> Value {
    let one = like(ir, ratio, 1);
    let none = like(ir, terms, 0);
    let mut sum = like(ir, ratio, 0);
    let mut power = ratio;
    let mut block = one;
    for bit in 0..rounds {
        let mask = number(ir, ir.ty(terms), &Int::new(width(ir, terms), 1).shl(bit));
        let masked = build!(ir, AndI(terms, mask));
        let is_set = CmpI::build(ir, IntPredicate::Ne, masked, none);
        let longer = build!(ir, AddI(build!(ir, MulI(sum, power)), block));
        sum = Select::build(ir, is_set, longer, sum).result(ir);
        if bit + 1 < rounds {
            block = build!(ir, MulI(block, build!(ir, AddI(power, one))));
            power = build!(ir, MulI(power, power));
        }
    }
    sum
}

impl Exprs {
    /// The nodes that [`emit`] needs the values of. A sum subtracts its negated terms.
    pub(crate) fn emitted_operands(&mut self, node: Expr) -> List {
        let mut operands = self.list(node);
        if *self.kind(node) == Kind::Add {
            operands.reverse();
            operands.sort_by_key(|&it| self.is_negated(it));
            for term in &mut operands[1..] {
                *term = if self.is_negated(*term) { self.neg(*term) } else { *term };
            }
        }
        operands
    }

    fn is_negated(&self, term: Expr) -> bool {
        *self.kind(term) == Kind::Mul
            && self.as_constant(self.operands(term)[0]).is_some_and(Int::is_all_ones)
    }
}

/// Builds a node at the cursor, from the values of its [emitted operands](Exprs::emitted_operands).
/// It must not be an input or a recurrence.
pub(crate) fn emit(ir: &mut Ir, exprs: &Exprs, node: Expr, values: &[Value], word: Type) -> Value {
    let (bits, operands) = (exprs.width(node), exprs.operands(node));
    let ty = type_of(bits, word);
    let power_of_two = |at: usize| {
        exprs.as_constant(operands[at]).filter(|it| it.count_ones() == 1).map(Int::trailing_zeros)
    };
    let mut chain = |link: &dyn Fn(&mut Ir, usize, Value, Value) -> Value| {
        (1..values.len()).fold(values[0], |so_far, at| link(ir, at, so_far, values[at]))
    };
    match (exprs.kind(node), values) {
        (Kind::Add, _) => {
            let added = operands.iter().filter(|&&it| !exprs.is_negated(it)).count();
            chain(&|ir, at, a, b| {
                if at < added { build!(ir, AddI(a, b)) } else { build!(ir, SubI(a, b)) }
            })
        }
        (Kind::Mul, _) => chain(&|ir, _, a, b| build!(ir, MulI(b, a))),
        (Kind::Extreme(which), _) => chain(&|ir, _, a, b| match which {
            Extreme::Min(Signed) => build!(ir, MinSI(b, a)),
            Extreme::Min(Unsigned) => build!(ir, MinUI(b, a)),
            Extreme::Max(Signed) => build!(ir, MaxSI(b, a)),
            Extreme::Max(Unsigned) => build!(ir, MaxUI(b, a)),
        }),
        (Kind::Constant(value), _) => number(ir, ty, value),
        (Kind::IndexWidth, _) => {
            let size = xopt_index::SizeOf::build(ir).result(ir);
            cast(ir, size, ty, Signed)
        }
        (Kind::Truncate, &[x]) => cast(ir, x, ty, Signed),
        (&Kind::Extend(sign), &[x]) => cast(ir, x, ty, sign),
        (Kind::Div(Unsigned), &[a, b]) => build!(ir, DivUI(a, b)),
        (Kind::Div(Signed), &[a, b]) => build!(ir, FloorDivSI(a, b)),
        (Kind::Rem(Unsigned), &[a, b]) => build!(ir, RemUI(a, b)),
        (Kind::Rem(Signed), &[a, b]) => {
            build!(ir, SubI(a, build!(ir, MulI(build!(ir, FloorDivSI(a, b)), b))))
        }
        (&Kind::Compare(predicate), &[a, b]) => CmpI::build(ir, predicate, a, b).result(ir),
        (Kind::Select, &[condition, yes, no]) => Select::build(ir, condition, yes, no).result(ir),
        (Kind::Bits(BitOp::And), &[a, b]) => build!(ir, AndI(a, b)),
        (Kind::Bits(BitOp::Or), &[a, b]) => build!(ir, OrI(a, b)),
        (Kind::Bits(BitOp::Xor), &[a, b]) => build!(ir, XOrI(a, b)),
        (&Kind::Bits(op), &[x, count]) => shift(ir, op, x, count),
        (&Kind::Choose(k), &[n]) => choose(ir, n, k, ty, bits),
        (Kind::Series, &[ratio, terms]) => match power_of_two(0) {
            Some(log) => series_of_shifts(ir, log, terms, ty, bits),
            None => {
                let most = exprs.range(operands[1]).max(Unsigned);
                series(ir, ratio, terms, most.width() - most.leading_zeros())
            }
        },
        (kind, _) => unreachable!("{kind:?} is not emitted"),
    }
}
