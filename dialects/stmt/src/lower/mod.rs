//! `--convert-stmt-to-scf`

mod expand;
mod numbers;
mod runtime;

use xopt_arith::Builder;
use xopt_facts::{Class, bools_like};
use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {xopt_cf as cf, xopt_memref as memref, xopt_scf as scf, xopt_vector as vector};

use crate::*;

/// The size of a `halide_buffer_t`.
const DESCRIPTOR_BYTES: i64 = 56;

/// Lowers flattened statements. Integers lose their signs, and handles become `i64` addresses.
#[pass(
    name = "convert-stmt-to-scf",
    title = "ConvertStmtToScf",
    consumes("stmt"),
    produces("arith", "cf", "func", "math", "memref", "scf", "vector")
)]
fn convert(
    root: Op,
    ir: &mut Ir,
    _: &mut PassCx,
    /// Makes each external function return the buffer arguments that it writes.
    return_outputs: bool,
) -> Result {
    let is_halide = |op| ir.name(op).dialect_name() == "stmt" || ir.attr(op, LINKAGE).is_some();
    if !ir.walk(root).any(is_halide) {
        return Ok(());
    }
    if return_outputs {
        for func in Vec::from_iter(ir.walk(root).of_kind::<Func>()) {
            return_written(ir, func);
        }
    }
    runtime::prepare(ir, root);
    let bodies =
        [Produce::name(), Consume::name(), HoistedStorage::name(), Atomic::name(), Fork::name()];
    let idle = [Let::name(), Prefetch::name(), Free::name()];
    let unflattened = [Realize::name(), Provide::name(), Read::name()];
    let refuse = |why: &str| Err::<Values, _>(why.to_string());
    numbers::rules(Conversion::of(&["stmt"]).map_type(signless))
        .rule_for(&bodies, in_order)
        .rule_for(&idle, |_, _, _| Ok(Values::new()))
        .rule_for(&unflattened, |_, _, _| refuse("arrays must be flattened first"))
        .rule(|_: Acquire, _, _| refuse("it must be made a task of the runtime first"))
        .rule(lower_if)
        .rule(lower_assert)
        .rule(lower_for)
        .rule(lower_allocate)
        .rule(lower_load)
        .rule(lower_store)
        .full(ir)
}

fn return_written(ir: &mut Ir, func: Func) {
    let linkage = ir.attr(func, LINKAGE).and_then(Attr::as_string);
    let (inputs, results) = func.signature(ir);
    let Some(entry) = ir.only_block(func.body(ir)) else { return };
    let writes = |user: Op, arg| ir.cast::<Store>(user).is_some_and(|it| it.buffer(ir) == arg);
    let is_output =
        |&arg: &Value| ir.ty(arg).is_memref() && ir.users(arg).any(|it| writes(it, arg));
    let outputs = Values::from_iter(ir.args(entry).iter().copied().filter(is_output));
    if linkage.is_some_and(|it| it != "internal")
        && results.is_empty()
        && let Some(end) = ir.terminator(entry)
    {
        ir.set_operands(end, &outputs);
        func.set_function_type(ir, Type::function(inputs, &ir.types_of(&outputs)));
    }
}

fn signless(ty: Type) -> Option<Type> {
    match *ty.lane().kind() {
        _ if Handle::of(ty).is_some() => Some(Type::I64),
        TypeKind::Int { width, sign: Some(_) } if ty.is_vector() || !ty.is_shaped() => {
            Some(ty.with_element(Type::int(width)))
        }
        _ => None,
    }
}

fn zero(ir: &mut Ir, ty: Type) -> Value {
    Builder::new(ir).value(0, ty)
}

fn to_index(ir: &mut Ir, value: Value, sign: Sign) -> Value {
    Builder::new(ir).cast(value, Type::INDEX, sign)
}

fn in_order(op: Op, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    for body in Vec::from_iter(ir.regions(op).iter().filter_map(|&it| ir.entry_block(it))) {
        cx.inline(ir, body, &[]);
    }
    Ok(Values::new())
}

fn lower_if(op: If, ir: &mut Ir, cx: &mut Converter) -> Result<scf::If, String> {
    let types = cx.types(&ir.result_types(op));
    let new = scf::If::build(ir, op.condition(ir), &types, |ir| cx.inline(ir, op.then(ir), &[]));
    Ok(op.otherwise(ir).map_or(new, |body| new.otherwise(ir, |ir| cx.inline(ir, body, &[]))))
}

fn lower_assert(op: Assert, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    let fails = Not::build(ir, op.condition(ir)).result(ir);
    scf::If::build(ir, fails, &[], |ir| {
        cx.inline(ir, op.message(ir), &[]);
        let never = zero(ir, Type::I1);
        cf::Assert::build(ir, never, "the pipeline failed an assertion".into());
        Values::new()
    });
    Ok(Values::new())
}

fn lower_for(op: For, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    let operands = [op.min(ir), op.extent(ir)];
    let b = Builder::new(ir);
    let [min, extent] = operands.map(|it| b.cast(it, Type::INDEX, Sign::Signed));
    let end = b.add(min, extent);
    let step = b.value(1, Type::INDEX);
    let mut body = |ir: &mut Ir, iv| {
        let iv = Builder::new(ir).cast(iv, Type::I32, Sign::Signed);
        cx.inline(ir, op.body(ir), &[iv])
    };
    if op.schedule(ir) == Schedule::Parallel {
        scf::Parallel::build(ir, &[min], &[end], &[step], &[], |ir, ivs| {
            body(ir, ivs[0]);
            scf::Reduce::build(ir, &[], |_, _, value, _| value);
        });
    } else {
        scf::For::build(ir, min, end, step, &[], |ir, iv, _| body(ir, iv));
    }
    Ok(Values::new())
}

/// The memory starts as zeros. It is released where its block ends, whether or not there is a `free`.
fn lower_allocate(op: Allocate, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let end = ir.parent_block(op).and_then(|it| ir.terminator(it)).ok_or("its block has no end")?;
    if op.custom_new(ir).is_some() || op.custom_delete(ir).is_some() {
        return Err("custom allocators are not supported".into());
    }
    let [count, is_wanted] = [op.count(ir), op.condition(ir)];
    let b = Builder::new(ir);
    let none = b.value(0, Type::I32);
    let count = b.select(is_wanted, b.max(count, none, Sign::Signed), none);
    let size = b.cast(count, Type::INDEX, Sign::Signed);
    let ty = cx.ty(ir.ty(op.result(ir)));
    let buffer = memref::Alloc::build(ir, &[size], &[], ty).into_value(ir);
    let [start, step] = [0, 1].map(|it| xopt_arith::index(ir, it));
    let initial = zero(ir, ty.element());
    scf::For::build(ir, start, size, step, &[], |ir, at, _| {
        memref::Store::build(ir, initial, buffer, &[at]).into_values(ir)
    });
    ir.at(Point::Before(end), |ir| memref::Dealloc::build(ir, buffer));
    Ok(buffer)
}

/// How an access reaches its elements.
enum Lanes {
    Element(Value),
    /// Adjacent elements, from this one on.
    Row(Value),
    /// An index and a mask for each lane.
    Gathered(Value, Value),
}

fn lanes(ir: &mut Ir, cx: &mut Converter, index: Value, mask: Option<Value>) -> Lanes {
    let ty = ir.ty(index);
    let sign = Class::sign(ty);
    let is_plain = mask.is_none() && Class::of(ty) == Class::Exact;
    let index = cx.value(ir, index);
    if !ty.is_vector() {
        return Lanes::Element(to_index(ir, index, sign));
    } else if is_plain && let Some(first) = expand::row_start(ir, index) {
        return Lanes::Row(to_index(ir, first, sign));
    }
    let indices = to_index(ir, index, sign);
    Lanes::Gathered(indices, mask.unwrap_or_else(|| xopt_arith::constant(ir, bools_like(ty), -1)))
}

fn lower_load(op: Load, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let buffer = cx.value(ir, op.buffer(ir));
    let ty = cx.ty(ir.ty(op.result(ir)));
    let mask = op.mask(ir);
    Ok(match (lanes(ir, cx, op.index(ir), mask), mask) {
        (Lanes::Element(at), None) => memref::Load::build(ir, buffer, &[at]).into_value(ir),
        (Lanes::Element(at), Some(mask)) => {
            let load = |ir: &mut Ir| memref::Load::build(ir, buffer, &[at]).into_values(ir);
            let choice =
                scf::If::build(ir, mask, &[ty], load).otherwise(ir, |ir| smallvec![zero(ir, ty)]);
            ir.result(choice, 0)
        }
        (Lanes::Row(at), _) => vector::Load::build(ir, buffer, &[at], ty).into_value(ir),
        (Lanes::Gathered(at, mask), _) => {
            let start = zero(ir, Type::INDEX);
            let unread = zero(ir, ty);
            vector::Gather::build(ir, buffer, &[start], at, mask, unread, ty).into_value(ir)
        }
    })
}

fn lower_store(op: Store, ir: &mut Ir, cx: &mut Converter) -> Result<Values, String> {
    let buffer = cx.value(ir, op.buffer(ir));
    let value = cx.value(ir, op.value(ir));
    let mask = op.mask(ir);
    let store = |ir: &mut Ir, at| memref::Store::build(ir, value, buffer, &[at]).into_values(ir);
    match (lanes(ir, cx, op.index(ir), mask), mask) {
        (Lanes::Element(at), None) => _ = store(ir, at),
        (Lanes::Element(at), Some(mask)) => _ = scf::If::build(ir, mask, &[], |ir| store(ir, at)),
        (Lanes::Row(at), _) => _ = vector::Store::build(ir, value, buffer, &[at]),
        (Lanes::Gathered(at, mask), _) => {
            let start = zero(ir, Type::INDEX);
            vector::Scatter::build(ir, buffer, &[start], at, mask, value, None);
        }
    }
    Ok(Values::new())
}
