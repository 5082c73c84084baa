//! Looks for the op that made what an extract reads.

use xopt_ir::prelude::*;
use xopt_ir::{Mixed, MixedList};

use super::{
    MAX_CHAIN, covered, element, fix_subscripts, from_scalars, moved_to, poison, read_at,
    written_at,
};
use crate::shape::broadcast_fault;
use crate::types::subscripted;
use crate::{Broadcast, Extract, FromElements, Insert, POISON_INDEX, Shuffle};

#[fold]
fn extract(op: Extract, f: &Folder) -> Option<Fold> {
    let source = op.source(f);
    let ty = f.ty(op.result(f));
    let constant = f.constant(source);
    if op.static_position(f).contains(&POISON_INDEX) || constant.is_some_and(Attr::is_poison) {
        return poison();
    }
    if let Some(lane) = constant.and_then(Attr::as_splat) {
        return Some(Attr::splat(ty, lane).into());
    }
    let at = read_at(op, f)?;
    if f.ty(source) == ty {
        return Some(source.into());
    }
    fix_subscripts(f, &[source], f.ty(source), &at)
        .or_else(|| {
            let constant = constant?;
            let range = covered(f.ty(source), &at)?;
            from_scalars(f, ty, range.map(|index| element(constant, index)))
        })
        .or_else(|| of_extract(f, source, &at))
        .or_else(|| of_inserts(f, source, &at))
        .or_else(|| of_broadcast(f, source, &at, ty))
        .or_else(|| of_shuffle(f, source, &at))
        .or_else(|| {
            let built = f.defined_by::<FromElements>(source)?;
            let first = f.operand(built, covered(f.ty(source), &at)?.start);
            (!ty.is_vector()).then(|| first.into())
        })
}

/// Reads from a vector that `source` was made of. In a graph region that may be defined later, and
/// going there could lead round a cycle.
fn read_from(ir: &Ir, source: Value, origin: Value, at: &[Mixed]) -> Option<Fold> {
    let is_earlier = match ir.defining_op(origin).zip(ir.defining_op(source)) {
        Some((a, b)) if ir.parent_block(a) == ir.parent_block(b) => ir.is_before(a, b),
        _ => origin != source,
    };
    is_earlier.then(|| moved_to(&[origin], at))
}

fn of_extract(ir: &Ir, source: Value, at: &[Mixed]) -> Option<Fold> {
    let inner = ir.defined_by::<Extract>(source)?;
    read_from(ir, source, inner.source(ir), &[&read_at(inner, ir)?, at].concat())
}

/// Skips inserts that write elsewhere, and looks into those that cover what is read.
fn of_inserts(ir: &Ir, source: Value, mut at: &[Mixed]) -> Option<Fold> {
    let mut vector = source;
    for _ in 0..MAX_CHAIN {
        let insert = ir.defined_by::<Insert>(vector);
        let written = insert.and_then(|insert| written_at(insert, ir));
        let differ = |pair| matches!(pair, (&Mixed::Constant(a), &Mixed::Constant(b)) if a != b);
        match insert.zip(written) {
            Some((insert, written)) if written.iter().zip(at).any(differ) => {
                vector = insert.dest(ir)
            }
            Some((insert, written)) if *at == *written => return Some(insert.value(ir).into()),
            Some((insert, written)) if at.starts_with(&written) => {
                (vector, at) = (insert.value(ir), &at[written.len()..]);
            }
            _ => return read_from(ir, source, vector, at),
        }
    }
    None
}

fn of_broadcast(ir: &Ir, source: Value, at: &[Mixed], ty: Type) -> Option<Fold> {
    let input = ir.defined_by::<Broadcast>(source)?.source(ir);
    let from = ir.ty(input);
    if from == ty {
        return Some(input.into());
    }
    if !from.is_vector() {
        return None;
    }
    let added = ir.ty(source).dims().len() - from.dims().len();
    let sizes = from.dims().iter().zip(from.scalable_dims());
    let unstretch =
        |(&subscript, size)| if size == (&1, &false) { Mixed::Constant(0) } else { subscript };
    let inner: MixedList = at.get(added..)?.iter().zip(sizes).map(unstretch).collect();
    if subscripted(from, inner.len()) == ty { read_from(ir, source, input, &inner) } else { None }
}

fn of_shuffle(ir: &Ir, source: Value, at: &[Mixed]) -> Option<Fold> {
    let shuffle = ir.defined_by::<Shuffle>(source)?;
    let (&[Mixed::Constant(index)], &[first]) = (at, ir.ty(shuffle.v1(ir)).dims()) else {
        return None;
    };
    let (origin, index) = match shuffle.mask(ir)[index as usize] {
        POISON_INDEX => return poison(),
        picked if picked < first => (shuffle.v1(ir), picked),
        picked => (shuffle.v2(ir), picked - first),
    };
    read_from(ir, source, origin, &[Mixed::Constant(index)])
}

/// Each row of a broadcast is a smaller broadcast.
#[pattern(canonicalize)]
fn row_of_broadcast(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let input = ir.defined_by::<Broadcast>(op.source(ir))?.source(ir);
    read_at(op, ir)?;
    let ty = ir.ty(op.result(ir));
    if !ty.is_vector() || broadcast_fault(ir.ty(input), ty).is_some() {
        return None;
    }
    let row = Broadcast::build(ir, input, ty);
    Some(ir.replace_op(op, row))
}

#[pattern(canonicalize)]
fn row_of_elements(op: Extract, ir: &mut Ir) -> Option<Rewritten> {
    let built = ir.defined_by::<FromElements>(op.source(ir))?;
    let ty = Some(ir.ty(op.result(ir))).filter(|ty| ty.is_vector())?;
    let elements = ir.operand_slice(built, covered(ir.ty(op.source(ir)), &read_at(op, ir)?)?);
    let row = FromElements::build(ir, &elements, ty);
    Some(ir.replace_op(op, row))
}
