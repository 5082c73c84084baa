//! Hover, definition, references, rename, and the symbols of a document.

use std::ops::Range;

use lsp_types::{
    DocumentSymbol, Hover, HoverContents, MarkupContent, MarkupKind, SymbolKind, TextEdit,
};
use xopt_ir::{Dialects, Function, OpName, Trait};

use crate::document::Part;
use crate::excerpt::types_at;
use crate::names::{Name, Names, Role};
use crate::tokens::{Kind, Token, Tokens, bare, is_name_byte, is_word_byte, line_at, line_end};
use crate::worker::Worker;

/// How much of a definition a hover quotes.
const MAX_QUOTED_BYTES: usize = 400;
/// Editors draw the tree of symbols recursively.
const MAX_SYMBOL_DEPTH: usize = 32;

/// A place in a module, with that module's names.
pub(crate) struct Cursor<'a> {
    pub(crate) part: Part<'a>,
    pub(crate) names: Names<'a>,
    pub(crate) offset: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn hover(&self, worker: &mut Worker) -> Option<Hover> {
        let dialects = &worker.options.dialects;
        let op = self.names.ops.iter().find(|it| it.name_span.contains(&self.offset));
        let (span, value) = if let Some(op) = op {
            (op.name_span.clone(), documentation(dialects, op.name?)?)
        } else if let Some((span, definition)) = self.alias() {
            (span, self.quote(definition.start))
        } else {
            let mention = self
                .names
                .mention_at(self.offset)
                .or_else(|| self.names.mention_at(self.result_number()?))?;
            let name = &self.names.names[mention.name];
            let definition = self.quote(name.definition.as_ref()?.start);
            let text = match name.role {
                Role::Block | Role::Symbol => definition,
                _ => self.describe_value(name, mention.span.end, worker).unwrap_or(definition),
            };
            (mention.span.clone(), text)
        };
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
        Some(Hover { contents, range: Some(self.part.range(span)) })
    }

    fn token(&self) -> Option<Token<'a>> {
        let line = line_at(self.part.text, self.offset);
        Tokens::new(&self.part.text[..line.end], line.start)
            .find(|it| it.span().contains(&self.offset))
    }

    /// Where the `#1` of `%name#1` begins, if the cursor is on that.
    fn result_number(&self) -> Option<usize> {
        self.token().filter(|it| it.kind == Kind::Alias).map(|it| it.start)
    }

    /// The alias under the cursor, and its name in its definition.
    fn alias(&self) -> Option<(Range<usize>, Range<usize>)> {
        let alias = self.token().filter(|it| it.kind == Kind::Alias)?;
        let mut tokens = Tokens::new(self.part.text, 0);
        loop {
            let token = tokens.find(|it| it.text == alias.text)?;
            if tokens.peek() == "=" {
                return Some((alias.span(), token.span()));
            }
        }
    }

    fn quote(&self, offset: usize) -> String {
        let line =
            self.part.text[line_at(self.part.text, offset)].trim().trim_end_matches('{').trim_end();
        format!("```mlir\n{}\n```", &line[..line.floor_char_boundary(MAX_QUOTED_BYTES)])
    }

    fn describe_value(&self, name: &Name<'_>, end: usize, worker: &mut Worker) -> Option<String> {
        let text = self.part.text;
        let types = types_at(text, vec![self.names.location_of(name)?], worker).pop()?;
        let Role::Results { op, first, count } = name.role else {
            return Some(format!(
                "```mlir\n%{} : {}\n```\n\nA block argument",
                name.text,
                types.first()?
            ));
        };
        let mut types = types.get(first..first.checked_add(count)?)?;
        let mut shown = name.text.to_owned();
        if let Some(next) = Tokens::new(&text[..line_end(text, end)], end).next()
            && let Some(Ok(number)) = next.text.strip_prefix('#').map(str::parse::<usize>)
        {
            types = types.get(number..=number)?;
            shown += next.text;
        }
        let op = &self.names.ops[op];
        let op = op.name.map_or(bare(&text[op.name_span.clone()]), |it| it.as_str());
        Some(format!("```mlir\n%{shown} : {}\n```\n\nA result of `{op}`", types.join(", ")))
    }

    fn name(&self) -> Option<usize> {
        let mention = self
            .names
            .mention_at(self.offset)
            .or_else(|| self.names.mention_at(self.result_number()?));
        mention.map(|it| it.name)
    }

    pub(crate) fn definition(&self) -> Option<lsp_types::Range> {
        let span = match self.name() {
            Some(name) => self.names.names[name].definition.clone()?,
            None => self.alias()?.1,
        };
        Some(self.part.range(span))
    }

    fn mentions(&self, name: usize) -> Vec<Range<usize>> {
        let own = self.names.mentions.iter().filter(|it| it.name == name);
        let mut spans = Vec::from_iter(own.map(|it| it.span.clone()));
        spans.sort_by_key(|it| it.start);
        spans
    }

    pub(crate) fn references(&self, with_definition: bool) -> Vec<lsp_types::Range> {
        let (mut spans, definition) = if let Some(name) = self.name() {
            (self.mentions(name), self.names.names[name].definition.clone())
        } else if let Some((_, definition)) = self.alias() {
            let spelling = &self.part.text[definition.clone()];
            let uses = Tokens::new(self.part.text, 0).filter(|it| it.text == spelling);
            (uses.map(|it| it.span()).collect(), Some(definition))
        } else {
            return Vec::new();
        };
        spans.retain(|it| with_definition || Some(it) != definition.as_ref());
        spans.into_iter().map(|it| self.part.range(it)).collect()
    }

    pub(crate) fn renamed_range(&self) -> Option<lsp_types::Range> {
        self.names.mention_at(self.offset).map(|it| self.part.range(it.span.clone()))
    }

    pub(crate) fn rename(&self, wanted: &str) -> Result<Vec<TextEdit>, String> {
        let index = self.name().ok_or("only a value, a block or a symbol can be renamed")?;
        let name = &self.names.names[index];
        let sigil = sigil(name.role);
        let wanted = wanted.trim();
        let written = wanted.strip_prefix(sigil).unwrap_or(wanted);
        let spelling = spell(sigil, written)
            .ok_or(format!("'{wanted}' is not a name that can follow '{sigil}'"))?;
        let new = bare(&spelling);
        let is_rival = |other: &Name<'_>| other.text == new && self.can_clash(name, other);
        if new != name.text && self.names.names.iter().any(is_rival) {
            return Err(format!("the name '{spelling}' is taken"));
        }
        let edit = |span: Range<usize>| {
            let is_string = self.part.text[span.clone()].starts_with('"');
            TextEdit::new(
                self.part.range(span),
                if is_string { format!("\"{new}\"") } else { spelling.clone() },
            )
        };
        Ok(self.mentions(index).into_iter().map(edit).collect())
    }

    fn can_clash(&self, one: &Name<'_>, other: &Name<'_>) -> bool {
        if sigil(one.role) != sigil(other.role) {
            return false;
        }
        if matches!(one.role, Role::Block | Role::Symbol) {
            return one.scope == other.scope;
        }
        let [one, other] = [one, other].map(|it| &self.names.extents[it.scope]);
        one.start < other.end && other.start < one.end
    }
}

fn sigil(role: Role) -> char {
    match role {
        Role::Block => '^',
        Role::Symbol => '@',
        _ => '%',
    }
}

/// A name as it is written, with its sigil, and with quotes if it needs them and may have them.
fn spell(sigil: char, name: &str) -> Option<String> {
    let first = *name.as_bytes().first()?;
    if sigil != '@' {
        let is_allowed =
            |it: u8| if first.is_ascii_digit() { it.is_ascii_digit() } else { is_name_byte(it) };
        return name.bytes().all(is_allowed).then(|| format!("{sigil}{name}"));
    }
    if (first.is_ascii_alphabetic() || first == b'_') && name.bytes().all(is_word_byte) {
        return Some(format!("@{name}"));
    }
    let inner = name.strip_prefix('"')?.strip_suffix('"')?;
    let is_plain =
        !inner.is_empty() && !inner.contains(|c: char| c.is_control() || matches!(c, '"' | '\\'));
    is_plain.then(|| format!("@{name}"))
}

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
            name: name.text.into(),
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

/// An op's entry in the reference of its dialect, as Markdown.
fn documentation(dialects: &Dialects, op: OpName) -> Option<String> {
    let page = dialects.reference(dialects.dialect(op.dialect_name())?);
    let (_, ops) = page.split_once("\n## Ops\n")?;
    let entry = ops.split("\n### `").find(|it| it.starts_with(&format!("{op}`")))?;
    Some(format!("### `{entry}"))
}
