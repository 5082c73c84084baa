//! Holds each access to a live buffer.
//!
//! In checked code a memref's first part is a handle to its buffer. A [`Service::Extent`] reads the
//! addresses that the handle still allows, and a [`Service::CheckAddress`] compares one with them. Only a
//! [`Service::Free`] can change the answer, so the reading moves out of each loop that has none.

use rustc_hash::{FxHashMap, FxHashSet};
use xopt_arith::{Builder, IntPredicate};
use xopt_ir::Mixed;
use xopt_ir::prelude::*;

use crate::calls::{CallTarget, reaching};
use crate::services::Service;
use crate::words::word;

/// Ends the run unless a condition holds. `fault` says what is undefined.
pub(crate) fn require(ir: &mut Ir, condition: Value, fault: &str) {
    require_for(ir, "this", condition, fault);
}

/// As [`require`], with a word for the op that is at fault.
pub(crate) fn require_for(ir: &mut Ir, op: &str, condition: Value, fault: &str) {
    let message = Attr::string(format!("{op} op has undefined behavior: {fault}"));
    Service::Check.call_with(ir, &[condition], message);
}

/// Poison of a type that is held as a pointer is null.
pub(crate) fn require_pointer(ir: &mut Ir, pointer: Value) {
    let address = xopt_llvm_dialect::PtrToInt::build(ir, pointer, Type::I64).result(ir);
    let is_set = Builder::new(ir).cmp(IntPredicate::Ne, address, 0);
    require(ir, is_set, "it depends on poison");
}

pub(crate) fn require_equal(ir: &mut Ir, a: Mixed, b: Mixed, fault: &str) {
    if a != b {
        let agree = Builder::new(ir).cmp(IntPredicate::Eq, a, b);
        require(ir, agree, fault);
    }
}

/// The call that made the buffer which a [`Service::Free`] ends, if that is plain to see.
pub(crate) fn freed_allocation(ir: &Ir, free: Op) -> Option<Op> {
    Service::Allocate.giving(ir, ir.operand(free, 0))
}

pub(crate) fn hoist_extents(ir: &mut Ir) {
    let frees_others =
        |op: Op| Service::of(ir, op) == Some(Service::Free) && freed_allocation(ir, op).is_none();
    let freeing = reaching(ir, frees_others);
    ir.for_each_isolated(&ir.isolated_children(ir.root()), |ir, _| hoist_in(ir, &freeing));
}

fn hoist_in(ir: &mut Ir, freeing: &FxHashSet<CallTarget>) {
    let function = ir.root();
    // The ops during which a buffer that is older than they are may end.
    let mut barriers = FxHashSet::default();
    let mut is_calm = true;
    let mut readings = Vec::new();
    for op in ir.walk(function) {
        let service = Service::of(ir, op);
        let is_free = service == Some(Service::Free);
        let frees = is_free || CallTarget::of(ir, op).is_some_and(|it| freeing.contains(&it));
        is_calm &= !frees && service != Some(Service::StackRestore);
        if frees {
            let made = if is_free { freed_allocation(ir, op) } else { None };
            let is_older = |outer: &Op| made.is_none_or(|made| !ir.encloses(*outer, made));
            barriers.extend(ir.ancestors(op).take_while(is_older));
        }
        if matches!(service, Some(Service::Start | Service::Extent)) {
            readings.push(op);
        }
    }
    let mut known = FxHashMap::default();
    for reading in readings {
        let handle = ir.operand(reading, 0);
        let may_leave =
            |outer: &Op| !barriers.contains(outer) && !ir.is_defined_inside(handle, *outer);
        let outermost = ir.ancestors(reading).take_while(may_leave).last();
        let point = match ir.definition(handle) {
            Definition::Result(op, _) if is_calm => Point::After(op),
            Definition::Argument(block, _) if is_calm => Point::Start(block),
            _ if let Some(outer) = outermost => Point::Before(outer),
            _ => continue,
        };
        let numbers =
            Vec::from_iter(ir.operands(reading).skip(1).filter_map(|it| ir.const_i64(it)));
        let first = *known.entry((point, handle, numbers.clone())).or_insert(reading);
        if first != reading {
            ir.replace_op(reading, first);
            continue;
        }
        ir.move_op(reading, point);
        ir.focus(reading);
        for (index, number) in (1..).zip(numbers) {
            let number = word(ir, number);
            ir.set_operand(reading, index, number);
        }
    }
}
