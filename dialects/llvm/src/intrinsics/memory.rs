//! Intrinsics on memory, the stack, variadic arguments and coroutines.

use xopt_ir::prelude::*;

use crate::constraints::*;
use crate::ops::access_op;
use crate::properties::IntegerAttr;
use crate::types::TokenType;

macro_rules! block_ops {
    ($($(#[$doc:meta])* $op:ident = $name:literal { $($fields:tt)* })*) => {$(
        access_op! {
            $(#[$doc])*
            #[op(name = $name)]
            pub struct $op {
                dst: Operand<Pointer>,
                $($fields)*,
                #[name = "isVolatile"]
                volatile: bool,
                arg_attrs: Option<DictionaryArray>,
                res_attrs: Option<DictionaryArray>,
            }
        }
    )*};
}

block_ops! {
    /// Copies bytes between places that are the same or do not overlap.
    Memcpy = "llvm.intr.memcpy" { src: Operand<Pointer>, len: Operand<Integer> }
    /// Copies bytes between places that may overlap.
    Memmove = "llvm.intr.memmove" { src: Operand<Pointer>, len: Operand<Integer> }
    /// Fills bytes with one value.
    Memset = "llvm.intr.memset" { value: Operand<Byte>, len: Operand<Integer> }
    /// A [`Memcpy`] that never becomes a call.
    MemcpyInline = "llvm.intr.memcpy.inline" { src: Operand<Pointer>, len: IntegerAttr }
    /// A [`Memset`] that never becomes a call.
    MemsetInline = "llvm.intr.memset.inline" { value: Operand<Byte>, len: IntegerAttr }
}

intrinsics! {
    [format = "$ptr attr-dict `:` type($ptr)",]
    { ptr: Operand<Pointer> }
    LifetimeStart = "llvm.intr.lifetime.start",
    LifetimeEnd = "llvm.intr.lifetime.end",
    StackRestore = "llvm.intr.stackrestore",
    VaStart = "llvm.intr.vastart",
    VaEnd = "llvm.intr.vaend",
    CoroResume = "llvm.intr.coro.resume",
}

intrinsics! {
    [format = "attr-dict `:` type($result)",]
    { result: Output<Compatible> }
    StackSave = "llvm.intr.stacksave",
    CoroAlign = "llvm.intr.coro.align",
    CoroSize = "llvm.intr.coro.size",
}

intrinsics! {
    [format = "$src `to` $dst attr-dict `:` type(operands)",]
    { dst: Operand<Pointer>, src: Operand<Pointer> }
    VaCopy = "llvm.intr.vacopy",
}

intrinsics! {
    [traits(SameOperandsAndResultType), format = "$ptr attr-dict `:` type($ptr)",]
    { ptr: Operand<Pointer>, result: Output<Pointer> }
    LaunderInvariantGroup = "llvm.intr.launder.invariant.group",
    StripInvariantGroup = "llvm.intr.strip.invariant.group",
}

intrinsics! {
    [format = "$size `,` $ptr attr-dict `:` type($ptr)",]
    { size: i64, ptr: Operand<Pointer>, result: Output<DefaultPointer> }
    InvariantStart = "llvm.intr.invariant.start",
}

intrinsics! {
    [format = "$start `,` $size `,` $ptr attr-dict `:` type($ptr)",]
    { start: Operand<DefaultPointer>, size: i64, ptr: Operand<Pointer> }
    InvariantEnd = "llvm.intr.invariant.end",
}

intrinsics! {
    []
    { ptr: Operand<Pointer>, rw: i32, hint: i32, cache: i32 }
    Prefetch = "llvm.intr.prefetch",
}

intrinsics! {
    [traits(Pure),]
    { global: Operand<Pointer>, result: Output<Compatible> }
    ThreadLocalAddress = "llvm.intr.threadlocal.address",
}

intrinsics! {
    [traits(Pure), same_type(ptr, result), format = "operands attr-dict `:` functional-type(operands, results)",]
    { ptr: Operand<Pointers>, mask: Operand<Ints>, result: Output<Pointers> }
    PtrMask = "llvm.intr.ptrmask",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { ptr: Operand<Pointer>, result: Output<Compatible> }
    CoroSave = "llvm.intr.coro.save",
    EhTypeidFor = "llvm.intr.eh.typeid.for",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { token: Operand<TokenType>, ptr: Operand<Pointer>, result: Output<Compatible> }
    CoroBegin = "llvm.intr.coro.begin",
    CoroFree = "llvm.intr.coro.free",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { handle: Operand<Pointer>, unwind: Operand<I1>, results: Operand<TokenType>, result: Output<Compatible> }
    CoroEnd = "llvm.intr.coro.end",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { align: Operand<I32>, promise: Operand<Pointer>, address: Operand<Pointer>,
      parts: Operand<Pointer>, result: Output<Compatible> }
    CoroId = "llvm.intr.coro.id",
}

intrinsics! {
    [format = "operands attr-dict `:` functional-type(operands, results)",]
    { handle: Operand<Pointer>, align: Operand<I32>, is_from: Operand<I1>, result: Output<Pointer> }
    CoroPromise = "llvm.intr.coro.promise",
}

intrinsics! {
    [format = "$save `,` $is_final attr-dict `:` type($result)",]
    { save: Operand<TokenType>, is_final: Operand<I1>, result: Output<Compatible> }
    CoroSuspend = "llvm.intr.coro.suspend",
}
