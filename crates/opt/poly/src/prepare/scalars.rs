//! Values that pass from one statement to another are computed again, or go through stack slots.

use rustc_hash::FxHashMap;
use xopt_affine::{For, Load, Store};
use xopt_ir::prelude::*;
use xopt_memref::Alloca;
use xopt_scev::ScalarEvolution;

use super::{Run, blocks_of};
use crate::{Attempt, require};

/// How many ops are copied into a statement rather than have it load their result.
const MAX_RECOMPUTED: usize = 16;

/// Computes each carried integer that has a closed form from the counters, so that it no longer ties
/// iterations together.
pub(crate) fn synthesize_carried_integers(ir: &mut Ir, function: Op) {
    let is_open = |each: &For, index: usize| {
        let carried = each.iter_args(ir)[index];
        ir.ty(carried).int_width().is_some() && !ir.is_used(ir.result(*each, index))
    };
    let loops = ir.walk(function).skip_isolated().of_kind::<For>();
    let carried = Vec::from_iter(loops.flat_map(|each| {
        (0..each.iter_args(ir).len())
            .filter(move |&index| is_open(&each, index))
            .map(move |index| (each, index))
    }));
    if carried.is_empty() {
        return;
    }
    let mut scev = ScalarEvolution::new(ir, function);
    let mut closed = Vec::new();
    for (each, index) in carried {
        let old = each.iter_args(ir)[index];
        let start = ir.first_op(each.body(ir)).expect("a body ends in a yield");
        let expr = scev.evolution(ir, old);
        if scev.is_recomputable(ir, expr, ir.region(each, 0)) {
            closed.extend(
                scev.expand(ir, expr, ir.ty(old), start)
                    .filter(|&new| new != old)
                    .map(|new| (old, new)),
            );
        }
    }
    closed.into_iter().for_each(|(old, new)| ir.replace_all_uses(old, new));
}

fn new_slot(ir: &mut Ir, ty: Type) -> Attempt<Value> {
    require!(
        ty.width().is_some() || ty.is_vector(),
        "a '{ty}' passes from one statement to another"
    );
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
        let carried = each.map(|each| (each, each.iter_args(ir)[index]));
        if !ir.is_used(result) && carried.is_none_or(|it| !ir.is_used(it.1)) {
            continue;
        }
        ir.focus(control);
        let inner = carried.and_then(|(each, _)| take_inner_slot(ir, each, index));
        let slot = inner.map_or_else(|| new_slot(ir, ir.ty(result)), Ok)?;
        if let Some((each, carried)) = carried {
            store(ir, each.inits(ir)[index], slot);
            // Statements before its first use stay free of the slot.
            let users =
                ir.users(carried).filter_map(|user| ir.ancestor_in(ir.region(each, 0), user));
            if let Some(first) =
                users.reduce(|a, b| if b != a && ir.is_before(b, a) { b } else { a })
            {
                let current = ir.at(Point::Before(first), |ir| load(ir, slot));
                ir.replace_all_uses(carried, current);
            }
        }
        for &end in ends.iter().filter(|_| inner.is_none()) {
            ir.at(Point::Before(end), |ir| store(ir, ir.operand(end, index), slot));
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
    let (carried, next) = (each.iter_args(ir)[index], each.yielded(ir)[index]);
    let first = ir.cast::<Store>(ir.users(carried).next()?)?;
    let last = ir.defined_by::<Load>(next)?;
    let slot = Some(first.memref(ir))
        .filter(|&it| it == last.memref(ir) && ir.ty(it).rank() == Some(0))?;
    let alloca = ir.defined_by::<Alloca>(slot)?;
    let is_direct = [alloca.into(), first.into(), last.into()]
        .iter()
        .all(|&op: &Op| ir.parent_op(op) == Some(each.into()));
    let is_between = |user: Op| {
        let top = ir.ancestor_in(ir.region(each, 0), user).unwrap_or(user);
        (ir.is::<Load>(user) || ir.is::<Store>(user))
            && !ir.is_before(top, first)
            && !ir.is_before(last, top)
    };
    if !is_direct
        || !ir.has_one_use(carried)
        || !ir.has_one_use(next)
        || !ir.users(slot).all(is_between)
    {
        return None;
    }
    ir.replace_op(last, each.inits(ir)[index]);
    ir.erase_op(first);
    ir.move_op(alloca, ir.cursor());
    Some(slot)
}

/// Leaves each run with no operand from another, but for buffers that are made there.
pub(super) fn separate(ir: &mut Ir, runs: &[Run]) -> Attempt {
    let homes =
        runs.iter().enumerate().flat_map(|(index, run)| run.ops.iter().map(move |&op| (op, index)));
    let mut it =
        Separator { homes: homes.collect(), slots: FxHashMap::default(), at_hand: Mapping::new() };
    for (index, run) in runs.iter().enumerate() {
        it.at_hand = Mapping::new();
        for user in run.ops.iter().flat_map(|&op| ir.walk(op)).collect::<Vec<_>>() {
            for (position, operand) in Values::from_iter(ir.operands(user)).into_iter().enumerate()
            {
                if it.home(ir, operand).is_some_and(|home| home != index) {
                    ir.focus(run.ops[0]);
                    let local = it.fetch(ir, operand)?;
                    ir.set_operand(user, position, local);
                }
            }
        }
    }
    Ok(())
}

struct Separator {
    homes: FxHashMap<Op, usize>,
    slots: FxHashMap<Value, Value>,
    /// What the current run has fetched.
    at_hand: Mapping,
}

impl Separator {
    fn home(&self, ir: &Ir, value: Value) -> Option<usize> {
        let op = ir.defining_op(value).filter(|&op| !ir.is::<Alloca>(op))?;
        self.homes.get(&op).copied()
    }

    /// Whether a value follows from counters and invariants, by a few ops.
    fn is_recomputable(&self, ir: &Ir, value: Value) -> bool {
        let mut open = vec![value];
        for _ in 0..MAX_RECOMPUTED {
            open.retain(|&it| self.home(ir, it).is_some());
            let Some(op) = open.pop().and_then(|it| ir.defining_op(it)) else { return true };
            if !ir.regions(op).is_empty() || !ir.has_no_effects(op) {
                return false;
            }
            open.extend(ir.operands(op));
        }
        false
    }

    /// Makes a value of another run available at the cursor.
    fn fetch(&mut self, ir: &mut Ir, value: Value) -> Attempt<Value> {
        let is_missing = self.home(ir, value).is_some() && self.at_hand.value(value) == value;
        let Some(definition) = ir.defining_op(value).filter(|_| is_missing) else {
            return Ok(self.at_hand.value(value));
        };
        if self.is_recomputable(ir, value) {
            for operand in Values::from_iter(ir.operands(definition)) {
                self.fetch(ir, operand)?;
            }
            let copy = ir.clone_op(definition, &mut self.at_hand);
            // A later run may find the copy among the operands of what it fetches.
            self.homes.insert(copy, usize::MAX);
            return Ok(self.at_hand.value(value));
        }
        let save = |ir: &mut Ir| new_slot(ir, ir.ty(value)).inspect(|&slot| store(ir, value, slot));
        let slot = match self.slots.get(&value) {
            Some(&slot) => slot,
            None => ir.at(Point::After(definition), save)?,
        };
        self.slots.insert(value, slot);
        let loaded = load(ir, slot);
        self.homes.extend(ir.defining_op(loaded).map(|op| (op, usize::MAX)));
        self.at_hand.map_value(value, loaded);
        Ok(loaded)
    }
}
