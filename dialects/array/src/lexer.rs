//! Splits source text into names, numbers and marks. `//` begins a comment.

use xopt::ir::Source;
use xopt::prelude::*;

pub(crate) struct Lexer<'a> {
    source: &'a Source,
    text: &'a str,
    /// Where the next token begins.
    start: usize,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a Source) -> Result<Lexer<'a>> {
        let text = str::from_utf8(source.text()).map_err(|error| {
            Diagnostic::error(source.loc(error.valid_up_to()), "expected UTF-8")
        })?;
        let mut lexer = Lexer { source, text, start: 0 };
        lexer.skip(0);
        Ok(lexer)
    }

    /// Passes some bytes, and the blanks and comments after them.
    fn skip(&mut self, len: usize) {
        let mut rest = self.text[self.start + len..].trim_start();
        while rest.starts_with("//") {
            rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
        }
        self.start = self.text.len() - rest.len();
    }

    /// The next token, which is empty at the end.
    pub(crate) fn peek(&self) -> &'a str {
        let rest = &self.text[self.start..];
        let end = match rest.chars().next() {
            Some('0'..='9') => rest.find(|c: char| !c.is_ascii_digit() && c != '.'),
            Some(first) if first.is_alphabetic() => {
                rest.find(|c: char| !c.is_alphanumeric() && c != '_')
            }
            first => first.map(char::len_utf8),
        };
        &rest[..end.unwrap_or(rest.len())]
    }

    pub(crate) fn loc(&self) -> Loc {
        self.source.loc(self.start)
    }

    pub(crate) fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::error(self.loc(), format_args!("expected {what}"))
    }

    pub(crate) fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.skip(token.len());
        }
        is_next
    }

    pub(crate) fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    pub(crate) fn name(&mut self) -> Result<&'a str> {
        let name = self.peek();
        if !name.starts_with(char::is_alphabetic) {
            return Err(self.expected("a name"));
        }
        self.skip(name.len());
        Ok(name)
    }

    pub(crate) fn number(&mut self) -> Result<f64> {
        let sign = if self.eat("-") { -1.0 } else { 1.0 };
        let digits = self.peek();
        let number: f64 = digits.parse().map_err(|_| self.expected("a number"))?;
        self.skip(digits.len());
        Ok(sign * number)
    }
}
