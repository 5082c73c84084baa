//! Rewrite patterns.

use crate::{Ir, Op, OpName, Rewritten};

/// A local rewrite, made with [`pattern`](macro@crate::pattern).
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    #[doc(hidden)]
    pub name: &'static str,
    /// The ops that it starts from; none means any.
    #[doc(hidden)]
    pub roots: &'static [fn() -> OpName],
    #[doc(hidden)]
    pub run: fn(Op, &mut Ir) -> Option<Rewritten>,
}

impl Pattern {
    /// The path of its function.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Tries the pattern on an op, with the cursor just before that op.
    #[inline]
    pub fn apply(&self, ir: &mut Ir, op: Op) -> Option<Rewritten> {
        if !self.roots.is_empty() && !self.roots.iter().any(|root| root() == ir.name(op)) {
            return None;
        }
        ir.focus(op);
        (self.run)(op, ir)
    }
}

impl OpName {
    /// The patterns that `--canonicalize` tries on this op. Apply them to no other kind of op.
    #[inline]
    #[doc(hidden)]
    pub fn canonical_patterns(self) -> &'static [Pattern] {
        &self.attached().patterns
    }
}
