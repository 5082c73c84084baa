//! Scalar replacement: store-to-load forwarding, and the removal of redundant loads and dead stores.
//!
//! Each access is compared with the latest one that has the same buffer, subscripts and type. The
//! dependence test must show that nothing between the two disturbs that element.

use rustc_hash::FxHashMap;
use xopt_affine::{If, is_valid_symbol, simplify};
use xopt_ir::EffectKind;
use xopt_pass::{Base, MemoryUse, SideEffect};

use super::edit::{canonical, is_taken_as_symbol};
use super::prelude::*;
use super::walk::ordinary_ops;
use crate::analysis::{accessed_type, address, stored_value};

/// How many ops, with those in them, may lie between two accesses of one element.
const MAX_OPS_BETWEEN: usize = 512;

/// Forwards stores and loads to later loads, and removes stores that nothing can read.
#[pass(name = "affine-scalrep", title = "AffineScalarReplacement", on = dyn Function)]
fn scalrep(function: Op, ir: &mut Ir, cx: &mut PassCx) -> Result {
    cx.count("removed", replace_scalars(ir, function));
    Ok(())
}

/// Removes from `root` each load whose value is at hand, each store that is overwritten before it
/// can be read, and each buffer that is only written. Returns how many ops went.
pub fn replace_scalars(ir: &mut Ir, root: impl Into<Op>) -> usize {
    let root = root.into();
    let ops = ordinary_ops(ir, root);
    let mut inputs = MapInputs::new(root);
    // The accesses of each element so far, in the order of the text.
    let mut accesses: FxHashMap<_, Vec<Op>> = FxHashMap::default();
    let mut count = 0;
    for &op in &ops {
        let Some((buffer, subscripts)) = address(ir, op) else { continue };
        let subscripts = canonical(ir, op, &subscripts).unwrap_or(subscripts);
        let subscripts = Vec::from_iter(inputs.import(ir, &subscripts).into_iter().map(simplify));
        let earlier = accesses.entry((buffer, subscripts, accessed_type(ir, op))).or_default();
        // An access in a region that has ended is of no use to what comes after.
        let is_open =
            |&it: &Op| ir.parent_region(it).and_then(|it| ir.ancestor_in(it, op)).is_some();
        earlier.truncate(earlier.iter().rposition(is_open).map_or(0, |last| last + 1));
        if let Some(last) = earlier.last_mut()
            && let Some(survivor) = merge(ir, root, *last, op)
        {
            *last = survivor;
            count += 1;
        } else {
            earlier.push(op);
        }
    }
    count + ops.into_iter().map(|op| erase_if_only_written(ir, op)).sum::<usize>()
}

/// Removes one of two accesses of an element, if the other makes it needless. Returns that other.
fn merge(ir: &mut Ir, root: Op, first: Op, second: Op) -> Option<Op> {
    if stored_value(ir, second).is_some() {
        if stored_value(ir, first).is_some()
            && ir.parent_block(first) == ir.parent_block(second)
            && is_undisturbed(ir, root, first, second, EffectKind::Read)
        {
            ir.erase_op(first);
            return Some(second);
        }
        return None;
    }
    let known = stored_value(ir, first).unwrap_or_else(|| ir.result(first, 0));
    let stays_valid =
        !is_taken_as_symbol(ir, ir.result(second, 0)) || is_valid_symbol(ir, known, second);
    if !stays_valid || !is_undisturbed(ir, root, first, second, EffectKind::Write) {
        return None;
    }
    ir.replace_op(second, known);
    Some(first)
}

/// Whether `first` always runs before `second`, which touches the same element, with no such effect
/// on that element in between.
fn is_undisturbed(ir: &Ir, root: Op, first: Op, second: Op, by: EffectKind) -> bool {
    let Some(between) = ops_between(ir, root, first, second) else { return false };
    let Some(base) = address(ir, first).map(|it| Base::of(ir, it.0)) else { return false };
    let by_writes = by == EffectKind::Write;
    let misses = |op: Op| {
        let Ok(nest) = Nest::of_all(ir, &[first, op]) else { return false };
        let mut rivals =
            (1..nest.references().len()).filter(|&it| nest.references()[it].writes() == by_writes);
        rivals.all(|rival| nest.between(ir, 0, rival, &..).is_ok_and(|found| found.is_empty()))
    };
    between.into_iter().all(|op| {
        let all = MemoryUse::of(ir, op);
        let is_suspect = if by_writes { all.may_write(base) } else { all.may_read(base) };
        !is_suspect || !all.is_opaque() && misses(op)
    })
}

/// Ops that include all that may run after `first` and before `second`, if `first` comes before on
/// every path.
fn ops_between(ir: &Ir, root: Op, first: Op, second: Op) -> Option<Vec<Op>> {
    let mut between = Vec::new();
    let mut at = second;
    let mut size = 0;
    while ir.prev_op(at) != Some(first) {
        let previous = ir.prev_op(at);
        let next = previous.or_else(|| ir.parent_op(at))?;
        let is_entered = next != root && SideEffect::runs_contents(ir, next);
        if previous.is_none() && !(is_entered && ir.is_entry(ir.parent_block(at)?)) {
            return None;
        }
        // In a loop, all of an earlier iteration comes between.
        if previous.is_some() || !ir.is::<If>(next) {
            between.push(next);
            size += ir.walk(next).skip(1).take(MAX_OPS_BETWEEN).count();
        }
        size += 1;
        if size > MAX_OPS_BETWEEN {
            return None;
        }
        at = next;
    }
    Some(between)
}

/// Erases an allocation that nothing reads, with its stores. Returns how many ops went.
fn erase_if_only_written(ir: &mut Ir, op: Op) -> usize {
    if !ir.contains(op) || ir.results(op).len() != 1 {
        return 0;
    }
    let buffer = ir.result(op, 0);
    let only = |op: Op, kind: EffectKind| {
        let effects = ir.own_effects(op).unwrap_or_default();
        matches!(effects[..], [it] if it.kind == kind && it.on == Some(buffer))
    };
    let frees = |op: Op| {
        only(op, EffectKind::Free) && ir.results(op).len() == 0 && ir.operands(op).len() == 1
    };
    let is_blind = |user: Op| stored_value(ir, user).map_or_else(|| frees(user), |it| it != buffer);
    if !only(op, EffectKind::Allocate) || !ir.users(buffer).all(is_blind) {
        return 0;
    }
    let dead: Vec<Op> = ir.users(buffer).chain([op]).collect();
    dead.iter().for_each(|&it| _ = ir.erase_op(it));
    dead.len()
}
