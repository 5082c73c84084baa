//! Splits text into tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    End,
    Punctuation,
    /// `name`
    Word,
    /// `@name` or `@"name"`
    Symbol,
    /// `#name`
    Hash,
    /// `!name`
    Bang,
    /// `%name`
    Percent,
    /// `^name`
    Caret,
    Integer,
    Float,
    String,
    Invalid(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Character,
    Ellipsis,
    SymbolStart,
    Name,
    OpenString,
    Escape,
    LongNumber,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: TokenKind,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Fault {
    pub(super) fn message(self, first: u8) -> String {
        match (self, first) {
            (Fault::Character, _) => "unexpected character",
            (Fault::Ellipsis, _) => "expected three consecutive dots for an ellipsis",
            (Fault::SymbolStart, _) => "@ identifier expected to start with letter or '_'",
            (Fault::Name, b'#') => "invalid attribute name",
            (Fault::Name, b'%') => "invalid SSA name",
            (Fault::Name, b'^') => "invalid block name",
            (Fault::Name, _) => "invalid type identifier",
            (Fault::OpenString, _) => "expected '\"' in string literal",
            (Fault::Escape, _) => "unknown escape in string literal",
            (Fault::LongNumber, _) => {
                return format!(
                    "number is longer than the limit of {} characters",
                    crate::limits::LITERAL_LENGTH
                );
            }
        }
        .into()
    }
}

const WORD: u8 = 1;
const SUFFIX: u8 = 2;
const SPACE: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut index = 0;
    while index < 256 {
        classes[index] = match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'.' => WORD | SUFFIX,
            b'-' => SUFFIX,
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            _ => 0,
        };
        index += 1;
    }
    classes
};

#[inline]
fn skip(text: &[u8], mut at: usize, keep_going: impl Fn(u8) -> bool) -> usize {
    while at < text.len() && keep_going(text[at]) {
        at += 1;
    }
    at
}

#[inline]
fn skip_class(text: &[u8], at: usize, class: u8) -> usize {
    skip(text, at, |byte| CLASSES[byte as usize] & class != 0)
}

/// Whether `name` can be written without quotes.
pub(super) fn is_word(name: &[u8]) -> bool {
    name.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_')
        && skip_class(name, 0, WORD) == name.len()
}

pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |len| at + len)
}

/// The first byte from `at` that is neither white space nor in a comment.
#[inline]
pub(super) fn skip_blank(text: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_class(text, at, SPACE);
        if text.get(at) != Some(&b'/') || text.get(at + 1) != Some(&b'/') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// The token at or after `at`.
#[inline(always)]
pub(super) fn token_at(text: &[u8], at: usize) -> Token {
    let mut start = skip_blank(text, at);
    let byte = |at: usize| text.get(at).copied().unwrap_or(0);
    let next = start + 1;
    let (kind, end) = match byte(start) {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => (TokenKind::Word, skip_class(text, next, WORD)),
        b'%' => prefixed(text, next, TokenKind::Percent),
        b'0'..=b'9' => number(text, start),
        b'{' if text[start..].starts_with(b"{-#") => (TokenKind::Punctuation, start + 3),
        b'-' if byte(next) == b'>' => (TokenKind::Punctuation, start + 2),
        b':' | b',' | b'=' | b'(' | b')' | b'{' | b'}' | b'[' | b']' | b'<' | b'>' | b'+'
        | b'*' | b'-' | b'?' | b'|' | b'/' => (TokenKind::Punctuation, next),
        b'^' => prefixed(text, next, TokenKind::Caret),
        b'!' => prefixed(text, next, TokenKind::Bang),
        b'#' if text[start..].starts_with(b"#-}") => (TokenKind::Punctuation, start + 3),
        b'#' => prefixed(text, next, TokenKind::Hash),
        b'"' => string(text, next, TokenKind::String),
        b'@' if byte(next) == b'"' => string(text, next + 1, TokenKind::Symbol),
        b'@' if byte(next).is_ascii_alphabetic() || byte(next) == b'_' => {
            (TokenKind::Symbol, skip_class(text, next, WORD))
        }
        b'@' => (TokenKind::Invalid(Fault::SymbolStart), next),
        b'.' if text[start..].starts_with(b"...") => (TokenKind::Punctuation, start + 3),
        b'.' => (TokenKind::Invalid(Fault::Ellipsis), next),
        _ if start == text.len() => (TokenKind::End, start),
        _ => (TokenKind::Invalid(Fault::Character), next),
    };
    if let TokenKind::Invalid(Fault::Escape | Fault::OpenString) = kind {
        start = end;
    }
    Token { kind, start: start as u32, end: end as u32 }
}

#[inline(always)]
fn prefixed(text: &[u8], at: usize, kind: TokenKind) -> (TokenKind, usize) {
    let end = match text.get(at) {
        Some(b'0'..=b'9') => skip(text, at, |byte| byte.is_ascii_digit()),
        _ => skip_class(text, at, SUFFIX),
    };
    (if end == at { TokenKind::Invalid(Fault::Name) } else { kind }, end)
}

fn number(text: &[u8], start: usize) -> (TokenKind, usize) {
    let digits = |at| skip(text, at, |byte| byte.is_ascii_digit());
    let (kind, end) = match &text[start..] {
        [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => {
            (TokenKind::Integer, skip(text, start + 2, |byte| byte.is_ascii_hexdigit()))
        }
        _ => match digits(start) {
            end if text.get(end) != Some(&b'.') => (TokenKind::Integer, end),
            dot => {
                let end = digits(dot + 1);
                match &text[end..] {
                    [b'e' | b'E', b'0'..=b'9', ..]
                    | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                        (TokenKind::Float, digits(end + 2))
                    }
                    _ => (TokenKind::Float, end),
                }
            }
        },
    };
    (
        if end - start > crate::limits::LITERAL_LENGTH {
            TokenKind::Invalid(Fault::LongNumber)
        } else {
            kind
        },
        end,
    )
}

/// Gives the end of the string, or else the place of its fault.
fn string(text: &[u8], mut at: usize, kind: TokenKind) -> (TokenKind, usize) {
    loop {
        at = memchr::memchr3(b'"', b'\\', b'\n', &text[at..]).map_or(text.len(), |len| at + len);
        at += match &text[at..] {
            [b'"', ..] => return (kind, at + 1),
            [b'\\', b'"' | b'\\' | b'n' | b't', ..] => 2,
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 3,
            [b'\\', ..] => return (TokenKind::Invalid(Fault::Escape), at),
            _ => return (TokenKind::Invalid(Fault::OpenString), at),
        };
    }
}

/// The bytes that a well-formed string token, with its quotes, stands for.
pub(super) fn unescape(quoted: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    let mut rest = &quoted[1..quoted.len() - 1];
    if memchr::memchr(b'\\', rest).is_none() {
        return rest.into();
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return bytes.into(),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte @ (b'"' | b'\\'), rest @ ..] => (*byte, rest),
            [b'\\', high, low, rest @ ..] => (digit(high) << 4 | digit(low), rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}

/// Just past the `}` that matches the `{` at `open`, by a quick scan that can be fooled by slashes
/// inside another dialect's brackets. The parser checks the answer.
pub(super) fn guess_region_end(text: &[u8], open: usize) -> Option<usize> {
    let (mut at, mut depth) = (open, 0usize);
    loop {
        let next = at + memchr::memchr3(b'{', b'}', b'"', &text[at..])?;
        if let Some(slash) = memchr::memchr(b'/', &text[at..next]).map(|len| at + len) {
            let blank_end = skip_blank(text, slash).max(slash + 1);
            at = resume_after_comments(text, blank_end, next);
            continue;
        }
        at = next + 1;
        match text[next] {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' => depth -= 1,
            _ => at = string(text, at, TokenKind::String).1,
        }
    }
}

/// Passes every comment that starts before `limit`, so that no stretch is searched twice.
fn resume_after_comments(text: &[u8], mut at: usize, limit: usize) -> usize {
    while let Some(len) = text.get(at..limit).and_then(|stretch| memchr::memchr(b'/', stretch)) {
        at = skip_blank(text, at + len).max(at + len + 1);
    }
    at
}
