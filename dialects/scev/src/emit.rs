//! One node of an expression as `arith` ops. They carry no flags, and make no poison of their own.

use xopt_arith::{Builder, Constant};
use xopt_ir::IntPredicate::{Ne, Ule};
use xopt_ir::prelude::*;

use crate::expr::{BitOp, Expr, ExprKind, Exprs, List, inverse, split_factorial};

use Sign::{Signed, Unsigned};

/// The type that a width is computed in. `word` is the one for 64 bits.
pub(crate) fn type_of(width: u32, word: Type) -> Type {
    if width == 64 { word } else { Type::int(width) }
}

/// The type for 64 bits, on the way to a result of type `ty`.
pub(crate) fn word_for(ty: Type, has_index_input: impl FnOnce() -> bool) -> Type {
    if ty == Type::INDEX || ty != Type::I64 && has_index_input() { Type::INDEX } else { Type::I64 }
}

/// A value in another integer type.
pub(crate) fn cast(ir: &mut Ir, value: Value, to: Type, sign: Sign) -> Value {
    Builder::new(ir).cast(value, to, sign)
}

fn width(ty: Type) -> u32 {
    ty.int_width().expect("expressions are of integers")
}

fn number(b: &Builder, ty: Type, value: &Int) -> Value {
    b.with_ir(|ir| Constant::build(ir, Attr::int(ty, value)).result(ir))
}

/// A shift that is defined for every count.
fn shift(b: &Builder, op: BitOp, x: Value, count: Value) -> Value {
    let max = b.value(i64::from(width(b.ty(x))) - 1, b.ty(x));
    let capped = b.min(count, max, Unsigned);
    let shifted = match op {
        BitOp::Shr(Signed) => return b.shr(x, capped, Signed),
        BitOp::Shr(Unsigned) => b.shr(x, capped, Unsigned),
        _ => b.shl(x, capped),
    };
    b.select(b.cmp(Ule, count, max), shifted, 0)
}

fn choose(b: &Builder, n: Value, k: u32, ty: Type) -> Value {
    if k == 2 && width(b.ty(n)) > 1 {
        // Of `n` and `n - 1`, half the even one times the odd one.
        let one = b.value(1, b.ty(n));
        let half = b.shr(n, one, Unsigned);
        let odd = b.or(b.sub(n, one), one);
        // Below 1 the subtraction wraps, but then the half is zero.
        return b.mul(b.cast(half, ty, Unsigned), b.cast(odd, ty, Unsigned));
    }
    // The twos of `k!` are shifted out of a wider product. Its odd part has an inverse.
    let (twos, odd) = split_factorial(k, width(ty));
    let n = b.cast(n, Type::int((width(ty) + twos).next_power_of_two()), Unsigned);
    let product = (1..k).fold(n, |product, below| b.mul(product, b.sub(n, i64::from(below))));
    let halved = b.shr(product, i64::from(twos), Unsigned);
    b.mul(b.cast(halved, ty, Unsigned), number(b, ty, &inverse(&odd)))
}

/// A geometric series whose ratio is `2^log`.
fn series_of_shifts(b: &Builder, log: u32, terms: Value, ty: Type) -> Value {
    let bits = width(ty);
    let terms = b.cast(terms, Type::int(width(b.ty(terms)).max(bits).max(32)), Unsigned);
    let capped = b.min(terms, i64::from(bits.div_ceil(log)), Unsigned);
    let count =
        b.cast(b.min(b.mul(capped, i64::from(log)), i64::from(bits), Unsigned), ty, Unsigned);
    let one = b.value(1, ty);
    let ratio_less_one = Int::new(bits, 1).shl(log).wrapping_sub(&Int::new(bits, 1));
    b.mul(b.sub(shift(b, BitOp::Shl, one, count), one), number(b, ty, &inverse(&ratio_less_one)))
}

/// A geometric series by doubling: one round for each bit of the number of terms.
fn series(b: &Builder, ratio: Value, terms: Value, rounds: u32) -> Value {
    let one = b.value(1, b.ty(ratio));
    let none = b.value(0, b.ty(terms));
    let mut sum = b.value(0, b.ty(ratio));
    let mut power = ratio;
    let mut block = one;
    for bit in 0..rounds {
        let mask = number(b, b.ty(terms), &Int::new(width(b.ty(terms)), 1).shl(bit));
        sum = b.select(b.cmp(Ne, b.and(terms, mask), none), b.add(b.mul(sum, power), block), sum);
        if bit + 1 < rounds {
            block = b.mul(block, b.add(power, one));
            power = b.mul(power, power);
        }
    }
    sum
}

impl Exprs {
    /// The nodes that [`emit`] needs the values of. A sum subtracts its negated terms.
    pub(crate) fn emitted_operands(&self, node: Expr) -> List {
        let mut operands = List::from_slice(self.operands(node));
        if *self.kind(node) == ExprKind::Add {
            operands.reverse();
            operands.sort_by_key(|&it| self.is_negated(it));
            for term in operands[1..].iter_mut().filter(|it| self.is_negated(**it)) {
                *term = self.neg(*term);
            }
        }
        operands
    }

    fn is_negated(&self, term: Expr) -> bool {
        *self.kind(term) == ExprKind::Mul
            && self.as_constant(self.operands(term)[0]).is_some_and(Int::is_all_ones)
    }
}

/// Builds a node at the cursor, from the values of its [emitted operands](Exprs::emitted_operands).
/// It must not be an input or a recurrence.
pub(crate) fn emit(ir: &mut Ir, exprs: &Exprs, node: Expr, values: &[Value], word: Type) -> Value {
    let b = &Builder::new(ir);
    let operands = exprs.operands(node);
    let ty = type_of(exprs.width(node), word);
    let kind = exprs.kind(node);
    let operator = || kind.operator().expect("it is neither an input nor a recurrence");
    match (kind, values) {
        (ExprKind::Constant(value), _) => number(b, ty, value),
        (ExprKind::IndexWidth, _) => {
            b.cast(b.with_ir(|ir| xopt_index::SizeOf::build(ir).result(ir)), ty, Signed)
        }
        (ExprKind::Add, &[first, ref rest @ ..]) => {
            let added = operands.iter().filter(|&&it| !exprs.is_negated(it)).count();
            let link =
                |sum, (at, &term)| if at < added { b.add(sum, term) } else { b.sub(sum, term) };
            (1..).zip(rest).fold(first, link)
        }
        (ExprKind::Mul | ExprKind::MinMax(_), &[first, ref rest @ ..]) => {
            rest.iter().fold(first, |so_far, &next| b.apply(operator(), &[next, so_far], ty))
        }
        (ExprKind::Rem(Signed), &[x, y]) => b.sub(x, b.mul(b.floor_div(x, y), y)),
        (&ExprKind::Bits(op @ (BitOp::Shl | BitOp::Shr(_))), &[x, count]) => shift(b, op, x, count),
        (&ExprKind::Choose(k), &[n]) => choose(b, n, k, ty),
        (ExprKind::Series, &[ratio, terms]) => {
            if let Some(log) = exprs.as_power_of_two(operands[0]) {
                return series_of_shifts(b, log, terms, ty);
            }
            let max = exprs.range(operands[1]).max(Unsigned).clone();
            series(b, ratio, terms, max.width() - max.leading_zeros())
        }
        _ => b.apply(operator(), values, ty),
    }
}
