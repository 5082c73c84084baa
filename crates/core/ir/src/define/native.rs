//! What a dialect says of its counterpart in MLIR's C++, for the sake of bytecode and of TableGen files.

use crate::{Attr, OpName};

/// Tells dialects that are loaded from TableGen what a C++ name in their files stands for. It is added
/// with [`register!`](crate::register).
#[derive(Debug)]
pub struct CppName(pub &'static str, pub CppMeaning);

inventory::collect!(CppName);

/// What a [`CppName`] stands for.
#[derive(Clone, Copy, Debug)]
pub enum CppMeaning {
    /// The class of the op that has this name.
    Op(&'static str),
    /// The class of the type that has this name, with the same parameters.
    Type(&'static str),
    /// The class of the attribute that has this name, with the same parameters.
    Attr(&'static str),
    /// A function, less its context. Types, lists and truth values are passed as attributes.
    Function(fn(&[Attr]) -> Option<Attr>),
}

impl CppName {
    /// Those that the linked crates add.
    pub fn all() -> impl Iterator<Item = &'static CppName> {
        inventory::iter::<CppName>.into_iter()
    }
}

/// How a [`NativeProperty`] is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeForm {
    /// A byte, for a unit attribute that is there or not.
    Flag,
    /// A number, for an `i32` attribute.
    I32,
}

/// Says that MLIR keeps a dialect's inherent attributes of one name as plain data. It is added with
/// [`register!`](crate::register), and matters only to a dialect that must read MLIR's own files.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct NativeProperty {
    pub dialect: &'static str,
    pub name: &'static str,
    pub form: NativeForm,
}

inventory::collect!(NativeProperty);

impl NativeProperty {
    /// Whether an entry of an op's attribute dictionary only shares its name with a native number. MLIR
    /// keeps such an entry apart, as a discardable attribute.
    pub(crate) fn is_namesake(op: OpName, slot: usize, value: Attr) -> bool {
        matches!(value.kind(), crate::AttrKind::Dialect { .. })
            && NativeProperty::find(op, op.def().props[slot].name) == Some(NativeForm::I32)
    }

    /// The form of an op's attribute, if it is native.
    pub fn find(op: OpName, name: &str) -> Option<NativeForm> {
        let mut all = inventory::iter::<NativeProperty>.into_iter();
        all.find(|it| it.name == name && it.dialect == op.dialect_name()).map(|it| it.form)
    }
}

/// How MLIR stores some attributes of a dialect, in place of their text. It is added with
/// [`register!`](crate::register), and matters only to a dialect that must read MLIR's own files.
#[derive(Debug)]
pub struct NativeEncoding {
    /// The dialect.
    pub dialect: &'static str,
    /// Each is known by its place in this list.
    pub attributes: &'static [NativeAttribute],
}

/// The encoding of one kind of attribute.
#[derive(Debug)]
pub struct NativeAttribute {
    /// Its full name.
    pub name: &'static str,
    /// Its parameters in the order that they are stored. If any other is set, it is written as text.
    pub fields: &'static [(&'static str, NativeField)],
    /// Completes the parameters that have been read, where one's meaning depends on another.
    pub finish: Option<fn(&mut [Attr])>,
}

/// How one parameter of a [`NativeAttribute`] is stored.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum NativeField {
    Attr,
    OptionalAttr,
    /// An array, which may be empty.
    Attrs,
    /// A string, in the file's table of them.
    String,
    Bool,
    Number(Numbering),
    OptionalNumber(Numbering),
    /// An array of numbers, which may be empty.
    Numbers(Numbering),
}

/// Which parameter a number stands for, and the reverse. Either gives `None` if there is no such.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Numbering {
    pub attr: fn(u64) -> Option<Attr>,
    pub number: fn(Attr) -> Option<u64>,
}

inventory::collect!(NativeEncoding);

impl NativeEncoding {
    /// That of a dialect, if it has one.
    pub fn find(dialect: &[u8]) -> Option<&'static NativeEncoding> {
        inventory::iter::<NativeEncoding>.into_iter().find(|it| it.dialect.as_bytes() == dialect)
    }
}
