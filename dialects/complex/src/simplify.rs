//! The identities that hold for every bit, and those that fast-math flags allow.

use xopt_ir::prelude::*;

use crate::ops::{Add, Bitcast, Conj, Create, Im, Neg, Re, Sub};

#[fold(ops(Re, Im))]
fn known_part(op: Op, f: &Folder) -> Option<Fold> {
    let (z, part) = (f.operand(op, 0), usize::from(f.is::<Im>(op)));
    match f.defined_by::<Create>(z) {
        Some(create) => Some(f.operand(create, part).into()),
        None => Some((*f.constant(z)?.as_array()?.get(part)?).into()),
    }
}

#[fold]
fn made_of_its_parts(op: Create, f: &Folder) -> Option<Fold> {
    let z = f.defined_by::<Re>(op.real(f))?.complex(f);
    (f.defined_by::<Im>(op.imaginary(f))?.complex(f) == z).then(|| z.into())
}

#[fold(ops(Neg, Conj))]
fn done_twice(op: Op, f: &Folder) -> Option<Fold> {
    let inner = f.defining_op(f.operand(op, 0)).filter(|&it| f.name(it) == f.name(op))?;
    Some(f.operand(inner, 0).into())
}

/// `-0 + 0` is `0`, so only the zero of the other sign changes nothing.
#[fold(ops(Add, Sub))]
fn neutral_zero(op: Op, f: &Folder) -> Option<Fold> {
    let is_neutral = |part: &Attr| match part.kind() {
        AttrKind::Float(float) => {
            float.is_zero()
                && (float.is_negative() == f.is::<Add>(op)
                    || f.arith_flags(op).contains(ArithFlags::NSZ))
        }
        _ => false,
    };
    f.constant(f.operand(op, 1))?
        .as_array()?
        .iter()
        .all(is_neutral)
        .then(|| f.operand(op, 0).into())
}

/// `(a - b) + b` and `(a + b) - b`
#[fold(ops(Add, Sub))]
fn undone(op: Op, f: &Folder) -> Option<Fold> {
    let inner = f.defining_op(f.operand(op, 0))?;
    let is_converse = (f.is::<Add>(inner) || f.is::<Sub>(inner)) && f.name(inner) != f.name(op);
    let may_cancel =
        |op| f.arith_flags(op).contains(ArithFlags::REASSOC | ArithFlags::NSZ | ArithFlags::NNAN);
    (is_converse && may_cancel(op) && may_cancel(inner) && f.operand(inner, 1) == f.operand(op, 1))
        .then(|| f.operand(inner, 0).into())
}

#[fold]
fn same_bits(op: Bitcast, f: &Folder) -> Option<Fold> {
    let operand = op.operand(f);
    let earlier = f.defined_by::<Bitcast>(operand).map(|it| it.operand(f));
    [Some(operand), earlier]
        .into_iter()
        .flatten()
        .find(|&it| f.ty(it) == f.ty(op.result(f)))
        .map(Fold::from)
}

#[pattern(canonicalize, ops(Re, Im))]
fn part_of_negation(op: Op, ir: &mut Ir) -> Option<Rewritten> {
    let create = ir.defined_by::<Create>(ir.defined_by::<Neg>(ir.operand(op, 0))?.complex(ir))?;
    let negated = xopt_arith::NegF::build(ir, ir.operand(create, ir.is::<Im>(op).into()));
    Some(ir.replace_op(op, negated))
}
