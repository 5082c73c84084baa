//! Sets of definitions: those that the linked crates make, and any that are added at run time.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Kind, KindDef, OpDef, OpName};
use crate::{Attr, Diagnostic, Ir, Loc, Result, Type, Value};

type Materialize = &'static (dyn Fn(&mut Ir, Attr, Type) -> Option<Value> + Sync);

/// A namespace of ops, types and attributes. Declared with [`dialect!`](crate::dialect).
#[non_exhaustive]
pub struct Dialect {
    /// The namespace.
    pub name: &'static str,
    /// Where it is defined.
    pub module: &'static str,
    /// Builds the op for a constant that one of its folds gave.
    pub constant: Option<Materialize>,
    /// Whether ops and attributes that it does not define pass as unregistered ones.
    pub partial: bool,
    /// Whether types and attributes that it does not define are kept as text, with no flag to allow it.
    pub keeps_text: bool,
}

impl Dialect {
    /// A dialect with no constants, defined in `module`.
    pub const fn new(name: &'static str, module: &'static str) -> Dialect {
        Dialect { name, module, constant: None, partial: false, keeps_text: false }
    }

    /// Every linked dialect, sorted by name.
    pub fn all() -> impl Iterator<Item = &'static Dialect> {
        LINKED.dialects.values().map(|entry| entry.0)
    }

    /// The namespace.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Compiles the format of each of its ops, types and attributes, and says which are wrong.
    /// The parser would otherwise panic when it first meets one of them.
    pub fn check_formats(&self) -> Result<(), String> {
        let is_own = |entry: &&Entry| entry.name().split('.').next() == Some(self.name);
        let own = inventory::iter::<Entry>.into_iter().filter(is_own);
        let mut faults = Vec::from_iter(own.filter_map(|entry| entry.check_format().err()));
        faults.sort();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
    }
}

/// Declares a dialect.
///
/// `constant` builds, at the cursor, the op for a constant that one of the dialect's folds gave:
/// it is a `fn(&mut Ir, Attr, Type) -> Option<Value>`. A type with a `repr` does without, if the dialect
/// has a `ConstantLike` op for it. A `partial` dialect lets ops and attributes
/// that it does not define pass as unregistered ones. One that `keeps_text` needs no flag for such types
/// and attributes.
///
/// ```
/// xopt_ir::dialect!(name = "toy", constant = |_ir, _value, _ty| None);
/// ```
#[macro_export]
macro_rules! dialect {
    (name = $name:literal $(, constant = $constant:expr)? $(, partial = $partial:literal)?
        $(, keeps_text = $keeps_text:literal)? $(,)?) => {
        $crate::__private::submit!($crate::define::Entry::Dialect(&{
            #[allow(unused_mut)]
            let mut dialect = $crate::Dialect::new($name, module_path!());
            $(dialect.constant = Some(&$constant);)?
            $(dialect.partial = $partial;)?
            $(dialect.keeps_text = $keeps_text;)?
            dialect
        }));
    };
}

/// One definition in a set of [`Dialects`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Entry {
    Dialect(&'static Dialect),
    Op(&'static OpDef),
    Type(&'static KindDef),
    Attr(&'static KindDef),
}

inventory::collect!(Entry);

impl Entry {
    fn name(self) -> &'static str {
        match self {
            Entry::Dialect(dialect) => dialect.name,
            Entry::Op(def) => def.name,
            Entry::Type(def) | Entry::Attr(def) => def.name,
        }
    }

    fn check_format(self) -> Result<(), String> {
        let checked = match self {
            Entry::Dialect(_) => Ok(()),
            Entry::Op(def) => def.op_name().check_format(),
            Entry::Type(def) | Entry::Attr(def) => def.check_format(),
        };
        checked.map_err(|why| format!("the format of '{}' is wrong: {why}", self.name()))
    }
}

/// Entries by name, each with the module that defines it.
type Table<T> = IndexMap<&'static [u8], (T, &'static str), FxBuildHasher>;

#[derive(Clone, Default)]
struct Tables {
    dialects: Table<&'static Dialect>,
    ops: Table<OpName>,
    types: Table<Kind>,
    attrs: Table<Kind>,
}

static LINKED: LazyLock<Tables> = LazyLock::new(|| {
    let entries = inventory::iter::<Entry>.into_iter().copied();
    Tables::default().with(entries).unwrap_or_else(|clash| panic!("{clash}"))
});

impl Tables {
    fn with(mut self, entries: impl IntoIterator<Item = Entry>) -> Result<Tables, String> {
        fn insert<T>(table: &mut Table<T>, name: &'static str, new: (T, &'static str)) -> Clash {
            let module = new.1;
            table.insert(name.as_bytes(), new).map(|old| [old.1.min(module), old.1.max(module)])
        }
        type Clash = Option<[&'static str; 2]>;
        for entry in entries {
            let name = entry.name();
            let clash = match entry {
                Entry::Dialect(it) => insert(&mut self.dialects, name, (it, it.module)),
                Entry::Op(it) => insert(&mut self.ops, name, (it.op_name(), it.module)),
                Entry::Type(it) => insert(&mut self.types, name, (it.kind(), it.module)),
                Entry::Attr(it) => insert(&mut self.attrs, name, (it.kind(), it.module)),
            };
            if let Some([first, second]) = clash {
                return Err(format!("'{name}' is defined twice: in {first} and in {second}"));
            }
        }
        self.dialects.sort_keys();
        Ok(self)
    }
}

/// The definitions that text is read with, and that an [`Ir`] builds constants from. By default they
/// are those of the linked crates. Cloning is cheap.
#[derive(Clone, Default)]
pub struct Dialects(Option<Arc<Tables>>);

opaque_debug!(Dialect, Dialects);

impl Dialects {
    /// Those that the linked crates define.
    pub const fn linked() -> Dialects {
        Dialects(None)
    }

    /// This set, and more. It is an error if a name is taken or a format is wrong.
    ///
    /// To reload a definition, add the new one to the set that the old one was added to.
    pub fn with(&self, entries: impl IntoIterator<Item = Entry>) -> Result<Dialects> {
        let entries = Vec::from_iter(entries);
        let checked = entries.iter().try_for_each(|entry| entry.check_format());
        let tables = checked.and_then(|()| self.tables().clone().with(entries));
        let tables = tables.map_err(|why| Diagnostic::error(Loc::UNKNOWN, why))?;
        Ok(Dialects(Some(Arc::new(tables))))
    }

    #[inline]
    fn tables(&self) -> &Tables {
        self.0.as_deref().unwrap_or_else(|| &LINKED)
    }

    /// Each dialect, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = &'static Dialect> {
        self.tables().dialects.values().map(|entry| entry.0)
    }

    /// The dialect of this name.
    pub fn dialect(&self, name: impl AsRef<[u8]>) -> Option<&'static Dialect> {
        self.tables().dialects.get(name.as_ref()).map(|entry| entry.0)
    }

    /// The op of this name, if it is defined.
    #[inline]
    pub fn op(&self, name: impl AsRef<[u8]>) -> Option<OpName> {
        self.tables().ops.get(name.as_ref()).map(|entry| entry.0)
    }

    /// The op of this name, which is *unregistered* if it is not defined.
    pub fn op_or_unregistered(&self, name: impl AsRef<[u8]>) -> OpName {
        self.op(&name).unwrap_or_else(|| OpName::unregistered(name.as_ref()))
    }

    /// The type of this name, without its `!`.
    pub fn type_kind(&self, name: impl AsRef<[u8]>) -> Option<Kind> {
        self.tables().types.get(name.as_ref()).map(|entry| entry.0)
    }

    /// The attribute of this name, without its `#`.
    pub fn attr_kind(&self, name: impl AsRef<[u8]>) -> Option<Kind> {
        self.tables().attrs.get(name.as_ref()).map(|entry| entry.0)
    }

    /// Each op, sorted by name.
    pub fn ops(&self) -> Vec<OpName> {
        let mut ops = Vec::from_iter(self.unsorted_ops());
        ops.sort_by_key(|op| op.as_str());
        ops
    }

    /// In an order that depends on the linker.
    pub(crate) fn unsorted_ops(&self) -> impl Iterator<Item = OpName> {
        self.tables().ops.values().map(|entry| entry.0)
    }

    /// Each type and attribute, with the `!` or `#` that it is written with, sorted by name.
    pub fn kinds(&self) -> Vec<(char, Kind)> {
        let types = self.tables().types.values().map(|entry| ('!', entry.0));
        let attrs = self.tables().attrs.values().map(|entry| ('#', entry.0));
        let mut all = Vec::from_iter(types.chain(attrs));
        all.sort_by_key(|(_, kind)| kind.name());
        all
    }
}
