//! Finds every access to a stack slot, through constant offsets, unless its address escapes.

use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::intrinsics::*;
use crate::{AddrSpaceCast, Alloca, Bitcast, DataLayout, Gep, Load, Store};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Load,
    Store,
    Fill,
    /// A copy from other memory.
    CopyIn,
    CopyOut,
}

/// What an op does to some bytes of the slot.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) op: Op,
    pub(super) action: Action,
    pub(super) offset: u64,
    pub(super) size: u64,
}

pub(super) struct Uses {
    pub(super) layout: DataLayout,
    pub(super) accesses: Vec<Access>,
    /// The ops that derive pointers from it or only remark on it, each after the one whose result it uses.
    pub(super) bystanders: Vec<Op>,
}

/// The number of bytes that a fill or a copy takes, if it is constant and the op is not volatile.
fn block_size(ir: &Ir, op: Op) -> Option<u64> {
    if ir.attr(op, "isVolatile")? == true.into() {
        return None;
    }
    ir.attr(op, "len").or_else(|| ir.constant(ir.operand(op, 2)))?.as_int()?.to_u64()
}

fn action(ir: &Ir, layout: &DataLayout, Use { op, index, .. }: Use) -> Option<(Action, u64)> {
    if let Some(load) = ir.cast::<Load>(op) {
        return load
            .is_plain(ir)
            .then_some((Action::Load, layout.store_size_of(ir.ty(load.result(ir)))?));
    }
    if let Some(store) = ir.cast::<Store>(op) {
        return (store.is_plain(ir) && index == 1)
            .then_some((Action::Store, layout.store_size_of(ir.ty(store.value(ir)))?));
    }
    let action = if ir.is::<Memset>(op) || ir.is::<MemsetInline>(op) {
        Action::Fill
    } else if ir.is::<Memcpy>(op) || ir.is::<Memmove>(op) || ir.is::<MemcpyInline>(op) {
        if index == 0 { Action::CopyIn } else { Action::CopyOut }
    } else {
        return None;
    };
    Some((action, block_size(ir, op)?))
}

/// How far the pointer that an op gives is from the one that it takes.
fn step(ir: &Ir, layout: &DataLayout, op: Op) -> Option<i64> {
    let Some(gep) = ir.cast::<Gep>(op) else {
        let is_view = ir.is::<Bitcast>(op)
            || ir.is::<AddrSpaceCast>(op)
            || ir.is::<LaunderInvariantGroup>(op)
            || ir.is::<StripInvariantGroup>(op);
        return is_view.then_some(0);
    };
    if ir.ty(gep.result(ir)).is_vector() {
        return None;
    }
    let (constant, terms) = gep.offset(ir, layout)?;
    terms.into_iter().try_fold(constant, |sum, (index, factor)| {
        sum.checked_add(ir.const_i64(index)?.checked_mul(factor)?)
    })
}

impl Uses {
    /// Fails unless each access is inside the slot's first element.
    pub(super) fn of(slot: Alloca, ir: &Ir) -> Option<Uses> {
        let mut uses =
            Uses { layout: DataLayout::at(ir, slot), accesses: Vec::new(), bystanders: Vec::new() };
        let end = uses.layout.size_of(slot.elem_type(ir))?;
        let mut pending = vec![(slot.result(ir), 0i64)];
        while let Some((pointer, offset)) = pending.pop() {
            for at in ir.uses(pointer) {
                let op = at.op;
                if let Some((action, size)) = action(ir, &uses.layout, at) {
                    let offset =
                        u64::try_from(offset).ok().filter(|it| it.saturating_add(size) <= end)?;
                    uses.accesses.push(Access { op, action, offset, size });
                } else if let Some(step) = step(ir, &uses.layout, op) {
                    uses.bystanders.push(op);
                    pending.push((ir.result(op, 0), offset.checked_add(step)?));
                } else if is_remark(ir, op) {
                    uses.bystanders.push(op);
                } else {
                    return None;
                }
            }
        }
        // An op that is found twice copies within the slot.
        let mut seen = rustc_hash::FxHashSet::default();
        let is_apart = uses.accesses.iter().all(|it| seen.insert(it.op));
        let is_ended = |&op: &Op| {
            !ir.is::<InvariantStart>(op)
                || ir.users(ir.result(op, 0)).all(|it| uses.bystanders.contains(&it))
        };
        (is_apart && uses.bystanders.iter().all(is_ended)).then_some(uses)
    }

    /// Once nothing else uses their results.
    pub(super) fn erase_bystanders(&self, ir: &mut Ir) {
        let (ends, others): (Vec<Op>, Vec<Op>) =
            self.bystanders.iter().partition(|&&op| ir.is::<InvariantEnd>(op));
        for op in ends.into_iter().chain(others.into_iter().rev()) {
            if ir.contains(op) {
                ir.erase_op(op);
            }
        }
    }
}

fn is_remark(ir: &Ir, op: Op) -> bool {
    ir.is::<LifetimeStart>(op)
        || ir.is::<LifetimeEnd>(op)
        || ir.is::<InvariantStart>(op)
        || ir.is::<InvariantEnd>(op)
        || ir.is::<DbgDeclare>(op)
        || ir.is::<DbgValue>(op)
}

/// Builds the address that is some bytes past another.
pub(super) fn advanced(ir: &mut Ir, pointer: Value, bytes: u64) -> Value {
    if bytes == 0 {
        pointer
    } else {
        Gep::build(ir, pointer, Type::I8, &[Mixed::Constant(bytes as i64)]).result(ir)
    }
}
