//! Rename, which refuses a name that is malformed or would clash with another.

use std::ops::Range;

use lsp_types::TextEdit;

use crate::names::{Name, Role};
use crate::navigation::Cursor;
use crate::tokens::{bare, is_name_byte, is_word_byte};

impl Cursor<'_> {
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
        let is_rival =
            |(other, it): (usize, &Name<'_>)| it.text == new && self.can_clash(index, other);
        if new != name.text && self.names.names.iter().enumerate().any(is_rival) {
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

    fn can_clash(&self, one: usize, other: usize) -> bool {
        let [a, b] = [one, other].map(|it| &self.names.names[it]);
        if sigil(a.role) != sigil(b.role) {
            return false;
        }
        if a.scope == b.scope || matches!(a.role, Role::Block | Role::Symbol) {
            return a.scope == b.scope;
        }
        overlap(&self.names.extents[a.scope], &self.names.extents[b.scope])
            && overlap(&self.lifetime(one), &self.lifetime(other))
    }

    /// Where the parser holds a value's name: from its definition or an earlier use, to the end of its scope.
    fn lifetime(&self, value: usize) -> Range<usize> {
        let name = &self.names.names[value];
        let start = |span: Range<usize>| match name.role {
            // A result is named only when its op ends.
            Role::Results { op, .. } if Some(&span) == name.definition.as_ref() => {
                self.names.extents[self.names.ops[op].extent].end
            }
            _ => span.start,
        };
        let scope = &self.names.extents[name.scope];
        self.mentions(value).into_iter().map(start).min().unwrap_or(scope.start)..scope.end
    }
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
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
