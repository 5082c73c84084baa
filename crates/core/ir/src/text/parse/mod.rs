//! Reads MLIR text. Errors keep MLIR's wording and position, which users' tests depend on.

mod affine;
mod attrs;
mod defined;
mod dense;
mod dialect;
mod file;
mod function;
mod locs;
mod long_types;
mod names;
mod ops;
mod recovery;
mod types;

use std::fmt::Display;
use std::sync::Arc;

use smallvec::SmallVec;

pub use affine::AffineInputs;
pub use defined::ValueName;
pub use file::ParseOptions;
pub use names::{Argument, ValueNames};

use super::lexer::{self, Token, TokenKind};
use crate::intern::Extent;
use crate::ir::UnitId;
use crate::{Diagnostic, Ident, Ir, Loc, OpName, Result, Type, limits};

/// A crate that nothing refers to is not linked, even if it is a dependency.
const LINKING_HINT: &str = "if a crate defines the dialect, link it in with `use my_dialect as _;`";

/// What the `parse` hook of an op, a type or an attribute reads from.
///
/// Keywords and punctuation are named by their text: `p.expect("to")`, `p.eat(",")`.
pub struct Parser<'a> {
    text: &'a [u8],
    token: Token,
    /// Where the token before this one ended.
    last_end: u32,
    ir: &'a mut Ir,
    file: &'a file::File,
    aliases: Arc<dialect::Aliases<'a>>,
    names: names::Names<'a>,
    /// Where ops now being read will live.
    unit: UnitId,
    depth: u32,
    default_dialect: &'static str,
    /// The op whose custom form is being read.
    custom: Option<OpName>,
    /// Where that op begins, with the names of its results.
    op_start: u32,
    recovery: recovery::Recovery<'a>,
    late_locs: Vec<locs::LateLoc>,
    /// Bodies left for other threads, if that is allowed.
    postponed: Option<Vec<file::Postponed>>,
    /// Shaped types are long and repeat, so the last few are recognized by their text.
    recent_types: SmallVec<[(&'a [u8], Type); 4]>,
    recent_ops: [(&'a [u8], Option<OpName>); 64],
}

impl<'a> Parser<'a> {
    #[inline]
    fn advance(&mut self) {
        self.resume_at(self.token.end as usize);
    }

    /// Goes on from `offset`, as though a token had ended there.
    // The lexer is inlined here, since copying a token that has just been written stalls the processor.
    #[inline(never)]
    fn resume_at(&mut self, offset: usize) {
        self.last_end = offset as u32;
        let Token { kind, start, end } = lexer::token_at(self.text, offset);
        (self.token.kind, self.token.start, self.token.end) = (kind, start, end);
    }

    #[inline]
    fn spelling(&self) -> &'a [u8] {
        self.slice(self.token.start, self.token.end)
    }

    #[inline]
    fn slice(&self, start: u32, end: u32) -> &'a [u8] {
        &self.text[start as usize..end as usize]
    }

    /// The text of the next token, which is passed.
    #[inline]
    fn take(&mut self) -> &'a [u8] {
        let spelling = self.spelling();
        self.advance();
        spelling
    }

    #[inline]
    fn loc_at(&self, offset: u32) -> Loc {
        Loc::in_source(self.file.source, offset)
    }

    /// The location of the next token.
    #[inline]
    pub fn loc(&self) -> Loc {
        self.loc_at(self.token.start)
    }

    /// An error at an offset, unless the next token is itself the fault.
    #[cold]
    fn fail_at(&self, offset: u32, text: impl Display) -> Diagnostic {
        self.fail_loc(self.loc_at(offset), text)
    }

    fn fail_loc(&self, loc: Loc, text: impl Display) -> Diagnostic {
        match self.token.kind {
            TokenKind::Invalid(fault) => Diagnostic::error(
                self.loc(),
                fault.message(self.spelling().first().copied().unwrap_or(0)),
            ),
            _ => Diagnostic::error(loc, text),
        }
    }

    /// An error at the next token.
    fn fail(&self, text: impl Display) -> Diagnostic {
        self.fail_at(
            self.token.start.saturating_sub(u32::from(self.token.kind == TokenKind::End)),
            text,
        )
    }

    /// An error about something missing, placed right after the last token.
    fn missing(&self, text: impl Display) -> Diagnostic {
        if self.last_end == 0 { self.fail(text) } else { self.fail_at(self.last_end, text) }
    }

    /// An error at the next token.
    pub fn error(&self, text: impl Display) -> Diagnostic {
        self.error_at(self.loc(), text)
    }

    /// An error at an earlier [location](Parser::loc).
    #[cold]
    pub fn error_at(&self, loc: Loc, text: impl Display) -> Diagnostic {
        match self.custom {
            Some(op) => self.fail_loc(loc, format_args!("custom op '{op}' {text}")),
            None => self.fail_loc(loc, text),
        }
    }

    /// Whether this keyword or punctuation is next.
    #[inline]
    pub fn at(&self, token: &str) -> bool {
        match token.as_bytes() {
            [only] => {
                self.token.end - self.token.start == 1
                    && self.text[self.token.start as usize] == *only
            }
            longer => self.spelling() == longer,
        }
    }

    /// Passes this keyword or punctuation, if it is next.
    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance();
        }
        found
    }

    /// Passes this keyword or punctuation, which must be next.
    #[inline]
    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    #[cold]
    fn expected(&self, token: &str) -> Diagnostic {
        let text = format_args!("expected '{token}'");
        if lexer::is_word(token.as_bytes()) { self.error(text) } else { self.missing(text) }
    }

    /// As `expect`, saying where the token belongs: "in operand list".
    #[inline]
    fn expect_in(&mut self, token: &str, context: &str) -> Result {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.missing(format_args!("expected '{token}' {context}")))
        }
    }

    /// Whether a `%value` is next.
    #[inline]
    pub fn at_value(&self) -> bool {
        self.token.kind == TokenKind::Percent
    }

    /// Whether the results of the following op are next, as in `%a, %b:2 =`.
    pub fn at_results(&self) -> bool {
        self.at_value() && self.has_results_at(self.token.start)
    }

    fn has_results_at(&self, start: u32) -> bool {
        let after = self.tokens_from(start).find(|&token| !self.is_part_of_results(token));
        after.is_some_and(|token| self.slice(token.start, token.end) == b"=")
    }

    fn is_part_of_results(&self, token: Token) -> bool {
        matches!(token.kind, TokenKind::Percent | TokenKind::Integer)
            || matches!(self.slice(token.start, token.end), b"," | b":")
    }

    /// The `%names` that the op at `start` gives its results.
    fn names_defined_at(&self, start: u32) -> Vec<&'a [u8]> {
        let tokens = self.tokens_from(start).take_while(|&token| self.is_part_of_results(token));
        let names = tokens.filter(|token| token.kind == TokenKind::Percent);
        names.map(|token| self.slice(token.start, token.end)).collect()
    }

    /// The names that the op being read gives its results, without their `%`.
    pub fn result_names(&self) -> Vec<&'a str> {
        self.names_defined_at(self.op_start).into_iter().map(|name| ascii(&name[1..])).collect()
    }

    /// A name as it is written, without its `%`.
    pub fn name_of(&self, name: ValueName) -> &'a str {
        ascii(&self.name_text(name)[1..])
    }

    /// What has been read so far. The ops around the one being read are not in it yet.
    pub fn ir(&self) -> &Ir {
        self.ir
    }

    /// Whether `name =` is next.
    pub(super) fn at_key(&self) -> bool {
        self.token.kind == TokenKind::Word
            && self.text.get(lexer::skip_blank(self.text, self.token.end as usize)) == Some(&b'=')
    }

    /// Whether another item of a list is next. If so, passes the comma that all but the first have.
    pub(super) fn eat_separator(
        &mut self,
        is_first: bool,
        is_at_item: impl Fn(&Self) -> bool,
    ) -> bool {
        let before = (self.token, self.last_end);
        let has_item = (is_first || self.eat(",")) && is_at_item(self);
        if !has_item {
            (self.token, self.last_end) = before;
        }
        has_item
    }

    /// Whether a `^block` is next.
    pub fn at_block(&self) -> bool {
        self.token.kind == TokenKind::Caret
    }

    /// Whether a string is next.
    pub fn at_string(&self) -> bool {
        self.token.kind == TokenKind::String
    }

    /// Whether a `@symbol` is next.
    pub fn at_symbol(&self) -> bool {
        self.token.kind == TokenKind::Symbol
    }

    /// Whether an integer, perhaps with a minus sign, is next.
    pub fn at_integer(&self) -> bool {
        self.token.kind == TokenKind::Integer || self.at("-")
    }

    /// Reads any keyword.
    pub fn keyword(&mut self) -> Result<&'a str> {
        if self.token.kind != TokenKind::Word {
            return Err(self.error("expected valid keyword"));
        }
        Ok(ascii(self.take()))
    }

    /// Reads a string.
    pub fn string(&mut self) -> Result<Ident> {
        if !self.at_string() {
            return Err(self.error("expected string"));
        }
        Ok(Ident::new(lexer::unescape(self.take())))
    }

    /// Reads `@name`, and gives the name.
    pub fn symbol(&mut self) -> Result<Ident> {
        if !self.at_symbol() {
            return Err(self.error("expected valid '@'-identifier for symbol name"));
        }
        let name = &self.take()[1..];
        Ok(if name[0] == b'"' { Ident::new(lexer::unescape(name)) } else { Ident::new(name) })
    }

    /// Reads a signed 64-bit integer.
    pub fn integer(&mut self) -> Result<i64> {
        let loc = self.loc();
        let negative = self.eat("-");
        if self.token.kind != TokenKind::Integer {
            return Err(self.error_at(loc, "expected integer value"));
        }
        let magnitude = self.small_number().map(i128::from);
        let value = magnitude.and_then(|it| i64::try_from(if negative { -it } else { it }).ok());
        self.advance();
        value.ok_or_else(|| self.error_at(loc, "integer value too large"))
    }

    /// The value of the next token, if it is an integer that fits.
    #[inline]
    fn small_number(&self) -> Option<u64> {
        let (digits, radix) = split_radix(self.spelling());
        let next = |value: u64, &digit| {
            value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
        };
        if self.token.kind == TokenKind::Integer { digits.iter().try_fold(0, next) } else { None }
    }

    /// Reads one or more items with commas between them.
    pub fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<SmallVec<[T; 4]>> {
        let mut items = SmallVec::new();
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    /// Reads any number of items with commas between them, inside a pair of brackets.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<SmallVec<[T; 4]>> {
        self.list_in(open, close, "", item)
    }

    fn list_in<T>(
        &mut self,
        open: &str,
        close: &str,
        context: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<SmallVec<[T; 4]>> {
        let bracket = |p: &mut Self, token| {
            if context.is_empty() { p.expect(token) } else { p.expect_in(token, context) }
        };
        bracket(self, open)?;
        let items = if self.at(close) { SmallVec::new() } else { self.separated(item)? };
        bracket(self, close).map(|()| items)
    }

    /// Runs `parse` one level deeper.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn too_deep(&self) -> Diagnostic {
        self.fail(format_args!("nesting is deeper than the limit of {}", limits::NESTING))
    }

    /// Aliases let something be deeper than its text is.
    fn check_depth(&self, extent: Extent) -> Result {
        if extent.depth > limits::NESTING { Err(self.too_deep()) } else { Ok(()) }
    }
}

/// The text of a token that the lexer knows to be ASCII.
fn ascii(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap_or_default()
}

#[inline]
fn split_radix(number: &[u8]) -> (&[u8], u32) {
    number.strip_prefix(b"0x").map_or((number, 10), |digits| (digits, 16))
}
