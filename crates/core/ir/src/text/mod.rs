//! MLIR's text format.

mod format;
mod lexer;
mod parse;
mod print;

use indexmap::IndexMap;

pub(crate) use format::{Format, ParamFormat};
pub use parse::{AffineInputs, Argument, ParseOptions, Parser, ValueName, ValueNames};
pub use print::{PrintOptions, Printer, Show};

use crate::Ident;

/// What a file holds outside its ops.
#[derive(Default)]
pub(crate) struct Resources {
    /// The aliases that the text of other dialects' types and attributes mentions, in order.
    pub(crate) pinned: IndexMap<Ident, crate::builtin::Part>,
    /// The `{-# ... #-}` section: groups of keys, each with its value as it is written.
    pub(crate) dialects: IndexMap<Ident, IndexMap<Ident, Vec<u8>>>,
    pub(crate) external: IndexMap<Ident, IndexMap<Ident, Vec<u8>>>,
}

impl crate::Ir {
    /// Removes a group from the `external_resources` of the file that this was read from, and
    /// returns its keys, each with its value as it is written.
    #[doc(hidden)]
    pub fn take_external_resources(&mut self, group: &str) -> Vec<(Ident, Vec<u8>)> {
        self.resources.external.shift_remove(&Ident::new(group)).into_iter().flatten().collect()
    }
}
