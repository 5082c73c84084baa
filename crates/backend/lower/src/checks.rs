//! Holds each access to a live buffer.
//!
//! In checked code a memref's first part is a handle to its buffer. An [`Extent`] reads the
//! addresses that the handle still allows, and a [`CheckAddress`] compares one with them. Only a
//! `Free` can change the answer, so the reading moves out of each loop that has none.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_arith::{Builder, IntPredicate};
use xopt_func::Func;
use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::calls::{CallTarget, reaching};
use crate::ops::{AddressToIndex, Allocate, Check, Extent, Free, StackRestore};

/// Ends the run unless a condition holds. `fault` says what is undefined.
pub(crate) fn require(ir: &mut Ir, condition: Value, fault: &str) {
    Check::build(ir, condition, Ident::new(fault));
}

/// Poison of a type that is held as a pointer is null.
pub(crate) fn require_pointer(ir: &mut Ir, pointer: Value) {
    let address = AddressToIndex::build(ir, pointer).result(ir);
    let is_set = Builder::new(ir).cmp(IntPredicate::Ne, address, 0);
    require(ir, is_set, "it depends on poison");
}

pub(crate) fn require_equal(ir: &mut Ir, a: Mixed, b: Mixed, fault: &str) {
    if a != b {
        let agree = Builder::new(ir).cmp(IntPredicate::Eq, a, b);
        require(ir, agree, fault);
    }
}

/// The op that made the buffer which `op` frees, if that is plain to see.
pub(crate) fn freed_allocation(ir: &Ir, op: Op) -> Option<Allocate> {
    ir.defined_by(ir.cast::<Free>(op)?.allocation(ir))
}

pub(crate) fn hoist_extents(ir: &mut Ir) {
    let frees_others = |op: Op| ir.is::<Free>(op) && freed_allocation(ir, op).is_none();
    let freeing = reaching(ir, frees_others);
    for function in Vec::from_iter(ir.walk(ir.root()).of_kind::<Func>()) {
        hoist_in(ir, function, &freeing);
    }
}

fn hoist_in(ir: &mut Ir, function: Func, freeing: &FxHashSet<CallTarget>) {
    // The ops during which a buffer that is older than they are may end.
    let mut barriers = FxHashSet::default();
    let mut is_calm = true;
    for op in ir.walk(function) {
        let frees =
            ir.is::<Free>(op) || CallTarget::of(ir, op).is_some_and(|it| freeing.contains(&it));
        is_calm &= !frees && !ir.is::<StackRestore>(op);
        if frees {
            let made = freed_allocation(ir, op);
            let is_older = |outer: &Op| made.is_none_or(|made| !ir.encloses(*outer, made));
            barriers.extend(ir.ancestors(op).take_while(is_older));
        }
    }
    let mut known = FxHashMap::default();
    for extent in Vec::from_iter(ir.walk(function).of_kind::<Extent>()) {
        let allocation = extent.allocation(ir);
        let may_leave =
            |outer: &Op| !barriers.contains(outer) && !ir.is_defined_inside(allocation, *outer);
        let outermost = ir.ancestors(extent).take_while(may_leave).last();
        let point = match ir.definition(allocation) {
            Definition::Result(op, _) if is_calm => Point::After(op),
            Definition::Argument(block, _) if is_calm => Point::Start(block),
            _ if let Some(outer) = outermost => Point::Before(outer),
            _ => continue,
        };
        let first = *known.entry((point, allocation, ir.fingerprint(extent))).or_insert(extent);
        if first == extent {
            ir.move_op(extent, point);
        } else {
            ir.replace_op(extent, first);
        }
    }
}
