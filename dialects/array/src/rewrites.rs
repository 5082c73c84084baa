//! What `--canonicalize` does. Together, the folds leave no cast and no record once shapes are known.

use xopt::prelude::*;

use crate::ops::{Array, Cast, Flip, Get, Pack, Zip};

/// `value`, if it can stand for the result of `op`.
fn in_place_of(ir: &Ir, op: impl Into<Op>, value: Value) -> Option<Fold> {
    (ir.ty(value) == ir.ty(ir.result(op, 0))).then(|| value.into())
}

#[fold]
fn cast_to_same_type(op: Cast, f: &Folder) -> Option<Fold> {
    in_place_of(f, op, op.input(f))
}

#[fold]
fn get_of_pack(op: Get, f: &Folder) -> Option<Fold> {
    let pack = f.defined_by::<Pack>(op.input(f))?;
    let index = pack.names(f).iter().position(|&name| name == op.member(f))?;
    in_place_of(f, op, pack.values(f)[index])
}

#[fold]
fn flip_of_flip(op: Flip, f: &Folder) -> Option<Fold> {
    in_place_of(f, op, f.defined_by::<Flip>(op.input(f))?.input(f))
}

/// `flip(a) + flip(b)` is `flip(a + b)`, unless one of them is repeated.
#[pattern(canonicalize)]
fn flip_once(op: Zip, ir: &mut Ir) -> Option<Rewritten> {
    let lhs = ir.defined_by::<Flip>(op.lhs(ir))?.input(ir);
    let rhs = ir.defined_by::<Flip>(op.rhs(ir))?.input(ir);
    let ty = ir.ty(lhs);
    if !Array::admits(ty) || ir.ty(rhs) != ty {
        return None;
    }
    let zipped = Zip::build(ir, op.arithmetic(ir), lhs, rhs, ty);
    let flipped = Flip::build(ir, zipped, ir.ty(op.result(ir)));
    Some(ir.replace_op(op, flipped))
}
