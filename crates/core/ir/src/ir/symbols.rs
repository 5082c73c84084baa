//! Named ops, and finding them by name.

use super::{Ir, Op};
use crate::{Attr, AttrKind, Ident, Trait};

/// Who may refer to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Anyone, even outside this IR.
    Public,
    /// Only ops in its own table.
    Private,
    /// Any op in this IR.
    Nested,
}

impl Ir {
    /// The `sym_name` of an op.
    #[inline]
    #[track_caller]
    pub fn symbol_name(&self, op: impl Into<Op>) -> Option<Ident> {
        let op = op.into();
        let data = self.data(op);
        if data.attrs.is_none() && !data.name.may_have_trait(Trait::Symbol) {
            return None;
        }
        self.attr(op, "sym_name")?.as_string()
    }

    /// The `sym_visibility` of an op.
    #[track_caller]
    pub fn visibility(&self, op: impl Into<Op>) -> Visibility {
        match self.attr(op, "sym_visibility").and_then(Attr::as_string).map(Ident::as_bytes) {
            Some(b"private") => Visibility::Private,
            Some(b"nested") => Visibility::Nested,
            _ => Visibility::Public,
        }
    }

    /// The symbol of this name directly in a symbol table, in constant time.
    #[track_caller]
    pub fn symbol_in(&self, table: impl Into<Op>, name: Ident) -> Option<Op> {
        let table = table.into();
        self.symbol_in_region(*self.regions(table).first()?, name)
            .or_else(|| self.staged_symbol(table, name))
    }

    #[inline]
    pub(super) fn symbol_in_region(&self, region: super::Region, name: Ident) -> Option<Op> {
        let keys = self.find_unit(region.unit)?.symbols.get(&name)?;
        let mut named = keys.iter().map(|&key| Op { unit: region.unit, key });
        named.find(|&op| self.parent_region(op) == Some(region))
    }

    /// The table in which the references of an op are looked up. There is none past an
    /// unregistered op that could be one.
    #[track_caller]
    pub fn symbol_table_of(&self, user: impl Into<Op>) -> Option<Op> {
        let may_be_table = |&op: &Op| {
            self.name(op).may_have_trait(Trait::SymbolTable) && self.regions(op).len() == 1
        };
        self.ancestors(user).find(may_be_table).filter(|&op| self.name(op).is_registered())
    }

    /// The op that `@name`, as written in `user`, refers to.
    #[track_caller]
    pub fn lookup_symbol(&self, user: impl Into<Op>, name: Ident) -> Option<Op> {
        self.symbol_in(self.symbol_table_of(user)?, name)
    }

    /// The op that a reference of any length, as written in `user`, refers to.
    #[track_caller]
    pub fn resolve_symbol(&self, user: impl Into<Op>, reference: Attr) -> Option<Op> {
        let AttrKind::Symbol(path) = reference.kind() else { return None };
        path.iter().try_fold(self.symbol_table_of(user)?, |table, &name| {
            self.has_trait(table, Trait::SymbolTable).then(|| self.symbol_in(table, name))?
        })
    }

    pub(super) fn index_symbol(&mut self, op: Op, old_name: Option<Ident>) {
        let name = self.symbol_name(op);
        if name != old_name {
            self.unindex_symbol(op, old_name);
            if let Some(name) = name {
                self.unit_mut(op.unit).symbols.entry(name).or_default().push(op.key);
            }
        }
    }

    #[inline]
    pub(super) fn unindex_symbol(&mut self, op: Op, name: Option<Ident>) {
        if let Some(keys) = name.and_then(|name| self.unit_mut(op.unit).symbols.get_mut(&name)) {
            keys.retain(|key| *key != op.key);
        }
    }
}
