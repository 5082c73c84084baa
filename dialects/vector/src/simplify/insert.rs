//! Inserts.

use xopt_ir::prelude::*;

use super::{
    MAX_CHAIN, covered, element, fix_subscripts, from_scalars, poison, repeated, written_at,
};
use crate::{Broadcast, FromElements, Insert, POISON_INDEX};

/// Each folded insert makes a whole new constant, so the size is held to this many elements.
const FOLDED_ELEMENTS: usize = 1024;

/// The same, where the old constant stays in use as well.
const COPIED_ELEMENTS: usize = 256;

#[fold]
fn insert(op: Insert, f: &Folder) -> Option<Fold> {
    if op.static_position(f).contains(&POISON_INDEX) {
        return poison();
    }
    let value = op.value(f);
    let dest = op.dest(f);
    let at = written_at(op, f)?;
    let ty = f.ty(dest);
    if f.ty(value) == ty {
        return Some(value.into());
    }
    let is_there = repeated(f, dest).is_some_and(|scalar| repeated(f, value) == Some(scalar));
    let is_poison = f.constant(value).is_some_and(Attr::is_poison);
    if is_there || is_poison && f.constant(dest).is_some() {
        return Some(dest.into());
    }
    let overwritten = |vector| {
        let is_covered = |it: &Insert| written_at(*it, f).is_some_and(|old| old.starts_with(&at));
        f.defined_by::<Insert>(vector).filter(is_covered).map(|it| it.dest(f))
    };
    fix_subscripts(f, &[value, dest], ty, &at)
        .or_else(|| {
            let part = f.constant(value)?;
            let whole = f.constant(dest)?;
            let range = covered(ty, &at)?;
            let limit = if f.has_one_use(dest) { FOLDED_ELEMENTS } else { COPIED_ELEMENTS };
            let pick = |index| {
                if range.contains(&index) {
                    element(part, index - range.start)
                } else {
                    element(whole, index)
                }
            };
            from_scalars(f, ty, (0..ty.element_count().filter(|&count| count <= limit)?).map(pick))
        })
        .or_else(|| {
            let earlier = std::iter::successors(overwritten(dest), |&it| overwritten(it));
            let before = earlier.take(MAX_CHAIN).last()?;
            overwritten(before).is_none().then(|| Update::new().operand(1, before).into())
        })
}

/// A row that is all of the vector only gains dimensions of size 1.
#[pattern(canonicalize)]
fn insert_of_everything(op: Insert, ir: &mut Ir) -> Option<Rewritten> {
    let value = op.value(ir);
    let ty = ir.ty(op.dest(ir));
    let depth = written_at(op, ir)?.len();
    if !ir.ty(value).is_vector()
        || ty.dims()[..depth].iter().any(|&size| size != 1)
        || ty.scalable_dims()[..depth].contains(&true)
    {
        return None;
    }
    let whole = Broadcast::build(ir, value, ty);
    Some(ir.replace_op(op, whole))
}

/// A chain of inserts that sets every element lists them instead.
#[pattern(canonicalize)]
fn insert_of_each_element(op: Insert, ir: &mut Ir) -> Option<Rewritten> {
    let result = op.result(ir);
    let ty = ir.ty(op.result(ir));
    let count = ty.element_count().filter(|&count| count <= MAX_CHAIN)?;
    let continues = |user| ir.cast::<Insert>(user).is_some_and(|next| next.dest(ir) == result);
    if ir.has_one_use(result) && ir.users(result).any(continues) {
        return None;
    }
    let mut elements = vec![None; count];
    let mut missing = count;
    let mut insert = op;
    for _ in 0..MAX_CHAIN {
        let value = Some(insert.value(ir)).filter(|&it| !ir.ty(it).is_vector())?;
        let slot = &mut elements[covered(ty, &written_at(insert, ir)?)?.start];
        missing -= usize::from(slot.is_none());
        slot.get_or_insert(value);
        if missing == 0 {
            let elements: Values = elements.into_iter().flatten().collect();
            let listed = FromElements::build(ir, &elements, ty);
            return Some(ir.replace_op(op, listed));
        }
        insert =
            ir.defined_by(insert.dest(ir)).filter(|it: &Insert| ir.has_one_use(it.result(ir)))?;
    }
    None
}
