//! Splits a file, and those that it includes, into tokens. It is the preprocessor too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{self, MAX_BYTES, Position, Result, Sources};
use crate::symbol::{Symbol, Symbols};

const MAX_INCLUDE_DEPTH: usize = 200;

#[rustfmt::skip]
const MARKS: [&str; 18] =
    ["...", "-", "+", "[", "]", "{", "}", "(", ")", "<", ">", ":", ";", ",", ".", "=", "?", "#"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token {
    /// Punctuation, or a reserved word.
    Mark(&'static str),
    Name(Symbol),
    /// `$name`
    DagName(Symbol),
    /// `!name`
    Bang(Symbol),
    Int(i64),
    /// `0b...`, and how many digits it has.
    Binary(i64, usize),
    String(Arc<str>),
    /// `[{...}]`
    Code(Arc<str>),
    End,
}

fn reserved(word: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const WORDS: [&str; 26] = [
        "assert", "bit", "bits", "class", "code", "dag", "def", "defm", "defset", "deftype",
        "defvar", "dump", "else", "false", "field", "foreach", "if", "in", "include", "int", "let",
        "list", "multiclass", "string", "then", "true",
    ];
    WORDS.into_iter().find(|it| *it == word)
}

/// All tokens, of which the last is [`Token::End`].
pub(crate) fn split(
    name: &str,
    text: &str,
    include_dirs: &[PathBuf],
    sources: &mut Sources,
    symbols: &mut Symbols,
) -> Result<Vec<(Token, Position)>> {
    let mut lexer = Lexer {
        include_dirs,
        sources,
        symbols,
        tokens: Vec::new(),
        macros: FxHashSet::default(),
        found: FxHashMap::default(),
        open: Vec::new(),
        bytes: 0,
    };
    let end = lexer.file(name, &text.into(), None)?;
    lexer.tokens.push((Token::End, end));
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    include_dirs: &'a [PathBuf],
    sources: &'a mut Sources,
    symbols: &'a mut Symbols,
    tokens: Vec<(Token, Position)>,
    macros: FxHashSet<String>,
    /// The path and the text that each include names.
    found: FxHashMap<Arc<str>, (String, Arc<str>)>,
    /// The files being read, each with the number of macros at its start.
    open: Vec<(String, usize)>,
    bytes: usize,
}

struct Cursor<'t> {
    file: u32,
    text: &'t str,
    offset: usize,
}

impl<'t> Cursor<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    fn position(&self) -> Position {
        Position { file: self.file, offset: self.offset as u32 }
    }

    fn take(&mut self, len: usize) -> &'t str {
        self.offset += len;
        &self.text[self.offset - len..self.offset]
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'t str {
        self.take(self.rest().bytes().take_while(|&byte| test(byte)).count())
    }

    fn word(&mut self) -> &'t str {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    fn skip_line(&mut self) {
        self.take(self.rest().find(['\n', '\r']).unwrap_or(self.rest().len()));
    }

    /// The name of the preprocessor's directive, if one is next.
    fn directive(&self) -> Option<&'static str> {
        let rest = self.rest().strip_prefix('#')?;
        let ends = |after: &str| after.bytes().next().is_none_or(|it| b" \t\r\n/".contains(&it));
        let mut names = ["ifdef", "ifndef", "else", "endif", "define"].into_iter();
        names.find(|name| rest.strip_prefix(name).is_some_and(ends))
    }
}

/// An `#ifdef` or `#ifndef` that has not ended.
struct Condition {
    at: Position,
    is_live: bool,
    is_outside_live: bool,
    has_else: bool,
}

impl Lexer<'_> {
    /// Reads a file, and gives the position of its end.
    fn file(&mut self, name: &str, text: &Arc<str>, at: Option<Position>) -> Result<Position> {
        let file = self.sources.add(name, text.clone(), at);
        let mut cursor = Cursor { file, text, offset: 0 };
        // Opening a file costs something, however short it is.
        self.bytes += text.len() + 1024;
        if self.bytes > MAX_BYTES {
            let at = at.unwrap_or(cursor.position());
            return Err(self.sources.error(at, "the text and its includes exceed 64 MiB"));
        }
        cursor.take(text.len() - text.trim_start_matches('\u{feff}').len());
        self.open.push((name.into(), self.macros.len()));
        let mut conditions: Vec<Condition> = Vec::new();
        let mut starts_line = true;
        loop {
            starts_line |= self.skip_blanks(&mut cursor)?;
            if cursor.rest().is_empty() {
                break;
            }
            let at = cursor.position();
            if starts_line && let Some(directive) = cursor.directive() {
                self.directive(directive, &mut cursor, &mut conditions)?;
            } else if conditions.last().is_some_and(|it| !it.is_live) {
                cursor.skip_line();
            } else {
                match self.token(&mut cursor)? {
                    Token::Mark("include") => self.include(&mut cursor)?,
                    token => self.tokens.push((token, at)),
                }
            }
            starts_line = false;
        }
        if let Some(condition) = conditions.last() {
            return Err(self.sources.error(condition.at, "this has no #endif"));
        }
        self.open.pop();
        Ok(cursor.position())
    }

    /// Skips spaces and comments, and tells whether a line ended.
    fn skip_blanks(&self, cursor: &mut Cursor<'_>) -> Result<bool> {
        let mut ends_line = false;
        loop {
            ends_line |=
                cursor.take_while(|byte| byte.is_ascii_whitespace()).contains(['\n', '\r']);
            match cursor.rest().as_bytes() {
                [b'/', b'/', ..] => cursor.skip_line(),
                [b'/', b'*', ..] => self.skip_comment(cursor)?,
                _ => return Ok(ends_line),
            }
        }
    }

    fn skip_comment(&self, cursor: &mut Cursor<'_>) -> Result {
        let mut rest = &cursor.rest().as_bytes()[2..];
        let mut depth = 1;
        while depth > 0 {
            (rest, depth) = match rest {
                [b'/', b'*', rest @ ..] => (rest, depth + 1),
                [b'*', b'/', rest @ ..] => (rest, depth - 1),
                [_, rest @ ..] => (rest, depth),
                [] => return Err(self.sources.error(cursor.position(), "this comment has no end")),
            };
        }
        cursor.offset = cursor.text.len() - rest.len();
        Ok(())
    }

    fn directive(
        &mut self,
        name: &str,
        cursor: &mut Cursor<'_>,
        conditions: &mut Vec<Condition>,
    ) -> Result {
        let at = cursor.position();
        cursor.take(1 + name.len());
        let is_live = conditions.last().is_none_or(|it| it.is_live);
        match (name, conditions.last_mut()) {
            ("endif", Some(_)) => _ = conditions.pop(),
            ("else", Some(open)) if !open.has_else => {
                open.has_else = true;
                open.is_live = open.is_outside_live && !open.is_live;
            }
            ("endif" | "else", _) => {
                return Err(self.sources.error(at, format!("this #{name} matches no #ifdef")));
            }
            _ => {
                cursor.take_while(|byte| byte == b' ' || byte == b'\t');
                let word = cursor.word();
                if word.is_empty() {
                    return Err(self.sources.error(at, format!("#{name} needs a macro's name")));
                }
                if name != "define" {
                    let holds = self.macros.contains(word) == (name == "ifdef");
                    conditions.push(Condition {
                        at,
                        is_live: is_live && holds,
                        is_outside_live: is_live,
                        has_else: false,
                    });
                } else if is_live {
                    self.macros.insert(word.into());
                }
            }
        }
        Ok(())
    }

    fn include(&mut self, cursor: &mut Cursor<'_>) -> Result {
        self.skip_blanks(cursor)?;
        let at = cursor.position();
        if !cursor.rest().starts_with('"') {
            return Err(self.sources.error(at, "expected the name of a file, in quotes"));
        }
        let name = self.string(cursor)?;
        if !self.found.contains_key(&name) {
            let found = self.find(&name).map_err(|why| self.sources.error(at, why))?;
            self.found.insert(name.clone(), found);
        }
        let (path, text) = self.found[&name].clone();
        // With no new macro, the file would do again just what it did.
        if self.open.iter().any(|open| open.0 == path && open.1 == self.macros.len()) {
            return Err(self.sources.error(at, format!("'{name}' includes itself")));
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            return Err(self.sources.error(at, "includes nest too deeply"));
        }
        self.file(&path, &text, Some(at)).map(drop)
    }

    fn find(&self, name: &str) -> std::result::Result<(String, Arc<str>), String> {
        let elsewhere = self.include_dirs.iter().map(|folder| folder.join(name));
        let mut candidates = [Path::new(name).to_owned()].into_iter().chain(elsewhere);
        let Some(path) = candidates.find(|path| path.is_file()) else {
            return Err(format!("cannot find '{name}'; add the folder that holds it with -I"));
        };
        let text = source::read(&path).map_err(|why| format!("cannot read '{name}': {why}"))?;
        Ok((path.display().to_string(), text.into()))
    }

    fn token(&mut self, cursor: &mut Cursor<'_>) -> Result<Token> {
        let at = cursor.position();
        let rest = cursor.rest();
        match rest.as_bytes() {
            [b'"', ..] => self.string(cursor).map(Token::String),
            [b'[', b'{', ..] => match rest[2..].find("}]") {
                Some(len) => Ok(Token::Code(cursor.take(len + 4)[2..len + 2].into())),
                None => Err(self.sources.error(at, "this code has no closing `}]`")),
            },
            [sigil @ (b'$' | b'!'), b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                cursor.take(1);
                let name = self.symbols.intern(cursor.word());
                Ok(if *sigil == b'$' { Token::DagName(name) } else { Token::Bang(name) })
            }
            [b'-' | b'+', b'0'..=b'9', ..] => {
                cursor.take(1);
                let len = 1 + cursor.take_while(|byte| byte.is_ascii_digit()).len();
                let number = rest[..len].parse().map(Token::Int);
                number.map_err(|_| self.sources.error(at, "this number needs over 64 bits"))
            }
            [b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word(cursor.word(), at),
            _ => match MARKS.into_iter().find(|mark| rest.starts_with(mark)) {
                Some(mark) => {
                    cursor.take(mark.len());
                    Ok(Token::Mark(mark))
                }
                None => {
                    // It may look like a blank, or like one that has a meaning.
                    let code = cursor.rest().chars().next().map_or(0, u32::from);
                    Err(self.sources.error(at, format!("unexpected character U+{code:04X}")))
                }
            },
        }
    }

    /// A number, a reserved word or a name, which may begin with digits.
    fn word(&mut self, word: &str, at: Position) -> Result<Token> {
        let (radix, digits) = match word.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, word),
        };
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Ok(
                reserved(word).map_or_else(|| Token::Name(self.symbols.intern(word)), Token::Mark)
            );
        }
        match u64::from_str_radix(digits, radix) {
            Ok(number) if radix == 2 => Ok(Token::Binary(number as i64, digits.len())),
            Ok(number) => Ok(Token::Int(number as i64)),
            Err(_) => Err(self.sources.error(at, "this number needs over 64 bits")),
        }
    }

    fn string(&self, cursor: &mut Cursor<'_>) -> Result<Arc<str>> {
        let at = cursor.position();
        cursor.take(1);
        let mut text = String::new();
        loop {
            text += cursor.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
            text.push(match cursor.rest().as_bytes() {
                [b'"', ..] => break,
                [b'\\', b'n', ..] => '\n',
                [b'\\', b't', ..] => '\t',
                [b'\\', same @ (b'\\' | b'\'' | b'"'), ..] => char::from(*same),
                [b'\\', ..] => return Err(self.sources.error(cursor.position(), "unknown escape")),
                _ => return Err(self.sources.error(at, "this string has no end")),
            });
            cursor.take(2);
        }
        cursor.take(1);
        Ok(text.into())
    }
}
