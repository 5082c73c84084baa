//! `--convert-stmt-to-scf`

mod expand;
mod numbers;
mod runtime;

use xopt_facts::{Class, Number};
use xopt_func::Func;
use xopt_ir::prelude::*;
use xopt_pass::prelude::*;
use {
    xopt_arith as arith, xopt_cf as cf, xopt_memref as memref, xopt_scf as scf,
    xopt_vector as vector,
};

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
    if !ir
        .walk(root)
        .any(|op| ir.name(op).dialect_name() == "stmt" || ir.attr(op, LINKAGE).is_some())
    {
        return Ok(());
    }
    for func in Vec::from_iter(ir.walk(root).of_kind::<Func>().filter(|_| return_outputs)) {
        return_written(ir, func);
    }
    runtime::prepare(ir, root);
    let bodies = [Produce::name(), Consume::name(), HoistedStorage::name(), Atomic::name()];
    let idle = [Let::name(), Prefetch::name(), Free::name()];
    let unflattened = [Realize::name(), Provide::name(), Read::name()];
    numbers::rules(Conversion::of(&["stmt"]).map_type(signless))
        .rule_for(&bodies, in_order)
        .rule_for(&[Fork::name()], in_order)
        .rule_for(&idle, |_, _, _| Ok(Values::new()))
        .rule_for(&unflattened, |_, _, _| Err::<Values, _>("arrays must be flattened first".into()))
        .rule(|_: Acquire, _, _| {
            Err::<Values, _>("it must be made a task of the runtime first".into())
        })
        .rule(lower_if)
        .rule(lower_assert)
        .rule(lower_for)
        .rule(lower_allocate)
        .rule(lower_load)
        .rule(lower_store)
        .full(ir)
}

fn return_written(ir: &mut Ir, func: Func) -> Option<()> {
    ir.attr(func, LINKAGE)?.as_string().filter(|it| *it != "internal")?;
    let entry = ir.only_block(func.body(ir))?;
    let (inputs, results) = func.signature(ir);
    let writes = |user: Op, arg| ir.cast::<Store>(user).is_some_and(|it| it.buffer(ir) == arg);
    let is_output =
        |&arg: &Value| ir.ty(arg).is_memref() && ir.users(arg).any(|it| writes(it, arg));
    let outputs = Values::from_iter(ir.args(entry).iter().copied().filter(is_output));
    ir.set_operands(ir.terminator(entry).filter(|_| results.is_empty())?, &outputs);
    func.set_function_type(ir, Type::function(inputs, &ir.types_of(&outputs)));
    Some(())
}

fn signless(ty: Type) -> Option<Type> {
    match *ty.lane().kind() {
        _ if Handle::of(ty).is_some() => Some(Type::I64),
        TypeKind::Int { width, sign: Some(_) } if ty.is_vector() => {
            Some(ty.with_element(Type::int(width)))
        }
        TypeKind::Int { width, sign: Some(_) } if !ty.is_shaped() => Some(Type::int(width)),
        _ => None,
    }
}

fn zero(ir: &mut Ir, ty: Type) -> Value {
    arith::Constant::build(ir, Attr::splat(ty, Number::Int(0).to_scalar(ty))).result(ir)
}

/// Builds an op that has only operands and one result.
fn emit<T: OpKind>(ir: &mut Ir, args: &[Value], ty: Type) -> Value {
    let op = ir.build(OpState::new(T::name()).operands(args).results(&[ty]));
    ir.result(op, 0)
}

/// The same, where the result has the type of the last operand.
fn like<T: OpKind>(ir: &mut Ir, args: &[Value]) -> Value {
    emit::<T>(ir, args, ir.ty(args[args.len() - 1]))
}

fn to_index(ir: &mut Ir, value: Value, sign: Sign) -> Value {
    let ty =
        if ir.ty(value).is_vector() { ir.ty(value).with_element(Type::INDEX) } else { Type::INDEX };
    match sign {
        Sign::Signed => emit::<arith::IndexCast>(ir, &[value], ty),
        Sign::Unsigned => emit::<arith::IndexCastUI>(ir, &[value], ty),
    }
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
    let [min, extent] = [op.min(ir), op.extent(ir)].map(|it| to_index(ir, it, Sign::Signed));
    let end = like::<arith::AddI>(ir, &[min, extent]);
    let step = arith::constant(ir, Type::INDEX, 1);
    let mut body = |ir: &mut Ir, counter| {
        let counter = emit::<arith::IndexCast>(ir, &[counter], Type::I32);
        cx.inline(ir, op.body(ir), &[counter])
    };
    if op.schedule(ir) == Schedule::Parallel {
        scf::Parallel::build(ir, &[min], &[end], &[step], &[], |ir, counters| {
            body(ir, counters[0]);
            scf::Reduce::build(ir, &[], |_, _, value, _| value);
        });
    } else {
        scf::For::build(ir, min, end, step, &[], |ir, counter, _| body(ir, counter));
    }
    Ok(Values::new())
}

/// The memory starts as zeros. It is released where its block ends, whether or not there is a `free`.
fn lower_allocate(op: Allocate, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let end = ir.parent_block(op).and_then(|it| ir.terminator(it)).ok_or("its block has no end")?;
    if op.custom_new(ir).is_some() || op.custom_delete(ir).is_some() {
        return Err("custom allocators are not supported".into());
    }
    let none = zero(ir, Type::I32);
    let count = like::<arith::MaxSI>(ir, &[op.count(ir), none]);
    let count = like::<arith::Select>(ir, &[op.condition(ir), count, none]);
    let size = to_index(ir, count, Sign::Signed);
    let ty = cx.ty(ir.ty(op.result(ir)));
    let buffer = memref::Alloc::build(ir, &[size], &[], ty).into_value(ir);
    let [start, step] = [0, 1].map(|it| arith::index(ir, it));
    let initial = zero(ir, ty.element());
    scf::For::build(ir, start, size, step, &[], |ir, at, _| {
        memref::Store::build(ir, initial, buffer, &[at]).into_values(ir)
    });
    ir.at(Point::Before(end), |ir| memref::Dealloc::build(ir, buffer));
    Ok(buffer)
}

/// How an access reaches its elements.
enum Reach {
    Element(Value),
    /// Adjacent elements, from this one on.
    Row(Value),
    /// An index and a mask for each lane.
    Lanes(Value, Value),
}

fn reach(ir: &mut Ir, cx: &mut Converter, index: Value, mask: Option<Value>) -> Reach {
    let sign = Class::sign(ir.ty(index));
    let count = ir.ty(index).lane_count();
    let is_exact = Class::of(ir.ty(index)) == Class::Exact;
    let index = cx.value(ir, index);
    if !ir.ty(index).is_vector() {
        return Reach::Element(to_index(ir, index, sign));
    } else if let Some(first) = expand::row_start(ir, index).filter(|_| mask.is_none() && is_exact)
    {
        return Reach::Row(to_index(ir, first, sign));
    }
    let all = |ir: &mut Ir| arith::constant(ir, Type::vector(&[count as i64], Type::I1), -1);
    Reach::Lanes(to_index(ir, index, sign), mask.unwrap_or_else(|| all(ir)))
}

fn lower_load(op: Load, ir: &mut Ir, cx: &mut Converter) -> Result<Value, String> {
    let buffer = cx.value(ir, op.buffer(ir));
    let ty = cx.ty(ir.ty(op.result(ir)));
    let mask = op.mask(ir);
    Ok(match (reach(ir, cx, op.index(ir), mask), mask) {
        (Reach::Element(at), None) => memref::Load::build(ir, buffer, &[at]).into_value(ir),
        (Reach::Element(at), Some(mask)) => {
            let load = |ir: &mut Ir| memref::Load::build(ir, buffer, &[at]).into_values(ir);
            let choice =
                scf::If::build(ir, mask, &[ty], load).otherwise(ir, |ir| smallvec![zero(ir, ty)]);
            ir.result(choice, 0)
        }
        (Reach::Row(at), _) => vector::Load::build(ir, buffer, &[at], ty).into_value(ir),
        (Reach::Lanes(at, mask), _) => {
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
    match reach(ir, cx, op.index(ir), mask) {
        Reach::Element(at) => {
            let store =
                |ir: &mut Ir| memref::Store::build(ir, value, buffer, &[at]).into_values(ir);
            match mask {
                Some(mask) => _ = scf::If::build(ir, mask, &[], store),
                None => _ = store(ir),
            }
        }
        Reach::Row(at) => _ = vector::Store::build(ir, value, buffer, &[at]),
        Reach::Lanes(at, mask) => {
            let start = zero(ir, Type::INDEX);
            vector::Scatter::build(ir, buffer, &[start], at, mask, value, None);
        }
    }
    Ok(Values::new())
}
