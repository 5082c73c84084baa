//! The tree of a document's symbols.

use lsp_types::{DocumentSymbol, SymbolKind};
use xopt_ir::{Dialects, Function, Trait};

use crate::document::Part;
use crate::names::Names;

/// Editors draw the tree of symbols recursively.
const MAX_SYMBOL_DEPTH: usize = 32;

/// The symbols of a module, each with those in it.
pub(crate) fn symbols(part: Part<'_>, dialects: &Dialects) -> Vec<DocumentSymbol> {
    let names = Names::new(part.text, dialects);
    // The symbols that are still open, outermost first, with where they end.
    let mut open = Vec::<(DocumentSymbol, usize)>::new();
    let mut roots = Vec::new();
    let mut close = |open: &mut Vec<(DocumentSymbol, usize)>, offset: usize| {
        while let Some((symbol, _)) = open.pop_if(|it| it.1 <= offset) {
            match open.last_mut() {
                Some((parent, _)) => parent.children.get_or_insert_default().push(symbol),
                None => roots.push(symbol),
            }
        }
    };
    for op in &names.ops {
        let Some(name) = op.symbol.map(|it| &names.names[it]).filter(|it| !it.text.is_empty())
        else {
            continue;
        };
        let span = names.extents[op.extent].clone();
        close(&mut open, span.start);
        let kind = if op.name.is_some_and(|it| it.implements::<dyn Function>()) {
            SymbolKind::FUNCTION
        } else if op.has_trait(Trait::SymbolTable) {
            SymbolKind::NAMESPACE
        } else {
            SymbolKind::VARIABLE
        };
        #[allow(deprecated)]
        let symbol = DocumentSymbol {
            name: name.text.to_string(),
            detail: op.name.map(|it| it.as_str().into()),
            kind,
            tags: None,
            deprecated: None,
            range: part.range(span.clone()),
            selection_range: part.range(name.definition.clone().unwrap_or(op.name_span.clone())),
            children: None,
        };
        if open.len() < MAX_SYMBOL_DEPTH {
            open.push((symbol, span.end));
        }
    }
    close(&mut open, usize::MAX);
    roots
}
