//! Addition and subtraction.

use xopt_ir::prelude::*;

use super::{build_int, operands, other, parts, shared_flags, splat_like};
use crate::{AddI, AddUIExtended, Builder, MulI, SubI};

#[fold]
fn add(op: AddI, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    if f.const_int(rhs).is_some_and(|it| it.is_zero()) {
        return Some(lhs.into());
    }
    // (a - b) + b is a.
    let undone = |difference, b| parts::<SubI>(f, difference).filter(|it| it[1] == b);
    undone(lhs, rhs).or_else(|| undone(rhs, lhs)).map(|[a, _]| a.into())
}

#[fold]
fn subtract(op: SubI, f: &Folder) -> Option<Fold> {
    let [lhs, rhs] = operands(op, f);
    if lhs == rhs {
        return splat_like(f, lhs, 0).map(Fold::from);
    }
    if f.const_int(rhs).is_some_and(|it| it.is_zero()) {
        return Some(lhs.into());
    }
    // (a + b) - b is a, and a - (a - b) is b.
    let addend = parts::<AddI>(f, lhs).and_then(|sum| other(sum, rhs));
    addend
        .or_else(|| parts::<SubI>(f, rhs).filter(|it| it[0] == lhs).map(|it| it[1]))
        .map(Fold::from)
}

#[derive(Clone, Copy)]
enum OffsetKind {
    /// `x + c`
    Plus,
    /// `x - c`
    Minus,
    /// `c - x`
    From,
}

/// A sum or difference of a value and a constant.
struct Offset {
    op: Op,
    kind: OffsetKind,
    x: Value,
    c: Int,
}

impl Offset {
    fn of(ir: &Ir, value: Value) -> Option<Offset> {
        let op = ir.defining_op(value).filter(|&op| ir.is::<AddI>(op) || ir.is::<SubI>(op))?;
        let [lhs, rhs] = operands(op, ir);
        let (kind, x, c) = match (ir.const_int(rhs), ir.is::<AddI>(op)) {
            (Some(c), true) => (OffsetKind::Plus, lhs, c),
            (Some(c), false) => (OffsetKind::Minus, lhs, c),
            (None, false) => (OffsetKind::From, rhs, ir.const_int(lhs)?),
            (None, true) => return None,
        };
        Some(Offset { op, kind, x, c })
    }
}

/// Two constants that are added or subtracted one after the other become one.
#[pattern(canonicalize, ops(AddI, SubI))]
fn merge_offsets(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    use OffsetKind::{From, Minus, Plus};
    let outer = Offset::of(ir, ir.result(op, 0))?;
    let inner = Offset::of(ir, outer.x).filter(|inner| Offset::of(ir, inner.x).is_none())?;
    let first = &inner.c;
    let second = &outer.c;
    let x = inner.x;
    let (kind, adds, a, b) = match (inner.kind, outer.kind) {
        (Plus, Plus) => (Plus, true, first, second),
        (Minus, Minus) => (Minus, true, first, second),
        (From, Plus) | (Minus, From) => (From, true, first, second),
        (Plus, Minus) => (Plus, false, first, second),
        (From, Minus) => (From, false, first, second),
        (Minus, Plus) | (From, From) => (Plus, false, second, first),
        (Plus, From) => (From, false, second, first),
    };
    let is_exact =
        |sign| if adds { a.checked_add(b, sign) } else { a.checked_sub(b, sign) }.is_some();
    let flags = shared_flags(ir, [inner.op, outer.op], is_exact);
    let c = build_int(ir, x, if adds { a.wrapping_add(b) } else { a.wrapping_sub(b) });
    let builder = Builder::with_flags(ir, flags);
    let new = match kind {
        Plus => builder.add(x, c),
        Minus => builder.sub(x, c),
        From => builder.sub(c, x),
    };
    Some(ir.replace_op(op, new))
}

/// `x + y * -1` is `x - y`.
#[pattern(canonicalize)]
fn add_of_negation(op: AddI, ir: &mut Ir) -> Option<Rewritten> {
    let negated = |value| {
        let [y, factor] = parts::<MulI>(ir, value)?;
        ir.const_int(factor)?.is_all_ones().then_some(y)
    };
    let [lhs, rhs] = operands(op, ir);
    let (x, y) = negated(rhs).map(|y| (lhs, y)).or_else(|| Some((rhs, negated(lhs)?)))?;
    let difference = SubI::build(ir, x, y);
    Some(ir.replace_op(op, difference))
}

/// `(a - b) - a` is `0 - b`.
#[pattern(canonicalize)]
fn minuend_cancels(op: SubI, ir: &mut Ir) -> Option<Rewritten> {
    let inner = ir.defined_by::<SubI>(op.lhs(ir)).filter(|it| it.lhs(ir) == op.rhs(ir))?;
    let b = inner.rhs(ir);
    let flags = ir.arith_flags(op) & ir.arith_flags(inner);
    splat_like(ir, b, 0)?;
    let negation = Builder::with_flags(ir, flags).sub(0, b);
    Some(ir.replace_op(op, negation))
}

#[fold]
fn no_carry_from_zero(op: AddUIExtended, f: &Folder) -> Option<Fold> {
    f.const_int(op.rhs(f)).filter(Int::is_zero)?;
    let no_carry = splat_like(f, op.overflow(f), 0)?;
    Some([Folded::Value(op.lhs(f)), no_carry.into()].into_iter().collect())
}

#[pattern(canonicalize)]
fn unused_carry(op: AddUIExtended, ir: &mut Ir) -> Option<Rewritten> {
    if ir.is_used(op.overflow(ir)) {
        return None;
    }
    let sum = AddI::build(ir, op.lhs(ir), op.rhs(ir)).result(ir);
    ir.replace_all_uses(op.sum(ir), sum);
    Some(ir.erase_op(op))
}
