//! The term of each value.

use rustc_hash::FxHashMap;
use xopt_facts::Term;
use xopt_ir::Definition;
use xopt_ir::prelude::*;

#[derive(Default)]
pub(super) struct Numbering {
    /// First results, which nearly all values are, by the slot of their op.
    results: Vec<Option<Term>>,
    others: FxHashMap<Value, Term>,
}

#[inline]
fn slot(ir: &Ir, value: Value) -> Option<usize> {
    match ir.definition(value) {
        Definition::Result(op, 0) => Some(op.slot()),
        _ => None,
    }
}

impl Numbering {
    #[inline]
    pub(super) fn insert(&mut self, ir: &Ir, value: Value, term: Term) {
        let Some(slot) = slot(ir, value) else {
            self.others.insert(value, term);
            return;
        };
        if slot >= self.results.len() {
            self.results.resize(2 * slot + 1, None);
        }
        self.results[slot] = Some(term);
    }

    #[inline]
    pub(super) fn get(&self, ir: &Ir, value: Value) -> Term {
        let term = match slot(ir, value) {
            Some(slot) => self.results.get(slot).copied().flatten(),
            None => self.others.get(&value).copied(),
        };
        term.expect("a value is numbered before its uses")
    }
}
