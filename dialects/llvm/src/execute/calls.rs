//! Calls, and the few functions of the C library that lowered code needs.

use xopt_interp::{Data, Datum, Lifetime, Machine, Stop};
use xopt_ir::prelude::*;

use super::bytes;
use super::values::function_address;
use crate::{Call, DataLayout, Func, argument_range, ptr};

fn callee(op: Call, ir: &Ir, operands: &[Datum]) -> Result<Func, Stop> {
    if let Some(name) = op.callee(ir) {
        return ir
            .lookup_symbol(op, name)
            .and_then(|it| ir.cast(it))
            .ok_or_else(|| Stop::unsupported("its callee is no function"));
    }
    let address = bytes::address(&operands[0])?;
    let symbols = ir.symbol_table_of(op).and_then(|table| ir.entry_block(ir.region(table, 0)));
    let found =
        symbols.and_then(|block| ir.ops(block).find(|&it| function_address(ir, it) == address));
    let function: Func = found
        .and_then(|it| ir.cast(it))
        .ok_or_else(|| Stop::undefined("it calls what is no function"))?;
    let ty = function.function_type(ir);
    let given = ir.types_of(&op.arguments(ir));
    if !given.starts_with(&ty.params()) || ty.result() != op.result(ir).map(|it| ir.ty(it)) {
        return Err(Stop::undefined(format_args!(
            "it calls @{} with another type",
            function.sym_name(ir)
        )));
    }
    Ok(function)
}

pub(super) fn call(
    op: Call,
    ir: &Ir,
    layout: &DataLayout,
    operands: &[Datum],
    m: &mut Machine,
) -> Result<Option<Datum>, Stop> {
    let function = callee(op, ir, operands)?;
    let mut arguments = Data::from(&operands[argument_range(op.into(), ir)]);
    if ir.function_body(function).is_none() {
        if let Some(outcome) = library(function, ir, &arguments, m).transpose() {
            return outcome.map(Some);
        }
        if function.function_type(ir).variadic() {
            m.unspecified("it passes variadic arguments to the outside");
        }
    }
    m.stack_scope(|m| {
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Some(ty) = ir.arg_attr(function, index, "llvm.byval").and_then(Type::from_attr) {
                let size = bytes::size_of(layout, ty)?;
                let copy = bytes::allocate(m.memory_mut(), size, Lifetime::Stack)?;
                bytes::copy(m, copy, bytes::address(argument)?, size)?;
                *argument = Datum::index(copy);
            }
        }
        Ok(m.call(function.into(), arguments).map_err(|stop| stop.through_call(op.into()))?.pop())
    })
}

/// `None` if it is none of those known here. One that returns nothing gives poison.
fn library(
    function: Func,
    ir: &Ir,
    arguments: &[Datum],
    m: &mut Machine,
) -> Result<Option<Datum>, Stop> {
    let ty = function.function_type(ir);
    let allocates = ty.returned() == ptr() && ty.params().iter().all(|it| it.is_int());
    let count = |datum: &Datum| datum.int(0).map(|it| it.to_u64().unwrap_or(u64::MAX));
    let address = match (function.sym_name(ir).as_bytes(), arguments) {
        (b"malloc", [size]) | (b"aligned_alloc", [_, size]) if allocates => {
            bytes::allocate(m.memory_mut(), count(size)?, Lifetime::Heap)?
        }
        (b"calloc", [items, size]) if allocates => {
            let size = count(items)?.saturating_mul(count(size)?);
            let address = bytes::allocate(m.memory_mut(), size, Lifetime::Heap)?;
            bytes::fill(m, address, &Int::new(8, 0).into(), size)?;
            address
        }
        (b"free", [pointer]) if ty.params() == [ptr()] => {
            if bytes::address(pointer)? != 0 {
                let buffer = m.memory().bytes_at(bytes::address(pointer)?)?.0;
                if buffer.base != 0 {
                    return Err(Stop::undefined("it frees a pointer into the middle of a buffer"));
                }
                m.memory_mut().free(&buffer)?;
            }
            return Ok(Some(Datum::POISON));
        }
        (b"abort", []) => return Err(Stop::aborted("abort")),
        _ => return Ok(None),
    };
    Ok(Some(Datum::index(address)))
}
