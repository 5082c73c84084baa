//! Widening dot products. A sum of products of short integers takes two terms in each step:
//!
//! ```text
//! sum += a[k] * b[k]   becomes   sum += low(x) * low(y) + high(x) * high(y)
//! ```
//!
//! where `x` has `a[k]` and `a[k + 1]` in its halves, and `y` likewise. Machines do those two products in one
//! instruction, and a packed operand takes half the room.

use xopt_arith::Builder;
use xopt_ir::Mixed::Constant;
use xopt_ir::prelude::*;

use super::nest::{DenseNest, Formula, Id, Node};

const HALF: i64 = 16;

/// The nest that takes pairs, if its one sum is of that kind and has an even number of terms.
pub(super) fn paired(ir: &Ir, nest: &DenseNest) -> Option<DenseNest> {
    let (&[sum], &axis) = (&nest.sums[..], nest.inner.last()?) else { return None };
    let Constant(size) = nest.sizes[axis] else { return None };
    let applied = |id: Id| match &nest.nodes[id] {
        (Node::Compute(Formula::Op(op), operands), ty) if *ty == Type::I32 => {
            Some((ir.operator(*op)?, &operands[..]))
        }
        _ => None,
    };
    let (Operator::Add, &[first, second]) = applied(sum.next)? else { return None };
    let [old, term] =
        if matches!(nest.nodes[first].0, Node::Sum(_)) { [first, second] } else { [second, first] };
    let (Operator::Mul, factors) = applied(term)? else { return None };
    if size % 2 != 0 || !matches!(nest.nodes[old].0, Node::Sum(_)) {
        return None;
    }

    let mut new = nest.clone();
    new.sizes[axis] = Constant(size / 2);
    let mut operands = smallvec![old];
    for &factor in factors {
        let (Operator::Resize(sign), &[load]) = applied(factor)? else { return None };
        let mut access = nest.load(load)?.clone();
        let Constant(step) = access.at.steps[axis] else { return None };
        if access.element.int_width()? + u32::from(sign == Sign::Unsigned) > HALF as u32 {
            return None;
        }
        access.at.steps[axis] = Constant(step.wrapping_mul(2));
        let mut halves = SmallVec::new();
        for _ in 0..2 {
            halves.push(new.add(Node::Load(access.clone()), access.element));
            access.at.offset = access.at.offset.wrapping_add(step);
        }
        operands.push(new.add(Node::Compute(Formula::Pair(sign), halves), Type::I32));
    }
    new.sums[0].next = new.add(Node::Compute(Formula::Dot, operands), Type::I32);
    Some(new)
}

pub(super) fn pair(b: &Builder, halves: [Value; 2], sign: Sign, ty: Type) -> Value {
    let [low, high] = halves.map(|it| b.cast(it, ty, sign));
    b.or(b.and(low, (1 << HALF) - 1), b.shl(high, HALF))
}

pub(super) fn dot(b: &Builder, [sum, x, y]: [Value; 3]) -> Value {
    let high = |pair: Value| b.shr(pair, HALF, Sign::Signed);
    let low = |pair: Value| high(b.shl(pair, HALF));
    b.add(sum, b.add(b.mul(low(x), low(y)), b.mul(high(x), high(y))))
}
