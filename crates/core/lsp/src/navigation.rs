//! What is under the cursor, where that is defined, and where it is used.

use std::ops::Range;

use crate::document::Part;
use crate::names::{Mention, Names};
use crate::tokens::{Kind, Token, Tokens, line_at};

/// A place in a module, with that module's names.
pub(crate) struct Cursor<'a> {
    pub(crate) part: Part<'a>,
    pub(crate) names: Names<'a>,
    pub(crate) offset: usize,
}

impl<'a> Cursor<'a> {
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
    pub(crate) fn alias(&self) -> Option<(Range<usize>, Range<usize>)> {
        let alias = self.token().filter(|it| it.kind == Kind::Alias)?;
        let mut tokens = Tokens::new(self.part.text, 0);
        loop {
            let token = tokens.find(|it| it.text == alias.text)?;
            if tokens.peek() == "=" {
                return Some((alias.span(), token.span()));
            }
        }
    }

    /// The value, block or symbol under the cursor.
    pub(crate) fn mention(&self) -> Option<&Mention> {
        self.names.mention_at(self.offset).or_else(|| self.names.mention_at(self.result_number()?))
    }

    pub(crate) fn name(&self) -> Option<usize> {
        self.mention().map(|it| it.name)
    }

    pub(crate) fn definition(&self) -> Option<lsp_types::Range> {
        let span = match self.name() {
            Some(name) => self.names.names[name].definition.clone()?,
            None => self.alias()?.1,
        };
        Some(self.part.range(span))
    }

    pub(crate) fn mentions(&self, name: usize) -> Vec<Range<usize>> {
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
}
