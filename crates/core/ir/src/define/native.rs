//! The properties that MLIR keeps as plain data, and not as attributes. Only bytecode tells the two apart.

use crate::OpName;

/// How a [`NativeProperty`] is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeForm {
    /// A byte, for a unit attribute that is there or not.
    Flag,
    /// A number, for an `i32` attribute.
    I32,
}

/// Says that a dialect's inherent attributes of one name are native in MLIR. It is added with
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
