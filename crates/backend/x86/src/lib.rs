//! x86-64 code for the functions that `-O3` makes: loops, addresses, scalars, and AVX2 or AVX-512 vectors.
//!
//! It reads the `llvm` dialect, and declines a function that has anything else, which then goes to Cranelift.
//! [`split_vectors`] makes each vector fit a register, instructions are selected from the last op to the first,
//! `regalloc2` gives them registers, and they are encoded from a table.

mod emit;
mod encode;
mod machine;
mod select;
mod split;
mod table;

use xopt_ir::Cpu;
use xopt_ir::prelude::*;
use xopt_llvm_dialect::Func;

pub use select::has_vector_instruction;
pub use split::split_vectors;

/// The instructions that may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Those of `x86-64-v3`.
    Avx2,
    /// Those of `x86-64-v4`.
    Avx512,
}

impl Level {
    /// That of a processor, if it has one.
    pub fn of(cpu: Cpu) -> Option<Level> {
        match cpu.level() {
            Cpu::X86V3 => Some(Level::Avx2),
            Cpu::X86V4 => Some(Level::Avx512),
            _ => None,
        }
    }

    fn vector_bytes(self) -> usize {
        32 << self as usize
    }
}

/// How code refers to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// By its address, in eight bytes.
    Absolute,
    /// By its distance from the end of the four bytes that hold that.
    Relative,
    /// Likewise, but by that of its entry in the global offset table.
    Got,
    /// Likewise, in a call, which may go through the procedure linkage table.
    Call,
}

/// A compiled function. It keeps a frame pointer.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Code {
    /// Its instructions and then its constants. They want an address that is a multiple of 64.
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub instruction_bytes: usize,
    /// Each place that refers to a symbol.
    pub references: Vec<(u32, Ident, Reference)>,
    /// Where the code for each op begins, in order.
    pub positions: Vec<(u32, Op)>,
    /// The registers that it pushes after the frame pointer, each with the end of that instruction.
    pub saved: Vec<(u8, u32)>,
}

/// Whether LLVM returns a struct of so many integers and floats in registers, and not through a hidden first argument.
pub fn returns_in_registers(integers: usize, floats: usize) -> bool {
    integers <= 3 && floats <= 2
}

/// Compiles a function whose vectors are [split](split_vectors), or gives the first op that is not covered.
/// `reach` says how the address of a symbol is taken.
pub fn compile(
    ir: &Ir,
    func: Func,
    level: Level,
    reach: &dyn Fn(Ident) -> Reference,
) -> Result<Code, Op> {
    let function = select::function(ir, func, level, reach)?;
    let allocation = function.allocate_registers().ok_or(func)?;
    Ok(emit::function(&function, &allocation))
}
