//! Names, each kept once and compared as a number.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

#[derive(Default)]
pub(crate) struct Symbols(IndexSet<Arc<str>, FxBuildHasher>);

impl Symbols {
    pub(crate) fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| Symbol(self.0.insert_full(text.into()).0 as u32))
    }

    pub(crate) fn find(&self, text: &str) -> Option<Symbol> {
        self.0.get_index_of(text).map(|index| Symbol(index as u32))
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = Arc<str>;

    fn index(&self, symbol: Symbol) -> &Arc<str> {
        &self.0[symbol.0 as usize]
    }
}
