//! Tells which ops need no second visit.
//!
//! The folds and canonical patterns of an op that works lane by lane look at the ops that it is computed from. If none
//! of those has changed since a visit found nothing to do, neither would another.

use xopt_ir::{Ir, Op, Trait};

/// When something last happened to an op. Zero is never.
#[derive(Clone, Copy, Default)]
struct Times {
    fruitless_visit: u32,
    change: u32,
}

#[derive(Default)]
pub(super) struct History {
    /// By slot. Building an op is a change, so one that reuses a slot is not taken for the last one there.
    times: Vec<Times>,
    now: u32,
}

impl History {
    #[inline]
    fn times(&mut self, op: Op) -> &mut Times {
        if self.times.len() <= op.slot() {
            self.times.resize(op.slot() + 64, Times::default());
        }
        &mut self.times[op.slot()]
    }

    #[inline]
    pub(super) fn note_visit(&mut self, op: Op) {
        self.now = self.now.saturating_add(1);
        self.times(op).fruitless_visit = self.now;
    }

    #[inline]
    pub(super) fn note_change(&mut self, op: Op) {
        self.times(op).change = self.now;
    }

    /// Leaves out the ops that are settled. Definitions should come before their uses.
    pub(super) fn drop_settled(&mut self, ir: &Ir, ops: &mut Vec<Op>) {
        if self.now == 0 {
            return;
        }
        ops.retain(|&op| {
            let name = ir.name(op);
            // Losing a use is a change, but none that the other users of a constant care about.
            if name.has_trait(Trait::ConstantLike) {
                self.times(op).change = 0;
                return true;
            }
            let mut change =
                if ir.regions(op).is_empty() { self.times(op).change } else { self.now };
            for source in ir.operands(op).filter_map(|it| ir.defining_op(it)) {
                change = change.max(self.times(source).change);
            }
            self.times(op).change = change;
            !name.can_evaluate() || self.times(op).fruitless_visit <= change
        });
    }
}
