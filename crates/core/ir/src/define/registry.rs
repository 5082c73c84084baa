//! Collects what the linked crates define, at first use.

use std::any::{Any, TypeId};
use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Kind, KindDef, OpDef, OpName};
use crate::fold::{ConstantFoldFn, FoldFn, FoldHook};
use crate::{Attr, Ir, Pattern, Type, Value};

type Materialize = fn(&mut Ir, Attr, Type) -> Option<Value>;

/// A namespace of ops, types and attributes. Declared with [`dialect!`](crate::dialect).
pub struct Dialect {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub module: &'static str,
    #[doc(hidden)]
    pub constant: Option<Materialize>,
    #[doc(hidden)]
    pub partial: bool,
}

impl Dialect {
    /// Every linked dialect, sorted by name.
    pub fn all() -> impl Iterator<Item = &'static Dialect> {
        Registry::get().dialects.values().map(|(dialect, _)| *dialect)
    }

    /// The namespace.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Compiles the format of each of its ops, types and attributes, and says which are wrong.
    /// The parser would otherwise panic when it first meets one of them.
    pub fn check_formats(&self) -> Result<(), String> {
        let registry = Registry::get();
        let ops = registry.all_ops().into_iter().map(|op| (op.as_str(), op.check_format()));
        let kinds =
            registry.all_kinds().into_iter().map(|(_, it)| (it.name(), it.def().check_format()));
        let own = ops.chain(kinds).filter(|(name, _)| name.split('.').next() == Some(self.name));
        let faults = own.filter_map(|(name, checked)| {
            Some(format!("the format of '{name}' is wrong: {}", checked.err()?))
        });
        faults.reduce(|all, next| all + "\n" + &next).map_or(Ok(()), Err)
    }
}

/// Declares a dialect.
///
/// `constant` builds, at the cursor, the op for a constant that one of the dialect's folds gave:
/// it is a `fn(&mut Ir, Attr, Type) -> Option<Value>`. A type with a `repr` does without, if the dialect
/// has a `ConstantLike` op for it. A `partial` dialect lets ops and attributes
/// that it does not define pass as unregistered ones.
///
/// ```
/// xopt_ir::dialect!(name = "toy", constant = |_ir, _value, _ty| None);
/// ```
#[macro_export]
macro_rules! dialect {
    (name = $name:literal $(, constant = $constant:expr)? $(, partial = $partial:literal)? $(,)?) => {
        $crate::__private::submit! {
            $crate::__private::Entry::Dialect(&$crate::Dialect {
                name: $name,
                module: module_path!(),
                constant: $crate::dialect!(@or $(Some($constant),)? None),
                partial: $crate::dialect!(@or $($partial,)? false),
            })
        }
    };
    (@or $first:expr $(, $rest:expr)?) => { $first };
}

pub enum Entry {
    Dialect(&'static Dialect),
    Op(&'static OpDef),
    Type(&'static KindDef),
    Attr(&'static KindDef),
}

/// Something that any crate may add to any op.
pub struct Attachment {
    pub target: Target,
    /// The module and line that it is written at, which order it among others.
    pub origin: (&'static str, u32),
    pub hook: Hook,
}

pub enum Target {
    Ops(&'static [fn() -> OpName]),
    Dialect(&'static str),
}

pub enum Hook {
    ConstantFold(&'static str, ConstantFoldFn),
    Fold(&'static str, FoldFn),
    Canonicalize(Pattern),
    /// Holds a `fn(Op) -> Box<dyn Interface>`.
    Interface(&'static str, &'static (dyn Any + Sync)),
}

inventory::collect!(Entry);
inventory::collect!(Attachment);

/// Entries by name, each with the module that defines it.
type Table<T> = IndexMap<&'static [u8], (T, &'static str), FxBuildHasher>;

#[derive(Default)]
pub(crate) struct Registry {
    dialects: Table<&'static Dialect>,
    ops: Table<OpName>,
    types: Table<Kind>,
    attrs: Table<Kind>,
}

fn register<T>(table: &mut Table<T>, name: &'static str, module: &'static str, item: T) {
    if let Some((_, other)) = table.insert(name.as_bytes(), (item, module)) {
        panic!("'{name}' is defined twice: in {} and in {}", module.min(other), module.max(other));
    }
}

impl Registry {
    #[inline]
    pub(crate) fn get() -> &'static Registry {
        static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
            let mut all = Registry::default();
            for entry in inventory::iter::<Entry> {
                match *entry {
                    Entry::Dialect(it) => register(&mut all.dialects, it.name, it.module, it),
                    Entry::Op(it) => register(&mut all.ops, it.name, it.module, it.op_name()),
                    Entry::Type(it) => register(&mut all.types, it.name, it.module, it.kind()),
                    Entry::Attr(it) => register(&mut all.attrs, it.name, it.module, it.kind()),
                }
            }
            all.dialects.sort_keys();
            all
        });
        &REGISTRY
    }

    pub(crate) fn dialect(&self, name: &[u8]) -> Option<&'static Dialect> {
        self.dialects.get(name).map(|entry| entry.0)
    }

    #[inline]
    pub(crate) fn op(&self, name: &[u8]) -> Option<OpName> {
        self.ops.get(name).map(|entry| entry.0)
    }

    pub(crate) fn type_kind(&self, name: &[u8]) -> Option<Kind> {
        self.types.get(name).map(|entry| entry.0)
    }

    pub(crate) fn attr_kind(&self, name: &[u8]) -> Option<Kind> {
        self.attrs.get(name).map(|entry| entry.0)
    }

    pub(crate) fn poison_kind(&self) -> Option<Kind> {
        let kinds = self.attrs.values().map(|entry| entry.0);
        kinds.filter(|kind| kind.def().poison).min_by_key(|kind| kind.name())
    }

    /// Each type and attribute, with the `!` or `#` that it is written with, sorted by name.
    pub(super) fn all_kinds(&self) -> Vec<(char, Kind)> {
        let types = self.types.values().map(|entry| ('!', entry.0));
        let mut all = Vec::from_iter(types.chain(self.attrs.values().map(|entry| ('#', entry.0))));
        all.sort_by_key(|(_, kind)| kind.name());
        all
    }

    /// In an order that depends on the linker.
    pub(crate) fn ops(&self) -> impl Iterator<Item = OpName> {
        self.ops.values().map(|entry| entry.0)
    }

    pub(super) fn all_ops(&self) -> Vec<OpName> {
        let mut ops: Vec<OpName> = self.ops().collect();
        ops.sort_by_key(|op| op.as_str());
        ops
    }
}

/// All that applies to one kind of op. Its own hooks come before its dialect's.
#[derive(Default)]
pub(crate) struct Attached {
    pub(crate) dialect: Option<&'static Dialect>,
    pub(crate) folds: Vec<FoldHook>,
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) interfaces: Vec<(TypeId, &'static (dyn Any + Sync))>,
}

impl Attached {
    pub(super) fn to(op: OpName) -> Attached {
        let dialect = op.dialect_name();
        let applies = |it: &&Attachment| match it.target {
            Target::Ops(ops) => ops.iter().any(|name| name() == op),
            Target::Dialect(name) => name == dialect,
        };
        let mut found: Vec<&Attachment> =
            inventory::iter::<Attachment>.into_iter().filter(applies).collect();
        // Link order varies, and results must not.
        found.sort_by_key(|it| {
            (
                matches!(it.target, Target::Dialect(_)),
                !matches!(it.hook, Hook::ConstantFold(..)),
                it.origin,
            )
        });
        let mut attached = Attached {
            dialect: Registry::get().dialect(dialect.as_bytes()),
            ..Attached::default()
        };
        attached.folds.extend(op.def().eval.map(|_| FoldHook::evaluation()));
        for (index, it) in found.iter().enumerate() {
            match it.hook {
                Hook::ConstantFold(name, fold) => {
                    attached.folds.push(FoldHook::on_constants(name, fold))
                }
                Hook::Fold(name, fold) => attached.folds.push(FoldHook::on_values(name, fold)),
                // It is known to suit this op, so applying it need not ask again.
                Hook::Canonicalize(pattern) => {
                    attached.patterns.push(Pattern { roots: &[], ..pattern })
                }
                Hook::Interface(name, view) => {
                    let id = (view as &dyn Any).type_id();
                    let is_same = |it: &&&Attachment| matches!(it.hook, Hook::Interface(_, other) if (other as &dyn Any).type_id() == id);
                    if let Some(first) = found[..index].iter().find(is_same) {
                        panic!(
                            "'{op}' gets `{name}` twice: in {} and in {}",
                            first.origin.0, it.origin.0
                        );
                    }
                    attached.interfaces.push((id, view));
                }
            }
        }
        attached
    }
}

impl std::fmt::Debug for Dialect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Dialect").field("name", &self.name()).finish_non_exhaustive()
    }
}
