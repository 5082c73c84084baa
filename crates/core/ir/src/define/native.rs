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
    /// The form of an op's attribute, if it is native.
    pub fn find(op: OpName, name: &str) -> Option<NativeForm> {
        let mut all = inventory::iter::<NativeProperty>.into_iter();
        all.find(|it| it.name == name && it.dialect == op.dialect_name()).map(|it| it.form)
    }
}
