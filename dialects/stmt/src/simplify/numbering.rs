//! The term of each value.

use rustc_hash::FxHashMap;
use xopt_facts::Term;
use xopt_ir::prelude::*;

pub(super) struct Numbering {
    /// The results of expressions, which nearly all values are, by the slot of their op.
    expressions: Vec<Option<Term>>,
    others: FxHashMap<Value, Term>,
}

impl Numbering {
    pub(super) fn with_capacity(ops: usize) -> Numbering {
        Numbering { expressions: vec![None; ops], others: FxHashMap::default() }
    }

    pub(super) fn insert(&mut self, value: Value, term: Term) {
        self.others.insert(value, term);
    }

    /// Numbers the only result of an op.
    #[inline]
    pub(super) fn insert_expression(&mut self, op: Op, term: Term) {
        if op.slot() >= self.expressions.len() {
            self.expressions.resize(2 * op.slot() + 1, None);
        }
        self.expressions[op.slot()] = Some(term);
    }

    #[inline]
    pub(super) fn get(&self, ir: &Ir, value: Value) -> Term {
        let expression = ir.defining_op(value).and_then(|op| *self.expressions.get(op.slot())?);
        expression.unwrap_or_else(|| self.others[&value])
    }
}
