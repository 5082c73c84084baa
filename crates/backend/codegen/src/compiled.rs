//! What both back ends give.

use gimli::write::CallFrameInstruction;
use xopt_ir::prelude::*;
use xopt_x86::Reference;

/// A place in code or data that holds the address of a symbol, or a distance to that.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Relocation {
    pub offset: u64,
    pub symbol: Ident,
    pub reference: Reference,
    pub addend: i64,
}

/// A function as machine code.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// Its symbol.
    pub name: Ident,
    /// They want an address that is a multiple of [`Compiled::ALIGNMENT`].
    pub bytes: Vec<u8>,
    /// What must be filled in.
    pub relocations: Vec<Relocation>,
    /// Where the code for each op begins, in order.
    pub positions: Vec<(u32, Op)>,
    /// How many of the bytes are instructions. Constants follow.
    pub(crate) instruction_bytes: usize,
    /// How its frame grows, each step with the end of its instruction.
    pub(crate) frame: Vec<(u32, CallFrameInstruction)>,
    /// The op for which xopt's own back end left it to Cranelift.
    pub(crate) uncovered: Option<Op>,
}

impl Compiled {
    /// That of the widest vector.
    pub const ALIGNMENT: usize = 64;

    pub(crate) fn new(name: Ident, bytes: Vec<u8>) -> Compiled {
        let instruction_bytes = bytes.len();
        Compiled {
            name,
            bytes,
            relocations: Vec::new(),
            positions: Vec::new(),
            instruction_bytes,
            frame: Vec::new(),
            uncovered: None,
        }
    }

    /// The op that the instruction at an offset is for.
    pub fn op_at(&self, offset: usize) -> Option<Op> {
        let after = self.positions.partition_point(|it| it.0 as usize <= offset);
        Some(self.positions[after.checked_sub(1)?].1)
    }
}
