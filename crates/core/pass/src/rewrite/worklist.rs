//! The ops that are yet to be visited.

use xopt_ir::Op;

/// A stack that holds each op once. All must be in one isolated op.
#[derive(Default)]
pub(super) struct Worklist {
    stack: Vec<Op>,
    /// By slot. A slot is reused after an erasure, so this says which op it is there for.
    waiting: Vec<Option<Op>>,
}

impl Worklist {
    /// Starts over with these ops, of which the last comes first.
    pub(super) fn refill(&mut self, ops: Vec<Op>) {
        self.waiting.clear();
        self.waiting.resize(ops.iter().map(|op| op.slot() + 1).max().unwrap_or(0), None);
        ops.iter().for_each(|&op| self.waiting[op.slot()] = Some(op));
        self.stack = ops;
    }

    pub(super) fn push(&mut self, op: Op) {
        if self.waiting.len() <= op.slot() {
            self.waiting.resize(op.slot() + 1, None);
        }
        if self.waiting[op.slot()].replace(op) != Some(op) {
            self.stack.push(op);
        }
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Op> {
        let op = self.stack.pop()?;
        self.waiting[op.slot()].take_if(|waiting| *waiting == op);
        Some(op)
    }
}
