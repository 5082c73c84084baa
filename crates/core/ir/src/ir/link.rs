//! Linking two modules into one.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::shared::{BUILTIN, Groups};
use super::{Ir, Op, Point, Visibility};
use crate::builtin::Part;
use crate::{Attr, AttrKind, Diagnostic, Function, Ident, Linkage, Module, Result, Type};

/// The symbols of one of the modules that must make way.
#[derive(Default)]
struct Changes {
    renamed: IndexMap<Op, Ident>,
    dropped: Vec<Op>,
}

impl Ir {
    /// Adds all that is in another module to this one. Both must verify.
    ///
    /// A private definition whose name is taken gets a new one, and a declaration gives way to its definition.
    /// Any other clash is an error with both places, and then nothing has changed.
    #[track_caller]
    pub fn link(&mut self, mut other: Ir) -> Result {
        let body = self.module_body()?;
        let other_body = other.module_body()?;
        self.check_same_target(&other)?;
        let (mut ours, mut theirs) = (Changes::default(), Changes::default());
        let mut clashes = Vec::new();
        for new in Vec::from_iter(other.ops(other_body)) {
            let Some(name) = other.symbol_name(new) else { continue };
            let Some(old) = self.symbol_in(self.root, name) else { continue };
            if other.is_local(new) || self.is_local(old) {
                let is_taken = |ir: &Ir, name| {
                    ir.symbol_in(ir.root, name).or(other.symbol_in(other.root, name)).is_some()
                };
                let name = self.fresh_name(name, is_taken);
                let (changes, symbol) =
                    if other.is_local(new) { (&mut theirs, new) } else { (&mut ours, old) };
                changes.renamed.insert(symbol, name);
            } else if let Some(why) = self.clash(old, &other, new) {
                let error = Diagnostic::error(other.loc(new), format_args!("'{name}' {why}"));
                clashes.push(Err(error.note(self.loc(old), "the other is here")));
            } else if other.is_declaration(new) {
                theirs.dropped.push(new);
            } else {
                ours.dropped.push(old);
            }
        }
        Diagnostic::collect(clashes)?;
        self.check_renaming(&ours.renamed)?;
        other.check_renaming(&theirs.renamed)?;
        other.rename_resources(self);
        let mut shared = self.shared().clone();
        let place = |what: String| self.clash_of_modules(&other, what);
        merge(&mut shared.pinned, &other.shared().pinned, "alias").map_err(place)?;
        merge_groups(&mut shared.dialect_resources, &other.shared().dialect_resources)
            .map_err(place)?;
        merge_groups(&mut shared.external_resources, &other.shared().external_resources)
            .map_err(place)?;
        shared.sources.extend(other.shared().sources.iter().cloned());
        *self.shared_mut() = shared;

        for (ir, changes) in [(&mut *self, ours), (&mut other, theirs)] {
            ir.rename_symbols(&[ir.root], &changes.renamed);
            for op in changes.dropped {
                ir.erase_op(op);
            }
        }
        for &(name, value) in other.discardable_attrs(other.root) {
            self.set_attr(self.root, name, value);
        }
        self.clone_ops_from(&other, &Vec::from_iter(other.ops(other_body)), Point::End(body));
        Ok(())
    }

    fn module_body(&self) -> Result<crate::Block> {
        match self.cast::<Module>(self.root) {
            Some(module) => Ok(module.body(self)),
            None => Err(self.error(self.root, "is no module, so it cannot be linked")),
        }
    }

    fn clash_of_modules(&self, other: &Ir, what: String) -> Diagnostic {
        let text = format_args!("cannot link modules that differ in {what}");
        Diagnostic::error(other.loc(other.root), text)
            .note(self.loc(self.root), "the other is here")
    }

    fn check_same_target(&self, other: &Ir) -> Result {
        if self.index_width(self.root) != other.index_width(other.root) {
            return Err(self.clash_of_modules(other, "the width of an index".into()));
        }
        for &(name, value) in other.discardable_attrs(other.root) {
            if self.attr(self.root, name).is_some_and(|own| own != value) {
                return Err(self.clash_of_modules(other, format!("the attribute '{name}'")));
            }
        }
        Ok(())
    }

    /// Whether a symbol only says that something is defined elsewhere.
    #[track_caller]
    pub fn is_declaration(&self, symbol: impl Into<Op>) -> bool {
        let symbol = symbol.into();
        match self.interface::<dyn Linkage>(symbol) {
            Some(linkage) => linkage.is_declaration(self),
            None => {
                self.name(symbol).implements::<dyn Function>()
                    && self.function_body(symbol).is_none()
            }
        }
    }

    fn is_local(&self, symbol: Op) -> bool {
        self.visibility(symbol) == Visibility::Private && !self.is_declaration(symbol)
    }

    fn linked_type(&self, symbol: Op) -> Option<Type> {
        match self.interface::<dyn Linkage>(symbol) {
            Some(linkage) => Some(linkage.linked_type(self)),
            None => Some(self.interface::<dyn Function>(symbol)?.function_type(self)),
        }
    }

    /// Why two symbols of one name cannot become one.
    fn clash(&self, old: Op, other: &Ir, new: Op) -> Option<String> {
        let are_declarations = [self.is_declaration(old), other.is_declaration(new)];
        let kinds = [self.name(old), other.name(new)];
        match [self.linked_type(old), other.linked_type(new)] {
            _ if are_declarations == [false; 2] => Some("is defined twice".into()),
            _ if kinds[0] != kinds[1] => {
                Some(format!("is both a '{}' and a '{}'", kinds[1], kinds[0]))
            }
            [Some(old), Some(new)] if old != new => {
                Some(format!("has two types: '{new}' and '{old}'"))
            }
            _ if are_declarations == [true; 2]
                && self.fingerprint(old) != other.fingerprint(new) =>
            {
                Some("is declared twice, with different attributes".into())
            }
            _ => None,
        }
    }

    /// Gives new keys to the resources whose keys mean something else in `other`.
    fn rename_resources(&mut self, other: &Ir) {
        let Some(own) = self.shared().dialect_resources.get(&Ident::new(BUILTIN)).cloned() else {
            return;
        };
        let mut keys = FxHashMap::default();
        for (&key, resource) in &own {
            if other.resource(key).is_some_and(|it| it != resource) {
                let is_taken = |ir: &Ir, key| ir.resource(key).or(other.resource(key)).is_some();
                keys.insert(key, self.fresh_name(key, is_taken));
            }
        }
        if keys.is_empty() {
            return;
        }
        self.replace_parts(
            &[self.root],
            |_| true,
            |_, _, part| {
                let Part::Attr(attr) = part else { return None };
                let AttrKind::DenseResource { ty, key } = *attr.kind() else { return None };
                Some(Part::Attr(Attr::new(AttrKind::DenseResource { ty, key: *keys.get(&key)? })))
            },
        );
        let renamed = own.into_iter().map(|(key, it)| (keys.get(&key).copied().unwrap_or(key), it));
        self.shared_mut().dialect_resources.insert(Ident::new(BUILTIN), renamed.collect());
    }
}

/// Adds entries, or says which of them has another value already.
fn merge<T: Clone + PartialEq>(
    into: &mut IndexMap<Ident, T>,
    more: &IndexMap<Ident, T>,
    noun: &str,
) -> Result<(), String> {
    for (&key, value) in more {
        if into.entry(key).or_insert_with(|| value.clone()) != value {
            return Err(format!("the {noun} '{key}'"));
        }
    }
    Ok(())
}

fn merge_groups(into: &mut Groups, more: &Groups) -> Result<(), String> {
    more.iter().try_for_each(|(&group, entries)| {
        merge(into.entry(group).or_default(), entries, "resource")
    })
}
