//! Who refers to which symbol.

use rustc_hash::FxHashSet;
use xopt_ir::Visibility;
use xopt_ir::prelude::*;

/// The names after an `@` in the text of an attribute that no linked dialect can read.
fn names_in(text: &[u8]) -> impl Iterator<Item = Ident> {
    text.split(|&byte| byte == b'@').skip(1).map(|rest| match rest.strip_prefix(b"\"") {
        Some(quoted) => Ident::new(quoted.split(|&byte| byte == b'"').next().unwrap_or_default()),
        None => Ident::new(
            rest.split(|byte| !byte.is_ascii_alphanumeric() && !b"_$.".contains(byte))
                .next()
                .unwrap_or_default(),
        ),
    })
}

/// Visits each symbol that an op's attributes may refer to, the tables on the way included.
pub fn referenced_symbols(ir: &Ir, user: Op, mut visit: impl FnMut(Op)) {
    let mut follow = |path: &[Ident]| {
        // An unregistered op on the way might be a table too, so this may find more than is meant.
        let mut at =
            ir.ancestors(user).find(|&op| ir.has_trait(op, Trait::SymbolTable)).unwrap_or(user);
        for &name in path {
            let Some(symbol) = ir.symbol_in(at, name) else { return };
            visit(symbol);
            at = symbol;
        }
    };
    for attr in ir.attr_values(user) {
        attr.walk(|inner| match *inner.kind() {
            AttrKind::Symbol(path) => follow(path),
            AttrKind::Opaque { body, .. } => {
                names_in(body.as_bytes()).for_each(|name| follow(&[name]))
            }
            _ => {}
        });
    }
}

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
            referenced_symbols(ir, op, |symbol| {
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
