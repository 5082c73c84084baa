//! `--affine-scalrep`

use rustc_hash::FxHashMap;
use xopt_affine::{If, is_valid_symbol, simplify};
use xopt_ir::prelude::*;
use xopt_ir::{EffectKind, Function};
use xopt_memref::Access;
use xopt_pass::prelude::*;
use xopt_pass::{Base, MemoryUse, SideEffect};

use super::edit::is_taken_as_symbol;
use super::terms::Terms;
use super::walk::ordinary_ops;
use crate::Nest;
use crate::analysis::{accessed_type, address};

/// How many ops, with those in them, may lie between two accesses of one element.
const REACH: usize = 512;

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
    let mut replacer = Replacer { root, terms: Terms::new(root), earlier: FxHashMap::default() };
    let ops = ordinary_ops(ir, root);
    let accesses = ops.iter().filter(|&&op| replacer.visit(ir, op).is_some()).count();
    accesses + ops.into_iter().map(|op| erase_if_only_written(ir, op)).sum::<usize>()
}

/// What an access touches: its buffer, its subscripts, and the type that it moves.
type Element = (Value, Vec<AffineExpr>, Type);

struct Replacer {
    root: Op,
    terms: Terms,
    /// The accesses so far, in the order of the text.
    earlier: FxHashMap<Element, Vec<Op>>,
}

fn stored(ir: &Ir, op: Op) -> Option<Value> {
    ir.interface::<dyn Access>(op)?.stored(ir)
}

impl Replacer {
    /// `Some` if an op was removed.
    fn visit(&mut self, ir: &mut Ir, op: Op) -> Option<()> {
        let ((buffer, subscripts), ty) = (address(ir, op)?, accessed_type(ir, op)?);
        let subscripts =
            std::iter::successors(Some(subscripts), |it| xopt_affine::simplified(it, ir, op))
                .take(4)
                .last()?;
        let subscripts = self.terms.import(ir, &subscripts).into_iter().map(simplify).collect();
        let earlier = self.earlier.entry((buffer, subscripts, ty)).or_default();
        // An access in a region that has ended is of no use to what comes after.
        while earlier
            .pop_if(|&mut it| {
                ir.parent_region(it).and_then(|region| ir.ancestor_in(region, op)).is_none()
            })
            .is_some()
        {}
        let last = earlier.last().copied();
        earlier.push(op);
        let last = last?;
        let is_store = stored(ir, op).is_some();
        if is_store {
            let is_dead = stored(ir, last).is_some()
                && ir.parent_block(last) == ir.parent_block(op)
                && is_undisturbed(ir, self.root, last, op, true);
            return is_dead.then(|| _ = ir.erase_op(earlier.remove(earlier.len() - 2)));
        }
        let known = stored(ir, last).unwrap_or_else(|| ir.result(last, 0));
        let loaded = ir.result(op, 0);
        let stays_valid = !is_taken_as_symbol(ir, loaded) || is_valid_symbol(ir, known, op);
        (stays_valid && is_undisturbed(ir, self.root, last, op, false)).then(|| {
            earlier.pop();
            ir.replace_op(op, known);
        })
    }
}

/// Whether `first` always runs before `second`, which touches the same element, with no write of
/// that element in between; or else no read.
fn is_undisturbed(ir: &Ir, root: Op, first: Op, second: Op, by_reads: bool) -> bool {
    let Some(between) = ops_between(ir, root, first, second) else { return false };
    let Some(base) = address(ir, first).map(|it| Base::of(ir, it.0)) else { return false };
    between.into_iter().all(|op| {
        let all = MemoryUse::of(ir, op);
        let is_suspect = if by_reads { all.may_read(base) } else { all.may_write(base) };
        !is_suspect || !all.is_opaque() && misses(ir, first, op, by_reads).unwrap_or(false)
    })
}

/// Ops that include all that may run after `first` and before `second`, if `first` comes before on
/// every path.
fn ops_between(ir: &Ir, root: Op, first: Op, second: Op) -> Option<Vec<Op>> {
    let mut between = Vec::new();
    let mut at = second;
    let mut room = REACH;
    loop {
        let (next, may_run) = match ir.prev_op(at) {
            Some(previous) if previous == first => return Some(between),
            Some(previous) => (previous, true),
            None => {
                let is_entered = |&op: &Op| op != root && SideEffect::runs_contents(ir, op);
                let parent = ir
                    .parent_op(at)
                    .filter(|_| ir.parent_block(at).is_some_and(|it| ir.is_entry(it)))
                    .filter(is_entered)?;
                // In a loop, all of an earlier turn comes between.
                (parent, !ir.is::<If>(parent))
            }
        };
        room = room.checked_sub(if may_run { ir.walk(next).take(REACH + 1).count() } else { 1 })?;
        between.extend(may_run.then_some(next));
        at = next;
    }
}

/// Whether no read in `later`, or else no write, touches what `access` does.
fn misses(ir: &Ir, access: Op, later: Op, by_reads: bool) -> Option<bool> {
    let nest = Nest::of_all(ir, &[access, later]).ok()?;
    let mut rivals =
        nest.references().iter().enumerate().skip(1).filter(|(_, it)| it.writes() != by_reads);
    Some(
        rivals
            .all(|(index, _)| nest.between(ir, 0, index, &..).is_ok_and(|found| found.is_empty())),
    )
}

/// Erases an allocation that nothing reads, with its stores. Returns how many ops went.
fn erase_if_only_written(ir: &mut Ir, op: Op) -> usize {
    if !ir.contains(op) || ir.results(op).len() != 1 {
        return 0;
    }
    let buffer = ir.result(op, 0);
    let only = |op: Op, kind: EffectKind| {
        ir.own_effects(op)
            .is_some_and(|all| matches!(all[..], [it] if it.kind == kind && it.on == Some(buffer)))
    };
    let is_blind = |user: Op| match stored(ir, user) {
        Some(value) => value != buffer,
        None => {
            only(user, EffectKind::Free)
                && ir.results(user).len() == 0
                && ir.operands(user).len() == 1
        }
    };
    if !only(op, EffectKind::Allocate) || !ir.users(buffer).all(is_blind) {
        return 0;
    }
    let doomed: Vec<Op> = ir.users(buffer).chain([op]).collect();
    doomed.iter().for_each(|&it| _ = ir.erase_op(it));
    doomed.len()
}
