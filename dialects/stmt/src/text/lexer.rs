//! Splits Halide's text into tokens.

use super::parse_type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Number,
    String,
    /// A type in parentheses.
    Type,
    /// The line `module name=...`, or `buffer b = {...}`.
    Header,
    /// An operator, a bracket, the end of a line, or a character that means nothing.
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind,
    pub(super) text: &'a str,
    pub(super) offset: usize,
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b':')
}

fn run(text: &str, admits: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !admits(byte)).unwrap_or(text.len())
}

fn string_length(rest: &str) -> Option<usize> {
    let mut bytes = rest.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at + 1),
            (_, b'\n' | b'\r') => return None,
            (_, b'\\') => _ = bytes.next(),
            _ => {}
        }
    }
}

fn number_length(rest: &str) -> usize {
    let length = run(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'.');
    if rest[..length].ends_with('e') && rest[length..].starts_with(['+', '-']) {
        length + 1 + run(&rest[length + 1..], |byte| byte.is_ascii_alphanumeric())
    } else {
        length
    }
}

fn type_length(rest: &str) -> Option<usize> {
    let inside = |byte: u8| byte.is_ascii_alphanumeric() || b"_ :*".contains(&byte);
    let length = 2 + run(&rest[1..], inside);
    parse_type(rest.get(..length)?).map(|_| length)
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::<Token>::new();
    let mut offset = 0;
    loop {
        offset += run(&text[offset..], |byte| matches!(byte, b' ' | b'\t'));
        let rest = &text[offset..];
        let Some(first) = rest.chars().next() else { break };
        let line = || rest[..run(rest, |byte| !matches!(byte, b'\n' | b'\r'))].trim_end();
        let is_header = || {
            tokens.last().is_none_or(|it| it.text == "\n")
                && (rest.starts_with("module name=")
                    || rest.starts_with("buffer ") && line().ends_with("{...}"))
        };
        let (kind, length) = match first {
            '/' if rest.starts_with("//") => {
                offset += line().len();
                continue;
            }
            '\r' => {
                tokens.push(Token { kind: TokenKind::Symbol, text: "\n", offset });
                offset += if rest.starts_with("\r\n") { 2 } else { 1 };
                continue;
            }
            'm' | 'b' if is_header() => (TokenKind::Header, line().len()),
            '"' if let Some(length) = string_length(rest) => (TokenKind::String, length),
            '(' if let Some(length) = type_length(rest) => (TokenKind::Type, length),
            '0'..='9' => (TokenKind::Number, number_length(rest)),
            'a'..='z' | 'A'..='Z' | '_' | '$' | ':' => (TokenKind::Name, run(rest, is_name_byte)),
            _ if matches!(rest.get(..2), Some("&&" | "||" | "<=" | ">=" | "==" | "!=")) => {
                (TokenKind::Symbol, 2)
            }
            _ => (TokenKind::Symbol, first.len_utf8()),
        };
        tokens.push(Token { kind, text: &rest[..length], offset });
        offset += length;
    }
    tokens.push(Token { kind: TokenKind::End, text: "", offset });
    tokens
}

/// For each token, the place after it, or after its bracket has been closed if it opens one.
pub(super) fn ends(tokens: &[Token]) -> Vec<usize> {
    let mut ends = Vec::from_iter(1..=tokens.len());
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" => open.push(at),
            ")" | "]" if let Some(start) = open.pop() => ends[start] = at + 1,
            _ => {}
        }
    }
    open.into_iter().for_each(|start| ends[start] = tokens.len());
    ends
}
