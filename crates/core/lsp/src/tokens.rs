//! Tokens of text that may be half typed. Nothing is an error here.

use std::borrow::Cow;
use std::ops::Range;

use xopt_ir::{Dialects, OpName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    String,
    /// `%name`
    Value,
    /// `^name`
    Block,
    /// `@name` or `@"name"`
    Symbol,
    /// `#name` or `!name`
    Alias,
    Comment,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) start: usize,
    pub(crate) begins_line: bool,
}

impl Token<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.end()
    }
}

#[derive(Clone)]
pub(crate) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    keeps_comments: bool,
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(text: &'a str, at: usize) -> Tokens<'a> {
        Tokens { text, at, keeps_comments: false }
    }

    pub(crate) fn with_comments(text: &'a str) -> Tokens<'a> {
        Tokens { text, at: 0, keeps_comments: true }
    }

    /// The text of the next token, which is empty at the end.
    pub(crate) fn peek(&self) -> &'a str {
        self.clone().next().map_or("", |token| token.text)
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'-'
}

fn skip(bytes: &[u8], mut at: usize, is_skipped: impl Fn(u8) -> bool) -> usize {
    while at < bytes.len() && is_skipped(bytes[at]) {
        at += 1;
    }
    at
}

pub(crate) fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// The line around an offset, less its ending.
pub(crate) fn line_at(text: &str, at: usize) -> Range<usize> {
    let start = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |it| it + 1);
    start..line_end(text, at)
}

/// The end of the string that opens at `start`. One that is left open ends with its line.
pub(crate) fn string_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = start + 1;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => return at + 1,
            b'\n' | b'\r' => return at,
            b'\\' if matches!(bytes.get(at + 1), Some(b'"' | b'\\')) => at += 2,
            _ => at += 1,
        }
    }
    at
}

/// A name without its sigil and its quotes, and with its escapes decoded, so that all its spellings are equal.
pub(crate) fn bare(name: &str) -> Cow<'_, str> {
    let name = name.strip_prefix(['%', '^', '@']).unwrap_or(name);
    let Some(quoted) = name.strip_prefix('"') else { return name.into() };
    let inner = quoted.strip_suffix('"').unwrap_or(quoted);
    if inner.contains('\\') { unescape(inner).into() } else { inner.into() }
}

fn unescape(text: &str) -> String {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match rest {
            [] => break,
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped @ (b'"' | b'\\'), ..] => (*escaped, 2),
            [b'\\', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [plain, ..] => (*plain, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    // Names that are not UTF-8 must still differ from each other.
    String::from_utf8(bytes).unwrap_or_else(|it| it.as_bytes().escape_ascii().to_string())
}

/// The op that a word or a string names, where ops of `dialect` need no prefix.
pub(crate) fn op_named(dialects: &Dialects, spelling: &str, dialect: &str) -> Option<OpName> {
    let name = spelling.trim_matches('"');
    if name.contains('.') {
        return dialects.op(name);
    }
    dialects.op(format!("{dialect}.{name}")).or_else(|| dialects.op(format!("builtin.{name}")))
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let text = self.text;
        let bytes = text.as_bytes();
        let mut begins_line = self.at == 0;
        loop {
            let start = self.at;
            let next = start + 1;
            let name = |kind| match bytes.get(next) {
                Some(b'0'..=b'9') => (kind, skip(bytes, next, |it| it.is_ascii_digit())),
                _ => (kind, skip(bytes, next, is_name_byte)),
            };
            let (kind, end) = match *bytes.get(start)? {
                blank @ (b' ' | b'\t' | b'\n' | b'\r' | 0) => {
                    begins_line |= matches!(blank, b'\n' | b'\r');
                    self.at = next;
                    continue;
                }
                b'/' if bytes.get(next) == Some(&b'/') => (Kind::Comment, line_end(text, start)),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => (Kind::Word, skip(bytes, next, is_word_byte)),
                b'0'..=b'9' => (Kind::Number, skip(bytes, next, is_word_byte)),
                b'"' => (Kind::String, string_end(text, start)),
                b'%' => name(Kind::Value),
                b'^' => name(Kind::Block),
                b'{' if bytes[next..].starts_with(b"-#") => (Kind::Punctuation, start + 3),
                b'#' if bytes[next..].starts_with(b"-}") => (Kind::Punctuation, start + 3),
                b'#' | b'!' => name(Kind::Alias),
                b'@' if bytes.get(next) == Some(&b'"') => (Kind::Symbol, string_end(text, next)),
                b'@' => (Kind::Symbol, skip(bytes, next, is_word_byte)),
                b'-' if bytes.get(next) == Some(&b'>') => (Kind::Punctuation, start + 2),
                b':' if bytes.get(next) == Some(&b':') => (Kind::Punctuation, start + 2),
                _ => (Kind::Punctuation, text.ceil_char_boundary(next)),
            };
            self.at = end;
            if kind != Kind::Comment || self.keeps_comments {
                return Some(Token { kind, text: &text[start..end], start, begins_line });
            }
        }
    }
}
