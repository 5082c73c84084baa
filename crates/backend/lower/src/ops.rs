//! The `xopt` dialect: memory as plain pointers, and what needs a runtime. Only back ends read it,
//! and it may change in any release.

use xopt_ir::prelude::*;

dialect!(name = "xopt");

/// An address.
#[typedef(name = "xopt.ptr")]
pub struct Ptr {}

/// The type of addresses.
pub fn pointer() -> Type {
    Ptr::new().into()
}

/// The address `count` times `stride` bytes on from `base`.
#[op(name = "xopt.offset", traits(Pure), same_type(base, result))]
pub struct Offset {
    base: Operand<Ptr>,
    count: Operand<Index>,
    stride: i64,
    /// Whether both addresses are known to be in one buffer.
    in_bounds: Flag,
    result: Output<Ptr>,
}

/// An address as a number.
#[op(name = "xopt.address_to_index", traits(Pure))]
pub struct AddressToIndex {
    address: Operand<Ptr>,
    result: Output<Index>,
}

/// Reads a value. An integer has 8, 16, 32 or more bits, a power of two.
#[op(name = "xopt.load")]
pub struct Load {
    address: Operand<Ptr>,
    alignment: i64,
    result: Output<AnyType>,
}

/// Writes a value, of a type that [`Load`] reads.
#[op(name = "xopt.store")]
pub struct Store {
    value: Operand<AnyType>,
    address: Operand<Ptr>,
    alignment: i64,
}

/// Reads the lanes that `mask` picks, and takes the others from `pass_thru`.
#[op(name = "xopt.masked_load", same_type(pass_thru, result))]
pub struct MaskedLoad {
    address: Operand<Ptr>,
    mask: Operand<BoolLike>,
    pass_thru: Operand<AnyVector>,
    alignment: i64,
    result: Output<AnyVector>,
}

/// Writes the lanes that `mask` picks.
#[op(name = "xopt.masked_store")]
pub struct MaskedStore {
    value: Operand<AnyVector>,
    address: Operand<Ptr>,
    mask: Operand<BoolLike>,
    alignment: i64,
}

/// In one step, reads an integer and, if it is `expected`, writes `new`.
#[op(name = "xopt.compare_exchange", same_type(expected, new, found))]
pub struct CompareExchange {
    address: Operand<Ptr>,
    expected: Operand<AnyInt>,
    new: Operand<AnyInt>,
    found: Output<AnyInt>,
}

/// A hint that an address will be used.
#[op(name = "xopt.prefetch")]
pub struct Prefetch {
    address: Operand<Ptr>,
    is_write: bool,
    locality: i32,
    is_data: bool,
}

/// Makes a buffer on the heap.
#[op(name = "xopt.allocate")]
pub struct Allocate {
    bytes: Operand<Index>,
    alignment: i64,
    /// What stands for the buffer in a [`Free`] or an [`Extent`]. It may be the address.
    allocation: Output<Ptr>,
    address: Output<Ptr>,
}

/// Ends a buffer on the heap.
#[op(name = "xopt.free")]
pub struct Free {
    allocation: Operand<Ptr>,
}

/// Makes a buffer that lasts until its function returns, or until a [`StackRestore`].
#[op(name = "xopt.stack_allocate")]
pub struct StackAllocate {
    bytes: Operand<Index>,
    alignment: i64,
    allocation: Output<Ptr>,
    address: Output<Ptr>,
}

/// Marks the top of the stack.
#[op(name = "xopt.stack_save")]
pub struct StackSave {
    mark: Output<Ptr>,
}

/// Ends the stack buffers that were made since a mark.
#[op(name = "xopt.stack_restore")]
pub struct StackRestore {
    mark: Operand<Ptr>,
}

/// A buffer that lasts as long as the program.
#[op(name = "xopt.global", traits(Symbol))]
pub struct Global {
    sym_name: SymbolName,
    sym_visibility: Option<Ident>,
    bytes: i64,
    alignment: i64,
    is_constant: bool,
    /// A dense tensor of bytes. Without this, the buffer is defined elsewhere.
    initial_value: Option<AnyAttr>,
}

impl Global {
    /// The bytes that are repeated to fill it, unless it is defined elsewhere.
    pub fn contents(self, ir: &Ir) -> Option<xopt_ir::Bytes> {
        Some(self.initial_value(ir)?.as_dense()?.bytes().clone())
    }
}

/// The address of a [`Global`].
#[op(name = "xopt.address_of", traits(Pure))]
pub struct AddressOf {
    global: SymbolRef,
    allocation: Output<Ptr>,
    address: Output<Ptr>,
}

/// Ends the run unless `0 <= index < size`.
#[op(name = "xopt.check_index")]
pub struct CheckIndex {
    index: Operand<Index>,
    size: Operand<Index>,
}

/// The addresses at which an access to a buffer may start: `count` of them, from `start`. There are
/// none once the buffer has ended.
#[op(name = "xopt.extent")]
pub struct Extent {
    allocation: Operand<Ptr>,
    /// How many bytes must be in the buffer.
    bytes: i64,
    /// How many are read, if a vector may run past the end.
    reach: i64,
    is_write: bool,
    start: Output<Ptr>,
    count: Output<Index>,
}

/// Ends the run unless an address is among those of an [`Extent`].
#[op(name = "xopt.check_address")]
pub struct CheckAddress {
    address: Operand<Ptr>,
    start: Operand<Ptr>,
    count: Operand<Index>,
    allocation: Operand<Ptr>,
    is_write: bool,
}

/// Ends the run unless a condition holds.
#[op(name = "xopt.check")]
pub struct Check {
    condition: Operand<I1>,
    /// What is undefined.
    fault: Ident,
}

/// Writes numbers to standard output, with a piece of text before each and one after the last.
#[op(name = "xopt.print", custom_build)]
pub struct Print {
    numbers: Operands<AnyType>,
    /// The type that the numbers were written with, which may give integers a sign.
    written_type: Type,
    text_list: AnyAttr,
}

impl Print {
    pub(crate) fn build(
        ir: &mut Ir,
        numbers: &[Value],
        written_type: Type,
        texts: &[Vec<u8>],
    ) -> Print {
        let texts = Vec::from_iter(texts.iter().map(Attr::string));
        Print::build_bare(ir, numbers, written_type, Attr::array(&texts))
    }

    /// The pieces of text.
    pub fn texts(self, ir: &Ir) -> impl Iterator<Item = &'static [u8]> + use<> {
        let texts = self.text_list(ir).as_array().unwrap_or_default();
        texts.iter().filter_map(|text| Some(text.as_string()?.as_bytes()))
    }
}

/// Splits the range from 0 to `count`, which is unsigned, into parts, and calls
/// `task(environment, start, end)` for each, on any threads.
#[op(name = "xopt.parallel")]
pub struct Parallel {
    task: SymbolRef,
    environment: Operand<Ptr>,
    count: Operand<Index>,
}
