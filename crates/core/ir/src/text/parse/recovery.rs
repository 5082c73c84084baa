//! Goes on after an op that could not be read, to report the errors of later ones too.
//!
//! The op is skipped by its layout: up to the next line that begins an op or a block, is indented no further,
//! and is in none of its regions. The names that it would have defined then fit any use.

use super::names::ANY_NAME;
use super::{LINKING_HINT, Parser, TokenKind, lexer};
use crate::ir::UnitId;
use crate::text::lexer::Token;
use crate::{Diagnostic, Result, Severity};

#[derive(Default)]
pub(super) struct Recovery<'a> {
    errors: Vec<Diagnostic>,
    /// How many may be reported. Below two, the first ends the reading.
    pub(super) max_errors: usize,
    /// Where reading last went on.
    resumed_at: u32,
    /// Whether the error on its way out ends the reading.
    is_final: bool,
    /// Whether the error on its way out follows from an earlier one.
    pub(super) is_follow_on: bool,
    /// The aliases whose definitions were skipped.
    pub(super) lost_aliases: Vec<&'a [u8]>,
}

/// What reading an op changes, and puts back only if all goes well.
#[derive(Clone, Copy)]
pub(super) struct Resume {
    start: u32,
    /// Where the first op of its block begins.
    block_start: u32,
    unit: UnitId,
    default_dialect: &'static str,
}

fn first_text(error: &Diagnostic) -> &str {
    &error.messages()[0].text
}

impl Recovery<'_> {
    pub(super) fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    fn record(&mut self, error: Diagnostic) {
        let text = first_text(&error);
        // These are about the whole file.
        let is_general = text.contains(LINKING_HINT) || text.contains("the limit of");
        let repeats = |earlier: &Diagnostic| {
            first_text(earlier) == text
                && (is_general || earlier.messages()[0].loc == error.messages()[0].loc)
        };
        if !std::mem::take(&mut self.is_follow_on) && !self.errors.iter().any(repeats) {
            self.errors.push(error);
        }
    }

    /// All errors, given how the reading ended.
    pub(super) fn finish(&mut self, outcome: Result) -> Result {
        if self.max_errors < 2 {
            return outcome;
        }
        if let Err(error) = outcome
            && !self.is_final
        {
            self.record(error);
        }
        let all = Diagnostic::collect(self.errors.drain(..).map(Err));
        let mut count = 0;
        all.map_err(|all| {
            all.take_while(|message| {
                count += usize::from(message.severity == Severity::Error);
                count <= self.max_errors
            })
        })
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn resume_point(&self, block_start: u32) -> Resume {
        let Parser { unit, default_dialect, .. } = *self;
        Resume { start: self.token.start, block_start, unit, default_dialect }
    }

    /// Notes the error of the op or alias that began at `from`, and skips that. Fails if reading must end.
    #[cold]
    pub(super) fn recover(&mut self, error: Diagnostic, from: Resume) -> Result {
        if self.recovery.max_errors < 2 || self.recovery.is_final {
            return Err(error);
        }
        // What is missing at the end of the file was probably skipped.
        self.recovery.is_follow_on |= self.recovery.has_errors()
            && lexer::token_at(self.text, from.start as usize).kind == TokenKind::End;
        self.recovery.record(error.clone());
        (self.unit, self.default_dialect, self.custom) = (from.unit, from.default_dialect, None);
        // An op out of line with its block's first suggests a missing brace, which misplaces all that follows.
        let indents = self.indentation(from.start).zip(self.indentation(from.block_start));
        let is_misplaced = indents.is_some_and(|(own, first)| own != first);
        let has_room = self.recovery.errors.len() < self.recovery.max_errors;
        match self.next_item(from.start) {
            Some(next) if has_room && !is_misplaced => {
                self.lose_names(from.start);
                self.recovery.resumed_at = next;
                self.resume_at(next as usize);
                Ok(())
            }
            _ => {
                self.recovery.is_final = true;
                Err(error)
            }
        }
    }

    pub(super) fn tokens_from(&self, start: u32) -> impl Iterator<Item = Token> + use<'a> {
        let text = self.text;
        let next = move |token: &Token| {
            // A fault may be empty, and may be at the very end.
            let next =
                lexer::token_at(text, text.len().min(token.end.max(token.start + 1) as usize));
            (token.kind != TokenKind::End).then_some(next)
        };
        std::iter::successors(Some(lexer::token_at(text, start as usize)), next)
    }

    /// Makes the names that the text at `start` defines fit any use.
    fn lose_names(&mut self, start: u32) {
        let first = lexer::token_at(self.text, start as usize);
        if matches!(first.kind, TokenKind::Hash | TokenKind::Bang) {
            self.recovery.lost_aliases.push(self.slice(first.start, first.end));
            return;
        }
        let mut head = self.tokens_from(start).take(4);
        if !self.begins_results(first) && head.any(|it| self.slice(it.start, it.end) == b"=") {
            self.names.lose(ANY_NAME);
        }
        // In the middle of a line, this may be the rest of an op that seemed complete.
        let line = self.line_start(start);
        for name in [self.names_defined_at(line), self.names_defined_at(start)].concat() {
            self.names.lose(name);
        }
    }

    fn begins_results(&self, token: Token) -> bool {
        token.kind == TokenKind::Percent && self.has_results_at(token.start)
    }

    fn line_start(&self, offset: u32) -> u32 {
        memchr::memrchr(b'\n', &self.text[..offset as usize]).map_or(0, |it| it as u32 + 1)
    }

    /// How far a token is indented, if it is the first on its line.
    fn indentation(&self, start: u32) -> Option<usize> {
        let before = &self.text[..start as usize];
        let blanks = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        matches!(before[..before.len() - blanks].last(), None | Some(b'\n' | b'\r'))
            .then_some(blanks)
    }

    fn begins_item(&self, token: Token) -> bool {
        let spelling = self.slice(token.start, token.end);
        let next = lexer::token_at(self.text, token.end as usize);
        let follows = self.slice(next.start, next.end);
        match token.kind {
            TokenKind::Percent => self.begins_results(token),
            TokenKind::String => follows == b"(",
            TokenKind::Caret => self.depth > 0,
            TokenKind::Hash | TokenKind::Bang => self.depth == 0 && follows == b"=",
            TokenKind::Word => {
                spelling.contains(&b'.') || self.op_in_default_dialect(spelling).is_some()
            }
            _ => false,
        }
    }

    /// Where what follows the op at `start` begins: an op, a block, or the end of the region.
    fn next_item(&self, start: u32) -> Option<u32> {
        let mut own_indent = self.indentation(start);
        // A string that is left open is placed at the end of its line.
        if matches!(self.text.get(start as usize), Some(b'\n' | b'\r')) {
            let line = &self.text[self.line_start(start) as usize..];
            own_indent = line.iter().position(|byte| !matches!(byte, b' ' | b'\t'));
        }
        // For each `{` that is open, whether it ends its line, as that of a region does.
        let mut open: Vec<bool> = Vec::new();
        let mut open_regions = 0;
        // Whether there are ops in no region that are indented further, as if a `{` were missing.
        let mut has_bare_body = false;
        let mut tokens = self.tokens_from(start).peekable();
        while let Some(token) = tokens.next() {
            let spelling = self.slice(token.start, token.end);
            let indent = self.indentation(token.start);
            let may_resume = token.start > start.max(self.recovery.resumed_at) && open_regions == 0;
            let ends_region = spelling == b"}"
                && self.depth > 0
                && match (indent, own_indent) {
                    (Some(indent), Some(own)) => indent < own || open.is_empty() && !has_bare_body,
                    (None, Some(_)) => false,
                    (_, None) => open.is_empty(),
                };
            // The labels in an op line up with it, and those around it are further left.
            let is_own_label =
                token.kind == TokenKind::Caret && indent == own_indent && indent != Some(0);
            let is_level = !is_own_label
                && indent.is_some_and(|indent| own_indent.is_none_or(|own| indent <= own));
            let is_last = token.kind == TokenKind::End && self.depth == 0;
            if may_resume && (ends_region || is_last || is_level && self.begins_item(token)) {
                return Some(token.start);
            }
            has_bare_body |= may_resume && indent.is_some() && self.begins_item(token);
            if spelling == b"{" {
                let ends_line =
                    tokens.peek().is_some_and(|it| self.indentation(it.start).is_some());
                open.push(ends_line);
                open_regions += usize::from(ends_line);
            } else if spelling == b"}" {
                // One that begins its line closes a region, whatever was left open in that.
                while indent.is_some() && open_regions > 0 && open.pop_if(|it| !*it).is_some() {}
                open_regions -= usize::from(open.pop() == Some(true));
            }
        }
        None
    }
}
