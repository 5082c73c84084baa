//! Divides a module into *items*, which are its functions and other symbols, and the *context*: all else,
//! such as aliases and the modules around them.
//!
//! It runs after each edit, so it looks only at braces, `@` and the start of each line outside an item.
//! A symbol in an unusual layout stays in the context, which costs time but is never wrong.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;
use xopt_ir::{Dialects, Trait};

use crate::tokens::{Kind, Token, Tokens, bare, line_at, line_end, op_named, string_end};

pub(crate) struct Item<'a> {
    /// With the blanks and comments after it.
    pub(crate) span: Range<usize>,
    pub(crate) name: Cow<'a, str>,
    pub(crate) mentions: Vec<Cow<'a, str>>,
    /// A hash of all but its body, which is what its users can depend on.
    pub(crate) signature: u64,
    /// How many braces it leaves open.
    pub(crate) unclosed: usize,
}

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub(crate) text: &'a str,
    pub(crate) items: Vec<Item<'a>>,
    /// The symbols that the context names.
    pub(crate) mentions: Vec<Cow<'a, str>>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(text: &'a str, dialects: &Dialects) -> Outline<'a> {
        let mut outline = Outline { text, ..Outline::default() };
        let mut tokens = Tokens::new(text, 0);
        let mut resumed_at = 0;
        let count = |brace| memchr::memchr_iter(brace, text.as_bytes()).count();
        let lacks_brace = count(b'{') > count(b'}');
        while let Some(token) = tokens.next() {
            let begins_line = token.begins_line || token.start == resumed_at;
            if begins_line
                && begins_symbol(token, dialects)
                && let Some(item) = scan_item(text, token.start, lacks_brace, dialects)
            {
                resumed_at = item.span.end;
                tokens = Tokens::new(text, resumed_at);
                outline.items.push(item);
            } else if token.kind == Kind::Symbol {
                outline.mentions.push(bare(token.text));
            }
        }
        if outline.items.is_empty() { Outline::undivided(text) } else { outline }
    }

    /// All the text as one item with no name.
    pub(crate) fn undivided(text: &'a str) -> Outline<'a> {
        let span = 0..text.len();
        let item = Item { span, name: "".into(), mentions: Vec::new(), signature: 0, unclosed: 0 };
        Outline { text, items: vec![item], mentions: Vec::new() }
    }

    pub(crate) fn item_at(&self, offset: usize) -> Option<usize> {
        self.items.iter().position(|item| item.span.contains(&offset))
    }
}

fn begins_symbol(token: Token<'_>, dialects: &Dialects) -> bool {
    matches!(token.kind, Kind::Word | Kind::String)
        && op_named(dialects, token.text, "builtin")
            .is_some_and(|op| op.has_trait(Trait::Symbol) && !op.has_trait(Trait::SymbolTable))
}

/// Whether a line that starts so, outside all brackets, is no longer part of the op above it.
fn ends_item(token: Token<'_>, rest: &Tokens<'_>) -> bool {
    match token.kind {
        Kind::Word => token.text.contains('.') || token.text == "module",
        Kind::String => rest.peek() == "(",
        Kind::Alias => rest.peek() == "=",
        Kind::Value | Kind::Block => true,
        _ => matches!(token.text, "}" | "{-#"),
    }
}

fn scan_item<'a>(
    text: &'a str,
    start: usize,
    lacks_brace: bool,
    dialects: &Dialects,
) -> Option<Item<'a>> {
    let indent = lacks_brace.then(|| start - line_at(text, start).start);
    let mut mentions = Vec::new();
    let mut name = None;
    let mut body = start..start;
    let mut unclosed = 0;
    let mut parentheses = 0usize;
    let mut end = text.len();
    let mut tokens = Tokens::new(text, start);
    tokens.next();
    while let Some(token) = tokens.next() {
        let is_outside =
            parentheses == 0 || token.kind == Kind::Word && begins_symbol(token, dialects);
        if token.begins_line && is_outside && ends_item(token, &tokens) {
            end = token.start;
            break;
        }
        match token.text {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            "}" => return None,
            "{" => {
                let (close, open) = skip_braces(text, token.start, indent, &mut mentions, dialects);
                if line_end(text, token.start) < close {
                    body = token.start..close;
                }
                if open > 0 {
                    (end, unclosed) = (close, open);
                    break;
                }
                tokens = Tokens::new(text, close);
            }
            // A second symbol on the line may be the name of a second op.
            _ if token.kind == Kind::Symbol && name.replace(bare(token.text)).is_some() => {
                return None;
            }
            _ => {}
        }
    }
    let head = &text[start..body.start];
    let tail = &text[body.end..end];
    let name = name.or_else(|| generic_name(head)).or_else(|| generic_name(tail))?;
    let signature = FxBuildHasher.hash_one((head, tail.trim_end()));
    Some(Item { span: start..end, name, mentions, signature, unclosed })
}

fn generic_name(text: &str) -> Option<Cow<'_, str>> {
    let value = Tokens::new(text, text.find("sym_name")?).nth(2)?;
    (value.kind == Kind::String).then(|| bare(value.text))
}

/// Where the braces that open at `start` end, and how many are still open there. Some are if the next symbol
/// at `indent` comes first, or the end of the text.
fn skip_braces<'a>(
    text: &'a str,
    start: usize,
    indent: Option<usize>,
    mentions: &mut Vec<Cow<'a, str>>,
    dialects: &Dialects,
) -> (usize, usize) {
    let bytes = text.as_bytes();
    let mut open = 0;
    let mut at = start;
    while let Some(length) = bytes[at..].iter().position(|&it| IS_NOTABLE[it as usize]) {
        at += length;
        match bytes[at] {
            b'{' => open += 1,
            b'}' if open == 1 => return (at + 1, 0),
            b'}' => open -= 1,
            b'"' => at = string_end(text, at) - 1,
            b'/' if bytes.get(at + 1) == Some(&b'/') => at = line_end(text, at) - 1,
            b'@' => {
                mentions.extend(Tokens::new(text, at).next().map(|it| bare(it.text)));
            }
            b'\n'
                if let Some(indent) = indent
                    && bytes.get(at + 1 + indent).is_some_and(u8::is_ascii_alphabetic) =>
            {
                let first = Tokens::new(text, at).next();
                if first
                    .is_some_and(|it| it.start == at + 1 + indent && begins_symbol(it, dialects))
                {
                    return (at + 1 + indent, open);
                }
            }
            _ => {}
        }
        at += 1;
    }
    (text.len(), open)
}

static IS_NOTABLE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'{' | b'}' | b'"' | b'/' | b'@' | b'\n');
        byte += 1;
    }
    table
};
