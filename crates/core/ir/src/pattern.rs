//! Rewrite patterns.

use crate::{Ir, Op, OpName, Rewritten};

/// A local rewrite, made with [`pattern`](macro@crate::pattern).
#[derive(Clone, Copy)]
pub struct Pattern {
    name: &'static str,
    roots: &'static [&'static str],
    run: Run,
}

type Run = &'static (dyn Fn(Op, &mut Ir) -> Option<Rewritten> + Sync);

opaque_debug!(Pattern);

impl Pattern {
    /// A pattern that is tried on any op. Reports call it `name`.
    pub const fn new(name: &'static str, run: Run) -> Pattern {
        Pattern { name, roots: &[], run }
    }

    /// The same, tried only on ops of these names. None means any.
    #[must_use]
    pub const fn on(self, roots: &'static [&'static str]) -> Pattern {
        Pattern { roots, ..self }
    }

    /// The path of its function.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Tries the pattern on an op, with the cursor just before that op.
    #[inline]
    pub fn apply(&self, ir: &mut Ir, op: Op) -> Option<Rewritten> {
        if !self.roots.is_empty() && !self.roots.contains(&ir.name(op).as_str()) {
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
