//! Values that pass from one statement to another are computed again, or demoted to stack slots.

use rustc_hash::FxHashMap;
use xopt_affine::{For, Load, Store};
use xopt_ir::prelude::*;
use xopt_loops::{Attempt, require};
use xopt_memref::Alloca;
use xopt_scev::ScalarEvolution;

use super::{Segment, blocks_of, first_user};
use crate::statement::only_computes;

/// How many ops are copied into a statement rather than have it load their result.
const MAX_RECOMPUTED: usize = 16;
/// The home of an op that was made for one segment, and that any other must fetch.
const NO_SEGMENT: usize = usize::MAX;

/// Induction variable substitution: each carried integer that has a closed form is computed from that,
/// so that it no longer ties iterations together.
pub(crate) fn substitute_induction_vars(ir: &mut Ir, function: Op) {
    let mut candidates = Vec::new();
    for each in ir.walk(function).skip_isolated().of_kind::<For>() {
        for (&carried, result) in each.iter_args(ir).iter().zip(each.results(ir)) {
            if ir.ty(carried).int_width().is_some() && !ir.is_used(result) {
                candidates.push((each, carried));
            }
        }
    }
    if candidates.is_empty() {
        return;
    }
    let mut scev = ScalarEvolution::new(ir, function);
    let mut closed = Vec::new();
    for (each, old) in candidates {
        let start = ir.first_op(each.body(ir)).expect("a body ends in a yield");
        let expr = scev.evolution(ir, old);
        if scev.is_recomputable(ir, expr, ir.region(each, 0))
            && let Some(new) = scev.expand(ir, expr, ir.ty(old), start).filter(|&new| new != old)
        {
            closed.push((old, new));
        }
    }
    closed.into_iter().for_each(|(old, new)| ir.replace_all_uses(old, new));
}

fn new_slot(ir: &mut Ir, ty: Type) -> Attempt<Value> {
    require!(ty.width().is_some() || ty.is_vector(), "a '{ty}' passes between statements");
    Ok(Alloca::build(ir, &[], &[], Type::memref(&[], ty)).memref(ir))
}

fn load(ir: &mut Ir, slot: Value) -> Value {
    Load::build(ir, slot, AffineMap::identity(0), &[]).result(ir)
}

fn store(ir: &mut Ir, value: Value, slot: Value) {
    Store::build(ir, value, slot, AffineMap::identity(0), &[]);
}

/// Gives each result of a loop or a condition a slot. That holds what comes into an iteration; if the
/// value is read after a statement has ended, [`separate`] gives it a second slot.
pub(super) fn demote_results(ir: &mut Ir, control: Op) -> Attempt {
    let results = Values::from_iter(ir.results(control));
    let each = ir.cast::<For>(control);
    if results.is_empty() {
        return Ok(());
    }
    let ends = Vec::from_iter(blocks_of(ir, control).filter_map(|block| ir.last_op(block)));
    for (index, &result) in results.iter().enumerate() {
        if !ir.is_used(result) && each.is_none_or(|it| !ir.is_used(it.iter_args(ir)[index])) {
            continue;
        }
        ir.focus(control);
        let inner = each.and_then(|each| take_inner_slot(ir, each, index));
        let slot = inner.map_or_else(|| new_slot(ir, ir.ty(result)), Ok)?;
        if let Some(each) = each {
            store(ir, each.inits(ir)[index], slot);
            // Statements before its first use stay free of the slot.
            let carried = each.iter_args(ir)[index];
            if let Some(first) = first_user(ir, carried, each) {
                let current = ir.at(Point::Before(first), |ir| load(ir, slot));
                ir.replace_all_uses(carried, current);
            }
        }
        if inner.is_none() {
            for &end in &ends {
                ir.at(Point::Before(end), |ir| store(ir, ir.operand(end, index), slot));
            }
        }
        let last = ir.at(Point::After(control), |ir| load(ir, slot));
        ir.replace_all_uses(result, last);
    }
    ends.iter().for_each(|&end| ir.set_operands(end, &[]));
    if let Some(each) = each {
        each.set_inits(ir, &[]);
        ir.erase_args(each.body(ir), |index| index > 0);
    }
    ir.rebuild(control, &[]);
    ir.erase_op(control);
    Ok(())
}

/// If a loop only hands a carried value to a slot and takes it back, as a sum over two loops does,
/// moves the slot to the cursor and leaves the value there throughout.
fn take_inner_slot(ir: &mut Ir, each: For, index: usize) -> Option<Value> {
    let carried = each.iter_args(ir)[index];
    let next = each.yielded(ir)[index];
    let first = ir.cast::<Store>(ir.users(carried).next()?)?;
    let last = ir.defined_by::<Load>(next)?;
    let slot = first.memref(ir);
    let alloca = ir.defined_by::<Alloca>(slot)?;
    let ops: [Op; 3] = [alloca.into(), first.into(), last.into()];
    let is_between = |user: Op| {
        let top = ir.ancestor_in(ir.region(each, 0), user).unwrap_or(user);
        let is_access = ir.is::<Load>(user) || ir.is::<Store>(user);
        is_access && !ir.is_before(top, first) && !ir.is_before(last, top)
    };
    let is_same_scalar = slot == last.memref(ir) && ir.ty(slot).rank() == Some(0);
    let is_direct = ops.iter().all(|&op| ir.parent_op(op) == Some(each.into()));
    let is_private = ir.has_one_use(carried) && ir.has_one_use(next);
    if !(is_same_scalar && is_direct && is_private && ir.users(slot).all(is_between)) {
        return None;
    }
    ir.replace_op(last, each.inits(ir)[index]);
    ir.erase_op(first);
    ir.move_op(alloca, ir.cursor());
    Some(slot)
}

/// Leaves each segment with no operand from another, but for buffers that are made there.
pub(super) fn separate(ir: &mut Ir, segments: &[Segment]) -> Attempt {
    let mut separator = Separator::default();
    for (index, segment) in segments.iter().enumerate() {
        separator.homes.extend(segment.ops.iter().map(|&op| (op, index)));
        separator.fetched = Mapping::new();
        for user in Vec::from_iter(segment.ops.iter().flat_map(|&op| ir.walk(op))) {
            for (position, operand) in Vec::from_iter(ir.operands(user).enumerate()) {
                if separator.home(ir, operand).is_some_and(|home| home != index) {
                    ir.focus(segment.ops[0]);
                    separator.fetch(ir, operand)?;
                    ir.set_operand(user, position, separator.fetched.value(operand));
                }
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct Separator {
    /// The segment of each op so far.
    homes: FxHashMap<Op, usize>,
    slots: FxHashMap<Value, Value>,
    /// What the current segment has made available.
    fetched: Mapping,
}

impl Separator {
    fn home(&self, ir: &Ir, value: Value) -> Option<usize> {
        let op = ir.defining_op(value).filter(|&op| !ir.is::<Alloca>(op))?;
        self.homes.get(&op).copied()
    }

    /// Whether a value follows from induction variables and invariants, by a few ops.
    fn is_recomputable(&self, ir: &Ir, value: Value) -> bool {
        let mut open = vec![value];
        for _ in 0..MAX_RECOMPUTED {
            open.retain(|&it| self.home(ir, it).is_some());
            let Some(op) = open.pop().and_then(|it| ir.defining_op(it)) else { return true };
            if !only_computes(ir, op) {
                return false;
            }
            open.extend(ir.operands(op));
        }
        false
    }

    /// Makes a value of another segment available at the cursor.
    fn fetch(&mut self, ir: &mut Ir, value: Value) -> Attempt {
        if self.home(ir, value).is_none() || self.fetched.value(value) != value {
            return Ok(());
        }
        let definition = ir.defining_op(value).expect("it has a home");
        if self.is_recomputable(ir, value) {
            for operand in Values::from_iter(ir.operands(definition)) {
                self.fetch(ir, operand)?;
            }
            self.homes.insert(ir.clone_op(definition, &mut self.fetched), NO_SEGMENT);
            return Ok(());
        }
        let save = |ir: &mut Ir| new_slot(ir, ir.ty(value)).inspect(|&slot| store(ir, value, slot));
        let slot = match self.slots.get(&value) {
            Some(&slot) => slot,
            None => ir.at(Point::After(definition), save)?,
        };
        self.slots.insert(value, slot);
        let loaded = load(ir, slot);
        self.homes.extend(ir.defining_op(loaded).map(|op| (op, NO_SEGMENT)));
        self.fetched.map_value(value, loaded);
        Ok(())
    }
}
