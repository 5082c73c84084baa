//! The tokens of a format string, and MLIR's rule for the spaces between what it prints.

use std::ops::Range;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word<'a> {
    /// `` `text` ``
    Literal(&'a str),
    /// `"text"`
    Quoted(&'a str),
    /// `$name`
    Variable(&'a str),
    /// A directive's name, or a mark such as `(` or `^`.
    Bare(&'a str),
    End,
}

/// Each word and its place. The last is [`Word::End`].
pub(super) fn split(format: &str) -> Result<Vec<(Word<'_>, Range<usize>)>, Error> {
    let name_len = |text: &str| {
        text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len())
    };
    let mut words = Vec::new();
    let mut end = 0;
    loop {
        let text = format[end..].trim_start();
        let start = format.len() - text.len();
        let (word, len) = match text.chars().next() {
            None => {
                words.push((Word::End, end..end));
                return Ok(words);
            }
            Some(quote @ ('`' | '"')) => {
                let Some((inside, _)) = text[1..].split_once(quote) else {
                    let text = format!("this has no closing {quote}");
                    return Err(Error { span: start..format.len(), text });
                };
                let word = if quote == '`' { Word::Literal(inside) } else { Word::Quoted(inside) };
                (word, inside.len() + 2)
            }
            Some('$') => {
                let len = name_len(&text[1..]);
                (Word::Variable(&text[1..=len]), len + 1)
            }
            Some(first) => {
                let len = name_len(text).max(first.len_utf8());
                (Word::Bare(&text[..len]), len)
            }
        };
        end = start + len;
        words.push((word, start..end));
    }
}

/// Whether the parser would read this text as one token.
pub(super) fn is_token(text: &str) -> bool {
    let is_keyword = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c));
    is_keyword
        || matches!(text, "->" | "...")
        || text.len() == 1 && ":,=(){}[]<>+*-?|/".contains(text)
}

#[derive(Clone, Copy)]
pub(super) struct Spacing {
    pub(super) wants_space: bool,
    pub(super) after_punctuation: bool,
    pub(super) is_op: bool,
}

impl Spacing {
    /// Whether a space goes before this literal.
    pub(super) fn literal(&mut self, text: &str) -> bool {
        if text.trim().is_empty() {
            self.wants_space = false;
            // In a type or an attribute, a blank after punctuation is the only space.
            self.after_punctuation = text.is_empty() || self.after_punctuation && !self.is_op;
            return !text.is_empty();
        }
        let hugs = if self.after_punctuation { ">)}]," } else { "<>(){}[]," };
        let space = self.wants_space && !(text.len() == 1 && hugs.contains(text));
        self.wants_space = !(text.len() == 1 && "<({[".contains(text));
        self.after_punctuation =
            !text.starts_with(|first: char| first.is_alphabetic() || first == '_');
        space
    }

    /// Whether a space goes before a variable or a directive.
    pub(super) fn value(&mut self) -> bool {
        let space = self.wants_space || !self.after_punctuation;
        *self = Spacing { wants_space: true, after_punctuation: false, ..*self };
        space
    }
}
