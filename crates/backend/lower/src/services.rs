//! What lowered code needs from outside itself, as calls of functions whose names begin with `xopt.`.
//!
//! For trusted code, [`lower`](crate::lower) turns them into calls of the system's libraries. In checked
//! code they stay, and the JIT answers them. A buffer is known by a handle, which in trusted code is its address.

use xopt_ir::prelude::*;
use xopt_llvm_dialect::{self as llvm, Call, FuncType, ptr};

/// No module may have a symbol that begins so, followed by the name of a service or by `c.`.
const PREFIX: &str = "xopt.";
/// Stands before the name of a function of the C library, so that no symbol of the module can hide that.
const SYSTEM_PREFIX: &str = "xopt.c.";
const DETAIL: &str = "xopt.detail";

/// A service. Its arguments are pointers and `i64`, but for conditions, and where it takes any numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// `(bytes, alignment) -> handle`: makes a buffer on the heap.
    Allocate,
    /// `(handle)`: ends one.
    Free,
    /// As [`Service::Allocate`], until its function returns or a [`Service::StackRestore`] comes.
    StackAllocate,
    /// `() -> mark`
    StackSave,
    /// `(mark)`: ends the stack buffers that were made since.
    StackRestore,
    /// `(address) -> handle`, of a global.
    GlobalHandle,
    /// `(handle) -> address`
    Start,
    /// `(handle, bytes, reach, is_write) -> count`: at how many addresses from the start an access may begin,
    /// if `bytes` of it must be in the buffer and `reach` are touched. None, once the buffer has ended.
    Extent,
    /// `(handle)`: ends the run unless the buffer is live, since outside code is to get it.
    Share,
    /// `(allocated, address, bytes) -> handle`, for a buffer that outside code has returned.
    Adopt,
    /// `(index, size)`: ends the run unless `0 <= index < size`.
    CheckIndex,
    /// `(address, start, count, handle, is_write)`: ends the run unless the address is in that extent.
    CheckAddress,
    /// `(address, start, count, handle, is_write, first, last, size, limit)`: the same, for an address that lies from
    /// `first` to `last` if `size` is below `limit`.
    CheckAddressBetween,
    /// `(condition)`: ends the run unless it holds. The detail is the whole message.
    Check,
    /// `(condition)`: a `cf.assert`, whose message is the detail.
    Assert,
    /// `(numbers...)`. The detail is the type that they had, and then the text before each and after the last.
    Print,
    /// `(numbers...) -> i128`: the bits of a result of the [`Evaluation`](crate::Evaluation) in the detail.
    Evaluate,
    /// `(task, environment, count)`: splits the range from 0 to the unsigned count into parts, and calls
    /// `task(environment, start, end)` for each, on any threads.
    Parallel,
}

use Service::*;

/// The name, the parameters and the result of each.
#[rustfmt::skip]
const SERVICES: [(Service, &str, &str, &str); 18] = [
    (Allocate, "allocate", "ii", "p"),
    (Free, "free", "p", ""),
    (StackAllocate, "stack_allocate", "ii", "p"),
    (StackSave, "stack_save", "", "p"),
    (StackRestore, "stack_restore", "p", ""),
    (GlobalHandle, "global_handle", "p", "p"),
    (Start, "start", "p", "p"),
    (Extent, "extent", "piii", "i"),
    (Share, "share", "p", ""),
    (Adopt, "adopt", "ppi", "p"),
    (CheckIndex, "check_index", "ii", ""),
    (CheckAddress, "check_address", "ppipi", ""),
    (CheckAddressBetween, "check_address_between", "ppipippii", ""),
    (Check, "check", "b", ""),
    (Assert, "assert", "b", ""),
    (Print, "print", "...", ""),
    (Evaluate, "evaluate", "...", "w"),
    (Parallel, "parallel", "ppi", ""),
];

/// The type of a function, from a letter for each parameter and for any result: `p` for a pointer, `b` for
/// a bit, and `n`, `i` or `w` for 32, 64 or 128 bits. Dots stand for any more.
pub fn function_type(params: &str, result: &str) -> FuncType {
    let ty = |letter| match letter {
        'p' => Some(ptr()),
        'b' => Some(Type::I1),
        'n' => Some(Type::I32),
        'i' => Some(Type::I64),
        'w' => Some(Type::int(128)),
        _ => None,
    };
    let result = result.chars().find_map(ty).unwrap_or_else(llvm::void);
    FuncType::new(result, params.chars().filter_map(ty).collect(), params.ends_with('.'))
}

/// Builds a call, and declares its callee if that is the first.
fn call_declared(ir: &mut Ir, name: &str, ty: FuncType, args: &[Value]) -> Call {
    let name = Ident::new(name);
    let call = Call::named(ir, name, ty, args);
    ir.declare_symbol(call, name, |ir| llvm::Func::build(ir, name, ty));
    call
}

/// Builds a call of a function of the C library.
pub fn call_system(ir: &mut Ir, name: &str, ty: FuncType, args: &[Value]) -> Call {
    call_declared(ir, &[SYSTEM_PREFIX, name].concat(), ty, args)
}

/// The function of the C library that a symbol stands for, if [`call_system`] has declared it.
pub fn system_name(symbol: Ident) -> Option<Ident> {
    symbol.as_bytes().strip_prefix(SYSTEM_PREFIX.as_bytes()).map(Ident::new)
}

impl Service {
    /// The one that a symbol stands for.
    pub fn named(symbol: Ident) -> Option<Service> {
        let name = symbol.as_bytes().strip_prefix(PREFIX.as_bytes())?;
        SERVICES.iter().find(|it| it.1.as_bytes() == name).map(|it| it.0)
    }

    /// The one that an op calls.
    pub fn of(ir: &Ir, op: impl Into<Op>) -> Option<Service> {
        Service::named(ir.cast::<Call>(op)?.callee(ir)?)
    }

    /// The call of this service that gives a value.
    pub fn giving(self, ir: &Ir, value: Value) -> Option<Op> {
        ir.defining_op(value).filter(|&op| Service::of(ir, op) == Some(self))
    }

    /// Builds a call. An `index` is passed as an `i64`.
    pub(crate) fn call(self, ir: &mut Ir, args: &[Value]) -> Call {
        let (_, name, params, result) = SERVICES[self as usize];
        let passed = |&arg: &Value| {
            if ir.ty(arg) == Type::INDEX { crate::words::to_word(ir, arg) } else { arg }
        };
        let args = Values::from_iter(args.iter().map(passed));
        call_declared(ir, &[PREFIX, name].concat(), function_type(params, result), &args)
    }

    /// As [`Service::call`], for one with a result.
    pub(crate) fn value(self, ir: &mut Ir, args: &[Value]) -> Value {
        self.call(ir, args).into_value(ir)
    }

    /// As [`Service::call`], for one with a detail.
    pub(crate) fn call_with(self, ir: &mut Ir, args: &[Value], detail: Attr) -> Call {
        let call = self.call(ir, args);
        ir.set_attr(call, DETAIL, detail);
        call
    }

    /// What a call says beside its arguments.
    pub fn detail(ir: &Ir, call: impl Into<Op>) -> Attr {
        ir.attr(call, DETAIL).unwrap_or(Attr::UNIT)
    }
}

/// The type that the numbers of a [`Service::Print`] had, which may give integers a sign, and its texts.
pub fn print_format(detail: Attr) -> (Type, impl Iterator<Item = &'static [u8]>) {
    let items = detail.as_array().unwrap_or_default();
    let ty = items.first().and_then(|&it| Type::from_attr(it)).unwrap_or(Type::NONE);
    (ty, items.iter().filter_map(|text| Some(text.as_string()?.as_bytes())))
}

/// Refuses a module that has a symbol which would pass for a service.
pub(crate) fn check_names(ir: &Ir) -> Result {
    for op in ir.walk(ir.root()).skip_isolated().skip(1) {
        let is_reserved = |name| Service::named(name).is_some() || system_name(name).is_some();
        if ir.symbol_name(op).is_some_and(is_reserved) {
            return Err(crate::words::refusal(ir, op, "its name is reserved"));
        }
    }
    Ok(())
}
