//! The handles of terms, and sums of them.

use xopt_analysis::LinearExpr;
use xopt_ir::prelude::*;

/// Atoms in a linear expression. A longer sum is an atom itself, which keeps each step's time constant.
const MAX_ATOMS: usize = 12;

/// The number of a value in one `Facts`. That of an operator is above those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) u32);

impl Term {
    /// A small number for indexing side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Args = SmallVec<[Term; 4]>;

/// The normal form of a sum. Its atoms are terms that are no sums, the oldest first.
pub(crate) type Linear = LinearExpr<Term, i64, MAX_ATOMS>;
