//! What the C++ names in records stand for: those that the records declare, and those that native
//! dialects have registered.

use rustc_hash::FxHashMap;
use xopt_ir::define::{CppMeaning, CppName, keep};
use xopt_ir::{Dialects, Kind};
use xopt_tablegen::{Record, Records};

use crate::enums::Enum;
use crate::hooks::Function;

#[derive(Clone, Copy)]
pub(crate) enum Meaning<'r> {
    Kind(KindClass<'r>),
    Enum(&'static Enum, Record<'r>),
    /// The integer attributes that hold one of an enum's values.
    EnumAttr(&'static Enum),
    Op(&'static str),
    /// An interface of types, or of attributes.
    Interface {
        is_type: bool,
    },
    Function(Function),
}

/// The class of one kind of type or attribute.
#[derive(Clone, Copy)]
pub(crate) struct KindClass<'r> {
    pub(crate) is_type: bool,
    /// Such as `gpu.dim`. It is empty if only C++ knows it.
    pub(crate) name: &'static str,
    pub(crate) record: Option<Record<'r>>,
}

impl KindClass<'_> {
    /// From a `TypeDef` or an `AttrDef`.
    pub(crate) fn of(record: Record<'_>) -> KindClass<'_> {
        let dialect = record.record("dialect").map_or("", |it| it.string("name"));
        let name = match record.string("mnemonic") {
            "" => "",
            mnemonic => format!("{dialect}.{mnemonic}").leak(),
        };
        KindClass { is_type: record.is_a("TypeDef"), name, record: Some(record) }
    }

    /// With its `!` or `#`.
    pub(crate) fn spelling(&self) -> String {
        let sigil = if self.is_type { '!' } else { '#' };
        match (self.name, self.record) {
            ("", Some(record)) => {
                let dialect = record.record("dialect").map_or("", |it| it.string("name"));
                format!("{sigil}{dialect}.<{}>", record.string("cppClassName"))
            }
            (name, _) => format!("{sigil}{name}"),
        }
    }
}

pub(crate) struct Classes<'r> {
    by_path: FxHashMap<String, Meaning<'r>>,
    /// Each type that declares an interface, with that interface's name.
    implementers: Vec<(&'r str, &'static str)>,
    /// The definitions that there were before.
    native: Dialects,
    /// Those that have been made, or nothing for one that is kept as text.
    pub(crate) defined: FxHashMap<(bool, &'static str), Option<Kind>>,
}

/// A C++ name, less the namespaces that files may take for granted.
pub(crate) fn short_path(path: &str) -> &str {
    let path = path.trim().trim_start_matches("::");
    ["mlir::", "llvm::", "std::"].iter().find_map(|it| path.strip_prefix(it)).unwrap_or(path)
}

/// The full name of an `Op`.
pub(crate) fn op_name(record: Record<'_>) -> String {
    match record.record("opDialect").map_or("", |it| it.string("name")) {
        "" => record.string("opName").into(),
        dialect => format!("{dialect}.{}", record.string("opName")),
    }
}

/// The name of an `Op`'s class, which is that of its record less the dialect's prefix.
pub(crate) fn op_class(record: Record<'_>) -> &str {
    record.name().split_once('_').map_or(record.name(), |it| it.1)
}

impl<'r> Classes<'r> {
    pub(crate) fn new(files: &'r [Records], native: &Dialects) -> Classes<'r> {
        let mut classes = Classes {
            by_path: FxHashMap::default(),
            implementers: Vec::new(),
            native: native.clone(),
            defined: FxHashMap::default(),
        };
        classes.add("ModuleOp", Meaning::Op("builtin.module"));
        for &CppName(path, meaning) in CppName::all() {
            let kind = |is_type, name| Meaning::Kind(KindClass { is_type, name, record: None });
            classes.add(
                path,
                match meaning {
                    CppMeaning::Op(name) => Meaning::Op(name),
                    CppMeaning::Type(name) => kind(true, name),
                    CppMeaning::Attr(name) => kind(false, name),
                    CppMeaning::Function(function) => Meaning::Function(keep(function)),
                },
            );
        }
        let all = |class| files.iter().flat_map(move |records| records.derived_from(class));
        for record in all("AttrOrTypeDef") {
            if record.record("dialect").is_some_and(|it| it.string("name") != "builtin") {
                classes.add_kind(record);
            }
        }
        for record in all("EnumInfo") {
            let cases = keep(Enum::new(record));
            classes.add(record.string("cppType"), Meaning::Enum(cases, record));
            if record.flag("genSpecializedAttr") {
                classes.add(record.string("storageType"), Meaning::EnumAttr(cases));
            }
        }
        for record in all("TypeInterface").chain(all("AttrInterface")) {
            let path =
                [record.string("cppNamespace"), record.string("cppInterfaceName")].join("::");
            classes.add(&path, Meaning::Interface { is_type: record.is_a("TypeInterface") });
        }
        for record in all("Op") {
            let path = format!("{}::{}", record.string("cppNamespace"), op_class(record));
            classes.add(&path, Meaning::Op(op_name(record).leak()));
        }
        classes
    }

    /// The first meaning of a name holds.
    fn add(&mut self, path: &str, meaning: Meaning<'r>) {
        self.by_path.entry(short_path(path).into()).or_insert(meaning);
    }

    fn add_kind(&mut self, record: Record<'r>) {
        let class = KindClass::of(record);
        self.add(record.string("cppType"), Meaning::Kind(class));
        let interfaces = record.records_in("traits").map(|it| it.string("cppInterfaceName"));
        self.implementers.extend(interfaces.map(|interface| (interface, class.name)));
    }

    /// What a name means inside a namespace.
    pub(crate) fn find(&self, path: &str, namespace: &str) -> Option<Meaning<'r>> {
        let mut scope = if path.trim().starts_with("::") { "" } else { short_path(namespace) };
        let path = short_path(path);
        while !scope.is_empty() {
            if let Some(&found) = self.by_path.get(&format!("{scope}::{path}")) {
                return Some(found);
            }
            scope = scope.rsplit_once("::").map_or("", |it| it.0);
        }
        self.by_path.get(path).copied()
    }

    /// The definition of a class, unless it is kept as text.
    pub(crate) fn kind(&self, class: KindClass<'_>) -> Option<Kind> {
        let native = if class.is_type {
            self.native.type_kind(class.name)
        } else {
            self.native.attr_kind(class.name)
        };
        native.or_else(|| *self.defined.get(&(class.is_type, class.name))?)
    }

    /// The names of the types that declare an interface.
    pub(crate) fn implementers(&self, interface: &str) -> Vec<&'static str> {
        self.implementers.iter().filter(|it| it.0 == interface).map(|it| it.1).collect()
    }
}
