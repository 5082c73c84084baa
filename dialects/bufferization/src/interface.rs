//! What `one-shot-bufferize` asks of an op.

use xopt_ir::AsOp;
use xopt_ir::prelude::*;
use xopt_tensor::{DestinationStyle, tied_init};

use crate::buffers::Buffers;

/// What an op does with the buffer of a tensor operand.
///
/// For an op that implements [`Subset`](xopt_tensor::Subset), it holds of the part alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// Whether the elements matter to it.
    pub reads: bool,
    /// Whether it changes the buffer. If others still need the tensor, it is given a copy.
    pub writes: bool,
    /// Whether it keeps the buffer, or hands it to code that no analysis sees.
    pub escapes: bool,
}

impl Access {
    /// It takes only the shape, or gives a [view](Source::View).
    pub const NONE: Access = Access { reads: false, writes: false, escapes: false };
    /// It only reads.
    pub const READ: Access = Access { reads: true, ..Access::NONE };
    /// It writes every element, and reads none.
    pub const OVERWRITE: Access = Access { writes: true, ..Access::NONE };
    /// It writes, and reads or keeps some elements.
    pub const UPDATE: Access = Access { reads: true, ..Access::OVERWRITE };
}

/// Where the buffer of a tensor result comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The op allocates it.
    Fresh,
    /// The op allocates it, and its elements do not matter.
    Undefined,
    /// It is there already, and nothing changes it. It may be written only if `is_writable`.
    Outside {
        /// Whether it is the result's alone.
        is_writable: bool,
    },
    /// It is that of this operand.
    Same(usize),
    /// It is some or all of that of this operand, in any shape.
    View(usize),
    /// It is that of one of these operands.
    AnyOf(Vec<usize>),
}

/// An op on tensors that can work on buffers. The defaults suit one in [`DestinationStyle`].
pub trait Bufferize: AsOp {
    /// Replaces it, before any analysis, by ops that are easier to convert. The cursor is before it.
    fn prepare(&self, _ir: &mut Ir) {}

    /// What it does with a tensor operand. By default it updates its inits, and reads the rest.
    fn access(&self, ir: &Ir, operand: usize) -> Access {
        let style = ir.interface::<dyn DestinationStyle>(self.as_op());
        if style.is_some_and(|it| it.inits(ir).contains(&operand)) {
            Access::UPDATE
        } else {
            Access::READ
        }
    }

    /// Where a tensor result is. By default it is in its init, if it has one.
    fn source(&self, ir: &Ir, result: usize) -> Source {
        tied_init(ir, ir.result(self.as_op(), result)).map_or(Source::Fresh, Source::Same)
    }

    /// Whether two operands may be one buffer, since each element is read before it is written and never after.
    fn is_elementwise(&self, _ir: &Ir, _read: usize, _written: usize) -> bool {
        false
    }

    /// Builds the op's work at the cursor, and gives what stands for its results, with a buffer for each tensor.
    /// By now each tensor operand has been replaced by its buffer. An error is the reason that it cannot.
    fn bufferize(&self, ir: &mut Ir, cx: &mut Buffers) -> Result<Values, String>;
}
