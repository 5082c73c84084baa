//! Parts a statement whose stores want different orders of loops.

use rustc_hash::FxHashSet;
use xopt_ir::prelude::*;

use crate::model::{Access, Statement};

impl Statement {
    /// Parts it if it sums both along the rows of its two innermost loops and down their columns, as
    /// no one order of loops suits both. What the parts have in common, each does for itself.
    pub(crate) fn split(&self, ir: &Ir) -> Option<[Statement; 2]> {
        let [.., (_, outer), (_, inner)] = &self.counters[..] else { return None };
        let (outer, inner) = (outer.last_var()?, inner.last_var()?);
        let stores = self.accesses.iter().filter(|it| it.is_write);
        let (columns, rows): (Vec<&Access>, Vec<&Access>) = stores.partition(|it| it.has(inner));
        let is_plain = |&op: &Op| {
            self.access(op).is_some() || ir.has_no_effects(op) && ir.regions(op).is_empty()
        };
        if columns.is_empty()
            || rows.is_empty()
            || columns.iter().any(|it| it.has(outer))
            || !self.ops.iter().all(is_plain)
        {
            return None;
        }
        let parts = [&columns, &rows].map(|stores| self.slice(ir, stores));
        let touches = |part: &Statement, stores: &[&Access]| {
            stores.iter().any(|store| part.accesses.iter().any(|it| it.buffer == store.buffer))
        };
        (!touches(&parts[0], &rows) && !touches(&parts[1], &columns)).then_some(parts)
    }

    /// Some of its stores, with the ops that they need.
    fn slice(&self, ir: &Ir, stores: &[&Access]) -> Statement {
        let mut needed = FxHashSet::from_iter(stores.iter().map(|it| it.op));
        for &op in self.ops.iter().rev() {
            if needed.contains(&op) {
                needed.extend(ir.operands(op).filter_map(|it| ir.defining_op(it)));
            }
        }
        let mut part = self.clone();
        part.ops.retain(|op| needed.contains(op));
        part.accesses.retain(|it| needed.contains(&it.op));
        part
    }
}
