//! Who refers to which symbol, in attributes and in types, and renaming.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::{Ir, Op, Value};
use crate::builtin::{Part, Replacer};
use crate::intern::Extent;
use crate::{Attr, AttrKind, Ident, Result, Trait, TypeKind};

/// The names after an `@` in text that no linked dialect can read.
fn names_in(text: Ident) -> impl Iterator<Item = Ident> {
    let is_end = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"_$.".contains(byte);
    text.as_bytes().split(|&byte| byte == b'@').skip(1).map(move |rest| {
        let name = match rest.strip_prefix(b"\"") {
            Some(quoted) => quoted.split(|&byte| byte == b'"').next(),
            None => rest.split(is_end).next(),
        };
        Ident::new(name.unwrap_or_default())
    })
}

/// How an op refers to a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mention {
    Reference,
    /// In the text of another dialect's type or attribute.
    Opaque,
}

impl Ir {
    /// An op's results, and the arguments of its blocks.
    fn own_values(&self, op: Op) -> impl Iterator<Item = Value> {
        let blocks = self.regions(op).iter().flat_map(|&region| self.blocks(region));
        self.results(op).chain(blocks.flat_map(|block| self.args(block)).copied())
    }

    /// The symbol for each name of a path, as far as there are any.
    fn follow_path(&self, user: Op, path: &[Ident]) -> impl Iterator<Item = Op> {
        // An unregistered op on the way might be a table too, so this may find more than is meant.
        let table = self.ancestors(user).find(|&op| self.has_trait(op, Trait::SymbolTable));
        path.iter().scan(table.unwrap_or(user), |at, &name| {
            *at = self.symbol_in(*at, name)?;
            Some(*at)
        })
    }

    fn visit_mentions(&self, user: Op, visit: &mut dyn FnMut(Op, Mention)) {
        let data = self.data(user);
        let attrs = [data.props, data.attrs].into_iter().flatten().map(Part::Attr);
        let types = self.own_values(user).map(|value| Part::Type(self.ty(value)));
        let mut pending = Vec::from_iter(attrs.chain(types).filter(|it| it.extent().has_symbol));
        let mut seen = FxHashSet::default();
        while let Some(part) = pending.pop() {
            let opaque = match part {
                Part::Attr(attr) if let AttrKind::Symbol(path) = attr.kind() => {
                    self.follow_path(user, path).for_each(|it| visit(it, Mention::Reference));
                    None
                }
                Part::Attr(attr) if let AttrKind::Opaque { body, .. } = *attr.kind() => Some(body),
                Part::Type(ty) if let TypeKind::Opaque { body, .. } = *ty.kind() => Some(body),
                _ => None,
            };
            for name in opaque.into_iter().flat_map(names_in) {
                self.follow_path(user, &[name]).for_each(|it| visit(it, Mention::Opaque));
            }
            part.for_each_part(&mut |inner| {
                if inner.extent().has_symbol && seen.insert(inner) {
                    pending.push(inner);
                }
            });
        }
    }

    /// Visits each symbol that an op's attributes and types may refer to, the tables on the way included.
    #[track_caller]
    pub fn referenced_symbols(&self, user: impl Into<Op>, mut visit: impl FnMut(Op)) {
        self.visit_mentions(user.into(), &mut |symbol, _| visit(symbol));
    }

    /// The ops in the root that may refer to a symbol, in the order of the text. It looks at every op.
    #[track_caller]
    pub fn symbol_users(&self, symbol: impl Into<Op>) -> Vec<Op> {
        let symbol = symbol.into();
        let is_user = |&op: &Op| {
            let mut is_found = false;
            self.referenced_symbols(op, |it| is_found |= it == symbol);
            is_found
        };
        self.walk(self.root).filter(is_user).collect()
    }

    /// Gives a symbol in the root another name, and makes all references to it follow.
    ///
    /// It fails, and changes nothing, if the name is taken or a reference is not understood: one in the text
    /// of an unknown attribute, or inside an unknown op that could be a symbol table.
    #[track_caller]
    pub fn rename_symbol(&mut self, symbol: impl Into<Op>, name: Ident) -> Result {
        let symbol = symbol.into();
        let inside = symbol != self.root && self.encloses(self.root, symbol);
        assert!(inside, "only a pass on the op around a symbol can rename it");
        if let Some(table) = self.parent_op(symbol)
            && let Some(other) = self.symbol_in(table, name).filter(|&it| it != symbol)
        {
            let error = self.error(symbol, format_args!("cannot be renamed to '{name}'"));
            return Err(error.note(self.loc(other), "this has that name"));
        }
        let names = IndexMap::from_iter([(symbol, name)]);
        self.check_renaming(&names)?;
        self.rename_symbols(&[self.root], &names);
        Ok(())
    }

    pub(super) fn check_renaming(&self, names: &IndexMap<Op, Ident>) -> Result {
        for user in self.walk(self.root) {
            let mut unsure = None;
            self.visit_mentions(user, &mut |symbol, mention| {
                let is_hidden = || user != self.root && self.symbol_table_of(user).is_none();
                if names.contains_key(&symbol) && (mention == Mention::Opaque || is_hidden()) {
                    unsure = Some(symbol);
                }
            });
            if let Some(symbol) = unsure {
                let why = "this may refer to it, in a way that no linked dialect explains";
                return Err(self.error(symbol, "cannot be renamed").note(self.loc(user), why));
            }
        }
        Ok(())
    }

    /// Renames symbols all at once, and the references to them in `scopes`.
    pub(super) fn rename_symbols(&mut self, scopes: &[Op], names: &IndexMap<Op, Ident>) {
        self.replace_parts(
            scopes,
            |extent| extent.has_symbol,
            |ir, user, part| {
                let Part::Attr(attr) = part else { return None };
                let AttrKind::Symbol(old) = *attr.kind() else { return None };
                let mut path = old.to_vec();
                for (name, symbol) in path.iter_mut().zip(ir.follow_path(user, old)) {
                    *name = names.get(&symbol).copied().unwrap_or(*name);
                }
                Some(Part::Attr(Attr::new(AttrKind::Symbol(&path))))
            },
        );
        for (&symbol, &name) in names {
            self.set_attr(symbol, "sym_name", Attr::string(name));
        }
    }

    /// Replaces parts of the attributes and types of each op in `scopes`.
    pub(super) fn replace_parts(
        &mut self,
        scopes: &[Op],
        may_hold: fn(Extent) -> bool,
        replacement: impl Fn(&Ir, Op, Part) -> Option<Part>,
    ) {
        for op in Vec::from_iter(scopes.iter().flat_map(|&scope| self.walk(scope))) {
            let mut replacer = Replacer::new(may_hold, |part| replacement(self, op, part));
            let data = self.data(op);
            let [props, attrs] = [data.props, data.attrs].map(|it| Some(replacer.attr(it?)));
            let mut types =
                Vec::from_iter(self.own_values(op).map(|it| (it, replacer.ty(self.ty(it)))));
            types.retain(|&(value, ty)| self.ty(value) != ty);
            self.store_attrs(op, props, attrs);
            for (value, ty) in types {
                self.set_type(value, ty);
            }
        }
    }
}
