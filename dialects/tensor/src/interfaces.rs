//! What passes ask of ops on tensors, in any dialect.

use std::ops::Range;

use xopt_ir::Mixed;
use xopt_ir::prelude::*;
use xopt_shapes::Slice;

/// An op whose results are new versions of some of its operands, the inits, and have their shapes.
pub trait DestinationStyle {
    /// Which operands are the inits. Those that are tensors go with the results, in order.
    fn inits(&self, ir: &Ir) -> Range<usize>;

    /// Whether it would be valid with operands of these types, which say more of their sizes.
    fn accepts(&self, _ir: &Ir, _operands: &[Type]) -> bool {
        true
    }
}

/// The number of the operand that a result is a new version of.
pub fn tied_init(ir: &Ir, result: Value) -> Option<usize> {
    let op = ir.defining_op(result)?;
    let index = ir.results(op).position(|it| it == result)?;
    let inits = ir.interface::<dyn DestinationStyle>(op)?.inits(ir);
    inits.filter(|&init| ir.ty(ir.operand(op, init)).is_tensor()).nth(index)
}

/// An op that can tell the sizes of its results from its operands.
pub trait ResultSizes {
    /// A size of its only result, if that is a constant or a value that exists already.
    fn known_size(&self, _ir: &Ir, _dim: usize) -> Option<Mixed> {
        None
    }

    /// Builds a size of a result at the cursor.
    fn build_size(&self, ir: &mut Ir, _result: usize, dim: usize) -> Option<Mixed> {
        self.known_size(ir, dim)
    }
}

/// An op whose one result is a part of a tensor, or a tensor with a part replaced.
pub trait Subset {
    /// The part, unless the op has a form that does more, such as one with a mask.
    fn part(&self, ir: &Ir) -> Option<Part>;
}

/// What a [`Subset`] op works on. Reading a part and writing it back must change nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// The operand that is the whole tensor.
    pub whole: usize,
    /// The operand that replaces the part, if the op inserts.
    pub inserted: Option<usize>,
    /// The elements, all of which lie in the tensor.
    pub slice: Slice,
    /// How they are arranged in the part, if its type does not tell.
    pub order: Option<AffineMap>,
}
