//! C++'s tokens.

/// These go around a leaf of a predicate.
pub(super) const OPEN_LEAF: &str = "\u{1}";
pub(super) const CLOSE_LEAF: &str = "\u{2}";

/// The tokens of a text, as slices of it. A name is one token, with its namespaces. `>>` is two.
pub(super) fn split(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let bytes = rest.as_bytes();
        let (len, is_comment) = match bytes {
            [b'/', b'/', ..] => (rest.find(['\n', '\u{2}']).unwrap_or(rest.len()), true),
            [b'/', b'*', ..] => (rest.find("*/").map_or(2, |end| end + 2), true),
            [b'"', ..] => (string_len(rest), false),
            [b'0'..=b'9', ..] => (
                bytes.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'.').count(),
                false,
            ),
            [b':', b':', ..] | [b'$' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
                (name_len(bytes), false)
            }
            [b'=' | b'!' | b'<' | b'>', b'=', ..]
            | [b'&', b'&', ..]
            | [b'|', b'|', ..]
            | [b'-', b'>', ..] => (2, false),
            _ => (first.len_utf8(), false),
        };
        if !is_comment {
            tokens.push(&rest[..len]);
        }
        rest = rest[len..].trim_start();
    }
    tokens
}

fn name_len(bytes: &[u8]) -> usize {
    let mut len = 0;
    loop {
        len += match bytes[len..] {
            [b':', b':', ..] => 2,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"_$".contains(&byte) => 1,
            _ => return len,
        };
    }
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || "_$".contains(first))
        || token.starts_with("::")
}

/// A string that does not end within its leaf is just a stray quote.
fn string_len(text: &str) -> usize {
    match text[1..].find(['"', '\u{2}']) {
        Some(len) if text[1 + len..].starts_with('"') => len + 2,
        _ => 1,
    }
}
