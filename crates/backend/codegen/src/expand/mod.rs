//! Writes what neither back end has in terms of what both have: intrinsics as arithmetic and calls, and for
//! xopt's own back end, ops on vectors that it has no instruction for lane by lane.
//!
//! The new arithmetic is built in `arith`, and converted when all is done.

mod control;
mod floats;
mod integers;
mod memory;
mod vectors;

use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, ExtractElement, Func, InsertElement};
use xopt_native::{call_system, function_type};

use crate::target::Target;

/// The intrinsics that only tell something, and those that also give their first operand.
const HINTS: &str = "dbg.declare dbg.value dbg.label lifetime.start lifetime.end assume invariant.end var.annotation vaend \
    experimental.noalias.scope.decl";
const COPIES: &str = "expect expect.with.probability ssa.copy launder.invariant.group strip.invariant.group annotation \
    ptr.annotation threadlocal.address";

pub(crate) fn module(ir: &mut Ir, target: &Target) -> Result {
    let is_defined = |&op: &Op| ir.is::<Func>(op) && ir.function_body(op).is_some();
    let functions = Vec::from_iter(ir.isolated_children(ir.root()).into_iter().filter(is_defined));
    let revision = ir.revision();
    let level = target.level;
    let needs_heap = ir.for_each_isolated(&functions, |ir, _| {
        let needs_heap = memory::stack_on_heap(ir);
        control::indirect_branches(ir);
        rewrite(ir, expand);
        rewrite(ir, |ir, op| {
            floats::library_call(ir, op).or_else(|| integers::division_by_power(ir, op))
        });
        if let Some(level) = level {
            rewrite(ir, |ir, op| vectors::for_level(ir, op, level));
        }
        needs_heap
    });
    if needs_heap.contains(&true) {
        ir.link(memory::RELEASE.parse()?)?;
    }
    if ir.revision() == revision { Ok(()) } else { xopt_to_llvm::convert(ir) }
}

/// Replaces each op for which `build` gives results. It goes backwards, so that splitting blocks moves no op twice.
fn rewrite(ir: &mut Ir, build: impl Fn(&mut Ir, Op) -> Option<Values>) {
    for op in Vec::from_iter(ir.walk(ir.root()).skip(1)).into_iter().rev() {
        ir.focus(op);
        if let Some(results) = build(ir, op) {
            ir.replace_op(op, results);
        }
    }
}

fn expand(ir: &mut Ir, op: Op) -> Option<Values> {
    if ir.is::<llvm::Freeze>(op)
        || ir.is::<llvm::AddrSpaceCast>(op) && ir.ty(ir.result(op, 0)) == ir.ty(ir.operand(op, 0))
    {
        return Some(smallvec![ir.operand(op, 0)]);
    }
    if let Some(constant) = ir.cast(op) {
        return Some(smallvec![vectors::plain_constant(ir, constant)?]);
    }
    if let Some(atomic) = ir.cast(op) {
        return Some(smallvec![control::atomic_update(ir, atomic)?]);
    }
    let name = ir.name(op).as_str().strip_prefix("llvm.intr.")?;
    let x = Values::from_iter(ir.operands(op));
    if x.iter().copied().chain(ir.results(op)).any(|it| ir.ty(it).is_scalable()) {
        return None;
    }
    let is_among = |names: &str| names.split(' ').any(|it| it == name);
    let result = match name {
        _ if is_among(HINTS) => return Some(Values::new()),
        _ if is_among(COPIES) => x[0],
        "trap" | "debugtrap" | "ubsantrap" => {
            return Some(call_system(ir, "abort", function_type("", ""), &[]).into_values(ir));
        }
        "is.constant" | "invariant.start" => {
            llvm::Zero::build(ir, ir.ty(ir.result(op, 0))).result(ir)
        }
        _ if let Some(results) = memory::intrinsic(ir, op, name, &x) => return Some(results),
        _ => {
            let ty = ir.ty(ir.results(op).next()?);
            let built = integers::intrinsic(ir, name, &x, ty)
                .or_else(|| floats::intrinsic(ir, op, name, &x));
            built.or_else(|| vectors::intrinsic(ir, op, name, &x))?
        }
    };
    Some(smallvec![result])
}

/// A lane of a vector, or else the value itself.
fn lane(ir: &mut Ir, value: Value, index: usize) -> Value {
    if !ir.ty(value).is_vector() {
        return value;
    }
    let position = llvm::constant(ir, Type::I64, index as i64);
    ExtractElement::build(ir, value, position).result(ir)
}

/// A value of a type, from what `each` makes of the lanes that some operands have at each position.
fn by_lanes(
    ir: &mut Ir,
    operands: &[Value],
    ty: Type,
    mut each: impl FnMut(&mut Ir, &[Value]) -> Value,
) -> Value {
    if !ty.is_vector() {
        return each(ir, operands);
    }
    let mut vector = llvm::Poison::build(ir, ty).result(ir);
    for index in 0..ty.lane_count() {
        let lanes = Values::from_iter(operands.iter().map(|&it| lane(ir, it, index)));
        let number = each(ir, &lanes);
        let position = llvm::constant(ir, Type::I64, index as i64);
        vector = InsertElement::build(ir, vector, number, position).result(ir);
    }
    vector
}

fn structure(ir: &mut Ir, ty: Type, fields: &[Value]) -> Value {
    let mut whole = llvm::Poison::build(ir, ty).result(ir);
    for (position, &field) in (0..).zip(fields) {
        whole = llvm::InsertValue::build(ir, whole, field, &[position]).result(ir);
    }
    whole
}
