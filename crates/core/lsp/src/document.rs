//! The text of an open file, with positions in UTF-16 as editors count them.

use std::ops::Range;

use lsp_types::{Position, TextDocumentContentChangeEvent};

use crate::tokens::{Tokens, line_at, line_end};

const SPLIT_MARKER: &str = "// -----";
const BYTE_ORDER_MARK: char = '\u{feff}';

pub(crate) struct Document {
    text: String,
    line_starts: Vec<usize>,
}

impl Document {
    pub(crate) fn new(text: String) -> Document {
        let bytes = text.as_bytes();
        let mut line_starts = vec![0];
        for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            if !bytes[at..].starts_with(b"\r\n") {
                line_starts.push(at + 1);
            }
        }
        Document { text, line_starts }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        let Some(range) = change.range else { return *self = Document::new(change.text) };
        let start = self.offset(range.start);
        let end = self.offset(range.end);
        self.text.replace_range(start.min(end)..start.max(end), &change.text);
        *self = Document::new(std::mem::take(&mut self.text));
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else {
            return self.text.len();
        };
        let end = line_end(&self.text, start);
        let mut units = 0;
        for (at, c) in self.text[start..end].char_indices() {
            units += c.len_utf16();
            if units > position.character as usize {
                return start + at;
            }
        }
        end
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let before = &self.text[self.line_starts[line]..offset];
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position::new(line as u32, units as u32)
    }

    /// The stretches between `// -----` markers, each of which is a module of its own.
    ///
    /// A marker has its line to itself, but for more dashes. One that is indented inside braces is a mere rule.
    pub(crate) fn parts(&self) -> Vec<Part<'_>> {
        let text = &self.text;
        let part =
            |span: Range<usize>| Part { document: self, start: span.start, text: &text[span] };
        let mut parts = Vec::new();
        let mut start = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
        // How many braces of this part are open at `counted`.
        let mut open = 0;
        let mut counted = start;
        for at in memchr::memmem::find_iter(text.as_bytes(), SPLIT_MARKER) {
            let line = line_at(text, at);
            let before = &text[line.start.max(start)..at];
            let after = text[at + SPLIT_MARKER.len()..line.end].trim_start_matches('-');
            if !before.trim().is_empty() || !after.trim().is_empty() {
                continue;
            }
            if !before.is_empty() {
                for token in Tokens::new(&text[..at], counted) {
                    open += isize::from(token.text == "{") - isize::from(token.text == "}");
                }
                counted = at;
                if open > 0 {
                    continue;
                }
            }
            parts.push(part(start..at));
            (start, counted, open) = (at, at, 0);
        }
        parts.push(part(start..text.len()));
        parts
    }
}

/// One module of a document. Offsets count from its start.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    document: &'a Document,
    pub(crate) start: usize,
    pub(crate) text: &'a str,
}

impl Part<'_> {
    pub(crate) fn range(&self, span: Range<usize>) -> lsp_types::Range {
        let position = |offset| self.document.position(self.start + offset);
        lsp_types::Range::new(position(span.start), position(span.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_under_any_line_ending() {
        let document = Document::new("a😀é\r\nb\rc\n".into());
        for (offset, line, column) in [(1, 0, 1), (5, 0, 3), (7, 0, 4), (9, 1, 0), (11, 2, 0)] {
            assert_eq!(document.position(offset), Position::new(line, column));
            assert_eq!(document.offset(Position::new(line, column)), offset);
        }
        assert_eq!(document.offset(Position::new(0, 2)), 1);
        assert_eq!(document.offset(Position::new(0, 99)), 7);
        assert_eq!(document.offset(Position::new(99, 0)), 13);
    }
}
