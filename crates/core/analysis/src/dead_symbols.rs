//! Removes the symbols that nothing can reach.

use rustc_hash::FxHashSet;
use xopt_ir::Visibility;
use xopt_ir::prelude::*;

/// Erases the symbols in `root` that `eligible` picks and nothing can reach. Returns how many.
pub fn erase_dead_symbols(ir: &mut Ir, root: Op, eligible: impl Fn(&Ir, Op) -> bool) -> usize {
    // What is in a table that nobody outside can name is hidden too, whatever its own visibility.
    let is_hidden = |op: Op| {
        let mut outward = std::iter::once(op).chain(ir.ancestors(op)).take_while(|&it| it != root);
        ir.visibility(op) == Visibility::Nested && ir.parent_op(root).is_none()
            || outward.any(|it| ir.visibility(it) == Visibility::Private)
    };
    let may_go = |op: Op| {
        let in_table =
            || ir.parent_op(op).is_some_and(|parent| ir.has_trait(parent, Trait::SymbolTable));
        op != root
            && ir.has_trait(op, Trait::Symbol)
            && ir.symbol_name(op).is_some()
            && in_table()
            && is_hidden(op)
            && eligible(ir, op)
            && !ir.results(op).any(|result| ir.is_used(result))
    };
    let mut pending = vec![root];
    let mut live = FxHashSet::default();
    let mut candidates = Vec::new();
    while let Some(top) = pending.pop() {
        let mut walk = ir.walk(top);
        while let Some(op) = walk.next() {
            if op != top && may_go(op) {
                candidates.push(op);
                walk.skip_contents();
                continue;
            }
            ir.referenced_symbols(op, |symbol| {
                if ir.encloses(root, symbol) && may_go(symbol) && live.insert(symbol) {
                    pending.push(symbol);
                }
            });
        }
    }
    candidates.retain(|op| !live.contains(op));
    candidates.iter().for_each(|&op| _ = ir.erase_op(op));
    candidates.len()
}
